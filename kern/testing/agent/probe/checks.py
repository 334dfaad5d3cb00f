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
    r"assert|raise|warns|fail|expect|check|verify|should|deprecated_call|(simple)?filter(warnings)?$|doctest",
    re.IGNORECASE,
)
# These check when a library has them. In the code under test they are what is being tested.
LIBRARY_CHECKING = re.compile(r"valid|match|compare|ensure|require|snapshot|approv", re.IGNORECASE)
_FAILURES = {"AssertionError", "fail", "failureException"}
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
    for call in called_by(statement):
        name = name_in(call.func)
        given = [*call.args, *(each.value for each in call.keywords)]
        is_check = name not in (*helpers, "filter") and _CHECKING.search(name)
        is_told_to = any(_CHECKING.search(each.arg or "") for each in call.keywords)  # As `check=True`.
        hands_on_failure = name != "suppress" and any(name_in(each) in _FAILURES for each in given)
        if is_check or is_told_to or hands_on_failure:
            return True
    value = getattr(statement.node, "value", None)
    return isinstance(statement.node, ast.Assert) or (value is not None and name_in(value) in _FAILURES)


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
