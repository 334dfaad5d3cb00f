"""How long a call on made-up arguments may take."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class TooSlow(BaseException):
    pass


@contextmanager
def guarded(seconds: float = 0.25) -> Iterator[None]:
    """Raises `TooSlow`, even if the code inside has caught it."""
    is_late = False

    def stop(*_: object) -> None:
        nonlocal is_late
        is_late = True
        raise TooSlow

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)  # CPU time, which a busy machine leaves alone.
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        if is_late:
            raise TooSlow
