"""Arguments for a replay, as plain data: whether they have the right types, and how they are written."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from kern.il.formulas import Formulas, constant, whole
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.python.classes import Class
from kern.python.lower import shapes
from kern.python.lower.values import (
    NONE,
    Atom,
    Listed,
    Mapped,
    Member,
    Opaque,
    Record,
    Ref,
    Scalar,
    Static,
    Text,
    Value,
    atoms,
)

_LONG_NUMBER = 10**12
_MODELLED: dict[str, type] = {"Float": float, "Decimal": Decimal, "date": date, "timedelta": timedelta}


@dataclass(eq=False)
class Built:
    """An instance, to be made by calling its class."""

    kind: Class
    fields: dict[str, object]


@dataclass(eq=False)
class Table:
    kind: str
    pairs: list[tuple[object, object]]


@dataclass(frozen=True)
class Chosen:
    """A member of an enum, or with no name the class itself."""

    kind: Class
    name: str | None


class Types:
    def __init__(self, f: Formulas, heap: Mapping[int, Value]) -> None:
        self._f, self._heap = f, heap

    def fits(self, like: Value, plain: object) -> bool:
        return any(self._fits(each, plain) for each in atoms(like))

    def _fits(self, like: Atom, plain: object) -> bool:
        f = self._f
        match like, plain:
            case Ref(cell), _:
                return self.fits(self._heap[cell], plain)
            case Scalar(term), int() if type(plain) is (bool if term.sort is BOOL else int):
                return _may_be(term, f.truth(bool(plain)) if term.sort is BOOL else f.integer(plain))
            case Text(code), str():
                return _may_be(code, shapes.text(f, plain).code)
            case Member(enum, index), Chosen(kind, str(name)) if kind is enum and name in enum.values:
                return _may_be(index, f.integer(list(enum.values).index(name)))
            case Record(kind), _ if kind.is_model:
                return type(plain) is _MODELLED.get(kind.name) and (
                    not isinstance(plain, Decimal) or plain.is_finite()
                )
            case Record(kind, fields), Built() if plain.kind is kind and plain.fields.keys() == fields.keys():
                return all(self.fits(fields[name], each) for name, each in plain.fields.items())
            case Listed("tuple", tuple(items)), tuple():
                return len(items) == len(plain) and all(map(self.fits, items, plain))
            case Listed(sort, items), list() | tuple() if type(plain).__name__ == sort:
                return all(self.fits(shapes.any_item(f, items), each) for each in plain)
            case Mapped("dict"), Table("dict") if named := named_keys(like):
                return self._fits_typed_dict(like, named, plain)
            case Mapped(sort, keys, get=get), Table() if plain.kind == sort:
                return all(
                    self.fits(shapes.any_item(f, keys), k) and self.fits(get, v) for k, v in plain.pairs
                )
            case Static(Class() as kind), Chosen(other, None):
                return kind is other
        # Nothing is asked of what is of an unsupported type, or of a field that is not set.
        return plain is None and (like == NONE or isinstance(like, Opaque | Static))

    def _fits_typed_dict(self, like: Mapped, named: list[int], plain: Table) -> bool:
        f = self._f
        declared = {shapes.literal_of(each): shapes.look_up(f, like, f.integer(each)) for each in named}
        given = {key: each for key, each in plain.pairs if isinstance(key, str) and key in declared}
        return len(given) == len(plain.pairs) and all(
            self.fits(get, given[key]) if key in given else has is not f.true
            for key, (has, get) in declared.items()
        )


def named_keys(table: Mapped) -> list[int]:
    """The codes of the keys that a `TypedDict` declares. An argument of another type has none."""
    codes = (whole(arg) for each in subterms(table.has) if table.hole in each.args for arg in each.args)
    return [
        each for each in codes if each and table.has.op != "function" and shapes.literal_of(each) is not None
    ]


def _may_be(term: Term, wanted: Term) -> bool:
    """A `Literal` is a choice among constants."""
    if term.op == "ite":
        return any(_may_be(each, wanted) for each in term.args[1:])
    return term is wanted or (constant(term) is None and term.atom.op != "true")


def parts_of(plain: object) -> Iterator[object]:
    """Itself, and all that is in it."""
    yield plain
    match plain:
        case Built(_, fields):
            inner = list(fields.values())
        case Table(_, pairs):
            inner = [each for pair in pairs for each in pair]
        case list() | tuple():
            inner = list(plain)
        case _:
            inner = []
    for each in inner:
        yield from parts_of(each)


def constructor_arguments(built: Built) -> dict[str, object]:
    """For a plain class, each parameter of `__init__` takes the field of its name, if there is one."""
    kind = built.kind
    if kind.style != "plain":
        return {name: built.fields[name] for name in kind.fields}
    node = getattr(kind.find("__init__"), "node", None)
    names = [each.arg for each in (*node.args.args[1:], *node.args.kwonlyargs)] if node else []
    fields = {name.lstrip("_"): each for name, each in built.fields.items()}
    return {name: fields[name] for name in names if name in fields}


def written(arguments: Mapping[str, object]) -> dict[str, str]:
    """Each as Python text, to be worked out in order. An object that is there twice gets a name."""
    uses = Counter(
        id(e) for each in arguments.values() for e in parts_of(each) if isinstance(e, list | Table | Built)
    )
    names: dict[int, str] = {}

    def text(plain: object, own_name: str = "") -> str:
        if id(plain) in names:
            return names[id(plain)]
        found = _text(plain, text)
        if uses[id(plain)] < 2:
            return found
        names[id(plain)] = own_name or f"shared_{len(names) + 1}"
        return found if own_name else f"({names[id(plain)]} := {found})"

    return {name: text(each, name) for name, each in arguments.items()}


def _text(plain: object, inner: Callable[[object], str]) -> str:
    match plain:
        case Built(kind):
            given = (f"{name}={inner(each)}" for name, each in constructor_arguments(plain).items())
            return f"{kind.name}({', '.join(given)})"
        case Chosen(kind, name):
            return f"{kind.name}.{name}" if name else kind.name
        case Table("dict", pairs):
            return "{" + ", ".join(f"{inner(key)}: {inner(each)}" for key, each in pairs) + "}"
        case Table(sort, pairs):
            keys = "{" + ", ".join(inner(key) for key, _ in pairs) + "}" if pairs else ""
            return keys if sort == "set" and keys else f"{sort}({keys})"
        case list():
            return f"[{', '.join(map(inner, plain))}]"
        case tuple():
            return f"({', '.join(map(inner, plain))}{',' if len(plain) == 1 else ''})"
        case float() if not math.isfinite(plain):
            return f"float('{plain}')"
        case int() if abs(plain) >= _LONG_NUMBER:
            return f"{'-' if plain < 0 else ''}{_long_number(abs(plain))}"
        case date() | timedelta():
            return repr(plain).removeprefix("datetime.")
    return repr(plain)


def _long_number(size: int) -> str:
    for base in (10, 2):
        if base ** (exponent := round(math.log(size, base))) == size:
            return f"{base}**{exponent}"
    # CPython neither reads nor writes a decimal literal past 4,300 digits.
    return str(size) if size.bit_length() < 4000 else f"int('{size:x}', 16)"


def shown(value: object, classes: Mapping[type, Class]) -> str:
    """A result, without running a `__repr__` of the project's, which the translator has not read."""

    def inner(each: object) -> str:
        return shown(each, classes)

    match classes.get(type(value)), value:
        case Class(style="enum") as kind, _:
            return _text(Chosen(kind, getattr(value, "_name_", "")), inner)
        case Class() as kind, _:
            names = kind.fields if kind.style in ("dataclass", "named tuple") else vars(value)
            return f"{kind.name}({', '.join(f'{name}={inner(getattr(value, name))}' for name in names)})"
        case _, dict(table):
            return _text(Table("dict", list(table.items())), inner)
        case _, set(keys) | frozenset(keys):
            return _text(Table(type(value).__name__, [(each, None) for each in keys]), inner)
    return _text(value, inner)
