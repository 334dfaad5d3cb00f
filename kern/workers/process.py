"""The caller's end of a worker: JSON requests in, JSON replies out, and a kill at the deadline."""

import json
import os
import selectors
import signal
import threading
from collections.abc import Iterator
from contextlib import suppress
from time import monotonic
from typing import Any, Protocol

from kern.logic.limits import MAX_CERTIFICATE_BYTES
from kern.workers.children import Child, child_for

Message = dict[str, Any]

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

    def stream(self, request: Message, deadline: float) -> Iterator[Message]: ...


class Worker:
    """Runs `handle(request)` of the module `service`, which yields the replies. Starts when needed."""

    def __init__(self, service: str, memory_mb: int) -> None:
        self._service = service
        self._memory_mb = memory_mb
        self._process: Child | None = None
        self._lock = threading.Lock()
        self._is_closed = False
        self._deadline = 0.0
        self.session: object = None  # What the caller has told this process; None again once it is killed.

    def start(self) -> Child:
        with self._lock:
            if self._is_closed:
                raise WorkerFailed("the run was stopped")
            if self._process is None:
                try:
                    self._process = child_for(self._service)
                    os.write(self._process.requests, b"%d\n" % self._memory_mb)
                except OSError as problem:
                    raise WorkerFailed(f"its process could not be started: {problem}") from None
            return self._process

    def interrupt(self) -> None:
        """From any thread: ends the process for good. Whoever is using the worker gets `WorkerFailed`."""
        with self._lock:
            self._is_closed = True
            if self._process:
                self._process.kill()

    def kill(self) -> None:
        with self._lock:
            process, self._process, self.session = self._process, None, None
        if process:
            process.close()

    def ask(self, request: Message, deadline: float) -> Message:
        """For requests with one reply."""
        [reply] = self.stream(request, deadline)
        return reply

    def stream(self, request: Message, deadline: float) -> Iterator[Message]:
        """`deadline` is on the monotonic clock. A reply with "seconds" promises the next within that time.

        Leaving before the last reply kills the worker, which may still be busy.
        """
        process, self._deadline, is_idle = self.start(), deadline, False
        try:
            for line in self._lines(process, json.dumps(request).encode() + b"\n"):
                reply = _decode(line)
                if "fault" in reply:
                    raise WorkerFailed(str(reply["fault"]))
                if is_idle := "end" in reply:
                    return
                if isinstance(seconds := reply.get("seconds"), int | float):
                    self._deadline = min(deadline, monotonic() + seconds + _GRACE_SECONDS)
                elif "entry" in reply:
                    self._deadline = deadline
                yield reply
            raise WorkerFailed(self._cause_of_death(process))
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
        code = process.exit_code()
        how = f"was ended by a signal ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
        return f"its process {how}; it crashed, or needed more than the {self._memory_mb} MB of --memory"


def _decode(line: bytes) -> Message:
    with suppress(ValueError, RecursionError):
        if isinstance(reply := json.loads(line), dict):
            return reply
    raise WorkerFailed("its answer makes no sense")
