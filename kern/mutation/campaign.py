"""Running mutants, and the report that their results add up to."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from kern.mutation.mutants import Mutant
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner


class Fate(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    UNREACHED = "unreached"
    CRASHED = "crashed"
    LOOPED = "looped"
    UNJUDGED = "unjudged"


class MutantResult(NamedTuple):
    fate: Fate
    message: str
    tests: Sequence[str] = ()  # The one that settled it, or all that missed it.
    source: str = "test"


MutantRunner = Callable[[Sequence[Mutant]], Sequence[MutantResult]]

# The claim is "this fault would be caught". Any test at all trips over a crash, so that shows nothing.
_MEANINGS = {
    Fate.CAUGHT: (Outcome.PASSED, None),
    Fate.SURVIVED: (Outcome.FAILED, Owner.TEST),
    Fate.UNREACHED: (Outcome.FAILED, Owner.TEST),
    Fate.CRASHED: (Outcome.SKIPPED, Owner.HARNESS),
    Fate.LOOPED: (Outcome.SKIPPED, Owner.HARNESS),
    Fate.UNJUDGED: (Outcome.ERRORED, Owner.HARNESS),
}
_MOST_TESTS = 20


def campaign(mutants: Sequence[Mutant], run: MutantRunner, shown: Callable[[str], str]) -> Report:
    results = run(mutants)
    taken: Counter[str] = Counter()
    claims = []
    for mutant, result in zip(mutants, results, strict=True):
        path = shown(mutant.path)
        taken[place := f"{path}:{mutant.line}:{mutant.column}"] += 1
        name = place + (f"#{taken[place]}" if taken[place] > 1 else "")
        outcome, owner = _MEANINGS[result.fate]
        details = {
            "mutant": {
                "fate": result.fate.value,
                "kind": mutant.kind,
                "function": mutant.function,
                "old": mutant.old,
                "new": mutant.new,
            },
            "diff": f"--- {path}\n+++ {path}\n{mutant.diff}\n",
            "tests": list(result.tests[:_MOST_TESTS]),
        }
        evidence = Evidence(
            source=result.source, outcome=outcome, owner=owner, message=result.message, details=details
        )
        claims.append(Claim(name=name, path=path, line=mutant.line, evidence=(evidence,)))
    fates = Counter(result.fate for result in results)
    score = {fate.value: fates[fate] for fate in Fate}
    scored = fates[Fate.CAUGHT] + fates[Fate.SURVIVED] + fates[Fate.UNREACHED]
    return Report(claims=tuple(claims), details={"mutation": {"scored": scored, **score}})
