"""Which statements of a test may be checks. In doubt one is, since that can only acquit the test."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from ..roles import TEST, Roles
from ..statements import Statement, around, every_statement_in

_CHECKING = re.compile(
    r"assert|raise|warns|fail|expect|check|verify|should|deprecated_call|doctest|wait_for|timeout"
    r"|simplefilter|filterwarnings",
    re.IGNORECASE,
)
# These check when a library has them. In the code under test they are what is being tested.
LIBRARY_CHECKING = re.compile(r"valid|match|compare|ensure|require|snapshot|approv", re.IGNORECASE)
_FAILURE = re.compile(r"[Aa]ssert.*|fail|failureException")
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def name_in(node: ast.AST) -> str:
    """The last name of `a.b`, or the name that `node` is or defines."""
    return str(getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "name", ""))


def called_by(statement: Statement) -> list[ast.Call]:
    return [node for node in statement.head() if isinstance(node, ast.Call)]


def may_check(statement: Statement, helpers: Collection[str] = ()) -> bool:
    """By its text. `helpers` are functions whose own statements are looked at."""
    if isinstance(statement.node, (ast.ExceptHandler, *DEFINITIONS)):
        return False
    node = statement.node
    if isinstance(node, ast.Assign) and _is_failure(name_in(node.targets[0]), node.value):
        return True
    for call in called_by(statement):
        name = name_in(call.func)
        given = [
            *(("", each) for each in call.args),
            *((each.arg or "", each.value) for each in call.keywords),
        ]
        if name not in helpers and _CHECKING.search(name):
            return True
        # As `check=True` does, or `side_effect=AssertionError`.
        if name != "suppress" and any(
            _CHECKING.search(key) or _is_failure(key, value) for key, value in given
        ):
            return True
    return isinstance(node, ast.Assert) or any(map(_divides_by_zero, statement.head()))


def _is_failure(key: str, value: ast.expr) -> bool:
    """Whether `value`, given as `key`, may be there to fail the test later."""
    name = name_in(value.func if isinstance(value, ast.Call) else value)
    if key == "side_effect" and name.endswith(("Error", "Exception")):
        return True
    return _FAILURE.fullmatch(name) is not None or (
        key == "action" and getattr(value, "value", "") == "error"
    )


def _divides_by_zero(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and ast.unparse(node.right) == "0"


def repeats_its_condition(check: Statement) -> bool:
    """As in `if a != b: assert a == b`, which fails whenever it is reached."""
    parent = next((each.node for each in reversed(around(check.path, check.lines.start))), None)
    if not isinstance(parent, ast.If) or not check.is_check:
        return False
    test, parts = parent.test, set(map(ast.dump, check.head()))
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], (ast.NotEq, ast.NotIn)):
        return parts.issuperset(map(ast.dump, (test.left, *test.comparators)))
    opposite = test.operand if isinstance(test, ast.UnaryOp) else ast.UnaryOp(ast.Not(), test)
    return ast.dump(opposite) in parts


def within(definition: Statement) -> list[Statement]:
    first, last = definition.lines.start, getattr(definition.node, "end_lineno", 0)
    return [each for each in every_statement_in(definition.path) if first <= each.lines.start <= last]


@cache
def definitions(roles: Roles) -> dict[str, list[Statement]]:
    """The functions and classes of the tests' own files, by name."""
    found = defaultdict(list)
    for module in roles.modules(TEST):
        for each in every_statement_in(str(module.__file__)):
            if isinstance(each.node, DEFINITIONS) and not _is_local(each):
                found[each.node.name].append(each)
    return dict(found)


def _is_local(definition: Statement) -> bool:
    line = definition.lines.start
    return any(
        each is not definition
        and not isinstance(each.node, ast.ClassDef)
        and isinstance(each.node, DEFINITIONS)
        for each in around(definition.path, line)
    )


def is_guarded(path: str, line: int) -> bool:
    """Whether something in its function may catch what is raised at that line."""
    return any(
        hasattr(each.node, "handlers") or "suppress" in map(name_in, each.head())
        for each in around(path, line)
    )


def named_by(statements: Iterable[Statement], roles: Roles) -> Iterator[Statement]:
    """All that is in the functions and classes which `statements` may name, and so on from there."""
    pending, seen = list(statements), set[str]()
    while pending:
        nodes = (node for node in pending.pop().head() if isinstance(node, (ast.Name, ast.Attribute)))
        names = set(map(name_in, nodes)) - seen
        seen |= names
        found = [each for name in names for home in definitions(roles).get(name, ()) for each in within(home)]
        pending += found
        yield from found
