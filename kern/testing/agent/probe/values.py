"""Wrong values that look like right ones, so that they get as far as a check.

None of them is NaN or has an odd `__eq__`: `x == x` must stay true.
"""

from __future__ import annotations

import copy
import datetime
import enum
import math
import numbers
import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import PurePath
from types import ModuleType
from typing import Any, NamedTuple

_DEPTH, _MOST_ITEMS, _HUGE, _MANY = 4, 200, 10**9 + 7, 300
_COLLECTIONS = (list, tuple, set, frozenset, deque)
_IN_EVERY_FIELD = datetime.timedelta(hours=1, minutes=1, seconds=1, microseconds=1001)
SCALARS = (bool, int, float, complex, str, bytes, type(None))


class ForeignObject:
    def __call__(self, *_arguments: object, **_options: object) -> ForeignObject:
        return self

    def __repr__(self) -> str:
        return "<injected by kern>"


FOREIGN = ForeignObject()


class Variation(NamedTuple):
    number: Callable[[Any], Any]
    text: Callable[[str], str]
    items: Callable[[list[Any]], list[Any]]
    opens_objects: bool = True

    def __call__(self, value: Any, depth: int = _DEPTH) -> Any:
        try:
            return self._changed(value, depth - 1) if depth else value
        except Exception:
            return FOREIGN

    def _changed(self, value: Any, depth: int) -> Any:
        if value is None:
            return FOREIGN if self.opens_objects or depth == _DEPTH - 1 else None
        if isinstance(value, bool):
            return not value
        if isinstance(value, enum.Enum):
            return next(member for member in type(value) if member is not value)
        if isinstance(value, float) and not math.isfinite(value):
            return 0.0
        if isinstance(value, numbers.Number):
            return self.number(value)
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, (bytes, bytearray)):
            return type(value)(self.text(value.decode("latin-1")).encode("latin-1", "replace"))
        if isinstance(value, datetime.time):
            return (datetime.datetime.combine(datetime.date.min, value) + _IN_EVERY_FIELD).timetz()
        if isinstance(value, (datetime.date, datetime.timedelta)):
            days = max(-40_000, min(40_000, 397 * self.number(0))) or 1  # A year, a month and a day.
            return value + datetime.timedelta(days) + _IN_EVERY_FIELD
        if isinstance(value, PurePath):
            return type(value)(f"{value}-altered")  # Never a folder above it, which a test might remove.
        if isinstance(value, dict):
            return self._mapping(value, depth)
        if isinstance(value, _COLLECTIONS):
            items = [
                *(self(each, depth) for each in islice(value, _MOST_ITEMS)),
                *islice(value, _MOST_ITEMS, None),
            ]
            return value._make(items) if hasattr(value, "_make") else type(value)(self.items(items))
        if isinstance(value, Iterator) and not hasattr(value, "read"):
            return self.stream(value)
        return self._object(value, depth) if self.opens_objects else value

    def stream(self, source: Iterator[Any]) -> Iterator[Any]:
        head = [self(each) for each in islice(source, _MOST_ITEMS)]
        yield from chain(self.items(head), source)

    def _mapping(self, value: dict[Any, Any], depth: int) -> dict[Any, Any]:
        changed = copy.copy(value)
        changed.clear()
        for place, key in enumerate(self.items(list(value))):
            is_new = key in changed or key not in value
            changed[f"altered{place}" if key in changed else key] = 1 if is_new else self(value[key], depth)
        return changed

    def _object(self, value: Any, depth: int) -> Any:
        if isinstance(value, (type, ModuleType)) or value is NotImplemented:
            return value
        if hasattr(type(value), "__array__"):
            return self.number(value)
        changed = copy.copy(value)
        if changed is value:
            return self._function(value) if callable(value) else FOREIGN
        self.change_attributes(changed, depth)
        return changed

    def _function(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def altered(*given: Any, **named: Any) -> Any:
            return self(real(*given, **named))

        vars(altered).update(dict.fromkeys(getattr(real, "__dict__", ()), FOREIGN))
        return altered

    def change_attributes(self, target: object, depth: int = _DEPTH - 1) -> None:
        slots = [name for kind in type(target).__mro__ for name in vars(kind).get("__slots__", ())]
        depth = min(depth, _DEPTH - 2)  # Objects lead to many more.
        for name in [*getattr(target, "__dict__", ()), *slots]:
            with suppress(Exception):
                old = object.__getattribute__(target, name)
                if name not in ("__dict__", "__weakref__"):
                    object.__setattr__(target, name, FOREIGN if old is None else self(old, depth))

    def change_in_place(self, target: Any) -> None:
        with suppress(Exception):
            if isinstance(target, (list, bytearray)):
                target[:] = self(target)
            elif isinstance(target, (dict, set)):
                changed = self(target)
                target.clear()
                target.update(changed)
            elif not isinstance(target, (type, ModuleType, enum.Enum, os.PathLike)):
                self.change_attributes(target)


def _beside(number: Any) -> Any:
    """By an odd amount, and by more than any tolerance."""
    return number + 2 * abs(number) + 1 if isinstance(number, float) else number + 1


ALTERED = Variation(_beside, lambda text: f"?{text.swapcase()}? ", lambda items: items or [FOREIGN])
SIMPLY_ALTERED = ALTERED._replace(opens_objects=False)
EMPTIED = Variation(lambda number: number * 0, lambda _: "", lambda _: [])
LOWERED = Variation(lambda number: -abs(number) - _HUGE, lambda text: text[-2::-1], lambda items: items[::-1])
RAISED = Variation(
    lambda number: abs(number) * 2 + _HUGE,
    lambda text: f"{text[:_MANY]} Z\n9" * _MANY,
    lambda items: [*items, *(items[:1] or [1]) * _MANY],
)
REORDERED = Variation(
    lambda number: number, lambda text: text[::-1], lambda items: [*items[::-1], *items[:1]]
)


def including(things: list[Any]) -> Variation:
    """For checks that something is absent."""
    plain = [each for each in things if isinstance(each, SCALARS)]
    words = " ".join(str(each) for each in plain)
    return Variation(lambda number: number, lambda text: f"{text} {words}", lambda items: [*items, *plain])
