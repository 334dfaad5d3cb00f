"""The arguments that a model stands for, as plain data."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from decimal import Context, Decimal
from fractions import Fraction
from math import inf, nan
from sys import float_info
from typing import Any

from kern.il.formulas import Formulas
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.python.arguments import Built, Chosen, Table, named_keys
from kern.python.classes import Class
from kern.python.lower import shapes
from kern.python.lower.values import Items, Listed, Mapped, Member, Record, Ref, Scalar, Static, Text, Value

LONGEST = 1000


class TooLong(Exception):
    pass


class Reading:
    def __init__(
        self,
        f: Formulas,
        heap: Mapping[int, Value],
        evaluate: Callable[[Term], Any],
        vary: Callable[[int], int] = lambda number: number,
        codes: tuple[int, ...] = (),
    ) -> None:
        """Each int and length goes through `vary`. `codes` are numbers that may be the codes of keys."""
        self._f, self._heap, self._evaluate, self._vary, self._codes = f, heap, evaluate, vary, codes
        self._cells: dict[int, object] = {}
        self._texts: dict[int, str] = {}

    def plain(self, value: Value) -> object:
        f, evaluate = self._f, self._evaluate
        match next((atom for guard, atom in shapes.cases(f, value) if evaluate(guard)), None):
            case Ref(cell):
                if cell not in self._cells:
                    self._cells[cell] = self.plain(self._heap[cell])
                return self._cells[cell]
            case Scalar(term):
                return evaluate(term) if term.sort is BOOL else self._vary(evaluate(term))
            case Text(code):
                return self._text(evaluate(code))
            case Member(enum, index):
                return Chosen(enum, list(enum.values)[evaluate(index)])
            case Record(kind, fields) if kind.is_model:
                return self._modelled(
                    kind.name, {n: evaluate(e.term) for n, e in fields.items() if isinstance(e, Scalar)}
                )
            case Record(kind, fields):
                return Built(kind, {name: self.plain(each) for name, each in fields.items()})
            case Listed(sort, items):
                found = [self.plain(each) for each in self._items(items)]
                return found if sort == "list" else tuple(found)
            case Mapped() as table:
                return self._table(table)
            case Static(Class() as kind):
                return Chosen(kind, None)
        return None

    def _items(self, items: Items) -> list[Value]:
        if isinstance(items, tuple):
            return list(items)
        if (length := self._vary(self._evaluate(items.length))) > LONGEST:
            raise TooLong
        return [shapes.at(self._f, items, self._f.integer(each)) for each in range(length)]

    def _text(self, code: int) -> str:
        """Two codes stand for two strings, though a model may give them the same characters."""
        if code not in self._texts:
            f = self._f
            points = self._items(shapes.characters(f, shapes.text_with_code(f, f.integer(code))))
            numbers = [self._evaluate(each.term) for each in points if isinstance(each, Scalar)]
            found = shapes.literal_of(code)
            if found is None:
                found = "".join(chr(each) if 0 <= each < 0x110000 else "a" for each in numbers)
                while found in self._texts.values():
                    found += "a"
            self._texts[code] = found
        return self._texts[code]

    def _table(self, table: Mapped) -> Table:
        """A model says which keys there are only of those that the function looks at."""
        f, sample = self._f, shapes.any_item(self._f, table.keys)
        if (size := self._evaluate(shapes.length(f, table.keys))) > LONGEST:
            size = 0
        listed = [shapes.at(f, table.keys, f.integer(each)) for each in range(size)]
        pairs: dict[int, tuple[object, object]] = {}
        for is_sure, key in (
            *((False, _with_code(f, sample, e)) for e in (*named_keys(table), *self._codes)),
            *((True, e) for e in listed),
        ):
            term = _code(key)
            if key is not None and term is not None and (code := self._evaluate(term)) not in pairs:
                has, get = shapes.look_up(f, table, f.integer(code))
                is_open = is_sure and code not in self._codes
                if len(pairs) < size and (is_open or self._evaluate(has)):
                    pairs[code] = (self.plain(key), self.plain(get))
        return Table(table.kind, list(pairs.values()))

    def _modelled(self, name: str, fields: dict[str, Any]) -> object:
        if name == "date":
            return date.fromordinal(min(max(self._vary(fields["_ordinal"]), 1), date.max.toordinal()))
        if name == "timedelta":
            days = min(max(self._vary(fields["days"]), timedelta.min.days), timedelta.max.days)
            return timedelta(days, 0, fields["_rest"] % (86_400 * 10**6))
        value = fields["_value"]
        exact = Fraction(value) if isinstance(value, int | Fraction) else Fraction(1)
        if name == "Decimal":
            return Context(prec=60).divide(Decimal(exact.numerator), Decimal(exact.denominator))
        size = (
            nan
            if fields["_is_nan"]
            else inf
            if fields["_is_infinite"]
            else float(min(abs(exact), Fraction(float_info.max)))
        )
        return -size if fields["_is_negative"] else size


def _code(key: Value | None) -> Term | None:
    match key:
        case Scalar(term) if term.sort is not BOOL:
            return term
        case Text(term) | Member(_, term) | Record(_, {"_ordinal": Scalar(term)}):
            return term
    return None


def _with_code(f: Formulas, like: Value, code: int) -> Value | None:
    match like:
        case Scalar():
            return Scalar(f.integer(code))
        case Text():
            return Text(f.integer(code), ())
        case Member(enum) if 0 <= code < len(enum.values):
            return Member(enum, f.integer(code))
    return None
