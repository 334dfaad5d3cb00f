"""What Python's expressions mean, and in which order their parts are worked out."""

import ast

from kern.logic.terms import Term
from kern.python.library import is_model
from kern.python.lower import (
    calls,
    comparisons,
    comprehensions,
    formatting,
    heap,
    iteration,
    models,
    names,
    objects,
    operators,
    sequences,
    shapes,
    subscripts,
    tables,
)
from kern.python.lower.context import Context
from kern.python.lower.values import NONE, Items, Listed, Scalar, Value, descendants, is_changeable

_LONGEST_LITERAL = 20_000


def value(cx: Context, node: ast.expr) -> Value:
    cx.step()
    outer = cx.node
    if not is_model(cx.frame.module):
        cx.node = node
    try:
        return _value(cx, node)
    finally:
        cx.node = outer


def test(cx: Context, node: ast.expr) -> Term:
    """Whether `node` is true."""
    match node:
        case ast.BoolOp(op, operands):
            return _all_or_any(cx, operands, isinstance(op, ast.And))
        case ast.UnaryOp(ast.Not(), operand):
            return -test(cx, operand)
    found, outer = value(cx, node), cx.node
    if not is_model(cx.frame.module):
        cx.node = node
    try:
        return comparisons.truth(cx, found)
    finally:
        cx.node = outer


def _all_or_any(cx: Context, operands: list[ast.expr], is_all: bool) -> Term:
    first = test(cx, operands[0])
    if len(operands) == 1:
        return first
    if is_all:
        return comparisons.also(cx, first, lambda: _all_or_any(cx, operands[1:], is_all))
    return -comparisons.also(cx, -first, lambda: -_all_or_any(cx, operands[1:], is_all))


def _value(cx: Context, node: ast.expr) -> Value:
    match node:
        case ast.Constant(literal):
            return _literal(cx, literal)
        case ast.Name(name) if scope := names.scope_of(cx, name):
            return names.variable(cx, name, scope)
        case ast.Name() | ast.Attribute() if names.is_global(cx, node):
            return names.global_value(cx, node)
        case ast.Attribute(owner, name):
            return objects.attribute(cx, value(cx, owner), name)
        case ast.Subscript(owner, index):
            return subscripts.get(cx, value(cx, owner), subscripts.key(cx, index))
        case ast.Call():
            return calls.call(cx, node)
        case ast.Compare(left, ops, rights):
            return _chain(cx, value(cx, left), ops, rights)
        case ast.BinOp(left, op, right):
            return operators.binary(cx, type(op), value(cx, left), value(cx, right))
        case ast.UnaryOp(ast.Not(), operand):
            return Scalar(-test(cx, operand))
        case ast.UnaryOp(op, operand):
            return operators.unary(cx, type(op), value(cx, operand))
        case ast.BoolOp(op, operands):
            return _short_circuit(cx, op, operands)
        case ast.IfExp(condition, then, otherwise):
            return cx.branch(test(cx, condition), lambda: value(cx, then), lambda: value(cx, otherwise))
        case ast.NamedExpr(ast.Name(name), inner) if name in cx.frame.names and cx.frame.function:
            cx.bind(name, found := value(cx, inner))
            return found
        case ast.Lambda():
            return calls.closure(cx, node)
        case ast.JoinedStr(parts):
            return formatting.joined(cx, parts)
    return _display(cx, node)


def _display(cx: Context, node: ast.expr) -> Value:
    match node:
        case ast.Tuple(parts):
            return Listed("tuple", spread(cx, parts))
        case ast.List(parts):
            return sequences.new_list(cx, spread(cx, parts))
        case ast.Set(parts):
            return heap.allocate(cx, tables.of_keys(cx, "set", spread(cx, parts)))
        case ast.Dict(keys, values) if None not in keys:
            pairs = [(value(cx, key), value(cx, each)) for key, each in zip(keys, values, strict=True) if key]
            return heap.allocate(
                cx, tables.of_pairs(cx, "dict", tuple(Listed("tuple", each) for each in pairs))
            )
        case ast.ListComp(item, loops):
            return sequences.new_list(cx, comprehensions.collect(cx, item, loops))
        case ast.SetComp(item, loops):
            keys_made = iteration.one_at_a_time(cx, lambda: comprehensions.collect(cx, item, loops))
            return heap.allocate(cx, tables.of_keys(cx, "set", keys_made))
        case ast.DictComp(key, item, loops):
            pair = ast.copy_location(ast.Tuple([key, item], ast.Load()), node)
            pairs_made = iteration.one_at_a_time(cx, lambda: comprehensions.collect(cx, pair, loops))
            return heap.allocate(cx, tables.of_pairs(cx, "dict", pairs_made))
    cx.refuse()


def spread(cx: Context, parts: list[ast.expr]) -> Items:
    """The items of a display, or the arguments of a call."""
    found: Items = ()
    for part in parts:
        more = iteration.consume(cx, part.value) if isinstance(part, ast.Starred) else (value(cx, part),)
        found = sequences.concatenate(cx, found, more)
    return found


def _literal(cx: Context, literal: object) -> Value:
    f = cx.f
    match literal:
        case None:
            return NONE
        case bool():
            return Scalar(f.truth(literal))
        case int():
            return Scalar(f.integer(literal))
        case str() if len(literal) <= _LONGEST_LITERAL:
            return shapes.text(f, literal)
        case float():
            return models.float_literal(cx, literal)
    cx.refuse()


def _short_circuit(cx: Context, op: ast.boolop, operands: list[ast.expr]) -> Value:
    first = value(cx, operands[0])
    if len(operands) == 1:
        return first
    is_true = comparisons.truth(cx, first)
    if isinstance(op, ast.And):
        return cx.branch(is_true, lambda: _short_circuit(cx, op, operands[1:]), lambda: first)
    never_none = shapes.either(cx.f, [each for each in shapes.cases(cx.f, first) if each[1] is not NONE])
    return cx.branch(is_true, lambda: never_none, lambda: _short_circuit(cx, op, operands[1:]))


def _chain(cx: Context, left: Value, ops: list[ast.cmpop], rights: list[ast.expr]) -> Value:
    op = ops[0]
    if isinstance(op, ast.In | ast.NotIn) and len(ops) == 1 and iteration.is_view(cx, rights[0]):
        right: Value = Listed("tuple", iteration.consume(cx, rights[0]))
        if not ast.unparse(rights[0]).endswith(".values()") and any(map(is_changeable, descendants(left))):
            cx.refuse(", which looks for what may have no hash")
    else:
        right = value(cx, rights[0])
    holds = comparisons.compare(cx, type(op), left, right)
    if len(ops) == 1:
        return Scalar(holds)
    return cx.branch(holds, lambda: _chain(cx, right, ops[1:], rights[1:]), lambda: Scalar(cx.f.false))
