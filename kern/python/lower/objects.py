"""Instances and classes: their attributes, and the special methods that operators call."""

import ast
from collections.abc import Callable
from typing import cast

from kern.il.formulas import whole
from kern.python import library
from kern.python.classes import Attribute, Class, Method, mangled
from kern.python.errors import Unsupported, excerpt
from kern.python.lower import calls, comparisons, heap, names, operators, shapes
from kern.python.lower.context import Context, Function
from kern.python.lower.values import (
    NONE,
    NOT_IMPLEMENTED,
    UNBOUND,
    Atom,
    Items,
    Listed,
    Member,
    Record,
    Ref,
    Scalar,
    Static,
    Text,
    Value,
    atoms,
)
from kern.python.modules import Defined


def class_of(cx: Context, found: Defined) -> Class:
    """Raises `Unsupported` for a default that could be a descriptor, or an enum with aliases."""
    kind = cx.classes.defined(found)
    if kind not in cx.checked_classes and not kind.is_model:
        cx.checked_classes.add(kind)
        try:
            for each in kind.fields.values():
                if each.default and not each.is_made_afresh:
                    require_inert(cx, each.owner, each.default)
            if kind.style == "enum":
                _require_plain_enum(cx, kind, found.node)
        except Unsupported:
            cx.checked_classes.remove(kind)
            raise
    return kind


def _require_plain_enum(cx: Context, enum: Class, node: ast.AST) -> None:
    codes = [_constant_key(each) for each in _values(cx, enum)]
    if None in codes or len(set(codes)) < len(codes) or not codes:
        raise Unsupported(node, f"the enum `{enum.name}`, whose values are not distinct ints or strings")
    if enum.invariants():
        raise Unsupported(node, f"the enum `{enum.name}`, which has an invariant")


def _constant_key(value: Value) -> object:
    match value:
        case Scalar(term):
            return whole(term)
        case Text(_, str(literal)):
            return literal
    return None


def require_inert(cx: Context, owner: Class, expression: ast.expr) -> Value:
    """A value in a class's body, where a function would be bound as a method."""
    found = cx.nested(lambda: names.constant(cx, owner.module, expression))[1]
    if found is None or any(
        isinstance(each, Static) and isinstance(each.thing, Function) for each in atoms(found)
    ):
        raise Unsupported(expression, f"the default `{excerpt(expression)}` in a class")
    return found


def value_of(cx: Context, enum: Class, place: int) -> Value:
    name, expression = list(enum.values.items())[place]

    def is_auto(node: ast.expr) -> bool:
        is_bare = isinstance(node, ast.Call) and not node.args and not node.keywords
        return (
            isinstance(node, ast.Call) and is_bare and enum.module.resolve_at_import(node.func) == "enum.auto"
        )

    if not is_auto(expression):
        found = names.constant(cx, enum.module, expression)
        if enum.mixin and isinstance(found, Text) != (enum.mixin == "str"):
            raise Unsupported(expression, f"`{excerpt(expression)}`, which its enum converts")
        return found
    if not all(map(is_auto, enum.values.values())):
        raise Unsupported(expression, f"`{name} = auto()` among other values")
    if enum.mixin != "str":
        return Scalar(cx.f.integer(place + 1))
    is_str_enum = len(cast(ast.ClassDef, cast(Defined, enum.definition).node).bases) == 1
    return shapes.text(cx.f, name.lower() if is_str_enum else str(place + 1))


def _values(cx: Context, enum: Class) -> tuple[Value, ...]:
    return tuple(value_of(cx, enum, place) for place in range(len(enum.values)))


def underlying(cx: Context, atom: Atom) -> Atom:
    """The int, string or tuple that it is too."""
    match atom:
        case Member(enum, index) if enum.mixin:
            return atoms(shapes.at(cx.f, _values(cx, enum), index))[0]
        case Record(kind, fields) if kind.style == "named tuple":
            return Listed("tuple", tuple(fields.values()))
    return atom


