"""The keys that a `TypedDict` declares. Its objects are plain dicts."""

import ast
from typing import NamedTuple, cast

from kern.python.errors import Unsupported, excerpt
from kern.python.modules import Defined, Module

_HOMES = ("typing", "typing_extensions")
_ROOTS = {f"{each}.TypedDict" for each in _HOMES}
_QUALIFIERS = {
    f"{each}.{word}": word == "Required" for each in _HOMES for word in ("Required", "NotRequired")
}


class Key(NamedTuple):
    module: Module
    annotation: ast.expr
    is_required: bool


def keys_of(found: Defined | Module | str) -> dict[str, Key] | None:
    """None if it is no `TypedDict`."""
    if not isinstance(found, Defined) or not isinstance(found.node, ast.ClassDef):
        return {} if found in _ROOTS else None
    module, node = found.module, found.node
    bases = [keys_of(module.resolve_at_import(each)) for each in node.bases]
    if not bases or None in bases:
        return None
    match node.keywords, node.decorator_list:
        case [], []:
            is_total = True
        case [ast.keyword("total", ast.Constant(bool(is_total)))], []:
            pass
        case _:
            raise Unsupported(node, f"`{node.name}`, with such a heading")
    keys = {name: each for base in bases for name, each in cast(dict[str, Key], base).items()}
    for statement in node.body:
        match statement:
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case ast.AnnAssign(ast.Name(name), annotation, None) if not name.startswith("__"):
                keys[name] = _key(module, annotation, is_total)
            case _:
                raise Unsupported(statement, f"`{excerpt(statement)}` in a TypedDict")
    return keys


def _key(module: Module, annotation: ast.expr, is_total: bool) -> Key:
    if isinstance(annotation, ast.Subscript):
        is_required = _QUALIFIERS.get(str(module.resolve_at_import(annotation.value)))
        if is_required is not None:
            return Key(module, annotation.slice, is_required)
    return Key(module, annotation, is_total)
