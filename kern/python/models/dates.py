"""`date` and `timedelta`, built from ints."""

import datetime
from dataclasses import dataclass
from typing import Any

from kern.python.models.primitives import ABSENT, index, item, known, opaque

__all__ = ["MAXYEAR", "MINYEAR", "date", "timedelta"]

MINYEAR = 1
MAXYEAR = 9999
_LAST_ORDINAL = 3_652_059
_MOST_DAYS = 999_999_999
_SECOND = 10**6
_DAY = 86_400 * 10**6
_DAYS_BEFORE = (0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365)


@dataclass(frozen=True, eq=False)
class timedelta:
    days: int
    _rest: int  # In microseconds.

    @staticmethod
    def _build(
        days: Any = 0,
        seconds: Any = 0,
        microseconds: Any = 0,
        milliseconds: Any = 0,
        minutes: Any = 0,
        hours: Any = 0,
        weeks: Any = 0,
    ) -> "timedelta":
        whole_seconds = index(seconds) + 60 * index(minutes) + 3600 * index(hours)
        return _normal(
            index(days) + 7 * index(weeks),
            whole_seconds * _SECOND + 1000 * index(milliseconds) + index(microseconds),
        )

    def _assume_valid(self) -> None:
        known(abs(self.days) <= _MOST_DAYS and 0 <= self._rest < _DAY)

    @property
    def seconds(self) -> int:
        return self._rest // _SECOND

    @property
    def microseconds(self) -> int:
        return self._rest % _SECOND

    def total_seconds(self) -> float:
        return _length(self) / _SECOND

    def __bool__(self) -> bool:
        return self.days != 0 or self._rest != 0

    def __neg__(self) -> "timedelta":
        return _normal(-self.days, -self._rest)

    def __abs__(self) -> "timedelta":
        return -self if self.days < 0 else self

    def __add__(self, other: Any) -> Any:
        return (
            _normal(self.days + other.days, self._rest + other._rest)
            if isinstance(other, timedelta)
            else NotImplemented
        )

    def __sub__(self, other: Any) -> Any:
        return (
            _normal(self.days - other.days, self._rest - other._rest)
            if isinstance(other, timedelta)
            else NotImplemented
        )

    def __mul__(self, other: Any) -> Any:
        return _normal(self.days * other, self._rest * other) if isinstance(other, int) else NotImplemented

    def __rmul__(self, other: Any) -> Any:
        return self * other if isinstance(other, int) else NotImplemented

    def __floordiv__(self, other: Any) -> Any:
        if isinstance(other, timedelta):
            return _length(self) // _length(other)
        return _normal(0, _length(self) // other) if isinstance(other, int) else NotImplemented

    def __eq__(self, other: Any) -> Any:
        return _length(self) == _length(other) if isinstance(other, timedelta) else NotImplemented

    def __lt__(self, other: Any) -> Any:
        return _length(self) < _length(other) if isinstance(other, timedelta) else NotImplemented

    def __le__(self, other: Any) -> Any:
        return _length(self) <= _length(other) if isinstance(other, timedelta) else NotImplemented

    def __gt__(self, other: Any) -> Any:
        return _length(self) > _length(other) if isinstance(other, timedelta) else NotImplemented

    def __ge__(self, other: Any) -> Any:
        return _length(self) >= _length(other) if isinstance(other, timedelta) else NotImplemented


def _length(span: timedelta) -> int:
    return span.days * _DAY + span._rest


def _normal(days: int, microseconds: int) -> timedelta:
    days += microseconds // _DAY
    if abs(days) > _MOST_DAYS:
        raise OverflowError
    return timedelta(days, microseconds % _DAY)


def is_leap(year: int) -> bool:
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


def days_in(year: int, month: int) -> int:
    if month == 2:
        return 29 if is_leap(year) else 28
    return 30 if month in (4, 6, 9, 11) else 31


def ordinal_of(year: int, month: int, day: int) -> int:
    past = year - 1
    leap_days = past // 4 - past // 100 + past // 400 + (1 if month > 2 and is_leap(year) else 0)
    return int(365 * past + leap_days + item(_DAYS_BEFORE, month - 1) + day)


@opaque
def _part(ordinal: int, name: str) -> int:
    return int(getattr(datetime.date.fromordinal(min(max(ordinal, 1), _LAST_ORDINAL)), name))


def _parts(ordinal: int) -> tuple[int, int, int]:
    year, month, day = _part(ordinal, "year"), _part(ordinal, "month"), _part(ordinal, "day")
    known(MINYEAR <= year <= MAXYEAR and 1 <= month <= 12 and 1 <= day <= days_in(year, month))
    known(ordinal == ordinal_of(year, month, day))
    return year, month, day


def _as_c_int(number: Any) -> int:
    if not -(2**31) <= index(number) < 2**31:
        raise OverflowError
    return index(number)


@dataclass(frozen=True, eq=False)
class date:
    _ordinal: int

    @staticmethod
    def _build(year: Any, month: Any, day: Any) -> "date":
        year, month, day = _as_c_int(year), _as_c_int(month), _as_c_int(day)
        if not (MINYEAR <= year <= MAXYEAR and 1 <= month <= 12 and 1 <= day <= days_in(year, month)):
            raise ValueError
        ordinal = ordinal_of(year, month, day)
        known(1 <= ordinal <= _LAST_ORDINAL)
        known(
            _part(ordinal, "year") == year
            and _part(ordinal, "month") == month
            and _part(ordinal, "day") == day
        )
        return date(ordinal)

    @staticmethod
    def _min() -> "date":
        return date(1)

    @staticmethod
    def _max() -> "date":
        return date(_LAST_ORDINAL)

    @staticmethod
    def fromordinal(ordinal: Any, /) -> "date":
        if not 1 <= _as_c_int(ordinal) <= _LAST_ORDINAL:
            raise ValueError
        return date(index(ordinal))

    def _assume_valid(self) -> None:
        known(1 <= self._ordinal <= _LAST_ORDINAL)

    @property
    def year(self) -> int:
        return _parts(self._ordinal)[0]

    @property
    def month(self) -> int:
        return _parts(self._ordinal)[1]

    @property
    def day(self) -> int:
        return _parts(self._ordinal)[2]

    def toordinal(self) -> int:
        return self._ordinal

    def weekday(self) -> int:
        return (self._ordinal + 6) % 7

    def isoweekday(self) -> int:
        return self.weekday() + 1

    def replace(self, year: Any = ABSENT, month: Any = ABSENT, day: Any = ABSENT) -> "date":
        own = _parts(self._ordinal)
        return date._build(
            own[0] if year is ABSENT else year,
            own[1] if month is ABSENT else month,
            own[2] if day is ABSENT else day,
        )

    def __add__(self, other: Any) -> Any:
        return _moved(self, other.days) if isinstance(other, timedelta) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return _moved(self, other.days) if isinstance(other, timedelta) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, date):
            return timedelta(self._ordinal - other._ordinal, 0)
        return _moved(self, -other.days) if isinstance(other, timedelta) else NotImplemented

    def __eq__(self, other: Any) -> Any:
        return self._ordinal == other._ordinal if isinstance(other, date) else NotImplemented

    def __lt__(self, other: Any) -> Any:
        return self._ordinal < other._ordinal if isinstance(other, date) else NotImplemented

    def __le__(self, other: Any) -> Any:
        return self._ordinal <= other._ordinal if isinstance(other, date) else NotImplemented

    def __gt__(self, other: Any) -> Any:
        return self._ordinal > other._ordinal if isinstance(other, date) else NotImplemented

    def __ge__(self, other: Any) -> Any:
        return self._ordinal >= other._ordinal if isinstance(other, date) else NotImplemented


def _moved(start: date, days: int) -> date:
    if not 1 <= start._ordinal + days <= _LAST_ORDINAL:
        raise OverflowError
    return date(start._ordinal + days)
