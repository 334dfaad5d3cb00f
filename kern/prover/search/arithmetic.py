"""Linear arithmetic in a search."""

from kern.checker.rules.arithmetic import is_bound
from kern.logic.numerals import Rational
from kern.logic.sorts import INT, REAL
from kern.logic.terms import Term
from kern.prover.search.integers import split_bound
from kern.prover.search.linear import constraints_of, farkas_step, partial_sums
from kern.prover.search.simplex import Constraint, Simplex
from kern.prover.search.state import State

# Conflicts found in one model before the SAT solver is asked for the next.
_CONFLICTS_PER_MODEL = 8
_CONFLICTS_BEFORE_CHAINING = 50


class Arithmetic:
    def __init__(self, state: State) -> None:
        self._state = state
        self.simplex = Simplex()
        self.constraints: list[Constraint] = []
        self._splits = 0
        self._conflicts = 0

    def value(self, term: Term) -> Rational:
        return self.simplex.value(self._state.builder.context.polynomials.of(term))

    def check_bounds(self) -> None:
        state = self._state
        constraints = self.constraints = constraints_of(state.builder, filter(is_bound, state.literals))
        for _ in range(_CONFLICTS_PER_MODEL):
            conflict = self.simplex.check(constraints, state.deadline)
            if conflict is None:
                return
            self._conflicts += 1
            state.add(farkas_step(state.builder, conflict), is_conflict=True)
            if self._conflicts > _CONFLICTS_BEFORE_CHAINING:
                state.add(*partial_sums(state.builder, conflict), is_conflict=True)
            constraints = [each for each in constraints if each is not conflict[-1][1]]

    def set_phases(self) -> None:
        """Has the SAT solver prefer literals that this solution satisfies, to save a round of conflicts."""
        state = self._state
        for atom in state.comparisons:
            left, right = map(self.value, atom.args)
            state.clauses.preferred.append(
                atom if left == right or (left < right and atom.op == "<=") else -atom
            )

    def check_disequalities(self) -> None:
        state = self._state
        for literal in state.literals:
            equation = literal.negated
            if equation.op == "=" and equation.args[0].sort in (INT, REAL):
                left, right = equation.args
                if self.value(left) == self.value(right):
                    state.add(state.builder.axiom("antisymmetry", left, right))

    def check_integers(self) -> None:
        simplex, terms = self.simplex, self._state.terms
        relevant = {
            simplex.variables[m]
            for each in self.constraints
            for m in each.bound.unknowns
            if m in simplex.variables
        }
        if split := split_bound(terms, simplex, relevant, use_bounds=self._splits % 2 == 1):
            self._splits += 1
            self._state.consider(split)
