"""Letters for the words that have memberships, and lemmas where none fit."""

from collections.abc import Hashable, Iterator
from contextlib import suppress

from kern.checker.models.operations import Undetermined
from kern.logic.operators import MAX_CODE_POINT
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.prover.search.strings.cells import LONGEST_SPELT, Cells
from kern.prover.search.strings.languages import Fact, Languages

_FURTHEST_FROM_THE_END = 8  # An automaton that looks n letters back has 2^n states.


def split_joins(languages: Languages) -> None:
    """Where words that suit the parts do not suit the whole, asks what each part does to its automaton."""
    words, automata, v = languages.words, languages.automata, languages.words.v
    bounds = languages.bounds([each for each in languages.roots if each in languages.facts], languages.facts)
    samples: dict[Term, list[int]] = {}
    for leader, bound in bounds.items():
        if words.length(leader) > LONGEST_SPELT:
            continue
        for join, _ in bound.joins:
            if not all(words.leader(part) in samples for part in join.args):
                continue
            parts = [samples[words.leader(part)] for part in join.args]
            whole = [code for part in parts for code in part]
            for fact in bound.facts:
                stated = fact.regex.args[0] if fact.regex.op == "re.comp" else fact.regex
                is_restated = v("str.in_re", fact.word, stated) in words.axioms.restated
                if stated.op == "str.to_re" or is_restated:
                    continue
                if not automata.after(automata.start(fact.regex), whole).nullable:
                    before: list[int] = []
                    for part, sample in zip(join.args, parts, strict=True):
                        is_open = words.leader(part) not in words.literals
                        if is_open and (regex := automata.leading(stated, before, sample)):
                            words.state.consider(v("str.in_re", part, regex))
                        before += sample
                    return
            samples.setdefault(leader, whole)
        found = samples.get(leader) or automata.word(bound.regex, [None] * words.length(leader))
        if found is not None:
            samples[leader] = found


def choose_letters(languages: Languages, cells: Cells) -> None:
    """Fills in `cells.guesses`, or adds lemmas."""
    v = languages.words.v
    for leader, facts in languages.facts.items():
        spelt = cells.spelt(leader)
        if spelt is None:
            continue
        word, regex = facts[0].word, v("re.inter", *(fact.regex for fact in facts))
        pattern = [_code(value) for value in spelt]
        with suppress(Undetermined):
            if (found := languages.automata.word(regex, pattern)) is None:
                _refute_letters(languages, cells, word, regex, pattern)
                continue
            for position, code in enumerate(found):
                blank = cells.blank((leader, position))
                if blank and cells.guesses.setdefault(blank, code) != code:
                    cells.read(word, position)  # The same item twice, which the automaton does not see.


def _code(value: Hashable) -> int | None:
    return value if isinstance(value, int) else None


def _refute_letters(
    languages: Languages, cells: Cells, word: Term, regex: Term, pattern: list[int | None]
) -> None:
    leader, size = languages.words.leader(word), len(pattern)
    for position in range(size):
        code, pattern[position] = pattern[position], None
        if code is not None and languages.automata.word(regex, pattern) is not None:
            pattern[position] = code
    letters = {position: (code, code) for position, code in enumerate(pattern) if code is not None}
    indices = {position: cells.read(word, position) for position in letters}
    if any(cells.blank((leader, position)) for position in letters):
        return  # A guess is to blame. Now that it is read, the next model gives it a value.

    def facts(case: int, has_length: bool) -> list[Fact]:
        made = [
            languages.by_rule(
                "letter_class", word, indices[at], numbers=(case, (0, at, size - 1 - at)[case], *span)
            )
            for at, span in letters.items()
        ]
        sides = (0, 1) if has_length else ()
        return made + [languages.by_rule("length_class", word, numbers=(side, size, 0)) for side in sides]

    def suffices(form: tuple[int, bool]) -> bool:
        return languages.is_empty(languages.words.v("re.inter", regex, *(f.regex for f in facts(*form))))

    is_near_the_end = size - min(letters, default=size) <= _FURTHEST_FROM_THE_END
    forms = [
        *([(0, False)] if len(letters) < 3 else []),
        (1, False),
        *([(2, False)] if is_near_the_end else []),
    ]
    form = next(filter(suffices, forms), (1, True))
    borders = sorted(set(_borders(regex)))
    for position in letters:
        for is_upward in (False, True):
            low, high = letters[position]
            wider = (
                [(low, b - 1) for b in borders if b > high]
                if is_upward
                else [(b, high) for b in borders[::-1] if b <= low]
            )
            fits, fails = 0, len(wider)  # The first always fits: no expression tells its letters apart.
            while fails - fits > 1:
                letters[position] = wider[middle := (fits + fails) // 2]
                fits, fails = (middle, fails) if suffices(form) else (fits, middle)
            letters[position] = wider[fits]
    joins = set(languages.words.joins.get(leader, ()))
    languages.explain(leader, languages.facts | {leader: [*facts(*form), *languages.facts[leader]]}, joins)


def _borders(regex: Term) -> Iterator[int]:
    """Code points at which some literal of `regex` begins or ends to match."""
    yield from (0, MAX_CODE_POINT + 1)
    for term in subterms(regex):
        for letter in term.params[0] if term.op == "string" else ():
            yield from (ord(letter), ord(letter) + 1)
