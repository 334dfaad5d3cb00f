"""What a call on made-up arguments may not do: take long, or change anything outside its process."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_FOR_A_CALL = 0.25
_SCRATCH = os.environ["HYPOTHESIS_STORAGE_DIRECTORY"]  # Hypothesis keeps caches there as it draws.
_EFFECTS = {
    *("os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.chmod", "os.chown", "os.truncate", "os.utime"),
    *("os.link", "os.symlink", "shutil.rmtree", "sqlite3.connect"),
    *("os.system", "os.exec", "os.fork", "os.posix_spawn", "os.kill", "os.killpg", "subprocess.Popen"),
    *("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"),
}


class TooSlow(BaseException):
    pass


class HasEffects(BaseException):
    pass


_stops: list[list[BaseException]] = []  # Of the guarded block in hand, if there is one.


def _stop(reason: BaseException) -> None:
    if _stops:
        _stops[-1].append(reason)
        raise reason


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" and event not in _EFFECTS:
        return
    if event == "open" and isinstance(arguments[0], int):  # It is open already.
        return
    if arguments and str(arguments[0]).startswith(_SCRATCH):
        return
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        _stop(HasEffects("writes to a file"))
    elif event in _EFFECTS:
        _stop(HasEffects(f"calls {event}"))


@contextmanager
def guarded(seconds: float = _SECONDS_FOR_A_CALL) -> Iterator[None]:
    """Raises `TooSlow` or `HasEffects`, even if the code inside has caught them."""
    stops: list[BaseException] = []
    signal.signal(signal.SIGPROF, lambda *_: _stop(TooSlow()))
    signal.setitimer(signal.ITIMER_PROF, seconds)  # CPU time, which a busy machine leaves alone.
    _stops.append(stops)
    try:
        yield
    finally:
        _stops.clear()
        signal.setitimer(signal.ITIMER_PROF, 0)
        if stops:
            raise stops[0]


sys.addaudithook(_audit)
