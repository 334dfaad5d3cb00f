"""The methods of `list` and `tuple`."""

from typing import Any

from kern.python.models.primitives import index as as_index
from kern.python.models.primitives import (
    is_ordered,
    is_short,
    item,
    known,
    opaque,
    total,
    unmodelled,
    unsupported,
)

__all__ = [
    "append",
    "clear",
    "copy",
    "count",
    "extend",
    "index",
    "insert",
    "pop",
    "remove",
    "reverse",
    "sort",
]


def append(self: Any, new: Any, /) -> None:
    self[:] = [*self, new]


def extend(self: Any, items: Any, /) -> None:
    self[:] = [*self, *items]


def clear(self: Any, /) -> None:
    self[:] = ()


def copy(self: Any, /) -> Any:
    return list(self)


def reverse(self: Any, /) -> None:
    self[:] = self[::-1]


def _as_size(number: Any) -> int:
    if not -(2**63) <= as_index(number) < 2**63:
        raise OverflowError
    return as_index(number)


def insert(self: Any, place: Any, new: Any, /) -> None:
    place = _as_size(place)
    self[:] = [*self[:place], new, *self[place:]]


def splice(self: Any, start: Any, stop: Any, items: Any) -> None:
    """`self[start:stop] = items`."""
    before = [] if start is None else self[:start]
    self[:] = [*before, *items, *self[len(before) + len(self[start:stop]) :]]


def pop(self: Any, place: Any = -1, /) -> Any:
    place = as_index(place)
    if not -len(self) <= place < len(self):
        _as_size(place)
        raise IndexError
    if place == -1:
        found = item(self, len(self) - 1)
        self[:] = self[:-1]
        return found
    found = self[place]
    self[:] = [*self[:place], *self[place + 1 :]]
    return found


def delete(self: Any, place: Any) -> None:
    """`del self[place]`."""
    self[place] = self[place]
    pop(self, place)


def _is_same(a: Any, b: Any) -> bool:
    """As containers compare their items."""
    return a in (b,)


def count(self: Any, wanted: Any, /) -> int:
    marks = [1 if _is_same(wanted, each) else 0 for each in self]
    if is_short(marks):
        return sum(marks)
    found = total(marks)
    known((found > 0) == (1 in marks))
    return found


@opaque
def _first(marks: Any) -> int:
    return next((place for place, each in enumerate(marks) if each), len(marks))


def first_marked(marks: Any) -> int:
    """The place of the first true one, or else the length."""
    if is_short(marks):
        for place, each in enumerate(marks):
            if each:
                return place
        return len(marks)
    found = _first(marks)
    known(0 <= found <= len(marks) and (found == len(marks) or item(marks, found)))
    known(all(not item(marks, i) for i in range(found)))
    return found


def index(self: Any, wanted: Any, /) -> int:
    found = first_marked([_is_same(wanted, each) for each in self])
    if found == len(self):
        raise ValueError
    return found


def remove(self: Any, wanted: Any, /) -> None:
    pop(self, index(self, wanted))


def compare(a: Any, b: Any, is_greater: bool, is_strict: bool) -> Any:
    if is_short(a) and is_short(b):
        for x, y in zip(a, b):  # noqa: B905
            if not _is_same(x, y):
                return _compared(x, y, is_greater, is_strict)
    else:
        marks = [not _is_same(x, y) for x, y in zip(a, b)]  # noqa: B905
        place = first_marked(marks)
        if place < len(marks):
            return _compared(item(a, place), item(b, place), is_greater, is_strict)
    return _compared(len(a), len(b), is_greater, is_strict)


def _compared(x: Any, y: Any, is_greater: bool, is_strict: bool) -> Any:
    """A class's `>` need not be its `<` turned round."""
    if is_greater:
        return x > y if is_strict else x >= y
    return x < y if is_strict else x <= y


@opaque
def _source(keys: Any, is_reversed: bool, place: int) -> int:
    """Where the item that is sorted to this place was."""
    return dict(enumerate(sorted(range(len(keys)), key=keys.__getitem__, reverse=is_reversed))).get(place, 0)


@opaque
def _target(keys: Any, is_reversed: bool, place: int) -> int:
    return next((each for each in range(len(keys)) if _source(keys, is_reversed, each) == place), 0)


def sort(self: Any, /, *, key: Any = None, reverse: Any = False) -> None:
    values = tuple(self)
    if key is None:
        self[:] = in_order(values, key, reverse)
        return
    self[:] = ()  # As `key` would find it.
    try:
        # Lowering refuses a `key` of `sorted` that writes. Even a change that it undoes is an error here.
        values = tuple(sorted(values, key=key, reverse=reverse))
        if self:
            unmodelled("may change the list that it sorts")
    finally:
        self[:] = values


def in_order(values: Any, key: Any, is_reversed: Any) -> Any:
    if not isinstance(is_reversed, bool):  # What else is accepted depends on Python's version.
        unsupported(", with a `reverse` that is no bool")
    keys = values if key is None else tuple(key(each) for each in values)
    if not is_ordered(keys):
        unsupported(", on values that may have no order")
    places = range(len(values))
    known(all(_is_moved(keys, is_reversed, i) for i in places))
    known(all(_is_moved_back(keys, is_reversed, i) for i in places))
    ordered = tuple(item(keys, _source(keys, is_reversed, i)) for i in places)
    known(
        not all(each == each for each in keys)
        or all(
            _is_in_order(item(ordered, i), item(ordered, j), is_reversed) for j in places for i in range(j)
        )
    )
    return [item(values, _source(keys, is_reversed, i)) for i in places]


def _is_moved(keys: Any, is_reversed: bool, place: int) -> bool:
    source = _source(keys, is_reversed, place)
    return 0 <= source < len(keys) and _target(keys, is_reversed, source) == place


def _is_moved_back(keys: Any, is_reversed: bool, place: int) -> bool:
    target = _target(keys, is_reversed, place)
    return 0 <= target < len(keys) and _source(keys, is_reversed, target) == place


def _is_in_order(first: Any, second: Any, is_reversed: bool) -> Any:
    return second <= first if is_reversed else first <= second
