"""Python values whose contents are terms. What kind of thing each is, is known while lowering."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from kern.logic.terms import Term

if TYPE_CHECKING:
    from kern.python.classes import Class


@dataclass(frozen=True)
class Static:
    """One object that never changes: None, a function, a class, a module, or an outside name."""

    thing: Hashable


@dataclass(frozen=True)
class Scalar:
    """A bool, an int, or in the library's models a real number."""

    term: Term


@dataclass(frozen=True)
class Text:
    code: Term  # An integer that differs from string to string.
    characters: Items | str  # Code points.


@dataclass(frozen=True)
class Member:
    enum: Class
    index: Term


@dataclass(frozen=True)
class Record:
    """An instance. Unless a `Ref` leads to it, it cannot be changed."""

    kind: Class
    fields: dict[str, Value]


@dataclass(frozen=True)
class Listed:
    kind: Literal["list", "tuple"]
    items: Items


@dataclass(frozen=True)
class Mapped:
    """`has` and `get` are over `hole`, which stands for the code of a key."""

    kind: Literal["dict", "set", "frozenset"]
    keys: Items  # Each once, and for a dict in order.
    hole: Term
    has: Term
    get: Value


@dataclass(frozen=True)
class Ref:
    """An object that can be changed. Its content is in the heap."""

    cell: int


@dataclass(frozen=True)
class Box:
    """Only in a description of a type: some `Ref`, to such a content."""

    content: Value


@dataclass(frozen=True)
class Thrown:
    """An exception on its way, with where it came from."""

    exception: Record
    origin: Origin


@dataclass(frozen=True)
class Origin:
    node: ast.AST
    what: str  # With `{}` for the node's text.
    is_explicit: bool = False  # Whether a `raise` of the project's sent it.

    @property
    def is_assert(self) -> bool:
        return isinstance(self.node, ast.Assert)


@dataclass(frozen=True)
class Opaque:
    """A value that may be passed around, but whose use is unsupported, for this reason."""

    why: str


@dataclass(frozen=True)
class Either:
    """Of several kinds. Wherever the value exists, exactly one guard holds."""

    cases: tuple[tuple[Term, Atom], ...]


@dataclass(frozen=True)
class View:
    """A sequence of unknown length: `item`, with each index for `hole`. It holds no `Ref`."""

    length: Term
    hole: Term
    item: Value


Atom = Static | Scalar | Text | Member | Record | Listed | Mapped | Ref | Box | Thrown | Opaque
Value = Atom | Either
Items = tuple[Value, ...] | View

NONE, NOT_IMPLEMENTED = Static(None), Static("builtins.NotImplemented")
UNBOUND = Static(...)  # Of a variable or a field that has no value.
NOTHING = Either(())  # The item of an empty list.


def atoms(value: Value) -> list[Atom]:
    return [atom for _, atom in value.cases] if isinstance(value, Either) else [value]


def children(atom: Atom) -> Iterator[tuple[Hashable, Value]]:
    """The values inside it, each with its place."""
    match atom:
        case Record(_, fields):
            yield from fields.items()
        case Listed(_, tuple(items)):
            yield from enumerate(items)
        case Listed(_, View(item=item)) | Mapped(get=item) | Box(item):
            yield "", item
        case Thrown(exception):
            yield "", exception


def descendants(value: Value) -> Iterator[Atom]:
    for atom in atoms(value):
        yield atom
        for _, child in children(atom):
            yield from descendants(child)


def is_changeable(atom: Atom) -> bool:
    """Whether Python could change an object of this kind."""
    match atom:
        case Listed(kind) | Mapped(kind):
            return kind in ("list", "dict", "set")
        case Record(kind):
            return not kind.is_frozen
    return isinstance(atom, Ref | Opaque)
