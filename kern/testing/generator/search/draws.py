"""Drawing numbers, texts and dates: small ones, the code's own constants, echoes of each other, extremes."""

from __future__ import annotations

import math
import string
import sys
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from random import Random
from typing import Any, TypeVar

from .constants import Constants

Item = TypeVar("Item")

_NUMBER_STYLES = ("tiny", "tiny", "signed", "signed", "small", "medium", "constant", "between", "extreme")
_EXTREME_INTS = [255, 256, 1000, 65_536, 10**6, 2**31, 2**32, 2**53, 2**63, 2**64, 10**20, 10**30, 10**400]
_EXTREME_FLOATS = [math.nan, math.inf, sys.float_info.max, 5e-324, 1e-200, 1e200, 1e16, 1e-17, 0.0, 1000.0]
_EXTREME_DECIMALS = ["1E+30", "1E-30", "9E+999999", "1E-999999", "0.005", "1." + "0" * 28 + "1", "9" * 29]
# Digits that `int` refuses or takes, letters that grow or have no other case, and odd spaces.
# No lone surrogate: it would refute every function that encodes a text, and no decoder gives one.
_ODD = "\u00b2\u00bd\u0663\u00df\ufb01\u0130\u00e9\u01c5\u4e2d\U0001f600\u0301\u00a0\u2028\x00\x1c\n\t"
_ODDEST = "\u00b2\u00df"
_ALPHABETS = ["ab", "01", string.ascii_lowercase, string.ascii_uppercase, string.digits, "aA0 ", _ODD]
_ALPHABETS += [string.punctuation + " ", "a1 .,:-_/@=()"]
_WORDS = ("-1", "1.5", "a b", "a,b", "a=b", "a@b.c", "2024-02-30", "12:30", "{}", "%s", "nan", "1_0", "../a")
_DATES = [date.min, date.max, date(2024, 2, 29), date(2023, 12, 31), date(2024, 1, 31), date(1970, 1, 1)]
_LONGEST = 300


