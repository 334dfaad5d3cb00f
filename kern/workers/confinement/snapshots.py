"""Putting a scratch folder back as it was, so that no experiment sees what an earlier one left."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple


class _Entry(NamedTuple):
    status: os.stat_result
    content: bytes  # Of a file, or a link's target.


class Snapshot:
    """Held in memory, where no experiment in a fork can change it."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._entries = {path: _Entry(status, _content(path, status)) for path, status in _walk(folder)}
        self._marks = {path: _mark(entry.status) for path, entry in self._entries.items()}

    def restore(self) -> None:
        found = dict(_walk(self._folder))
        for path, status in reversed(list(found.items())):
            entry = self._entries.get(path)
            is_changed_link = stat.S_ISLNK(status.st_mode) and _mark(status) != self._marks.get(path)
            if not entry or is_changed_link or stat.S_IFMT(status.st_mode ^ entry.status.st_mode):
                with suppress(OSError):  # A process that was left running may still be writing there.
                    (os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink)(path)
                del found[path]
        for path, entry in self._entries.items():
            if path not in found or _mark(found[path]) != self._marks[path]:
                _write(path, entry)
                self._marks[path] = _mark(os.lstat(path))


def _mark(status: os.stat_result) -> tuple[int, ...]:
    """A folder's times change with its entries, which are compared by themselves."""
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return (status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _walk(path: str) -> Iterator[tuple[str, os.stat_result]]:
    """Each folder before what is in it."""
    pending = [path]
    while pending:
        with suppress(FileNotFoundError):
            yield (path := pending.pop()), (status := os.lstat(path))
            if stat.S_ISDIR(status.st_mode):
                if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
                    os.chmod(path, stat.S_IRWXU)
                pending += (os.path.join(path, name) for name in os.listdir(path))


def _content(path: str, status: os.stat_result) -> bytes:
    if stat.S_ISLNK(status.st_mode):
        return os.fsencode(os.readlink(path))
    if stat.S_ISREG(status.st_mode):
        with suppress(OSError), open(path, "rb") as file:
            return file.read()
    return b""


def _write(path: str, entry: _Entry) -> None:
    status, content = entry
    if stat.S_ISLNK(status.st_mode):
        os.symlink(content, path)
    elif stat.S_ISDIR(status.st_mode):
        os.makedirs(path, exist_ok=True)
        os.chmod(path, stat.S_IMODE(status.st_mode) | stat.S_IRWXU)
    elif stat.S_ISREG(status.st_mode):
        with suppress(FileNotFoundError):
            os.chmod(path, stat.S_IRUSR | stat.S_IWUSR)
        with open(path, "wb") as file:  # In place, since a module may have held it open since its import.
            file.write(content)
        os.chmod(path, stat.S_IMODE(status.st_mode))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
