"""The translator's bugs whose form shows that they give no wrong T. They are counted, but not tried."""

import ast
from collections.abc import Iterator

from kern.mutation.mutants import Mutant

# Each string that these are given is a message, or the name of a symbol.
_WORDED = {
    *("refuse", "unsupported", "unmodelled", "assumes", "label", "raise_unless", "fail"),
    *("Unsupported", "Forbidden", "Opaque", "symbol", "function_of", "apply", "unknown", "Reader"),
    *("class_invariants", "keep_invariants"),
}
_LOOSER = {ast.Lt: ast.LtE, ast.Gt: ast.GtE}
_TIGHTER = {loose: tight for tight, loose in _LOOSER.items()}


def harmless(text: str, mutants: list[Mutant]) -> set[Mutant]:
    """Those that reword a message, rename a symbol, drop a fact or an `assert_never`, or weaken a `known`."""
    found = set()
    for call in (each for each in ast.walk(ast.parse(text)) if isinstance(each, ast.Call)):
        name = ast.unparse(call.func).rpartition(".")[2]
        if name in _WORDED:
            words = (e for e in call.args if isinstance(e, ast.Constant) and isinstance(e.value, str))
            found |= {_change(each, ast.Constant(f"{each.value}?")) for each in words}
        elif name in ("fact", "assert_never"):
            found.add(_change(call, ast.Pass()))
        elif name == "known":
            found |= {_change(call, ast.Pass()), *_weakenings(call.args[0], True)}
    return {each for each in mutants if (each.line, each.column, _written(each)) in found}


def _written(mutant: Mutant) -> str:
    first = ast.parse(mutant.new).body[0]
    return ast.unparse(first.value if isinstance(first, ast.Expr) else first)


def _change(old: ast.expr, new: ast.AST) -> tuple[int, int, str]:
    return old.lineno, old.col_offset + 1, ast.unparse(new)


def _weakenings(node: ast.expr, is_positive: bool) -> Iterator[tuple[int, int, str]]:
    """The changes that make it true more often, or less often unless it `is_positive`."""
    match node:
        case ast.BoolOp(op, parts):
            if isinstance(op, ast.And) == is_positive:
                yield _change(node, ast.BoolOp(ast.Or() if is_positive else ast.And(), parts))
            for each in parts:
                yield from _weakenings(each, is_positive)
        case ast.UnaryOp(ast.Not(), inner):
            yield from _weakenings(inner, not is_positive)
        case ast.IfExp(_, then, otherwise):
            yield from (*_weakenings(then, is_positive), *_weakenings(otherwise, is_positive))
        case ast.Call(ast.Name("all" | "any"), [ast.GeneratorExp(inner)]):
            yield from _weakenings(inner, is_positive)
        case ast.Compare(left, ops, rights):
            for place, op in enumerate(ops):
                if other := (_LOOSER if is_positive else _TIGHTER).get(type(op)):
                    yield _change(node, ast.Compare(left, [*ops[:place], other(), *ops[place + 1 :]], rights))
            rising, falling = (ast.Lt, ast.LtE), (ast.Gt, ast.GtE)
            for bound, op, looser in ((left, ops[0], falling), (rights[-1], ops[-1], rising)):
                is_order = isinstance(op, rising + falling)
                if isinstance(bound, ast.Constant) and is_order and isinstance(op, looser) == is_positive:
                    yield _change(bound, ast.Constant(bound.value + 1))
