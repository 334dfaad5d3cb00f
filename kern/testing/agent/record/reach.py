"""Which lines and functions of some files run."""

from __future__ import annotations

import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from types import CodeType, FrameType
from typing import Any

from ...protocol.records import FileReach
from ..roles import Roles
from ..statements import name_of, statements_in
from ..tracing import traced_by


class Reach:
    def __init__(self, roles: Roles, role: str) -> None:
        self._roles = roles
        self._role = role
        self.lines: dict[str, set[int]] = defaultdict(set)
        self.codes: dict[str, set[CodeType]] = defaultdict(set)

    def tracing(self) -> AbstractContextManager[None]:
        return traced_by(self._call)

    def _call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if self._roles.of_frame(frame) != self._role:
            return None
        if frame.f_code.co_filename.startswith("<"):
            return None
        file = frame.f_globals["__file__"]
        self.codes[file].add(frame.f_code)
        add = self.lines[file].add

        def line(frame: FrameType, _event: str, _argument: object) -> Any:
            add(frame.f_lineno)
            return line

        return line

    def include(self, other: Reach) -> None:
        for file in list(other.codes):
            self.lines[file] |= other.lines[file]
            self.codes[file] |= other.codes[file]

    def include_loaded(self) -> None:
        """Any line may have run in what was imported before tracing began, as a plugin of pytest is."""
        for file in (str(module.__file__) for module in self._roles.modules(self._role)):
            self.lines[file].update(statements_in(file))
            self.codes.setdefault(file, set())

    def by_file(self) -> dict[str, FileReach]:
        return {
            str(self._roles.original(file)): FileReach(
                sorted(filter(None, self.lines[file].copy())),
                sorted({(name_of(code), code.co_firstlineno) for code in codes.copy()}),
            )
            for file, codes in list(self.codes.items())
        }


class CallReach(Reach):
    """Functions but not lines. It is a profiler, for when coverage.py is Python's one tracer."""

    @contextmanager
    def tracing(self) -> Iterator[None]:
        earlier = sys.getprofile()
        threading.setprofile(self._profile)
        sys.setprofile(self._profile)
        try:
            yield
        finally:
            sys.setprofile(earlier)
            threading.setprofile(earlier)

    def _profile(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "call":
            self._call(frame, event, argument)
