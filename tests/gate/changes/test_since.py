import subprocess

import pytest

import kern
from tests.support.projects import by_name, commit, write


def function(name, *conditions, parameter="n"):
    markers = "".join(f"# @kern:{each}\n" for each in conditions)
    return f"{markers}def {name}({parameter}: int) -> int:\n    return {parameter} + 1\n\n"


def check(name, value, above=""):
    return f"{above}\ndef {name}():\n    assert plain({value}) == {value + 1}\n"


IMPORTS = "import pytest\nfrom steps import plain\n"
SKIP = "@pytest.mark.skip"
BEFORE = {
    "steps.py": "GAP = 0\n"
    + function("plain")
    + function("ensures_less", "ensures result > n")
    + function("requires_more", "requires n >= 0", "ensures result > n")
    + function("by_constant", "ensures result > n - GAP")
    + function("stronger", "requires n >= 0", "ensures result >= n")
    + function("removed", "ensures result > n")
    + function("meant", "ensures result > n"),
    "test_steps.py": IMPORTS
    + check("test_deleted", 1)
    + check("test_skipped", 2)
    + check("test_old_name", 3)
    + check("test_long_skipped", 4, SKIP),
    "far.py": function("far", "ensures result < n"),
    "test_far.py": "def test_far():\n    assert False",
    "gone.smt2": "(assert false)(check-sat)",
    "kern.toml": """
        no-generated-tests = ["*"]

        [[acknowledged]]
        claim = "steps.py::meant"
        reason = "it is private now"

        [[waivers]]
        claim = "steps.py::requires_more"
        reason = "only meant for a timeout"
    """,
}
AFTER = {
    "steps.py": "GAP = 5\n"
    + function("plain")
    + function("ensures_less", "ensures result >= n")
    + function("requires_more", "requires n > 0", "ensures result > n")
    + function("by_constant", "ensures result > n - GAP")
    + function("stronger", "ensures result == m + 1", parameter="m")
    + function("removed")
    + function("meant"),
    "test_steps.py": IMPORTS
    + check("test_skipped", 2, SKIP)
    + check("test_new_name", 3)
    + check("test_long_skipped", 4, SKIP),
    "gone.smt2": None,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    repository = tmp_path_factory.mktemp("repository")
    write(repository / "service", BEFORE)
    commit(repository)
    return write(repository / "service", AFTER)


@pytest.fixture(scope="module")
def claims(folder):
    return by_name(kern.gate(folder, since="HEAD", jobs=1))


def test_what_the_change_took_away_is_flagged(claims):
    found = {n: e.details["change"] for n, c in claims.items() for e in c.evidence if "change" in e.details}
    assert found == {
        "steps.py::ensures_less": "weakened",
        "steps.py::requires_more": "weakened",
        "steps.py::by_constant": "weakened",
        "steps.py::removed": "removed",
        "steps.py::meant": "removed",
        "gone.smt2": "removed",
        "test_steps.py::test_deleted": "deleted",
        "test_steps.py::test_skipped": "skipped",
    }
    verdicts = {
        name: kern.Report(claims=(claims[name], claims["steps.py::stronger"])).verdict for name in found
    }
    assert verdicts == {**dict.fromkeys(found, "N"), "steps.py::meant": "T"}


def test_a_weakening_has_a_witness(claims):
    assert claims["steps.py::requires_more"].evidence[-1].details["witness"] == {"n": "0"}


def test_what_the_change_cannot_affect_is_not_run(claims):
    assert not [name for name in claims if "far" in name]


def test_an_unknown_reference_is_a_wrong_call(folder):
    with pytest.raises(kern.UsageError, match="--since nowhere"):
        kern.gate(folder, since="nowhere")


def test_a_shallow_clone_is_told_what_to_fetch(folder, tmp_path):
    subprocess.run(["git", "clone", "--quiet", "--depth=1", folder.parent.as_uri(), tmp_path], check=True)
    with pytest.raises(kern.UsageError, match="git fetch --unshallow"):
        kern.gate(tmp_path, since="HEAD~1")


def test_a_given_configuration_is_compared_with_its_own_past(tmp_path):
    commit(write(tmp_path, {"ci/gate.toml": "", "a.smt2": "(assert true)(check-sat)"}))
    write(tmp_path, {"ci/gate.toml": 'exclude = ["a.smt2"]'})
    [claim] = kern.gate(tmp_path, since="HEAD", config=tmp_path / "ci/gate.toml").claims
    assert (claim.name, claim.evidence[0].details["change"]) == ("a.smt2", "removed")
