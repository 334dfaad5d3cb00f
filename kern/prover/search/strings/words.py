"""The words of one model, in classes of equal ones, and lemmas put together from several steps."""

from collections.abc import Callable
from operator import attrgetter

from kern.checker.polynomials import Polynomial
from kern.logic.numerals import Rational
from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.prover.builder import Step
from kern.prover.search.equalities import Equalities
from kern.prover.search.linear import polynomial_term
from kern.prover.search.state import State
from kern.prover.search.strings.axioms import Axioms, is_word


class Fractional(Exception):
    """The model gives a length or an index no whole value yet."""


class Words:
    def __init__(
        self, state: State, axioms: Axioms, classes: Equalities, number_of: Callable[[Term], Rational]
    ) -> None:
        self.state, self.axioms, self.classes = state, axioms, classes
        self.builder, self.v, self.leader = state.builder, axioms.v, classes.leader
        self._number_of = number_of
        self._numbers: dict[Term, int] = {}
        self.by_op: dict[str, list[Term]] = {}
        # These three are by the leader of each class.
        self.members: dict[Term, list[Term]] = {}
        self.literals: dict[Term, Term] = {}
        self.joins: dict[Term, list[Term]] = {}  # Its concatenations.
        for term in sorted(state.relevant, key=attrgetter("id")):
            self.by_op.setdefault(term.op, []).append(term)
            if is_word(term):
                leader = self.leader(term)
                self.members.setdefault(leader, []).append(term)
                if term.op == "string":
                    self.literals.setdefault(leader, term)
                elif term.op == "str.++" and not self.is_computed(term):
                    self.joins.setdefault(leader, []).append(term)

    def is_computed(self, term: Term) -> bool:
        """Whether it was evaluated, so that its definition is not among the clauses."""
        return term.sort.kind != "Seq" and self.axioms.is_ground(term)

    def using(self, *ops: str) -> list[Term]:
        return [term for op in ops for term in self.by_op.get(op, ()) if not self.is_computed(term)]

    def unequal(self) -> list[Term]:
        """The equations between words that are false."""
        return [
            each for each in self.by_op.get("=", ()) if is_word(each.args[0]) and not self.state.holds(each)
        ]

    def number(self, term: Term) -> int:
        """Raises `Fractional`."""
        if term not in self._numbers:
            value = self._number_of(term)
            if value.denominator != 1:
                raise Fractional
            self._numbers[term] = int(value)
        return self._numbers[term]

    def length(self, word: Term) -> int:
        return self.number(self.v.length(word))

    def index_term(self, form: Polynomial) -> Term:
        """The same sum is always the same term."""
        ordered = sorted(form, key=lambda monomial: [factor.id for factor in monomial])
        return polynomial_term(self.builder.terms, {monomial: form[monomial] for monomial in ordered}, INT)


class Lemma:
    """One clause from many steps, so that their inner terms stay out of the search."""

    def __init__(self, words: Words) -> None:
        self._words = words
        self._steps: list[Step] = []
        self.given: dict[Term, None] = {}

    def assume(self, *literals: Term) -> None:
        self.given.update(dict.fromkeys(literals))

    def use(self, rule: str, *terms: Term, numbers: tuple[int, ...] = ()) -> Step:
        self._steps.append(self._words.builder.axiom(rule, *terms, numbers=numbers))
        return self._steps[-1]

    def equate(self, left: Term, right: Term) -> None:
        """Two words of one class."""
        if step := self._words.classes.explain(left, right):
            self._steps.append(step)
            self.assume(*(-literal for literal in step.clause if literal.op == "not"))

    def move(self, term: Term, word: Term, *rest: Term) -> Term:
        """`term` with an equal word as its first argument, and `rest` as its others if given."""
        args = (word, *(rest or term.args[1:]))
        if args != term.args:
            self.equate(term.args[0], word)
            self.use("congruence", term, *args)
        return self._words.builder.terms.rebuild(term, args)

    def step(self, *conclusion: Term) -> Step | None:
        return self._words.builder.derive([*(-each for each in self.given), *conclusion], self._steps)
