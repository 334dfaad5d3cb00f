"""`range`."""

from dataclasses import dataclass
from typing import Any

from kern.python.models.primitives import index, known, unsupported

__all__ = ["range"]


@dataclass(frozen=True)
class range:
    start: int
    stop: int
    step: int
    _length: int

    @staticmethod
    def _build(first: Any, /, *others: Any) -> "range":
        if len(others) > 2:
            raise TypeError
        start, stop = (index(first), index(others[0])) if others else (0, index(first))
        step = index(others[1]) if len(others) == 2 else 1
        if step == 0:
            raise ValueError
        span = stop - start if step > 0 else start - stop
        return range(start, stop, step, (span - 1) // abs(step) + 1 if span > 0 else 0)

    def _assume_valid(self) -> None:
        known(self._length >= 0)

    def __len__(self) -> int:
        return self._length

    def __bool__(self) -> bool:
        return self._length > 0

    def __contains__(self, number: Any) -> bool:
        if number is None or isinstance(number, (str, tuple)):
            return False
        if not isinstance(number, int):
            unsupported(" for what is not an int")
        is_between = self.start <= number < self.stop if self.step > 0 else self.stop < number <= self.start
        return is_between and (number - self.start) % abs(self.step) == 0
