"""What is known of Python's operations without a model of them: which are pure, and which are one another.

Any other is an effect, of which only the type of its result may be known. A type is the name of a built-in
class. `ANY` covers all others, and a `size` is an int that is not negative.
"""

import operator
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple

from kern.il.bisimulation import BOOL, FALSE, TRUE, Effect, negation
from kern.il.graphs import Types, Value, value


def types(*names: str) -> Types:
    return frozenset(names)


ANY, INT, FLOAT, STR, TUPLE, LIST = map(types, ("any", "int", "float", "str", "tuple", "list"))
NEVER, UNSET, SIZE = types(), types("unbound"), types("size")
INTEGERS = INT | SIZE | BOOL
NUMBERS = INTEGERS | FLOAT
SCALARS = NUMBERS | types("str", "NoneType")
CONTAINERS = types("list", "dict", "set", "tuple", "frozenset")
UNBOUND = value("unbound", UNSET)


class Literal(NamedTuple):
    kind: type
    spelling: str  # It tells 0.0 from -0.0.
    plain: Any


class Outside(NamedTuple):
    """A name from outside the project."""

    name: str


class Call(NamedTuple):
    """Of its first argument. Each other has a keyword, or is starred, or has an empty text."""

    forms: tuple[str, ...]


def literal(plain: object) -> Value:
    if isinstance(plain, bool):
        return TRUE if plain else FALSE
    kind = type(plain)
    return value(Literal(kind, "" if kind is int else repr(plain), plain), types(kind.__name__))


NONE, ZERO = literal(None), literal(0)


def outside(name: str) -> Value:
    return value(Outside(name), ANY)


def plain(found: Value) -> Any:
    """Its constant, or else None."""
    return found.op.plain if isinstance(found.op, Literal) else {TRUE: True, FALSE: False}.get(found)


def _are(wanted: Types, *values: Value) -> bool:
    return all(each.types <= wanted for each in values)


def meaning(op: Hashable, args: tuple[Value, ...]) -> Value | Effect:
    """The result, if the operation is pure and total on such values."""
    found: Value | Effect | None = None
    if isinstance(op, Call) and not any(op.forms):
        found = _call(op, *args)
    elif op in _ARITHMETIC:
        found = _arithmetic(str(op), *args)
    elif op in _RULES:
        found = _RULES[op](*args)
    return found or Effect(op, args, _GIVES.get(op, ANY), op not in _TOTAL)


_GIVES: dict[Hashable, Types] = {
    **dict.fromkeys(["truth", "in", "matches", "suppresses"], BOOL),
    **dict.fromkeys(["format", "!s", "!r", "!a", "format as"], STR),
    "list": LIST,
    "dict": types("dict"),
    "set": types("set"),
    "to tuple": TUPLE,
    "raise": NEVER,
}
_TOTAL = {"list", "cell", "round", "handling", "handled"}
_ARITHMETIC: dict[Hashable, Callable[[Any, Any], Any]] = {
    name + suffix: function
    for suffix in ("", " in place")
    for name, function in {
        "Add": operator.add,
        "Sub": operator.sub,
        "Mult": operator.mul,
        "Div": operator.truediv,
        "FloorDiv": operator.floordiv,
        "Mod": operator.mod,
        "Pow": operator.pow,
        "LShift": operator.lshift,
        "RShift": operator.rshift,
        "BitAnd": operator.and_,
        "BitOr": operator.or_,
        "BitXor": operator.xor,
    }.items()
}
_LARGEST_FOLDED, _LARGEST_COUNT = 2**256, 256


def _arithmetic(op: str, a: Value, b: Value) -> Value | Effect | None:
    name = op.removesuffix(" in place")
    if name == "Add" and _are(STR, a, b):
        return _join(a, b)
    if not _are(NUMBERS, a, b):
        return Effect(op, (a, b), LIST) if name == "Add" and _are(LIST, a, b) else None
    x, y = plain(a), plain(b)
    most = _LARGEST_COUNT if name in ("Pow", "LShift") else _LARGEST_FOLDED
    if x is not None and y is not None and abs(x) <= _LARGEST_FOLDED and abs(y) <= most:
        with suppress(ArithmeticError, TypeError, ValueError):
            if (folded := _ARITHMETIC[op](x, y)) == folded:  # No two NaNs are one value.
                return literal(folded)
    if _are(INTEGERS, a, b) and (name in ("Add", "Sub", "Mult") or (name in ("FloorDiv", "Mod") and y)):
        return value(name, INT, a, b)
    gives = FLOAT if name == "Div" else INTEGERS if _are(INTEGERS, a, b) else NUMBERS
    return Effect(name, (a, b), ANY if name == "Pow" else gives)


