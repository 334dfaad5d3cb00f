"""Values as they were on entry, for `old`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import suppress
from copy import deepcopy
from types import MemberDescriptorType
from typing import Any

from .objects import Undecided, has_identity, is_opaque, reachable

_own = object.__getattribute__


class PastObject:
    """It has the state that an object had, and still equals that object, which a copy would not."""

    def __init__(self, original: object) -> None:
        _own(self, "__dict__").update(original=original)

    def __getattribute__(self, name: str) -> Any:
        return type(_original(self)) if name == "__class__" else getattr(_copy(self), name)

    def __eq__(self, other: object) -> bool:
        return _original(self) is _original(other)

    def __hash__(self) -> int:
        return id(_original(self)) if _original(self).__hash__ is None else hash(_original(self))


def _original(value: object) -> object:
    return _own(value, "original") if type(value) is PastObject else value


def _copy(past: PastObject) -> Any:
    if "copy" not in _own(past, "__dict__"):
        raise Undecided(f"`old` cannot keep the state of a {type(_original(past)).__name__}")
    return _own(past, "copy")


def _forwarding(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda past, *others: operation(_copy(past), *others)


for _operation in (len, iter, bool, str, repr, int, float):
    setattr(PastObject, f"__{_operation.__name__}__", _forwarding(_operation))
setattr(PastObject, "__getitem__", _forwarding(lambda whole, key: whole[key]))  # noqa: B010
setattr(PastObject, "__contains__", _forwarding(lambda whole, item: item in whole))  # noqa: B010


class ViewSnapshot(Set[object]):
    """The keys or the items of a dict: a set, with an order."""

    def __init__(self, members: Iterable[object]) -> None:
        self._members = list(members)

    def __contains__(self, member: object) -> bool:
        return member in self._members

    def __iter__(self) -> Iterator[object]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


class Snapshot:
    def __init__(self) -> None:
        self._copies: dict[int, Any] = {}  # By the identity of the original, as `deepcopy` keeps them.
        self._originals: dict[int, object] = {}  # By the identity of the copy.

    def take(self, values: Iterable[object]) -> None:
        """Raises `Undecided`."""
        objects = [each for each in reachable(values) if id(each) not in self._copies]
        unequal = [each for each in objects if has_identity(each) or is_opaque(each)]
        self._copies.update({id(each): PastObject(each) for each in unequal})
        try:
            for each in unequal:
                if not is_opaque(each):
                    _own(self._copies[id(each)], "__dict__")["copy"] = self._with_copied_fields(each)
            for each in objects:
                self._originals[id(deepcopy(each, self._copies))] = each
        except Exception as problem:
            raise Undecided(f"`old` cannot copy a value: {problem!r}") from None

    def _with_copied_fields(self, original: object) -> object:
        copy: object = object.__new__(type(original))
        with suppress(AttributeError):
            _own(copy, "__dict__").update(deepcopy(_own(original, "__dict__"), self._copies))
        for base in type(original).__mro__:
            for slot in vars(base).values():
                if type(slot) is MemberDescriptorType:
                    with suppress(AttributeError):
                        slot.__set__(copy, deepcopy(slot.__get__(original), self._copies))
        return copy

    def past(self, value: object) -> object:
        return self._copies.get(id(value), value)

    def present(self, value: object) -> object:
        return self._originals.get(id(value), value)
