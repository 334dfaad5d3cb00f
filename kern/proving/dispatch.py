"""Sharing out contracts among pairs: file by file, and then the claims of a file that is taking long."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Generic, TypeVar

from kern.project.errors import UsageError
from kern.project.sources import Source, is_python
from kern.proving.contracts import ContractRun, Decided, Options
from kern.proving.pool import WorkerPair, cores, on_each_pair
from kern.proving.scripts import ScriptRun

Item = TypeVar("Item")
Loader = Callable[[Item], tuple[Source, str | None]]  # A contract, and a certificate to check it against.

# A second pair must start its workers and read the file again, so it waits to see that this will pay.
_PATIENCE_SECONDS = 0.3
_MOST_DRAWN_FILES = 10


@dataclass
class _Shared:
    """A file with claims that no pair has taken yet."""

    place: int
    source: Source
    certificate: str | None
    waiting: deque[int]
    wants_help_at: float
    parts: dict[int, Decided] = field(default_factory=dict)


def decide(
    items: Sequence[Item], load: Loader[Item], options: Options, jobs: int | None, memory_mb: int
) -> list[Decided]:
    """In the order given, whatever the number of jobs. Raises the first item's `UsageError`."""
    if not items:
        return []
    dispatch = _Dispatch(items, load, options)
    try:
        if options.pair:
            dispatch.work(options.pair)
        elif options.scheduler is None:
            on_each_pair(dispatch.work, jobs or cores(), lambda: WorkerPair(memory_mb), dispatch.abandon)
        else:
            from kern.proving.clusters import pairs_on

            with pairs_on(options.scheduler, memory_mb) as (new_pair, capacity):
                on_each_pair(dispatch.work, jobs or capacity, new_pair, dispatch.abandon)
    finally:
        if options.cache:
            options.cache.trim()
    return dispatch.results()


class _Dispatch(Generic[Item]):
    def __init__(self, items: Sequence[Item], load: Loader[Item], options: Options) -> None:
        self._items, self._load, self._options = items, load, options
        self._unopened = deque(range(len(items)))
        self._opening: set[int] = set()
        self._shared: dict[int, _Shared] = {}
        self._decided: dict[int, Decided] = {}
        self._problems: dict[int, UsageError] = {}
        self._changed = threading.Condition()
        self._is_abandoned = False

    def abandon(self) -> None:
        with self._changed:
            self._is_abandoned = True
            self._changed.notify_all()

    def results(self) -> list[Decided]:
        return [self._decided[place] for place in range(len(self._items))]

    def work(self, pair: WorkerPair) -> None:
        while (task := self._next_task()) is not None:
            if isinstance(task, _Shared):
                run = self._run(pair, task.place, task.source, task.certificate)
                run.begin()
                if not run.names:  # It was not read here, so the first pair does the rest alone.
                    return
                self._take_claims(run, task)
            else:
                self._start(pair, task)

    def _next_task(self) -> int | _Shared | None:
        with self._changed:
            while not self._is_abandoned:
                if self._problems and min(self._problems) < min(self._opening, default=len(self._items)):
                    raise self._problems[min(self._problems)]
                if self._unopened and not self._problems:
                    self._opening.add(self._unopened[0])
                    return self._unopened.popleft()
                busy = [] if self._problems else list(self._shared.values())
                if not busy and not self._opening:
                    break
                first = min(busy, key=lambda each: each.wants_help_at, default=None)
                if first and first.wants_help_at <= monotonic():
                    first.wants_help_at = monotonic() + _PATIENCE_SECONDS / cores()
                    return first
                self._changed.wait(first.wants_help_at - monotonic() if first else None)
        return None

    def _run(self, pair: WorkerPair, place: int, source: Source, certificate: str | None) -> ContractRun:
        kind: type[ContractRun] = ScriptRun
        if is_python(source):
            from kern.proving.functions import FunctionRun

            kind = FunctionRun
        return kind(pair, source, self._options, certificate, draws=place < _MOST_DRAWN_FILES)

    def _loaded(self, item: Item) -> tuple[Source, str | None] | None:
        """None if the run is abandoned. A read from a pipe may never return, so a daemon thread makes it."""
        outcome: list[tuple[Source, str | None] | BaseException] = []

        def load() -> None:
            try:
                outcome.append(self._load(item))
            except BaseException as problem:
                outcome.append(problem)
            with self._changed:
                self._changed.notify_all()

        threading.Thread(target=load, daemon=True).start()
        with self._changed:
            self._changed.wait_for(lambda: outcome or self._is_abandoned)
        if not outcome:
            return None
        if isinstance(loaded := outcome[0], BaseException):
            raise loaded
        return loaded

    def _start(self, pair: WorkerPair, place: int) -> None:
        started = monotonic()
        try:
            if not (loaded := self._loaded(self._items[place])):
                return
            source, certificate = loaded
            run = self._run(pair, place, source, certificate)
            self._decided[place] = run.begin()
        except UsageError as problem:
            with self._changed:
                self._problems[place] = problem
                self._opening.remove(place)
                self._changed.notify_all()
            return
        help_at = monotonic() + max(_PATIENCE_SECONDS, (monotonic() - started) / 2)
        shared = _Shared(place, source, certificate, deque(range(len(run.names))), help_at)
        with self._changed:
            if run.names:
                self._shared[place] = shared
            self._opening.remove(place)
            self._changed.notify_all()
        self._take_claims(run, shared)

    def _take_claims(self, run: ContractRun, shared: _Shared) -> None:
        while True:
            with self._changed:
                if self._is_abandoned or self._problems or not shared.waiting:
                    return
                number = shared.waiting.popleft()
                if not shared.waiting:
                    del self._shared[shared.place]
                    self._changed.notify_all()
            part = run.claim(number)
            with self._changed:
                shared.parts[number] = part
                decided = self._decided[shared.place]
                while len(decided.claims) in shared.parts:
                    decided.add(shared.parts.pop(len(decided.claims)))
