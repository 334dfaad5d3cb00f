from fractions import Fraction

import pytest

from evidence.generators.language import World
from kern.logic.errors import IllFormed
from kern.logic.operators import OPERATORS
from kern.logic.sorts import BOOL, DATATYPE, DECLARED, INT, REAL, array, bit_vector, user_sort
from kern.logic.terms import Terms

WORLD = World()
TERMS = WORLD.terms


def test_a_term_exists_once():
    assert TERMS.apply("+", *WORLD.all("i j")) is WORLD.term("(+ i j)")
    assert TERMS.number(Fraction(4, 2), INT) is WORLD.term("2")
    assert TERMS.number(2, REAL) is not WORLD.term("2")


def test_a_sort_exists_once_and_a_declared_one_is_never_a_theory_s():
    assert array(INT, bit_vector(8)) is array(INT, bit_vector(8))
    assert len({INT, user_sort(DECLARED, "Int"), user_sort(DATATYPE, "Int")}) == 3


def test_a_double_negation_is_the_formula():
    formula = WORLD.term("p")
    assert TERMS.apply("not", -formula) is formula
    assert (-formula).atom is formula


def test_a_term_knows_its_loose_and_free_variables():
    term = WORLD.term("(forall ((n Int)) (and $p (R n $j) (P ?i)))")
    assert term.loose == {(0, BOOL), (1, INT)}
    assert term.has_free
    assert not WORLD.term("(forall ((n Int)) (P n))").loose


@pytest.mark.parametrize(
    "build",
    [
        lambda: -WORLD.term("i"),
        lambda: TERMS.number(Fraction(1, 2), INT),
        lambda: TERMS.all_of([WORLD.term("i")]),
        lambda: TERMS.forall([REAL], WORLD.term("(P $i)")),
        lambda: TERMS.forall([INT], WORLD.term("i")),
        lambda: TERMS.make("forall", (TERMS.true,)),
        lambda: TERMS.make("selector", WORLD.all("s"), (*WORLD.term("empty").params, 0)),
        lambda: TERMS.bit_vector(4, 2),
        lambda: TERMS.bit_vector(-1, 2),
        lambda: WORLD.term("(bit 2 w)"),
        lambda: WORLD.term("(element 0 i)"),
        lambda: TERMS.make("string", (), ("\U00030000",)),
    ],
)
def test_an_ill_sorted_term_cannot_be_built(build):
    with pytest.raises(IllFormed):
        build()


@pytest.mark.parametrize("op", [op for op, operator in OPERATORS.items() if not operator.params])
def test_no_operator_takes_a_mixed_bag_of_arguments(op):
    with pytest.raises(IllFormed, match="takes"):
        TERMS.make(op, WORLD.all("c i u p"))


def test_a_term_shows_itself_without_its_arguments_however_deep_they_are():
    term = WORLD.term("(f (f i))")
    assert repr(term) == f"<function #{term.id}>"


def test_a_term_s_id_follows_those_of_all_earlier_terms_and_their_negations():
    terms = Terms()
    zero = terms.number(0, INT)
    assert [terms.true.id, terms.false.id, zero.id, len(terms)] == [0, 1, 2, 2]


def test_a_join_of_fewer_than_two_formulas_is_no_connective():
    p, q = WORLD.all("p q")
    assert [TERMS.all_of(each) for each in ([], [p], [p, q])] == list(WORLD.all("true p (and p q)"))
    assert [TERMS.any_of(each) for each in ([], [p], [p, q])] == list(WORLD.all("false p (or p q)"))


def test_a_rebuilt_quantifier_keeps_the_names_of_its_variables():
    rebuilt = TERMS.rebuild(WORLD.term("(forall ((first Int)) (P first))"), WORLD.all("(R $i 77)"))
    assert TERMS.variable_names[rebuilt] == ["first"]


def test_a_quantifier_s_last_variable_has_index_zero():
    assert not TERMS.forall([REAL, INT, BOOL], WORLD.term("(and $p (P $j))")).loose


def test_forgetting_later_terms_keeps_the_earlier_ones():
    terms = Terms()
    kept = terms.at_most(terms.number(0, INT), terms.bound(0, INT))
    size = len(terms)
    dropped = terms.forall([INT], kept)
    terms.variable_names[dropped] = ["x"]
    terms.keep_first(size)
    assert (len(terms), terms.variable_names) == (size, {})
    assert terms.at_most(*kept.args) is kept
    assert terms.forall([INT], kept) is not dropped
