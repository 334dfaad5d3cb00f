"""Expressions, as operations of a flow graph in the order in which Python does them."""

import ast
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import cast

from kern.il.graphs import Jump, Label, Operand, Test
from kern.python.errors import Unsupported
from kern.python.modules import bound_names
from kern.python.sameness import calls, messages, statements
from kern.python.sameness.builder import Builder, Scope
from kern.python.sameness.operations import INTEGERS, LIST, NONE, STR, ZERO, Call, literal, plain
from kern.python.sameness.references import Variable
from kern.python.sameness.scopes import Comprehension

Advance = Callable[[Label], Operand]  # Gives an iterator's next item, or else jumps.


def value(b: Builder, node: ast.expr, is_read: bool = False) -> Operand:
    """If it `is_read`, its user neither changes it nor hands it on."""
    if known := b.constant(node, is_read):
        return known
    if found := b.resolved(node):
        named = b.reference(found, node)
        return b.do("load", named) if isinstance(found, Variable) and found.node is None else named
    match node:
        case ast.Name(name):
            return b.load(cast(Scope, b.scope_of(name)), name)
        case ast.Attribute(owner, name):
            is_reader = name in ("get", "keys", "values", "items", "index", "count")
            return b.do("attribute", value(b, owner, is_reader), b.attribute(name))
        case ast.Subscript(owner, index):
            return b.do("subscript", value(b, owner, True), value(b, index))
        case ast.Slice():
            return b.do("slice", *(value(b, e) if e else NONE for e in (node.lower, node.upper, node.step)))
        case ast.Call():
            return calls.call(b, node)
        case ast.BinOp(left, op, right):
            return messages.percent(b, node) or _operation(b, type(op).__name__, value(b, left), right)
        case ast.UnaryOp(ast.Not()) | ast.Compare(_, [ast.In() | ast.NotIn()]):
            return _chosen(b, node, lambda: literal(True), lambda: literal(False))
        case ast.UnaryOp(sign, operand):
            return b.do(type(sign).__name__, value(b, operand))
        case ast.Compare(left, ops, rights):
            return _chain(b, value(b, left), ops, rights)
        case ast.BoolOp(connective, operands):
            return _short_circuit(b, isinstance(connective, ast.And), operands)
        case ast.IfExp(test, then, otherwise):
            return _chosen(b, test, partial(value, b, then), partial(value, b, otherwise))
        case ast.NamedExpr(target, inner):
            statements.assign(b, target, given := value(b, inner))
            return given
        case ast.JoinedStr():
            return messages.joined(b, node)
        case ast.Lambda() | ast.GeneratorExp():
            return calls.closure(b, node)
        case ast.Await(inner) | ast.YieldFrom(inner):
            return b.do(type(node).__name__, value(b, inner))
        case ast.Yield(item):
            return b.do("Yield", value(b, item) if item else NONE)
    return _display(b, node)


def _operation(b: Builder, op: str, left: Operand, right: ast.expr) -> Operand:
    """`xs + [a]` is `[*xs, a]` for a list, unless working out `a` could change it."""
    if not (op == "Add" and isinstance(right, ast.List) and right.elts and all(map(_only_loads, right.elts))):
        return b.do(op, left, value(b, right))
    result = b.register()
    b.branch(
        left,
        lambda: b.set(result, _extended(b, "list", b.do("list"), [left, *right.elts])),
        lambda: b.set(result, b.do(op, left, value(b, right))),
        LIST,
    )
    return result


def _only_loads(node: ast.expr) -> bool:
    return isinstance(node, ast.Name | ast.Constant)


def _display(b: Builder, node: ast.expr) -> Operand:
    match node:
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts):
            kind = type(node).__name__.lower()
            if not any(isinstance(each, ast.Starred) for each in parts):
                return b.do(kind, *(value(b, each) for each in parts))
            growing = "set" if kind == "set" else "list"
            made = _extended(b, growing, b.do(growing), list(parts))
            return b.do("to tuple", made) if kind == "tuple" else made
        case ast.Dict(keys, items):
            made = b.do("dict")
            for key, item in zip(keys, items, strict=True):
                b.do(("put", "update")[key is None], made, *(value(b, each) for each in (key, item) if each))
            return made
        case ast.ListComp(item, loops) | ast.SetComp(item, loops):
            kind = "list" if isinstance(node, ast.ListComp) else "set"
            made = b.do(kind)
            comprehension(b, node, loops, lambda: add(b, kind, made, value(b, item)))
            return made
        case ast.DictComp(key, item, loops):
            made = b.do("dict")
            comprehension(b, node, loops, lambda: b.do("set item", made, value(b, key), value(b, item)))
            return made
    raise Unsupported(node)


def add(b: Builder, kind: str, container: Operand, item: Operand) -> None:
    b.do(Call(("",)), b.do("attribute", container, literal("add" if kind == "set" else "append")), item)


def _extended(b: Builder, kind: str, container: str, parts: list[ast.expr | Operand]) -> str:
    """An operand among the parts stands for a starred one."""
    for each in parts:
        if isinstance(each, ast.expr) and not isinstance(each, ast.Starred):
            add(b, kind, container, value(b, each))
        else:
            b.do("extend", container, value(b, each.value) if isinstance(each, ast.Starred) else each)
    return container


