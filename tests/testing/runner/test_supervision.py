"""Runs that hang, die or go wrong outside any test, and the layouts of projects."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

import kern
from kern.testing.protocol.records import FileReach
from kern.testing.runner import guest, preparation

GOOD = "from shop import withdraw\ndef test_good(): assert withdraw(10, 3) == 7\n"
KERN = [sys.executable, "-m", "kern"]


def outcomes(report):
    return {claim.name.rpartition("::")[2]: claim.evidence[0].outcome for claim in report.claims}


def evidence(report, name):
    [found] = [claim.evidence[0] for claim in report.claims if claim.name.endswith(name)]
    return found


@pytest.fixture
def hang(tmp_path, monkeypatch):
    """An expression that hangs. The supervisor's clock stands still, except while a process is in it."""
    now = 0

    def clock():
        nonlocal now
        now += 1e6 if any(Path("/proc", each.name).exists() for each in tmp_path.iterdir()) else 0
        return now

    monkeypatch.setattr(guest, "monotonic", clock)
    return f"(os.mkdir(f'{tmp_path}/{{os.getpid()}}'), signal.pause())"


def test_the_rest_still_run_and_are_probed_after_a_test_ends_the_process(project, hang):
    tests = f"""
        import os, signal, pytest
        from shop import withdraw
        def test_first(): withdraw(10, 3)
        def test_exits(): os._exit(0)
        def test_crashes(): signal.raise_signal(signal.SIGSEGV)
        def test_leaves(): pytest.exit("enough", returncode=0)
        def test_hangs(): {hang}
        def test_last(): assert withdraw(10, 3) == 7
    """
    report = kern.test(folder=project({"test_shop.py": tests}))
    assert list(outcomes(report).values()) == [
        "vacuous",
        "errored",
        "errored",
        "errored",
        "timeout",
        "passed",
    ]
    assert "line 7 in test_hangs" in evidence(report, "test_hangs").details["traceback"]
    assert "Segmentation fault" in evidence(report, "test_crashes").message


def test_a_shared_fixture_that_kills_the_process_is_tried_once(project):
    tests = """
        import os, pytest
        @pytest.fixture(scope="session")
        def database():
            with open("tries", "a") as stream: stream.write("x")
            os._exit(1)
        @pytest.mark.parametrize("n", range(3))
        def test_needs_it(database, n): pass
    """
    folder = project({"test_a.py": tests, "test_b.py": GOOD})
    assert kern.test(folder=folder).counts == {"passed": 1, "errored": 3}
    assert (folder / "tries").read_text() == "x"


def test_a_file_that_dies_while_it_is_collected_does_not_stop_the_others(project):
    report = kern.test(folder=project({"test_a.py": "import os; os._exit(0)", "test_b.py": GOOD}))
    assert outcomes(report) == {"test_a.py": "errored", "test_good": "passed"}


@pytest.mark.parametrize(
    ("files", "outcome", "owner"),
    [
        ({"conftest.py": "import absent_dependency"}, "errored", "harness"),
        ({"conftest.py": "import shop", "shop.py": "def broken(:"}, "failed", "code"),
        ({"shop.py": "def broken(:"}, "failed", "code"),
        ({"shop.py": "undefined_name"}, "errored", "code"),
        ({"test_shop.py": "def test_broken(:"}, "errored", "test"),
        ({"test_shop.py": "import sys; sys.exit(0)"}, "errored", "harness"),
        ({"test_shop.py": "import pytest; pytest.importorskip('absent_dependency')"}, "skipped", "test"),
        ({"test_shop.py": None}, "unknown", "harness"),
    ],
)
def test_a_run_with_no_test_to_its_name(project, files, outcome, owner):
    report = kern.test(folder=project({"test_shop.py": GOOD, **files}))
    assert [(each.outcome, each.owner) for claim in report.claims for each in claim.evidence] == [
        (outcome, owner)
    ]
    assert not report


def test_an_exit_status_that_no_test_explains_is_not_a_pass(project):
    plugin = "def pytest_sessionfinish(session): session.exitstatus = 1"
    report = kern.test(folder=project({"test_shop.py": GOOD, "conftest.py": plugin}))
    assert outcomes(report) == {"test_good": "passed", "pytest": "errored"}


def test_a_test_that_is_cut_off_has_its_fixtures_torn_down(project, hang):
    tests = f"""
        import os, signal, pytest
        @pytest.fixture
        def moved_aside():
            os.rename("shop.py", "aside")
            yield
            os.rename("aside", "shop.py")
        def test_hangs(moved_aside): {hang}
    """
    folder = project({"test_shop.py": tests})
    assert outcomes(kern.test(folder=folder, probe=False)) == {"test_hangs": "timeout"}
    assert (folder / "shop.py").exists()


def test_an_exit_handler_that_is_cut_off_is_not_a_pass(project, hang):
    conftest = f"import atexit, os, signal\natexit.register(lambda: {hang})"
    report = kern.test(folder=project({"test_shop.py": GOOD, "conftest.py": conftest}), probe=False)
    assert "outlasted the tests by 60 s" in evidence(report, "pytest").message
    assert report.verdict == "N"


