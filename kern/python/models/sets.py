"""The methods of `set` and `frozenset`."""

from typing import Any

from kern.python.models.primitives import add_key, become, is_uniform, known, remove_key, unsupported

__all__ = [
    "add",
    "clear",
    "copy",
    "difference",
    "discard",
    "intersection",
    "isdisjoint",
    "issubset",
    "issuperset",
    "remove",
    "symmetric_difference",
    "union",
    "update",
]


def add(self: Any, key: Any, /) -> None:
    add_key(self, key)


def discard(self: Any, key: Any, /) -> None:
    if key in self:
        remove_key(self, key)


def remove(self: Any, key: Any, /) -> None:
    if key not in self:
        raise KeyError
    remove_key(self, key)


def clear(self: Any, /) -> None:
    become(self, set())


def copy(self: Any, /) -> Any:
    return set(self)


def _like(self: Any, keys: Any) -> Any:
    return frozenset(keys) if isinstance(self, frozenset) else set(keys)


def union(self: Any, other: Any, /) -> Any:
    other = set(other)
    found = _like(self, [*self, *other])
    known(len(found) >= len(self) and len(found) >= len(other))
    known(all(each in found for each in self) and all(each in found for each in other))
    return found


def update(self: Any, other: Any, /) -> None:
    become(self, union(self, other))


def intersection(self: Any, other: Any, /) -> Any:
    other = set(other)
    if not is_uniform((*self, *other)):  # Of 1 and True, CPython keeps the one from the smaller set.
        unsupported(", with keys of several types")
    found = _like(self, [each for each in self if each in other])
    known(len(found) <= len(other))
    return found


def difference(self: Any, other: Any, /) -> Any:
    other = set(other)
    return _like(self, [each for each in self if each not in other])


def symmetric_difference(self: Any, other: Any, /) -> Any:
    other = set(other)
    return union(difference(self, other), difference(other, self))


def issubset(self: Any, other: Any, /) -> bool:
    other = set(other)
    found = all(each in other for each in self)
    known(not found or len(self) <= len(other))
    return found


def issuperset(self: Any, other: Any, /) -> bool:
    return issubset(set(other), self)


def isdisjoint(self: Any, other: Any, /) -> bool:
    other = set(other)
    return not any(each in other for each in self)


def are_equal(a: Any, b: Any) -> bool:
    return issubset(a, b) and issubset(b, a)


def precedes(a: Any, b: Any, is_strict: bool) -> bool:
    return issubset(a, b) and not (is_strict and issubset(b, a))
