"""Polynomial normal forms: exact over Int and Real, and modulo 2^width over bit-vectors."""

from collections.abc import Iterable
from fractions import Fraction
from math import gcd, lcm, prod
from operator import attrgetter
from typing import NamedTuple

from kern.checker.integers import round_up
from kern.logic.numerals import Rational, is_oversized, simplest
from kern.logic.sorts import INT
from kern.logic.terms import Term, Terms
from kern.logic.walk import Recursion, postorder, run

# The factors of a product, in the order of their ids. The empty one stands for 1.
Monomial = tuple[Term, ...]
Polynomial = dict[Monomial, Rational]  # No coefficient is zero. Never changed once built.

# A product that would grow past these stays a single unknown, which is sound.
_MAX_MONOMIALS, _MAX_DEGREE = 20_000, 256
_NUMBERS = ("int", "real", "bv")


class Bound(NamedTuple):
    """`unknowns + constant` is at most zero, or below zero if strict."""

    unknowns: Polynomial
    constant: Rational
    strict: bool


def combine(parts: Iterable[tuple[Rational, Polynomial]], modulus: int = 0) -> Polynomial:
    total: Polynomial = {}
    for factor, polynomial in parts:
        for monomial, coefficient in polynomial.items():
            total[monomial] = total.get(monomial, 0) + factor * coefficient
    if modulus:
        return {monomial: c % modulus for monomial, c in total.items() if c % modulus}
    return {monomial: c for monomial, c in total.items() if c}


def times(left: Monomial, right: Monomial) -> Monomial:
    return tuple(sorted(left + right, key=attrgetter("id")))


def modulus_of(term: Term) -> int:
    return 1 << term.sort.width if term.sort.kind == "BitVec" else 0


def common_divisor(coefficients: Iterable[Rational]) -> Rational:
    """The greatest number of which each coefficient is a whole multiple."""
    numerator, denominator = 0, 1
    for coefficient in coefficients:
        numerator = gcd(numerator, coefficient.numerator)
        denominator = lcm(denominator, coefficient.denominator)
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def round_bound(step: Rational, constant: Rational, strict: bool) -> Rational:
    """The greatest `c` for which `x + constant <= 0` (or `< 0`) gives `x + c <= 0` on multiples of `step`."""
    numerator, denominator = constant.numerator * step.denominator, constant.denominator * step.numerator
    return round_up(numerator, denominator, strict) * step


def _weighted_parts(term: Term) -> list[tuple[Rational, Term | None]] | None:
    """`term` as a weighted sum of other terms (None stands for 1), if it is one."""
    args = term.args
    match term.op:
        case "int" | "real" | "bv":
            return [(term.params[0], None)]
        case "+" | "bvadd" | "to_real":
            return [(1, arg) for arg in args]
        case "*" | "bvmul":
            others = [arg for arg in args if arg.op not in _NUMBERS]
            if len(others) <= 1:
                factor = prod(arg.params[0] for arg in args if arg.op in _NUMBERS)
                return [(factor, others[0] if others else None)]
        case "/" if args[1].op == "real" and args[1].params[0]:
            return [(simplest(1 / Fraction(args[1].params[0])), args[0])]
        case "bvsub":
            return [(1, args[0]), (-1, args[1])]
        case "bvneg":
            return [(-1, args[0])]
        case "bvnot":
            return [(-1, args[0]), (-1, None)]
        case "bvshl" if args[1].op == "bv":
            return [(1 << min(args[1].params[0], term.sort.width), args[0])]
        case "concat" if len(args) == 2 and args[0].op == "extract" and args[1].op == "bv":
            # The low bits of a word, moved to its top.
            word = args[0].args[0]
            if args[0].params[1] == 0 and word.sort is term.sort:
                return [(1 << args[1].sort.width, word), (args[1].params[0], None)]
    return None


class Polynomials:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._forms: dict[Term, Polynomial] = {}
        self._bounds: dict[tuple[Term, Term, bool], Bound] = {}

    def of(self, term: Term) -> Polynomial:
        known = self._forms.get(term)
        return run(self._normalise(term)) if known is None else known

    def difference(self, left: Term, right: Term) -> Polynomial:
        return combine([(1, self.of(left)), (-1, self.of(right))], modulus_of(left))

    def bound(self, low: Term, high: Term, strict: bool) -> Bound:
        """What `low <= high` (or `<`) says, rounded if every unknown in it is an Int."""
        key = (low, high, strict)
        if key not in self._bounds:
            unknowns = self.difference(low, high)
            constant = unknowns.pop((), 0)
            if unknowns and all(factor.sort is INT for monomial in unknowns for factor in monomial):
                constant, strict = round_bound(common_divisor(unknowns.values()), constant, strict), False
            self._bounds[key] = Bound(unknowns, constant, strict)
        return self._bounds[key]

    def _normalise(self, root: Term) -> Recursion[Polynomial]:
        # Weights flow down from the root, so that a long sum costs its length and not the square of it.
        sums: dict[Term, list[tuple[Rational, Term | None]] | None] = {}

        def summands(term: Term) -> list[Term]:
            parts = sums[term] = None if term in self._forms else _weighted_parts(term)
            return [part for _, part in parts or () if part is not None]

        modulus = modulus_of(root)
        weights: dict[Term | None, Rational] = {root: 1}
        leaves: list[tuple[Rational, Polynomial]] = []
        for term in reversed(list(postorder([root], summands))):
            weight = weights.pop(term)
            weight = weight % modulus if modulus else weight
            if parts := sums[term]:
                for factor, part in parts:
                    weights[part] = weights.get(part, 0) + weight * factor
                continue
            if term not in self._forms:
                factors = self._factors(term)
                self._forms[term] = (yield self._multiply(term, factors)) if factors else {(term,): 1}
            leaves.append((weight, self._forms[term]))
        form = self._forms[root] = combine([*leaves, (weights.get(None, 0), {(): 1})], modulus)
        return form

    def _factors(self, term: Term) -> tuple[Term, ...]:
        """None unless it is a product. A shift to the left is one, by the same shift of 1."""
        if term.op != "bvshl":
            return term.args if term.op in ("*", "bvmul") else ()
        word, amount = term.args
        one = self._terms.bit_vector(1, term.sort.width)
        return () if word is one else (word, self._terms.apply("bvshl", one, amount))

    def _multiply(self, term: Term, factors: tuple[Term, ...]) -> Recursion[Polynomial]:
        product: Polynomial = {(): 1}
        for arg in factors:
            factor = yield self._normalise(arg)
            degree = max(map(len, product), default=0) + max(map(len, factor), default=0)
            if len(product) * len(factor) > _MAX_MONOMIALS or degree > _MAX_DEGREE:
                return {(term,): 1}
            rows = [
                (c, {times(left, right): d for right, d in factor.items()}) for left, c in product.items()
            ]
            product = combine(rows, modulus_of(term))
            if any(map(is_oversized, product.values())):
                return {(term,): 1}
        return product
