"""Too slow for `make test`, so run by .ci/check-action."""

import sys
from pathlib import Path

import pytest

from tests.support.github import BANK, CONTRACTS, FINE, WAIVER


def test_a_pull_request_cannot_waive_its_own_fault(job):
    base = {f"app/{name}": text for name, text in FINE.items()}
    job.open_pull_request(base, {"app/spec.smt2": CONTRACTS["F"], "app/pyproject.toml": WAIVER})
    done = job.run(working_directory="app", python=sys.executable)
    assert (done.verdict, done.code) == ("F", 1)
    assert ",file=app/spec.smt2,line=2::" in done.commands[0]
    assert "the base's was used" in done.commands[1]
    assert '"uri": "app/spec.smt2"' in Path(done.sarif).read_text()
    assert job.api.posted[0]["head_sha"] == job.head


def test_a_waiver_of_the_base_holds(job):
    job.open_pull_request(
        FINE | {"pyproject.toml": WAIVER}, {"spec.smt2": CONTRACTS["F"], "pyproject.toml": ""}
    )
    assert job.run(python=sys.executable).verdict == "T"


def test_a_newly_skipped_test_fails(job):
    skipped = "import pytest\npytestmark = pytest.mark.skip\n" + BANK["test_bank.py"]
    job.open_pull_request(BANK | FINE, {"test_bank.py": skipped})
    done = job.run(python=sys.executable)
    assert (done.verdict, done.code, done.names) == ("N", 1, ["test_bank.py::test_fee"])
    assert "newly skipped" in done.commands[0]


@pytest.mark.parametrize(("policy", "conclusion", "claims"), [("warn", "neutral", 1), ("fail", "success", 2)])
def test_a_change_that_affects_nothing_can_be_merged(job, policy, conclusion, claims):
    job.open_pull_request(FINE, {"README.md": "Words."})
    done = job.run(python=sys.executable, on_inconclusive=policy)
    assert (done.conclusion, len(done.names)) == (conclusion, claims)


def test_a_weakened_contract_fails_though_the_change_acknowledges_it(job):
    code = "# @kern:ensures result > x\ndef after(x: int) -> int:\n    return x + 1\n"
    excuse = '[[acknowledged]]\nclaim = "steps.py::after"\nreason = "trust me"\n'
    job.open_pull_request({"steps.py": code}, {"steps.py": code.replace("> x", ">= x"), "kern.toml": excuse})
    done = job.run(python=sys.executable)
    assert (done.verdict, done.code) == ("N", 1)
    assert "file=steps.py,line=2::" in done.commands[0]
