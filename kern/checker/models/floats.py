"""IEEE 754 binary floats of any format. An operator computes its exact result and rounds it once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from math import isqrt

from kern.checker.models.algebraic import Algebraic
from kern.checker.models.numbers import signed
from kern.checker.models.operations import OPERATIONS, Undetermined, Unspecified, operation
from kern.logic.numerals import Rational
from kern.logic.operators import ROUNDING_MODES
from kern.logic.terms import Term

# Exact arithmetic takes time quadratic in this. Every format of up to 19 exponent bits is within it.
MAX_SCALE = 2**19

_TWO = Fraction(2)


@dataclass(frozen=True, slots=True)
class Float:
    """`==` is SMT-LIB's `=`: a format has one NaN, and its two zeros differ."""

    exponent_bits: int
    precision: int  # Counts the hidden bit.
    sign: int
    magnitude: int  # The exponent and fraction fields as one number, which grows with the absolute value.

    def __post_init__(self) -> None:
        if self.is_nan:
            object.__setattr__(self, "sign", 0)
            object.__setattr__(self, "magnitude", self.infinite_magnitude + 1)

    @classmethod
    def from_bits(cls, bits: int, exponent_bits: int, precision: int) -> Float:
        return cls(exponent_bits, precision, *divmod(bits, 1 << (exponent_bits + precision - 1)))

    @property
    def exponent(self) -> int:
        return self.magnitude >> (self.precision - 1)

    @property
    def fraction(self) -> int:
        return self.magnitude % (1 << (self.precision - 1))

    @property
    def infinite_magnitude(self) -> int:
        return ((1 << self.exponent_bits) - 1) << (self.precision - 1)

    @property
    def is_zero(self) -> bool:
        return self.magnitude == 0

    @property
    def is_finite(self) -> bool:
        return self.magnitude < self.infinite_magnitude

    @property
    def is_infinite(self) -> bool:
        return self.magnitude == self.infinite_magnitude

    @property
    def is_nan(self) -> bool:
        return self.magnitude > self.infinite_magnitude

    def rational(self) -> Fraction:
        if not self.is_finite:
            raise Unspecified("the real value of NaN or an infinity")
        significand = self.fraction + (1 << (self.precision - 1) if self.exponent else 0)
        scale = (_least_scale(self) + max(self.exponent - 1, 0)) if significand else 0
        if abs(scale) > MAX_SCALE:
            raise Undetermined(f"a float's exponent is beyond {MAX_SCALE:,} in absolute value")
        return (-significand if self.sign else significand) * _TWO**scale


def _least_scale(like: Float) -> int:
    """The least positive float of `like`'s format is 2 to this power."""
    return 3 - (1 << (like.exponent_bits - 1)) - like.precision


def _zero(term: Term, sign: int = 0) -> Float:
    """This and the next three make a float of `term`'s sort."""
    exponent_bits, precision = term.sort.indices
    return Float(exponent_bits, precision, sign, 0)


def _infinity(term: Term, sign: int) -> Float:
    zero = _zero(term, sign)
    return replace(zero, magnitude=zero.infinite_magnitude)


def _nan(term: Term) -> Float:
    zero = _zero(term)
    return replace(zero, magnitude=zero.infinite_magnitude + 1)


def _round(term: Term, mode: str, exact: Rational, sign_of_zero: int = 0) -> Float:
    if not exact:
        return _zero(term, sign_of_zero)
    zero = _zero(term, int(exact < 0))
    scale = max(_floor_log2(-exact if zero.sign else exact) - (zero.precision - 1), _least_scale(zero))
    significand = abs(_to_integer(mode, exact / _TWO**scale))
    # The hidden bit, and any carry from rounding, add themselves to the exponent field.
    magnitude = ((scale - _least_scale(zero)) << (zero.precision - 1)) + significand
    stays_finite = mode in ("RTZ", "RTP" if zero.sign else "RTN")
    return replace(zero, magnitude=min(magnitude, zero.infinite_magnitude - stays_finite))


