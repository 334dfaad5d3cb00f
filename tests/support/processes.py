"""Watching the processes that kern starts, through /proc."""

import os
import time
from pathlib import Path


def eventually(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.05)
    return None


def read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""


def children(pid):
    tasks = [path.name for path in Path(f"/proc/{pid}").glob("task/*")]
    return [child for task in tasks for child in read(pid, f"task/{task}/children").split()]


def solvers_under(pid):
    below = children(pid)
    if pid == os.getpid():  # Until it runs its own program, a child has the Z3 that other tests loaded here.
        below = [each for each in below if read(each, "cmdline") != read(pid, "cmdline")]
    return [each for each in below if "libz3" in read(each, "maps")] + [
        deeper for each in below for deeper in solvers_under(each)
    ]


def is_running(pid):
    return bool(read(pid, "cmdline"))
