"""The constants that a function and its contract use, at and around which bugs hide."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import islice
from types import CodeType, FunctionType, ModuleType
from typing import Any

Constants = dict[type, list[Any]]

_SCALARS = (int, float, str, bytes, Decimal, Fraction, date, datetime, time, timedelta)
_MOST_OBJECTS, _MOST_ITEMS, _LONGEST_TEXT, _MOST_BITS = 3000, 64, 64, 2048


def constants_in(
    starts: Iterable[object],
    namespace: dict[str, Any],
    is_projects: Callable[[str], bool],
    code_of: Callable[[FunctionType], CodeType],
) -> Constants:
    """By type, nearest first. It follows names into the project's helpers, classes and tables."""

    def in_code(code: CodeType, names: dict[str, Any]) -> Iterator[object]:
        yield from ((each, names) if isinstance(each, CodeType) else each for each in code.co_consts)
        for value in (names[name] for name in code.co_names if name in names and name[:2] != "__"):
            if type(value) is not ModuleType:
                yield value
            elif is_projects(vars(value).get("__file__") or ""):
                yield from (vars(value)[name] for name in code.co_names if name in vars(value))

    def inside(value: Any) -> Iterable[object]:
        kind = type(value)
        if kind is tuple and len(value) == 2 and type(value[0]) is CodeType:
            return in_code(*value)
        if kind is FunctionType:
            own = [(code_of(value), value.__globals__), value.__defaults__]
            return [*(own if is_projects(value.__code__.co_filename) else ()), vars(value).get("__wrapped__")]
        if kind in (set, frozenset):  # Their order differs from one process to the next.
            return sorted(value, key=repr)[:_MOST_ITEMS]
        if kind in (list, tuple) or issubclass(kind, dict):
            return islice(value.items() if issubclass(kind, dict) else value, _MOST_ITEMS)
        if kind in (staticmethod, classmethod, property):
            return [value.fget if kind is property else value.__func__]
        if issubclass(kind, type) and value.__module__ == namespace.get("__name__"):
            return [v for name, v in vars(value).items() if not name.startswith("__") or name == "__init__"]
        return [value.value] if issubclass(kind, Enum) else [value.start, value.stop] if kind is range else []

    found: dict[type, dict[Any, None]] = defaultdict(dict)
    seen: dict[int, object] = {}
    pending: deque[Any] = deque((each, namespace) if isinstance(each, CodeType) else each for each in starts)
    while pending and len(seen) < _MOST_OBJECTS:
        if id(value := pending.popleft()) in seen:
            continue
        seen[id(value)] = value
        if type(value) not in _SCALARS:
            pending += inside(value)
        elif _is_handy(value):
            found[type(value)][value] = None
            with suppress(ArithmeticError):  # As in `Decimal("7.5")`.
                pending += [Decimal(value)] if type(value) is str else []
    return {kind: list(values) for kind, values in found.items()}


def _is_handy(value: object) -> bool:
    if isinstance(value, (str, bytes)):  # Many words are a docstring or a message.
        return len(value) <= _LONGEST_TEXT and len(value.split()) < 5
    if isinstance(value, Decimal):
        return value.is_finite() and abs(value.adjusted()) < _LONGEST_TEXT
    return not isinstance(value, int) or value.bit_length() <= _MOST_BITS