def choose(b: Builder, test: ast.expr, then: Callable[[], object], otherwise: Callable[[], object]) -> None:
    other, end = Label(), Label()
    jump_unless(b, test, other)
    then()
    b.emit(Jump(end))
    b.place(other)
    otherwise()
    b.place(end)


def _chosen(b: Builder, test: ast.expr, then: Callable[[], Operand], otherwise: Callable[[], Operand]) -> str:
    result = b.register()
    choose(b, test, lambda: b.set(result, then()), lambda: b.set(result, otherwise()))
    return result


def jump_unless(b: Builder, test: ast.expr, to: Label) -> None:
    def jump_if(inner: ast.expr, target: Label) -> None:
        choose(b, inner, lambda: b.emit(Jump(target)), lambda: None)

    match test:
        case ast.UnaryOp(ast.Not(), operand):
            jump_if(operand, to)
        case ast.BoolOp(ast.And(), operands):
            for each in operands:
                jump_unless(b, each, to)
        case ast.BoolOp(_, operands):
            holds = Label()
            for each in operands:
                jump_if(each, holds)
            b.emit(Jump(to))
            b.place(holds)
        case ast.Compare(left, [ast.NotIn()], rights):
            jump_if(ast.Compare(left, [ast.In()], rights), to)
        case ast.Compare(left, [ast.In()], [right]):
            _jump_unless_in(b, value(b, left), right, to)
        case _:
            b.emit(Test(b.do("truth", value(b, test)), to))


def _jump_unless_in(b: Builder, item: Operand, node: ast.expr, to: Label) -> None:
    """Among constants, an int or a string is found by `==`."""

    def search() -> None:
        b.emit(Test(b.do("in", item, _sequence(b, node)), to))

    def compare() -> None:
        holds = Label()
        for each in options:
            b.emit(Test(b.do("NotEq", item, each), holds))
        b.emit(Jump(to))
        b.place(holds)

    table = b.constant(node, is_read=True)
    options = table.args if table and table.op in ("tuple", "list table", "set table") else ()
    if options and all(isinstance(plain(each), int | str) for each in options):
        b.branch(item, compare, search, INTEGERS | STR)
    else:
        search()


def _sequence(b: Builder, node: ast.expr) -> Operand:
    """For what only goes through it, a list that is written out may as well be a tuple."""
    return value(b, ast.Tuple(node.elts, ast.Load()) if isinstance(node, ast.List) else node, is_read=True)


def _chain(b: Builder, left: Operand, ops: list[ast.cmpop], rights: list[ast.expr]) -> Operand:
    right, name = value(b, rights[0]), type(ops[0]).__name__
    positive = {"In": "in", "NotIn": "in", "IsNot": "Is"}.get(name, name)
    holds = b.do(positive, left, right)
    holds = b.do("not", holds) if name in ("NotIn", "IsNot") else holds
    if len(ops) > 1:
        b.branch(
            b.do("truth", holds), lambda: b.set(holds, _chain(b, right, ops[1:], rights[1:])), lambda: None
        )
    return holds


def _short_circuit(b: Builder, is_and: bool, operands: list[ast.expr]) -> str:
    result, end = b.register(), Label()
    for each in operands[:-1]:
        truth = b.do("truth", b.set(result, value(b, each)))
        b.emit(Test(truth if is_and else b.do("not", truth), end))
    b.set(result, value(b, operands[-1]))
    b.place(end)
    return result


def iterator(b: Builder, node: ast.expr, is_async: bool = False) -> Advance:
    """`enumerate` is a counter."""
    match node:
        case ast.Call(function, [inner], []) if (
            b.resolved(function) == "builtins.enumerate"
            and not is_async
            and not isinstance(inner, ast.Starred)
        ):
            advance, counter, step = iterator(b, inner), b.set(b.register(), ZERO), b.set(b.register(), ZERO)

            def counted(ended: Label) -> Operand:
                b.set(counter, b.do("Add", counter, step))  # Between rounds, as people do it.
                b.set(step, literal(1))
                return b.do("tuple", counter, advance(ended))

            return counted
    return advancing(b, b.do("aiter" if is_async else "iter", _sequence(b, node)))


def advancing(b: Builder, items: Operand) -> Advance:
    def advance(ended: Label) -> Operand:
        b.emit(Test(b.do("is item", item := b.do("next", items)), ended))
        return item

    return advance


def comprehension(
    b: Builder, node: Comprehension, loops: list[ast.comprehension], body: Callable[[], object]
) -> None:
    first = iterator(b, loops[0].iter, bool(loops[0].is_async))
    names = Counter(2 * bound_names([each.target for each in loops]))  # Each is bound again and again.
    with b.inside(Scope(b.scope.function, node, names, b.scope), {}):
        rounds(b, first, loops, body)


def rounds(b: Builder, advance: Advance, loops: list[ast.comprehension], body: Callable[[], object]) -> None:
    (loop, *inner), head, ended = loops, Label(), Label()
    b.place(head)
    statements.assign(b, loop.target, advance(ended))
    for each in loop.ifs:
        jump_unless(b, each, head)
    rounds(b, iterator(b, inner[0].iter, bool(inner[0].is_async)), inner, body) if inner else body()
    b.emit(Jump(head))
    b.place(ended)
