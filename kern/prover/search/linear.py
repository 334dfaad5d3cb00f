"""Between literals, polynomials and Farkas steps."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from kern.checker.polynomials import Monomial, Polynomial, combine, common_divisor
from kern.checker.rejection import Rejected
from kern.checker.rules.arithmetic import bound_of
from kern.logic.derived import build
from kern.logic.numerals import Rational, simplest
from kern.logic.sorts import INT, REAL, Sort
from kern.logic.terms import Term, Terms
from kern.prover.builder import Builder, Step
from kern.prover.search.simplex import Conflict, Constraint, ratio

_SHORTEST_CHAIN = 8


def constraints_of(builder: Builder, literals: Iterable[Term]) -> list[Constraint]:
    """A constraint for each inequality, and two for an equation."""
    return [
        Constraint(literal, direction, bound_of(builder.context, literal, direction < 0))
        for literal in literals
        for direction in ((1, -1) if literal.op == "=" else (1,))
    ]


def farkas_step(builder: Builder, conflict: Conflict) -> Step:
    scale = common_divisor(weight for weight, _ in conflict)
    numbers = tuple(int(weight // scale) * each.direction for weight, each in conflict)
    return builder.axiom("farkas", *(each.literal for _, each in conflict), numbers=numbers)


def by_cancelling(builder: Builder, literals: list[Term]) -> Step | None:
    """Adds to a running sum whichever inequality cancels one of its unknowns. That closes any plain cycle."""
    bounds = [(each, bound_of(builder.context, each, False)) for each in literals if each.op != "="]
    if not bounds:
        return None
    first, (unknowns, _, _) = bounds.pop()
    weights: dict[Term, Rational] = {first: 1}
    total = dict(unknowns)
    while total:
        monomial, coefficient = next(iter(total.items()))
        place = next(
            (i for i, (_, e) in enumerate(bounds) if e.unknowns.get(monomial, 0) * coefficient < 0), -1
        )
        if place < 0:
            return None
        literal, (unknowns, _, _) = bounds.pop(place)
        weights[literal] = weight = ratio(-coefficient, unknowns[monomial])
        for monomial, each in unknowns.items():
            if added := total.pop(monomial, 0) + weight * each:
                total[monomial] = added
    try:
        return builder.axiom("farkas", *weights, numbers=tuple(weights.values()))
    except Rejected:
        return None


def sort_for(polynomial: Polynomial) -> Sort:
    whole = all(c.denominator == 1 and all(f.sort is INT for f in m) for m, c in polynomial.items())
    return INT if whole else REAL


def monomial_term(terms: Terms, monomial: Monomial, sort: Sort, coefficient: Rational = 1) -> Term:
    factors = [build(terms, "to_real", [factor]) if sort is REAL else factor for factor in monomial]
    if coefficient != 1 or not factors:
        factors.insert(0, terms.number(coefficient, sort))
    return build(terms, "*", factors)


def polynomial_term(terms: Terms, polynomial: Polynomial, sort: Sort) -> Term:
    summands = [monomial_term(terms, monomial, sort, c) for monomial, c in polynomial.items()]
    return build(terms, "+", summands or [terms.number(0, sort)])


def partial_sums(builder: Builder, conflict: Conflict) -> Iterator[Step]:
    """A long cycle of differences as short lemmas, each from one partial sum to the next.

    Cycles that share a stretch then share its lemmas, where otherwise each would be learned apart.
    """
    if len(conflict) < _SHORTEST_CHAIN or any(len(each.bound.unknowns) != 2 for _, each in conflict):
        return
    rest = sorted(conflict, key=lambda pair: sorted(monomial[0].id for monomial in pair[1].bound.unknowns))
    weight, total = rest.pop(0)
    start = min(total.bound.unknowns, key=lambda monomial: monomial[0].id)
    while len(rest) > 1:
        ends = [monomial for monomial in total.bound.unknowns if monomial != start]
        link = next((pair for pair in rest if ends and ends[0] in pair[1].bound.unknowns), None)
        if link is None:
            return
        rest.remove(link)
        parts = [(weight, total), link]
        scale = common_divisor(combine((w, each.bound.unknowns) for w, each in parts).values()) or 1
        parts = [(simplest(Fraction(w) / scale), each) for w, each in parts]
        literal = _sum_of(builder.terms, parts)
        weight, (total, denied) = scale, constraints_of(builder, [literal, -literal])
        yield farkas_step(builder, [*parts, (1, denied)])
    yield farkas_step(builder, [(weight, total), *rest])


def _sum_of(terms: Terms, parts: Conflict) -> Term:
    """The same sum is always the same literal."""
    form = combine((weight, each.bound.unknowns) for weight, each in parts)
    limit = -sum(weight * each.bound.constant for weight, each in parts)
    sort = sort_for(form | {(): limit})
    ordered = {monomial: form[monomial] for monomial in sorted(form, key=lambda monomial: monomial[0].id)}
    compare = terms.less if any(each.bound.strict for _, each in parts) else terms.at_most
    return compare(polynomial_term(terms, ordered, sort), terms.number(limit, sort))
