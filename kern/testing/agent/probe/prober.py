"""What the stages of probing share: running a green test again, and reporting on it."""

from __future__ import annotations

import gc
from collections.abc import Iterable
from functools import partial
from typing import Any

import pytest

from ....workers.confinement.refusals import Refusal
from ...protocol.events import Allow, Probed
from ...protocol.records import Green, Noticed, Signal
from ..experiment import Experiment
from ..interception import Interceptor
from ..record.recorder import Recorder
from ..rerun import Rerunner, is_fatal, refusal_in
from .injections import Injector
from .patching import Swapper

_MOST_CALLS = 100  # Of one function in one run. It then runs at full speed, with no fault.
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
        self.was_refused = False  # In the last run.
        self.has_doubtful_fixtures = False  # A refusal may have left a shared one half made.
        self._survived: set[tuple[str, Refusal]] = set()
        self.report()
        gc.freeze()  # Or each fork would copy every page that the collector touches.
        gc.set_threshold(20_000)  # Forks are short-lived, and the trees that they parse are no garbage.

    def run(
        self,
        name: str,
        following: Any,
        seconds: float,
        handler: Injector | Swapper | None,
    ) -> list[Signal]:
        """The fixtures of `following`, a test or a collector, stay set up.

        A refusal that the test passes in spite of, as `uuid1` is refused a socket, explains no failure.
        """
        attempt = partial(self._attempt, name, following, min(seconds, self.timeout))
        refusal, faults = attempt(handler)
        if (
            refusal
            and not refusal.is_local
            and handler
            and not is_fatal(faults)
            and (name, refusal) not in self._survived
        ):
            usual, faults_anyway = attempt(None)
            if not faults_anyway and usual != refusal:  # A library may try something only once.
                refusal, faults = attempt(handler)
        self.was_refused = refusal is not None
        return (
            [Signal("refused", refusal=refusal)]
            if refusal and (name, refusal) not in self._survived
            else faults
        )

    def _attempt(
        self, name: str, following: Any, seconds: float, handler: Injector | Swapper | None
    ) -> tuple[Refusal | None, list[Signal]]:
        green, rerunner, setups = self.green[name], self.rerunner, self.rerunner.shared_setups
        most_calls = _MOST_CALLS if isinstance(handler, Injector) else 0
        with self.interceptor.handling(
            handler, most_calls, handler.line if isinstance(handler, Swapper) else 0
        ):
            refusal = refusal_in(
                rerunner.run(self.items[name], following, seconds, green.seed, green.skips_subtests)
            )
        if refusal:
            self.has_doubtful_fixtures |= rerunner.shared_setups > setups
            is_faulty = handler and handler.affected
            if not (is_faulty or rerunner.faults or refusal.is_local):  # A copy would allow a local one.
                self._survived.add((name, refusal))
        return refusal, rerunner.faults

    def seconds_for(self, name: str) -> float:
        """After which a run with a fault is taken to hang."""
        return 0.2 + 10 * self.green[name].seconds + 2 * self.setup_seconds

    def report(self, *probed: Probed) -> None:
        """With nothing, only a sign of life."""
        self._channel.send_from_any_process(*probed or [Allow(3 * (self.timeout + GRACE_SECONDS))])


def noticed(injection: str, functions: Iterable[str], check: Signal) -> Noticed:
    return Noticed(injection, list(functions), check.test_lines[-1] if check.test_lines else None)
