import pytest

from kern.checker.rejection import Rejected
from kern.checker.rules import RULES
from kern.checking.protocol import WAIVED, Goal, LoopEnds, Read, Verify
from kern.checking.scripts import ScriptChecker
from kern.checking.text import decoded, encoded
from kern.logic.sorts import INT
from tests.support.contracts import FAILS, HOLDS, VACUOUS, X

ANSWER, ASSUMPTIONS = Goal.ANSWER, Goal.ASSUMPTIONS
ASSUMES_NOTHING = X + "(assert (not (= x x)))(check-sat)"
# The goal's own premise can never hold, so the proof needs the goal.
CLASH_IN_THE_GOAL = X + "(assert (not (=> (> x x) (> x 0))))(check-sat)"
TWO = X + "(assert (> x 1))(push)(assert (not (> x 0)))(check-sat)(pop)(assert (not (> x 5)))(check-sat)"


def read(text, **options):
    return ScriptChecker(Read(text, **options))


@pytest.mark.parametrize(
    ("text", "options", "parts", "outcomes"),
    [
        (HOLDS, {}, [ANSWER, ASSUMPTIONS], ["proved", "proved"]),
        (HOLDS, {"strict": True}, [ANSWER, ASSUMPTIONS], ["unknown", "proved"]),
        (HOLDS, {}, [ASSUMPTIONS], ["unknown"]),
        (ASSUMES_NOTHING, {"strict": True}, [ANSWER], ["proved"]),
        (FAILS, {}, [ASSUMPTIONS, ANSWER], ["unknown", "refuted"]),
        (VACUOUS, {}, [ASSUMPTIONS], ["unknown"]),
        (VACUOUS, {}, [ANSWER], ["vacuous"]),
        (VACUOUS, {"allow_vacuous": True}, [ANSWER], ["proved"]),
        (CLASH_IN_THE_GOAL, {}, [ASSUMPTIONS, ANSWER], ["unknown", "vacuous"]),
    ],
)
def test_what_follows_from_each_obligation(settle, text, options, parts, outcomes):
    assert settle(read(text, **options), *parts) == outcomes


def test_a_model_of_the_assumptions_is_no_counterexample(solve, offer):
    checker = read(HOLDS)
    with pytest.raises(Rejected):
        offer(checker, ANSWER, solve(checker, ASSUMPTIONS))
    assert checker.conclusion(0).outcome == "unknown"


def test_one_claims_proof_does_nothing_for_another(solve, offer):
    checker = read(TWO)
    proof = solve(checker, ANSWER)
    assert offer(checker, ANSWER, proof) == "proved"
    assert checker.conclusion(1).outcome == "unknown"
    with pytest.raises(Rejected, match="not an assertion"):
        offer(checker, ANSWER, proof, claim=1)
    assert [checker.conclusion(claim).outcome for claim in (1, 0)] == ["unknown", "unknown"]


@pytest.mark.parametrize("rule", [*RULES, "hole", "trust", "trusted"])
def test_no_rule_takes_a_step_on_trust(offer, rule):
    """This is what `trusted: 0` and `holes: 0` say of a proof."""
    checker = read(FAILS)
    for steps in ([[rule]], [[rule, [-1]]], [[rule, [-1]], ["resolve", [], [1]]]):
        with pytest.raises(Rejected):
            offer(checker, ANSWER, {"proof": {"terms": [["true", []]], "steps": steps}})
    assert checker.conclusion(0).outcome == "unknown"


def test_those_same_steps_prove_a_script_that_asserts_false(offer):
    proof = {"terms": [["true", []]], "steps": [["assume", [-1]], ["resolve", [], [1]]]}
    assert offer(read("(assert false)(check-sat)"), ANSWER, {"proof": proof}) == "proved"


