"""Running calls side by side, each with progress, and each ended at once when it is cancelled."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from time import monotonic

import anyio

from kern.frontends.mcp.answers import Answer, answer_with
from kern.frontends.mcp.project_service import Run
from kern.project.errors import own_fault
from kern.project.scratch import scratch_folder
from kern.proving.contracts import Progress
from kern.proving.pool import WorkerPair
from kern.workers.process import Worker, WorkerFailed

Notify = Callable[[float, None, str], Awaitable[None]]

_PROJECT_SERVICE = "kern.frontends.mcp.project_service"
_NO_MEMORY_LIMIT = 1 << 30  # The processes that it starts set their own.
_MOST_AT_ONCE, _MOST_IDLE_PAIRS = 32, 4
_BEAT_SECONDS = 1.0
# A pair that has worked this long may hold much memory, and starting another costs little beside it.
_RETIREMENT_SECONDS = 3.0


class Calls:
    def __init__(self, memory_mb: int) -> None:
        self._memory_mb = memory_mb
        self._idle: list[WorkerPair] = []
        self._limiter = anyio.CapacityLimiter(_MOST_AT_ONCE)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def on_text(self, work: Callable[[WorkerPair, Progress], Answer], notify: Notify) -> Answer:
        """`work` proves text, at a pair whose workers stay warm for the next call."""
        pair, started = self._idle.pop() if self._idle else WorkerPair(self._memory_mb), monotonic()
        is_reusable = False
        try:
            result = await self._attended(partial(work, pair), pair.interrupt, notify)
            is_reusable = monotonic() - started < _RETIREMENT_SECONDS and not pair.is_closed
            return result
        finally:
            if is_reusable and len(self._idle) < _MOST_IDLE_PAIRS:
                self._idle.append(pair)
            else:
                pair.close()

    async def on_project(self, request: Run, notify: Notify) -> Answer:
        worker = Worker(_PROJECT_SERVICE, _NO_MEMORY_LIMIT)

        def work(progress: Progress) -> Answer:
            # The worker may be killed, so its temporary files are ours to remove.
            with scratch_folder("kern-mcp-") as scratch:
                try:
                    for reply in worker.stream(replace(request, scratch=scratch), math.inf):
                        if isinstance(reply, Answer):
                            return reply
                        progress(reply)
                    raise WorkerFailed("it gave no answer")
                except WorkerFailed as problem:
                    return answer_with(own_fault(problem))
                finally:
                    worker.kill()

        return await self._attended(work, worker.interrupt, notify)

    async def _attended(
        self, work: Callable[[Progress], Answer], stop: Callable[[], None], notify: Notify
    ) -> Answer:
        latest, started, results = "waiting for a free worker", monotonic(), list[Answer]()

        def note(stage: str) -> None:
            nonlocal latest
            latest = stage

        async def attend() -> None:
            try:
                while True:
                    await anyio.sleep(_BEAT_SECONDS)
                    await notify(round(monotonic() - started, 1), None, latest)
            finally:
                if not results:
                    stop()

        async with anyio.create_task_group() as group:
            group.start_soon(attend)
            await anyio.to_thread.run_sync(lambda: results.append(work(note)), limiter=self._limiter)
            group.cancel_scope.cancel()
        return results[0]
