"""Under Horn clauses a model proves and a derivation refutes. Nothing else does either."""

import json

import pytest

from kern.checker.rejection import Rejected
from kern.checking.protocol import Goal, Read, Verify
from kern.checking.scripts import ScriptChecker
from kern.logic.errors import IllFormed

ANSWER = Goal.ANSWER
HEAD = "(set-logic HORN)(declare-fun at (Int) Bool)\n"
START, STEP = "(assert (at 0))", "(assert (forall ((n Int)) (=> (at n) (at (+ n 2)))))"
SAFE = f"{HEAD}{START}{STEP}(assert (not (at (- 2))))(check-sat)"
UNSAFE = f"{HEAD}{START}{STEP}(assert (not (at 4)))(check-sat)"


def read(text, **options):
    return ScriptChecker(Read(text, **options))


def outcome(checker, data, how=None):
    entry = checker.entry(Verify(0, ANSWER, json.dumps(data)))
    getattr(checker, how or ("check_invariant" if "model" in data else "check_derivation"))(entry)
    return checker.conclusion(0).outcome


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (SAFE, {"strict": True}, "proved"),
        (UNSAFE, {}, "refuted"),
        (f"{HEAD}{START}{STEP}(check-sat)", {}, "vacuous"),
        (f"{HEAD}{STEP}(assert (not (at 4)))(check-sat)", {}, "vacuous"),
        (f"{HEAD}{START}{STEP}(check-sat)", {"allow_vacuous": True}, "proved"),
    ],
)
def test_what_follows_from_the_solver_s_entry(solve, text, options, expected):
    checker = read(text, **options)
    assert outcome(checker, solve(checker, ANSWER)) == expected


@pytest.mark.parametrize(("solved", "offered"), [(SAFE, UNSAFE), (UNSAFE, SAFE)])
def test_an_entry_for_other_clauses_is_rejected(solve, solved, offered):
    checker = read(offered)
    with pytest.raises(Rejected):
        outcome(checker, solve(read(solved), ANSWER))
    assert checker.conclusion(0).outcome == "unknown"


def test_what_settles_an_ordinary_contract_does_not_settle_horn_clauses_or_the_reverse(solve):
    def plain(text):
        return read(text.replace("HORN", "ALL"))

    proof, model = solve(plain(UNSAFE), ANSWER), solve(read(SAFE), ANSWER)
    assert outcome(read(UNSAFE), proof, "check_proof") == "unknown"
    assert outcome(read(SAFE), model, "check_model") == "unknown"
    assert outcome(plain(SAFE), model) == "refuted"
    with pytest.raises(IllFormed):
        outcome(read(UNSAFE), proof)
    with pytest.raises(Rejected, match="no such clause"):
        outcome(plain(UNSAFE), solve(read(UNSAFE), ANSWER))


def test_an_invariant_may_not_choose_what_a_division_by_zero_gives():
    checker = read(f"{HEAD}(assert (= (div 1 0) 0))(check-sat)")
    model = {key: [] for key in ("terms", "sizes", "functions", "witnesses", "choices", "measures")}
    with pytest.raises(Rejected, match="leaves open"):
        outcome(checker, {"model": model})
    assert checker.conclusion(0).outcome == "unknown"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{HEAD}(assert (or (at 0) (at 1)))(check-sat)", "line 2 has a clause with two heads"),
        (f"{HEAD}(declare-sort U 0)(check-sat)", "the script has a declared sort"),
        (f"{HEAD}(minimize 1)(check-sat)", "the command on line 2 uses the command `minimize`"),
    ],
)
def test_an_unsupported_claim_has_no_obligation(text, reason):
    checker = read(text)
    assert checker.contract.claims[0].unsupported.startswith(reason)
    with pytest.raises(Rejected, match=reason):
        checker.obligation(0, ANSWER)
