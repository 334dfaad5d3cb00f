"""The fields that a class does not declare, and their types: all that its own methods may put there."""

import ast
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import cast

from kern.python.classes import Attribute, Class, Field, Method, mangled
from kern.python.conditions import is_constructor, is_public
from kern.python.contracted import defaults_of, parameters
from kern.python.errors import Unsupported
from kern.python.lower import annotations, calls, exceptions, expressions, heap, inputs, objects, shapes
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
    Static,
    Value,
    atoms,
    descendants,
    is_changeable,
)
from kern.python.modules import Defined, Module

Declared = tuple[Module, ast.expr]
_MOST_ATTEMPTS = 8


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


def _hidden_members(cx: Context, kind: Class, own: set[str]) -> set[str]:
    """The members that an object may hide with a field of its own, in a way that `_infer` does not follow."""
    members = {n: each for owner in reversed(list(kind.lineage())) for n, each in owner.members.items()}
    constants = {name for name, each in members.items() if isinstance(each, Attribute)}
    methods = {name for name, each in members.items() if getattr(each, "style", "property") != "property"}
    found = own & constants if kind.is_frozen else set()
    for owner, statement, member in _statements(kind):
        found |= _stores(owner, statement) if isinstance(member, Unsupported) else set()
    for module in {cx.frames[0].module, *(each.module for each in kind.lineage())} if members else ():
        named, is_reflective = _set_from_outside(module)
        found |= named | (constants if is_reflective else set())
    return found & (constants | methods) - kind.fields.keys()


@lru_cache(maxsize=16)
def _set_from_outside(module: Module) -> tuple[frozenset[str], bool]:
    """The attributes that it sets other than on a `self`, and whether it may set any by name."""
    found, is_reflective = set(), False
    for each in ast.walk(module.tree):
        match each:
            case ast.Attribute(owner, name, ast.Store()) if getattr(owner, "id", "") != "self":
                found.add(name)
            case ast.Name("setattr" | "vars") | ast.Attribute(_, "__dict__" | "__setattr__"):
                is_reflective = True
    return frozenset(found), is_reflective


def _statements(kind: Class) -> Iterator[tuple[Class, ast.stmt, object]]:
    """Of the class and its bases, each with the member that it defines, if it is a function."""
    for owner in kind.lineage():
        for each in cast(ast.ClassDef, cast(Defined, owner.definition).node).body:
            yield owner, each, owner.members.get(mangled(owner, getattr(each, "name", "")))


def other_fields(cx: Context, kind: Class) -> dict[str, tuple[Declared | None, Value]]:
    """Each with the annotation that an assignment gives it, if any, and the type of what is put there."""
    declared, own = _assigned(kind)
    if own and not kind.is_frozen and kind not in cx.layouts:
        has_constructor = kind.find("__post_init__" if kind.style == "dataclass" else "__init__")
        cx.layouts[kind] = dict.fromkeys(sorted(own), NOTHING if has_constructor else UNBOUND)
        cx.unsettled.append(kind)
        if len(cx.unsettled) == 1:  # Classes that refer to each other are worked out together.
            _infer(cx)
        cx.assumptions.add(f"the fields of `{kind.name}` hold only the types that its own methods put there")
    found = {name: (declared.get(name), like) for name, like in cx.layouts.get(kind, {}).items()}
    for name in sorted(_hidden_members(cx, kind, own)):
        found[name] = None, Opaque(f"`{kind.name}.{name}`, which an object may hide with a field")
    return found


def _assigned(kind: Class) -> tuple[dict[str, Declared], set[str]]:
    """The undeclared fields that its methods set, and the annotations that they give some of them."""
    declared, own = dict[str, Declared](), set[str]()
    for method in _methods(kind):
        first = next(iter(parameters(method.node.args)), None)
        for each in ast.walk(method.node):
            match each:
                case ast.AnnAssign(ast.Attribute(ast.Name(name), field), annotation) if name == first:
                    declared.setdefault(mangled(method.owner, field), (method.module, annotation))
                case ast.Attribute(ast.Name(name), field, ast.Store()) if name == first:
                    own.add(mangled(method.owner, field))
    return declared, own - kind.fields.keys() - {name for each in kind.lineage() for name in each.setters}


def _infer(cx: Context) -> None:
    """Widens the types until no method, run on an object of those types, puts anything else there."""
    saved, calls_made = (cx.obstacles, cx.is_sharing_needed, set(cx.assumptions)), len(cx.diverging_calls)
    summaries = cx.summaries, cx.open_summaries, cx.must_end
    cx.summaries, cx.open_summaries, cx.must_end = [], [], set()

    def types() -> list[Hashable]:
        return [shapes.shape(cx.f, like) for kind in cx.unsettled for like in cx.layouts[kind].values()]

    try:
        for _ in range(_MOST_ATTEMPTS):
            before = types()
            for kind in cx.unsettled:
                _give_up(cx, kind, _run_all(cx, kind))
            for kind in cx.unsettled if types() == before else ():
                _give_up(cx, kind, {n for n, like in cx.layouts[kind].items() if _is_unseen(cx, like)})
            if types() == before:
                return
        for kind in cx.unsettled:
            _give_up(cx, kind, set(cx.layouts[kind]))
    finally:
        cx.obstacles, cx.is_sharing_needed, cx.assumptions = saved
        cx.summaries, cx.open_summaries, cx.must_end = summaries
        cx.unsettled = []
        del cx.diverging_calls[calls_made:]


