"""Markers that kern guessed. Each is proved as a written one is, so a wrong one costs only the answer."""

from typing import NamedTuple

BEFORE, ROUNDS_DONE = "before", "rounds_done"  # What a loop's markers can name besides `old`.


class Hint(NamedTuple):
    place: str  # A function, or one of its loops.
    kind: str  # Of marker. A `requires` or an `ensures` is only for calls that are known by contract.
    text: str
