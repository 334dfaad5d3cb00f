"""Python's operators on unbounded ints, as terms. The caller rules out zero divisors and negative counts."""

import re
from collections.abc import Callable
from functools import cached_property, reduce

from kern.logic.numerals import is_oversized
from kern.logic.sorts import INT
from kern.logic.symbols import Function
from kern.logic.terms import Term
from kern.pysource.values import Values

# A shift by an unknown count is exact up to here. Beyond, its factor is only known to be larger.
EXACT_SHIFTS = 64


class Integers:
    def __init__(self, values: Values) -> None:
        self._values = values
        self._terms = values.terms
        self.zero, self.one = values.integer(0), values.integer(1)

    def _apply(self, op: str, compute: Callable[[int, int], int], left: Term, right: Term) -> Term:
        if left.op == right.op == "int" and (right is not self.zero or op in "+*"):
            folded = compute(left.params[0], right.params[0])
            if not is_oversized(folded):
                return self._values.integer(folded)
        return self._terms.apply(op, left, right)

    def add(self, left: Term, right: Term) -> Term:
        return self._apply("+", int.__add__, left, right)

    def multiply(self, left: Term, right: Term) -> Term:
        return self._apply("*", int.__mul__, left, right)

    def negate(self, term: Term) -> Term:
        return self.multiply(self._values.integer(-1), term)

    def subtract(self, left: Term, right: Term) -> Term:
        return self.add(left, self.negate(right))

    def absolute(self, term: Term) -> Term:
        return self._values.choose(self._values.at_most(self.zero, term), term, self.negate(term))

    def floor_divide(self, left: Term, right: Term) -> Term:
        """SMT-LIB's `div` rounds down only for a positive divisor, and a // b is -a // -b."""
        plain, turned = (
            self._apply("div", int.__floordiv__, *pair) for pair in self._both_signs(left, right)
        )
        return self._values.choose(self._values.less(self.zero, right), plain, turned)

    def modulo(self, left: Term, right: Term) -> Term:
        plain, turned = (self._apply("mod", int.__mod__, *pair) for pair in self._both_signs(left, right))
        return self._values.choose(self._values.less(self.zero, right), plain, self.negate(turned))

    def _both_signs(self, left: Term, right: Term) -> list[tuple[Term, Term]]:
        return [(left, right), (self.negate(left), self.negate(right))]

    def power(self, base: Term, exponent: int) -> Term:
        if not exponent:
            return self.one
        half = self.power(base, exponent // 2)
        square = base if exponent == 1 else self.multiply(half, half)
        return self.multiply(square, base) if exponent % 2 and exponent > 1 else square

    def masked(self, term: Term, mask: int) -> Term:
        """`term & mask`."""
        if mask < 0:
            return self.subtract(term, self.masked(term, ~mask))
        fields = []
        for run in re.finditer("1+", f"{mask:b}"[::-1]):
            unit, size = self._values.integer(1 << run.start()), self._values.integer(1 << len(run[0]))
            fields.append(self.multiply(unit, self.modulo(self.floor_divide(term, unit), size)))
        return reduce(self.add, fields, self.zero)

    @cached_property
    def _large_power(self) -> Function:
        return self._values.symbol("2**", (INT,), INT)

    def shifted(self, scale: Callable[[Term], Term], count: Term) -> Term:
        """`scale(2 ** count)`."""
        values = self._values
        if count.op == "int":
            return scale(self.power(values.integer(2), max(0, count.params[0])))
        excess = self.absolute(self._terms.call(self._large_power, count))
        result = scale(self.add(values.integer(2 << EXACT_SHIFTS), excess))
        for each in range(EXACT_SHIFTS, -1, -1):
            result = values.choose(
                values.at_most(count, values.integer(each)), scale(values.integer(1 << each)), result
            )
        return result