def _negative(number: Value) -> Value | None:
    if _are(NUMBERS, number) and plain(number) is not None:
        return literal(-plain(number))
    return value("USub", INT, number) if _are(INTEGERS, number) else None


def _equal(a: Value, b: Value) -> Value | Effect | None:
    if _are(SCALARS, a, b):
        a, b = (b, a) if a.is_closed and not b.is_closed else (a, b)
        return value("Eq", BOOL, a, b)
    return Effect("Eq", (a, b), BOOL) if _are(SCALARS | CONTAINERS, a, b) else None


def _opposite(truth: Value | Effect | None) -> Value | Effect | None:
    return truth._replace(is_negated=True) if isinstance(truth, Effect) else truth and negation(truth)


def _less(a: Value, b: Value) -> Value | None:
    if a is ZERO and _are(SIZE, b):
        return negation(value("Eq", BOOL, b, ZERO))
    return value("Lt", BOOL, a, b) if _are(NUMBERS, a, b) or _are(STR, a, b) else None


def _at_most(a: Value, b: Value) -> Value | Effect | None:
    if _are(INTEGERS, a, b) or _are(STR, a, b):
        return _opposite(_less(b, a))
    return value("LtE", BOOL, a, b) if _are(NUMBERS, a, b) else None  # NaN is neither less nor not.


def _is(a: Value, b: Value) -> Value:
    if b is NONE and (a is NONE or a.types.isdisjoint(ANY | NONE.types)):
        return literal(a is NONE)
    return value("Is", BOOL, a, b)


def _truth(found: Value) -> Value | None:
    if _are(BOOL, found):
        return found
    if isinstance(found.op, Literal):
        return literal(bool(plain(found)))
    if _are(NUMBERS, found) or _are(STR, found):
        return negation(value("Eq", BOOL, _length(found) if _are(STR, found) else found, ZERO))
    return None


def _length(text: Value) -> Value:
    return value("len", SIZE, text)


def _join(*texts: Value) -> Value:
    parts: list[Value] = []
    for each in (part for text in texts for part in (text.args if text.op == "join" else [text])):
        if parts and plain(parts[-1]) is not None and plain(each) is not None:
            parts[-1] = literal(plain(parts[-1]) + plain(each))
        elif plain(each) != "":
            parts.append(each)
    if len(parts) > _LARGEST_COUNT:  # Flattening a text that is doubled again and again would not end.
        return value("long join", STR, *texts)
    return value("join", STR, *parts) if len(parts) > 1 else parts[0] if parts else literal("")


def _shown(found: Value) -> Value | Effect | None:
    return found if _are(STR, found) else Effect("!s", (found,), STR) if _are(SCALARS, found) else None


def _as_tuple(items: Value) -> Value:
    """For what only goes through it."""
    return value("tuple", TUPLE, *items.args) if items.op == "list table" else items


def _iterator(items: Value) -> Effect:
    kind = "ints" if _are(types("range"), items) else "strs" if _are(STR, items) else "any"
    return Effect("iter", (_as_tuple(items),), types(kind))


def _next(items: Value) -> Effect:
    return Effect("next", (items,), {types("ints"): INT, types("strs"): STR}.get(items.types, ANY))


def _unpack(items: Value, count: Value, star: Value) -> Value | None:
    return items if items.op == "tuple" and star is NONE and len(items.args) == plain(count) else None


def _part(items: Value, place: Value) -> Value:
    return items.args[plain(place)] if items.op == "tuple" else value("part", ANY, items, place)


def _read(found: Value, error: Value) -> Value | Effect:
    return Effect("read", (found, error), found.types - UNSET) if found.types >= UNSET else found


