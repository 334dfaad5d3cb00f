"""A solver on a dask cluster. The limits are enforced there, in a process that can be killed."""

import threading
from collections.abc import Iterator
from time import monotonic
from typing import Any

from kern.codec import Malformed, Message, Reply, Request, decode, encode
from kern.workers.process import NONSENSE, Worker, WorkerFailed, WorkerTimedOut
from kern.workers.solving import Clash, Solve

CONNECT_SECONDS = 10.0
# For an answer found at the last moment to travel back.
_TRAVEL_SECONDS = 0.5
_warm = threading.local()


class Transcript(Message):
    """What a worker replied, each reply encoded, and how that ended."""

    replies: list[str]
    fault: str | None = None
    is_late: bool = False


def answer(service: str, memory_mb: int, request: str, seconds: float) -> str:
    """The task that dask runs: it gives an encoded `Transcript`."""
    workers: dict[tuple[str, int], Worker] = vars(_warm).setdefault("workers", {})
    for stale in workers.keys() - {(service, memory_mb)}:
        workers.pop(stale).kill()
    worker = workers.setdefault((service, memory_mb), Worker(service, memory_mb))
    replies: list[str] = []
    try:
        for reply in worker.stream(decode(Solve | Clash, request), monotonic() + seconds):
            replies.append(encode(reply))
    except WorkerTimedOut:
        return encode(Transcript(replies, is_late=True))
    except WorkerFailed as problem:
        return encode(Transcript(replies, str(problem)))
    return encode(Transcript(replies))


class Cluster:
    """One that does not answer fails each task, so that every claim is N and says why."""

    def __init__(self, address: str) -> None:
        """Raises `ImportError`, or `ValueError` for a malformed address."""
        from distributed import Client
        from distributed.comm import get_address_host_port

        get_address_host_port(address)
        self._client: Any = None
        self._problem, self.threads = "", 0
        try:
            # With no pickle among the deserializers, a result can only be plain data. Dask still unpickles
            # errors and warnings, so a cluster's machines must be trusted not to attack this one.
            self._client = Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False, deserializers=["msgpack"]
            )
            self.threads = sum(self._client.nthreads().values())
        except OSError as problem:
            self._problem = str(problem)

    def submit(self, *arguments: object) -> Any:
        if self._client is None:
            raise ConnectionError(self._problem)
        return self._client.submit(answer, *arguments, pure=False)

    def close(self) -> None:
        if self._client:
            self._client.close()


class RemoteWorker:
    """Whatever comes back is text, and is taken apart with no trust in its shape."""

    def __init__(self, cluster: Cluster, service: str, memory_mb: int) -> None:
        self._cluster, self._service, self._memory_mb = cluster, service, memory_mb
        self._is_closed = False
        self._wake = threading.Event()

    def start(self) -> None:
        """The cluster's workers start their own processes."""

    def interrupt(self) -> None:
        self._is_closed = True
        self._wake.set()

    def kill(self) -> None:
        """A task that is given up ends at its own deadline."""

    def stream(self, request: Request[Reply], deadline: float) -> Iterator[Reply]:
        try:
            transcript: Transcript = decode(Transcript, self._result(encode(request), deadline))
            yield from [decode(request.reply_type(), each) for each in transcript.replies]
        except Malformed:
            raise WorkerFailed(NONSENSE) from None
        if transcript.fault is not None:
            raise WorkerFailed(transcript.fault)
        if transcript.is_late:
            raise WorkerTimedOut

    def _result(self, request: str, deadline: float) -> Any:
        wake = self._wake = threading.Event()
        if self._is_closed:
            raise WorkerFailed("the run was stopped")
        seconds = deadline - monotonic()
        allowed = seconds - min(_TRAVEL_SECONDS, seconds / 4)
        try:
            future = self._cluster.submit(self._service, self._memory_mb, request, allowed)
            future.add_done_callback(lambda _: wake.set())
            wake.wait(min(seconds, threading.TIMEOUT_MAX))
            if not future.done():
                future.release()
                raise TimeoutError
            return future.result(timeout=max(_TRAVEL_SECONDS, deadline - monotonic()))
        except TimeoutError:
            raise WorkerTimedOut from None
        except Exception as problem:  # Dask raises whatever the other side did, and errors of its own.
            raise WorkerFailed(f"the cluster failed: {type(problem).__name__}: {problem}") from None
