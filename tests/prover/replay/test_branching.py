import pytest

from kern.prover.builder import Builder
from kern.prover.deadline import Deadline
from kern.prover.replay.branching import by_branching
from kern.smtlib.script import read_script


@pytest.mark.parametrize(
    ("bounds", "has_no_solution"),
    [
        (["(<= (+ (* 6 a) (* 9 b) c) 5)", "(>= (+ (* 6 a) (* 9 b) c) 5)", "(<= c 0)", "(>= c 0)"], True),
        (["(= (+ (* 4 a) c) (* 8 b))", "(<= 1 c)", "(<= c 3)"], True),
        (["(= (+ (* 4 a) c) (* 8 b))", "(<= 1 c)", "(<= c 4)"], False),
        (["(= (* 2 a) (+ r 1))", "(< 0 r)", "(< r 2)"], False),
    ],
)
def test_bounds_are_refuted_only_if_no_whole_numbers_meet_them(bounds, has_no_solution):
    declared = "(declare-const a Int)(declare-const b Int)(declare-const c Int)(declare-const r Real)"
    text = declared + "".join(f"(assert {each})" for each in bounds) + "(check-sat)"
    obligation = read_script(text).queries[0].obligation()
    goal = tuple(-each for each in obligation.assertions)
    step = by_branching(Builder(obligation), goal, Deadline(60))
    assert (step is not None and set(step.clause) <= set(goal)) if has_no_solution else step is None
