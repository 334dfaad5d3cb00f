"""The probe process: a fork of pytest, taken before any test runs, to probe the green tests afterwards.

The real run is thus untouched by probing, and the probes start from state that no test has changed.
A quick screening passes each test that notices a simple fault. The few that remain are investigated.
"""

from __future__ import annotations

import gc
import os
import random
import select
import signal
import sys
import threading
import traceback
from collections.abc import Iterable
from contextlib import ExitStack
from importlib import import_module
from typing import Any

import pytest

from ....codec import Message, decode
from ....workers.confinement.entry import Unconfinable, confine
from ....workers.confinement.refusals import Refusals
from ...protocol.events import Probed
from ...protocol.records import Green, Undecided
from ..channel import Channel
from ..experiment import Experiment
from ..forks import fork
from ..interception import Interceptor
from ..record.recorder import Recorder, Wrapper
from ..statements import statements_in

_SLOW_TO_IMPORT = ("unittest.mock", "asyncio")  # If tests import these, then once and not in each fork.
# The hooks around a fork that only reset Python's own locks and generators: functions, and methods by class.
_HARMLESS_HOOKS = (
    "threading",
    "logging",
    "concurrent.futures.thread",
    "asyncio.events",
    "importlib.metadata",
)
_HARMLESS_OWNERS = ("_thread", "random", "weakref")


class _Orders(Message):
    green: dict[str, Green]
    imports: list[str]


