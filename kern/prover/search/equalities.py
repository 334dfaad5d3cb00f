"""Equality in a search: transitivity, and congruence on demand."""

from collections import deque
from collections.abc import Callable, Hashable
from itertools import pairwise
from operator import attrgetter

from kern.checker.circuits import PREDICATES, WORDS
from kern.checker.float_meanings import encoding, is_float
from kern.checker.models.floats import Float
from kern.checker.models.operations import Undetermined
from kern.logic.numerals import Rational
from kern.logic.sorts import BOOL, INT, REAL
from kern.logic.terms import Term
from kern.prover.builder import Step, definition_size
from kern.prover.search.axioms import evaluated
from kern.prover.search.float_axioms import literal as constant
from kern.prover.search.state import State

# Operators that another theory decides wholly, so that congruence would add nothing.
_DECIDED = {
    *WORDS,
    *PREDICATES,
    "ubv_to_int",
    "+",
    "*",
    "<=",
    "to_real",
    "to_int",
    "distinct",
    "forall",
    "select",
    "store",
    "const",
    "str.len",
    "str.code_at",
}
SYMBOLIC = ("function", "free", "witness", "element", "forall")


def is_abstract(term: Term) -> bool:
    """Whether `term`'s value is just its class: neither SAT nor the simplex gives it one."""
    return term.sort not in (BOOL, INT, REAL) and term.sort.kind not in ("BitVec", "FloatingPoint")


