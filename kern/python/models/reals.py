"""Products and quotients of real numbers, with facts that spare most proofs the nonlinear term."""

from fractions import Fraction

from kern.python.models.primitives import known

_PERCENT = 100


def real_product(a: Fraction, b: Fraction) -> Fraction:
    found = a * b
    known((found == 0) == (a == 0 or b == 0) and (found > 0) == ((a > 0 and b > 0) or (a < 0 and b < 0)))
    known((abs(b) > 1 or abs(found) <= abs(a)) and (abs(b) < 1 or abs(found) >= abs(a)))
    known((abs(a) > 1 or abs(found) <= abs(b)) and (abs(a) < 1 or abs(found) >= abs(b)))
    known(
        (abs(b) > _PERCENT or abs(found) <= _PERCENT * abs(a))
        and (abs(a) > _PERCENT or abs(found) <= _PERCENT * abs(b))
    )
    return found


def real_quotient(a: Fraction, b: Fraction) -> Fraction:
    found = a / b
    known((found == 0) == (a == 0) and (found > 0) == ((a > 0 and b > 0) or (a < 0 and b < 0)))
    known((abs(found) <= 1) == (abs(a) <= abs(b)) and (abs(found) >= 1) == (abs(a) >= abs(b)))
    known((abs(b) < 1 or abs(found) <= abs(a)) and (abs(b) > 1 or abs(found) >= abs(a)))
    return found
