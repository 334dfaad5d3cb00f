"""Reading, writing and deleting `x[key]`."""

import ast
from typing import NamedTuple

from kern.il.formulas import whole
from kern.logic.terms import Term
from kern.python.lower import (
    expressions,
    heap,
    iteration,
    models,
    objects,
    operators,
    sequences,
    shapes,
    tables,
)
from kern.python.lower.context import Context
from kern.python.lower.values import NONE, Atom, Items, Listed, Mapped, Static, Text, Value, View


class Slice(NamedTuple):
    start: Value
    stop: Value
    step: Value


def key(cx: Context, node: ast.expr) -> Value | Slice:
    if isinstance(node, ast.Slice):
        return Slice(
            *(expressions.value(cx, each) if each else NONE for each in (node.lower, node.upper, node.step))
        )
    return expressions.value(cx, node)


def like(cx: Context, sequence: Atom, items: Items) -> Value:
    """A new sequence of the same kind."""
    if isinstance(sequence, Text):
        return sequences.text_of(cx, items)
    is_list = isinstance(sequence, Listed) and sequence.kind == "list"
    return sequences.new_list(cx, items) if is_list else Listed("tuple", items)


def get(cx: Context, owner: Value, index: Value | Slice) -> Value:
    def of(atom: Atom) -> Value:
        if (kind := objects.class_of_atom(cx, atom)) and kind.find("__getitem__"):
            return (
                cx.refuse()
                if isinstance(index, Slice)
                else objects.special(cx, atom, "__getitem__", index) or NONE
            )
        found = objects.underlying(cx, atom)
        if isinstance(index, Slice):
            items = sequences.items_of(cx, found)
            if isinstance(found, Text) and index == (NONE, NONE, NONE):
                return found
            return cx.split(index.start, lambda a: cx.split(index.stop, lambda b: sliced(found, items, a, b)))
        if isinstance(found, Mapped) and found.kind == "dict":
            return tables.get(cx, found, index)
        if isinstance(found, Static) and found != NONE:
            return objects.member_named(cx, found, index)
        each = _item(cx, sequences.items_of(cx, found), operators.integer(cx, index))
        return sequences.text_of(cx, (each,)) if isinstance(found, Text) else each

    def sliced(sequence: Atom, items: Items, *bounds: Atom) -> Value:
        start, stop = (None if each == NONE else operators.integer(cx, each) for each in bounds)
        step = (
            1
            if not isinstance(index, Slice) or index.step == NONE
            else whole(operators.integer(cx, index.step))
        )
        if not step:
            cx.refuse(", a slice whose step is not a constant other than zero")
        return like(cx, sequence, sequences.sliced(cx, items, start, stop, step))

    return objects.with_content(cx, owner, of)


def _places(cx: Context, items: Items, index: Term) -> tuple[Term, Term]:
    """Whether the index counts from the end, and what it then stands for."""
    f, size = cx.f, shapes.length(cx.f, items)
    is_negative = cx.decided(f.less(index, f.zero))
    is_inside = f.both(
        f.true if is_negative is f.false else f.at_most(f.negate(size), index), f.less(index, size)
    )
    cx.raise_unless(is_inside, IndexError, "the index in `{}` may be out of range")
    return is_negative, f.add(index, size)


def _item(cx: Context, items: Items, index: Term) -> Value:
    is_negative, from_end = _places(cx, items, index)
    # Two reads, so that a quantifier over the index has the plain one as a pattern.
    return cx.branch(
        is_negative, lambda: sequences.item(cx, items, from_end), lambda: sequences.item(cx, items, index)
    )


def put(cx: Context, owner: Value, index: Value | Slice, new: Value) -> None:
    def of(place: Atom, content: Atom) -> Value:
        if isinstance(index, Slice):
            _splice(cx, place, content, index, new)
        elif isinstance(content, Listed) and content.kind == "list":
            stored = _stored(cx, content.items, operators.integer(cx, index), heap.as_item(cx, new))
            heap.write(cx, place, Listed("list", stored))
        elif isinstance(content, Mapped) and content.kind == "dict":
            heap.write(cx, place, tables.put(cx, content, index, new))
        else:
            operators.mismatch(cx, content)
            if objects.special(cx, place, "__setitem__", index, new) is None:
                cx.refuse(" on a value of this type")
        return NONE

    objects.with_place(cx, owner, of)


def _splice(cx: Context, place: Atom, content: Atom, part: Slice, new: Value) -> None:
    if not isinstance(content, Listed) or content.kind != "list" or part.step != NONE:
        cx.refuse()
    items = iteration.of_value(cx, new)
    if part.start == part.stop == NONE:
        heap.write(cx, place, Listed("list", sequences.held(cx, items)))
    else:
        models.call(cx, "lists", "splice", place, part.start, part.stop, Listed("tuple", items))


def _stored(cx: Context, items: Items, index: Term, new: Value) -> Items:
    f = cx.f
    is_negative, from_end = _places(cx, items, index)
    place = f.choose(is_negative, from_end, index)

    def item_at(i: Term) -> Value:
        return shapes.merge(f, f.equal(i, place), new, shapes.at(f, items, i))

    if isinstance(items, View):
        return shapes.view(f, items.length, item_at)
    return tuple(item_at(f.integer(each)) for each in range(len(items)))


def delete(cx: Context, owner: Value, index: Value | Slice) -> None:
    def of(place: Atom, content: Atom) -> Value:
        if isinstance(index, Slice):
            put(cx, place, index, Listed("tuple", ()))
        elif isinstance(content, Listed) and content.kind == "list":
            models.call(cx, "lists", "delete", place, index)
        elif isinstance(content, Mapped) and content.kind == "dict":
            tables.get(cx, content, index)
            heap.write(cx, place, tables.without(cx, content, index))
        else:
            cx.refuse()
        return NONE

    objects.with_place(cx, owner, of)