class Equalities:
    """The classes of one model."""

    def __init__(self, state: State, number_of: Callable[[Term], Rational]) -> None:
        self._state = state
        self._number_of = number_of
        self._values: dict[Term, Hashable] = {}
        self.neighbours: dict[Term, list[Term]] = {}
        self._leaders: dict[Term, Term] = {}
        for literal in state.literals:
            if literal.op == "=" and is_abstract(literal.args[0]):
                left, right = literal.args
                self.neighbours.setdefault(left, []).append(right)
                self.neighbours.setdefault(right, []).append(left)
        for start in self.neighbours:
            if start not in self._leaders:
                self._leaders.update(dict.fromkeys(self._reach(start, None), start))

    def _reach(self, start: Term, end: Term | None) -> dict[Term, Term]:
        previous, queue = {start: start}, deque([start])
        while queue and end not in previous:
            term = queue.popleft()
            for neighbour in self.neighbours.get(term, ()):
                if neighbour not in previous:
                    previous[neighbour] = term
                    queue.append(neighbour)
        return previous

    def leader(self, term: Term) -> Term:
        return self._leaders.get(term, term)

    def value(self, term: Term) -> Hashable:
        if term not in self._values:
            self._values[term] = self._value(term)
        return self._values[term]

    def _value(self, term: Term) -> Hashable:
        state = self._state
        if term.sort is BOOL:
            return state.holds(term)
        if term.sort.kind == "BitVec" and state.words_as_integers:
            return self._number_of(state.terms.apply("ubv_to_int", term))
        if term.sort.kind == "BitVec":
            return tuple(map(state.holds, state.builder.context.circuits.bits(term)))
        if is_float(term):
            bits = encoding(state.terms, state.builder.context.circuits, term)
            return Float.from_bits(
                sum(state.holds(bit) << i for i, bit in enumerate(bits)), *term.sort.indices
            )
        return self.leader(term) if is_abstract(term) else self._number_of(term)

    def link(self, left: Term, right: Term) -> tuple[Term, list[Step]]:
        """The true literal that joins two neighbours, and the steps from it to `left = right`."""
        state = self._state
        if (backwards := state.terms.equal(right, left)) in state.relevant and state.holds(backwards):
            return backwards, [state.builder.axiom("symmetry", right, left)]
        return state.terms.equal(left, right), []

    def _path(self, left: Term, right: Term) -> list[Term]:
        previous, path = self._reach(right, left), [left]
        while path[-1] is not right:
            path.append(previous[path[-1]])
        return path

    def explain(self, left: Term, right: Term) -> Step | None:
        """The clause that takes this model's equations to `left = right`, for two terms of one class."""
        builder = self._state.builder
        if left is right or not is_abstract(left):
            return None
        path = self._path(left, right)
        links = [self.link(a, b) for a, b in pairwise(path)]
        goal = [*(-literal for literal, _ in links), builder.terms.equal(left, right)]
        turnings = [step for _, steps in links for step in steps]
        return builder.derive(goal, [*turnings, builder.axiom("transitivity", *path)])

    def check_transitivity(self) -> None:
        state = self._state
        for literal in state.literals:
            if literal.op == "not" and literal.negated.op == "=" and is_abstract(literal.negated.args[0]):
                left, right = literal.negated.args
                if self.leader(left) is self.leader(right):
                    # One link at a time, so that paths which meet again share what was learned.
                    links = pairwise(self._path(left, right)[1:])
                    state.add(
                        *(state.builder.axiom("transitivity", left, *link) for link in links),
                        is_conflict=True,
                    )

    def check_congruence(self) -> None:
        seen: dict[Hashable, Term] = {}
        for term in sorted(self._state.relevant, key=attrgetter("id")):
            if _needs_congruence(term):
                key = (term.op, term.params, term.args[0].sort, *map(self.value, term.args))
                other = seen.setdefault(key, term)
                if self.value(other) != self.value(term):
                    self._add_congruence(other, term.args)
                    self._expect_equal(other, term)

    def _expect_equal(self, other: Term, term: Term) -> None:
        """Puts `term` in the class of `other` ahead of the lemma, so that nested calls need one round."""
        if is_abstract(term) and term not in self.neighbours:
            self.neighbours[term] = [other]
            self.neighbours.setdefault(other, []).append(term)
            self._values[term] = self._leaders[term] = self.leader(other)

    def _add_congruence(self, term: Term, args: tuple[Term, ...]) -> None:
        self._state.add(*map(self.explain, term.args, args), is_conflict=True)
        self._state.add(self._state.builder.axiom("congruence", term, *args))

    def check_constants(self) -> None:
        """Evaluates what the equations make constant."""
        state = self._state
        ground: set[Term] = set()
        constants: dict[Term, Term] = {}
        for term in sorted(state.relevant, key=attrgetter("id")):
            if term.op not in SYMBOLIC and all(arg.atom in ground for arg in term.args):
                ground.add(term)
                first = constants.setdefault(self.leader(term), term)
                if term.sort is BOOL:
                    state.add(evaluated(state.builder, term))
                elif first is not term:
                    state.add(
                        self.explain(first, term), evaluated(state.builder, state.terms.equal(first, term))
                    )
                elif term.args and not is_abstract(term) and _is_on_words(term):
                    self._add_number(term)
        for term in list(state.relevant):
            if term not in ground and term.op not in _DECIDED and _is_on_words(term):
                args = [constants.get(self.leader(arg)) for arg in term.args]
                if all(args):
                    self._add_congruence(term, tuple(arg for arg in args if arg))

    def _add_number(self, term: Term) -> None:
        builder, terms = self._state.builder, self._state.terms
        try:
            value = builder.context.evaluator.value(term)
        except Undetermined:
            return
        sort = term.sort
        number = constant(terms, sort, value) if sort.indices else terms.number(value, sort)
        self._state.add(builder.axiom("evaluate", terms.equal(term, number)))


def _needs_congruence(term: Term) -> bool:
    if term.op in ("div", "mod", "/"):  # Their axioms decide them, except at zero.
        return term.args[1].op not in ("int", "real") or not term.args[1].params[0]
    if term.op == "*":
        # A choice or a lookup often equals another factor, where plain unknowns mostly do so by chance.
        factors = [each for each in term.args if each.op not in ("int", "real")]
        return len(factors) > 1 and any(e.args and e.op in ("ite", "select", "function") for e in factors)
    return bool(term.args) and term.op not in _DECIDED and not definition_size(term)


def _is_on_words(term: Term) -> bool:
    return term.op.startswith(("str.", "seq.", "re."))
