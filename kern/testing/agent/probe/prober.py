"""What the stages of probing share: running a green test again, and reporting on it."""

from __future__ import annotations

import gc

import pytest

from ...protocol.events import Allow, Probed
from ...protocol.records import Green, Noticed, Signal
from ..experiment import Experiment
from ..interception import MOST_CALLS, Interceptor
from ..record.recorder import Recorder
from ..rerun import Rerunner
from .injections import Injector

GRACE_SECONDS = 2.0  # For fixtures to be torn down after a cut-off.


class Prober:
    def __init__(
        self,
        recorder: Recorder,
        config: pytest.Config,
        green: dict[str, Green],
        experiment: Experiment,
        interceptor: Interceptor,
    ) -> None:
        self._channel = recorder.channel
        self.roles = recorder.roles
        self.items = recorder.items
        self.green = green
        self.interceptor = interceptor
        self.timeout: float = recorder.plan.timeout
        self.rerunner = Rerunner(recorder, config, experiment)
        # Any test may be the first in its fork, and so pay for the fixtures that tests share.
        self.setup_seconds: float = max(each.setup_seconds for each in green.values())
        self.report()
        gc.freeze()  # Or each fork would copy every page that the collector touches.

    def run(
        self,
        name: str,
        following: str | None,
        seconds: float,
        injector: Injector | None,
        most_calls: int = MOST_CALLS,
    ) -> list[Signal]:
        item, seed = self.items[name], self.green[name].seed
        with self.interceptor.handling(injector, most_calls):
            return self.rerunner.run(item, self.items.get(following or ""), min(seconds, self.timeout), seed)

    def report(self, probed: Probed | None = None) -> None:
        """With nothing, only a sign of life."""
        self._channel.send_from_any_process(probed or Allow(3 * (self.timeout + GRACE_SECONDS)))


def noticed(injection: str, functions: list[str], check: Signal) -> Noticed:
    return Noticed(injection, functions, check.test_lines[-1] if check.test_lines else None)
