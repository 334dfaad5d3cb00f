"""Exact real algebraic numbers, each a quotient of integer polynomials in the roots that a model names.

Arithmetic is symbolic, so it never needs a result's own polynomial, whose degree is the product of the
roots' degrees. Every comparison comes down to `_sign`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from math import floor, gcd, lcm, prod
from weakref import WeakValueDictionary

from kern.checker.models.operations import Undetermined, operation, too_large
from kern.logic.numerals import Rational, is_oversized
from kern.logic.terms import Term

MAX_DEGREE = 256
MAX_DISPLAY_DEGREE = 64
MAX_PRECISION_BITS = 2**18
MAX_PRODUCT_TERMS = 2**19

# In one variable: the constant first, and no zero last.
Polynomial = tuple[int, ...]


def _primitive(coefficients: Sequence[Rational]) -> Polynomial:
    """The least positive multiple with whole coefficients."""
    common = lcm(*(each.denominator for each in coefficients))
    whole = [int(each * common) for each in coefficients]
    while whole and not whole[-1]:
        whole.pop()
    content = gcd(*whole)
    return tuple(each // content for each in whole)


def _divide(dividend: Polynomial, divisor: Polynomial) -> tuple[Polynomial, Polynomial]:
    """The quotient and the remainder, each up to a positive factor."""
    rest: list[Rational] = list(dividend)
    quotient: list[Rational] = []
    for shift in reversed(range(len(dividend) - len(divisor) + 1)):
        quotient.append(Fraction(rest.pop(), divisor[-1]))
        for power, each in enumerate(divisor[:-1]):
            rest[shift + power] -= quotient[-1] * each
    return _primitive(quotient[::-1]), _primitive(rest)


def _derivative(polynomial: Polynomial) -> Polynomial:
    return tuple(power * each for power, each in enumerate(polynomial))[1:]


def _value(polynomial: Polynomial, numerator: int, denominator: int) -> int:
    """The value at a fraction, times the denominator to the power of the degree."""
    value, scale = polynomial[-1], 1
    for each in reversed(polynomial[:-1]):
        scale *= denominator
        value = value * numerator + each * scale
    return value


def _estimate(polynomial: Polynomial, numerator: int, bits: int, places: int) -> tuple[int, int]:
    """The value at numerator / 2^bits, times 2^places, and the most that it can be off by."""
    value, error, size = 0, 0, (abs(numerator) >> bits) + 1
    for each in reversed(polynomial):
        value, error = (value * numerator >> bits) + (each << places), error * size + 1
    return value, error


def _sturm_chain(polynomial: Polynomial) -> list[Polynomial]:
    """The chain of the polynomial with the same roots, none repeated, and a positive last coefficient."""
    chain = [polynomial, _derivative(polynomial)]
    while remainder := _divide(chain[-2], chain[-1])[1]:
        chain.append(tuple(-each for each in remainder))
    # The last link is the greatest common divisor of them all.
    chain = [_divide(link, chain[-1])[0] for link in chain]
    return chain if chain[0][-1] > 0 else [tuple(-each for each in link) for link in chain]


def _sign_changes(chain: list[Polynomial], point: Rational) -> int:
    """By Sturm's theorem, this is the number of roots above `point`, plus a constant."""
    values = (_value(link, point.numerator, point.denominator) for link in chain)
    return sum(left != right for left, right in pairwise(value > 0 for value in values if value))


def _count_roots(chain: list[Polynomial], low: Rational, high: Rational) -> int:
    """In the open interval, which is not empty."""
    ends_on_root = _value(chain[0], high.numerator, high.denominator) == 0
    return _sign_changes(chain, low) - _sign_changes(chain, high) - ends_on_root