def _give_up(cx: Context, kind: Class, names: set[str]) -> None:
    """A field with an annotation is then taken at its word."""
    likes, declared = cx.layouts[kind], _assigned(kind)[0]
    for name, like in likes.items():
        if name in declared:
            options = [(g, a) for g, a in shapes.cases(cx.f, like) if not (a is UNBOUND and name in names)]
            known = [(g, a) for g, a in options if not any(isinstance(e, Opaque) for e in descendants(a))]
            likes[name] = shapes.either(cx.f, known)
        elif name in names:
            likes[name] = Opaque(f"the field `{name}` of `{kind.name}`, whose type is not known; annotate it")


def _run_all(cx: Context, kind: Class) -> set[str]:
    """Gives the fields that code which could not be read may change."""
    methods, likes, unknown = _methods(kind), cx.layouts[kind], set[str]()
    mentioned = {e.attr for each in methods for e in ast.walk(each.node) if isinstance(e, ast.Attribute)}
    entries = [each for each in methods if _is_entry(kind, each, mentioned)]
    entries.sort(key=lambda each: not is_constructor(getattr(each.node, "name", "")))
    for owner, statement, member in _statements(kind):
        function = Function(owner.module, cast(ast.FunctionDef, statement), owner)
        if isinstance(member, Unsupported):
            unknown |= _touched(statement, function, methods, likes)
        elif isinstance(member, Method) and function not in methods and _stores(owner, statement):
            entries.append(function)
    for method in entries:
        cx.obstacles = []
        with cx.afresh(checks=False, checks_requires=False), cx.handling(Boundary(lambda _: cx.f.false)):
            try:
                cx.nested(partial(_run, cx, kind, method))
            except Unsupported as problem:
                cx.obstacles.append(problem)
                unknown |= set(likes) if is_constructor(getattr(method.node, "name", "")) else set()
        for found in cx.obstacles:
            unknown |= _touched(found.statement or method.node, method, methods, likes)
    return unknown


def _is_unseen(cx: Context, like: Value) -> bool:
    return not atoms(like) or any(_is_never_filled(cx, each) for each in descendants(like))


def _is_never_filled(cx: Context, atom: Value) -> bool:
    items = atom.keys if isinstance(atom, Mapped) else atom.items if isinstance(atom, Listed) else None
    return items is not None and is_changeable(atoms(atom)[0]) and not atoms(shapes.any_item(cx.f, items))


def _is_entry(kind: Class, method: Function, mentioned: set[str]) -> bool:
    """Whether code outside the class calls it. Some does, if it is private and no method does."""
    name = getattr(method.node, "name", "")
    if is_constructor(name):
        return next(each for each in kind.lineage() if name in each.members) is method.owner
    return is_public(name) or name not in mentioned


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
    likes, signature, name = cx.layouts[kind], method.node.args, getattr(method.node, "name", "")
    style = getattr(cast(Class, method.owner).members.get(mangled(method.owner, name)), "style", "")
    defaults, is_made = defaults_of(signature), is_constructor(name)
    given = {
        n: annotations.parameter(cx, method, e, defaults.get(n)) for n, e in parameters(signature).items()
    }
    if given and style != "staticmethod":
        given[next(iter(given))] = Static(kind) if style == "classmethod" else _receiver(cx, kind, name)
    for starred in filter(None, (signature.vararg, signature.kwarg)):
        given[starred.arg] = Opaque(f"the parameter `{starred.arg}`, which takes any number of arguments")
    arguments = {n: inputs.apart(cx, each) for n, each in given.items()}

    def note(outcome: Value) -> Value:
        reached = heap.boxed(cx, Listed("tuple", (*arguments.values(), outcome)), {}, lambda _: True)
        for box in descendants(reached):
            for record in atoms(box.content) if isinstance(box, Box) else ():
                for field in likes if isinstance(record, Record) and record.kind is kind else ():
                    found = cast(Record, record).fields.get(field, UNBOUND)
                    if not isinstance(likes[field], Opaque):  # Else it has been given up.
                        likes[field] = shapes.widen(cx.f, likes[field], found)
        return NONE

    body = partial(calls.inline, cx, method, arguments)
    with suppress(DeadEnd):
        exceptions.catching(cx, lambda _: not is_made, body, note, note)
    return NONE


def _receiver(cx: Context, kind: Class, method: str) -> Value:
    if method == "__init__":
        return Box(Record(kind, {}))
    fields = cast(Record, cast(Box, annotations.Reader(cx, "self").instance(kind)).content).fields
    is_made = is_constructor(method) and kind.style == "dataclass"
    return Box(Record(kind, {name: fields[name] for name in kind.fields} if is_made else fields))
