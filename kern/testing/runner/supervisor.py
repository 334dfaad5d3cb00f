"""Keeping pytest going until each test has a record, whatever the tests do to its process."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from kern.testing.excerpts import last_line
from kern.testing.protocol.events import (
    Broken,
    Collecting,
    Configured,
    Ended,
    Event,
    Finishing,
    Listed,
    Probed,
    Recorded,
    Refused,
    SharedFixture,
    Started,
)
from kern.testing.protocol.plans import Orders
from kern.testing.protocol.records import FileReach, Loss, Record
from kern.testing.runner.guest import Guest, GuestTimedOut, side_by_side
from kern.testing.runner.launch import START_SECONDS, Setup, launched
from kern.workers.masking import mask_parameters

WHOLE_RUN = "pytest"
NO_TEST_FOUND = "pytest found no test to run"
_USAGE_ERROR, _NO_TESTS = 4, 5


class PytestRefused(Exception):
    """Pytest did not accept its arguments or its configuration."""


@dataclass
class Observations:
    root: str  # What test names are relative to.
    records: dict[str, Record] = field(default_factory=dict)
    lines: dict[str, int | None] = field(default_factory=dict)  # Of each collected test, from 0.
    paths: list[str] = field(default_factory=list)  # The arguments that chose tests.
    import_reach: dict[str, FileReach] = field(default_factory=dict)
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
        first.records[WHOLE_RUN] = Record(loss=Loss.UNRUN, cause=NO_TEST_FOUND)
    return first


@dataclass
class _Process:
    """What the process in hand has said of itself."""

    current: str | None = None  # The test or collector that it is at.
    is_collecting: bool = False
    fixture: str | None = None
    has_listed: bool = False
    left: Record | None = None  # Of a test that ended the run.
    finishing: Finishing = field(default_factory=Finishing)
    broken: Broken | None = None
    ended: Ended | None = None


class _Supervisor:
    def __init__(self, setup: Setup, done: Collection[str], share: int, stop: threading.Event) -> None:
        self._setup = setup
        self._done = done
        self._share = share
        self._stop = stop
        self._seen = Observations(setup.folder)
        self._fatal_collectors: list[str] = []
        self._fatal_fixtures: list[str] = []
        self._process = _Process()
        self._places: dict[Any, Any] = {}

    def run(self) -> Observations:
        while self._run_process():
            pass
        cause = f"not run: {self._process.finishing.reason or 'pytest ended before it'}"
        for name in self._seen.lines:
            self._seen.records.setdefault(name, Record(loss=Loss.UNRUN, cause=cause))
        return self._seen

    def _run_process(self) -> bool:
        """Whether another is needed. That is so only if this one settled something, so the loop ends."""
        records, timeout = self._seen.records, self._setup.timeout
        process = self._process = _Process()
        orders = Orders(
            (self._share, self._setup.jobs),
            (*self._done, *records),
            tuple(self._fatal_collectors),
            tuple(self._fatal_fixtures),
            unprobed={name: green for name, each in records.items() if (green := each.to_probe())},
        )
        with launched(self._setup, orders, self._stop) as guest:
            loss: Record | None = None
            try:
                for event in guest.messages(Event):
                    self._take(event)
                    if not isinstance(event, Probed):  # The probe says what it needs.
                        is_timed = isinstance(event, Ended) or (process.current and not process.is_collecting)
                        guest.allowance = timeout if is_timed else timeout + START_SECONDS
            except GuestTimedOut as hang:
                cause = f"still running after {timeout:g} s of --timeout"
                loss = Record(loss=Loss.HUNG, cause=cause, traceback=str(hang))
            if process.left:
                loss = process.left
            elif process.ended and process.current is None:
                self._account_for_status(guest, process.ended, is_hung=loss is not None)
                return False
            elif process.ended:
                loss = Record(
                    loss=Loss.DIED, cause="it ended the run", traceback=guest.errors or guest.output
                )
            elif not loss:
                cause = f"the process {guest.cause_of_death()}"
                loss = Record(loss=Loss.DIED, cause=cause, traceback=guest.errors)
            return self._blame(loss)

    def _share_places(self, record: Record) -> None:
        """Keeps one object for each function and line number, however many tests reach it."""
        for reached in (record.reach or {}).values():
            for places in (reached.functions, reached.lines):
                places[:] = [self._places.setdefault(each, each) for each in places]

    def _take(self, event: Event) -> None:
        seen, process = self._seen, self._process
        match event:
            case Configured():
                seen.root, seen.paths = event.root, event.paths
            case Collecting(name) | Started(name):
                process.current, process.is_collecting = name, isinstance(event, Collecting)
                process.fixture = None
                if name is not None:
                    self._announce("collecting " if process.is_collecting else "", name)
            case SharedFixture():
                process.fixture = event.name
            case Listed():
                seen.lines |= event.lines
                seen.import_reach, process.has_listed = event.reach, True
            case Recorded(_, record) if record.loss is Loss.DIED:
                process.left = record
            case Recorded(name, record) if record.loss:
                seen.records[name or WHOLE_RUN] = record
            case Recorded(name, record):
                self._share_places(record)
                if name in seen.records:  # A test may be listed twice.
                    record = replace(record, steps=seen.records[name].steps + record.steps)
                seen.records[name], process.current = record, None
            case Probed(name, finding):
                seen.records[name] = replace(seen.records[name], probe=finding)
                self._announce("probing ", name)
            case Refused(name, refusal):
                seen.refusals[name] = refusal.action
            case Finishing():
                seen.sources, process.finishing = list(event.sources), event
            case Broken():
                process.broken = event
            case Ended():
                process.ended = event
                if event.refusal and not process.has_listed:  # A conftest.py, or pytest itself.
                    seen.refusals |= dict.fromkeys([WHOLE_RUN, *seen.records], event.refusal.action)

    def _announce(self, stage: str, name: str) -> None:
        if self._setup.progress:
            self._setup.announce(stage + mask_parameters(name))

    def _blame(self, loss: Record) -> bool:
        process, name = self._process, self._process.current
        if not name or name in (".", *self._fatal_collectors):
            self._seen.records[WHOLE_RUN] = loss
            return False
        is_new = name not in self._seen.records
        self._seen.records[name] = loss
        if process.is_collecting:
            self._fatal_collectors.append(name)
        elif process.fixture:
            self._fatal_fixtures.append(process.fixture)
        return is_new

    def _account_for_status(self, guest: Guest, ended: Ended, is_hung: bool) -> None:
        """An exit status that the records do not explain must not be lost."""
        status, records, process = ended.status, self._seen.records, self._process
        no_fault = (None, Loss.SKIPPED_FILE, Loss.IGNORED_CLASS)
        has_fault = any(each.loss not in no_fault or each.has_failed for each in records.values())
        for name, record in records.items():
            if (
                record.loss is Loss.UNCOLLECTED and not record.traceback
            ):  # Pytest prints that of a conftest.py.
                records[name] = replace(record, traceback=guest.errors)
        loss, traceback, output = Loss.EXITED, guest.errors, guest.output
        if ended.missing:
            remedy = "install it there, or name another interpreter with --python"
            loss, cause = Loss.DIED, f"{self._setup.python} cannot import pytest ({ended.missing}); {remedy}"
        elif process.broken:
            loss, traceback, output = Loss.DIED, process.broken.traceback, ""
            cause = f"a fault in pytest, a plugin or kern: {last_line(traceback)}"
        elif status == _USAGE_ERROR and not has_fault:
            lines = [line for line in guest.errors.splitlines() if line.strip()]
            errors = [line.partition("error: ")[2] for line in lines if "error: " in line]
            start = next((place for place, line in enumerate(lines) if line.startswith("ERROR: ")), 0)
            raise PytestRefused(" ".join(errors or lines[start:]).removeprefix("ERROR: "))
        elif status != 0 and process.finishing.objection:
            loss, cause = Loss.REJECTED, process.finishing.objection
        elif status not in (0, _NO_TESTS) and not (has_fault and status in (1, _USAGE_ERROR)):
            cause = f"pytest exited with code {status}, for no reason that a test accounts for"
        elif is_hung and not self._setup.is_experiment:
            cause = (
                f"a thread or an exit handler outlasted the tests by {self._setup.timeout:g} s of --timeout"
            )
        elif guest.exit_code():
            cause = f"after the tests, the process {guest.cause_of_death()}"
        else:
            return
        records[WHOLE_RUN] = Record(loss=loss, cause=cause, traceback=traceback, output=output)
