"""Checks that hold whatever the code does, judged as they are about to run. Nothing is evaluated."""

from __future__ import annotations

import ast
import inspect
from types import FrameType, FunctionType, ModuleType
from typing import Any

from ..statements import Statement, function_at, statements_in
from .checks import name_in
from .injections import is_self_contained
from .values import SCALARS

_UNKNOWN, _MADE_UP = object(), object()  # The second is an attribute that a mock invents.
_DATA = (*SCALARS, list, tuple, dict, set, frozenset)
_COMPARING: dict[str, type[ast.cmpop]] = {
    "assertEqual": ast.Eq,
    "assertIs": ast.Is,
    "assertIsNotNone": ast.IsNot,
    "assertGreaterEqual": ast.GtE,
    "assertLessEqual": ast.LtE,
}
_OPPOSITES = {ast.Eq: ast.NotEq, ast.Is: ast.IsNot, ast.In: ast.NotIn}
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.Tuple, ast.List, ast.Set, ast.Dict)
_DISPLAYS = {ast.Tuple: "a tuple", ast.List: "a list", ast.Set: "a set"}
_MEASURES = ("len", "type", "sorted", "sum")
_RAISING = ("raises", "assertRaises")
_OF_A_MOCK = ("assert_", "call_", "await_", "mock_", "method_calls", "return_value", "side_effect", "_")


def is_mock(value: object) -> bool:
    return hasattr(type(value), "assert_not_called")


def resolved(node: ast.AST, frame: FrameType) -> Any:
    """What a name or a chain of attributes stands for, if that can be told without running anything."""
    if isinstance(node, ast.Name):
        homes = (frame.f_locals, frame.f_globals, frame.f_builtins)
        return next((home[node.id] for home in homes if node.id in home), _UNKNOWN)
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        owner = resolved(node.value, frame)
        return owner.get(node.slice.value, _UNKNOWN) if type(owner) is dict else _UNKNOWN
    if not isinstance(node, ast.Attribute) or (owner := resolved(node.value, frame)) is _UNKNOWN:
        return _UNKNOWN
    if owner is _MADE_UP:
        return _UNKNOWN if node.attr == "called" or node.attr.startswith(_OF_A_MOCK) else _MADE_UP
    found: Any = inspect.getattr_static(owner, node.attr, _UNKNOWN)
    if found is _UNKNOWN and is_mock(owner) and owner._mock_wraps is None:
        return owner._mock_children.get(node.attr, _MADE_UP)
    found = found.__func__ if type(found) in (classmethod, staticmethod) else found
    return _UNKNOWN if type(found) is not FunctionType and hasattr(type(found), "__get__") else found


def why_always_true(statement: Statement, frame: FrameType) -> str:
    """Empty if the check might fail."""
    node, form = statement.node, _Form(statement, frame)
    if isinstance(node, ast.Assert):
        return form.truth(node.test)
    if isinstance(node, ast.With) and len(node.items) == 1 and not node.items[0].optional_vars:
        raised = getattr(node.body[-1], "exc", None)
        if raised and _expected(node.items[0].context_expr) == ast.dump(getattr(raised, "func", raised)):
            return "the test raises that exception itself"
    call = node.value if isinstance(node, ast.Expr) else None
    if not isinstance(call, ast.Call):
        return ""
    if _expected(call):
        return "it is never entered by `with`"
    name, given = name_in(call.func), call.args
    if (
        getattr(resolved(call.func, frame), "__module__", "") != "unittest.case"
        or not given
        or name == "fail"
    ):
        return ""
    if name in _COMPARING:
        right = given[1] if name != "assertIsNotNone" and len(given) > 1 else ast.Constant(None)
        is_whole = len(given) > 1 or name == "assertIsNotNone"
        return form.truth(ast.Compare(given[0], [_COMPARING[name]()], [right])) if is_whole else ""
    return form.truth(given[0]) if name == "assertTrue" else form.ownness(ast.Tuple(given, ast.Load()))


