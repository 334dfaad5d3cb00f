"""Keeping pytest going until each test has a record, whatever the tests do to its process."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from time import monotonic

from kern.testing.excerpts import last_line
from kern.testing.runner.launch import START_SECONDS, Setup, launched
from kern.workers.guest import Guest, GuestTimedOut, Message, side_by_side
from kern.workers.masking import mask, mask_parameters

WHOLE_RUN = "pytest"
NO_TEST_FOUND = "pytest found no test to run"
_USAGE_ERROR, _NO_TESTS = 4, 5


class PytestRefused(Exception):
    """Pytest did not accept its arguments or its configuration."""


@dataclass
class Observations:
    """A record is the agent's account of a test, or has `loss`: why there is none."""

    root: str  # What test names are relative to.
    records: dict[str, Message] = field(default_factory=dict)
    lines: dict[str, int | None] = field(default_factory=dict)  # Of each collected test, from 0.
    paths: list[str] = field(default_factory=list)  # The arguments that chose tests.
    import_reach: Message = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    refusals: dict[str, str] = field(default_factory=dict)  # What a test or a collector was kept from doing.


def observe(setup: Setup, done: Collection[str] = ()) -> Observations:
    """Runs every test that is not `done`. Raises `PytestRefused`."""
    first, *others = side_by_side(lambda share, stop: _Supervisor(setup, done, share, stop).run(), setup.jobs)
    for other in others:
        first.records |= other.records
        first.lines |= other.lines
        first.refusals |= other.refusals
        first.sources = sorted({*first.sources, *other.sources})
    if not first.records and not done:
        first.records[WHOLE_RUN] = {"loss": "unrun", "cause": NO_TEST_FOUND}
    return first