def _attribute(owner: Value, name: Value) -> Value | None:
    """Only the lookup of a method is pure."""
    classes = [{"str": str, "list": list, "dict": dict, "set": set}.get(each) for each in owner.types]
    is_method = all(each and callable(getattr(each, plain(name), None)) for each in classes)
    return value("method", ANY, owner, name) if is_method and not plain(name).startswith("_") else None


def _subscript(owner: Value, index: Value) -> Effect | None:
    is_slice = index.op == "slice"
    keeps_type = _are(STR, owner) or (is_slice and _are(LIST | TUPLE, owner))
    return Effect("subscript", (owner, index), owner.types) if keeps_type else None


_RULES: dict[Hashable, Callable[..., Value | Effect | None]] = {
    "copy": lambda found: found,
    "read": _read,
    "tuple": lambda *items: value("tuple", TUPLE, *items),
    "slice": lambda *bounds: value("slice", ANY, *bounds),
    "unpack": _unpack,
    "part": _part,
    "USub": _negative,
    "not": negation,
    "truth": _truth,
    "Eq": _equal,
    "NotEq": lambda a, b: _opposite(_equal(a, b)),
    "Lt": _less,
    "Gt": lambda a, b: _less(b, a),
    "LtE": _at_most,
    "GtE": lambda a, b: _at_most(b, a),
    "Is": _is,
    "in": lambda item, items: Effect("in", (item, _as_tuple(items)), BOOL),
    "join": _join,
    "format": _shown,
    "!s": _shown,
    "iter": _iterator,
    "next": _next,
    "is item": lambda found: value("is item", BOOL, found),
    "attribute": _attribute,
    "subscript": _subscript,
}
_EMPTY: dict[str, Value | Effect] = {
    **{each.__name__: literal(each()) for each in (int, float, str, bool)},
    **{each: Effect(each, (), types(each), each != "list") for each in ("list", "dict", "set")},
    "tuple": value("tuple", TUPLE),
}
_BUILT_IN_GIVES = {
    **{each: types(each) for each in ("int", "float", "list", "tuple", "dict", "set", "frozenset", "range")},
    **dict.fromkeys(["all", "any", "isinstance", "callable", "hasattr"], BOOL),
    "len": SIZE,
    "sorted": LIST,
    "ord": INT,
    "chr": STR,
    "bin": STR,
    "hex": STR,
}
_TEXT_METHOD_GIVES = {
    **dict.fromkeys(["lower", "upper", "strip", "lstrip", "rstrip", "replace", "join", "zfill"], STR),
    **dict.fromkeys(["startswith", "endswith", "isdigit", "isalpha", "isalnum", "isupper", "islower"], BOOL),
    "split": LIST,
    "find": INT,
    "index": INT,
    "count": INT,
}
_INSTANCES = {f"builtins.{each}": types(each) for each in (*SCALARS, *CONTAINERS)} | {
    "builtins.int": INTEGERS
}


def _call(op: Call, callee: Value, *args: Value) -> Value | Effect | None:
    if callee.op == "method" and _are(STR, callee.args[0]):
        return Effect(op, (callee, *args), _TEXT_METHOD_GIVES.get(plain(callee.args[1]), ANY))
    module, _, name = callee.op.name.rpartition(".") if isinstance(callee.op, Outside) else ("", "", "")
    match name if module == "builtins" else "", args:
        case _, []:
            return _EMPTY.get(name) if module == "builtins" else None
        case "bool", [one]:
            return meaning("truth", (one,))
        case "str", [one] if _are(SCALARS, one):
            return _shown(one)
        case "int" | "float", [one] if one.types == types(name):
            return one
        case "len", [one] if _are(STR, one):
            return _length(one)
        case "isinstance", [one, kinds] if _are(SCALARS | CONTAINERS, one):
            options = kinds.args if kinds.op == "tuple" else [kinds]
            found = [_INSTANCES.get(getattr(each.op, "name", "")) for each in options]
            wanted = NEVER.union(*filter(None, found))
            if None not in found and (one.types <= wanted or one.types.isdisjoint(wanted)):
                return literal(one.types <= wanted)
    return Effect(op, (callee, *args), _BUILT_IN_GIVES.get(name, ANY) if module == "builtins" else ANY)
