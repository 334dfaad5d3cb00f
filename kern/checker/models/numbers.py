"""What the operators on integers, reals and bit-vectors compute."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import reduce

from kern.checker.integers import euclidean_divmod, twos_complement
from kern.checker.models.operations import OPERATIONS, Operation, Unspecified, Value, operation, too_large
from kern.logic.numerals import is_oversized
from kern.logic.terms import Term


def signed(value: int, width: int) -> int:
    """A bit pattern read in two's complement."""
    return twos_complement(value, 1 << width)


def _bounded(number: Value) -> Value:
    """Algebraic numbers bound themselves."""
    if isinstance(number, int | Fraction) and is_oversized(number):
        raise too_large()
    return number


@operation("/")
def _divide(term: Term, dividend: Value, divisor: Value) -> Value:
    if divisor == 0:
        raise Unspecified("division by zero")
    return _bounded(Fraction(1) * dividend / divisor)


@operation("div")
@operation("mod")
def _divide_whole(term: Term, dividend: int, divisor: int) -> int:
    if divisor == 0:
        raise Unspecified("division by zero")
    quotient, remainder = euclidean_divmod(dividend, divisor)
    return quotient if term.op == "div" else remainder


@operation("concat")
def _concat(term: Term, *words: int) -> int:
    result = 0
    for arg, word in zip(term.args, words, strict=True):
        result = result << arg.sort.width | word
    return result


def _wrapped(compute: Operation) -> Operation:
    return lambda term, *values: compute(term, *values) % (1 << term.sort.width)


def _folded(join: Callable[[int, int], int]) -> Operation:
    return lambda term, *words: reduce(lambda a, b: join(a, b) % (1 << term.sort.width), words)


def _signed_argument(term: Term, value: int) -> int:
    return signed(value, term.args[0].sort.width)


OPERATIONS.update(
    {
        "int": lambda t: t.params[0],
        "real": lambda t: t.params[0],
        "+": lambda t, *values: reduce(lambda a, b: _bounded(a + b), values),
        "*": lambda t, *values: reduce(lambda a, b: _bounded(a * b), values),
        "<=": lambda t, a, b: a <= b,
        "to_real": lambda t, a: a,
        "to_int": lambda t, a: math.floor(a),
        "bv": lambda t: t.params[0],
        "bit": lambda t, a: a >> t.params[0] & 1 == 1,
        "extract": _wrapped(lambda t, a: a >> t.params[1]),
        "sign_extend": _wrapped(_signed_argument),
        "bvnot": _wrapped(lambda t, a: ~a),
        "bvneg": _wrapped(lambda t, a: -a),
        "bvand": _folded(operator.and_),
        "bvor": _folded(operator.or_),
        "bvxor": _folded(operator.xor),
        "bvadd": _folded(operator.add),
        "bvsub": _folded(operator.sub),
        "bvmul": _folded(operator.mul),
        "bvudiv": _wrapped(lambda t, a, b: a // b if b else -1),
        "bvurem": lambda t, a, b: a % b if b else a,
        "bvshl": _wrapped(lambda t, a, b: a << min(b, t.sort.width)),
        "bvlshr": lambda t, a, b: a >> min(b, t.sort.width),
        "bvashr": _wrapped(lambda t, a, b: _signed_argument(t, a) >> min(b, t.sort.width)),
        "bvule": lambda t, a, b: a <= b,
        "bvsle": lambda t, a, b: _signed_argument(t, a) <= _signed_argument(t, b),
        "ubv_to_int": lambda t, a: a,
        "int_to_bv": _wrapped(lambda t, a: a),
    }
)
