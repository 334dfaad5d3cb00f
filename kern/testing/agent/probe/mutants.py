"""Small changes to the statements that a test runs, for checks that no fault in a call's result reaches."""

from __future__ import annotations

import ast
import builtins
import copy
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from ..roles import CODE, Roles
from ..statements import Statement, class_at, every_statement_in, function_at, statements_at
from . import values
from .checks import DEFINITIONS, name_in

_VALUES = "_kern_values"  # How a mutant reaches that module.
_WORD = re.compile(r"[A-Za-z][a-z0-9]+|[A-Z]+")
_COMMON_WORDS = {"self", "cls", "test", "assert", "equal", "pytest", "raises", "is", "to", "of", "get"}
_MOST_LINES, _MOST_STATEMENTS = 40, 3
_EFFECTS = (ast.Expr, ast.Raise, ast.AugAssign, ast.Delete, ast.Break, ast.Continue)


class Mutant(NamedTuple):
    path: str
    line: int
    change: str  # Follows "with", and comes before the place.
    old: ast.AST
    new: ast.AST
    is_on_import: bool = False

    @property
    def description(self) -> str:
        return f"{self.change} at {Path(self.path).name}:{self.line}"

    @contextmanager
    def applied_to(self, tree: ast.AST) -> Iterator[None]:
        """In place, since copying a tree costs more than compiling it."""
        parent = next(each for each in ast.walk(tree) if self.old in ast.iter_child_nodes(each))
        new, fields = ast.fix_missing_locations(ast.copy_location(self.new, self.old)), dict(vars(parent))
        for field, value in ast.iter_fields(parent):
            if isinstance(value, list):
                setattr(parent, field, [new if each is self.old else each for each in value])
            elif value is self.old:
                setattr(parent, field, new)
        vars(builtins)[_VALUES] = values
        try:
            yield
        finally:
            vars(parent).update(fields)


def words_of(nodes: Iterable[ast.AST]) -> set[str]:
    """Those in names and strings."""
    texts = (each for node in nodes for _, each in ast.iter_fields(node) if isinstance(each, str))
    return {word.lower() for text in texts for word in _WORD.findall(text[:200])} - _COMMON_WORDS


def of_lines(lines: Sequence[tuple[str, int]], words: set[str]) -> Iterator[Mutant]:
    """`lines` are in the order of their last run. Late ones, and those in the test's words, come first."""
    ran = dict.fromkeys(each for place in reversed(lines) for each in statements_at(*place))
    in_functions = [each for each in ran if function_at(each.path, each.lines.start) not in (None, each.node)]
    ranked = sorted(in_functions, key=lambda each: -len(words & _words(each)))
    return filter(None, chain.from_iterable(zip_longest(*map(_mutants, ranked[:_MOST_LINES]))))


def of_imports(
    nodes: Sequence[ast.AST], used: Sequence[ast.AST], runs_code: bool, roles: Roles
) -> Iterator[Mutant]:
    """Of statements that run on import and share words with `nodes`, in the modules whose names are `used`.

    If the test `runs_code`, only of those that bind a name which it reads.
    """
    words, names = words_of(nodes), {getattr(each, "arg", None) or name_in(each) for each in nodes}
    every = (each for path in _modules_named(names | set(map(name_in, used)), roles) for each in _early(path))
    related = [each for each in every if (_is_read(each, names) if runs_code else words & _words(each))]
    ranked = sorted(
        related,
        key=lambda each: (
            not _is_read(each, names),
            class_at(each.path, each.lines.start) not in ("", *names),
            -len(words & _words(each)),
        ),
    )
    return filter(None, chain.from_iterable(zip_longest(*map(_import_mutants, ranked[:_MOST_STATEMENTS]))))


@cache
def _early(path: str) -> list[Statement]:
    return [
        each for each in every_statement_in(path) if function_at(path, each.lines.start) in (None, each.node)
    ]


def _is_read(statement: Statement, names: set[str]) -> bool:
    node = statement.node
    if isinstance(node, ast.ClassDef):
        return node.name in names and any("subclass" in name or "instance" in name.lower() for name in names)
    targets = getattr(node, "targets", [node.target] if isinstance(node, ast.AnnAssign) else [])
    return any(name_in(each) in names for each in targets)


@cache
def _words(statement: Statement) -> set[str]:
    is_docstring = isinstance(statement.node, ast.Expr) and isinstance(statement.node.value, ast.Constant)
    return set() if is_docstring else words_of(statement.head())


