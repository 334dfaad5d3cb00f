"""What the globals of one revision stand for, as values that are equal where the other's must correspond."""

import ast
import builtins
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from decimal import Context, Decimal
from functools import reduce
from importlib import import_module
from math import e, inf, pi, tau
from typing import NamedTuple

from kern.il.graphs import Value, value
from kern.python.classes import exception_type
from kern.python.errors import Unsupported
from kern.python.modules import Defined, Module, bound_names
from kern.python.sameness import operations
from kern.python.sameness.operations import ANY, literal, outside, types

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
IsLocal = Callable[[str], bool]
# Nothing rebinds the names in these, as it may `sys.stdout`.
_UNCHANGING = {
    *(
        "abc",
        "bisect",
        "calendar",
        "cmath",
        "collections",
        "copy",
        "dataclasses",
        "datetime",
        "decimal",
        "enum",
    ),
    *("fractions", "functools", "heapq", "itertools", "json", "logging", "math", "operator", "pathlib", "re"),
    *("statistics", "string", "typing"),
}
_NUMBERS = {"math.pi": pi, "math.e": e, "math.tau": tau, "math.inf": inf}
# Their arguments are more than a text.
_NOT_PLAIN = (StopIteration, StopAsyncIteration, UnicodeError, BaseExceptionGroup)


class Function(NamedTuple):
    module: Module
    node: FunctionNode
    owner: ast.ClassDef | None = None  # The class that it is written in.
    # Of an inner function: the variables that it takes from around it, and which of them are cells.
    captured: tuple[tuple[str, bool], ...] = ()
    is_inner: bool = False
    is_called_by_position: bool = False


class Variable(NamedTuple):
    """A global that is more than its text: an object that can change, a class, or a name that is rebound."""

    module: Module
    name: str
    node: ast.AST | None  # Its definition, unless it may be rebound.


Meaning = Function | Variable | Module | str
Definitions = dict[Value, Function | Variable]


def meaning_of(module: Module, name: str, use: ast.AST) -> Meaning:
    try:
        found = module.look_up(name, use)
    except Unsupported:
        return Variable(module, name, None)
    if not isinstance(found, Defined):
        is_own = name.startswith("__") and not module.defines(name)  # As `__name__` is.
        return Variable(module, name, None) if is_own else found
    home, node = found
    if isinstance(node, ast.FunctionDef) and not node.decorator_list:
        return Function(home, node)
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return Variable(home, node.name, node)
    statement = next(each for each in home.tree.body if getattr(each, "value", None) is node)
    [target] = getattr(statement, "targets", None) or [statement.target]  # type: ignore[attr-defined]
    return Variable(home, target.id, node)


def resolved(module: Module, node: ast.expr, is_local: IsLocal, is_called: bool = False) -> Meaning | None:
    """Of a global name or of a module's attribute. None for any other expression."""
    match node:
        case ast.Name(name) if not is_local(name):
            return meaning_of(module, name, node)
        case ast.Attribute(inner, name):
            match resolved(module, inner, is_local):
                case Module() as owner:
                    return meaning_of(owner, name, node)
                case str(owner) if is_called or _is_unchanging(f"{owner}.{name}"):
                    with suppress(Unsupported):
                        return str(module.resolve(node))
    return None


def _is_unchanging(name: str) -> bool:
    package, *parts = name.split(".")
    with suppress(AttributeError):
        return package in _UNCHANGING and reduce(getattr, parts, import_module(package)) is not None
    return False


def constant(module: Module, node: ast.expr, is_local: IsLocal, is_read: bool = False) -> Value | None:
    """Its value, if that never changes. If it `is_read` and no more, it may be a list, a set or a dict."""

    def made(op: str, kind: str, parts: list[ast.expr | None] | list[ast.expr]) -> Value | None:
        found = [constant(module, part, is_local) if part else None for part in parts]
        return value(op, types(kind), *filter(None, found)) if all(found) else None

    def folded(op: Hashable, *parts: ast.expr) -> Value | None:
        operands = made("tuple", "tuple", list(parts))
        found = operands and operations.meaning(op, operands.args)
        return found if isinstance(found, Value) else None

    match node:
        case ast.Constant(plain):
            return literal(plain)
        case ast.Tuple(parts):
            return made("tuple", "tuple", parts)
        case ast.List(parts) | ast.Set(parts) if is_read:
            kind = type(node).__name__.lower()
            return made(f"{kind} table", kind, parts)
        case ast.Dict(keys, items) if is_read:
            return made(
                "dict table", "dict", [each for pair in zip(keys, items, strict=True) for each in pair]
            )
        case ast.UnaryOp(ast.USub(), operand):
            return folded("USub", operand)
        case ast.BinOp(left, op, right):
            return folded(type(op).__name__, left, right)
        case ast.Call(function, [ast.Constant(str() | int() as spelt)], []) if (
            resolved(module, function, is_local) == "decimal.Decimal"
        ):
            is_number = Decimal(spelt, Context(traps=[])).is_finite()
            return value("Decimal", ANY, literal(spelt)) if is_number else None
    match resolved(module, node, is_local):
        case str(name) if name in _NUMBERS:
            return literal(_NUMBERS[name])
        case Variable(home, name, ast.expr() as definition):
            used = (each.id for each in ast.walk(definition) if isinstance(each, ast.Name))
            if not any(home.defines_after(each, definition) for each in used):
                return constant(home, definition, is_global, home.only_reads(name))
    return None


