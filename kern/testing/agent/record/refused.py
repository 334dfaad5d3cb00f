"""The plugin that says which tests confinement refused something, where a whole run is an experiment."""

from __future__ import annotations

import pytest

from ....workers.confinement.refusals import Refusals
from ..channel import send
from .recorder import Wrapper


class RefusalReporter:
    def __init__(self, refusals: Refusals, channel: int) -> None:
        self._refusals = refusals
        self._channel = channel

    def _report(self, name: str) -> None:
        for action, _ in self._refusals.take()[:1]:
            send(self._channel, {"event": "refused", "id": name, "text": action})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        yield
        self._report(collector.nodeid)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._refusals.take()
        yield
        self._report(item.nodeid)
