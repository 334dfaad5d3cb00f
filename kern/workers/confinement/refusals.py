"""How an experiment learns that it was refused something, even in a subprocess or a handler that hides it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

_LONGEST, _PIPE_BYTES = 400, 1 << 16
UNHEARD = "kern refused it this: "  # On standard error, before what a process hung or died without taking.
_read = os.read  # Bound now, since tests patch it.


class Refusal(NamedTuple):
    action: str  # Follows "it tried to".
    is_local: bool  # It might be allowed in a new process, in a copy of the project.


def most_telling(refusals: Iterable[Refusal]) -> Refusal | None:
    """The first that a copy of the project would not cure, or else the first."""
    return min(refusals, key=lambda each: each.is_local, default=None)


def announce(descriptor: int, refusal: Refusal) -> None:
    line = f"{refusal.is_local:d}{refusal.action[:_LONGEST]}\0"
    with suppress(OSError):  # A full pipe says enough already.
        os.write(descriptor, line.encode(errors="backslashreplace"))


class Refusals:
    """A refusal is announced before the refused call returns. With no descriptor there are none."""

    def __init__(self, descriptor: int | None = None) -> None:
        self.descriptor = descriptor

    def take(self) -> list[Refusal]:
        """Each that there was since the last call, in any of the confined processes."""
        if self.descriptor is None:
            return []
        try:
            *lines, _ = _read(self.descriptor, _PIPE_BYTES).decode(errors="replace").split("\0")
        except BlockingIOError:
            return []
        except OSError:
            lines = []
        heard = [Refusal(each[1:], each.startswith("1")) for each in dict.fromkeys(lines)]
        return heard or [Refusal("close the line to kern's monitor", is_local=False)]
