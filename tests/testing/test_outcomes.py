"""Sample projects whose test names say what kern should make of them."""

import os
import re
from pathlib import Path

import pytest

import kern

SAMPLES = {file.stem: file.read_text() for file in (Path(__file__).parent / "samples").glob("*.txt")}


def names_in(sample):
    return re.findall(r"def (test_\w+)", SAMPLES[sample])


def by_name(report):
    return {claim.name.rpartition("::")[2]: claim.evidence[0] for claim in report.claims}


@pytest.fixture(scope="module")
def green(project):
    return by_name(kern.test("test_green.py", "shop.py", "--doctest-modules", folder=project(SAMPLES)))


@pytest.fixture(scope="module")
def red(project, tmp_path_factory):
    # A confined run can keep no count, but it can read on.
    os.mkfifo(luck := tmp_path_factory.mktemp("luck") / "draws")
    with pytest.MonkeyPatch.context() as patch, open(luck, "r+b", buffering=0) as draws:
        draws.write(b"++-" * 100)
        patch.setenv("LUCK", str(luck))
        return by_name(kern.test("test_red.py", folder=project(SAMPLES)))


@pytest.mark.parametrize("name", names_in("test_green.py"))
def test_probe_finding(green, name):
    expected, evidence = name.split("_")[1], green[name]
    assert evidence.details["probe"]["finding"] == expected, evidence.message
    assert evidence.outcome == ("vacuous" if expected == "vacuous" else "passed")


@pytest.mark.parametrize("name", names_in("test_red.py"))
def test_outcome_and_owner(red, name):
    assert [red[name].outcome, red[name].owner] == name.split("_")[1:3], red[name].message


def test_a_doctest_is_a_check(green):
    assert green["shop.withdraw"].details["probe"]["finding"] == "noticed"


def test_a_failure_keeps_its_evidence(red):
    details = red["test_failed_code_assertion"].details
    assert "assert 7 == 8" in details["traceback"]
    assert "some output" in details["output"]
    assert details["command"] == "kern test test_red.py::test_failed_code_assertion"


def test_starvation_reports_the_share_that_reached_the_code(red):
    inputs = red["test_starved_test_suppressed"].details["inputs"]
    assert 0 < inputs["reached"] < inputs["generated"] / 10
    assert red["test_starved_test_health_check"].details["inputs"]["reached"] == 0
