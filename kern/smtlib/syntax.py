"""Text to S-expressions that know their place, and errors that point at one."""

import re
from collections.abc import Iterable, Iterator

from kern.logic.limits import MAX_NUMERAL_DIGITS
from kern.logic.numerals import parse_integer
from kern.smtlib.scanner import Group, Node, Token

# What Python's "surrogateescape" makes of bytes that are not UTF-8.
UNDECODED = re.compile("[\udc80-\udcff]")
NOT_UTF8 = "this is not UTF-8 text; save the file as UTF-8"
_RESERVED = frozenset(["!", "_", "as", "exists", "forall", "let", "match", "par"])


class ReadError(Exception):
    """The script is ill-formed at this line and column, which count from 1."""

    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


def error(node: Node, message: str) -> ReadError:
    return ReadError(message, node.line, node.column)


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
    if UNDECODED.search(node):
        raise error(node, NOT_UTF8)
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


def parse(text: str) -> Iterator[Node]:
    from kern.smtlib.parser import (
        expressions,
    )  # Lark is slow to load, and Python contracts have no use for it.

    return expressions(text)
