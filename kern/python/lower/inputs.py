"""Any arguments of a function. Any two objects among them may be one, if their types let them."""

from collections import Counter
from collections.abc import Iterator
from typing import cast

from kern.il.formulas import whole
from kern.logic.sorts import BOOL
from kern.logic.walk import subterms
from kern.python.classes import Method, mangled
from kern.python.conditions import is_constructor
from kern.python.contracted import defaults_of, parameters
from kern.python.lower import annotations, heap, models, shapes
from kern.python.lower.context import Context, Function
from kern.python.lower.values import (
    Atom,
    Box,
    Items,
    Listed,
    Mapped,
    Member,
    Opaque,
    Record,
    Ref,
    Scalar,
    Static,
    Text,
    Value,
    View,
    atoms,
    children,
    descendants,
    is_changeable,
)


def arguments_of(cx: Context, function: Function, only: set[str] | None = None) -> dict[str, Value]:
    defaults, likes = defaults_of(function.node.args), {}
    for place, (name, each) in enumerate(parameters(function.node.args).items()):
        if only is None or name in only:
            receiver = None if place else _receiver(cx, function, name)
            likes[name] = receiver or annotations.parameter(cx, function, each, defaults.get(name))
    made = _Objects(cx, [item for each in likes.values() for item in _copies_in(each)])
    is_building = function.owner and is_constructor(getattr(function.node, "name", ""))
    first = next(iter(parameters(function.node.args)), None) if is_building else None
    arguments = {name: made.unboxed(each, is_new=name == first) for name, each in likes.items()}
    models.assume_valid(cx, Listed("tuple", tuple(arguments.values())))
    return arguments


def apart(cx: Context, like: Value) -> Value:
    """With a new object for each `Box`."""
    return _Objects(cx, []).unboxed(like)


def _receiver(cx: Context, function: Function, name: str) -> Value | None:
    kind, method = function.owner, getattr(function.node, "name", "")
    member = kind.find(mangled(kind, method)) if kind else None
    if kind is None or not isinstance(member, Method) or member.style == "staticmethod":
        return None
    reader = annotations.Reader(cx, name)
    if member.style == "classmethod":
        return reader.of_family(kind, Static)
    if not is_constructor(method):
        return reader.of_family(kind, reader.instance)
    found = Box(Record(kind, {})) if method == "__init__" else reader.instance(kind)
    if kind.style == "dataclass" and isinstance(found, Box) and isinstance(found.content, Record):
        return Box(Record(kind, {each: found.content.fields[each] for each in kind.fields}))
    return found


def _copies_in(value: Value, is_boxed: bool = False) -> Iterator[Atom]:
    """The objects that can change, but get no cell: items of containers, and fields that were set to one."""
    for atom in atoms(value):
        if is_changeable(atom) and not is_boxed and not isinstance(atom, Opaque):
            yield atom
        if isinstance(atom, Mapped) and isinstance(atom.keys, View):
            yield from _copies_in(atom.keys.item)
        for _, child in children(atom):
            yield from _copies_in(child, isinstance(atom, Box))


class _Objects:
    def __init__(self, cx: Context, items: list[Atom]) -> None:
        self._cx, self._items = cx, items
        self._made: list[tuple[int, Atom]] = []

    def unboxed(self, value: Value, is_new: bool = False) -> Value:
        """An object that `is_new` is no other argument, though its fields may be."""

        def each_kind(box: Atom, path: heap.Path) -> Value:
            cx, options = self._cx, []
            for guard, like in shapes.cases(cx.f, cast(Box, box).content):
                made = heap.allocate(cx, self.unboxed(like)) if is_new and not path else self._allocate(like)
                options += [(cx.f.both(guard, inner), each) for inner, each in shapes.cases(cx.f, made)]
            return shapes.either(cx.f, options)

        return heap.rewritten(self._cx, value, each_kind)

    def _allocate(self, like: Atom) -> Value:
        cx = self._cx
        own = heap.allocate(cx, self.unboxed(like))
        found: Value = own
        if any(_may_be_one(cx, like, each) for each in self._items):
            heap.pin(cx, own.cell)
        for cell, other in self._made:
            if cx.plan.shares and _type(cx, like) == _type(cx, other):
                found = shapes.merge(cx.f, cx.symbol("is shared", BOOL), Ref(cell), found)
            elif _may_be_one(cx, like, other):
                heap.make_rivals(cx, cell, own.cell)
        self._made.append((own.cell, like))
        return found


def _type(cx: Context, like: Atom) -> object:
    """Its shape, and the constants that a `Literal` or a `TypedDict` narrows it to."""
    terms = []
    for each in descendants(like):
        match each:
            case Scalar(term) | Text(term) | Member(_, term) | Mapped(has=term):
                terms.append(Counter((part.op, whole(part)) for part in subterms(term)))
    return shapes.shape(cx.f, like), terms


def _may_be_one(cx: Context, a: Atom, b: Atom) -> bool:
    """Two containers whose items are of different types are taken to be two, even when they are empty."""

    def overlap(x: Items, y: Items) -> bool:
        first, second = ({_family(each) for each in atoms(shapes.any_item(cx.f, side))} for side in (x, y))
        return bool(first & second) or None in first | second

    match a, b:
        case Record(), Record():
            return a.kind is b.kind
        case Listed(), Listed():
            return overlap(a.items, b.items)
        case Mapped(), Mapped() if a.kind == b.kind:
            return overlap(a.keys, b.keys)
    return False


def _family(atom: Atom) -> object:
    """None if it may be of any."""
    if isinstance(atom, Record):
        return "number" if atom.kind.is_model and atom.kind.name == "Float" else Record
    return {"Opaque": None, "Scalar": "number"}.get(type(atom).__name__, type(atom))
