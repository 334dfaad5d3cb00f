"""Belnap's four values, and the two ways in which they combine."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    N = "N"  # Nothing was measured.
    T = "T"  # Evidence for, none against.
    F = "F"  # Evidence against, none for.
    B = "B"  # Both.

    def __bool__(self) -> bool:
        """So that `if verdict:` cannot take a failure for a pass."""
        return self is Verdict.T


_BEST_FIRST = (Verdict.T, Verdict.N, Verdict.F, Verdict.B)


def join(verdicts: Iterable[Verdict]) -> Verdict:
    """All that is known about one thing: T with F is B, and nothing leaves B."""
    known = set(verdicts) - {Verdict.N}
    return Verdict.B if len(known) > 1 else next(iter(known), Verdict.N)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Several things that must all hold. Of no things, nothing was measured."""
    return max(verdicts, key=severity, default=Verdict.N)


def severity(verdict: Verdict) -> int:
    return _BEST_FIRST.index(verdict)
