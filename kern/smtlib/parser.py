"""Lark's LALR parser for the grammar, which reads every contract."""

import os
import re
from collections.abc import Iterator
from importlib.util import cache_from_source
from typing import Any

from lark import Lark, UnexpectedToken

from kern.smtlib.scanner import Group, Mark, Node, Run, lexicon, scan
from kern.smtlib.syntax import NOT_UTF8, UNDECODED, ReadError

GRAMMAR = os.path.join(os.path.dirname(__file__), "grammar.lark")


class _Builder:
    """Lark calls it at each reduction, so no tree is walked, and depth costs no stack."""

    def begin(self, _: list[Any]) -> Group:
        return Group(1, 1)

    def open(self, parts: list[Any]) -> Any:
        return parts[0].group

    def extend(self, parts: list[Any]) -> Any:
        parts[0].items += parts[1]
        return parts[0]

    def append(self, parts: list[Any]) -> Any:
        parts[0].items.append(parts[1])
        return parts[0]


# The tables are a pickle. Beside the bytecode, only those who could change that can change them.
_TABLES = f"{cache_from_source(__file__)}.tables"
_PARSER = Lark.open(
    GRAMMAR, start="script", parser="lalr", lexer="basic", transformer=_Builder(), cache=_TABLES
)
_LEXEME = lexicon({each.name: each.pattern.to_regexp() for each in _PARSER.terminals})


def expressions(text: str) -> Iterator[Node]:
    """A few at a time, since they take fifty times the room of their text."""
    state: Any = _PARSER.parse_interactive().parser_state
    feed, stack = state.feed_token, state.value_stack
    feed(Run())
    done, terminals = stack[0].items, scan(text, _LEXEME)
    try:
        while True:
            feed(next(terminals))
            if done:
                yield from done
                done.clear()
    except UnexpectedToken as problem:  # The end of the text is one too.
        mark: Any = problem.token
    feed(Run())  # With something to look ahead at, it finishes what it has read.
    yield from done
    if complaint := _complaint(text, mark, stack[1:-1]):
        raise complaint


def _complaint(text: str, mark: Mark, unclosed: list[Group]) -> ReadError | None:
    if mark.type == "END":
        return (
            ReadError("this `(` is never closed", unclosed[0].line, unclosed[0].column) if unclosed else None
        )
    message = "this `)` closes nothing" if mark.type == "CLOSE" else _describe(text, mark.offset)
    return ReadError(message, mark.group.line, mark.group.column)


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
