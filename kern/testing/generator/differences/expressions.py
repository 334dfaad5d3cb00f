"""A trial as one expression, for a reader."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from ...protocol.differences import Trial


def spelt(trial: Trial) -> str:
    return (
        inlined(trial.new, trial.values)
        if trial.new[0] != "(" or not is_reused(trial)
        else applied(trial.new, trial.values)
    )


def is_reused(trial: Trial) -> bool:
    """Whether two calls get one mutable object."""
    uses = [each.id for each in ast.walk(ast.parse(trial.new)) if isinstance(each, ast.Name)]
    return any(uses.count(name) > 1 and text[-1] in ")]}" for name, text in trial.values.items())


def applied(body: str, values: Mapping[str, str]) -> str:
    return f"(lambda {', '.join(values)}: {body})({', '.join(values.values())})".replace(
        "lambda :", "lambda:"
    )


def inlined(expression: str, values: Mapping[str, str]) -> str:
    class Inlining(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return ast.parse(values[node.id], mode="eval").body if node.id in values else node

        def visit_Starred(self, node: ast.Starred) -> object:
            self.generic_visit(node)
            return node.value.elts if isinstance(node.value, ast.Tuple) else node

    return ast.unparse(Inlining().visit(ast.parse(expression, mode="eval")))
