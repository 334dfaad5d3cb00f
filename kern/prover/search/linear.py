"""Between literals, polynomials and Farkas steps."""

from collections.abc import Iterable

from kern.checker.polynomials import Monomial, Polynomial, common_divisor
from kern.checker.rules.arithmetic import bound_of
from kern.logic.derived import build
from kern.logic.numerals import Rational
from kern.logic.sorts import INT, REAL, Sort
from kern.logic.terms import Term, Terms
from kern.prover.builder import Builder, Step
from kern.prover.search.simplex import Conflict, Constraint


def constraints_of(builder: Builder, literals: Iterable[Term]) -> list[Constraint]:
    """An equation gives two."""
    return [
        Constraint(literal, direction, bound_of(builder.context, literal, direction < 0))
        for literal in literals
        for direction in ((1, -1) if literal.op == "=" else (1,))
    ]


def farkas_step(builder: Builder, conflict: Conflict) -> Step:
    scale = common_divisor(weight for weight, _ in conflict)
    numbers = tuple(int(weight // scale) * each.direction for weight, each in conflict)
    return builder.axiom("farkas", *(each.literal for _, each in conflict), numbers=numbers)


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
