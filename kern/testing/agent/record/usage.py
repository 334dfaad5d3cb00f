"""The plugin that notes what a result depends on, beyond imports: data files, processes and packages."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from types import FrameType
from typing import Any

import pytest

from ...protocol.plans import UsageOrders
from ..channel import Channel
from .recorder import Recorder, Wrapper

_PROCESSES = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn"}
_CHANGES = {"os.remove", "os.rename", "os.mkdir", "os.rmdir"}
_READS = {"open", "sqlite3.connect", "os.listdir", "os.scandir"}
_TOUCHES = {"sqlite3.connect", "os.utime", "os.truncate"}  # The file may change, with no `open` to say so.
_LAUNCHES = _PROCESSES | {"os.fork", "os.forkpty"}
_WATCHED = _LAUNCHES | _CHANGES | _READS | _TOUCHES
_SHARED = "*"  # In place of a test's name, for a fixture that outlives the test which first needs it.
# Bound now, since tests patch these.
_absolute, _decode, _stat, _touch = os.path.abspath, os.fsdecode, os.stat, os.utime


class Usage:
    """It writes to a file of its own, so what it saw outlasts a crash."""

    def __init__(self, orders: UsageOrders, recorder: Recorder) -> None:
        self._log = Channel(os.open(orders.log, os.O_WRONLY | os.O_APPEND))
        self._left_out = orders.left_out
        self._recorder = recorder
        self._root = os.path.join(os.getcwd(), "")
        self._test = ""  # Empty for what any test may depend on.
        self._noted: set[tuple[str, str, str]] = set()
        self._modules: set[str] = set()
        self._test_began = self._now()
        self._launches = _Launches(lambda kind, label: self._note(kind, repr(self._now()), label))
        folders = [each for each in sys.path if os.path.isdir(each) and os.access(each, os.R_OK)]
        packages = {name for each in folders for name in os.listdir(each) if name.endswith(".dist-info")}
        self._note("environment", " ".join([sys.version, *sorted(packages)]), "")
        sys.addaudithook(self._audit)

    def _note(self, kind: str, what: str, test: str) -> None:
        """For some kinds, `test` is the file or the process that the note is about."""
        if (kind, what, test) not in self._noted and not self._log.is_in_a_fork():
            self._noted.add((kind, what, test))
            self._log.send((kind, what, test))

    def _note_path(self, kind: str, given: object, test: str) -> None:
        if isinstance(given, (str, bytes, os.PathLike)):
            try:
                path = _absolute(_decode(given))
            except (OSError, TypeError, ValueError):  # The test may have removed its working folder.
                return
            if path.startswith(self._root) and (kind != "read" or not path.endswith(".py")):
                self._note(kind, path, test)
                if kind == "read":
                    self._note_version(path)

    def _now(self) -> float:
        """By the clock that stamps files, which is coarser than `time.time`, and which no test freezes."""
        with suppress(OSError):
            if not self._log.is_in_a_fork():
                _touch(self._log.descriptor)
                return _stat(self._log.descriptor).st_ctime
        return 0.0

    def _note_version(self, path: str) -> None:
        """Unless the file has changed since the test began: that makes it the test's own output."""
        try:
            status = _stat(path)
        except (OSError, ValueError):
            self._note("version", "0", path)
        else:
            if status.st_ctime < self._test_began:
                self._note("version", repr(status.st_mtime), path)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED:
            return
        if event in _CHANGES and arguments[-1] != -1:  # Relative to a descriptor, as in shutil.rmtree.
            return
        if event in _LAUNCHES:
            self._launches.add(event, sys._getframe(1), self._test in ("", _SHARED))
        if event in _TOUCHES:
            self._note_path("touched", arguments[0], "")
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
        elif event in _READS and (not event.startswith("os.") or (self._test and not _is_from_importlib())):
            self._note_path("read", arguments[0], self._test)

    def _note_modules(self) -> None:
        for name in sys.modules.keys() - self._modules if len(sys.modules) != len(self._modules) else ():
            self._modules.add(name)
            if isinstance(module := sys.modules.get(name), type(sys)):
                # Not by attribute, which would wake a lazy module.
                self._note_path("module", object.__getattribute__(module, "__dict__").get("__file__"), "")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        left_out = set(() if self._recorder.needs_every_test else self._left_out)
        for item in items:
            if str(item.path) in left_out:
                self._note("left_out", str(item.path), item.nodeid)
        items[:] = [item for item in items if str(item.path) not in left_out]
        self._note_modules()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._launches.end_test()
        self._test, self._test_began = item.nodeid, self._now()
        yield
        self._launches.end_test()
        self._test = ""
        self._note_modules()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        test = self._test
        self._test = test if fixturedef.scope == "function" else _SHARED
        yield
        self._test = test


class _Launches:
    """When the tests had other processes running, whose writes to files no audit hook can see."""

    def __init__(self, note: Callable[[str, str], None]) -> None:
        """`note` is told "launched" or "ended", and a label for the process."""
        self._note = note
        self._labels = map(f"{os.getpid()} {{}}".format, count())
        self._awaited: dict[int, str] = {}  # By the identity of their `Popen`.
        self._of_this_test: list[str] = []
        # No audit event says that a process has ended. `wait` and `poll` both call this once it has.
        if (reap := getattr(subprocess.Popen, "_handle_exitstatus", None)) is not None:

            def reaping(process: object, *arguments: Any, **options: Any) -> None:
                reap(process, *arguments, **options)
                if label := self._awaited.pop(id(process), None):
                    note("ended", label)

            subprocess.Popen._handle_exitstatus = reaping  # type: ignore[attr-defined]

    def add(self, event: str, caller: FrameType, may_outlive_the_test: bool) -> None:
        is_popen = event == "subprocess.Popen"
        is_noted = not is_popen and caller.f_globals.get("__name__") == "subprocess"
        if is_noted or str(caller.f_globals.get("__name__")).startswith("_kern."):
            return
        self._note("launched", label := next(self._labels))
        if is_popen:
            self._awaited[id(caller.f_locals.get("self"))] = label
        if event == "os.system" or not may_outlive_the_test:
            self._of_this_test.append(label)

    def end_test(self) -> None:
        while self._of_this_test:
            self._note("ended", self._of_this_test.pop())


def _is_from_importlib() -> bool:
    return str(sys._getframe(2).f_globals.get("__name__")).startswith(("importlib", "_frozen_importlib"))
