"""What a candidate can speak of at one point: the variables and their parts, sorted by type."""

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kern.il.formulas import Formulas, whole
from kern.inference import phrases
from kern.logic.sorts import BOOL
from kern.python.lower import shapes
from kern.python.lower.values import (
    NONE,
    UNBOUND,
    Listed,
    Mapped,
    Record,
    Scalar,
    Text,
    Value,
    atoms,
    descendants,
)

_MOST_NUMBERS, _MOST_CONSTANTS, _DEEPEST_PART = 14, 8, 2


class Variable(NamedTuple):
    text: str
    value: Value
    start: str | None = None  # If it changes: what it was at first.
    is_partial: bool = False  # It may be unbound, or None.

    @property
    def changes(self) -> bool:
        return self.start is not None


class Vocabulary:
    def __init__(self, f: Formulas, code: list[ast.AST]) -> None:
        """`code` has the constants that matter, the likeliest first."""
        self._f = f
        self.numbers: list[Variable] = []  # Ints, lengths among them.
        self.fractions: list[Variable] = []  # Floats and Decimals.
        self.flags: list[Variable] = []
        self.sequences: list[Variable] = []
        self.tables: list[Variable] = []
        self.optional: list[Variable] = []
        self.unbound: list[Variable] = []
        self.plain: set[str] = set()  # The names of values on which no operator runs the project's code.
        self._unchanged: list[Variable] = []
        self.constants = list(dict.fromkeys([0, 1, *(e for each in code for e in _constants(each))]))
        del self.constants[_MOST_CONSTANTS:]

    def add_all(self, now: Mapping[str, Value], earlier: Mapping[str, tuple[str, Value]]) -> None:
        """`earlier` has the text and the value that each changing variable had at first."""
        for name, value in sorted(now.items(), key=lambda each: each[0] in earlier):
            if not any(isinstance(e, Record) and not e.kind.is_model for e in descendants(value)):
                self.plain.add(name)
            self._add(name, value, earlier.get(name), 0, is_partial=False)
        changing = [each for each in self.numbers if each.changes]
        self.numbers = [*changing, *(each for each in self.numbers if not each.changes)][:_MOST_NUMBERS]

    def _add(
        self, text: str, value: Value, earlier: tuple[str, Value] | None, depth: int, is_partial: bool
    ) -> None:
        f, kinds = self._f, [each for each in atoms(value) if each not in (NONE, UNBOUND)]
        earlier = None if earlier and earlier[1] == value else earlier
        variable = Variable(
            text, value, earlier and self._start(*earlier), is_partial or kinds != atoms(value)
        )
        self._unchanged += [] if earlier else [variable]
        self.optional += [variable] if kinds and NONE in atoms(value) else []
        self.unbound += [variable] if kinds and UNBOUND in atoms(value) else []

        def part(form: str, of: Value, before: Value | None) -> None:
            start = earlier and (form.format(earlier[0]), before or UNBOUND)
            self._add(form.format(text), of, start, depth + 1, variable.is_partial)

        first = earlier[1] if earlier else None
        match kinds:
            case [Scalar(term)] if term.sort is BOOL:
                self.flags.append(variable)
            case [Scalar(term)] if (number := whole(term)) is not None and not earlier:
                self.constants += [] if number in self.constants else [number]
            case [Scalar()] | [Scalar(), Scalar()]:
                self.numbers.append(variable)
            case [Record(kind), *_] | [Scalar(), Record(kind)] if kind.is_model:
                self.fractions += [variable] if kind.name in ("Float", "Decimal") else []
            case [Record(_, fields)] if depth < _DEEPEST_PART:
                for name, each in fields.items():
                    part(f"{{}}.{name}", each, first.fields.get(name) if isinstance(first, Record) else None)
            case [Listed("tuple", tuple(items))] if depth < _DEEPEST_PART:
                was = first.items if isinstance(first, Listed) and isinstance(first.items, tuple) else ()
                for place, each in enumerate(items[:4]):
                    part(f"{{}}[{place}]", each, was[place] if len(was) == len(items) else None)
            case [Listed() | Text() | Mapped() as whole_value]:
                (self.tables if isinstance(whole_value, Mapped) else self.sequences).append(
                    variable._replace(value=whole_value)
                )
                part("len({})", _length(f, whole_value) or UNBOUND, first and _length(f, first))

    def _start(self, text: str, value: Value) -> str:
        """A constant, or a variable that stays so, reads better."""
        if isinstance(value, Scalar) and (number := whole(value.term)) is not None:
            return str(number)
        return next((each.text for each in self._unchanged if each.value == value), text)

    def total_numbers(self) -> list[Variable]:
        return [each for each in self.numbers if not each.is_partial]

    def with_starts(self, numbers: list[Variable]) -> list[Variable]:
        """Those that never change come first."""
        starts = [e.start for e in numbers if e.start and not e.is_partial and phrases.names(e.start)]
        fixed = {e.text: e for e in numbers if not e.changes} | {
            each: Variable(each, NONE) for each in starts
        }
        return [*fixed.values(), *(each for each in numbers if each.changes)]

    def guards(self) -> list[str]:
        """Conditions under which a fact may not yet hold, or no longer."""
        flags = [each.text for each in self.flags if not each.is_partial]
        return [
            *(form.format(each) for each in flags for form in ("{}", "not {}")),
            *(f"{each.text} is None" for each in self.optional if each not in self.unbound),
            *(f"{each.text} == {each.start}" for each in self.total_numbers() if each.changes),
        ]


def _length(f: Formulas, value: Value) -> Value | None:
    match value:
        case Listed(_, items) | Mapped(keys=items) | Text(_, items):
            return Scalar(shapes.length(f, items))
    return None


def _constants(code: ast.AST) -> Iterator[int]:
    for node in ast.walk(code):
        match node:
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                yield -number
            case ast.Constant(int(number)) if number.bit_length() < 200:
                yield int(number)
