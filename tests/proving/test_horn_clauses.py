import pytest

import kern
from kern.gate.changes.scripts import queries, script_loss
from kern.logic.terms import Terms

LIFT = """(set-logic HORN)(declare-fun at (Int) Bool)
(assert (at 0))
(assert (forall ((floor Int) (by Int)) (=> (and (at floor) (<= 2 by 2)) (at (+ floor by)))))
(assert (forall ((floor Int)) (=> (and (at floor) {}) false)))
(check-sat)"""
SAFE, UNSAFE = LIFT.format("(< floor 0)"), LIFT.format("(= floor 2)")
SOURCES = {
    "safe": "(set-info :status sat)" + SAFE,
    "unsafe": "(set-info :status unsat)" + UNSAFE,
    "mislabelled": "(set-info :status sat)" + UNSAFE,
    "idle": SAFE.replace("(assert (at 0))", ""),
    "open": "(set-logic HORN)(assert (forall ((n Int)) (=> (= (div n 0) 7) false)))(check-sat)",
    "two premises": """(declare-rel fib (Int Int))(declare-var n Int)(declare-var a Int)(declare-var b Int)
        (rule (fib 0 0))(rule (fib 1 1))(rule (=> (and (fib n a) (fib (+ n 1) b)) (fib (+ n 2) (+ a b))))
        (query (fib n 2))""",
}


@pytest.fixture(scope="module")
def claims():
    sources = (kern.Source(text, name) for name, text in SOURCES.items())
    return {claim.path: claim for claim in kern.prove(*sources, timeout=120, trust_solver=True).claims}


def test_each_has_its_verdict(claims):
    verdicts = {name: claim.verdict for name, claim in claims.items()}
    assert (verdicts["safe"], verdicts["unsafe"], verdicts["open"]) == ("T", "F", "N")
    assert [each.outcome for each in claims["mislabelled"].evidence] == ["refuted", "conflict"]
    assert [each.outcome for each in claims["idle"].evidence] == ["vacuous"]


def test_an_invariant_is_shown(claims):
    [evidence] = claims["safe"].evidence
    assert evidence.details["invariant"] == {"at(arg1)": "(> arg1 (- 1))"}
    assert evidence.details["proof"]["steps"] > 3


def test_a_derivation_is_shown_as_a_trace(claims):
    [evidence] = claims["unsafe"].evidence
    assert evidence.details["counterexample"] == {
        "step 1": "at(0), by line 2",
        "step 2": "at(2), by line 3 from step 1, with by = 2",
        "step 3": "false, by line 4 from step 2",
    }
    assert evidence.details["goal"]["line"] == 4
    trace = list(claims["two premises"].evidence[0].details["counterexample"].values())
    assert trace[-2].startswith("fib(3, 2), by line 2 from steps")


def test_a_certificate_holds_for_its_own_clauses_only(tmp_path):
    path, certificate = tmp_path / "lift.smt2", tmp_path / "certificate"
    path.write_text(f"{SAFE}(reset){UNSAFE}")
    kern.prove(path, certificate=certificate)
    assert sorted(claim.verdict for claim in kern.check(path, certificate).claims) == ["F", "T"]
    path.write_text(f"{UNSAFE}(reset){SAFE}")
    assert kern.check(path, certificate).counts == {"unchecked": 2}


@pytest.mark.parametrize(
    ("new", "is_lost"),
    [
        (SAFE.replace("(check-sat)", "(assert (not (at 7)))(check-sat)"), False),
        (SAFE.replace("(assert (at 0))", ""), True),
        (SAFE.replace("(at 0)", "(at 2)"), True),
        (SAFE.replace("HORN", "ALL"), True),
        (SAFE.replace("(check-sat)", "(minimize 1)(check-sat)"), True),
    ],
)
def test_the_gate_lets_clauses_be_added_but_not_taken_away(new, is_lost):
    terms = Terms()
    assert (script_loss(None, queries(SAFE, terms), queries(new, terms), 1) is not None) == is_lost


def test_the_gate_sees_an_edit_that_follows_what_it_cannot_read():
    old = "(declare-const n Int)(define-const k Int 2)(assert (< (^ n k) 9))(assert (not (< n 3)))(check-sat)"
    terms = Terms()
    assert script_loss(None, queries(old, terms), queries(old, terms), 1) is None
    assert script_loss(None, queries(old, terms), queries(old.replace("n 3", "n 30"), terms), 1) is not None
