"""Making a check fail on the real code, to see whether the test does."""

from __future__ import annotations

import sys
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from types import FrameType
from typing import Any

import pytest

from ....codec import Message
from ..statements import statements_at
from .checks import may_check


class Forcing(Message):
    """A check's failure, and where to raise it."""

    check: tuple[str, int]
    line: int  # The check's own, or for one that never runs, a line under the same handlers.
    is_assertion: bool  # Otherwise it fails as `pytest.fail` does.


class Forcer:
    """Makes a check fail each time that it is reached."""

    def __init__(self, forcing: Forcing, lines: Mapping[str, Collection[int]]) -> None:
        self._forcing, self._lines = forcing, lines
        self._place = statements_at(forcing.check[0], forcing.line)[0]
        self.has_forced = False
        self.has_other_check = False  # One that only the failure leads to.

    @contextmanager
    def tracing(self) -> Iterator[None]:
        for module in (threading, sys):
            module.settrace(self._trace)
            module.setprofile(self._resume)
        try:
            yield
        finally:
            for module in (threading, sys):
                module.setprofile(None)
                module.settrace(None)

    def _resume(self, frame: FrameType | None, _event: str, _argument: object) -> None:
        """Python turns off a tracer that raises."""
        if sys.gettrace() is None:
            sys.settrace(self._trace)
            while frame:
                frame.f_trace, frame = self._trace, frame.f_back

    def _trace(self, frame: FrameType, event: str, _argument: object) -> Any:
        file, line = frame.f_globals.get("__file__", ""), frame.f_lineno
        if file not in self._lines:
            return None
        if event == "line" and file == self._place.path and line in self._place.lines:
            self.has_forced = True
            raise AssertionError if self._forcing.is_assertion else pytest.fail.Exception()
        if event == "line" and line not in self._lines[file]:
            self.has_other_check |= any(may_check(each) for each in statements_at(file, line))
        return self._trace
