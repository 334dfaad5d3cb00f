import subprocess
import sys

import pytest

from kern.testing.runner.launch import confinement_obstacle

BEGIN = """
import os, sys
from threading import Event, Thread
from kern.workers.confinement import entry, landlock, monitor, seccomp
{}
entry.main(sys.argv[1])
"""


def test_it_passes_here():
    assert confinement_obstacle(sys.executable) == ""


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("landlock.version = lambda: 1", "Linux 5.19"),
        ("landlock.restrict = lambda _: None", "could still write to a file"),
        ("entry.WATCHED = ()", "could still change a mode"),
        ("monitor.announce = lambda *_: None", "went unheard"),
        ("entry.confine(sys.argv[1], [1, 2]); sys.argv[1] = os.environ['TMPDIR']", "seccomp"),
        (
            "os.register_at_fork(after_in_child=Thread(target=Event().wait, daemon=True).start)",
            "starts a thread",
        ),
    ],
)
def test_it_finds_each_guard_missing(fault, said, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", BEGIN.format(fault), tmp_path], capture_output=True, text=True
    )
    assert (done.returncode, said in done.stderr) == (1, True), done.stderr
