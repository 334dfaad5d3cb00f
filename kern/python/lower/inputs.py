"""Any arguments of a function. Any two objects among them may be one, if their types let them."""

from kern.logic.sorts import BOOL
from kern.python.classes import Method, mangled
from kern.python.contracted import defaults_of, parameters
from kern.python.lower import annotations, heap, models, shapes
from kern.python.lower.context import Context, Function
from kern.python.lower.values import (
    Atom,
    Box,
    Listed,
    Mapped,
    Record,
    Ref,
    Static,
    Value,
    View,
    atoms,
    descendants,
    is_changeable,
)


def arguments_of(cx: Context, function: Function, only: set[str] | None = None) -> dict[str, Value]:
    defaults, likes = defaults_of(function.node.args), {}
    for place, (name, each) in enumerate(parameters(function.node.args).items()):
        if only is None or name in only:
            receiver = None if place else _receiver(cx, function, name)
            likes[name] = receiver or annotations.parameter(cx, function.module, each, defaults.get(name))
    made = _Objects(cx, [item for each in likes.values() for item in _items_in(each)])
    arguments = {name: made.unboxed(each) for name, each in likes.items()}
    models.assume_valid(cx, Listed("tuple", tuple(arguments.values())))
    return arguments


def _receiver(cx: Context, function: Function, name: str) -> Value | None:
    kind, method = function.owner, getattr(function.node, "name", "")
    member = kind.find(mangled(kind, method)) if kind else None
    if kind is None or not isinstance(member, Method) or member.style == "staticmethod":
        return None
    if member.style == "classmethod":
        return Static(kind)
    if method == "__init__":
        return Box(Record(kind, {}))
    found = annotations.Reader(cx, name).instance(kind)
    if method == "__post_init__" and isinstance(found, Box) and isinstance(found.content, Record):
        return Box(Record(kind, {each: found.content.fields[each] for each in kind.fields}))
    return found


def _items_in(value: Value) -> list[Atom]:
    """The objects that its containers hold."""
    found: list[Value] = []
    for each in descendants(value):
        if isinstance(each, Mapped):
            found.append(each.get)
        elif isinstance(each, Listed) and isinstance(each.items, View):
            found.append(each.items.item)
    return [atom for each in found for atom in descendants(each) if is_changeable(atom)]


class _Objects:
    def __init__(self, cx: Context, items: list[Atom]) -> None:
        self._cx, self._items = cx, items
        self._made: list[tuple[int, Value]] = []

    def unboxed(self, value: Value) -> Value:
        return heap.rewritten(
            self._cx, value, lambda each, _: self._allocate(each) if isinstance(each, Box) else each
        )

    def _allocate(self, box: Box) -> Value:
        cx, like = self._cx, box.content
        own = heap.allocate(cx, self.unboxed(like))
        found: Value = own
        if any(_may_be_one(cx, like, each) for each in self._items):
            heap.pin(cx, own.cell)
        for cell, other in self._made:
            if cx.plan.shares and shapes.shape(cx.f, like) == shapes.shape(cx.f, other):
                found = shapes.merge(cx.f, cx.symbol("is shared", BOOL), Ref(cell), found)
            elif _may_be_one(cx, like, other):
                heap.make_rivals(cx, cell, own.cell)
        self._made.append((own.cell, like))
        return found


def _may_be_one(cx: Context, first: Value, second: Value) -> bool:
    """Two containers whose items are of different types are taken to be two, even when they are empty."""

    def of(a: Atom, b: Atom) -> bool:
        match a, b:
            case Record(), Record():
                return bool(a.fields and b.fields) and (
                    a.kind.derives_from(b.kind) or b.kind.derives_from(a.kind)
                )
            case Listed("list", x), Listed("list", y):
                return overlap(shapes.any_item(cx.f, x), shapes.any_item(cx.f, y))
            case Mapped(), Mapped() if a.kind == b.kind:
                return overlap(shapes.any_item(cx.f, a.keys), shapes.any_item(cx.f, b.keys))
        return False

    def overlap(x: Value, y: Value) -> bool:
        families = [{_family(each) for each in atoms(side)} for side in (x, y)]
        return bool(families[0] & families[1]) or None in families[0] | families[1]

    return any(of(a, b) for a in atoms(first) for b in atoms(second))


def _family(atom: Atom) -> object:
    """None if it may be of any."""
    if isinstance(atom, Record):
        return "number" if atom.kind.is_model and atom.kind.name == "Float" else Record
    return {"Opaque": None, "Scalar": "number"}.get(type(atom).__name__, type(atom))
