"""Where the making of one function's flow graph stands: its code so far, its scopes, and its handlers."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from kern.il.graphs import RAISED, Do, Instruction, Jump, Label, Operand, Test, Types, Value
from kern.python.errors import Unsupported
from kern.python.modules import Module
from kern.python.sameness import references
from kern.python.sameness.operations import UNBOUND, literal
from kern.python.sameness.references import Definitions, Function, Meaning, Revision

_MOST_INSTRUCTIONS = 50_000


class Plan(NamedTuple):
    """Each is sound, if `erases_texts` is only set where no code looks at an exception that it has caught."""

    inlined: frozenset[ast.AST]
    erases_texts: bool


class CellNeeded(Exception):
    """An inner function shares a variable that may change, so the graph is made again with a cell for it."""


class Exit(NamedTuple):
    label: Label
    cleanups: int  # How many are still open there.


@dataclass(eq=False)
class Scope:
    """A function, a call that is read in place, or a comprehension."""

    function: Function
    node: ast.AST
    bindings: Counter[str]
    outer: Scope | None = None
    registers: dict[str, str] = field(default_factory=dict)
    returns: tuple[Exit, str] | None = None  # With the register for the result.
    loops: list[tuple[Exit, Exit]] = field(default_factory=list)  # Where `break` and `continue` go.


class Builder:
    scope: Scope

    def __init__(self, revision: Revision, plan: Plan, cells: list[tuple[ast.AST, str]]) -> None:
        self.revision, self.plan, self.cells = revision, plan, cells
        self.code: list[Instruction] = []
        self.lines: list[int] = []
        self.line = 0
        self.used: Definitions = {}
        self.read_in_place: list[Function] = []
        self.calling: list[ast.AST] = []
        self.uncaught = self.handler = Label()
        self.is_outermost = False  # Whether an exception that leaves the graph leaves the compared code.
        # What a jump out of a `try` or a `with` must do first, and the handler that applies to that.
        self.cleanups: list[tuple[Callable[[], object], Label]] = []
        self._numbers = count()

    @property
    def module(self) -> Module:
        return self.scope.function.module

    def emit(self, instruction: Instruction) -> None:
        self.code.append(instruction)
        self.lines.append(self.line)
        if len(self.code) > _MOST_INSTRUCTIONS:
            raise Unsupported(self.scope.node, "a function that is too large")

    def register(self) -> str:
        return str(next(self._numbers))

    def do(self, op: Hashable, *args: Operand, is_idle: bool = False) -> str:
        self.emit(Do(target := self.register(), op, args, self.handler, is_idle))
        return target

    def set(self, target: str, source: Operand) -> str:
        self.emit(Do(target, "copy", (source,), self.handler, True))
        return target

    def place(self, label: Label) -> None:
        label.place = len(self.code)

    def branch(
        self,
        test: Operand,
        then: Callable[[], object],
        otherwise: Callable[[], object],
        types: Types | None = None,
    ) -> None:
        other, end = Label(), Label()
        self.emit(Test(test, other, types))
        then()
        self.emit(Jump(end))
        self.place(other)
        otherwise()
        self.place(end)

    def exit(self) -> Exit:
        return Exit(Label(), len(self.cleanups))

    def leave(self, to: Exit) -> None:
        saved = self.cleanups, self.handler
        for depth in reversed(range(to.cleanups, len(self.cleanups))):
            self.cleanups, (cleanup, self.handler) = saved[0][:depth], saved[0][depth]
            cleanup()
        self.cleanups, self.handler = saved
        self.emit(Jump(to.label))

    def rethrow(self, exception: Operand) -> None:
        self.set(RAISED, exception)
        self.emit(Jump(self.handler))

    def guarded(
        self, body: Callable[[], object], cleanup: Callable[[], object], handle: Callable[[str], object]
    ) -> None:
        """`cleanup` follows `body` however that ends, but for an exception, which `handle` is given."""
        outer, caught, end = self.handler, Label(), self.exit()
        self.cleanups, self.handler = [*self.cleanups, (cleanup, outer)], caught
        body()
        self.leave(end)
        self.cleanups, self.handler = self.cleanups[:-1], outer
        self.place(caught)
        handle(self.set(self.register(), RAISED))
        self.place(end.label)

    def finishing(self, body: Callable[[], object], cleanup: Callable[[], object]) -> None:
        def handle(exception: str) -> None:
            cleanup()
            self.rethrow(exception)

        self.guarded(body, cleanup, handle)

    @contextmanager
    def inside(self, scope: Scope, given: dict[str, Operand]) -> Iterator[None]:
        """A captured cell is given as the cell."""
        for name in scope.bindings:
            scope.registers[name] = self.set(self.register(), given.get(name, UNBOUND))
        for node, name in self.cells:
            if node is scope.node:
                self.set(scope.registers[name], self.do("cell", scope.registers[name]))
        outer, self.scope = getattr(self, "scope", scope), scope
        yield
        self.scope = outer

    def scope_of(self, name: str) -> Scope | None:
        scope: Scope | None = self.scope
        while scope and name not in scope.bindings:
            scope = scope.outer
        return scope

    def is_local(self, name: str) -> bool:
        return self.scope_of(name) is not None

    def is_cell(self, scope: Scope, name: str) -> bool:
        is_captured = scope.node is scope.function.node and (name, True) in scope.function.captured
        return is_captured or (scope.node, name) in self.cells

    def load(self, scope: Scope, name: str) -> str:
        is_own = scope is self.scope and name not in dict(scope.function.captured)
        error = literal("UnboundLocalError" if is_own else "NameError")
        return self.do("load" if self.is_cell(scope, name) else "read", scope.registers[name], error)

    def store(self, scope: Scope, name: str, source: Operand) -> None:
        if self.is_cell(scope, name):
            self.do("store", scope.registers[name], source)
        else:
            self.set(scope.registers[name], source)

    def resolved(self, node: ast.expr, is_called: bool = False) -> Meaning | None:
        return references.resolved(self.module, node, self.is_local, is_called)

    def constant(self, node: ast.expr, is_read: bool = False) -> Value | None:
        return references.constant(self.module, node, self.is_local, is_read)

    def reference(self, found: Meaning, use: ast.AST, is_called: bool = False) -> Value:
        return self.revision.value_of(found, use, self.used, is_called)

    def attribute(self, name: str) -> Value:
        """As it is stored."""
        owner = self.scope.function.owner
        is_private = owner and owner.name.strip("_") and name.startswith("__") and not name.endswith("__")
        return literal(f"_{owner.name.lstrip('_')}{name}" if owner and is_private else name)
