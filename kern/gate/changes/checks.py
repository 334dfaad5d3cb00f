"""The checks that a test makes, read from its source and that of its helpers."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from kern.project.definitions import Definitions
from kern.project.tree import Tree, is_among_tests
from kern.python.functions import AnyFunction

_LOOSE_CALLS = ("True", "False", "Not", "Greater", "Less", "In", "IsInstance")  # After `assert`.


class Check(NamedTuple):
    text: str
    is_exact: bool  # It asks for one value or exception, and no branch, handler or `return` goes round it.


Checks = Counter[Check]


def definition_of(tree: Tree, test: str) -> AnyFunction | None:
    file, *names = test.partition("[")[0].split("::")
    node: ast.AST | None = tree.syntax(file) if file.endswith(".py") else None
    for name in names:
        node = {getattr(each, "name", None): each for each in getattr(node, "body", ())}.get(name)
    return node if isinstance(node, AnyFunction) else None


def tests_in(tree: Tree, file: str) -> Iterator[str]:
    """By pytest's usual rules, as far as the source shows them."""
    syntax = tree.syntax(file)
    pending = [(file, syntax.body if syntax else [])]
    for prefix, block in pending:
        for node in block:
            if isinstance(node, AnyFunction) and node.name.startswith("test"):
                yield f"{prefix}::{node.name}"
            elif isinstance(node, ast.ClassDef) and (
                node.name.startswith("Test") or any("TestCase" in ast.unparse(each) for each in node.bases)
            ):
                pending.append((f"{prefix}::{node.name}", node.body))


class CheckReader:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._definitions = tree, Definitions(tree, is_among_tests)
        self._own = cache(lambda function: list(_checks(function.body, True)))

    def of(self, test: str) -> Checks:
        if (node := definition_of(self._tree, test)) is None:
            return Checks()
        file, *classes, _ = test.split("::")
        reached = self._definitions.reached(file, node.body, [ast.Name(name) for name in classes])
        functions = dict.fromkeys(
            [node, *(each.node for each in reached if isinstance(each.node, AnyFunction))]
        )
        return Checks(check for each in functions for check in self._own(each))


def _checks(block: Sequence[ast.AST], is_certain: bool) -> Iterator[Check]:
    for node in block:
        match node:
            case ast.Assert(condition):
                yield from _asserted(condition, is_certain)
            case ast.Expr(ast.Call(function, arguments) as call) | ast.withitem(
                ast.Call(function, arguments) as call
            ):
                name = ast.unparse(function).rpartition(".")[2]
                if name == "assertTrue" and arguments:
                    yield from _asserted(arguments[0], is_certain)
                elif name.startswith("assert") or name in ("raises", "warns", "fail"):
                    is_loose = name.removeprefix("assert").startswith(_LOOSE_CALLS) or "Not" in name
                    is_loose |= any(ast.unparse(each) in ("Exception", "BaseException") for each in arguments)
                    yield Check(ast.unparse(call), is_certain and not is_loose)
            case ast.expr():
                pass
            case _:
                inner = list(ast.iter_child_nodes(node))
                yield from _checks(inner, is_certain and not _may_pass_over_checks(node))
        is_certain &= isinstance(node, AnyFunction) or not any(
            isinstance(each, ast.Return | ast.Break | ast.Continue) for each in ast.walk(node)
        )


def _may_pass_over_checks(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        return any("suppress(" in ast.unparse(each) for each in node.items)
    return isinstance(node, ast.If | ast.While | ast.Match | AnyFunction) or bool(
        getattr(node, "handlers", ())
    )


def _asserted(condition: ast.expr, is_certain: bool) -> Iterator[Check]:
    match condition:
        case ast.BoolOp(ast.And(), parts):
            for each in parts:
                yield from _asserted(each, is_certain)
        case ast.Compare(left, [ast.Eq() | ast.Is(), *_] as operators, others):
            is_real = all(ast.dump(left) != ast.dump(each) for each in others)
            yield from [Check(ast.unparse(condition), is_certain and is_real)] * len(operators)
        case _:
            yield Check(ast.unparse(condition), False)
