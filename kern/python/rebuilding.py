"""Building a module's functions and classes for a replay, without importing it.

Each global is built from its own definition when first used. So only code that the translator has read, and
found to have no effects, is ever run.
"""

import ast
import dataclasses
import sys
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial, wraps
from importlib import import_module
from inspect import signature
from typing import Any, NamedTuple, cast

from kern.logic.limits import MAX_NUMBER_BITS
from kern.python.classes import Attribute, Class, Classes, Method, mangled
from kern.python.contracted import defaults_of
from kern.python.errors import Unsupported
from kern.python.modules import Defined, Module, bound_names
from kern.python.summaries import dotted

_LIBRARY = {"builtins", "math", "decimal", "datetime", "calendar", "bisect", "dataclasses", "enum", "sys"}
# These take time that no count of rounds shows.
_OF_RANGES = {f"builtins.{each}" for each in ("sum", "min", "max", "sorted", "all", "any")} | {"math.prod"}
_OF_SIZES = {"math.factorial", "math.comb", "math.perm"}
_LARGEST_SIZE, _LONGEST_SEQUENCE = 20_000, 10**7


class TooCostly(BaseException):
    pass


# These say nothing about the function, unless a `raise` statement sends them.
LIMITS = (TooCostly, MemoryError, RecursionError, Unsupported)


class Silent:
    """In place of `print`, and of all that is in `logging`."""

    def __call__(self, *_: object, **__: object) -> None:
        return None

    def __getattr__(self, _: str) -> "Silent":
        return self


def _hook(name: str, *arguments: ast.expr) -> ast.Call:
    """Hooks are named by keywords, so that no name in the source can clash with them."""
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


