"""The sum of the first items of a sequence: its recursive definition, and lemmas that follow by induction."""

from collections.abc import Callable
from typing import NamedTuple

from kern.il.formulas import Formulas
from kern.logic.terms import Term
from kern.logic.walk import subterms


class Series(NamedTuple):
    item: Callable[[Term], Term]  # At any index, even one that the sequence lacks.
    up_to: Callable[[Term], Term]


def step(f: Formulas, series: Series, index: Term) -> Term:
    return f.equal(series.up_to(f.add(index, f.one)), f.add(series.up_to(index), series.item(index)))


def is_never_negative(f: Formulas, series: Series, count: Term) -> Term:
    each = f.for_each_index(count, lambda i: f.at_most(f.zero, series.item(i)))
    return f.implies(each, f.at_most(f.zero, series.up_to(count)))


def is_at_most_the_count(f: Formulas, series: Series, count: Term) -> Term:
    each = f.for_each_index(count, lambda i: f.at_most(series.item(i), f.one))
    return f.implies(each, f.at_most(series.up_to(count), count))


def agree(f: Formulas, first: Series, second: Series, count: Term) -> Term:
    """So an `append` leaves the sum of the earlier items as it was."""
    each = f.for_each_index(count, lambda i: f.equal(first.item(i), second.item(i)))
    return f.implies(each, f.equal(first.up_to(count), second.up_to(count)))


def shifted_index(item: Term, index: Term) -> Term:
    """The index with what is added to it wherever it stands in the item, as in a slice."""
    place, terms = index, list(subterms(item))
    while True:
        match [each for each in terms if place in each.args]:
            case [parent] if parent.op == "+" and not parent.loose and _is_once_in(index, parent):
                place = parent
            case _:
                return place


def _is_once_in(index: Term, term: Term) -> bool:
    return sum(index in subterms(each) for each in term.args) == 1
