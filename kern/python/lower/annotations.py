"""Any value that an annotation allows. kern takes a parameter's annotation as a precondition."""

import ast
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import cast

from kern.logic.sorts import BOOL, INT, Sort
from kern.logic.terms import Term
from kern.python import library, typed_dicts
from kern.python.classes import Attribute, Class, Method, is_named, subclasses
from kern.python.conditions import names_in
from kern.python.errors import Unsupported, excerpt
from kern.python.lower import heap, layouts, names, objects, shapes
from kern.python.lower.context import Context, Function, Plan, Recursion
from kern.python.lower.flow import TooLarge
from kern.python.lower.values import (
    NONE,
    NOTHING,
    UNBOUND,
    Atom,
    Box,
    Listed,
    Mapped,
    Member,
    Opaque,
    Record,
    Scalar,
    Text,
    Value,
    View,
    atoms,
    children,
    is_changeable,
)
from kern.python.modules import Defined, Module

_GENERICS = {
    **{f"builtins.{each}": each for each in ("list", "tuple", "dict", "set", "frozenset")},
    **{f"typing.{each}": each.lower() for each in ("List", "Tuple", "Dict", "Set", "FrozenSet")},
    **{f"{home}.{each}": each for home in ("typing", "collections.abc") for each in ("Sequence", "Mapping")},
    **{f"typing.{each}": each for each in ("Optional", "Union", "Literal", "Annotated", "Final")},
}
_CONVERSIONS = [f"builtins.{each}" for each in ("int", "len", "bool", "str", "float")]


