"""A copy of pytest, taken before any test runs, that probes the green tests afterwards.

The real run is thus untouched by probing, and the probes start from state that no test has changed.
"""

from __future__ import annotations

import json
import os
import sys
import traceback
from importlib import import_module

import pytest

from .channel import Message, send
from .forks import fork
from .recorder import Recorder, Wrapper

_SLOW_TO_IMPORT = ("unittest.mock", "asyncio")  # If tests import these, then once and not in each fork.


class Standby:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Wrapper:
        orders_out, orders_in = os.pipe()
        done_out, done_in = os.pipe()
        if (parent := fork()) == 0:
            try:
                if fork() == 0:  # Twice, so that tests find no child that they did not start.
                    os.close(orders_in)
                    self._wait_and_probe(orders_out, session.config)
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

    def _wait_and_probe(self, descriptor: int, config: pytest.Config) -> None:
        try:
            try:
                from .probe import prepare, probe

                prepare(self._recorder)
            finally:  # Until the orders come, the channel is the real run's.
                with open(descriptor, "rb") as orders:
                    given = json.loads(orders.readline() or "{}")
            if green := given.get("green"):
                for name in given["imports"]:
                    import_module(name)
                probe(self._recorder, config, green)
        except Exception:
            send(self._recorder.channel, {"event": "broken", "traceback": traceback.format_exc()})


def is_worth_probing(record: Message) -> bool:
    """A skipped subtest leaves a test green."""
    steps = record["steps"]
    has_passed = any(step["phase"] == "call" and step["outcome"] == "passed" for step in steps)
    return has_passed and not record.get("is_smoke") and all(step["outcome"] != "failed" for step in steps)
