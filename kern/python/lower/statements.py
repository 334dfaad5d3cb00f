"""What Python's statements mean. Loops, exceptions and `match` have files of their own."""

import ast
from functools import partial
from typing import cast

from kern.python.errors import Forbidden, Unsupported
from kern.python.library import is_model
from kern.python.lower import (
    calls,
    exceptions,
    expressions,
    iteration,
    loops,
    names,
    objects,
    operators,
    patterns,
    sequences,
    subscripts,
)
from kern.python.lower.context import Context
from kern.python.lower.flow import DeadEnd, Target
from kern.python.lower.values import NONE, UNBOUND, Opaque, Value
from kern.python.modules import bound_names

# What an unsupported statement gives. Its uses are no further obstacles.
UNREAD = Opaque("what an unsupported statement gave")


def block(cx: Context, body: list[ast.stmt]) -> Value:
    for statement in body:
        cx.step()
        if is_model(cx.frame.module):
            _statement(cx, statement)
            continue
        outer, cx.node, before = cx.node, statement, cx.state
        try:
            _statement(cx, statement)
        except Unsupported as problem:
            if isinstance(problem, Forbidden) or cx.mode.imported_up_to:
                raise
            cx.state = before
            _pass_over(cx, statement, problem)
        finally:
            cx.node = outer
    return NONE


def _pass_over(cx: Context, statement: ast.stmt, problem: Unsupported) -> None:
    """Goes on only to list the other obstacles: with one on record, there is no obligation."""
    problem.path, problem.statement = problem.path or str(cx.frame.module.path or ""), statement
    cx.obstacles.append(problem)
    for name in bound_names([statement]):
        cx.bind(name, UNREAD)
    if isinstance(statement, ast.Return) and cx.frame.returns:
        cx.leave(cx.frame.returns, UNREAD)
    start = cx.state
    for part in ("body", "orelse") if isinstance(statement, ast.If | ast.For | ast.While | ast.With) else ():
        cx.nested(partial(block, cx, getattr(statement, part, [])))
        cx.state = start


def _statement(cx: Context, node: ast.stmt) -> None:
    frame = cx.frame
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(ast.Name(), _, None):
            pass
        case ast.Expr(expression):
            expressions.value(cx, expression)
        case ast.Assign([ast.Tuple() | ast.List() as parts], expression) if iteration.is_lazy(cx, expression):
            assign(cx, parts, sequences.new_list(cx, iteration.stream(cx, expression).items))
        case ast.Assign(targets, expression):
            value = expressions.value(cx, expression)
            for target in targets:
                assign(cx, target, value)
        case ast.AnnAssign(target, _, ast.expr() as expression):
            assign(cx, target, expressions.value(cx, expression))
        case ast.AugAssign():
            _update(cx, node)
        case ast.If(test, then, otherwise):
            cx.branch(expressions.test(cx, test), lambda: block(cx, then), lambda: block(cx, otherwise))
        case ast.Return(result) if frame.returns:
            _leave(cx, frame.returns, expressions.value(cx, result) if result else NONE, cleanups=0)
        case ast.Break() | ast.Continue() if frame.loops:
            end = frame.loops[-1][isinstance(node, ast.Continue)]
            _leave(cx, end, NONE, end.cleanups)
        case ast.Break() | ast.Continue() if cx.obstacles:  # Its loop was passed over.
            raise DeadEnd
        case ast.While() | ast.For():
            loops.loop(cx, node)
        case ast.Assert():
            exceptions.assertion(cx, node)
        case ast.Raise():
            exceptions.raising(cx, node)
        case ast.Try():
            exceptions.attempt(cx, node)
        case ast.Match():
            patterns.match(cx, node)
        case ast.Delete(targets):
            for target in targets:
                _delete(cx, target)
        case ast.FunctionDef(name):
            _require_harmless_annotations(cx, node)
            cx.bind(name, calls.closure(cx, node))
        case _:
            cx.refuse()


def _require_harmless_annotations(cx: Context, node: ast.FunctionDef) -> None:
    """Python works them out when it defines the function, unless the module postpones that."""
    if any(
        isinstance(each, ast.ImportFrom)
        and each.module == "__future__"
        and "annotations" in bound_names([each])
        for each in cx.frame.module.tree.body
    ):
        return
    for each in (each for part in (node.args, node.returns) if part for each in ast.walk(part)):
        match each:
            case ast.Call() | ast.BinOp(left=ast.Constant(str())) | ast.BinOp(right=ast.Constant(str())):
                cx.refuse(", whose annotations may raise")
            case ast.Name(name) if names.is_global(cx, each):
                cx.frame.module.look_up(name, each)


def _leave(cx: Context, target: Target, value: Value, cleanups: int) -> None:
    for cleanup in reversed(cx.frame.cleanups[cleanups:]):
        cleanup()
    cx.leave(target, value)


def assign(cx: Context, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(name):
            cx.bind(name, value)
        case ast.Attribute(owner, name):
            objects.set_attribute(cx, expressions.value(cx, owner), name, value)
        case ast.Subscript(owner, index):
            subscripts.put(cx, expressions.value(cx, owner), subscripts.key(cx, index), value)
        case _:
            parts = cast(ast.Tuple | ast.List, target).elts
            starred = [place for place, each in enumerate(parts) if isinstance(each, ast.Starred)]
            items = sequences.unpack(
                cx, iteration.of_value(cx, value), len(parts), starred[0] if starred else None
            )
            for part, each in zip(parts, items, strict=True):
                assign(cx, part.value if isinstance(part, ast.Starred) else part, each)


def _update(cx: Context, node: ast.AugAssign) -> None:
    def updated(old: Value) -> Value:
        return operators.in_place(cx, type(node.op), old, expressions.value(cx, node.value))

    match node.target:
        case ast.Attribute(owner, name):
            found = expressions.value(cx, owner)
            objects.set_attribute(cx, found, name, updated(objects.attribute(cx, found, name)))
        case ast.Subscript(owner, index):
            found, key = expressions.value(cx, owner), subscripts.key(cx, index)
            subscripts.put(cx, found, key, updated(subscripts.get(cx, found, key)))
        case name_node:
            assign(cx, name_node, updated(expressions.value(cx, name_node)))


def _delete(cx: Context, target: ast.expr) -> None:
    match target:
        case ast.Name(name):
            names.variable(cx, name, cx.frame)
            cx.bind(name, UNBOUND)
        case ast.Subscript(owner, index):
            subscripts.delete(cx, expressions.value(cx, owner), subscripts.key(cx, index))
        case _:
            cx.refuse()
