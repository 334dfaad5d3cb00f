"""Dicts and sets. Each key has an integer code, which differs from key to key within one type."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Literal, cast

from kern.logic.sorts import BOOL, INT
from kern.logic.terms import Term
from kern.python.errors import Unsupported
from kern.python.lower import comparisons, heap, models, objects, operators, sequences, shapes
from kern.python.lower.context import Context
from kern.python.lower.values import (
    NONE,
    NOTHING,
    Atom,
    Items,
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
)

Kind = Literal["dict", "set", "frozenset"]


def empty(cx: Context, kind: Kind) -> Mapped:
    return Mapped(kind, (), cx.f.variable(), cx.f.false, NOTHING)


def _coded(cx: Context, key: Value) -> tuple[Hashable, Term]:
    """The type of a key, and its code. It may make facts, but no other statement."""
    f = cx.f
    options = [(guard, *_coded_atom(cx, atom)) for guard, atom in shapes.cases(f, key)]
    if len({kind for _, kind, _ in options}) != 1:
        cx.refuse(", with keys of several types")
    code = options[-1][2]
    for guard, _, other in options[:-1]:
        code = f.choose(guard, other, code)
    return options[0][1], code


def _coded_atom(cx: Context, key: Atom) -> tuple[Hashable, Term]:
    if isinstance(key, Opaque):
        raise Unsupported(cx.node, key.why)
    kind = objects.class_of_atom(cx, key)
    if kind and not kind.is_model and (kind.find("__eq__") or kind.find("__hash__")):
        cx.refuse(", with a key that has its own equality")
    match found := objects.underlying(cx, key):
        case Scalar(term) if term.sort in (INT, BOOL):
            return int, operators.as_integer(cx, term)
        case Text(code):
            return str, code
        case Member(enum, index):
            return enum, index
        case Record(of, {"_ordinal": Scalar(term)}) if of.is_model:
            return of, term
        case Listed("tuple", tuple(parts)):
            return _paired(cx, tuple, parts)
        case Record(of) if (
            of.style == "dataclass" and of.is_frozen and of.options.get("eq", True) and not of.is_model
        ):
            return _paired(cx, of, objects.field_values(cx, found))
    cx.refuse(", with a key of this type")


def _paired(cx: Context, kind: Hashable, parts: tuple[Value, ...]) -> tuple[Hashable, Term]:
    f, coded = cx.f, [_coded(cx, each) for each in parts]
    code = f.apply("tuple", "tuple", [each for _, each in coded], INT)
    for place, (_, each) in enumerate(coded):
        cx.fact(f.equal(f.apply(("part", place, len(parts)), "part", [code], INT), each))
    return (kind, tuple(each for each, _ in coded)), code


def _type_of(cx: Context, keys: Items) -> Hashable:
    sample = shapes.any_item(cx.f, keys)
    return _quietly_coded(cx, sample)[0] if atoms(sample) else None


def _quietly_coded(cx: Context, key: Value) -> tuple[Hashable, Term]:
    """Without facts, for what is no one real key."""
    saved, cx.statements = (cx.statements, cx.state), []
    try:
        return _coded(cx, key)
    finally:
        cx.statements, cx.state = saved


def _code_in(cx: Context, table: Mapped, key: Value) -> Term:
    kind, code = _coded(cx, key)
    if _type_of(cx, table.keys) not in (None, kind):
        cx.refuse(", with keys of several types")
    if isinstance(key, Text) and isinstance(table.keys, tuple) and not sequences.is_plain_text(cx, key):
        for each in table.keys if not isinstance(key.characters, str) else ():
            comparisons.equal(cx, key, each)  # For the fact that ties its characters to its code.
    return code


def has(cx: Context, table: Mapped, key: Value) -> Term:
    def of(atom: Atom) -> Value:
        return Scalar(cx.f.false if atom == NONE else _has_code(cx, table, _code_in(cx, table, atom)))

    _type_of(cx, table.keys)  # Refuses a table that could hold None.
    return operators.term_of(cx.split(key, of))


def _has_code(cx: Context, table: Mapped, code: Term) -> Term:
    f = cx.f
    found = f.substitute(table.has, {table.hole: code})
    cx.fact(f.implies(found, f.less(f.zero, shapes.length(f, table.keys))))
    return found


def get(cx: Context, table: Mapped, key: Value) -> Value:
    cx.raise_unless(has(cx, table, key), KeyError, "the key in `{}` may be missing")
    present = shapes.either(cx.f, [each for each in shapes.cases(cx.f, key) if each[1] != NONE])
    return value_at(cx, table, present)


def value_at(cx: Context, table: Mapped, key: Value) -> Value:
    found = shapes.look_up(cx.f, table, _coded(cx, key)[1])[1]
    models.assume_valid(cx, found)
    return found


def put(cx: Context, table: Mapped, key: Value, new: Value) -> Mapped:
    f, key, new = cx.f, heap.as_item(cx, key), heap.as_item(cx, new)
    code = _code_in(cx, table, key)
    is_there, hole = cx.decided(_has_code(cx, table, code)), f.variable()
    longer = sequences.concatenate(cx, table.keys, (key,))
    keys = table.keys if is_there is f.true else longer
    if is_there.atom is not f.true:
        size = f.add(shapes.length(f, table.keys), f.choose(is_there, f.zero, f.one))
        keys = shapes.view(f, size, lambda i: shapes.at(f, longer, i))
    had, got = shapes.look_up(f, table, hole)
    is_key = f.equal(hole, code)
    return Mapped(table.kind, keys, hole, f.either(is_key, had), shapes.merge(f, is_key, new, got))


def without(cx: Context, table: Mapped, key: Value) -> Mapped:
    """The key is known to be there."""
    f = cx.f
    code = _code_in(cx, table, shapes.either(f, [each for each in shapes.cases(f, key) if each[1] != NONE]))
    place = _position(cx, table.keys, code)
    keys = shapes.view(
        f,
        f.subtract(shapes.length(f, table.keys), f.one),
        lambda i: shapes.at(f, table.keys, f.choose(f.less(i, place), i, f.add(i, f.one))),
    )
    has_it = f.both(table.has, -f.equal(table.hole, code))
    return replace(table, keys=sequences.abridged(cx, keys), has=has_it)


def _position(cx: Context, keys: Items, code: Term) -> Term:
    arguments: list[Value] = [Listed("list", keys), Scalar(code)]
    return operators.term_of(shapes.function_of(cx.f, "position", "position", arguments, Scalar(code)))


def _code_at(cx: Context, keys: Items, index: Term) -> Term:
    return _quietly_coded(cx, shapes.at(cx.f, keys, index))[1]


def keys_of(cx: Context, table: Mapped) -> Items:
    """A set gives them in any order."""
    f, keys = cx.f, table.keys
    if isinstance(keys, tuple) and (table.kind == "dict" or len(keys) < 2):
        return keys
    size = shapes.length(f, keys)
    if table.kind != "dict":
        cx.arbitrary_choices += 1
        hole = f.variable()
        like = shapes.any_item(f, keys)
        keys = View(
            size, hole, shapes.unknown(f, like, lambda sort, inner: cx.symbol("key", sort, inner), (hole,))
        )

    def is_key(index: Term) -> Term:
        code = _code_at(cx, keys, index)
        return f.both(shapes.look_up(f, table, code)[0], f.equal(_position(cx, keys, code), index))

    code = f.variable()
    place = _position(cx, keys, code)
    is_listed = f.both(f.within(place, size), f.equal(_code_at(cx, keys, place), code))
    facts = (
        f.for_each_index(size, is_key),
        f.forall(code, f.implies(shapes.look_up(f, table, code)[0], is_listed)),
    )
    cx.fact(f.both(*facts))
    return keys


def entries_of(cx: Context, table: Mapped, with_keys: bool) -> Items:
    """A dict's values, or its items."""
    f, keys = cx.f, keys_of(cx, table)

    def entry(index: Term) -> Value:
        found = shapes.look_up(f, table, _code_at(cx, keys, index))[1]
        return Listed("tuple", (shapes.at(f, keys, index), found)) if with_keys else found

    return sequences.tabulate(cx, shapes.length(f, keys), entry)


