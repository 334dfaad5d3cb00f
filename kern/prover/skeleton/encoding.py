"""Formulas of linear arithmetic as clauses in which only inequalities have a meaning of their own."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from kern.checker.rules import Clause
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.prover.builder import Builder, Step, definition_size
from kern.prover.deadline import Deadline
from kern.prover.lookups import Lookups
from kern.prover.search.axioms import axioms_of
from kern.prover.search.clauses import Clauses
from kern.prover.skeleton.bounds import Bounds


class Encoding:
    def __init__(self, builder: Builder, lookups: Lookups, prove: Callable[[Clause], Step | None]) -> None:
        """`prove` is asked only for the lemmas that the refutation turns out to need."""
        self._builder = builder
        self._terms = builder.terms
        self._lookups = lookups
        self._prove = prove
        self.clauses = Clauses(builder)
        self.bounds = Bounds(builder)
        self.unknowns: list[Term] = []  # Compound terms that count as one unknown, tied down by their axioms.
        self._uses = Counter[Term]()

    def add(self, given: Iterable[Step], deadline: Deadline) -> None:
        pending: list[Term] = []
        for step in given:
            self.clauses.add(step.clause, step)
            pending += step.clause
        self._uses.update(arg for term in subterms(*pending) for arg in term.args)
        seen = set()
        for term in pending:  # It grows meanwhile.
            if (term := term.atom) not in seen:
                seen.add(term)
                deadline.check(0)
                pending += self._explain(term)

    def expect(self, *literals: Term) -> None:
        """Adds a clause that holds by arithmetic alone."""
        self.clauses.add(literals, partial(self._prove, literals))

    def _explain(self, term: Term) -> Iterable[Term]:
        """Adds the clauses that say what `term` is, and gives the terms that they lean on."""
        if term.sort is BOOL and (known := self._lookups.known(term)):
            self.clauses.add([known], partial(self._lookups.step, known))
            if known.op != "=":  # That a nest equals its only number is still news to arithmetic.
                return ()
        if definition_size(term):
            self.clauses.define(term)
            return term.args
        if term.op == "<=":
            same = self.bounds.chosen(term)
            self.expect(term.negated, same)
            self.expect(term, same.negated)
            return term.args
        if term.op == "=":
            return self._equation(term)
        if term.op == "ite":
            return self._nest(term)
        if not (steps := list(axioms_of(self._builder, term, False))):
            return term.args
        for step in steps:
            self.clauses.add(step.clause, step)
        if term.sort is not BOOL:
            self.unknowns.append(term)
        return [literal for step in steps for literal in step.clause]

    def _equation(self, equation: Term) -> Iterable[Term]:
        """Z3 leaves premises out of the lemmas that it logs for equations, so it is shown none."""
        left, right = equation.args
        below, above = (
            self.bounds.chosen(self._terms.at_most(*each)) for each in ((left, right), (right, left))
        )
        self.expect(equation.negated, below)
        self.expect(equation.negated, above)
        self.expect(equation, below.negated, above.negated)
        return equation.args

    def _nest(self, nest: Term) -> Iterator[Term]:
        """Only the whole nest is an unknown. That it equals an inner `ite` is a step on the way to a leaf."""
        equal, pending = self._terms.equal, [nest]
        self.unknowns.append(nest)
        for part in pending:
            condition, *branches = part.args
            yield condition
            for case, other_case in enumerate((condition.negated, condition)):
                if self._lookups.known(condition) is other_case:
                    continue
                branch = branches[case]
                reached = [] if part is nest else [equal(nest, part).negated]
                clause = (*reached, other_case, equal(nest, branch))
                self.clauses.add(clause, partial(self._by_branch, clause, nest, part, case))
                if branch.op == "ite" and self._uses[branch] == 1:
                    pending.append(branch)
                else:
                    yield clause[-1]

    def _by_branch(self, clause: Clause, nest: Term, part: Term, case: int) -> Step | None:
        builder = self._builder
        steps = [builder.case("branch", part, case)]
        if part is not nest:
            steps.append(builder.axiom("transitivity", nest, part, part.args[1 + case]))
        return builder.derive(clause, steps)
