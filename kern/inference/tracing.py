"""A replay that keeps the variables at the heads of loops, and at the calls and returns of functions."""

import ast
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from types import FrameType
from typing import Any

from kern.inference import phrases
from kern.python.classes import Classes
from kern.python.conditions import OLD
from kern.python.hints import BEFORE, ROUNDS_DONE
from kern.python.modules import Module
from kern.python.rebuilding import Builder, TooCostly
from kern.python.replay import Replay

Sample = dict[str, object]  # By name, or by such a text as `before(x)`.
Point = tuple[Module, int, str]  # With the line of a loop or a function, and the kind of marker.
_FIRST_ROUNDS, _MOST_IN_A_RUN, _LONGEST_COPIED, _ROUNDS_FOR_A_CALL = 12, 150, 40, 8


def _hook(name: str, node: ast.stmt, *arguments: ast.expr) -> ast.Call:
    """`for` is a keyword, so no name in the source can clash with it."""
    method = ast.Attribute(ast.Name("for", ast.Load()), name, ast.Load())
    return ast.Call(method, [ast.Constant(node.lineno), *arguments], [])


class _Traced(ast.NodeTransformer):
    def __init__(self) -> None:
        self._functions: list[ast.FunctionDef] = []

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self._functions.append(node)
        node.body.append(ast.Return(ast.Constant(None)))
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_hook("call", self._functions.pop())))
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST:
        return ast.Return(_hook("result", self._functions[-1], node.value or ast.Constant(None)))

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        self.generic_visit(node)
        node.test = ast.BoolOp(ast.And(), [_hook("head", node), node.test])
        return [ast.Expr(_hook("reach", node)), node]

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        self.generic_visit(node)
        counter: list[ast.expr] = []
        match node.target, node.iter:
            case ast.Name(name), _:
                counter = [ast.Constant(name)]
            case ast.Tuple([ast.Name(name), _]), ast.Call(ast.Name("enumerate"), [_, *start], keywords):
                first = [*start, *(each.value for each in keywords), ast.Constant(0)][0]
                counter = [ast.Constant(name), first] if isinstance(first, ast.Constant | ast.Name) else []
        node.iter = _hook("rounds", node, node.iter, *counter)
        return [ast.Expr(_hook("reach", node)), node]


class _Hooks:
    def __init__(self, trace: "Trace", module: Module) -> None:
        self._trace, self._module = trace, module

    def _keep(self, line: int, kind: str, make: Callable[[], Sample]) -> None:
        trace, point = self._trace, (self._module, line, kind)
        if trace.is_watching(point):
            trace.counts[point] += 1
            sample = make()
            trace.samples[point] += [sample] if trace.has_room else []

    def _variables(self, frame: FrameType, form: str = "{}") -> Sample:
        return {form.format(name): self._trace.copy(each) for name, each in frame.f_locals.items()}

    def call(self, line: int) -> None:
        trace, frame = self._trace, sys._getframe(1)
        trace.count_call()
        if trace.is_on and trace.has_room:
            given = trace.notes[frame, 0] = self._variables(frame)
            self._keep(line, "requires", lambda: given)

    def result(self, line: int, value: object) -> object:
        given = self._trace.notes.get((sys._getframe(1), 0), {})
        self._keep(line, "ensures", lambda: given | {"result": self._trace.copy(value)})
        return value

    def reach(self, line: int) -> None:
        trace, frame = self._trace, sys._getframe(1)
        if trace.is_watching((self._module, line, "invariant")):
            old = {f"{OLD}({name})": each for name, each in trace.notes[frame, 0].items()}
            trace.notes[frame, line] = old | self._variables(frame, f"{BEFORE}({{}})") | {ROUNDS_DONE: 0}

    def head(self, line: int, counters: Sample | None = None) -> bool:
        frame = sys._getframe(1 if counters is None else 2)
        if notes := self._trace.notes.get((frame, line)):
            done: Any = notes[ROUNDS_DONE]
            if done <= _FIRST_ROUNDS or done.bit_count() == 1:
                self._keep(line, "invariant", lambda: notes | self._variables(frame) | (counters or {}))
            notes[ROUNDS_DONE] = done + 1
        return True

    def rounds(
        self, line: int, items: Iterable[object], name: str = "", first: Any = None
    ) -> Iterator[object]:
        first, step = (items.start, items.step) if isinstance(items, range) else (first, 1)
        self.head(line, {} if first is None else {name: first})
        for done, each in enumerate(items, 1):
            yield each
            self.head(line, {} if first is None else {name: first + step * done})


