"""Taking conditions apart."""

import ast
from collections.abc import Iterable

from kern.python.markers import Marker


def names_in(*code: ast.AST) -> set[str]:
    return {node.id for each in code for node in ast.walk(each) if isinstance(node, ast.Name)}


def conjuncts(markers: Iterable[Marker]) -> list[ast.expr]:
    found, pending = [], [each.condition for each in markers][::-1]
    while pending:
        match condition := pending.pop():
            case ast.BoolOp(ast.And(), parts):
                pending += reversed(parts)
            case _:
                found.append(condition)
    return found
