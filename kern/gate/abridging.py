"""Keeping a report's size to that of its contracts plus its tests, where many claims share many tests."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence

_MOST_REPEATS = 10


def abridged(claims: Sequence[Claim]) -> list[Claim]:
    """Each test stays in the first claim that has it. Later ones repeat a few, and count the rest.

    The few are of each origin and each set of outcomes, so no verdict changes.
    """
    listed: set[int] = set()
    shortened = {}
    for claim in sorted(claims, key=lambda each: bool(each.waiver)):  # No test may be seen only as waived.
        shortened[id(claim)] = _without_repeats(claim, listed)
        listed.update(map(id, claim.evidence))
    return [shortened[id(each)] for each in claims]


def _without_repeats(claim: Claim, listed: set[int]) -> Claim:
    if len(claim.evidence) <= _MOST_REPEATS:
        return claim
    tests: dict[tuple[str, str], list[Evidence]] = defaultdict(list)
    for each in (each for each in claim.evidence if each.source == "test"):
        tests[each.origin, each.part].append(each)
    repeats: Counter[tuple[str, ...]] = Counter()
    omitted: list[Evidence] = []
    for (origin, _), observations in tests.items():
        if listed.issuperset(map(id, observations)):
            kind = (origin, *(each.outcome for each in observations))
            repeats[kind] += 1
            omitted += observations if repeats[kind] > _MOST_REPEATS else ()
    dropped = set(map(id, omitted))
    kept = tuple(each for each in claim.evidence if id(each) not in dropped)
    return replace(claim, evidence=kept, elsewhere=dict(Counter(each.outcome for each in omitted)))
