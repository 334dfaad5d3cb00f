import pytest

import kern
from kern.gate import generated
from kern.verdict.evidence import Outcome, Owner
from tests.support.projects import by_name, outcomes, write

CODE = """
    import importlib
    import os

    STEP = 1

    # @kern:ensures result == flag
    def same(flag: bool) -> bool:
        return flag

    # @kern:ensures result > flag
    def through_constant(flag: bool) -> int:
        return flag + STEP

    # @kern:ensures result != flag
    def needs_a_test(flag: bool) -> bool:
        return not flag

    # @kern:ensures len(result) > 3
    def unproved(flag: bool) -> str:
        return ascii(flag)

    # @kern:ensures result == 1
    def patched(flag: bool) -> int:
        return 1

    if os.environ["LUCK"] == "0":
        importlib.import_module("PATCHER".lower())  # By a computed name, so that the proof does not see it.
"""
FILES = {
    "steps.py": CODE,
    "patcher.py": "import steps\nsteps.patched = lambda flag: 0",
    "kern.toml": 'claims = [{name = "tested", code = ["steps.py::needs_a_test"], requires = ["test"]}]',
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("steps"), FILES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LUCK", "0")
        first = kern.gate(folder, jobs=1)
        patch.setenv("LUCK", "1")
        again = kern.gate(folder, jobs=1)
        write(folder, {"steps.py": CODE.replace("STEP = 1", "STEP = 2")})
        return first, again, kern.gate(folder, jobs=1), kern.gate(folder, jobs=1, cache=False)


def test_only_what_is_proved_again_and_found_nothing_is_spared(runs):
    spared = [[name.partition("::")[2] for name in run.details.get("spared", ())] for run in runs]
    assert spared == [[], ["same", "through_constant"], ["same"], []]
    assert outcomes(by_name(runs[1])["steps.py::same"]) == ["proved"]


def test_sparing_changes_no_verdict_and_keeps_doubt(runs):
    first, again, edited, uncached = ({n: c.verdict for n, c in by_name(run).items()} for run in runs)
    assert (again, edited) == (first, uncached)
    assert (again["steps.py::patched"], again["tested"]) == ("B", "T")


@pytest.mark.parametrize(("value", "verdict"), [("Account(balance=0)", "T"), ("7", "B")])
def test_a_recorded_failure_of_ensures_on_the_state_at_entry_is_no_doubt(
    tmp_path, monkeypatch, value, verdict
):
    code = "# @kern:ensures len(result) > 3\ndef f(flag: bool) -> str:\n    return ascii(flag)"
    write(tmp_path, {"m.py": code, "kern.toml": 'requires = ["test"]'})
    message = "a generated test found that ensures len(result) > 3 fails"
    as_released = Outcome.FAILED, Owner.CODE, message, {"counterexample": {"flag": value}}
    with monkeypatch.context() as patch:
        patch.setattr(generated, "_meaning", lambda *_: as_released)
        assert kern.gate(tmp_path, jobs=1).verdict == "F"
    assert kern.gate(tmp_path, jobs=1).verdict == verdict
