"""Python's operators on unbounded ints, as terms. The caller rules out zero divisors and negative counts."""

import re
from collections.abc import Callable
from functools import reduce
from math import inf

from kern.il.formulas import Formulas, whole
from kern.logic.sorts import INT
from kern.logic.terms import Term

# A shift by an unknown count is exact up to here. Beyond, its factor is only known to be larger.
EXACT_SHIFTS = 64
_LONGEST_KNOWN_SHIFT = 2**16
_MOST_MASKS = 128


def absolute(f: Formulas, term: Term) -> Term:
    return f.choose(f.at_most(f.terms.number(0, term.sort), term), term, f.negate(term))


def floor_divide(f: Formulas, left: Term, right: Term) -> Term:
    """SMT-LIB's `div` rounds down only for a positive divisor, and a // b is -a // -b."""
    return f.choose(f.less(f.zero, right), f.div(left, right), f.div(f.negate(left), f.negate(right)))


def modulo(f: Formulas, left: Term, right: Term) -> Term:
    turned = f.negate(f.mod(f.negate(left), f.negate(right)))
    return f.choose(f.less(f.zero, right), f.mod(left, right), turned)


def power(f: Formulas, base: Term, exponent: int) -> Term:
    if exponent <= 1:
        return base if exponent else f.terms.number(1, base.sort)
    half = power(f, base, exponent // 2)
    square = f.multiply(half, half)
    return f.multiply(square, base) if exponent % 2 else square


def shifted(f: Formulas, scale: Callable[[Term], Term], count: Term) -> Term:
    """`scale(2 ** count)`."""
    if (known := whole(count)) is not None and known <= _LONGEST_KNOWN_SHIFT:
        return scale(power(f, f.integer(2), max(0, known)))
    result = scale(f.add(f.integer(2 << EXACT_SHIFTS), absolute(f, _long_shift(f, count))))
    for each in range(EXACT_SHIFTS, -1, -1):
        result = f.choose(f.at_most(count, f.integer(each)), scale(f.integer(1 << each)), result)
    return result


def _long_shift(f: Formulas, count: Term) -> Term:
    return f.apply("long shift", "2**", [count], INT)


def common_bits(f: Formulas, left: Term, right: Term) -> Term | None:
    """`left & right`, if one of them is a constant or a choice among constants, as `1 << n` is."""
    options = [(_cases(f, mask), term) for term, mask in ((left, right), (right, left))]
    cases, term = min(options, key=lambda option: len(option[0]) or inf)
    if not cases:
        return None
    # Under a mask that was shifted further, nothing is known of the result.
    other_bits = f.apply("other bits", "&", [left, right], INT)
    *others, (_, result) = [
        (when, other_bits if mask is None else _masked(f, term, mask)) for when, mask in cases
    ]
    for condition, bits in others:
        result = f.choose(condition, bits, result)
    return result


def _cases(f: Formulas, term: Term) -> list[tuple[Term, int | None]]:
    """Each constant that `term` may be, and when; None for a long shift. Empty if it may be more."""
    pending, long_shift = [(f.true, 1, term, 0)], _long_shift(f, f.zero).params
    cases: list[tuple[Term, int | None]] = []
    while pending:
        # Under `condition`, the whole is factor * part + offset.
        condition, factor, part, offset = pending.pop()
        if len(cases) > _MOST_MASKS:
            return []
        if part.op == "int":
            cases.append((condition, factor * part.params[0] + offset))
        elif part.params == long_shift:
            cases.append((condition, None))
        elif part.op == "ite":
            test, then, otherwise = part.args
            pending.append((f.both(condition, -test), factor, otherwise, offset))
            pending.append((f.both(condition, test), factor, then, offset))
        elif part.op in ("+", "*") and any(arg.op == "int" for arg in part.args):
            rest, number = sorted(part.args, key=lambda arg: arg.op == "int")
            scaled = factor * number.params[0]
            pending.append(
                (condition, factor, rest, offset + scaled)
                if part.op == "+"
                else (condition, scaled, rest, offset)
            )
        else:
            return []
    return cases


def _masked(f: Formulas, term: Term, mask: int) -> Term:
    if mask < 0:
        return f.subtract(term, _masked(f, term, ~mask))
    fields = []
    for run in re.finditer("1+", f"{mask:b}"[::-1]):
        unit, size = f.integer(1 << run.start()), f.integer(1 << len(run[0]))
        fields.append(f.multiply(unit, f.mod(f.div(term, unit), size)))
    return reduce(f.add, fields, f.zero)


def unit_of(term: Term) -> int:
    """A power of two that is seen to divide it."""
    factor = (whole(term.args[0]) or 1) if term.op == "*" else 1
    return factor & -factor
