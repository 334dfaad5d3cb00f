import pytest

from evidence.generators.grammar import Grammar
from evidence.generators.language import World
from kern.logic.binding import abstract, instantiate, shift, substitute, witnesses
from kern.logic.errors import IllFormed
from kern.logic.sorts import INT
from tests.support.seeds import seeded

WORLD = World()
TERMS = WORLD.terms
fill = Grammar("core linear functions binders quantifiers").fill


def test_shifting_moves_only_loose_variables():
    shifted = shift(TERMS, WORLD.term("(forall ((n Int)) (R n $i))"), 1)
    assert shifted.args[0].args == (TERMS.bound(0, INT), TERMS.bound(2, INT))


def test_a_loose_value_is_not_captured():
    body = WORLD.term("(exists ((n Int)) (R $i n))")
    assert instantiate(TERMS, body, WORLD.all("(f $j)")) is WORLD.term("(exists ((n Int)) (R (f $j) n))")


def test_variables_of_outer_binders_move_in():
    assert instantiate(TERMS, WORLD.term("(R $j $i)"), WORLD.all("k")) is WORLD.term("(R $i k)")


@seeded(100)
def test_instantiating_and_substituting_agree_with_let(random):
    body, first, second = (
        fill(random, kind, depth) for kind, depth in [("{Bool}", 4), ("{Int}", 0), ("{Int}", 1)]
    )
    # A call, since the reader folds operators on numerals.
    first, second = f"(f {first})", f"(f {second})"
    expected = WORLD.term(f"(let ((i {first}) (j {second})) {body})")
    quantifier, values = WORLD.term(f"(forall ((i Int) (j Int)) {body})"), WORLD.all(f"{first} {second}")
    assert instantiate(TERMS, quantifier.args[0], values) is expected
    free = WORLD.all("?i ?j")
    opened = instantiate(TERMS, quantifier.args[0], free)
    assert substitute(TERMS, [opened], dict(zip(free, values, strict=True))) == [expected]


def test_a_value_must_have_its_variable_s_sort():
    with pytest.raises(IllFormed, match="cannot stand for"):
        instantiate(TERMS, WORLD.term("(= $i $i)"), WORLD.all("x"))


def test_a_witness_is_known_by_its_quantifier_and_its_place():
    first, renamed, other = (
        witnesses(TERMS, WORLD.term(f"(forall (({m} Int) ({n} Int)) (R {args}))"))
        for m, n, args in [("m", "n", "m n"), ("i", "j", "i j"), ("m", "n", "n m")]
    )
    assert first == renamed
    assert len({*first, *other}) == 4


@pytest.mark.parametrize(("variable", "value"), [("i", "j"), ("?i", "$i")])
def test_only_a_free_variable_is_substituted_and_only_by_a_closed_term(variable, value):
    with pytest.raises(IllFormed, match="only a free variable"):
        substitute(TERMS, WORLD.all("(f ?i)"), {WORLD.term(variable): WORLD.term(value)})


def test_abstracting_binds_free_variables_under_other_binders():
    body = "(and (P k) (P {1}) (forall ((n Int)) (and (R n {0}) (P {1}))))"
    abstracted = abstract(TERMS, WORLD.term(body.format("?i", "?j")), WORLD.all("?i ?j"))
    assert abstracted is WORLD.term(body.format("$j", "$i"))


def test_the_last_value_is_for_index_zero():
    assert instantiate(TERMS, WORLD.term("(R $j $i)"), WORLD.all("1 2 3")) is WORLD.term("(R 2 3)")
