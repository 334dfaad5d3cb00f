"""`mutate`: what the command of that name does."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import decode_source
from pathlib import Path

from kern.gateway import testing
from kern.gateway.calls import DEFAULT_MEMORY, DEFAULT_TIMEOUT, fault
from kern.gateway.errors import UsageError
from kern.gateway.sources import PathLike
from kern.mutation.campaign import Fate, Ruling, campaign
from kern.mutation.mutants import Mutant, mutants_of
from kern.project import git
from kern.testing.blame import Classifier
from kern.testing.trials import Trials
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.guest import Message


def mutate(
    *pytest_arguments: PathLike,
    folder: PathLike = ".",
    since: str | None = None,
    python: PathLike | None = None,
    sources: Iterable[PathLike] = (),
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Put faults into the code under test, in memory, and report which the tests catch: one claim each.

    With `since`, only on lines changed since that git reference. The rest is as for `test`.
    Raises `UsageError`.
    """
    setup = testing.prepare(
        pytest_arguments, folder, python, sources, timeout, memory, jobs, progress, reach=True
    )
    try:
        commit = None if since is None else git.branch_point(setup.folder, since)
        baseline = testing.run(setup)
        if not Report(claims=tuple(baseline.claims.values())):
            return _refusal(baseline.claims.values())
        files = baseline.observations.sources
        scope: Mapping[str, Container[int] | None] = (
            git.changed_lines(setup.folder, commit, files) if commit else dict.fromkeys(files)
        )
    except git.GitError as problem:
        raise UsageError(f"--since {since}: {problem}") from None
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
    report = campaign(mutants, partial(_judge_by_tests, Trials(setup, baseline), baseline.classifier), shown)
    return replace(report, claims=(*report.claims, *unread))


def _unmeasured(message: str, owner: Owner, **details: object) -> Claim:
    evidence = Evidence(source="test", outcome=Outcome.UNKNOWN, owner=owner, message=message, details=details)
    return Claim(name="mutation", evidence=(evidence,))


def _refusal(claims: Iterable[Claim]) -> Report:
    """N even if a test failed, since nothing was learnt of what the tests catch."""
    evidence = [each for claim in claims for each in claim.evidence if each.outcome is not Outcome.PASSED]
    blocking = [each for each in evidence if each.outcome is not Outcome.SKIPPED] or evidence
    first, more = blocking[0], f" (and {len(blocking) - 1} more)" * (len(blocking) > 1)
    message = (
        f"the tests must pass before faults go in, but {first.part} is {first.outcome}{more}: {first.message}"
    )
    baseline = [each.to_dict() for each in blocking]
    claim = _unmeasured(
        message, first.owner or Owner.TEST, command=first.details["command"], baseline=baseline
    )
    return Report(claims=(claim,))


def _judge_by_tests(trials: Trials, classifier: Classifier, mutants: Sequence[Mutant]) -> list[Ruling]:
    changes: list[Message] = []
    for number, mutant in enumerate(mutants):
        tests = trials.reaching(mutant.path, mutant.statement)
        change = {key: getattr(mutant, key) for key in ("path", "start", "end", "old", "new")}
        name = f"{number + 1} of {len(mutants)}"
        changes.append(
            change
            | {"id": number, "name": name, "tests": trials.tests if tests and mutant.is_cached else tests}
        )
    results = trials.run(
        [each for each, mutant in zip(changes, mutants, strict=True) if each["tests"] and mutant.function],
        False,
    )

    def needs_import(change: Message, mutant: Mutant) -> bool:
        """Changing a loaded function does not change what it computed while modules were imported."""
        fate = results.get(change["id"], {}).get("fate")
        is_early = trials.runs_on_import(mutant.path, mutant.statement) or (
            change["tests"] and not mutant.function
        )
        return fate == "needs_import" or (fate in (None, "survived") and bool(is_early))

    early = [change for change, mutant in zip(changes, mutants, strict=True) if needs_import(change, mutant)]
    results |= trials.run([change | {"tests": trials.tests} for change in early], True)
    on_import = {change["id"] for change in early}
    return [
        _ruling(
            results.get(each["id"]),
            trials.tests if each["id"] in on_import else each["tests"],
            each["id"] in on_import,
            classifier,
        )
        for each in changes
    ]


def _ruling(result: Message | None, tests: list[str], is_on_import: bool, classifier: Classifier) -> Ruling:
    match result:
        case None:
            return Ruling(Fate.UNREACHED, "no test runs this line")
        case {"fate": "survived"}:
            who = tests[0] if len(tests) == 1 else f"{len(tests)} tests"
            return Ruling(Fate.SURVIVED, f"{who} ran with this fault, and passed", tests)
        case {"fate": "caught", "test": test}:
            return Ruling(Fate.CAUGHT, f"caught by {test}", [test])
        case {"fate": "crashed", "test": test}:
            how = classifier.describe(result["fault"]) if result.get("fault", {}).get("type") else "it died"
            return Ruling(Fate.CRASHED, f"{test} crashed, and no check noticed: {how}", [test])
        case {"fate": "looped"}:
            culprit = [result["test"]] if "test" in result else []
            return Ruling(Fate.LOOPED, f"{''.join(culprit) or 'importing it'} was cut off", culprit)
        case {"fate": "uncollected"} if is_on_import:
            return Ruling(Fate.CRASHED, "the same tests can no longer be collected")
        case {"fate": "uncollected"}:
            return Ruling(Fate.UNJUDGED, "the tests have other names each time they are collected")
        case {"fate": "unrepeatable"}:
            return Ruling(Fate.UNJUDGED, "the tests do not pass a second time, even with no fault")
    return Ruling(Fate.UNJUDGED, f"it could not be tried: {result['cause']}")
