"""Time allowed for a piece of work, so that what is left can go to another attempt."""

from time import monotonic


class OutOfTime(Exception):
    pass


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = monotonic() + seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - monotonic())

    def within(self, seconds: float) -> "Deadline":
        return Deadline(min(seconds, self.remaining))

    def check(self) -> None:
        if monotonic() > self._end:
            raise OutOfTime
