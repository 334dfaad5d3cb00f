"""Showing cheaply that most tests can fail, the quick ones in a shared fork. It calls none vacuous."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import Optional

from ....codec import Message
from ...protocol.events import Allow, Probed
from ...protocol.records import Noticed
from ..forks import Lost, Tell
from ..rerun import check_in, is_fatal
from . import injections
from .injections import Injection, Injector
from .liveness import PlaceTracer, in_doubt
from .prober import GRACE_SECONDS, Prober, noticed

_MOST_CALLS = 100
_SLOW_SECONDS = 0.1  # Beyond its set-up. A fork costs less than the extra run that sharing one calls for.


class _Attempt(Message):
    noticed: Optional[Noticed]  # noqa: UP045 (Python 3.9 evaluates it)
    is_last: bool  # No other simple injection would do better.
    is_fatal: bool
    affected: list[str]


def screen(prober: Prober) -> list[str]:
    """Returns the tests that noticed nothing."""
    slow = {
        name: None
        for name, each in prober.green.items()
        if each.seconds > _SLOW_SECONDS + prober.setup_seconds
    }
    pending, suspects = deque(name for name in prober.green if name not in slow), []

    def settle(name: str, finding: Noticed | None) -> None:
        if finding:
            prober.report(Probed(name, finding))
        else:
            prober.report()
            suspects.append(name)

    while pending:
        try:
            work = partial(_screen_in_turn, prober, list(pending))
            for attempt in prober.rerunner.in_fork(work, _Attempt, prober.timeout):
                settle(pending.popleft(), attempt.noticed)
        except Lost:
            if pending:
                settle(pending.popleft(), None)
    for name in slow:
        settle(name, _screen_one(partial(_attempt_in_fork, prober, name), None)[0].noticed)
    return suspects


def _seconds(prober: Prober, name: str) -> float:
    return 0.2 + 10 * prober.green[name].seconds + 2 * prober.setup_seconds


def _allowance(prober: Prober, name: str) -> float:
    return min(3 * _seconds(prober, name), 2 * prober.timeout) + GRACE_SECONDS


def _screen_in_turn(prober: Prober, pending: list[str], tell: Tell) -> None:
    telling: dict[str, Injection | None] = {}  # By test function, which parameters and subclasses share.
    for name, following in zip(pending, [*pending[1:], None]):
        tell(Allow(_allowance(prober, name)))
        function = getattr(prober.items[name], "originalname", name)
        last, injection = _screen_one(partial(_attempt, prober, name, following), telling.get(function))
        telling[function] = injection if last.noticed else None
        tell(last)
        if last.is_fatal:
            return


def _injections(called: list[str]) -> Iterator[Injection]:
    """`called` is filled in by the first attempt. The last function in it is likely the one under test."""
    yield injections.ALTERED
    yield from [injections.OBJECTS._replace(only_function=called[-1])] if len(called) > 1 else []
    yield from (injections.ONE_SIDE, injections.SKIPPED, injections.OBJECTS, injections.OTHER_TYPE)


def _screen_one(
    attempt: Callable[[Injection, bool], _Attempt], likely: Injection | None
) -> tuple[_Attempt, Injection]:
    called: list[str] = []
    others = (each for each in _injections(called) if each != likely)
    for number, injection in enumerate(chain([likely] if likely else [], others)):
        result = attempt(injection, number == 0)
        called += result.affected
        if result.is_last:
            break
    return result, injection


def _attempt_in_fork(prober: Prober, name: str, injection: Injection, _is_first: bool) -> _Attempt:
    def work(tell: Tell) -> None:
        tell(_attempt(prober, name, None, injection, is_first=True))

    prober.report()
    try:
        attempts: list[_Attempt] = list(prober.rerunner.in_fork(work, _Attempt, _allowance(prober, name)))
    except Lost:
        return _Attempt(None, is_last=True, is_fatal=True, affected=[])
    return attempts[0]


def _attempt(
    prober: Prober, name: str, following: str | None, injection: Injection, is_first: bool
) -> _Attempt:
    seconds = _seconds(prober, name)
    # What a shared fixture makes stays sound, since later tests get it too.
    injector = Injector(prober.roles, injection, lambda: prober.rerunner.phase == "shared")
    faults = prober.run(name, following, seconds, injector, _MOST_CALLS)
    check, affected = check_in(faults), list(injector.affected)
    if not (check and affected):
        return _Attempt(None, not injector.was_called or is_fatal(faults), is_fatal(faults), affected)
    # After an earlier attempt, the check might be one that fails any second run.
    tracer = PlaceTracer(in_doubt(check), may_end_it=is_first)
    if tracer.unreached or not is_first:
        prober.rerunner.observer = tracer.tracing
        control = prober.run(name, following, seconds, None, _MOST_CALLS)
        prober.rerunner.observer = nullcontext
        if is_fatal(control) or (control and not is_first):
            return _Attempt(None, True, is_fatal(faults + control), affected)
    finding = None if tracer.unreached else noticed(injection.description, affected, check)
    return _Attempt(finding, True, is_fatal(faults), affected)
