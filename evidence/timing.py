"""Wall and CPU time of a command, with every process that it starts. Linux only."""

import ctypes
import os
import subprocess
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36


class Timed(NamedTuple):
    wall: float
    cpu: float
    output: str


def timed(command: list[str], folder: str, **variables: str) -> Timed:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # So that orphans are counted too.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables  # Caches on, as is usual.
    before, start = os.times(), monotonic()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    wall = monotonic() - start
    with suppress(ChildProcessError):
        while True:
            os.wait()
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Timed(wall, cpu, done.stdout)
