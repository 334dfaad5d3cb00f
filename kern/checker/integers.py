"""Arithmetic on whole numbers that rules and values rest on. Each contract allows exactly one result."""


# @kern:requires divisor != 0
# @kern:ensures dividend == divisor * result[0] + result[1]
# @kern:ensures 0 <= result[1] < abs(divisor)
def euclidean_divmod(dividend: int, divisor: int) -> tuple[int, int]:
    """SMT-LIB's `div` and `mod`."""
    quotient, remainder = divmod(dividend, abs(divisor))
    return quotient if divisor > 0 else -quotient, remainder


# @kern:requires denominator > 0
# @kern:ensures not strict or (result - 1) * denominator <= numerator < result * denominator
# @kern:ensures strict or (result - 1) * denominator < numerator <= result * denominator
def round_up(numerator: int, denominator: int, strict: bool) -> int:
    """The least whole number that is at least the fraction, or above it if `strict`."""
    return numerator // denominator + 1 if strict else -(-numerator // denominator)


# @kern:requires 0 <= pattern < modulus
# @kern:ensures result in (pattern, pattern - modulus)
# @kern:ensures -modulus <= 2 * result < modulus
def twos_complement(pattern: int, modulus: int) -> int:
    """A bit pattern as a signed number. Given 2^width in place of the width, the proof covers every width."""
    return pattern if 2 * pattern < modulus else pattern - modulus