class Reader:
    """Makes unknown values. One of a type that is not supported may still be passed around."""

    def __init__(
        self, cx: Context, hint: str, indexes: tuple[Term, ...] = (), around: tuple[object, ...] = ()
    ) -> None:
        self._cx, self._hint, self._indexes, self._around = cx, hint, indexes, around

    def _symbol(self, sort: Sort, inner: tuple[Term, ...] = ()) -> Term:
        return self._cx.symbol(self._hint, sort, (*self._indexes, *inner))

    def like(self, like: Value) -> Value:
        return shapes.unknown(self._cx.f, like, self._symbol)

    def _within(self, hint: str = "", index: Term | None = None, around: object = None) -> "Reader":
        indexes = (*self._indexes, index) if index else self._indexes
        return Reader(
            self._cx, self._hint + hint, indexes, (*self._around, around) if around else self._around
        )

    def any_of(self, options: list[Value]) -> Value:
        return reduce(lambda a, b: shapes.merge(self._cx.f, self._symbol(BOOL), a, b), options)

    def declared(self, module: Module, annotation: ast.expr, default: ast.expr | None) -> Value:
        """A call that leaves the argument out is an allowed call too, so `x: int = None` allows None."""
        found = self.read(module, annotation)
        if default is None or any(isinstance(each, Opaque) for each in atoms(found)):
            return found
        cx = self._cx
        try:
            given = cx.nested(lambda: names.constant(cx, module, default, is_table=True))[1]
        except Unsupported:
            given = None
        if given is None:
            given = self.like(self._unread(module, default))
        options = shapes.cases(cx.f, given)
        given = shapes.either(cx.f, [(guard, _boxed(atom)) for guard, atom in options])
        return self._with_default(found, given)

    def _with_default(self, found: Value, given: Value) -> Value:
        """A `Literal` or a `TypedDict` may lack the default, though it has its type."""
        if not _is_narrowed(found):
            return self._with(found, given)
        is_fixed = not any(isinstance(each, Box) for each in atoms(given))
        return self.any_of([found if is_fixed else self._with(found, given), given])

    def _unread(self, module: Module, default: ast.expr) -> Value:
        """A conversion, as of a setting from the environment, still shows the type."""
        match default:
            case ast.UnaryOp(ast.Not()):
                return Scalar(self._cx.f.true)
            case ast.Call(ast.Name() as function) if (
                name := module.resolve_at_import(function)
            ) in _CONVERSIONS:
                return self._named("builtins.int" if name == "builtins.len" else name) or NOTHING
        return Opaque(f"the default `{excerpt(default)}`, which may not be of the annotated type")

    def _with(self, found: Value, other: Value) -> Value:
        """With any value of the other's type too."""
        f = self._cx.f
        if any(isinstance(each, Opaque) for each in atoms(found)):
            return found
        lacking = [
            e for e in atoms(other) if shapes.shape(f, shapes.widen(f, found, e)) != shapes.shape(f, found)
        ]
        return self.any_of([found, *map(self.like, lacking)])

    def read(self, module: Module, annotation: ast.expr) -> Value:
        try:
            return self._read(module, annotation) or Opaque(f"the type `{excerpt(annotation)}`")
        except Unsupported as problem:
            return Opaque(str(problem))

    def _read(self, module: Module, annotation: ast.expr) -> Value | None:
        match annotation:
            case ast.Constant(None):
                return NONE
            case ast.Constant(str(text)):
                try:
                    quoted = ast.parse(text.strip(), mode="eval").body
                except (SyntaxError, ValueError):
                    return None
                return self._read(module, ast.increment_lineno(quoted, annotation.lineno - 1))
            case ast.BinOp(left, ast.BitOr(), right):
                return self.any_of([self.read(module, left), self.read(module, right)])
            case ast.Subscript(ast.Name() | ast.Attribute() as generic, inner):
                parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                return self._generic(module, _GENERICS.get(str(module.resolve_at_import(generic)), ""), parts)
            case ast.Name() | ast.Attribute():
                return self._named(module.resolve_at_import(annotation))
            case ast.Call(function, [ast.Constant(), base], []) if (
                module.resolve_at_import(function) == "typing.NewType"
            ):
                return self._read(module, base)
        return None

    def _named(self, found: Defined | Module | str) -> Value | None:
        f = self._cx.f
        if found in self._around:
            return Opaque("a type that is defined by itself")
        match found:
            case "builtins.int" | "builtins.bool":
                return Scalar(self._symbol(INT if found == "builtins.int" else BOOL))
            case "builtins.str":
                return self.like(shapes.text(f, ""))
            case "fractions.Fraction" if any(
                isinstance(e, Defined) and library.is_model(e.module) for e in self._around
            ):
                return self.like(Scalar(f.real(0)))
            case "builtins.float":
                return self._named(library.defined("floats", "Float"))
            case str() if found != "builtins.range" and (model := library.model_of(found)):
                return self._named(model) if isinstance(model.node, ast.ClassDef) else None
            case Defined(_, ast.ClassDef()) if (keys := typed_dicts.keys_of(found)) is not None:
                return Box(self._within(around=found)._typed_dict(keys))
            case Defined(_, ast.ClassDef()):
                inner = self._within(around=found)
                return inner.of_family(objects.class_of(self._cx, found), inner.instance)
            case Defined(home, ast.expr() as alias):
                return self._within(around=found)._read(home, alias)
        return None

    def of_family(self, kind: Class, make: Callable[[Class], Value]) -> Value:
        """For the class, or any subclass in its module or in the claim's."""
        cx, options = self._cx, [make(kind)]
        if kind.is_model or kind.style in ("enum", "exception"):
            return options[0]
        cx.assumptions.add(
            "each object is of its annotated class, or of a subclass in that class's module or this one"
        )
        for module in dict.fromkeys([kind.module, cx.frames[0].module]):
            for node in subclasses(cast(Defined, kind.definition), module):
                try:
                    if node not in module.tree.body:
                        raise Unsupported(node, "a class that is not at the top of its module")
                    module.look_up(node.name, node)  # Refuses a name that is rebound or patched.
                    options.append(make(objects.class_of(cx, Defined(module, node))))
                except Unsupported as problem:
                    options.append(Opaque(f"the subclass `{node.name}` of `{kind.name}`: {problem}"))
        return self.any_of(options)

    def instance(self, kind: Class) -> Value:
        if kind.style == "enum":
            return self.like(Member(kind, self._cx.f.zero))
        if kind.style == "exception":
            return Opaque(f"the exception `{kind.name}` as an argument")
        fields = {}
        for name, each in kind.fields.items():
            inner, shared = self._within(f".{name}"), kind.find(name)
            fields[name] = inner.declared(
                each.owner.module, each.annotation, None if each.is_made_afresh else each.default
            )
            if each.is_made_afresh:
                fields[name] = inner._with_default(fields[name], layouts.made_by(self._cx, each))
            elif isinstance(shared, Attribute):  # The object may have none of its own.
                fields[name] = inner.any_of([fields[name], UNBOUND])
        if kind.style != "named tuple" and not kind.is_model:
            for name, (annotated, like) in layouts.other_fields(self._cx, kind).items():
                inner = self._within(f".{name}")
                fields[name] = inner._with(inner.read(*annotated), like) if annotated else inner.like(like)
                if annotated and _is_narrowed(fields[name]):
                    self._cx.assumptions.add(f"`{kind.name}.{name}` holds only what its annotation allows")
        return Record(kind, fields) if kind.is_frozen else Box(Record(kind, fields))

    def _typed_dict(self, keys: dict[str, typed_dicts.Key]) -> Mapped:
        """With its keys in any order."""
        f, hole = self._cx.f, self._cx.f.variable()
        size, has, get = f.zero, f.false, cast(Value, NOTHING)
        for name, (module, annotation, is_required) in keys.items():
            item = self._within(f"[{name}]")._item(module, annotation)
            is_read = not any(
                isinstance(each, Opaque) for each in atoms(item)
            )  # Else it may be `NotRequired`.
            is_there = f.true if is_required and is_read else self._symbol(BOOL)
            is_key = f.equal(hole, shapes.text(f, name).code)
            size, has = (
                f.add(size, f.choose(is_there, f.one, f.zero)),
                f.either(has, f.both(is_key, is_there)),
            )
            get = shapes.merge(f, is_key, item, get)
        order = shapes.view(f, size, lambda place: shapes.text_with_code(f, self._symbol(INT, (place,))))
        return Mapped("dict", order, hole, has, get)

    def _generic(self, module: Module, name: str, parts: list[ast.expr]) -> Value | None:
        match name, parts:
            case "Optional", [inner]:
                return self.any_of([self.read(module, inner), NONE])
            case "Union", [_, *_]:
                return self.any_of([self.read(module, each) for each in parts])
            case "Literal", [_, *_]:
                return self.any_of([names.constant(self._cx, module, each) for each in parts])
            case "Annotated" | "Final", [inner, *_]:
                return self.read(module, inner)
            case "list", [inner]:
                return Box(Listed("list", self._items(module, inner)))
            case "Sequence", [inner]:
                self._cx.assumptions.add("each Sequence is a list or a tuple")
                items = self._items(module, inner)
                return self.any_of([Box(Listed("list", items)), Listed("tuple", items)])
            case "Mapping", [_, _]:
                self._cx.assumptions.add("each Mapping is a dict")
                return self._generic(module, "dict", parts)
            case "tuple", [inner, ast.Constant(value=rest)] if rest is ...:
                return Listed("tuple", self._items(module, inner))
            case "tuple", _:
                return Listed(
                    "tuple", tuple(self._within(f"[{n}]").read(module, e) for n, e in enumerate(parts))
                )
            case ("dict", [_, _]) | ("set" | "frozenset", [_]):
                keys, hole = self._items(module, parts[0]), self._cx.f.variable()
                get = self._within("[]", hole)._item(module, parts[1]) if name == "dict" else NONE
                kind = "dict" if name == "dict" else "set" if name == "set" else "frozenset"
                table = Mapped(kind, keys, hole, self._symbol(BOOL, (hole,)), get)  # type: ignore[arg-type]
                return table if name == "frozenset" else Box(table)
        return None

    def _items(self, module: Module, annotation: ast.expr) -> View:
        f, hole = self._cx.f, self._cx.f.variable()
        return View(
            f.largest(f.zero, self._symbol(INT)), hole, self._within("[]", hole)._item(module, annotation)
        )

    def _item(self, module: Module, annotation: ast.expr) -> Value:
        def content(value: Value) -> Value:
            return heap.rewritten(
                self._cx, value, lambda e, _: content(e.content) if isinstance(e, Box) else e
            )

        return content(self.read(module, annotation))


