"""A checker and a solver, working on one contract at a time."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from queue import SimpleQueue
from typing import TypeVar

from kern.checking.protocol import Contract
from kern.codec import Reply, Request
from kern.proving.services import CHECKER_SERVICE, INFERENCE_SERVICE, SOLVER_SERVICE
from kern.workers.process import Service, Worker

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_PAIRS = 256


class WorkerPair:
    def __init__(self, memory_mb: int, solver: Service | None = None) -> None:
        self.checker = Worker(CHECKER_SERVICE, memory_mb)
        self.solver = solver or Worker(SOLVER_SERVICE, memory_mb)
        self.inference = Worker(INFERENCE_SERVICE, memory_mb)  # Few contracts need it started.
        self.is_closed = False

    def open(self, request: Request[Contract], deadline: float) -> Contract:
        """Has the checker read a contract, which later requests are about."""
        self.opening = request
        self._setting_up: list[Request[object]] = [request]
        return self.checker.ask(request, deadline)

    def ask(self, request: Request[Reply], deadline: float) -> Reply:
        for earlier in self._setting_up if self.checker.process is None else ():  # It was killed.
            self.checker.ask(earlier, deadline)
        return self.checker.ask(request, deadline)

    def turn(self, request: Request[Reply], deadline: float) -> Reply:
        """For a request that those up to the next turn depend on."""
        del self._setting_up[1:]
        reply = self.ask(request, deadline)
        self._setting_up.append(request)
        return reply

    def interrupt(self) -> None:
        """From any thread: ends the workers for good."""
        self.is_closed = True
        for each in (self.checker, self.solver, self.inference):
            each.interrupt()

    def close(self) -> None:
        self.interrupt()
        for each in (self.checker, self.solver, self.inference):
            each.kill()


def on_each_pair(
    work: Callable[[WorkerPair], None],
    count: int,
    new_pair: Callable[[], WorkerPair],
    abandon: Callable[[], None] = lambda: None,
) -> None:
    """Runs `work` at that many pairs at once. However this ends, no process is left.

    It waits for its threads, so `work` must return once its pair is interrupted and `abandon` is called.
    """
    pairs = [new_pair() for _ in range(min(count, _MOST_PAIRS))]
    endings: SimpleQueue[BaseException | None] = SimpleQueue()

    def work_at(pair: WorkerPair) -> None:  # No executor, whose import is 3% of a small proof.
        try:
            work(pair)
            endings.put(None)
        except BaseException as problem:
            endings.put(problem)

    threads = [threading.Thread(target=work_at, args=(pair,)) for pair in pairs]
    with ExitStack() as leaving:  # Last in, first out.
        for pair in pairs:
            leaving.callback(pair.close)
        leaving.callback(_wait_for, threads)
        for pair in pairs:
            leaving.callback(pair.interrupt)
        leaving.callback(abandon)
        for each in threads:
            each.start()
        for _ in threads:
            if problem := endings.get():
                raise problem


def _wait_for(threads: list[threading.Thread]) -> None:
    for each in filter(threading.Thread.is_alive, threads):
        each.join()


def on_pairs(
    work: Callable[[WorkerPair, Item], Result], items: Sequence[Item], jobs: int | None, memory_mb: int
) -> list[Result]:
    """`work` on each item, with the results in order."""
    results, places = dict[int, Result](), iter(range(len(items)))

    def work_through(pair: WorkerPair) -> None:
        while not pair.is_closed and (place := next(places, None)) is not None:
            results[place] = work(pair, items[place])

    on_each_pair(work_through, min(len(items), jobs or cores()), lambda: WorkerPair(memory_mb))
    return [results[place] for place in range(len(items))]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
