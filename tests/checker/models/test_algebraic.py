import math
import operator
from fractions import Fraction
from itertools import islice, product

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from kern.checker.models import algebraic
from kern.checker.models.operations import OPERATIONS, Undetermined
from kern.logic import numerals
from kern.logic.terms import Terms


def root(low, high, *coefficients):
    return OPERATIONS["root"](Terms().make("root", (), (low, high, *coefficients)))


def radical(number, degree=2):
    return root(0, number + 1, -number, *[0] * (degree - 1), 1)


@pytest.mark.parametrize(
    "params",
    [
        (-2, 2, -2, 0, 1),
        (2, 3, -2, 0, 1),
        (2, 1, -2, 0, 1),
        (1, 1, -1, 1),
        (1, 2, -1, 1),
        (0, 1, -1, 1),
        (-9, 9, 1, 0, 1),
        (-2, 2, 0, -1, 0, 1),
        (0, 1),
        (0, 1, 0, 0),
        (0, 1, 5),
        (0, 2, -2, *[0] * 300, 1),
    ],
)
def test_an_interval_must_hold_exactly_one_root(params):
    with pytest.raises(Undetermined):
        root(*params)


@pytest.mark.parametrize(
    "pair",
    [
        lambda: (root(0, 1, -1, 3), Fraction(1, 3)),
        lambda: (root(-1, 1, 0, -1, 0, 1), 0),
        lambda: (root(0, 2, 1, -2, 1), 1),
        lambda: (root(0, 2, 4, 0, -4, 0, 1), radical(2)),
        lambda: (root(0, 2, 2, 0, -1, 0, 0), radical(2)),
        lambda: (root(1, 2, -4, 6, 0, -3, 1), radical(2)),
        lambda: (root(Fraction(-3, 2), -1, -2, 0, 1), -radical(2)),
        lambda: (root(0, 1, -1, 0, 2), 1 / radical(2)),
        lambda: (root(3, 4, 1, 0, -10, 0, 1), radical(2) + radical(3)),
        lambda: (radical(2) * radical(3), radical(6)),
        lambda: (radical(2) * radical(3) - radical(6), 0),
        lambda: (radical(2) * radical(3) / radical(6) / 7, Fraction(1, 7)),
        lambda: (Fraction(1) * radical(6) / -radical(2), -radical(3)),
        lambda: (1 / (radical(3) - radical(2)), sum([radical(2), radical(3)])),
        lambda: (math.prod([radical(2, 3)] * 3), 2),
        lambda: (radical(2) * radical(2) / 3, Fraction(2, 3)),
        lambda: (root(-3, -1, -4, 0, 1), -2),
        lambda: (root(0, 2, 0, -2, 0, 1), radical(2)),
        lambda: (root(-2, 0, 0, 2, 0, -1), -radical(2)),
        lambda: (root(1, 2, 2, -2, -1, 1), radical(2)),
        lambda: (root(0, 1, -1, 0, 0, 2), 1 / radical(2, 3)),
        lambda: (root(0, 1, Fraction(-1, 3), 0, Fraction(2, 3)), radical(2) / 2),
        lambda: (3 - radical(2), root(1, 2, 7, -6, 1)),
        lambda: (radical(2) / 2 + radical(2) / 3, 5 / radical(18)),
        lambda: ((radical(2) * radical(3) + 1) / (7 * radical(6) + 7), Fraction(1, 7)),
        lambda: (radical(2, 3) * (radical(2, 3) + 1), radical(4, 3) + radical(2, 3)),
        lambda: (root(1, 2, -1, -1, 1) * root(1, 2, -1, -1, 1), root(1, 2, -1, -1, 1) + 1),
        lambda: (math.prod([root(0, 1, -1, 1, 0, 1)] * 3), 1 - root(0, 1, -1, 1, 0, 1)),
        lambda: (root(50, 200, 1, -100, 1), 50 + radical(2499)),
        lambda: (radical(3) * radical(5) * 7**30 / (radical(15) * (10**30 + 1)), Fraction(7**30, 10**30 + 1)),
        lambda: (0 / radical(2), 0),
    ],
)
def test_equal_numbers_behave_alike(pair):
    left, right = pair()
    assert left == right
    assert right == left
    assert right <= left <= right
    assert right >= left >= right
    assert not left < right
    assert not left > right
    assert (hash(left), bool(left), math.floor(left)) == (hash(right), bool(right), math.floor(right))


def test_unequal_numbers_are_ordered():
    rising = [-radical(2), -1, Fraction(7, 5), radical(2), radical(3), radical(2) + radical(3)]
    for (i, left), (j, right) in product(enumerate(rising), repeat=2):
        for compare in (operator.eq, operator.lt, operator.le, operator.gt, operator.ge):
            assert compare(left, right) is compare(i, j)
    assert list(map(math.floor, rising)) == [-2, -1, 1, 1, 1, 3]
    assert len(set(map(hash, rising))) == len(rising)
    assert (radical(2) == "2") is False


