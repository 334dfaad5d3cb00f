"""Calls. A function of the project's is read in place, unless it is summarised: see `summaries`."""

import ast
from contextlib import nullcontext
from functools import cache

from kern.python import hints, library
from kern.python.classes import Class, Method, mangled
from kern.python.contracted import defaults_of, parameters
from kern.python.errors import Forbidden, Unsupported, excerpt
from kern.python.lower import (
    built_ins,
    calculations,
    construction,
    contracts,
    expressions,
    formatting,
    heap,
    iteration,
    models,
    names,
    objects,
    operators,
    statements,
    summaries,
)
from kern.python.lower.context import Context, Function, Recursion
from kern.python.lower.flow import Catch, Entry, Frame, Generator, State, Target
from kern.python.lower.values import NONE, Atom, Listed, Mapped, Scalar, Static, Text, Value
from kern.python.modules import bound_names

# Methods of built-in types that go through their first argument at once.
_CONSUMERS = {"join", "extend", "update", "union", "intersection", "difference"}
# These read their set before or between the items, and `intersection` stops once it has found all of it.
_BUSY_CONSUMERS = {"union", "intersection", "difference"}
_DEEPEST_UNROLLED_RECURSION = 4


def call(cx: Context, node: ast.Call) -> Value:
    match node.func:
        case ast.Name("old") if not names.scope_of(cx, "old") and (frame := _knowing_old(cx)):
            return _old(cx, node, frame)
        case ast.Name(hints.BEFORE) if (
            (frame := _knowing_old(cx)) and frame.before and names.is_free(cx, hints.BEFORE)
        ):
            return _before(cx, node, frame, frame.before)
        case ast.Attribute(ast.Call(ast.Name("super") as name, [], []), method) if (
            names.is_global(cx, name) and names.resolve(cx, name) == "builtins.super"
        ):
            return _inherited(cx, method, node)
        case ast.Attribute(owner, method) if not names.is_global(cx, node.func):
            return cx.split(expressions.value(cx, owner), lambda each: _method(cx, each, method, node))
    callee = expressions.value(cx, node.func)
    if (special := built_ins.by_syntax(cx, callee, node)) is not None:
        return special
    consumes = built_ins.consumes(callee, node)
    arguments, named = arguments_of(cx, node, consumes, built_ins.folds(callee))
    with iteration.undisturbed(cx) if consumes else nullcontext():
        return apply(cx, callee, arguments, named)


def arguments_of(
    cx: Context, node: ast.Call, consumes: bool = False, folds: bool = False, is_busy: bool = False
) -> tuple[list[Value], dict[str, Value]]:
    """If the callee `consumes` its first argument, an iterator there is taken for a tuple of its items.

    One that `folds` them starts from its other argument.
    One that `is_busy` works between them, as a `key` does.
    """
    is_lazy = consumes and node.args and iteration.is_lazy(cx, node.args[0])
    is_busy = is_busy or any(each.arg == "key" for each in node.keywords)
    first = [iteration.iterator(cx, node.args[0], is_busy)] if is_lazy else []
    before = cx.state.heap
    rest = expressions.spread(cx, node.args[len(first) :])
    if not isinstance(rest, tuple) or any(each.arg is None for each in node.keywords):
        cx.refuse(", with a number of arguments that is not known")
    named = {each.arg or "": expressions.value(cx, each.value) for each in node.keywords}
    if [type(each) for each in node.args] == [ast.Starred]:  # Python goes through it only now.
        iteration.require_unchanged(cx, before)
    start = [*rest, *named.values(), Scalar(cx.f.zero)][0] if folds else None
    return [*(Listed("tuple", each(start)) for each in first), *rest], named


def apply(cx: Context, callee: Value, arguments: list[Value], named: dict[str, Value]) -> Value:
    def of(atom: Atom) -> Value:
        match atom:
            case Static(Function() as function):
                return run(cx, function, arguments, named)
            case Static(Class() as kind):
                return construction.construct(cx, kind, arguments, named)
            case Static(str(name)):
                return built_ins.call(cx, name, arguments, named)
        operators.mismatch(cx, atom)
        cx.refuse()

    return cx.split(callee, of)


