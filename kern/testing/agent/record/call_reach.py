"""Which functions run, where coverage.py has Python's one place for a tracer."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from .reach import Reach


class CallReach(Reach):
    """As a profiler, which is told of calls but not of lines."""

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
