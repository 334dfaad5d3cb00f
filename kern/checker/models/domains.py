"""How many values a sort has, and one of them."""

from collections.abc import Mapping
from math import prod

from kern.checker.models.operations import Undetermined
from kern.logic.derived import build
from kern.logic.obligation import Signature
from kern.logic.sorts import DATATYPE, DECLARED, Sort
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder

# Stands for every size from here up, infinity included. Nothing that is compared with it gets so large.
MANY = 2**64


class Domains:
    def __init__(self, terms: Terms, signature: Signature, declared: Mapping[Sort, int] | None) -> None:
        """`declared` has a model's sizes for the declared sorts. Without a model they are unknown."""
        self._terms = terms
        self._signature = signature
        self._declared = declared
        self._sizes: dict[Sort, int] = {}
        self._defaults: dict[Sort, Term] = {}

    def components(self, sort: Sort) -> tuple[Sort, ...]:
        if sort.kind == DATATYPE:
            return tuple(field for each in self._signature.constructors(sort) for field in each.fields)
        return sort.args if sort.kind in ("Array", "Seq") else ()

    def size(self, sort: Sort) -> int:
        if sort not in self._sizes:
            sizes: dict[Sort, int] = {}
            for part in postorder([sort], self.components):
                sizes[part] = min(MANY, self._size_from(part, sizes))
            self._sizes[sort] = sizes[sort]
        return self._sizes[sort]

    def _size_from(self, sort: Sort, sizes: dict[Sort, int]) -> int:
        if sort.kind == DECLARED:
            if self._declared is None:
                raise Undetermined(f"the value depends on the size of the sort {sort}")
            return self._declared.get(sort, 1)
        if sort.kind == DATATYPE:
            # A field with no size yet leads back to this sort, which is therefore infinite.
            constructors = self._signature.constructors(sort)
            return sum(prod(sizes.get(field, MANY) for field in each.fields) for each in constructors)
        if sort.kind == "Array":
            return int(sizes[sort.args[1]] ** min(64, sizes[sort.args[0]]))
        if sort.kind == "FloatingPoint":  # Every bit pattern, with those for NaN counted as one.
            return (1 << sum(sort.indices)) - (1 << sort.indices[1]) + 3
        return (
            1 << sort.width if sort.kind == "BitVec" else {"Bool": 2, "RoundingMode": 5}.get(sort.kind, MANY)
        )

    def default(self, sort: Sort) -> Term:
        defaults = self._defaults
        while sort not in defaults:  # Ends because datatypes are well-founded.
            for part in postorder([sort], self.components):
                if part not in defaults and (term := self._default_from(part)):
                    defaults[part] = term
        return defaults[sort]

    def _default_from(self, sort: Sort) -> Term | None:
        terms, known = self._terms, self._defaults
        if sort.kind == DATATYPE:
            for each in self._signature.constructors(sort):
                if all(field in known for field in each.fields):
                    return terms.make("constructor", tuple(known[field] for field in each.fields), (each,))
            return None
        if sort.kind == DECLARED:
            return terms.make("element", (), (0, sort))
        match sort.kind:
            case "Array":
                return (
                    terms.make("const", (known[sort.args[1]],), sort.args[:1])
                    if sort.args[1] in known
                    else None
                )
            case "Int" | "Real":
                return terms.number(0, sort)
            case "BitVec":
                return terms.bit_vector(0, sort.width)
            case "FloatingPoint":
                return build(terms, "+zero", [], sort.indices)
            case "Seq":
                return terms.make("seq.empty", (), sort.args)
            case "String":
                return terms.make("string", (), ("",))
        return build(terms, {"Bool": "false", "RegLan": "re.none", "RoundingMode": "RNE"}[sort.kind], [])
