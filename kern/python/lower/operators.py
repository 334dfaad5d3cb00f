"""Arithmetic and the other operators that give a value. Comparisons are in `comparisons`."""

import ast
from typing import cast

from kern.il import integers
from kern.il.formulas import whole
from kern.logic.sorts import BOOL, INT, REAL
from kern.logic.terms import Term
from kern.python.lower import formatting, heap, models, objects, sequences, shapes, subscripts
from kern.python.lower.context import Context
from kern.python.lower.values import (
    NONE,
    NOT_IMPLEMENTED,
    Atom,
    Listed,
    Mapped,
    Member,
    Record,
    Scalar,
    Static,
    Text,
    Value,
    atoms,
)

Operator = type[ast.operator]
_METHODS: dict[Operator, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}
_OF_SETS = {
    ast.BitAnd: "intersection",
    ast.BitOr: "union",
    ast.Sub: "difference",
    ast.BitXor: "symmetric_difference",
}
# CPython cannot build a number much longer than this, and raises an exception.
_LONGEST_SHIFT = 2**32


def as_integer(cx: Context, term: Term) -> Term:
    return cx.f.choose(term, cx.f.one, cx.f.zero) if term.sort is BOOL else term


def integer(cx: Context, value: Value) -> Term:
    """Of an operand that must be an int."""

    def of(atom: Atom) -> Value:
        if isinstance(atom := objects.underlying(cx, atom), Scalar) and atom.term.sort is not REAL:
            return Scalar(as_integer(cx, atom.term))
        mismatch(cx, atom)
        cx.refuse(" on a value of this type")

    return term_of(cx.split(value, of))


def term_of(value: Value) -> Term:
    """Of a value that is known to be one term."""
    return cast(Scalar, value).term


def mismatch(cx: Context, *operands: Atom) -> None:
    """Raises Python's TypeError if an operand is None, and no other could accept that."""
    if NONE in operands and not any(_may_accept_none(cx, each) for each in operands):
        cx.fail(TypeError, "`{}` may meet None")


def _may_accept_none(cx: Context, atom: Atom) -> bool:
    """A class of the project's may, and `int | None` is a type."""
    if isinstance(atom, Static):
        return atom != NONE
    kind = objects.class_of_atom(cx, atom)
    return kind is not None and not kind.is_model and not kind.mixin and kind.style != "named tuple"


def unary(cx: Context, op: type[ast.unaryop], operand: Value) -> Value:
    def of(atom: Atom) -> Value:
        if isinstance(number := objects.underlying(cx, atom), Scalar):
            term = as_integer(cx, number.term)
            term = cx.f.add(term, cx.f.one) if op is ast.Invert else term
            return Scalar(term if op is ast.UAdd else cx.f.negate(term))
        name = {ast.USub: "__neg__", ast.UAdd: "__pos__", ast.Invert: "__invert__"}[op]
        mismatch(cx, atom)
        return objects.special(cx, atom, name) or cx.refuse(" on a value of this type")

    return cx.split(operand, of)


def binary(cx: Context, op: Operator, left: Value, right: Value) -> Value:
    if isinstance(left, Scalar) and isinstance(right, Scalar):
        return _of_numbers(cx, op, left.term, right.term)
    return objects.with_contents(cx, left, right, lambda a, b: _of_atoms(cx, op, a, b))


def in_place(cx: Context, op: Operator, left: Value, right: Value) -> Value:
    def of(target: Atom) -> Value:
        def by_content(content: Atom) -> Value:
            match content:
                case Listed("list") | Mapped("set") if any(
                    _has_reflected(cx, op, e) for e in atoms(heap.read(cx, right))
                ):
                    cx.refuse(", which may run the right operand's own method")
                case Member() if op is ast.Mult and any(
                    isinstance(objects.underlying(cx, e), Listed | Text) for e in atoms(heap.read(cx, right))
                ):
                    cx.refuse(" on a member of an enum")  # CPython repeats a sequence for `*`, but not here.
                case Listed("list") if op is ast.Add:
                    models.call(cx, "lists", "extend", target, right)
                case Listed("list") | Mapped("set"):
                    heap.write(cx, target, heap.read(cx, binary(cx, op, target, right)))
                case Record(kind) if kind.find(name := f"__i{_METHODS[op]}__"):
                    found = objects.special(cx, target, name, right)
                    return found if found and NOT_IMPLEMENTED not in atoms(found) else cx.refuse()
                case _:
                    return binary(cx, op, target, right)
            return target

        return cx.split(heap.read(cx, target), by_content)

    return cx.split(left, of)


def _has_reflected(cx: Context, op: Operator, atom: Atom) -> bool:
    kind = objects.class_of_atom(cx, atom)
    return bool(kind and kind.find(f"__r{_METHODS[op]}__"))


