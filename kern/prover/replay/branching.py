"""Lemmas whose bounds have a rational solution but no whole one, by a few splits and no SAT solver."""

from math import floor

from kern.checker.rules import Clause
from kern.checker.rules.arithmetic import is_bound
from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.prover.builder import Builder, Step
from kern.prover.deadline import Deadline
from kern.prover.search.integers import split_form
from kern.prover.search.linear import constraints_of, farkas_step, polynomial_term
from kern.prover.search.simplex import Simplex

_DEEPEST = 4


def by_branching(builder: Builder, goal: Clause, deadline: Deadline) -> Step | None:
    simplex, terms = Simplex(), builder.terms

    def refuted(bounds: list[Term], depth: int) -> Step | None:
        if conflict := simplex.check(constraints_of(builder, bounds), deadline):
            return farkas_step(builder, conflict)
        relevant = set(simplex.variables.values())
        if depth == _DEEPEST or not (form := split_form(simplex, relevant, use_bounds=depth % 2 == 1)):
            return None
        split = terms.at_most(
            polynomial_term(terms, form, INT), terms.number(floor(simplex.value(form)), INT)
        )
        steps: list[Step] = []
        for side in (split, -split):
            if (step := refuted([*bounds, side], depth + 1)) is None or -side not in step.clause:
                return step
            steps.append(step)
        return builder.derive(
            list(dict.fromkeys(e for s in steps for e in s.clause if e.atom is not split.atom)), steps
        )

    bounds = [literal.negated for literal in goal if is_bound(literal.negated)]
    return refuted(bounds, 0) if bounds else None
