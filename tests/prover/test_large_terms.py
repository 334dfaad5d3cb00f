"""Deep and shared terms, end to end. Cost is measured in steps, never in seconds."""

import pytest

import kern

HEAD = "(declare-const x Int)(declare-const p Bool)(declare-const q Bool)(assert (> x 0))(assert p)"
GOALS = {
    "sum": lambda n: "(> " + "(+ 1 " * n + "x" + ")" * n + " x)",
    "ite": lambda n: "(> " + "(ite q 1 " * n + "x" + ")" * n + " 0)",
    "doubling let": lambda n: "(let ((x (+ x x))) " * n + "(> x 0)" + ")" * n,
    "shared formula": lambda n: "(let ((p (and p (or p q)))) " * n + "p" + ")" * n,
}


def steps(*goals):
    sources = [kern.Source(f"{HEAD}(assert (not {goal}))(check-sat)") for goal in goals]
    report = kern.prove(*sources, timeout=240)
    assert report.verdict == "T"
    return [claim.evidence[0].details["proof"]["steps"] for claim in report.claims]


@pytest.mark.parametrize("goal", GOALS.values(), ids=GOALS)
def test_ten_times_the_depth_takes_about_ten_times_the_steps_at_most(goal):
    shallow, deep = steps(goal(100), goal(1000))
    assert deep <= 12 * shallow


def test_a_term_nested_100_000_deep_is_proved():
    assert steps(GOALS["sum"](100_000))[0] < 100_000
