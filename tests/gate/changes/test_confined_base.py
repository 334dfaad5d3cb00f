import pytest

import kern
from kern.testing.runner import preparation
from tests.support.projects import commit, write

CODE = "def one():\n    return 1\n"
KEPT = "import os, shop\ndef test_kept():\n    assert shop.one() > 0\n"
WRITING = (
    "def test_writes():\n    open(os.environ['ELSEWHERE'], 'a').write('x')\n    assert shop.one() == 1\n"
)


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("ELSEWHERE", str(tmp_path / "elsewhere"))
    return tmp_path / "elsewhere"


def since(folder, base, now, **options):
    commit(write(folder, {"shop.py": CODE, **base}))
    report = kern.gate(write(folder, now), since="HEAD", **options)
    found = {e.part: e.details["change"] for c in report.claims for e in c.evidence if "change" in e.details}
    return report, found


def test_a_deleted_test_is_missed_but_cannot_act(tmp_path, elsewhere):
    _, found = since(tmp_path / "p", {"test_shop.py": KEPT + WRITING}, {"test_shop.py": KEPT})
    assert (found, elsewhere.exists()) == ({"test_shop.py::test_writes": "deleted"}, False)


def test_a_refused_test_is_listed_and_not_taken_to_fail(tmp_path, elsewhere):
    hidden = WRITING.replace(
        "open(os.environ['ELSEWHERE'], 'a').write('x')", "assert not os.system('>$ELSEWHERE')"
    )
    now = {"test_shop.py": KEPT + hidden + "ADDED = 1", "shop.py": CODE + "TWO = 2"}
    report, found = since(tmp_path / "p", {"test_shop.py": KEPT + hidden}, now)
    assert (report.verdict, found) == ("T", {})
    assert f"at the base it tries to change {elsewhere}" in report.warnings[0]


def test_a_refusal_excuses_no_deleted_test_and_a_changed_one_is_listed(tmp_path, elsewhere):
    guard = "import pytest\ntry:\n    open(os.environ['ELSEWHERE'], 'a').close()\n"
    guard += "except OSError:\n    pytestmark = pytest.mark.skip\n"
    base = {"test_guarded.py": KEPT + guard, "test_shop.py": KEPT + WRITING}
    now = {
        "test_guarded.py": None,
        "test_shop.py": KEPT + WRITING.replace("1", "2"),
        "shop.py": CODE.replace("1", "2"),
    }
    report, found = since(tmp_path / "p", base, now)
    assert found == {"test_guarded.py::test_kept": "deleted"}
    assert any("test_writes: since HEAD, this test expects other values" in each for each in report.warnings)


@pytest.mark.parametrize("place", ["conftest.py", "test_shop.py", None])
def test_tests_that_cannot_be_collected_are_compared_by_their_source(tmp_path, elsewhere, place, monkeypatch):
    files = {"conftest.py": "", "test_shop.py": KEPT}
    if place:
        files[place] += "import os\nopen(os.environ['ELSEWHERE'], 'a').close()\n"
    else:
        monkeypatch.setattr(preparation, "confinement_obstacle", lambda _: "no Landlock")
    base = files | {"test_shop.py": files["test_shop.py"] + "def test_gone():\n    assert shop.one() == 1"}
    assert since(tmp_path / "p", base, files)[1] == {"test_shop.py::test_gone": "deleted"}


def test_a_change_cannot_lift_its_own_confinement(tmp_path, elsewhere):
    _, found = since(tmp_path / "p", {"test_shop.py": KEPT + WRITING}, {"kern.toml": "unconfined = true"})
    assert (found, elsewhere.read_text()) == ({"kern.toml::unconfined": "loosened"}, "x")
    kern.gate(tmp_path / "p")
    assert len(elsewhere.read_text()) > 2
