from fractions import Fraction

import pytest

from evidence.generators.language import World, let_chain
from kern.checker import polynomials
from kern.checker.polynomials import Bound, Polynomials, combine, common_divisor, round_bound
from kern.logic import numerals
from kern.logic.numerals import is_oversized

WORLD = World()


def polynomial(coefficients):
    """A key is a monomial's factors, side by side."""
    return {tuple(sorted(WORLD.all(key), key=lambda term: term.id)): c for key, c in coefficients.items()}


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("(+ i 3 (* 2 j 5) (- i))", {"j": 10, "": 3}),
        ("(* 2 3)", {"": 6}),
        ("(* (+ i 1) (- j 2))", {"i j": 1, "i": -2, "j": 1, "": -2}),
        ("(* (- i i) j)", {}),
        ("(* j (- i i))", {}),
        ("(/ (to_real i) 4.0)", {"i": Fraction(1, 4)}),
        ("(bvsub u v)", {"u": 1, "v": 15}),
        ("(bvneg u)", {"u": 15}),
        ("(bvnot u)", {"u": 15, "": 15}),
        ("(bvmul #x8 (bvadd u u v))", {"v": 8}),
        ("(bvmul u (bvadd v #x3))", {"u v": 1, "u": 3}),
        ("(bvshl u #x2)", {"u": 4}),
        ("(bvshl u #xF)", {}),
        ("(bvshl (bvadd u #x3) v)", {"u (bvshl #x1 v)": 1, "(bvshl #x1 v)": 3}),
        ("(concat ((_ extract 1 0) u) #b11)", {"u": 4, "": 3}),
    ],
)
def test_a_term_has_its_normal_form(text, form):
    assert Polynomials(WORLD.terms).of(WORLD.term(text)) == polynomial(form)


@pytest.mark.parametrize(
    "text",
    [
        "(/ x 0.0)",
        "(/ x y)",
        "(bvshl #x1 v)",
        "(bvlshr u v)",
        "(concat w #b11)",
        "(concat ((_ extract 1 0) u) w)",
        "(concat ((_ extract 2 1) u) #b11)",
        "(concat ((_ extract 1 0) u) #b1)",
        "(concat ((_ extract 1 0) u) #b1 #b0)",
    ],
)
def test_any_other_term_is_an_unknown(text):
    assert Polynomials(WORLD.terms).of(WORLD.term(text)) == polynomial({text: 1})


def test_a_weighted_sum_is_exact_unless_given_a_modulus():
    parts = [(3, polynomial({"i": 2, "j": 1})), (-1, polynomial({"i": 2}))]
    assert (combine(parts), combine(parts, 4)) == (polynomial({"i": 4, "j": 3}), polynomial({"j": 3}))


@pytest.mark.parametrize(
    ("sides", "unknowns", "constant", "is_strict"),
    [
        ("i j", {"i": 1, "j": -1}, 1, False),
        ("(* 2 i) 3", {"i": 2}, -2, False),
        ("x 3.0", {"x": 1}, -3, True),
        ("(to_real i) x", {"i": 1, "x": -1}, 0, True),
        ("1 2", {}, -1, True),
    ],
)
def test_a_strict_bound_is_rounded_only_if_every_unknown_is_an_int(sides, unknowns, constant, is_strict):
    assert Polynomials(WORLD.terms).bound(*WORLD.all(sides), strict=True) == Bound(
        polynomial(unknowns), constant, is_strict
    )


@pytest.mark.parametrize(
    ("owner", "limit", "needed"),
    [(polynomials, "_MAX_DEGREE", 3), (polynomials, "_MAX_MONOMIALS", 4), (numerals, "MAX_NUMBER_BITS", 4)],
)
def test_a_product_is_multiplied_out_up_to_each_limit(monkeypatch, owner, limit, needed):
    text = "(* (+ (* i j) 3) (+ k 5))"
    term = WORLD.term(text)
    monkeypatch.setattr(owner, limit, needed)
    assert Polynomials(WORLD.terms).of(term) == polynomial({"i j k": 1, "i j": 5, "k": 3, "": 15})
    monkeypatch.setattr(owner, limit, needed - 1)
    assert Polynomials(WORLD.terms).of(term) == polynomial({text: 1})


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
    assert (common_divisor(numbers), type(common_divisor(numbers))) == (divisor, type(divisor))


def test_a_sum_of_exponential_tree_size_is_one_monomial():
    term = WORLD.term(let_chain("i", "(+ n n)", 300))
    assert Polynomials(WORLD.terms).of(term) == {(WORLD.term("i"),): 2**300}


@pytest.mark.parametrize("start", ["i", "(+ i j k)"])
def test_a_product_that_grows_too_far_stays_an_unknown(start):
    assert 0 < len(Polynomials(WORLD.terms).of(WORLD.term(let_chain(start, "(* n n)", 12)))) < 20_000


def test_a_coefficient_that_grows_too_far_stays_an_unknown():
    form = Polynomials(WORLD.terms).of(WORLD.term(let_chain("3", "(* n n)", 40)))
    assert form
    assert not any(map(is_oversized, form.values()))


def test_a_product_kept_whole_equals_only_itself(monkeypatch):
    monkeypatch.setattr(polynomials, "_MAX_DEGREE", 1)
    assert Polynomials(WORLD.terms).difference(*WORLD.all("(* i j) (* i k)"))
    assert not Polynomials(WORLD.terms).difference(*WORLD.all("(* 2 (* i j)) (+ (* i j) (* i j))"))


def test_a_bound_is_remembered_with_its_strictness():
    shared, sides = Polynomials(WORLD.terms), WORLD.all("i j")
    assert [shared.bound(*sides, strict).constant for strict in (True, False, True)] == [1, 0, 1]
