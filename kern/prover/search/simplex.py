"""Exact simplex over bounds on linear forms, after Dutertre and de Moura (2006)."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from kern.checker.polynomials import Bound, Monomial, Polynomial, common_divisor
from kern.logic.numerals import Rational, simplest
from kern.logic.terms import Term
from kern.prover.deadline import Deadline

Form = tuple[tuple[int, int], ...]  # Variables with coprime whole coefficients, the first positive.
_PIVOTS_BEFORE_BLANDS_RULE = 200
_EFFORT_FOR_A_PIVOT = 300


class Constraint(NamedTuple):
    """`bound` is what `literal` says, read backwards if `direction` is -1."""

    literal: Term
    direction: int
    bound: Bound


class _Limit(NamedTuple):
    value: Rational
    scale: Rational  # The constraint's unknowns are this many times the variable, up to sign.
    constraint: Constraint


Conflict = list[tuple[Rational, Constraint]]


def ratio(numerator: Rational, denominator: Rational) -> Rational:
    return (
        simplest(Fraction(numerator, denominator)) if denominator not in (1, -1) else numerator * denominator
    )


class Simplex:
    def __init__(self) -> None:
        self.variables: dict[Monomial, int] = {}
        self.values: list[Rational] = []
        self._slacks: dict[Form, int] = {}
        self._forms: dict[int, Form] = {}
        self._placed: dict[tuple[Term, int], tuple[int, Rational]] = {}
        self._rows: dict[int, dict[int, Rational]] = {}
        self._columns: dict[int, set[int]] = {}
        self._lower: dict[int, _Limit] = {}
        self._upper: dict[int, _Limit] = {}
        # A strict bound is kept this far away. It shrinks whenever that alone causes a conflict.
        self._margin = Fraction(1, 16)

    def value(self, polynomial: Polynomial) -> Rational:
        total: Rational = 0
        for monomial, coefficient in polynomial.items():
            total += coefficient * self.values[self._variable(monomial)] if monomial else coefficient
        return simplest(total)

    def tight(self) -> Iterable[tuple[bool, Form]]:
        """The forms that sit at a bound, each with whether both of its bounds are that one."""
        for variable in sorted(self._lower.keys() | self._upper.keys()):
            limits = (self._lower.get(variable), self._upper.get(variable))
            at = [limit is not None and limit.value == self.values[variable] for limit in limits]
            if any(at):
                yield all(at), self._forms.get(variable, ((variable, 1),))

    def check(self, constraints: list[Constraint], deadline: Deadline) -> Conflict | None:
        while conflict := self._impose(constraints) or self._repair(deadline):
            total = sum(weight * each.bound.constant for weight, each in conflict)
            if total >= 0:
                return conflict
            self._margin = self._margin**2
        return None

    def _variable(self, monomial: Monomial) -> int:
        if monomial not in self.variables:
            self.variables[monomial] = len(self.values)
            self._columns[len(self.values)] = set()
            self.values.append(0)
        return self.variables[monomial]

    def _place(self, constraint: Constraint) -> tuple[int, Rational]:
        """The variable that a constraint limits, and the multiple of it that its unknowns are."""
        key = constraint[:2]
        if key not in self._placed:
            unknowns = constraint.bound.unknowns
            entries = sorted((self._variable(monomial), c) for monomial, c in unknowns.items())
            scale = common_divisor(unknowns.values()) * (1 if entries[0][1] > 0 else -1)
            form = tuple((variable, int(c // scale)) for variable, c in entries)
            if len(form) > 1 and form not in self._slacks:
                self._slacks[form] = len(self.values)
                self._forms[len(self.values)] = form
                self.values.append(0)
            self._placed[key] = (self._slacks.get(form, form[0][0]), scale)
        return self._placed[key]

    def _impose(self, constraints: list[Constraint]) -> Conflict | None:
        self._lower, self._upper = {}, {}
        lower, upper = self._lower, self._upper
        for constraint in constraints:
            unknowns, constant, strict = constraint.bound
            if not unknowns:
                if constant > 0 or (strict and constant == 0):
                    return [(1, constraint)]
                continue
            variable, scale = self._place(constraint)
            value = ratio(-constant - self._margin if strict else -constant, scale)
            if scale > 0 and (variable not in upper or value < upper[variable].value):
                upper[variable] = _Limit(value, scale, constraint)
            elif scale < 0 and (variable not in lower or value > lower[variable].value):
                lower[variable] = _Limit(value, -scale, constraint)
            if variable in lower and variable in upper and lower[variable].value > upper[variable].value:
                return [
                    (ratio(1, each.scale), each.constraint) for each in (lower[variable], upper[variable])
                ]
        limited = lower.keys() | upper.keys()
        for variable in [v for v in self._rows if v in self._forms and v not in limited]:
            for other in self._rows.pop(variable):
                self._columns[other].discard(variable)
        for variable in limited:
            if variable not in self._rows and variable not in self._columns:
                self._add_row(variable)
        for variable in limited:
            if variable in self._columns and (limit := self._violated(variable)):
                self._move(variable, limit.value - self.values[variable])
        return None

    def _add_row(self, slack: int) -> None:
        self._rows[slack] = {}
        for variable, coefficient in self._forms[slack]:
            self._add_to_row(slack, coefficient, self._rows.get(variable) or {variable: 1})
        self.values[slack] = sum(c * self.values[variable] for variable, c in self._forms[slack])

    def _add_to_row(self, basic: int, factor: Rational, entries: dict[int, Rational]) -> None:
        row, columns = self._rows[basic], self._columns
        for variable, coefficient in entries.items():
            total = row.get(variable, 0) + factor * coefficient
            if total:
                row[variable] = total.numerator if total.denominator == 1 else total
                columns[variable].add(basic)
            else:
                del row[variable]
                columns[variable].discard(basic)

    def _violated(self, variable: int) -> _Limit | None:
        value = self.values[variable]
        if (limit := self._lower.get(variable)) and value < limit.value:
            return limit
        return limit if (limit := self._upper.get(variable)) and value > limit.value else None

    def _move(self, variable: int, change: Rational) -> None:
        values = self.values
        values[variable] = simplest(values[variable] + change)
        for basic in self._columns[variable]:
            values[basic] = simplest(values[basic] + self._rows[basic][variable] * change)

    def _repair(self, deadline: Deadline) -> Conflict | None:
        suspects, pivots = set(self._rows), 0
        while suspects:
            basic = min(suspects)
            suspects.remove(basic)
            limit = self._violated(basic) if basic in self._rows else None
            if limit is None:
                continue
            deadline.check(_EFFORT_FOR_A_PIVOT)
            row, rising = self._rows[basic], self.values[basic] < limit.value
            blockers = {v: (self._upper if (c > 0) == rising else self._lower).get(v) for v, c in row.items()}
            free = [
                v for v, blocker in blockers.items() if blocker is None or blocker.value != self.values[v]
            ]
            if not free:
                weighted = [
                    (1, limit),
                    *((max(row[v], -row[v]), each) for v, each in blockers.items() if each),
                ]
                return [(ratio(weight, each.scale), each.constraint) for weight, each in weighted]
            pivots += 1
            sparse = pivots < _PIVOTS_BEFORE_BLANDS_RULE
            entering = min(free, key=lambda v: (len(self._columns[v]), v)) if sparse else min(free)
            self._move(entering, ratio(limit.value - self.values[basic], row[entering]))
            suspects |= self._columns[entering]
            suspects.add(entering)
            self._pivot(basic, entering)
        return None

    def _pivot(self, leaving: int, entering: int) -> None:
        old = self._rows.pop(leaving)
        for variable in old:
            self._columns[variable].discard(leaving)
        pivot = old.pop(entering)
        solved = {variable: ratio(-c, pivot) for variable, c in old.items()} | {leaving: ratio(1, pivot)}
        self._columns[leaving] = set()
        for basic in self._columns.pop(entering):
            self._add_to_row(basic, self._rows[basic].pop(entering), solved)
        self._rows[entering] = {}
        self._add_to_row(entering, 1, solved)
