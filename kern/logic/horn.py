"""Assertions as Horn clauses: under a constraint, some facts give another, or a contradiction."""

from typing import NamedTuple

from kern.logic.binding import instantiate
from kern.logic.errors import IllFormed
from kern.logic.obligation import Obligation
from kern.logic.sorts import BOOL
from kern.logic.terms import Term, Terms
from kern.logic.walk import subterms

_MOST_PARTS = 1_000_000


class HornClause(NamedTuple):
    assertion: int  # The place of the one that implies it.
    variables: tuple[tuple[str, Term], ...] = ()  # Free variables, with their names.
    constraints: tuple[Term, ...] = ()
    body: tuple[Term, ...] = ()  # Calls of predicates, and so is the head.
    head: Term | None = None


_Way = tuple[HornClause, tuple[Term, ...]]  # A clause so far, and the alternatives still to be added to it.


class NotHorn(IllFormed):
    def __init__(self, why: str, assertion: int | None = None) -> None:
        super().__init__(why)
        self.assertion = assertion


def horn_clauses(obligation: Obligation) -> list[HornClause]:
    """Together they say what the assertions do. Only the predicates' meanings are left to a model."""
    if obligation.signature.sorts or obligation.signature.definitions:
        raise NotHorn("a declared sort or a recursive definition")
    clauses, splitter, parts = list[HornClause](), _Splitter(obligation.terms), 0
    for place, assertion in enumerate(obligation.assertions):
        pending: list[_Way] = [(HornClause(place), (assertion,))]
        while pending:
            clause, rest = pending.pop()
            if not rest:
                clauses.append(clause)
                continue
            ways = splitter.ways(clause, rest[0])
            pending += [(wider, tuple(dict.fromkeys((*more, *rest[1:])))) for wider, more in reversed(ways)]
            if (parts := parts + len(ways)) > _MOST_PARTS:
                raise NotHorn(f"clauses of more than {_MOST_PARTS:,} parts in all", place)
    return clauses


class _Splitter:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._has_call: dict[Term, bool] = {}

    def _calls(self, root: Term) -> bool:
        if root not in self._has_call:
            for term in subterms(root):
                self._has_call[term] = term.op == "function" or any(map(self._has_call.get, term.args))
        return self._has_call[root]

    def ways(self, clause: HornClause, formula: Term) -> list[_Way]:
        """`clause` or `formula` holds just if each of these clauses does, or one of its formulas."""
        atom, is_denied = formula.atom, formula.op == "not"
        signed = tuple(-arg if is_denied and arg.sort is BOOL else arg for arg in atom.args)
        if formula.op == "forall":
            names = self._terms.variable_names.get(atom) or ["x"] * len(atom.params)
            fresh = [self._terms.free(n, sort) for n, sort in enumerate(atom.params, len(clause.variables))]
            wider = clause._replace(variables=(*clause.variables, *zip(names, fresh, strict=True)))
            return [(wider, (instantiate(self._terms, atom.args[0], fresh),))]
        if atom.op in ("and", "or", "=>"):
            members = (-signed[0], signed[1]) if atom.op == "=>" else signed
            if (atom.op == "and") == is_denied:
                return [(clause, members)]
            if self._calls(atom):
                return [(clause, (member,)) for member in members]
        if not self._calls(atom):
            return [(clause._replace(constraints=(*clause.constraints, -formula)), ())]
        if atom.op == "ite" and not self._calls(condition := atom.args[0]):
            return [(clause, (-condition, signed[1])), (clause, (condition, signed[2]))]
        self._require_fact(clause, atom)
        if is_denied:
            return [(clause._replace(body=(*clause.body, atom)), ())]
        if clause.head not in (None, atom):
            raise NotHorn("a clause with two heads, or with a denied predicate in its body", clause.assertion)
        return [(clause._replace(head=atom), ())]

    def _require_fact(self, clause: HornClause, atom: Term) -> None:
        for term in subterms(atom):
            if term.op == "function" and term.sort is not BOOL:
                raise NotHorn(f"the symbol `{term.params[0].name}`, which is no predicate", clause.assertion)
        if atom.op != "function" or any(map(self._calls, atom.args)):
            where = {"forall": "a quantifier", "function": "another"}.get(atom.op, f"`{atom.op}`")
            raise NotHorn(f"a predicate inside {where}", clause.assertion)
