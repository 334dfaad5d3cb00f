"""Z3's Gomory cuts. Each follows from one case split, which Z3 does not name but its weights give away.

With slacks s >= 0 and weights g, the cut is sum(g * s) >= 1. For some share a between 0 and 1, and some
group of the slacks, a * sum(g * s) less the group's part of that sum has whole coefficients. That is the
form to split on.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import compress, islice, product
from math import ceil, floor, gcd, prod

from kern.checker.polynomials import Polynomial, combine, common_divisor
from kern.checker.rules.arithmetic import bound_of, is_bound
from kern.logic.numerals import Rational, simplest
from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.prover.builder import Builder
from kern.prover.search.linear import polynomial_term, sort_for

_MOST_GROUPS, _MOST_SHARES = 64, 4


def splits(builder: Builder, bounds: Sequence[Term], weights: Sequence[Rational]) -> Iterator[Term]:
    """Bounds on whole forms that are fractional where all of `bounds` are just met."""
    if len(bounds) != len(weights) or not all(map(is_bound, bounds)):
        return
    slacks = []
    for weight, literal in zip(weights, bounds, strict=True):
        unknowns, constant, _ = bound_of(builder.context, literal, literal.op == "=" and weight > 0)
        slacks.append((max(weight, -weight), unknowns | {(): constant}))
    cut = combine(slacks)
    for group in islice(_groups([weight.denominator for weight in weights]), _MOST_GROUPS):
        part = combine(compress(slacks, group))
        for share in _shares(cut, part):
            form = {monomial: simplest(c) for monomial, c in combine([(share, cut), (-1, part)]).items()}
            constant = form.pop((), 0)
            if form and constant.denominator != 1 and sort_for(form) is INT:
                below = builder.terms.number(floor(-constant), INT)
                yield builder.terms.at_most(polynomial_term(builder.terms, form, INT), below)


def _groups(denominators: list[int]) -> Iterator[Sequence[bool]]:
    """Which slacks may form the group. Their weights' denominators are mostly coprime to the others'."""
    classes: list[int] = []
    for number in sorted(set(denominators) - {1}):
        joined = number * prod(each for each in classes if gcd(each, number) > 1)
        classes = [*(each for each in classes if gcd(each, number) == 1), joined]
    for chosen in product(*((1, each) for each in classes[1:])):
        yield [gcd(number, prod(chosen)) > 1 for number in denominators]
    yield from product((False, True), repeat=len(denominators))


def _shares(cut: Polynomial, part: Polynomial) -> list[Fraction]:
    """The only shares for which `share * cut - part` can have whole coefficients."""
    if not (unknowns := [monomial for monomial in cut if monomial]):
        return []
    scale = common_divisor(cut[monomial] for monomial in unknowns)
    # Euclid's algorithm on the coefficients of the cut, with the same steps done to those of the part.
    kept: tuple[Rational, Rational] = (0, 0)
    for monomial in unknowns:
        other = (cut[monomial] // scale, part.get(monomial, 0))
        while other[0]:
            quotient = kept[0] // other[0]
            kept, other = other, (kept[0] - quotient * other[0], kept[1] - quotient * other[1])
    least = kept[0] * kept[1] % 1 or 1
    return [Fraction(least + more) / scale for more in range(min(_MOST_SHARES, ceil(scale - least)))]
