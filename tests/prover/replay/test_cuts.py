"""Gomory cuts, made by the textbook's formula, are derived with no search."""

from fractions import Fraction
from math import gcd, lcm

from hypothesis import assume, given
from hypothesis import strategies as st

from evidence.generators.language import World
from kern.prover.builder import Builder
from kern.prover.deadline import Deadline
from kern.prover.replay.tactics import Tactics

NUMBERS = st.integers(-40, 40)
ROWS = st.tuples(NUMBERS, NUMBERS, NUMBERS).filter(lambda row: gcd(*row[:2]) == 1)


def at_most(world, row):
    return world.term("(<= (+ (* {} i) (* {} j)) {})".format(*row))


def gomory_cut(first, second):
    """From the row for `i` where both bounds are met: the weights, and the cut as a bound."""
    (a, b, limit), (c, d, other_limit) = first, second
    assume(determinant := a * d - b * c)
    row = [Fraction(d, determinant), Fraction(-b, determinant)]
    assume(excess := (row[0] * limit + row[1] * other_limit) % 1)
    weights = [f / excess if f <= excess else (1 - f) / (1 - excess) for f in (each % 1 for each in row)]
    assume(all(weights))
    scale = lcm(*(weight.denominator for weight in weights))
    cut = [int(scale * (weights[0] * x + weights[1] * y)) for x, y in zip(first, second, strict=True)]
    return weights, (*cut[:2], cut[2] - scale)


def derived(first, second, weights, cut):
    world = World()
    bounds = [at_most(world, first), at_most(world, second), -at_most(world, cut)]
    return Tactics(Builder(world.obligation), Deadline(60), 0).by_split(bounds, weights), bounds


@given(ROWS, ROWS)
def test_a_cut_follows_from_the_split_that_its_weights_give_away(first, second):
    step, bounds = derived(first, second, *gomory_cut(first, second))
    assert set(step.clause) <= {-each for each in bounds}


def test_a_cut_that_takes_away_a_whole_point_is_not_derived():
    first, second, weights = (3, 2, 6), (-3, 2, 0), [Fraction(1, 2), Fraction(1, 2)]
    assert derived(first, second, weights, (0, 1, 1))[0]
    assert derived(first, second, weights, (0, 1, 0))[0] is None  # i = j = 1 meets both bounds.
