"""The option --fast: skip each test that starts a process, draws from Hypothesis or is marked slow.

Nothing lists the first two kinds. Each such test is stopped when it tries, and reported as skipped.
"""

import gc
import sys

import pytest
from hypothesis import Phase, settings

_REASON = "it starts a process"
_STARTS = {"subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.system"}


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help=__doc__.splitlines()[0])


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes seconds in process, or spawns through multiprocessing")
    if config.getoption("fast"):
        # Hypothesis skips a test that has no explicit example.
        settings.register_profile("fast", settings.default, phases=[Phase.explicit])
        settings.load_profile("fast")
        # It looks for the referrers of its generator, which gc.freeze hides.
        config.addinivalue_line("filterwarnings", "ignore:It looks like `register_random`")
        config.pluginmanager.register(_NoProcesses())


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.config.getoption("fast") and item.get_closest_marker("slow"):
        pytest.skip("it is marked slow")


class _NoProcesses:
    def __init__(self):
        self._is_testing, self._attempts = False, 0
        sys.addaudithook(self._audit)

    def _audit(self, event, _):
        if self._is_testing and event in _STARTS:
            self._attempts += 1
            pytest.skip(_REASON)

    def _skipping_on_attempt(self):
        """The code under test may catch the skip, or meet it in another thread."""
        before = self._attempts
        try:
            return (yield)
        finally:
            if self._attempts > before:
                pytest.skip(_REASON)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self):
        gc.freeze()  # Or each full collection would walk all the tests and their imports.
        self._is_testing = True
        try:
            return (yield)
        finally:
            self._is_testing = False

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef, request):
        try:
            return (yield from self._skipping_on_attempt())
        except pytest.skip.Exception as skip:
            # For the other tests that share the fixture.
            fixturedef.cached_result = (None, fixturedef.cache_key(request), (skip, None))
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        return (yield from self._skipping_on_attempt())
