"""Sorting a project's evidence into claims, as its configuration asks."""

import ast
import glob
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from kern.gate.calls_of_tests import CALLS
from kern.gate.generated import GENERATED
from kern.gate.inventory import Inventory
from kern.gate.tests import Tested
from kern.project.configuration import SOURCES, Configuration, NamedClaim, matches
from kern.project.outputs import kind_of_output
from kern.project.sources import load_report
from kern.project.tree import Tree
from kern.python.contracted import AnyFunction
from kern.testing.junit.reports import read_report
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner

_CHECKOUT_SECONDS = 2  # Files that are checked out together differ by less in their times.
_EVALUATED = (GENERATED, CALLS)  # The origins of evidence from evaluating a contract.


def functions_named(tree: Tree, configuration: Configuration, named: NamedClaim) -> dict[str, AnyFunction]:
    """Whether or not they have contracts. Raises `ConfigurationError`."""
    found: dict[str, AnyFunction] = {}
    for pattern in named.code:
        files = [each for each in tree.python_files if matches(pattern.partition("::")[0], each)]
        known = {name: node for file in files for name, node in functions_in(tree, file).items()}
        found |= {name: known[name] for name in configuration.matching(pattern, known, "function")}
    return found


def functions_in(tree: Tree, file: str) -> dict[str, AnyFunction]:
    return _functions(tree.syntax(file), f"{file}::") if file.endswith(".py") else {}


@lru_cache(maxsize=64)  # Each test of a file is looked up in turn.
def _functions(module: ast.Module | None, prefix: str) -> dict[str, AnyFunction]:
    return {
        at + node.name: node for at, node in scoped_nodes(module, prefix) if isinstance(node, AnyFunction)
    }


def scoped_nodes(scope: ast.AST | None, prefix: str = "") -> Iterator[tuple[str, ast.AST]]:
    """All that is no expression, each after the names of the classes and functions around it."""
    for node in ast.iter_child_nodes(scope) if scope else ():
        if not isinstance(node, ast.expr):
            yield prefix, node
            inner = f"{prefix}{node.name}." if isinstance(node, AnyFunction | ast.ClassDef) else prefix
            yield from scoped_nodes(node, inner)


def reports_named(tree: Tree, configuration: Configuration, named: NamedClaim) -> list[str]:
    """They may lie in folders that hold no source. Raises `ConfigurationError`."""
    found: list[str] = []
    for pattern in named.reports:
        paths = sorted(glob.glob(pattern, root_dir=tree.root, recursive=True))
        files = [each for each in paths if (tree.root / each).is_file()]
        if glob.has_magic(pattern):  # An earlier run's own output is no evidence.
            files = [each for each in files if kind_of_output(tree.root / each) != "junit"]
        found += files or configuration.matching(pattern, (), "JUnit report")
    return list(dict.fromkeys(found))


