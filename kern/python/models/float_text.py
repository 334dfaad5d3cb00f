"""`float()`, which also reads text."""

from fractions import Fraction
from typing import Any

from kern.python.models.c_library import FINITE, INFINITE, NAN, kind_of
from kern.python.models.floats import Float, as_float, is_finite
from kern.python.models.primitives import opaque


@opaque
def _spells(text: str, kind: int) -> bool:
    try:
        return kind_of(float(text)) == kind
    except ValueError:
        return False


@opaque
def _spelt(text: str) -> Fraction:
    return Fraction(float(text)) if _spells(text, FINITE) else Fraction(0)


@opaque
def _has_minus(text: str) -> bool:
    return text.strip().startswith("-")


def to_float(value: Any) -> Float:
    if isinstance(value, str):
        found = Float(_spelt(value), _has_minus(value), _spells(value, INFINITE), _spells(value, NAN))
        if is_finite(found) and not _spells(value, FINITE):
            raise ValueError
        found._assume_valid()
        return found
    return as_float(value)
