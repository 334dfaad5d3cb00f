"""Too slow for `make test`, so run by .ci/check-action."""

import sys
import venv
from pathlib import Path

import pytest

from tests.support.github import BANK, CONTRACTS, FINE, FLAKY, WAIVER, git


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


def with_trouble(body):
    return {"bank.py": f"import errno, os, time\n\ndef fee(amount):\n    {body}\n    return amount // 10\n"}


TROUBLES = {
    "hang": "time.sleep(600)",
    "crash": "os.abort()",
    "import": "import not_installed",
    "memory": "bytearray(1 << 40)",
    "disk": "raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))",
}


@pytest.mark.parametrize("body", TROUBLES.values(), ids=TROUBLES)
@pytest.mark.parametrize(("is_old", "conclusion"), [(False, "failure"), (True, "neutral")])
def test_a_test_that_cannot_be_measured_is_neutral_only_if_that_is_old(job, body, is_old, conclusion):
    change = {"bank.py": "RATE = 10\n" + with_trouble(body)["bank.py"]}
    job.open_pull_request(BANK | with_trouble(body if is_old else "pass"), change)
    done = job.run(python=sys.executable, timeout=3)
    assert (done.verdict, done.conclusion) == ("N", conclusion), done.log


@pytest.mark.parametrize(
    "change",
    [
        {"pytest.py": "raise ImportError(\"No module named 'pytest'\")\n"},
        {"pluggy.py": "import os\nos._exit(3)\n"},
        {"conftest.py": "import not_installed\n"},
        {"pytest.ini": "[pytest]\npython_files = none.py\n"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_change_cannot_stop_pytest_and_be_neutral(job, change):
    job.open_pull_request(BANK, change | with_trouble("pass"))
    job.set(PYTHONPATH=job.workspace)
    done = job.run(python=sys.executable)
    assert (done.verdict, done.conclusion) == ("N", "failure"), done.log


@pytest.mark.parametrize(("unconfined", "conclusion"), [("false", "failure"), ("true", "neutral")])
def test_a_base_that_confinement_refuses_something_is_no_excuse(job, tmp_path, unconfined, conclusion):
    old = with_trouble(f"open({str(tmp_path / 'outside')!r}, 'w').close(); import not_installed")
    job.open_pull_request(BANK | old, {"bank.py": "RATE = 10\n" + old["bank.py"]})
    done = job.run(python=sys.executable, unconfined=unconfined)
    assert (done.verdict, done.conclusion) == ("N", conclusion), done.log
    assert ("the base shows nothing" in done.summary) == (conclusion == "failure")


def test_a_runner_without_pytest_is_neutral(job, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    job.open_pull_request(BANK, with_trouble("pass"))
    done = job.run(python=tmp_path / "bare")
    assert (done.verdict, done.conclusion) == ("N", "neutral"), done.log


HARD = """(declare-const x Int) (declare-const y Int) (declare-const z Int)
(push) (assert (= (+ (* x x x) (* y y y) (* z z z)) {})) (check-sat) (pop)
"""


@pytest.mark.parametrize("inputs", [{}, {"contract": "spec.smt2"}], ids=["gate", "contract"])
@pytest.mark.parametrize(
    ("text", "conclusion"),
    [
        (f"; A comment.\n{HARD.format(114)}", "neutral"),
        (HARD.format(114) + HARD.format(390).partition("\n")[2], "failure"),
    ],
    ids=["moved", "added"],
)
def test_a_proof_that_times_out_is_neutral_only_if_it_is_the_bases(job, inputs, text, conclusion):
    job.open_pull_request({"spec.smt2": HARD.format(114)}, {"spec.smt2": text})
    done = job.run(python=sys.executable, timeout=2, **inputs)
    assert (done.verdict, done.conclusion) == ("N", conclusion), done.log


def test_a_flaky_test_stays_b_when_the_job_is_run_again(job):
    job.open_pull_request(BANK, {"test_flaky.py": FLAKY})
    found = []
    for number in (1, 2):
        git(job.workspace, "clean", "-fdx")
        job.set(GITHUB_RUN_ID=1, GITHUB_RUN_ATTEMPT=number, ATTEMPT=number)
        found.append(job.run(python=sys.executable).verdict)
    assert found == ["F", "B"]


@pytest.mark.parametrize("trouble", ["hang", "crash"])
def test_a_base_that_is_lost_only_because_it_is_confined_is_no_excuse(job, tmp_path, trouble):
    guarded = f"try: open({str(tmp_path / 'lock')!r}, 'w').close()\n    except OSError: {TROUBLES[trouble]}"
    job.open_pull_request(BANK | with_trouble(guarded), with_trouble(TROUBLES[trouble]))
    done = job.run(python=sys.executable, timeout=3)
    assert (done.verdict, done.conclusion) == ("N", "failure"), done.log
    assert "the base shows nothing" in done.summary