class Assembly:
    def __init__(self, inventory: Inventory, tested: Tested) -> None:
        self._inventory, self._configuration, self._tested = inventory, inventory.configuration, tested
        self._tests = {claim.name: claim for claim in tested.claims.values()}

    def claims(self, contracts: Sequence[Claim], named: Sequence[NamedClaim]) -> list[Claim]:
        """Evidence that some claim takes up is not listed again by itself. Raises `ConfigurationError`."""
        own = [self._contract(each) for each in contracts]
        gathered = [self._named(each, contracts) for each in named]
        taken = {id(each) for claim in gathered for each in claim.evidence}
        own = [claim for claim in own if id(claim.evidence[0]) not in taken]
        taken |= {id(each) for claim in own for each in claim.evidence}
        return [*own, *gathered, *(c for c in self._tests.values() if id(c.evidence[0]) not in taken)]

    def _executing(self, name: str, node: AnyFunction) -> list[Evidence]:
        return self._tested.executing(name.partition("::")[0], node)

    def _contract(self, claim: Claim) -> Claim:
        if (function := self._inventory.functions(claim.path or "").get(claim.name)) is None:
            return claim
        evidence = [*claim.evidence, *self._executing(claim.name, function.node)]
        return self._with_each_measured(_requiring(claim, evidence, self._configuration.requires), [claim])

    def _with_each_measured(self, claim: Claim, contracts: Iterable[Claim]) -> Claim:
        """A contract that was never proved or evaluated leaves a gap, whatever else supports the claim."""
        gaps = [
            _missing("test", "its contract was neither proved nor evaluated on any call", each.name)
            for each in contracts
            if each.name in self._inventory.functions(each.path or "")
            and not any(evidence.verdict for evidence in each.evidence)
        ]
        return replace(claim, evidence=(*claim.evidence, *gaps)) if claim.verdict else claim

    def _named(self, named: NamedClaim, contracts: Sequence[Claim]) -> Claim:
        tree, configuration = self._inventory.tree, self._configuration
        functions = functions_named(tree, configuration, named)
        by_name = {claim.name: claim for claim in contracts}
        chosen = [name for name in by_name if name.partition("#")[0] in functions]
        chosen += [n for each in named.contracts for n in configuration.matching(each, by_name, "contract")]
        evidence = [each for name in chosen for each in by_name[name].evidence]
        sources = configuration.required_by(named, bool(functions.keys() & by_name.keys()))
        for name, node in functions.items():
            executing = self._executing(name, node)
            evidence += executing
            # One function's evidence must not stand in for another's.
            own = [*executing, *(by_name[name].evidence if name in by_name else ())]
            if "test" in sources and not (named.tests or named.reports) and not _has_test(own):
                is_unproved = name in by_name and by_name[name].evidence[0].verdict == "N"
                why = "none evaluated its contract" if is_unproved else "no test executes it"
                evidence.append(_missing("test", why, name))
            if "proof" in sources and not named.contracts and name not in by_name:
                evidence.append(_missing("proof", "it has no contract", name))
        for pattern in named.tests:
            evidence += [each for name in self._tests_named(pattern) for each in self._tests[name].evidence]
        for file in reports_named(tree, configuration, named):
            evidence += read_report(load_report(tree.root / file)[0], file)
            evidence += _if_outdated(tree, file, {name.partition("::")[0] for name in functions})
        first = next(iter(functions.items()), None)
        path, line = (first[0].partition("::")[0], first[1].lineno) if first else (None, None)
        claim = Claim(name=named.name, evidence=(), path=path, line=line)
        return self._with_each_measured(
            _requiring(claim, evidence, sources), map(by_name.__getitem__, chosen)
        )

    def _tests_named(self, pattern: str) -> list[str]:
        """A file that could not be collected stands for the tests in it."""
        file = pattern.partition("::")[0]
        whole = [n for n, c in self._tests.items() if "::" not in n and (not c.path or matches(file, n))]
        if whole and not any(matches(pattern, name) for name in self._tests):
            return whole
        return whole + self._configuration.matching(pattern, self._tests, "test")


def _if_outdated(tree: Tree, report: str, code: set[str]) -> list[Evidence]:
    written = (tree.root / report).stat().st_mtime + _CHECKOUT_SECONDS
    edited = sorted(each for each in code if (tree.root / each).stat().st_mtime > written)
    return [
        _missing("test", f"this report is older than {each}; write it again", report) for each in edited[:1]
    ]


def _has_test(evidence: Iterable[Evidence]) -> bool:
    return any(
        each.source == "test" and (each.origin not in _EVALUATED or each.verdict != "N") for each in evidence
    )


def _missing(source: str, why: str, part: str) -> Evidence:
    owner, message = Owner.TEST if source == "test" else Owner.CONTRACT, f"a {source} is required, and {why}"
    return Evidence(
        source=source, outcome=Outcome.UNKNOWN, owner=owner, message=message, origin="required", part=part
    )


def _requiring(claim: Claim, evidence: Iterable[Evidence], sources: Collection[str]) -> Claim:
    """The claim with this evidence, and an N for each required source that is missing.

    An N from a proof or test that was not required is ignored, unless it shows a fault in the contract.
    """
    found = list({id(each): each for each in evidence}.values())
    present = {"proof": any(each.source == "proof" for each in found), "test": _has_test(found)}
    is_unproved = any(each.source == "proof" and each.verdict == "N" for each in found)
    found += [
        _missing(
            each,
            "none evaluated the contract" if each == "test" and is_unproved else "there is none",
            claim.name,
        )
        for each in SOURCES
        if each in sources and not present[each]
    ]
    unasked = [e for e in found if e.origin in _EVALUATED or (e.source == "proof" and "proof" not in sources)]
    faulty = list(filter(_shows_a_fault, unasked))
    if "proof" not in sources:
        faulty += [e for e in unasked if e.origin == GENERATED and not _is_executed(found)]
    optional = {(e.source, e.origin) for e in unasked} - {(e.source, e.origin) for e in faulty}
    return replace(claim, evidence=tuple(found), requires=frozenset(sources), optional=frozenset(optional))


def _shows_a_fault(evidence: Evidence) -> bool:
    """Whether the contract is at fault, and not a limit of kern's."""
    if evidence.outcome is Outcome.UNKNOWN:
        return "call" in evidence.details
    return evidence.owner is Owner.CONTRACT


def _is_executed(evidence: Iterable[Evidence]) -> bool:
    return any(each.source == "test" and each.origin not in _EVALUATED for each in evidence)


def waiver_of(claim: Claim, configuration: Configuration) -> str | None:
    """A change since the base is not waived, since that takes an acknowledgement of its own."""
    has_changed = any("change" in each.details for each in claim.evidence)
    return None if has_changed else configuration.waiver(claim.name, claim.verdict)
