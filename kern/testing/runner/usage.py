"""A run of the tests that also says what each one used, and can leave some files out."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from kern.codec import decode
from kern.project.scratch import scratch_folder
from kern.testing.protocol.plans import UsageOrders
from kern.testing.runner.launch import Setup

Result = TypeVar("Result")
_ANY_TEST = ("", "*")
_NOTE = tuple[str, str, str]


class Usage:
    """Paths are absolute, and tests go by pytest's names."""

    def __init__(self, lines: list[bytes]) -> None:
        self._notes: dict[tuple[str, str], set[str]] = defaultdict(set)
        for kind, what, test in (decode(_NOTE, line) for line in lines if line.endswith(b"]\n")):
            self._notes[kind, test].add(what)
        self.environment = min(self._notes["environment", ""], default="")
        self.modules = self._notes["module", ""]
        self.written = self._notes["written", ""]
        self.left_out = [test for kind, test in self._notes if kind == "left_out"]
        self.touched = self._notes["touched", ""]  # Such as databases, which may have been written.
        self.ended = time.time()
        self._with_processes = [
            (min(self._times(kind, label)), min(self._times("ended", label), default=self.ended))
            for kind, label in self._notes
            if kind == "launched"
        ]

    def _times(self, kind: str, subject: str) -> set[float]:
        return set(map(float, self._notes.get((kind, subject), ())))

    def versions_read(self, path: str) -> set[float]:
        """Its modification times when tests read it, or 0 for absent. Not of what a test had just made."""
        return self._times("version", path)

    def had_a_process_at(self, moment: float) -> bool:
        return any(launched <= moment <= ended for launched, ended in self._with_processes)

    def read_by(self, test: str) -> set[str]:
        return {path for each in (test, *_ANY_TEST) for path in self._notes.get(("read", each), ())}

    def starts_a_process(self, test: str) -> bool:
        return any(("process", each) in self._notes for each in (test, *_ANY_TEST))


def noting_usage(
    run: Callable[[Setup], Result], setup: Setup, left_out: Collection[str] = ()
) -> tuple[Result, Usage]:
    with scratch_folder("kern-usage-") as scratch, open(f"{scratch}/log", "w+b") as log:
        result = run(replace(setup, usage=UsageOrders(log.name, sorted(left_out))))
        return result, Usage(log.readlines())