def _floor_log2(positive: Rational) -> int:
    estimate = positive.numerator.bit_length() - positive.denominator.bit_length()
    return estimate if positive >= _TWO**estimate else estimate - 1


def _to_integer(mode: str, exact: Fraction) -> int:
    floor, rest = divmod(exact.numerator, exact.denominator)
    past_half = 2 * rest - exact.denominator
    goes_up = {
        "RNE": past_half > 0 or (past_half == 0 and floor % 2 == 1),
        "RNA": past_half > 0 or (past_half == 0 and exact > 0),
        "RTP": rest > 0,
        "RTN": False,
        "RTZ": rest > 0 and exact < 0,
    }
    return floor + goes_up[mode]


def _sign_of_zero_sum(mode: str, left_sign: int, right_sign: int) -> int:
    return left_sign if left_sign == right_sign else int(mode == "RTN")


@operation("fp.neg")
def _negate(_: Term, x: Float) -> Float:
    return replace(x, sign=1 - x.sign)


@operation("fp.add")
def _add(term: Term, mode: str, x: Float, y: Float) -> Float:
    if x.is_nan or y.is_nan or (x.is_infinite and y.is_infinite and x.sign != y.sign):
        return _nan(term)
    if x.is_infinite or y.is_infinite:
        return x if x.is_infinite else y
    return _round(term, mode, x.rational() + y.rational(), _sign_of_zero_sum(mode, x.sign, y.sign))


@operation("fp.mul")
def _multiply(term: Term, mode: str, x: Float, y: Float) -> Float:
    if x.is_finite and y.is_finite:
        return _round(term, mode, x.rational() * y.rational(), x.sign ^ y.sign)
    return _nan(term) if x.is_nan or y.is_nan or x.is_zero or y.is_zero else _infinity(term, x.sign ^ y.sign)


@operation("fp.div")
def _divide(term: Term, mode: str, x: Float, y: Float) -> Float:
    if x.is_nan or y.is_nan or (x.is_zero and y.is_zero) or (x.is_infinite and y.is_infinite):
        return _nan(term)
    if x.is_infinite or y.is_zero:
        return _infinity(term, x.sign ^ y.sign)
    return _round(term, mode, 0 if y.is_infinite else x.rational() / y.rational(), x.sign ^ y.sign)


@operation("fp.fma")
def _multiply_add(term: Term, mode: str, x: Float, y: Float, z: Float) -> Float:
    if not (x.is_finite and y.is_finite):
        return _add(term, mode, _multiply(term, mode, x, y), z)
    if not z.is_finite:
        return z
    exact = x.rational() * y.rational() + z.rational()
    return _round(term, mode, exact, _sign_of_zero_sum(mode, x.sign ^ y.sign, z.sign))


