"""Strings and sequences."""

from collections.abc import Callable

from kern.checker import string_axioms
from kern.checker.rejection import require
from kern.checker.rules.registry import Clause, Context, Numbers, choice, rule
from kern.checker.string_axioms import Clauses, Vocabulary
from kern.logic.sorts import INT
from kern.logic.terms import Term

# A few dozen nested concatenations can each double a word.
MAX_PIECES = 1_000_000


def chosen(
    context: Context, table: Callable[[Vocabulary, Term], Clauses], term: Term, case: Numbers
) -> Clause:
    clauses = table(Vocabulary(context.terms), term)
    return clauses[choice(case, len(clauses))]


@rule
def string_definition(context: Context, term: Term, *, numbers: Numbers) -> Clause:
    """One defining clause of an operator on strings or sequences."""
    return chosen(context, string_axioms.definition, term, numbers)


@rule
def string_unfolding(context: Context, term: Term, *, numbers: Numbers) -> Clause:
    """One clause of an operator's recursion, or the word around a substring."""
    return chosen(context, string_axioms.unfolding, term, numbers)


@rule
def shared_item(context: Context, term: Term, inside: Term, outside: Term, *, numbers: Numbers) -> Clause:
    """0 <= j < |part|, i = offset + j  entail  part[j] = whole[i].

    `term` is the whole and the number picks its part, or `term` is a substring and so itself the part.
    """
    v = Vocabulary(context.terms)
    require(term.op in ("str.++", "str.substr", "str.at"), "this is not a concatenation or a substring")
    place = choice(numbers, len(term.args) if term.op == "str.++" else 1)
    if term.op == "str.++":
        part, whole, offsets = term.args[place], term, list(map(v.length, term.args[:place]))
    else:
        part, whole, offsets = term, term.args[0], [term.args[1]]
    given = [v("<=", 0, inside), v("<", inside, v.length(part)), v("=", outside, v("+", *offsets, inside))]
    return (*(-each for each in given), v("=", v.item(part, inside), v.item(whole, outside)))


@rule
def first_occurrence(context: Context, term: Term, index: Term) -> Clause:
    """0 <= start <= i <= |s|, t occurs in s at i  entail  0 <= indexof(s, t, start) <= i."""
    require(term.op == "str.indexof", "this is not an indexof")
    v, (word, pattern, start) = Vocabulary(context.terms), term.args
    there = v("=", v("str.substr", word, index, v.length(pattern)), pattern)
    return (-v("<=", 0, start, index, v.length(word)), -there, v("<=", 0, term, index))


@rule
def string_extensionality(context: Context, left: Term, right: Term) -> Clause:
    """|a| = |b|, forall i. 0 <= i < |a| => a[i] = b[i]  entail  a = b."""
    v, index = Vocabulary(context.terms), context.terms.bound(0, INT)
    same = v("=", v.item(left, index), v.item(right, index))
    agree = v("or", v("<", index, 0), v("<=", v.length(left), index), same)
    return (-v("=", v.length(left), v.length(right)), -v.terms.forall([INT], agree), v("=", left, right))


def pieces_of(word: Term) -> list[Term | str]:
    """The letters of its literals, and its other parts, in order."""
    pieces: list[Term | str] = []
    pending, visits = [word], 0
    while pending:
        term, visits = pending.pop(), visits + 1
        require(visits + len(pieces) <= MAX_PIECES, "a word has too many pieces")
        if term.op == "str.++":
            pending += reversed(term.args)
        elif term.op != "seq.empty":
            pieces += term.params[0] if term.op == "string" else [term]
    return pieces


@rule
def regrouping(context: Context, left: Term, right: Term) -> Clause:
    """Concatenations of the same pieces in the same order are equal."""
    equation = context.terms.equal(left, right)
    require(pieces_of(left) == pieces_of(right), "the pieces differ")
    return (equation,)


@rule
def cancellation(context: Context, left: Term, right: Term, *, numbers: Numbers) -> Clause:
    """a ++ b = c ++ d, |a| = |c|  entail  a = c,  and  b = d."""
    is_pair = all(side.op == "str.++" and len(side.args) == 2 for side in (left, right))
    require(is_pair, "a side is not a concatenation of two")
    v, place = Vocabulary(context.terms), choice(numbers, 2)
    aligned = v("=", v.length(left.args[0]), v.length(right.args[0]))
    return (-v("=", left, right), -aligned, v("=", left.args[place], right.args[place]))