def why_a_slip(statement: Statement, error: BaseException) -> str:
    """`error` is the test's own, from the body of `statement`. Empty unless that expects any exception."""
    expected = [_expected(each.context_expr) for each in getattr(statement.node, "items", ())]
    is_broad = any(
        ast.dump(ast.Name(each, ast.Load())) in expected for each in ("Exception", "BaseException")
    )
    is_slip = isinstance(error, NameError) or isinstance(getattr(error, "obj", None), ModuleType)
    return f"the test's own {type(error).__name__} satisfies it" if is_broad and is_slip else ""


def _expected(node: ast.AST) -> str:
    """The class in `raises(C)`, if nothing else is asked for."""
    if isinstance(node, ast.Call) and name_in(node.func) in _RAISING and not node.keywords:
        return ast.dump(node.args[0]) if len(node.args) == 1 else ""
    return ""


class _Form:
    def __init__(self, statement: Statement, frame: FrameType) -> None:
        self._frame, self._path, self._line = frame, statement.path, statement.lines.start
        function = function_at(statement.path, self._line)
        self._nodes = list(ast.walk(function)) if function else []

    def truth(self, node: ast.expr) -> str:
        if isinstance(node, ast.BoolOp):
            reasons = list(map(self.truth, node.values))
            if isinstance(node.op, ast.And):
                return reasons[0] if all(reasons) else ""
            # A constant that is false does no harm beside a real condition.
            held = (self._truth_of_part(each) for each in node.values)
            return "one side of its `or` always holds" if any(held) or _has_opposites(node) else ""
        return self._truth_of_part(node) or self.ownness(node)

    def ownness(self, node: ast.expr) -> str:
        return "all its values are the test's own" if self._is_own(node) else ""

    def _truth_of_part(self, node: ast.expr) -> str:
        if isinstance(node, ast.Constant):
            return "it is a constant" if node.value else ""
        if isinstance(node, ast.Compare) and len(node.ops) == 1:
            return self._comparison(node.left, type(node.ops[0]), node.comparators[0])
        if isinstance(node, ast.Call) and name_in(node.func) == "isinstance" and len(node.args) == 2:
            return "everything is an object" if resolved(node.args[1], self._frame) is object else ""
        thing = self._true_thing(node)
        return thing and f"{thing} is true"

    def _comparison(self, left: ast.expr, operator: type[ast.cmpop], right: ast.expr) -> str:
        if operator in (ast.Eq, ast.Is, ast.LtE, ast.GtE) and self._is_same(left, right):
            return "it compares a value with itself"
        bound = right.value if isinstance(right, ast.Constant) else _UNKNOWN
        if operator is ast.GtE and bound == 0 and resolved(getattr(left, "func", right), self._frame) is len:
            return "no length is negative"
        thing = self._true_thing(left) if operator in (ast.IsNot, ast.NotEq) and bound is None else ""
        return thing and f"{thing} is not None"

    def _true_thing(self, node: ast.expr) -> str:
        if any(not isinstance(each, ast.Starred) for each in getattr(node, "elts", ())):
            return _DISPLAYS[type(node)]
        if isinstance(node, ast.JoinedStr) and any(isinstance(each, ast.Constant) for each in node.values):
            return "a string"
        if isinstance(node, (ast.GeneratorExp, ast.Lambda)):
            return "a lambda" if isinstance(node, ast.Lambda) else "a generator"
        call = self._source(node)
        function = resolved(call.func, self._frame) if isinstance(call, ast.Call) else None
        if type(function) is FunctionType and function.__code__.co_flags & inspect.CO_COROUTINE:
            return f"it never awaits {function.__name__}, and a coroutine"
        chain = node.func if isinstance(node, ast.Call) else node
        if not isinstance(chain, ast.Attribute):
            return ""
        owner, value = resolved(chain.value, self._frame), resolved(chain, self._frame)
        is_unset = is_mock(value) and is_mock(owner) and _mock_result(value) is _MADE_UP
        if value is _MADE_UP or (is_unset and value._mock_name == chain.attr):
            return f"`{chain.attr}` is made up by a mock, and a mock"
        is_method = (
            type(value) is FunctionType and inspect.getattr_static(type(owner), chain.attr, 0) is value
        )
        return f"it never calls {chain.attr}, and a method" if is_method and chain is node else ""

    def _source(self, node: ast.expr) -> ast.expr:
        """For a local that is assigned once, and on every path, the expression that it was given."""
        if not isinstance(node, ast.Name):
            return node
        stores = (each for each in self._nodes if not isinstance(getattr(each, "ctx", None), ast.Load))
        bindings = [each for each in stores if node.id in (name_in(each), getattr(each, "arg", None))]
        if len(bindings) != 1 or node.id not in self._frame.f_code.co_varnames:
            return node
        statement = statements_in(self._path).get(getattr(bindings[0], "lineno", 0))
        earlier = statement and statement.is_certain and statement.lines.start < self._line and statement.node
        if isinstance(earlier, ast.Assign) and earlier.targets == bindings:
            return self._source(earlier.value)
        return node

    def _is_same(self, left: ast.expr, right: ast.expr) -> bool:
        """Of plain data only: `x == x` is a fair test of a class's own `__eq__`."""
        if isinstance(right, ast.Call) and name_in(right.func) == "approx" and right.args:
            right = right.args[0]
        first, second = self._source(left), self._source(right)
        is_alike = first is second or ast.dump(left) == ast.dump(right)
        if is_alike and isinstance(left, ast.Call) and ast.unparse(left.func) in _MEASURES:
            return len(left.args) == 1 and type(resolved(left.args[0], self._frame)) in _DATA
        if is_alike and type(value := resolved(left, self._frame)) is not object:
            return type(value) in _DATA or inspect.getattr_static(value, "__eq__") is object.__eq__
        if not isinstance(first, ast.Call) or ast.dump(first) != ast.dump(second):
            return False
        function = resolved(first.func, self._frame)
        is_plain = isinstance(first.func, ast.Name) or inspect.ismodule(
            resolved(getattr(first.func, "value", first), self._frame)
        )
        is_constant = not first.keywords and all(isinstance(each, ast.Constant) for each in first.args)
        is_pure = type(function) is FunctionType and is_self_contained(function)
        return is_plain and is_pure and is_constant and bool(first.args)

    def _is_own(self, node: ast.expr) -> bool:
        if isinstance(node, _OPERATIONS):
            return all(
                self._is_own(each) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)
            )
        if isinstance(node, ast.Name):
            source = self._source(node)
            return (
                source is not node and type(resolved(node, self._frame)) in SCALARS and self._is_own(source)
            )
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            function = resolved(node.func, self._frame)
            is_canned = is_mock(function) and type(_mock_result(function)) in SCALARS
            return is_canned and self._is_replaced(node.func.attr)
        return isinstance(node, ast.Constant)

    def _is_replaced(self, attribute: str) -> bool:
        """Whether the test itself put the mock there, and not the code."""
        for node in self._nodes:
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and node.attr == attribute:
                return True
            texts = (getattr(each, "value", None) for each in node.args) if is_patching(node) else ()  # type: ignore[attr-defined]
            if any(isinstance(text, str) and text.rpartition(".")[2] == attribute for text in texts):
                return True
        return False


def is_patching(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and name_in(node.func) in ("patch", "object", "setattr")


def _mock_result(mock: Any) -> object:
    if mock._mock_side_effect is not None or mock._mock_wraps is not None or mock._mock_delegate is not None:
        return _UNKNOWN
    result = mock._mock_return_value
    return _MADE_UP if type(result).__name__ == "_SentinelObject" or is_mock(result) else result


def _has_opposites(either: ast.BoolOp) -> bool:
    """As in `x or not x`."""
    if any(isinstance(each, (ast.Call, ast.Await)) for each in ast.walk(either)):
        return False
    opposites: list[ast.AST] = [ast.UnaryOp(ast.Not(), each) for each in either.values]
    for each in either.values:
        if isinstance(each, ast.Compare) and len(each.ops) == 1 and type(each.ops[0]) in _OPPOSITES:
            opposites.append(ast.Compare(each.left, [_OPPOSITES[type(each.ops[0])]()], each.comparators))
    return not set(map(ast.dump, opposites)).isdisjoint(map(ast.dump, either.values))
