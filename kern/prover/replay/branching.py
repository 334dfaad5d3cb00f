"""Lemmas whose bounds have a rational solution but no whole one, by a few splits and no SAT solver."""

from kern.checker.rules import Clause
from kern.checker.rules.arithmetic import is_bound
from kern.logic.terms import Term
from kern.prover.builder import Builder, Step
from kern.prover.deadline import Deadline
from kern.prover.search.integers import split_bound
from kern.prover.search.linear import constraints_of, farkas_step
from kern.prover.search.simplex import Simplex

_DEEPEST = 4


def by_branching(builder: Builder, goal: Clause, deadline: Deadline) -> Step | None:
    simplex, terms = Simplex(), builder.terms

    def refuted(bounds: list[Term], depth: int) -> Step | None:
        if conflict := simplex.check(constraints_of(builder, bounds), deadline):
            return farkas_step(builder, conflict)
        relevant = set(simplex.variables.values())
        if depth == _DEEPEST or not (split := split_bound(terms, simplex, relevant, depth % 2 == 1)):
            return None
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
