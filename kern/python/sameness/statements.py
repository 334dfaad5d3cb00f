"""A function as a flow graph. Statements are here, and what they are made of in `expressions`."""

import ast
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, cast

from kern.il.graphs import RAISED, End, Graph, Jump, Label, Operand, Test, Value
from kern.python.errors import Unsupported
from kern.python.modules import Module, bound_names
from kern.python.sameness import calls, expressions, messages, references, scopes
from kern.python.sameness.builder import Builder, CellNeeded, Exit, Plan, Scope
from kern.python.sameness.operations import NONE, UNBOUND, literal, outside
from kern.python.sameness.references import Definitions, Function, Revision, Variable


class Made(NamedTuple):
    graph: Graph
    used: Definitions
    read_in_place: list[Function]


def graph_of(
    revision: Revision, function: Function, inputs: dict[str, Value], plan: Plan, is_entry: bool
) -> Made:
    """`inputs` has the parameters and the captured variables. Raises `Unsupported`."""
    cells: list[tuple[ast.AST, str]] = []
    while True:
        b = Builder(revision, plan, cells)
        b.is_outermost, b.line = is_entry, function.node.lineno
        with suppress(CellNeeded):
            b.emit(End("returns", run(b, function, dict(inputs))))
            b.place(b.uncaught)
            b.emit(End("raises", RAISED))
            return Made(Graph({}, b.code, b.lines), b.used, b.read_in_place)


def run(b: Builder, function: Function, arguments: dict[str, Operand]) -> str:
    """Gives the register that has its result."""
    node, end, result = function.node, b.exit(), b.register()
    body = scopes.body_of(node)
    bindings = Counter([*arguments, *bound_names(body)])
    for name in scopes.declared_global(node):
        del bindings[name]
    b.calling.append(node)
    with b.inside(Scope(function, node, bindings, returns=(end, result)), arguments):
        block(b, body)
        b.set(result, NONE)
        b.place(end.label)
    b.calling.pop()
    return result


def block(b: Builder, body: Sequence[ast.stmt]) -> None:
    for statement in messages.with_raised_variables_in_place(b, body):
        b.line = statement.lineno
        _statement(b, statement)


def _statement(b: Builder, node: ast.stmt) -> None:
    match node:
        case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign(ast.Name(), _, None):
            pass
        case ast.Expr(expression):
            expressions.value(b, expression)
        case ast.Assign([ast.Name(name) as target], given) | ast.AnnAssign(
            ast.Name(name) as target, _, ast.expr() as given
        ):
            is_table = isinstance(given, ast.List | ast.Set | ast.Dict) and b.module.only_reads(name)
            assign(b, target, expressions.value(b, given, is_table))
        case ast.Assign(targets, given):
            found = expressions.value(b, given)
            for each in targets:
                assign(b, each, found)
        case ast.AnnAssign(one, _, ast.expr() as given):
            assign(b, one, expressions.value(b, given))
        case ast.AugAssign(one, op, given):
            load, store = _place(b, one)
            store(b.do(f"{type(op).__name__} in place", load(), expressions.value(b, given)))
        case ast.Delete(targets):
            for each in targets:
                _delete(b, each)
        case ast.Return(result):
            end, register = cast(tuple[Exit, str], b.scope.returns)
            given_back = expressions.value(b, result) if result else NONE
            b.leave(Exit(last := Label(), end.cleanups))
            b.place(last)
            b.set(register, given_back)
            b.emit(Jump(end.label))
        case ast.If(test, then, otherwise):
            expressions.choose(b, test, partial(block, b, then), partial(block, b, otherwise))
        case ast.While() | ast.For() | ast.AsyncFor():
            _loop(b, node)
        case ast.Break() | ast.Continue():
            b.leave(b.scope.loops[-1][isinstance(node, ast.Continue)])
        case ast.Assert(test, text):
            expressions.choose(b, test, lambda: None, partial(messages.fail_assertion, b, text))
        case ast.Raise():
            messages.raising(b, node)
        case ast.Try(finalbody=[]):
            _handled(b, node)
        case ast.Try():
            _finally(b, node)
        case ast.With() | ast.AsyncWith():
            _with(b, node, node.items)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            assign(b, ast.copy_location(ast.Name(name), node), calls.closure(b, node))
        case ast.Import() | ast.ImportFrom():
            _import(b, node)
        case _:
            raise Unsupported(node)


