"""Whether two functions take the same calls, and what their annotations say of the arguments."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from kern.il.bisimulation import BOOL
from kern.il.graphs import Symbol, Types, Value, value
from kern.python.conditions import names_in
from kern.python.contracted import defaults_of
from kern.python.modules import Module, bound_names
from kern.python.sameness import references, scopes
from kern.python.sameness.operations import ANY, INTEGERS, NONE, NUMBERS, TUPLE, types
from kern.python.sameness.references import Function, is_global

_PLAIN_DECORATORS = {f"builtins.{each}" for each in ("property", "staticmethod", "classmethod")}
# These copy a function's annotations at most.
_BLIND_DECORATORS = _PLAIN_DECORATORS | {
    *("abc.abstractmethod", "contextlib.contextmanager", "contextlib.asynccontextmanager", "typing.final"),
    *(f"functools.{each}" for each in ("cache", "cached_property", "lru_cache", "wraps")),
}
_CONTAINERS = ("list", "tuple", "dict", "set", "frozenset")
# Callers do pass a bool for an int, and an int for a float.
_TYPES = {
    "builtins.int": INTEGERS,
    "builtins.float": NUMBERS,
    "builtins.bool": BOOL,
    **{f"builtins.{each}": types(each) for each in ("str", *_CONTAINERS)},
    **{f"typing.{each}": types(each.lower()) for each in ("List", "Tuple", "Dict", "Set", "FrozenSet")},
}


class Differs(Exception):
    """The two versions are not shown to be the same, for this reason."""


def name_of(function: Function) -> str:
    own = getattr(function.node, "name", "lambda") or "generator"
    return f"{function.owner.name}.{own}" if function.owner and not function.is_inner else own


def is_accessor(decorator: ast.expr) -> bool:
    return isinstance(decorator, ast.Attribute) and decorator.attr in ("setter", "getter", "deleter")


def is_wrapped(function: Function) -> bool:
    """Whether a decorator may read its name and signature, or call it with anything."""
    decorators = (each for each in getattr(function.node, "decorator_list", ()) if not is_accessor(each))
    return any(
        references.resolved(function.module, e, is_global) not in _PLAIN_DECORATORS for e in decorators
    )


def has_annotations_read(function: Function) -> bool:
    """Whether a decorator may act on them."""
    decorators = (each for each in getattr(function.node, "decorator_list", ()) if not is_accessor(each))
    named = (each.func if isinstance(each, ast.Call) else each for each in decorators)
    return any(references.resolved(function.module, e, is_global) not in _BLIND_DECORATORS for e in named)


def default_of(function: Function, node: ast.expr) -> Value | None:
    """If it is a constant. A method's is worked out in its class."""
    hidden = bound_names(function.owner.body) if function.owner else []
    return references.constant(function.module, node, hidden.__contains__)


def added_parameters(old: Function, new: Function) -> dict[str, ast.expr]:
    """With their defaults."""
    known = {each.arg for each in scopes.all_parameters(old.node)}
    return {name: each for name, each in defaults_of(new.node.args).items() if name not in known}


def defaults_to_compare(old: Function, new: Function, is_entry: bool) -> list[tuple[ast.expr, ast.expr]]:
    """Raises `Differs` unless, but for those, each call of the old one binds both alike."""
    a, b, name = old.node.args, new.node.args, name_of(new)
    may_add = is_entry and not (a.vararg or a.kwarg or is_wrapped(old))
    added = added_parameters(old, new) if may_add else {}

    def form(function: Function) -> object:
        given, defaults = function.node.args, defaults_of(function.node.args)
        groups = [[each.arg for each in group] for group in (given.posonlyargs, given.args, given.kwonlyargs)]
        while groups[1] and groups[1][-1] in added:
            groups[1].pop()
        groups[2] = [each for each in groups[2] if each not in added]
        has_default = [[each in defaults for each in group] for group in groups]
        names = groups[2:] if old.is_called_by_position and new.is_called_by_position else groups
        cells = [is_cell for _, is_cell in function.captured]
        return names, has_default, bool(given.vararg), bool(given.kwarg), cells

    if form(old) != form(new) or not all(default_of(new, each) for each in added.values()):
        raise Differs(f"the parameters of `{name}` have changed")
    kinds = [(isinstance(e.node, ast.AsyncFunctionDef), scopes.is_generator(e.node)) for e in (old, new)]
    if kinds[0] != kinds[1] or (is_wrapped(old) and name_of(old) != name):
        raise Differs(f"`{name}` is another kind of function now")
    first, second = defaults_of(a), defaults_of(b)
    pairs = [(each, second.get(parameter, each)) for parameter, each in first.items()]
    return [
        (x, y) for x, y in pairs if not default_of(old, x) or default_of(old, x) is not default_of(new, y)
    ]


