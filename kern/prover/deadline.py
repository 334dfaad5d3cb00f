"""A budget of time and effort for one piece of work.

Effort is counted in Z3's resource units, of which a million take about a second. Unlike time, it runs out
at the same point however busy the machine is, so that the same contract gets the same proof.
"""

from math import inf
from time import monotonic

_EFFORT_BETWEEN_CHECKS = 50


class OutOfTime(Exception):
    """The time or the effort is used up."""


class Deadline:
    def __init__(self, seconds: float, effort: float = inf) -> None:
        self._end = monotonic() + seconds
        self.effort = effort

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - monotonic())

    def within(self, seconds: float, effort: float = inf) -> "Deadline":
        """An earlier deadline, whose effort is not taken from this one's."""
        return Deadline(min(seconds, self.remaining), effort)

    def half(self) -> "Deadline":
        return self.within(self.remaining / 2, self.effort / 2)

    def check(self, spent: int = _EFFORT_BETWEEN_CHECKS) -> None:
        self.effort -= spent
        if self.effort < 0 or monotonic() > self._end:
            raise OutOfTime
