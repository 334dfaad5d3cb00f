"""A checker and a solver, working on one contract at a time."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

from kern.gateway import JUDGE_SERVICE, SOLVER_SERVICE
from kern.gateway.errors import ContractError
from kern.gateway.lemma_source import LemmaSource
from kern.gateway.sources import FileSource, SealedSource, Source, is_python, line_of
from kern.workers.process import Message, Service, Worker

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_DESKS = 256
# Killing its workers wakes a desk at once, unless it waits to read a contract from a pipe or a terminal.
_LEAVING_SECONDS = 2.0


class Desk:
    def __init__(self, memory_mb: int, solver: Service | None = None) -> None:
        self.judge = Worker(JUDGE_SERVICE, memory_mb)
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

    def ask_judge(self, deadline: float, **request: object) -> Message:
        if self.judge.session is not self._contract:  # It was killed over an earlier claim.
            self._read(deadline)
        return self.judge.ask(request, deadline)

    def _read(self, deadline: float) -> Message:
        reply = self.judge.ask(self._contract, deadline)
        self.judge.session = self._contract
        return reply

    def interrupt(self) -> None:
        """From any thread: ends both workers for good."""
        self.is_closed = True
        self.judge.interrupt()
        self.solver.interrupt()

    def close(self) -> None:
        self.interrupt()
        self.judge.kill()
        self.solver.kill()


_seat: ContextVar[Desk | None] = ContextVar("seat", default=None)


@contextmanager
def seated_at(desk: Desk) -> Iterator[None]:
    """Calls made inside use this desk alone and leave it warm. Closing it is the caller's job."""
    token = _seat.set(desk)
    try:
        yield
    finally:
        _seat.reset(token)


def at_each_desk(
    work: Callable[[Desk], None], count: int, new_desk: Callable[[], Desk], abandon: Callable[[], None]
) -> None:
    """Runs `work` at that many desks at once. However this ends, no process is left.

    `abandon` tells the others to take on nothing more, when one of them has raised.
    """
    if seat := _seat.get():
        work(seat)
        return
    desks = [new_desk() for _ in range(min(count, _MOST_DESKS))]
    problems: list[BaseException] = []

    def stop() -> None:
        abandon()
        for desk in desks:
            desk.interrupt()

    def sit(desk: Desk) -> None:
        try:
            work(desk)
        except BaseException as problem:
            problems.append(problem)
            stop()

    threads = [threading.Thread(target=sit, args=[desk], daemon=True) for desk in desks]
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
        for desk in desks:
            desk.close()
    if problems:
        raise problems[0]


def at_desks(
    work: Callable[[Desk, Item], Result], items: Sequence[Item], jobs: int | None, memory_mb: int
) -> list[Result]:
    """`work` on each item, with the results in order."""
    results: dict[int, Result] = {}
    places, is_abandoned = iter(range(len(items))), threading.Event()

    def work_through(desk: Desk) -> None:
        while not is_abandoned.is_set() and (place := next(places, None)) is not None:
            results[place] = work(desk, items[place])

    at_each_desk(work_through, min(len(items), jobs or cores()), lambda: Desk(memory_mb), is_abandoned.set)
    return [results[place] for place in range(len(items))]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
