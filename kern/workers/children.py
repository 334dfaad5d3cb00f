"""A worker's process: a new interpreter, or one that the command forked ahead of time."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from time import monotonic, sleep

_BOOT = "import sys; sys.path[:] = sys.argv[3:]; from kern.workers.serve import serve; serve(*sys.argv[1:3])"


class _Fork:
    """As much of `Popen` as `Child` uses."""

    def __init__(
        self, service: str, preloaded: Sequence[str], reads: int, writes: int, lifeline: int
    ) -> None:
        self.returncode: int | None = None
        self.pid = os.fork()
        if self.pid:
            return
        try:
            os.setsid()
            for source, target in [(reads, 0), (writes, 1), (os.open(os.devnull, os.O_WRONLY), 2)]:
                os.dup2(source, target)
            for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, lifeline}:
                with suppress(OSError):  # That of the listing itself is closed already.
                    os.close(descriptor)
            import_module("kern.workers.serve").serve(service, lifeline, preloaded)
        finally:
            os._exit(1)

    def poll(self, options: int = os.WNOHANG) -> int | None:
        try:
            if self.returncode is None and (ended := os.waitpid(self.pid, options))[0]:
                self.returncode = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:  # SIGCHLD is ignored, so its exit status is lost.
            self.returncode = 0
        return self.returncode

    def wait(self) -> int | None:
        return self.poll(0)

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)


class Child:
    """In a session of its own, so that Ctrl-C goes to kern alone, which then kills its workers."""

    def __init__(self, service: str, preloaded: Sequence[str] | None = None) -> None:
        """With modules to preload, it is forked. Raises `OSError`."""
        with ExitStack() as ours, ExitStack() as theirs:
            reads, self.requests = _pipe(theirs, ours)
            self.replies, writes = _pipe(ours, theirs)
            lifeline, _ = _pipe(theirs, ours)
            self._process: subprocess.Popen[bytes] | _Fork
            if preloaded is None:
                # With -I, nothing in the working folder or on PYTHONPATH runs as it starts.
                self._process = subprocess.Popen(
                    [sys.executable, "-I", "-c", _BOOT, service, str(lifeline), *sys.path],
                    stdin=reads,
                    stdout=writes,
                    stderr=subprocess.DEVNULL,
                    pass_fds=[lifeline],
                    start_new_session=True,
                )
            else:
                self._process = _Fork(service, preloaded, reads, writes, lifeline)
            self._held = ours.pop_all()
        os.set_blocking(self.requests, False)
        self.pid, self.kill = self._process.pid, self._process.kill

    def exit_code(self) -> int:
        """Waits a moment for it: call this once the process has closed its output."""
        deadline = monotonic() + 1
        while (code := self._process.poll()) is None and monotonic() < deadline:
            sleep(0.005)
        return code or 0

    def close(self) -> None:
        self.kill()
        self._held.close()
        self._process.wait()


def how_it_ended(code: int) -> str:
    return f"was ended by a signal ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"


def _pipe(reader: ExitStack, writer: ExitStack) -> tuple[int, int]:
    ends = os.pipe()
    reader.callback(os.close, ends[0])
    writer.callback(os.close, ends[1])
    return ends


_preforked: dict[str, Child] = {}  # By service, until a worker takes it.


def child_for(service: str) -> Child:
    """Raises `OSError`."""
    return _preforked.pop(service, None) or Child(service)


@contextmanager
def preforked(services: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """Forks a worker of each service now, to load its modules while this process loads its own.

    Only for a process that has no other thread yet.
    """
    with suppress(OSError):  # Starting one when it is needed will say what is wrong.
        for service, preloaded in services.items() if sys.platform == "linux" else ():
            _preforked[service] = _preforked.get(service) or Child(service, preloaded)
    try:
        yield
    finally:
        while _preforked:
            _preforked.popitem()[1].close()
