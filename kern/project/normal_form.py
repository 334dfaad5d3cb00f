"""One spelling for functions that do the same on values of any type, so that a harmless edit is no change."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from copy import copy, deepcopy
from itertools import count
from typing import Any

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
# With these, a variable's name or scope matters in ways that are not followed here.
_SCOPES = (
    ast.FunctionDef,
    ast.AsyncFunctionDef,
    ast.ClassDef,
    ast.Global,
    ast.Nonlocal,
    ast.alias,
    ast.Match,
)
_REFLECTION = {"locals", "vars", "dir", "eval", "exec"}
_PLAIN_DECORATOR = re.compile(r"(functools\.)?(staticmethod|classmethod|property|cache|cached_property)")
_BUILT_IN = {"int", "float", "str", "bytes", "bool", "list", "dict", "set", "frozenset", "tuple", "object"}
_LOG_CALL = re.compile(r"(\w+)\.(debug|info|warning|error|critical)")
_OPPOSITES: dict[type, type] = {ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is}
_PARAMETERS = "kern_parameters"


def normal_module(module: ast.Module) -> list[ast.stmt]:
    """Its statements. A local variable becomes a numbered constant, so that it is taken for no global."""
    loggers = set(_loggers(module))

    def normal(node: ast.stmt) -> ast.stmt:
        if isinstance(node, ast.ClassDef):
            node = copy(node)
            node.body = list(map(normal, node.body))
        elif isinstance(node, _Function) and _is_plain(node):
            try:
                return _normal_function(deepcopy(node), loggers)
            except RecursionError:
                return node
        return node

    return list(map(normal, module.body))


def parameter_names(code: ast.AST) -> list[str]:
    """Those that the normal form has taken out. They matter to a call that passes one by keyword."""
    return [name for each in ast.walk(code) for name in getattr(each, _PARAMETERS, ())]


def _loggers(module: ast.Module) -> Iterator[str]:
    for node in module.body:
        match node:
            case ast.Import([ast.alias("logging", None)]):
                yield "logging"
            case ast.Assign([ast.Name(name)], ast.Call(maker)) if ast.unparse(maker) == "logging.getLogger":
                yield name


def _is_plain(function: _Function) -> bool:
    """Another decorator may read its annotations or its parameters' names."""
    inner = [each for each in ast.walk(function) if each is not function]
    in_lambdas = (node for each in inner if isinstance(each, ast.Lambda) for node in ast.walk(each))
    return (
        all(_PLAIN_DECORATOR.fullmatch(ast.unparse(each)) for each in function.decorator_list)
        and not any(isinstance(each, _SCOPES) or getattr(each, "id", "") in _REFLECTION for each in inner)
        and not any(isinstance(each, ast.NamedExpr) for each in in_lambdas)
    )


def _normal_function(function: _Function, loggers: set[str]) -> _Function:
    arguments = _arguments(function.args)
    loggers = loggers - {*_bound(function), *(each.arg for each in arguments)}
    uses = Counter(each.id for each in ast.walk(function) if isinstance(each, ast.Name))
    _Simplified(loggers, uses).generic_visit(function)
    for each in arguments:
        each.annotation = _if_telling(each.annotation)
    function.returns = _if_telling(function.returns)
    _Numbered({}, count()).enter(function, list(_bound(function)))
    return function


def _if_telling(annotation: ast.expr | None) -> ast.expr | None:
    """One that names a class says whose methods the function may call."""
    parts = ast.walk(annotation) if annotation else ()
    names = (getattr(each, "id", None) or getattr(each, "value", None) for each in parts)
    return annotation if any(isinstance(each, str) and each not in _BUILT_IN for each in names) else None


def _arguments(listed: ast.arguments) -> list[ast.arg]:
    return list(
        filter(None, (*listed.posonlyargs, *listed.args, listed.vararg, *listed.kwonlyargs, listed.kwarg))
    )


def _bound(scope: ast.AST) -> Iterator[str]:
    """In the order of the source."""
    for node in ast.iter_child_nodes(scope):
        match node:
            case _ if isinstance(scope, ast.comprehension) and node is scope.target:
                continue
            case ast.Name(name, ast.Store() | ast.Del()) | ast.ExceptHandler(_, str(name)):
                yield name
        yield from _bound(node)