class _Supervisor:
    def __init__(self, setup: Setup, done: Collection[str], share: int, stop: threading.Event) -> None:
        self._setup = setup
        self._done = done
        self._share = share
        self._stop = stop
        self._seen = Observations(setup.folder)
        self._fatal_collectors: list[str] = []
        self._fatal_fixtures: list[str] = []
        self._latest: dict[str, Message] = {}  # Of each kind of event, from the process in hand.
        self._current: Message | None = None  # The event that began what it is doing.

    def run(self) -> Observations:
        while self._run_process():
            pass
        seen, stopped = self._seen, self._latest.get("finishing", {}).get("stopped")
        for name in seen.lines:
            cause = f"not run: {stopped or 'pytest ended before it'}"
            seen.records.setdefault(name, {"loss": "unrun", "cause": cause})
        return seen

    def _run_process(self) -> bool:
        """Whether another is needed. That is so only if this one settled something, so the loop ends."""
        records = self._seen.records
        self._latest, self._current = {}, None
        with launched(
            self._setup,
            self._stop,
            shard=(self._share, self._setup.jobs),
            done=[*self._done, *records],
            unprobed={name: each for name, each in records.items() if "steps" in each and "loss" not in each},
            fatal_collectors=self._fatal_collectors,
            fatal_fixtures=self._fatal_fixtures,
        ) as guest:
            loss: Message | None = None
            try:
                for message in guest.messages():
                    guest.deadline = monotonic() + self._take(message)
            except GuestTimedOut as hang:
                loss = {"loss": "hung", "seconds": self._setup.timeout, "traceback": str(hang)}
            if left := self._latest.get("left"):
                loss = {
                    "loss": "died",
                    "cause": f"it ended the run with {left['cause']}",
                    "steps": left["steps"],
                }
            elif "ended" in self._latest and not self._current:
                self._account_for_status(guest, is_hung=loss is not None)
                return False
            elif "ended" in self._latest:
                loss = {
                    "loss": "died",
                    "cause": "it ended the run",
                    "traceback": guest.errors or guest.output,
                }
            cause = "" if loss else f"the process {guest.cause_of_death()}"
            return self._blame(loss or {"loss": "died", "cause": cause, "traceback": guest.errors})

    def _take(self, message: Message) -> float:
        """Returns how long the next message may take."""
        event, seen, timeout = message.pop("event"), self._seen, self._setup.timeout
        self._latest[event] = message
        seen.root = message.get("root", seen.root)
        match event:
            case "configured":
                seen.paths = message["paths"]
            case "collecting" | "started":
                self._current = {"event": event, "id": message["id"]}
                self._announce("collecting " if event == "collecting" else "", message["id"])
                return timeout + (START_SECONDS if event == "collecting" else 0)
            case "fixture" if self._current:
                self._current["fixture"] = message["name"]
                return timeout
            case "collected":
                self._current = None
            case "uncollected":
                seen.records[message["id"] or WHOLE_RUN] = message
            case "listed":
                seen.lines |= message["tests"]
                seen.import_reach = message["reach"] or {}
            case "finished":
                earlier = seen.records.get(message["id"], {}).get("steps", [])  # A test may be listed twice.
                seen.records[message["id"]] = message | {"steps": earlier + message["steps"]}
                self._current = None
            case "probed":
                seen.records[message["id"]]["probe"] = message
                self._announce("probing ", message["id"])
            case "refused":
                seen.refusals[message["id"]] = message["text"]
            case "finishing":
                seen.sources = message["sources"]
            case "ended":
                if message["refusal"] and "listed" not in self._latest:  # A conftest.py, or pytest itself.
                    seen.refusals |= dict.fromkeys([WHOLE_RUN, *seen.records], mask(message["refusal"][0]))
                return timeout
        return float(message.get("allow", timeout + START_SECONDS))

    def _announce(self, stage: str, name: str) -> None:
        if self._setup.progress:
            self._setup.announce(stage + mask_parameters(name))

    def _blame(self, loss: Message) -> bool:
        current = self._current
        if not current or current["id"] in ("", ".", *self._fatal_collectors):
            self._seen.records[WHOLE_RUN] = loss
            return False
        is_new = current["id"] not in self._seen.records
        self._seen.records[current["id"]] = loss
        if current["event"] == "collecting":
            self._fatal_collectors.append(current["id"])
        elif current.get("fixture"):
            self._fatal_fixtures.append(current["fixture"])
        return is_new

    def _account_for_status(self, guest: Guest, is_hung: bool) -> None:
        """An exit status that the records do not explain must not be lost."""
        ended, records = self._latest["ended"], self._seen.records
        status, details = ended["status"], {"traceback": guest.errors, "output": guest.output}
        has_fault = any(
            "loss" in each or "faults" in each or any("faults" in step for step in each.get("steps", ()))
            for each in records.values()
        )
        for record in records.values():
            if "faults" in record:  # Pytest itself prints why a conftest.py did not load.
                record.setdefault("traceback", guest.errors)
        loss = "died"
        if "missing" in ended:
            remedy = "install it there, or name another interpreter with --python"
            cause = f"{self._setup.python} cannot import pytest ({ended['missing']}); {remedy}"
        elif broken := self._latest.get("broken"):
            cause = f"a fault in pytest, a plugin or kern: {last_line(broken['traceback'])}"
            details = {"traceback": broken["traceback"]}
        elif status == _USAGE_ERROR and not has_fault:
            lines = [line for line in guest.errors.splitlines() if line.strip()]
            errors = [line.partition("error: ")[2] for line in lines if "error: " in line]
            start = next((place for place, line in enumerate(lines) if line.startswith("ERROR: ")), 0)
            raise PytestRefused(" ".join(errors or lines[start:]).removeprefix("ERROR: "))
        elif status != 0 and (objection := self._latest.get("finishing", {}).get("objection")):
            loss, cause = "rejected", objection
        elif status not in (0, _NO_TESTS) and not (has_fault and status in (1, _USAGE_ERROR)):
            loss = "exited"
            cause = f"pytest exited with code {status}, for no reason that a test accounts for"
        elif is_hung and not self._setup.is_experiment:
            loss = "exited"
            cause = (
                f"a thread or an exit handler outlasted the tests by {self._setup.timeout:g} s of --timeout"
            )
        elif guest.exit_code():
            loss, cause = "exited", f"after the tests, the process {guest.cause_of_death()}"
        else:
            return
        records[WHOLE_RUN] = {"loss": loss, "cause": cause, **details}
