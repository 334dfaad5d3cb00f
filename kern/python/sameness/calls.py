"""Calls and inner functions, as operations of a flow graph."""

import ast
from functools import partial
from typing import cast

from kern.il.graphs import Jump, Label, Operand, value
from kern.python.contracted import defaults_of, parameters
from kern.python.errors import Unsupported
from kern.python.modules import Module, bound_names
from kern.python.sameness import expressions, messages, references, scopes, signatures, statements
from kern.python.sameness.builder import Builder, CellNeeded, Scope
from kern.python.sameness.operations import ANY, Call, literal
from kern.python.sameness.references import Function, FunctionNode, Meaning

_ITEMS = ".0"  # The parameter of a generator expression, which no code can spell.
_SORTERS = {f"builtins.{each}" for each in ("min", "max", "sorted")}  # They call their `key` by position.
# These go through their first argument at once.
_CONSUMERS = _SORTERS | {f"builtins.{each}" for each in ("sum", "tuple", "set", "frozenset", "dict")}
_PARAMETERS: dict[str, list[str | None]] = {
    "builtins.round": ["number", "ndigits"],
    "builtins.sum": [None, "start"],
    "builtins.int": [None, "base"],
    "builtins.enumerate": ["iterable", "start"],
    "builtins.open": ["file", "mode"],
}


def call(b: Builder, node: ast.Call) -> Operand:
    found = b.resolved(node.func, is_called=True)
    if special := messages.call(b, node) or _built_in(b, found, node) or _in_place(b, found, node):
        return special
    is_named = isinstance(found, Function | str)
    callee = b.reference(found, node.func, True) if found and is_named else expressions.value(b, node.func)
    is_consumer = found in _CONSUMERS
    is_sorting = found in _SORTERS or (isinstance(node.func, ast.Attribute) and node.func.attr == "sort")
    forms, given = list[str](), list[Operand]()
    arguments: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
    for each in arguments:
        inner = each.value if isinstance(each, ast.Starred | ast.keyword) else each
        forms.append((each.arg or "**") if isinstance(each, ast.keyword) else "" if inner is each else "*")
        if isinstance(inner, ast.Lambda) and forms[-1] == "key" and is_sorting:
            given.append(closure(b, inner, is_called_by_position=True))
        elif isinstance(inner, ast.GeneratorExp) and is_consumer and arguments == [inner]:
            given.append(closure(b, inner, is_used_at_once=True))
        else:
            given.append(expressions.value(b, inner))
        if forms[-1] in ("*", "**"):  # Python may take it apart here, or at the call.
            given[-1] = b.do("spread", given[-1])
    for name in _by_position(b, found, node)[forms.count("") :] if not {"*", "**"} & {*forms} else ():
        if name not in forms:
            break
        given.insert(forms.count(""), given.pop(forms.index(name)))
        forms.remove(name)
        forms.insert(0, "")
    return b.do(Call(tuple(forms)), callee, *given)


def _by_position(b: Builder, found: Meaning | None, node: ast.Call) -> list[str | None]:
    """The callee's first parameters, where they are known. One that has no keyword is None."""
    match found, node:
        case Function(node=ast.FunctionDef(args=signature)), _:
            return [*(None for _ in signature.posonlyargs), *(each.arg for each in signature.args)]
        case None, ast.Call(ast.Attribute(_, "quantize"), [unit, *_]):
            is_decimal = (known := b.constant(unit)) and known.op == "Decimal"
            is_only_method = not b.module.occurrences(r"def\s+quantize\b|\bquantize\s*=")
            return ["exp", "rounding", "context"] if is_decimal and is_only_method else []
    return _PARAMETERS.get(str(found), [])


