"""The values of arrays and datatypes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from kern.checker.models.operations import Value
from kern.logic.symbols import Constructor

# How many writes a read looks through before it pays for a table.
_LONGEST_SEARCH = 64


@dataclass(frozen=True, eq=False)
class Record:
    """A datatype's value. The evaluator makes each one once, so comparing deep ones is instant."""

    constructor: Constructor
    fields: tuple[Value, ...]


class Array:
    """`default` everywhere but at `entries()`. Arrays are equal when they agree at every index."""

    def __init__(
        self, default: Value, index_count: Callable[[], int], write: tuple[Array, Value, Value] | None = None
    ) -> None:
        self.default = default
        self._index_count = index_count
        self._write = write  # The array before, the index and the value; None once in `_entries`.
        self._entries: dict[Value, Value] = {}

    def store(self, index: Value, value: Value) -> Array:
        return Array(self.default, self._index_count, (self, index, value))

    def select(self, index: Value) -> Value:
        array = self
        for _ in range(_LONGEST_SEARCH):
            if array._write is None:
                break
            array, written, value = array._write
            if written == index:
                return value
        return array.entries().get(index, self.default)

    def entries(self) -> dict[Value, Value]:
        if self._write is not None:
            array, writes = self, []
            while array._write is not None:
                array, index, value = array._write
                writes.append((index, value))
            self._entries, self._write = array._entries | dict(reversed(writes)), None
        return self._entries

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Array):
            return NotImplemented
        indices = self.entries().keys() | other.entries().keys()
        if any(self.select(index) != other.select(index) for index in indices):
            return False
        # Defaults may differ only if no index is left to show it.
        return self.default == other.default or (bool(indices) and len(indices) == self._index_count())

    def __hash__(self) -> int:
        return 0  # Equal arrays need not share a default or a single entry.
