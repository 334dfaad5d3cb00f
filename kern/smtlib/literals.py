"""Numbers, bit-vectors and strings as they are written."""

import re
from fractions import Fraction

from kern.logic.errors import IllFormed
from kern.logic.sorts import INT, REAL, bit_vector
from kern.logic.terms import Term, Terms
from kern.smtlib.scanner import Token
from kern.smtlib.syntax import decoded, error, integer

NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
_ESCAPE = re.compile(r"\\u(?:([0-9a-fA-F]{4})|\{([0-2]?[0-9a-fA-F]{1,4})\})")
_RAW_CARRIAGE_RETURN = (
    "this string holds a carriage return, which may be data or only this file's way to end a line; "
    "write \\u{d} for a carriage return and \\u{a} for a newline"
)


def read_number(terms: Terms, token: Token) -> Term:
    whole, point, decimals = token.partition(".")
    scaled = integer(token, whole + decimals)
    return terms.number(Fraction(scaled, 10 ** len(decimals)), REAL) if point else terms.number(scaled, INT)


def read_literal(terms: Terms, token: Token) -> Term:
    try:
        match token.type:
            case "NUMERAL" | "DECIMAL":
                return read_number(terms, token)
            case "HEXADECIMAL" | "BINARY":
                bits = 4 if token.type == "HEXADECIMAL" else 1
                width = bit_vector(bits * (len(token) - 2)).width
                return terms.bit_vector(int(token[2:], 1 << bits), width)
            case "STRING" if "\r" in token:
                raise error(token, _RAW_CARRIAGE_RETURN)
            case "STRING":
                text = decoded(token).replace('""', '"')
                return terms.make("string", (), (_ESCAPE.sub(lambda m: chr(int(m[1] or m[2], 16)), text),))
    except IllFormed as problem:
        raise error(token, str(problem)) from None
    raise error(
        token, f"expected a term, but got the keyword `{token}`; attributes go in (! TERM {token} ...)"
    )
