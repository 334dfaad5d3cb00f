"""Following the base's tests through a change to their parameters."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial

from kern.gate.changes import rows
from kern.gate.changes.base_tests import BaseTests
from kern.gate.changes.cases import as_they_ran, by_function, function_of, may_be_numbered, successors
from kern.gate.changes.checks import LITERAL, CheckReader, Checks, checks_in, definition_of
from kern.gate.changes.contracts import Change
from kern.project.tree import Tree
from kern.testing.runner.cases import Cases, collected_cases
from kern.testing.runner.launch import Setup
from kern.verdict.claims import Claim


class Parametrized:
    def __init__(self, change: Change, claims: Mapping[str, Claim], edited_tests: Collection[str]) -> None:
        """`edited_tests` are the changed files that are the tests' own."""
        self._change, self._claims, self._edited = change, claims, set(edited_tests)
        self._has_other_data = any(not each.endswith(".py") for each in edited_tests)
        self._present = by_function(name for name in claims if "::" in name)
        self._running = by_function(n for n, c in claims.items() if "::" in n and not c.is_skipped)
        self._cases: Cases = {}
        self._instances = cache(self._instances_of)

    def successors(self, ran: Collection[str], base: BaseTests, setup: Setup) -> dict[str, str | None]:
        """The present name of each case that may have another, or None if it is gone.

        `ran` are the tests that were run at the base, among them all whose names are gone.
        """
        if setup.obstacle or not (heirs := dict(self._heirs(ran))):
            return {}
        old = as_they_ran(base.cases(_files(heirs)), [*ran, *self._claims])
        others = set(self._change.now.tree.test_files) - _files([n for each in heirs.values() for n in each])
        arguments = (*setup.arguments, *(f"--ignore={each}" for each in sorted(others)))
        collected = collected_cases(replace(setup, arguments=arguments, copied=setup.folder))
        self._cases = as_they_ran(collected, self._claims)
        again = cache(lambda: base.cases(_files(heirs)))
        repeated = cache(lambda: by_function(again()))
        found: dict[str, str | None] = {}
        free = dict(self._cases)
        for function, names in by_function(old).items():
            present = [name for each in heirs.get(function, ()) for name in self._present[each]]
            if not present or not all(name in self._cases for name in present):
                continue
            present.sort(key=lambda name: self._claims[name].is_skipped)
            matched = successors(
                {name: old[name] for name in names},
                {name: free[name] for name in present if name in free},
                partial(lambda f: {name: again()[name] for name in repeated().get(f, ())}, function),
                self._has_only_grown(function.partition("::")[0]),
            )
            found |= {name: matched.get(name) for name in names}
            for name in matched.values():
                del free[name]
        return found

    def _heirs(self, ran: Collection[str]) -> Iterator[tuple[str, list[str]]]:
        """The base's functions whose cases may have changed, each with those that may have them now."""
        base, now = self._change.base.tree, self._change.now.tree
        new = defaultdict(list)
        for function in (each for each in self._present if not definition_of(base, each)):
            new[_body(now, function)].append(function)
        doubtful = {function_of(name) for name in ran if "::" in name and name not in self._claims}
        for function, names in self._present.items():
            file = function.partition("::")[0]
            is_numbered = any(map(may_be_numbered, names)) and (base.root / file).is_file()
            if is_numbered and (self._has_other_data or not now.may_load(file).isdisjoint(self._edited)):
                doubtful.add(function)
        for function in sorted(doubtful):
            heirs = [function] if function in self._present else []
            heirs += (
                (each for each in new[body] if each != function) if (body := _body(base, function)) else ()
            )
            if any(name != each for each in heirs for name in self._present[each]):
                yield function, heirs

    def _has_only_grown(self, file: str) -> bool:
        """Whether the code changed, and the source of this file's rows lost nothing."""
        trees = (self._change.base.tree, self._change.now.tree)
        edited = trees[0].may_load(file) & self._edited
        old, new = (
            rows.words((node for each in edited for node in rows.outside_tests(tree.syntax(each))), True)
            for tree in trees
        )
        return bool(set(self._change.files) - self._edited) and not self._has_other_data and old <= new

    def _instances_of(self, function: str) -> list[list[ast.stmt]]:
        tree = self._change.now.tree
        if not (node := definition_of(tree, function)):
            return []
        return rows.instances(node, tree.syntax(function.partition("::")[0]), len(self._running[function]))

    @cached_property
    def _all_instances(self) -> list[list[ast.stmt]]:
        edited = [each for each in self._running if each.partition("::")[0] in self._edited]
        return [body for function in edited for body in self._instances(function)]

    def has_merged(self, test: str) -> bool:
        """Whether rows of other tests now do just what this one did."""
        node = None if "[" in test else definition_of(self._change.base.tree, test)
        return node is not None and rows.is_made_of(rows.statements(node), self._all_instances)

    def lacking(self, test: str, now: CheckReader) -> str | None:
        """For a test that has become parametrized, a value or a call that none of its cases has."""
        if not (node := definition_of(self._change.base.tree, test)):
            return None
        given = (each for name in self._running[test] for each in self._cases.get(name, {}).values())
        kept = {word for each in given for word in (each.whole, *LITERAL.findall(each.whole))}
        kept.update(rows.words(now.code(test), True))
        return next((each for each in rows.words(rows.statements(node)) if each not in kept), None)

    def checks(self, test: str, old: Checks, new: Checks) -> Checks:
        """For a test that has become parametrized, `new` with each check that changed once for each case."""
        node = definition_of(self._change.now.tree, test)
        own = checks_in(rows.statements(node)) if node else []
        by_row = [checks for body in self._instances(test) if len(checks := checks_in(body)) == len(own)]
        found = Checks(new)
        for place, check in enumerate(own):
            if known := Checks(each[place] for each in by_row) & old:
                found += known
                found[check] -= 1
            elif check not in old:
                found[check] += len(self._running[test]) - 1
        return +found


def _files(tests: Collection[str]) -> set[str]:
    return {each.partition("::")[0] for each in tests}


def _body(tree: Tree, test: str) -> str | None:
    node = definition_of(tree, test)
    return "".join(map(ast.dump, node.body)) if node else None
