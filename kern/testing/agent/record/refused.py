"""The plugin that says which tests confinement refused something, where a whole run is an experiment."""

from __future__ import annotations

import pytest

from ..channel import send
from ..experiment import Experiment
from .recorder import Wrapper


class RefusalReporter:
    def __init__(self, experiment: Experiment, channel: int) -> None:
        self._experiment = experiment
        self._channel = channel

    def _report(self, name: str) -> None:
        if refusal := self._experiment.take_refusal():
            send(self._channel, {"event": "refused", "id": name, "text": refusal.action})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        yield
        self._report(collector.nodeid)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._experiment.take_refusal()
        yield
        self._report(item.nodeid)
