"""The monitor's answers about files."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Callable

from .kernel import AT_FDCWD, call
from .landlock import SINKS
from .refusals import Refusal
from .requests import Request

Place = tuple["int | None", "int | None"]  # Which arguments are a folder's descriptor, and a name in it.

_FIRST, _SECOND, _AT, _OPEN_FILE = (None, 0), (None, 1), (0, 1), (0, None)
_OPENINGS: dict[str, tuple[Place, int | None]] = {  # With the place of the flags.
    "open": (_FIRST, 1),
    "openat": (_AT, 2),
    "creat": (_FIRST, None),
}
_NAMINGS: dict[str, tuple[Place | None, Place | None]] = {  # The name that is there, and the one to be made.
    **dict.fromkeys(["mkdir", "mknod"], (None, _FIRST)),
    **dict.fromkeys(["mkdirat", "mknodat"], (None, _AT)),
    **dict.fromkeys(["rmdir", "unlink"], (_FIRST, None)),
    **dict.fromkeys(["link", "rename"], (_FIRST, _SECOND)),
    **dict.fromkeys(["linkat", "renameat", "renameat2"], (_AT, (2, 3))),
    "unlinkat": (_AT, None),
    "symlink": (None, _SECOND),
    "symlinkat": (None, (1, 2)),
}
_ATTRIBUTES: dict[str, tuple[str, Place]] = {  # By their plain form.
    **{name: (name, _FIRST) for name in ("chmod", "chown", "setxattr", "removexattr", "truncate")},
    **{f"l{name}": (name, _FIRST) for name in ("chown", "setxattr", "removexattr")},
    **{f"f{name}": (name, _OPEN_FILE) for name in ("chmod", "chown", "setxattr", "removexattr")},
    "fchmodat": ("chmod", _AT),
    "fchownat": ("chown", _AT),
    "utimensat": ("utimensat", _AT),
}
CALLS = (*_OPENINGS, *_NAMINGS, *_ATTRIBUTES)

_PLACES_OF_FLAGS = {"fchownat": 4, "utimensat": 3}
_AT_SYMLINK_NOFOLLOW, _TWO_TIMES, _LARGEST_ATTRIBUTE = 0x100, 32, 1 << 16
_SHARED_MEMORY = "/dev/shm"
# Python and Hypothesis do without their caches, and `git describe` without refreshing its index.
_CACHE = re.compile(r"/__pycache__(/[^/]*\.pyc[^/]*)?$|/\.hypothesis(/|$)|/\.git/index\.lock$")


class Files:
    def __init__(self, scratch: str, note: Callable[[Refusal], None]) -> None:
        self._scratch = os.path.join(scratch, "")
        self._note = note
        self._shared_memory: dict[str, int] = {}  # Stands in for /dev/shm, which multiprocessing needs.

    def answer(self, request: Request) -> None:
        """Raises `OSError` for the call to fail so."""
        if request.name in _OPENINGS:
            self._open(request)
        elif request.name in _NAMINGS:
            self._change_names(request)
        else:
            self._change_attributes(request)

    def _is_own(self, path: str) -> bool:
        return f"{path}/".startswith(self._scratch)

    def _refuse(self, path: str) -> None:
        if not _CACHE.search(path):
            self._note(Refusal(f"change {path}", is_local=True))

    def _open(self, request: Request) -> None:
        """Landlock decides. What would have failed anyway is no refusal."""
        place, flags_at = _OPENINGS[request.name]
        flags = os.O_CREAT | os.O_WRONLY | os.O_TRUNC if flags_at is None else request.integer(flags_at)
        given = request.path(*place)
        path = os.path.realpath(given)
        if os.path.dirname(path) == _SHARED_MEMORY:
            self._open_shared_memory(request, path, flags)
            return
        is_writing = flags & os.O_ACCMODE != os.O_RDONLY
        if os.path.exists(path):
            is_exclusive = flags & os.O_CREAT and flags & os.O_EXCL
            would_change = (
                (is_writing or flags & os.O_TRUNC) and not is_exclusive and os.access(path, os.W_OK)
            )
        else:  # If it opens under the name given, it has no other: it is a pipe, say.
            would_change = flags & os.O_CREAT and not os.path.exists(given) and _may_change_name(path)
        if would_change and not self._is_own(path) and path not in (*SINKS, "/dev/tty"):
            self._refuse(path)
        if flags & os.O_TRUNC and not is_writing:  # Before its version 3, Landlock takes this for reading.
            raise OSError(errno.EACCES, "refused")
        request.proceed()

    def _change_names(self, request: Request) -> None:
        old, new = (place and _entry(request.path(*place)) for place in _NAMINGS[request.name])
        if old in self._shared_memory and request.name.startswith(("link", "unlink")):
            self._rename_shared_memory(request, str(old), new)
            return
        is_taken = new and os.path.lexists(new) and not request.name.startswith("rename")
        if not is_taken and (not old or os.path.lexists(old)) and (not new or _may_change_name(new)):
            for path in filter(None, (old, new)):
                if not self._is_own(path) and _may_change_name(path):
                    self._refuse(path)
        request.proceed()

    def _change_attributes(self, request: Request) -> None:
        """Landlock does not see these, so the monitor itself changes the file that it checked."""
        kind, place = _ATTRIBUTES[request.name]
        flags_at, rest = _PLACES_OF_FLAGS.get(request.name), 2 if place == _AT else 1
        is_on_link = request.name.startswith("l") or (
            flags_at is not None and request.integer(flags_at) & _AT_SYMLINK_NOFOLLOW and request.arguments[1]
        )
        descriptor = os.open(request.path(*place), os.O_PATH | (os.O_NOFOLLOW if is_on_link else 0))
        try:
            file = f"/proc/self/fd/{descriptor}"
            if os.fstat(descriptor).st_nlink and not self._is_own(path := os.readlink(file)):
                self._refuse(path)
                raise OSError(errno.EPERM, "refused")
            _apply(kind, file, request, rest)
        finally:
            os.close(descriptor)
        request.finish()

    def _open_shared_memory(self, request: Request, path: str, flags: int) -> None:
        if path in self._shared_memory:
            if flags & os.O_EXCL:
                raise OSError(errno.EEXIST, "it exists")
        elif os.path.exists(path):
            self._refuse(path)
            raise OSError(errno.EACCES, "refused")
        elif not flags & os.O_CREAT:
            raise OSError(errno.ENOENT, "it does not exist")
        elif not flags & os.O_EXCL:  # An ordinary file, which a plain `open` for reading would not find.
            self._refuse(path)
            raise OSError(errno.EACCES, "refused")
        else:
            self._shared_memory[path] = call("memfd_create", b"shared", 0)
        opened = os.open(f"/proc/self/fd/{self._shared_memory[path]}", flags & (os.O_ACCMODE | os.O_TRUNC))
        try:
            request.give(opened, flags)
        finally:
            os.close(opened)

    def _rename_shared_memory(self, request: Request, old: str, new: str | None) -> None:
        if new is None:
            os.close(self._shared_memory.pop(old))
        elif new in self._shared_memory:
            raise OSError(errno.EEXIST, "it exists")
        else:
            self._shared_memory[new] = os.dup(self._shared_memory[old])
        request.finish()


def _entry(path: str) -> str:
    """With every link resolved but a last one."""
    folder, name = os.path.split(path.rstrip("/"))
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def _may_change_name(path: str) -> bool:
    return os.access(os.path.join(os.path.dirname(path), ""), os.W_OK)


def _apply(kind: str, file: str, request: Request, rest: int) -> None:
    """`rest` is the place of the first argument after the file."""
    if kind == "chmod":
        os.chmod(file, request.integer(rest) & 0o7777)
    elif kind == "chown":
        os.chown(file, request.integer(rest), request.integer(rest + 1))
    elif kind == "truncate":
        call("truncate", os.fsencode(file), request.arguments[rest])
    elif kind == "utimensat":
        times = request.memory(rest, _TWO_TIMES).ljust(_TWO_TIMES) if request.arguments[rest] else None
        call("utimensat", AT_FDCWD, os.fsencode(file), times, 0)
    elif kind == "setxattr":
        value = request.memory(rest + 1, min(request.arguments[rest + 2], _LARGEST_ATTRIBUTE + 1))
        os.setxattr(file, request.text(rest), value, request.integer(rest + 3))
    else:
        os.removexattr(file, request.text(rest))
