from fractions import Fraction

import pytest

from kern.checker import polynomials
from kern.checker.polynomials import Polynomials, common_divisor, round_bound
from kern.logic.numerals import is_oversized
from tests.support.language import World, let_chain

WORLD = World()


def test_rounding_keeps_exactly_the_multiples_that_satisfy_a_bound():
    for step in (1, 3, Fraction(2, 3)):
        for constant in (Fraction(n, 6) for n in range(-20, 21)):
            loose, strict = round_bound(step, constant, False), round_bound(step, constant, True)
            for value in (step * n for n in range(-9, 10)):
                assert (value + constant <= 0) == (value + loose <= 0)
                assert (value + constant < 0) == (value + strict <= 0)


@pytest.mark.parametrize(
    ("numbers", "divisor"), [([4, -6], 2), ([-5], 5), ([Fraction(1, 2), Fraction(2, 3)], Fraction(1, 6))]
)
def test_the_common_divisor_is_the_greatest(numbers, divisor):
    assert common_divisor(numbers) == divisor


def test_a_sum_of_exponential_tree_size_is_one_monomial():
    term = WORLD.term(let_chain("i", "(+ n n)", 300))
    assert Polynomials().of(term) == {(WORLD.term("i"),): 2**300}


@pytest.mark.parametrize("start", ["i", "(+ i j k)"])
def test_a_product_that_grows_too_far_stays_an_unknown(start):
    assert 0 < len(Polynomials().of(WORLD.term(let_chain(start, "(* n n)", 12)))) < 20_000


def test_a_coefficient_that_grows_too_far_stays_an_unknown():
    form = Polynomials().of(WORLD.term(let_chain("3", "(* n n)", 40)))
    assert form
    assert not any(map(is_oversized, form.values()))


def test_a_product_kept_whole_equals_only_itself(monkeypatch):
    monkeypatch.setattr(polynomials, "_MAX_DEGREE", 1)
    assert Polynomials().difference(*WORLD.all("(* i j) (* i k)"))
    assert not Polynomials().difference(*WORLD.all("(* 2 (* i j)) (+ (* i j) (* i j))"))
