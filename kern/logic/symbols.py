"""The symbols that a contract declares."""

from typing import NamedTuple

from kern.logic.sorts import Sort, specialise


class Function(NamedTuple):
    """A function symbol; a constant has an empty domain."""

    name: str
    domain: tuple[Sort, ...]
    range: Sort


class Constructor(NamedTuple):
    name: str
    sort: Sort
    selectors: tuple[str, ...]
    fields: tuple[Sort, ...]


class Datatype(NamedTuple):
    """A datatype as declared: the arguments of `sort` are its parameters."""

    sort: Sort
    constructors: tuple[Constructor, ...]

    def constructors_at(self, sort: Sort) -> tuple[Constructor, ...]:
        if not sort.args:
            return self.constructors
        actual = dict(zip(self.sort.args, sort.args, strict=True))
        return tuple(
            Constructor(each.name, sort, each.selectors, tuple(specialise(f, actual) for f in each.fields))
            for each in self.constructors
        )
