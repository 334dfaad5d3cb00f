"""Functions of floats that a proof cannot look into. An operand is the fields of a `Float`, as a tuple."""

import math
import operator
from fractions import Fraction
from typing import Any

from kern.python.models.primitives import opaque

FINITE = 0
INFINITE = 1
NAN = 2
OVERFLOWS = 3


def kind_of(number: float) -> int:
    return NAN if math.isnan(number) else INFINITE if math.isinf(number) else FINITE


def _worked_out(name: str, operands: Any, variant: int) -> float | None:
    """None if it overflows. A sum of an odd `variant` starts from an int."""
    floats = [
        math.copysign(
            math.nan if is_nan else math.inf if is_infinite else float(value), -1 if is_negative else 1
        )
        for value, is_negative, is_infinite, is_nan in operands
    ]
    try:
        if name == "sum":
            return sum(floats[1:], int(floats[0]) if variant % 2 else floats[0])
        if name == "round":
            return round(floats[0], int(floats[1]))
        return float(getattr(math if hasattr(math, name) else operator, name)(*floats))
    except OverflowError:
        return None


@opaque
def result_kind(name: str, operands: Any, variant: int) -> int:
    found = _worked_out(name, operands, variant)
    return OVERFLOWS if found is None else kind_of(found)


@opaque
def result_value(name: str, operands: Any, variant: int) -> Fraction:
    is_finite = result_kind(name, operands, variant) == FINITE
    return Fraction(_worked_out(name, operands, variant) or 0) if is_finite else Fraction(0)


@opaque
def result_is_negative(name: str, operands: Any, variant: int) -> bool:
    found = _worked_out(name, operands, variant)
    return found is not None and math.copysign(1, found) < 0
