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


def test_a_table_at_some_arguments_tries_its_rows_in_order():
    world = World()
    [table] = world.model(f=["1 2", "3 4", "(+ $i 1)"]).functions.values()
    assert table.at(world.terms, world.all("k")) is world.term("(ite (= k 1) 2 (ite (= k 3) 4 (+ k 1)))")
