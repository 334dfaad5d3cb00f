"""Running a translated function in CPython, which alone decides that a counterexample is one.

The module is not imported. Each global is built from its own definition when first used, so only code
that the translator has read, and found to have no effects, is ever run.
"""

import ast
import builtins
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial, wraps
from inspect import currentframe, signature
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any, NamedTuple

from kern.logic.limits import MAX_NUMBER_BITS
from kern.python.annotations import dataclass_fields
from kern.python.conditions import without_old
from kern.python.contracted import defaults_of
from kern.python.errors import Unsupported
from kern.python.exceptions import ancestry, base_of, declared_class
from kern.python.markers import Marker
from kern.python.modules import Defined, Module
from kern.python.rulings import BROKEN, ERROR, FALSE, INCOMPLETE, TRUE, Promises, Ruling, objection


class Failure(NamedTuple):
    what: str
    line: int
    returned: tuple[object, ...] = ()  # The result, if there was one.
    condition: str | None = None  # The `ensures` that it breaks.
    is_observable: bool = True  # Whether a plain call shows it.
    raised: type[BaseException] | None = None  # What the call itself raises.
    allowed: tuple[str, ...] = ()  # The classes that this call may raise, as the markers spell them.
    must_raise: bool = False
    is_gap: bool = False  # It shows that the contract is incomplete, not that the code is wrong.


class _Raised(BaseException):
    """An explicit `raise`. Its class is wrapped, so that `raise MemoryError` does not end the replay."""

    def __init__(self, kind: type[BaseException]) -> None:
        self.kind = kind


class _TooCostly(BaseException):
    pass


# These say nothing about the function.
_GIVING_UP = (_TooCostly, MemoryError, RecursionError, Unsupported)


class _Instrumented(ast.NodeTransformer):
    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        self.generic_visit(node)
        call = (
            node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc or ast.Constant(None), [], [])
        )
        args = [call.func, *call.args]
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

    def visit_BinOp(self, node: ast.BinOp | ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.LShift):
            if isinstance(node, ast.BinOp):
                node.right = ast.Call(ast.Name("if", ast.Load()), [node.right], [])
            else:
                node.value = ast.Call(ast.Name("if", ast.Load()), [node.value], [])
        return node

    visit_AugAssign = visit_BinOp

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node