def _altered(node: ast.expr, variation: str = "ALTERED") -> ast.expr:
    return ast.Call(ast.Attribute(ast.Name(_VALUES, ast.Load()), variation, ast.Load()), [node], [])


def _with(node: ast.AST, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


@cache
def _mutants(statement: Statement) -> list[Mutant]:
    return list(_line_mutants(statement))


def _line_mutants(statement: Statement) -> Iterator[Mutant]:
    def mutant(change: str, old: ast.AST, new: ast.AST) -> Mutant:
        return Mutant(statement.path, statement.lines.start, change, old, new)

    node, value = statement.node, getattr(statement.node, "value", None)
    if isinstance(node, (ast.Assert, *DEFINITIONS)) or (isinstance(node, ast.Expr) and not _words(statement)):
        return
    stores = any(not isinstance(each, ast.Name) for each in getattr(node, "targets", ()))
    if isinstance(node, (ast.Return, ast.Assign, ast.AnnAssign)) and value:
        yield mutant("the value altered", value, _altered(value))
    if (stores or isinstance(node, _EFFECTS)) and not isinstance(value, (ast.Yield, ast.YieldFrom)):
        yield mutant("the statement left out", node, ast.Pass())
    if isinstance(node, ast.For):
        yield mutant("the loop left out", node.iter, ast.Tuple([], ast.Load()))
    for part in statement.head():
        conditions = [part.test] if isinstance(part, (ast.If, ast.IfExp)) else getattr(part, "ifs", [])
        for each in conditions:
            yield mutant("the condition negated", each, ast.UnaryOp(ast.Not(), each))
    for part in statement.head():
        if isinstance(part, ast.Yield) and part.value:
            yield mutant("the value altered", part.value, _altered(part.value))
        elif isinstance(part, ast.Call):
            copied = _copied(part)
            yield from [mutant("the copy left out", part, copied)] if copied else []
            for each in (*(each.value for each in part.keywords if each.arg), *part.args):
                if not isinstance(each, ast.Starred):
                    yield mutant("an argument altered", each, _altered(each))


def _copied(call: ast.Call) -> ast.expr | None:
    function = call.func
    if len(call.args) == 1 and ast.unparse(function).endswith(("copy", "list", "dict", "set")):
        return None if isinstance(call.args[0], ast.Starred) else call.args[0]
    return function.value if isinstance(function, ast.Attribute) and function.attr == "copy" else None


def _import_mutants(statement: Statement) -> Iterator[Mutant]:
    def mutant(change: str, old: ast.AST, new: ast.AST) -> Mutant:
        return Mutant(statement.path, statement.lines.start, change, old, new, is_on_import=True)

    node, value = statement.node, getattr(statement.node, "value", None)
    is_assignment = isinstance(node, (ast.Assign, ast.AnnAssign))
    calls = [each for each in statement.head() if isinstance(each, ast.Call)]
    if is_assignment and value and not (isinstance(value, ast.Call) and (value.args or value.keywords)):
        yield mutant("the value altered", value, _altered(value))
        yield mutant("the value emptied", value, _altered(value, "EMPTIED"))
        yield mutant("the value far too high", value, _altered(value, "RAISED"))
    for call in calls:
        for each in call.args:
            if isinstance(each, ast.Constant):
                yield mutant("an argument altered", each, _altered(each))
        for keyword in call.keywords:
            if isinstance(keyword.value, ast.Constant):
                yield mutant(f"`{keyword.arg}` altered", keyword.value, _altered(keyword.value))
            others = [each for each in call.keywords if each is not keyword]
            yield mutant(f"`{keyword.arg}` left out", call, _with(call, keywords=others))
    if is_assignment and value and calls:
        yield mutant("the value altered", value, _altered(value))
    if isinstance(node, ast.ClassDef) and node.bases:
        yield mutant("the base classes left out", node, _with(node, bases=[]))
    if isinstance(node, (ast.Assign, ast.Expr, ast.ImportFrom, *DEFINITIONS)):
        yield mutant("the statement left out", node, ast.Pass())


def _modules_named(names: Collection[str], roles: Roles) -> list[str]:
    """The files of the code's modules that have one of these names, or are called so."""
    return [
        str(module.__file__)
        for module in roles.modules(CODE)
        if str(module.__file__).endswith(".py")
        and (module.__name__.rpartition(".")[2] in names or any(_defines(module, name) for name in names))
    ]


def _defines(module: ModuleType, name: str) -> bool:
    value = vars(module).get(name, sys)
    is_imported = isinstance(value, (type, FunctionType)) and value.__module__ != module.__name__
    return not is_imported and not isinstance(value, ModuleType)
