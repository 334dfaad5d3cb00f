"""The methods of `int`, its conversions, and the operators that have no exact form in the logic."""

import math
from typing import Any

from kern.python.models.floats import from_integer
from kern.python.models.primitives import (
    TooLarge,
    assumes,
    in_message,
    is_constant,
    item,
    known,
    opaque,
    unsupported,
)
from kern.python.models.strings import isdecimal

__all__ = ["bit_count", "bit_length"]

_MOST_DIGITS = 4300
_TOO_LONG = 10**4300
_WIDTHS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 15, 16, 24, 31, 32, 63, 64)


@opaque
def _power(base: int, exponent: int) -> int:
    if exponent * base.bit_length() > 2**16:
        raise TooLarge
    return int(base ** max(exponent, 0))


def natural_power(base: int, exponent: int) -> int:
    """The exponent is not negative."""
    found = _power(base, exponent)
    known(found == 1 if exponent == 0 else found == base * _power(base, exponent - 1))
    known((exponent != 1 or found == base) and (base == 0 or found != 0))
    known((base < 0 or found >= 0) and (base < 2 or found > exponent) and (base != 1 or found == 1))
    return found


def power(base: int, exponent: int) -> Any:
    if exponent < 0:
        return from_integer(base) ** from_integer(exponent)
    return natural_power(base, exponent)


@opaque
def _common_bits(left: int, right: int) -> int:
    return left & right


def common_bits(left: int, right: int, unit: int) -> int:
    """`left & right`. `unit` is a power of two that may divide one of them."""
    found = _common_bits(left, right)
    joined = left + right - found
    known(found == _common_bits(right, left) and (left != right or found == left))
    known((left < 0 or 0 <= found <= left) and (right < 0 or 0 <= found <= right))
    known(left >= 0 or right >= 0 or (found <= left and found <= right and joined < 0))
    known((left >= 0 and right >= 0) or joined < 0)
    known(left + right != 0 or left == 0 or found > 0)
    known(
        (not (left % unit == 0 and 0 <= right < unit) and not (right % unit == 0 and 0 <= left < unit))
        or found == 0
    )
    for width in (1, 4, 8, 16, 32, 64):
        known(not (0 <= left < 1 << width and 0 <= right < 1 << width) or joined < 1 << width)
    return found


@opaque
def _bit_length(size: int) -> int:
    return size.bit_length()


def bit_length(number: int) -> int:
    size = abs(number)
    found = _bit_length(size)
    known(0 <= found <= size and (found == 0) == (size == 0))
    for width in _WIDTHS:
        known((size < 1 << width) == (found <= width))
    return found


@opaque
def _bit_count(size: int) -> int:
    return size.bit_count()


def bit_count(number: int) -> int:
    found = _bit_count(abs(number))
    known(0 <= found <= bit_length(number) and (found == 0) == (number == 0))
    return found


@opaque
def _text(number: int) -> str:
    if math.log10(abs(number) + 1) > _MOST_DIGITS - 1:
        raise TooLarge
    return str(number)


@opaque
def _is_number(text: str) -> bool:
    try:
        int(text)
    except ValueError:
        return False
    return sum(map(str.isdecimal, text)) <= _MOST_DIGITS


@opaque
def _number(text: str) -> int:
    return int(text) if _is_number(text) else 0


def to_text(number: int) -> str:
    if in_message():
        if not (is_constant(number) and -_TOO_LONG < number < _TOO_LONG):
            assumes("a number in a message is within CPython's limit on digits")
        return _text(number)
    if not -_TOO_LONG < number < _TOO_LONG:
        raise ValueError
    text = _text(number)
    signs = 1 if number < 0 else 0
    known(signs < len(text) <= _MOST_DIGITS + signs and (item(text, 0) == 45) == (number < 0))
    known(_is_number(text) and _number(text) == number)
    known(all(48 <= item(text, i) <= 57 for i in range(signs, len(text))))
    for digits in (1, 2, 3, 4, 6, 9):
        known((len(text) - signs <= digits) == (abs(number) < 10**digits))
    return text


def to_int(value: Any) -> Any:
    """Of anything but an int."""
    if not isinstance(value, str):
        if isinstance(value, (list, tuple, dict, set, frozenset)):
            unsupported(" on a value of this type")
        return value.__trunc__()
    is_number = _is_number(value)
    known(is_number or not isdecimal(value) or len(value) > _MOST_DIGITS)
    known(not is_number or len(value) > 0)
    if not is_number:
        raise ValueError
    number = _number(value)
    known(number >= 0 or "-" in value)
    known(len(value) != 1 or (0 <= number <= 9 and (item(value, 0) > 127 or number == item(value, 0) - 48)))
    return number
