"""Equal words have each letter equally often. That settles equations which no bound on lengths would."""

from collections import Counter
from itertools import combinations, groupby

from kern.checker.rejection import Rejected
from kern.checker.rules.strings import pieces_of
from kern.logic.sorts import STRING, Sort
from kern.logic.terms import Term
from kern.prover.search.strings.words import Lemma, Words

Pieces = list[Term | str]
_MOST_COUNTS, _MOST_SIDES = 60, 6


def check_balance(words: Words) -> None:
    """Looks for two sides that begin or end with the same unknowns and as many letters, but other ones."""
    for joins in words.joins.values():
        for left, right in combinations(joins[:_MOST_SIDES], 2):
            try:
                sides = [pieces_of(left), pieces_of(right)]
            except Rejected:
                continue
            words.state.deadline.check(4 * sum(map(len, sides)))
            for way in (1, -1):
                if found := _unbalanced(*(side[::way] for side in sides)):
                    size, letter = found
                    _count_ends(words, [left, right], sides, way * size, letter)
                    break


def _unbalanced(left: Pieces, right: Pieces) -> tuple[int, Term | str] | None:
    """How many pieces to take from each, and a letter of which they then have different numbers."""
    surplus: Counter[Term | str] = Counter()
    for size, pair in enumerate(zip(left, right, strict=False), 1):
        for piece, change in zip(pair, (1, -1), strict=True):
            surplus[piece] += change
            if not surplus[piece]:
                del surplus[piece]
        if surplus and all(isinstance(piece, str) or piece.op == "seq.unit" for piece in surplus):
            return size, next(iter(surplus))
    return None


def _count_ends(words: Words, joins: list[Term], sides: list[Pieces], cut: int, letter: Term | str) -> None:
    v, lemma, place = words.v, Lemma(words), int(cut < 0)
    halves = [
        v("str.++", *(_joined(words, half, joins[0].sort) for half in (side[:cut], side[cut:])))
        for side in sides
    ]
    lemma.use("regrouping", halves[0], joins[0])
    lemma.equate(*joins)
    lemma.use("regrouping", joins[1], halves[1])
    lemma.use("transitivity", halves[0], *joins, halves[1])
    _, unaligned, same = lemma.use("cancellation", *halves, numbers=(place,)).clause
    words.state.add(lemma.step(unaligned, same))
    _count(words, same, letter)


def _joined(words: Words, pieces: Pieces, sort: Sort) -> Term:
    v, parts = words.v, list[Term]()
    for is_text, group in groupby(pieces, lambda piece: isinstance(piece, str)):
        run = list(group)
        parts += [v.text("".join(map(str, run)))] if is_text else [p for p in run if isinstance(p, Term)]
    if parts:
        return v("str.++", *parts)
    return v.text("") if sort is STRING else v.terms.make("seq.empty", (), sort.args)


def _count(words: Words, equation: Term, letter: Term | str) -> None:
    (left, right), wanted = equation.args, words.v.text(letter) if isinstance(letter, str) else letter
    if left is not right:
        count = words.builder.terms.apply("str.count", left, wanted)
        words.state.attach(equation, words.builder.axiom("congruence", count, right, wanted))


def count_letters(words: Words) -> None:
    """Counts every letter on both sides of every equation, if that is not too much."""
    equations = [each for each in words.state.literals if each.op == "=" and each.args[0].sort is STRING]
    parts = [words.literals.get(words.leader(part)) for join in words.using("str.++") for part in join.args]
    letters = sorted({letter for text in parts if text for letter in text.params[0]})
    if len(letters) * len(equations) <= _MOST_COUNTS:
        for equation in equations:
            for letter in letters:
                _count(words, equation, letter)
