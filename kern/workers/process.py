"""The caller's end of a worker: typed requests in, typed replies out, and a kill at the deadline."""

import os
import selectors
import threading
from collections.abc import Iterator
from time import monotonic
from typing import Protocol

from kern.codec import Malformed, Reply, Request, decode, encode
from kern.logic.limits import MAX_CERTIFICATE_BYTES
from kern.workers.children import Child, child_for, how_it_ended
from kern.workers.frames import End, Fault, Promise

NONSENSE = "its answer makes no sense"
_LONGEST_WAIT = 3600.0  # Selectors refuse very long timeouts.
# Time past its own allowance, after which a stage that has not stopped by itself is killed.
_GRACE_SECONDS = 1.0


class WorkerFailed(Exception):
    """The worker died, raised an exception or broke the protocol. It has been killed."""


class WorkerTimedOut(Exception):
    """The deadline passed. The worker has been killed."""


class Service(Protocol):
    """A worker, here or on another machine."""

    def start(self) -> object: ...

    def interrupt(self) -> None: ...

    def kill(self) -> None: ...

    def stream(self, request: Request[Reply], deadline: float) -> Iterator[Reply]: ...


class Worker:
    """Runs `handle(request)` of the module `service`, which yields the replies. Starts when needed."""

    def __init__(self, service: str, memory_mb: int) -> None:
        self._service = service
        self._memory_mb = memory_mb
        self.process: Child | None = None
        self._lock = threading.Lock()
        self._is_closed = False
        self._deadline = 0.0

    def start(self) -> Child:
        with self._lock:
            if self._is_closed:
                raise WorkerFailed("the run was stopped")
            if self.process is None:
                try:
                    self.process = child_for(self._service)
                    os.write(self.process.requests, b"%d\n" % self._memory_mb)
                except OSError as problem:
                    raise WorkerFailed(f"its process could not be started: {problem}") from None
            return self.process

    def interrupt(self) -> None:
        """From any thread: ends the process for good. Whoever is using the worker gets `WorkerFailed`."""
        with self._lock:
            self._is_closed = True
            if self.process:
                self.process.kill()

    def kill(self) -> None:
        with self._lock:
            process, self.process = self.process, None
        if process:
            process.close()

    def ask(self, request: Request[Reply], deadline: float) -> Reply:
        """For requests with one reply."""
        [reply] = self.stream(request, deadline)
        return reply

    def stream(self, request: Request[Reply], deadline: float) -> Iterator[Reply]:
        """`deadline` is on the monotonic clock. Leaving before the last reply kills the worker."""
        process, self._deadline, is_idle = self.start(), deadline, False
        expected = End | Fault | request.reply_type()
        try:
            for line in self._lines(process, encode(request).encode() + b"\n"):
                match reply := decode(expected, line):
                    case End():
                        is_idle = True
                        return
                    case Fault(reason):
                        raise WorkerFailed(reason)
                    case Promise(seconds):
                        self._deadline = min(deadline, monotonic() + seconds + _GRACE_SECONDS)
                yield reply
            raise WorkerFailed(self._cause_of_death(process))
        except Malformed:
            raise WorkerFailed(NONSENSE) from None
        finally:
            if not is_idle:
                self.kill()

    def _lines(self, process: Child, request: bytes) -> Iterator[bytes]:
        unsent, received = memoryview(request), bytearray()
        with selectors.PollSelector() as selector:
            selector.register(process.requests, selectors.EVENT_WRITE)
            selector.register(process.replies, selectors.EVENT_READ)
            while (remaining := self._deadline - monotonic()) > 0:
                for key, _ in selector.select(min(remaining, _LONGEST_WAIT)):
                    if key.fd == process.requests:
                        try:
                            unsent = unsent[os.write(key.fd, unsent) :]
                        except BrokenPipeError:
                            return
                        if not unsent:
                            selector.unregister(process.requests)
                        continue
                    if not (chunk := os.read(key.fd, 1 << 20)):
                        return
                    *ends, rest = chunk.split(b"\n")
                    for end in ends:
                        line, received = bytes(received + end), bytearray()
                        yield line
                    received += rest
                    if len(received) > 2 * MAX_CERTIFICATE_BYTES:
                        raise WorkerFailed("its answer is larger than a certificate may be")
        raise WorkerTimedOut

    def _cause_of_death(self, process: Child) -> str:
        how = how_it_ended(process.exit_code())
        return f"its process {how}; it crashed, or needed more than the {self._memory_mb} MB of --memory"
