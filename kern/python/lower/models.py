"""Calling the library's models, and the primitives that they are written over."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from importlib import import_module
from math import isfinite
from typing import cast

from kern.il.formulas import constant, whole
from kern.il.syntax import Assert
from kern.logic.numerals import is_oversized
from kern.logic.sorts import BOOL, INT
from kern.logic.terms import Term
from kern.python import library
from kern.python.lower import (
    built_ins,
    calls,
    expressions,
    heap,
    iteration,
    objects,
    operators,
    sequences,
    shapes,
    tables,
)
from kern.python.lower.context import Context, Function
from kern.python.lower.flow import Boundary
from kern.python.lower.values import (
    NONE,
    Atom,
    Listed,
    Mapped,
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
)
from kern.python.models.primitives import TooLarge

_MOST_CHOICES = 32


def function(file: str, name: str) -> Function:
    module, node = library.defined(file, name)
    return Function(module, cast(ast.FunctionDef, node))


def call(cx: Context, file: str, name: str, *arguments: Value) -> Value:
    return calls.run(cx, function(file, name), list(arguments), {})


def float_literal(cx: Context, literal: float) -> Value:
    if not isfinite(literal):
        return call(cx, "floats", "infinity", Scalar(cx.f.false))
    return call(cx, "floats", "literal", Scalar(cx.f.real(Fraction(literal))))


def known(cx: Context, condition: ast.expr) -> Value:
    """A model's tests run its `known`, so it is true and raises nothing."""

    def state() -> Value:
        cx.fact(expressions.test(cx, condition))
        return NONE

    with cx.changed(checks=False, checks_requires=False), cx.handling(Boundary(lambda _: cx.f.false)):
        return state()


def assume_valid(cx: Context, value: Value) -> None:
    """Of an unknown value: that each float, date and the like in it is one that exists."""
    if not any(isinstance(e, Ref) or (isinstance(e, Record) and e.kind.is_model) for e in descendants(value)):
        return
    for guard, atom in shapes.cases(cx.f, value):
        cx.branch(guard, lambda: _assume_atom_valid(cx, atom), lambda: NONE)  # noqa: B023


def _assume_atom_valid(cx: Context, atom: Atom) -> Value:
    match atom:
        case Record(kind) if kind.is_model:
            objects.special(cx, atom, "_assume_valid")
        case Record(_, fields):
            assume_valid(cx, Listed("tuple", tuple(fields.values())))
        case Listed("tuple", tuple(items)):
            for each in items:
                assume_valid(cx, each)
        case Ref(cell):
            assume_valid(cx, cx.state.heap[cell])
    return NONE


def opaque(cx: Context, called: Function, arguments: dict[str, Value]) -> Value | None:
    """If the model is marked so: an uninterpreted function, which is run on constant arguments."""
    node = called.node
    if called.owner or not isinstance(node, ast.FunctionDef) or not node.decorator_list:
        return None
    return _applied(cx, called, node, [heap.copy(cx, each) for each in arguments.values()])


def _applied(cx: Context, called: Function, node: ast.FunctionDef, arguments: list[Value]) -> Value:
    f, like = cx.f, _like(cx, ast.unparse(node.returns or node))
    for place, each in enumerate(arguments):
        if choices := _choices(cx, each) if all(map(_is_few, arguments)) else None:
            test, then, otherwise = choices
            sides = [
                _applied(cx, called, node, [*arguments[:place], e, *arguments[place + 1 :]])
                for e in (then, otherwise)
            ]
            return shapes.merge(f, test, *sides)
    is_monotone = ast.unparse(node.decorator_list[0]) == "monotone"
    plain = [_concrete(each) for each in arguments]
    result = None
    if None not in plain and isinstance(called.module, library.Model):
        # Besides `TooLarge`: a choice among constants includes those that the model has ruled out.
        with suppress(Exception):
            result = _lowered(cx, getattr(import_module(called.module.name), node.name)(*plain), like)
    if result and not is_monotone:
        return result
    symbolic = shapes.function_of(f, node, node.name.lstrip("_"), arguments, like)
    if is_monotone:
        f.monotone.add(operators.term_of(symbolic).params[0])
        if result:  # Other values are bounded by this one.
            cx.fact(f.equal(operators.term_of(symbolic), operators.term_of(result)))
    return result or symbolic


def _leaves(term: Term) -> Iterator[Term]:
    pending = [term]
    for each in pending:
        if each.op == "ite" and len(pending) < 2 * _MOST_CHOICES:
            pending += each.args[1:]
        else:
            yield each


def _is_few(value: Value) -> bool:
    """Whether it is one of a few constants."""
    term = value.term if isinstance(value, Scalar) else value.code if isinstance(value, Text) else None
    return _concrete(value) is not None or (
        term is not None and all(constant(e) is not None for e in _leaves(term))
    )


def _choices(cx: Context, value: Value) -> tuple[Term, Value, Value] | None:
    match value:
        case Scalar(term) if term.op == "ite":
            return term.args[0], Scalar(term.args[1]), Scalar(term.args[2])
        case Text(term) if term.op == "ite":
            return (
                term.args[0],
                shapes.text_with_code(cx.f, term.args[1]),
                shapes.text_with_code(cx.f, term.args[2]),
            )
    return None


def _concrete(value: Value) -> object:
    match value:
        case Scalar(term) if term.atom.op == "true":
            return term.op == "true"
        case Scalar(term) if (number := constant(term)) is not None:
            return number if term.sort is INT else Fraction(number)
        case Text(code):
            return shapes.literal_of(whole(code) or 0)
        case Listed(_, tuple(items)):
            found = list(map(_concrete, items))
            return None if None in found else found
    return None


