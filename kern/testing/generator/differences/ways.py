"""Telling apart the ways in which two versions differ, and which call shows each most plainly."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...protocol.differences import Trial
from ..search.values import Value
from .contrast import KINDS, PRIVATE, RESULT, Gap

_MOST_ROWS = 4  # More pairs of results than that are a formula, and not a table.
_EXOTIC = re.compile(r"nan|inf|\*\*\d|\d[eE][+-]?\d|\d{7}|\\[xuU]|[^ -~]|-0\.0\b|date\((1|9999),")
_NEGATIVE = re.compile(r"(?<![\w)])-\d")


class Way(NamedTuple):
    kind: str
    exceptions: tuple[str, str]  # The class that each version raises, if any.
    branches: frozenset[tuple[int, int, int]]  # Taken from changed lines: the version, and an edge.
    results: tuple[str, str] | None = None  # If both are constants of the code.

    def covers(self, other: Way) -> bool:
        """Whether the other only goes further along the same way, or is turned down by the same check."""
        if self.exceptions[1] and self.exceptions[1] == other.exceptions[1] and self.is_followed_by(other):
            return True
        is_alike = self[:2] == other[:2] and self.results in (None, other.results)
        return is_alike and self.branches <= other.branches

    def is_followed_by(self, other: Way) -> bool:
        """Whether the other takes all of its branches in the new version."""
        return all(each in other.branches for each in self.branches if each[0])


class Found(NamedTuple):
    way: Way
    gap: Gap
    trial: Trial
    call: Value | None  # To simplify.
    is_guessed: bool

    @property
    def oddness(self) -> tuple[int, int]:
        code = " ".join(self.trial.values.values())
        return len(_EXOTIC.findall(code)), len(_NEGATIVE.findall(code))

    def adds_to(self, shown: Found) -> bool:
        """An exotic call must reach new code that a plainer one did not."""
        is_idle = self.oddness[0] and shown.way.is_followed_by(self.way)
        return not (is_idle or shown.way.covers(self.way))

    @property
    def rank(self) -> tuple[object, ...]:
        """The least is what a person would most care about."""
        exotic, negative = self.oddness
        return (
            self.way.kind == PRIVATE,
            bool(exotic),
            bool(self.way.exceptions[0]),
            KINDS.index(self.way.kind),
            len(self.way.branches),
            exotic,
            negative,
            sum(map(len, self.trial.values.values())),
        )


class Ways:
    def __init__(self, constants: Collection[str]) -> None:
        """`constants` are those of the code, as they are shown."""
        self._constants = constants
        self._plainest: dict[Way, dict[tuple[str, str], Found]] = {}  # For each of a few pairs of results.

    def __bool__(self) -> bool:
        return bool(self._plainest)

    def is_new(self, way: Way) -> bool:
        return not any(each.covers(way) for each in self._plainest)

    def add(self, found: Found) -> None:
        rows = self._plainest.setdefault(found.way, {})
        key = found.gap.before, found.gap.after
        if key not in rows and len(rows) > _MOST_ROWS:
            key = max(rows, key=lambda each: rows[each].rank)
        if key not in rows or found.rank < rows[key].rank:
            rows[key] = found

    def plainest_first(self) -> list[Found]:
        return sorted(self._each(), key=lambda each: each.rank)

    def _each(self) -> Iterator[Found]:
        for way, rows in self._plainest.items():
            is_table = way.kind == RESULT and 1 < len(rows) <= _MOST_ROWS
            if is_table and all(text in self._constants for key in rows for text in key):
                yield from (each._replace(way=way._replace(results=key)) for key, each in rows.items())
            else:
                yield min(rows.values(), key=lambda each: each.rank)
