"""The table of what each core operator computes. A module for each theory fills it."""

from collections.abc import Callable
from typing import Any, TypeVar

from kern.logic.limits import MAX_NUMBER_BITS

# A value is hashable, and `==` on two values of one sort is SMT-LIB's `=`:
#   Bool: bool    Int: int    Real: int, Fraction or Algebraic    BitVec: int, unsigned
#   String: str   RegLan: Regex    FloatingPoint: Float    RoundingMode: its short name
#   Seq: tuple    Array: Array  a datatype: Record    a declared sort: int, the element's number
Value = Any

# Takes the term, for its parameters and sorts, and then the values of its arguments.
Operation = Callable[..., Value]
AnOperation = TypeVar("AnOperation", bound=Operation)

OPERATIONS: dict[str, Operation] = {}


class Undetermined(Exception):
    """The evaluator cannot tell the value. The message says why."""


class Unspecified(Undetermined):
    """The standard leaves this operator's value open at these arguments, so a model may choose it.

    Where it allows only some values, `allowed` lists them, or lists one and `allows` tells the others.
    """

    def __init__(
        self, what: str, allowed: tuple[Value, ...] = (), allows: Callable[[Value], bool] | None = None
    ) -> None:
        super().__init__(f"the standard leaves {what} open")
        self.allowed = allowed
        self.allows = allows or allowed.__contains__


def too_large() -> Undetermined:
    return Undetermined(f"a number has more than {MAX_NUMBER_BITS:,} bits")


def operation(name: str) -> Callable[[AnOperation], AnOperation]:
    def register(function: AnOperation) -> AnOperation:
        OPERATIONS[name] = function
        return function

    return register
