"""The confined process's parent, which answers what seccomp holds and announces each refusal.

Seccomp cannot see paths, and Landlock tells nobody what it denied. Without this, a `chmod` in `tmp_path`
would have to fail, and a test that a refusal made fail would seem to have caught something.
"""

from __future__ import annotations

import errno
import os
import select
import signal
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NoReturn

from . import files
from .kernel import call
from .refusals import Refusal, announce
from .requests import Request
from .seccomp import FORBIDDEN, LOCKING, ON_DESCRIPTORS

_ON_PROCESSES = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"),
    *("sched_setaffinity", "sched_setparam", "sched_setscheduler", "sched_setattr"),
)
_ON_CHOSEN_PROCESSES = {"setpriority": 0, "ioprio_set": 1}  # The first argument that means one process.
_ON_SOCKETS = ("connect", "bind")
WATCHED = (*files.CALLS, *_ON_PROCESSES, *_ON_CHOSEN_PROCESSES, *_ON_SOCKETS)

# The C library asks these for users' names, and reads /etc if it gets no answer.
_NAME_SERVICES = ("/var/run/nscd/", "/run/systemd/userdb/", "/var/lib/sss/")
_AF_UNIX, _LONGEST_ADDRESS, _TERMINAL_IOCTL = b"\1\0", 110, ord("T")
_REAPING_MS = 200


class Monitor:
    def __init__(self, child: int, scratch: str, refusals: int) -> None:
        self._child = child
        self._note = partial(announce, refusals)
        self._files = files.Files(scratch, self._note)

    def serve(self, listener: int) -> int:
        """Until the child ends. Then it ends all that the child started, and returns its status."""
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        waiting.register(call("pidfd_open", self._child, 0), select.POLLIN)
        while (status := self._reap()) is None:
            if (listener, select.POLLIN) in waiting.poll(_REAPING_MS):
                with suppress(OSError):
                    self._take(Request(listener))
        _end_descendants()
        return status

    def _reap(self) -> int | None:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == self._child:
                return ended[1]
        return None

    def _take(self, request: Request) -> None:
        try:
            if not os.access(f"/proc/{request.process}/cwd", os.F_OK) and request.name in files.CALLS:
                self._refuse("change a file from a process that kern cannot look into")
            self._answer(request)
        except OSError as problem:
            request.finish(problem.errno or errno.EPERM)

    def _refuse(self, action: str, error: int = errno.EPERM) -> NoReturn:
        self._note(Refusal(action, is_local=False))
        raise OSError(error, "refused")

    def _answer(self, request: Request) -> None:
        name = request.name
        if name in files.CALLS:
            self._files.answer(request)
        elif name in ON_DESCRIPTORS or (name == "fcntl" and request.integer(1) in LOCKING):
            # The number may since have been given to a file of the experiment's own.
            if not os.lstat(request.path(0, None)).st_mode & 0o200:
                self._note(Refusal("use a file or a connection that was opened before it", is_local=True))
            request.proceed()
        elif name in _ON_PROCESSES or name in _ON_CHOSEN_PROCESSES:
            if not _aims_at_its_own(request):
                self._refuse("signal or limit another process")
            request.proceed()
        elif name == "connect" and _is_idle_connection(request):
            raise OSError(errno.ENOENT, "no such socket")
        elif name in (*_ON_SOCKETS, "socket", "socketpair"):
            self._refuse("use a socket", errno.EACCES)
        elif name == "ioctl" and request.arguments[1] >> 8 & 0xFF == _TERMINAL_IOCTL:
            raise OSError(errno.ENOTTY, "an experiment has no terminal")
        else:
            self._refuse(f"call {name}" if name in FORBIDDEN else f"call {name} with {request.integer(1):#x}")


def _is_idle_connection(request: Request) -> bool:
    address = request.memory(1, min(request.integer(2), _LONGEST_ADDRESS))
    path = os.fsdecode(address[2:].partition(b"\0")[0])
    is_named = address.startswith(_AF_UNIX) and os.path.isabs(path)
    return is_named and (path.startswith(_NAME_SERVICES) or not os.path.exists(path))


def _aims_at_its_own(request: Request) -> bool:
    """The target is in a register, which cannot change before the call goes on."""
    if request.name in _ON_CHOSEN_PROCESSES:
        is_one = request.integer(0) == _ON_CHOSEN_PROCESSES[request.name]
        return is_one and _is_descendant(request.integer(1) or request.process)
    target = request.integer(0)
    if request.name != "kill" or target > 0:
        return _is_descendant(target or request.process)
    group = -target or _family(request.process)[1]
    return target != -1 and all(_is_descendant(each) for each, _, its in _processes() if its == group)


def _family(process: int) -> tuple[int, int]:
    """Its parent and its group."""
    try:
        with open(f"/proc/{process}/stat", "rb") as status:
            _, parent, group, *_ = status.read().rpartition(b")")[2].split()
    except (FileNotFoundError, ValueError):
        raise OSError(errno.ESRCH, "no such process") from None
    return int(parent), int(group)


def _processes() -> Iterator[tuple[int, int, int]]:
    for process in map(int, filter(str.isdecimal, os.listdir("/proc"))):
        with suppress(OSError):
            yield (process, *_family(process))


def _is_descendant(process: int) -> bool:
    while (process := _family(process)[0]) > 1 and process != os.getpid():
        pass
    return process == os.getpid()


def _end_descendants() -> None:
    """Orphans become the monitor's children, so each round finds those of the last."""
    with suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for process in (each for each, parent, _ in _processes() if parent == os.getpid()):
                    os.kill(process, signal.SIGKILL)
                os.wait()


def end_like(status: int) -> NoReturn:
    if os.WIFSIGNALED(status):
        with suppress(OSError, ValueError):
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        os.kill(os.getpid(), os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))
