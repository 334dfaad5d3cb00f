"""kern's own search, with no Z3: whatever it derives, the checker accepts."""

import os
import random
from itertools import combinations, product

import pytest

from kern.checker.kernel import check_proof
from kern.prover.builder import Builder
from kern.prover.deadline import Deadline
from kern.prover.premises import premises
from kern.prover.search.loop import search
from kern.prover.search.sat import Sat
from kern.prover.writing import write_proof
from kern.smtlib.script import read_script


def is_refuted(text):
    obligation = read_script(text + "(check-sat)").queries[0].obligation()
    builder = Builder(obligation)
    step = search(builder, (), list(premises(builder, obligation.assertions).values()), Deadline(60))
    return step is not None and bool(check_proof(obligation, write_proof(step)).premises)


def declare(sort, names):
    return "".join(f"(declare-const {name} {sort})" for name in names)


@pytest.mark.parametrize("seed", range(40))
def test_small_integer_problems_are_decided_as_by_enumeration(seed):
    rng = random.Random(seed)
    rows = [
        ([rng.randint(-6, 6) for _ in "abc"], rng.choice(["=", "<=", "distinct"]), rng.randint(-9, 9))
        for _ in range(4)
    ]
    holds = {"=": int.__eq__, "<=": int.__le__, "distinct": int.__ne__}
    has_solution = any(
        all(holds[op](sum(map(int.__mul__, row, point)), bound) for row, op, bound in rows)
        for point in product(range(-4, 5), repeat=3)
    )
    text = declare("Int", "abc") + "".join(f"(assert (<= -4 {name} 4))" for name in "abc")
    text += "".join(
        "(assert ({} (+ (* {} a) (* {} b) (* {} c)) {}))".format(op, *row, n) for row, op, n in rows
    )
    assert is_refuted(text) != has_solution


@pytest.mark.parametrize(("sort", "relation"), [("U", "="), ("Int", "<=")])
def test_a_chain_of_diamonds_with_a_billion_paths(sort, relation):
    names = [f"{letter}{n}" for letter in "xyz" for n in range(31)]
    text = "(declare-sort U 0)" + declare(sort, names) + f"(assert (not ({relation} x0 x30)))"
    for n in range(30):
        text += f"(assert (or ({relation} x{n} y{n} x{n + 1}) ({relation} x{n} z{n} x{n + 1})))"
    assert is_refuted(text)


def test_lrat_numbers_the_given_clauses_in_order_even_with_units_first():
    def seat(pigeon, hole):
        return 2 + 3 * pigeon + hole

    clauses = [[20], [-20, 21], [-21, *(seat(0, hole) for hole in range(3))]]
    clauses += [[seat(pigeon, hole) for hole in range(3)] for pigeon in (1, 2, 3)]
    clauses += [[-seat(a, hole), -seat(b, hole)] for a, b in combinations(range(4), 2) for hole in range(3)]
    sat = Sat(with_proof=True)
    for clause in clauses:
        sat.add(clause)
    assert sat.solve(Deadline(60)) is None
    known = dict(enumerate([*clauses, [1]], 1))
    for number, clause, hints in reversed(list(sat.proof())):
        false = set(clause)
        for hint in hints[:-1]:
            [forced] = set(known[hint]) - false or [-1]
            false.add(-forced)
        assert set(known[hints[-1]]) <= false | {-1}
        known[number] = clause
    sat.close()
    assert clause == []


def test_a_closed_solver_keeps_no_file_open():
    before = os.listdir("/dev/fd")
    Sat(with_proof=True).close()
    assert os.listdir("/dev/fd") == before


def test_equal_factors_give_equal_products():
    assertion = "(assert (= k (- i 1)))(assert (distinct (* i (f i)) (* (+ k 1) (f (+ k 1)))))"
    assert is_refuted(f"(declare-fun f (Int) Int){declare('Int', 'ik')}{assertion}")
