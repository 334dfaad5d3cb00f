"""An outline of a file that this interpreter cannot parse, for the index to see what it could change.

Each logical line is parsed alone. One that still fails is kept as the names that it spells, provided that
its tokens show it to import nothing and to assign to no attribute or item.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import pairwise
from keyword import iskeyword
from tokenize import COMMENT, DEDENT, INDENT, NEWLINE, NL, OP, TokenInfo, generate_tokens

# What a line needs around it to stand alone: as a statement, or as a heading of each kind.
_SURROUNDINGS = (
    "{}",
    "{} pass",
    "if 0: pass\n{}",
    "if 0: pass\n{} pass",
    "try: pass\n{}",
    "try: pass\n{} pass",
    "{}\nfinally: pass",
    "{} pass\nfinally: pass",
    "{}\ndef _(): pass",
    "{}\n case _: pass",
    "match _:\n {}",
    "match _:\n {} pass",
)
_MAY_CHANGE = re.compile(
    r"\b(import|del|with|exec|eval|vars|patch|modules|f_\w+)\b|setattr|delattr|import_|__(?!name__|init__)\w+__\b(?!\()"
)
_DOTTED_NAME = re.compile(r"[^\W\d]\w*(?:\s*\.\s*[^\W\d]\w*)*")
_ASSIGNMENT = re.compile(r"(?:[-+*/%@&|^]|//|\*\*|<<|>>)?=")


def outline(text: str) -> ast.Module:
    """Its statements are flat, and none is sure to run. Raises `SyntaxError` or `TokenError`."""
    statements: list[ast.stmt] = []
    for line in _logical_lines(text):
        for statement in _parsed(line):
            statements.append(ast.increment_lineno(statement, line[0].start[0] - 1))
    return ast.Module([ast.If(ast.Constant(True), statements, [])], [])


def _logical_lines(text: str) -> Iterator[list[TokenInfo]]:
    line: list[TokenInfo] = []
    for token in generate_tokens(StringIO(text).readline):
        if token.type == NEWLINE:
            yield from filter(None, [line])
            line = []
        elif token.type not in (COMMENT, NL, INDENT, DEDENT):
            line.append(token)


def _parsed(line: list[TokenInfo]) -> list[ast.stmt]:
    gaps = ["", *("" if a.end == b.start else " " for a, b in pairwise(line))]
    text = "".join(gap + token.string for gap, token in zip(gaps, line, strict=True))
    for surrounding in _SURROUNDINGS:
        with suppress(SyntaxError):
            return ast.parse(surrounding.format(text)).body
    if _MAY_CHANGE.search(text) or _may_assign_to_a_part(line):
        raise SyntaxError(f"this Python cannot parse line {line[0].start[0]}")
    names = (re.split(r"\s*\.\s*", each) for each in _DOTTED_NAME.findall(text))
    kept = [parts for parts in names if not any(map(iskeyword, parts))]
    # Each may be handed on, and may be bound here to anything.
    return [each for parts in kept for each in ast.parse(f"{parts[0]} = {'.'.join(parts)}").body]


def _may_assign_to_a_part(line: list[TokenInfo]) -> bool:
    depth, has_part, is_target = 0, False, False
    for token in line:
        is_target = token.string == "for" or (is_target and token.string != "in")
        has_part |= token.string == "." or (token.string == "[" and line[0].string != "type")
        if token.type == OP:
            depth += (token.string in "([{") - (token.string in ")]}")
        if (is_target and token.string in (".", "[")) or (
            has_part and not depth and _ASSIGNMENT.fullmatch(token.string)
        ):
            return True
    return False
