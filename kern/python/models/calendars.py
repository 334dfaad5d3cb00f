"""`calendar`."""

from typing import Any

from kern.python.models.dates import days_in, is_leap, ordinal_of
from kern.python.models.primitives import index, unmodelled

__all__ = ["isleap", "monthrange"]


def isleap(year: Any) -> bool:
    return is_leap(index(year))


def monthrange(year: Any, month: Any) -> tuple[int, int]:
    year, month = index(year), index(month)
    if not 1 <= month <= 12:
        unmodelled("may raise IllegalMonthError")
    return (ordinal_of(year, month, 1) + 6) % 7, days_in(year, month)
