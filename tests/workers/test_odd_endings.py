"""Exit 1 means refuted, and nothing else."""

import os
import signal
import subprocess
import sys

import pytest

from kern.frontends import cli, start
from tests.support.contracts import HOLDS

PROVE = [sys.executable, "-m", "kern", "prove", "--no-cache"]


def test_closed_streams_change_no_verdict(tmp_path):
    (tmp_path / "spec.smt2").write_text(HOLDS)
    ended = subprocess.run([*PROVE, tmp_path], preexec_fn=lambda: os.closerange(0, 3), check=False)
    assert ended.returncode == 0


def test_ctrl_c_ends_the_wait_for_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "spec.smt2")
    with (
        subprocess.Popen(
            [*PROVE, pipe], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        ) as kern,
        pipe.open("w"),
    ):
        kern.send_signal(signal.SIGINT)
        assert kern.wait(30) == 130


@pytest.mark.parametrize("interrupted", ["main", "run"])
def test_ctrl_c_outside_the_work_is_130_too(monkeypatch, interrupted):
    monkeypatch.setattr(cli, interrupted, lambda *_, **__: signal.default_int_handler(signal.SIGINT, None))
    monkeypatch.setattr(start.gc, "freeze", lambda: None)
    monkeypatch.setattr(sys, "argv", ["kern", "gate"])
    with pytest.raises(SystemExit, match="130"):
        start.main()
