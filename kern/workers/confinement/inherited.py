"""Cutting a process off from what it opened before it was confined. Landlock checks only at `open`."""

from __future__ import annotations

import ctypes
import fcntl
import mmap
import os
import stat
from collections.abc import Collection

from .kernel import call
from .landlock import SINKS

_MAP_FIXED = 0x10


def sever_descriptors(kept: Collection[int], scratch: str) -> list[int]:
    """Each keeps its number, so that no later file gets an old connection's writes.

    Returns those that are no longer writable. A file with no name, such as pytest's capture, is copied.
    """
    severed: list[int] = []
    copies: dict[tuple[int, int], int] = {}
    for descriptor in sorted({*map(int, os.listdir("/proc/self/fd"))} - {*kept}):
        link = f"/proc/self/fd/{descriptor}"
        if not os.path.lexists(link) or os.readlink(link) in SINKS:  # The first was the listing's own.
            continue
        status, flags = os.fstat(descriptor), fcntl.fcntl(descriptor, fcntl.F_GETFL)
        is_file = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
        is_writable = flags & os.O_ACCMODE != os.O_RDONLY
        if flags & os.O_PATH:
            continue
        if is_file and is_writable and not status.st_nlink:
            original = copies.setdefault((status.st_dev, status.st_ino), descriptor)
            substitute = _copy(link, flags, scratch) if original == descriptor else os.dup(original)
        else:
            # Even a reader is opened again, since it shares its position with the parent's.
            substitute = os.open(link if is_file and os.access(link, os.R_OK) else os.devnull, os.O_RDONLY)
            severed += [descriptor] if is_writable or not is_file else []
        if is_file:
            os.lseek(substitute, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
        os.dup2(substitute, descriptor, os.get_inheritable(descriptor))
        os.close(substitute)
    return severed


def _copy(path: str, flags: int, scratch: str) -> int:
    import shutil  # Not at the top, which would slow the self-test down.
    import tempfile

    with open(path, "rb") as source, tempfile.TemporaryFile(dir=scratch) as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        fcntl.fcntl(copy, fcntl.F_SETFL, flags & os.O_APPEND)
        return os.dup(copy.fileno())


def sever_mappings() -> bool:
    """Whether a writable mapping of a named file became private, so that writes no longer show in it."""
    with open("/proc/self/maps", "rb") as listing:
        shared = [line.rstrip(b"\n").split(None, 5) for line in listing if line.split()[1].endswith(b"s")]
    has_diverged = False
    for span, rights, offset, _, _, *name in shared:
        start, end = (int(each, 16) for each in span.split(b"-"))
        protection = sum(bit for bit, letter in zip((1, 2, 4), rights) if letter != ord("-"))
        if name and os.path.isfile(name[0]):
            with open(name[0], "rb") as file:
                flags = _MAP_FIXED | mmap.MAP_PRIVATE
                call("mmap", start, end - start, protection, flags, file.fileno(), int(offset, 16))
            has_diverged |= b"w" in rights
        else:  # Such as a semaphore. The experiment's own processes go on sharing it.
            content = ctypes.string_at(start, end - start) if b"r" in rights else b""
            flags = _MAP_FIXED | mmap.MAP_SHARED | mmap.MAP_ANONYMOUS
            call("mmap", start, end - start, protection | mmap.PROT_WRITE, flags, -1, 0)
            ctypes.memmove(start, content, len(content))
    return has_diverged
