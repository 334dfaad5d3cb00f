"""`Decimal`, finite and under the default context. Nothing that is supported shows the sign of a zero."""

import decimal
from dataclasses import dataclass
from decimal import DivisionByZero, InvalidOperation, Overflow
from fractions import Fraction
from typing import Any

from kern.python.models.primitives import (
    TooLarge,
    assumes,
    floor,
    holds_only,
    index,
    is_constant,
    known,
    monotone,
    opaque,
    unmodelled,
    unsupported,
)
from kern.python.models.reals import real_product, real_quotient

__all__ = [
    "ROUND_05UP",
    "ROUND_CEILING",
    "ROUND_DOWN",
    "ROUND_FLOOR",
    "ROUND_HALF_DOWN",
    "ROUND_HALF_EVEN",
    "ROUND_HALF_UP",
    "ROUND_UP",
    "Decimal",
]

ROUND_05UP = "ROUND_05UP"
ROUND_CEILING = "ROUND_CEILING"
ROUND_DOWN = "ROUND_DOWN"
ROUND_FLOOR = "ROUND_FLOOR"
ROUND_HALF_DOWN = "ROUND_HALF_DOWN"
ROUND_HALF_EVEN = "ROUND_HALF_EVEN"
ROUND_HALF_UP = "ROUND_HALF_UP"
ROUND_UP = "ROUND_UP"

_TOO_MANY_DIGITS = 10**28
_ERROR = Fraction(5, 10**28)
# Overflow and underflow set in near 10 ** 1,000,000 and its inverse, which are too long for a proof.
_ORDINARY_EXPONENT = 300
_HUGE = 10**300
_TINY = Fraction(1, 10**300)


def _natively(exact: Fraction) -> decimal.Decimal:
    return decimal.Context(traps=[]).divide(
        decimal.Decimal(exact.numerator), decimal.Decimal(exact.denominator)
    )


@opaque
def _overflows(exact: Fraction) -> bool:
    return _natively(exact).is_infinite()


@monotone
def _rounded(exact: Fraction) -> Fraction:
    return Fraction(_natively(exact))


@opaque
def _last_place(value: Fraction) -> int:
    """For a result that was rounded."""
    return int(_natively(value).as_tuple().exponent)


@opaque
def _ten_to(exponent: int) -> Fraction:
    if abs(exponent) > 2 * _ORDINARY_EXPONENT:
        raise TooLarge
    return Fraction(10) ** exponent


@opaque
def _spelling(text: str) -> int:
    """0 for what is no number, 1 for an ordinary one, and 2 for any other."""
    found = decimal.Decimal(text, decimal.Context(traps=[]))
    if found.is_finite():
        return 1 if abs(int(found.as_tuple().exponent)) <= _ORDINARY_EXPONENT else 2
    return 2 if "nan" in text.lower().replace("_", "") or found.is_infinite() or "e" in text.lower() else 0


@opaque
def _spelt_value(text: str) -> Fraction:
    return Fraction(decimal.Decimal(text)) if _spelling(text) == 1 else Fraction(0)


@opaque
def _spelt_exponent(text: str) -> int:
    return int(decimal.Decimal(text).as_tuple().exponent) if _spelling(text) == 1 else 0


