"""Running a translated function in CPython, which alone decides that a counterexample is one.

The module is not imported. Each global is built from its own definition when first used, so only code
that the translator has read, and found to have no effects, is ever run.
"""

import ast
import builtins
import dataclasses
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial, wraps
from inspect import signature
from traceback import walk_tb
from typing import Any, NamedTuple

from kern.pysource.annotations import dataclass_fields
from kern.pysource.errors import Unsupported
from kern.pysource.markers import Marker
from kern.pysource.modules import Defined, Module


class Failure(NamedTuple):
    what: str
    line: int
    returned: tuple[object, ...] = ()  # The result, if there was one.
    condition: str | None = None  # The `ensures` that it breaks.
    is_observable: bool = True  # Whether a plain call shows it.


class _Stop(BaseException):
    """An explicit `raise`, or the end of the rounds allowed. Neither is a failure."""


class _BrokenRequires(Exception):
    pass


class _Instrumented(ast.NodeTransformer):
    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        args = node.exc.args if isinstance(node.exc, ast.Call) else []
        return ast.copy_location(ast.Expr(ast.Call(ast.Name("raise", ast.Load()), args, [])), node)

    def visit_While(self, node: ast.While | ast.For) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(ast.Call(ast.Name("while", ast.Load()), [], [])))
        return node

    visit_For = visit_While

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs.insert(0, ast.Call(ast.Name("while", ast.Load()), [], []))
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node


class _Globals(dict[str, Any]):
    def __init__(self, replay: "Replay", module: Module) -> None:
        # Keywords, so that no name in the source can clash with them.
        super().__init__({"raise": replay.stop, "while": replay.count_round})
        self._replay = replay
        self._module = module

    def __missing__(self, name: str) -> Any:
        self[name] = self._replay.build(self._module.look_up(name, self._module.tree))
        return self[name]


class _Namespace:
    def __init__(self, names: _Globals) -> None:
        self.__dict__["raise"] = names

    def __getattr__(self, name: str) -> Any:
        return self.__dict__["raise"][name]


class Replay:
    def __init__(self) -> None:
        self.rounds_left = 0
        self._globals: dict[Module, _Globals] = {}
        self._built: dict[Defined, Any] = {}
        self._conditions: dict[ast.expr, Callable[..., object]] = {}

    def stop(self, *_: object) -> None:
        raise _Stop

    def count_round(self) -> bool:
        self.rounds_left -= 1
        if self.rounds_left < 0:
            raise _Stop
        return True

    def failure(self, function: Defined, arguments: Mapping[str, object], rounds: int) -> Failure | None:
        """How the call goes wrong, if its arguments are allowed and it does within `rounds` of its loops."""
        module, node = function
        markers = module.markers.get(node, []) if isinstance(node, ast.FunctionDef) else []
        self.rounds_left = rounds
        try:
            if not all(self._holds(module, each, arguments) for each in markers if each.kind == "requires"):
                return None
        except (_Stop, Exception):
            return None
        returned: tuple[object, ...] = ()
        try:
            run = self.build(function).__wrapped__
            positional = (
                [each.arg for each in node.args.posonlyargs] if isinstance(node, ast.FunctionDef) else []
            )
            named = {name: value for name, value in arguments.items() if name not in positional}
            returned = (run(*(arguments[name] for name in positional), **named),)
            for marker in (each for each in markers if each.kind == "ensures"):
                if not self._holds(module, marker, {**arguments, "result": returned[0]}):
                    return Failure(f"ensures {marker.text} fails", marker.line, returned, marker.text)
        except (_Stop, MemoryError, RecursionError, Unsupported):
            return None
        except Exception as problem:
            is_requires = isinstance(problem, _BrokenRequires)
            what = str(problem) if is_requires else f"it raises {problem!r}"
            if returned:
                return Failure(f"ensures {marker.text} fails, as {what}", marker.line, returned, marker.text)
            return Failure(what, _line(problem, str(id(module))), is_observable=not is_requires)
        return None

    def _holds(self, module: Module, marker: Marker, known: Mapping[str, object]) -> bool:
        if marker.condition not in self._conditions:
            names = ast.arguments([], [ast.arg(name) for name in known], None, [], [], None, [])
            self._conditions[marker.condition] = self._evaluate(module, ast.Lambda(names, marker.condition))
        return bool(self._conditions[marker.condition](**known))

    def _names(self, module: Module) -> _Globals:
        if module not in self._globals:
            self._globals[module] = _Globals(self, module)
        return self._globals[module]

    def _compile(self, module: Module, tree: ast.Expression | ast.Module) -> Any:
        tree = ast.fix_missing_locations(_Instrumented().visit(deepcopy(tree)))
        mode = "eval" if isinstance(tree, ast.Expression) else "exec"
        return compile(tree, str(id(module)), mode, dont_inherit=True, optimize=0)

    def _evaluate(self, module: Module, expression: ast.expr) -> Any:
        return eval(self._compile(module, ast.Expression(expression)), self._names(module))

    def build(self, found: Defined | Module | str) -> Any:
        if isinstance(found, Module):
            return _Namespace(self._names(found))
        if isinstance(found, str):
            return getattr(builtins, found.removeprefix("builtins."))
        if found not in self._built:
            module, node = found
            if isinstance(node, ast.FunctionDef):
                self._built[found] = self._function(module, node)
            elif isinstance(node, ast.ClassDef):
                fields = [
                    (
                        name,
                        object,
                        dataclasses.field(default_factory=partial(self._evaluate, module, each.value)),
                    )
                    if each.value
                    else (name, object)
                    for name, each in dataclass_fields(found).items()
                ]
                self._built[found] = dataclasses.make_dataclass(node.name, fields)
            else:
                self._built[found] = self._evaluate(module, node)
        return self._built[found]

    def _function(self, module: Module, node: ast.FunctionDef) -> Callable[..., object]:
        plain = deepcopy(node)
        plain.returns = None
        # A default is worked out only if a call leaves it out, as the translator does.
        defaults = dict(
            zip(
                [a.arg for a in (*node.args.posonlyargs, *node.args.args)][::-1],
                node.args.defaults[::-1],
                strict=False,
            )
        )
        defaults |= {a.arg: d for a, d in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True) if d}
        plain.args.defaults, plain.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
        defined: dict[str, Any] = {}
        exec(self._compile(module, ast.Module([plain], [])), self._names(module), defined)
        run = defined[node.name]

        @wraps(run)
        def checked(*args: object, **named: object) -> object:
            call = signature(run).bind_partial(*args, **named)
            call.arguments.update(
                {
                    name: self._evaluate(module, d)
                    for name, d in defaults.items()
                    if name not in call.arguments
                }
            )
            for marker in module.markers.get(node, ()):
                known = {name: call.arguments[name] for name in call.signature.parameters}
                if marker.kind == "requires" and not self._holds(module, marker, known):
                    raise _BrokenRequires(f"it calls {node.name} against requires {marker.text}")
            return run(*call.args, **call.kwargs)

        return checked


def _line(problem: Exception, file: str) -> int:
    """The innermost line of the traceback that is in the contract's own file."""
    return [line for frame, line in walk_tb(problem.__traceback__) if frame.f_code.co_filename == file][-1]
