"""A value as the tree of the expression that builds it. A node that stands in two places is one object."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from .draws import Draws

Path = tuple[int, ...]
_DEEPEST = 4


class Value:
    __slots__ = ("data", "domain", "parts")

    def __init__(self, domain: Domain, data: Any = None, parts: Iterable[Value] = ()) -> None:
        self.domain, self.data, self.parts = domain, data, tuple(parts)

    def having(self, parts: Iterable[Value]) -> Value:
        return Value(self.domain, self.data, parts)

    def copy(self) -> Value:
        return self.having(map(Value.copy, self.parts)) if self.parts or self.domain.is_mutable else self

    def walk(self, path: Path = ()) -> Iterator[tuple[Path, Value]]:
        yield path, self
        for place, part in enumerate(self.parts):
            yield from part.walk((*path, place))

    def with_at(self, path: Path, new: Value) -> Value:
        if not path:
            return new
        parts = list(self.parts)
        parts[path[0]] = parts[path[0]].with_at(path[1:], new)
        return self.having(parts)

    def with_each(self, old: Value, new: Value) -> Value:
        """In every place, so that aliases stay aliases, and equal numbers stay equal."""
        made: dict[int, Value] = {}

        def rebuilt(value: Value) -> Value:
            if value.is_same(old):
                return new
            if id(value) not in made:
                made[id(value)] = value.having(map(rebuilt, value.parts))
            return made[id(value)]

        return rebuilt(self)

    def is_same(self, other: Value) -> bool:
        is_plain = self.domain is other.domain and not (self.parts or other.parts or self.domain.is_mutable)
        return self is other or (is_plain and self.data == other.data)


class Domain:
    """The values of one type."""

    is_mutable = False
    is_guess = False  # The annotation does not say what the code expects, as `Any` does not.

    def draw(self, draws: Draws, depth: int) -> Value:
        raise NotImplementedError

    def text(self, value: Value, writer: Writer) -> str:
        raise NotImplementedError

    def simpler(self, value: Value) -> Iterable[Value]:
        """Simplest first. Its parts are simplified apart from this."""
        return ()

    def varied(self, value: Value, draws: Draws, depth: int) -> Value:
        return self.draw(draws, depth)

    def value(self, draws: Draws, depth: int) -> Value:
        """A new one, or now and then one that this call has already: the same object, or its equal."""
        earlier: list[Value] = draws.earlier[self]
        if earlier and (roll := draws.chance()) < 0.2:
            return draws.pick(earlier) if roll < 0.12 else draws.pick(earlier).copy()
        earlier.append(found := self.draw(draws, depth))
        return found


def is_deep(depth: int) -> bool:
    """From here on a recursive type takes its way out."""
    return depth > _DEEPEST


class Writer:
    """Writes the values of one call, in the order in which Python will evaluate them."""

    def __init__(self, values: Sequence[Value], taken: Container[str]) -> None:
        self._taken, self._names = taken, dict[object, str]()
        self._uses: Counter[int] = Counter()
        pending = list(values)
        while pending:
            self._uses[id(value := pending.pop())] += 1
            if self._uses[id(value)] == 1 or not value.domain.is_mutable:
                pending += value.parts

    def text(self, value: Value) -> str:
        if not value.domain.is_mutable or self._uses[id(value)] < 2:
            return value.domain.text(value, self)
        if id(value) in self._names:
            return self._names[id(value)]
        text = value.domain.text(value, self)
        self._names[id(value)] = name = self.new_name("same")
        return f"({name} := {text})"

    def new_name(self, stem: str) -> str:
        names = (f"{stem}{number}" if number > 1 else stem for number in count(1))
        name = next(each for each in names if each not in self._taken and each not in self._names.values())
        self._names[object()] = name
        return name
