"""What is allowed for a piece of work, so that what is left can go to another attempt.

Effort is counted in Z3's resource units, of which a million take about a second. Unlike time, it runs out
at the same point however busy the machine is, so that the same contract gets the same proof.
"""

from math import inf
from time import monotonic

_EFFORT_BETWEEN_CHECKS = 50


class OutOfTime(Exception):
    """Or out of effort."""


class Deadline:
    def __init__(self, seconds: float, effort: float = inf) -> None:
        self._end = monotonic() + seconds
        self.effort = effort

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - monotonic())

    def within(self, seconds: float, effort: float = inf) -> "Deadline":
        """With an allowance of effort of its own."""
        return Deadline(min(seconds, self.remaining), effort)

    def half(self) -> "Deadline":
        return self.within(self.remaining / 2, self.effort / 2)

    def check(self, spent: int = _EFFORT_BETWEEN_CHECKS) -> None:
        self.effort -= spent
        if self.effort < 0 or monotonic() > self._end:
            raise OutOfTime
