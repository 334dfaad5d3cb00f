import os

import pytest

import kern
from kern.project.ledger import LOCATION
from tests.support.projects import by_name, write


def flaky(module):
    return f"""
        import os
        from {module} import one

        def test_it():
            assert one() == int(os.environ["LUCK"])
    """


FILES = {
    **{f"{name}.py": "def one():\n    return 1" for name in ("commented", "fixed")},
    **{f"test_{name}.py": flaky(name) for name in ("commented", "fixed")},
    "other.py": "def one():\n    return 1",
    "expected.txt": "0",
    "late.txt": "1",
    "plugin.py": "VALUE = 0",
    "tool.py": "print(0)",
    "test_rest.py": """
        import importlib, os, pathlib, subprocess, sys, pytest
        from other import one

        def test_data():
            assert one() == int(pathlib.Path("expected.txt").read_text())

        def test_late_data():
            assert one() == int(os.environ["LUCK"])
            assert pathlib.Path("late.txt").read_text() == "1"

        def test_loaded_by_name():
            assert importlib.import_module("plugin").VALUE == 1

        def test_other_process():
            assert subprocess.check_output([sys.executable, "-S", "tool.py"]).strip() == b"1"

        def test_counter():
            counter = pathlib.Path("counter")
            runs = counter.read_text() if counter.exists() else ""
            counter.write_text(runs + "x")
            assert one() == min(1, len(runs))

        def test_crash():
            assert {1: "found"}[one() * int(os.environ["LUCK"])] == "found" and one() == 1

        def test_lacking_a_setting():
            expected = {"1": 1}[os.environ["LUCK"]]
            assert one() == expected

        def test_was_green():
            if os.environ["LUCK"] == "1":
                pytest.importorskip("absent_module", exc_type=ImportError)
            assert one() == 1
    """,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("flaky"), FILES)


@pytest.fixture(scope="module")
def runs(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LUCK", "0")
        first = by_name(kern.gate(folder))
        edits = {
            "commented.py": "# Fixed!\ndef one( ):\n\n    return (1)",
            "fixed.py": "def one():\n    return 2 - 1",
            "expected.txt": "1",
            "late.txt": "1",  # As a fresh checkout would write it.
            "tool.py": "print(1)",
            "unrelated.py": "X = 1",
        }
        patch.setenv("LUCK", "1")
        second = by_name(kern.gate(write(folder, edits)))
        patch.setenv("LUCK", "0")
        return first, second, by_name(kern.gate(folder))


@pytest.mark.parametrize(
    ("name", "verdicts"),
    [
        ("test_commented.py::test_it", "FBB"),
        ("test_fixed.py::test_it", "FTB"),
        ("test_rest.py::test_data", "FTT"),
        ("test_rest.py::test_late_data", "FBB"),
        ("test_rest.py::test_other_process", "FTT"),
        ("test_rest.py::test_counter", "FBB"),
        ("test_rest.py::test_crash", "NBN"),
        ("test_rest.py::test_lacking_a_setting", "NTN"),
        ("test_rest.py::test_was_green", "TNT"),
    ],
)
def test_a_rerun_keeps_doubt_and_a_real_fix_starts_clean(runs, name, verdicts):
    assert "".join(run[name].verdict for run in runs) == verdicts


def test_a_module_that_no_import_names_is_part_of_the_code(runs, folder):
    [entry] = kern.log("test_rest.py::test_loaded_by_name", folder=folder)
    assert ("plugin.py" in entry["inputs"], entry["times"]) == (True, 3)


def test_a_damaged_ledger_makes_a_green_run_n(tmp_path):
    proved = "(declare-const x Int)(assert (not (= x x)))(check-sat)"
    report = kern.gate(write(tmp_path, {"a.smt2": proved, LOCATION: "not a database " * 99}))
    assert [each.verdict for each in report.claims] == ["T", "N"]
    assert "is damaged" in report.claims[1].evidence[0].message
    with pytest.raises(OSError, match="is damaged"):
        kern.log(folder=tmp_path)


def test_a_read_only_folder_can_be_t_and_its_ledger_still_counts(tmp_path, monkeypatch):
    test = "import os, a\ndef test_it():\n    assert a.one() == int(os.environ['WANTED'])"
    write(tmp_path, {"a.py": "def one():\n    return 1", "test_a.py": test})
    monkeypatch.setenv("WANTED", "2")
    assert kern.gate(tmp_path).verdict == "F"
    monkeypatch.setenv("WANTED", "1")
    may = os.access  # A mode would not stop root.
    monkeypatch.setattr(os, "access", lambda path, mode, **how: mode != os.W_OK and may(path, mode, **how))
    assert kern.gate(tmp_path).verdict == "B"
    (tmp_path / LOCATION).unlink()
    report = kern.gate(tmp_path)
    assert (report.verdict, (tmp_path / LOCATION).exists()) == ("T", False)
    assert "read-only" in report.warnings[0]