def test_a_test_that_writes_on_the_line_to_kern_is_unmeasured(project):
    tests = """
        import gc, os
        def test_garbles():
            gc.unfreeze()
            [channel] = [it for it in gc.get_objects() if type(it).__name__ == "Channel"]
            os.write(channel.descriptor, b"{}\\n")
    """
    report = kern.test(folder=project({"test_a.py": tests, "test_b.py": GOOD}), probe=False)
    assert outcomes(report) == {"test_garbles": "errored", "test_good": "passed"}


def test_tests_that_exitfirst_left_out_are_unmeasured(project):
    report = kern.test("-x", folder=project({"test_a.py": "def test_bad(absent): pass", "test_b.py": GOOD}))
    assert outcomes(report) == {"test_bad": "errored", "test_good": "unknown"}


def test_retries_widen_the_budget_and_never_rerun_a_failure(project, hang):
    tests = f"""
        import os, signal
        from shop import withdraw
        def test_fails():
            with open("tries", "a") as stream: stream.write("x")
            assert withdraw(10, 3) == 8
        def test_slow():
            with open("slow", "a") as stream: stream.write("x")
            os.path.getsize("slow") == 3 or {hang}
    """
    folder = project({"test_shop.py": tests})
    report = kern.test(folder=folder, timeout=50, retries=3, probe=False)
    assert outcomes(report) == {"test_fails": "failed", "test_slow": "passed"}
    assert evidence(report, "test_slow").details["earlier_attempts"] == [
        {"outcome": "timeout", "message": f"still running after {each} s of --timeout"} for each in (50, 100)
    ]
    assert (folder / "tries").read_text() == "x"


def test_a_test_that_a_plugin_reruns_until_it_passes_is_a_conflict(project):
    plugin = """
        from _pytest.runner import runtestprotocol
        def pytest_runtest_protocol(item, nextitem):
            runtestprotocol(item, log=False, nextitem=nextitem)
    """
    tests = "runs = []\ndef test_flaky():\n    runs.append(1)\n    assert len(runs) == 2"
    assert kern.test(folder=project({"conftest.py": plugin, "test_shop.py": tests})).verdict == "B"


@pytest.mark.parametrize("outcome", ["passed", "skipped"])
def test_a_plugin_cannot_excuse_a_violated_check(project, outcome):
    plugin = f"""
        import pytest
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport():
            if (report := (yield).get_result()).failed:
                report.outcome, report.longrepr = {outcome!r}, ("", 1, "later")
    """
    folder = project({"conftest.py": plugin, "test_shop.py": GOOD.replace("7", "8")})
    assert kern.test(folder=folder).verdict == "F"


def test_tests_that_pytest_passes_over_are_unmeasured(project):
    tests = """
        def test_taken_over(): assert False
        class TestWithInit:
            def __init__(self): pass
            def test_lost(self): assert False
        class TestData:
            def __init__(self): pass
    """
    plugin = "def pytest_runtest_protocol(): return True"
    report = kern.test(folder=project({"conftest.py": plugin, "test_shop.py": tests}))
    assert outcomes(report) == {"test_taken_over": "errored", "TestWithInit": "errored"}


def test_a_package_named_like_a_test_and_a_tautology_beside_an_import_of_time(project):
    files = {
        "ab_test/__init__.py": "import time\ndef half(n): return n // 2\ndef late(n): return time.time() < n",
        "tests/test_half.py": """
            from ab_test import half, late
            def test_itself(): assert half(4) == half(4)
            def test_steady(): assert late(4) == late(4)
        """,
    }
    assert outcomes(kern.test(folder=project(files))) == {"test_itself": "vacuous", "test_steady": "passed"}


def test_a_traced_run_says_which_functions_each_test_ran(project):
    folder = project({"test_shop.py": GOOD.replace("7", "8") + "def test_idle(): pass"})
    setup = replace(preparation.prepare([], folder, None, [], 60, 4096, 1, None), reach=True)
    reach = {name: record.reach for name, record in preparation.run(setup).observations.records.items()}
    assert reach == {
        "test_shop.py::test_good": {str(folder / "shop.py"): FileReach([2, 4], [("withdraw", 1)])},
        "test_shop.py::test_idle": {},
    }


def test_a_src_layout_needs_no_configuration_and_may_be_shared_out(project):
    files = {
        "shop.py": None,
        "src/store/__init__.py": "def price(): return 3",
        "tests/support.py": "import store\ndef priced(n): assert store.price() == n",
        "tests/test_a.py": "import support\ndef test_real(): support.priced(3)",
        "tests/test_d.py": "import store\ndef test_idle(): store.price()",
    }
    assert outcomes(kern.test(folder=project(files), jobs=2)) == {
        "test_real": "passed",
        "test_idle": "vacuous",
    }