class _Instrumented(ast.NodeTransformer):
    def __init__(self, module: Module, tree: ast.AST) -> None:
        self._module = module
        parts = list(ast.walk(tree))
        self._locals = {*bound_names(parts), *(each.arg for each in parts if isinstance(each, ast.arg))}

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        self.generic_visit(node)
        node.exc = node.exc and _hook("raise", node.exc)
        return node

    def visit_While(self, node: ast.While | ast.For) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_hook("while")))
        return node

    visit_For = visit_While

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_hook("while")))
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs.insert(0, _hook("while"))
        return node

    def visit_Try(self, node: ast.Try) -> ast.AST:
        self.generic_visit(node)
        for body in filter(None, (*(each.body for each in node.handlers), node.finalbody)):
            body.insert(0, ast.Expr(_hook("except")))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.LShift | ast.Pow | ast.Mult):
            return node
        return ast.copy_location(
            _hook("if", ast.Constant(type(node.op).__name__), node.left, node.right), node
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.LShift | ast.Pow):
            node.value = _hook("elif", node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """The translator reads neither function's types."""
        self.generic_visit(node)
        name = dotted(node.func)
        if len(node.args) == 2 and name and name[0] not in self._locals:
            with suppress(Unsupported):
                if (found := self._module.resolve(node.func)) in ("typing.cast", "typing.NewType"):
                    node.args[found == "typing.NewType"] = ast.Constant(None)
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node


class _Globals(dict[str, Any]):
    def __init__(self, builder: "Builder", module: Module) -> None:
        hooks = {"raise": builder.note_raise, "while": builder.count_round, "except": builder.check_caught}
        super().__init__(hooks | {"if": _operate, "elif": _affordable, "__name__": "builtins"})
        self._builder, self._module = builder, module

    def __missing__(self, name: str) -> Any:
        self[name] = self._builder.build(self._module.look_up(name, self._module.tree))
        return self[name]


class _Namespace:
    def __init__(self, look_up: Callable[[str], Any]) -> None:
        self.__dict__["raise"] = look_up

    def __getattr__(self, name: str) -> Any:
        return self.__dict__["raise"](name)


class _Lazy:
    """A class's attribute, which is worked out only if it is used."""

    def __init__(self, make: Callable[[], object]) -> None:
        self._make = make

    def __get__(self, *_: object) -> object:
        return self._make()


class Builder:
    def __init__(
        self, classes: Classes, on_call: Callable[[Module, ast.FunctionDef, dict[str, object]], None]
    ) -> None:
        """`on_call` is told of each call of one of the project's functions, before it runs."""
        self.rounds_left = 0
        self.raised: list[BaseException] = []  # By a `raise` statement.
        self.classes: dict[type, Class] = {}
        self.at_import = 0  # How many constants are being worked out.
        self._classes, self._on_call = classes, on_call
        self._globals: dict[Module, _Globals] = {}
        self._built: dict[Defined, Any] = {}

    def note_raise(self, exception: Any) -> Any:
        self.raised.append(made := exception() if isinstance(exception, type) else exception)
        return made

    def count_round(self) -> bool:
        self.rounds_left -= 1
        if self.rounds_left < 0:
            raise TooCostly
        return True

    def is_giving_up(self, problem: BaseException | None) -> bool:
        """Whether it says nothing about the function."""
        is_limit = isinstance(problem, LIMITS)
        return is_limit and not any(each is problem for each in self.raised)

    def check_caught(self) -> None:
        if self.is_giving_up(sys.exception()):
            raise TooCostly

    def _names(self, module: Module) -> _Globals:
        if module not in self._globals:
            self._globals[module] = _Globals(self, module)
        return self._globals[module]

    def _compile(self, module: Module, tree: ast.Expression | ast.Module) -> Any:
        tree = ast.fix_missing_locations(_Instrumented(module, tree).visit(deepcopy(tree)))
        mode = "eval" if isinstance(tree, ast.Expression) else "exec"
        return compile(tree, str(id(module)), mode, dont_inherit=True, optimize=0)

    def evaluate(self, module: Module, expression: ast.expr) -> Any:
        self.at_import += 1
        try:
            return eval(self._compile(module, ast.Expression(expression)), self._names(module))
        finally:
            self.at_import -= 1

    def build(self, found: Defined | Module | str) -> Any:
        if isinstance(found, Module):
            return _Namespace(self._names(found).__getitem__)
        if isinstance(found, str):
            return _outside(found)
        if found not in self._built:
            module, node = found
            if isinstance(node, ast.FunctionDef):
                defined: dict[str, Any] = {}
                exec(self._compile(module, ast.Module([_bare(node)], [])), self._names(module), defined)
                self._built[found] = self._checked(module, None, node, defined[node.name])
            elif kind := self._classes.get(found):
                self._built[found] = self._class(kind)
                self.classes[self._built[found]] = kind
            else:
                self._built[found] = self.evaluate(module, cast(ast.expr, node))
        return self._built[found]

    def type_of(self, kind: Class) -> Any:
        return self.build(kind.definition) if kind.definition else kind.built_in

    def _checked(
        self, module: Module, owner: Class | None, node: ast.FunctionDef, run: Callable[..., object]
    ) -> Callable[..., object]:
        """A default is worked out only if a call leaves it out, as the translator does."""
        defaults, parameters = defaults_of(node.args), signature(run)
        stored = {
            mangled(owner, each.arg): each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)
        }

        @wraps(run)
        def checked(*args: object, **named: object) -> object:
            call = parameters.bind_partial(*args, **named)
            for name, default in defaults.items():
                if mangled(owner, name) not in call.arguments:
                    call.arguments[mangled(owner, name)] = self.evaluate(module, default)
            given = {own: call.arguments[name] for name, own in stored.items() if name in call.arguments}
            self._on_call(module, node, given)
            return run(*call.args, **call.kwargs)

        return checked

    def _class(self, kind: Class) -> type:
        """Its methods are compiled in a class statement, for `super` and private names."""
        if kind.is_pydantic:  # Only pydantic itself can say what it does. The search runs that.
            raise TooCostly
        module, made = kind.module, list[Callable[..., object]]()

        def given(make: Callable[..., object], *arguments: ast.expr) -> ast.expr:
            made.append(make)
            return ast.Call(
                ast.Subscript(ast.Name("class", ast.Load()), ast.Constant(len(made) - 1), ast.Load()),
                list(arguments),
                [],
            )

        def assigned(name: str, make: Callable[[], object]) -> ast.stmt:
            return ast.Assign([ast.Name(name, ast.Store())], given(make))

        body: list[ast.stmt] = [
            assigned(n, partial(self.evaluate, module, v)) for n, v in kind.values.items()
        ]
        for name, each in kind.fields.items():
            if each.owner is kind and kind.style in ("dataclass", "named tuple"):
                default = each.default and given(
                    partial(self._default, module, each.default, each.is_made_afresh)
                )
                body.append(ast.AnnAssign(ast.Name(name, ast.Store()), ast.Constant(None), default, 1))
        for name, member in kind.members.items():
            if isinstance(member, Attribute):
                body.append(assigned(name, partial(_Lazy, partial(self.evaluate, module, member.value))))
            elif isinstance(member, Method):
                method = _bare(member.node)
                method.decorator_list = [given(partial(partial, self._method, member))]
                body.append(method)
                if setter := kind.setters.get(name):
                    (method := _bare(setter)).decorator_list = [
                        ast.Attribute(ast.Name(name, ast.Load()), "setter", ast.Load()),
                        given(partial(partial, self._checked, module, kind, setter)),
                    ]
                    body.append(method)
        bases = [given(partial(lambda e: e, each)) for each in self._bases(kind)]
        statement = ast.ClassDef(kind.name, bases, [], body or [ast.Pass()], [])
        names, defined = self._names(module), dict[str, Any]()
        outer, names["class"] = names.get("class"), made
        try:
            exec(self._compile(module, ast.Module([statement], [])), names, defined)
        finally:
            names["class"] = outer
        built: type = defined[kind.name]
        return dataclasses.dataclass(built, **kind.options) if kind.is_generated else built

    def _bases(self, kind: Class) -> list[object]:
        if kind.base:
            return [self.type_of(kind.base)]
        if kind.style == "enum" and kind.definition and isinstance(kind.definition.node, ast.ClassDef):
            return [self.evaluate(kind.module, each) for each in kind.definition.node.bases]
        return [NamedTuple] if kind.style == "named tuple" else []

    def _default(self, module: Module, default: ast.expr, is_made_afresh: bool) -> object:
        make = partial(self.evaluate, module, default)
        return dataclasses.field(default_factory=make) if is_made_afresh else make()

    def _method(self, method: Method, run: Callable[..., object]) -> object:
        checked = self._checked(method.owner.module, method.owner, method.node, run)
        wrap = {"property": property, "staticmethod": staticmethod, "classmethod": classmethod}.get(
            method.style
        )
        return wrap(checked) if wrap else checked


