"""Other solvers, each in a process of its own, since either may crash or overrun its limit."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import inf
from typing import Any

from kern.workers.process import Worker, WorkerFailed, WorkerTimedOut

_MEMORY_MB = 2048


@cache
def worker_of(solver: str) -> Worker:
    return Worker(f"evidence.soundness.{solver}_service", _MEMORY_MB)


def ask(solver: str, items: Sequence[object], **request: object) -> Iterator[Any]:
    """The service's answer to each item, or None where it died or overran the seconds that it promised."""
    worker, done = worker_of(solver), 0
    while done < len(items):
        try:
            for reply in worker.stream(request | {"items": items[done:]}, inf):
                if "answer" in reply:
                    done += 1
                    yield reply["answer"]
        except (WorkerFailed, WorkerTimedOut) as problem:
            if "a fault in" in str(problem):  # An exception in the service: the campaign itself is broken.
                raise
            done += 1
            yield None
