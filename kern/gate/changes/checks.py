"""The checks that a test makes, read from its source and that of its helpers."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from kern.gate.claims import functions_in, scoped_nodes
from kern.project.definitions import Definitions
from kern.project.tree import Tree
from kern.python.contracted import AnyFunction

LITERAL = re.compile(r"""'[^']*'|"[^"]*"|\b(?:\d[\w.]*|True|False|None)\b""")
_LOOSE_CALLS = ("True", "False", "Not", "Greater", "Less", "In", "IsInstance")  # After `assert`.


class Check(NamedTuple):
    text: str
    is_exact: bool  # It asks for one value or exception, and no branch, handler or `return` goes round it.


Checks = Counter[Check]


def definition_of(tree: Tree, test: str) -> AnyFunction | None:
    file, *names = test.partition("[")[0].split("::")
    return functions_in(tree, file).get(f"{file}::{'.'.join(names)}")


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
    def __init__(self, tree: Tree, is_test_code: Callable[[str], bool]) -> None:
        self._tree, self._definitions = tree, Definitions(tree, is_test_code)
        self._own = cache(lambda function: checks_in(function.body))
        # Hundreds of inherited tests may share one class, which is walked only once.
        self._functions, self._numbers = cache(_functions_within), cache(_numbers_within)
        self.code = cache(self._code_of)

    def checks(self, test: str) -> Checks:
        if not (code := self.code(test)):
            examples = doctest_of(self._tree, test)
            return Checks(Check(f">>> {source} {shown}", "..." not in shown) for source, shown in examples)
        return Checks(check for each in code if isinstance(each, AnyFunction) for check in self._own(each))

    def numbers(self, test: str) -> set[str]:
        """Those written in the test, its decorators, and the constants and helpers that it names."""
        code = (each for each in self.code(test) if not isinstance(each, ast.ClassDef))
        return {number for each in code for number in self._numbers(each)}

    def _code_of(self, test: str) -> list[ast.AST]:
        """The test's function, and the definitions among the tests that it reaches."""
        file, *classes, name = test.split("::")
        owners = [ast.Name(each) for each in classes]
        if not (node := definition_of(self._tree, test)):  # It may be inherited or imported.
            use = ast.Attribute(owners[0], name) if owners else ast.Name(name)
            reached = self._definitions.reached(file, [use]) if file.endswith(".py") else []
            nodes = ((each.file, inner) for each in reached for inner in self._functions(each.node))
            if not (found := [(f, n) for f, n in nodes if n.name == name]):
                return []
            file, node = found[0]
        reached = self._definitions.reached(file, [*node.body, *node.decorator_list], owners)
        return list(dict.fromkeys([node, *(each.node for each in reached)]))


def _functions_within(code: ast.AST) -> list[AnyFunction]:
    return [each for each in ast.walk(code) if isinstance(each, AnyFunction)]


def _numbers_within(code: ast.AST) -> set[str]:
    values = (each.value for each in ast.walk(code) if isinstance(each, ast.Constant))
    return {repr(each) for each in values if type(each) in (int, float)}


def doctest_of(tree: Tree, test: str) -> list[tuple[str, str]]:
    """Each example that expects some output, with that output. Pytest's name is `pkg/m.py::pkg.m.f`."""
    file, _, dotted = test.partition("::")
    if not file.endswith(".py") or not (module := tree.syntax(file)):
        return []
    stem = file.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    _, is_in_module, inside = f".{dotted}.".partition(f".{stem}.")
    scopes = {
        f"{p}{n.name}.": n for p, n in scoped_nodes(module) if isinstance(n, AnyFunction | ast.ClassDef)
    }
    while inside not in scopes and inside.startswith(
        f"{stem}."
    ):  # A package and its module may be namesakes.
        inside = inside.removeprefix(f"{stem}.")
    owner = scopes.get(inside) if inside else module
    with suppress(ValueError):
        if is_in_module and owner:
            from doctest import DocTestParser  # Seldom needed, and slow to load.

            examples = DocTestParser().get_examples(ast.get_docstring(owner) or "")
            return [(each.source.strip(), " ".join(each.want.split())) for each in examples if each.want]
    return []


def checks_in(body: Sequence[ast.AST]) -> list[Check]:
    return list(_checks(body, True))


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
