"""The domains of values that have no parts: how each is drawn, written and simplified."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .draws import Draws
from .values import Domain, Value, Writer


class Scalar(Domain):
    def __init__(
        self,
        draw: Callable[[Draws], Any],
        text: Callable[[Any], str],
        simpler: Callable[[Any], Iterable[Any]] = lambda _: (),
    ) -> None:
        self._draw, self._text, self._simpler = draw, text, simpler

    def draw(self, draws: Draws, depth: int) -> Value:
        return Value(self, self._draw(draws))

    def text(self, value: Value, writer: Writer) -> str:
        return self._text(value.data)

    def simpler(self, value: Value) -> Iterator[Value]:
        for each in self._simpler(value.data):
            if repr(each) == repr(value.data):  # All that follows is less simple.
                return
            yield Value(self, each)

    def varied(self, value: Value, draws: Draws, depth: int) -> Value:
        if type(value.data) is str and draws.chance() < 0.7:
            return Value(self, draws.edited(value.data))
        if type(value.data) in (int, float) and draws.chance() < 0.4:
            return Value(self, value.data + draws.pick((1, -1, 2, -2, value.data, -2 * value.data)))
        return self.draw(draws, depth)


class Listed(Scalar):
    """One of a few, given as texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        super().__init__(lambda draws: draws.pick(texts), str, lambda _: texts[:8])

    def varied(self, value: Value, draws: Draws, depth: int) -> Value:
        return self.draw(draws, depth)


def scalars(name_of: Callable[[type], str]) -> dict[object, Domain]:
    """By type. `name_of` spells a class as the module can."""

    def built(value: Any) -> str:
        arguments = repr(value).partition("(")[2]
        zone = f"{name_of(timezone)}.utc" if "timezone.utc" in arguments else ""
        return f"{name_of(type(value))}({arguments.replace('datetime.timezone.utc', zone)}"

    def real(value: float) -> str:
        return repr(value) if math.isfinite(value) else f"{name_of(float)}('{value}')"

    day, moment = date(2024, 1, 1), datetime(2024, 1, 1)
    return {
        type(None): Listed(["None"]),
        bool: Listed(["False", "True"]),
        int: Scalar(Draws.integer, _int_text, _simpler_ints),
        float: Scalar(Draws.real, real, _simpler_floats),
        str: Scalar(Draws.text, _str_text, lambda text: _simpler_texts(text, "a0")),
        bytes: Scalar(Draws.binary, repr, lambda data: _simpler_texts(data, [b"a"])),
        Decimal: Scalar(Draws.decimal, built, _simpler_decimals),
        Fraction: Scalar(
            lambda draws: Fraction(draws.integer(), draws.within(1, 6)),
            built,
            lambda _: map(Fraction, (0, 1)),
        ),
        date: Scalar(Draws.day, built, lambda _: [day, day + timedelta(1)]),
        time: Scalar(Draws.clock, built, lambda _: [time.min]),
        datetime: Scalar(Draws.moment, built, lambda at: [moment, at.replace(tzinfo=None)]),
        timedelta: Scalar(Draws.duration, built, lambda span: map(timedelta, (0, 1, -1, span.days))),
    }


def _int_text(number: int) -> str:
    """A huge number as a power, if it is one or is next to one."""
    size, sign = abs(number), "-" if number < 0 else ""
    for base in (10, 2) if size > 10**9 else ():
        exponent = round(math.log(size, base))
        if abs(rest := number - int(f"{sign}1") * base**exponent) <= 2:
            return f"{sign}{base}**{exponent}" + (f" {'+' if rest > 0 else '-'} {abs(rest)}" if rest else "")
    return str(number)


def _str_text(text: str) -> str:
    return f"{text[0]!r} * {len(text)}" if len(text) > 12 and len(set(text)) == 1 else repr(text)


def _simpler_ints(number: int) -> Iterator[int]:
    yield from (0, 1, -1, 2, 3)
    sign, size = (-1 if number < 0 else 1), abs(number)
    if number < 0:
        yield size
    digits = len(str(size))
    yield from (
        sign * 10**each for each in sorted({1, 2, 3, 6, 20, digits // 2, digits - 1}) if 10**each < size
    )
    if size > 10**30 and _int_text(size) != str(size):  # A power reads better than the least number would.
        yield from (sign * each for each in (2**53 + 1, 2**64, 10 ** (digits - 2)) if each < size)
    else:
        yield from (sign * (size - (size >> shift)) for shift in range(1, min(size.bit_length(), 12)))
        yield sign * (size - 1)


def _simpler_floats(number: float) -> Iterator[float]:
    yield from (0.0, 1.0, -1.0, 2.0, 0.5)
    if number < 0:
        yield -number
    if math.isfinite(number):
        yield from (math.copysign(each, number) for each in (1e200, 1e308) if each < abs(number))
        if 10 <= abs(number) < 1e16:
            yield float(f"{number / 10:.0e}")
        yield from (float(f"{number:.{digits}e}") for digits in range(17))


def _simpler_decimals(number: Decimal) -> Iterator[Decimal]:
    yield from map(Decimal, ("0", "1", "-1", "2", "0.5", "0.01"))
    if number < 0:
        yield number.copy_abs()
    if abs(number.adjusted()) < 20:
        yield from (Decimal(f"{number:.{places}f}") for places in range(4))


def _simpler_texts(text: Any, plain: Sequence[Any]) -> Iterator[Any]:
    yield from shorter(text)
    for at in range(len(text)):
        for each in plain:
            if text[at : at + 1] == each:
                break
            yield text.replace(text[at : at + 1], each)


def shorter(items: Any) -> Iterator[Any]:
    """Without all of it, each half, each quarter, and so on."""
    width = len(items)
    while width:
        yield from (items[:at] + items[at + width :] for at in range(0, len(items), width))
        width //= 2
