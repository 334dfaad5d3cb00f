"""One line on the terminal that says what is taking long."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TextIO

from kern.report.terminal import printable

_QUIET_SECONDS, _TICK_SECONDS = 0.7, 0.2
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def progress_line(stream: TextIO) -> Iterator[Callable[[str], None] | None]:
    """Gives the function to tell each new stage to, or None if `stream` is no terminal."""
    if not stream.isatty():
        yield None
        return
    latest, finished, start = "", threading.Event(), monotonic()

    def update(stage: str) -> None:
        nonlocal latest
        latest = stage

    def tick() -> None:
        if finished.wait(_QUIET_SECONDS):
            return
        while not finished.wait(_TICK_SECONDS):
            line = f"{printable(latest)} ({monotonic() - start:.0f} s)"
            fitting = line[1 - shutil.get_terminal_size().columns :]
            print(_ERASE_LINE + fitting, end="", file=stream, flush=True)
        print(_ERASE_LINE, end="", file=stream, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield update
    finally:
        finished.set()
        ticker.join()
