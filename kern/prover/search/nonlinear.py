"""Products in a search. Each lemma multiplies two bounds that the model meets into one that it breaks."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, combinations, islice
from math import ceil, floor, prod

from kern.checker.polynomials import Bound, Monomial, Polynomial, combine, times
from kern.logic.numerals import Rational, simplest
from kern.logic.sorts import INT, REAL
from kern.logic.terms import Term
from kern.logic.walk import postorder
from kern.prover.builder import Step
from kern.prover.search.arithmetic import Arithmetic
from kern.prover.search.linear import polynomial_term, sort_for
from kern.prover.search.state import State

Factor = tuple[Polynomial, bool]  # At least zero, or above it if strict.
_LEMMAS_PER_MODEL = 60
_MAX_PAIRS = 40_000
_MAX_COFACTORS = 8
_MAX_QUADRATIC = 60


def multiply(left: Polynomial, right: Polynomial) -> Polynomial:
    return combine((c, {times(a, b): d for b, d in right.items()}) for a, c in left.items())


class Products:
    def __init__(self, state: State, arithmetic: Arithmetic) -> None:
        self._state = state
        self._arithmetic = arithmetic
        self._value = arithmetic.simplex.value
        self._rounds = 0
        # The monomials and the bounds of the first model: the problem's own, before any lemma's.
        self._given: set[Monomial] = set()
        self._first: list[Polynomial] = []

    def check(self) -> None:
        state = self._state
        stated = [m for each in self._arithmetic.constraints for m in each.bound.unknowns]
        monomials = list(postorder(stated, lambda m: _factorings(m)[0] if len(m) > 1 else ()))
        wrong = [m for m in monomials if self._value({m: 1}) != prod(self._value({(f,): 1}) for f in m)]
        if not wrong:
            return
        if not self._given:
            self._given = set(monomials)
            self._first = [_as_factor(each.bound)[0] for each in self._arithmetic.constraints]
        self._rounds += 1
        before = state.progress
        for pairs in (
            chain(self._squares(), self._signs(wrong)),
            self._cofactors(),
            self._magnitudes(wrong),
            self._bound_products(set(monomials)),
            self._orders(wrong),
        ):
            if state.progress == before:
                self._add_broken(pairs)
        if state.progress == before or self._rounds % 8 == 0:
            self._add_broken(self._tangents(wrong))

    def _add_broken(self, pairs: Iterator[tuple[Factor, Factor]]) -> None:
        state = self._state
        limit = state.progress + _LEMMAS_PER_MODEL
        for (left, left_strict), (right, right_strict) in pairs:
            state.deadline.check()
            strict = left_strict and right_strict
            value = self._value(multiply(left, right))
            if value < 0 or (strict and value == 0):
                state.add(
                    self._square(left) if value < 0 and left == right else self._product(left, right, strict)
                )
                if state.progress >= limit:
                    return

    def _product(self, left: Polynomial, right: Polynomial, strict: bool) -> Step:
        sort = INT if sort_for(left) is sort_for(right) is INT else REAL
        factors = (polynomial_term(self._state.terms, each, sort) for each in (left, right))
        return self._state.builder.axiom("product", *factors, numbers=(int(strict),))

    def _square(self, root: Polynomial) -> Step | None:
        """Never negative, whichever sign its root has."""
        builder, opposite = self._state.builder, combine([(-1, root)])
        above, below = self._product(root, root, False), self._product(opposite, opposite, False)
        signs = builder.axiom("farkas", above.clause[0], below.clause[0], numbers=(1, 1))
        same = builder.axiom("farkas", -above.clause[2], below.clause[2], numbers=(1, 1))
        return builder.derive(above.clause[2:], [above, signs, below, same])

    def _sides(self, polynomial: Polynomial) -> list[Factor]:
        """`polynomial` or its negation, whichever is at least zero in the model: both if it is zero."""
        value = self._value(polynomial)
        return [(combine([(sign, polynomial)]), value != 0) for sign in (1, -1) if sign * value >= 0]

    def _around(self, left: Polynomial, right: Polynomial) -> Iterator[tuple[Factor, Factor]]:
        return ((a, b) for a in self._sides(left) for b in self._sides(right))

    def _signs(self, wrong: list[Monomial]) -> Iterator[tuple[Factor, Factor]]:
        for monomial in wrong:
            left, right = _factorings(monomial)[0]
            yield from self._around({left: 1}, {right: 1})

    def _squares(self) -> Iterator[tuple[Factor, Factor]]:
        """The squares that come of completing the square in a quadratic bound."""
        for polynomial in self._first:
            for root in _completed_squares(polynomial):
                yield (root, False), (root, False)

    def _cofactors(self) -> Iterator[tuple[Factor, Factor]]:
        """In b * k + r with k whole, k is zero or the product is at least b: how quotients are told apart."""
        by_factor: dict[Monomial, dict[frozenset[tuple[Monomial, Rational]], Polynomial]] = {}
        for polynomial in self._first:
            for factor in dict.fromkeys(f for m in polynomial if len(m) > 1 for f in m):
                cofactor = {_without(m, factor): c for m, c in polynomial.items() if factor in m}
                if sort_for(cofactor) is INT:
                    by_factor.setdefault((factor,), {})[frozenset(cofactor.items())] = cofactor
        for monomial, found in by_factor.items():
            cofactors = list(found.values())[:_MAX_COFACTORS]
            for whole in [*cofactors, *(combine([(1, a), (1, b)]) for a, b in combinations(cofactors, 2))]:
                for offset in (1, 0, -1) if whole.keys() - {()} else ():
                    yield from self._around(combine([(1, whole), (offset, {(): 1})]), {monomial: 1})

    def _orders(self, wrong: list[Monomial]) -> Iterator[tuple[Factor, Factor]]:
        """Two products are ordered as their factors are."""
        products = sorted((m for m in self._given if len(m) > 1), key=lambda m: [factor.id for factor in m])
        for first, second in islice(((a, b) for a in wrong for b in products if a != b), _MAX_PAIRS // 100):
            (a, b), others = _factorings(first)[0], _factorings(second)[0]
            for c, d in (others, others[::-1]):
                yield from self._around(combine([(1, {a: 1}), (-1, {c: 1})]), {b: 1})
                yield from self._around({c: 1}, combine([(1, {b: 1}), (-1, {d: 1})]))

    def _magnitudes(self, wrong: list[Monomial]) -> Iterator[tuple[Factor, Factor]]:
        """A factor between -1 and 1 shrinks a product, and any other grows it."""
        for monomial in wrong:
            left, right = _factorings(monomial)[0]
            for unit in (1, -1):
                if left == right:
                    yield from self._around({left: 1, (): unit}, {left: 1, (): unit})
                yield from self._around({left: 1, (): unit}, {right: 1})
                yield from self._around({left: 1}, {right: 1, (): unit})

    def _tangents(self, wrong: list[Monomial]) -> Iterator[tuple[Factor, Factor]]:
        """Planes near the model's point, at the simplest numbers that still cut it off."""
        for monomial in wrong:
            for left, right in _factorings(monomial)[:1]:
                before = self._state.progress
                for denominator in (1, 4, 64, 4096, 0):
                    for a in _near(self._value({left: 1}), denominator):
                        for b in _near(self._value({right: 1}), denominator):
                            yield from self._around(
                                combine([(1, {left: 1, (): -a})]), combine([(1, {right: 1, (): -b})])
                            )
                    if self._state.progress > before:
                        break

    def _bound_products(self, present: set[Monomial]) -> Iterator[tuple[Factor, Factor]]:
        """Products of asserted bounds, those first that bring in the fewest new monomials."""
        bounds = [_as_factor(each.bound) for each in self._arithmetic.constraints if each.bound.unknowns]
        divisors = {part for m in self._given for pair in _factorings(m) for part in pair}
        bounds += [
            side
            for part in sorted(divisors, key=lambda m: [f.id for f in m])
            for side in self._sides({part: 1})
        ]
        bounds = list({(frozenset(p.items()), strict): (p, strict) for p, strict in bounds}.values())
        degree = max(map(len, self._given)) + self._rounds // 12
        partners: dict[Monomial, list[int]] = {}
        for place, (polynomial, _) in enumerate(bounds):
            for monomial in polynomial:
                partners.setdefault(monomial, []).append(place)
        pairs = {
            (min(i, j), max(i, j))
            for monomial in present
            for left, right in _factorings(monomial)
            for i in partners.get(left, ())
            for j in partners.get(right, ())
        }
        ranked = []
        for i, j in sorted(pairs)[:_MAX_PAIRS]:
            self._state.deadline.check()
            made = {times(a, b) for a in bounds[i][0] for b in bounds[j][0]}
            if max(map(len, made)) <= degree:
                ranked.append((sum(len(m) > 1 and m not in present for m in made), len(made), i, j))
        before = self._state.progress
        for new, _, i, j in sorted(ranked):
            if new and self._state.progress > before + 8:
                return
            yield bounds[i], bounds[j]


