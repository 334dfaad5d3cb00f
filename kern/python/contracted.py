"""Which functions of a module are claims, and the class invariants that each must keep."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from kern.python.conditions import is_constructor, is_public
from kern.python.errors import SourceError
from kern.python.marker_names import require_defined
from kern.python.markers import Marker
from kern.python.modules import Module

AnyFunction = ast.FunctionDef | ast.AsyncFunctionDef


class Contracted(NamedTuple):
    name: str  # With the classes and functions around it.
    node: AnyFunction


def contracted(module: Module) -> list[Contracted]:
    """Each function with a marker of its own or on one of its loops, or that must keep an invariant.

    Raises `SourceError`.
    """
    require_defined(module)
    keepers = invariants_by_method(module)

    def within(node: ast.AST, names: tuple[str, ...], function: Contracted | None) -> Iterator[Contracted]:
        if isinstance(node, AnyFunction | ast.ClassDef):
            names = (*names, node.name)
            function = Contracted(".".join(names), node) if isinstance(node, AnyFunction) else None
        if not isinstance(node, ast.ClassDef) and (node in module.markers or node in keepers):
            if function is None:
                place = (node.lineno, node.col_offset + 1) if isinstance(node, ast.stmt) else (1, 1)
                raise SourceError("this loop has a marker, but is in no function", *place)
            yield function
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from within(child, names, function)

    return list(dict.fromkeys(within(module.tree, (), None)))


def invariants_by_class(module: Module) -> dict[ast.ClassDef, list[Marker]]:
    """Each class that has any, with those of its bases in this module first."""
    if not any(isinstance(each, ast.ClassDef) for each in module.markers):
        return {}
    classes = [each for each in ast.walk(module.tree) if isinstance(each, ast.ClassDef)]
    by_name: dict[str, list[Marker]] = {}
    found = {}
    for node in sorted(classes, key=lambda each: each.lineno):
        bases = (ast.unparse(each.value if isinstance(each, ast.Subscript) else each) for each in node.bases)
        inherited = dict.fromkeys(marker for base in bases for marker in by_name.get(base, ()))
        by_name[node.name] = [*inherited, *module.markers.get(node, ())]
        if by_name[node.name]:
            found[node] = by_name[node.name]
    return found


def invariants_by_method(module: Module) -> dict[AnyFunction, list[Marker]]:
    """For the constructors and public methods of those classes.

    An `__init__` that a dataclass generates has no code to be wrong. Unless there is a `__post_init__`,
    the invariant is a duty of whoever builds the object.
    """
    return {
        method: markers
        for node, markers in invariants_by_class(module).items()
        for method in _methods(node)
        if (is_constructor(method.name) or is_public(method.name))
        and not any(ast.unparse(each).split(".")[-1] == "overload" for each in method.decorator_list)
    }


def _methods(node: ast.AST) -> Iterator[AnyFunction]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, AnyFunction):
            yield child
        elif not isinstance(child, ast.ClassDef | ast.expr):
            yield from _methods(child)


def parameters(signature: ast.arguments) -> dict[str, ast.arg]:
    return {each.arg: each for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)}


def defaults_of(signature: ast.arguments) -> dict[str, ast.expr]:
    positional = (*signature.posonlyargs, *signature.args)
    pairs = (
        *zip(positional[::-1], signature.defaults[::-1], strict=False),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    )
    return {each.arg: default for each, default in pairs if default}
