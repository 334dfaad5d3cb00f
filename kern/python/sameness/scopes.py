"""Which names a piece of code binds, and which it takes from around it."""

import ast
from collections.abc import Iterator, Set

from kern.python.modules import bound_names
from kern.python.sameness.references import FunctionNode

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def body_of(node: FunctionNode) -> list[ast.stmt]:
    """Without its docstring."""
    if isinstance(node, ast.Lambda):
        return [ast.copy_location(ast.Return(node.body), node)]
    return without_docstring(node.body)


def without_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    return [e for e in body if not (isinstance(e, ast.Expr) and isinstance(e.value, ast.Constant))]


def all_parameters(node: FunctionNode) -> list[ast.arg]:
    given = node.args
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *filter(None, (given.vararg, given.kwarg))]


def defaults(node: FunctionNode) -> list[ast.expr]:
    return [*node.args.defaults, *filter(None, node.args.kw_defaults)]


def annotations(node: FunctionNode) -> list[ast.expr]:
    return list(
        filter(None, [*(each.annotation for each in all_parameters(node)), getattr(node, "returns", None)])
    )


def annotated(node: FunctionNode) -> list[ast.AST]:
    """Its parameters, with their annotations, and that of its result."""
    return [*all_parameters(node), *filter(None, [getattr(node, "returns", None)])]


def own_nodes(node: FunctionNode) -> Iterator[ast.AST]:
    """Those that run in its frame, or in a comprehension's."""
    pending: list[ast.AST] = list(body_of(node))
    for each in pending:
        yield each
        if isinstance(each, FunctionNode):
            pending += [*defaults(each), *getattr(each, "decorator_list", ())]
        else:
            pending += ast.iter_child_nodes(each)


def declared_global(node: FunctionNode) -> set[str]:
    return {name for each in own_nodes(node) if isinstance(each, ast.Global) for name in each.names}


def is_generator(node: FunctionNode) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(node))


def inner_names(node: FunctionNode) -> set[str]:
    declared = (e.names for e in own_nodes(node) if isinstance(e, ast.Global | ast.Nonlocal))
    return {*(each.arg for each in all_parameters(node)), *bound_names(body_of(node))}.difference(*declared)


def with_locals(node: ast.AST, local: Set[str]) -> Iterator[tuple[ast.AST, Set[str]]]:
    """Each node in it, with the names that are sure to be local there. A class's body binds none for sure."""
    yield node, local
    inner, first = local, None
    if isinstance(node, FunctionNode):
        inner = (local - declared_global(node)) | inner_names(node)
    elif isinstance(node, Comprehension):
        inner, first = {*local, *bound_names([each.target for each in node.generators])}, node.generators[0]
    elif isinstance(node, ast.ClassDef):  # Its own names, and those that it declares global, hide the others.
        inner = set()
    body = getattr(node, "body", None)
    for child in ast.iter_child_nodes(node):
        if child is first:
            yield from with_locals(first.iter, local)
            for each in (first.target, *first.ifs):
                yield from with_locals(each, inner)
        else:
            is_inside = first or child is body or (isinstance(body, list) and child in body)
            yield from with_locals(child, inner if is_inside else local)


def free_names(node: FunctionNode) -> list[str]:
    """That its body takes from around it, in the order of their first use."""
    own, found = inner_names(node) | declared_global(node), list[str]()
    for statement in body_of(node):
        for each, local in with_locals(statement, own):
            names = [each.id] if isinstance(each, ast.Name) else getattr(each, "names", ())
            found += [name for name in names if isinstance(name, str) and name not in local]
    return list(dict.fromkeys(found))
