"""The built-in functions that need nothing but other Python."""

import builtins
from typing import Any

from kern.python.models.decimals import sum_of_decimals
from kern.python.models.floats import sum_of_floats
from kern.python.models.integers import natural_power
from kern.python.models.lists import in_order
from kern.python.models.primitives import (
    ABSENT,
    holds_only,
    index,
    is_ordered,
    is_short,
    item,
    known,
    may_hold,
    opaque,
    total,
    unsupported,
)

__all__ = ["abs", "divmod", "max", "min", "pow", "round", "sorted", "sum"]


def abs(number: Any, /) -> Any:
    if number is None:
        raise TypeError
    if isinstance(number, int):
        return +number if number >= 0 else -number
    return number.__abs__()


def divmod(left: Any, right: Any, /) -> Any:
    if left is not None and right is not None and not holds_only((left, right), (int, float)):
        unsupported(" on values of these types")
    return left // right, left % right


@opaque
def _modular_power(base: int, exponent: int, modulus: int) -> int:
    return builtins.pow(base, exponent, modulus)


def pow(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    base, exp, mod = index(base), index(exp), index(mod)
    if mod == 0 or (exp < 0 and not _has_inverse(base, mod)):
        raise ValueError
    found = _modular_power(_inverse(base, mod) if exp < 0 else base, abs(exp), mod)
    known(0 <= found < mod or mod < found <= 0)
    return found


@opaque
def _has_inverse(base: int, modulus: int) -> bool:
    return builtins.abs(modulus) == 1 or _inverse(base, modulus) != 0


@opaque
def _inverse(base: int, modulus: int) -> int:
    try:
        return builtins.pow(base, -1, modulus)
    except ValueError:
        return 0


def round(number: Any, ndigits: Any = None) -> Any:
    if number is None:
        raise TypeError
    if not isinstance(number, int):
        return number.__round__() if ndigits is None else number.__round__(ndigits)
    if ndigits is None or index(ndigits) >= 0:
        return number + 0
    unit = natural_power(10, -ndigits)
    steps, rest = divmod(number + 0, unit)
    return (steps + 1 if 2 * rest > unit or (2 * rest == unit and steps % 2) else steps) * unit


def sum(items: Any, /, start: Any = 0) -> Any:
    values = tuple(items)
    if isinstance(start, str):
        raise TypeError
    if holds_only((start, *values), int) and not is_short(values):
        return start + total(values) if values else start
    if may_hold((start, *values), float):
        return sum_of_floats(values, start)
    if not is_short(values):
        return sum_of_decimals(values, start)
    for each in values:
        start = start + each
    return start


@opaque
def _place_of_extreme(keys: Any, is_largest: bool) -> int:
    choose = builtins.max if is_largest else builtins.min
    return choose(range(len(keys)), key=keys.__getitem__, default=0)


def _extreme(is_largest: bool, values: Any, key: Any, default: Any) -> Any:
    if not values:
        if default is ABSENT:
            raise ValueError
        return default
    if is_short(values):
        best = values[0]
        best_key = best if key is None else key(best)
        for each in values[1:]:
            each_key = each if key is None else key(each)
            if each_key > best_key if is_largest else each_key < best_key:
                best, best_key = each, each_key
        return best
    keys = values if key is None else [key(each) for each in values]
    if not is_ordered(keys):
        unsupported(", on values that may have no order")
    place = _place_of_extreme(keys, is_largest)
    known(0 <= place < len(keys))
    found = item(keys, place)
    has_order = all(each == each for each in keys)
    known(not has_order or all(each <= found if is_largest else each >= found for each in keys))
    if key is not None:
        known(not has_order or all(item(keys, i) != found for i in range(place)))
    return item(values, place)


def max(first: Any, /, *others: Any, key: Any = None, default: Any = ABSENT) -> Any:
    if others and default is not ABSENT:
        raise TypeError
    return _extreme(True, (first, *others) if others else tuple(first), key, default)


def min(first: Any, /, *others: Any, key: Any = None, default: Any = ABSENT) -> Any:
    if others and default is not ABSENT:
        raise TypeError
    return _extreme(False, (first, *others) if others else tuple(first), key, default)


def sorted(items: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    return in_order(tuple(items), key, reverse)
