"""The plugin that says which tests confinement refused something, where a whole run is an experiment."""

from __future__ import annotations

import pytest

from ...protocol.events import Refused
from ..channel import Channel
from ..experiment import Experiment
from .recorder import Wrapper


class RefusalReporter:
    def __init__(self, experiment: Experiment, channel: Channel) -> None:
        self._experiment = experiment
        self._channel = channel

    def _report(self, name: str) -> None:
        # In a probe's fork they are the probe's to take.
        if not self._channel.is_in_a_fork() and (refusal := self._experiment.take_refusal()):
            self._channel.send(Refused(name, refusal))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        yield
        self._report(collector.nodeid)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._experiment.take_refusal()
        yield
        self._report(item.nodeid)
