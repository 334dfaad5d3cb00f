"""Python expressions, as candidates are made of them."""

import ast
from collections.abc import Callable, Mapping
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne

_RELATIONS = {ast.Eq: eq, ast.NotEq: ne, ast.Lt: lt, ast.LtE: le, ast.Gt: gt, ast.GtE: ge}


def is_a_number(text: str) -> bool:
    return text.removeprefix("-").isdecimal()


def parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def tidied(text: str) -> str:
    return rewritten(text, lambda _: None)


@lru_cache(maxsize=20_000)
def names(text: str) -> frozenset[str]:
    """Those that it does not bind itself."""
    found = [each for each in ast.walk(parsed(text)) if isinstance(each, ast.Name)]
    return frozenset({e.id for e in found} - {e.id for e in found if isinstance(e.ctx, ast.Store)})


class _Rewriter(ast.NodeTransformer):
    def __init__(self, rewrite: Callable[[ast.expr], str | None]) -> None:
        self._rewrite = rewrite

    def visit(self, node: ast.AST) -> ast.AST:
        new = self._rewrite(node) if isinstance(node, ast.expr) else None
        return _folded(self.generic_visit(node) if new is None else parsed(new))


def rewritten(text: str, rewrite: Callable[[ast.expr], str | None]) -> str:
    """Each outermost part for which `rewrite` gives a text is replaced by it."""
    return ast.unparse(_Rewriter(rewrite).visit(parsed(text)))


def replaced(text: str, parts: Mapping[str, str]) -> str:
    kinds = {type(parsed(each)) for each in parts}
    return rewritten(text, lambda node: parts.get(ast.unparse(node)) if type(node) in kinds else None)


def _folded(node: ast.AST) -> ast.AST:
    match node:
        case ast.Subscript(ast.Tuple(parts) | ast.List(parts), ast.Constant(int(place))) if place < len(
            parts
        ):
            return parts[place]
        case ast.Compare(ast.Constant(bool(truth)), [ast.Eq() | ast.Is()], [other]):
            return other if truth else parsed(negated(ast.unparse(other)))
        case ast.BinOp(ast.Constant(0), ast.Add(), other):
            return other
        case ast.Call(ast.Name("list"), [ast.List() as display]):
            return display
        case ast.Call(ast.Name("len"), [ast.Tuple(parts) | ast.List(parts)]):
            return ast.Constant(len(parts))
        case ast.Compare(left, [op, *ops], [right, *rights]) if type(op) in _RELATIONS:
            a, b = (plus(ast.unparse(each), 0) for each in (left, right))
            if is_a_number(a) and is_a_number(b):
                holds = _RELATIONS[type(op)](int(a), int(b))
                return _folded(ast.Compare(right, ops, rights)) if holds and ops else ast.Constant(holds)
        case ast.BinOp(_, ast.Add() | ast.Sub(), ast.Constant(int())):
            return parsed(plus(ast.unparse(node), 0))
        case ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), inner)):
            return inner
        case ast.UnaryOp(ast.Not(), ast.Constant(bool(truth))):
            return ast.Constant(not truth)
        case ast.BoolOp(op, parts):
            is_all = isinstance(op, ast.And)
            flat = [
                e
                for each in parts
                for e in (
                    each.values if isinstance(each, ast.BoolOp) and type(each.op) is type(op) else [each]
                )
            ]
            truths = [each.value if isinstance(each, ast.Constant) else None for each in flat]
            kept = [each for each, truth in zip(flat, truths, strict=True) if truth is not is_all]
            if not kept or any(each is (not is_all) for each in truths):
                return ast.Constant(is_all != bool(kept))
            return ast.BoolOp(op, kept) if len(kept) > 1 else kept[0]
    return node


@lru_cache(maxsize=20_000)
def plus(text: str, offset: int) -> str:
    node, offset = parsed(text), int(offset)
    while True:
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, ast.Constant(int(number))):
                node, offset = left, offset + (number if isinstance(op, ast.Add) else -number)
            case _ if is_a_number(rest := ast.unparse(node)):
                return str(int(rest) + offset)
            case _:
                op = ast.Sub() if offset < 0 else ast.Add()
                return ast.unparse(ast.BinOp(node, op, ast.Constant(abs(offset)))) if offset else rest


def span(low: str, high: str) -> str:
    return f"range({high})" if low == "0" else f"range({low}, {high})"


def negated(text: str) -> str:
    opposites = {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Eq: ast.NotEq, ast.Is: ast.IsNot, ast.In: ast.NotIn}
    match node := parsed(text):
        case ast.UnaryOp(ast.Not(), inner):
            return ast.unparse(inner)
        case ast.Compare(left, [op], rights):
            opposite = (opposites | {b: a for a, b in opposites.items()})[type(op)]
            return ast.unparse(ast.Compare(left, [opposite()], rights))
    return ast.unparse(ast.UnaryOp(ast.Not(), node))


def linear(parts: Mapping[str, int], constant: int, relation: str) -> str:
    """That the sum of these multiples and the constant is so related to zero, with no minus before a part."""

    def side(sign: int) -> str:
        kept = {text: sign * times for text, times in parts.items() if sign * times > 0}
        factors = (f"({text})" if times == 1 else f"{times} * ({text})" for text, times in kept.items())
        return " + ".join(factors) or "0"

    if side(1) == "0":
        return tidied(f"{side(-1)} {relation.replace('<', '>')} {constant}")
    return tidied(f"{side(1)} {relation} {plus(side(-1), -constant)}")


def as_written(text: str) -> str:
    """`ast.unparse` gives a generator brackets of its own, even where it is the only argument."""
    for node in ast.walk(parsed(text := tidied(text))):
        if isinstance(node, ast.GeneratorExp):
            text = text.replace(f"({(inner := ast.unparse(node))})", inner)
    return text