def test_the_roots_of_one_polynomial_differ_and_each_cancels_against_itself():
    low, high, again = (root(*ends, 1, -4, 1) for ends in [(0, 1), (3, 4), (1, 9)])
    assert (low + high, low * high) == (4, 1)
    assert (high - again, type(high - again)) == (0, Fraction)


def test_a_hidden_zero_cannot_divide():
    with pytest.raises(ZeroDivisionError):
        _ = radical(2) / (radical(2) * radical(3) - radical(6))


def test_close_numbers_are_told_apart():
    below = Fraction(math.isqrt(2 * 10**600), 10**300)
    assert below < radical(2) < below + Fraction(1, 10**300)
    assert math.floor(radical(2) * radical(3) - radical(6) - Fraction(1, 10**300)) == -1
    assert radical(3) < Fraction(2642885282, 1525870529)  # The difference straddles the first enclosure.
    assert radical(10**80 + 1) != 10**40
    assert math.prod([radical(2) - 1] * 300) > 0


def test_several_roots_of_degree_eight():
    a, b, c, d = (radical(number, 8) for number in (2, 3, 5, 7))
    assert a * b == radical(6, 8)
    assert a * b * c == radical(30, 8)
    assert (a + b + c + d) * (a + b - c - d) == (a + b) * (a + b) - (c + d) * (c + d)
    assert math.floor(1000 * (a + b) / (c + d)) == 895


def test_too_much_precision_is_undetermined(monkeypatch):
    monkeypatch.setattr(algebraic, "MAX_PRECISION_BITS", 128)
    with pytest.raises(Undetermined, match="precision"):
        _ = radical(2, 8) * radical(3, 8) == radical(6, 8)


def test_display():
    assert (radical(2).coefficients, radical(2).low, radical(2).high) == ((-2, 0, 1), 1, 2)
    assert (radical(2) + radical(3)).coefficients == (1, 0, -10, 0, 1)
    assert radical(2).approximate(6) == -(-radical(2)).approximate(6) == Fraction("1.414214")


@pytest.mark.parametrize(
    ("number", "coefficients"),
    [
        (lambda: 1 / (radical(2) + 3), (1, -6, 7)),
        (lambda: radical(2, 3) * 2, (-16, 0, 0, 1)),
        (lambda: radical(2) / 100 + Fraction(1, 3), (4991, -30000, 45000)),
        (lambda: radical(2) * radical(3) / radical(6), (-1, 0, 1)),
    ],
)
def test_a_description_names_the_number_and_no_other(number, coefficients):
    described = number()
    assert described.coefficients == coefficients
    assert root(described.low, described.high, *coefficients) == described


def test_the_highest_degree_is_allowed(monkeypatch):
    monkeypatch.setattr(algebraic, "MAX_DEGREE", 3)
    assert math.floor(radical(9, 3)) == 2
    with pytest.raises(Undetermined, match="degree 1 to 3"):
        radical(9, 4)


@pytest.mark.parametrize("square", [2, 3, 99, 10**9 + 7])
def test_every_bit_of_a_root_is_exact(square):
    above, below = (algebraic._Root((-square, 0, 1), *ends) for ends in [(0, square), (-square, 0)])
    for bits in (0, 1, 2, 3, 64, 7, 200):
        expected = math.isqrt(square << 2 * bits)
        assert (above.scaled_floor(bits), below.scaled_floor(bits)) == (expected, -expected - 1)


def test_newton_s_guesses_are_never_taken_one_short():
    for square, bits in product(range(2, 16), (2, 5, 12)):
        below = algebraic._Root((-square, 0, 1), -square, 0)
        assert below.scaled_floor(bits) == -math.isqrt((square << 2 * bits) - 1) - 1


def test_a_thousand_bits_take_a_few_dozen_comparisons(monkeypatch):
    two, asked = algebraic._Root((-2, 0, 1), 1, 2), []
    reaches = two._reaches
    monkeypatch.setattr(two, "_reaches", lambda *point: asked.append(point) or reaches(*point))
    assert two.scaled_floor(1000) == math.isqrt(2 << 2000)
    assert len(asked) < 60


@pytest.mark.parametrize("square", [2, 3, 4])
def test_a_comparison_with_a_root_is_exact_however_rough_the_estimate(square):
    above, below = (algebraic._Root((-square, 0, 1), *ends) for ends in [(1, 3), (-3, -1)])
    above._spare_bits = below._spare_bits = 0
    for numerator, bits in product(range(-30, 31), range(4)):
        excess = numerator**2 - (square << 2 * bits)
        assert above._reaches(numerator, bits) == (numerator < 0 or excess <= 0)
        assert below._reaches(numerator, bits) == (numerator < 0 and excess >= 0)


def test_a_fraction_is_as_near_as_was_asked():
    for number, bits in product([radical(2), 1 / radical(2), radical(3) / radical(2)], (1, 66, 130)):
        near, margin = number._within(2**bits), Fraction(1, 2**bits)
        assert near - margin < number < near + margin


def test_what_is_plainly_rational_is_a_fraction():
    assert {type(each) for each in (root(1, 3, -4, 0, 1), radical(2) * radical(2))} == {Fraction}


