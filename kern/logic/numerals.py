"""Decimal text to numbers and back. `int` and `str` refuse more than 4,300 digits; `Decimal` does not."""

import re
from decimal import Decimal
from fractions import Fraction

from kern.logic.errors import IllFormed
from kern.logic.limits import MAX_NUMBER_BITS

Rational = int | Fraction

_RATIONAL = re.compile(r"(-?[0-9]+)(?:/([1-9][0-9]*))?")


def simplest(number: Rational) -> Rational:
    """A whole number as an `int`, whose arithmetic is many times faster than `Fraction`'s."""
    return number.numerator if number.denominator == 1 else number


def is_oversized(number: Rational) -> bool:
    return max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_NUMBER_BITS


def parse_integer(digits: str) -> int:
    return int(Decimal(digits))


def parse_rational(text: str) -> Rational:
    """Read what `show_rational` writes."""
    match = _RATIONAL.fullmatch(text)
    if match is None:
        raise IllFormed(f"{text[:40]!r} is not a rational number")
    return simplest(Fraction(parse_integer(match[1]), parse_integer(match[2] or "1")))


def show_rational(number: Rational) -> str:
    numerator = str(Decimal(number.numerator))
    return numerator if number.denominator == 1 else f"{numerator}/{Decimal(number.denominator)}"
