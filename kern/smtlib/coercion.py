"""Int terms where a Real is wanted. Nothing is ever converted the other way."""

from collections.abc import Sequence

from kern.logic.derived import build
from kern.logic.sorts import INT, REAL, Sort
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder

_MIXING = frozenset(["+", "-", "*", "<", "<=", ">", ">=", "=", "distinct", "ite", "^", "**"])
_ON_REALS = frozenset(["/", "to_int", "is_int", "to_fp"])


class Coercion:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._as_real: dict[Term, Term] = {}

    def to(self, sort: Sort, term: Term) -> Term:
        """`term`, as a Real if that makes it a `sort`."""
        if sort is not REAL or term.sort is not INT:
            return term
        done = self._as_real
        # Converting at the leaves keeps (ite c 1 0) in a file of Reals free of integers.
        for part in postorder([term], lambda part: () if part in done else _operands(part)):
            if part in done:
                continue
            if operands := _operands(part):
                kept = part.args[: -len(operands)]
                done[part] = self._terms.make(part.op, (*kept, *(done[each] for each in operands)))
            else:
                done[part] = build(self._terms, "to_real", [part])
        return done[term]

    def to_each(self, sorts: Sequence[Sort], args: list[Term]) -> list[Term]:
        return list(map(self.to, sorts, args)) if len(sorts) == len(args) else args

    def for_operator(self, name: str, args: list[Term]) -> list[Term]:
        if name in _ON_REALS or (name in _MIXING and any(arg.sort is REAL for arg in args)):
            return [self.to(REAL, arg) for arg in args]
        if name in ("select", "store") and args and args[0].sort.kind == "Array":
            return self.to_each((args[0].sort, *args[0].sort.args)[: len(args)], args)
        return args


def _operands(term: Term) -> tuple[Term, ...]:
    return term.args[1:] if term.op == "ite" else term.args if term.op in ("+", "*") else ()
