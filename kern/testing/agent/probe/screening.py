"""Showing cheaply that most tests can fail, in a fork that they share. It calls none vacuous."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from time import monotonic
from typing import Optional

from ....codec import Message
from ...protocol.events import Probed
from ...protocol.records import Noticed, Signal
from ..forks import AgentFault, Lost, Tell
from ..rerun import check_in, is_fatal
from ..statements import statements_in
from . import injections
from .injections import Injector
from .liveness import Place, PlaceTracer, in_doubt
from .patching import Swapper
from .prober import GRACE_SECONDS, Prober, noticed
from .search import Fault, Observed, Search, handler_of

_BATCH_SECONDS = 0.2  # A message for each test would cost more than many tests do.
_MOST_SEARCHES = 2  # In vain, for the parameters of one test function. The rest get the simple faults only.


class Screened(Message):
    noticed: Optional[Noticed] = None  # noqa: UP045 (Python 3.9 evaluates it)
    is_fatal: bool = False
    observed: Optional[Observed] = None  # noqa: UP045
    untried: Optional[int] = 0  # noqa: UP045 (Where in its faults to go on, unless all were tried)
    signals: tuple[Signal, ...] = ()  # The first of each run that no check noticed.
    is_given_up: bool = False
    has_failed: bool = False  # With no fault.


def screen(prober: Prober) -> dict[str, Screened]:
    """Returns the tests that noticed nothing."""
    pending, suspects, delay = deque(prober.green), {}, _BATCH_SECONDS
    longest = max(map(prober.seconds_for, pending))
    allowance = min(5 * longest, 2 * prober.timeout) + GRACE_SECONDS

    def settle(batch: list[Screened]) -> None:
        results = {pending.popleft(): each for each in batch}
        prober.report(*(Probed(name, each.noticed) for name, each in results.items() if each.noticed))
        suspects.update({name: each for name, each in results.items() if not each.noticed})
        for file in {file for each in batch if each.observed for file, _ in each.observed.code_lines}:
            statements_in(file)  # Once here, not in each later fork.

    while pending:
        try:
            work = partial(_Screening(prober).run, list(pending), delay)
            for batch in prober.rerunner.in_fork(work, list[Screened], allowance):
                settle(batch)
        except (Lost, AgentFault):
            # Only with no results held back is it known which test ended the fork.
            settle([Screened()] if pending and not delay else [])
            delay = 0
    return suspects


class _Screening:
    def __init__(self, prober: Prober) -> None:
        self._prober = prober
        self._telling: dict[str, Fault] = {}  # By test function, which parameters and subclasses share.
        self._in_vain: Counter[str] = Counter()
        self._alive = monotonic()

    def run(self, pending: list[str], delay: float, tell: Tell) -> None:
        prober, batch, told = self._prober, [], monotonic()
        for name, following in zip(pending, [*pending[1:], ""]):
            item, after = prober.items[name], prober.items.get(following)
            batch.append(screened := self._screen(name, getattr(item, "originalname", name), tell))
            if screened.is_fatal:
                break
            if after is None or after.parent is not item.parent:
                prober.rerunner.tear_down(item, after)
            if monotonic() >= told + delay:
                tell(batch)
                batch, told = [], monotonic()
        tell(batch)

    def _show_life(self, tell: Tell) -> None:
        if monotonic() > self._alive + _BATCH_SECONDS:
            self._alive = monotonic()
            tell([])

    def _screen(self, name: str, function: str, tell: Tell) -> Screened:
        prober, called = self._prober, list[str]()
        likely = self._telling.pop(function, None)
        others = (each for each in _simple_faults(called) if each != likely)
        for number, fault in enumerate(chain([likely] if likely else [], others)):
            handler = handler_of(fault, prober)
            signals = self._run(name, handler)
            if (check := check_in(signals)) and handler.affected and not is_fatal(signals):
                finding = noticed(fault.description, handler.affected, check)
                doubts = in_doubt(check, handler.first_lines if isinstance(handler, Injector) else ())
                screened = self._confirmed(name, doubts, number == 0, finding)
                self._telling.update({function: fault} if screened.noticed else {})
                return screened
            if is_fatal(signals):
                return Screened(is_fatal=True)
            if fault is injections.ALTERED and not getattr(handler, "was_called", True):
                break
            called += handler.affected
        return self._search(name, function, tell)

    def _run(self, name: str, handler: Injector | Swapper | None) -> list[Signal]:
        prober = self._prober
        return prober.run(name, prober.items[name].parent, prober.seconds_for(name), handler)

    def _confirmed(self, name: str, doubts: list[Place], is_first: bool, finding: Noticed) -> Screened:
        """After an earlier attempt, the check might be one that fails any second run."""
        is_first = is_first and not self._prober.has_doubtful_fixtures
        tracer = PlaceTracer(doubts, may_end_it=is_first)
        if tracer.unreached or not is_first:
            self._prober.rerunner.observer = tracer.tracing
            control = self._run(name, None)
            self._prober.rerunner.observer = nullcontext
            if is_fatal(control) or (control and not is_first):
                return Screened(is_fatal=is_fatal(control))
        return Screened(None if tracer.unreached else finding)

    def _search(self, name: str, function: str, tell: Tell) -> Screened:
        search = Search(self._prober, name)
        control = search.observe(spares_shared=True)
        if not (seen := control.observed):
            return Screened(is_fatal=is_fatal(control.signals), has_failed=bool(check_in(control.signals)))
        if seen.suspicion.finding and not seen.suspicion.forcings:
            return Screened()  # It is observed again, with its shared fixtures.
        if self._in_vain[function] >= _MOST_SEARCHES:
            return Screened(observed=seen, is_given_up=True)
        search.limit_to(seen)
        faults, signals = search.faults(seen), list[Signal]()
        for place, run in enumerate(search.attempts(faults, seen, is_fresh=False)):
            if run.check and run.is_confirmed:
                self._telling[function] = faults[place]
                return Screened(noticed(faults[place].description, run.affected, run.check))
            if run.check or is_fatal(run.signals):
                signals += () if run.check else run.signals[:1]
                return Screened(None, True, seen, place + (not run.check), tuple(signals))
            signals += run.signals[:1]
            self._show_life(tell)
        self._in_vain[function] += 1
        is_damaged = bool(faults and search.run(spares_shared=True))
        return Screened(None, is_damaged, seen, None, tuple(signals))


def _simple_faults(called: list[str]) -> Iterator[Fault]:
    """`called` is filled in by the first attempt. The last function in it is likely the one under test."""
    yield injections.ALTERED
    yield injections.OBJECTS._replace(only_function=called[-1] if called else None)
