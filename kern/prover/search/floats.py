"""Floats in a search. Each has its bits at once, but a costly circuit waits until a model gets it wrong."""

from collections import Counter
from contextlib import suppress
from operator import attrgetter

from kern.checker.float_meanings import LITERALS, is_float
from kern.checker.models.floats import Float
from kern.checker.models.operations import OPERATIONS, Undetermined, Value
from kern.checker.rejection import Rejected
from kern.logic.operators import ROUNDING_MODES
from kern.logic.sorts import REAL, ROUNDING_MODE
from kern.logic.terms import Term
from kern.prover.search.equalities import SYMBOLIC, Equalities
from kern.prover.search.float_axioms import COSTLY, literal
from kern.prover.search.float_reals import check_reals
from kern.prover.search.state import State

_TRIES_AT_VALUES = 2  # Where the contract fixes the arguments, evaluation saves building the circuit.
_MOST_ALIKE = 8
_WIDEST_SIGNIFICAND = 256


class Floats:
    def __init__(self, state: State) -> None:
        self._state = state
        self._tries: Counter[Term] = Counter()
        self._blasted: list[Term] = []
        self._ground: set[Term] = set()

    def check(self, classes: Equalities) -> None:
        state = self._state
        if not state.has_floats:
            return
        before, waits = state.progress, False
        relevant = sorted(state.relevant, key=attrgetter("id"))
        computed: dict[Term, Value] = {}  # So that one round settles a whole chain of operations.
        for term in relevant:
            if term.op not in SYMBOLIC and all(arg.atom in self._ground for arg in term.args):
                self._ground.add(term)
            if term.op not in (*COSTLY, "fp.neg", "fp.abs") or term in self._blasted:
                continue
            if any(arg.sort is REAL and arg not in self._ground for arg in term.args):
                continue
            try:
                args = [computed[a] if a in computed else self._value(classes, a) for a in term.args]
                computed[term] = OPERATIONS[term.op](term, *args)
            except Undetermined:
                self._blast(term)
                continue
            if term.op in COSTLY and computed[term] != self._value(classes, term):
                self._tries[term] += 1
                is_finite = all(arg in self._ground or arg.sort is ROUNDING_MODE for arg in term.args)
                if is_finite or self._tries[term] <= _TRIES_AT_VALUES:
                    self._add_value(term, args, computed[term])
                else:
                    self._blast(term)
            waits |= term.op in COSTLY and term not in self._blasted and term not in self._ground
        if state.progress == before:
            check_reals(state, relevant, lambda term: self._value(classes, term))
        elif self._blasted and not waits:
            state.expect_refutation()

    def _value(self, classes: Equalities, term: Term) -> Value:
        """As the evaluator has it."""
        state = self._state
        if term.sort is ROUNDING_MODE:
            held = (
                name
                for name in ROUNDING_MODES
                if state.holds(state.terms.equal(term, state.terms.apply(name)))
            )
            return term.op if term.op in ROUNDING_MODES else next(held, "RNE")
        if term.sort is REAL and term in self._ground:
            with suppress(Undetermined):
                return state.builder.context.evaluator.value(term)
        value: Value = classes.value(term)
        return sum(bit << place for place, bit in enumerate(value)) if term.sort.kind == "BitVec" else value

    def _add_value(self, term: Term, args: list[Value], value: Float | int) -> None:
        """At these arguments, `term` has this value."""
        builder, terms = self._state.builder, self._state.terms
        constants = tuple(
            arg
            if arg.sort is REAL or (arg in self._ground and arg.op in LITERALS)
            else literal(terms, arg.sort, each)
            for arg, each in zip(term.args, args, strict=True)
        )
        instance, result = terms.rebuild(term, constants), literal(terms, term.sort, value)
        with suppress(Rejected):  # A constant Real may be one that the standard leaves open.
            steps = [
                builder.axiom("congruence", term, *constants),
                builder.axiom("evaluate", terms.equal(instance, result)),
                builder.axiom("transitivity", term, instance, result),
            ]
            lemma = builder.derive([*steps[0].clause[:-1], terms.equal(term, result)], steps)
            self._state.add(lemma, is_conflict=True)

    def _blast(self, term: Term) -> None:
        state, builder, terms = self._state, self._state.builder, self._state.terms
        self._blasted.append(term)
        if any(is_float(each) and each.sort.indices[1] > _WIDEST_SIGNIFICAND for each in (term, *term.args)):
            return
        folded = terms.rebuild(term, tuple(map(self._folded, term.args)))
        if folded is not term:  # A circuit shrinks only around literals.
            state.add(builder.axiom("congruence", term, *folded.args), is_conflict=True)
        with suppress(Rejected):
            state.add_circuit(builder.axiom("float_circuit", folded))
        # Two circuits on equal inputs agree, which no SAT solver finds out in time.
        sorts = [each.sort for each in (term, *term.args)]
        alike = [t for t in self._blasted[:-1] if t.op == term.op and [e.sort for e in (t, *t.args)] == sorts]
        for other in alike[-_MOST_ALIKE:]:
            state.add(builder.axiom("congruence", term, *other.args), is_conflict=True)

    def _folded(self, term: Term) -> Term:
        builder, terms = self._state.builder, self._state.terms
        if term in self._ground and is_float(term) and term.op not in LITERALS:
            with suppress(Undetermined):
                constant = literal(terms, term.sort, builder.context.evaluator.value(term))
                self._state.add(builder.axiom("evaluate", terms.equal(term, constant)), is_conflict=True)
                return constant
        return term