def _method(cx: Context, owner: Atom, name: str, node: ast.Call) -> Value:
    operators.mismatch_of_attribute(cx, owner, name)
    if owner == built_ins.LOGGER:
        return built_ins.log(cx, name, node)
    is_class = isinstance(owner, Static) and isinstance(owner.thing, Class)
    kind = owner.thing if isinstance(owner, Static) else objects.class_of_atom(cx, owner)
    if isinstance(kind, Class):
        record, found = objects.record_of(cx, owner), kind.find(stored := objects.visible(cx, kind, name))
        if (
            isinstance(found, Method)
            and found.style != "property"
            and not (record and stored in record.fields)
        ):
            return _bound(cx, found, None if is_class else owner, kind, node)
        has_built_in_methods = kind.mixin or kind.style == "named tuple"
        if found or not has_built_in_methods or stored in kind.values | kind.fields:
            return apply(cx, objects.attribute(cx, owner, name), *arguments_of(cx, node))

    def of(content: Atom) -> Value:
        match found := objects.underlying(cx, content):
            case Listed(sort) | Mapped(sort):
                file = {"list": "lists", "tuple": "lists", "dict": "dicts"}.get(sort, "sets")
                is_fixed = sort in ("tuple", "frozenset")
            case Text() if name == "format":
                return formatting.filled(cx, found, *arguments_of(cx, node))
            case Text() | Scalar():
                file, is_fixed = "strings" if isinstance(found, Text) else "integers", False
            case _:
                cx.refuse()
        model = library.exported(file, name)
        if model is None or (is_fixed and name not in built_ins.OF_FIXED_CONTAINERS):
            cx.refuse()
        receiver = owner if isinstance(found, Listed | Mapped) else found
        with iteration.filling(cx, owner, node.args[:1] if name in ("extend", "update") else []):
            arguments, named = arguments_of(cx, node, name in _CONSUMERS, is_busy=name in _BUSY_CONSUMERS)
        return run(cx, models.function(file, name), [receiver, *arguments], named)

    return cx.split(heap.read(cx, owner), of)


def _bound(cx: Context, method: Method, instance: Value | None, kind: Class, node: ast.Call) -> Value:
    first = {"classmethod": Static(kind), "staticmethod": None}.get(method.style, instance)
    arguments, named = arguments_of(cx, node)
    return run(cx, objects.function_of(method), [first, *arguments] if first else arguments, named)


def _inherited(cx: Context, name: str, node: ast.Call) -> Value:
    frame, owner = cx.frame, cx.frame.owner
    function = frame.function
    if not owner or not isinstance(function, ast.FunctionDef) or frame.outer or owner.options.get("slots"):
        cx.refuse()
    own = next((each.arg for each in (*function.args.posonlyargs, *function.args.args)), None)
    if own is None or own in bound_names(function.body):
        cx.refuse()
    found = owner.base.find(mangled(owner, name)) if owner.base else None

    def of(first: Atom) -> Value:
        kind = objects.class_of_atom(cx, first)
        if kind is None or not kind.derives_from(owner):
            cx.refuse()
        if isinstance(found, Method) and found.style != "property":
            return _bound(cx, found, first, kind, node)
        arguments, named = arguments_of(cx, node)
        is_built_in = name == "__init__" and not found and owner.style in ("plain", "exception")
        if not is_built_in or named or (arguments and not kind.built_in):
            cx.refuse()
        construction.require_plain_exception(cx, kind, len(arguments))
        return NONE

    return cx.split(names.variable(cx, own, frame), of)


def _knowing_old(cx: Context) -> Frame | None:
    frame: Frame | None = cx.frame
    while frame and not frame.knows_old:
        frame = frame.outer
    return frame


def _require_uncaught(cx: Context) -> None:
    """A handler would go on from the earlier state, in which the exception was raised."""
    if isinstance(next(each for each in reversed(cx.handlers) if not isinstance(each, Generator)), Catch):
        cx.refuse(", inside a function that catches exceptions")


def _old(cx: Context, node: ast.Call, frame: Frame) -> Value:
    if frame not in cx.frames:  # A summary's result must be a function of its arguments alone.
        cx.refuse(", inside a function that is recursive or known by its contract")
    _require_uncaught(cx)
    if frame.module.defines("old"):
        raise Forbidden(node, "`old` means a value on entry here, but the module defines it too; rename that")
    if len(node.args) != 1 or node.keywords or frame.entry is None:
        raise Forbidden(node, "`old` takes one expression")
    inner, hidden = cx.frame, set[str]()
    while inner is not frame and inner.outer:
        inner, hidden = inner.outer, hidden | inner.names
    arguments = {name: each for name, each in frame.entry.arguments.items() if name not in hidden}
    now = cx.state.heap
    cx.state = cx.state._replace(heap=now | frame.entry.heap)
    try:
        with cx.inside(Frame(frame.module, frozenset(arguments), cx.frame, frame.owner), arguments):
            return heap.copy(cx, expressions.value(cx, node.args[0]))
    finally:
        cx.state = cx.state._replace(heap=now)


def _before(cx: Context, node: ast.Call, scope: Frame, before: State) -> Value:
    _require_uncaught(cx)
    match node:
        case ast.Call(_, [ast.Name(name)], []) if scope.outer and names.scope_of(cx, name) is scope.outer:
            now = cx.state
            cx.state = now._replace(variables=before.variables, heap=now.heap | before.heap)
            try:
                return heap.copy(cx, names.variable(cx, name, scope.outer))
            finally:
                cx.state = cx.state._replace(variables=now.variables, heap=now.heap)
    raise Forbidden(node, "`before` takes one variable of the function, other than the loop's counter")


