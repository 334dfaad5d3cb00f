"""Working something out in a fork, so that whatever it changes or consumes stays as it was here."""

from __future__ import annotations

import io
import os
import signal
from collections.abc import Callable, Iterable
from contextlib import suppress

# Bound now, since tests patch these.
from os import _exit, close, fork, kill, pipe, read, waitpid, write
from pickle import Pickler, Unpickler
from typing import Any, NoReturn

from .objects import Undecided, has_identity, is_atom, reachable

_CPU_SECONDS, _SECONDS = 0.5, 10.0


class TooCostly(Undecided):
    pass


def in_fork(work: Callable[[], object], values: Iterable[object]) -> Any:
    """What `work` returns, in which all that `values` reach keeps its identity. Raises `Undecided`."""
    known: dict[int, Any] = {}
    with suppress(Undecided):
        known.update((id(each), each) for each in reachable(values))
    try:
        ours, theirs = pipe()
        child = fork()
    except OSError as problem:
        raise Undecided(f"no process could be started for it: {problem}") from None
    if not child:
        _answer(work, known, theirs)
    close(theirs)
    try:
        answer = b"".join(iter(lambda: read(ours, 1 << 16), b""))
    finally:
        close(ours)
        with suppress(OSError):
            kill(child, signal.SIGKILL)
            waitpid(child, 0)

    class Reader(Unpickler):
        def persistent_load(self, key: int) -> object:
            return known[key]

    try:
        is_done, value = Reader(io.BytesIO(answer)).load()
    except Exception:
        raise TooCostly("a condition took too long") from None
    if not is_done:
        raise Undecided(value)
    return value


def _answer(work: Callable[[], object], known: dict[int, Any], line: int) -> NoReturn:
    class Writer(Pickler):
        def persistent_id(self, value: object) -> int | None:
            if id(value) not in known and not is_atom(value) and has_identity(value):
                raise Undecided(f"`old` cannot keep the state of a {type(value).__name__}")
            return id(value) if id(value) in known else None

    try:
        for number, timer, seconds in (
            (signal.SIGPROF, signal.ITIMER_PROF, _CPU_SECONDS),
            (signal.SIGALRM, signal.ITIMER_REAL, _SECONDS),
        ):
            signal.signal(number, signal.SIG_DFL)
            signal.setitimer(timer, seconds)
        for each in known.values():
            if issubclass(type(each), io.IOBase):
                _reopen(each)
        try:
            Writer(answer := io.BytesIO()).dump((True, work()))
        except BaseException as problem:
            reason = str(problem) if isinstance(problem, Undecided) else f"it met {problem!r}"
            Writer(answer := io.BytesIO()).dump((False, reason))
        data = answer.getvalue()
        while data:
            data = data[write(line, data) :]
    finally:
        _exit(0)


def _reopen(stream: io.IOBase) -> None:
    """A fork shares its position in a file, so reading here would move it there."""
    with suppress(OSError, ValueError):
        position = os.lseek(descriptor := stream.fileno(), 0, os.SEEK_CUR)
        os.dup2(os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY), descriptor)
        os.lseek(descriptor, position, os.SEEK_SET)
