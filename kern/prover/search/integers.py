"""Choosing the whole-numbered form on which to split a fractional solution."""

from collections.abc import Iterator
from fractions import Fraction
from math import floor

from kern.checker.polynomials import Polynomial, common_divisor
from kern.logic.numerals import Rational
from kern.logic.sorts import INT
from kern.prover.search.simplex import Form, Simplex

Row = dict[int, Rational]
_LARGEST_USEFUL_GROWTH = 1 << 20


def split_form(simplex: Simplex, relevant: set[int], use_bounds: bool) -> Polynomial | None:
    """A form over Int unknowns whose value is fractional, or None if the solution is whole.

    The equations that hold, and with `use_bounds` the bounds that are met, fix some whole forms.
    Splitting on one of those cuts off their whole face and not just one point ("Cuts from
    proofs", Dillig, Dillig and Aiken, 2009).
    """
    monomials = {
        v: m for m, v in simplex.variables.items() if v in relevant and all(f.sort is INT for f in m)
    }
    values = {variable: simplex.values[variable] for variable in monomials}
    fractional = [variable for variable, value in values.items() if value.denominator != 1]
    if not fractional:
        return None
    tight = sorted(simplex.tight(), key=lambda each: (not each[0], len(each[1])))
    rows = list(_without_reals([form for fixed, form in tight if fixed or use_bounds], set(monomials)))
    largest = max((abs(c.numerator) for row in rows for c in row.values()), default=1)
    # A basis of the whole forms, in terms of which the rows are kept.
    basis: dict[int, Row] = {variable: {variable: 1} for variable in monomials}
    chosen = None
    for place, row in enumerate(rows):
        while len(row) > 1:
            pivot = min(row, key=lambda variable: abs(row[variable].numerator))
            for variable in [each for each in row if each != pivot]:
                quotient = floor(Fraction(row[variable], row[pivot]) + Fraction(1, 2))
                _add(basis[pivot], quotient, basis[variable])
                values[pivot] += quotient * values[variable]
                for other in rows[place:]:
                    if pivot in other:
                        _add(other, -quotient, {variable: other[pivot]})
        for fixed in list(row):
            if values[fixed].denominator != 1:
                chosen = fixed
            for other in rows[place:]:
                other.pop(fixed, None)
        if chosen is not None:
            break
    if chosen is None:
        loose = [variable for variable, value in values.items() if value.denominator != 1]
        chosen = min(loose, key=lambda variable: sum(abs(c.numerator) for c in basis[variable].values()))
    if (
        use_bounds
        and max(abs(c.numerator) for c in basis[chosen].values()) > largest * _LARGEST_USEFUL_GROWTH
    ):
        return {monomials[fractional[0]]: 1}
    return {monomials[variable]: coefficient for variable, coefficient in basis[chosen].items()}


def _add(row: Row, factor: Rational, other: Row) -> None:
    for variable, coefficient in other.items():
        row[variable] = row.get(variable, 0) + factor * coefficient
        if not row[variable]:
            del row[variable]


def _without_reals(forms: list[Form], whole: set[int]) -> Iterator[Row]:
    solved: dict[int, Row] = {}
    for form in forms:
        row: Row = dict(form)
        for variable, equation in solved.items():
            if variable in row:
                _add(row, -Fraction(row[variable], equation[variable]), equation)
        real = next((variable for variable in row if variable not in whole), None)
        if real is not None:
            solved[real] = row
        elif row:
            divisor = common_divisor(row.values())
            yield {variable: coefficient // divisor for variable, coefficient in row.items()}
