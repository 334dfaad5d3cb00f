import pytest

import kern
from tests.support.projects import by_name, commit, write


def tier(name, least, above=""):
    return f"{above}\ndef {name}(n: int) -> int:\n    return 10 if n {least} else 0\n"


def standings(report):
    return {each["name"].partition("::")[2]: each["standing"] for each in report.details.get("changes", ())}


def flags(report):
    return {e.part: e.details["change"] for c in report.claims for e in c.evidence if "change" in e.details}


EDITED = ("missed", "checked", "refused", "meant")
RATES = "RATES = {'FR': %d}\ndef tax(n: int) -> int:\n    return n * RATES['FR']\n"
RATES += "def gross(n: int) -> int:\n    return n + tax(n)\n"
PROMISE = "# @kern:ensures n != 50 or result == 0"
USER = "# @kern:ensures result == helper(n)\ndef user(n: int) -> int:\n    return helper(n)\n"
ABOUT = "__version__ = %r\ndef version(): return __version__\ndef _pad(n: int%s) -> int: return n"
TESTS = """
import os
from shop import *

def test_both():
    assert (missed(70), checked(70), gross(0), same(1)) == (10, 10, 0, 0)
"""
BEFORE = {
    "shop.py": "".join(tier(each, ">= 50") for each in (*EDITED, "same", "promised", "widened")) + RATES % 2,
    "helped.py": tier("helper", ">= 50") + USER,
    "about.py": ABOUT % ("1.0", " = 0"),
    "test_shop.py": TESTS,
    "kern.toml": 'no-generated-tests = ["*"]\n[[acknowledged]]\nclaim = "shop.py::meant"\nreason = "agreed"',
}
AFTER = {
    "shop.py": "".join(tier(each, "> 50") for each in EDITED)
    + tier("same", "> 49")
    + tier("promised", "> 50", PROMISE)
    + tier("widened", "> least").replace("n: int", "n: int, least: int = 50")
    + RATES % 20
    + tier("refund", "> 1")
    + tier("fresh", "> 7")
    + "def later():\n    raise NotImplementedError\n",
    "helped.py": tier("helper", "> 49") + USER,
    "about.py": ABOUT % ("1.1", ""),
    # The base has no `fresh`, so none of these could be collected there.
    "test_new.py": """
        import about, os
        from shop import checked, fresh, missed, refused, widened

        def test_fifty():
            assert (missed(70), checked(50), fresh(about._pad(100))) == (10, 0, 10)

        def test_new_parameter():
            assert widened(5, least=4) == 10

        def test_writes():
            open(os.environ["ELSEWHERE"], "w").close()
            assert refused(70) == 10
    """,
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("project"), BEFORE)
    commit(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ELSEWHERE", str(tmp_path_factory.mktemp("elsewhere") / "file"))
        yield folder, kern.gate(write(folder, AFTER), since="HEAD", probe=False, jobs=1)


def test_each_change_stands_by_what_measured_it(project):
    assert standings(project[1]) == {
        "missed": "unnoticed",
        "widened": "unnoticed",
        "RATES": "unnoticed",
        "meant": "unnoticed",
        "refund": "unmeasured",
        "refused": "unjudged",
        "checked": "noticed",
        "promised": "noticed",
        "fresh": "tested",
        "later": "exempt",
        "__version__": "exempt",
        "_pad": "tested",
        "same": "same",
        "helper": "same",
    }


def test_only_what_nothing_measured_blocks(project):
    blocking = {each.name for each in project[1].claims if not each.verdict and not each.waiver}
    assert blocking == {f"shop.py::{each}" for each in ("missed", "widened", "RATES", "refund")}
    assert by_name(project[1])["shop.py::meant"].waiver == "agreed"
    assert by_name(project[1])["shop.py::same"].evidence[0].details["proof"]["trusted"] == 0


def test_a_change_is_shown_where_it_is_made(project):
    changes = {each["name"]: each for each in project[1].details["changes"]}
    [flag] = by_name(project[1])["shop.py::missed"].evidence
    assert (flag.owner, *map(flag.details.get, ("line", "before", "after"))) == ("test", 2, "10", "0")
    assert [each["name"] for each in changes["shop.py::RATES"]["callers"]] == [
        "shop.py::tax",
        "shop.py::gross",
    ]
    assert "test_new.py::test_fifty" in changes["shop.py::checked"]["message"]
    assert {"(n >= 7)", "8", "1"} == {e["new"] for e in changes["shop.py::fresh"]["mutants"]["survivors"]}


def test_the_offered_tests_clear_their_changes(project):
    folder, report = project
    offered = [e.details["pytest"] for c in report.claims for e in c.evidence if "pytest" in e.details]
    write(folder, {"test_shop.py": "\n".join([TESTS, *offered])})
    assert flags(kern.gate(folder, since="HEAD", probe=False, jobs=1)) == {"shop.py::refund": "unmeasured"}


def test_a_moved_function_is_one_change_and_a_test_that_needs_another_does_not_notice_it(tmp_path):
    user = "def user(n: int) -> int:\n    return moved(n)\n"
    tests = """
        from shop import user
        ready = []
        def test_first(): ready.append(70)
        def test_second(): assert user(ready[0]) == 10
    """
    commit(write(tmp_path, {"shop.py": tier("moved", ">= 50") + user, "test_shop.py": tests}))
    write(tmp_path, {"shop.py": f"from tiers import moved\n{user}", "tiers.py": tier("moved", "> 50")})
    report = kern.gate(tmp_path, since="HEAD", probe=False, jobs=1)
    assert flags(report) == {"tiers.py::moved": "unnoticed"}


def test_what_a_subprocess_runs_is_measured(tmp_path):
    test = """
        import subprocess, sys
        def test_program():
            assert subprocess.check_output([sys.executable, "-c", "import shop; print(%s)"]) == b"0\\n"
    """
    commit(write(tmp_path, {"shop.py": tier("old", ">= 50")}))
    now = tier("old", "> 50") + tier("run", "> 1") + tier("idle", "> 2")
    write(tmp_path, {"shop.py": now, "test_shop.py": test % "shop.old(50) + shop.run(0)"})
    write(
        tmp_path, {"conftest.py": "import os\nos.system('git describe --dirty')"}
    )  # As pytest-benchmark does.
    report = kern.gate(tmp_path, since="HEAD", probe=False, jobs=1)
    assert standings(report) == {"old": "noticed", "run": "tested", "idle": "unmeasured"}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("compare = false", "compare = false", {}),
        ("", "compare = false", {"kern.toml::compare": "loosened"}),
        ("", "exclude = ['shop.py']", {"kern.toml::exclude": "loosened"}),
    ],
)
def test_a_change_cannot_turn_off_its_own_comparison(tmp_path, before, after, expected):
    commit(write(tmp_path, {"shop.py": "", "kern.toml": before}))
    write(tmp_path, {"shop.py": tier("refund", "> 1"), "kern.toml": after})
    assert flags(kern.gate(tmp_path, since="HEAD", probe=False, jobs=1)) == expected


def test_what_was_only_annotated_needs_no_test_unless_it_hides_a_changed_constant(tmp_path):
    code = """
        import warnings
        STEP = {}
        def alias(a):
            warnings.warn("old"{})
            return a.go()
        def stepped(a{}): return a.walk(STEP)
        def inner(n: int): return {}
        def outer(n: int){}: return inner(n)
        def asserted(n: int | None):
            {}
            return n + 1
    """
    commit(write(tmp_path, {"shop.py": code.format(1, "", "", 1, "", "")}))
    now = code.format(2, ", stacklevel=2", ": 'Walker'", 2, " -> int", "assert n is not None")
    write(tmp_path, {"shop.py": now, "test_shop.py": "import shop\ndef test(): assert shop.asserted(1) == 2"})
    assert standings(kern.gate(tmp_path, since="HEAD", probe=False, jobs=1)) == {
        "alias": "exempt",
        "stepped": "unmeasured",
        "inner": "unnoticed",
        "outer": "covered",
        "asserted": "tested",
    }
