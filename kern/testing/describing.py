"""What the run-time evaluator is told of a contract."""

import ast
import os
from collections import Counter
from collections.abc import Iterator

from kern.python.conditions import is_constructor, is_public
from kern.python.contracted import Contracted, contracted, defaults_of, invariants_by_method
from kern.python.decorators import first_line
from kern.python.markers import Marker
from kern.python.modules import Module
from kern.testing.protocol.contracts import Described

KINDS = ("requires", "ensures", "raises")
_ONLY_BINDING = ("staticmethod", "classmethod", "property", "setter", "deleter")


def claims_in(file: str, module: Module) -> dict[str, Contracted]:
    """By name. Raises `SourceError`."""
    found, taken = {}, Counter[str]()
    for each in contracted(module):
        taken[each.name] += 1
        found[f"{file}::{each.name}" + (f"#{taken[each.name]}" if taken[each.name] > 1 else "")] = each
    return found


def place_of(module: Module, folder: str) -> tuple[str, str]:
    """Its name, and the folder from which that is imported, relative to `folder`."""
    path, dotted = module.path, module.dotted_name
    depth = dotted.count(".") + (path is not None and path.name == "__init__.py")
    return dotted, os.path.relpath(path.resolve().parents[depth] if path else folder, folder)


def duties_of_callers(file: str, module: Module) -> Iterator[Described]:
    """Its classes' invariants, and its functions that assume one or have a `requires`."""
    methods = invariants_by_method(module)
    for claim, each in claims_in(file, module).items():
        demands = (m.kind == "requires" and m.text != "True" for m in module.markers.get(each.node, ()))
        if any(demands) or (each.node in methods and not is_constructor(each.node.name)):
            yield described_function(claim, file, module, each)
    for name, node in (
        _classes(module.tree, "") if any(isinstance(e, ast.ClassDef) for e in module.markers) else ()
    ):
        if markers := module.markers.get(node):
            yield {
                "claim": f"{file}::{name}",
                "name": name,
                "file": file,
                "invariants": list(map(_marker, markers)),
            }


def _classes(node: ast.AST, prefix: str) -> Iterator[tuple[str, ast.ClassDef]]:
    for child in (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr)):
        if isinstance(child, ast.ClassDef):
            yield prefix + child.name, child
        is_named = isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        yield from _classes(child, f"{prefix}{getattr(child, 'name', '')}." if is_named else prefix)


def described_function(claim: str, file: str, module: Module, function: Contracted) -> Described:
    node, markers = function.node, module.markers.get(function.node, ())
    classes = _classes(module.tree, "") if "." in function.name else ()
    around = [each.name for _, each in classes if each.lineno < node.lineno <= (each.end_lineno or 0)]
    decorators = [ast.unparse(each).rpartition(".")[2] for each in node.decorator_list]
    is_outermost = is_public(node.name) or is_constructor(node.name)  # Else it may be called in mid-change.
    return {
        "claim": claim,
        "name": function.name,
        "class": around[-1] if around else "",
        "file": file,
        "first_line": first_line(node),
        "lines": (node.lineno, node.end_lineno),
        "parameters": _parameters(node.args),
        "keyword_only": [each.arg for each in node.args.kwonlyargs],
        "is_decorated": any(each not in _ONLY_BINDING for each in decorators),
        "is_classmethod": "classmethod" in decorators,
        "assumes_invariants": is_outermost,
        "keeps_invariants": is_outermost,
        **{kind: [_marker(each) for each in markers if each.kind == kind] for kind in KINDS},
    }


def _parameters(arguments: ast.arguments) -> list[Described]:
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = defaults_of(arguments)
    return [
        {
            "name": each.arg,
            "annotation": each.annotation and ast.unparse(each.annotation),
            "stars": {arguments.vararg: 1, arguments.kwarg: 2}.get(each, 0),
            "may_be_none": isinstance(default := defaults.get(each.arg), ast.Constant)
            and default.value is None,
        }
        for each in filter(None, (*positional, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg))
    ]


def _marker(marker: Marker) -> Described:
    return {
        "text": marker.text,
        "line": marker.line,
        "condition": ast.unparse(marker.condition),
        "exception": marker.exception and ast.unparse(marker.exception),
        "is_conditional": marker.is_conditional,
    }
