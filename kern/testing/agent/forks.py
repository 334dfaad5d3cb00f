"""Doing work in a copy of this process, which may hang or die."""

from __future__ import annotations

import os
import random
import select
import signal
import traceback
import warnings
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any, Union, get_args

from ...codec import decode
from ..protocol.events import Allow, Broken
from .channel import Channel

Tell = Callable[..., None]  # Sends its arguments.
_exit = os._exit  # Bound now, since tests patch it.


class Lost(Exception):
    """The copy died, or overran its time."""

    def __init__(self, is_late: bool) -> None:
        self.is_late = is_late


class AgentFault(Exception):
    """A fault of kern's own, in the copy."""


def fork() -> int:
    state = random.getstate()  # Python reseeds in a child, but a test module may have set a seed.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About threads, which the copy does without.
        process = os.fork()
    if process == 0:
        random.setstate(state)
    return process


def in_fork(work: Callable[[Tell], None], kind: Any, seconds: float) -> Generator[Any, None, None]:
    """The messages of that `kind` which `work` tells. Each must come within `seconds`, or as it `Allow`s."""
    ours, theirs = os.pipe()
    if (process := fork()) == 0:
        _serve(work, Channel(theirs))
    os.close(theirs)
    try:
        waiting, pending, expected = select.poll(), b"", Union[kind, Allow, Broken, None]
        waiting.register(ours)
        while waiting.poll(min(seconds, 86_400) * 1000):
            if not (chunk := os.read(ours, 1 << 16)):
                raise Lost(is_late=False)
            *lines, pending = (pending + chunk).split(b"\n")
            for line in lines:
                if (message := decode(expected, line)) is None:
                    return
                if isinstance(message, Broken):
                    raise AgentFault(message.traceback)
                if isinstance(message, Allow):
                    seconds = message.seconds
                if not isinstance(message, Allow) or Allow in get_args(kind):
                    yield message
        raise Lost(is_late=True)
    finally:
        os.close(ours)
        with suppress(OSError):
            os.kill(process, signal.SIGKILL)
            os.waitpid(process, 0)


def _serve(work: Callable[[Tell], None], channel: Channel) -> None:
    try:
        work(channel.send)
        channel.send(None)
    except Exception:
        channel.send(Broken(traceback.format_exc()))
    finally:
        _exit(0)
