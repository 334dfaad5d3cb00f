"""Whether the real code, too, leads a test to the check that an injected fault made it fail.

A check that only faulty code reaches, as after an early return or in a loop over nothing, says nothing of
the real code.
"""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from types import FrameType
from typing import Any

import pytest

from ...protocol.records import Signal
from ..statements import statements_in

Place = tuple[str, range]


def in_doubt(check: Signal) -> list[Place]:
    """The statements on the way to `check` that a run might not reach."""
    path = [(file, statements_in(file).get(line)) for file, line in check.test_lines]
    if path and path[-1][1] and path[-1][1].always_fails:
        return []
    return [(file, each.lines) for file, each in path if each and not each.is_certain]


def live_check(faults: list[Signal], executed: Mapping[str, Collection[int]]) -> Signal | None:
    for check in (each for each in faults if each.is_check):
        if all(not set(lines).isdisjoint(executed.get(file, ())) for file, lines in in_doubt(check)):
            return check
    return None


class PlaceTracer:
    """Traces a run only until it has reached `places`, and then ends the test, if `may_end_it`."""

    def __init__(self, places: list[Place], may_end_it: bool) -> None:
        self.unreached = set(places)
        self._files = {file for file, _ in places}
        self._may_end_it = may_end_it

    @contextmanager
    def tracing(self) -> Iterator[None]:
        earlier = sys.gettrace()
        sys.settrace(self._call if self.unreached else None)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def _call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        return self._line if frame.f_globals.get("__file__") in self._files else None

    def _line(self, frame: FrameType, event: str, _argument: object) -> Any:
        file, line = frame.f_globals["__file__"], frame.f_lineno
        if event == "line" and (
            here := {each for each in self.unreached if line in each[1] and file == each[0]}
        ):
            self.unreached -= here
            if not self.unreached:
                sys.settrace(None)
                if self._may_end_it:
                    pytest.skip()
        return self._line
