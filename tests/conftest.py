import sys
from functools import cache, partial

import pytest
import z3
from hypothesis import HealthCheck, settings

import kern
from kern.testing.runner import preparation

# The same examples on every run, and no outcome that depends on the machine's speed.
settings.register_profile(
    "kern", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("kern")

pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.fast", "tests.support.workers"]


def pytest_addoption(parser):
    parser.addoption("--project-python", help="the interpreter for the sample projects' tests")


@pytest.fixture(scope="session", autouse=True)
def _project_python(pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        if python := pytestconfig.getoption("project_python"):
            for verb in ("test", "gate", "mutate"):
                patch.setattr(kern, verb, partial(getattr(kern, verb), python=python))
        yield


@pytest.fixture(scope="session", autouse=True)
def _without_installed_plugins():
    """They would make each run of a sample project slower, and its result depend on the machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_self_test_for_each_interpreter():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(preparation, "confinement_obstacle", cache(preparation.confinement_obstacle))
        yield


@pytest.fixture(scope="module", autouse=True)
def _default_z3_settings():
    """They are global. With those that kern's prover leaves behind, Z3 as an oracle can take a minute."""
    z3.reset_params()


def _restoring_limits():
    """A `FunctionChecker` raises them for its whole process."""
    depth, digits = sys.getrecursionlimit(), sys.get_int_max_str_digits()
    yield
    sys.setrecursionlimit(depth)
    sys.set_int_max_str_digits(digits)


_limits_of_a_module = pytest.fixture(scope="module", autouse=True, name="_module_limits")(_restoring_limits)
_limits_of_a_test = pytest.fixture(autouse=True, name="_test_limits")(_restoring_limits)