def _built_in(b: Builder, found: Meaning | None, node: ast.Call) -> Operand | None:
    """Those that are plainly a few lines of Python."""
    if (
        not isinstance(found, str)
        or node.keywords
        or any(isinstance(each, ast.Starred) for each in node.args)
    ):
        return None
    match found.removeprefix("builtins.") if found.startswith("builtins.") else "", node.args:
        case "super", []:
            scope = b.scope
            function, names = scope.function, scopes.all_parameters(scope.function.node)
            if scope.outer or function.is_inner or not (function.owner and names):
                raise Unsupported(node)
            return b.do("super", literal(function.owner.name), b.load(scope, names[0].arg))
        case "min" | "max" as name, [_, _, *_]:
            first, *others = [expressions.value(b, each) for each in node.args]
            best = b.set(b.register(), first)
            for each in others:
                is_better = b.do("truth", b.do("Lt" if name == "min" else "Gt", each, best))
                b.branch(is_better, partial(b.set, best, each), lambda: None)
            return best
        case "all" | "any" as name, [ast.GeneratorExp() as items] if _is_plain(items):
            return _search(b, items, name == "any")
        case "list", [ast.GeneratorExp(item, loops) as items] if _is_plain(items):
            return expressions.value(b, ast.copy_location(ast.ListComp(item, loops), items))
        case "list", [items]:
            made, head, ended = b.do("list"), Label(), Label()
            advance = expressions.iterator(b, items)
            b.place(head)
            expressions.add(b, "list", made, advance(ended))
            b.emit(Jump(head))
            b.place(ended)
            return made
    return None


def _is_plain(items: ast.GeneratorExp) -> bool:
    """A generator turns a StopIteration into another exception, and only a call is taken to raise one."""
    first = set(ast.walk(items.generators[0].iter))
    inner = (each for each in ast.walk(items) if each not in first)
    barred = ast.Call | ast.Await | ast.Lambda | ast.GeneratorExp
    return not any((isinstance(e, barred) and e is not items) or getattr(e, "is_async", 0) for e in inner)


def _search(b: Builder, items: ast.GeneratorExp, wanted: bool) -> Operand:
    result, end = b.register(), Label()

    def found() -> None:
        b.set(result, literal(wanted))
        b.emit(Jump(end))

    sides = (found, lambda: None) if wanted else (lambda: None, found)
    expressions.comprehension(b, items, items.generators, partial(expressions.choose, b, items.elt, *sides))
    b.set(result, literal(not wanted))
    b.place(end)
    return result


def _in_place(b: Builder, found: Meaning | None, node: ast.Call) -> Operand | None:
    """Reads the callee's body, if the plan says so or only this revision has the method."""
    if isinstance(found, Function) and found.node in b.plan.inlined:
        return _inlined(b, found, node)
    match node.func, b.scope_of("self"):
        case ast.Attribute(ast.Name("self") as receiver, name), Scope(function) as scope if (
            scope.node is function.node and scope.bindings["self"] == 1 and references.is_on_self(function)
        ):
            method = b.revision.own_method(function.module, cast(ast.ClassDef, function.owner), name)
            return method and _inlined(b, method, ast.Call(node.func, [receiver, *node.args], node.keywords))
    return None


def _inlined(b: Builder, found: Function, node: ast.Call) -> Operand | None:
    """None unless the arguments are sure to fit."""
    signature = found.node.args
    in_order = [each.arg for each in (*signature.posonlyargs, *signature.args)][: len(node.args)]
    by_name = {each.arg for each in (*signature.args, *signature.kwonlyargs)}.difference(in_order)
    names = [*in_order, *(each.arg or "" for each in node.keywords)]
    left_out = {name: defaults_of(signature).get(name) for name in parameters(signature) if name not in names}
    given = {n: each and signatures.default_of(found, each) for n, each in left_out.items()}
    fits = (
        len(in_order) == len(node.args) and by_name.issuperset(names[len(in_order) :]) and all(given.values())
    )
    is_starred = signature.vararg or signature.kwarg or any(isinstance(e, ast.Starred) for e in node.args)
    if not fits or is_starred or found.node in b.calling or scopes.is_generator(found.node):
        return None
    operands = [expressions.value(b, each) for each in (*node.args, *(each.value for each in node.keywords))]
    b.read_in_place.append(found)
    line, arguments = b.line, cast(dict[str, Operand], given) | dict(zip(names, operands, strict=True))
    result, b.line = statements.run(b, found, arguments), line
    return result


