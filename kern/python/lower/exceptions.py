"""`raise`, `assert` and `try`. The class of each exception is known while lowering, and so is its handler."""

import ast
from collections.abc import Callable
from typing import cast

from kern.python.classes import Class
from kern.python.errors import Unsupported, excerpt
from kern.python.library import is_model
from kern.python.lower import construction, expressions, heap, names, objects, shapes, statements
from kern.python.lower.context import Context
from kern.python.lower.flow import Catch, Target
from kern.python.lower.values import NONE, UNBOUND, Atom, Listed, Origin, Record, Ref, Static, Thrown, Value


def assertion(cx: Context, node: ast.Assert) -> None:
    holds = expressions.test(cx, node.test)
    thrown = Thrown(
        Record(cx.classes.built_in(AssertionError), {}),
        Origin(node, f"`assert {_quoted(node.test)}` may fail"),
    )

    def fails() -> Value:
        with cx.changed(in_message=True):
            expressions.value(cx, node.msg or ast.Constant(None))
        cx.throw(thrown)

    if node.msg:
        cx.branch(holds, lambda: NONE, fails)
    else:
        cx.throw_unless(holds, thrown)


def _quoted(node: ast.AST) -> str:
    return excerpt(node).replace("{}", "{ }")


def raising(cx: Context, node: ast.Raise) -> None:
    if node.exc is None:
        rethrow(cx, cx.frame.caught[-1] if cx.frame.caught else cx.refuse(" outside an `except`"))
    else:
        _raise_anew(cx, node.exc, node.cause)


def _raise_anew(cx: Context, exception: ast.expr, cause: ast.expr | None) -> None:
    if is_model(cx.frame.module):
        name = ast.unparse(exception)
        origin = Origin(
            cx.node, "`{}` may divide by zero" if name == "ZeroDivisionError" else f"`{{}}` may raise {name}"
        )
    else:
        named = exception.func if isinstance(exception, ast.Call) else exception
        origin = Origin(exception, f"`raise {_quoted(named)}` may be reached", is_explicit=True)
    with cx.changed(in_message=True):
        raised = cx.split(expressions.value(cx, exception), lambda each: _exception(cx, each))
        if cause:
            cx.split(
                expressions.value(cx, cause), lambda each: NONE if each == NONE else _exception(cx, each)
            )
    cx.split(raised, lambda each: cx.throw(Thrown(cast(Record, each), origin)))


def _exception(cx: Context, atom: Atom) -> Value:
    if isinstance(atom, Static) and isinstance(atom.thing, Class) and atom.thing.built_in:
        return cx.split(construction.construct(cx, atom.thing, [], {}), lambda each: _exception(cx, each))
    record = objects.record_of(cx, atom)
    if record is None or not record.kind.built_in:
        cx.refuse(", which raises what may be no exception")
    if isinstance(atom, Ref):
        heap.pin(cx, atom.cell)
    return record


def rethrow(cx: Context, thrown: Value) -> Value:
    return cx.split(thrown, lambda each: cx.throw(each) if isinstance(each, Thrown) else cx.refuse())


def catching(
    cx: Context,
    takes: Callable[[Class], bool],
    body: Callable[[], Value],
    then: Callable[[Value], Value],
    handle: Callable[[Value], Value],
) -> Value:
    """Runs `body`, and then `then` on its result, or `handle` on what it threw."""

    def lower(done: Target) -> Value:
        def guarded(caught: Target) -> Value:
            with cx.handling(Catch(takes, caught)):
                result = body()
            cx.leave(done, then(result))

        return handle(cx.block(guarded))

    return cx.block(lower)


def attempt(cx: Context, node: ast.Try) -> None:
    if not node.finalbody:
        _handled(cx, node)
        return
    frame, handlers, cleanups, loops = cx.frame, len(cx.handlers), len(cx.frame.cleanups), len(cx.frame.loops)

    def cleanup() -> Value:
        """It runs as if it stood after the `try`, wherever that is left from."""
        saved = cx.handlers, frame.cleanups, frame.loops, frame.caught
        cx.handlers, frame.cleanups = cx.handlers[:handlers], frame.cleanups[:cleanups]
        frame.loops, frame.caught = frame.loops[:loops], []
        try:
            return statements.block(cx, node.finalbody)
        finally:
            cx.handlers, frame.cleanups, frame.loops, frame.caught = saved

    def body() -> Value:
        frame.cleanups.append(cleanup)
        try:
            return _handled(cx, node)
        finally:
            frame.cleanups.pop()

    catching(cx, lambda _: True, body, lambda _: cleanup(), lambda thrown: cleanup() and rethrow(cx, thrown))


def _handled(cx: Context, node: ast.Try) -> Value:
    if not node.handlers:
        return statements.block(cx, node.body)
    clauses = [(each, _classes(cx, each)) for each in node.handlers]

    def clause_for(kind: Class) -> ast.ExceptHandler | None:
        return next((each for each, kinds in clauses if any(map(kind.derives_from, kinds))), None)

    def handle(thrown: Value) -> Value:
        return _dispatch(cx, thrown, list(node.handlers), clause_for)

    return catching(
        cx,
        lambda kind: clause_for(kind) is not None,
        lambda: statements.block(cx, node.body),
        lambda _: statements.block(cx, node.orelse),
        handle,
    )


def _dispatch(
    cx: Context, thrown: Value, clauses: list[ast.ExceptHandler], clause_for: Callable[[Class], object]
) -> Value:
    f, (clause, *others) = cx.f, clauses
    options = [(g, a) for g, a in shapes.cases(f, thrown) if isinstance(a, Thrown)]
    own = [(g, a) for g, a in options if clause_for(a.exception.kind) is clause]
    rest = shapes.either(f, [each for each in options if each not in own])

    def run() -> Value:
        frame = cx.frame

        def unbind() -> Value:
            if clause.name:
                cx.bind(clause.name, UNBOUND)
            return NONE

        if clause.name:
            cx.bind(clause.name, shapes.either(f, [(g, a.exception) for g, a in own]))
        frame.caught.append(shapes.either(f, own))
        frame.cleanups.append(unbind)
        try:
            if clause.name and any(isinstance(each, Catch) for each in cx.handlers):
                body = lambda: statements.block(cx, clause.body)  # noqa: E731
                return catching(
                    cx, lambda _: True, body, lambda _: unbind(), lambda e: unbind() and rethrow(cx, e)
                )
            statements.block(cx, clause.body)
            return unbind()
        finally:
            frame.caught.pop()
            frame.cleanups.pop()

    is_own = f.true if len(own) == len(options) else f.either(*(guard for guard, _ in own))
    return cx.branch(is_own, run, lambda: _dispatch(cx, rest, others, clause_for))


def _classes(cx: Context, clause: ast.ExceptHandler) -> list[Class]:
    """They are constants, so it makes no difference when Python works them out."""
    if clause.type is None:
        return [cx.classes.built_in(BaseException)]
    parts = clause.type.elts if isinstance(clause.type, ast.Tuple) else [clause.type]
    if not all(names.is_global(cx, each) for each in parts):
        raise Unsupported(clause.type, f"`except {excerpt(clause.type)}`")
    found = [expressions.value(cx, each) for each in parts]
    match found:
        case [Listed("tuple", tuple(named))] if not isinstance(clause.type, ast.Tuple):
            found = list(named)
    kinds = [each.thing for each in found if isinstance(each, Static)]
    classes = [each for each in kinds if isinstance(each, Class) and each.built_in]
    if len(classes) < len(found):
        raise Unsupported(clause.type, f"`except {excerpt(clause.type)}`")
    return classes