def _place(b: Builder, node: ast.expr) -> tuple[Callable[[], Operand], Callable[[Operand], object]]:
    """Works out a target, and gives the ways to load from it and to store in it."""
    if isinstance(node, ast.Name) and (scope := b.scope_of(node.id)):
        return partial(b.load, scope, node.id), partial(b.store, scope, node.id)
    if isinstance(node, ast.Subscript):
        owner, key = expressions.value(b, node.value), expressions.value(b, node.slice)
        return partial(b.do, "subscript", owner, key), partial(b.do, "set item", owner, key)
    module = b.resolved(node.value) if isinstance(node, ast.Attribute) else b.module
    if isinstance(node, ast.Attribute) and not isinstance(module, Module):
        owner, key = expressions.value(b, node.value), b.attribute(node.attr)
        return partial(b.do, "attribute", owner, key), partial(b.do, "set attribute", owner, key)
    name = node.attr if isinstance(node, ast.Attribute) else cast(ast.Name, node).id
    variable = b.reference(Variable(cast(Module, module), name, None), node)
    return partial(b.do, "load", variable), partial(b.do, "store", variable)


def assign(b: Builder, target: ast.expr, source: Operand) -> None:
    if not isinstance(target, ast.Tuple | ast.List):
        _place(b, target)[1](source)
        return
    parts = target.elts
    star = next((place for place, each in enumerate(parts) if isinstance(each, ast.Starred)), None)
    items = b.do("unpack", source, literal(len(parts)), literal(star))
    for place, each in enumerate(parts):
        assign(b, each.value if isinstance(each, ast.Starred) else each, b.do("part", items, literal(place)))


def _delete(b: Builder, target: ast.expr) -> None:
    """Storing `UNBOUND` stands for deleting."""
    if isinstance(target, ast.Tuple | ast.List):
        raise Unsupported(target)
    load, store = _place(b, target)
    if isinstance(target, ast.Name):
        load()
    store(UNBOUND)


def _loop(b: Builder, node: ast.While | ast.For | ast.AsyncFor) -> None:
    broken, continued, ended = b.exit(), b.exit(), Label()
    if isinstance(node, ast.While):
        b.place(continued.label)
        b.do("round")
        expressions.jump_unless(b, node.test, ended)
    else:
        advance = expressions.iterator(b, node.iter, isinstance(node, ast.AsyncFor))
        b.place(continued.label)
        assign(b, node.target, advance(ended))
    scope, around = b.scope, b.scope.loops
    scope.loops = [*around, (broken, continued)]
    block(b, node.body)
    scope.loops = around
    b.emit(Jump(continued.label))
    b.place(ended)
    block(b, node.orelse)
    b.place(broken.label)


def _handling(b: Builder, exception: str, body: Callable[[], object]) -> None:
    """Whatever runs meanwhile can see the exception, as a bare `raise` does."""
    b.do("handling", exception)
    b.finishing(body, partial(b.do, "handled"))


def _handled(b: Builder, node: ast.Try) -> None:
    end = b.exit()

    def clauses(exception: str) -> None:
        for each in node.handlers:
            other = Label()
            if each.type:
                b.emit(Test(b.do("matches", exception, expressions.value(b, each.type)), other))
            _clause(b, each, exception)
            b.leave(end)
            b.place(other)
        b.rethrow(exception)

    b.guarded(
        partial(block, b, node.body),
        lambda: None,
        lambda caught: _handling(b, caught, partial(clauses, caught)),
    )
    block(b, node.orelse)
    b.place(end.label)


def _clause(b: Builder, clause: ast.ExceptHandler, exception: str) -> None:
    if clause.name is None:
        block(b, clause.body)
        return
    name = ast.copy_location(ast.Name(clause.name), clause)
    assign(b, name, exception)
    b.finishing(partial(block, b, clause.body), partial(assign, b, name, UNBOUND))


def _finally(b: Builder, node: ast.Try) -> None:
    scope, loops = b.scope, b.scope.loops

    def cleanup() -> None:
        inner, scope.loops = scope.loops, loops
        block(b, node.finalbody)
        scope.loops = inner

    def handle(exception: str) -> None:
        _handling(b, exception, cleanup)
        b.rethrow(exception)

    b.guarded(partial(_handled, b, node) if node.handlers else partial(block, b, node.body), cleanup, handle)


def _with(b: Builder, node: ast.With | ast.AsyncWith, items: list[ast.withitem]) -> None:
    (item, *others), style = items, literal(type(node).__name__)
    entered = b.do("enter", style, expressions.value(b, item.context_expr))

    def body() -> None:
        if item.optional_vars:
            assign(b, item.optional_vars, b.do("part", entered, literal(0)))
        _with(b, node, others) if others else block(b, node.body)

    def handle(exception: str) -> None:
        b.branch(b.do("suppresses", entered, exception), lambda: None, partial(b.rethrow, exception))

    b.guarded(body, partial(b.do, "exit", entered), handle)


def _import(b: Builder, node: ast.Import | ast.ImportFrom) -> None:
    for alias in node.names:
        found = references.imported(b.module, node, alias)
        name = ast.copy_location(ast.Name(*bound_names([alias])), node)  # type: ignore[arg-type]
        assign(b, name, b.do("import", outside(alias.name), b.reference(found, name)))