def members_of(cx: Context, atom: Atom) -> Items:
    enum = atom.thing if isinstance(atom, Static) else None
    if not isinstance(enum, Class) or enum.style != "enum":
        return ()
    return tuple(Member(enum, cx.f.integer(each)) for each in range(len(enum.values)))


def member_named(cx: Context, enum: Static, name: Value) -> Value:
    kind = enum.thing if members_of(cx, enum) else None
    if not isinstance(kind, Class) or not all(isinstance(each, Text) or each == NONE for each in atoms(name)):
        cx.refuse()
    return _member_by(cx, kind, tuple(shapes.text(cx.f, each) for each in kind.values), name, KeyError)


def member_with(cx: Context, enum: Class, value: Value) -> Value:
    if any(isinstance(each, Member) for each in atoms(value)):
        return value if isinstance(value, Member) and value.enum is enum else cx.refuse()
    return _member_by(cx, enum, _values(cx, enum), value, ValueError)


def _member_by(
    cx: Context, enum: Class, keys: tuple[Value, ...], key: Value, error: type[Exception]
) -> Value:
    f, hits = cx.f, [comparisons.equal(cx, each, key) for each in keys]
    cx.raise_unless(f.either(*hits), error, "`{}` may name no member")
    index = f.zero
    for place, hit in enumerate(hits):
        index = f.choose(hit, f.integer(place), index)
    return Member(enum, index)


def record_of(cx: Context, atom: Atom) -> Record | None:
    content = heap.read(cx, atom)
    if isinstance(atom, Ref) and any(isinstance(each, Record) for each in atoms(content)):
        found = cx.split(content, lambda each: each)
        return (
            found if isinstance(found, Record) else cx.refuse(" on an object whose class depends on the path")
        )
    return content if isinstance(content, Record) else None


def is_set(value: Value) -> bool:
    return UNBOUND not in atoms(value)


def class_of_atom(cx: Context, atom: Atom) -> Class | None:
    if isinstance(atom, Member):
        return atom.enum
    record = record_of(cx, atom) if isinstance(atom, Record | Ref) else None
    return record.kind if record else None


def field_values(cx: Context, atom: Atom) -> tuple[Value, ...]:
    record = record_of(cx, atom) or cx.refuse()
    return tuple(record.fields[name] for name in record.kind.fields)


def with_place(cx: Context, value: Value, use: Callable[[Atom, Atom], Value]) -> Value:
    """For each object that it may be, and that object's content."""
    return cx.split(value, lambda place: cx.split(heap.read(cx, place), lambda content: use(place, content)))


def with_content(cx: Context, value: Value, use: Callable[[Atom], Value]) -> Value:
    """For what changes no container. An instance stays a reference, since its methods may change it."""
    if isinstance(value, Scalar | Text | Record):
        return use(value)
    found = heap.read(cx, value)
    has_instance = any(isinstance(each, Record) for each in atoms(found))
    if not has_instance or found is value:
        return cx.split(found, use)
    return with_place(
        cx, value, lambda place, content: use(place if isinstance(content, Record) else content)
    )


def with_contents(cx: Context, left: Value, right: Value, use: Callable[[Atom, Atom], Value]) -> Value:
    return with_content(cx, left, lambda a: with_content(cx, right, lambda b: use(a, b)))


def function_of(method: Method) -> Function:
    return Function(method.owner.module, method.node, method.owner)


def special(cx: Context, atom: Atom, name: str, *arguments: Value) -> Value | None:
    """None if its class has no such method."""
    kind = class_of_atom(cx, atom)
    if (found := kind.find(name) if kind else None) is None:
        return None
    if not isinstance(found, Method) or found.style != "method":
        cx.refuse(f", whose `{name}` is no plain method")
    return calls.run(cx, function_of(found), [atom, *arguments], {})


