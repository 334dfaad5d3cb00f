"""A test's `parametrize` rows as its source has them, to compare it with tests that were not parametrized."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from itertools import product
from math import prod

from kern.python.contracted import AnyFunction

_Row = dict[str, ast.expr]


def statements(test: AnyFunction) -> list[ast.stmt]:
    return test.body[1:] if ast.get_docstring(test) is not None else test.body


def instances(test: AnyFunction, module: ast.Module | None, running: int) -> list[list[ast.stmt]]:
    """Its body for each row that has no marks. None, unless that many of its cases are `running`."""
    constants = {
        target.id: each.value
        for each in (module.body if module else ())
        if isinstance(each, ast.Assign)
        for target in each.targets
        if isinstance(target, ast.Name)
    }
    tables = [rows for each in test.decorator_list if (rows := list(_rows(each, constants)))]
    if not tables or prod(map(len, tables)) > running:
        return []
    combined = ({name: value for part in parts for name, value in part.items()} for parts in product(*tables))
    return [[_Given(row).visit(deepcopy(each)) for each in statements(test)] for row in combined]


def _rows(decorator: ast.expr, constants: Mapping[str, ast.expr]) -> Iterator[_Row]:
    match decorator:
        case ast.Call(ast.Attribute(_, "parametrize") | ast.Name("parametrize"), [listed, table], keywords):
            if any(each.arg == "indirect" for each in keywords):
                return
        case _:
            return
    names = [name for each in ast.walk(listed) for name in _text(each).replace(",", " ").split()]
    table = constants.get(table.id, table) if isinstance(table, ast.Name) else table
    for row in table.elts if isinstance(table, ast.List | ast.Tuple) else ():
        if isinstance(row, ast.Call) and ast.unparse(row.func) in ("pytest.param", "param"):
            values = [] if _is_marked(row) else row.args
        else:
            values = [row] if len(names) == 1 and _text(listed) else getattr(row, "elts", [])
        if values and len(values) == len(names):
            yield dict(zip(names, values, strict=True))


def _text(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _is_marked(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and any(each.arg == "marks" for each in node.keywords)


class _Given(ast.NodeTransformer):
    def __init__(self, row: _Row) -> None:
        self._row = row

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._row.get(node.id, node) if isinstance(node.ctx, ast.Load) else node


def is_made_of(body: list[ast.stmt], parts: Iterable[list[ast.stmt]]) -> bool:
    """Whether it is some of these, one after another."""
    whole, known = tuple(map(ast.dump, body)), {tuple(map(ast.dump, each)) for each in parts}
    lengths, reached = set(map(len, known)), {0}
    for start in range(len(whole)):
        reached |= {start + n for n in lengths if start in reached and whole[start : start + n] in known}
    return bool(whole) and len(whole) in reached


def words(code: Iterable[ast.AST], with_variables: bool = False) -> Counter[str]:
    """Its literals, attributes and called names, but not those of a marked row or an assertion's message."""
    found, pending = Counter[str](), list(code)
    while pending:
        match node := pending.pop():
            case ast.Constant(value):
                found[repr(value)] += 1
            case ast.Attribute(_, name) | ast.Call(ast.Name(name)):
                found[name] += 1
            case ast.Name(name) if with_variables:
                found[name] += 1
        if not _is_marked(node):
            pending += [node.test] if isinstance(node, ast.Assert) else ast.iter_child_nodes(node)
    return found


def outside_tests(module: ast.Module | None) -> Iterator[ast.AST]:
    """All that may go into a row: what is not the body of a test."""
    pending: list[ast.AST] = list(module.body) if module else []
    for node in pending:
        if isinstance(node, ast.ClassDef):
            pending += (*node.decorator_list, *node.body)
        elif isinstance(node, AnyFunction) and node.name.startswith("test"):
            yield from node.decorator_list
        else:
            yield node
