"""Proofs of Z3's coarse steps, by the cheapest means that works."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from kern.checker.rejection import Rejected
from kern.checker.rules import Clause
from kern.checker.rules.arithmetic import is_bound
from kern.logic.numerals import Rational
from kern.logic.sorts import BOOL, INT, REAL
from kern.logic.terms import Term
from kern.logic.walk import postorder
from kern.prover.builder import Builder, Step, definition_size
from kern.prover.deadline import Deadline, OutOfTime
from kern.prover.lookups import Lookups
from kern.prover.replay.branching import by_branching
from kern.prover.replay.cuts import splits
from kern.prover.replay.shapes import shape_of
from kern.prover.search.axioms import evaluated, ring_steps
from kern.prover.search.equalities import SYMBOLIC
from kern.prover.search.linear import by_cancelling, constraints_of, farkas_step
from kern.prover.search.loop import search
from kern.prover.search.simplex import Simplex

# The shapes to try in turn: how deep they go, and whether they cut what two sides share.
_REWRITE_SHAPES = ((2, True), (4, True), (12, True), (4, False))
_LEMMA_SHAPES = ((2, False), (2, True), (5, False))
_ROUNDS_FOR_A_SHAPE = 40
_ROUNDS_FOR_A_GOAL = 2000


class Tactics:
    def __init__(self, builder: Builder, deadline: Deadline, effort: float) -> None:
        """Its methods raise `OutOfTime` once failed searches have used up `effort`."""
        self._effort = effort
        self._builder = builder
        self._terms = builder.terms
        self._deadline = deadline
        self._shapes: dict[Clause, Step | None] = {}
        self._places: dict[Term, dict[Term, int]] = {}
        self._ground: dict[Term, bool] = {}
        self._lookups = Lookups(builder)
        self.may_search = True

    def prove(self, goal: Clause, is_lemma: bool = False) -> Step | None:
        """Proves the clause `goal`, or a subclause, without using the assertions."""
        if step := self._trivially(goal) or (is_lemma and self._linear(goal)):
            return step
        if is_lemma and (step := by_branching(self._builder, goal, self._deadline)):
            return step
        shapes = _LEMMA_SHAPES if is_lemma else _REWRITE_SHAPES
        step = self._by_lookup(goal) or self._by_shape(goal, shapes)
        return step or self._directly(goal) or self._search(goal, _ROUNDS_FOR_A_GOAL, 1 / 12)

    def _by_shape(
        self, goal: Clause, cuts: Sequence[tuple[int, bool]], cut_numbers: bool = False
    ) -> Step | None:
        for depth, cut_shared in cuts:
            shape, values = shape_of(self._terms, goal, depth, cut_shared, cut_numbers)
            if shape not in self._shapes:
                self._shapes[shape] = self._directly(shape) or self._search(
                    shape, _ROUNDS_FOR_A_SHAPE, 1 / 20
                )
            if step := self._shapes[shape]:
                return self._builder.substitute(step, values, dict(zip(shape, goal, strict=True)))
        return None

    def _by_lookup(self, goal: Clause) -> Step | None:
        left = goal[0].args[0] if len(goal) == 1 and goal[0].op == "=" else self._terms.true
        if left.op == "ite" and left.sort is not BOOL:  # Regrouping a nest holds whatever its leaves are.
            return self._by_shape(goal, _REWRITE_SHAPES[:2], cut_numbers=True)
        if left.op != "=":
            return None
        excluded = self._lookups.exclusions(left, is_false=goal[0].args[1] is self._terms.false)
        widened = (*goal, *(-step.clause[0] for step in excluded))
        # With the exclusions given, it no longer matters which numbers they are.
        step = self._by_shape(widened, _REWRITE_SHAPES[:2], cut_numbers=True) if excluded else None
        return step and self._builder.derive(goal, [*excluded, step])

    def _search(self, goal: Clause, rounds: int, share: float) -> Step | None:
        if not self.may_search:
            return None
        allowed = self._deadline.within(self._deadline.remaining * share, self._effort)
        step = None
        with suppress(OutOfTime):
            step = self._by_direction(goal, lambda clause: search(self._builder, clause, [], allowed, rounds))
        if step is None:
            self._deadline.check()
            self._effort = allowed.effort
            if self._effort < 0:
                raise OutOfTime
        return step

    def _trivially(self, goal: Clause) -> Step | None:
        builder = self._builder
        for literal in goal:
            if literal.op == "=":
                left, right = literal.args
                if left is right:
                    return builder.axiom("reflexivity", left)
                is_number = left.sort is INT or left.sort is REAL or left.sort.kind == "BitVec"
                if is_number and not builder.context.polynomials.difference(left, right):
                    return builder.axiom("polynomial", left, right)
        if len(goal) == 1 and self._is_ground(goal[0]) and (step := evaluated(builder, goal[0])):
            return builder.derive(goal, [step])
        return builder.derive(goal, [])

    def _is_ground(self, root: Term) -> bool:
        ground = self._ground
        for term in postorder([root], lambda term: [arg for arg in term.args if arg not in ground]):
            ground[term] = term.op not in SYMBOLIC and all(ground[arg] for arg in term.args)
        return ground[root]

    def _directly(self, goal: Clause) -> Step | None:
        return self._by_direction(goal, self._implication)

    def _by_direction(self, goal: Clause, prove: Callable[[Clause], Step | None]) -> Step | None:
        """An equivalence is proved as two implications."""
        if len(goal) > 1 or not goal or goal[0].op != "=" or goal[0].args[0].sort is not BOOL:
            return prove(goal)
        left, right = goal[0].args
        forwards = prove((-left, right))
        backwards = forwards and prove((left, -right))
        return forwards and backwards and self._builder.equivalence(goal[0], forwards, backwards)

    def _implication(self, goal: Clause) -> Step | None:
        builder = self._builder
        step = self._trivially(goal) or self._linear(goal) or builder.derive(goal, ring_steps(builder, goal))
        if step:
            return step
        inside = postorder(goal, lambda term: term.args if term.op == "not" or definition_size(term) else ())
        return builder.derive(goal, [step for term in inside for step in builder.definition(term)])

    def by_definition(self, goal: Clause) -> Step | None:
        """`goal` from one defining clause of one of its literals, at a cost that ignores their width."""
        builder, steps = self._builder, []
        for literal in goal:
            atom = literal.atom
            if atom.op not in ("and", "or"):
                steps += builder.definition(atom)
                if atom.op == "=":
                    steps += [
                        builder.case("branch", a, c) for a in atom.args if a.op == "ite" for c in (0, 1)
                    ]
                    steps += [builder.axiom("symmetry", *atom.args[::-1])]
            elif (atom.op == "and") == (literal is atom):
                steps.append(builder.case("connective", atom, len(atom.args)))
            else:
                places = self._places_in(atom)
                others = goal if atom.op == "and" else [other.negated for other in goal]
                steps += [builder.case("connective", atom, places[each]) for each in others if each in places]
        return builder.derive(goal, steps)

    def _places_in(self, formula: Term) -> dict[Term, int]:
        if formula not in self._places:
            self._places[formula] = {arg: place for place, arg in enumerate(formula.args)}
        return self._places[formula]

    def by_coefficients(self, bounds: Sequence[Term], given: Sequence[Rational]) -> Step | None:
        """The clause that denies `bounds`, if Z3's coefficients for them check."""
        missing = len(bounds) - len(given)
        for numbers in [given] if not missing else [[1, *given], [*given, 1]] if missing == 1 else []:
            for sign in (1, -1) if any(literal.op == "=" for literal in bounds) else (1,):
                signed = [
                    sign * n if b.op == "=" else max(n, -n) for n, b in zip(numbers, bounds, strict=True)
                ]
                try:
                    return self._builder.axiom("farkas", *bounds, numbers=tuple(signed))
                except Rejected:
                    pass
        return None

    def by_split(self, bounds: list[Term], weights: Sequence[Rational]) -> Step | None:
        """The clause that denies `bounds`, of which the last denies the Gomory cut that the others give."""
        usable = list(filter(is_bound, bounds))
        for split in splits(self._builder, bounds[: len(weights)], weights):
            if (below := self._conflict([*usable, split])) and (above := self._conflict([*usable, -split])):
                return self._builder.derive([each.negated for each in bounds], [below, above])
        return None

    def _linear(self, goal: Clause) -> Step | None:
        builder, terms = self._builder, self._terms
        bounds = [literal.negated for literal in goal if is_bound(literal.negated)]
        if step := self._conflict(bounds):
            return step
        for equation in [literal for literal in goal if literal.op == "=" and is_bound(literal)][:2]:
            left, right = equation.args
            below = self._conflict([*bounds, terms.less(right, left)])
            if below and (above := self._conflict([*bounds, terms.less(left, right)])):
                return builder.derive(goal, [below, above, builder.axiom("antisymmetry", left, right)])
        return None

    def _conflict(self, bounds: list[Term]) -> Step | None:
        if step := by_cancelling(self._builder, bounds):
            return step
        conflict = bounds and Simplex().check(constraints_of(self._builder, bounds), self._deadline)
        return farkas_step(self._builder, conflict) if conflict else None
