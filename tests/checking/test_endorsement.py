import pytest

from kern.checking.endorsement import endorsed
from kern.checking.protocol import Conclusion
from kern.verdict.evidence import Evidence, Outcome, Owner


def worded(outcome, trusted=0):
    owner = None if Outcome(outcome).verdict == "T" else Owner.CODE
    details = {"proof": {"trusted": trusted}}
    return Evidence(source="proof", outcome=Outcome(outcome), message="", owner=owner, details=details)


@pytest.mark.parametrize("concluded", ["proved", "refuted", "vacuous", "unchecked", "unknown"])
@pytest.mark.parametrize("outcome", Outcome)
def test_only_what_the_checker_concluded_of_this_claim_is_t_or_f(outcome, concluded):
    evidence, conclusion = worded(outcome), Conclusion(0, Outcome(concluded))
    stands = outcome == concluded or outcome.verdict == "N"
    for trusts_solver in (False, True):
        assert endorsed(evidence, 0, conclusion, trusts_solver).outcome == (outcome if stands else "errored")
        assert endorsed(evidence, 1, conclusion, trusts_solver).verdict == "N"


@pytest.mark.parametrize(
    ("outcome", "concluded", "trusts_solver", "verdict"),
    [
        ("proved", "unknown", True, "T"),
        ("proved", "unknown", False, "N"),
        ("proved", "refuted", True, "N"),
        ("proved", "vacuous", True, "N"),
        ("refuted", "unknown", True, "N"),
    ],
)
def test_the_solvers_word_counts_only_when_asked_for(outcome, concluded, trusts_solver, verdict):
    conclusion = Conclusion(0, Outcome(concluded))
    assert endorsed(worded(outcome, trusted=1), 0, conclusion, trusts_solver).verdict == verdict
