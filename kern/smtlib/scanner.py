"""Well-formed text to S-expressions, ten times as fast as Lark, which is left to explain the rest."""

import os
import re
from collections.abc import Iterator

with open(os.path.join(os.path.dirname(__file__), "grammar.lark"), encoding="utf-8") as _file:
    GRAMMAR = _file.read()
_TERMINALS = "|".join(f"(?P<{n}>{p})" for n, p in re.findall(r"(?m)^([A-Z]+): /(.*)/$", GRAMMAR))
_LEXEME = re.compile(rf" *+(?:{_TERMINALS}|(?P<END>\Z)|(?P<STRAY>[^\n]))")
_SPANNING_LINES = frozenset(["BLANK", "QUOTED", "STRING"])
LINE_END = re.compile(r"\r\n?|\n")


class Ungrammatical(Exception):
    pass


class Token(str):
    __slots__ = ("column", "line", "type")
    type: str  # A terminal of the grammar.
    line: int
    column: int


class Group:
    """A parenthesised list."""

    __slots__ = ("column", "items", "line")
    type = "GROUP"

    def __init__(self, line: int, column: int) -> None:
        self.line = line
        self.column = column
        self.items: list[Node] = []

    def starts_with(self, word: str) -> bool:
        return bool(self.items) and self.items[0].type == "SYMBOL" and self.items[0] == word


Node = Token | Group


def scan(text: str) -> Iterator[Node]:
    """One at a time, since they take fifty times the room of their text. Raises `Ungrammatical`."""
    nodes: list[Node] = []
    outer: list[list[Node]] = []
    line, last_newline = 1, -1
    for found in _LEXEME.finditer(text):
        kind = found.lastgroup or "STRAY"
        if kind == "OPEN":
            group = Group(line, found.end() - 1 - last_newline)
            nodes.append(group)
            outer.append(nodes)
            nodes = group.items
        elif kind == "CLOSE" and outer:
            nodes = outer.pop()
            if not outer:
                yield from nodes
                nodes = []
        elif kind == "CLOSE" or kind == "STRAY":
            raise Ungrammatical
        elif kind != "END":
            written = found[kind]
            if kind != "BLANK":
                nodes.append(token := Token(written))
                token.type, token.line, token.column = kind, line, found.start(kind) - last_newline
            if kind in _SPANNING_LINES and ("\n" in written or "\r" in written):
                line += written.count("\n") + written.count("\r") - written.count("\r\n")
                last_newline = found.start(kind) + max(written.rfind("\n"), written.rfind("\r"))
    if outer:
        raise Ungrammatical
    yield from nodes
