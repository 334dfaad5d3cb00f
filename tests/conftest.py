import pytest
from hypothesis import HealthCheck, settings

# The same examples on every run, and no outcome that depends on the machine's speed.
settings.register_profile(
    "kern", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("kern")

pytest.register_assert_rewrite("tests.support")
