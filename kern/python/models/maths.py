"""`math`. Of the functions that the C library works out, only the range and the exceptions are known."""

import math
from fractions import Fraction
from typing import Any

from kern.python.models.floats import Float, as_float, infinity, is_finite, natively, not_a_number, power
from kern.python.models.primitives import (
    ABSENT,
    TooLarge,
    holds_only,
    index,
    is_constant,
    is_short,
    known,
    opaque,
    unsupported,
)

__all__ = [
    "acos",
    "asin",
    "atan",
    "atan2",
    "ceil",
    "comb",
    "cos",
    "degrees",
    "e",
    "exp",
    "fabs",
    "factorial",
    "floor",
    "gcd",
    "inf",
    "isclose",
    "isfinite",
    "isinf",
    "isnan",
    "isqrt",
    "lcm",
    "log",
    "log2",
    "log10",
    "nan",
    "perm",
    "pi",
    "pow",
    "prod",
    "radians",
    "sin",
    "sqrt",
    "tan",
    "tau",
    "trunc",
]

pi: Any = 3.141592653589793
e: Any = 2.718281828459045
tau: Any = 6.283185307179586
inf = infinity(False)
nan = not_a_number()
_LARGEST_ARGUMENT = 2**63 - 1  # Of `factorial`.


def isfinite(x: Any, /) -> bool:
    return is_finite(as_float(x))


def isinf(x: Any, /) -> bool:
    return as_float(x)._is_infinite


def isnan(x: Any, /) -> bool:
    return as_float(x)._is_nan


def fabs(x: Any, /) -> Float:
    return as_float(x).__abs__()


def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-09, abs_tol: Any = 0.0) -> Any:
    a, b, rel_tol, abs_tol = as_float(a), as_float(b), as_float(rel_tol), as_float(abs_tol)
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError
    if a == b or a._is_infinite or b._is_infinite:
        return a == b
    gap = fabs(b - a)
    return gap <= fabs(rel_tol * b) or gap <= fabs(rel_tol * a) or gap <= abs_tol


def floor(x: Any, /) -> Any:
    return index(x) if x is None or isinstance(x, int) else x.__floor__()


def ceil(x: Any, /) -> Any:
    return index(x) if x is None or isinstance(x, int) else x.__ceil__()


def trunc(x: Any, /) -> Any:
    return index(x) if x is None or isinstance(x, int) else x.__trunc__()


def pow(x: Any, y: Any, /) -> Float:
    return power(as_float(x), as_float(y), True)


def radians(x: Any, /) -> Any:
    return as_float(x) * as_float(pi / 180)


def degrees(x: Any, /) -> Any:
    return as_float(x) * as_float(180 / pi)


def sqrt(x: Any, /) -> Float:
    x = as_float(x)
    if x < 0:
        raise ValueError
    found = natively("sqrt", False, x)
    known(found._is_nan if x._is_nan else 1 <= found <= x if x >= 1 else x <= found <= 1)
    known(found._is_infinite == x._is_infinite and (found == 0) == (x == 0))
    return found


def exp(x: Any, /) -> Float:
    x = as_float(x)
    found = natively("exp", is_finite(x) and x > 709, x)
    known(found._is_nan if x._is_nan else found >= 1 if x >= 0 else 0 <= found <= 1)
    known(found._is_infinite == (x._is_infinite and x > 0) and (not x >= -700 or found > 0))
    return found


def _logarithm(name: str, x: Any) -> Float:
    if x <= 0:
        raise ValueError
    if isinstance(x, int) and x >= 2**1000:  # Python takes the logarithm of any int.
        return _of_huge(name, x)
    x = as_float(x)
    found = natively(name, False, x)
    known(found._is_nan == x._is_nan and found._is_infinite == x._is_infinite)
    known((found > 0) == (x > 1) and (found < 0) == (x < 1) and (not is_finite(x) or -1100 < found < 1100))
    return found


@opaque
def _huge_logarithm(name: str, x: int) -> Fraction:
    return Fraction(getattr(math, name)(max(x, 1)))


def _of_huge(name: str, x: int) -> Float:
    found = Float(_huge_logarithm(name, x), False, False, False)
    found._assume_valid()
    known(found > 300)
    return found


