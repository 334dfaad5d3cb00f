"""A system call that is held until the monitor answers it."""

from __future__ import annotations

import errno
import fcntl
import os
import re
import struct
from contextlib import suppress

from .kernel import AT_FDCWD, NUMBERS, as_int

# From linux/seccomp.h.
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTICE, _REPLY, _ADDITION = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI"), struct.Struct("QIIII")
_CONTINUE, _AND_RETURN_IT = 1, 2

_NAMES = {number: name for name, number in NUMBERS.items()}
_PATH_MAX = 4096
_STREAMS = {"/dev/stdin": "/dev/fd/0", "/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}
_CALLERS_OWN = re.compile(r"^/proc/(thread-)?self(?=/)|^/dev(?=/fd/)")


class Request:
    def __init__(self, listener: int) -> None:
        """Raises `OSError` if the caller is gone."""
        notice = bytearray(_NOTICE.size)
        fcntl.ioctl(listener, _RECEIVE, notice)
        self._listener = listener
        self._id, self.process, _, number, _, _, *arguments = _NOTICE.unpack(notice)
        self.name = _NAMES[number]
        self.arguments: list[int] = arguments

    def integer(self, place: int) -> int:
        return as_int(self.arguments[place])

    def memory(self, place: int, size: int) -> bytes:
        """Up to `size` bytes from where that argument points."""
        descriptor = os.open(f"/proc/{self.process}/mem", os.O_RDONLY)
        try:
            return os.pread(descriptor, size, self.arguments[place])
        except (OSError, OverflowError):
            raise OSError(errno.EFAULT, "a bad address") from None
        finally:
            os.close(descriptor)

    def text(self, place: int) -> str:
        return os.fsdecode(self.memory(place, _PATH_MAX).partition(b"\0")[0])

    def path(self, folder: int | None, name: int | None) -> str:
        """As the monitor can open it, from the places of a folder's descriptor and of a name in it."""
        home, descriptor = f"/proc/{self.process}", AT_FDCWD if folder is None else self.integer(folder)
        base = f"{home}/cwd" if descriptor == AT_FDCWD else f"{home}/fd/{descriptor}"
        given = self.text(name) if name is not None and self.arguments[name] else ""
        return os.path.join(base, _CALLERS_OWN.sub(home, _STREAMS.get(given, given))) if given else base

    def proceed(self) -> None:
        """Its memory may have changed since it was read, so this is only for what Landlock checks again."""
        self._reply(0, _CONTINUE)

    def finish(self, error: int = 0) -> None:
        self._reply(-error, 0)

    def give(self, descriptor: int, flags: int) -> None:
        addition = _ADDITION.pack(self._id, _AND_RETURN_IT, descriptor, 0, flags & os.O_CLOEXEC)
        fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, bytearray(addition))

    def _reply(self, error: int, flags: int) -> None:
        with suppress(FileNotFoundError):  # The caller was interrupted.
            fcntl.ioctl(self._listener, _SEND, bytearray(_REPLY.pack(self._id, 0, error, flags)))
