"""Claims against sources."""

from collections import Counter
from collections.abc import Iterable

from kern.report.summary import outcome_word
from kern.verdict.belnap import Verdict, severity
from kern.verdict.claims import Claim

Cell = Counter[tuple[Verdict, str]]  # How often each outcome was seen, worst first.


def sources(claims: Iterable[Claim]) -> list[str]:
    found = {name for claim in claims for name in (*claim.requires, *(e.source for e in claim.evidence))}
    return sorted(found, key=lambda source: (source == "declared", source))


def cell(claim: Claim, source: str) -> Cell:
    own = [each for each in claim.evidence if each.source == source]
    own.sort(key=lambda each: -severity(each.verdict))
    found = Counter((each.verdict, outcome_word(each)) for each in own)
    if source == "test":
        found.update({(outcome.verdict, outcome.value): n for outcome, n in claim.elsewhere.items()})
    return found


def counted(word: str, count: int) -> str:
    return f"{count:,} {word}" if count > 1 else word


def tally(found: Cell) -> str:
    return ", ".join(counted(word, count) for (_, word), count in found.items())
