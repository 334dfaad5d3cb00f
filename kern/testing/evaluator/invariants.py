"""Which class invariants an object must meet."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .conditions import Condition
from .objects import reachable


class Invariant(Condition):
    def __init__(self, marker: Mapping[str, Any], owner: type) -> None:
        super().__init__(marker, owner.__name__)
        self.owner = owner
        self.namespace: dict[str, Any] = vars(sys.modules[owner.__module__])


class Invariants:
    def __init__(self, described_in: Callable[[str], Mapping[str, Any]] | None = None) -> None:
        """`described_in` gives the markers of each class in a file, by name. With none there are none."""
        self._described_in = described_in
        self._known: dict[type, list[Invariant]] = {}

    def of(self, kind: type) -> list[Invariant]:
        """With those of its bases."""
        if kind not in self._known:
            self._known[kind] = [each for base in reversed(kind.__mro__) for each in self._own(base)]
        return self._known[kind]

    def _own(self, kind: type) -> list[Invariant]:
        file = getattr(sys.modules.get(kind.__module__), "__dict__", {}).get("__file__")
        classes = self._described_in(file) if self._described_in and isinstance(file, str) else {}
        return [Invariant(each, kind) for each in classes.get(kind.__qualname__.replace(".<locals>", ""), ())]

    def holders(self, values: Iterable[object]) -> Iterable[object]:
        """The objects that these reach and that have any. Raises `Undecided`."""
        return (each for each in reachable(values) if self.of(type(each))) if self._described_in else ()
