"""The one place that decides whether Horn clauses derive a contradiction.

A derivation is `{"terms": table, "steps": [[clause, values]...]}`. Each step gives a value to each variable
of a clause, whose constraints must then compute to true, and whose body must be the heads of earlier steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

from kern.checker.models.evaluator import Evaluator, Values
from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected, require
from kern.logic.binding import substitute
from kern.logic.horn import HornClause
from kern.logic.obligation import Obligation
from kern.logic.symbols import Function
from kern.logic.table import TableReader, expect
from kern.logic.terms import Term

Fact = tuple[Function, Values]


class Derived(NamedTuple):
    clause: HornClause
    values: Values  # Of its variables.
    premises: tuple[int, ...]  # Earlier steps, counted from 1.
    fact: Fact | None


def check_derivation(obligation: Obligation, clauses: Sequence[HornClause], written: object) -> list[Derived]:
    """Returns only if the clauses have no model. Raises `Rejected` or `IllFormed` otherwise."""
    fields, terms = expect(written, dict), obligation.terms
    table = TableReader(terms, obligation.signature, fields.get("terms"))
    evaluator, known, steps = Evaluator(terms, obligation.signature), dict[Fact, int](), list[Derived]()

    def fact(call: Term) -> Fact:
        return call.params[0], tuple(map(evaluator.value, call.args))

    def apply(step: list[object]) -> Derived:
        require(len(step) == 2 and expect(step[0], int) in range(len(clauses)), "there is no such clause")
        clause, given = clauses[expect(step[0], int)], table.terms(step[1])
        require(len(given) == len(clause.variables), "each variable needs a value")
        values = {variable: value for (_, variable), value in zip(clause.variables, given, strict=True)}
        holds, head, *body = substitute(
            terms, [terms.all_of(clause.constraints), clause.head or terms.false, *clause.body], values
        )
        require(evaluator.value(holds), "the clause's constraint is false")
        premises = tuple(known.get(fact(call), 0) for call in body)
        require(all(premises), "it needs a fact that is not yet derived")
        derived = fact(head) if clause.head else None
        return Derived(clause, tuple(map(evaluator.value, given)), premises, derived)

    for number, step in enumerate(expect(fields.get("steps"), list), 1):
        try:
            steps.append(apply(expect(step, list)))
        except (Rejected, Undetermined) as problem:
            raise Rejected(f"step {number} of the derivation: {problem}") from None
        if (derived := steps[-1].fact) is None:
            return steps
        known.setdefault(derived, number)
    raise Rejected("the derivation does not end in a contradiction")
