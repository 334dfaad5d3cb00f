"""Values as a programmer reads them."""

from collections.abc import Iterable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction

from kern.checker.models.algebraic import Algebraic
from kern.checker.models.floats import Float
from kern.checker.models.numbers import signed
from kern.checker.models.operations import Undetermined, Value
from kern.logic.numerals import Rational, show_rational
from kern.logic.sorts import DATATYPE, DECLARED, Sort
from kern.smtlib.printer import show_string

# Shared parts can make a value exponentially longer than its model.
LONGEST_VALUE = 200_000
Piece = str | tuple[Value, Sort]


def show_value(value: Value, sort: Sort) -> str:
    return _joined([(value, sort)])


def show_table(
    rows: dict[tuple[Value, ...], Value], domain: tuple[Sort, ...], result: Sort, otherwise: str
) -> str:
    pieces: list[Piece] = ["{"]
    for args, value in _in_order(rows.items()):
        listed = _separated(zip(args, domain, strict=True))
        pieces += [*(["(", *listed, ")"] if len(args) > 1 else listed), " -> ", (value, result), ", "]
    return _joined([*pieces, f"else {otherwise}}}"])


def _in_order(rows: Iterable[tuple[Value, Value]]) -> list[tuple[Value, Value]]:
    try:
        return sorted(rows, key=lambda row: row[0])
    except TypeError:  # Arrays and records have no order.
        return list(rows)


def _separated(values: Iterable[tuple[Value, Sort]]) -> list[Piece]:
    return [piece for each in values for piece in (", ", each)][1:]


def _joined(pieces: list[Piece]) -> str:
    pending, written, length = pieces[::-1], [], 0
    while pending and length < LONGEST_VALUE:
        piece = pending.pop()
        if isinstance(piece, str):
            written.append(piece)
            length += len(piece)
        else:
            pending += reversed(_pieces(*piece))
    return "".join(written) + (" ..." if pending else "")


def _pieces(value: Value, sort: Sort) -> list[Piece]:
    if sort.kind == DATATYPE:
        fields = _separated(zip(value.fields, value.constructor.fields, strict=True))
        return [value.constructor.name, *(["(", *fields, ")"] if fields else [])]
    if sort.kind == "Seq":
        return ["[", *_separated((item, sort.args[0]) for item in value), "]"]
    if sort.kind == "Array":
        pieces: list[Piece] = ["["]
        for index, element in _in_order(value.entries().items()):
            if element != value.default:
                pieces += [(index, sort.args[0]), " -> ", (element, sort.args[1]), ", "]
        return [*pieces, "else ", (value.default, sort.args[1]), "]"]
    return [_scalar(value, sort)]


def _scalar(value: Value, sort: Sort) -> str:
    match sort.kind:
        case "Bool":
            return "true" if value else "false"
        case "Int" | "Real":
            return _algebraic(value) if isinstance(value, Algebraic) else _rational(value)
        case "BitVec":
            digits, as_signed = f"0x{value:0{(sort.width + 3) // 4}X}", signed(value, sort.width)
            if as_signed == value:
                return f"{digits} ({show_rational(value)})"
            return f"{digits} (unsigned {show_rational(value)}, signed {show_rational(as_signed)})"
        case "String":
            return show_string(value)
        case "FloatingPoint":
            return _float(value)
        case "RegLan":
            return "a regular language"
    return f"{sort.name}#{value}" if sort.kind == DECLARED else str(value)


def _decimal(number: Rational, digits: int) -> Decimal:
    return Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX).divide(number.numerator, number.denominator)


def _rational(number: Rational) -> str:
    """As a decimal if a short one is exact."""
    short = _decimal(number, 30)
    return f"{short:f}" if number.denominator != 1 and Fraction(short) == number else show_rational(number)


def _algebraic(number: Algebraic) -> str:
    about = f"{_decimal(number.approximate(40), 12)}..."
    try:
        powers = list(enumerate(number.coefficients))[::-1]
    except Undetermined:
        return about
    summands = [
        ("+ " if c > 0 else "- ")
        + (show_rational(abs(c)) if abs(c) != 1 or not n else "")
        + ["", "x", f"x^{n}"][min(n, 2)]
        for n, c in powers
        if c
    ]
    return f"{about} (a root of {' '.join(summands).removeprefix('+ ')})"


def _float(number: Float) -> str:
    if number.is_nan:
        return "NaN"
    sign = "-" if number.sign else ""
    if number.is_infinite or number.is_zero:
        return sign + ("infinity" if number.is_infinite else "0.0")
    exact, fraction_bits = Fraction(number.rational()), number.precision - 1
    # Few digits, but enough to tell it from its neighbours.
    digits = 1
    while abs(Fraction(_decimal(exact, digits)) / exact - 1) * 2 ** (number.precision + 1) >= 1:
        digits += 1 + digits // 40
    shown = _decimal(exact, digits)
    bits = (number.sign << number.exponent_bits | number.exponent) << fraction_bits | number.fraction
    width = (number.exponent_bits + number.precision + 3) // 4
    return f"{shown:{'f' if -5 < shown.adjusted() < 16 else 'e'}} (bits 0x{bits:0{width}X})"
