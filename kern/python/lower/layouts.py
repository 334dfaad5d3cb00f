"""The fields that a class does not declare, and their types: all that its own methods may put there."""

import ast
from contextlib import suppress
from functools import partial

from kern.python.classes import Class, Field, Method, mangled
from kern.python.conditions import is_constructor, is_public
from kern.python.contracted import defaults_of, parameters
from kern.python.errors import Unsupported
from kern.python.lower import annotations, calls, exceptions, expressions, heap, objects, shapes
from kern.python.lower.context import Context, Function
from kern.python.lower.flow import Boundary, DeadEnd, Frame
from kern.python.lower.values import (
    NONE,
    NOTHING,
    UNBOUND,
    Box,
    Listed,
    Mapped,
    Opaque,
    Record,
    Value,
    atoms,
    descendants,
    is_changeable,
)
from kern.python.modules import Module

Declared = tuple[Module, ast.expr]
_MOST_ATTEMPTS = 6


def made_by(cx: Context, field: Field) -> Value:
    """The type of what a `default_factory` gives."""
    with (
        cx.afresh(checks=False),
        cx.inside(Frame(field.owner.module, frozenset()), {}),
        cx.handling(Boundary(lambda _: cx.f.false)),
        suppress(Unsupported),
    ):
        default = field.default or ast.Constant(None)
        return (
            cx.nested(lambda: heap.boxed(cx, expressions.value(cx, default), {}, lambda _: True))[1]
            or NOTHING
        )
    return NOTHING  # Then it is taken to give the annotated type.


def _methods(kind: Class) -> list[Function]:
    found = [each for owner in kind.lineage() for each in owner.members.values() if isinstance(each, Method)]
    setters = [
        Function(owner.module, each, owner) for owner in kind.lineage() for each in owner.setters.values()
    ]
    return [*(objects.function_of(each) for each in found if each.style in ("method", "property")), *setters]


def _stores(owner: Class | None, code: ast.AST) -> set[str]:
    stored = (e for e in ast.walk(code) if isinstance(e, ast.Attribute) and not isinstance(e.ctx, ast.Load))
    return {mangled(owner, each.attr) for each in stored}


def other_fields(cx: Context, kind: Class) -> dict[str, Value | Declared]:
    """For one that an assignment annotates, that annotation."""
    methods, declared, own = _methods(kind), dict[str, Declared](), set[str]()
    for method in methods:
        first = next(iter(parameters(method.node.args)), None)
        for each in ast.walk(method.node):
            match each:
                case ast.AnnAssign(ast.Attribute(ast.Name(name), field), annotation) if name == first:
                    declared.setdefault(mangled(method.owner, field), (method.module, annotation))
                case ast.Attribute(ast.Name(name), field, ast.Store()) if name == first:
                    own.add(mangled(method.owner, field))
    properties = {each for each in own if any(each in owner.setters for owner in kind.lineage())}
    declared = {name: each for name, each in declared.items() if name not in kind.fields}
    if (undeclared := own - declared.keys() - kind.fields.keys() - properties) and kind not in cx.layouts:
        cx.layouts[kind] = dict.fromkeys(sorted(undeclared), NOTHING)
        _infer(cx, kind, methods)
        cx.assumptions.add(f"the fields of `{kind.name}` hold only the types that its own methods put there")
    return {**declared, **cx.layouts.get(kind, {})}


