import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import kern
from kern import Source

SAMPLES = Path(__file__).parent.parent / "samples"
HOLDS = "(declare-const x Int)(assert (> x 1))(assert (not (> x 0)))(check-sat)"
VACUOUS = "(declare-const x Int)(assert (< x 0 x))(assert (= x 5))(check-sat)"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "holds.cert"
    kern.prove(Source(HOLDS), certificate=path)
    return path


def test_a_stored_certificate_is_accepted_with_its_vacuity_check(certificate):
    report = kern.check(Source(HOLDS), certificate, strict=True)
    assert (report.verdict, report.warnings) == ("T", ())


def test_comments_and_further_assumptions_leave_the_proof_good(certificate):
    assert kern.check(Source("; new\n(assert true)" + HOLDS), certificate).verdict == "T"


def test_it_is_rejected_for_another_contract_by_its_premises(certificate):
    [claim] = kern.check(Source(HOLDS.replace("(> x 1)", "(> x -1)")), certificate).claims
    assert claim.verdict == "N"
    assert "not an assertion of the contract" in claim.evidence[0].message


def test_it_cannot_cover_a_check_sat_that_was_added(certificate):
    assert {claim.verdict for claim in kern.check(Source(HOLDS + "(check-sat)"), certificate).claims} == {"N"}


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 100_000, "too deep"),
        (lambda text: "[]", "not a kern certificate"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer kern"),
        (lambda text: json.dumps(json.loads(text) | {"claims": [None]}), "holds nothing"),
        (lambda text: text.replace('"farkas"', '"sorry"'), "sorry"),
    ],
)
def test_a_damaged_certificate_is_n_with_the_cause(certificate, tmp_path, damage, complaint):
    (tmp_path / "damaged").write_text(damage(certificate.read_text()))
    [claim] = kern.check(Source(HOLDS), tmp_path / "damaged").claims
    assert claim.evidence[0].outcome == "unchecked"
    assert complaint in claim.evidence[0].message


def test_a_vacuous_proof_is_not_stored(tmp_path):
    kern.prove(Source(VACUOUS), certificate=tmp_path / "c")
    assert kern.check(Source(VACUOUS), tmp_path / "c").verdict == "N"


def test_a_proof_stored_without_the_vacuity_check_passes_only_with_a_warning(tmp_path):
    kern.prove(Source(VACUOUS), certificate=tmp_path / "c", allow_vacuous=True)
    assert "not shown to be consistent" in kern.check(Source(VACUOUS), tmp_path / "c").warnings[0]
    assert kern.check(Source(VACUOUS), tmp_path / "c", strict=True).verdict == "N"


def test_checking_needs_no_solver(certificate, tmp_path):
    for module in ("z3", "pysolvers", "pysat"):
        (tmp_path / f"{module}.py").write_text("raise ImportError('not installed')")
    (tmp_path / "holds.smt2").write_text(HOLDS)

    def exit_code(*words):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        command = [sys.executable, "-m", "kern", *words]
        return subprocess.run(command, env=environment, capture_output=True, check=False).returncode

    assert exit_code("check", tmp_path / "holds.smt2", certificate) == 0
    assert exit_code("prove", tmp_path / "holds.smt2") == 3


def test_a_certificate_of_version_1_still_opens_whole():
    report = kern.check(SAMPLES / "certificate-v1.smt2", SAMPLES / "certificate-v1.json", strict=True)
    outcomes = [claim.evidence[0].outcome for claim in report.claims]
    assert outcomes == ["proved"] * (len(outcomes) - 3) + ["refuted"] * 3


def test_a_certificate_of_version_1_for_python_functions_still_opens_whole():
    report = kern.check(SAMPLES / "certificate-v1.py", SAMPLES / "certificate-v1-python.json", strict=True)
    evidence = [claim.evidence[0] for claim in report.claims]
    assert [(each.outcome, each.details.get("terminates")) for each in evidence] == [
        ("proved", True),
        ("proved", True),
        ("refuted", None),
    ]


def test_swapped_arguments_are_named_as_that(certificate):
    with pytest.raises(kern.UsageError, match="the contract comes first"):
        kern.check(certificate, SAMPLES / "certificate-v1.smt2")