def is_global(_: str) -> bool:
    """For `IsLocal`, where no name is."""
    return False


def is_on_self(function: Function) -> bool:
    """Whether it is a method that is given an instance, as `self`."""
    first = [each.arg for each in (*function.node.args.posonlyargs, *function.node.args.args)][:1]
    is_static = any(
        "static" in ast.unparse(e) or "class" in ast.unparse(e)
        for e in getattr(function.node, "decorator_list", ())
    )
    return first == ["self"] and function.owner is not None and not function.is_inner and not is_static


def is_logger(found: Meaning | None) -> bool:
    match found:
        case Variable(module, _, ast.Call(function)):
            return resolved(module, function, is_global) == "logging.getLogger"
    return found == "logging"


def is_plain_exception(found: Meaning | None) -> bool:
    """Whether it is a class of exceptions that does nothing with its argument but keep it."""
    match found:
        case Variable(module, _, ast.ClassDef(_, [base], [], body, [])):
            is_empty = all(isinstance(getattr(each, "value", each), ast.Pass | ast.Constant) for each in body)
            return is_empty and is_plain_exception(resolved(module, base, is_global))
    kind = exception_type(found) if str(found).startswith("builtins.") else None
    return kind is not None and issubclass(kind, Exception) and not issubclass(kind, _NOT_PLAIN)


class Revision:
    """One side of a comparison."""

    def __init__(
        self,
        entry: Function,
        key_of: Callable[[Module], str],
        others: Sequence[Module],
        renamed: tuple[str, str] | None = None,
    ) -> None:
        """Two modules, one of each revision, correspond if their keys are equal.

        One variable of the entry's module may have been `renamed`.
        """
        self.entry, self.key_of, self.renamed = entry, key_of, renamed
        self.others = others  # The modules of the other revision from which all its code is reached.

    def own_method(self, module: Module, owner: ast.ClassDef, name: str) -> Function | None:
        """A plain private method that the other revision never spells, and this one only calls on `self`."""
        defined = [each for each in owner.body if getattr(each, "name", "") == name]
        word, is_private = rf"\b{name}\b", name.isascii() and name.startswith("_") and not name.endswith("__")
        match defined:
            case [ast.FunctionDef(decorator_list=[]) as node] if is_private and not self._is_spelt_elsewhere(
                word
            ):
                is_only_called = module.occurrences(word) == 1 + module.occurrences(rf"\bself\.{name}\(")
                return Function(module, node, owner) if is_only_called else None
        return None

    def _is_spelt_elsewhere(self, pattern: str) -> bool:
        return any(each.occurrences(pattern) for each in self.others)

    def value_of(self, found: Meaning, use: ast.AST, used: Definitions, is_called: bool = False) -> Value:
        """A function goes by its name alone, since it may move. The one being compared may be renamed too."""
        match found:
            case str():
                return outside(found)
            case Function(node=node):
                name = "" if is_called and node is self.entry.node else getattr(node, "name", "")
                made = value(("function", name), ANY)
            case Variable(module, name):
                if self.renamed and (module, name) == (self.entry.module, self.renamed[0]):
                    name = self.renamed[1]
                made = value(("variable", self.key_of(module), name), ANY)
            case _:
                raise Unsupported(use, f"`{ast.unparse(use)}`, a module that is used as a value")
        if used.setdefault(made, found)[:2] != found[:2]:
            raise Unsupported(use, f"`{ast.unparse(use)}`, one of two functions of that name")
        return made


def imported(module: Module, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> Meaning:
    """What an import binds, wherever it stands. Raises `Unsupported`."""
    source = module.imported(statement, alias, statement)
    if isinstance(source, Defined):
        raise Unsupported(statement)
    if isinstance(statement, ast.Import):
        return source
    return f"{source}.{alias.name}" if isinstance(source, str) else meaning_of(source, alias.name, statement)


def renamed_variable(old: Module, new: Module) -> tuple[str, str] | None:
    """If just one is gone, and just one is new. Two claims could pair more in different ways."""

    def lost(own: Module, other: Module) -> set[str]:
        assigned = bound_names(
            [each for each in own.tree.body if isinstance(each, ast.Assign | ast.AnnAssign)]
        )
        return {each for each in assigned if not other.defines(each) and not hasattr(builtins, each)}

    gone, come = lost(old, new), lost(new, old)
    return (gone.pop(), come.pop()) if len(gone) == len(come) == 1 else None
