"""Code that nobody expects a test to run."""

import ast
import re
from collections.abc import Sequence
from copy import deepcopy
from pathlib import PurePosixPath

from kern.compare.grouping import Group
from kern.compare.results import Edit
from kern.gate.behaviour.reverting import text_of
from kern.project.tree import Tree
from kern.python.contracted import AnyFunction

_MIGRATIONS = {"migrations", "alembic"}
_FOLDERS_OF_SCRIPTS = {"scripts", "bin", "tools", "examples", "docs", "doc", "benchmarks"}
_METADATA = re.compile(r"__(version\w*|author\w*|copyright|date|license)__|VERSION|version")
_CRASHES = ("raises TypeError", "raises AttributeError")
_SCRIPTS = {"setup.py", "manage.py", "noxfile.py", "fabfile.py", "__main__.py"}


def exemption(tree: Tree, file: str, function: AnyFunction | None) -> str | None:
    """What it is, if it needs no test."""
    if function and function.name == "__repr__":
        return "a `__repr__`"
    if function and all(map(_does_nothing, function.body)):
        return "a stub"
    if not _MIGRATIONS.isdisjoint(PurePosixPath(file).parts):
        return "a migration"
    return "a script" if _is_script(tree, file, function) else None


def is_about_the_release(edit: Edit) -> bool:
    """Such as `__version__`, whose every change a test would have to follow."""
    return edit.kind == "constant" and bool(_METADATA.fullmatch(edit.name))


def has_same_code(old: Sequence[ast.AST], new: Sequence[ast.AST]) -> bool:
    """Whether two versions of a function differ only in name, place, docstring, annotations and warnings."""

    def code(node: ast.AST) -> object:
        if not isinstance(node, AnyFunction):
            return node
        body = node.body[ast.get_docstring(node) is not None :]
        parts = [*node.decorator_list, *(each for each in body if not _only_warns(each))]
        bare = deepcopy(node.args)
        for each in (each for each in ast.walk(bare) if isinstance(each, ast.arg)):
            each.annotation = None
        return type(node), list(map(ast.dump, [bare, *parts]))

    return bool(new) and list(map(code, old)) == list(map(code, new))


def shows_only_internals(group: Group) -> bool:
    """A private function's parameters and a private class's fields are for its callers to keep up with.

    Nobody relies on how a wrong call crashes, so an `assert` for a type checker may come first.
    """
    shown = group.shown_by
    is_private = shown is not None and shown.pair.new.is_private
    return shown is not None and all(
        (is_private and each.kind in ("signature", "private"))
        or (each.before in _CRASHES and each.after == "raises AssertionError")
        for each in group.differences
    )


def _only_warns(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(function) as call) if ast.unparse(function) in ("warn", "warnings.warn"):
            return sum(isinstance(each, ast.Call | ast.NamedExpr) for each in ast.walk(call)) == 1
    return False


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Return(ast.Name("NotImplemented")):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def _is_script(tree: Tree, file: str, function: AnyFunction | None) -> bool:
    """A module that tests import is a library too, and only what it calls as a program is a script."""
    path, module = PurePosixPath(file), tree.syntax(file)
    guards = [each for each in (module.body if module else ()) if _is_main_guard(each)]
    if any(file in tree.may_load(each) for each in tree.test_files):
        called = {ast.unparse(n.func) for each in guards for n in ast.walk(each) if isinstance(n, ast.Call)}
        return bool(function and function.name == "main" and "main" in called)
    # A package may have a module `shop.tools`.
    outer = (each.name for each in path.parents if not (tree.root / each.parent / "__init__.py").exists())
    is_named_so = path.name in _SCRIPTS or not _FOLDERS_OF_SCRIPTS.isdisjoint(outer)
    return is_named_so or bool(guards) or bool(module and text_of(tree, file).startswith("#!"))


def _is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"
