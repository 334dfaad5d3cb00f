"""Against the real pytest-cov, pytest-check, pytest-assume, pytest-forked, pytest-retry and pytest-benchmark
or pytest-codspeed.

Run this file by name, with PLUGINS_PYTHON set to an interpreter that has them.
"""

import os
import subprocess
import sys

import pytest

import kern

PYTHON = os.environ.get("PLUGINS_PYTHON", sys.executable)
RED = """
    import os, pytest
    from pytest_check import check
    from shop import withdraw

    @pytest.fixture(scope="module")
    def balance(): return 10

    def test_failed_code_check(): check.equal(withdraw(10, 3), 8)
    def test_failed_code_block():
        with check: assert withdraw(10, 3) == 8
    def test_failed_code_raised_in_block():
        with check: withdraw(10, -1)
    def test_failed_code_then_crash():
        check.equal(withdraw(10, 3), 8)
        lfet
    def test_errored_test_typo_in_block():
        with check: lfet
    def test_errored_harness_import_in_block():
        with check: import absent
    def test_failed_code_assume(): pytest.assume(withdraw(10, 3) == 8)
    def test_failed_code_assume_block():
        with pytest.assume: assert withdraw(10, 3) == 8
    def test_failed_code_plain(balance): assert withdraw(balance, 3) == 8
    def test_failed_code_raised(): withdraw(10, -1)
    def test_errored_test_typo(): lfet
    def test_errored_harness_import(): import absent
    def test_passed_None_plain(balance): assert withdraw(balance, 3) == 7
    def test_passed_None_check(): check.equal(withdraw(10, 3), 7)
    @pytest.mark.forked
    def test_errored_harness_dies(): os._exit(3)
"""
HALF = "from shop import withdraw\ndef test_a(): assert withdraw(10, 3) == 7"
REST = "import pytest, shop\ndef test_b():\n    with pytest.raises(ValueError): shop.withdraw(1, 2)"


@pytest.fixture(autouse=True)
def _with_plugins(monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")


def plain_pytest(folder, *arguments):
    return subprocess.run([PYTHON, "-m", "pytest", *arguments], cwd=folder, check=False).returncode


@pytest.mark.parametrize("options", [[], ["--forked"]])
def test_failures_that_plugins_report(project, options):
    folder = project({"test_a.py": RED})
    plain_pytest(folder, "--junitxml=report.xml", *options)
    for report in (kern.test(*options, folder=folder, python=PYTHON), kern.join(folder / "report.xml")):
        evidence = [each for claim in report.claims for each in claim.evidence]
        assert len(evidence) == RED.count("def test_")
        for each in evidence:
            assert [each.outcome, str(each.owner)] == each.part.split("::")[-1].split("_")[1:3], each


@pytest.mark.parametrize("is_covered", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {"pytest.ini": "[pytest]\naddopts = --cov=shop --cov-fail-under=100 --cov-report=xml"},
        {"pytest.ini": "[pytest]\naddopts = --cov", ".coveragerc": "[report]\nfail_under = 100"},
    ],
)
def test_the_gate_agrees_with_pytest_on_coverage(project, settings, is_covered):
    claim = '[[claims]]\nname = "withdrawing"\ncode = ["shop.py::withdraw"]\nrequires = ["test"]'
    files = {"test_a.py": HALF, "test_rest.py": REST if is_covered else None, "kern.toml": claim}
    folder = project(files | settings)
    for jobs in (1, 2):
        report = kern.gate(folder, python=PYTHON, jobs=jobs)
        assert report.verdict == ("T" if is_covered else "N"), report.to_dict()
        assert is_covered or "requires 100%" in report.claims[-1].evidence[0].message
    assert plain_pytest(folder) == (0 if is_covered else 1)


def test_since_runs_every_test_for_a_threshold(project):
    settings = "[pytest]\naddopts = --cov=. --cov-fail-under=100"
    folder = project({"test_a.py": HALF, "test_rest.py": REST, "pytest.ini": settings})
    for command in ("init", "add .", "-c user.name=a -c user.email=a@b commit -m base"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    (folder / "test_a.py").write_text(HALF + "\ndef test_c(): assert withdraw(9, 3) == 6")
    report = kern.gate(folder, python=PYTHON, since="HEAD")
    assert report.verdict == "T", report.to_dict()
    (folder / "untested.py").write_text("RATE = 3")
    assert kern.gate(folder, python=PYTHON, since="HEAD").verdict == "N"


def test_benchmarks_claim_nothing_unless_they_fail(project):
    tests = """
        from shop import withdraw
        def test_timed(benchmark): benchmark(withdraw, 10, 3)
        def test_wrong(benchmark): assert benchmark(withdraw, 10, 3) == 8
    """
    folder = project({"test_a.py": tests})
    assert kern.test(folder=folder, python=PYTHON).counts == {"failed": 1, "skipped": 1}
    assert kern.test("-k", "timed", folder=folder, python=PYTHON).verdict == "N"


def test_a_pass_under_pytest_retry_is_a_conflict(project):
    tests = """
        import pytest
        from shop import withdraw
        amounts = [3, 2]

        @pytest.fixture(autouse=True)
        def attempt(request): request.node.user_properties.append(("attempt", ""))

        @pytest.mark.flaky(retries=1)
        def test_flaky(): assert withdraw(10, amounts.pop()) == 7
    """
    folder = project({"test_a.py": tests})
    assert plain_pytest(folder, "--junitxml=report.xml") == 0
    assert kern.test(folder=folder, python=PYTHON).verdict == kern.join(folder / "report.xml").verdict == "B"
