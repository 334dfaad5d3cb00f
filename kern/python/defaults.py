"""Whether a default is of its annotated type. A call that leaves the argument out is an allowed call too."""

import ast

from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.python.errors import Unsupported, excerpt
from kern.python.modules import Defined, Module
from kern.python.values import Fixed, Items, Value, Values

_GIVE_AN_INT = ("builtins.int", "builtins.len", "builtins.ord")
_GIVE_AN_ARGUMENT = ("builtins.abs", "builtins.min", "builtins.max")


def may_be_none(values: Values, module: Module, default: ast.expr, annotated: Value) -> bool:
    """Raises `Unsupported` unless `default` is sure to be None or a value of the type of `annotated`."""
    choices = _choices(module, default)
    if not all(_is_none(each) or _fits(values, home, each, annotated) for home, each in choices):
        raise Unsupported(
            default, f"the default `{excerpt(default)}`, which may not be of the annotated type"
        )
    return any(_is_none(each) for _, each in choices)


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _choices(module: Module, node: ast.expr) -> list[tuple[Module, ast.expr]]:
    """The expressions whose value `node` may have, with constants and plain calls followed."""
    match node:
        case ast.IfExp(_, then, otherwise):
            return _choices(module, then) + _choices(module, otherwise)
        case ast.BoolOp(op, [*earlier, last]):
            found = [choice for each in earlier for choice in _choices(module, each)]
            kept = [each for each in found if isinstance(op, ast.And) or not _is_none(each[1])]
            return kept + _choices(module, last)
        case ast.Name() | ast.Attribute():
            match module.resolve_at_import(node):
                case Defined(home, ast.expr() as constant):
                    return _choices(home, constant)
        case ast.Call(ast.Lambda(ast.arguments([], [], None, [], _, None), body)):
            return _choices(module, body)
        case ast.Call(function, _, options):
            match module.resolve_at_import(function), {each.arg: each.value for each in options}:
                case "dataclasses.field", {"default": default}:
                    return _choices(module, default)
                case "dataclasses.field", {"default_factory": factory}:
                    return _choices(module, ast.copy_location(ast.Call(factory, [], []), node))
                case "dataclasses.field", _:
                    return []
                case Defined(
                    home,
                    ast.FunctionDef(
                        _,
                        ast.arguments([], [], None, [], _, None),
                        [ast.Return(ast.expr() as result)]
                        | [ast.Expr(ast.Constant()), ast.Return(ast.expr() as result)],
                        [],
                    ),
                ), _:
                    return _choices(home, result)
    return [(module, node)]


def _fits(values: Values, module: Module, node: ast.expr, annotated: Value) -> bool:
    def all_fit(parts: list[ast.expr], wanted: Value) -> bool:
        return all(
            wanted.is_none is not values.false if _is_none(each) else _fits(values, home, each, wanted)
            for part in parts
            for home, each in _choices(module, part)
        )

    number = values.of(values.integer(0))
    match annotated.content, node:
        case Term(), ast.Constant(bool()) | ast.UnaryOp(ast.Not()):
            return True
        case Term(), ast.Compare(left, _, rights):
            return all_fit([left, *rights], number)
        case Term(sort=sort), _ if sort is BOOL:
            return False
        case Term(), ast.Constant(int()):
            return True
        case Term(), ast.UnaryOp(_, operand) | ast.BinOp(operand, ast.Pow(), ast.Constant(int())):
            return all_fit([operand], number)
        case Term(), ast.BinOp(left, op, right):
            return not isinstance(op, ast.Div | ast.Pow) and all_fit([left, right], number)
        case Term(), ast.Attribute() | ast.Name():
            return module.resolve_at_import(node) == "sys.maxsize"
        case Term(), ast.Call(function, arguments):
            called = module.resolve_at_import(function)
            return called in _GIVE_AN_INT or (called in _GIVE_AN_ARGUMENT and all_fit(arguments, number))
        case Items(), ast.List(parts):
            return all_fit(parts, number)
        case Items(), ast.Call(function, []):
            return module.resolve_at_import(function) == "builtins.list"
        case Fixed(wanted, None), ast.Tuple(parts):
            return len(parts) == len(wanted) and all(all_fit([p], wanted[i]) for i, p in enumerate(parts))
        case Fixed(wanted, Defined() as record), ast.Call(function, arguments, options):
            given = [*zip(wanted, arguments, strict=False), *((e.arg or "", e.value) for e in options)]
            return module.resolve_at_import(function) == record and all(
                name in wanted and all_fit([part], wanted[name]) for name, part in given
            )
    return False
