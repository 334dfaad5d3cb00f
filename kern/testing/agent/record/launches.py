"""When the tests had other processes running, whose writes to files no audit hook can see."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable
from itertools import count
from types import FrameType
from typing import Any


class Launches:
    def __init__(self, note: Callable[[str, str], None]) -> None:
        """`note` is told "launched" or "ended", and a label for the process."""
        self._note = note
        self._labels = map(f"{os.getpid()} {{}}".format, count())
        self._awaited: dict[int, str] = {}  # By the identity of their `Popen`.
        self._of_this_test: list[str] = []
        # No audit event says that a process has ended. `wait` and `poll` both call this once it has.
        if (reap := getattr(subprocess.Popen, "_handle_exitstatus", None)) is not None:

            def reaping(process: object, *arguments: Any, **options: Any) -> None:
                reap(process, *arguments, **options)
                if label := self._awaited.pop(id(process), None):
                    note("ended", label)

            subprocess.Popen._handle_exitstatus = reaping  # type: ignore[attr-defined]

    def add(self, event: str, caller: FrameType, may_outlive_the_test: bool) -> None:
        is_popen = event == "subprocess.Popen"
        is_noted = not is_popen and caller.f_globals.get("__name__") == "subprocess"
        if is_noted or str(caller.f_globals.get("__name__")).startswith("_kern."):
            return
        self._note("launched", label := next(self._labels))
        if is_popen:
            self._awaited[id(caller.f_locals.get("self"))] = label
        if event == "os.system" or not may_outlive_the_test:
            self._of_this_test.append(label)

    def end_test(self) -> None:
        while self._of_this_test:
            self._note("ended", self._of_this_test.pop())
