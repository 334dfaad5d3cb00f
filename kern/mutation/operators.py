"""The small slips that a programmer might make, as replacements for one node."""

import ast
import copy
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

_SWAPS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.FloorDiv,),
    ast.Div: (ast.Mult,),
    ast.FloorDiv: (ast.Mult,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.LShift: (ast.RShift,),
    ast.RShift: (ast.LShift,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.BitXor: (ast.BitOr,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.GtE),
    ast.LtE: (ast.Lt, ast.Gt),
    ast.Gt: (ast.GtE, ast.LtE),
    ast.GtE: (ast.Gt, ast.Lt),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
_PAIRS = [
    ("min", "max"),
    ("any", "all"),
    ("lower", "upper"),
    ("lstrip", "rstrip"),
    ("startswith", "endswith"),
]
_OPPOSITES = dict(_PAIRS) | {second: first for first, second in _PAIRS}


def _with(node: ast.AST, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def is_written_number(node: ast.AST) -> bool:
    """As in `Decimal("0.20")`, where any other change to the text would only crash."""
    match node:
        case ast.Call(ast.Name("Decimal" | "Fraction") | ast.Attribute(attr="Decimal" | "Fraction"), [given]):
            return bool(re.fullmatch(r"'-?[0-9]{1,20}(\.[0-9]*)?'", ast.unparse(given)))
    return False


def slips(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each with the name of its kind."""
    match node:
        case ast.BinOp(left=ast.Constant(str() | bytes())) | ast.BinOp(right=ast.Constant(str() | bytes())):
            pass  # Any other operator would only crash.
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator) | ast.BoolOp(op=operator):
            yield from (("operator", _with(node, op=other())) for other in _SWAPS.get(type(operator), ()))
        case ast.Compare(ops=operators):
            for place, comparison in enumerate(operators):
                for other in _SWAPS[type(comparison)]:
                    yield (
                        "comparison",
                        _with(node, ops=[*operators[:place], other(), *operators[place + 1 :]]),
                    )
        case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.Invert(), operand=operand):
            yield "negation", operand
        case ast.Constant(bool(value)):
            yield "constant", ast.Constant(not value)
        case ast.Constant(int(number) | float(number)) if number + 1 != number:
            yield "constant", ast.Constant(number + 1)
        case ast.Constant(str(text)):
            yield "text", ast.Constant(f"{text}?")
        case ast.Call(args=[ast.Constant(str(text))]) if is_written_number(node):
            yield "constant", _with(node, args=[ast.Constant(str(Decimal(text) + 1))])
        case ast.Call(func=ast.Name(name)) if name in _OPPOSITES:
            yield "call", _with(node, func=ast.Name(_OPPOSITES[name]))
        case ast.Call(func=ast.Attribute(attr=name) as method) if name in _OPPOSITES:
            yield "call", _with(node, func=_with(method, attr=_OPPOSITES[name]))
        case ast.Return(value=result) if result and not isinstance(result, ast.Constant):
            yield "result", ast.Return(ast.Constant(None))
        case ast.Break():
            yield "loop", ast.Continue()
        case ast.Continue():
            yield "loop", ast.Break()
        case ast.Raise() | ast.Delete() | ast.Expr(ast.Call() | ast.Await()):
            yield "removal", ast.Pass()
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
            yield "removal", ast.Pass()


def negated(condition: ast.expr) -> Iterator[tuple[str, ast.AST]]:
    """Unless `slips` turns it round already."""
    if not isinstance(condition, ast.Compare | ast.UnaryOp | ast.Constant):
        yield "condition", ast.UnaryOp(ast.Not(), condition)