def test_a_proof_with_any_step_left_open_is_rejected(solve, offer):
    proof = solve(checker := read(HOLDS), ANSWER)["proof"]
    for place, step in enumerate(proof["steps"]):
        steps = [*proof["steps"][:place], ["hole", *step[1:]], *proof["steps"][place + 1 :]]
        with pytest.raises(Rejected, match=f"step {place + 1} "):
            offer(checker, ANSWER, {"proof": proof | {"steps": steps}})
    assert offer(checker, ANSWER, {"proof": proof}) == "proved"


@pytest.mark.parametrize(
    ("text", "claim", "part", "why"),
    [
        (HOLDS, -1, ANSWER, "no such claim"),
        (HOLDS, 1, ANSWER, "no such claim"),
        ("(", 0, ANSWER, "no such claim"),
        (HOLDS, 0, Goal.GAPS, "no such obligation"),
        (HOLDS, 0, LoopEnds(0), "no such obligation"),
        ("(set-logic HORN)" + HOLDS, 0, ANSWER, "which is no predicate"),
    ],
)
def test_only_the_contracts_own_obligations_can_be_asked_for(text, claim, part, why):
    with pytest.raises(Rejected, match=why):
        read(text).state(claim, part)


def test_an_ill_formed_script_has_a_place_and_no_claims():
    contract = read(X + "(assert y)").contract
    assert (contract.claims, contract.error[1:]) == ((), (2, 9))


def test_a_certificate_must_have_an_entry_for_this_very_claim(certificate):
    for stored, why in [
        (None, "there is none"),
        ("{", "cut short"),
        (certificate({}, {}), "covers 2 claims, not 1"),
        (certificate(7), "holds nothing"),
        (certificate({"assumptions": {}}), "holds nothing"),
    ]:
        with pytest.raises(Rejected, match=why):
            read(HOLDS, certificate=stored).entry(Verify(0, ANSWER))


@pytest.mark.parametrize(
    ("text", "beside", "options", "outcome", "is_waived"),
    [
        (HOLDS, None, {}, "proved", False),
        (HOLDS, None, {"strict": True}, "unknown", False),
        (HOLDS, "a model", {}, "unchecked", False),
        (HOLDS, "its waiver", {}, "proved", True),
        (HOLDS, "its waiver", {"strict": True}, "unknown", True),
        (HOLDS, "another's waiver", {}, "unchecked", False),
        (VACUOUS, None, {}, "vacuous", False),
        (VACUOUS, "its waiver", {}, "proved", True),
        (VACUOUS, "its waiver", {"bundled": {}}, "vacuous", True),
        (VACUOUS, "another's waiver", {}, "vacuous", False),
    ],
)
def test_a_stored_proof_with_no_checked_model(
    solve, offer, certificate, text, beside, options, outcome, is_waived
):
    stored = {
        None: {},
        "a model": {"assumptions": {"model": {}}},
        "its waiver": {WAIVED: read(text).digest_of_assumptions(0)},
        "another's waiver": {WAIVED: read(FAILS).digest_of_assumptions(0)},
    }[beside]
    checker = read(text, certificate=certificate({"answer": solve(read(text), ANSWER), **stored}), **options)
    assert (offer(checker, ANSWER, None), checker.conclusion(0).is_waived) == (outcome, is_waived)


def test_a_waiver_does_not_cover_a_new_proof(settle, certificate):
    stored = certificate({WAIVED: read(VACUOUS).digest_of_assumptions(0)})
    assert settle(read(VACUOUS, certificate=stored), ANSWER) == ["vacuous"]


def test_the_next_claim_drops_the_terms_of_earlier_proofs(settle, solve, offer):
    checker = read(TWO)
    at_first = len(checker.queries[1].terms)
    assert settle(checker, ANSWER) == ["proved"]
    checker.queries[0].terms.number(12345, INT)  # As a proof might.
    assert len(checker.obligation(1, ANSWER).terms) == at_first
    assert offer(checker, ANSWER, solve(checker, ANSWER, 1), claim=1) == "refuted"


def test_bytes_that_are_not_utf_8_survive():
    assert encoded(decoded(b"\xef\xbb\xbf; \xff\xc3\xa9")) == b"; \xff\xc3\xa9"
