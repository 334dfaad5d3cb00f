"""Why text is no sequence of S-expressions, as Lark finds from the grammar. It can make no verdict."""

import re
from functools import cache

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from kern.smtlib.scanner import GRAMMAR, LINE_END
from kern.smtlib.syntax import NOT_UTF8, UNDECODED, ReadError


@cache
def parser() -> Lark:
    return Lark(GRAMMAR, start="script", parser="lalr", lexer="basic")


def diagnose(text: str) -> ReadError:
    text = LINE_END.sub("\n", text)  # Lark counts lines by this alone.
    try:
        parser().parse(text)
    except UnexpectedCharacters as problem:
        return ReadError(_describe(text, problem.pos_in_stream or 0), problem.line, problem.column)
    except UnexpectedToken as problem:
        if problem.token.type != "$END":
            return ReadError("this `)` closes nothing", problem.line, problem.column)
        opening = next(value for value in problem.state.value_stack if isinstance(value, Token))
        return ReadError("this `(` is never closed", opening.line or 1, opening.column or 1)
    raise ValueError("the grammar allows text that the scanner refused")


def _describe(text: str, position: int) -> str:
    character = text[position]
    if character == "\0" or UNDECODED.match(character):
        return NOT_UTF8
    if character in '"|':
        return f"this {character} is never closed"
    if character in "0123456789#":
        word = re.split(r"[\s();]", text[position : position + 40])[0]
        return f"`{word}` is not a number; write numbers like 12, 0.5, #x1F or #b101, and comments after `;`"
    return f"unexpected character `{character}` (U+{ord(character):04X})"
