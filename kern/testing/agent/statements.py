"""What kind of statement stands at a line of a test."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from functools import cache
from types import CodeType
from typing import NamedTuple

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef)
_PLAIN_BLOCKS = (ast.With, ast.AsyncWith, ast.ClassDef)


class Statement(NamedTuple):
    node: ast.AST
    lines: range  # Of a compound statement, only its head.
    is_certain: bool  # Nothing in its function can steer around it.
    path: str

    def head(self) -> list[ast.AST]:
        """Its nodes, without the statements within it."""
        return _head(self.node)

    @property
    def is_check(self) -> bool:
        return isinstance(self.node, ast.Assert) or self._called.startswith("assert")

    @property
    def _called(self) -> str:
        function = getattr(self.node.value, "func", None) if isinstance(self.node, ast.Expr) else None
        return str(getattr(function, "attr", getattr(function, "id", "")))

    @property
    def always_fails(self) -> bool:
        """Such a statement is a check by way of the branch that leads to it."""
        if isinstance(self.node, ast.Assert):
            return isinstance(self.node.test, ast.Constant)
        return isinstance(self.node, ast.Raise) or self._called in ("fail", "exit")


@cache
def tree_of(path: str) -> ast.Module:
    try:
        with open(path, "rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(stream.read())
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])


@cache
def every_statement_in(path: str) -> list[Statement]:
    return list(_walk(path, tree_of(path), True, []))


@cache
def statements_in(path: str) -> dict[int, Statement]:
    """The last on each line."""
    return {line: each for each in every_statement_in(path) for line in each.lines}


def statements_at(path: str, line: int) -> list[Statement]:
    return _by_line(path).get(line, [])


def around(path: str, line: int) -> list[Statement]:
    """The compound statements that hold that line, from the outermost."""
    return _nesting(path).get(line, [])


def function_at(path: str, line: int) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    """The innermost."""
    return next((each.node for each in around(path, line)[::-1] if isinstance(each.node, _SCOPES)), None)


def class_at(path: str, line: int) -> str:
    return next(
        (each.node.name for each in around(path, line)[::-1] if isinstance(each.node, ast.ClassDef)), ""
    )


@cache
def _by_line(path: str) -> dict[int, list[Statement]]:
    found: dict[int, list[Statement]] = {}
    for each in every_statement_in(path):
        for line in each.lines:
            found.setdefault(line, []).append(each)
    return found


@cache
def _nesting(path: str) -> dict[int, list[Statement]]:
    found: dict[int, list[Statement]] = {}
    for each in (each for each in every_statement_in(path) if hasattr(each.node, "body")):
        lines = range(each.lines.start, getattr(each.node, "end_lineno", 0) + 1)
        found.update(dict.fromkeys(lines, [*found.get(lines.start, ()), each]))  # noqa: RUF024 (only read)
    return found


@cache
def _head(node: ast.AST) -> list[ast.AST]:
    inner = _inner(node)
    return [
        node,
        *(each for part in ast.iter_child_nodes(node) if part not in inner for each in ast.walk(part)),
    ]


def _inner(node: ast.AST) -> list[ast.AST]:
    if not hasattr(node, "body") and not hasattr(node, "cases"):
        return []
    blocks = (getattr(node, name, ()) for name in ("body", "handlers", "cases", "orelse", "finalbody"))
    return [child for block in blocks for child in block]


def _walk(path: str, parent: ast.AST, is_certain: bool, returns: list[ast.AST]) -> Iterator[Statement]:
    for node in _inner(parent):
        inner = _inner(node)
        if first := getattr(node, "lineno", 0):
            last = getattr(inner[0], "lineno", first) - 1 if inner else getattr(node, "end_lineno", first)
            yield Statement(node, range(first, max(first, last) + 1), is_certain and not returns, path)
        if isinstance(node, _SCOPES):
            yield from _walk(path, node, True, [])
        elif inner:
            yield from _walk(path, node, is_certain and isinstance(node, _PLAIN_BLOCKS), returns)
        elif isinstance(node, ast.Return):
            returns.append(node)


def name_of(code: CodeType) -> str:
    return str(getattr(code, "co_qualname", code.co_name))
