"""The work of a fork on one test: observing it, choosing faults that suit what it runs, and trying them."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain, islice, zip_longest
from time import monotonic, process_time
from typing import Any, Optional, Union

from ....codec import Message
from ...protocol.records import Signal
from ..rerun import is_fatal
from ..statements import Statement, statements_at
from . import injections, mutants, vacuity
from .checks import within
from .forcing import Forcer, Forcing
from .injections import Injection, Injector
from .liveness import live_check
from .mutants import Mutant
from .observation import Observer
from .patching import Reloader, Swapper
from .prober import Prober

Fault = Union[Injection, Mutant]

_MOST_FAULTS, _FEWEST_FAULTS, _MOST_ON_IMPORT = 24, 6, 6
_SEARCH_SECONDS = 1.0  # A slow test is given fewer faults.


class Observed(Message):
    lines: dict[str, list[int]]  # Those of the tests' own files that ran.
    code_lines: list[tuple[str, int]]
    called: list[str]  # The functions that the test itself called.
    suspicion: vacuity.Suspicion
    uses_other_process: bool
    cpu_seconds: float


class Run(Message):
    signals: list[Signal]
    affected: tuple[str, ...] = ()  # The functions that the fault changed.
    check: Optional[Signal] = None  # noqa: UP045 (Python 3.9 evaluates it)
    is_confirmed: bool = False  # The check failed because of the fault.
    observed: Optional[Observed] = None  # noqa: UP045


class Search:
    def __init__(self, prober: Prober, name: str) -> None:
        self._prober, self._roles, self._name = prober, prober.roles, name
        self._item: Any = prober.items[name]
        self.deadline = monotonic() + prober.timeout
        self.seconds = prober.seconds_for(name)  # For one run.
        self._cpu_seconds = 0.0

    def limit_to(self, seen: Observed) -> None:
        """Many faults make a loop endless."""
        self._cpu_seconds = 0.03 + 3 * seen.cpu_seconds + 2 * self._prober.setup_seconds

    def run(
        self, handler: Any = None, spares_shared: bool = False, tracing: Any = nullcontext
    ) -> list[Signal]:
        """With `spares_shared`, the fixtures that tests share stay set up."""
        rerunner = self._prober.rerunner
        rerunner.observer, rerunner.cpu_seconds = tracing, self._cpu_seconds if handler else 0
        signals = self._prober.run(
            self._name, self._item.parent if spares_shared else None, self.seconds, handler
        )
        rerunner.observer, rerunner.cpu_seconds = nullcontext, 0
        return signals

    def observe(self, spares_shared: bool = False) -> Run:
        observer, injector = Observer(self._roles), Injector(self._roles, None)
        start = process_time()
        if signals := self.run(injector, spares_shared, observer.tracing):
            return Run(signals)
        seconds = process_time() - start
        if self._prober.was_refused:  # The real run may have gone another way.
            suspicion = vacuity.Suspicion(vacuity.without_a_run(self._item, self._roles))
        else:
            suspicion = vacuity.suspicion(self._item, observer, self._roles)
        lines = {file: sorted(filter(None, each)) for file, each in observer.lines.items()}
        code_lines = [place for place in observer.code_lines if place[1]]
        called = list(injector.called)
        return Run(
            [], observed=Observed(lines, code_lines, called, suspicion, observer.uses_other_process, seconds)
        )

    def force(self, forcing: Forcing, seen: Observed) -> Run:
        """It is confirmed if the test passes in spite of the failure."""
        forcer = Forcer(forcing, seen.lines)
        has_passed = all(each.excuses_check for each in self.run(tracing=forcer.tracing))
        is_telling = forcer.has_forced and not forcer.has_other_check and not self._prober.was_refused
        return Run([], is_confirmed=has_passed and is_telling)

    def faults(self, seen: Observed) -> list[Fault]:
        """Mutants of the lines that it runs, in turn with faults in its calls."""
        in_calls = injections.for_calls(seen.called, _executed(seen), self._parameters(), self._roles)
        in_lines = mutants.of_lines(seen.code_lines, mutants.words_of(self._nodes(seen)))
        affordable = int(_SEARCH_SECONDS / (self._prober.green[self._name].seconds + 1e-6))
        mixed = filter(None, chain.from_iterable(zip_longest(in_lines, in_calls)))
        return list(islice(mixed, max(_FEWEST_FAULTS, min(_MOST_FAULTS, affordable))))

    def import_faults(self, seen: Observed) -> list[Fault]:
        """For what is settled as the code is imported: constants, classes, schemas, routes."""
        if seen.uses_other_process:
            return []
        used = [node for each in _executed(seen) for node in each.head()]
        found = mutants.of_imports(self._nodes(seen), used, bool(seen.code_lines), self._roles)
        return list(islice(found, _MOST_ON_IMPORT // 2 if seen.code_lines else _MOST_ON_IMPORT))

    def _parameters(self) -> list[Any]:
        return list(getattr(getattr(self._item, "callspec", None), "params", {}).values())

    def _nodes(self, seen: Observed) -> list[ast.AST]:
        """What the test says, without its helpers."""
        definition = vacuity.definition_of(getattr(self._item, "function", None), self._roles)
        examples = [each.source for each in getattr(getattr(self._item, "dtest", None), "examples", ())]
        written = (
            node for each in (within(definition) if definition else _executed(seen)) for node in each.head()
        )
        return [*written, *map(ast.Constant, (*self._parameters(), *examples))]

    def attempts(self, faults: Sequence[Fault], seen: Observed, is_fresh: bool) -> Iterator[Run]:
        """They end once a check fails, or the fork is unfit for more. `is_fresh` if nothing has run in it."""
        reloader = None
        for place, fault in enumerate(faults):
            is_first = is_fresh and place == 0
            if isinstance(fault, Mutant) and fault.is_on_import:
                reloader = reloader or Reloader(self._roles, self._item)
                run, is_affected = Run(self.run() if reloader.reload(fault) else []), True
            else:
                is_spared = not (isinstance(fault, Injection) and fault.reaches_shared)
                handler = handler_of(fault, self._prober, is_spared)
                run = Run(self.run(handler, is_spared), tuple(handler.affected))
                is_affected = bool(run.affected)
            if check := live_check(run.signals, seen.lines):
                # Neither what an earlier fault left, nor reloading as such, may be what it notices.
                if reloader:
                    is_sound = reloader.restore() and not self.run()
                else:
                    is_sound = is_first or not self.run(spares_shared=is_spared)
                yield replace(run, check=check, is_confirmed=is_affected and is_sound)
                return
            yield run
            if is_fatal(run.signals) or monotonic() > self.deadline:
                return


def handler_of(fault: Fault, prober: Prober, spares_shared: bool = True) -> Injector | Swapper:
    def is_paused() -> bool:
        """What a shared fixture makes stays sound, since later runs get it too."""
        return spares_shared and prober.rerunner.phase == "shared"

    if isinstance(fault, Mutant):
        return Swapper(prober.roles, fault, is_paused)
    return Injector(prober.roles, fault, is_paused)


def _executed(seen: Observed) -> list[Statement]:
    found = (
        each for file, lines in seen.lines.items() for line in lines for each in statements_at(file, line)
    )
    return list(dict.fromkeys(found))
