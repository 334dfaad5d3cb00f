"""What `raises` markers name and what code raises, in terms that two revisions can share."""

import ast
from contextlib import suppress

from kern.gate.inventory import Function
from kern.project.definitions import Definitions
from kern.python.classes import exception_type
from kern.python.errors import Unsupported
from kern.python.modules import Defined, Module


def lineage(module: Module, exception: ast.expr) -> list[str]:
    """The names of the class and of all that it is known to derive from."""
    with suppress(Unsupported, RecursionError):
        found = module.resolve(exception)
        if kind := exception_type(found):
            return [f"{each.__module__}.{each.__name__}" for each in kind.__mro__]
        match found:
            case Defined(home, ast.ClassDef(name, bases, decorator_list=[])):
                return [name, *(each for base in bases for each in lineage(home, base))]
            case str():
                return [found]
    return []


def _types(function: Function) -> list[ast.expr]:
    return [ast.Name(each) for each in function.name.split(".")[:-1]]


def code_of(function: Function, definitions: Definitions) -> tuple[str, str]:
    """Equal in two revisions if the function and all that it may run are."""
    node = function.node
    body = node.body[ast.get_docstring(node) is not None :]
    own = " ".join(map(ast.dump, [node.args, *node.decorator_list, *body]))
    return own, definitions.meaning(function.file, [node], _types(function))


def raised_explicitly(function: Function, definitions: Definitions) -> set[str]:
    """The last names of the classes in the `raise` statements that it may run, and of their project bases."""
    reached = [each.node for each in definitions.reached(function.file, [function.node], _types(function))]
    code = [function.node, *(each for each in reached if not isinstance(each, ast.ClassDef))]
    classes = {each.name: each for each in reached if isinstance(each, ast.ClassDef)}
    code += [m for each in classes.values() for m in each.body if getattr(m, "name", "").endswith("__")]
    pending = [
        last_name(n.exc) for each in code for n in ast.walk(each) if isinstance(n, ast.Raise) and n.exc
    ]
    found: set[str] = set()
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            bases = map(last_name, classes[name].bases if name in classes else ())
            pending += [each for each in bases if each in classes]
    return found


def last_name(exception: ast.expr) -> str:
    return ast.unparse(exception.func if isinstance(exception, ast.Call) else exception).rpartition(".")[2]
