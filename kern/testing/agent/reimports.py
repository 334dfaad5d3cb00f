"""Trying mutants that act while the code is imported, each in a fork that has pytest but not the project."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from time import monotonic

import pytest
from _pytest.config import default_plugins

from .channel import Message, send
from .forks import Lost, Tell, in_fork
from .mutants import Catchers, ImportedMutantRunner
from .recorder import Recorder, Wrapper
from .roles import CODE, Roles

# Collection is cut off after this much, and this many times what it took with no fault.
_LEAST_SECONDS, _SLOWDOWN = 5.0, 10
_START_SECONDS = 10.0


class Reimporter:
    def __init__(self, plan: Message, channel: int) -> None:
        self._plan = plan
        self._channel = channel
        self._longest: float = plan["timeout"] + _START_SECONDS
        self._to_collect = self._longest
        self._catchers = Catchers()
        self._controls: dict[tuple[str, ...], bool] = {}

    def run(self) -> None:
        self._load_pytest()
        mutants = self._plan["mutants"]
        self._unchanged = {**mutants[0], "new": mutants[0]["old"]}
        control = self._try(self._unchanged, [])
        self._to_collect = min(self._longest, _LEAST_SECONDS + _SLOWDOWN * control.get("to_collect", 0))
        failure = control if control["fate"] == "lost" else {"fate": "unrepeatable"}
        for mutant in mutants:
            result = self._judge(mutant) if control["fate"] == "survived" else failure
            self._report({"event": "judged", "id": mutant["id"], **result})

    def _report(self, message: Message) -> None:
        send(self._channel, {**message, "allow": 4 * self._longest})

    def _load_pytest(self) -> None:
        """And the installed plugins, unless that would load the project too."""
        for name in (*(f"_pytest.{each}" for each in default_plugins), "doctest"):
            import_module(name)

        def rehearse(tell: Tell) -> None:
            _load_plugins(self._plan["arguments"])
            tell({"has_code": any(Roles(Path.cwd(), self._plan["sources"], []).modules(CODE))})

        with suppress(Lost):
            if list(in_fork(rehearse, self._longest)) == [{"has_code": False}]:
                _load_plugins(self._plan["arguments"])
        self._report({"event": "judging"})
        gc.freeze()

    def _judge(self, mutant: Message) -> Message:
        result = self._try(mutant, self._catchers.likely(self._plan["baseline"]))
        if shortcut := tuple(result.get("shortcut", ())):
            if shortcut not in self._controls:
                control = self._try(self._unchanged, list(shortcut), is_whole=False)
                self._controls[shortcut] = control["fate"] == "survived"
            if not self._controls[shortcut]:  # Out of their order, these tests fail anyway.
                result = self._try(mutant, [])
        self._catchers.note(result)
        return result

    def _try(self, mutant: Message, first: list[str], is_whole: bool = True) -> Message:
        work = partial(self._run_pytest, {**mutant, "first": first, "is_whole": is_whole})
        result: Message = {}
        start, to_collect, is_late = monotonic(), 0.0, False
        try:
            for message in in_fork(work, self._to_collect):
                to_collect = to_collect or monotonic() - start
                result = message if "fate" in message else result
                self._report({"event": "judging"})
        except Lost as lost:
            is_late = lost.is_late
        if result:
            return {**result, "to_collect": to_collect}
        if to_collect:
            return {"fate": "lost", "cause": "pytest hung" if is_late else "pytest died"}
        return {"fate": "looped" if is_late else "unimportable"}

    def _run_pytest(self, mutant: Message, tell: Tell) -> None:
        recorder = Recorder(self._plan, os.open(os.devnull, os.O_WRONLY))
        pytest.main(self._plan["arguments"], [recorder, ImportedMutantRunner(recorder, mutant, tell)])
        atexit._run_exitfuncs()


class _PluginsLoaded(Exception):
    pass


class _StopBeforeTheProject:
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> Wrapper:
        raise _PluginsLoaded
        yield


def _load_plugins(arguments: list[str]) -> None:
    """Through pytest, which rewrites their assertions and warns if it is too late for that."""
    path, finders = sys.path[:], sys.meta_path[:]
    with suppress(Exception):
        pytest.main(list(arguments), [_StopBeforeTheProject()])
    sys.path[:] = path
    sys.meta_path[:] = [each for each in sys.meta_path if each in finders or not _is_pytests(each)]


def _is_pytests(finder: object) -> bool:
    return type(finder).__module__.startswith("_pytest.")
