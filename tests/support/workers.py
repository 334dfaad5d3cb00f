"""Checkers and solvers that outlive a call of the library, since starting them is most of a small proof.

kern itself reuses a worker from contract to contract. A test of how workers start or end is marked
`fresh_workers`, and one that runs the command gets new ones anyway.
"""

import os
import sys
import threading
from collections import deque

import pytest

from kern.proving import pool
from kern.workers.process import Worker

_MOST_IDLE = 6
_idle = deque()  # All that a process was started with, and that process.
_taking = threading.Lock()


def pytest_configure(config):
    config.addinivalue_line("markers", "fresh_workers: gets no checker or solver from an earlier call")


def _inherited():
    variables = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    return os.getcwd(), variables, list(sys.path)


class _ReusedWorker(Worker):
    def __init__(self, service, memory_mb):
        super().__init__(service, memory_mb)
        self._kind, self._is_busy = (service, memory_mb, _inherited()), False
        with _taking:
            if found := next((each for each in list(_idle) if each[0] == self._kind), None):
                _idle.remove(found)
                self.process = found[1]

    def stream(self, request, deadline):
        self._is_busy = True
        yield from super().stream(request, deadline)
        self._is_busy = False

    def interrupt(self):
        with self._lock:
            self._is_closed = True
            if self.process and not self._is_busy:
                _idle.append((self._kind, self.process))
                self.process = None
        super().interrupt()
        _end_idle(_MOST_IDLE)


def _end_idle(kept=0):
    with _taking:
        while len(_idle) > kept:
            _idle.popleft()[1].close()


@pytest.fixture(scope="module", autouse=True)
def _reused_workers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "Worker", _ReusedWorker)
        yield
    _end_idle()


@pytest.fixture(autouse=True)
def _fresh_workers(request, monkeypatch):
    if request.node.get_closest_marker("fresh_workers"):
        _end_idle()
        monkeypatch.setattr(pool, "Worker", Worker)
