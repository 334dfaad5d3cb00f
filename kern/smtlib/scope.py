"""The names in scope at one point of a script."""

import dataclasses
from functools import lru_cache
from typing import NamedTuple

from kern.logic.obligation import Definition, Signature
from kern.logic.sorts import DECLARED, Sort
from kern.logic.symbols import Datatype, Function
from kern.logic.terms import Term
from kern.smtlib import theories
from kern.smtlib.scanner import Node
from kern.smtlib.syntax import ReadError, error, symbol, unknown
from kern.smtlib.unsupported import refuse_if_known


class SortName(NamedTuple):
    """A declared sort, datatype or alias: `body` over its `parameters`."""

    parameters: tuple[Sort, ...]
    body: Sort
    is_alias: bool = False


class Member(NamedTuple):
    """A datatype's constructor, or the selector of one of its fields."""

    datatype: Datatype
    constructor: int
    field: int | None = None


class Macro(NamedTuple):
    """A `define-fun` with parameters. Calls of `stand_in` are expanded before anything is asserted."""

    stand_in: Function


class Recursive(NamedTuple):
    """A `define-fun-rec`. Its group's definitions are filled in once their bodies have been read.

    In a script that is read folded, a plain definition is one too, with an empty group.
    """

    function: Function
    definitions: dict[Function, Definition]


Meaning = Function | Macro | Recursive | Term | Member | SortName


@dataclasses.dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """One name, linked to those before it, so that keeping a moment of the script costs nothing."""

    name: str
    meaning: Meaning
    line: int
    previous: "Entry | None" = dataclasses.field(repr=False)


class Scope:
    def __init__(self) -> None:
        self.logic = "ALL"
        self.has_only_reals = False  # By the logic that was declared, even if that proves too narrow.
        self.latest: Entry | None = None
        self.symbols: dict[str, Entry] = {}
        self.sorts: dict[str, Entry] = {}
        # A name that has been used with its standard meaning keeps it, whatever the logic.
        self.used_as_standard: set[str] = set()
        self._dropped_at: dict[str, int] = {}

    def declare(self, node: Node, meaning: Meaning) -> None:
        name = symbol(node)
        is_sort = isinstance(meaning, SortName)
        table = self.sorts if is_sort else self.symbols
        if name in table:
            raise error(node, f"`{name}` is already defined, on line {table[name].line}")
        owns = theories.owns_sort if is_sort else theories.owns_operator
        if owns(name, self.logic) or name in self.used_as_standard:
            raise error(node, f"`{name}` is built into SMT-LIB and cannot be redefined; choose another name")
        self.latest = table[name] = Entry(name, meaning, node.line, self.latest)

    def use_standard_sort(self, name: str) -> None:
        self.used_as_standard.add(name)
        # The logic was too narrow, so it cannot say which operators the contract may define.
        if not theories.in_logic(name, self.logic):
            self.logic = "ALL"

    def restore(self, moment: Entry | None, line: int) -> None:
        while self.latest is not moment and self.latest is not None:
            name, meaning, self.latest = self.latest.name, self.latest.meaning, self.latest.previous
            del (self.sorts if isinstance(meaning, SortName) else self.symbols)[name]
            self._dropped_at[name] = line

    def missing(self, node: Node, what: str, name: str, known: list[str]) -> ReadError:
        if name in self._dropped_at:
            return error(node, f"`{name}` went out of scope on line {self._dropped_at[name]}")
        refuse_if_known(what, name)
        return unknown(node, what, name, known)


@lru_cache(maxsize=1)  # Check-sats often come many to one set of declarations.
def signature_at(moment: Entry | None) -> Signature:
    entries = []
    while moment is not None:
        entries.append((moment.name, moment.meaning))
        moment = moment.previous
    signature = Signature()
    for name, meaning in reversed(entries):
        if isinstance(meaning, Member):
            signature.datatypes[meaning.datatype.sort.name] = meaning.datatype
        elif isinstance(meaning, SortName):
            if not meaning.is_alias and meaning.body.kind == DECLARED:
                signature.sorts[name] = len(meaning.parameters)
        elif isinstance(meaning, Recursive):
            signature.functions[name] = meaning.function
            signature.definitions[meaning.function] = meaning.definitions[meaning.function]
        elif isinstance(meaning, Function):
            signature.functions[name] = meaning
    return signature
