import pytest

from evidence.generators.language import World
from kern.logic.obligation import conjuncts

WORLD = World()


@pytest.mark.parametrize(
    ("formula", "parts"),
    [
        ("(and p (and q p))", "p q"),
        ("(not (or p (=> q r)))", "(not p) q (not r)"),
        ("(not (forall ((m Int) (n Int)) (R m n)))", "(not (R unR.0 unR.1))"),
        ("(or p q)", "(or p q)"),
        ("(not (and p q))", "(not (and p q))"),
        ("(forall ((n Int)) (and p (P n)))", "(forall ((n Int)) (and p (P n)))"),
    ],
)
def test_a_formula_is_split_into_parts_that_together_imply_it(formula, parts):
    assert tuple(conjuncts(WORLD.terms, WORLD.term(formula))) == WORLD.all(parts)
