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

from ....workers.confinement.snapshots import Snapshot
from ..channel import Message, send
from ..experiment import Experiment
from ..forks import Lost, Tell, in_fork
from ..record.recorder import Recorder, Wrapper
from ..roles import CODE, Roles
from .mutants import Catchers, ImportedMutantRunner

# Collection is cut off after this much, and this many times what it took with no fault.
_LEAST_SECONDS, _SLOWDOWN = 5.0, 10
_START_SECONDS = 10.0


class Reimporter:
    def __init__(self, plan: Message, channel: int, experiment: Experiment) -> None:
        self._plan = plan
        self._experiment = experiment
        self._channel = channel
        self._longest: float = plan["timeout"] + _START_SECONDS
        self._to_collect = self._longest
        self._catchers = Catchers()
        self._controls: dict[tuple[str, ...], bool] = {}

    def run(self) -> None:
        self._load_pytest()
        self._snapshot = Snapshot(self._experiment.scratch)
        self._experiment.take_refusal()
        mutants = self._plan["mutants"]
        self._unchanged = {**mutants[0], "new": mutants[0]["old"]}
        control = self._try(self._unchanged, [])
        self._to_collect = min(self._longest, _LEAST_SECONDS + _SLOWDOWN * control.get("to_collect", 0))
        failure = control if control["fate"] == "lost" else {**control, "fate": "unrepeatable"}
        for mutant in mutants:
            result = self._try_mutant(mutant) if control["fate"] == "survived" else failure
            self._report({"event": "judged", "id": mutant["id"], **result, "ran": None, "shortcut": None})

    def _report(self, message: Message) -> None:
        send(self._channel, {**message, "allow": 4 * self._longest})

    def _load_pytest(self) -> None:
        """And the installed plugins, unless that would load the project too."""
        for name in (*(f"_pytest.{each}" for each in default_plugins), "doctest"):
            import_module(name)

        def dry_run(tell: Tell) -> None:
            _load_plugins(self._plan["arguments"])
            tell({"has_code": any(Roles(Path.cwd(), self._plan["sources"], []).modules(CODE))})

        with suppress(Lost):
            if list(in_fork(dry_run, self._longest)) == [{"has_code": False}]:
                _load_plugins(self._plan["arguments"])
        self._report({"event": "judging"})
        gc.freeze()

    def _try_mutant(self, mutant: Message) -> Message:
        result = self._try(mutant, self._catchers.likely(self._plan["baseline"]))
        if not self._is_sound(result):
            result = self._try(mutant, [])
        if not self._is_sound(result):
            return {**result, "fate": "unrepeatable"}
        self._catchers.note(result)
        return result

    def _is_sound(self, result: Message) -> bool:
        """Out of their order, tests may fail with no fault at all."""
        shortcut = tuple(result.get("shortcut", ()))
        if shortcut and shortcut not in self._controls:
            control = self._try(self._unchanged, list(shortcut), is_whole=False)
            self._controls[shortcut] = control["fate"] == "survived" and "refusal" not in control
        return not shortcut or self._controls[shortcut]

    def _try(self, mutant: Message, first: list[str], is_whole: bool = True) -> Message:
        work = partial(self._run_pytest, {**mutant, "first": first, "is_whole": is_whole})
        result: Message = {}
        refusal = None
        start, to_collect, is_late = monotonic(), 0.0, False
        try:
            for message in in_fork(work, self._to_collect):
                if "on_import" in message and not to_collect:  # Later ones are for pytest's reports.
                    refusal = message["on_import"]
                if "allow" in message:
                    to_collect = to_collect or monotonic() - start
                result = message if "fate" in message else result
                self._report({"event": "judging"})
        except Lost as lost:
            is_late = lost.is_late
        self._snapshot.restore()
        unheard = self._experiment.take_refusal()
        if refusal := refusal or (None if to_collect else unheard):
            return {"fate": "unrepeatable", "refusal": refusal}
        if result:
            return {**result, "to_collect": to_collect}
        if to_collect:
            return {"fate": "lost", "cause": "pytest hung" if is_late else "pytest died"}
        return {"fate": "looped" if is_late else "unimportable"}

    def _run_pytest(self, mutant: Message, tell: Tell) -> None:
        recorder = Recorder(self._plan, os.open(os.devnull, os.O_WRONLY))
        runner = ImportedMutantRunner(recorder, self._experiment, mutant, tell)
        pytest.main(self._plan["arguments"], [recorder, runner])
        tell({"on_import": self._experiment.take_refusal()})  # If it never got as far as the tests.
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
