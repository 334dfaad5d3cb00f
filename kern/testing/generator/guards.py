"""How much time and memory a call on made-up arguments may take."""

from __future__ import annotations

import os
import random
import resource
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import process_time
from types import FrameType

LONGEST_SECONDS = 2.0  # For a call that waits, or seems to be stuck.
_TICK_SECONDS = 0.04
_IDLE_SECONDS = 0.001  # A process that used less in a tick was waiting.
_SPARE_BYTES = 256 << 20


class TooSlow(BaseException):
    def __init__(self, is_suspect: bool) -> None:
        self.is_suspect = is_suspect


@contextmanager
def guarded(
    seconds: float = 0.25, is_suspect: Callable[[FrameType | None], bool] = lambda _: False
) -> Iterator[None]:
    """Raises `TooSlow`, even if the code inside has caught it. `seconds` are of CPU, which load leaves alone.

    `is_suspect` is asked at each tick whether the call may never end, and if so it gets longer.
    """
    spent, waited, mark = 0.0, 0.0, process_time()
    stops: list[TooSlow] = []

    def tick(_number: int, frame: FrameType | None) -> None:
        nonlocal spent, waited, mark
        used = process_time() - mark
        spent, waited = spent + used, waited + (_TICK_SECONDS if used < _IDLE_SECONDS else 0)
        suspected = is_suspect(frame)
        mark = process_time()
        signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS)
        if (spent > seconds and not suspected) or spent + waited > max(seconds, LONGEST_SECONDS):
            stops.append(TooSlow(suspected))
            raise stops[0]

    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        if stops:
            raise stops[0]


def settle_in() -> None:
    """Makes a fork quiet, gives it random numbers of its own, and bounds what one call can take."""
    random.seed()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    sys.stdout = sys.stderr = open(os.devnull, "w", errors="backslashreplace")  # noqa: SIM115
    with suppress(OSError, ValueError):
        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (min(soft, used + _SPARE_BYTES), hard))