def closure(
    b: Builder,
    node: FunctionNode | ast.GeneratorExp,
    is_called_by_position: bool = False,
    is_used_at_once: bool = False,
) -> Operand:
    """Its code is compared apart. It gets the value of a variable that will not change, and else its cell."""
    decorators = [expressions.value(b, each) for each in getattr(node, "decorator_list", ())]
    if isinstance(node, ast.GeneratorExp):
        loop = node.generators[0]
        given: list[Operand] = [b.do("aiter" if loop.is_async else "iter", expressions.value(b, loop.iter))]
        code: FunctionNode = _as_function(node)
        is_used_at_once &= not any(isinstance(e, ast.Lambda | ast.GeneratorExp) for e in ast.walk(code))
    else:
        given, code = [expressions.value(b, each) for each in scopes.defaults(node)], node
        for each in () if _postpones_annotations(b.module) else scopes.annotations(node):
            annotation = expressions.value(b, each)
            given += [annotation] if decorators else []
    captured = [(name, scope) for name in scopes.free_names(code) if (scope := b.scope_of(name))]
    for name, scope in captured:
        if not (b.is_cell(scope, name) or _is_final(scope, name, node, is_used_at_once)):
            b.cells.append((scope.node, name))
            raise CellNeeded
    shared = tuple((name, b.is_cell(scope, name)) for name, scope in captured)
    function = Function(b.module, code, b.scope.function.owner, shared, True, is_called_by_position)
    key = value(("code", sum(isinstance(e, Function) and e.is_inner for e in b.used.values())), ANY)
    b.used[key] = function
    made = b.do("function", key, b.do("tuple", *given), *(scope.registers[name] for name, scope in captured))
    for decorator in reversed(decorators):
        made = b.do(Call(("",)), decorator, made)
    return made


def _postpones_annotations(module: Module) -> bool:
    return references.meaning_of(module, "annotations", module.tree) == "__future__.annotations"


def _is_final(scope: Scope, name: str, use: ast.expr | ast.stmt, is_used_at_once: bool) -> bool:
    """Whether the variable keeps the value that it has at `use`, for as long as that code may run."""
    node = scope.node
    if any(isinstance(each, ast.Nonlocal) and name in each.names for each in ast.walk(node)):
        return False
    if is_used_at_once or scope.bindings[name] > 1:
        return is_used_at_once
    body = scopes.body_of(cast(FunctionNode, node))
    binder = next((each for each in body if name in bound_names([each])), None)
    is_simple = isinstance(binder, ast.Assign | ast.AnnAssign | ast.FunctionDef)
    return binder is None or (is_simple and (binder.end_lineno or 0) < use.lineno)


def _as_function(node: ast.GeneratorExp) -> ast.FunctionDef:
    if any(
        isinstance(each, ast.NamedExpr | ast.Await) or getattr(each, "is_async", 0) for each in ast.walk(node)
    ):
        raise Unsupported(node)
    body: ast.stmt = ast.Expr(ast.Yield(node.elt))
    for loop in reversed(node.generators):
        body = ast.If(ast.BoolOp(ast.And(), loop.ifs), [body], []) if loop.ifs else body
        items = ast.Name(_ITEMS, ast.Load()) if loop is node.generators[0] else loop.iter
        body = ast.For(loop.target, items, [body], [], None)
    signature = ast.arguments([], [ast.arg(_ITEMS)], None, [], [], None, [])
    return ast.fix_missing_locations(
        ast.copy_location(ast.FunctionDef("", signature, [body], [], None), node)
    )
