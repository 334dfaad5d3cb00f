"""The probe process: a fork of pytest, taken before any test runs, to probe the green tests afterwards.

The real run is thus untouched by probing, and the probes start from state that no test has changed.
A quick screening passes each test that notices a simple fault. The few that remain are investigated.
"""

from __future__ import annotations

import gc
import json
import os
import random
import sys
import traceback
from importlib import import_module

import pytest

from ....workers.confinement.entry import Experiment, Unconfinable, begin
from ..channel import Message, send
from ..forks import fork
from ..interception import Interceptor
from ..record.recorder import Recorder, Wrapper
from ..statements import statements_in

_SLOW_TO_IMPORT = ("unittest.mock", "asyncio")  # If tests import these, then once and not in each fork.


class ProbeProcess:
    def __init__(self, recorder: Recorder, experiment: Experiment | None) -> None:
        """With `experiment`, the whole process is confined already."""
        self._recorder = recorder
        self._experiment = experiment

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Wrapper:
        if self._recorder.plan.get("only_probes"):
            session.items.clear()
        orders_out, orders_in = os.pipe()
        done_out, done_in = os.pipe()
        if (parent := fork()) == 0:
            try:
                if fork() == 0:  # Twice, so that tests find no child that they did not start.
                    os.close(orders_in)
                    self._wait_and_probe(orders_out, done_in, session.config)
                    os.write(done_in, b".")  # A process that a test left behind may hold the pipe open.
            finally:
                os._exit(0)
        os.waitpid(parent, 0)
        os.close(orders_out)
        os.close(done_in)
        outcome = yield
        has_left = outcome.excinfo and not isinstance(
            outcome.excinfo[1], (session.Failed, session.Interrupted)
        )
        loaded = [name for name in _SLOW_TO_IMPORT if name in sys.modules]
        send(orders_in, {"green": {} if has_left else self._green(), "imports": loaded})
        os.read(done_out, 1)

    def _green(self) -> Message:
        records = {**self._recorder.plan["unprobed"], **self._recorder.finished}
        return {
            name: {
                "seconds": sum(step["seconds"] for step in record["steps"]),
                "setup_seconds": record["steps"][0]["seconds"],
                "seed": record.get("seed"),
            }
            for name in self._recorder.items
            if (record := records.get(name)) and is_worth_probing(record)
        }

    def _wait_and_probe(self, orders: int, done: int, config: pytest.Config) -> None:
        channel = self._recorder.channel
        try:
            try:
                from .investigation import Investigation
                from .prober import Prober
                from .screening import screen

                experiment = self._experiment or self._begin([channel, orders, done])
                interceptor = self._prepare()
            finally:  # Until the orders come, the channel is the real run's.
                with open(orders, "rb") as stream:
                    given = json.loads(stream.readline() or "{}")
            if green := given.get("green"):
                for name in given["imports"]:
                    import_module(name)
                prober = Prober(self._recorder, config, green, experiment, interceptor)
                # Screening takes for granted that a test passes here as it did in the real run.
                may_screen = not experiment.has_diverged and not self._recorder.plan["original"]
                for name in screen(prober) if may_screen else green:
                    prober.report(name, Investigation(prober, name).run())
        except Unconfinable as obstacle:
            finding = {
                "finding": "undecided",
                "reason": f"it cannot be confined: {obstacle}",
                "needs_copy": True,
            }
            for name in given.get("green", ()):
                send(channel, {"event": "probed", "id": name, **finding})
        except Exception:
            send(channel, {"event": "broken", "traceback": traceback.format_exc()})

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
        experiment = begin(plan["temporary"], kept, plan["is_confined"])
        random.setstate(state)  # Python reseeds in a child, but a test module may have set a seed.
        return experiment


def is_worth_probing(record: Message) -> bool:
    """A skipped subtest leaves a test green."""
    steps = record["steps"]
    has_passed = any(step["phase"] == "call" and step["outcome"] == "passed" for step in steps)
    return has_passed and not record.get("is_smoke") and all(step["outcome"] != "failed" for step in steps)
