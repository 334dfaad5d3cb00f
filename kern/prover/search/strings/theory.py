"""Strings and sequences in a search: spells out the model's words, and adds lemmas where that fails."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial

from kern.checker.models.operations import Undetermined
from kern.logic.numerals import Rational
from kern.logic.operators import MAX_CODE_POINT
from kern.logic.sorts import REGEX, STRING
from kern.logic.terms import Term
from kern.prover.search.equalities import Equalities
from kern.prover.search.state import State
from kern.prover.search.strings.automata import Automata
from kern.prover.search.strings.axioms import WITH_PATTERN, Axioms, is_word
from kern.prover.search.strings.cells import Cells
from kern.prover.search.strings.counting import check_balance, count_letters
from kern.prover.search.strings.languages import Languages
from kern.prover.search.strings.letters import choose_letters, split_joins
from kern.prover.search.strings.words import Fractional, Lemma, Words
from kern.prover.variables import witnesses_of

# Spelling can fail for ever, at ever greater lengths. After so many tries, the costlier arguments join in.
_TRIES_BEFORE_JOINING, _TRIES_BEFORE_DECOMPOSING, _TRIES_BEFORE_COUNTING = 3, 6, 12
_TRIES_BETWEEN_FULL_CHECKS = 8
_MOST_DIGITS_AT_ONCE = 20
# Operators of other theories, which tell words apart only by their classes.
_FOREIGN = ("function", "select", "store", "constructor", "seq.unit", "seq.nth")


class Strings:
    def __init__(self, state: State, number_of: Callable[[Term], Rational]) -> None:
        self._state, self._number_of = state, number_of
        self._axioms = state.string_axioms or Axioms(state.builder)
        self._automata = Automata(state.builder, state.deadline)
        self._tries = 0
        self._padding: set[Term] = set()  # What stands around a substring. It is not decomposed in turn.
        self._languages: Languages | None = None

    def _model(self, classes: Equalities) -> Languages:
        if self._languages is None or self._languages.words.classes is not classes:
            self._languages = Languages(
                Words(self._state, self._axioms, classes, self._number_of), self._automata
            )
        return self._languages

    def check_languages(self, classes: Equalities) -> None:
        """The checks that need no lengths."""
        languages = self._model(classes)
        self._name_constants(languages.words)
        check_balance(languages.words)
        languages.refute(languages.facts, self._tries >= _TRIES_BEFORE_JOINING)

    def _name_constants(self, words: Words) -> None:
        """Restates a term with the pattern or expression that its argument equals."""
        state = self._state
        for term in words.using("str.in_re", *WITH_PATTERN):
            place = WITH_PATTERN.get(term.op, 1)
            if not self._axioms.is_ground(arg := term.args[place]):
                alike = words.members.get(words.leader(arg), ()) if arg.sort is STRING else ()
                if arg.sort is REGEX:
                    alike = [each for each in state.relevant if words.leader(each) is words.leader(arg)]
                if constant := next(filter(self._axioms.is_ground, alike), None):
                    lemma, args = Lemma(words), [*term.args[:place], constant, *term.args[place + 1 :]]
                    lemma.equate(arg, constant)
                    state.add(lemma.step(lemma.use("congruence", term, *args).clause[-1]))

    def check_spelling(self, classes: Equalities) -> None:
        before, languages = self._state.progress, self._model(classes)
        with suppress(Fractional):
            self._try_to_spell(languages)
            if self._state.progress == before and self._tries < _TRIES_BEFORE_COUNTING:
                self._tries = _TRIES_BEFORE_COUNTING - 1  # Nothing is held back when the search would end.
                languages.refute(languages.facts)
                self._try_to_spell(languages)

    def _try_to_spell(self, languages: Languages) -> None:
        state, before = self._state, self._state.progress
        for is_needed_by_the_rest, check in self._checks(languages):
            with suppress(Undetermined):
                check()
            is_full = self._tries % _TRIES_BETWEEN_FULL_CHECKS == 0
            if state.progress > before and (is_needed_by_the_rest or not is_full):
                return

    def _checks(self, languages: Languages) -> Iterator[tuple[bool, Callable[[], None]]]:
        """The most general lemmas first, each with whether the later checks rely on its finding nothing."""
        words = languages.words
        cells = Cells(words)
        self._tries += 1
        yield True, partial(self._check_code_points, words)
        yield False, partial(languages.check_lengths, self._tries > _TRIES_BEFORE_JOINING)
        if self._tries > _TRIES_BEFORE_DECOMPOSING and languages.constrained:
            yield False, partial(self._decompose, languages)
        if self._tries % _TRIES_BEFORE_COUNTING == 0:
            yield False, partial(count_letters, words)
        if self._tries > _TRIES_BEFORE_JOINING and languages.constrained:
            yield False, partial(split_joins, languages)
            yield False, lambda: languages.refute(languages.with_emptiness())
        yield False, cells.check_clashes
        yield False, partial(self._check_differences, words, cells)
        yield False, partial(self._check_occurrences, words, cells)
        yield False, partial(choose_letters, languages, cells)
        yield False, partial(self._unfold, words)
        if cells.guesses:
            yield False, partial(self._check_differences, words, cells)
            yield False, partial(self._check_occurrences, words, cells)

    def _check_code_points(self, words: Words) -> None:
        for read in words.using("str.code_at"):
            word, index = read.args
            is_inside = 0 <= words.number(index) < words.length(word)
            if not (0 <= words.number(read) <= MAX_CODE_POINT if is_inside else words.number(read) == -1):
                self._state.attach(read, *self._axioms.steps("string_definition", read))

    def _decompose(self, languages: Languages) -> None:
        """Makes a substring a part of a concatenation, so that its language bears on that of the whole."""
        words = languages.words
        for term in words.using("str.substr", "str.at"):
            leader = words.leader(term)
            if term not in self._padding and (leader in languages.constrained or leader in words.literals):
                [step] = self._axioms.steps("string_unfolding", term)
                self._padding.update(step.clause[1].args[1].args[::2])
                self._state.attach(term, step)

    def _check_differences(self, words: Words, cells: Cells) -> None:
        state, builder = self._state, self._state.builder
        for equation in words.unequal():
            left, right = equation.args
            if words.length(left) != words.length(right):
                continue
            # A sequence's items may have too few values to give each blank its own.
            if left.sort is not STRING or cells.spelt(left) == cells.spelt(right):
                step = builder.axiom("string_extensionality", left, right)
                witness = builder.axiom("witness", witnesses_of(state.terms, -step.clause[1])[0])
                if lemma := builder.derive([step.clause[0], witness.clause[1], equation], [step, witness]):
                    state.attach(equation, lemma)
        spellings: dict[Hashable, Term] = {}
        for word in (arg for term in words.using(*_FOREIGN) for arg in term.args if is_word(arg)):
            other = spellings.setdefault((word.sort, words.length(word), *(cells.spelt(word) or ())), word)
            if words.leader(other) is not words.leader(word):
                state.consider(state.terms.equal(other, word))

    def _check_occurrences(self, words: Words, cells: Cells) -> None:
        """Where a pattern occurs before the place that `indexof` gives, says so."""
        for term in words.using("str.indexof"):
            word, pattern, start = term.args
            items, wanted, first, found = (
                cells.spelt(word),
                cells.spelt(pattern),
                *map(words.number, (start, term)),
            )
            index = start if first >= 0 and not words.length(pattern) and found != first else None
            if items is not None and wanted and first >= 0:
                places = range(first, found if found >= 0 else len(items))
                place = next((at for at in places if items[at : at + len(wanted)] == wanted), None)
                if place is not None:
                    index = cells.index_of((words.leader(word), place), (words.leader(pattern), 0))
            if index:
                self._state.attach(term, words.builder.axiom("first_occurrence", term, index))

    def _unfold(self, words: Words) -> None:
        state, v, before = self._state, words.v, self._state.progress
        for term in words.using("str.from_int", "str.replace_all"):
            if term.op == "str.from_int" or state.holds(v("str.contains", *term.args[:2])):
                state.attach(term, *self._axioms.steps("string_unfolding", term))
        # A numeral brings its own `to_int`, which seldom needs reading digit by digit as well.
        for term in words.using("str.to_int") if state.progress == before else ():
            digits = words.length(term.args[0]) if words.number(term) >= 0 else 0
            for _ in range(min(digits, _MOST_DIGITS_AT_ONCE)):
                state.attach(term, *self._axioms.steps("string_unfolding", term))
                term = v("str.to_int", v.before(term.args[0], v("-", v.length(term.args[0]), 1)))
