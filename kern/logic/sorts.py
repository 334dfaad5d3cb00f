"""Sorts. Each exists once, so `is` compares them."""

from __future__ import annotations

from collections.abc import Mapping
from weakref import WeakValueDictionary

from kern.logic.errors import IllFormed
from kern.logic.limits import MAX_BIT_WIDTH, MAX_EXPONENT_BITS, MAX_SORT_SIZE

# Kinds of sort that a contract introduces. A theory's sort has its standard name as its kind.
DECLARED, DATATYPE, PARAMETER = "declared", "datatype", "parameter"


class Sort:
    """Built by the functions of this module only."""

    __slots__ = ("__weakref__", "args", "indices", "kind", "name", "size")

    def __init__(self, kind: str, name: str, indices: tuple[int, ...], args: tuple[Sort, ...]) -> None:
        self.kind = kind
        self.name = name
        self.indices = indices
        self.args = args
        self.size: int = 1 + sum(arg.size for arg in args)

    @property
    def width(self) -> int:
        return self.indices[0]

    def __repr__(self) -> str:
        if self.indices:
            return f"(_ {self.name} {' '.join(map(str, self.indices))})"
        return f"({self.name} {' '.join(map(str, self.args))})" if self.args else self.name


_sorts: WeakValueDictionary[tuple[object, ...], Sort] = WeakValueDictionary()


def _intern(kind: str, name: str, indices: tuple[int, ...] = (), args: tuple[Sort, ...] = ()) -> Sort:
    key = (kind, name, indices, args)
    sort = _sorts.get(key)
    if sort is None:
        sort = Sort(kind, name, indices, args)
        if sort.size > MAX_SORT_SIZE:
            raise IllFormed(f"this sort has more than {MAX_SORT_SIZE} parts, which is kern's limit")
        _sorts[key] = sort
    return sort


BOOL = _intern("Bool", "Bool")
INT = _intern("Int", "Int")
REAL = _intern("Real", "Real")
STRING = _intern("String", "String")
REGEX = _intern("RegLan", "RegLan")
ROUNDING_MODE = _intern("RoundingMode", "RoundingMode")
SIMPLE_SORTS = {sort.name: sort for sort in (BOOL, INT, REAL, STRING, REGEX, ROUNDING_MODE)}


def bit_vector(width: int) -> Sort:
    if width < 1:
        raise IllFormed("a bit-vector needs a width of at least 1")
    if width > MAX_BIT_WIDTH:
        raise IllFormed(f"this bit-vector is wider than {MAX_BIT_WIDTH:,} bits, which is kern's limit")
    return _intern("BitVec", "BitVec", (width,))


def floating_point(exponent: int, significand: int) -> Sort:
    if not (2 <= exponent <= MAX_EXPONENT_BITS and 2 <= significand <= MAX_BIT_WIDTH):
        raise IllFormed(
            f"a float needs 2 to {MAX_EXPONENT_BITS} exponent bits "
            f"and 2 to {MAX_BIT_WIDTH:,} significand bits"
        )
    return _intern("FloatingPoint", "FloatingPoint", (exponent, significand))


def array(index: Sort, element: Sort) -> Sort:
    return _intern("Array", "Array", (), (index, element))


def sequence(item: Sort) -> Sort:
    return _intern("Seq", "Seq", (), (item,))


def user_sort(kind: str, name: str, args: tuple[Sort, ...] = ()) -> Sort:
    return _intern(kind, name, (), args)


def specialise(sort: Sort, actual: Mapping[Sort, Sort]) -> Sort:
    """`sort` with its parameters replaced."""
    if not sort.args:
        return actual.get(sort, sort)
    return _intern(sort.kind, sort.name, (), tuple(specialise(arg, actual) for arg in sort.args))


def parts(sort: Sort) -> list[Sort]:
    """`sort` and every sort written inside it."""
    return [sort, *(part for arg in sort.args for part in parts(arg))]