def either_special(cx: Context, left: Atom, name: str, right: Atom, reflected: str) -> Value:
    """The left operand's answer, or else the right one's. It may be `NotImplemented`."""
    a, b = class_of_atom(cx, left), class_of_atom(cx, right)
    if a and b and a is not b and b.derives_from(a):
        cx.refuse(" on a class and its subclass")

    def otherwise(answer: Atom) -> Value:
        is_final = answer != NOT_IMPLEMENTED or (a is b and reflected.startswith("__r"))
        return answer if is_final else special(cx, right, reflected, left) or NOT_IMPLEMENTED

    return cx.split(special(cx, left, name, right) or NOT_IMPLEMENTED, otherwise)


def visible(cx: Context, kind: Class, name: str) -> str:
    """The name as it is stored."""
    if kind.is_model and name.startswith("_") and not library.is_model(cx.frame.module):
        cx.refuse()
    return mangled(cx.frame.owner, name)


def attribute(cx: Context, owner: Value, name: str) -> Value:
    def of(atom: Atom) -> Value:
        operators.mismatch_of_attribute(cx, atom, name)
        if isinstance(atom, Static) and isinstance(kind := atom.thing, Class):
            return _of_class(cx, kind, visible(cx, kind, name))
        kind = class_of_atom(cx, atom) or cx.refuse(" on a value of this type")
        return _of_instance(cx, atom, kind, visible(cx, kind, name))

    return cx.split(owner, of)


def _of_class(cx: Context, kind: Class, name: str) -> Value:
    if name in kind.values:
        return Member(kind, cx.f.integer(list(kind.values).index(name)))
    match kind.find(name):
        case Attribute(owner, expression):
            require_inert(cx, owner, expression)
            return names.constant(cx, owner.module, expression)
        case Method(style="staticmethod" | "method") as method:
            return Static(function_of(method))
    if (
        kind.is_model
        and name in ("min", "max")
        and (limit := kind.find(f"_{name}"))
        and isinstance(limit, Method)
    ):
        return calls.run(cx, function_of(limit), [], {})
    cx.refuse()


def _of_instance(cx: Context, atom: Atom, kind: Class, name: str) -> Value:
    found, record = kind.find(name), record_of(cx, atom)
    if isinstance(found, Method) and found.style == "property":
        return calls.run(cx, function_of(found), [atom], {})
    if isinstance(atom, Member) and name in ("name", "value"):
        choices = (
            _values(cx, kind) if name == "value" else tuple(shapes.text(cx.f, each) for each in kind.values)
        )
        return shapes.at(cx.f, choices, atom.index)
    inherited = _of_class(cx, kind, name) if isinstance(found, Attribute) else None
    if record is None or name not in record.fields:
        return inherited or cx.refuse(", an attribute that is not known")
    if inherited is None and found is None and kind.style != "exception":
        return names.bound(cx, record.fields[name], AttributeError, "`{}` may not be set")
    options = shapes.cases(cx.f, record.fields[name])
    if inherited is None and any(each is UNBOUND for _, each in options):
        cx.refuse(", an attribute that may not be set")
    unset = cx.f.either(*(guard for guard, each in options if each is UNBOUND))
    own = shapes.either(cx.f, [each for each in options if each[1] is not UNBOUND])
    return shapes.merge(cx.f, unset, inherited, own) if inherited else own


def set_attribute(cx: Context, owner: Value, name: str, new: Value) -> None:
    def of(place: Atom) -> Value:
        operators.mismatch_of_attribute(cx, place, name)
        record = record_of(cx, place) or cx.refuse(" on a value of this type")
        kind, stored = record.kind, visible(cx, record.kind, name)
        found = kind.find(stored)
        if kind.is_frozen or stored.startswith("__") or (kind.built_in and hasattr(kind.built_in, stored)):
            cx.refuse(", which sets what may not be set")
        if isinstance(found, Method):
            setter = found.owner.setters.get(stored) or cx.refuse(", which sets what may not be set")
            return calls.run(cx, Function(found.owner.module, setter, found.owner), [place, new], {})
        if isinstance(found, Attribute):
            require_inert(cx, found.owner, found.value)
        if kind.options.get("slots") and stored not in kind.fields:
            cx.refuse(", which sets what may not be set")
        heap.write(cx, place, Record(kind, {**record.fields, stored: new}))
        return NONE

    cx.split(owner, of)
