"""What may end as neutral. Slower variants, which run pytest more often, are in check_whole_runs.py."""

import sys
import venv

import pytest

from kern.frontends.github import base, runner
from kern.frontends.github.attribution import attributed
from kern.frontends.github.runner import Runner
from kern.gate.changes.base_tests import Ran
from kern.gate.inventory import Inventory
from kern.gate.proofs import prove_files
from kern.project.tree import Tree
from kern.proving.contracts import Options
from kern.testing.blame import Finding
from kern.verdict.evidence import Outcome, Owner
from tests.support.github import BANK, FINE, UNPROVABLE
from tests.support.projects import write
from tests.support.reports import claim, observed, report

TEST, FILE = "test_bank.py::test_fee", "test_bank.py"
MORE_TESTS = {FILE: BANK[FILE] + "\ndef test_more():\n    assert fee(0) == 0\n"}
NO_PYTEST = "python cannot import pytest (No module named 'pytest')"


def is_excused(job, name, message="as it says", machine=None, **details):
    given = report(claim(name, observed("errored", part=name, message=message, **details)))
    [attribution] = attributed(given, job.prepare(python=sys.executable), machine or Runner())
    return attribution.is_excused


@pytest.fixture
def at_the_base(monkeypatch):
    def having(name, message="as it says", outcome=Outcome.ERRORED, **rest):
        ran = Ran(name, Finding(outcome, Owner.HARNESS, message), False, **rest)
        monkeypatch.setattr(base.BaseTests, "run", lambda *_: {name: ran})

    return having


def test_the_base_must_have_the_same_trouble_in_the_same_test(job, at_the_base):
    job.open_pull_request(BANK, {"bank.py": "\n" + BANK["bank.py"]})
    at_the_base(TEST, "No module named 'a1' (bank.py:1)")
    assert is_excused(job, TEST, "No module named 'a1' (bank.py:2)")
    assert not is_excused(job, TEST, "No module named 'a2' (bank.py:1)")
    assert not is_excused(job, f"{TEST}[new]", "No module named 'a1' (bank.py:1)")
    at_the_base(TEST, outcome=Outcome.TIMEOUT)
    assert not is_excused(job, TEST)
    at_the_base(TEST, refusal="open a socket")
    assert not is_excused(job, TEST)


@pytest.mark.parametrize(
    ("other", "expected"), [(FILE, False), (f"{FILE}::test_b", False), ("b.py::test", True)]
)
def test_a_refusal_in_the_same_file_voids_the_bases_trouble(job, monkeypatch, other, expected):
    job.open_pull_request(BANK, {"a.md": "a"})
    ran = Ran(TEST, Finding(Outcome.ERRORED, Owner.HARNESS, "as it says"), False)
    monkeypatch.setattr(base.BaseTests, "run", lambda *_: {other: ran._replace(refusal="bind"), TEST: ran})
    assert is_excused(job, TEST) == expected


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        (TEST, MORE_TESTS, True),
        (TEST, {FILE: BANK[FILE].replace("== 5", "== 6")}, False),
        (FILE, MORE_TESTS, False),
        (FILE, {"test_other.py": ""}, True),
        ("deep", {"deep/test_new.py": ""}, False),
        ("deep/conftest.py", {"deep/test_new.py": ""}, False),
        ("pytest", {"deep/test_new.py": ""}, False),
        ("pytest", {"other.py": ""}, True),
    ],
)
def test_new_tests_cannot_hide_behind_an_old_trouble(job, at_the_base, name, change, expected):
    job.open_pull_request(BANK, change)
    at_the_base(name)
    assert is_excused(job, name) == expected


@pytest.mark.parametrize("file", ["requirements/dev.txt", "uv.lock", ".github/workflows/ci.yml", "pytest.py"])
def test_a_change_to_the_environment_has_no_excuse(job, at_the_base, file):
    job.open_pull_request(BANK, {file: "\n"})
    at_the_base(TEST)
    assert not is_excused(job, TEST)
    assert not is_excused(job, "pytest", NO_PYTEST, Runner(lacks_pytest=True))
    assert not is_excused(job, FILE, change="uncompared")


def test_with_no_base_only_the_runner_is_an_excuse(job):
    write(job.workspace, BANK)
    assert not is_excused(job, TEST)
    assert not is_excused(job, "gate")
    assert not is_excused(job, "pytest", NO_PYTEST)
    assert is_excused(job, "pytest", NO_PYTEST, Runner(lacks_pytest=True))
    assert not is_excused(job, TEST, "the disk is full")
    assert is_excused(job, TEST, "the disk is full", Runner(is_disk_full=True))
    assert not is_excused(job, TEST, "it hung", Runner(is_disk_full=True, lacks_pytest=True))


def test_the_disk_is_measured(job, monkeypatch):
    assert not job.prepare().is_disk_full
    monkeypatch.setattr(runner, "_LEAST_FREE_BYTES", 1 << 70)
    assert job.prepare().is_disk_full


def test_a_pytest_that_the_workspace_breaks_is_not_a_missing_one(job, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    bare, folder = str(tmp_path / "bare/bin/python"), str(job.workspace)
    assert (runner.lacks_pytest(bare, folder), runner.lacks_pytest(sys.executable, folder)) == (True, False)
    job.set(PYTHONPATH=folder)
    write(job.workspace, {"pytest.py": "raise ImportError", "sitecustomize.py": "import os; os._exit(42)"})
    assert not runner.lacks_pytest(sys.executable, folder)


def test_contracts_are_compared_with_the_base_one_by_one(job):
    names = ("same", "body", "promise", "broken", "new")
    old = dict.fromkeys(names[:3], UNPROVABLE) | {"broken": UNPROVABLE.replace("hash(x)", "x + 1")}
    new = dict.fromkeys(names, f"# A comment.\n\n{UNPROVABLE}")
    new |= {"body": UNPROVABLE.replace("hash(x)", "id(x)"), "promise": UNPROVABLE.replace("> x", "> x + 1")}
    job.open_pull_request(*({f"{name}.py": text for name, text in each.items()} for each in (old, new)))
    done = job.run(contract="*.py")
    levels = {name: next(e.split()[0] for e in done.commands if f"file={name}.py" in e) for name in names}
    assert levels == dict.fromkeys(names, "::error") | {"same": "::warning"}
    assert (done.verdict, done.conclusion) == ("N", "failure")


def test_a_base_that_cannot_be_fetched_stops_no_proof_and_excuses_none(job):
    job.open_pull_request(FINE | {"old.py": UNPROVABLE}, {"a.md": "a"})
    assert job.run(contract="spec.smt2", base="gone").conclusion == "success"
    done = job.run(contract="old.py", base="gone")
    assert done.conclusion == "failure"
    assert "the base could not be read" in done.summary


@pytest.mark.parametrize(("promise", "expected"), [("result > x", True), ("result > x + 1", False)])
def test_the_base_is_measured_under_its_configuration(job, promise, expected):
    code = "import icontract\n@icontract.ensure(lambda x, result: result > x)\ndef f(x: int) -> int:\n"
    files = {"old.py": f"{code}    return hash(x)\n", "kern.toml": "decorators = true\ntimeout = 77"}
    job.open_pull_request(files, {"old.py": "\n" + files["old.py"].replace("result > x", promise)})
    plan = job.prepare(python=sys.executable)
    assert plan.setup().timeout == 77
    inventory = Inventory(Tree(plan.folder), plan.settings())
    proved, _ = prove_files(inventory, ["old.py"], Options(77, decorators=True), 1, 4096)
    assert [each.is_excused for each in attributed(proved, plan, Runner())] == [expected]
