"""Whether the real code, too, leads a test to the check that an injected fault made it fail.

A check that only faulty code reaches, as after an early return or in a loop over nothing, says nothing of
the real code.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

import pytest

from ...protocol.records import Signal
from ..statements import Statement, statements_in
from .checks import repeats_its_condition

Place = tuple[str, range]
_STRAIGHT = (ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Assert)


def in_doubt(check: Signal, reached: Sequence[tuple[str, int]] = ()) -> list[Place]:
    """The statements on the way to `check` that a run might not reach, if it gets as far as `reached`."""
    path = [statements_in(file).get(line) for file, line in check.test_lines]
    if path and path[-1] and (path[-1].always_fails or repeats_its_condition(path[-1])):
        return []
    doubtful = (each for each in path if each and not each.is_certain)
    return [(each.path, each.lines) for each in doubtful if not any(_leads_to(*at, each) for at in reached)]


def _leads_to(file: str, line: int, goal: Statement) -> bool:
    """Whether that line is within `goal`, or only straight code in the same block lies between them."""
    start = statements_in(file).get(line)
    if file != goal.path or not start or line > getattr(goal.node, "end_lineno", 0):
        return False
    between = filter(None, map(statements_in(file).get, range(line, goal.lines.start)))
    indent = getattr(goal.node, "col_offset", None)
    return all(isinstance(each.node, _STRAIGHT) and each.node.col_offset == indent for each in between)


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
