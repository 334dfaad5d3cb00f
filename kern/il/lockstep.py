"""The conditions under which two programs on the same inputs go round their loops together, and end alike.

Loops are paired in the order in which they begin. If each pair's links hold when both begin, and after each
round that both make, and neither program goes round without the other, then the new one ends wherever the old
one does, with the links holding at the last visit to each head.
"""

from collections.abc import Sequence
from typing import NamedTuple

from kern.il.conditions import Conditions
from kern.il.formulas import Formulas
from kern.logic.terms import Term


class Link(NamedTuple):
    """A guess at what holds of both states at the heads of a pair of loops, in three states."""

    loop: int
    at_first: Term
    at_head: Term
    after_round: Term


class Run(NamedTuple):
    conditions: Conditions
    ends: Term


class Case(NamedTuple):
    assertions: tuple[Term, ...]  # They must have no model.
    broken: dict[int, Term]  # When each link, by its place, is to blame.


def cases(f: Formulas, old: Run, new: Run, links: Sequence[Link], faults: Sequence[Term]) -> list[Case]:
    """`faults` are the ways in which runs that both end may differ. The last case is about those."""
    first, second = (sorted(each.conditions.rounds, key=lambda e: e.rank) for each in (old, new))
    pairs = list(zip(first, second, strict=False))
    known: list[Term] = []
    found, kept = [], dict[int, Term]()
    for loop, (a, b) in enumerate(pairs):
        own = {place: each for place, each in enumerate(links) if each.loop == loop}
        entered = f.both(a.entered, b.entered)
        found.append(_case(f, known, {n: f.both(entered, -each.at_first) for n, each in own.items()}))
        known.append(f.implies(entered, f.both(*(each.at_head for each in own.values()))))
        kept |= {n: f.both(a.repeats, b.repeats, -each.after_round) for n, each in own.items()}
    found.append(_case(f, known, kept))
    # Every run comes to just one of these places, unless it breaks an assertion.
    places = [[run.ends, *(each.repeats for each in rounds)] for run, rounds in ((old, first), (new, second))]
    apart = [
        f.both(a, f.either(*(b for m, b in enumerate(places[1]) if m != n))) for n, a in enumerate(places[0])
    ]
    violations = [each.condition for run in (old, new) for each in run.conditions.violations]
    last = Case((*known, f.either(*apart, *violations, *faults)), {})
    return [*(each for each in found if each.assertions[-1] is not f.false), last]


def _case(f: Formulas, known: list[Term], broken: dict[int, Term]) -> Case:
    return Case((*known, f.either(*broken.values())), broken)