@dataclass(frozen=True, eq=False)
class Decimal:
    _value: Fraction
    _grain: int  # The value is a multiple of ten to this power.
    _is_as_written: bool  # Whether that is known to be its exponent.

    @staticmethod
    def _build(value: Any = 0) -> "Decimal":
        if not isinstance(value, str):
            return (
                _as_decimal(value)
                if _is_number(value)
                else unsupported(" of anything but an int or a string")
            )
        if not is_constant(value) or _spelling(value) == 2:
            unsupported(", which may not be an ordinary, finite number")
        if _spelling(value) == 0:
            raise InvalidOperation
        return Decimal(_spelt_value(value), _spelt_exponent(value), True)

    def _assume_valid(self) -> None:
        assumes("each Decimal is finite, and the decimal context is the default one")

    def is_finite(self) -> bool:
        return True

    def is_nan(self) -> bool:
        return False

    def is_infinite(self) -> bool:
        return False

    def is_zero(self) -> bool:
        return self._value == 0

    def __bool__(self) -> bool:
        return self._value != 0

    def __neg__(self) -> "Decimal":
        return _in_context(-self._value, self._grain)

    def __pos__(self) -> "Decimal":
        return _in_context(self._value, self._grain)

    def __abs__(self) -> "Decimal":
        return _in_context(abs(self._value), self._grain)

    def copy_abs(self) -> "Decimal":
        return Decimal(abs(self._value), self._grain, self._is_as_written)

    def __add__(self, other: Any) -> Any:
        return _sum(self, _as_decimal(other), 1) if _is_number(other) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return self + other if _is_number(other) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        return _sum(self, _as_decimal(other), -1) if _is_number(other) else NotImplemented

    def __rsub__(self, other: Any) -> Any:
        return _sum(_as_decimal(other), self, -1) if _is_number(other) else NotImplemented

    def __mul__(self, other: Any) -> Any:
        if not _is_number(other):
            return NotImplemented
        other = _as_decimal(other)
        return _in_context(real_product(self._value, other._value), self._grain + other._grain)

    def __rmul__(self, other: Any) -> Any:
        return self * other if _is_number(other) else NotImplemented

    def __truediv__(self, other: Any) -> Any:
        return _quotient(self, _as_decimal(other)) if _is_number(other) else NotImplemented

    def __rtruediv__(self, other: Any) -> Any:
        return _quotient(_as_decimal(other), self) if _is_number(other) else NotImplemented

    def __floordiv__(self, other: Any) -> Any:
        return _whole_quotient(self, _as_decimal(other)) if _is_number(other) else NotImplemented

    def __mod__(self, other: Any) -> Any:
        if not _is_number(other):
            return NotImplemented
        other = _as_decimal(other)
        if other._value == 0:
            raise InvalidOperation
        taken = _whole_quotient(self, other)._value * other._value
        return _in_context(self._value - taken, self._grain if self._grain < other._grain else other._grain)

    def __eq__(self, other: Any) -> Any:
        return self._value == _as_decimal(other)._value if _is_number(other) else NotImplemented

    def __lt__(self, other: Any) -> Any:
        return self._value < _as_decimal(other)._value if _is_number(other) else NotImplemented

    def __le__(self, other: Any) -> Any:
        return self._value <= _as_decimal(other)._value if _is_number(other) else NotImplemented

    def __gt__(self, other: Any) -> Any:
        return self._value > _as_decimal(other)._value if _is_number(other) else NotImplemented

    def __ge__(self, other: Any) -> Any:
        return self._value >= _as_decimal(other)._value if _is_number(other) else NotImplemented

    def __trunc__(self) -> int:
        return _to_whole(self._value, ROUND_DOWN)

    def __floor__(self) -> int:
        return _to_whole(self._value, ROUND_FLOOR)

    def __ceil__(self) -> int:
        return _to_whole(self._value, ROUND_CEILING)

    def __round__(self, digits: Any = None) -> Any:
        if digits is None:
            return _to_whole(self._value, ROUND_HALF_EVEN)
        return self.quantize(Decimal(Fraction(0), -index(digits), True))

    def to_integral_value(self, rounding: Any = None) -> "Decimal":
        return Decimal(Fraction(_to_whole(self._value, rounding)), 0, False)

    def quantize(self, exp: Any, rounding: Any = None) -> "Decimal":
        exp = _as_decimal(exp)
        if not (exp._is_as_written and abs(exp._grain) <= _ORDINARY_EXPONENT):
            unsupported(" to an exponent that is not a constant")
        self._assume_valid()
        unit = _ten_to(exp._grain)
        steps = _to_whole(self._value / unit, rounding)
        if abs(steps) >= _TOO_MANY_DIGITS:
            raise InvalidOperation
        known(_rounded(steps * unit) == steps * unit)
        return Decimal(steps * unit, exp._grain, True)


def _is_number(value: object) -> bool:
    return isinstance(value, (int, Decimal))


def _as_decimal(number: Any) -> Decimal:
    return number if isinstance(number, Decimal) else Decimal(Fraction(index(number)), 0, True)


