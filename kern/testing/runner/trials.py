"""Having pytest run the tests that reach each change to the source."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from time import monotonic

from kern.testing.excerpts import last_line
from kern.testing.runner.launch import START_SECONDS, Setup, launched
from kern.testing.runner.suite import SuiteRun
from kern.verdict.evidence import Outcome
from kern.workers.guest import GuestTimedOut, Message, side_by_side

# A test is cut off after this much, and this many times what it took in the baseline.
_LEAST_SECONDS, _SLOWDOWN = 0.5, 10


class Trials:
    """`baseline` was run with `Setup.reach`."""

    def __init__(self, setup: Setup, baseline: SuiteRun) -> None:
        self._setup = replace(setup, reach=False, probe=False, usage=None, is_experiment=True)
        self._on_import = baseline.observations.import_reach
        records = {
            name: baseline.observations.records[name]
            for name, claim in baseline.claims.items()
            if claim.evidence[0].outcome is Outcome.PASSED
        }
        self.tests = list(records)
        self._skipped = [name for name in baseline.claims if name not in records]
        self._seconds = {
            name: sum(step["seconds"] for step in each["steps"]) for name, each in records.items()
        }
        # Any test may be the first to run, and so pay for the fixtures that tests share.
        shared = max(each["steps"][0]["seconds"] + each["steps"][-1]["seconds"] for each in records.values())
        self._budgets = {
            name: (
                min(setup.timeout, _LEAST_SECONDS + _SLOWDOWN * seconds + 2 * shared),
                records[name].get("seed"),
            )
            for name, seconds in self._seconds.items()
        }
        self._order = {name: place for place, name in enumerate(records)}
        self._reaching: dict[tuple[str, int], set[str]] = defaultdict(set)
        for name, record in records.items():
            for path, reach in record["reach"].items():
                for line in reach["lines"]:
                    self._reaching[path, line].add(name)

    def reaching(self, path: str, lines: Iterable[int]) -> list[str]:
        """In the suite's own order."""
        found = {name for line in lines for name in self._reaching.get((path, line), ())}
        return sorted(found, key=self._order.__getitem__)

    def runs_on_import(self, path: str, lines: Iterable[int]) -> bool:
        return not set(lines).isdisjoint(self._on_import.get(path, {}).get("lines", ()))

    def calls_on_import(self, path: str, function: str, lines: range) -> bool:
        """For a function on one line with its definition, which importing runs in any case."""
        called = self._on_import.get(path, {}).get("functions", ())
        return any(name.endswith(function) and line in lines for name, line in called)

    def run(self, changes: list[Message], on_import: bool, in_copy: bool) -> dict[int, Message]:
        """By each change's "id". With `on_import`, a change is in force before the code is imported.

        With `in_copy`, the tests run in a copy of the project, where the change is also written to its file.
        """
        setup = replace(self._setup, copied=self._setup.folder if in_copy else None)
        jobs = max(1, min(self._setup.jobs, len(changes)))

        def work(share: int, stop: threading.Event) -> list[Message]:
            pending, results = changes[share::jobs], list[Message]()
            while len(results) < len(pending):
                results += self._run_process(setup, pending[len(results) :], on_import, stop)
            return results

        return {result["id"]: result for results in side_by_side(work, jobs) for result in results}

    def _run_process(
        self, setup: Setup, changes: list[Message], on_import: bool, stop: threading.Event
    ) -> Iterator[Message]:
        """Gives at least one result."""
        judged, is_collected, is_hung, cause = 0, False, False, ""
        ending: Message = {}
        with launched(
            setup,
            stop,
            mutants=changes,
            on_import=on_import,
            baseline=self._budgets,
            skipped=self._skipped,
        ) as guest:
            try:
                for message in guest.messages():
                    guest.deadline = monotonic() + message.get("allow", self._setup.timeout + START_SECONDS)
                    is_collected |= message["event"] in ("listed", "judging")
                    if message["event"] == "ended" and message["refusal"] and not is_collected:
                        ending["refusal"] = message["refusal"]
                    elif message["event"] == "broken":
                        cause = last_line(message["traceback"])
                    elif message["event"] == "judged":
                        self._setup.announce(f"mutant {changes[judged]['name']}")
                        judged += 1
                        yield message
            except GuestTimedOut:
                is_hung = True
            if judged == len(changes):
                return
            cause = cause or ("pytest hung" if is_hung else f"pytest {guest.cause_of_death()}")
            for change in changes[judged : judged + 1] if is_collected else changes:
                yield {"id": change["id"], "fate": "lost", "cause": cause, **ending}
