import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import kern
from kern import Source
from kern.checker.certificate import TRANSLATOR
from kern.proving import pool

SAMPLES = Path(__file__).parent.parent / "samples"
HOLDS = "(declare-const x Int)(assert (> x 1))(assert (not (> x 0)))(check-sat)"
VACUOUS = "(declare-const x Int)(assert (< x 0 x))(assert (= x 5))(check-sat)"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "holds.cert"
    kern.prove(Source(HOLDS), certificate=path)
    return path


@pytest.fixture
def no_solver(monkeypatch):
    monkeypatch.setattr(pool, "SOLVER_SERVICE", "no_such_module")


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


def test_entries_of_the_first_translator_are_proved_again():
    report = kern.check(SAMPLES / "certificate-v1.py", SAMPLES / "certificate-v1-python.json", strict=True)
    evidence = [claim.evidence[0] for claim in report.claims]
    assert ([each.outcome for each in evidence], report.warnings) == (["proved", "proved", "refuted"], ())
    assert all("again from the source" in each.message for each in evidence)


def test_entries_of_the_first_translator_are_n_with_no_solver(no_solver):
    report = kern.check(SAMPLES / "certificate-v1.py", SAMPLES / "certificate-v1-python.json")
    assert [claim.verdict for claim in report.claims] == ["N"] * 3


def test_entries_of_the_second_translator_are_proved_again():
    report = kern.check(
        SAMPLES / "translator-2.py", SAMPLES / "certificate-v1-translator-2.json", strict=True
    )
    assert [claim.verdict for claim in report.claims] == ["T", "T", "T", "F"]
    assert all("again from the source" in claim.evidence[0].message for claim in report.claims)


def test_entries_of_this_translator_check_with_no_solver(no_solver):
    """If this fails, obligations have changed: raise TRANSLATOR, keep this sample and add another."""
    stored = SAMPLES / f"certificate-v1-translator-{TRANSLATOR}.json"
    report = kern.check(SAMPLES / "translator-2.py", stored, strict=True)
    assert [claim.verdict for claim in report.claims] == ["T", "T", "T", "F"]


def query(assumptions, goal="(assert (! (not (> (+ x 1) x)) :named goal))"):
    return Source(f"(declare-const x Int)\n{assumptions}\n{goal}\n(check-sat)")


def function(marker):
    return Source(f"{marker}\n# @kern:ensures result == 1\ndef f(x: int) -> int:\n    return 1\n", "a.py")


SOME, CLASH = "(assert (> x 0))", "(assert (< x 0 x))"
MADE_VACUOUS = {
    "a second assumption": (query(SOME), query(SOME + "(assert (< x 0))")),
    "the first assumption": (query(""), query(CLASH)),
    "the goal becomes one": (query("", CLASH), query(CLASH, SOME)),
    "requires": (function("# @kern:requires x > 0"), function("# @kern:requires x > 0 > x")),
    "the first requires": (function(""), function("# @kern:requires x > 0 > x")),
}


@pytest.mark.parametrize("allow_vacuous", [False, True])
@pytest.mark.parametrize(("before", "after"), MADE_VACUOUS.values(), ids=MADE_VACUOUS)
def test_a_clash_that_is_added_later_is_n(tmp_path, monkeypatch, before, after, allow_vacuous):
    assert kern.prove(before, certificate=tmp_path / "c", allow_vacuous=allow_vacuous).verdict == "T"
    assert kern.check(after, tmp_path / "c").verdict == "N"
    monkeypatch.setattr(pool, "SOLVER_SERVICE", "no_such_module")
    assert [kern.check(each, tmp_path / "c").verdict for each in (before, after)] == ["T", "N"]


def test_an_entry_that_does_not_say_what_it_was_made_for_needs_a_model_found(tmp_path, monkeypatch):
    kern.prove(query(""), certificate=tmp_path / "c")
    stored = json.loads((tmp_path / "c").read_text())
    del stored["claims"][0]["vacuity_waived"]
    (tmp_path / "c").write_text(json.dumps(stored))
    assert [kern.check(query(each), tmp_path / "c").verdict for each in (SOME, CLASH)] == ["T", "N"]
    monkeypatch.setattr(pool, "SOLVER_SERVICE", "no_such_module")
    assert kern.check(query(CLASH), tmp_path / "c").verdict == "N"
    assert kern.check(query(CLASH), tmp_path / "c", allow_vacuous=True).verdict == "T"


def test_an_added_assumption_that_only_the_stored_model_breaks_gets_another(tmp_path):
    kern.prove(query(SOME), certificate=tmp_path / "c")
    report = kern.check(query(SOME + "(assert (= x 4321))"), tmp_path / "c", strict=True)
    assert (report.verdict, report.warnings) == ("T", ())


def test_swapped_arguments_are_named_as_that(certificate):
    with pytest.raises(kern.UsageError, match="the contract comes first"):
        kern.check(certificate, SAMPLES / "certificate-v1.smt2")
