import pytest

from kern.smtlib.printer import show_term
from kern.smtlib.script import read_script
from kern.smtlib.vacuity import assumptions

FLAGS = "(declare-const p Bool) (declare-const q Bool) (declare-const r Bool) (declare-fun P (Int) Bool)\n"


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("(assert p)\n(assert q) (check-sat)", [("p", 2)]),
        ("(assert (! p :named goal))\n(assert q) (check-sat)", [("q", 3)]),
        ("(assert p)\n(check-sat-assuming (q r))", [("p", 2)]),
        ("(assert (not (=> p q r))) (check-sat)", [("p", 2), ("q", 2)]),
        ("(assert (=> p q)) (check-sat)", []),
        ("(assert (and p q (not r))) (check-sat)", [("p", 2), ("q", 2)]),
        ("(assert (and p q r)) (check-sat)", []),
        ("(assert (! p :named goal)) (check-sat)\n(assert q) (check-sat)", [("p", 2)]),
        ("(assert (! p :named goal)) (check-sat) (push)\n(assert q) (check-sat)", [("p", 2)]),
        (
            "(assert (! p :named goal)) (push) (assert r) (check-sat) (pop)\n(assert q) (check-sat)",
            [("q", 3)],
        ),
        ("(assert r) (check-sat) (assert (! p :named goal))\n(assert q) (check-sat)", [("r", 2), ("q", 3)]),
        ("(define-fun claim () Bool (=> p q))\n(assert (not claim)) (check-sat)", [("p", 3)]),
    ],
)
def test_the_assumptions_are_all_but_the_goal_s_conclusion(commands, expected):
    obligation, lines = assumptions(read_script(FLAGS + commands).queries[-1])
    assert list(zip(map(show_term, obligation.assertions), lines, strict=True)) == expected


def test_a_premise_under_forall_is_assumed_of_a_witness():
    query = read_script(FLAGS + "(assert (not (forall ((n Int)) (=> (P n) q)))) (check-sat)").queries[0]
    [premise] = assumptions(query)[0].assertions
    assert (premise.params[0].name, premise.args[0].op) == ("P", "witness")
