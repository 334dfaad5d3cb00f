"""The plugin that notes what a result depends on, beyond imports: data files, processes and packages."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from typing import Any

import pytest

from .channel import Message, send

_PROCESSES = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn"}
_CHANGES = {"os.remove", "os.rename", "os.mkdir", "os.rmdir"}
_READS = {"open", "sqlite3.connect", "os.listdir", "os.scandir"}
_WATCHED = _PROCESSES | _CHANGES | _READS
_SHARED = "*"  # In place of a test's name, for a fixture that outlives the test which first needs it.
_getpid, _absolute, _decode = os.getpid, os.path.abspath, os.fsdecode  # Bound now, since tests patch these.


class Usage:
    """It writes to a file of its own, so what it saw outlasts a crash."""

    def __init__(self, orders: Message) -> None:
        self._log = os.open(orders["log"], os.O_WRONLY | os.O_APPEND)
        self._left_out = set(orders["left_out"])
        self._process = _getpid()
        self._root = os.path.join(os.getcwd(), "")
        self._test = ""  # Empty for what any test may depend on.
        self._noted: set[tuple[str, str, str]] = set()
        self._modules: set[str] = set()
        folders = [each for each in sys.path if os.path.isdir(each) and os.access(each, os.R_OK)]
        packages = {name for each in folders for name in os.listdir(each) if name.endswith(".dist-info")}
        self._note("environment", " ".join([sys.version, *sorted(packages)]), "")
        sys.addaudithook(self._audit)

    def _note(self, kind: str, what: str, test: str) -> None:
        if (kind, what, test) not in self._noted and _getpid() == self._process:
            self._noted.add((kind, what, test))
            send(self._log, {"kind": kind, "what": what, "test": test})

    def _note_path(self, kind: str, given: object, test: str) -> None:
        if isinstance(given, (str, bytes, os.PathLike)):
            try:
                path = _absolute(_decode(given))
            except (OSError, TypeError, ValueError):  # The test may have removed its working folder.
                return
            if path.startswith(self._root) and (kind != "read" or not path.endswith(".py")):
                self._note(kind, path, test)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED:
            return
        if event in _CHANGES and arguments[-1] != -1:  # Relative to a descriptor, as in shutil.rmtree.
            return
        if event in _PROCESSES:
            if self._test:
                self._note("process", "", self._test)
            for each in arguments[:2]:
                for word in each if isinstance(each, (list, tuple)) else str(each).split():
                    if isinstance(word, (str, os.PathLike)) and os.path.isfile(word):
                        self._note_path("read", word, self._test)
        elif event in _CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            for each in arguments[: 2 if event == "os.rename" else 1]:
                self._note_path("written", each, "")
        elif not event.startswith("os.") or (self._test and not _is_from_importlib()):
            self._note_path("read", arguments[0], self._test)

    def _note_modules(self) -> None:
        for name in sys.modules.keys() - self._modules if len(sys.modules) != len(self._modules) else ():
            self._modules.add(name)
            if isinstance(module := sys.modules.get(name), type(sys)):
                # Not by attribute, which would wake a lazy module.
                self._note_path("module", object.__getattribute__(module, "__dict__").get("__file__"), "")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            if str(item.path) in self._left_out:
                self._note("left_out", str(item.path), item.nodeid)
        items[:] = [item for item in items if str(item.path) not in self._left_out]
        self._note_modules()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._test = item.nodeid
        yield
        self._test = ""
        self._note_modules()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        test = self._test
        self._test = test if fixturedef.scope == "function" else _SHARED
        yield
        self._test = test


def _is_from_importlib() -> bool:
    return str(sys._getframe(2).f_globals.get("__name__")).startswith(("importlib", "_frozen_importlib"))
