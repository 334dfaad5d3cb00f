"""The inside of a worker process."""

import fcntl
import gc
import os
import resource
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import BinaryIO, get_type_hints

from kern.codec import decode, encode
from kern.workers.frames import End, Fault

# Z3 recurses over terms, which may nest hundreds of thousands deep. Pages are used only when reached.
_STACK_BYTES = 1 << 30


def serve(service: str, lifeline: str | int, preloaded: Sequence[str] = ()) -> None:
    """The first line of input is the memory limit in MB. Each later one is a request."""
    _die_with_parent(int(lifeline))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not pass for a reply.
    threading.stack_size(_STACK_BYTES)
    answering = threading.Thread(target=_answer_requests, args=(service, preloaded, replies))
    answering.start()
    answering.join()


def _die_with_parent(lifeline: int) -> None:
    """The parent holds the other end of `lifeline`, which closes however the parent ends."""
    if sys.platform == "linux":
        # The kernel sends the signal, so this works even while C code holds the interpreter's lock.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:
        os.read(lifeline, 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _limit_memory(megabytes: int) -> None:
    with suppress(ValueError, OverflowError):  # A stricter limit is in force already.
        limit = (megabytes << 20) + _STACK_BYTES
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def _answer_requests(service: str, preloaded: Sequence[str], replies: BinaryIO) -> None:
    def send(reply: object) -> None:
        replies.write(encode(reply).encode() + b"\n")
        replies.flush()

    gc.disable()
    requests, memory_mb = os.fdopen(0, "rb"), 0
    try:
        served = import_module(service)
        for module in preloaded:
            import_module(module)
        _limit_memory(memory_mb := int(requests.readline()))
        accepted = get_type_hints(served.handle)["request"]
        gc.freeze()
        gc.set_threshold(3_000_000, 50, 50)  # Seldom, as a service collects when it has dropped some work.
        gc.enable()
        for line in requests:
            for reply in served.handle(decode(accepted, line)):
                send(reply)
            send(End())
            if hasattr(served, "idle"):  # What a service can do while the caller is busy with its answer.
                served.idle()
    except MemoryError:
        send(Fault(f"it needed more than the {memory_mb} MB of --memory"))
    except Exception as problem:
        send(Fault(f"a fault in kern: {type(problem).__name__}: {problem}"))
    finally:
        os._exit(0)
