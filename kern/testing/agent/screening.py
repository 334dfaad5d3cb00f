"""Clearing most tests cheaply, one after another in a shared fork. It accuses none."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial

from . import spoils
from .bench import GRACE_SECONDS, Bench, noticed
from .channel import Message
from .faults import is_check
from .forks import Lost, Tell, in_fork
from .liveness import Lookout, in_doubt
from .replay import is_fatal
from .spoils import Spoil, Spoiler
from .wires import Wire

_MOST_CALLS = 100


def screen(bench: Bench) -> list[str]:
    """Returns the tests that it could not clear."""
    pending, suspects = deque(bench.green), []
    while pending:
        try:
            for message in in_fork(partial(_screen_in_fork, bench, list(pending)), bench.timeout):
                if "cleared" in message:
                    name = pending.popleft()
                    bench.report(name, message["cleared"])
                    suspects += [] if message["cleared"] else [name]
        except Lost:
            suspects += [pending.popleft()] if pending else []
            bench.report()
    return suspects


def _screen_in_fork(bench: Bench, pending: list[str], tell: Tell) -> None:
    Wire.most_calls = _MOST_CALLS
    with bench.replay.shielded():
        for name, following in zip(pending, [*pending[1:], None]):
            seconds = 0.2 + 10 * bench.green[name]["seconds"] + 2 * bench.setup_seconds
            tell({"allow": min(3 * seconds, 2 * bench.timeout) + GRACE_SECONDS})
            cleared, faults = _screen_one(bench, name, following, seconds)
            tell({"cleared": cleared})
            if is_fatal(faults):
                return


def _spoils(called: list[str]) -> Iterator[Spoil]:
    """`called` is filled in by the first attempt. The last function in it is likely the one under test."""
    yield spoils.ALTERED
    yield from [spoils.OBJECTS._replace(only_function=called[-1])] if len(called) > 1 else []
    yield from (spoils.ONE_SIDE, spoils.SKIPPED, spoils.OBJECTS, spoils.STRANGE)


def _screen_one(
    bench: Bench, name: str, following: str | None, seconds: float
) -> tuple[Message, list[Message]]:
    called: list[str] = []
    for spoil in _spoils(called):
        # What a shared fixture makes stays sound, since later tests get it too.
        spoiler = Spoiler(bench.roles, spoil, lambda: bench.replay.phase == "shared")
        faults = bench.run(name, following, seconds, spoiler)
        called += spoiler.spoiled
        check = next(filter(is_check, faults), None)
        if not spoiler.was_called or (is_fatal(faults) and not check):
            break
        if not (check and spoiler.spoiled):
            continue
        # After an earlier attempt, the check might be one that fails any second run.
        is_first = spoil is spoils.ALTERED
        lookout = Lookout(in_doubt(check), may_end_it=is_first)
        if lookout.unreached or not is_first:
            bench.replay.observer = lookout.tracing
            unspoiled = bench.run(name, following, seconds, None)
            bench.replay.observer = nullcontext
            if is_fatal(unspoiled) or (unspoiled and not is_first):
                return {}, unspoiled
        return {} if lookout.unreached else noticed(spoil.description, list(spoiler.spoiled), check), faults
    return {}, faults
