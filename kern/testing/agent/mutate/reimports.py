"""Trying mutants that act while the code is imported, each in a fork that has pytest but not the project."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from time import monotonic
from typing import Union

import pytest
from _pytest.config import default_plugins

from ....workers.confinement.refusals import Refusal
from ....workers.confinement.snapshots import Snapshot
from ...protocol.events import Allow, Listed, NewVariables, Tried
from ...protocol.mutants import Change, Ending, Result, TryMutants
from ...protocol.plans import Plan
from ..channel import Channel
from ..experiment import Experiment
from ..forks import Lost, Tell, in_fork
from ..record.recorder import Recorder, Wrapper
from ..roles import CODE, Roles
from .mutants import Catchers, ImportedMutantRunner, passed

# Collection is cut off after this much, and this many times what it took with no fault.
_LEAST_SECONDS, _SLOWDOWN = 5.0, 10
_START_SECONDS = 10.0


class Reimporter:
    def __init__(self, plan: Plan, orders: TryMutants, channel: Channel, experiment: Experiment) -> None:
        self._plan = plan
        self._orders = orders
        self._experiment = experiment
        self._channel = channel
        self._longest = plan.timeout + _START_SECONDS
        self._to_collect = self._longest
        self._last_collection = 0.0  # In seconds. 0 if the last fork never got as far as the tests.
        self._catchers = Catchers()
        self._controls: dict[tuple[str, ...], bool] = {(): True}
        self._unchanged = replace(
            orders.changes[0],
            splices=[replace(each, new=each.old) for each in orders.changes[0].splices],
            tests=list(orders.budgets),
        )

    def run(self) -> None:
        self._load_pytest()
        self._snapshot = Snapshot(self._experiment.scratch)
        self._experiment.take_refusal()
        control = self._try(self._unchanged, [])
        self._to_collect = min(self._longest, _LEAST_SECONDS + _SLOWDOWN * self._last_collection)
        failure = control if control.ending is Ending.LOST else replace(control, ending=Ending.UNREPEATABLE)
        for change in self._orders.changes:
            result = self._try_mutant(change) if control.ending is Ending.SURVIVED else failure
            if result.has_skips and control.has_skips:
                result = replace(result, ending=Ending.UNREPEATABLE)
            self._channel.send(Tried(change.number, replace(result, ran=())))

    def _load_pytest(self) -> None:
        """And the installed plugins, unless that would load the project too."""
        for name in (*(f"_pytest.{each}" for each in default_plugins), "doctest"):
            import_module(name)

        def dry_run(tell: Tell) -> None:
            _load_plugins(self._plan.arguments)
            tell(any(Roles(Path.cwd(), self._plan.sources, []).modules(CODE)))

        with suppress(Lost):
            if list(in_fork(dry_run, bool, self._longest)) == [False]:
                _load_plugins(self._plan.arguments)
        self._channel.send(Allow(4 * self._longest), Listed({}, {}))
        gc.freeze()

    def _try_mutant(self, change: Change) -> Result:
        for first in (self._catchers.likely(set(change.tests)), []):
            result = self._try(change, first)
            if result.ran not in self._controls:  # Out of their order, tests may fail with no fault at all.
                self._controls[result.ran] = passed(self._try(self._unchanged, result.ran, is_whole=False))
            if self._controls[result.ran]:
                self._catchers.note(result)
                return result
        return replace(result, ending=Ending.UNREPEATABLE)

    def _try(self, change: Change, first: Sequence[str], is_whole: bool = True) -> Result:
        def run_pytest(tell_parent: Tell) -> None:
            def tell(*messages: object) -> None:
                tell_parent(self._channel.new_variables(), *messages)  # The import may have loaded secrets.

            recorder = Recorder(self._plan, Channel(os.open(os.devnull, os.O_WRONLY)))
            orders = replace(self._orders, changes=[change])
            runner = ImportedMutantRunner(recorder, orders, self._experiment, tell, first, is_whole)
            pytest.main(list(self._plan.arguments), [recorder, runner])
            if refusal := self._experiment.take_refusal():
                tell(refusal)
            atexit._run_exitfuncs()

        result: Result | None = None
        start, is_late, refusal, self._last_collection = monotonic(), False, None, 0.0
        try:
            for told in in_fork(run_pytest, Union[Allow, NewVariables, Result, Refusal], self._to_collect):
                self._channel.send(Allow(4 * self._longest))
                if isinstance(told, NewVariables):
                    self._channel.send(told)
                elif isinstance(told, Refusal):
                    refusal = told
                elif isinstance(told, Result):
                    result = told
                else:
                    self._last_collection = self._last_collection or monotonic() - start
        except Lost as lost:
            is_late = lost.is_late
        self._snapshot.restore()
        refusal = self._experiment.take_refusal() or refusal
        if refusal and not self._last_collection and not (result and result.refusal):
            # A refusal after collection would only be of pytest's reports.
            return Result(Ending.UNREPEATABLE, refusal=refusal)
        if result:
            return result
        if self._last_collection:
            return Result(Ending.LOST, cause="pytest hung" if is_late else "pytest died")
        return Result(Ending.LOOPED if is_late else Ending.UNIMPORTABLE)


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
