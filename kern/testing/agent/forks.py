"""Doing work in a copy of this process, which may hang or die."""

from __future__ import annotations

import json
import os
import random
import select
import signal
import traceback
import warnings
from collections.abc import Callable, Generator
from contextlib import suppress

from .channel import Message, send

Tell = Callable[[Message], None]
_exit, _getpid = os._exit, os.getpid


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


def in_fork(work: Callable[[Tell], None], seconds: float) -> Generator[Message, None, None]:
    """What `work` tells. Each message must come within `seconds`, or the `allow` of the one before."""
    ours, theirs = os.pipe()
    if (process := fork()) == 0:
        _serve(work, theirs)
    os.close(theirs)
    try:
        waiting, pending = select.poll(), b""
        waiting.register(ours)
        while waiting.poll(min(seconds, 86_400) * 1000):
            if not (chunk := os.read(ours, 1 << 16)):
                raise Lost(is_late=False)
            *lines, pending = (pending + chunk).split(b"\n")
            for message in map(json.loads, lines):
                if "agent_fault" in message:
                    raise AgentFault(message["agent_fault"])
                if "is_last" in message:
                    return
                seconds = message.get("allow", seconds)
                yield message
        raise Lost(is_late=True)
    finally:
        os.close(ours)
        with suppress(OSError):
            os.kill(process, signal.SIGKILL)
            os.waitpid(process, 0)


def _serve(work: Callable[[Tell], None], descriptor: int) -> None:
    process = _getpid()

    def tell(message: Message) -> None:
        if _getpid() != process:  # A test forked, and its child ran on.
            _exit(0)
        send(descriptor, message)

    try:
        work(tell)
        tell({"is_last": True})
    except Exception:
        tell({"agent_fault": traceback.format_exc()})
    finally:
        _exit(0)
