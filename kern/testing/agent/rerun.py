"""Running a test again, in a fork, with nothing reported to pytest."""

from __future__ import annotations

import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Any

import pytest
from _pytest.assertion import util as assertion_util
from _pytest.runner import runtestprotocol

from ...workers.confinement.refusals import Refusal
from ...workers.confinement.snapshots import Snapshot
from ..protocol.records import Signal
from .direct import has_idle_hooks, is_plain, run_directly
from .experiment import Experiment
from .faults import signals
from .forks import Tell, in_fork
from .record.recorder import Recorder, Wrapper
from .roles import TEST

# Bound now, since tests patch these.
_setitimer, _signal = signal.setitimer, signal.signal


class _OutOfTime(KeyboardInterrupt):
    """Of a class that tests, unittest and Hypothesis all let through."""


class Rerunner:
    """Takes the recorder's place in a process whose real run is over, or never begins."""

    def __init__(self, recorder: Recorder, config: pytest.Config, experiment: Experiment) -> None:
        self._recorder = recorder
        self._config = config
        self.faults: list[Signal] = []  # Of the last run, even if it was refused something.
        self.shared_setups = 0
        self._experiment = experiment
        self._snapshot = Snapshot(experiment.scratch)
        self.temporary = os.path.join(experiment.scratch, "tmp")
        self.observer: Callable[[], AbstractContextManager[None]] = nullcontext  # Around the test's own code.
        self.cpu_seconds = 0.0  # If any, a second limit for each run, which load on the machine leaves alone.
        self.phase = ""  # "shared" while a fixture that outlives the test is set up.
        config.pluginmanager.unregister(recorder)
        config.pluginmanager.register(self)
        vars(config.option).update(maxfail=0, usepdb=False)
        self._has_idle_hooks = has_idle_hooks(config)
        sys.settrace(None)  # Such as coverage's.
        threading.settrace(None)
        list(recorder.roles.modules(TEST))  # Each module's role is then known to every fork.

    def in_fork(self, work: Callable[[Tell], None], kind: Any, seconds: float) -> Iterator[Any]:
        """Each fork finds the scratch folder as the first did."""

        def with_own_tmp_path(tell: Tell) -> None:
            if factory := getattr(self._config, "_tmp_path_factory", None):
                factory._basetemp = Path(tempfile.mkdtemp(dir=self.temporary))
            work(tell)

        try:
            with closing(in_fork(with_own_tmp_path, kind, seconds)) as messages:
                yield from messages
        finally:
            self._snapshot.restore()

    def run(
        self,
        item: Any,
        following: pytest.Item | None,
        seconds: float,
        seed: str | None,
        may_skip: bool = False,
    ) -> list[Signal]:
        """The signals of all that went wrong. If it `is_fatal`, the process is unfit for more.

        With `may_skip`, as for a test that skips some of its subtests, a skip is not among them.
        """
        self.faults = []
        self._experiment.take_refusal()
        self._recorder.properties.repeat(seed)
        # Formatting a failure takes far longer than most tests.
        item.repr_failure = item._repr_failure_py = lambda *_, **__: ""
        item.failfast = not may_skip  # For unittest's subtests, where a skip counts as a failure.
        examples = getattr(item, "dtest", None)
        names = examples and dict(examples.globs)  # doctest empties these.
        _signal(signal.SIGALRM, _interrupt)
        _signal(signal.SIGPROF, _interrupt)
        try:
            _set_timers(min(seconds, 86_400), self.cpu_seconds)
            self._config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            _set_timers(0, 0)
        except (KeyboardInterrupt, pytest.exit.Exception) as stop:
            _set_timers(0, 0)
            self.faults.append(Signal("late" if isinstance(stop, _OutOfTime) else "left"))
            self.tear_down(item)
        if examples:
            examples.globs.update(names)
        if may_skip:
            self.faults = [each for each in self.faults if each.kind != "skip" or each.excuses_check]
        if refused := self._experiment.take_refusal():  # Whatever else went wrong may be due to that.
            return [Signal("refused", refusal=refused)]
        return self.faults

    def tear_down(self, item: Any, following: pytest.Item | None = None) -> None:
        """So that fixtures release what they hold."""
        pytest.CallInfo.from_call(lambda: item.session._setupstate.teardown_exact(following), "teardown")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        self.phase = "setup"
        assertion_util._reprcompare = None  # Nobody reads the diff.
        if self._has_idle_hooks and is_plain(item):
            for phase, error in run_directly(item, nextitem, self._in_phase):
                self.faults += signals(error, phase, self._recorder.roles)
        else:
            runtestprotocol(item, log=False, nextitem=nextitem)
        return True

    def _in_phase(self, phase: str) -> AbstractContextManager[None]:
        self.phase = phase
        return nullcontext() if phase == "setup" else self.observer()  # Each fixture is observed by itself.

    @pytest.hookimpl(tryfirst=True, optionalhook=True)
    def pytest_timeout_set_timer(self) -> bool:
        """pytest-timeout would take over the alarm."""
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        earlier = self.phase
        self.phase = earlier if fixturedef.scope == "function" else "shared"
        self.shared_setups += fixturedef.scope != "function"
        with self.observer():
            yield
        self.phase = earlier

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        with self._in_phase("call"):
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Wrapper:
        with self._in_phase("teardown"):
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Wrapper:
        had_raised = call.excinfo is not None
        report = (yield).get_result()
        faults = signals(call.excinfo.value, call.when, self._recorder.roles) if call.excinfo else []
        if report.failed and not had_raised and not any(each.raised_in for each in faults):
            faults.append(Signal("check"))  # A plugin's soft assertion.
        self.faults += faults


def _set_timers(seconds: float, cpu_seconds: float) -> None:
    _setitimer(signal.ITIMER_REAL, seconds)
    _setitimer(signal.ITIMER_PROF, cpu_seconds)


def _interrupt(_number: int, _frame: object) -> None:
    raise _OutOfTime


def refusal_in(faults: Iterable[Signal]) -> Refusal | None:
    return next((each.refusal for each in faults if each.refusal), None)


def check_in(faults: Iterable[Signal]) -> Signal | None:
    return next((each for each in faults if each.is_check), None)


def is_fatal(faults: Iterable[Signal]) -> bool:
    """A refusal may have left a shared fixture half made."""
    return any(each.kind in ("late", "left", "refused") for each in faults)