class _Globals(dict[str, Any]):
    def __init__(self, replay: "Replay", module: Module) -> None:
        # Keywords, so that no name in the source can clash with them.
        super().__init__({"raise": replay.stop, "while": replay.count_round, "if": _affordable_count})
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
        self._promises = Promises[Marker]((), ())
        self._checks_requires = True
        self._globals: dict[Module, _Globals] = {}
        self._built: dict[Defined, Any] = {}
        self._conditions: dict[ast.expr, Callable[..., object]] = {}

    def stop(self, kind: type[BaseException], *_: object) -> None:
        raise _Raised(kind)

    def count_round(self) -> bool:
        self.rounds_left -= 1
        if self.rounds_left < 0:
            raise _TooCostly
        return True

    def failure(self, function: Defined, arguments: Mapping[str, object], rounds: int) -> Failure | None:
        """How the call goes wrong, if its arguments are allowed and it does within `rounds` of its loops."""
        module, node = function
        if not isinstance(node, ast.FunctionDef):
            return None
        self.rounds_left, self._tested = rounds, (module, node)
        self._promises = promises = Promises(*(_markers(module, node, k) for k in ("raises", "ensures")))
        with suppress(*_GIVING_UP):
            if self._objection(module, node, arguments):
                return None
            if gap := promises.enter(partial(self._truth, module, arguments)):
                return Failure(gap.reason, gap.line, is_gap=True)
            ruling, failure = self._call(module, node, arguments)
            if ruling.ending in (BROKEN, INCOMPLETE) and ruling is not promises.misuse:
                allowed = (ast.unparse(each.exception) for each in promises.allowing if each.exception)
                return failure._replace(
                    allowed=tuple(dict.fromkeys(allowed)),
                    must_raise=bool(promises.demanding),
                    is_gap=ruling.ending == INCOMPLETE,
                )
        return promises.misuse and Failure(promises.misuse.reason, promises.misuse.line, is_observable=False)

    def _call(
        self, module: Module, node: ast.FunctionDef, arguments: Mapping[str, object]
    ) -> tuple[Ruling, Failure]:
        """The ruling, and what a test would need to show it."""
        run = self.build(Defined(module, node)).__wrapped__
        positional = [each.arg for each in node.args.posonlyargs]
        named = {name: value for name, value in arguments.items() if name not in positional}
        try:
            result = run(*(arguments[name] for name in positional), **named)
        except _GIVING_UP:
            raise
        except (_Raised, Exception) as problem:
            return self._raised(module, problem)
        ruling = self._promises.returned(partial(self._truth, module, {**arguments, "result": result}))
        broken = (each.text for each in _markers(module, node, "ensures") if each.line == ruling.line)
        return ruling, Failure(ruling.reason, ruling.line, (result,), next(broken, None))

    def _raised(self, module: Module, problem: BaseException) -> tuple[Ruling, Failure]:
        kind = problem.kind if isinstance(problem, _Raised) else type(problem)
        classes = ancestry(next((found for found, built in self._built.items() if built is kind), kind))

        def is_named_by(marker: Marker) -> bool:
            return marker.exception is not None and declared_class(module, marker.exception) in classes

        line = self._line(reversed(list(walk_tb(problem.__traceback__))))
        ruling = self._promises.raised(kind, _shown(problem), line, isinstance(problem, _Raised), is_named_by)
        cause = f"{misuse.reason}, and " if (misuse := self._promises.misuse) else ""
        return ruling, Failure(cause + ruling.reason, ruling.line, raised=kind)

    def _line(self, frames: Iterable[tuple[FrameType, int]]) -> int:
        """The first of these lines that is in the contract's own file."""
        module, node = self._tested
        return next((n for frame, n in frames if frame.f_code.co_filename == str(id(module))), node.lineno)

    @contextmanager
    def _ignoring_requires(self) -> Iterator[None]:
        """In a marker or a constant, a broken `requires` is no fault of the function's."""
        outer, self._checks_requires = self._checks_requires, False
        try:
            yield
        finally:
            self._checks_requires = outer

    def _objection(self, module: Module, node: ast.FunctionDef, known: Mapping[str, object]) -> Ruling | None:
        return objection(_markers(module, node, "requires"), partial(self._truth, module, known))

    def _truth(self, module: Module, known: Mapping[str, object], marker: Marker) -> Ruling:
        if marker.condition not in self._conditions:
            names = ast.arguments([], [ast.arg(name) for name in known], None, [], [], None, [])
            body = without_old(marker.condition) if marker.kind == "ensures" else marker.condition
            self._conditions[marker.condition] = self._evaluate(module, ast.Lambda(names, body))
        try:
            with self._ignoring_requires():
                return Ruling(TRUE if self._conditions[marker.condition](**known) else FALSE)
        except _GIVING_UP:
            raise
        except (_Raised, Exception) as problem:
            return Ruling(ERROR, _shown(problem))

    def _names(self, module: Module) -> _Globals:
        if module not in self._globals:
            self._globals[module] = _Globals(self, module)
        return self._globals[module]

    def _compile(self, module: Module, tree: ast.Expression | ast.Module) -> Any:
        tree = ast.fix_missing_locations(_Instrumented().visit(deepcopy(tree)))
        mode = "eval" if isinstance(tree, ast.Expression) else "exec"
        return compile(tree, str(id(module)), mode, dont_inherit=True, optimize=0)

    def _evaluate(self, module: Module, expression: ast.expr) -> Any:
        with self._ignoring_requires():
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
            elif isinstance(node, ast.ClassDef) and (base := base_of(found)):
                parent = self.build(base) if isinstance(base, Defined) else base
                self._built[found] = type(node.name, (parent,), {})
            elif isinstance(node, ast.ClassDef):
                fields = [
                    (name, object, self._field(module, each.value))
                    for name, each in dataclass_fields(found).items()
                ]
                self._built[found] = dataclasses.make_dataclass(node.name, fields)
            else:
                self._built[found] = self._evaluate(module, node)
        return self._built[found]

    def _field(self, module: Module, default: ast.expr | None) -> Any:
        if default is None:
            return dataclasses.field()
        return dataclasses.field(default_factory=partial(self._evaluate, module, default))

    def _function(self, module: Module, node: ast.FunctionDef) -> Callable[..., object]:
        plain = deepcopy(node)
        plain.returns = None
        # A default is worked out only if a call leaves it out, as the translator does.
        defaults = defaults_of(node.args)
        plain.args.defaults, plain.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
        defined: dict[str, Any] = {}
        exec(self._compile(module, ast.Module([plain], [])), self._names(module), defined)
        run = defined[node.name]

        @wraps(run)
        def checked(*args: object, **named: object) -> object:
            call = signature(run).bind_partial(*args, **named)
            for name, default in defaults.items():
                if name not in call.arguments:
                    call.arguments[name] = self._evaluate(module, default)
            is_checked = self._checks_requires and not self._promises.misuse
            if is_checked and (unmet := self._objection(module, node, call.arguments)):
                self._promises.note_misuse(node.name, unmet, self._line(walk_stack(currentframe())))
            return run(*call.args, **call.kwargs)

        return checked


def _markers(module: Module, node: ast.FunctionDef, kind: str) -> list[Marker]:
    return [each for each in module.markers.get(node, ()) if each.kind == kind]


def _shown(problem: BaseException) -> str:
    return problem.kind.__name__ if isinstance(problem, _Raised) else repr(problem)


def _affordable_count(count: object) -> object:
    if isinstance(count, int) and count > MAX_NUMBER_BITS:
        raise _TooCostly
    return count
