"""Plugins that report failures their own way. These imitate them; check_real_plugins.py has the real ones."""

import pytest

import kern

PASSING = "from shop import withdraw\ndef test_a(): assert withdraw(10, 3) == 7"
# In site-packages, so that its frames are nobody's.
PLUGIN = """
    import marshal, os, pytest
    from _pytest.runner import runtestprotocol
    in_words, replacing, deferred = [], [], []

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(item):
        yield
        assert "buggy" not in item.name
        if deferred: raise AssertionError(deferred.pop())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(call):
        report = (yield).get_result()
        if in_words or replacing:
            report.outcome, report.longrepr = "failed", (in_words or replacing)[0]
        if replacing:
            try: raise AssertionError(report.longrepr)
            except AssertionError: call.excinfo = pytest.ExceptionInfo.from_current()
        del in_words[:], replacing[:]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_runtest_makereport")
    def pytest_retry(item):
        report = (yield).get_result()
        if report.failed and "retried" in item.name:
            report.outcome = "retried"
            item.ihook.pytest_runtest_logreport(report=report)
            report.outcome = "failed" if "in_vain" in item.name else "passed"

    class Benchmark: __module__ = "pytest_benchmark.fixture"
    @pytest.fixture
    def timer(): return Benchmark()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(item):
        if "forked" not in item.name: return None
        ours, theirs = os.pipe()
        if not os.fork():
            reports = runtestprotocol(item, log=False)
            dump = item.config.hook.pytest_report_to_serializable
            os.write(theirs, marshal.dumps([dump(config=item.config, report=each) for each in reports]))
            os._exit(0)
        os.close(theirs)
        data = os.fdopen(ours, "rb").read()
        load = item.config.hook.pytest_report_from_serializable
        died = pytest.TestReport(item.nodeid, item.location, {}, "failed", "it CRASHED", "???")
        for each in [load(config=item.config, data=one) for one in marshal.loads(data)] if data else [died]:
            item.ihook.pytest_runtest_logreport(report=each)
        return True
"""
TESTS = """
    import os, pytest, soft
    from shop import withdraw
    CAUGHT = "FAILURE: x\\ntest_a.py:1 in test -> x\\n{}: x\\n" + "-" * 60 + "\\nFailed Checks: 1"

    @pytest.fixture(scope="session")
    def balance(): return 10

    @pytest.fixture
    def benchmark(): return 7

    def test_skipped_test_benchmark(timer): withdraw(10, 3)
    def test_failed_code_benchmark(timer): assert withdraw(10, 3) == 8
    def test_passed_None_own_benchmark(benchmark): assert withdraw(10, 3) == benchmark
    def test_conflict_test_retried(): assert withdraw(10, 3) == 8
    def test_failed_code_retried_in_vain(): assert withdraw(10, 3) == 8
    def test_failed_code_in_words(): soft.in_words.append("7 != 8")
    def test_failed_code_replaced(): soft.replacing.append("7 != 8")
    def test_failed_code_deferred(): soft.deferred.append("7 != 8")
    def test_failed_code_caught(): soft.replacing.append(CAUGHT.format("AssertionError"))
    def test_errored_test_caught(): soft.replacing.append(CAUGHT.format("NameError"))
    def test_errored_harness_caught(): soft.replacing.append(CAUGHT.format("ModuleNotFoundError"))
    def test_errored_harness_buggy_plugin(): pass
    def test_failed_code_forked(balance): assert withdraw(balance, 3) == 8
    def test_failed_code_forked_raised(): withdraw(10, -1)
    def test_errored_test_forked(): lfet
    def test_errored_harness_forked_import(): import absent
    def test_errored_harness_forked_death(): os._exit(3)
    def test_passed_None_forked(balance): assert withdraw(balance, 3) == 7
"""


def test_failures_that_plugins_report(project):
    settings = "[pytest]\npythonpath = site-packages"
    files = {"site-packages/soft.py": PLUGIN, "conftest.py": "pytest_plugins = ['soft']"}
    report = kern.test(folder=project(files | {"pytest.ini": settings, "test_a.py": TESTS}), probe=False)
    assert len(report.claims) == TESTS.count("def test_")
    for claim in report.claims:
        [found] = claim.evidence
        assert [found.outcome, str(found.owner)] == claim.name.split("::")[1].split("_")[1:3], found


AFTER_THE_LOOP = """
    import pytest
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(session):
        yield
        session.testsfailed += bool(session.items)
"""


@pytest.mark.parametrize(
    "hook",
    [
        AFTER_THE_LOOP,
        "def pytest_sessionfinish(session): session.exitstatus = int(bool(session.items))",
        "import atexit, os; atexit.register(os._exit, 1)",
    ],
)
def test_a_run_that_fails_at_its_end_is_not_retried_away(project, hook):
    report = kern.test(folder=project({"test_a.py": PASSING, "conftest.py": hook}), retries=1, probe=False)
    assert report.counts == {"passed": 1, "errored": 1}


def test_a_failing_test_does_not_hide_that_the_run_failed_too(project):
    files = {"test_a.py": PASSING + "0", "conftest.py": AFTER_THE_LOOP}
    assert kern.test(folder=project(files)).counts == {"failed": 1, "errored": 1}


# Like pytest-cov, it starts only if asked to, and needs Python's tracer.
COVERAGE = """
    import sys, pytest
    def pytest_addoption(parser):
        parser.addoption("--cov", dest="cov_source", action="append", default=[])
        parser.addoption("--cov-fail-under", type=int)
        parser.addoption("--no-cov", action="store_true")

    def pytest_load_initial_conftests(early_config):
        if early_config.known_args_namespace.cov_source:
            early_config.pluginmanager.register(Measure())

    class Measure:
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtestloop(self, session):
            called = set()
            sys.settrace(lambda frame, *_: called.add(frame.f_code.co_name))
            yield
            sys.settrace(None)
            session.testsfailed += 50 * ("withdraw" in called) < session.config.option.cov_fail_under
"""


@pytest.mark.parametrize(("least", "verdict"), [(50, "T"), (51, "N")])
def test_the_gate_keeps_a_coverage_threshold_and_still_knows_what_ran(project, least, verdict):
    files = {
        "pytest.ini": f"[pytest]\naddopts = -p measure --cov=shop --cov-fail-under={least}",
        "kern.toml": '[[claims]]\nname = "a"\ncode = ["shop.py::withdraw"]\nrequires = ["test"]',
    }
    report = kern.gate(project(files | {"measure.py": COVERAGE, "test_a.py": PASSING}), jobs=2)
    assert (report.claims[0].name, report.claims[0].verdict, report.verdict) == ("a", "T", verdict)
