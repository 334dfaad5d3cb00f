"""Terms: each is sort-checked when built and exists once in its table, so `is` compares them."""

from __future__ import annotations

from collections.abc import Sequence

from kern.logic.errors import IllFormed
from kern.logic.numerals import Rational, simplest
from kern.logic.operators import OPERATORS, Params
from kern.logic.sorts import BOOL, INT, Sort
from kern.logic.symbols import Function

Loose = frozenset[tuple[int, Sort]]
_CLOSED: Loose = frozenset()


class Term:
    """Built by `Terms.make` only.

    A bound variable is a de Bruijn index, 0 for the last variable of the nearest binder. `loose`
    holds the index and sort of those that no binder inside the term binds. Free variables are
    another kind of node and occur only in proofs. A formula and its negation are made together
    and point at each other through `negated`, so a double negation is the formula itself.
    """

    __slots__ = ("args", "has_free", "id", "loose", "negated", "op", "params", "sort")
    negated: Term

    def __init__(
        self, id: int, op: str, args: tuple[Term, ...], params: Params, sort: Sort, loose: Loose, free: bool
    ) -> None:
        self.id = id  # Greater than the id of every argument.
        self.op = op
        self.args = args
        self.params = params
        self.sort = sort
        self.loose = loose
        self.has_free = free

    def __neg__(self) -> Term:
        if self.sort is not BOOL:
            raise IllFormed(f"expected a formula, but got a term of sort {self.sort}")
        return self.negated

    @property
    def atom(self) -> Term:
        """This term without a leading negation."""
        return self.negated if self.op == "not" else self

    def __repr__(self) -> str:
        return f"<{self.op} #{self.id}>"


class Terms:
    """The one constructor of terms."""

    def __init__(self) -> None:
        self._table: dict[tuple[str, tuple[Term, ...], Params], Term] = {}
        self.variable_names: dict[Term, list[str]] = {}  # By quantifier, for messages only.
        self.true = self.make("true")
        self.false = -self.true

    def __len__(self) -> int:
        return len(self._table)

    def make(self, op: str, args: tuple[Term, ...] = (), params: Params = ()) -> Term:
        key = (op, args, params)
        term = self._table.get(key)
        if term is not None:
            return term
        loose, free, sorts = _CLOSED, op == "free", []
        for arg in args:
            sorts.append(arg.sort)
            if arg.has_free:
                free = True
            if arg.loose and not arg.loose <= loose:
                loose = loose | arg.loose if loose else arg.loose
        sort = OPERATORS[op].result(tuple(sorts), params)
        if op == "not":
            return args[0].negated
        if op == "bound":
            loose = frozenset([params])
        elif op == "forall":
            loose = _bind(loose, params)
        term = self._table[key] = Term(2 * len(self._table), op, args, params, sort, loose, free)
        if sort is BOOL:
            term.negated = Term(term.id + 1, "not", (term,), (), BOOL, loose, free)
            term.negated.negated = term
        return term

    def keep_first(self, count: int) -> None:
        """Forgets the terms made since the table had `count`. None of them may be used again."""
        while len(self._table) > count:
            self.variable_names.pop(self._table.popitem()[1], None)

    def rebuild(self, term: Term, args: tuple[Term, ...]) -> Term:
        """`term`'s operator on other arguments."""
        if args == term.args:
            return term
        rebuilt = self.make(term.op, args, term.params)
        if term in self.variable_names:
            self.variable_names.setdefault(rebuilt, self.variable_names[term])
        return rebuilt

    def apply(self, op: str, *args: Term) -> Term:
        return self.make(op, args)

    def call(self, function: Function, *args: Term) -> Term:
        return self.make("function", args, (function,))

    def equal(self, left: Term, right: Term) -> Term:
        return self.make("=", (left, right))

    def at_most(self, left: Term, right: Term) -> Term:
        return self.make("<=", (left, right))

    def less(self, left: Term, right: Term) -> Term:
        return self.make("<=", (right, left)).negated

    def all_of(self, formulas: Sequence[Term]) -> Term:
        return self._join("and", formulas, self.true)

    def any_of(self, formulas: Sequence[Term]) -> Term:
        return self._join("or", formulas, self.false)

    def _join(self, op: str, formulas: Sequence[Term], empty: Term) -> Term:
        if len(formulas) > 1:
            return self.make(op, tuple(formulas))
        if formulas and formulas[0].sort is not BOOL:
            raise IllFormed(f"takes Bool arguments, but got ({formulas[0].sort})")
        return formulas[0] if formulas else empty

    def number(self, value: Rational, sort: Sort) -> Term:
        if sort is INT and value.denominator != 1:
            raise IllFormed("a fraction is not an Int")
        return self.make("int" if sort is INT else "real", (), (simplest(value),))

    def bit_vector(self, value: int, width: int) -> Term:
        return self.make("bv", (), (value, width))

    def bound(self, index: int, sort: Sort) -> Term:
        return self.make("bound", (), (index, sort))

    def free(self, index: int, sort: Sort) -> Term:
        return self.make("free", (), (index, sort))

    def variables(self, sorts: Sequence[Sort]) -> tuple[Term, ...]:
        """The variables of a binder over `sorts`, as its body sees them."""
        return tuple(self.bound(len(sorts) - 1 - place, sort) for place, sort in enumerate(sorts))

    def forall(self, sorts: Sequence[Sort], body: Term) -> Term:
        return self.make("forall", (body,), tuple(sorts)) if sorts else body


def _bind(loose: Loose, sorts: tuple[Sort, ...]) -> Loose:
    if any(index < len(sorts) and sorts[-1 - index] is not sort for index, sort in loose):
        raise IllFormed("binds a variable that is used at another sort")
    return frozenset((index - len(sorts), sort) for index, sort in loose if index >= len(sorts))