class ProbeProcess:
    def __init__(self, recorder: Recorder, experiment: Experiment | None) -> None:
        """With `experiment`, the whole process is confined already."""
        self._recorder = recorder
        self._experiment = experiment
        self._fork_hooks = _fork_hooks()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Wrapper:
        hooks = (hook for each in self._fork_hooks for hook in each)
        may_fork = self._experiment or (threading.active_count() == 1 and all(map(_is_harmless, hooks)))
        orders, done = self._start(session.config) if may_fork else (0, 0)
        if self._recorder.plan.orders.only_probes:
            session.items.clear()  # After the fork, where a fixture may look at them.
        outcome = yield
        has_left = outcome.excinfo and not isinstance(
            outcome.excinfo[1], (session.Failed, session.Interrupted)
        )
        green = {} if has_left else self._green()
        if may_fork:
            Channel(orders).send(_Orders(green, [name for name in _SLOW_TO_IMPORT if name in sys.modules]))
            os.read(done, 1)
        else:
            self._leave_to_a_copy(green, "a fork would run the project's hooks, or its threads' finalisers")

    def _start(self, config: pytest.Config) -> tuple[int, int]:
        """Returns the descriptors on which to send the orders, and to wait until they are carried out."""
        orders_out, orders_in = os.pipe()
        done_out, done_in = os.pipe()
        with ExitStack() as held_back:  # No finaliser or signal handler may run before it is confined.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            held_back.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
            if gc.isenabled():
                held_back.callback(gc.enable)
            gc.disable()
            if (parent := fork()) == 0:
                try:
                    if fork() == 0:  # Twice, so that tests find no child that they did not start.
                        os.close(orders_in)
                        self._wait_and_probe(orders_out, done_in, config, held_back)
                        os.write(done_in, b".")  # A process that a test left behind may hold the pipe open.
                finally:
                    os._exit(0)
        os.waitpid(parent, 0)
        os.close(orders_out)
        os.close(done_in)
        os.read(done_out, 1)  # Until it is confined, it holds this process's ports and locks.
        return orders_in, done_out

    def _leave_to_a_copy(self, green: Iterable[str], obstacle: str) -> None:
        finding = Undecided(f"it cannot be confined: {obstacle}", needs_copy=True)
        self._recorder.channel.send_from_any_process(*(Probed(name, finding) for name in green))

    def _green(self) -> dict[str, Green]:
        found = {name: each.to_probe() for name, each in self._recorder.finished.items()}
        found = {**self._recorder.plan.orders.unprobed, **found}
        return {name: green for name in self._recorder.items if (green := found.get(name))}

    def _wait_and_probe(self, orders: int, done: int, config: pytest.Config, held_back: ExitStack) -> None:
        channel = self._recorder.channel
        try:
            try:
                try:
                    experiment = self._experiment or self._begin([channel.descriptor, orders, done])
                finally:
                    os.write(done, b".")
                held_back.close()
                _close_log_file(config)
                # The imports below drain the queue of refusals, which the parent reads until it sends orders.
                if self._experiment:
                    select.select([orders], [], [])
                from .investigation import Investigation
                from .prober import Prober
                from .screening import Screened, screen

                interceptor = self._prepare()
            finally:  # Until the orders come, the channel is the real run's.
                with open(orders, "rb") as stream:
                    given: _Orders = decode(_Orders, line) if (line := stream.readline()) else _Orders({}, [])
            if green := given.green:
                for name in given.imports:
                    import_module(name)
                prober = Prober(self._recorder, config, green, experiment, interceptor)
                # Screening takes for granted that a test passes here as it did in the real run.
                may_screen = not experiment.has_diverged and not self._recorder.plan.copy
                suspects = screen(prober) if may_screen else dict.fromkeys(green, Screened())
                for name, screened in suspects.items():
                    try:
                        finding = Investigation(prober, name, screened).run()
                    except Exception as fault:
                        finding = _broken(fault)
                    prober.report(Probed(name, finding))
        except Unconfinable as obstacle:
            self._leave_to_a_copy(given.green, str(obstacle))
        except Exception as fault:
            channel.send_from_any_process(*(Probed(name, _broken(fault)) for name in given.green))

    def _prepare(self) -> Interceptor:
        """All that can be done while the real run goes on, and once for every fork."""
        gc.disable()
        interceptor = Interceptor()
        interceptor.cover(self._recorder.roles)
        for file in {str(item.path) for item in self._recorder.items.values() if item.path.suffix == ".py"}:
            statements_in(file)
        gc.freeze()
        gc.enable()
        return interceptor

    def _begin(self, kept: list[int]) -> Experiment:
        plan, state = self._recorder.plan, random.getstate()
        refusals, has_diverged = confine(plan.temporary, kept) if plan.is_confined else (Refusals(), False)
        random.setstate(state)  # Python reseeds in a child, but a test module may have set a seed.
        return Experiment(plan, refusals, has_diverged)


def _broken(fault: Exception) -> Undecided:
    """The test's own outcome stands."""
    text = "".join(traceback.format_exception_only(type(fault), fault)).strip()
    return Undecided(f"kern's probe broke: {text.splitlines()[-1][:200]}")


def _close_log_file(config: pytest.Config) -> None:
    """Sends --log-file to /dev/null. Confinement would refuse every test whose code logs to it."""
    handler: Any = getattr(config.pluginmanager.getplugin("logging-plugin"), "log_file_handler", None)
    if handler and handler.stream:
        os.dup2(os.open(os.devnull, os.O_WRONLY), handler.stream.fileno())


def _fork_hooks() -> list[list[Any]]:
    """CPython's own lists of what `os.register_at_fork` was given, which it has no way to ask for."""

    def marker() -> None:
        pass

    os.register_at_fork(before=marker, after_in_parent=marker, after_in_child=marker)
    found = [each for each in gc.get_referrers(marker) if type(each) is list]
    for each in found:
        each.remove(marker)
    return found


def _is_harmless(hook: Any) -> bool:
    if getattr(hook, "__name__", "") == "cache_clear":
        hook = hook.__self__  # It is as harmless as the function whose results it drops.
    elif hasattr(hook, "__self__"):
        return type(hook.__self__).__module__ in _HARMLESS_OWNERS
    return getattr(hook, "__module__", None) in _HARMLESS_HOOKS
