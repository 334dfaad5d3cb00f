"""`calendar`."""

from typing import Any

from kern.python.models.dates import days_in, is_leap, ordinal_of
from kern.python.models.primitives import index, unmodelled

__all__ = ["isleap", "monthrange"]


def isleap(year: Any) -> bool:
    return is_leap(index(year))


def monthrange(year: Any, month: Any) -> tuple[int, int]:
    if not 1 <= index(month) <= 12:
        unmodelled("may raise IllegalMonthError")
    year, month = index(year), index(month)
    return (ordinal_of(year, month, 1) + 6) % 7, days_in(year, month)
