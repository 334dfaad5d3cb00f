"""Objects that can change. Which cell a name leads to is known while lowering, or the code is unsupported.

A container holds copies of its items, so a cell that was put in one is pinned: it can be read, but no longer
changed. Two cells are rivals if they may be one object. Writing either makes the other unreadable.
"""

from collections.abc import Callable, Hashable
from typing import cast

from kern.logic.terms import Term
from kern.python.errors import Unsupported
from kern.python.lower import shapes
from kern.python.lower.flow import Flow
from kern.python.lower.values import (
    Atom,
    Box,
    Either,
    Listed,
    Opaque,
    Record,
    Ref,
    Value,
    atoms,
    descendants,
    is_changeable,
)

Path = tuple[Hashable, ...]
STALE = Opaque("an object that may have been changed under another name")
_DEEPEST = 12


def allocate(cx: Flow, content: Value, cell: int | None = None) -> Ref:
    cell = cell or next(cx.numbers)
    cx.state = cx.state._replace(heap={**cx.state.heap, cell: content})
    return Ref(cell)


def read(cx: Flow, value: Value) -> Value:
    """With the content in place of each reference. Its own fields may still be references."""
    if isinstance(value, Ref):
        content = cx.state.heap[value.cell]
        cx.is_sharing_needed |= STALE in atoms(content)
        return content
    if not isinstance(value, Either) or not any(isinstance(each, Ref) for each in atoms(value)):
        return value
    live = [(guard, atom) for guard, atom in value.cases if cx.decided(guard) is not cx.f.false]
    return shapes.either(
        cx.f,
        [(cx.f.both(p, q), inner) for p, atom in live for q, inner in shapes.cases(cx.f, read(cx, atom))],
    )


def write(cx: Flow, place: Atom, content: Value) -> None:
    if not isinstance(place, Ref) or place.cell in cx.state.pinned:
        cx.refuse(", which changes an object that is a constant, or may be an item of a container")
    if place.cell < cx.mode.oldest_cell:
        cx.refuse(", which changes an object from inside a condition or a comprehension")
    rivals = cx.rivals.get(place.cell, set()) & cx.state.heap.keys()
    cx.written.add(place.cell)
    cx.state = cx.state._replace(heap={**cx.state.heap, **dict.fromkeys(rivals, STALE), place.cell: content})


def make_rivals(cx: Flow, a: int, b: int) -> bool:
    """Whether that is news."""
    is_new = a != b and b not in cx.rivals.get(a, ())
    if is_new:
        cx.rivals.setdefault(a, set()).add(b)
        cx.rivals.setdefault(b, set()).add(a)
    return is_new


def may_be_one(cx: Flow, first: set[int], second: set[int]) -> bool:
    return any(each in second or not second.isdisjoint(cx.rivals.get(each, ())) for each in first)


def pin(cx: Flow, cell: int) -> None:
    cx.state = cx.state._replace(pinned=cx.state.pinned | {cell} | cx.rivals.get(cell, set()))


def rewritten(cx: Flow, value: Value, change: Callable[[Atom, Path], Value], path: Path = ()) -> Value:
    """With each `Ref` and `Box` changed, at whatever depth in tuples and records."""
    if len(path) > _DEEPEST:
        raise Unsupported(cx.node, "objects that nest too deep, or refer to themselves")

    def record(each: Record) -> Record:
        fields = {n: rewritten(cx, v, change, (*path, (each.kind, n))) for n, v in each.fields.items()}
        return Record(each.kind, fields)

    def atom(each: Atom) -> Value:
        match each:
            case Ref() | Box():
                return change(each, path)
            case Record():
                return record(each)
            case Listed("tuple", tuple(items)):
                places = [(*path, (len(items), place)) for place in range(len(items))]
                return Listed(
                    "tuple", tuple(rewritten(cx, v, change, p) for v, p in zip(items, places, strict=True))
                )
        return each

    if not any(isinstance(each, Ref | Box) for each in descendants(value)):
        return value
    f = cx.f
    return shapes.either(
        f, [(f.both(p, q), new) for p, old in shapes.cases(f, value) for q, new in shapes.cases(f, atom(old))]
    )


def copy(cx: Flow, value: Value, pins: bool = False, path: Path = ()) -> Value:
    """As it is now, with no reference left in it."""

    def content(atom: Atom, place: Path) -> Value:
        if pins and isinstance(atom, Ref):
            pin(cx, atom.cell)
        return copy(cx, read(cx, atom), pins, (*place, Box))

    return rewritten(cx, value, content, path)


def as_item(cx: Flow, value: Value) -> Value:
    """What a container holds of it."""
    return copy(cx, value, pins=True)


def boxed(
    cx: Flow, value: Value, cells: dict[Path, set[int]], moves: Callable[[Path], bool], path: Path = ()
) -> Value:
    """With a `Box` for each reference at a path that `moves`. `cells` gets the cells at every path."""

    def box(atom: Atom, place: Path) -> Value:
        cell = cast(Ref, atom).cell
        cells.setdefault(place, set()).add(cell)
        if not moves(place):
            return atom
        return Box(boxed(cx, cx.state.heap[cell], cells, lambda _: True, (*place, Box)))

    return rewritten(cx, value, box, path)


def unboxed(cx: Flow, value: Value, cells: dict[Path, int], path: Path = ()) -> Value:
    """With a reference for each `Box`: to the cell that `cells` has for its path, or else gets."""

    def unbox(atom: Atom, place: Path) -> Value:
        if not isinstance(atom, Box):
            return atom
        content = unboxed(cx, atom.content, cells, (*place, Box))
        return allocate(cx, content, cells.setdefault(place, next(cx.numbers)))

    return rewritten(cx, value, unbox, path)


def is_same_object(cx: Flow, a: Atom, b: Atom) -> Term:
    if isinstance(a, Ref) and isinstance(b, Ref):
        if b.cell in cx.rivals.get(a.cell, ()):
            cx.is_sharing_needed = True
            cx.refuse(", on objects that may or may not be one")
        return cx.f.truth(a == b)
    other = b if isinstance(a, Ref) else a
    if is_changeable(other):
        cx.refuse(", on an item of a container")
    return cx.f.false
