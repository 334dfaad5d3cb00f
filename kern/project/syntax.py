"""Syntax trees of files that the project's interpreter can parse, even if kern's own is too old to."""

import ast
import json
import os
import subprocess
import sys
from functools import cache, lru_cache
from typing import Any

_SECONDS = 60
# It runs in the project's interpreter, which has no kern. A constant goes as source, since JSON has no bytes.
_AS_JSON = """
import ast, json, sys
def plain(node):
    fields = dict(ast.iter_fields(node))
    if isinstance(node, ast.Constant):
        fields["value"] = ast.unparse(node)
    place = {name: getattr(node, name, None) for name in node._attributes}
    return {"node": [type(node).__name__, type(node).__base__.__name__, [*fields.items()], [*place.items()]]}
json.dump(ast.parse(sys.stdin.buffer.read()), sys.stdout, default=plain)
"""


def parse(data: bytes, python: str | None = None) -> ast.Module | None:
    """None if neither interpreter can. The tree is for reading, and may not compile."""
    try:
        try:
            return ast.parse(data)
        except SyntaxError:
            if python is None or os.path.realpath(python) == os.path.realpath(sys.executable):
                return None
        tree: ast.Module = json.loads(_parsed_by(python, data), object_hook=_node)
        return tree
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError, subprocess.SubprocessError):
        return None


@lru_cache(maxsize=256)  # Most files are the same at the base of a change.
def _parsed_by(python: str, data: bytes) -> bytes:
    command = [python, "-I", "-S", "-c", _AS_JSON]  # So that none of the project's code is loaded.
    return subprocess.run(command, input=data, capture_output=True, check=True, timeout=_SECONDS).stdout


def _node(written: dict[str, Any]) -> ast.AST:
    """Code that needs no newer syntax gets the very tree that `ast.parse` would give it."""
    name, base, listed, place = written["node"]
    fields = dict(listed)
    if name == "Constant":
        fields["value"] = ast.literal_eval(fields["value"])
    known = getattr(ast, name)._fields if hasattr(ast, name) else ()
    newer = tuple(field for field, value in fields.items() if field not in known and value not in (None, []))
    node = _node_class(name, base, newer)(**{field: fields.get(field) for field in (*known, *newer)})
    vars(node).update(place)
    return _printable(node) if isinstance(node, ast.JoinedStr) else node


@cache
def _node_class(name: str, base: str, newer: tuple[str, ...]) -> type[ast.AST]:
    if hasattr(ast, name) and not newer:
        known: type[ast.AST] = getattr(ast, name)
        return known
    parent = getattr(ast, name, None) or getattr(ast, base, ast.AST)
    return type(name, (parent,), {"_fields": (*parent._fields, *newer)})


def _printable(text: ast.JoinedStr) -> ast.expr:
    """Python 3.11 cannot unparse an f-string with a backslash between its braces, so that becomes a call."""
    try:
        ast.unparse(text)
    except ValueError:
        parts = [
            ast.Tuple(
                [each.value, ast.Constant(each.conversion), *filter(None, [each.format_spec])], ast.Load()
            )
            if isinstance(each, ast.FormattedValue)
            else each
            for each in text.values
        ]
        return ast.copy_location(ast.Call(ast.Name("f_string", ast.Load()), parts, []), text)
    return text