def _bare(node: ast.FunctionDef) -> ast.FunctionDef:
    plain = deepcopy(node)
    plain.decorator_list, plain.args.defaults = [], []
    plain.args.kw_defaults = [None] * len(node.args.kwonlyargs)
    return plain


def _outside(name: str) -> Any:
    top, _, rest = name.partition(".")
    if not rest:
        return _Namespace(lambda member: _outside(f"{top}.{member}"))
    if top == "logging" or name == "builtins.print":
        return (lambda *_: Silent()) if rest == "getLogger" else Silent()
    if name in ("typing.cast", "typing.NewType"):
        return (lambda _, value: value) if rest == "cast" else (lambda *_: lambda value: value)
    if top not in _LIBRARY:
        raise TooCostly
    found = getattr(import_module(top), rest)
    return (
        partial(_bounded, name, found)
        if name in _OF_RANGES | _OF_SIZES | {"builtins.pow", "builtins.round"}
        else found
    )


def _bounded(name: str, function: Callable[..., object], *arguments: Any, **named: Any) -> object:
    for each in arguments[name in ("builtins.pow", "builtins.round") : 2 if len(arguments) < 3 else 0]:
        is_large = isinstance(each, int) and abs(each) > _LARGEST_SIZE and name not in _OF_RANGES
        if is_large or (isinstance(each, range) and each[_LONGEST_SEQUENCE:]):
            raise TooCostly
    return function(*arguments, **named)


def _affordable(count: object) -> object:
    if isinstance(count, int) and count > MAX_NUMBER_BITS:
        raise TooCostly
    return count


def _operate(operator: str, left: Any, right: Any) -> object:
    if operator == "LShift":
        return left << _affordable(right)
    if operator == "Pow":
        if isinstance(left, int) and isinstance(right, int) and abs(left) > 1:
            _affordable(left.bit_length() * right)
        return left**right
    for sequence, count in ((left, right), (right, left)):
        if (
            isinstance(sequence, list | tuple | str)
            and isinstance(count, int)
            and len(sequence) * count > _LONGEST_SEQUENCE
        ):
            raise TooCostly
    if isinstance(left, int) and isinstance(right, int):
        _affordable((left.bit_length() + right.bit_length()) // 8)
    return left * right
