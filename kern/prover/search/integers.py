"""Choosing the whole-numbered form on which to split a fractional solution."""

from collections.abc import Iterator
from fractions import Fraction
from math import floor

from kern.checker.polynomials import Polynomial, common_divisor
from kern.logic.numerals import Rational
from kern.logic.sorts import INT
from kern.logic.terms import Term, Terms
from kern.prover.search.linear import polynomial_term
from kern.prover.search.simplex import Form, Simplex

Row = dict[int, Rational]
_LARGEST_USEFUL_GROWTH = 1 << 20


def split_bound(terms: Terms, simplex: Simplex, relevant: set[int], use_bounds: bool) -> Term | None:
    """A bound such that neither it nor its denial allows the solution, or None if the solution is whole."""
    if not (form := split_form(simplex, relevant, use_bounds)):
        return None
    below = terms.number(floor(simplex.value(form)), INT)
    return terms.at_most(polynomial_term(terms, form, INT), below)


def split_form(simplex: Simplex, relevant: set[int], use_bounds: bool) -> Polynomial | None:
    """A form over Int unknowns whose value is fractional, or None if the solution is whole.

    The equations that hold, and with `use_bounds` the bounds that are met, fix some whole forms.
    Splitting on one of those cuts off their whole face and not just one point ("Cuts from
    proofs", Dillig, Dillig and Aiken, 2009).
    """
    monomials = {
        v: m for m, v in simplex.variables.items() if v in relevant and all(f.sort is INT for f in m)
    }
    fractional = [variable for variable in monomials if simplex.values[variable].denominator != 1]
    if not fractional:
        return None
    tight = sorted(simplex.tight(), key=lambda each: not each[0])
    lattice = _Lattice({variable: simplex.values[variable] for variable in monomials})
    equations = list(_without_reals([form for is_fixed, form in tight if is_fixed], set(monomials)))
    rows = list(_without_reals([form for _, form in tight], set(monomials)))
    largest = max((abs(c.numerator) for row in rows for c in row.values()), default=1)
    form = lattice.fix(rows, len(equations)) or lattice.rounded(rows)
    if not form and use_bounds:
        form = lattice.fix(rows, len(rows))
        if form and max(abs(c.numerator) for c in form.values()) > largest * _LARGEST_USEFUL_GROWTH:
            form = {fractional[0]: 1}
    return {monomials[variable]: c for variable, c in (form or lattice.simplest_fractional()).items()}


class _Lattice:
    """A basis of the whole forms, changed so that each row in turn fixes one member of it."""

    def __init__(self, values: dict[int, Rational]) -> None:
        self._values = values
        self._basis: dict[int, Row] = {variable: {variable: 1} for variable in values}

    def fix(self, rows: list[Row], count: int) -> Row | None:
        """Uses up the first `count` rows, unless one fixes a form at a fraction. Rewrites the others."""
        for place, row in enumerate(rows[:count]):
            while len(row) > 1:
                pivot = min(row, key=lambda variable: abs(row[variable].numerator))
                holders = [other for other in rows[place:] if pivot in other]
                for variable in [each for each in row if each != pivot]:
                    quotient = floor(Fraction(row[variable], row[pivot]) + Fraction(1, 2))
                    if quotient:
                        _add(self._basis[pivot], quotient, self._basis[variable])
                        self._values[pivot] += quotient * self._values[variable]
                        for other in holders:
                            _add(other, -quotient, {variable: other[pivot]})
            for fixed in list(row):
                if self._values[fixed].denominator != 1:
                    return self._basis[fixed]
                for other in rows[place:]:
                    other.pop(fixed, None)
        return None

    def rounded(self, rows: list[Row]) -> Row | None:
        """A bound that, given the rows used up, can be rounded further."""
        for row in filter(None, rows):
            divisor = common_divisor(row.values())
            if sum(c // divisor * self._values[variable] for variable, c in row.items()).denominator != 1:
                form: Row = {}
                for variable, coefficient in row.items():
                    _add(form, coefficient // divisor, self._basis[variable])
                return form
        return None

    def simplest_fractional(self) -> Row:
        forms = [self._basis[variable] for variable, value in self._values.items() if value.denominator != 1]
        return min(forms, key=lambda form: sum(abs(c.numerator) for c in form.values()))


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
