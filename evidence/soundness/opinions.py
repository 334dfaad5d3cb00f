"""Other solvers, each in a process of its own, since either may crash or overrun its limit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from math import inf
from typing import Any

from kern.codec import Message, Request
from kern.workers.frames import Promise
from kern.workers.process import Worker, WorkerFailed, WorkerTimedOut

_MEMORY_MB = 2048


class Opinion(Message):
    answer: Any


class Decide(Request[Promise | Opinion]):
    items: list[str]
    prelude: str = ""


class Compose(Request[Promise | Opinion]):
    items: list[tuple[str, str]]  # Theories and seeds.


@cache
def worker_of(solver: str) -> Worker:
    return Worker(f"evidence.soundness.{solver}_service", _MEMORY_MB)


def ask(solver: str, request: Decide | Compose) -> Iterator[Any]:
    """The service's answer to each item, or None where it died or overran the seconds that it promised."""
    worker, done = worker_of(solver), 0
    while done < len(request.items):
        try:
            for reply in worker.stream(replace(request, items=request.items[done:]), inf):
                if isinstance(reply, Opinion):
                    done += 1
                    yield reply.answer
        except (WorkerFailed, WorkerTimedOut) as problem:
            if "a fault in" in str(problem):  # An exception in the service: the campaign itself is broken.
                raise
            done += 1
            yield None