def inputs(old: Function, new: Function, is_entry: bool) -> tuple[dict[str, Value], dict[str, Value]]:
    """For each parameter, the symbol of its argument. Only the function that is being compared has types."""
    added = (
        {name: default_of(new, each) for name, each in added_parameters(old, new).items()} if is_entry else {}
    )
    first, given = scopes.all_parameters(old.node), old.node.args
    second = [each for each in scopes.all_parameters(new.node) if each.arg not in added]
    symbols = []
    for place, each in enumerate(first):
        kinds = TUPLE if each is given.vararg else types("dict") if each is given.kwarg else ANY
        is_typed = is_entry and kinds is ANY and not is_wrapped(old)
        symbols.append(value(Symbol(place), _declared(old, each) if is_typed else kinds))
    own = [{each.arg: symbol for each, symbol in zip(side, symbols, strict=True)} for side in (first, second)]
    return own[0], own[1] | {name: each for name, each in added.items() if each}


def _declared(function: Function, parameter: ast.arg) -> Types:
    """A default widens it."""
    default = defaults_of(function.node.args).get(parameter.arg)
    given = default_of(function, default) if default else None
    hidden = bound_names(function.owner.body) if function.owner else []
    if (
        not parameter.annotation
        or (default and not given)
        or not names_in(parameter.annotation).isdisjoint(hidden)
    ):
        return ANY
    return _types(function.module, parameter.annotation) | (given.types if given else types())


def _types(module: Module, annotation: ast.expr) -> Types:
    match annotation:
        case ast.Constant(None):
            return NONE.types
        case ast.BinOp(left, ast.BitOr(), right):
            return _types(module, left) | _types(module, right)
        case ast.Subscript(generic, inner):
            is_optional = references.resolved(module, generic, is_global) == "typing.Optional"
            return NONE.types | _types(module, inner) if is_optional else _types(module, generic)
    return _TYPES.get(str(references.resolved(module, annotation, is_global)), ANY)


def has_built_in_types(function: Function) -> bool:
    """Whether no argument can be, or hold, an instance of one of the project's classes."""

    def is_built_in(node: ast.expr | None) -> bool:
        match node:
            case ast.Constant(plain):
                return plain in (None, ...)
            case ast.BinOp(left, _, right):
                return is_built_in(left) and is_built_in(right)
            case ast.Subscript(_, inner):
                parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                return ANY.isdisjoint(_types(function.module, node)) and all(map(is_built_in, parts))
        return node is not None and _types(function.module, node) <= NUMBERS | types("str")

    parameters = scopes.all_parameters(function.node)
    return not is_wrapped(function) and all(is_built_in(each.annotation) for each in parameters)


def named_types(function: Function) -> Iterator[ast.expr]:
    """The names in its annotations, quoted ones too."""
    pending: list[ast.AST] = list(scopes.annotations(function.node))
    for each in pending:
        pending += ast.iter_child_nodes(each)
        if isinstance(each, ast.Name | ast.Attribute):
            yield each
        elif isinstance(each, ast.Constant) and isinstance(each.value, str):
            with suppress(SyntaxError, ValueError):
                pending.append(ast.parse(each.value.strip(), mode="eval"))
