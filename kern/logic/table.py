"""Terms as plain data: a table with one row for each term, after the rows of its arguments.

A row is `[operator, [parameters], argument...]`. Rows count from 1, and `-n` is the negation of
row `n`. Reading trusts nothing: symbols are looked up in the signature, and every term is built,
and so sort-checked, anew.
"""

import reprlib
from typing import Any, TypeVar

from kern.logic import sorts
from kern.logic.errors import IllFormed
from kern.logic.limits import MAX_SORT_SIZE
from kern.logic.numerals import Rational, parse_rational, show_rational
from kern.logic.obligation import Signature
from kern.logic.operators import MAX_CODE_POINT, OPERATORS
from kern.logic.sorts import Sort
from kern.logic.terms import Term, Terms

Expected = TypeVar("Expected")
_LARGEST_EXACT_IN_JSON = 2**53


def expect(data: object, kind: type[Expected]) -> Expected:
    """`data`, which has exactly this type: `True` is no `int` here."""
    if type(data) is not kind:
        raise IllFormed(f"expected {kind.__name__}, but got {type(data).__name__}")
    return data


def write_number(number: Rational) -> int | str:
    small = number.denominator == 1 and abs(number.numerator) < _LARGEST_EXACT_IN_JSON
    return int(number) if small else show_rational(number)


def read_number(data: object) -> Rational:
    return data if type(data) is int else parse_rational(expect(data, str))


def write_sort(sort: Sort) -> Any:
    if sort.kind in sorts.SIMPLE_SORTS:
        return sort.kind
    name = [sort.name] if sort.kind in (sorts.DECLARED, sorts.DATATYPE, sorts.PARAMETER) else []
    return [sort.kind, *name, *sort.indices, *map(write_sort, sort.args)]


def read_sort(data: object, signature: Signature | None, depth: int = 0) -> Sort:
    """With no signature, any name is taken on trust."""
    if depth > MAX_SORT_SIZE:
        raise IllFormed(f"a sort is nested more than {MAX_SORT_SIZE} deep")
    match data:
        case str() if data in sorts.SIMPLE_SORTS:
            return sorts.SIMPLE_SORTS[data]
        case ["BitVec", width]:
            return sorts.bit_vector(expect(width, int))
        case ["FloatingPoint", exponent, significand]:
            return sorts.floating_point(expect(exponent, int), expect(significand, int))
        case ["Array", index, element]:
            return sorts.array(
                read_sort(index, signature, depth + 1), read_sort(element, signature, depth + 1)
            )
        case ["Seq", item]:
            return sorts.sequence(read_sort(item, signature, depth + 1))
        case [str(kind), str(name), *args] if signature is None or _arity(signature, kind, name) == len(args):
            return sorts.user_sort(kind, name, tuple(read_sort(arg, signature, depth + 1) for arg in args))
    raise IllFormed(f"the contract has no sort {reprlib.repr(data)}")


def _arity(signature: Signature, kind: str, name: str) -> int | None:
    if kind == sorts.DATATYPE and name in signature.datatypes:
        return len(signature.datatypes[name].sort.args)
    return signature.sorts.get(name) if kind == sorts.DECLARED else None


def _kinds(op: str, count: int) -> tuple[str, ...]:
    kinds = OPERATORS[op].params
    if kinds and kinds[-1] == "...":
        kinds = kinds[:-1] + kinds[-2:-1] * (count - len(kinds) + 1)
    if len(kinds) != count:
        raise IllFormed(f"{op} takes {len(kinds)} parameters, but got {count}")
    return kinds


class TableWriter:
    def __init__(self) -> None:
        self.rows: list[list[Any]] = []
        self._numbers: dict[Term, int] = {}

    def refer(self, root: Term) -> int:
        """The number of `root`'s row, written now if it is new."""
        numbers, pending = self._numbers, [root]
        while root not in numbers:
            term = pending[-1].atom
            inside = (*term.args, term.params[0]) if term.op == "witness" else term.args
            if unwritten := [part for part in inside if part not in numbers]:
                pending += reversed(unwritten)
                continue
            pending.pop()
            if term not in numbers:
                kinds = _kinds(term.op, len(term.params)) if term.params else ()
                params = list(map(self._write, kinds, term.params))
                self.rows.append([term.op, params, *map(numbers.__getitem__, term.args)])
                numbers[term] = len(self.rows)
                if term.sort is sorts.BOOL:
                    numbers[term.negated] = -len(self.rows)
        return numbers[root]

    def _write(self, kind: str, param: Any) -> Any:
        match kind:
            case "function":
                return param.name
            case "constructor":
                return [param.name, write_sort(param.sort)]
            case "sort":
                return write_sort(param)
            case "term":
                return self._numbers[param]
            case "text":
                return list(map(ord, param))  # A JSON string would merge a pair of surrogates.
        return write_number(param)


class TableReader:
    def __init__(self, terms: Terms, signature: Signature, rows: object) -> None:
        self._signature = signature
        self._terms: dict[int, Term] = {}
        for number, row in enumerate(expect(rows, list), 1):
            try:
                term = self._terms[number] = self._read_row(terms, row)
            except IllFormed as problem:
                raise IllFormed(f"term {number}: {problem}") from None
            if term.sort is sorts.BOOL:
                self._terms[-number] = term.negated

    def term(self, reference: object) -> Term:
        if type(reference) is not int or reference not in self._terms:
            raise IllFormed(f"there is no term {reprlib.repr(reference)}")
        return self._terms[reference]

    def terms(self, references: Any) -> tuple[Term, ...]:
        known, found = self._terms, []
        for each in references if type(references) is list else expect(references, list):
            found.append(known[each] if type(each) is int and each in known else self.term(each))
        return tuple(found)

    def _read_row(self, terms: Terms, row: Any) -> Term:
        if type(row) is not list or len(row) < 2 or type(row[0]) is not str or row[0] not in OPERATORS:
            raise IllFormed("not a known operator with parameters and arguments")
        op, params = row[0], row[1]
        if params == [] and not OPERATORS[op].params:
            return terms.make(op, self.terms(row[2:]))
        read = tuple(map(self._read, _kinds(op, len(expect(params, list))), params))
        return terms.make(op, self.terms(row[2:]), read)

    def _read(self, kind: str, data: object) -> Any:
        match kind, data:
            case "function", str(name):
                if name not in self._signature.functions:
                    raise IllFormed(f"the contract does not declare {name}")
                return self._signature.functions[name]
            case "constructor", [str(name), written]:
                sort = read_sort(written, self._signature)
                for constructor in self._signature.constructors(sort) if sort.kind == sorts.DATATYPE else ():
                    if constructor.name == name:
                        return constructor
            case "sort", _:
                return read_sort(data, self._signature)
            case "term", _:
                return self.term(data)
            case "text", list(codes) if all(0 <= expect(code, int) <= MAX_CODE_POINT for code in codes):
                return "".join(map(chr, codes))
            case "rational", _:
                return read_number(data)
            case "integer", _:
                return expect(read_number(data), int)
            case "natural", _ if read_number(data) >= 0:
                return expect(read_number(data), int)
        raise IllFormed(f"a parameter is not a valid {kind}")
