from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kern.logic.errors import IllFormed
from kern.logic.limits import MAX_NUMBER_BITS
from kern.logic.numerals import is_oversized, parse_rational, show_rational


@given(st.fractions())
def test_a_number_reads_back_and_a_whole_one_is_an_int(number):
    read = parse_rational(show_rational(number))
    assert read == number
    assert isinstance(read, int) == (number.denominator == 1)


def test_python_s_limit_on_digits_does_not_apply():
    assert parse_rational(show_rational(Fraction(-1, 10**5000))) == Fraction(-1, 10**5000)


@pytest.mark.parametrize("text", ["", "1/0", "1/-2", "0.5", "1e9", "NaN", "1_000", " 1", "1\n", "٣"])
def test_nothing_else_is_a_number(text):
    with pytest.raises(IllFormed, match="not a rational number"):
        parse_rational(text)


def test_either_half_of_a_fraction_can_be_too_long():
    limit = 1 << MAX_NUMBER_BITS
    assert list(map(is_oversized, [limit - 1, -limit, Fraction(1, limit)])) == [False, True, True]
