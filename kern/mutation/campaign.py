"""Putting mutants before a judge, and what its rulings add up to."""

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


class Ruling(NamedTuple):
    fate: Fate
    message: str
    tests: Sequence[str] = ()  # The one that settled it, or all that missed it.
    source: str = "test"


Judge = Callable[[Sequence[Mutant]], Sequence[Ruling]]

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


def campaign(mutants: Sequence[Mutant], judge: Judge, shown: Callable[[str], str]) -> Report:
    rulings = judge(mutants)
    taken: Counter[str] = Counter()
    claims = []
    for mutant, ruling in zip(mutants, rulings, strict=True):
        path = shown(mutant.path)
        taken[place := f"{path}:{mutant.line}:{mutant.column}"] += 1
        name = place + (f"#{taken[place]}" if taken[place] > 1 else "")
        outcome, owner = _MEANINGS[ruling.fate]
        details = {
            "mutant": {
                "fate": ruling.fate.value,
                "kind": mutant.kind,
                "function": mutant.function,
                "old": mutant.old,
                "new": mutant.new,
            },
            "diff": f"--- {path}\n+++ {path}\n{mutant.diff}\n",
            "tests": list(ruling.tests[:_MOST_TESTS]),
        }
        evidence = Evidence(
            source=ruling.source, outcome=outcome, owner=owner, message=ruling.message, details=details
        )
        claims.append(Claim(name=name, path=path, line=mutant.line, evidence=(evidence,)))
    fates = Counter(ruling.fate for ruling in rulings)
    score = {fate.value: fates[fate] for fate in Fate}
    scored = fates[Fate.CAUGHT] + fates[Fate.SURVIVED] + fates[Fate.UNREACHED]
    return Report(claims=tuple(claims), details={"mutation": {"scored": scored, **score}})
