"""`kern.mutate`, and the command of that name."""

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from typing import Unpack

from kern.gate.inventory import Inventory
from kern.gate.options import ProbeOptions, SuiteOptions, open_project
from kern.mutation.by_contracts import with_contracts
from kern.mutation.by_tests import MutantTests
from kern.mutation.campaign import Fate, MutantResult, campaign
from kern.mutation.mutants import Mutant, mutants_of
from kern.project import git
from kern.project.configuration import Configuration
from kern.project.errors import UsageError, fault
from kern.project.sources import PathLike
from kern.project.tree import Tree
from kern.testing.runner import preparation
from kern.testing.runner.launch import Setup
from kern.testing.runner.mutating import MutantRuns
from kern.testing.runner.suite import SuiteRun
from kern.testing.runner.supervisor import NO_TEST_FOUND
from kern.testing.runner.usage import noting_usage
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner


def mutate(
    *pytest_arguments: PathLike,
    folder: PathLike = ".",
    since: str | None = None,
    **options: Unpack[SuiteOptions],
) -> Report:
    """Put faults into the code under test, in memory, and report which are caught: one claim each.

    With `since`, only on lines changed since that git reference. The rest is as for `test`, which alone has
    `probe` and `strict`. Raises `UsageError`.
    """
    project = open_project(
        folder, pytest_arguments, ProbeOptions(**options, probe=False, strict=None)
    ).with_experiments()
    configuration, setup = project.configuration, replace(project.setup, reach=True, needs_lines=True)
    try:
        commit = None if since is None else git.branch_point(setup.folder, since)
        baseline, usage = noting_usage(project.run_tests, setup)
        files = baseline.observations.sources
        is_green = Report(claims=tuple(baseline.claims.values()))
        if not is_green and not pytest_arguments:
            files = _with_only_contracts(setup, configuration, baseline)
        if not is_green and (pytest_arguments or not files):
            return _refusal(baseline.claims.values())
        scope: Mapping[str, Container[int] | None] = (
            git.changed_lines(setup.folder, commit, files) if commit else dict.fromkeys(files)
        )
    except git.GitError as problem:
        raise UsageError(f"--since {since}: {problem}") from None
    if is_green and setup.obstacle:
        return Report(
            claims=(_unmeasured(f"no fault was put in: {preparation.unconfinable(setup)}", Owner.HARNESS),)
        )
    shown = baseline.classifier.shown
    mutants, unread = [], []
    for path, lines in scope.items():
        try:
            mutants += mutants_of(path, decode_source(Path(path).read_bytes()), lines)
        except (OSError, SyntaxError, ValueError, RecursionError) as problem:
            unread.append(fault(shown(path), f"it could not be mutated: {problem}", source="test"))
    if not mutants and not unread:
        where = f"what changed since {since}" if since else "the code that the tests load; see --source"
        return Report(claims=(_unmeasured(f"there is nothing to mutate in {where}", Owner.HARNESS),))
    by_tests = (
        MutantTests(MutantRuns(setup, baseline), baseline.classifier, usage).run if is_green else _untested
    )
    contracted = contracted_files(setup.folder, configuration)
    report = campaign(
        mutants, partial(with_contracts, by_tests, setup, contracted, configuration.decorators), shown
    )
    return replace(
        report,
        claims=(*report.claims, *unread),
        warnings=preparation.about_experiments(setup) if is_green else (),
    )


def _with_only_contracts(setup: Setup, configuration: Configuration, baseline: SuiteRun) -> list[str]:
    """The files to mutate, if there is no test at all: those with contracts, and what they import."""
    if [each.cause for each in baseline.observations.records.values()] != [NO_TEST_FOUND]:
        return []
    tree, named = Tree(setup.folder), [Path(setup.folder, each).resolve() for each in setup.sources or ["."]]
    contracted = (os.path.relpath(each, tree.root) for each in contracted_files(setup.folder, configuration))
    files = {tree.root / each for file in contracted for each in tree.closure(file)}
    return sorted(str(file) for file in files if any(map(file.is_relative_to, named)))


def _untested(mutants: Sequence[Mutant]) -> list[MutantResult]:
    return [MutantResult(Fate.UNREACHED, "no test runs this line")] * len(mutants)


def _unmeasured(message: str, owner: Owner, **details: object) -> Claim:
    evidence = Evidence(source="test", outcome=Outcome.UNKNOWN, owner=owner, message=message, details=details)
    return Claim(name="mutation", evidence=(evidence,))


def _refusal(claims: Iterable[Claim]) -> Report:
    """N even if a test failed, since nothing was learnt of what the tests catch."""
    evidence = [each for claim in claims for each in claim.evidence if each.outcome is not Outcome.PASSED]
    blocking = [each for each in evidence if each.outcome is not Outcome.SKIPPED] or evidence
    first, more = blocking[0], f" (and {len(blocking) - 1} more)" if len(blocking) > 1 else ""
    message = (
        f"the tests must pass before faults go in, but {first.part} is {first.outcome}{more}: {first.message}"
    )
    baseline = [each.to_dict() for each in blocking]
    claim = _unmeasured(
        message, first.owner or Owner.TEST, command=first.details["command"], baseline=baseline
    )
    return Report(claims=(claim,))


def contracted_files(folder: str, configuration: Configuration | None = None) -> list[str]:
    inventory = Inventory(Tree(folder), configuration or Configuration())
    return [str(inventory.tree.root / each) for each in inventory.contracts if each.endswith(".py")]
