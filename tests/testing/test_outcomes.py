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


@pytest.mark.parametrize(
    ("name", "reason", "text"),
    [
        ("no_check", "no check runs in it", "def test_vacuous_no_check"),
        ("early_return", "is never reached", "assert left == 8"),
        ("same_value", "compares a value with itself", "assert left == left"),
        ("failure_turned_into_xfail", "when its check is made to fail", "assert withdraw(10, 3) == 7"),
        ("suppressed", "its check fails now", "assert withdraw(10, 3) == 8"),
        ("never_awaited", "never awaits fetch", "assert shop.fetch()"),
        ("raises_unentered", "never entered", "pytest.raises(ValueError)"),
    ],
)
def test_a_vacuous_test_is_told_why_and_where(green, name, reason, text):
    evidence = green[f"test_vacuous_{name}"]
    place = evidence.details["probe"]["check"]
    assert reason in evidence.details["probe"]["reason"]
    assert text in SAMPLES["test_green.py"].splitlines()[int(place.removeprefix("test_green.py:")) - 1]
    assert f"{evidence.details['probe']['reason']} ({place})" in evidence.message


def test_a_copy_of_the_code_is_not_the_code_and_a_broken_probe_changes_no_outcome(project):
    tests = """
        import shop
        def withdraw(balance, amount): return balance - amount
        def test_copy(): assert withdraw(10, 3) == 7
        def test_breaks_the_probe(): shop.withdraw(10, 3)
        def test_good(): assert shop.withdraw(10, 3) == 7
    """
    conftest = """
        import os
        def pytest_collection_modifyitems(items):
            real_run, markers = os.getpid(), items[1].iter_markers
            items[1].iter_markers = lambda name=None: markers(name) if os.getpid() == real_run else 1 / 0
    """
    found = by_name(kern.test(folder=project({"test_shop.py": tests, "conftest.py": conftest})))
    assert "nothing that it checks came from the code" in found["test_copy"].message
    assert found["test_breaks_the_probe"].outcome == "passed"
    assert "kern's probe broke: ZeroDivisionError" in found["test_breaks_the_probe"].message
    assert found["test_good"].details["probe"]["finding"] == "noticed"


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
