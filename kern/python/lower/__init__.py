"""Lowering Python to the intermediate language. Start with `values`, `flow` and `expressions`."""

# The modules call each other as Python's grammar does, so they are always imported in one order.
from kern.python.lower import claims as claims
