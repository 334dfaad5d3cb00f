"""Clearing most tests cheaply, the quick ones in turn in a shared fork. It accuses none."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import NamedTuple

from ..channel import Message
from ..faults import is_check
from ..forks import Lost, Tell
from ..replay import is_fatal
from . import spoils
from .bench import GRACE_SECONDS, Bench, noticed
from .liveness import Lookout, in_doubt
from .spoils import Spoil, Spoiler
from .wires import Wire

_MOST_CALLS = 100
_SLOW_SECONDS = 0.1  # Beyond its set-up. A fork costs less than the extra run that sharing one calls for.


class _Attempt(NamedTuple):
    cleared: Message
    is_last: bool  # No other simple spoil would do better.
    is_fatal: bool
    spoiled: list[str]


def screen(bench: Bench) -> list[str]:
    """Returns the tests that it could not clear."""
    slow = {
        name: None
        for name, each in bench.green.items()
        if each["seconds"] > _SLOW_SECONDS + bench.setup_seconds
    }
    pending, suspects = deque(name for name in bench.green if name not in slow), []

    def settle(name: str, cleared: Message) -> None:
        bench.report(name, cleared)
        suspects.extend([] if cleared else [name])

    while pending:
        try:
            for message in bench.replay.in_fork(
                partial(_screen_in_turn, bench, list(pending)), bench.timeout
            ):
                if "cleared" in message:
                    settle(pending.popleft(), message["cleared"])
        except Lost:
            if pending:
                settle(pending.popleft(), {})
    for name in slow:
        settle(name, _screen_one(partial(_attempt_in_fork, bench, name), None)[0].cleared)
    return suspects


def _seconds(bench: Bench, name: str) -> float:
    return float(0.2 + 10 * bench.green[name]["seconds"] + 2 * bench.setup_seconds)


def _allowance(bench: Bench, name: str) -> float:
    return min(3 * _seconds(bench, name), 2 * bench.timeout) + GRACE_SECONDS


def _screen_in_turn(bench: Bench, pending: list[str], tell: Tell) -> None:
    telling: dict[str, Spoil | None] = {}  # By test function, which parameters and subclasses share.
    for name, following in zip(pending, [*pending[1:], None]):
        tell({"allow": _allowance(bench, name)})
        function = getattr(bench.items[name], "originalname", name)
        last, spoil = _screen_one(partial(_attempt, bench, name, following), telling.get(function))
        telling[function] = spoil if last.cleared else None
        tell({"cleared": last.cleared})
        if last.is_fatal:
            return


def _spoils(called: list[str]) -> Iterator[Spoil]:
    """`called` is filled in by the first attempt. The last function in it is likely the one under test."""
    yield spoils.ALTERED
    yield from [spoils.OBJECTS._replace(only_function=called[-1])] if len(called) > 1 else []
    yield from (spoils.ONE_SIDE, spoils.SKIPPED, spoils.OBJECTS, spoils.STRANGE)


def _screen_one(attempt: Callable[[Spoil, bool], _Attempt], likely: Spoil | None) -> tuple[_Attempt, Spoil]:
    called: list[str] = []
    others = (each for each in _spoils(called) if each != likely)
    for number, spoil in enumerate(chain([likely] if likely else [], others)):
        result = attempt(spoil, number == 0)
        called += result.spoiled
        if result.is_last:
            break
    return result, spoil


def _attempt_in_fork(bench: Bench, name: str, spoil: Spoil, _is_first: bool) -> _Attempt:
    def work(tell: Tell) -> None:
        tell({"attempt": _attempt(bench, name, None, spoil, is_first=True)})

    bench.report()
    try:
        [message] = bench.replay.in_fork(work, _allowance(bench, name))
    except Lost:
        return _Attempt({}, is_last=True, is_fatal=True, spoiled=[])
    return _Attempt(*message["attempt"])


def _attempt(bench: Bench, name: str, following: str | None, spoil: Spoil, is_first: bool) -> _Attempt:
    Wire.most_calls, seconds = _MOST_CALLS, _seconds(bench, name)
    # What a shared fixture makes stays sound, since later tests get it too.
    spoiler = Spoiler(bench.roles, spoil, lambda: bench.replay.phase == "shared")
    faults = bench.run(name, following, seconds, spoiler)
    check, spoiled = next(filter(is_check, faults), None), list(spoiler.spoiled)
    if not (check and spoiled):
        return _Attempt({}, not spoiler.was_called or is_fatal(faults), is_fatal(faults), spoiled)
    # After an earlier attempt, the check might be one that fails any second run.
    lookout = Lookout(in_doubt(check), may_end_it=is_first)
    if lookout.unreached or not is_first:
        bench.replay.observer = lookout.tracing
        unspoiled = bench.run(name, following, seconds, None)
        bench.replay.observer = nullcontext
        if is_fatal(unspoiled) or (unspoiled and not is_first):
            return _Attempt({}, True, is_fatal(faults + unspoiled), spoiled)
    cleared = {} if lookout.unreached else noticed(spoil.description, spoiled, check)
    return _Attempt(cleared, True, is_fatal(faults), spoiled)
