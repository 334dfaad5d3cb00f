"""The parts of S-expressions, and the lexer that hands them to Lark."""

import re
from collections.abc import Iterator, Mapping

_SPANNING_LINES = frozenset(["BLANK", "QUOTED", "STRING"])
_MARKS = frozenset(["OPEN", "CLOSE", "STRAY", "END"])
_LONGEST_RUN = 100  # So that a long script of flat commands is not all held at once.
LINE_END = re.compile(r"\r\n?|\n")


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


class Run(list[Node]):
    type = "RUN"


class Mark:
    """A parenthesis that is left to the parser, a character that begins no terminal, or the end."""

    __slots__ = ("group", "offset", "type")

    def __init__(self, kind: str, group: Group, offset: int = 0) -> None:
        self.type, self.offset = kind, offset
        self.group = group  # It has the mark's place, and after `(`, the atoms that follow.


def lexicon(terminals: Mapping[str, str]) -> re.Pattern[str]:
    named = "|".join(f"(?P<{name}>{pattern})" for name, pattern in terminals.items())
    return re.compile(rf" *+(?:{named}|(?P<END>\Z)|(?P<STRAY>[^\n]))")


def scan(text: str, lexeme: re.Pattern[str]) -> Iterator[Run | Mark]:
    nodes: list[Node]
    run = nodes = Run()
    held: Group | None = None  # A list that is flat so far.
    line, last_newline = 1, -1
    for found in lexeme.finditer(text):
        kind = found.lastgroup or "STRAY"
        if kind == "CLOSE" and held:
            run.append(held)
            held, nodes = None, run
        elif kind == "OPEN" and not held and len(run) < _LONGEST_RUN:
            held = Group(line, found.end() - 1 - last_newline)
            nodes = held.items
        elif kind in _MARKS:
            if run:
                yield run
                run = Run()
            if held:
                yield Mark("OPEN", held)
            here = Group(line, found.end() - 1 - last_newline)
            held, nodes = (here, here.items) if kind == "OPEN" else (None, run)
            if kind != "OPEN":
                yield Mark(kind, here, found.end() - 1)
        else:
            written = found[kind]
            if kind != "BLANK":
                nodes.append(token := Token(written))
                token.type, token.line, token.column = kind, line, found.start(kind) - last_newline
            if kind in _SPANNING_LINES and ("\n" in written or "\r" in written):
                line += written.count("\n") + written.count("\r") - written.count("\r\n")
                last_newline = found.start(kind) + max(written.rfind("\n"), written.rfind("\r"))
