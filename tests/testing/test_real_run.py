"""The real run leaves what pytest alone would leave, and nothing else of the project's runs unconfined."""

import os
import py_compile
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path
from py_compile import PycInvalidationMode

import pytest

import kern
from kern.testing.runner import preparation

GOOD = "from shop import withdraw\ndef test_good(): assert withdraw(10, 3) == 7\n"


def test_files_are_flushed_and_threads_finish(project):
    conftest = """
        import atexit, pathlib, threading, zipfile
        LOG, ARCHIVE = open("log", "w"), zipfile.ZipFile("history.zip", "w")
        LOG.write("kept")
        ARCHIVE.writestr("entry", "kept")
        atexit.register(pathlib.Path("at_exit").write_text, "kept")
        def save():
            threading.main_thread().join()
            pathlib.Path("by_thread").write_text("kept")
        def pytest_sessionfinish(): threading.Thread(target=save).start()
    """
    folder = project({"conftest.py": conftest, "test_shop.py": GOOD})
    assert kern.test(folder=folder, probe=False)
    assert [(folder / name).read_text() for name in ("log", "at_exit", "by_thread")] == ["kept"] * 3
    with zipfile.ZipFile(folder / "history.zip") as archive:
        assert archive.read("entry") == b"kept"


@pytest.mark.parametrize(
    "hazard",
    [
        "os.register_at_fork(after_in_child=note)",
        "os.register_at_fork(before=note)",
        # A fork frees the locals of every other thread.
        """def hold(): local.held = Noting(); ready.set(); threading.Event().wait()
threading.Thread(target=hold, daemon=True).start(); ready.wait()""",
        # Garbage that the next collection frees.
        """def pytest_collection_finish():
    gc.collect(); cycle = Noting(); cycle.me = cycle; gc.set_threshold(3000)""",
    ],
    ids=["hook in the child", "hook in the parent", "thread", "garbage"],
)
def test_the_probes_fork_runs_nothing_of_the_projects_unconfined(project, hazard):
    conftest = f"""import gc, os, threading
local, ready = threading.local(), threading.Event()
first, trace = os.getpid(), os.path.abspath(__file__ + ".log")
def note(open=open):
    with open(trace, "a") as stream: stream.write("ran")
class Noting:
    def __del__(self, getpid=os.getpid, first=first):
        if getpid() != first: note()
{hazard}"""
    folder = project({"conftest.py": conftest, "test_shop.py": GOOD})
    [claim] = kern.test(folder=folder).claims
    assert claim.evidence[0].details["probe"]["finding"] == "noticed"
    assert not (folder / "conftest.py.log").exists()


def test_an_experiments_interpreter_is_confined_while_it_starts(project, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    noting = f"import os; os.system('echo started >> {tmp_path}/starts')"
    [packages] = tmp_path.glob("lib/*/site-packages")
    (packages / "project.pth").write_text(f"{sysconfig.get_path('purelib')}\n{noting}\n")
    folder = project({"shop.py": "def withdraw(a, b): return a - b", "test_shop.py": GOOD})
    kern.test(folder=folder, python=tmp_path, probe=False)
    once = (tmp_path / "starts").read_text()
    assert kern.mutate(folder=folder, python=tmp_path)
    assert (tmp_path / "starts").read_text() == 2 * once


@pytest.mark.parametrize(("options", "verdict"), [("-k good", "N"), ("--tb short -p no:cacheprovider", "T")])
def test_the_environment_cannot_hide_tests_from_the_gate(project, monkeypatch, options, verdict):
    monkeypatch.setenv("PYTEST_ADDOPTS", options)
    assert kern.gate(project({"test_shop.py": GOOD}), jobs=1).verdict == verdict


def test_stale_bytecode_is_dropped_behind_a_link_and_in_a_named_sibling(project, tmp_path):
    folder, compiled = project({}), []
    for name in ("linked", "sibling"):
        (tmp_path / name).mkdir()
        (source := tmp_path / name / "module.py").write_text("X = 1")
        compiled.append(Path(py_compile.compile(source, invalidation_mode=PycInvalidationMode.TIMESTAMP)))
        os.utime(compiled[-1], (1, 1))
    (folder / "lib").symlink_to(tmp_path / "linked")
    (tmp_path / "linked" / "loop").symlink_to(folder)
    preparation.prepare([], folder, None, [tmp_path / "sibling"], 60, 4096, 1, None)
    assert not any(map(Path.exists, compiled))
