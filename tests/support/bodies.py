"""The body of a function, over the variables of the generated programs, with CPython as the judge."""

from evidence.generators.programs import around
from evidence.soundness.behaviours import ALLOWED, Comparison
from tests.support.lowering import refusal


def allows(body, *calls):
    """The conditions allow what CPython does: its outcome, and what it leaves in the arguments."""
    comparison = Comparison(around(body))
    assert [comparison.allows(each) for each in calls] == [ALLOWED] * len(calls)
    return comparison


def means(body, *calls):
    """And they allow nothing else."""
    comparison = allows(body, *calls)
    assert [each for each in calls if not comparison.allows_nothing_else(each)] == []


def obstacle(body):
    return refusal(around(body))