def log(x: Any, base: Any = ABSENT, /) -> Any:
    found = _logarithm("log", _real(x))
    return found if base is ABSENT else found / _logarithm("log", _real(base))


def log2(x: Any, /) -> Float:
    return _logarithm("log2", _real(x))


def log10(x: Any, /) -> Float:
    return _logarithm("log10", _real(x))


def _real(x: Any) -> Any:
    return x if isinstance(x, Float) else index(x)


def _periodic(name: str, x: Any) -> Float:
    x = as_float(x)
    if x._is_infinite:
        raise ValueError
    found = natively(name, False, x)
    known(found._is_nan == x._is_nan and not found._is_infinite and (name == "tan" or abs(found._value) <= 1))
    return found


def sin(x: Any, /) -> Float:
    return _periodic("sin", x)


def cos(x: Any, /) -> Float:
    return _periodic("cos", x)


def tan(x: Any, /) -> Float:
    return _periodic("tan", x)


def _angle(name: str, *operands: Float) -> Float:
    found = natively(name, False, *operands)
    known(found._is_nan == any(each._is_nan for each in operands))
    known(not found._is_infinite and abs(found._value) < 4)
    return found


def asin(x: Any, /) -> Float:
    if fabs(x) > 1:
        raise ValueError
    return _angle("asin", as_float(x))


def acos(x: Any, /) -> Float:
    if fabs(x) > 1:
        raise ValueError
    return _angle("acos", as_float(x))


def atan(x: Any, /) -> Float:
    return _angle("atan", as_float(x))


def atan2(y: Any, x: Any, /) -> Float:
    return _angle("atan2", as_float(y), as_float(x))


@opaque
def _of_integers(name: str, numbers: Any) -> int:
    if name in ("factorial", "comb", "perm") and not 0 <= min(numbers) <= max(numbers) <= 1000:
        raise TooLarge
    return int(getattr(math, name)(*map(abs, numbers)))


def gcd(*numbers: Any) -> int:
    found = 0
    for each in numbers:
        a, b = found, abs(index(each))
        found = b if is_constant(a) and a == 0 else _of_integers("gcd", (a, b))
        known(found == a + b if a == 0 or b == 0 else 1 <= found <= a and found <= b)
        known(found == 0 or (a % found == 0 and b % found == 0))
    return found


def lcm(*numbers: Any) -> int:
    found = 1
    for each in numbers:
        a, b = found, abs(index(each))
        found = _of_integers("lcm", (a, b))
        known(found == 0 if a == 0 or b == 0 else found >= a and found >= b and found % a == found % b == 0)
    return found


def isqrt(n: Any, /) -> int:
    if index(n) < 0:
        raise ValueError
    found = _of_integers("isqrt", (index(n),))
    known(0 <= found <= n and found * found <= n < (found + 1) * (found + 1))
    return found


def factorial(n: Any, /) -> int:
    n = index(n)
    if n > _LARGEST_ARGUMENT:
        raise OverflowError
    if n < 0:
        raise ValueError
    found = _of_integers("factorial", (n,))
    known(
        found >= 1
        and found >= n
        and (found == 1 if n <= 1 else found == n * _of_integers("factorial", (n - 1,)))
    )
    return found


def _choices(name: str, n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError
    if k > n:
        return 0
    if (k if name == "perm" or k < n - k else n - k) > _LARGEST_ARGUMENT:
        raise OverflowError
    found = _of_integers(name, (n, k))
    known(found >= 1 and (k != 0 or found == 1) and (k != 1 or found == n))
    return found


def comb(n: Any, k: Any, /) -> int:
    return _choices("comb", index(n), index(k))


def perm(n: Any, k: Any = None, /) -> int:
    return factorial(n) if k is None else _choices("perm", index(n), index(k))


def prod(items: Any, /, *, start: Any = 1) -> Any:
    values = tuple(items)
    if is_short(values):
        for each in values:
            start = start * each
        return start
    if not holds_only((start, *values), int):
        unsupported(", a product of unknown length, of other things than ints")
    found = _product(values)
    known((found == 0) == (0 in values) and (any(each < 0 for each in values) or found >= 0))
    return start * found if values else start


@opaque
def _product(values: Any) -> int:
    return int(math.prod(values))
