import pytest

from evidence.generators.language import World
from kern.checker.derivations import check_derivation
from kern.checker.rejection import Rejected
from kern.logic.errors import IllFormed
from kern.logic.horn import horn_clauses
from kern.logic.table import TableWriter
from tests.support.seeds import seeded

DECLARATIONS = "(declare-fun at (Int) Bool)(declare-fun other (Int) Bool)"
SYSTEM = """
(assert (at 0))
(assert (forall ((n Int)) (=> (and (at n) (< n {limit})) (at (+ n {stride})))))
(assert (forall ((m Int) (n Int)) (=> (and (at m) (at n) (= (+ m n) {bad})) false)))
(assert (forall ((n Int)) (=> (= n (div 1 0)) (at n))))
(assert (other 3))
"""


def check(steps, limit=4, stride=3, bad=9):
    world, table = World(SYSTEM.format(limit=limit, stride=stride, bad=bad), DECLARATIONS), TableWriter()
    written = [[clause, list(map(table.refer, world.all(values))), *rest] for clause, values, *rest in steps]
    derivation = {"terms": table.rows, "steps": written}
    return check_derivation(world.obligation, horn_clauses(world.obligation), derivation)


def test_each_step_gives_its_fact_and_the_steps_that_it_rests_on():
    steps = check([(0, ""), (1, "0"), (1, "(+ 1 2)"), (2, "6 3")])
    assert [step.fact and step.fact[1] for step in steps] == [(0,), (3,), (6,), None]
    assert [step.premises for step in steps] == [(), (1,), (2,), (3, 2)]


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ([], "does not end in a contradiction"),
        ([(0, ""), (1, "0")], "does not end in a contradiction"),
        ([(2, "6 3")], "step 1 of the derivation: it needs a fact"),
        ([(0, ""), (1, "0"), (2, "6 3")], "needs a fact"),
        ([(0, ""), (1, "3"), (1, "0"), (2, "6 3")], "step 2 of the derivation: it needs a fact"),
        ([(4, ""), (1, "3"), (2, "6 3")], "needs a fact"),
        ([(0, ""), (2, "0 0")], "constraint is false"),
        ([(0, ""), (1, "0"), (1, "3"), (1, "6"), (2, "9 0")], "constraint is false"),
        ([(0, ""), (3, "9"), (2, "9 0")], "leaves .* open"),
        ([(0, ""), (1, "(ite (at 0) 0 1)")], "depends on at"),
        ([(0, ""), (1, "?j")], "depends on a variable"),
        ([(0, ""), (1, "$i")], "closed term"),
        ([(0, ""), (1, "0.0")], "cannot stand for a variable"),
        ([(0, ""), (2, "0")], "each variable needs a value"),
        ([(0, "1")], "each variable needs a value"),
        ([(5, "")], "no such clause"),
        ([(-3, "0 0")], "no such clause"),
        ([(0, "", 1)], "no such clause"),
        ([(False, "")], "expected int"),
    ],
)
def test_rejects(steps, why):
    with pytest.raises((Rejected, IllFormed), match=why):
        check(steps)


def test_only_what_is_reachable_is_derived():
    outcomes = set()

    @seeded(150)
    def try_one(random):
        limit, stride, rounds = random.randint(0, 6), random.randint(1, 3), random.randint(0, 3)
        reachable = {0, *(n + stride for n in range(0, limit, stride))}
        m, n = (stride * random.randint(0, rounds) + (random.random() < 0.2) for _ in range(2))
        steps = [(0, ""), *((1, str(stride * each)) for each in range(rounds) if random.random() < 0.9)]
        try:
            check([*steps, (2, f"{m} {n}")], limit, stride, m + n)
        except Rejected:
            outcomes.add("rejected")
        else:
            outcomes.add("accepted")
            assert {m, n} <= reachable

    try_one()
    assert outcomes == {"accepted", "rejected"}
