"""Text to S-expressions that know their place, and errors that point at one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken

from kern.logic.limits import MAX_NUMERAL_DIGITS
from kern.logic.numerals import parse_integer

# What Python's "surrogateescape" makes of bytes that are not UTF-8.
_UNDECODED = re.compile("[\udc80-\udcff]")
_NOT_UTF8 = "this is not UTF-8 text; save the file as UTF-8"
_RESERVED = frozenset(["!", "_", "as", "exists", "forall", "let", "match", "par"])


class Group:
    """A parenthesised list."""

    __slots__ = ("column", "items", "line")
    type = "GROUP"

    def __init__(self, opening: Token, items: list[Node]) -> None:
        self.line = opening.line
        self.column = opening.column
        self.items = items

    def starts_with(self, word: str) -> bool:
        return bool(self.items) and is_word(self.items[0], word)


Node = Token | Group


class ReadError(Exception):
    """The script is ill-formed at this line and column, which count from 1."""

    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


def error(node: Node, message: str) -> ReadError:
    return ReadError(message, node.line or 1, node.column or 1)


def unknown(node: Node, what: str, name: str, known: Iterable[str]) -> ReadError:
    from difflib import get_close_matches

    by_lower_case = {each.lower(): each for each in known}
    close = get_close_matches(name.lower()[:100], by_lower_case, n=1, cutoff=0.7)
    return error(
        node, f"unknown {what} `{name}`" + (f"; did you mean `{by_lower_case[close[0]]}`?" if close else "")
    )


def is_word(node: Node, word: str) -> bool:
    """A reserved word is one only without bars."""
    return node.type == "SYMBOL" and node == word


def decoded(node: Token) -> str:
    """What stands between a token's quotes or bars."""
    if _UNDECODED.search(node):
        raise error(node, _NOT_UTF8)
    return node[1:-1]


def symbol(node: Node, what: str = "a name") -> str:
    if isinstance(node, Token):
        if node.type == "SYMBOL" and node not in _RESERVED:
            return str(node)
        if node.type == "QUOTED":
            return decoded(node)
        if node.type == "SYMBOL":
            raise error(node, f"expected {what}, but `{node}` is a reserved word")
    raise error(node, f"expected {what}")


def integer(node: Node, digits: str) -> int:
    if len(digits) > MAX_NUMERAL_DIGITS:
        raise error(node, f"this numeral has more than {MAX_NUMERAL_DIGITS:,} digits, which is kern's limit")
    return parse_integer(digits)


def numeral(node: Node) -> int:
    if node.type != "NUMERAL":
        raise error(node, "expected a numeral")
    return integer(node, str(node))


def items(node: Node, shape: str, least: int = 0, most: int | None = None) -> list[Node]:
    """The members of a list that should look like `shape`."""
    if not isinstance(node, Group) or len(node.items) < least:
        raise error(node, f"expected {shape}")
    if most is not None and len(node.items) > most:
        raise error(node.items[most], f"expected `)` here, to end {shape}")
    return node.items


def exactly(node: Node, shape: str, count: int) -> list[Node]:
    return items(node, shape, count, count)


def distinct_names(nodes: Iterable[Node]) -> list[str]:
    names: dict[str, None] = {}
    for node in nodes:
        name = symbol(node)
        if name in names:
            raise error(node, f"`{name}` is bound twice in this list")
        names[name] = None
    return list(names)


class _Builder(Transformer[Token, list[Node]]):
    """Runs inside the parser, so that no tree is ever walked by recursion."""

    def script(self, children: list[Node]) -> list[Node]:
        return children

    def group(self, children: list[Any]) -> Group:
        return Group(children[0], children[1:])


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, start="script", parser="lalr", lexer="basic", transformer=_Builder())


def parse(text: str) -> list[Node]:
    try:
        nodes: Any = _parser().parse(text)
    except UnexpectedCharacters as problem:
        raise ReadError(_describe(text, problem.pos_in_stream or 0), problem.line, problem.column) from None
    except UnexpectedToken as problem:
        if problem.token.type != "$END":
            raise error(problem.token, "this `)` closes nothing") from None
        opening = next(value for value in problem.state.value_stack if isinstance(value, Token))
        raise error(opening, "this `(` is never closed") from None
    return list(nodes)


def _describe(text: str, position: int) -> str:
    character = text[position]
    if character == "\0" or _UNDECODED.match(character):
        return _NOT_UTF8
    if character in '"|':
        return f"this {character} is never closed"
    if character in "0123456789#":
        word = re.split(r"[\s();]", text[position : position + 40])[0]
        return f"`{word}` is not a number; write numbers like 12, 0.5, #x1F or #b101, and comments after `;`"
    return f"unexpected character `{character}` (U+{ord(character):04X})"