class _TracingBuilder(Builder):
    trace: "Trace"

    def _compile(self, module: Module, tree: ast.Expression | ast.Module) -> Any:
        self._names(module).setdefault("for", _Hooks(self.trace, module))
        return super()._compile(
            module, _Traced().visit(deepcopy(tree)) if isinstance(tree, ast.Module) else tree
        )


class Trace(Replay):
    def __init__(self, classes: Classes, points: Iterable[Point]) -> None:
        super().__init__(classes)
        self._builder = builder = _TracingBuilder(classes, self._check_call)
        builder.trace, self.is_on, self.has_room = self, True, True
        self.samples: dict[Point, list[Sample]] = {each: [] for each in points}
        self.counts: dict[Point, int] = defaultdict(int)  # In this run.
        self.notes: dict[tuple[FrameType, int], Sample] = {}  # By the line of a loop, or 0 for the arguments.

    def start_run(self) -> None:
        self.counts.clear()
        self.notes.clear()
        self.has_room = True  # Until a value is too long to copy.

    def count_call(self) -> None:
        self._builder.rounds_left -= _ROUNDS_FOR_A_CALL

    def is_watching(self, point: Point) -> bool:
        return self.is_on and self.has_room and point in self.samples and self.counts[point] < _MOST_IN_A_RUN

    def copy(self, value: Any) -> object:
        """It runs no method of the project's, since the translator may not have read that."""
        if type(value) in (list, tuple, set, dict):
            if len(value) > _LONGEST_COPIED:
                self.has_room = False
                return None
            is_dict = isinstance(value, dict)
            return (
                {k: self.copy(v) for k, v in value.items()} if is_dict else type(value)(map(self.copy, value))
            )
        if (kind := self._builder.classes.get(type(value))) and kind.style in ("plain", "dataclass"):
            made: object = object.__new__(type(value))
            for name in vars(value) if hasattr(value, "__dict__") else kind.fields:
                object.__setattr__(made, name, self.copy(object.__getattribute__(value, name)))
            return made
        return value

    def _check_call(self, module: Module, node: ast.FunctionDef, arguments: dict[str, object]) -> None:
        if self.is_on:
            super()._check_call(module, node, arguments)
        elif self._objection(self._called(module, node), arguments):
            raise TooCostly

    def evaluator(self, module: Module, text: str, variables: Iterable[str]) -> Callable[[Sample, int], Any]:
        """It gives None where there is no value within so many rounds. Call this once the runs are over."""
        earlier: dict[str, str] = {}

        def remembered(node: ast.expr) -> str | None:
            is_earlier = isinstance(node, ast.Call) and getattr(node.func, "id", "") in (OLD, BEFORE)
            return earlier.setdefault(ast.unparse(node), f"_earlier{len(earlier)}") if is_earlier else None

        body = phrases.rewritten(text, remembered) if f"{OLD}(" in text or f"{BEFORE}(" in text else text
        keys = {each: each for each in variables if each in phrases.names(body)} | earlier
        function = self._builder.evaluate(
            module, phrases.parsed(f"lambda {', '.join(keys.values())}: {body}")
        )
        self.is_on = False

        def value(sample: Sample, rounds: int) -> Any:
            self._builder.rounds_left = rounds
            try:
                return function(*[sample[each] for each in keys])
            except BaseException:  # Even `SystemExit` only means that there is no value.
                return None

        return value
