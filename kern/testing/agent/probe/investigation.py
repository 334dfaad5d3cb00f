"""The wide search for an injected fault that one test notices, in forks that no other test has touched."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.machinery import EXTENSION_SUFFIXES
from time import monotonic
from typing import Any, Union

from ....codec import Message
from ....workers.confinement.refusals import Refusal
from ...protocol.records import Flaky, ProbeFinding, Signal, Undecided, Vacuous
from ..forks import Lost, Tell
from ..rerun import check_in, is_fatal, refusal_in
from ..roles import CODE
from ..statements import statements_in
from . import injections, names, values
from .injections import Injection, Injector
from .liveness import live_check
from .observation import Observed, Observer, exceptions_named
from .prober import GRACE_SECONDS, Prober, noticed

AnyInjection = Union[Injection, names.NameInjection]

_NOTHING = Injection("nothing", only_function="")
_BASIC = (injections.ALTERED, injections.SKIPPED)
# These change whatever a call gives, so to pass with one of them is to overlook something.
_DECISIVE = (injections.SKIPPED, injections.OBJECTS, injections.OTHER_TYPE, injections.NONE)
_MOST_FUNCTIONS, _MOST_NARROWED, _MOST_LITERALS = 8, 6, 8
_ABOUT_COROUTINES = re.compile("coroutine|awaitable|^cr_|^__await", re.IGNORECASE)
_MOST_HANGS, _REPEATS = 4, 4


class _Run(Message):
    """Of the test, with at most one injection."""

    faults: list[Signal]
    affected: list[str]  # The functions that the injection changed.
    calls: list[tuple[str, str]]  # As the injector noted them.
    observed: Observed
    seconds: float = 0.0
    has_missed_calls: bool = False
    was_called: bool = False


class Investigation:
    def __init__(self, prober: Prober, name: str) -> None:
        self._prober = prober
        self._roles = prober.roles
        self._name = name
        self._deadline = monotonic() + prober.timeout
        self._seconds = 2 + 50 * prober.green[name].seconds + 5 * prober.setup_seconds  # For one run.
        self._seen = Observed({})
        self._control = self._alone(None)
        self._unnoticed: list[tuple[AnyInjection, list[Signal]]] = []  # Each with what went wrong.

    def run(self) -> ProbeFinding:
        if check_in(self._control.faults):
            if fault := self._flaky_failure():
                return Flaky(fault)
            self._control = self._alone(None)
        control = self._control
        seen = self._seen = control.observed
        if refusal := refusal_in(control.faults):
            return _refused("it", refusal)
        if faults := control.faults:
            how = "hangs or dies" if is_fatal(faults) else f"does not pass ({faults[0].exception})"
            return Undecided(f"it {how} when run again by itself, with nothing spoiled")
        self._seconds = 0.5 + 10 * control.seconds
        for file in seen.lines:
            statements_in(file)  # Once here, not in each fork.
        if finding := self._search(list(self._injections())) or self._search(list(self._narrowed())):
            return finding
        if refusal := refusal_in(each for _, faults in self._unnoticed for each in faults):
            return _refused("with the code spoiled it", refusal)
        if doubt := self._doubt(self._unnoticed):
            return Undecided(doubt)
        functions = list(dict.fromkeys(function for function, _ in control.calls))
        tried = list(dict.fromkeys(injection.description for injection, _ in self._unnoticed))
        return Vacuous(functions, tried, seen.has_check, seen.unawaited, seen.uses_mocks)

    def _search(self, every: list[AnyInjection]) -> ProbeFinding | None:
        """A finding, unless every injection was tried and went unnoticed."""
        every = list(filter(self._can_take, every))
        sharing = {
            n: each for n, each in enumerate(every) if isinstance(each, Injection) and not each.is_skipped
        }
        results, promising = self._together({n: each for n, each in sharing.items() if each.leaves_effects})
        if not promising:
            more, promising = self._together(
                {n: each for n, each in sharing.items() if not each.leaves_effects}
            )
            results |= more
        for place in [*promising, *range(len(every))]:
            if place in results:
                continue
            if monotonic() > self._deadline and self._seen.has_check:
                return Undecided("time ran out before every spoil was tried; raise --timeout")
            if sum(is_fatal(each) and not refusal_in(each) for each in results.values()) >= _MOST_HANGS:
                return Undecided("spoiling the code makes the test hang or die")
            result = self._alone(every[place])
            if check := live_check(result.faults, self._seen.lines):
                return noticed(every[place].description, result.affected, check)
            results[place] = result.faults
        self._unnoticed += [(every[place], faults) for place, faults in sorted(results.items())]
        return None

    def _can_take(self, injection: AnyInjection) -> bool:
        return not isinstance(injection, Injection) or any(
            injection.can_affect(function) and injection.only_call in (None, call)
            for function, call in self._control.calls
        )

    def _run_here(self, injection: AnyInjection | None) -> _Run:
        injector = Injector(self._roles, injection if isinstance(injection, Injection) else None)
        start = monotonic()
        faults = self._prober.run(self._name, None, self._seconds, injector)
        has_missed = self._prober.interceptor.has_missed_calls()
        return _Run(
            faults,
            list(injector.affected),
            injector.calls,
            Observed({}),
            monotonic() - start,
            has_missed,
            injector.was_called,
        )

    def _in_fork(self, work: Callable[[Tell], None]) -> Iterator[_Run]:
        seconds = min(self._seconds, self._prober.timeout) + GRACE_SECONDS
        for run in self._prober.rerunner.in_fork(work, _Run, seconds):
            self._prober.report()
            yield run

    def _alone(self, injection: AnyInjection | None) -> _Run:
        """One run in a fork of its own. With no injection, it is observed."""
        item = self._prober.items[self._name]

        def attempt(tell: Tell) -> None:
            if isinstance(injection, names.NameInjection):
                injection.apply(self._roles, item, self._seen.late_imports)
            if injection:
                tell(self._run_here(injection))
            else:
                with (observer := Observer(self._roles, self._prober.rerunner)).watching():
                    run = self._run_here(None)
                tell(replace(run, observed=observer.findings(item)))

        try:
            [result] = self._in_fork(attempt)
        except Lost as lost:
            self._prober.report()
            return _Run([Signal("late" if lost.is_late else "left")], [], [], Observed({}))
        return result

    def _together(self, group: dict[int, Injection]) -> tuple[dict[int, list[Signal]], list[int]]:
        """Injections share a fork, if the test still passes after them and calls the same functions.

        Returns the faults of those that went unnoticed, and the one that did not, for it to be confirmed.
        Leaving a call out is never among them, since an earlier run may have had its effect already.
        """

        def attempts(tell: Tell) -> None:
            for injection in group.values():
                tell(run := self._run_here(injection))
                is_noticed = live_check(run.faults, self._seen.lines)
                if is_noticed or is_fatal(run.faults) or not run.was_called or monotonic() > self._deadline:
                    return
            tell(self._run_here(None))

        runs: list[_Run] = []
        with suppress(Lost):
            runs.extend(self._in_fork(attempts) if len(group) > len(_BASIC) else ())
        placed = list(zip(group, runs))
        if (
            len(runs) > len(group)
            and not runs[-1].faults
            and dict(runs[-1].calls).keys() == dict(self._control.calls).keys()
        ):
            return {place: run.faults for place, run in placed if run.affected}, []
        return {}, [place for place, run in placed if live_check(run.faults, self._seen.lines)]

    def _flaky_failure(self) -> Signal | None:
        """A failure after a pass. One that never passes here may only need the other tests."""
        has_passed = False
        for _ in range(_REPEATS):
            faults = self._alone(_NOTHING).faults
            if has_passed and (check := check_in(faults)):
                return check
            has_passed |= not faults
        return None

    def _injections(self) -> Iterator[AnyInjection]:
        seen = self._seen
        yield from _BASIC if self._control.calls else ()
        if not seen.has_check:
            return
        yield from self._call_injections() if self._control.calls else ()
        yield from names.constants(self._roles, seen.names, seen.late_imports)
        if not self._control.calls and not seen.uses_mocks:
            yield from (names.REPLACED, names.REMOVED)

    def _call_injections(self) -> Iterator[Injection]:
        seen = self._seen
        with_side_effects = injections.with_side_effects(values.ALTERED, seen.names)
        yield from (*_DECISIVE[1:], with_side_effects, *injections.EXTREMES, *injections.EFFECTS)
        yield from (injections.echoing(0), injections.echoing(-1), injections.with_literals(seen.literals))
        yield from (
            injections.with_side_effects(each, []) for each in (values.LOWERED, values.RAISED, values.EMPTIED)
        )
        for literal in seen.literals[:_MOST_LITERALS]:
            yield injections.returning("one of the test's own values returned", literal)
        for error in exceptions_named([*seen.names, "RuntimeError"], self._roles):
            yield Injection("an exception raised", error=error)

    def _narrowed(self) -> Iterator[Injection]:
        """One function or call at a time: another's fault may cancel this one, or crash the test first."""
        if not self._seen.has_check:
            return
        crashing = [
            injection
            for injection, faults in self._unnoticed
            if faults and isinstance(injection, Injection) and not injection.error and not is_fatal(faults)
        ]
        chosen = list(dict.fromkeys([injections.ALTERED, injections.OBJECTS, *crashing]))[:_MOST_NARROWED]
        functions = list(dict.fromkeys(function for function, _ in reversed(self._control.calls)))
        for function in functions[:_MOST_FUNCTIONS] if len(functions) > 1 else ():
            yield from (
                injection._replace(only_function=function)
                for injection in dict.fromkeys([*chosen, injections.SKIPPED])
            )
        calls = list(dict.fromkeys(identity for _, identity in self._control.calls))
        made = Counter(function for function, _ in set(self._control.calls))
        covered = {
            call for f, call in self._control.calls if made[f] == 1 and f in functions[:_MOST_FUNCTIONS]
        }
        for call in dict.fromkeys(calls[:-4:-1] + calls[:2]) if len(calls) > len(functions) else ():
            if call not in covered:
                yield from (injection._replace(only_call=call) for injection in (*_BASIC, injections.OBJECTS))

    def _doubt(self, results: list[tuple[AnyInjection, list[Signal]]]) -> str | None:
        """Why the injections may have missed what the test checks."""
        seen = self._seen
        if seen.uses_other_process:
            return "it runs or talks to another process, where kern cannot spoil the code"
        if not seen.has_check:
            return None
        if any(map(_is_native, self._roles.modules(CODE))):
            return "the project has native code, which kern cannot spoil"
        if self._control.calls:
            got_through = any(
                injection in _DECISIVE and all(each.is_check or each.excuses_check for each in faults)
                for injection, faults in results
            )
            if not got_through or any(
                injection in _BASIC and is_fatal(faults) for injection, faults in results
            ):
                return "spoiling the code stopped the test before its checks"
            return (
                "it calls the code too often for every call to be spoiled"
                if self._control.has_missed_calls
                else None
            )
        if seen.unawaited and not any(map(_ABOUT_COROUTINES.search, seen.names)):
            return None
        needs_names = any(injection is names.REPLACED and faults for injection, faults in results)
        library = seen.library
        reasons = {
            "it uses the code without calling a Python function of it": needs_names,
            "its module takes values from the code while it is imported": seen.computes_on_import
            and not seen.uses_mocks,
            "it calls no code under test, but looks at files": seen.reads_files,
            f"it calls {library}, and no code of this project; see --source": library,
            "no code under test was found; name it with --source": not self._roles.finds_code,
        }
        return next((reason for reason, applies in reasons.items() if applies), None)


def _is_native(module: Any) -> bool:
    bindings = (type(each).__module__ in ("ctypes", "cffi.api") for each in vars(module).values())
    return module.__file__.endswith(tuple(EXTENSION_SUFFIXES)) or any(bindings)


def _refused(subject: str, refusal: Refusal) -> Undecided:
    return Undecided(f"{subject} tries to {refusal.action}, which a probe may not", refusal.is_local)
