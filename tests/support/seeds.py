"""Repeatable random tests."""

from hypothesis import given, settings
from hypothesis import strategies as st


def seeded(examples):
    """Runs a test with this many generators, as its argument `random`."""
    return lambda test: settings(max_examples=examples)(given(random=st.randoms(use_true_random=True))(test))