def _infer(cx: Context, kind: Class, methods: list[Function]) -> None:
    likes, obstacles, calls_made = cx.layouts[kind], cx.obstacles, len(cx.diverging_calls)
    is_needed, summaries, assumptions = cx.is_sharing_needed, list(cx.summaries), set(cx.assumptions)
    unknown: set[str] = set()
    entries = [each for each in methods if _is_entry(kind, each)]
    try:
        for _ in range(_MOST_ATTEMPTS):
            before = [shapes.shape(cx.f, each) for each in likes.values()]
            for method in sorted(
                entries, key=lambda each: not is_constructor(getattr(each.node, "name", ""))
            ):
                cx.obstacles = []
                with (
                    cx.afresh(checks=False, checks_requires=False),
                    cx.handling(Boundary(lambda _: cx.f.false)),
                ):
                    try:
                        cx.nested(partial(_run, cx, kind, method))
                    except Unsupported as problem:
                        cx.obstacles.append(problem)
                for each in cx.obstacles:
                    unknown |= _touched(each.statement or method.node, method, methods, likes)
            if before == [shapes.shape(cx.f, each) for each in likes.values()]:
                break
        else:
            unknown = set(likes)
    finally:
        cx.obstacles, cx.is_sharing_needed, cx.summaries, cx.assumptions = (
            obstacles,
            is_needed,
            summaries,
            assumptions,
        )
        del cx.diverging_calls[calls_made:]
    for owner in kind.lineage():  # Methods that cannot be read at all.
        body = getattr(owner.definition and owner.definition.node, "body", [])
        unread = [
            each for each in body if isinstance(owner.members.get(getattr(each, "name", "")), Unsupported)
        ]
        unknown = unknown.union(
            *(_touched(each, Function(owner.module, each, owner), methods, likes) for each in unread)
        )
    for name, like in likes.items():
        if (
            name in unknown
            or not atoms(like)
            or any(_is_never_filled(cx, each) for each in descendants(like))
        ):
            likes[name] = Opaque(f"the field `{name}` of `{kind.name}`, whose type is not known; annotate it")


def _is_never_filled(cx: Context, atom: Value) -> bool:
    items = atom.keys if isinstance(atom, Mapped) else atom.items if isinstance(atom, Listed) else None
    return items is not None and is_changeable(atoms(atom)[0]) and not atoms(shapes.any_item(cx.f, items))


def _is_entry(kind: Class, method: Function) -> bool:
    name = getattr(method.node, "name", "")
    if is_constructor(name):
        return getattr(kind.find(name), "node", None) is method.node
    return is_public(name)


def _touched(code: ast.AST, method: Function, methods: list[Function], likes: dict[str, Value]) -> set[str]:
    """The fields whose type some code that was not read may change."""
    mentioned = {
        mangled(method.owner, each.attr) for each in ast.walk(code) if isinstance(each, ast.Attribute)
    }
    changeable = {
        name
        for name, like in likes.items()
        if not atoms(like) or any(isinstance(e, Box) for e in descendants(like))
    }
    found = _stores(method.owner, code) | (mentioned & changeable)
    called = [each for each in methods if mangled(each.owner, getattr(each.node, "name", "")) in mentioned]
    others = [each for each in methods if each not in called]
    return found.union(*(_touched(each.node, each, others, likes) for each in called))


def _run(cx: Context, kind: Class, method: Function) -> Value:
    likes, defaults = cx.layouts[kind], defaults_of(method.node.args)
    first, *others = parameters(method.node.args).values()
    is_first = getattr(method.node, "name", "") == "__init__"
    receiver = Box(Record(kind, {})) if is_first else annotations.Reader(cx, "self").instance(kind)
    given = [
        receiver,
        *(annotations.parameter(cx, method.module, each, defaults.get(each.arg)) for each in others),
    ]
    made = heap.unboxed(cx, Listed("tuple", tuple(given)), {})
    values = made.items if isinstance(made, Listed) and isinstance(made.items, tuple) else ()
    arguments = dict(zip(parameters(method.node.args), values, strict=True))
    is_made = is_constructor(getattr(method.node, "name", ""))
    if is_made and (record := objects.record_of(cx, atoms(values[0])[0])):
        heap.write(
            cx, atoms(values[0])[0], Record(kind, {n: e for n, e in record.fields.items() if n not in likes})
        )

    def note(_: Value) -> Value:
        record = objects.record_of(cx, atoms(arguments[first.arg])[0]) or cx.refuse()
        for name in likes:
            found = heap.boxed(cx, record.fields.get(name, UNBOUND), {}, lambda _: True)
            likes[name] = shapes.widen(cx.f, likes[name], found)
        return NONE

    body = partial(calls.inline, cx, method, arguments)
    with suppress(DeadEnd):
        exceptions.catching(cx, lambda _: not is_made, body, note, note)
    return NONE
