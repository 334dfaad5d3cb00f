"""Looking closely at one test that screening left open, in forks that no other test has touched."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import monotonic

from ...protocol.records import Flaky, Noticed, ProbeFinding, Signal, Undecided
from ..forks import Lost, Tell
from ..rerun import check_in, is_fatal, refusal_in
from . import injections, vacuity
from .checks import definitions
from .prober import GRACE_SECONDS, Prober, noticed
from .screening import Screened
from .search import Fault, Observed, Run, Search

_SKIPPED, _ALTERED = (each._replace(reaches_shared=True) for each in (injections.SKIPPED, injections.ALTERED))
_MOST_HANGS, _REPEATS = 4, 4


class Investigation:
    def __init__(self, prober: Prober, name: str, screened: Screened) -> None:
        self._prober, self._item, self._screened = prober, prober.items[name], screened
        self._search = Search(prober, name)
        self._tried: list[str] = []
        self._signals = list(screened.signals)  # Of the runs that no check noticed.

    def run(self) -> ProbeFinding:
        search, screened, seen = self._search, self._screened, self._screened.observed
        is_suspect = seen is None or self._is_suspect(seen)
        if seen and screened.is_given_up and not is_suspect:
            return self._not_shown(seen)
        # In the shared fork, a cache or a shared fixture may have hidden its calls, or a check.
        if not seen or is_suspect or not (seen.code_lines or seen.uses_other_process):
            control = self._control()
            if isinstance(control, Flaky):
                return control
            if not (seen := control.observed):
                return vacuity.without_a_run(self._item, self._prober.roles) or _unrepeatable(control.signals)
            if self._is_suspect(seen) and (vacuous := seen.suspicion.finding):
                finding = self._try(
                    [_ALTERED, _SKIPPED] if seen.called else [], seen
                )  # Lest a check was overlooked.
                return finding or replace(vacuous, functions=tuple(seen.called), tried=tuple(self._tried))
        search.limit_to(seen)
        # An effect can be missed only where no earlier run has had it.
        faults: list[Fault] = [_SKIPPED, _ALTERED] if seen.called else []
        was_searched = screened.untried is None and screened.observed and screened.observed.code_lines
        faults += [] if was_searched else search.faults(seen)[screened.untried :]
        return self._try([*faults, *search.import_faults(seen)], seen) or self._not_shown(seen)

    def _is_suspect(self, seen: Observed) -> bool:
        runs = (self._once(partial(self._search.force, each, seen)) for each in seen.suspicion.forcings)
        return seen.suspicion.finding is not None and all(each.is_confirmed for each in runs)

    def _control(self) -> Run | Flaky:
        """A test that never passes here may only need the other tests. One that passes and fails is flaky."""
        definitions(self._prober.roles)  # Once here, not in each fork.
        search, usual = self._search, self._search.seconds
        search.seconds = 2 + 5 * usual  # It is traced, and may be the first to import much.
        control = self._once(search.observe)
        has_passed = not control.signals
        may_be_flaky = self._screened.has_failed or check_in(control.signals)
        for _ in range(
            _REPEATS if may_be_flaky and not vacuity.reads_a_clock(self._item, self._prober.roles) else 0
        ):
            signals = self._once(lambda: Run(search.run())).signals
            if has_passed and (check := check_in(signals)):
                return Flaky(check)
            has_passed |= not signals
        control = self._once(search.observe) if has_passed and control.signals else control
        search.seconds = usual
        return control

    def _try(self, faults: list[Fault], seen: Observed) -> Noticed | None:
        """Faults share a fork. One that may be blamed for what another left is tried again, in a new fork."""
        while faults and monotonic() < self._search.deadline and self._hangs() < _MOST_HANGS:
            runs: list[Run] = []
            try:
                runs.extend(self._in_fork(partial(self._search.attempts, faults, seen, is_fresh=True)))
            except Lost:
                runs.append(Run([Signal("left")]))
            last = runs[-1]
            if last.check and last.is_confirmed:
                return noticed(faults[len(runs) - 1].description, last.affected, last.check)
            done = runs[:-1] if last.check and len(runs) > 1 else runs
            self._tried += (each.description for each in faults[: len(done)])
            self._signals += (signal for each in done for signal in each.signals[:1])
            faults = faults[len(done) :]
        return None

    def _hangs(self) -> int:
        return sum(each.kind in ("late", "left") for each in self._signals)

    def _not_shown(self, seen: Observed) -> Undecided:
        if refusal := refusal_in(self._signals):
            return Undecided(
                f"with a fault it tries to {refusal.action}, which a probe may not", refusal.is_local
            )
        if seen.uses_other_process:
            return Undecided("it runs or talks to another process, where kern cannot inject faults")
        if not seen.code_lines:
            hint = "" if self._prober.roles.finds_code else "; name that with --source"
            return Undecided(f"it calls no Python function of the code under test{hint}")
        if monotonic() > self._search.deadline:
            return Undecided("time ran out before a check noticed an injected fault; raise --timeout")
        crashes = ", though some made it crash or hang" if self._signals else ""
        return Undecided(f"no check noticed an injected fault{crashes}")

    def _in_fork(self, work: Callable[[], Iterable[Run]]) -> Iterator[Run]:
        def tell_each(tell: Tell) -> None:
            for run in work():
                tell(run)

        seconds = 2 * min(self._search.seconds, self._prober.timeout) + GRACE_SECONDS
        for run in self._prober.rerunner.in_fork(tell_each, Run, seconds):
            self._prober.report()
            yield run

    def _once(self, work: Callable[[], Run]) -> Run:
        with suppress(Lost):
            [run] = self._in_fork(lambda: [work()])
            return run
        self._prober.report()
        return Run([Signal("left")])


def _unrepeatable(signals: list[Signal]) -> Undecided:
    if refusal := refusal_in(signals):
        return Undecided(f"it tries to {refusal.action}, which a probe may not", refusal.is_local)
    how = "hangs or dies" if is_fatal(signals) else f"does not pass ({signals[0].exception})"
    return Undecided(f"it {how} when run again by itself, with no fault injected")
