"""A regular language for each word: its own memberships, and those of its parts joined."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected
from kern.logic.sorts import STRING
from kern.logic.terms import Term
from kern.logic.walk import postorder
from kern.prover.search.strings.automata import Automata
from kern.prover.search.strings.words import Lemma, Words


class Fact(NamedTuple):
    """That `word` is in `regex`, and what adds the steps for that to a lemma."""

    word: Term
    regex: Term
    justify: Callable[[Lemma], object]


Facts = dict[Term, list[Fact]]  # By the leader of a class.


class Bound(NamedTuple):
    """A language that holds the words of a class, with the facts and concatenations that it comes from."""

    facts: list[Fact]
    joins: list[tuple[Term, list[Term]]]  # Each with a language for each part.
    regex: Term


Bounds = dict[Term, Bound]


class Languages:
    def __init__(self, words: Words, automata: Automata) -> None:
        self.words, self.automata, self._v = words, automata, words.v
        self.facts: Facts = {}
        self.constrained: set[Term] = set()  # The classes with a membership, or a part that has one.
        for fact in self._memberships():
            self.facts.setdefault(words.leader(fact.word), []).append(fact)
        self._texts: Facts = {}
        for text in words.by_op.get("string", ()):
            regex = self._v("str.to_re", text)
            fact = Fact(text, regex, partial(_evaluate, self._v("str.in_re", text, regex)))
            self._texts.setdefault(words.leader(text), []).append(fact)
        self.roots = [each for each in words.members if each.sort is STRING]
        for leader in postorder(self.roots, self._parts):
            if leader in self.facts or not self.constrained.isdisjoint(self._parts(leader)):
                self.constrained.add(leader)
        for fact in self._exclusions():
            self.facts.setdefault(words.leader(fact.word), []).append(fact)

    def _parts(self, leader: Term) -> list[Term]:
        return [self.words.leader(part) for join in self.words.joins.get(leader, ()) for part in join.args]

    def _memberships(self) -> Iterator[Fact]:
        words = self.words
        for atom in words.using("str.in_re"):
            word, regex = atom.args
            if words.axioms.is_ground(regex):
                with suppress(Undetermined):
                    self.automata.start(regex)
                    if words.state.holds(atom):
                        yield Fact(word, regex, partial(_assume, atom))
                    else:
                        yield Fact(word, self._v("re.comp", regex), partial(self._deny, atom))

    def _deny(self, atom: Term, lemma: Lemma) -> None:
        lemma.assume(-atom)
        self._complement(atom, lemma)

    def _complement(self, atom: Term, lemma: Lemma) -> None:
        word, regex = atom.args
        lemma.use("regular_form", self._v("str.in_re", word, self._v("re.comp", regex)), numbers=(1,))

    def _exclusions(self) -> Iterator[Fact]:
        words, v = self.words, self._v
        for equation in words.unequal():
            for word, other in (equation.args, equation.args[::-1]):
                if words.leader(word) in self.constrained and (
                    text := words.literals.get(words.leader(other))
                ):
                    regex = v("re.comp", v("str.to_re", text))
                    yield Fact(word, regex, partial(self._exclude, equation, word, text, other))

    def _exclude(self, equation: Term, word: Term, text: Term, other: Term, lemma: Lemma) -> None:
        atom = self._v("str.in_re", word, self._v("str.to_re", text))
        lemma.assume(-equation)
        lemma.use("symmetry", word, other)
        if text is not other:
            lemma.equate(text, other)
            lemma.use("transitivity", word, text, other)
        lemma.use("regular_form", atom, numbers=(0,))
        self._complement(atom, lemma)

    def by_rule(self, rule: str, word: Term, *terms: Term, numbers: tuple[int, ...]) -> Fact:
        """The membership that `length_class` or `letter_class` concludes, on the model's word."""
        *denied, membership = self.words.builder.axiom(rule, word, *terms, numbers=numbers).clause

        def justify(lemma: Lemma) -> None:
            lemma.assume(*(-literal for literal in denied))
            lemma.use(rule, word, *terms, numbers=numbers)

        return Fact(word, membership.args[1], justify)

    def bounds(self, roots: Sequence[Term], facts: Facts, unused: Set[Fact | Term] = frozenset()) -> Bounds:
        """For the classes under `roots`, parts first. `unused` has facts and concatenations to leave out."""
        words, v = self.words, self._v
        done: Bounds = {}

        def joins_of(leader: Term) -> list[Term]:
            return [join for join in words.joins.get(leader, ()) if join not in unused]

        def parts_of(leader: Term) -> list[Term]:
            return [words.leader(part) for join in joins_of(leader) for part in join.args]

        for leader in postorder(roots, parts_of):
            own = [*self._texts.get(leader, ()), *facts.get(leader, ())]
            own = [fact for fact in own if fact not in unused]
            joins = [
                (join, [self._for_part(done.get(words.leader(part))) for part in join.args])
                for join in joins_of(leader)
            ]
            regexes = [fact.regex for fact in own] + [v("re.++", *parts) for _, parts in joins]
            words.state.deadline.check(10 + 10 * len(regexes))
            done[leader] = Bound(own, joins, v("re.inter", *regexes) if regexes else v("re.all"))
        return done

    def _for_part(self, bound: Bound | None) -> Term:
        if bound is None:
            return self._v("re.all")
        # A literal says it all, and more would only slow the derivatives of the whole.
        return next((f.regex for f in bound.facts if f.regex.op == "str.to_re"), bound.regex)

    def refute(self, facts: Facts, is_thorough: bool = True) -> None:
        """Adds a lemma if no word fits some class. Plain equations are looked at only if `is_thorough`."""
        for leader, bound in self.bounds(self.roots, facts).items():
            is_worth_it = leader in facts or len(bound.facts) + len(bound.joins) > 1
            is_worth_it &= is_thorough or leader in self.constrained
            if is_worth_it and self.is_empty(bound.regex) and self.explain(leader, facts):
                return

    def is_empty(self, regex: Term) -> bool:
        try:
            return self.automata.is_empty(regex)
        except Undetermined:
            return False

    def explain(self, root: Term, facts: Facts, without: Set[Term] = frozenset()) -> bool:
        """Adds the lemma that no word fits `root`, from as few facts as will do. Says whether it is new."""
        unused: set[Fact | Term] = set(without)
        bounds = self.bounds([root], facts, unused)
        if not self.is_empty(bounds[root].regex):
            # On a ring of concatenations, where the walk begins decides what is known.
            return self._add_lemma(root, self.bounds(self.roots, facts))
        for leader in reversed(list(bounds)):
            is_free_of_cost = leader.op == "string" and len(self.words.members[leader]) == 1
            if (bound := bounds.get(leader)) and not is_free_of_cost:
                candidates: list[Fact | Term] = [*reversed(bound.facts), *(join for join, _ in bound.joins)]
                for candidate in candidates:
                    fewer = self.bounds([root], facts, unused | {candidate})
                    if self.is_empty(fewer[root].regex):
                        bounds = fewer
                        unused.add(candidate)
        return self._add_lemma(root, bounds)

    def _add_lemma(self, root: Term, bounds: Bounds) -> bool:
        words, v, lemma = self.words, self._v, Lemma(self.words)

        def moved(word: Term, regex: Term, target: Term) -> Term:
            before = v("str.in_re", word, regex)
            if (after := lemma.move(before, target)) is not before:
                lemma.use("modus_ponens", before, after)
            return after

        def sources(bound: Bound) -> list[tuple[Term, Term]]:
            joined = [(join, v("re.++", *parts)) for join, parts in bound.joins]
            return [(fact.word, fact.regex) for fact in bound.facts] + joined

        def parts(leader: Term) -> list[Term]:
            joins = bounds[leader].joins
            pairs = [pair for join, regexes in joins for pair in zip(join.args, regexes, strict=True)]
            return [words.leader(part) for part, regex in pairs if regex.op != "re.all"]

        def establish(word: Term, regex: Term) -> None:
            membership = v("str.in_re", word, regex)
            if regex.op == "re.all":
                lemma.use("derivatives", -membership)
                return
            found = sources(bounds[words.leader(word)])
            if not (wanted := [pair for pair in found if pair[1] is regex][:1]):
                lemma.use("regular_form", membership, numbers=(0,))
            for pair in wanted or found:
                moved(*pair, word)

        try:
            for leader in postorder([root], parts):
                for fact in bounds[leader].facts:
                    fact.justify(lemma)
                for join, regexes in bounds[leader].joins:
                    for part, regex in zip(join.args, regexes, strict=True):
                        establish(part, regex)
                    lemma.use("joined_membership", join, *regexes)
            found = sources(bounds[root])
            lemma.use("derivatives", *(moved(*pair, found[0][0]) for pair in found))
        except Rejected:  # The checker allows fewer steps than the search took.
            return False
        before = words.state.progress
        is_known = all(literal.atom in words.state.relevant for literal in lemma.given)
        words.state.add(lemma.step(), is_conflict=is_known)
        return words.state.progress > before

    def with_emptiness(self) -> Facts:
        """The facts, and for each class whether the model has it empty."""
        facts = {}
        for leader in self.roots:
            facts[leader] = list(self.facts.get(leader, ()))
            if leader not in self.words.literals and leader not in self.words.joins:
                numbers = (0, 1, 0) if self.words.length(leader) else (1, 0, 0)
                facts[leader].append(self.by_rule("length_class", leader, numbers=numbers))
        return facts

    def check_lengths(self, is_thorough: bool) -> None:
        """Where a class has no word of the model's length, rules out the widest set of lengths around it."""
        unused = set() if is_thorough else {join for joins in self.words.joins.values() for join in joins}
        for leader, bound in self.bounds(self.roots, self.facts, unused).items():
            if bound.facts and leader in self.constrained and leader not in self.words.literals:
                with suppress(Undetermined):
                    size = self.words.length(leader)
                    if lengths := self.automata.lengths(bound.regex, size):
                        word = bound.facts[0].word
                        gap = [self.by_rule("length_class", word, numbers=n) for n in _gap(*lengths, size)]
                        self.explain(leader, self.facts | {leader: [*gap, *bound.facts]}, unused)


def _gap(has_word: list[bool], loop: int, size: int) -> list[tuple[int, int, int]]:
    """Numbers for `length_class` that together hold `size`, and no length that has a word."""
    period = len(has_word) - loop
    taken = [n for n, has in enumerate(has_word + has_word[loop:]) if has]
    below, above = [n for n in taken if n < size], [n for n in taken if n > size]
    if not below:
        return [(1, above[0] - 1, 0)] if above else []
    if not any(has_word[loop:]) and not above:
        return [(0, below[-1] + 1, 0)]
    for modulus in (m for m in range(2, period + 1) if period % m == 0):
        alike = [n for n in taken if (n - size) % modulus == 0]
        if all(n < min(loop, size) for n in alike):
            return [(2, size % modulus, modulus - 1), *([(0, alike[-1] + 1, 0)] if alike else [])]
    return [(0, below[-1] + 1, 0), (1, above[0] - 1, 0)]


def _assume(literal: Term, lemma: Lemma) -> None:
    lemma.assume(literal)


def _evaluate(formula: Term, lemma: Lemma) -> None:
    lemma.use("evaluate", formula)
