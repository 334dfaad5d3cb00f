"""What --fast skips, and that it hides no failure."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.projects import write

TESTS = """
    import contextlib, os, subprocess, pytest
    from concurrent.futures import ThreadPoolExecutor
    from hypothesis import example, given, strategies as st

    def start(): return subprocess.run(["touch", "started"])

    @pytest.fixture(scope="module")
    def shared():
        with contextlib.suppress(BaseException): return start()

    def test_SKIPPED_process(): start()
    def test_SKIPPED_fork(): os.fork()
    def test_SKIPPED_thread(): assert not ThreadPoolExecutor().submit(start).exception()
    def test_SKIPPED_first_use(shared): assert shared
    def test_SKIPPED_second_use(shared): assert shared
    @pytest.mark.slow
    def test_SKIPPED_slow(): pass
    @given(st.integers())
    def test_SKIPPED_drawn(n): pass
    @given(st.integers())
    @example(1)
    def test_FAILED_example(n): assert n != 1
    def test_FAILED_plain(): assert False
    def test_PASSED_plain(): pass
"""


def test_each_kind_of_test(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    command = [sys.executable, "-m", "pytest", "-v", "-p", "tests.support.fast", "--fast"]
    done = subprocess.run(command, cwd=write(tmp_path, {"test_a.py": TESTS}), capture_output=True, text=True)
    found = re.findall(r"^test_a.py::test_([A-Z]+)_\w+ ([A-Z]+)", done.stdout, re.MULTILINE)
    assert len(found) == TESTS.count("def test_"), done.stdout
    assert all(meant == outcome for meant, outcome in found), done.stdout
    assert not (tmp_path / "started").exists()