def _like(cx: Context, annotation: str) -> Value:
    f = cx.f
    if annotation.startswith("tuple["):
        return Listed(
            "tuple", View(f.one, f.variable(), _like(cx, annotation.removeprefix("tuple[").split(",")[0]))
        )
    scalars = {"bool": f.true, "int": f.zero, "Fraction": f.real(0)}
    return shapes.text(f, "") if annotation == "str" else Scalar(scalars[annotation])


def _lowered(cx: Context, plain: object, like: Value) -> Value:
    f = cx.f
    match plain, like:
        case str(), _:
            return shapes.text(f, plain)
        case tuple(), Listed(_, View(item=item)):
            return Listed("tuple", tuple(_lowered(cx, each, item) for each in plain))
        case int() | Fraction(), Scalar(term) if not is_oversized(plain):
            return Scalar(f.truth(bool(plain)) if term.sort is BOOL else f.terms.number(plain, term.sort))
    raise TooLarge


def primitive(cx: Context, name: str, arguments: list[Value]) -> Value:
    """`models/primitives.py` says what each does."""
    f = cx.f
    # The project's code may name `Fraction` too.
    match name if library.is_model(cx.frame.module) else None, [heap.read(cx, each) for each in arguments]:
        case "Fraction", [Scalar(term)]:
            return Scalar(f.to_real(operators.as_integer(cx, term)))
        case "Fraction", [Scalar(top), Scalar(bottom)]:
            return Scalar(f.divide(f.to_real(top), f.to_real(bottom)))
        case "floor", [Scalar(term)]:
            return Scalar(f.floor(f.to_real(term)))
        case "python_version", []:
            return Scalar(f.apply(name, "version", (), INT))
        case "unsupported", [why]:
            cx.refuse(operators.literal_text(cx, why))
        case "assumes", [what]:
            cx.assumptions.add(operators.literal_text(cx, what))
            return NONE
        case "in_message", []:
            return Scalar(f.truth(cx.mode.in_message))
        case "is_constant", [one]:
            return Scalar(f.truth(_concrete(one) is not None))
        case "is_short", [one]:
            return Scalar(f.truth(_is_short(cx, one)))
        case "item", [whole_one, Scalar(index)]:
            return cx.split(whole_one, lambda each: sequences.item(cx, sequences.items_of(cx, each), index))
        case "holds_only" | "may_hold", [items, kinds]:
            found = atoms(heap.read(cx, shapes.any_item(f, iteration.of_value(cx, items))))
            fits = [built_ins.is_instance(cx, each, kinds) for each in found]
            return Scalar(f.truth(all(fits) if name == "holds_only" else any(fits)))
        case "index", [number]:
            return Scalar(operators.integer(cx, number))
        case "unmodelled", [what]:
            cx.statements.append(Assert(f.false, cx.label("`{}` " + operators.literal_text(cx, what))))
            cx.assume(f.false)
        case "is_ordered", [items]:
            return Scalar(f.truth(_is_ordered(cx, shapes.any_item(f, iteration.of_value(cx, items)))))
        case "total", [items]:
            numbers = iteration.of_value(cx, items)
            if not all(map(sequences.is_integer, atoms(shapes.any_item(f, numbers)))):
                cx.refuse(", a sum of unknown length, of members of an enum")
            return Scalar(sequences.total(cx, numbers))
        case "is_uniform", [items]:
            return Scalar(f.truth(_is_uniform(shapes.any_item(f, iteration.of_value(cx, items)))))
        case "add_key" | "remove_key", [_, _]:
            place, key = arguments
            return objects.with_place(cx, place, lambda each, table: _change(cx, name, each, table, key))
        case "become", [_, content]:
            return cx.split(arguments[0], lambda place: _become(cx, place, content))
    cx.refuse()


def _is_short(cx: Context, value: Value) -> bool:
    if isinstance(value, Text):
        return isinstance(shapes.characters(cx.f, value), tuple)
    return isinstance(value, Listed | Mapped) and isinstance(
        value.keys if isinstance(value, Mapped) else value.items, tuple
    )


def _become(cx: Context, place: Atom, content: Value) -> Value:
    heap.write(cx, place, content)
    return NONE


def _change(cx: Context, name: str, place: Atom, table: Atom, key: Value) -> Value:
    table = cast(Mapped, table)
    heap.write(
        cx, place, tables.put(cx, table, key, NONE) if name == "add_key" else tables.without(cx, table, key)
    )
    return NONE


def _is_uniform(value: Value) -> bool:
    found = atoms(value)
    return len(found) < 2 and all(_is_uniform(child) for each in found for _, child in children(each))


def _is_ordered(cx: Context, item: Value) -> bool:
    """Whether any two such values can be compared, and but for NaN are in a total order."""
    found = [objects.underlying(cx, each) for each in atoms(item)]
    if len(found) == 1 and isinstance(found[0], Listed) and found[0].kind == "tuple":
        return isinstance(found[0].items, tuple) and all(_is_ordered(cx, each) for each in found[0].items)
    if not all(isinstance(e, Scalar | Text) or (isinstance(e, Record) and e.kind.is_model) for e in found):
        return False
    kinds = {built_ins.type_of(cx, each) for each in found}
    others = kinds - {Static("builtins.int"), Static("builtins.bool")}
    names = {getattr(each.thing, "name", each.thing) for each in others}
    return "range" not in names and (len(kinds) < 2 or names <= {"builtins.float"} or names <= {"Decimal"})
