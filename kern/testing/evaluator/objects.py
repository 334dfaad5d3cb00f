"""What a value reaches, and whether reading it could change it."""

from __future__ import annotations

import gc
import math
import re
from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

_SCALARS = {type(None), bool, int, float, complex, str, bytes, range, Decimal, Fraction, re.Pattern}
_SCALARS |= {date, datetime, time, timedelta}
_DEFINITIONS = (type, ModuleType, FunctionType, BuiltinFunctionType, Enum)
_CONTAINERS = {tuple, frozenset, list, set, dict}
_READING_HOOKS = ("__getattr__", "__getitem__", "__iter__", "__contains__", "__len__", "__bool__", "__call__")
_MOST_OBJECTS, _LONGEST_SHOWN = 100_000, 2_000


class Undecided(BaseException):
    """The contract cannot be evaluated on this call. Not an `Exception`, which a helper might catch."""


def is_atom(value: object) -> bool:
    """Whether it is its own snapshot."""
    return type(value) in _SCALARS or issubclass(type(value), _DEFINITIONS)


def is_immutable(value: object) -> bool:
    if type(value) is tuple or type(value) is frozenset:
        return all(map(is_immutable, value))
    return is_atom(value)


def has_identity(value: object) -> bool:
    """Whether it would be unequal to its copy."""
    equality: object = type(value).__eq__
    return equality is object.__eq__


def is_opaque(value: object) -> bool:
    """Whether its state cannot be copied, as with a file, a lock or a generator."""
    if hasattr(type(value), "__del__"):  # A copy would release what the original holds.
        return True
    return has_identity(value) and not _is_written_in_python(type(value))


def _is_written_in_python(kind: type) -> bool:
    try:
        object.__new__(kind)
    except TypeError:
        return False
    return kind is not object


def reachable(values: Iterable[object]) -> Iterator[Any]:
    """Each object once, apart from atoms and the inside of what is opaque. Raises `Undecided`."""
    seen: set[int] = set()
    pending = list(values)
    while pending:
        if is_atom(value := pending.pop()) or id(value) in seen:
            continue
        seen.add(id(value))
        if len(seen) > _MOST_OBJECTS:
            raise Undecided("its arguments are too large")
        yield value
        if not is_opaque(value):
            pending += gc.get_referents(value)


def is_plain(values: Collection[object], attributes: Collection[str]) -> bool:
    """Whether reading these values, and those attributes of anything in them, is sure to change nothing."""
    for value in values:
        if type(value) is FunctionType or (type(value) is ModuleType and value not in (math, re)):
            return False
        if isinstance(value, type) and value not in _SCALARS and _has_code(value, attributes):
            return False
    watched = (*attributes, *_READING_HOOKS)
    return all(
        type(each) in _CONTAINERS
        or not (is_opaque(each) or _has_code(type(each), watched) or not _is_written_in_python(type(each)))
        for each in reachable(values)
    )


def _has_code(kind: type, attributes: Collection[str]) -> bool:
    found = (vars(base)[name] for base in kind.__mro__ for name in attributes if name in vars(base))
    return any(hasattr(type(each), "__get__") and type(each) is not MemberDescriptorType for each in found)


def shown(value: object) -> str:
    kind: Any = type(value)
    try:
        is_bare = kind.__repr__ is object.__repr__ and hasattr(value, "__dict__")
        text = f"<{kind.__name__} with {vars(value)!r}>" if is_bare else repr(value)
    except Exception:
        return f"<{kind.__name__}>"
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