def closure(cx: Context, node: ast.Lambda | ast.FunctionDef) -> Value:
    if defaults_of(node.args) or getattr(node, "decorator_list", None) or cx.frame.module.markers_of(node):
        cx.refuse(", an inner function with a default, a decorator or a marker")
    return Static(Function(cx.frame.module, node, cx.frame.owner, cx.frame))


def run(cx: Context, function: Function, positional: list[Value], named: dict[str, Value]) -> Value:
    """The result, with the run left wherever the function returns."""
    module, node = function.module, function.node
    if (quick := built_ins.shortcut(cx, function, positional, named)) is not None:
        return quick
    arguments = _bind(cx, function, positional, named)
    if (taken := cx.intercepted(function, arguments)) is not None:
        return taken
    if library.is_model(module):
        return models.opaque(cx, function, arguments) or inline(cx, function, arguments)
    if (supposed := cx.supposed_calls.get(node)) and supposed[0] == arguments:
        return supposed[1]
    if module.markers_of(node, "diverges"):
        if cx.mode.in_marker:
            raise Forbidden(
                cx.node, f"`{excerpt(cx.node)}` is marked `diverges`, so no marker or constant may call it"
            )
        cx.diverging_calls.append(cx.node)
    if cx.mode.imported_up_to:  # A summary would see the names that the import has yet to bind.
        return inline(cx, function, arguments)
    is_known_by_contract = cx.plan.by_contract and module.markers_of(node, "ensures")
    if cx.unrolling is None and (node in cx.plan.recursive or is_known_by_contract):
        return summaries.call(cx, function, arguments)
    if depth := sum(each.function is node for each in cx.frames[cx.mode.first_frame :]):
        if cx.unrolling is None and isinstance(node, ast.Lambda):  # No plan can name the lambda of a hint.
            cx.refuse(", a lambda that calls itself")
        if cx.unrolling is None:
            raise Recursion(node)
        cx.assume(cx.f.truth(depth <= min(cx.unrolling, _DEEPEST_UNROLLED_RECURSION)))
    if cx.mode.checks_requires:
        contracts.check_call(cx, function, arguments)
    shared = calculations.applied(cx, function, arguments) if cx.plan.by_contract else None
    return shared or inline(cx, function, arguments)


def inline(cx: Context, function: Function, arguments: dict[str, Value]) -> Value:
    module, node, owner, outer = function
    body: list[ast.stmt] = (
        [ast.copy_location(ast.Return(node.body), node)] if isinstance(node, ast.Lambda) else node.body
    )
    frame = Frame(module, _local_names(node), outer, owner, node, Entry(arguments, cx.state.heap))

    def lower(returns: Target) -> Value:
        with cx.inside(frame, arguments):
            if obstacle := _obstacle(node, is_method=owner is not None and outer is None):
                raise Unsupported(*obstacle)
            frame.returns = returns
            statements.block(cx, body)
        return NONE

    return cx.block(lower)


@cache
def _local_names(node: ast.FunctionDef | ast.Lambda) -> frozenset[str]:
    starred = [each.arg for each in (node.args.vararg, node.args.kwarg) if each]
    body = node.body if isinstance(node.body, list) else [node.body]
    return frozenset([*parameters(node.args), *starred, *bound_names(body)])


@cache
def _obstacle(node: ast.FunctionDef | ast.Lambda, is_method: bool) -> tuple[ast.AST, str] | None:
    """What changes the meaning of the whole function, even where it cannot be reached."""
    if isinstance(node, ast.FunctionDef) and node.decorator_list and not is_method:
        return node.decorator_list[0], f"the decorator `{excerpt(node.decorator_list[0])}`"
    changers = ast.Yield | ast.YieldFrom | ast.Global | ast.Nonlocal
    return next(((each, "") for each in ast.walk(node) if isinstance(each, changers)), None)


def _bind(
    cx: Context, function: Function, positional: list[Value], named: dict[str, Value]
) -> dict[str, Value]:
    """In the order of the parameters."""
    signature = function.node.args
    in_order = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    given = dict(zip(in_order, positional, strict=False))
    keywords = {each.arg for each in (*signature.args, *signature.kwonlyargs)} - given.keys()
    by_name = {each for each in keywords if mangled(function.owner, each) == each}
    if (
        signature.kwarg
        or named.keys() - by_name
        or (len(positional) > len(in_order) and not signature.vararg)
    ):
        cx.refuse(", which does not fit the function's parameters")
    given |= named
    for name in parameters(signature):
        if name not in given:
            default = defaults_of(signature).get(name) or cx.refuse(f", which gives no `{name}`")
            given[name] = names.constant(cx, function.module, default)
    extra = (
        {signature.vararg.arg: Listed("tuple", tuple(positional[len(in_order) :]))}
        if signature.vararg
        else {}
    )
    return {name: given[name] for name in parameters(signature)} | extra
