"""A name in a marker must be one that Python would find there."""

import ast
import builtins
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from difflib import get_close_matches

from kern.python.conditions import OLD
from kern.python.errors import SourceError, UndefinedName, Unsupported
from kern.python.hints import BEFORE, ROUNDS_DONE
from kern.python.markers import Marker
from kern.python.modules import Module, bound_names

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IMPLICIT = {*dir(builtins), "__file__", "__path__", "__class__"}
_ONLY_IN = {"result": "`ensures`", OLD: "`ensures` and a loop's markers"}
_ONLY_IN |= {BEFORE: "a loop's markers", ROUNDS_DONE: "the invariants of a `for`"}


def require_defined(module: Module) -> None:
    """Raises `SourceError`."""
    for marker, visible in _with_scopes(module, module.tree, frozenset()) if module.markers else ():
        for code in filter(None, (marker.exception, marker.condition)):
            nodes = list(ast.walk(code))
            names = [each for each in nodes if isinstance(each, ast.Name)]
            own = {each.id for each in names if isinstance(each.ctx, ast.Store)}
            own |= {each.arg for each in nodes if isinstance(each, ast.arg)}
            for name in names:
                if name.id not in own and name.id not in visible and _is_undefined(module, name):
                    raise _error(module, marker, name.id, visible | own)


def _with_scopes(module: Module, node: ast.AST, local: Set[str]) -> Iterator[tuple[Marker, Set[str]]]:
    """Each marker, with the names that it sees besides the globals."""
    if isinstance(node, _FUNCTIONS):
        local = local | {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    local = local | {each.name for each in getattr(node, "type_params", ())}
    for marker in module.markers.get(node, ()) if isinstance(node, ast.stmt) else ():
        if isinstance(node, _FUNCTIONS):
            yield marker, (local | {"result", OLD} if marker.kind == "ensures" else local)
        elif isinstance(node, ast.ClassDef):
            yield marker, local | {"self"}
        else:
            yield marker, local | {OLD, BEFORE, *([ROUNDS_DONE] if isinstance(node, ast.For) else [])}
    if isinstance(node, _FUNCTIONS):
        local = local | set(bound_names(node.body))
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _with_scopes(module, child, local)


def _is_undefined(module: Module, name: ast.Name) -> bool:
    """False wherever something might define it, as `import *` or a `global` statement might."""
    if name.id not in _IMPLICIT and not module.defines(name.id):
        with suppress(Unsupported):
            try:
                module.look_up(name.id, name)
            except UndefinedName:
                return True
    return False


def _error(module: Module, marker: Marker, name: str, visible: Set[str]) -> SourceError:
    known = [*sorted(visible), *bound_names(module.tree.body), *dir(builtins)]
    hint = "".join(f"; did you mean `{each}`?" for each in get_close_matches(name, known, n=1, cutoff=0.7))
    if name in _ONLY_IN:
        hint = f"; it has a meaning only in {_ONLY_IN[name]}"
    message, word = f"nothing defines `{name}` here{hint}", re.compile(rf"(?<![\w.:@]){re.escape(name)}\b")
    for number, line in enumerate(module.text.split("\n")[marker.line - 1 :], marker.line):
        if found := word.search(line):
            return SourceError(message, number, found.start() + 1)
    return SourceError(message, marker.line, 1)
