"""Whether a test that ran none of the code is also shut off from the code's values and files."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any

from ..roles import TEST, Roles
from ..statements import Statement, tree_of
from .checks import may_check, name_in
from .forms import is_patching

# Nothing of a project can be reached through these, unless it is handed to them.
_CLOSED_MODULES = {
    *("__future__", "pytest", "unittest", "mock", "hypothesis", "typing", "dataclasses", "enum", "copy"),
    *("math", "decimal", "fractions", "random", "datetime", "time", "string", "re", "json", "asyncio"),
    *("collections", "itertools", "functools", "operator", "contextlib"),
}
_OPEN_NAMES = {
    "open",
    "eval",
    "exec",
    "input",
    "globals",
    "__import__",
    "__file__",
    "importorskip",
    "request",
}
_CLOSED_FIXTURES = ("monkeypatch", "mocker")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def is_closed(
    item: Any, executed: Collection[Statement], stand_ins: Collection[ast.AST], roles: Roles
) -> bool:
    """`stand_ins` are the expressions, such as `shop.withdraw`, that were a mock or a test's function."""
    for name, same_name in item._fixtureinfo.name2fixturedefs.items():
        homes = (getattr(each.func, "__globals__", {}) for each in same_name)
        is_ours = all(roles.of_file(home.get("__file__")) == TEST or _is_pytests(home) for home in homes)
        if not (is_ours or name in _CLOSED_FIXTURES):
            return False
    if hasattr(item, "callspec") and any("pytest_generate_tests" in vars(m) for m in roles.modules(TEST)):
        return False
    return (
        not any(map(_expects_a_patch_to_fail, executed))
        and not any(_is_open_on_import(path) for path in {str(item.path), *(each.path for each in executed)})
        and not any(_is_open([each.node], each.path, stand_ins, each.lines) for each in executed)
    )


def _expects_a_patch_to_fail(statement: Statement) -> bool:
    """Which shows that the code lacks a name."""
    return may_check(statement) and any(map(is_patching, ast.walk(statement.node)))


def _is_pytests(home: dict[str, Any]) -> bool:
    """The fixtures that hold parameters, or call `setUp` and its like."""
    return home.get("__name__") in ("_pytest.python", "_pytest.unittest")


def _outside_names(node: ast.AST) -> list[str]:
    """Those that an import statement takes from a module that is not closed."""
    if not isinstance(node, (ast.Import, ast.ImportFrom)):
        return []
    source = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else None
    return [
        each.asname or each.name.partition(".")[0]
        for each in node.names
        if (source or each.name).partition(".")[0] not in _CLOSED_MODULES
    ]


@cache
def _open_names(path: str) -> set[str]:
    return {*_OPEN_NAMES, *(name for node in ast.walk(tree_of(path)) for name in _outside_names(node))}


def _is_open(
    nodes: Iterable[ast.AST], path: str, stand_ins: Collection[ast.AST], lines: range | None
) -> bool:
    for node in nodes:
        is_spec = isinstance(node, ast.keyword) and node.arg in ("spec", "spec_set")
        if is_spec or node in stand_ins or (lines and getattr(node, "lineno", lines.start) not in lines):
            continue
        if _outside_names(node) or (
            isinstance(node, (ast.Name, ast.Attribute))
            and name_in(node) in (_open_names(path) if isinstance(node, ast.Name) else _OPEN_NAMES)
        ):
            return True
        parts = list(ast.iter_child_nodes(node))
        target = node.args[:1] if isinstance(node, ast.Call) and is_patching(node) else []
        if _is_open((each for each in parts if each not in target), path, stand_ins, lines):
            return True
    return False


def _is_open_on_import(path: str) -> bool:
    tree = tree_of(path)
    own = {each.name for each in tree.body if isinstance(each, (*_FUNCTIONS, ast.ClassDef))}
    evaluated = list(_evaluated_on_import(tree))
    calls = (each for node in evaluated for each in ast.walk(node) if isinstance(each, ast.Call))
    calls_own = any(name_in(each) in own for each in (*evaluated, *(call.func for call in calls)))
    return "*" in _open_names(path) or calls_own or _is_open(evaluated, path, (), None)


def _evaluated_on_import(parent: ast.AST) -> Iterator[ast.expr]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _FUNCTIONS):
            yield from (*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults))
        elif isinstance(node, ast.expr):
            yield node
        else:
            yield from _evaluated_on_import(node)