def of_keys(cx: Context, kind: Kind, keys: Items) -> Mapped:
    if isinstance(keys, View):
        return of_pairs(cx, kind, replace(keys, item=Listed("tuple", (keys.item, NONE))))
    return of_pairs(cx, kind, tuple(Listed("tuple", (each, NONE)) for each in keys))


def of_pairs(cx: Context, kind: Kind, pairs: Items) -> Mapped:
    def parts(pair: Value) -> tuple[Value, ...]:
        match pair:
            case Listed(_, (key, value)):
                return key, value
        cx.refuse()

    table = empty(cx, kind)
    if isinstance(pairs, tuple):
        for pair in pairs:
            cx.step()
            table = put(cx, table, *parts(pair))
        return table
    return _of_view(cx, kind, *(replace(pairs, item=each) for each in parts(pairs.item)))


def _of_view(cx: Context, kind: Kind, keys: View, values: View) -> Mapped:
    """Each key has the value of the last pair with that key. Their order is left unknown."""
    f, given = cx.f, Listed("list", keys)

    def last(code: Term) -> Term:
        return operators.term_of(shapes.function_of(f, "last", "last", [given, Scalar(code)], Scalar(code)))

    def is_last(index: Term) -> Term:
        code = _code_at(cx, keys, index)
        place = last(code)
        return f.both(
            f.at_most(index, place), f.less(place, keys.length), f.equal(_code_at(cx, keys, place), code)
        )

    hole = f.variable()
    found = f.both(f.within(last(hole), keys.length), f.equal(_code_at(cx, keys, last(hole)), hole))
    facts = f.for_each_index(keys.length, is_last)
    distinct = cast(Listed, shapes.function_of(f, "distinct", "key", [given], given))
    size = shapes.length(f, distinct.items)
    cx.fact(
        f.both(
            facts, f.at_most(size, keys.length), f.implies(f.less(f.zero, keys.length), f.less(f.zero, size))
        )
    )
    return Mapped(kind, distinct.items, hole, found, shapes.at(f, values, last(hole)))