def _of_atoms(cx: Context, op: Operator, left: Atom, right: Atom) -> Value:
    a, b = objects.underlying(cx, left), objects.underlying(cx, right)
    match a, b:
        case Scalar(), Scalar():
            return _of_numbers(cx, op, a.term, b.term)
        case Text(), Text() if op is ast.Add:
            return sequences.join_texts(cx, a, b)
        case Text(), _ if op is ast.Mod:
            return formatting.percent(cx, a, right)
        case Listed(), Listed() if op is ast.Add and a.kind == b.kind:
            return subscripts.like(cx, a, sequences.concatenate(cx, a.items, b.items))
        case (Listed() | Text() as whole_one, Scalar() as count) | (
            Scalar() as count,
            Listed() | Text() as whole_one,
        ) if op is ast.Mult:
            items = sequences.repeat(cx, sequences.items_of(cx, whole_one), integer(cx, count))
            return subscripts.like(cx, whole_one, items)
        case Mapped("set" | "frozenset"), Mapped("set" | "frozenset") if op in _OF_SETS:
            return models.call(cx, "sets", _OF_SETS[op], a, b)
        case (Listed() | Text(), Scalar()) | (Scalar(), Listed() | Text()) if op in (ast.Add, ast.Sub):
            cx.fail(TypeError, "`{}` may meet values of the wrong types")
    mismatch(cx, left, right)
    found = objects.either_special(cx, left, f"__{_METHODS[op]}__", right, f"__r{_METHODS[op]}__")
    return cx.refuse(" on values of these types") if NOT_IMPLEMENTED in atoms(found) else found


def _of_numbers(cx: Context, op: Operator, left: Term, right: Term) -> Value:
    f = cx.f
    if left.sort is right.sort is BOOL and op in (ast.BitAnd, ast.BitOr, ast.BitXor):
        return Scalar(
            {ast.BitAnd: f.both(left, right), ast.BitOr: f.either(left, right)}.get(op, -f.equal(left, right))
        )
    a, b = as_integer(cx, left), as_integer(cx, right)
    if op is ast.Pow and (exponent := whole(b)) is not None and 0 <= exponent <= _LONGEST_SHIFT:
        return Scalar(integers.power(f, a, exponent))
    if REAL in (a.sort, b.sort):  # Only in the models, which never divide by zero.
        a, b = f.to_real(a), f.to_real(b)
    match op:
        case ast.Add:
            return Scalar(f.add(a, b))
        case ast.Sub:
            return Scalar(f.subtract(a, b))
        case ast.Mult:
            return Scalar(f.multiply(a, b))
        case ast.Div if a.sort is REAL:
            return Scalar(f.divide(a, b))
        case ast.Div | ast.FloorDiv | ast.Mod if a.sort is INT:
            cx.raise_unless(-f.equal(b, f.zero), ZeroDivisionError, "`{}` may divide by zero")
            if op is ast.Div:
                return models.call(cx, "floats", "quotient_of_integers", Scalar(a), Scalar(b))
            return Scalar((integers.modulo if op is ast.Mod else integers.floor_divide)(f, a, b))
        case ast.Pow:
            return models.call(cx, "integers", "power", Scalar(a), Scalar(b))
        case ast.LShift | ast.RShift:
            cx.raise_unless(f.at_most(f.zero, b), ValueError, "the count in `{}` may be negative")
            if op is ast.RShift:
                return Scalar(integers.shifted(f, lambda factor: integers.floor_divide(f, a, factor), b))
            if cx.mode.checks_requires:
                cx.check(
                    f.at_most(b, f.integer(_LONGEST_SHIFT)), cx.label("`{}` may be too large for Python")
                )
            return Scalar(integers.shifted(f, lambda factor: f.multiply(factor, a), b))
        case ast.BitAnd | ast.BitOr | ast.BitXor:
            return Scalar(_bitwise(cx, op, a, b))
    cx.refuse()


def _bitwise(cx: Context, op: Operator, a: Term, b: Term) -> Term:
    f = cx.f
    if (common := integers.common_bits(f, a, b)) is None:
        unit = Scalar(f.integer(max(integers.unit_of(a), integers.unit_of(b))))
        common = term_of(models.call(cx, "integers", "common_bits", Scalar(a), Scalar(b), unit))
    if op is ast.BitAnd:
        return common
    return f.subtract(f.add(a, b), common if op is ast.BitOr else f.add(common, common))


def literal_text(cx: Context, value: Value) -> str:
    """Of an operand that must be a constant string."""
    found = shapes.literal_of(whole(value.code) or 0) if isinstance(value, Text) else None
    return cx.refuse(" with a string that is not a constant") if found is None else found


def mismatch_of_attribute(cx: Context, owner: Atom, name: str) -> None:
    if owner == NONE:
        if name.startswith("__") and name.endswith("__"):  # None has some of these.
            cx.refuse(" on None")
        cx.fail(AttributeError, "`{}` may meet None")
