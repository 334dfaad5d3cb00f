"""The project's interpreter, in a process group of its own, which sends messages on a pipe."""

import json
import os
import select
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from time import monotonic, sleep
from typing import Any, Self, TypeVar

from kern.codec import TAG, reader
from kern.testing.protocol import PROSE
from kern.testing.protocol.events import Allow, ForgetOutput, NewVariables
from kern.workers.children import how_it_ended
from kern.workers.masking import masker

Result = TypeVar("Result")

_POLL_SECONDS, _STACK_SECONDS = 0.1, 0.1
_GATHER_SECONDS, _FEW_BYTES = 0.005, 1 << 14
_TAIL_BYTES = 1 << 16
# Its input closes however kern ends. The group's own members could not do this once they hang.
_WATCHDOG = """
read group; read never
for second in $0; do kill -s "${signal-INT}" "$group" || break; signal=0; command -p sleep 1; done
kill -s KILL -- "-$group"
"""


class GuestTimedOut(Exception):
    """Carries what the program wrote when asked for its stack."""


class GuestStopped(Exception):
    """The whole run is being abandoned."""


class Guest:
    """The number of the descriptor to write to is added to `command`. Leaving kills the whole group."""

    def __init__(
        self, command: Sequence[str], folder: str, stop: threading.Event, prefix: str, grace: int
    ) -> None:
        """`prefix` is taken off each path in its messages, so that a copy's files go by their own names.

        Before it is killed, it is interrupted and has `grace` seconds to tear its fixtures down.
        """
        self.allowance = 0.0  # Seconds for the next message. May be changed between messages.
        self._prefix = json.dumps(prefix)[1:-1].encode()
        self._parse = json.JSONDecoder(object_hook=self._masked).decode
        self._is_garbled = False
        self._stop = stop
        self._masker = masker()
        self._variables: dict[str, str] = {}  # That it has set for itself, as from a .env file.
        self._forgotten = (0, 0)  # Bytes of its output and of its errors.
        with ExitStack() as held:
            self._output = held.enter_context(tempfile.TemporaryFile("a+b"))
            self._errors = held.enter_context(tempfile.TemporaryFile("a+b"))
            watchdog = held.enter_context(
                subprocess.Popen(
                    ["/bin/sh", "-c", _WATCHDOG, "second " * grace],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    bufsize=0,
                    start_new_session=True,
                )
            )
            self._pipe, theirs = os.pipe()
            held.callback(os.close, self._pipe)
            try:
                self._process = subprocess.Popen(
                    [*command, str(theirs)],
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=self._errors,
                    pass_fds=[theirs],
                    start_new_session=True,
                )
            finally:
                os.close(theirs)
            held.callback(watchdog.kill)
            held.callback(self._kill)
            held.callback(self._interrupt, grace)
            if watchdog.stdin:
                watchdog.stdin.write(b"%d\n" % self._process.pid)
            self._held = held.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def _interrupt(self, grace: int) -> None:
        if grace:
            self._process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(grace)

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def messages(self, kind: Any) -> Iterator[Any]:
        """Those of that type, until the program ends. Its children may hold the pipe open for longer."""
        waiting, pending, has_ended = select.poll(), bytearray(), False
        waiting.register(self._pipe)
        typed = reader(kind | Allow | NewVariables | ForgetOutput)
        deadline = monotonic() + self.allowance
        while not self._stop.is_set():
            if waiting.poll(0 if has_ended else _POLL_SECONDS * 1000):
                if not (chunk := os.read(self._pipe, 1 << 20)):
                    return
                pending += chunk
                if b"\n" in chunk:
                    *lines, pending = pending.split(b"\n")
                    try:
                        yield from filter(None, (self._read(typed, line) for line in lines))
                    except (ValueError, LookupError, TypeError):
                        self._is_garbled = True
                        return
                    deadline = monotonic() + self.allowance
                if len(chunk) < _FEW_BYTES:
                    sleep(_GATHER_SECONDS)  # Waking for each line would slow the program down.
            elif has_ended:
                return
            elif not (has_ended := self._process.poll() is not None) and monotonic() > deadline:
                raise GuestTimedOut(self._stack())
        raise GuestStopped

    def _read(self, typed: Callable[[Any], object], line: bytearray) -> object:
        """None for a message that is about the guest itself."""
        match message := typed(self._parse(line.replace(self._prefix, b"").decode())):
            case Allow():
                self.allowance = message.seconds
            case ForgetOutput():
                self._forgotten = message.sizes
            case NewVariables():
                if message.variables:
                    self._variables |= message.variables
                    self._masker = masker(self._variables)
            case _:
                return message
        return None

    def _masked(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Is given each JSON object. Only that of a message has a tag, and fields for its keys."""
        for name in PROSE.intersection(fields) if TAG in fields else ():
            match fields[name]:
                case str(text) if text:
                    fields[name] = self._masker.mask(text)
                case [str(action), is_local]:
                    fields[name] = [self._masker.mask(action), is_local]
                case dict(texts):
                    fields[name] = {key: self._masker.mask(each) for key, each in texts.items()}
        return fields

    def _stack(self) -> str:
        start = os.fstat(self._errors.fileno()).st_size
        self._process.send_signal(signal.SIGUSR2)
        for _ in range(30):
            sleep(_STACK_SECONDS)
            if stack := os.pread(self._errors.fileno(), _TAIL_BYTES, start):
                break
        return self._masker.mask(stack.decode(errors="replace"))

    @property
    def output(self) -> str:
        return self._masker.mask(_tail(self._output.fileno(), self._forgotten[0]))

    @property
    def errors(self) -> str:
        return self._masker.mask(_tail(self._errors.fileno(), self._forgotten[1]))

    def exit_code(self) -> int | None:
        """None if it does not end soon."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        return self._process.returncode

    def cause_of_death(self) -> str:
        if self._is_garbled:
            return "wrote something else on its line to kern"
        return "closed its line to kern" if (code := self.exit_code()) is None else how_it_ended(code)


def _tail(descriptor: int, earliest: int) -> str:
    start = max(earliest, os.fstat(descriptor).st_size - _TAIL_BYTES)
    return os.pread(descriptor, _TAIL_BYTES, start).decode(errors="replace")


def side_by_side(work: Callable[[int, threading.Event], Result], count: int) -> list[Result]:
    """`work` for each number below `count`. It hands the event to its guests, which end if this is left."""
    stop = threading.Event()
    if count == 1:
        return [work(0, stop)]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(count) as pool:
        try:
            return list(pool.map(work, range(count), [stop] * count))
        finally:
            stop.set()