def _to_whole(value: Fraction, rounding: Any) -> int:
    if rounding is None:
        rounding = ROUND_HALF_EVEN
    size = abs(value)
    if rounding in (ROUND_FLOOR, ROUND_CEILING):
        return floor(value) if rounding == ROUND_FLOOR else -floor(-value)
    if rounding == ROUND_HALF_UP:
        steps = floor(size + Fraction(1, 2))
    elif rounding == ROUND_HALF_DOWN:
        steps = -floor(Fraction(1, 2) - size)
    elif rounding == ROUND_HALF_EVEN:
        steps = floor(size + Fraction(1, 2))
        steps = steps - 1 if steps == size + Fraction(1, 2) and steps % 2 == 1 else steps
    elif rounding == ROUND_DOWN:
        steps = floor(size)
    elif rounding == ROUND_UP:
        steps = -floor(-size)
    elif rounding == ROUND_05UP:
        steps = -floor(-size) if floor(size) % 5 == 0 else floor(size)
    else:
        raise TypeError
    return steps if value >= 0 else -steps


def _fitted(exact: Fraction) -> Fraction:
    """To 28 digits."""
    assumes("each Decimal is finite, and the decimal context is the default one")
    size = abs(exact)
    if size >= _HUGE and _overflows(exact):
        raise Overflow
    value = _rounded(exact)
    known(abs(value - exact) <= size * _ERROR + _TINY and (size < _TINY or value != 0))
    known((exact < 0 or value >= 0) and (exact > 0 or value <= 0) and _rounded(value) == value)
    return value


def _in_context(exact: Fraction, grain: int) -> Decimal:
    value = _fitted(exact)
    is_ordinary = abs(grain) <= _ORDINARY_EXPONENT
    known(not (is_ordinary and abs(exact) <= _TOO_MANY_DIGITS * _ten_to(grain)) or value == exact)
    return Decimal(value, grain, False)


def _sum(a: Decimal, b: Decimal, sign: int) -> Decimal:
    return _in_context(a._value + sign * b._value, a._grain if a._grain < b._grain else b._grain)


@opaque
def _places_of(inverse: Fraction) -> int:
    """How many digits it has after the point. Negative if it never ends, or has many."""
    return next((each for each in range(30) if (inverse * 10**each).denominator == 1), -1)


def _quotient(a: Decimal, b: Decimal) -> Decimal:
    if b._value == 0:
        if a._value == 0:
            raise InvalidOperation
        raise DivisionByZero
    exact = real_quotient(a._value, b._value)
    if is_constant(b._value) and _places_of(1 / b._value) >= 0:
        return _in_context(exact, a._grain - _places_of(1 / b._value))
    value = _fitted(exact)
    return Decimal(value, _last_place(value), False)


def _whole_quotient(a: Decimal, b: Decimal) -> Decimal:
    if b._value == 0:
        return _quotient(a, b)
    steps = _to_whole(real_quotient(a._value, b._value), ROUND_DOWN)
    if abs(steps) >= _TOO_MANY_DIGITS:
        raise InvalidOperation
    return Decimal(Fraction(steps), 0, True)


@opaque
def _running_sum(values: Any, start: Fraction) -> Fraction:
    for each in values:
        start = _rounded(start + each)
    return start


def sum_of_decimals(values: Any, start: Any) -> Any:
    if not _is_number(start) or not holds_only(values, Decimal):
        unsupported(", a sum of unknown length, of other things than numbers of one type")
    if not values:
        return start
    assumes("each Decimal is finite, and the decimal context is the default one")
    first, amounts = _as_decimal(start)._value, tuple(each._value for each in values)
    value = _running_sum(amounts, first)
    if not (abs(first) < 10**100 and all(abs(each) < 10**100 for each in amounts)):
        unmodelled("may add numbers too large for kern")
    # No list has 2 ** 63 items.
    known(abs(value) < 10**120 and _rounded(value) == value)
    known(not (first >= 0 and all(each >= 0 for each in amounts)) or value >= 0)
    known(
        not (abs(first) < 10**15 and all(abs(each) < 10**15 for each in amounts))
        or abs(value) <= 2 * 10**15 * (len(amounts) + 1)
    )
    return Decimal(value, _last_place(value), False)
