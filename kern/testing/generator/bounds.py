"""The constant bounds that `requires` puts on an integer, so that fewer draws are wasted."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

# For `name OP limit`: which end that bounds, and how far inside the limit.
_ENDS = {ast.GtE: (0, 0), ast.Gt: (0, 1), ast.LtE: (1, 0), ast.Lt: (1, -1)}


def bounds(
    name: str, conditions: list[str], parameters: Collection[str], namespace: dict[str, Any]
) -> tuple[int | None, int | None]:
    """The least and the greatest value. `requires` is still checked, so missing one does no harm."""
    found: tuple[list[int], list[int]] = ([], [])
    for left, operator, right in (
        each for text in conditions for each in _comparisons(ast.parse(text).body[0])
    ):
        for subject, limit, is_flipped in ((left, right, False), (right, left, True)):
            names = {each.id for each in ast.walk(limit) if isinstance(each, ast.Name)}
            if type(operator) in _ENDS and ast.unparse(subject) == name and names.isdisjoint(parameters):
                end, step = _ENDS[type(operator)]
                with suppress(Exception):
                    if type(value := eval(ast.unparse(limit), namespace)) is int:
                        found[end ^ is_flipped].append(value - step if is_flipped else value + step)
    least, greatest = max(found[0], default=None), min(found[1], default=None)
    return (None, None) if found[0] and found[1] and max(found[0]) > min(found[1]) else (least, greatest)


def _comparisons(node: ast.AST) -> Iterator[tuple[ast.expr, ast.cmpop, ast.expr]]:
    if isinstance(node, ast.Expr):
        yield from _comparisons(node.value)
    elif isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        for each in node.values:
            yield from _comparisons(each)
    elif isinstance(node, ast.Compare):
        yield from zip([node.left, *node.comparators], node.ops, node.comparators)