class _Root:
    """The only root between `low` and `high` of a monic polynomial that has no repeated roots."""

    def __init__(self, polynomial: Polynomial, low: Rational, high: Rational) -> None:
        self.polynomial, self.low, self.high = polynomial, low, high
        self.degree = len(polynomial) - 1
        # Fujiwara's bound: every complex root is less than this in absolute value.
        lower = enumerate(reversed(polynomial[:-1]), 1)
        self.bound = 2 << max(-(-each.bit_length() // place) for place, each in lower)
        self._slope = _derivative(polynomial)
        self._spare_bits = 64 + self.degree * self.bound.bit_length()
        # Where `low` is itself a root, the slope gives the sign just above it.
        at_low = low.numerator, low.denominator
        self._starts_positive = (_value(polynomial, *at_low) or _value(self._slope, *at_low)) > 0
        self._bits, self._floor, step = 0, -self.bound, self.bound
        while step:
            self._floor += step * self._reaches(self._floor + step, 0)
            step //= 2
        self.is_whole = low < self._floor and _value(polynomial, self._floor, 1) == 0

    def _reaches(self, numerator: int, bits: int) -> bool:
        """Whether the root is at least numerator / 2^bits."""
        if numerator <= self.low * (1 << bits) or numerator >= self.high * (1 << bits):
            return numerator <= self.low * (1 << bits)
        value, error = _estimate(self.polynomial, numerator, bits, bits + self._spare_bits)
        if abs(value) <= error:
            value = _value(self.polynomial, numerator, 1 << bits)
        return value == 0 or (value > 0) == self._starts_positive

    def scaled_floor(self, bits: int) -> int:
        """The floor of the root times 2^bits. Newton's method only guesses; `_reaches` decides."""
        gain = max(self._bits // 2, 1)
        while self._bits < bits:
            gain = min(gain, bits - self._bits)
            finer = self._bits + gain
            value, _ = _estimate(self.polynomial, self._floor, self._bits, finer + self._spare_bits)
            slope, _ = _estimate(self._slope, self._floor, self._bits, finer + self._spare_bits)
            guess = (self._floor << gain) + (-value << finer) // (slope or 1)
            if self._reaches(guess, finer) and not self._reaches(guess + 1, finer):
                self._bits, self._floor, gain = finer, guess, 2 * gain
            else:
                half = self._reaches(2 * self._floor + 1, self._bits + 1)
                self._bits, self._floor, gain = self._bits + 1, 2 * self._floor + half, max(gain // 2, 1)
        return self._floor >> (self._bits - bits)


# By polynomial and rank among its real roots, so that a root named twice cancels against itself.
_roots: WeakValueDictionary[tuple[Polynomial, int], _Root] = WeakValueDictionary()

# Products of roots, each sorted by `id`, with coefficients other than 0. It is an algebraic integer.
Sum = dict[tuple[_Root, ...], int]


def _roots_in(*sums: Sum) -> set[_Root]:
    return {root for each in sums for product in each for root in product}


def _add(left: Sum, right: Sum, left_factor: int = 1, right_factor: int = 1) -> Sum:
    totals = (
        (key, left_factor * left.get(key, 0) + right_factor * right.get(key, 0)) for key in left | right
    )
    return {key: total for key, total in totals if total}


def _multiply(left: Sum, right: Sum) -> Sum:
    if len(left) * len(right) > MAX_PRODUCT_TERMS:
        raise Undetermined(f"a product of algebraic numbers has more than {MAX_PRODUCT_TERMS:,} terms")
    result: Sum = defaultdict(int)
    for first, first_factor in left.items():
        for second, second_factor in right.items():
            result[tuple(sorted(first + second, key=id))] += first_factor * second_factor
    # A root's polynomial gives its power at the degree in terms of the lower ones.
    for root in _roots_in(left) & _roots_in(right):
        while reducible := [product for product in result if product.count(root) >= root.degree]:
            for product in reducible:
                factor, start = result.pop(product), product.index(root)
                for power, each in enumerate(root.polynomial[:-1]):
                    if each:
                        result[product[:start] + product[start + root.degree - power :]] -= factor * each
    return {product: factor for product, factor in result.items() if factor}


def _bound(number: Sum) -> int:
    """No conjugate of `number` is greater than this in absolute value."""
    return sum(abs(factor) * prod(root.bound for root in product) for product, factor in number.items())


def _enclosures(number: Sum) -> Iterator[tuple[int, int, int]]:
    """Ever finer (bits, centre, radius): `number` times 2^bits is at most the radius from the centre."""
    bits = 64
    while bits <= MAX_PRECISION_BITS:
        products: dict[tuple[_Root, ...], tuple[int, int]] = {(): (1 << bits, 0)}
        for product in number:
            for length, root in enumerate(product, 1):
                if product[:length] not in products:
                    (centre, radius), scaled = products[product[: length - 1]], root.scaled_floor(bits)
                    error = abs(centre) + radius * (abs(scaled) + 1)
                    products[product[:length]] = centre * scaled >> bits, (error >> bits) + 2
        centre = sum(factor * products[product][0] for product, factor in number.items())
        yield bits, centre, sum(abs(factor) * products[product][1] for product, factor in number.items())
        bits *= 2


def _too_fine() -> Undetermined:
    return Undetermined(f"an algebraic number needs more than {MAX_PRECISION_BITS:,} bits of precision")


def _sign(number: Sum) -> int:
    # The conjugates of an algebraic integer other than 0 multiply to a whole number other than 0.
    # They are few and bounded, so it is at least 2^-separation in absolute value.
    separation = (prod(root.degree for root in _roots_in(number)) - 1) * _bound(number).bit_length()
    for bits, centre, radius in _enclosures(number):
        if abs(centre) > radius:
            return 1 if centre > 0 else -1
        if (abs(centre) + radius).bit_length() + separation <= bits:
            return 0
    raise _too_fine()


def _quotient(top: Sum, bottom: Sum) -> Algebraic | Fraction:
    """`bottom` is positive. A whole result is a `Fraction` too, since `/` on two ints gives a float."""
    if not top or not _roots_in(top, bottom):
        return Fraction(top.get((), 0), bottom[()] if top else 1)
    if any(map(is_oversized, (*top.values(), *bottom.values()))):
        raise too_large()
    content = gcd(*top.values(), *bottom.values())
    return Algebraic(*({key: factor // content for key, factor in each.items()} for each in (top, bottom)))


def _lift(number: Number) -> Algebraic:
    if isinstance(number, Algebraic):
        return number
    return Algebraic({(): number.numerator} if number else {}, {(): number.denominator})


class Algebraic:
    """Mixes with `int` and `Fraction`. An operation that is too hard raises `Undetermined`."""

    def __init__(self, top: Sum, bottom: Sum) -> None:
        self._top = top
        self._bottom = bottom  # Positive.

    def __add__(self, other: Number) -> Algebraic | Fraction:
        other = _lift(other)
        if self._bottom == other._bottom:
            return _quotient(_add(self._top, other._top), self._bottom)
        top = _add(_multiply(self._top, other._bottom), _multiply(other._top, self._bottom))
        return _quotient(top, _multiply(self._bottom, other._bottom))

    def __mul__(self, other: Number) -> Algebraic | Fraction:
        other = _lift(other)
        return _quotient(_multiply(self._top, other._top), _multiply(self._bottom, other._bottom))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Algebraic:
        return Algebraic(_add(self._top, {}, -1), self._bottom)

    def __sub__(self, other: Number) -> Algebraic | Fraction:
        return self + -other

    def __rsub__(self, other: Number) -> Algebraic | Fraction:
        return -self + other

    def __truediv__(self, other: Number) -> Algebraic | Fraction:
        return _lift(other).__rtruediv__(self)

    def __rtruediv__(self, other: Number) -> Algebraic | Fraction:
        sign = _sign(self._top)
        if not sign:
            raise ZeroDivisionError("division by zero")
        return Algebraic(_add(self._bottom, {}, sign), _add(self._top, {}, sign)) * other

    def _compare(self, other: Number) -> int:
        return _sign(_lift(self - other)._top)

    def __eq__(self, other: object) -> bool:
        return self._compare(other) == 0 if isinstance(other, Algebraic | Fraction | int) else NotImplemented

    def __lt__(self, other: Number) -> bool:
        return self._compare(other) < 0

    def __le__(self, other: Number) -> bool:
        return self._compare(other) <= 0

    def __gt__(self, other: Number) -> bool:
        return self._compare(other) > 0

    def __ge__(self, other: Number) -> bool:
        return self._compare(other) >= 0

    def __bool__(self) -> bool:
        return _sign(self._top) != 0

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        rational = self.rational()
        return hash(floor(self * 2**32) if rational is None else rational)

    def __floor__(self) -> int:
        nearest = round(self._within(2))
        return nearest if self >= nearest else nearest - 1

    def _within(self, parts: int) -> Fraction:
        """A fraction less than 1 / parts away."""
        both = zip(_enclosures(self._top), _enclosures(self._bottom), strict=True)
        for (_, top, top_radius), (_, bottom, radius) in both:
            error = top_radius * bottom + radius * abs(top)
            if bottom > radius and error * parts < bottom * (bottom - radius):
                return Fraction(top, bottom)
        raise _too_fine()

    def rational(self) -> Fraction | None:
        """The same number as a fraction, if it is one."""
        # If it is p/q in lowest terms, bottom/q is an algebraic integer, so q is at most this.
        # Two fractions with such denominators are at least 1 / limit^2 apart.
        limit = _bound(self._bottom)
        candidate = self._within(2 * limit**2).limit_denominator(limit)
        return candidate if self == candidate else None

    def approximate(self, digits: int) -> Fraction:
        """The nearest number with so many digits after the decimal point."""
        return Fraction(floor(self * 10**digits + Fraction(1, 2)), 10**digits)

    @property
    def coefficients(self) -> Polynomial:
        """Of a polynomial whose only root between `low` and `high` is this number, the constant first."""
        return self._description[0]

    @property
    def low(self) -> Fraction:
        return self._description[1]

    @property
    def high(self) -> Fraction:
        return self._description[2]

    @cached_property
    def _description(self) -> tuple[Polynomial, Fraction, Fraction]:
        chain = _sturm_chain(_vanishing_polynomial(self._top, self._bottom))
        parts = 1
        while True:
            below = floor(self * parts)
            low, high = Fraction(below - (self * parts == below), parts), Fraction(below + 1, parts)
            if _count_roots(chain, low, high) == 1:
                return chain[0], low, high
            parts *= max(parts, 2)


Number = Algebraic | Fraction | int


def _vanishing_polynomial(top: Sum, bottom: Sum) -> Polynomial:
    """One that is 0 at top / bottom, from a linear dependence among its powers over one denominator."""
    degrees = [root.degree for root in _roots_in(top, bottom)]
    limit = min(prod(degrees), max([MAX_DISPLAY_DEGREE, *degrees]))
    one: Sum = {(): 1}
    tops = accumulate(repeat(top, limit), _multiply, initial=one)
    bottoms = list(accumulate(repeat(bottom, limit), _multiply, initial=one))
    # Gaussian elimination. Beside each row is the combination of powers that gives it.
    pivots: list[tuple[tuple[_Root, ...], Sum, list[int]]] = []
    for power, row in enumerate(map(_multiply, tops, reversed(bottoms))):
        combination = [int(place == power) for place in range(limit + 1)]
        for key, pivot_row, pivot_combination in pivots:
            if key in row:
                keep, take = pivot_row[key], -row[key]
                row = _add(row, pivot_row, keep, take)
                combination = [
                    keep * a + take * b for a, b in zip(combination, pivot_combination, strict=True)
                ]
                content = gcd(*combination, *row.values())
                row = {product: factor // content for product, factor in row.items()}
                combination = [each // content for each in combination]
        if not row:
            return _primitive(combination)
        pivots.append((next(iter(row)), row, combination))
    raise Undetermined(f"an algebraic number's polynomial has a degree above {limit}")


@operation("root")
def _named_root(term: Term) -> Algebraic | Fraction:
    low, high, *coefficients = term.params
    polynomial = _primitive(coefficients)
    if not 1 <= len(polynomial) - 1 <= MAX_DEGREE:
        raise Undetermined(f"an algebraic number needs a polynomial of degree 1 to {MAX_DEGREE}")
    chain = _sturm_chain(polynomial)
    if low >= high or _count_roots(chain, low, high) != 1:
        raise Undetermined("an algebraic number's interval does not hold exactly one root of its polynomial")
    # Times the leading coefficient, it is a root of a monic polynomial, and rational only if whole.
    *lower, leading = chain[0]
    monic = (*(each * leading ** (len(lower) - 1 - power) for power, each in enumerate(lower)), 1)
    root = _Root(monic, low * leading, high * leading)
    if root.is_whole:
        return Fraction(root.scaled_floor(0), leading)
    rank = _sign_changes(chain, -root.bound) - _sign_changes(chain, low)
    return Algebraic({(_roots.setdefault((monic, rank), root),): 1}, {(): leading})