def test_source_says_what_is_code(project):
    folder = project(
        {
            "helpers.py": "def half(n): return n / 0",
            "test_shop.py": "import helpers\ndef test_it(): helpers.half(1)",
        }
    )
    assert kern.test(folder=folder).verdict == "N"
    assert kern.test(folder=folder, sources=["helpers.py"]).verdict == "F"


def test_spoiled_code_cannot_remove_or_litter_the_project(project):
    files = {
        "shop.py": "def scratch(): return 'scratch'",
        "notes.txt": "precious",
        "test_shop.py": """
            import pathlib, shutil, shop
            def test_cleans_up():
                name = shop.scratch()
                pathlib.Path(f"{name}.log").write_text("ran")
                shutil.rmtree(pathlib.Path(name), ignore_errors=True)
                assert name == name
        """,
    }
    folder = project(files)
    assert outcomes(kern.test("-p", "no:cacheprovider", folder=folder)) == {"test_cleans_up": "vacuous"}
    assert set(os.listdir(folder)) - {"__pycache__"} == {*files, "pytest.ini", "scratch.log"}


def test_the_command_in_a_report_reproduces_a_random_failure(project):
    tests = """
        from hypothesis import Phase, given, settings, strategies as st
        @settings(database=None, derandomize=False, phases=[Phase.generate])
        @given(st.integers(0, 10**12))
        def test_small(n): assert n < 10**6
    """
    folder = project({"test_shop.py": tests})
    plugin = ["-p", "_hypothesis_pytestplugin"]
    first = evidence(kern.test(*plugin, "--hypothesis-seed=5", "test_shop.py", folder=folder), "test_small")
    _, _, *arguments = shlex.split(first.details["command"])
    again = subprocess.run([*KERN, "test", "--format=json", *arguments], cwd=folder, capture_output=True)
    assert first.details["seed"] == "5"
    assert json.loads(again.stdout)["claims"][0]["evidence"][0]["message"] == first.message


def test_an_interpreter_without_pytest_is_named(project, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    report = kern.test(folder=project({"test_shop.py": GOOD}), python=tmp_path)
    assert report.verdict == "N"
    assert "cannot import pytest" in evidence(report, "pytest").message


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (["--no-such-flag"], {}, "unrecognized arguments: --no-such-flag"),
        (["absent.py"], {}, "not found: absent.py"),
        ([], {"python": "absent-python"}, "no such Python"),
        ([], {"sources": ["absent"]}, "no such file"),
        ([], {"max_discarded": 101}, "percentage"),
        ([], {"retries": -1}, "negative"),
        (["--help"], {}, "runs no test"),
    ],
)
def test_a_wrong_call(project, arguments, options, words):
    with pytest.raises(kern.UsageError, match=words):
        kern.test(*arguments, folder=project({"test_shop.py": GOOD}), **options)


def test_the_text_report(project):
    tests = f"""{GOOD}import pytest
def test_hello_bad(): assert withdraw(10, 3) == 8, "\\x1b[2Jwiped"
def test_hello_idle(): withdraw(10, 3)
@pytest.mark.kern_smoke
def test_hello_smoke(): withdraw(10, 3)
@pytest.mark.skip(reason="later")
def test_hello_skipped(): pass
"""
    folder = project({"test_shop.py": tests})
    done = subprocess.run(
        [*KERN, "test", "-khello", "--strict-markers"], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stdout.startswith(
        "F fails: 1 passed (0 shown able to fail, 0 not shown, 1 smoke), 1 failed, 1 unm"
    )
    assert "declared smoke tests:\n  test_shop.py::test_hello_smoke\n" in done.stdout
    assert "test_hello_skipped: later" in done.stdout
    assert "\\x1b[2Jwiped" in done.stdout


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopping_kern_leaves_no_process_and_no_folder(project, how, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    tests = """
        import os, subprocess
        def test_waits():
            child = subprocess.Popen(["sleep", "600"])
            os.symlink(str(os.getpgrp()), "group")
            child.wait()
    """
    folder = project({"test_shop.py": tests})

    def members():
        listing = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True).stdout
        rows = (line.split() for line in listing.splitlines())
        return [state for group, state in rows if group == os.readlink(folder / "group") and state[0] != "Z"]

    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        [*KERN, "test"], cwd=folder, stderr=subprocess.DEVNULL, preexec_fn=heed_interrupts
    ) as process:
        assert eventually((folder / "group").is_symlink)
        assert eventually(lambda: len(members()) == 4)  # Pytest, the probe, its monitor, the test's child.
        assert os.listdir(tmp_path)
        process.send_signal(how)
    assert eventually(lambda: not members() and not os.listdir(tmp_path))


def test_proving_loads_nothing_of_testing():
    program = """import sys, kern, kern.frontends.cli
assert kern.prove(kern.Source("(assert false)(check-sat)"))
print([name for name in sys.modules if name.startswith(("kern.testing", "kern.mutation", "pytest"))])"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).stdout == b"[]\n"
