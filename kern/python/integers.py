"""Python's operators on unbounded ints, as terms. The caller rules out zero divisors and negative counts."""

import re
from collections.abc import Callable
from functools import reduce
from math import inf

from kern.logic.numerals import is_oversized
from kern.logic.sorts import INT
from kern.logic.symbols import Function
from kern.logic.terms import Term
from kern.python.values import Values

# A shift by an unknown count is exact up to here. Beyond, its factor is only known to be larger.
EXACT_SHIFTS = 64
_LARGE_POWER = Function("2**", (INT,), INT)
# Under a mask that was shifted further, nothing is known of the result.
_OTHER_BITS = Function("&", (INT, INT), INT)
_MOST_MASKS = 128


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

    def common_bits(self, left: Term, right: Term) -> Term | None:
        """`left & right`, if one of them is a constant or a choice among constants, as `1 << n` is."""
        options = [(self._cases(mask), term) for term, mask in ((left, right), (right, left))]
        cases, term = min(options, key=lambda option: len(option[0]) or inf)
        if not cases:
            return None
        self._values.functions[_OTHER_BITS.name] = _OTHER_BITS
        *others, (_, result) = [
            (
                condition,
                self._terms.call(_OTHER_BITS, left, right) if mask is None else self._masked(term, mask),
            )
            for condition, mask in cases
        ]
        for condition, bits in others:
            result = self._values.choose(condition, bits, result)
        return result

    def _cases(self, term: Term) -> list[tuple[Term, int | None]]:
        """Each constant that `term` may be, and when; None for a long shift. Empty if it may be more."""
        values, pending = self._values, [(self._values.true, 1, term, 0)]
        cases: list[tuple[Term, int | None]] = []
        while pending:
            # Under `condition`, the whole is factor * part + offset.
            condition, factor, part, offset = pending.pop()
            if len(cases) > _MOST_MASKS:
                return []
            if part.op == "int":
                cases.append((condition, factor * part.params[0] + offset))
            elif part.params == (_LARGE_POWER,):
                cases.append((condition, None))
            elif part.op == "ite":
                test, then, otherwise = part.args
                pending.append((values.both(condition, -test), factor, otherwise, offset))
                pending.append((values.both(condition, test), factor, then, offset))
            elif part.op in ("+", "*") and any(arg.op == "int" for arg in part.args):
                rest, constant = sorted(part.args, key=lambda arg: arg.op == "int")
                scaled = factor * constant.params[0]
                pending.append(
                    (condition, factor, rest, offset + scaled)
                    if part.op == "+"
                    else (condition, scaled, rest, offset)
                )
            else:
                return []
        return cases

    def _masked(self, term: Term, mask: int) -> Term:
        if mask < 0:
            return self.subtract(term, self._masked(term, ~mask))
        fields = []
        for run in re.finditer("1+", f"{mask:b}"[::-1]):
            unit, size = self._values.integer(1 << run.start()), self._values.integer(1 << len(run[0]))
            fields.append(self.multiply(unit, self.modulo(self.floor_divide(term, unit), size)))
        return reduce(self.add, fields, self.zero)

    def shifted(self, scale: Callable[[Term], Term], count: Term) -> Term:
        """`scale(2 ** count)`."""
        values = self._values
        if count.op == "int":
            return scale(self.power(values.integer(2), max(0, count.params[0])))
        values.functions[_LARGE_POWER.name] = _LARGE_POWER
        excess = self.absolute(self._terms.call(_LARGE_POWER, count))
        result = scale(self.add(values.integer(2 << EXACT_SHIFTS), excess))
        for each in range(EXACT_SHIFTS, -1, -1):
            result = values.choose(
                values.at_most(count, values.integer(each)), scale(values.integer(1 << each)), result
            )
        return result
