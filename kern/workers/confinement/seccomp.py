"""The filter that sends each system call which may change something to the monitor."""

from __future__ import annotations

import ctypes
import errno
import os
import struct
from collections.abc import Collection, Iterable

from .kernel import ARCHITECTURE, LAST_REVIEWED, NUMBERS, call

Program = list[bytes]

OPENING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC  # With any of these, `open` may change a file.
LOCKING = (6, 7, 37, 38)  # F_SETLK, F_SETLKW, and the same for an open file description.
ON_DESCRIPTORS = (
    *("write", "writev", "pwrite64", "pwritev", "pwritev2", "sendfile", "ftruncate", "fallocate"),
    *("sendto", "sendmsg", "sendmmsg", "recvfrom", "recvmsg", "accept", "accept4"),
    *("epoll_ctl", "epoll_wait", "epoll_pwait"),
)
FORBIDDEN = (
    *("shmget", "shmat", "shmctl", "semget", "semop", "semctl", "semtimedop"),
    *("msgget", "msgsnd", "msgrcv", "msgctl", "mq_open", "mq_unlink", "add_key", "request_key", "keyctl"),
    *("open_by_handle_at", "setns", "bpf", "perf_event_open", "utime", "utimes", "futimesat"),
)
# Programs do without these, as they must on an older kernel.
_ABSENT = ("io_uring_setup", "io_uring_enter", "io_uring_register", "openat2", "pidfd_send_signal")
_HARMLESS_IOCTLS = (
    *(0x5401, 0x802C542A, 0x540F, 0x5413),  # TCGETS, TCGETS2, TIOCGPGRP, TIOCGWINSZ
    *(0x541B, 0x5421, 0x5450, 0x5451),  # FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
    *(0x80086601, 0xC020660B, 0x40049409),  # FS_IOC_GETFLAGS, FS_IOC_FIEMAP, FICLONE into a writable file
)
_REACHING_FCNTLS = (8, 15, 1024, 1036)  # F_SETOWN and F_SETOWN_EX send signals; F_SETLEASE; F_SET_RW_HINT
_AF_UNIX, _SOCK_STREAM, _SOCKET_TYPE = 1, 1, 0xF
_SET_FILTER, _NEW_LISTENER = 1, 8
_UNINTERRUPTED = 32  # Once the monitor has a call, a signal waits for its answer.

_ALLOW, _ASK, _NO_SUCH_CALL = 0x7FFF0000, 0x7FC00000, 0x00050000 | errno.ENOSYS
_LOAD, _AND, _JUMP, _IF_EQUAL, _IF_ABOVE, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x05, 0x15, 0x25, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # Offsets in `struct seccomp_data`.


def install(watched: Iterable[str], severed: Collection[int]) -> int:
    """Returns the descriptor on which the monitor hears of `watched` calls, and of uses of `severed`."""
    program = _program(watched, severed)
    code = ctypes.create_string_buffer(b"".join(program))
    described = struct.pack("HP", len(program), ctypes.addressof(code))
    return call("seccomp", _SET_FILTER, _NEW_LISTENER | _UNINTERRUPTED, described)


def _program(watched: Iterable[str], severed: Collection[int]) -> Program:
    if_severed = [_argument(0), *_if_among(severed, _ASK), _return(_ALLOW)]
    unix_streams_only = [
        *(_argument(0), *_unless_among([_AF_UNIX], _ASK)),
        *(_argument(1), _step(_AND, _SOCKET_TYPE), *_unless_among([_SOCK_STREAM], _ASK), _return(_ALLOW)),
    ]
    controls = [
        _argument(1),
        *_if_among(_REACHING_FCNTLS, _ASK),
        *_unless_among(LOCKING, _ALLOW),
        *if_severed,
    ]
    return [
        *(_step(_LOAD, _ARCHITECTURE), *_unless_among([ARCHITECTURE], _NO_SUCH_CALL)),
        *(_step(_LOAD, _NUMBER), _step(_IF_ABOVE, LAST_REVIEWED, 0, 1), _return(_NO_SUCH_CALL)),
        *_for_calls(["open"], _ask_if_any_bit(1, OPENING)),
        *_for_calls(["openat"], _ask_if_any_bit(2, OPENING)),
        *_for_calls(["seccomp"], _ask_if_any_bit(1, _NEW_LISTENER)),
        *_for_calls(["socket", "socketpair"], unix_streams_only),
        *_for_calls(["ioctl"], [_argument(1), *_if_among(_HARMLESS_IOCTLS, _ALLOW), _return(_ASK)]),
        *_for_calls(["fcntl"], controls),
        *_for_calls(["prlimit64"], [_argument(0), *_if_among([0], _ALLOW), _return(_ASK)]),
        *_for_calls(ON_DESCRIPTORS, if_severed),
        *_for_calls(_ABSENT, [_return(_NO_SUCH_CALL)]),
        *_for_calls([*FORBIDDEN, *watched], [_return(_ASK)]),
        _return(_ALLOW),
    ]


def _step(operation: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, skip_if_true, skip_if_false, operand)


def _return(action: int) -> bytes:
    return _step(_RETURN, action)


def _argument(place: int) -> bytes:
    """Its lower half."""
    return _step(_LOAD, _ARGUMENTS + 8 * place)


def _if_among(values: Iterable[int], action: int) -> Program:
    return [step for each in values for step in (_step(_IF_EQUAL, each, 0, 1), _return(action))]


def _skip_one_if_among(values: Collection[int]) -> Program:
    return [_step(_IF_EQUAL, each, len(values) - place) for place, each in enumerate(values)]


def _unless_among(values: Collection[int], action: int) -> Program:
    return [*_skip_one_if_among(values), _return(action)]


def _ask_if_any_bit(place: int, bits: int) -> Program:
    return [_argument(place), _step(_IF_ANY_BIT, bits, 0, 1), _return(_ASK), _return(_ALLOW)]


def _for_calls(names: Iterable[str], body: Program) -> Program:
    """`body` always returns, so the call's number is still loaded for what follows."""
    return [*_skip_one_if_among([NUMBERS[n] for n in names if n in NUMBERS]), _step(_JUMP, len(body)), *body]