class _Simplified(ast.NodeTransformer):
    def __init__(self, loggers: set[str], uses: Mapping[str, int]) -> None:
        self._loggers, self._uses = loggers, uses

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                setattr(node, field, self._block(block))
        return node

    def _block(self, block: list[ast.stmt]) -> list[ast.stmt]:
        found: list[ast.stmt] = []
        for node in (each for each in block if not self._is_idle(each)):
            match found[-1:], node:
                case [ast.Assign([ast.Name(kept)], value)], ast.Return(ast.Name(used)) | ast.If(
                    ast.Name(used)
                ) if kept == used and self._uses[used] == 2:
                    setattr(node, "test" if isinstance(node, ast.If) else "value", value)
                    ast.copy_location(node, found.pop())
            found += _unnested(node)
        return found

    def _is_idle(self, node: ast.stmt) -> bool:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                return True
            case ast.Expr(ast.Call(function, given, [])) if call := _LOG_CALL.fullmatch(
                ast.unparse(function)
            ):
                plain = (ast.Name, ast.Load, ast.Constant, ast.JoinedStr, ast.FormattedValue)
                is_plain = all(isinstance(part, plain) for each in given for part in ast.walk(each))
                return is_plain and call[1] in self._loggers
        return False

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        if node.value is None or _if_telling(node.annotation):
            return node
        return ast.copy_location(ast.Assign([node.target], node.value), node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not (node.ops[1:] and all(isinstance(each, ast.Name) for each in node.comparators[:-1])):
            return node
        links = zip((node.left, *node.comparators), node.ops, node.comparators, strict=False)
        return ast.BoolOp(ast.And(), [ast.Compare(copy(a), [how], [copy(b)]) for a, how, b in links])

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        nested = (
            e.values if isinstance(e, ast.BoolOp) and type(e.op) is type(node.op) else [e]
            for e in node.values
        )
        return ast.BoolOp(node.op, [each for values in nested for each in values])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        match self.generic_visit(node):
            case ast.UnaryOp(ast.Not(), ast.Compare(left, [how], right)) if type(how) in _OPPOSITES:
                return ast.Compare(left, [_OPPOSITES[type(how)]()], right)
        return node


def _unnested(node: ast.stmt) -> list[ast.stmt]:
    """With no `else` after a `return`, and no conditional expression as one's value."""
    match node:
        case ast.Return(ast.IfExp(test, first, second)):
            ends = [_unnested(ast.copy_location(ast.Return(each), node)) for each in (first, second)]
            return [ast.copy_location(ast.If(test, ends[0], []), node), *ends[1]]
        case ast.If(test, [*_, ast.Return() | ast.Raise()] as body, rest):
            return [ast.copy_location(ast.If(test, body, []), node), *rest]
    return [node]


class _Numbered(ast.NodeTransformer):
    def __init__(self, numbers: Mapping[str, int], fresh: Iterator[int]) -> None:
        self._numbers, self._fresh = numbers, fresh

    def _within(self, names: list[str]) -> "_Numbered":
        added = {name: next(self._fresh) for name in dict.fromkeys(names)}
        return _Numbered({**self._numbers, **added}, self._fresh)

    def enter(self, node: Any, bound: list[str]) -> Any:
        """A function or a lambda. Its defaults belong to the scope around it."""
        arguments = _arguments(self.visit(node.args))
        setattr(node, _PARAMETERS, names := [each.arg for each in arguments])
        for each in arguments:
            each.arg = ""
        inner = self._within([*names, *bound])
        node.body = (
            list(map(inner.visit, node.body)) if isinstance(node.body, list) else inner.visit(node.body)
        )
        return node

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        return self.enter(node, [])

    def visit_Name(self, node: ast.Name) -> ast.AST:
        number: Any = ("local", self._numbers.get(node.id))
        return ast.Constant(number) if node.id in self._numbers else node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        node.name = node.name and str(self._numbers[node.name])
        return self.generic_visit(node)

    def visit_GeneratorExp(self, node: _Comprehension) -> ast.AST:
        outermost, node.generators[0].iter = self.visit(node.generators[0].iter), ast.Constant(None)
        targets = (each for loop in node.generators for each in ast.walk(loop.target))
        bound = [
            each.id for each in targets if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
        ]
        self._within(bound).generic_visit(node)
        node.generators[0].iter = outermost
        return node

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp
