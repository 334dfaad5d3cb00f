"""Truth, equality, order, identity and membership."""

import ast
from collections.abc import Callable, Hashable

from kern.logic.sorts import BOOL, INT, REAL
from kern.logic.terms import Term
from kern.python import library
from kern.python.classes import Class
from kern.python.lower import built_ins, heap, models, objects, operators, sequences, shapes, tables
from kern.python.lower.context import Context, Function
from kern.python.lower.operators import as_integer, term_of
from kern.python.lower.values import (
    NONE,
    NOT_IMPLEMENTED,
    Atom,
    Items,
    Listed,
    Mapped,
    Member,
    Record,
    Ref,
    Scalar,
    Static,
    Text,
    Value,
    View,
    is_changeable,
)

Comparison = type[ast.cmpop]
_METHODS: dict[Comparison, tuple[str, str]] = {
    ast.Lt: ("__lt__", "__gt__"),
    ast.LtE: ("__le__", "__ge__"),
    ast.Gt: ("__gt__", "__lt__"),
    ast.GtE: ("__ge__", "__le__"),
}


def also(cx: Context, first: Term, second: Callable[[], Term]) -> Term:
    """Python's `and`."""
    return term_of(cx.branch(first, lambda: Scalar(second()), lambda: Scalar(cx.f.false)))


def truth(cx: Context, value: Value) -> Term:
    if isinstance(value, Scalar) and value.term.sort is BOOL:
        return value.term
    f = cx.f

    def of(atom: Atom) -> Term:
        match found := objects.underlying(cx, atom):
            case Scalar(term):
                return term if term.sort is BOOL else -f.equal(term, f.terms.number(0, term.sort))
            case Text() | Listed() | Mapped():
                return f.less(f.zero, sequences.size(cx, found))
            case Static() if found != NOT_IMPLEMENTED and not isinstance(found.thing, Class):
                return f.truth(found != NONE)
            case Member() | Record() | Ref():
                if answer := objects.special(cx, atom, "__bool__"):
                    return (
                        answer.term
                        if isinstance(answer, Scalar) and answer.term.sort is BOOL
                        else cx.refuse()
                    )
                has_length = (kind := objects.class_of_atom(cx, atom)) and kind.find("__len__")
                return f.less(f.zero, sequences.size(cx, atom)) if has_length else f.true
        cx.refuse(" as a condition")

    before = cx.state.heap
    found = objects.with_content(cx, value, lambda atom: Scalar(of(atom)))
    # How often `(a and b) or c` asks `a` depends on Python's version.
    if cx.state.heap is not before and any(cx.state.heap[cell] != old for cell, old in before.items()):
        cx.refuse(", whose truth test changes an object")
    return term_of(found)


def compare(cx: Context, op: Comparison, left: Value, right: Value) -> Term:
    if isinstance(left, Scalar) and isinstance(right, Scalar) and op in _METHODS:
        return _ordered_numbers(cx, op, left.term, right.term)
    match op:
        case ast.Eq | ast.NotEq:
            same = equal(cx, left, right)
            return same if op is ast.Eq else -same
        case ast.Is | ast.IsNot:
            same = term_of(cx.split(left, lambda a: cx.split(right, lambda b: Scalar(_is(cx, a, b)))))
            return same if op is ast.Is else -same
        case ast.In | ast.NotIn:
            found = term_of(objects.with_content(cx, right, lambda each: Scalar(_contains(cx, each, left))))
            return found if op is ast.In else -found
    return term_of(objects.with_contents(cx, left, right, lambda a, b: Scalar(_ordered(cx, op, a, b))))


def _is(cx: Context, a: Atom, b: Atom) -> Term:
    """Only these are one object whenever they are equal."""
    f = cx.f
    match a, b:
        case Static(), Static() if not (_is_unique(a) or _is_unique(b)):
            pass
        case (Static(), _) | (_, Static()):
            return f.truth(a == b)
        case Member(), Member() if a.enum is b.enum:
            return f.equal(a.index, b.index)
        case (Member(), _) | (_, Member()):
            return f.false
        case Scalar(), Scalar() if BOOL in (a.term.sort, b.term.sort):
            return f.equal(a.term, b.term) if a.term.sort is b.term.sort else f.false
        case (Ref(), _) | (_, Ref()):
            return heap.is_same_object(cx, a, b)
    if any(isinstance(each, Scalar) and each.term.sort is BOOL for each in (a, b)):
        return f.false
    cx.refuse(", on values that may be equal without being one object")


def _is_unique(value: Static) -> bool:
    """Whether it stands for just one object, which no other does. Any two loggers are lowered alike."""
    if isinstance(thing := value.thing, Function):
        return thing.outer is None and not library.is_model(thing.module)
    return value not in (built_ins.LOGGER, built_ins.NEW_TYPE)


def equal(cx: Context, left: Value, right: Value, as_items: bool = False) -> Term:
    """Containers take an item to equal itself, which `==` does not for NaN."""
    if isinstance(left, Scalar) and isinstance(right, Scalar):
        return cx.f.equal(*_alike(cx, left.term, right.term))
    return term_of(objects.with_contents(cx, left, right, lambda a, b: Scalar(_equal(cx, a, b, as_items))))


def _equal(cx: Context, left: Atom, right: Atom, as_items: bool) -> Term:
    f, kinds = cx.f, [objects.class_of_atom(cx, each) for each in (left, right)]
    if any(kind and not kind.is_model and (kind.find("__eq__") or kind.find("__ne__")) for kind in kinds):
        if as_items or any(kind and kind.find("__ne__") for kind in kinds):
            cx.refuse(", which uses a class's own equality")
        answer = objects.either_special(cx, left, "__eq__", right, "__eq__")
        return term_of(cx.split(answer, lambda each: _or_identity(cx, each, left, right)))
    a, b = objects.underlying(cx, left), objects.underlying(cx, right)
    if _family(cx, a) != _family(cx, b):
        return f.false
    match a, b:
        case Scalar(), Scalar():
            return f.equal(*_alike(cx, a.term, b.term))
        case Text(), Text():
            return _equal_texts(cx, a, b)
        case Listed(), Listed():
            return equal_items(cx, a.items, b.items)
        case Mapped(), Mapped():
            return truth(cx, models.call(cx, "dicts" if a.kind == "dict" else "sets", "are_equal", a, b))
        case (Static(), Static()) | (Member(), Member()):
            return _is(cx, a, b)
    kind = kinds[0] or kinds[1]
    if kind and kind.is_model:
        same = _plain_answer(cx, objects.either_special(cx, a, "__eq__", b, "__eq__"))
        if as_items and kinds[0] is kinds[1] and kind.name == "Float":
            are_nan = f.both(-_equal(cx, a, a, False), -_equal(cx, b, b, False))
            cx.arbitrary_choices += are_nan is not f.false
            return f.either(same, f.both(are_nan, cx.symbol("is one NaN", BOOL)))
        return same
    if kind and kind.style == "dataclass" and kind.options.get("eq", True):
        return equal_items(cx, objects.field_values(cx, a), objects.field_values(cx, b))
    return _is(cx, a, b)


def _or_identity(cx: Context, answer: Atom, left: Atom, right: Atom) -> Value:
    if answer != NOT_IMPLEMENTED:
        return Scalar(_plain_answer(cx, answer))
    kinds = [objects.class_of_atom(cx, each) for each in (left, right)]
    return Scalar(cx.f.false) if kinds[0] is not kinds[1] and not all(kinds) else cx.refuse()


def _plain_answer(cx: Context, answer: Value) -> Term:
    is_bool = isinstance(answer, Scalar) and answer.term.sort is BOOL
    return term_of(answer) if is_bool else cx.refuse(" on values of these types")


def _family(cx: Context, atom: Atom) -> Hashable:
    """Values of two families are never equal."""
    match atom:
        case Scalar():
            return "number"
        case Listed(kind):
            return kind
        case Mapped(kind):
            return "dict" if kind == "dict" else "set"
        case Text() | Static():
            return type(atom).__name__
    found = objects.class_of_atom(cx, atom)
    return "number" if found and found.is_model and found.name in ("Float", "Decimal") else found


def _alike(cx: Context, left: Term, right: Term) -> tuple[Term, Term]:
    if left.sort is right.sort is BOOL:
        return left, right
    a, b = as_integer(cx, left), as_integer(cx, right)
    return (cx.f.to_real(a), cx.f.to_real(b)) if REAL in (a.sort, b.sort) else (a, b)


