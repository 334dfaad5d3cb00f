"""`float`: NaN, infinities and signed zeros over the reals. Rounding is monotone, and bounded in error."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from kern.python.models.c_library import (
    INFINITE,
    NAN,
    OVERFLOWS,
    result_is_negative,
    result_kind,
    result_value,
)
from kern.python.models.primitives import (
    floor,
    holds_only,
    index,
    known,
    monotone,
    python_version,
    unmodelled,
    unsupported,
)
from kern.python.models.reals import real_product, real_quotient

LARGEST = Fraction(2**1024 - 2**971)
_OVERFLOW = Fraction(2**1024 - 2**970)  # Halfway to the next power of two.
_SMALLEST = Fraction(1, 2**1074)
_ERROR = Fraction(1, 2**53)
_EXACT_INTEGERS = 2**53


@monotone
def _rounded(exact: Fraction) -> Fraction:
    return Fraction(float(max(-LARGEST, min(exact, LARGEST))))


@dataclass(frozen=True, eq=False)
class Float:
    _value: Fraction  # Zero unless it is finite.
    _is_negative: bool
    _is_infinite: bool
    _is_nan: bool

    def _assume_valid(self) -> None:
        value = self._value
        known(not (self._is_nan and self._is_infinite) and (is_finite(self) or value == 0))
        known((value >= 0 or self._is_negative) and (value <= 0 or not self._is_negative))
        known(_is_representable(value))

    def __bool__(self) -> bool:
        return not is_zero(self)

    def __neg__(self) -> "Float":
        known(_is_representable(-self._value))
        return Float(-self._value, not self._is_negative, self._is_infinite, self._is_nan)

    def __pos__(self) -> "Float":
        return self

    def __abs__(self) -> "Float":
        return -self if self._is_negative else self

    def __add__(self, other: Any) -> Any:
        return _sum(self, as_float(other)) if _is_number(other) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return self + other if _is_number(other) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        return _sum(self, -as_float(other)) if _is_number(other) else NotImplemented

    def __rsub__(self, other: Any) -> Any:
        return _sum(as_float(other), -self) if _is_number(other) else NotImplemented

    def __mul__(self, other: Any) -> Any:
        return _product(self, as_float(other)) if _is_number(other) else NotImplemented

    def __rmul__(self, other: Any) -> Any:
        return self * other if _is_number(other) else NotImplemented

    def __truediv__(self, other: Any) -> Any:
        return _quotient(self, as_float(other)) if _is_number(other) else NotImplemented

    def __rtruediv__(self, other: Any) -> Any:
        return _quotient(as_float(other), self) if _is_number(other) else NotImplemented

    def __floordiv__(self, other: Any) -> Any:
        return _floor_quotient(self, as_float(other)) if _is_number(other) else NotImplemented

    def __rfloordiv__(self, other: Any) -> Any:
        return _floor_quotient(as_float(other), self) if _is_number(other) else NotImplemented

    def __mod__(self, other: Any) -> Any:
        return _remainder(self, as_float(other)) if _is_number(other) else NotImplemented

    def __rmod__(self, other: Any) -> Any:
        return _remainder(as_float(other), self) if _is_number(other) else NotImplemented

    def __pow__(self, other: Any) -> Any:
        return power(self, as_float(other), False) if _is_number(other) else NotImplemented

    def __rpow__(self, other: Any) -> Any:
        return power(as_float(other), self, False) if _is_number(other) else NotImplemented

    def __eq__(self, other: Any) -> Any:
        return _is_equal(self, _exactly(other)) if _is_number(other) else NotImplemented

    def __lt__(self, other: Any) -> Any:
        return _is_less(self, _exactly(other)) if _is_number(other) else NotImplemented

    def __gt__(self, other: Any) -> Any:
        return _is_less(_exactly(other), self) if _is_number(other) else NotImplemented

    def __le__(self, other: Any) -> Any:
        return _is_at_most(self, _exactly(other)) if _is_number(other) else NotImplemented

    def __ge__(self, other: Any) -> Any:
        return _is_at_most(_exactly(other), self) if _is_number(other) else NotImplemented

    def __floor__(self) -> int:
        if self._is_nan:
            raise ValueError
        if self._is_infinite:
            raise OverflowError
        found = floor(self._value)
        known(_is_representable(Fraction(found)) and (found == self._value or abs(found) < _EXACT_INTEGERS))
        return found

    def __ceil__(self) -> int:
        return -(-self).__floor__()

    def __trunc__(self) -> int:
        return self.__ceil__() if self._is_negative else self.__floor__()

    def __round__(self, digits: Any = None) -> Any:
        if digits is not None:
            return _rounded_to_digits(self, index(digits))
        low = self.__floor__()
        twice = 2 * (self._value - low)
        return low + 1 if twice > 1 or (twice == 1 and low % 2 == 1) else low

    def is_integer(self) -> bool:
        return is_finite(self) and floor(self._value) == self._value


def is_finite(x: Float) -> bool:
    return not x._is_nan and not x._is_infinite


def is_zero(x: Float) -> bool:
    return is_finite(x) and x._value == 0


def _is_representable(value: Fraction) -> bool:
    return _rounded(value) == value and (value == 0 or _SMALLEST <= abs(value) <= LARGEST)


def _is_number(value: object) -> bool:
    return isinstance(value, (int, Float))


def literal(value: Fraction) -> Float:
    return Float(_rounded(value), value < 0, False, False)


def infinity(is_negative: bool) -> Float:
    return Float(Fraction(0), is_negative, True, False)


def not_a_number() -> Float:
    """Nothing that is supported shows its sign."""
    return Float(Fraction(0), False, False, True)


def _nearest(exact: Fraction, is_negative: bool) -> Float:
    size = abs(exact)
    if size >= _OVERFLOW:
        return infinity(is_negative)
    value = _rounded(exact)
    known(abs(value - exact) <= size * _ERROR + _SMALLEST / 2 and (size < _SMALLEST or value != 0))
    known((exact < 0 or value >= 0) and (exact > 0 or value <= 0) and _is_representable(value))
    return Float(value, is_negative, False, False)


def from_integer(number: int) -> Float:
    if abs(number) >= _OVERFLOW:
        raise OverflowError
    found = _nearest(Fraction(number), number < 0)
    known(found._value == number or (abs(number) > _EXACT_INTEGERS and abs(found._value) >= _EXACT_INTEGERS))
    return Float(found._value, number < 0, False, False)


def as_float(number: Any) -> Float:
    if isinstance(number, Float):
        return number
    return from_integer(index(number))


def _exactly(number: Any) -> Float:
    """An int is compared as it is."""
    return number if isinstance(number, Float) else Float(Fraction(index(number)), number < 0, False, False)


def _is_equal(a: Float, b: Float) -> bool:
    if a._is_nan or b._is_nan or a._is_infinite != b._is_infinite:
        return False
    return a._is_negative == b._is_negative if a._is_infinite else a._value == b._value


def _is_at_most(a: Float, b: Float) -> bool:
    if a._is_nan or b._is_nan:
        return False
    if (a._is_infinite and a._is_negative) or (b._is_infinite and not b._is_negative):
        return True
    return not a._is_infinite and not b._is_infinite and a._value <= b._value


def _is_less(a: Float, b: Float) -> bool:
    return not a._is_nan and not b._is_nan and not _is_at_most(b, a)


def _sum(a: Float, b: Float) -> Float:
    if a._is_nan or b._is_nan or (a._is_infinite and b._is_infinite and a._is_negative != b._is_negative):
        return not_a_number()
    if a._is_infinite or b._is_infinite:
        return a if a._is_infinite else b
    exact = a._value + b._value
    known(exact == 0 or abs(exact) >= _SMALLEST)
    return _nearest(exact, exact < 0 or (exact == 0 and a._is_negative and b._is_negative))


def _product(a: Float, b: Float) -> Float:
    is_negative = a._is_negative != b._is_negative
    if a._is_nan or b._is_nan or (a._is_infinite and is_zero(b)) or (b._is_infinite and is_zero(a)):
        return not_a_number()
    if a._is_infinite or b._is_infinite:
        return infinity(is_negative)
    return _nearest(real_product(a._value, b._value), is_negative)


def _quotient(a: Float, b: Float) -> Float:
    is_negative = a._is_negative != b._is_negative
    if is_zero(b):
        raise ZeroDivisionError
    if a._is_nan or b._is_nan or (a._is_infinite and b._is_infinite):
        return not_a_number()
    if a._is_infinite or b._is_infinite:
        return Float(Fraction(0), is_negative, a._is_infinite, False)
    return _nearest(real_quotient(a._value, b._value), is_negative)


def quotient_of_integers(a: int, b: int) -> Float:
    """Rounded once. The divisor is not zero."""
    found = _nearest(real_quotient(Fraction(a), Fraction(b)), (a < 0) != (b < 0))
    if found._is_infinite:
        raise OverflowError
    return found


def natively(name: str, may_overflow: bool, *operands: Float, values: Any = (), variant: int = 0) -> Float:
    """What the C library makes of a function. Only what the caller adds is known of it.

    Only calls of one `variant` are known to agree.
    """
    plain = tuple(
        (each._value, each._is_negative, each._is_infinite, each._is_nan) for each in (*operands, *values)
    )
    kind = result_kind(name, plain, variant)
    known(may_overflow or kind != OVERFLOWS)
    if kind == OVERFLOWS:
        raise OverflowError
    value, is_negative = result_value(name, plain, variant), result_is_negative(name, plain, variant)
    found = Float(value, is_negative, kind == INFINITE, kind == NAN)
    found._assume_valid()
    return found


def _floor_quotient(a: Float, b: Float) -> Float:
    if is_zero(b):
        raise ZeroDivisionError
    found = natively("floordiv", False, a, b)
    known(
        not (is_finite(a) and is_finite(b) and abs(b._value) >= 1 and abs(a._value) < 2**1000)
        or is_finite(found)
    )
    known(not (a >= 0 and b > 0) or not found < 0)
    return found


def _remainder(a: Float, b: Float) -> Float:
    if is_zero(b):
        raise ZeroDivisionError
    found = natively("mod", False, a, b)
    known(found._is_nan == (not is_finite(a) or b._is_nan))
    known(found._is_nan or (0 <= found <= b if b > 0 else b <= found <= 0))
    return found


def power(base: Float, exponent: Float, is_of_math: bool) -> Float:
    are_finite, size, times = is_finite(base) and is_finite(exponent), abs(base._value), exponent._value
    if are_finite and size == 0 and times < 0:
        if is_of_math:
            raise ValueError
        raise ZeroDivisionError
    if are_finite and base._value < 0 and floor(times) != times:
        if is_of_math:
            raise ValueError
        unmodelled("may give a complex number")
    is_modest = (
        (size <= 1 and times >= 0) or (size >= 1 and times <= 1) or (size <= 2**64 and 0 <= times <= 15)
    )
    found = natively("pow", are_finite and not is_modest, base, exponent)
    if are_finite:
        known(is_finite(found) and ((base._value < 0 and times != 2) or found._value >= 0))
        known(times < 0 or ((size > 1 or abs(found._value) <= 1) and (size < 1 or abs(found._value) >= 1)))
        known(not (size >= Fraction(1, 2**64) and 0 <= times <= 15) or found._value != 0)
    return found


def _rounded_to_digits(x: Float, digits: int) -> Float:
    if not is_finite(x) or digits > 400:
        return x
    found = natively(
        "round", digits < 0, x, Float(Fraction(digits if digits > -400 else -400), digits < 0, False, False)
    )
    known(is_finite(found) and found._is_negative == x._is_negative)
    known(digits < 0 or floor(x._value) <= found._value <= floor(x._value) + 1)
    return found


def sum_of_floats(values: Any, start: Any) -> Any:
    """How it rounds depends on Python's version, so little is known of it."""
    if not values:
        return start
    if not holds_only(values, Float):
        unsupported(", a sum of floats and other things")
    # Such a start turns compensation off.
    if isinstance(start, bool):
        unsupported(", a sum of floats that starts from a bool")
    if isinstance(start, int) and abs(start) > 2**53:
        unmodelled("may add floats to an int that no float holds")
    first = as_float(start)
    variant = 2 * python_version() + isinstance(start, int)  # An int is added before compensation starts.
    found = natively("sum", False, first, values=values, variant=variant)
    known(not (first >= 0 and all(each >= 0 for each in values)) or found >= 0)
    return found
