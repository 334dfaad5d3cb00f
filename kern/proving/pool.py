"""A checker and a solver, working on one contract at a time."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

from kern.project.errors import ContractError
from kern.project.sources import FileSource, SealedSource, Source, is_python, line_of
from kern.proving.lemma_source import LemmaSource
from kern.proving.services import CHECKER_SERVICE, SOLVER_SERVICE
from kern.workers.process import Message, Service, Worker

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_PAIRS = 256
# Killing its workers wakes a pair at once, unless it waits to read a contract from a pipe or a terminal.
_LEAVING_SECONDS = 2.0


class WorkerPair:
    def __init__(self, memory_mb: int, solver: Service | None = None) -> None:
        self.checker = Worker(CHECKER_SERVICE, memory_mb)
        self.solver = solver or Worker(SOLVER_SERVICE, memory_mb)
        self.is_closed = False
        self._contract: Message = {}

    def open(self, source: Source, certificate: str | None, deadline: float) -> Message:
        """Has the checker read a contract. Raises `ContractError`."""
        self._contract = {
            "task": "read",
            "text": source.text,
            "is_python": is_python(source),
            "path": source.name if isinstance(source, FileSource) else None,
            "certificate": certificate,
        }
        if isinstance(source, SealedSource) and is_python(source):
            self._contract |= {"path": source.place, "sealed": source.files}
        if isinstance(source, LemmaSource):
            self._contract["modules"] = source.modules
        reply = self._read(deadline)
        if "error" in reply:
            message, line, column = reply["error"]
            raise ContractError(message, source.name, line, column, line_of(source, line))
        return reply

    def ask_checker(self, deadline: float, **request: object) -> Message:
        if self.checker.session is not self._contract:  # It was killed over an earlier claim.
            self._read(deadline)
        return self.checker.ask(request, deadline)

    def _read(self, deadline: float) -> Message:
        reply = self.checker.ask(self._contract, deadline)
        self.checker.session = self._contract
        return reply

    def interrupt(self) -> None:
        """From any thread: ends both workers for good."""
        self.is_closed = True
        self.checker.interrupt()
        self.solver.interrupt()

    def close(self) -> None:
        self.interrupt()
        self.checker.kill()
        self.solver.kill()


_seat: ContextVar[WorkerPair | None] = ContextVar("seat", default=None)


@contextmanager
def using_pair(pair: WorkerPair) -> Iterator[None]:
    """Calls made inside use this pair alone and leave it warm. Closing it is the caller's job."""
    token = _seat.set(pair)
    try:
        yield
    finally:
        _seat.reset(token)


def on_each_pair(
    work: Callable[[WorkerPair], None],
    count: int,
    new_pair: Callable[[], WorkerPair],
    abandon: Callable[[], None],
) -> None:
    """Runs `work` at that many pairs at once. However this ends, no process is left.

    `abandon` tells the others to take on nothing more, when one of them has raised.
    """
    if seat := _seat.get():
        work(seat)
        return
    pairs = [new_pair() for _ in range(min(count, _MOST_PAIRS))]
    problems: list[BaseException] = []

    def stop() -> None:
        abandon()
        for pair in pairs:
            pair.interrupt()

    def sit(pair: WorkerPair) -> None:
        try:
            work(pair)
        except BaseException as problem:
            problems.append(problem)
            stop()

    threads = [threading.Thread(target=sit, args=[pair], daemon=True) for pair in pairs]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        stop()
        deadline = monotonic() + _LEAVING_SECONDS
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(0, deadline - monotonic()))
        for pair in pairs:
            pair.close()
    if problems:
        raise problems[0]


def on_pairs(
    work: Callable[[WorkerPair, Item], Result], items: Sequence[Item], jobs: int | None, memory_mb: int
) -> list[Result]:
    """`work` on each item, with the results in order."""
    results: dict[int, Result] = {}
    places, is_abandoned = iter(range(len(items))), threading.Event()

    def work_through(pair: WorkerPair) -> None:
        while not is_abandoned.is_set() and (place := next(places, None)) is not None:
            results[place] = work(pair, items[place])

    on_each_pair(
        work_through, min(len(items), jobs or cores()), lambda: WorkerPair(memory_mb), is_abandoned.set
    )
    return [results[place] for place in range(len(items))]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