def _equal_texts(cx: Context, a: Text, b: Text) -> Term:
    """Two strings have one code just if they have the same characters."""
    f = cx.f
    if (same := f.equal(a.code, b.code)).atom is f.true:
        return same
    first, second = shapes.characters(f, a), shapes.characters(f, b)
    if isinstance(first, tuple) or isinstance(second, tuple):
        spelt_alike = equal_items(cx, first, second)
        cx.fact(f.equal(same, spelt_alike))
        return spelt_alike

    def agree(index: Term) -> Term:
        return f.equal(term_of(shapes.at(f, first, index)), term_of(shapes.at(f, second, index)))

    place, same_length = (
        f.apply("difference", "differs at", (a.code, b.code), INT),
        f.equal(first.length, second.length),
    )
    cx.fact(f.either(same, -same_length, f.both(f.within(place, first.length), -agree(place))))
    if not (sequences.is_plain_text(cx, a) and sequences.is_plain_text(cx, b)):
        cx.fact(f.implies(same, f.both(same_length, f.for_each_index(first.length, agree))))
    return same


def equal_items(cx: Context, a: Items, b: Items) -> Term:
    f = cx.f
    a, b = (b, a) if isinstance(a, View) else (a, b)

    def pairwise() -> Term:
        return sequences.every(
            cx, a, lambda item, i: equal(cx, item, sequences.item(cx, b, i), as_items=True)
        )

    return also(cx, f.equal(shapes.length(f, a), shapes.length(f, b)), pairwise)


def _ordered_numbers(cx: Context, op: Comparison, left: Term, right: Term) -> Term:
    low, high = _alike(cx, as_integer(cx, left), right)[:: 1 if op in (ast.Lt, ast.LtE) else -1]
    return cx.f.less(low, high) if op in (ast.Lt, ast.Gt) else cx.f.at_most(low, high)


def _ordered(cx: Context, op: Comparison, left: Atom, right: Atom) -> Term:
    f, (name, reflected) = cx.f, _METHODS[op]
    kinds = [objects.class_of_atom(cx, each) for each in (left, right)]
    if any(kind and (kind.find(name) or kind.find(reflected)) for kind in kinds):
        operators.mismatch(cx, left, right)
        return _plain_answer(cx, objects.either_special(cx, left, name, right, reflected))
    a, b = objects.underlying(cx, left), objects.underlying(cx, right)
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return _ordered_numbers(cx, op, a.term, b.term)
    is_greater, is_strict = op in (ast.Gt, ast.GtE), Scalar(f.truth(op in (ast.Lt, ast.Gt)))
    if kinds[0] and kinds[0] is kinds[1] and kinds[0].options.get("order"):
        a, b = (Listed("tuple", objects.field_values(cx, each)) for each in (a, b))
    rising = (b, a) if is_greater else (a, b)
    match a, b:
        case Text(), Text():
            return truth(cx, models.call(cx, "strings", "precedes", *rising, is_strict))
        case Listed(), Listed() if a.kind == b.kind:
            return truth(
                cx, models.call(cx, "lists", "compare", a, b, Scalar(f.truth(is_greater)), is_strict)
            )
        case Mapped("set" | "frozenset"), Mapped("set" | "frozenset"):
            return truth(cx, models.call(cx, "sets", "precedes", *rising, is_strict))
    operators.mismatch(cx, left, right)
    cx.refuse(" on values of these types")


def _contains(cx: Context, container: Atom, item: Value) -> Term:
    if answer := objects.special(cx, container, "__contains__", item):
        return truth(cx, answer)
    match found := objects.underlying(cx, container):
        case Text():
            return truth(cx, models.call(cx, "strings", "contains", found, item))
        case Mapped():
            return tables.has(cx, found, item)
        case Listed(_, items):
            return -sequences.every(cx, items, lambda each, _: -equal(cx, each, item, as_items=True))
    operators.mismatch(cx, container)
    cx.refuse(" on a value of this type")


def identical(cx: Context, left: Value, right: Value) -> Term:
    """What follows if the two are one value. It says nothing of a container's content."""
    f = cx.f

    def of(a: Atom, b: Atom) -> Term:
        match a, b:
            case (Scalar(p), Scalar(q)) | (Text(p), Text(q)) | (Member(_, p), Member(_, q)):
                return f.equal(p, q)
            case Listed("tuple", tuple(first)), Listed(_, tuple(second)):
                return f.both(*(identical(cx, x, y) for x, y in zip(first, second, strict=True)))
            case Record(), Record() if not is_changeable(a) and not a.kind.is_model:
                return f.both(*(identical(cx, each, b.fields[name]) for name, each in a.fields.items()))
        return f.true

    pairs = [(p, a, q, b) for p, a in shapes.cases(f, left) for q, b in shapes.cases(f, right)]
    return f.either(
        *(f.both(p, q, of(a, b)) for p, a, q, b in pairs if shapes.kind_of(a) == shapes.kind_of(b))
    )
