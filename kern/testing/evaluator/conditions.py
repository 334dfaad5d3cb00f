"""One expression of a contract, and how to evaluate it without changing anything."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from ...python.conditions import OLD, is_old, without_old
from .isolation import in_fork
from .objects import Undecided, is_plain
from .snapshots import Snapshot, ViewSnapshot

Scope = Mapping[str, Any]
Result = TypeVar("Result")

# These change no plain data. Any other call is made in a fork, so the lists only save time.
_READING_FUNCTIONS = {
    *("len", "abs", "min", "max", "sum", "all", "any", "sorted", "reversed", "range", "zip", "enumerate"),
    *("int", "float", "bool", "str", "list", "tuple", "set", "frozenset", "dict", "round", "divmod"),
    *("isinstance", "Decimal", OLD),
}
_READING_METHODS = {
    *("get", "keys", "values", "items", "count", "index", "startswith", "endswith", "lower", "upper"),
    *("strip", "split", "isdigit", "isascii", "is_finite", "isfinite", "isnan", "isclose", "weekday"),
    *("fullmatch", "match", "search", "present"),
}

# A view of a dict can be neither copied nor kept, so `old` takes what compares and iterates like it.
_VIEWS: dict[type, type] = {
    type({}.keys()): ViewSnapshot,
    type({}.items()): ViewSnapshot,
    type({}.values()): list,
}


class Expression:
    def __init__(self, node: ast.expr) -> None:
        self.code = compile(ast.fix_missing_locations(ast.Expression(node)), "<contract>", "eval")
        nodes = list(ast.walk(node))
        self.names = {each.id for each in nodes if isinstance(each, ast.Name)}
        self._attributes = {each.attr for each in nodes if isinstance(each, ast.Attribute)}
        self.only_reads = all(
            getattr(each.func, "id", "") in _READING_FUNCTIONS
            or getattr(each.func, "attr", "") in _READING_METHODS
            for each in nodes
            if isinstance(each, ast.Call)
        )

    def values(self, scope: Scope) -> dict[str, Any]:
        return {name: scope[name] for name in self.names if name in scope}

    def value(self, scope: Scope) -> Any:
        return eval(self.code, self.values(scope))

    def harmlessly(self, work: Callable[[], Result], scope: Scope, others: Iterable[object] = ()) -> Result:
        """`work` evaluates this expression, in `scope` or on `others`. Raises `Undecided`."""
        values = list(others)
        for each in self.values(scope).values():
            values += each.values if type(each) is Past else [each]
        is_harmless = False
        with suppress(Undecided):
            is_harmless = self.only_reads and is_plain(values, self._attributes)
        found: Result = work() if is_harmless else in_fork(work, values)
        return found


class Condition(Expression):
    def __init__(self, marker: Mapping[str, Any], owner: str, has_old: bool = False) -> None:
        """`owner` is the class that it is written in, if any."""
        self.text: str = marker["text"]
        self.line: int = marker["line"]
        self.exception: str = marker["exception"]
        self.is_conditional: bool = marker["is_conditional"]
        self.olds: list[tuple[Expression, bool]] = []  # With whether it needs a name that is bound later.
        node = _Mangling(owner).visit(ast.parse(marker["condition"], mode="eval").body)
        self.source = ast.unparse(node)
        self.mentioned = _names(node, ast.Load)
        if has_old and OLD in self.mentioned:
            node = _Rewriting(self, {"result", *_bound(node)}).visit(node)
        super().__init__(node)


class Past:
    """The values of a condition's `old` expressions. Making it raises `Undecided`."""

    def __init__(self, condition: Condition, scope: Scope, is_quick: bool = False) -> None:
        self._olds, self._is_quick = condition.olds, is_quick
        self._snapshot = snapshot = Snapshot()
        self._entry: dict[str, object] = {}
        if any(is_late for _, is_late in self._olds):
            entry = {name: scope[name] for name in condition.mentioned if name in scope}
            snapshot.take(entry.values())
            self._entry = {name: snapshot.past(value) for name, value in entry.items()}
        self._found = [("", None) if is_late else self._on_entry(each, scope) for each, is_late in self._olds]
        # An `old` that is evaluated late needs a fork, and listing a function here forces one.
        self.values = [_attempt] if self._entry else [value for _, value in self._found]

    def _on_entry(self, expression: Expression, scope: Scope) -> tuple[str, object]:
        attempt = partial(_attempt, expression, scope)
        error, value = attempt() if self._is_quick else expression.harmlessly(attempt, scope)
        self._snapshot.take([value])
        return error, self._snapshot.past(value)

    def __call__(self, place: int, **bound: object) -> object:
        expression, is_late = self._olds[place]
        if is_late:
            return expression.value({**self._entry, **{n: self._snapshot.past(v) for n, v in bound.items()}})
        error, value = self._found[place]
        if error:  # Only now, since the condition may never have needed it.
            raise (NameError if error.startswith(("NameError", "AttributeError")) else ValueError)(error)
        return value

    def present(self, value: object) -> object:
        return self._snapshot.present(value)


def _attempt(expression: Expression, scope: Scope) -> tuple[str, object]:
    try:
        value = expression.value(scope)
        return "", _VIEWS[type(value)](value) if type(value) in _VIEWS else value
    except Exception as problem:
        return f"{problem!r} in `old`", None


class _Mangling(ast.NodeTransformer):
    def __init__(self, owner: str) -> None:
        self._owner = owner.lstrip("_")

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if self._owner and node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = f"_{self._owner}{node.attr}"
        return self.generic_visit(node)


class _Rewriting(ast.NodeTransformer):
    """Numbers each `old`. In an `is`, a snapshot is replaced by the object that it was taken of."""

    def __init__(self, condition: Condition, bound: set[str]) -> None:
        self._olds, self._bound = condition.olds, bound

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not is_old(node):
            return self.generic_visit(node)
        inner = without_old(node.args[0])
        late = sorted(_names(inner, ast.Load) & self._bound - _bound(inner))
        self._olds.append((Expression(inner), bool(late)))
        passed = [ast.keyword(name, ast.Name(name, ast.Load())) for name in late]
        return ast.Call(ast.Name(OLD, ast.Load()), [ast.Constant(len(self._olds) - 1)], passed)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if all(isinstance(each, (ast.Is, ast.IsNot)) for each in node.ops):
            present = ast.Attribute(ast.Name(OLD, ast.Load()), "present", ast.Load())
            sides: list[ast.expr] = [ast.Call(present, [each], []) for each in (node.left, *node.comparators)]
            node.left, node.comparators = sides[0], sides[1:]
        return node


def _names(node: ast.AST, use: type) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, use)}


def _bound(node: ast.AST) -> set[str]:
    return _names(node, ast.Store) | {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
