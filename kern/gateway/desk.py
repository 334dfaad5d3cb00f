"""A checker and a solver, working on one contract at a time."""

import os
import queue
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from kern.gateway.errors import ContractError
from kern.gateway.sources import FileSource, Source, is_python, line_of
from kern.workers.process import Message, Worker

Item = TypeVar("Item")
Result = TypeVar("Result")

JUDGE_SERVICE = "kern.gateway.judge"
SOLVER_SERVICE = "kern.prover.service"


class Desk:
    def __init__(self, memory_mb: int) -> None:
        self.judge = Worker(JUDGE_SERVICE, memory_mb)
        self.solver = Worker(SOLVER_SERVICE, memory_mb)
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


def at_desks(
    work: Callable[[Desk, Item], Result], items: Sequence[Item], jobs: int | None, memory_mb: int
) -> list[Result]:
    """`work` on each item, in order. However this ends, no process is left."""
    desks = [Desk(memory_mb) for _ in range(min(len(items), jobs or _cores()))]
    free: queue.SimpleQueue[Desk] = queue.SimpleQueue()
    for desk in desks:
        free.put(desk)

    def task(item: Item) -> Result:
        desk = free.get()
        try:
            return work(desk, item)
        finally:
            free.put(desk)

    workers = [worker for desk in desks for worker in (desk.judge, desk.solver)]
    pool = ThreadPoolExecutor(len(desks))
    try:
        return list(pool.map(task, items))
    finally:
        for worker in workers:
            worker.interrupt()
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.kill()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
