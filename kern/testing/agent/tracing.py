"""Tracing this thread, and those that start meanwhile."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def traced_by(on_call: Callable[[FrameType, str, object], Any]) -> Iterator[None]:
    earlier = sys.gettrace()
    threading.settrace(on_call)
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(earlier)
        threading.settrace(earlier)
