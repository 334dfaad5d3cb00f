"""Keeping code that kern has broken on purpose away from the user's files.

This guards against accidents, such as a test that removes the folder a spoiled function named. It sees what
Python's audit events show, and so neither subprocesses nor extension modules.
"""

from __future__ import annotations

import os
import stat
import sys
from contextlib import suppress
from typing import Any

_EVENTS = {"open", "os.remove", "os.mkdir", "os.truncate", "os.rename", "shutil.rmtree"}
_WRITING = os.O_WRONLY | os.O_RDWR
_lstat, _realpath, _abspath = os.lstat, os.path.realpath, os.path.abspath
_NO_FOLDER_GIVEN = (None, -1)


class Shield:
    def __init__(self, started: float) -> None:
        self._started = started
        self._created: list[str] = []
        # A plain function with one test in it, since Python audits even `id()`.
        sys.addaudithook(lambda event, arguments: self._audit(event, arguments) if event in _EVENTS else None)

    def tidy(self) -> None:
        """Removes what was created."""
        created, self._created = self._created, []
        for path in reversed(created):
            with suppress(OSError):
                (os.rmdir if os.path.isdir(path) else os.unlink)(path)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if arguments[2] & _WRITING and not isinstance(arguments[0], int):
                self._touch(_realpath(os.fsdecode(arguments[0])))
        elif event in ("os.remove", "os.mkdir"):
            if arguments[-1] in _NO_FOLDER_GIVEN:
                self._touch(arguments[0], is_harmless=event == "os.mkdir")
        elif event == "os.truncate":
            self._touch(arguments[0])
        elif event == "os.rename":
            self._guard_tree(arguments[0])
            self._touch(arguments[1])
        elif event == "shutil.rmtree":
            self._guard_tree(arguments[0])

    def _guard_tree(self, top: Any) -> None:
        self._touch(top)
        for folder, _, names in os.walk(top):
            for name in names:
                self._touch(os.path.join(folder, name))

    def _touch(self, given: Any, is_harmless: bool = False) -> None:
        if isinstance(given, int) or "__pycache__" in (path := _abspath(os.fsdecode(given))):
            return
        try:
            found = _lstat(path)
        except (OSError, ValueError):
            self._created.append(path)
            return
        # A file that changed since the run began is one that the real tests write too.
        if stat.S_ISREG(found.st_mode) and found.st_ctime < self._started and not is_harmless:
            raise PermissionError(f"kern does not let code that it has broken change {path}")
