"""The mutants of changed lines that the tests miss. It is advice, so it has a small budget."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby, zip_longest
from typing import Any, NamedTuple

from kern.compare.grouping import Group
from kern.gate.behaviour.reverting import text_of
from kern.gate.behaviour.suite import Suite
from kern.gate.changes.contracts import Change
from kern.mutation.by_tests import MutantTests
from kern.mutation.campaign import Fate
from kern.mutation.mutants import Mutant, mutants_of
from kern.project import git

_MOST_MUTANTS = 20
# Estimates: starting a mutant in a loaded suite, and importing the tests for one that acts on import.
_LEAST_SECONDS, _SECONDS_TO_START, _SECONDS_TO_IMPORT = 0.6, 0.05, 0.5


class _Candidates(NamedTuple):
    mutants: list[Mutant]
    tests: list[str]


def survivors(change: Change, suite: Suite, groups: Sequence[Group]) -> dict[str, Any]:
    """The key `mutants` of each change that has any. Raises `GitError`."""
    # Under a threshold of pytest-cov, no lines were traced.
    has_lines = any(each.lines for name in suite.passed for each in suite.tested.reach(name).values())
    candidates = (
        dict(_candidates(change, suite, groups)) if groups and has_lines and not suite.setup.obstacle else {}
    )
    chosen = list(_within_budget(suite, candidates))
    if not chosen:
        return {}
    runs = suite.runs_of({test for name, _ in chosen for test in candidates[name].tests})
    results = MutantTests(runs, suite.tested.run.classifier, suite.tested.usage).run([m for _, m in chosen])
    found: dict[str, Any] = {
        name: {"total": len(candidates[name].mutants), "tried": 0, "survivors": []} for name, _ in chosen
    }
    for (name, mutant), result in zip(chosen, results, strict=True):
        found[name]["tried"] += result.fate is not Fate.UNJUDGED
        if result.fate in (Fate.SURVIVED, Fate.UNREACHED):
            new = " ".join(mutant.new.split())
            survivor = {"line": mutant.line, "old": mutant.old, "new": new, "fate": result.fate.value}
            found[name]["survivors"].append(survivor)
    return found


def _candidates(change: Change, suite: Suite, groups: Sequence[Group]) -> Iterator[tuple[str, _Candidates]]:
    tree, folder = change.now.tree, str(change.now.tree.root)
    paths = {each.edit.path: os.path.realpath(tree.root / each.edit.path) for each in groups}
    lines = git.changed_lines(folder, git.branch_point(folder, change.since), paths.values())
    mutants: dict[str, list[Mutant]] = {}
    for file, path in paths.items():
        with suppress(SyntaxError, ValueError, RecursionError):
            mutants[file] = mutants_of(path, text_of(tree, file), lines.get(path, ()))
    for group in groups:
        spans = [range(each.lineno, (each.end_lineno or 0) + 1) for each in suite.nodes(group.edit)]
        own = [each for each in mutants.get(group.edit.path, ()) if any(each.line in span for span in spans)]
        if own and group.edit.kind != "class" and (tests := suite.seeing(group)):
            yield group.name, _Candidates(own, tests)


def _within_budget(suite: Suite, candidates: Mapping[str, _Candidates]) -> Iterator[tuple[str, Mutant]]:
    """Each change in turn, for as long as the tests themselves took, if every mutant survives."""
    turns = zip_longest(
        *([(name, each) for each in _by_line(mutants)] for name, (mutants, _) in candidates.items())
    )
    left = max(_LEAST_SECONDS, suite.seconds(suite.passed))
    for name, mutant in list(filter(None, chain.from_iterable(turns)))[:_MOST_MUTANTS]:
        cost = suite.seconds(candidates[name].tests) + (
            _SECONDS_TO_START if mutant.function else _SECONDS_TO_IMPORT
        )
        if left > 0:
            left -= cost
            yield name, mutant


def _by_line(mutants: Sequence[Mutant]) -> list[Mutant]:
    """The first of each line, then the second of each, and so on."""
    lines = (list(same) for _, same in groupby(mutants, lambda each: each.line))
    return list(filter(None, chain.from_iterable(zip_longest(*lines))))
