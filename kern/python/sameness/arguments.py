"""The arguments of the old version, as each version is given them."""

import ast
from collections.abc import Callable, Hashable, Mapping
from copy import copy
from dataclasses import replace
from typing import cast

from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.python.classes import Class, Method
from kern.python.lower import objects, shapes
from kern.python.lower.context import Context
from kern.python.lower.values import (
    Atom,
    Items,
    Listed,
    Mapped,
    Member,
    Opaque,
    Record,
    Scalar,
    Static,
    Value,
    View,
    is_changeable,
)
from kern.python.modules import Defined, Module, bound_names
from kern.python.sameness import references
from kern.python.sameness.likeness import FORM, IDENTITY, Argument, is_model
from kern.python.sameness.references import Function, Revision, Variable
from kern.python.sameness.signatures import Differs

_WIDER = {"int": "int | bool", "float": "float | int"}
Change = Callable[[Atom, tuple[Term, ...]], Atom]  # Of an atom, at these indexes of the containers around it.


def typed(node: ast.FunctionDef, types: Mapping[str, str], is_widened: bool) -> ast.FunctionDef:
    """With these annotations where it has none. Code that asks for a type is there for the callers that pass
    a bool for an int, or an int for a float, so then it `is_widened`.
    """

    def parameter(given: ast.arg) -> ast.arg:
        text = ast.unparse(given.annotation) if given.annotation else types.get(given.arg)
        if text is None or (given.annotation and not (is_widened and text in _WIDER)):
            return given
        quoted = ast.Constant(_WIDER.get(text, text) if is_widened else text)
        return ast.copy_location(ast.arg(given.arg, ast.copy_location(quoted, given)), given)

    made = copy(node)
    made.args = copy(node.args)
    for group in ("posonlyargs", "args", "kwonlyargs"):
        setattr(made.args, group, list(map(parameter, getattr(node.args, group))))
    return made


def _mapped(cx: Context, value: Value, change: Change, holes: tuple[Term, ...] = ()) -> Value:
    def within(items: Items) -> Items:
        if isinstance(items, View):
            return replace(items, item=_mapped(cx, items.item, change, (*holes, items.hole)))
        return tuple(_mapped(cx, each, change, holes) for each in items)

    def atom(each: Atom) -> Atom:
        match each:
            case Record(kind, fields):
                each = Record(kind, {name: _mapped(cx, part, change, holes) for name, part in fields.items()})
            case Listed(sort, items):
                each = Listed(sort, within(items))
            case Mapped(keys=keys, hole=hole, get=get):
                each = replace(each, keys=within(keys), get=_mapped(cx, get, change, (*holes, hole)))
        return change(each, holes)

    return shapes.either(cx.f, [(guard, atom(each)) for guard, each in shapes.cases(cx.f, value)])


def marked(cx: Context, value: Value) -> Value:
    """With what `likeness` tells its parts apart by."""

    def mark(atom: Atom, holes: tuple[Term, ...]) -> Atom:
        if isinstance(atom, Opaque) and not holes:
            return Argument(atom.why, next(cx.numbers))
        if not isinstance(atom, Record) or not (is_changeable(atom) or is_model(atom, "Decimal")):
            return atom
        name = IDENTITY if is_changeable(atom) else FORM
        return Record(atom.kind, atom.fields | {name: Scalar(cx.f.unknown(name, INT, holes))})

    return _mapped(cx, value, mark)


class Counterparts:
    """For each class of the old revision, that of the new one which an argument is of instead."""

    def __init__(self, cx: Context, old: Revision, new: Revision) -> None:
        self._cx, self._old, self._new = cx, old, new
        self.found: dict[Class, Class] = {}
        self._outlines: dict[Class, Hashable] = {}

    def outline(self, kind: Class) -> Hashable:
        """Equal for two classes whose instances mean the same."""
        if kind.definition is None or kind.is_model:
            return kind
        if kind not in self._outlines:
            cx, home = self._cx, kind.module
            is_old = home.shares_index_with(self._old.entry.module)
            values = tuple(objects.value_of(cx, kind, place) for place in range(len(kind.values)))
            self._outlines[kind] = (
                ((self._old if is_old else self._new).key_of(home), kind.name, kind.style, kind.mixin),
                (frozenset(kind.options.items()), tuple(kind.fields), tuple(kind.values), values),
                kind.base and self.outline(kind.base),
            )
        return self._outlines[kind]

    def of(self, kind: Class) -> Class:
        if kind.definition is None or kind.is_model:
            return kind
        if kind not in self.found:
            homes = [self._new.entry.module, *(each.module for each in self.found.values())]
            named = [
                references.meaning_of(e, name, e.tree) for e in homes for name in bound_names(e.tree.body)
            ]
            named += [references.meaning_of(e, kind.name, e.tree) for e in named if isinstance(e, Module)]
            options = (
                objects.class_of(self._cx, Defined(each.module, each.node))
                for each in named
                if isinstance(each, Variable)
                and isinstance(each.node, ast.ClassDef)
                and each.name == kind.name
            )
            other = next((each for each in options if self.outline(each) == self.outline(kind)), None)
            if other is None:
                raise Differs(f"the class `{kind.name}` has changed")
            self.found[kind] = other
        return self.found[kind]

    def translated(self, value: Value) -> Value:
        def change(atom: Atom, _: object) -> Atom:
            match atom:
                case Record(kind, fields):
                    return Record(self.of(kind), fields)
                case Member(enum, index):
                    return Member(self.of(enum), index)
                case Static(Class() as kind):
                    return Static(self.of(kind))
            return atom

        return _mapped(self._cx, value, change)

    def constructors(self) -> list[tuple[Function, Function]]:
        """An object's state means the same in both versions only if these are the same."""
        pairs = []
        for old, new in self.found.items():
            for name in ("__init__", "__post_init__"):
                match [_function(each.find(name)) for each in (old, new)]:
                    case [Function() as first, Function() as second] if (
                        first.node is not self._old.entry.node
                    ):
                        pairs.append((first, second))
                    case [first, second] if (first is None) != (second is None):
                        raise Differs(f"the class `{old.name}` is built in another way")
        return pairs


def _function(member: object) -> Function | None:
    if not isinstance(member, Method):
        return None
    return Function(
        member.owner.module, member.node, cast(ast.ClassDef, cast(Defined, member.owner.definition).node)
    )
