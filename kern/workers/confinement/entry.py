"""Turning this process into an experiment."""

from __future__ import annotations

import _socket
import ctypes
import os
import signal
import struct
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple, NoReturn

from . import inherited, kernel, landlock, seccomp
from .kernel import call
from .monitor import WATCHED, Monitor, end_like
from .refusals import UNHEARD, Refusals
from .scratch import use_scratch

_NO_NEW_PRIVILEGES, _ADOPT_ORPHANS = 38, 36
_CAPABILITIES_VERSION = 0x20080522
# Root keeps what lets it use others' files within Landlock's bounds, and become another user.
_KEPT_CAPABILITIES = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 6 | 1 << 7


class Unconfinable(Exception):
    """The process is in no known state, and must run nothing of the project's."""


class Confinement(NamedTuple):
    refusals: Refusals
    has_diverged: bool  # Something may now behave otherwise, with no refusal to show for it.


def confine(folder: str, kept: Collection[int]) -> Confinement:
    """Returns in a child. Descriptors other than `kept` stop reaching anything outside.

    `folder` is a temporary one of kern's. Raises `Unconfinable`. If the project's code is loaded, the caller
    must keep its finalisers and handlers from running until this returns.
    """
    scratch = use_scratch(folder)
    if not kernel.is_supported:
        raise Unconfinable("that needs Linux on x86-64 or 64-bit Arm")
    if landlock.version() < landlock.OLDEST_VERSION:
        raise Unconfinable("that needs Linux 5.19 or later, with Landlock turned on")
    try:
        with open(canary := os.path.join(folder, "canary"), "w"):
            pass
        confinement = _confine(scratch, kept)
        _test(confinement.refusals, canary, os.path.join(scratch, "canary"))
    except OSError as problem:
        raise Unconfinable(str(problem)) from None
    return confinement


def main(folder: str, *command: str) -> None:
    """Confines this process, or says why it cannot. Then it becomes `command`, if there is one.

    So a new interpreter is confined even while it runs `sitecustomize` and `.pth` files. The command's last
    word is a descriptor to keep, and the one on which refusals are announced is added after it.
    """
    try:
        refusals = confine(folder, [1, 2, *map(int, command[-1:])]).refusals.descriptor
    except Unconfinable as obstacle:
        sys.exit(str(obstacle))
    if command and refusals is not None:
        os.set_inheritable(refusals, True)
        os.execv(sys.executable, [sys.executable, *command, str(refusals)])
    os._exit(0)


def _confine(scratch: str, kept: Collection[int]) -> Confinement:
    refusals, announcements = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    ours, theirs = _socket.socketpair()
    call("prctl", _ADOPT_ORPHANS, 1, 0, 0, 0)
    if child := os.fork():  # Only an ancestor may read the memory of a process.
        theirs.close()
        _become_monitor(child, scratch, ours, announcements, refusals, 2 in kept)
    os.close(announcements)
    ours.close()
    if len(os.listdir("/proc/self/task")) > 1:
        raise Unconfinable("a library starts a thread in each new process, which would stay unconfined")
    severed = inherited.sever_descriptors([*kept, refusals, theirs.fileno()], scratch)
    has_diverged = inherited.sever_mappings()
    call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _drop_capabilities()
    landlock.restrict(scratch)
    listener = seccomp.install(WATCHED, severed)
    theirs.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
    os.close(listener)
    theirs.close()
    return Confinement(Refusals(refusals), has_diverged)


def _become_monitor(
    child: int, scratch: str, line: _socket.socket, announcements: int, refusals: int, has_errors: bool
) -> NoReturn:
    """It has the user's rights, so none of the project's finalisers, handlers or tracers may run in it."""

    def tell_unheard() -> None:
        with suppress(OSError):
            for action, _ in Refusals(refusals).take()[:1] if has_errors else ():
                os.write(2, f"\n{UNHEARD}{action}\n".encode())

    def ask_for_stack(number: int, _: object) -> None:
        tell_unheard()
        os.kill(child, number)

    try:
        sys.settrace(None)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGUSR2, ask_for_stack)
        signal.pthread_sigmask(signal.SIG_SETMASK, signal.valid_signals() - {signal.SIGUSR2})
        needed = {line.fileno(), announcements, refusals, 2}
        for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - needed:
            with suppress(OSError):
                os.close(descriptor)
        if not (received := line.recvmsg(1, _socket.CMSG_SPACE(4))[1]):
            end_like(os.waitpid(child, 0)[1])
        status = Monitor(child, scratch, announcements).serve(*struct.unpack("i", received[0][2]))
        tell_unheard()
        end_like(status)
    finally:
        os._exit(1)


def _drop_capabilities() -> None:
    header, held = struct.pack("Ii", _CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)()
    call("capget", header, held)
    call("capset", header, struct.pack("6I", *(each & _KEPT_CAPABILITIES for each in held[:3]), 0, 0, 0))


def _test(refusals: Refusals, canary: str, own: str) -> None:
    """Each of the three guards must refuse, the refusal must be heard, and the scratch must be usable."""
    attempts: dict[str, Callable[[], object]] = {
        "write to a file": lambda: os.close(os.open(canary, os.O_WRONLY)),
        "change a mode": lambda: os.chmod(canary, 0o600),
        "open a socket": lambda: _socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM),
        "signal its parent": lambda: os.kill(os.getppid(), 0),
    }
    for action, attempt in attempts.items():
        with suppress(PermissionError):
            attempt()
            raise Unconfinable(f"a confined process could still {action}")
        if not refusals.take():
            raise Unconfinable(f"the refusal to {action} went unheard")
    with open(own, "w"):
        os.chmod(own, 0o600)
    os.remove(own)