class Draws:
    """The values of one call share a style, since a `requires` often asks the same of them all."""

    def __init__(self, seed: int, constants: Constants) -> None:
        self._random = Random(seed)
        self.chance = self._random.random
        self._constants: Constants = defaultdict(list, constants)
        numbers = (each for kind in (int, float, Decimal) for each in self._constants[kind])
        self._numbers = [each for each in numbers if abs(each) < 1e300] or [0]
        self._ints = list(dict.fromkeys(map(int, self._numbers)))
        self._words = [each for each in self._constants[str] if 0 < len(each) < 9]
        self._letters = "".join(sorted(set("".join(self._words))))
        self.is_tame = False  # Whether to do without huge integers, which have proved too slow.
        self.begin(1)

    def begin(self, size: int, is_near_constants: bool = False) -> None:
        """A new call, whose collections have about that many items."""
        self.size = size
        self.earlier: dict[object, list[Any]] = defaultdict(list)  # By domain, or by type for plain values.
        self._style = self.pick(("constant", "between") if is_near_constants else _NUMBER_STYLES)
        self._span = sorted(self._random.sample(self._ints, 2) if self._ints[1:] else self._ints * 2)
        self._alphabet = self.pick((*_ALPHABETS, *[self._letters or "ab"] * 2))
        self._zone = timezone.utc if self.chance() < 0.2 else None

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self.chance() * len(items))]

    def within(self, least: int, most: int) -> int:
        return self._random.randint(least, most)

    def _sign(self) -> int:
        return -1 if self.chance() < 0.25 else 1

    def _number_style(self) -> str:
        return self._style if self.chance() < 0.8 else self.pick(_NUMBER_STYLES)

    def length(self) -> int:
        if (roll := self.chance()) < 0.25 and self.earlier[int]:
            found: int = self.pick(self.earlier[int])
        elif roll > 0.9:
            found = self.pick(self._ints) + self.pick((0, 0, 1, -1))
        else:
            found = -1
        found = found if 0 <= found <= 8 * self.size else self.within(0, self.size)
        self.earlier[int].append(found)
        return found

    def repeats(self) -> int:
        counts = [each for each in self._ints if 2 < each < _LONGEST] or [4]
        return self.pick(counts) + self.pick((0, 1, -1))

    def integer(self) -> int:
        if (earlier := self.earlier[int]) and self.chance() < 0.15:
            one, other = self.pick(earlier), self.pick(earlier)
            found: int = self.pick((one, one - 1, one + 1, -one, one + other, one - other, 2 * one))
        else:
            found = self._integer(self._number_style())
        earlier.append(found)
        return found

    def _integer(self, style: str) -> int:
        if style == "extreme" and not self.is_tame:
            if (roll := self.chance()) < 0.5:
                return self._sign() * self.pick(_EXTREME_INTS) + self.pick((0, 0, 1, -1))
            many = self._random.getrandbits(self.within(8, 64))
            return many * self.pick(self._ints) + self.pick((0, 1, -1)) if roll < 0.85 else many
        if style == "constant":
            found: int = self.pick(self._ints) * self.pick((1, 1, 1, 1, -1, 2)) + self.pick((0, 0, 1, -1))
        elif style == "between":
            found = self.within(*self._span)
        else:
            spans = {"tiny": (0, 3), "signed": (-3, 5), "small": (0, 20)}
            found = self.within(*spans.get(style, (-30, 300)))
        return found % 1000 if self.is_tame and abs(found) > 10**5 else found

    def real(self) -> float:
        style, earlier = self._number_style(), self.earlier[float]
        if earlier and self.chance() < 0.15:
            found: float = self.pick(earlier) * self.pick((1, -1, -1, 2))
        elif style == "extreme":
            found = self._sign() * self.pick(_EXTREME_FLOATS)
        elif style == "constant":
            found = self._sign() * float(self.pick(self._numbers))
            found = math.nextafter(found, self.pick((found, found, math.inf, -math.inf)))
        else:
            found = self._integer(style) + self.pick((0.0, 0.0, 0.0, 0.5, 0.1, round(self.chance(), 2)))
        earlier.append(found)
        return found

    def decimal(self) -> Decimal:
        if (style := self._number_style()) == "extreme":
            return Decimal(self.pick(("", "", "-")) + self.pick(_EXTREME_DECIMALS))
        if style == "constant":
            return Decimal(str(self.pick(self._numbers))) + Decimal(self.pick(("0", "0", "0.01", "-0.01")))
        places = self.pick((0, 0, 1, 2, 2, 3))
        return Decimal(f"{self._integer(style) * 10**places + self.within(0, 10**places - 1)}E-{places}")

    def text(self) -> str:
        if (roll := self.chance()) < 0.2 and self._constants[str]:
            found: str = self.pick(self._constants[str])
        elif roll < 0.35 and self._words:  # As a prefix or a suffix that the code looks for.
            word, more = self.pick(self._words), self._character() * self.pick((1, 1, 2))
            found = self.pick((word + more, word + more, more + word))
        elif roll < 0.5:
            found = "".join(self._piece() for _ in range(self.within(1, 3)))
        elif roll < 0.6:
            found = self._character() * min(abs(self.pick(self._ints) + self.pick((0, 0, 1, -1))), _LONGEST)
        else:
            found = "".join(self.pick(self._alphabet) for _ in range(self.length()))
        self.earlier[int].append(len(found))
        return found

    def _character(self) -> str:
        return self.pick(self.pick((self._alphabet, self._letters or "ab", _ODD, _ODDEST)))

    def _piece(self) -> str:
        if (roll := self.chance()) < 0.4 and self._constants[str]:
            word: str = self.pick(self._constants[str])
            return word if roll < 0.35 else word.swapcase()
        return (
            self._character() if roll < 0.85 else self.pick((self.pick(_WORDS), str(self._integer("small"))))
        )

    def edited(self, text: str) -> str:
        at = self.pick((0, len(text), self.within(0, len(text))))
        return text[:at] + self.pick(("", self._piece(), self._piece())) + text[at + self.within(0, 2) :]

    def binary(self) -> bytes:
        if (roll := self.chance()) < 0.3 and self._constants[bytes]:
            start: bytes = self.pick(self._constants[bytes])
            return start + (b"" if roll < 0.15 else self.binary())
        if roll < 0.6:
            return self.text().encode(errors="ignore")
        return bytes(self.pick((0, 255, 128, self.within(0, 255))) for _ in range(self.length()))

    def day(self) -> date:
        days = [*self._constants[date], *(each.date() for each in self._constants[datetime])]
        spans = [*self._ints, *(each.days for each in self._constants[timedelta])]
        start = self.pick(self.pick((self.earlier[date] or _DATES, days or _DATES, [date(2024, 1, 1)])))
        step = self.pick((0, 0, self.within(-3, 3), self._sign() * self.pick(spans), self.within(0, 366)))
        found = date.fromordinal(min(max(start.toordinal() + step, 1), date.max.toordinal()))
        self.earlier[date].append(found)
        return found

    def clock(self) -> time:
        any_time = time(self._integer(self._number_style()) % 24, self.pick((0, 0, 30, 59)))
        return self.pick((time.min, time.max, any_time, any_time, *self._constants[time][:4]))

    def moment(self) -> datetime:
        return datetime.combine(self.day(), self.clock(), self._zone)

    def duration(self) -> timedelta:
        if self._number_style() == "extreme":
            return self.pick((timedelta.max, timedelta.min, timedelta.resolution, timedelta(days=10**7)))
        count, unit = self._integer(self._number_style()), self.pick(("days", "hours", "minutes", "seconds"))
        drawn = timedelta(**{unit: max(-(10**6), min(count, 10**6))})
        return self.pick([drawn, drawn, drawn, *self._constants[timedelta][:3]])
