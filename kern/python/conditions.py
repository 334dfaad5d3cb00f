"""Taking conditions apart. Like rulings.py, it is also loaded into the project's Python, 3.9 or later."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from copy import deepcopy

OLD = "old"
# Python calls these on an object that is half built or half changed, or that may be.
_HOOKS = {
    *("__new__", "__del__", "__repr__", "__init_subclass__", "__class_getitem__", "__set_name__"),
    *("__getattribute__", "__getattr__", "__setattr__", "__delattr__", "__setstate__"),
}


def is_constructor(method: str) -> bool:
    """Whether it must establish its class's invariant, which it may not assume."""
    return method in ("__init__", "__post_init__", "model_post_init")


def is_public(method: str) -> bool:
    """Whether it may assume its class's invariant, and must keep it."""
    is_special = method.startswith("__") and method.endswith("__")
    return not is_constructor(method) and (method not in _HOOKS if is_special else not method.startswith("_"))


def names_in(*code: ast.AST) -> set[str]:
    return {node.id for each in code for node in ast.walk(each) if isinstance(node, ast.Name)}


def conjuncts(conditions: Iterable[ast.expr]) -> list[ast.expr]:
    found = []
    for each in conditions:
        found += (
            conjuncts(each.values) if isinstance(each, ast.BoolOp) and type(each.op) is ast.And else [each]
        )
    return found


def is_old(node: ast.Call) -> bool:
    return getattr(node.func, "id", "") == OLD and len(node.args) == 1 and not node.keywords


class _WithoutOld(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return node.args[0] if is_old(node) else node


def without_old(condition: ast.expr) -> ast.expr:
    """What it means where no object has changed since entry."""
    plain: ast.expr = _WithoutOld().visit(deepcopy(condition))
    return plain
