"""Linux's system calls by name."""

from __future__ import annotations

import ctypes
import os
from typing import Any

# As seccomp names each machine, and its column below.
_MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
# From asm/unistd_64.h and asm-generic/unistd.h. Arm has only the newer form of many calls.
_TABLE = """
    open 2 -  creat 85 -  openat 257 56  openat2 437 437  open_by_handle_at 304 265
    mkdir 83 -  mkdirat 258 34  mknod 133 -  mknodat 259 33  symlink 88 -  symlinkat 266 36
    link 86 -  linkat 265 37  rename 82 -  renameat 264 38  renameat2 316 276
    rmdir 84 -  unlink 87 -  unlinkat 263 35  truncate 76 45  ftruncate 77 46  fallocate 285 47
    chmod 90 -  fchmod 91 52  fchmodat 268 53  chown 92 -  lchown 94 -  fchown 93 55  fchownat 260 54
    utime 132 -  utimes 235 -  futimesat 261 -  utimensat 280 88
    setxattr 188 5  lsetxattr 189 6  fsetxattr 190 7
    removexattr 197 14  lremovexattr 198 15  fremovexattr 199 16
    write 1 64  writev 20 66  pwrite64 18 68  pwritev 296 70  pwritev2 328 287  sendfile 40 71
    ioctl 16 29  fcntl 72 25  epoll_ctl 233 21  epoll_wait 232 -  epoll_pwait 281 22
    socket 41 198  socketpair 53 199  connect 42 203  bind 49 200  accept 43 202  accept4 288 242
    sendto 44 206  sendmsg 46 211  sendmmsg 307 269  recvfrom 45 207  recvmsg 47 212
    kill 62 129  tkill 200 130  tgkill 234 131  rt_sigqueueinfo 129 138  rt_tgsigqueueinfo 297 240
    pidfd_send_signal 424 424  pidfd_open 434 434  prlimit64 302 261  setpriority 141 140  ioprio_set 251 30
    sched_setaffinity 203 122  sched_setparam 142 118  sched_setscheduler 144 119  sched_setattr 314 274
    shmget 29 194  shmat 30 196  shmctl 31 195  semget 64 190  semop 65 193  semctl 66 191  semtimedop 220 192
    msgget 68 186  msgsnd 69 189  msgrcv 70 188  msgctl 71 187  mq_open 240 180  mq_unlink 241 181
    add_key 248 217  request_key 249 218  keyctl 250 219  setns 308 268  bpf 321 280  perf_event_open 298 241
    io_uring_setup 425 425  io_uring_enter 426 426  io_uring_register 427 427
    mmap 9 222  prctl 157 167  seccomp 317 277  capget 125 90  capset 126 91  memfd_create 319 279
    landlock_create_ruleset 444 444  landlock_add_rule 445 445  landlock_restrict_self 446 446
""".split()  # noqa: SIM905
LAST_REVIEWED = 450  # Later calls, such as fchmodat2 and setxattrat, are answered as an older kernel would.
AT_FDCWD = -100

_system = os.uname()
is_supported = (
    _system.sysname == "Linux" and _system.machine in _MACHINES and ctypes.sizeof(ctypes.c_long) == 8
)
ARCHITECTURE, _column = _MACHINES.get(_system.machine, (0, 0))
NUMBERS = {name: int(each) for name, each in zip(_TABLE[::3], _TABLE[1 + _column :: 3]) if each != "-"}

_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long


def call(name: str, *arguments: Any) -> int:
    """Raises `OSError`."""
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = _libc.syscall(ctypes.c_long(NUMBERS[name]), *words)
    if result == -1:
        raise OSError(code := ctypes.get_errno(), f"{name}: {os.strerror(code)}")
    return result


def as_int(register: int) -> int:
    """The kernel ignores the upper half of an argument of type `int`."""
    return ctypes.c_int(register).value