def _boxed(atom: Atom) -> Atom:
    return Box(atom) if is_changeable(atom) and not isinstance(atom, Opaque) else atom


def _is_narrowed(value: Value) -> bool:
    """Whether some part of it cannot be every value of its kind. An object answers for its own fields."""

    def of(atom: Atom) -> bool:
        match atom:
            case Member(_, index):
                return all(each.op != "function" for each in (index, *index.args[1:]))
            case Text(term) | Scalar(term) | Mapped(has=term) if term.op != "function":
                return True
            case Mapped(keys=View(item=key)) if _is_narrowed(key):
                return True
        return not isinstance(atom, Record) and any(_is_narrowed(child) for _, child in children(atom))

    return any(map(of, atoms(value)))


def parameter(cx: Context, function: Function, node: ast.arg, default: ast.expr | None) -> Value:
    if node.annotation is None:
        return Opaque(f"the parameter `{node.arg}`, which has no type")
    members = function.owner.members if function.owner else {}
    for name in sorted(names_in(node.annotation) & members.keys()):
        if not isinstance(members[name], Method):
            return Opaque(f"the type `{excerpt(node.annotation)}`, which its class defines")
    return Reader(cx, node.arg).declared(function.module, node.annotation, default)


def may_be_none(module: Module, default: ast.expr) -> bool:
    """False too if the default cannot be read."""
    cx = Context(module, Plan())
    with suppress(Unsupported, Recursion, TooLarge, RecursionError):
        if isinstance(default, ast.Call) and is_named(module, default.func, "dataclasses.field"):
            default = next((each.value for each in default.keywords if each.arg == "default"), default)
        return NONE in atoms(cx.nested(lambda: names.constant(cx, module, default))[1] or NOTHING)
    return False