def test_numbers_and_polynomials_are_kept_in_lowest_terms(monkeypatch):
    assert algebraic._primitive([Fraction(2, 3), 4, 0]) == (1, 6)
    two = radical(2)
    monkeypatch.setattr(numerals, "MAX_NUMBER_BITS", 8)
    assert two * 100 / 100 * 255 > 255
    with pytest.raises(Undetermined, match="a number has more than"):
        _ = two * 256


def test_an_estimate_is_never_further_off_than_it_says():
    for polynomial, numerator in product([(-2, 0, 1), (1, -3, 0, 5, -1), (0, 0, 0, 0, 0, 1)], range(-40, 41)):
        value, error = algebraic._estimate(polynomial, numerator, 3, 1)
        exact = sum(each * Fraction(numerator, 8) ** power for power, each in enumerate(polynomial))
        assert abs(value - 2 * exact) <= error


@pytest.mark.parametrize("squares", [(2,), (2, 3), (99, 10**9 + 7, 5), (7, 11, 13, 17)])
@pytest.mark.parametrize("factor", [1, -1000])
def test_an_enclosure_holds_the_number_and_a_bound_exceeds_it(squares, factor):
    number = {tuple(algebraic._Root((-each, 0, 1), 0, each) for each in squares): factor}
    square = factor**2 * math.prod(squares)
    assert square <= algebraic._bound(number) ** 2
    for bits, centre, radius in islice(algebraic._enclosures(number), 3):
        assert (abs(centre) - radius) ** 2 <= square << 2 * bits <= (abs(centre) + radius) ** 2
        assert radius << bits // 2 < abs(centre)


def z3_value(number):
    return z3.RealVal(str(number)) if isinstance(number, Fraction) else number


@st.composite
def numbers(draw):
    """A real root of a random polynomial, as kern's value and as Z3's."""
    coefficients = [*draw(st.lists(st.integers(-6, 6), min_size=2, max_size=4)), draw(st.integers(1, 3))]
    powers = " ".join(f"(* (- {c + 6} 6) (^ x {n}))" for n, c in enumerate(coefficients) if n)
    for index in range(draw(st.integers(1, 3)), 0, -1):
        try:
            text = f"(assert (< 0.0 (root-obj (+ (- {coefficients[0] + 6} 6) {powers}) {index})))"
            theirs = z3.parse_smt2_string(text)[0].arg(1)
        except z3.Z3Exception:
            continue
        near = (theirs.approx(12) if z3.is_algebraic_value(theirs) else theirs).as_fraction()
        return root(near - Fraction(1, 10**9), near + Fraction(1, 10**9), *coefficients), theirs
    rational = draw(st.fractions(-3, 3, max_denominator=5))
    return rational, z3_value(rational)


@pytest.mark.parametrize("combine", [operator.add, operator.sub, operator.mul, operator.truediv])
@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(numbers(), numbers())
def test_agrees_with_z3(combine, left, right):
    for compare in (operator.eq, operator.lt, operator.le, operator.gt, operator.ge):
        assert compare(left[0], right[0]) == z3.is_true(z3.simplify(compare(left[1], right[1])))
    if combine is operator.truediv and not right[0]:
        return
    ours, theirs = combine(left[0], right[0]), z3.simplify(combine(left[1], right[1]))
    if z3.is_rational_value(theirs):
        assert ours == theirs.as_fraction()
        assert hash(ours) == hash(theirs.as_fraction())
        return
    near, margin = theirs.approx(40).as_fraction(), Fraction(1, 10**30)
    assert abs(ours.approximate(35) - near) < margin
    assert math.floor(ours) == math.floor(near)
    same = root(near - margin, near + margin, *(int(each.as_string()) for each in theirs.poly()))
    assert ours == same == root(ours.low, ours.high, *ours.coefficients)
    assert hash(ours) == hash(same)


def test_a_product_with_too_many_terms_is_undetermined(monkeypatch):
    monkeypatch.setattr(algebraic, "MAX_PRODUCT_TERMS", 4)
    assert (radical(2) + 1) * (radical(2) - 1) == 1
    with pytest.raises(Undetermined, match="more than 4 terms"):
        _ = (radical(2) + radical(3) + 1) * (radical(2) - 1)


def test_a_quotient_that_cannot_be_bounded_in_time_is_undetermined(monkeypatch):
    huge = 1 / (radical(2) - Fraction(math.isqrt(2 * 10**40), 10**20))
    assert math.floor(huge / 10**20) == 5
    monkeypatch.setattr(algebraic, "MAX_PRECISION_BITS", 64)
    assert radical(2) > 1
    with pytest.raises(Undetermined, match="precision"):
        math.floor(huge)


def test_a_polynomial_of_too_high_a_degree_is_not_displayed(monkeypatch):
    monkeypatch.setattr(algebraic, "MAX_DISPLAY_DEGREE", 3)
    with pytest.raises(Undetermined, match="degree above 3"):
        _ = (radical(2) + radical(3)).coefficients