def _without(monomial: Monomial, factor: Term) -> Monomial:
    place = monomial.index(factor)
    return monomial[:place] + monomial[place + 1 :]


def _completed_squares(polynomial: Polynomial) -> Iterator[Polynomial]:
    if not 1 < len(polynomial) <= _MAX_QUADRATIC or max(map(len, polynomial)) != 2:
        return
    while square := next((m for m in polynomial if len(m) == 2 and m[0] is m[1]), None):
        weight, unknown = Fraction(polynomial[square]), square[0]
        root = {_without(m, unknown): simplest(c / weight / 2) for m, c in polynomial.items() if unknown in m}
        root[(unknown,)] = 1
        yield root
        polynomial = combine([(1, polynomial), (-weight, multiply(root, root))])


def _as_factor(bound: Bound) -> Factor:
    return combine([(-1, bound.unknowns), (-bound.constant, {(): 1})]), bound.strict


def _factorings(monomial: Monomial) -> list[tuple[Monomial, Monomial]]:
    """Some ways to write a product as two: each factor against the rest, and a square as its root twice."""
    found = {(monomial[i : i + 1], monomial[:i] + monomial[i + 1 :]): None for i in range(len(monomial))}
    if monomial[::2] == monomial[1::2]:
        found = {(monomial[::2], monomial[::2]): None} | found
    for i in range(len(monomial) - 1 if len(monomial) > 2 else 0):
        if monomial[i] is monomial[i + 1]:
            found[monomial[i : i + 2], monomial[:i] + monomial[i + 2 :]] = None
    return [pair for pair in found if pair[1]]


def _near(value: Rational, denominator: int) -> list[Rational]:
    if not denominator:
        return [value]
    return [
        simplest(Fraction(n, denominator)) for n in {floor(value * denominator), ceil(value * denominator)}
    ]
