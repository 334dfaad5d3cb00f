"""Each operator on ints, against Python's."""

import pytest

from kern.il import integers
from kern.il.formulas import Formulas, whole
from kern.logic.sorts import BOOL, INT
from tests.support.interpreter import Interpreter

NUMBERS = [*range(-5, 6), 12, -13, 255, -256, 2**70 + 5]


@pytest.fixture
def f():
    return Formulas()


def value(term, given, seed=0):
    return Interpreter(seed).value(term, given)


def test_arithmetic_on_unknowns(f):
    x, y = f.variable(), f.variable()
    quotient, remainder = integers.floor_divide(f, x, y), integers.modulo(f, x, y)
    for a in NUMBERS:
        assert value(integers.absolute(f, x), {x: a}) == abs(a)
        assert [value(integers.power(f, x, n), {x: a}) for n in range(8)] == [a**n for n in range(8)]
        for b in filter(None, NUMBERS):
            assert (value(quotient, {x: a, y: b}), value(remainder, {x: a, y: b})) == divmod(a, b)


def test_a_shift_by_an_unknown_count_is_exact_up_to_64_and_larger_beyond(f):
    count = f.variable()
    factor = integers.shifted(f, lambda each: each, count)
    assert [value(factor, {count: n}) for n in range(65)] == [2**n for n in range(65)]
    assert min(value(factor, {count: 65}, seed) for seed in range(20)) == 2**65


@pytest.mark.parametrize(("count", "expected"), [(-1, 1), (0, 1), (1, 2), (100, 2**100)])
def test_a_shift_by_a_constant_is_a_constant(f, count, expected):
    assert whole(integers.shifted(f, lambda each: each, f.integer(count))) == expected


def test_a_very_long_shift_is_not_worked_out():
    def symbols_after(count):
        formulas = Formulas()
        integers.shifted(formulas, lambda each: each, formulas.integer(count))
        return formulas.unknown("next", INT).params[0].name

    assert [symbols_after(count) for count in (2**16, 2**16 + 1)] == ["next#0", "next#1"]


@pytest.mark.parametrize("mask", NUMBERS)
def test_the_bits_under_a_constant_mask(f, mask):
    x = f.variable()
    for bits in (integers.common_bits(f, x, f.integer(mask)), integers.common_bits(f, f.integer(mask), x)):
        assert [value(bits, {x: a}) for a in NUMBERS] == [a & mask for a in NUMBERS]


def test_the_bits_under_a_mask_that_is_worked_out_from_a_choice(f):
    x, p, q = f.variable(), f.variable(BOOL), f.variable(BOOL)
    choice = f.choose(p, f.integer(1), f.choose(q, f.integer(6), f.integer(-3)))
    mask = f.multiply(f.integer(3), f.add(f.multiply(f.integer(-2), f.add(choice, f.one)), f.integer(7)))
    bits = integers.common_bits(f, x, mask)
    for given in ({x: a, p: b, q: c} for a in NUMBERS for b in (False, True) for c in (False, True)):
        assert value(bits, given) == given[x] & value(mask, given)


def test_the_bits_under_a_shifted_mask_are_unknown_only_past_the_exact_shifts(f):
    x, count = f.variable(), f.variable()
    bits = integers.common_bits(f, integers.shifted(f, lambda each: each, count), x)
    for n in (0, 1, 2, 64):
        assert [value(bits, {x: a, count: n}) for a in NUMBERS] == [a & 1 << n for a in NUMBERS]
    assert len({value(bits, {x: 0, count: 65}, seed) for seed in range(20)}) > 1


def test_a_mask_must_be_one_of_few_constants(f):
    x, y = f.variable(), f.variable()

    def among(count):
        mask = f.zero
        for each in range(1, count):
            mask = f.choose(f.equal(y, f.integer(each)), f.integer(each), mask)
        return mask

    choice = among(2)
    for mask in (y, f.add(y, f.one), f.add(choice, choice), f.div(choice, f.integer(2)), among(130)):
        assert integers.common_bits(f, x, mask) is None
    assert value(integers.common_bits(f, x, among(129)), {x: 7, y: 13}) == 5


def test_the_unit_of_a_product_is_the_power_of_two_in_its_factor(f):
    x = f.variable()
    terms = [x, f.multiply(x, x), *(f.multiply(f.integer(each), x) for each in (3, 24, -8))]
    assert [integers.unit_of(each) for each in terms] == [1, 1, 1, 8, 8]