@operation("fp.sqrt")
def _square_root(term: Term, mode: str, x: Float) -> Float:
    if x.sign and not x.is_zero:
        return _nan(term)
    if x.is_zero or not x.is_finite:
        return x
    # With two bits to spare, all numbers strictly between `root` and `root + 1` round alike.
    unit = _TWO ** (_floor_log2(x.rational()) // 2 - x.precision - 1)
    square = x.rational() / unit**2
    root = isqrt(int(square))
    return _round(term, mode, (root if root * root == square else root + Fraction(1, 2)) * unit)


@operation("fp.rem")
def _remainder(term: Term, x: Float, y: Float) -> Float:
    if not x.is_finite or y.is_nan or y.is_zero:
        return _nan(term)
    if y.is_infinite:
        return x
    quotient = _to_integer("RNE", x.rational() / y.rational())
    return _round(term, "RNE", x.rational() - y.rational() * quotient, x.sign)


@operation("fp.roundToIntegral")
def _round_to_integral(term: Term, mode: str, x: Float) -> Float:
    if not x.is_finite:
        return x
    result = _round(term, "RNE", _to_integer(mode, x.rational()), x.sign)
    if not result.is_finite:
        # IEEE 754 has no format whose greatest number is not whole, and so no rule for this.
        raise Undetermined("fp.roundToIntegral gives an integer too large for its format")
    return result


def _rank(x: Float) -> int:
    """Orders the floats of one format, NaN apart, with the two zeros level."""
    return -x.magnitude if x.sign else x.magnitude


@operation("fp.min")
@operation("fp.max")
def _extreme(term: Term, x: Float, y: Float) -> Float:
    if x.is_nan or y.is_nan:
        return y if x.is_nan else x
    if x.is_zero and y.is_zero and x != y:
        raise Unspecified(f"{term.op} of zeros of opposite sign", (x, y))
    return min(x, y, key=_rank) if term.op == "fp.min" else max(x, y, key=_rank)


@operation("to_fp")
def _convert(term: Term, mode: str, value: Float | Rational | Algebraic) -> Float:
    source = term.args[1].sort
    if isinstance(value, Float):
        if value.is_finite:
            return _round(term, mode, value.rational(), value.sign)
        return _nan(term) if value.is_nan else _infinity(term, value.sign)
    exact = value.rational() if isinstance(value, Algebraic) else value
    if exact is None:
        raise Undetermined("kern does not round an irrational number to a float")
    return _round(term, mode, signed(int(exact), source.width) if source.kind == "BitVec" else exact)


@operation("fp.to_ubv")
@operation("fp.to_sbv")
def _to_bit_vector(term: Term, mode: str, x: Float) -> int:
    count = 1 << term.sort.width
    least = -count // 2 if term.op == "fp.to_sbv" else 0
    if x.is_finite and least <= (whole := _to_integer(mode, x.rational())) < least + count:
        return whole % count
    raise Unspecified(f"{term.op} of NaN, an infinity or a number out of range")


@operation("fp.to_ieee_bv")
def _to_bits(term: Term, x: Float) -> int:
    sign = 1 << term.sort.width - 1
    if x.is_nan:
        raise Unspecified("the bits of NaN", (x.magnitude,), lambda bits: bits % sign > x.infinite_magnitude)
    return x.sign * sign + x.magnitude


@operation("fp")
def _from_fields(term: Term, sign: int, exponent: int, fraction: int) -> Float:
    exponent_bits, precision = term.sort.indices
    return Float(exponent_bits, precision, sign, exponent << (precision - 1) | fraction)


OPERATIONS.update(dict.fromkeys(ROUNDING_MODES, lambda term: term.op))
OPERATIONS.update(
    {
        "fp.from_bits": lambda term, bits: Float.from_bits(bits, *term.params),
        "to_fp_unsigned": _round,
        "fp.to_real": lambda _, x: x.rational(),
        "fp.abs": lambda _, x: replace(x, sign=0),
        "fp.sub": lambda term, mode, x, y: _add(term, mode, x, _negate(term, y)),
        "fp.leq": lambda _, x, y: not (x.is_nan or y.is_nan) and _rank(x) <= _rank(y),
        "fp.lt": lambda _, x, y: not (x.is_nan or y.is_nan) and _rank(x) < _rank(y),
        "fp.eq": lambda _, x, y: not (x.is_nan or y.is_nan) and _rank(x) == _rank(y),
        "fp.isNormal": lambda _, x: x.is_finite and x.exponent > 0,
        "fp.isSubnormal": lambda _, x: x.exponent == 0 and not x.is_zero,
        "fp.isZero": lambda _, x: x.is_zero,
        "fp.isInfinite": lambda _, x: x.is_infinite,
        "fp.isNaN": lambda _, x: x.is_nan,
        "fp.isNegative": lambda _, x: not x.is_nan and x.sign == 1,
        "fp.isPositive": lambda _, x: not x.is_nan and x.sign == 0,
    }
)
