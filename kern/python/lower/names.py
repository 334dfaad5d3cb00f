"""Variables, globals and constants."""

import ast
import sys
from typing import cast

from kern.python import library
from kern.python.classes import mangled
from kern.python.errors import Unsupported
from kern.python.lower import built_ins, expressions, heap, objects, shapes
from kern.python.lower.context import Context, Function
from kern.python.lower.flow import Boundary, DeadEnd, Frame
from kern.python.lower.values import (
    UNBOUND,
    Either,
    Record,
    Scalar,
    Static,
    Value,
    atoms,
    children,
    descendants,
    is_changeable,
)
from kern.python.modules import Defined, Module


def scope_of(cx: Context, name: str) -> Frame | None:
    frame: Frame | None = cx.frame
    while frame and name not in frame.names:
        frame = frame.outer
    return frame


def is_free(cx: Context, name: str) -> bool:
    """Whether the project gives the name no meaning here."""
    return scope_of(cx, name) is None and not cx.frame.module.defines(name)


def variable(cx: Context, name: str, scope: Frame) -> Value:
    if scope not in cx.frames:
        cx.refuse(", a variable of a function that has returned")
    value = cx.state.variables[cx.frames.index(scope)].get(name, UNBOUND)
    kind = UnboundLocalError if scope is cx.frame else NameError
    return bound(cx, value, kind, "`{}` may be unbound")


def bound(cx: Context, value: Value, kind: type[Exception], what: str) -> Value:
    """Without the cases that are known not to hold."""
    if not isinstance(value, Either) and value is not UNBOUND:
        return value
    options = shapes.cases(cx.f, value)
    cx.raise_unless(-cx.f.either(*(guard for guard, atom in options if atom is UNBOUND)), kind, what)
    left = [(guard, atom) for guard, atom in options if atom is not UNBOUND and -guard not in cx.state.known]
    return value if len(left) == len(options) else shapes.either(cx.f, left)


def is_global(cx: Context, node: ast.expr) -> bool:
    """Whether `node` is a global name, or one in an imported module."""
    if isinstance(node, ast.Attribute):
        if not is_global(cx, node.value):
            return False
        owner = resolve(cx, node.value)
        is_model = isinstance(owner, str) and library.model_of(owner) is not None
        return not isinstance(owner, Defined) and not is_model
    return isinstance(node, ast.Name) and scope_of(cx, node.id) is None


def resolve(cx: Context, node: ast.expr) -> Defined | Module | str:
    module, root = cx.frame.module, node
    while isinstance(root, ast.Attribute):
        root = root.value
    place = dict(cx.mode.imported_up_to).get(module)
    name = cast(ast.Name, root).id
    if place and module.defines_after(name, place):
        raise Unsupported(node, f"`{name}`, which the import uses before it defines it")
    for each in ast.unparse(node).split(".") if cx.frame.owner else ():
        if mangled(cx.frame.owner, each) != each:
            raise Unsupported(node, f"`{each}`, a private name in a class")
    return module.resolve(node)


def global_value(cx: Context, node: ast.expr) -> Value:
    module = cx.frame.module
    if isinstance(node, ast.Name) and node.id == "__name__" and not module.defines(node.id):
        return shapes.text_with_code(cx.f, cx.f.apply(module, "__name__", (), cx.f.zero.sort))
    if (
        isinstance(node, ast.Name)
        and (known := cx.definitions.get((module, node.id)))
        and not cx.mode.imported_up_to
        and not node.id.startswith("__")
    ):
        return known
    made, found = len(cx.statements), _defined(cx, node)
    if isinstance(node, ast.Name) and isinstance(found, Static) and len(cx.statements) == made:
        cx.definitions[module, node.id] = found
    return found


def _defined(cx: Context, node: ast.expr) -> Value:
    module, found = cx.frame.module, resolve(cx, node)
    if isinstance(found, str):
        if found == "sys.maxsize":
            return Scalar(cx.f.integer(sys.maxsize))
        if found in built_ins.NAMES or found.startswith("primitives."):
            return Static(found)
        if kind := cx.classes.get(found):
            return Static(kind)
        found = library.model_of(found) or found
    match found:
        case Defined(home, ast.FunctionDef() as function):
            return Static(Function(home, function))
        case Defined(_, ast.ClassDef()):
            return Static(objects.class_of(cx, found))
        case Defined(home, ast.expr() as expression):
            is_own = isinstance(node, ast.Name) and home is module
            value = constant(cx, home, expression, is_table=is_own and home.only_reads(ast.unparse(node)))
            # A method of an instance could do anything, though its name is that of one that only reads.
            has_instance = any(isinstance(each, Record) for each in atoms(value))
            return constant(cx, home, expression) if has_instance else value
    raise Unsupported(node)


def constant(cx: Context, module: Module, expression: ast.expr, is_table: bool = False) -> Value:
    """A value worked out once, when its module was imported. It must not have changed since.

    If it `is_table`, no code changes the object that it makes.
    """
    limits = (*cx.mode.imported_up_to, (module, expression))
    if limits not in cx.constants:
        with (
            cx.afresh(
                in_marker=True, checks_requires=False, imported_up_to=limits, oldest_cell=next(cx.numbers)
            ),
            cx.inside(Frame(module, frozenset()), {}),
            cx.handling(Boundary(lambda _: cx.f.false)),
        ):
            cx.constants[limits] = cx.nested(lambda: heap.copy(cx, expressions.value(cx, expression)))
    body, value = cx.constants[limits]
    cx.statements += body
    if value is None:
        raise DeadEnd
    inner = [each for atom in atoms(value) for _, each in children(atom)] if is_table else [value]
    if any(is_changeable(atom) for each in inner for atom in descendants(each)):
        cx.refuse(", a global value that can be changed")
    return value
