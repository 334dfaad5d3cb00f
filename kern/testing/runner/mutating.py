"""Having pytest run the tests that reach each change to the source."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from kern.testing.excerpts import last_line
from kern.testing.protocol.events import Broken, Ended, Event, Listed, Tried
from kern.testing.protocol.mutants import Change, Ending, Result, TryMutants
from kern.testing.protocol.plans import Orders
from kern.testing.runner.guest import GuestTimedOut, side_by_side
from kern.testing.runner.launch import Setup, launched
from kern.testing.runner.suite import SuiteRun
from kern.verdict.evidence import Outcome

# A test is cut off after this much, and this many times what it took in the baseline.
LEAST_SECONDS, _SLOWDOWN = 0.5, 10


class MutantRuns:
    """`baseline` was run with `Setup.reach`. The files that are `left_out` are not collected."""

    def __init__(
        self,
        setup: Setup,
        baseline: SuiteRun,
        among: Collection[str] | None = None,
        left_out: Collection[str] = (),
        least_seconds: float = LEAST_SECONDS,
    ) -> None:
        """With `among`, no other of the baseline's tests is run."""
        self._left_out = sorted(left_out)
        self._setup = replace(setup, reach=False, probe=False, usage=None, is_experiment=True)
        self._on_import = baseline.observations.import_reach
        records = {
            name: baseline.observations.records[name]
            for name, claim in baseline.claims.items()
            if claim.evidence[0].outcome is Outcome.PASSED and (among is None or name in among)
        }
        self.tests = list(records)
        self._skipped = [name for name in baseline.claims if name not in records]
        # Any test may be the first to run, and so pay for the fixtures that tests share.
        shared = max(each.steps[0].seconds + each.steps[-1].seconds for each in records.values())
        self._budgets = {
            name: (min(setup.timeout, least_seconds + _SLOWDOWN * each.seconds + 2 * shared), each.seed)
            for name, each in records.items()
        }
        self._order = {name: place for place, name in enumerate(records)}
        self._reaching: dict[tuple[str, int], set[str]] = defaultdict(set)
        for name, record in records.items():
            for path, reach in (record.reach or {}).items():
                for line in reach.lines:
                    self._reaching[path, line].add(name)

    def reaching(self, path: str, lines: Iterable[int]) -> list[str]:
        """In the suite's own order."""
        found = {name for line in lines for name in self._reaching.get((path, line), ())}
        return sorted(found, key=self._order.__getitem__)

    def runs_on_import(self, path: str, lines: Iterable[int]) -> bool:
        return path in self._on_import and not set(lines).isdisjoint(self._on_import[path].lines)

    def calls_on_import(self, path: str, function: str, lines: range) -> bool:
        """For a function on one line with its definition, which importing runs in any case."""
        called = self._on_import[path].functions if path in self._on_import else ()
        return any(name.endswith(function) and line in lines for name, line in called)

    def run(self, changes: list[Change], in_copy: bool, total: int) -> dict[int, Result]:
        """By each change's number. With `in_copy`, each is also written to a copy of the project."""
        setup = replace(self._setup, copied=self._setup.folder if in_copy else None)
        jobs = max(1, min(self._setup.jobs, len(changes)))
        results: dict[int, Result] = {}

        def work(share: int, stop: threading.Event) -> None:
            while pending := [each for each in changes[share::jobs] if each.number not in results]:
                for tried in self._run_process(setup, pending, stop):
                    setup.announce(f"mutant {tried.number + 1} of {total}")
                    results[tried.number] = tried.result

        side_by_side(work, jobs)
        return results

    def _run_process(self, setup: Setup, changes: list[Change], stop: threading.Event) -> Iterator[Tried]:
        """Gives at least one result."""
        pending = dict.fromkeys(each.number for each in changes)
        is_collected, cause, refusal = False, "", None
        orders = Orders(mutants=TryMutants(changes, self._budgets, self._skipped, self._left_out))
        with launched(setup, orders, stop) as guest:
            try:
                for event in guest.messages(Event):
                    match event:
                        case Listed():
                            is_collected = True
                        case Ended() if not is_collected:
                            refusal = event.refusal
                        case Broken():
                            cause = last_line(event.traceback)
                        case Tried():
                            pending.pop(event.number, None)
                            yield event
            except GuestTimedOut:
                cause = cause or "pytest hung"
            for number in list(pending)[: 1 if is_collected else None]:
                cause = cause or f"pytest {guest.cause_of_death()}"
                yield Tried(number, Result(Ending.LOST, refusal=refusal, cause=cause))
