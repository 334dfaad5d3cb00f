import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kern import Claim, Evidence, Outcome, Owner, Report, Verdict


def seen(outcome, source="proof", origin="", part=""):
    owner = None if Outcome(outcome).verdict is Verdict.T else Owner.CODE
    return Evidence(
        source=source, outcome=Outcome(outcome), message="", owner=owner, origin=origin, part=part
    )


def claim(*evidence, requires=(), optional=(), **more):
    return Claim(
        name="claim", evidence=evidence, requires=frozenset(requires), optional=frozenset(optional), **more
    )


@pytest.mark.parametrize(
    ("subject", "join", "verdict"),
    [
        (claim(), "N", "N"),
        (claim(seen("proved")), "T", "T"),
        (claim(seen("refuted"), seen("passed", "test")), "B", "B"),
        (claim(seen("passed", "test", part="a"), seen("failed", "test", part="b")), "F", "F"),
        (claim(seen("passed", "test", part="a"), seen("failed", "test", part="a")), "B", "B"),
        (claim(seen("proved", origin="a"), seen("refuted", origin="b")), "B", "B"),
        (claim(seen("proved", origin="a"), seen("timeout", origin="b")), "T", "N"),
        (claim(seen("proved", part="a"), seen("timeout", part="b")), "N", "N"),
        (claim(seen("refuted"), seen("errored", "test")), "F", "F"),
        (claim(seen("timeout"), seen("proved")), "T", "T"),
        (claim(seen("proved"), requires=["proof"]), "T", "T"),
        (claim(seen("proved"), requires=["test"]), "T", "N"),
        (claim(seen("proved"), seen("passed", "test"), requires=["test"]), "T", "T"),
        (claim(seen("passed", "test", part="a"), seen("skipped", "test", part="b")), "T", "T"),
        (claim(seen("proved"), seen("skipped", "test")), "T", "N"),
        (claim(seen("proved"), seen("starved", "test"), optional=[("test", "")]), "T", "T"),
        (claim(seen("proved"), seen("starved", "test", "a"), optional=[("test", "b")]), "T", "N"),
        (
            claim(seen("proved"), seen("starved", "test"), optional=[("test", "")], requires=["test"]),
            "T",
            "N",
        ),
    ],
)
def test_evidence_joins_within_a_claim(subject, join, verdict):
    assert (subject.join, subject.verdict) == (join, verdict)


def test_tests_that_stand_under_other_claims_are_counted_in_json():
    assert "elsewhere" not in claim(seen("proved")).to_dict()
    assert claim(seen("proved"), elsewhere={Outcome.PASSED: 3}).to_dict()["elsewhere"] == {"passed": 3}


@pytest.mark.parametrize(
    ("outcomes", "verdict", "exit_code"),
    [
        ([], "N", 3),
        (["proved"], "T", 0),
        (["proved", "refuted"], "F", 1),
        (["proved", "vacuous"], "N", 3),
        (["conflict", "refuted", "timeout"], "B", 4),
        (["passed", "skipped"], "T", 0),
        (["skipped"], "N", 3),
    ],
)
def test_a_run_takes_its_worst_claim(outcomes, verdict, exit_code):
    report = Report(claims=tuple(claim(seen(outcome)) for outcome in outcomes))
    assert (report.verdict, report.exit_code, bool(report)) == (verdict, exit_code, verdict == "T")
    assert report.counts == dict.fromkeys(outcomes, 1)


names = st.sampled_from("ab")
evidence = st.builds(seen, st.sampled_from(Outcome), st.sampled_from(["proof", "test"]), names, names)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(evidence, max_size=6), names, names)
def test_nothing_turns_a_refutation_into_a_pass(others, origin, part):
    assert claim(*others, seen("refuted", "proof", origin, part)).verdict in (Verdict.F, Verdict.B)


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        (claim(seen("refuted"), waiver="known"), "T"),
        (claim(seen("skipped", "test"), requires=["test"]), "N"),
        (claim(seen("skipped", "test"), seen("refuted")), "F"),
        (claim(), "N"),
    ],
)
def test_a_run_leaves_out_only_what_is_waived_or_wholly_skipped_and_not_required(other, verdict):
    assert Report(claims=(claim(seen("proved")), other)).verdict == verdict


def test_evidence_that_claims_share_is_counted_once():
    shared = seen("passed", "test")
    assert Report(claims=(claim(shared), claim(shared, seen("passed", "test")))).counts == {"passed": 2}


def test_a_report_as_plain_data():
    proof = seen("proved")
    full = claim(proof, requires=["test", "proof"], waiver="later", path="a.py", line=4)
    assert Report(claims=(full, claim()), warnings=("mind",), details={"since": "main"}).to_dict() == {
        "format": 1,
        "verdict": "N",
        "counts": {"proved": 1},
        "claims": [
            {"name": "claim", "verdict": "N", "join": "T", "path": "a.py", "line": 4}
            | {"evidence": [proof.to_dict()], "requires": ["proof", "test"], "waiver": "later"},
            {"name": "claim", "verdict": "N", "join": "N", "path": None, "line": None, "evidence": []},
        ],
        "warnings": ["mind"],
        "since": "main",
    }
