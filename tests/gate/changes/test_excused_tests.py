"""What a change may not do to tests that are left out of the verdict, or by way of the configuration."""

import pytest

import kern
from kern.gate.run import _with_room_for
from kern.project.configuration import Configuration
from kern.testing.runner.preparation import prepare
from tests.support.projects import commit, write

TESTS = """
    import pytest
    from fees import fee, share
    class Benchmark: __module__ = "pytest_benchmark.fixture"
    @pytest.fixture
    def timer(): return Benchmark()
    def test_timed_and_kept(timer): assert fee(100) == 1
"""
BEFORE = """
    def test_old_debt(): share(0)
    def test_timed_and_deleted(timer): assert fee(200) == 2
    def test_timed_and_gutted(timer): assert fee(300) == 3
    def test_timed_and_refitted(timer): assert share(0) == 0
    def test_timed_and_renamed(timer): assert fee(400) == 4
    def test_only_timed(timer): fee(500)
"""
AFTER = """
    def test_old_debt(): share(1)
    def test_timed_and_gutted(timer): fee(300)
    def test_timed_and_refitted(timer): assert share(1) == 1
    def test_timed_under_a_new_name(timer): assert fee(400) == 4
"""
FEES = "def fee(n):\n    return n // 100\ndef share(n):\n    return {}\n"
BASELINE = '\n[baseline]\n"test_fees.py::test_old_debt" = "test vacuous"'


def test_a_change_cannot_hide_behind_what_is_excused(tmp_path):
    settings = 'decorators = true\npython = "another"'
    base = {"fees.py": FEES.format("n"), "test_fees.py": TESTS + BEFORE, "kern.toml": settings + BASELINE}
    commit(write(tmp_path, base))
    write(tmp_path, {"fees.py": FEES.format("n // n"), "test_fees.py": TESTS + AFTER, "kern.toml": BASELINE})
    blocking = (each for each in kern.gate(tmp_path, since="HEAD").claims if not each.waiver)
    assert {c.name: e.details["change"] for c in blocking for e in c.evidence if "change" in e.details} == {
        "test_fees.py::test_old_debt": "rewritten",
        "test_fees.py::test_timed_and_deleted": "deleted",
        "test_fees.py::test_timed_and_gutted": "gutted",
        "test_fees.py::test_timed_and_refitted": "rewritten",
        "kern.toml::decorators": "loosened",
        "kern.toml::python": "loosened",
    }


@pytest.mark.parametrize(("now", "expected"), [((2, 512), (60, 4096)), ((90, 8192), (90, 8192))])
def test_the_base_runs_under_the_larger_limits(tmp_path, now, expected):
    setup = prepare((), tmp_path, None, (), *now, None, None)
    roomy = _with_room_for(Configuration(timeout=60, memory=4096), setup)
    assert (roomy.timeout, roomy.memory) == expected


def test_a_swallowed_check_is_excused_only_while_it_fails_no_more_than_it_did(tmp_path):
    swallow = "def test_{}():\n    try: assert share(1) {}\n    except AssertionError: pass\n"
    cases = {"holds": "> 0", "starts_to_fail": "== 1", "failed_before": "== 0", "in_the_baseline": "< 2"}
    tests = "from fees import share\n" + "".join(swallow.format(*each) for each in cases.items())
    baseline = BASELINE.replace("old_debt", "in_the_baseline")
    commit(write(tmp_path, {"fees.py": FEES.format("n"), "test_fees.py": tests, "kern.toml": baseline}))
    report = kern.gate(write(tmp_path, {"fees.py": FEES.format("n + 1")}), since="HEAD")
    blocking = {each.name.partition("::test_")[2] for each in report.claims if not each.waiver}
    assert blocking == {"starts_to_fail", "in_the_baseline"}
