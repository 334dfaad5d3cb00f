import os
import sys
import threading

import pytest

import kern
from kern.gate.history import History
from kern.gate.inventory import Inventory
from kern.project.configuration import Configuration
from kern.project.tree import Tree
from tests.support.projects import by_name, write

TESTS = """
    import importlib, os, pathlib, sqlite3, subprocess, sys
    from one import one

    def read(name):
        return int(pathlib.Path(name).read_text())

    def python(*words):
        return subprocess.check_output([sys.executable, "-S", *words])

    def test_broken():
        assert one() == read("broken.txt")

    def test_fixed():
        assert one() == read("fixed.txt")

    def test_deleted():
        assert one() == read("deleted.txt")

    def test_loaded():
        assert one() == importlib.import_module("plugin").VALUE

    def test_read_by_a_process():
        assert one() == int(subprocess.check_output(["cat", "given.txt"]))

    def test_written_by_a_process():
        before = read("count.txt")
        python("-c", f"open('count.txt', 'w').write('{before + 1}')")
        assert read("count.txt") - before == one()

    def test_database():
        pathlib.Path("rows.db").read_bytes()
        with sqlite3.connect("rows.db") as database:
            database.execute("CREATE TABLE IF NOT EXISTS rows (n)")
            assert database.execute("INSERT INTO rows VALUES (1)").rowcount == one()

    def test_broken_before_it_is_read():
        if pipe := os.environ.get("PIPE"):
            try:
                os.close(os.open(pipe + ".editing", os.O_CREAT | os.O_EXCL))  # Only in the real run.
                pathlib.Path(pipe).read_text()
            except OSError:
                pass
        assert one() == read("late.txt")
"""
FILES = {"one.py": "def one():\n    return 1", "test_one.py": TESTS, "plugin.py": "VALUE = 1", "rows.db": ""}
FILES |= {f"{name}.txt": "1" for name in ("broken", "deleted", "given", "count", "late")} | {"fixed.txt": "2"}
EDITS = {f"{name}.txt": "2" for name in ("broken", "given", "late")}
EDITS |= {"fixed.txt": "1", "deleted.txt": None, "plugin.py": "VALUE = 2"}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One with edits made from outside while its last test waits, and one after all is put right."""
    folder = write(tmp_path_factory.mktemp("edited"), FILES)
    os.mkfifo(pipe := tmp_path_factory.mktemp("signal") / "pipe")

    def edit():
        with pipe.open("w"):
            write(folder, EDITS)

    threading.Thread(target=edit, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIPE", str(pipe))
        first = by_name(kern.gate(folder))
    repairs = {name: FILES[name] for name in EDITS if name != "fixed.txt"}
    return first, kern.gate(write(folder, repairs))


def test_each_file_that_changed_after_a_test_used_it_is_n_and_what_tests_write_is_not(runs):
    unsettled = {name: claim.verdict for name, claim in runs[0].items() if "::" not in name}
    assert unsettled == dict.fromkeys(EDITS.keys() - {"late.txt"}, "N")


def test_the_run_after_the_repairs_starts_clean(runs):
    failed = {name.partition("::")[2] for name, claim in runs[0].items() if claim.verdict == "F"}
    assert failed == {"test_fixed", "test_broken_before_it_is_read"}
    assert runs[1].verdict == "T"


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="the digest is of ast.dump, which changed in 3.13")
def test_markers_have_the_digest_that_ledgers_of_format_1_hold(tmp_path):
    def digest(*markers):
        text = "".join(f"# @kern:{each}\n" for each in markers) + "def f(n):\n    return n"
        history = History.__new__(History)
        history._inventory = Inventory(Tree(str(write(tmp_path, {"a.py": text}))), Configuration())
        return history._markers_in("a.py")

    assert digest("requires n > 0", "ensures result == n") == "8ff1cb5711b5c5272f127668fd124fd2"
    assert len({digest(f"raises {each}") for each in ("KeyError", "OSError", "OSError if True")}) == 3
