"""Where lowering stands: the statements so far, variables and heap, and how control leaves and joins."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple, NoReturn, TypeVar

from kern.il import syntax as il
from kern.il.formulas import Formulas
from kern.logic.sorts import BOOL, Sort
from kern.logic.terms import Term
from kern.python.classes import Class, Classes
from kern.python.errors import Unsupported, excerpt
from kern.python.hints import Hint
from kern.python.lower import shapes
from kern.python.lower.values import NONE, UNBOUND, Atom, Either, Opaque, Origin, Record, Thrown, Value
from kern.python.modules import Module

MOST_STEPS = 200_000
_MOST_TERMS = 500_000  # One step can double them.
Result = TypeVar("Result")


class DeadEnd(Exception):
    """No run goes on from here, so there is nothing more to lower on this path."""


class TooLarge(Exception):
    pass


class State(NamedTuple):
    """Never changed in place."""

    variables: tuple[dict[str, Value], ...] = ()  # Of each frame.
    heap: dict[int, Value] = {}  # noqa: RUF012
    pinned: frozenset[int] = frozenset()  # Cells of which a container holds a copy, so they must not change.
    path: tuple[Term, ...] = ()  # Tests that tell this run from the others that have not stopped.
    known: frozenset[Term] = frozenset()


@dataclass(eq=False)
class Target:
    """The end of a block."""

    number: int
    frames: int
    cleanups: int
    indexes: int


class Arrival(NamedTuple):
    target: Target
    state: State
    value: Value


class Entry(NamedTuple):
    """What `old` refers to."""

    arguments: dict[str, Value]
    heap: dict[int, Value]


@dataclass(eq=False)
class Frame:
    """A function, a comprehension or a marker that is being read."""

    module: Module
    names: frozenset[str]
    outer: Frame | None = None  # The scope that it is written in.
    owner: Class | None = None  # The class that it is written in.
    function: ast.FunctionDef | ast.Lambda | None = None
    entry: Entry | None = None
    knows_old: bool = False
    before: State | None = None  # For a loop's marker: the state in which the loop was reached.
    returns: Target | None = None
    loops: list[tuple[Target, Target]] = field(default_factory=list)  # Where `break` and `continue` go.
    caught: list[Value] = field(default_factory=list)
    cleanups: list[Callable[[], object]] = field(default_factory=list)  # The `finally` blocks around.


class Catch(NamedTuple):
    takes: Callable[[Class], bool]
    target: Target


class Boundary(NamedTuple):
    """No exception gets past it. One that it does not allow is a violation."""

    allows: Callable[[Thrown], Term]
    label: Callable[[Thrown], il.Label] | None = None  # If not the exception's own.


class Generator:
    """A StopIteration that gets this far becomes a RuntimeError, or ends the items early."""


Handler = Catch | Boundary | Generator


class Mode(NamedTuple):
    checks: bool = True  # Else what would be a violation is passed over, or ends the path.
    checks_requires: bool = True  # Of the functions that it calls.
    in_marker: bool = False  # Or in a constant.
    in_invariant: bool = False
    in_variant: bool = False
    hint: Hint | None = None  # The guessed marker that is being read.
    in_message: bool = False  # Text is made only to be shown.
    is_gap: bool = False
    first_frame: int = 0  # Calls in the frames before it are not taken for recursion.
    unfoldings: int = 2  # How deep a recursive function is still set equal to its body.
    oldest_cell: int = 0  # In a formula, older cells cannot be written, and no loop can be cut.
    imported_up_to: tuple[tuple[Module, ast.expr], ...] = ()  # While a module's constant is worked out.


class Flow:
    def __init__(self, module: Module, unrolling: int | None = None, most_steps: int = MOST_STEPS) -> None:
        """With `unrolling`, runs that go round a loop more often are left out. That only finds bugs."""
        self.f, self.classes, self.unrolling = Formulas(), Classes(), unrolling
        self.statements: list[il.Statement] = []
        self.frames, self.state, self.mode = [Frame(module, frozenset())], State(({},)), Mode()
        self.handlers: list[Handler] = []
        self.arrivals: list[Arrival] = []
        self.numbers = count(1)  # Of blocks, loops and cells.
        self.indexes: tuple[Term, ...] = ()  # The variables of the `Each` statements around.
        self.node: ast.AST = module.tree  # What is being read of the project's code.
        self.rivals: dict[int, set[int]] = {}  # Cells that may be one object.
        self.written: set[int] = set()
        # Something was refused that knowing which arguments are one would allow.
        self.is_sharing_needed = False
        self.excused = 0  # How many exceptions were allowed, or caught.
        self.arbitrary_choices = 0  # How many values were not a function of their operands.
        self.obstacles: list[Unsupported] = []
        self.assumptions: set[str] = set()
        self.steps_left = most_steps

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def step(self) -> None:
        self.steps_left -= 1
        if self.steps_left < 0 or len(self.f.terms) > _MOST_TERMS:
            raise TooLarge

    def refuse(self, why: str = "") -> NoReturn:
        """`why` goes on from the text of what is being read."""
        raise Unsupported(self.node, f"`{excerpt(self.node)}`{why}")

    def symbol(self, hint: str, sort: Sort, inner: tuple[Term, ...] = ()) -> Term:
        return self.f.unknown(hint, sort, (*self.indexes, *inner))

    def unknown(self, hint: str, like: Value) -> Value:
        return shapes.unknown(self.f, like, lambda sort, inner: self.symbol(hint, sort, inner))

    @contextmanager
    def changed(self, **changes: Any) -> Iterator[None]:
        outer, self.mode = self.mode, self.mode._replace(**changes)
        try:
            yield
        finally:
            self.mode = outer

    @contextmanager
    def handling(self, handler: Handler) -> Iterator[None]:
        self.handlers.append(handler)
        try:
            yield
        finally:
            self.handlers.pop()

    @contextmanager
    def afresh(self, **mode: Any) -> Iterator[None]:
        """For code that stands apart from what is being read."""
        saved = (self.frames, self.state, self.mode, self.handlers, self.arrivals, self.indexes, self.written)
        self.frames, self.state, self.mode = self.frames[:1], State(({},)), Mode(**mode)
        self.handlers, self.arrivals, self.indexes, self.written = [], [], (), set()
        try:
            yield
        finally:
            self.frames, self.state, self.mode, self.handlers, self.arrivals, self.indexes, self.written = (
                saved
            )

    @contextmanager
    def inside(self, frame: Frame, variables: dict[str, Value]) -> Iterator[None]:
        depth, node = len(self.frames), self.node
        self.frames.append(frame)
        self.state = self.state._replace(variables=(*self.state.variables[:depth], variables))
        try:
            yield
        except Unsupported as problem:
            problem.path = problem.path or str(frame.module.path or "")
            raise
        finally:
            self.frames.pop()
            self.state, self.node = self.state._replace(variables=self.state.variables[:depth]), node

    def bind(self, name: str, value: Value) -> None:
        *outer, own = self.state.variables
        self.state = self.state._replace(variables=(*outer, {**own, name: value}))

    def decided(self, condition: Term) -> Term:
        known = self.state.known
        return self.f.true if condition in known else self.f.false if -condition in known else condition

    def _learn(self, condition: Term) -> None:
        parts = [condition]
        for each in parts:
            if each.op == "and" or (each.op == "not" and each.atom.op == "or"):
                parts += each.args if each.op == "and" else [-arg for arg in each.atom.args]
        self.state = self.state._replace(known=self.state.known.union(parts))

    def stop(self) -> NoReturn:
        self.statements.append(il.Assume(self.f.false))
        raise DeadEnd

    def assume(self, condition: Term) -> None:
        if (condition := self.decided(condition)) is self.f.false:
            self.stop()
        if condition is not self.f.true:
            self.statements.append(il.Assume(condition))
            self._learn(condition)

    def fact(self, condition: Term) -> None:
        if self.decided(condition) is not self.f.true:
            self.statements.append(il.Fact(condition))
            self.state = self.state._replace(known=self.state.known | {condition})

    def label(self, what: str, node: ast.AST | None = None) -> il.Label:
        """`what` has `{}` for the node's text."""
        node = node or self.node
        line, mode = getattr(node, "lineno", 1), self.mode
        return il.Label(
            line, lambda: what.replace("{}", excerpt(node), 1), mode.in_invariant, mode.is_gap, mode.hint
        )

    def check(self, condition: Term, label: il.Label) -> None:
        """For what would not stop Python. Assuming it inside a `requires` would rule out allowed calls."""
        if self.mode.checks and self.decided(condition) is not self.f.true:
            self.statements.append(il.Assert(condition, label))

    def require(self, condition: Term, label: il.Label) -> None:
        self.check(condition, label)
        self.assume(condition)

    def _built_in(self, kind: type[BaseException], what: str) -> Thrown:
        return Thrown(Record(self.classes.built_in(kind), {}), Origin(self.node, what))

    def raise_unless(self, condition: Term, kind: type[BaseException], what: str) -> None:
        if self.decided(condition) is not self.f.true:
            self.throw_unless(condition, self._built_in(kind, what))

    def fail(self, kind: type[BaseException], what: str) -> NoReturn:
        self.throw(self._built_in(kind, what))

    def throw(self, thrown: Thrown) -> NoReturn:
        handler = self._handler_of(thrown.exception.kind, len(self.handlers) - 1)
        if isinstance(handler, Catch):
            self.excused += 1
            self.leave(handler.target, thrown)
        self._check_at(handler, self.f.false, thrown)
        self.stop()

    def throw_unless(self, condition: Term, thrown: Thrown) -> None:
        handler = self._handler_of(thrown.exception.kind, len(self.handlers) - 1)
        if isinstance(handler, Catch):
            self.branch(condition, lambda: NONE, lambda: self.throw(thrown))
        else:
            self._check_at(handler, condition, thrown)
            self.assume(condition)

    def _check_at(self, boundary: Boundary, is_avoided: Term, thrown: Thrown) -> None:
        allowed, origin = boundary.allows(thrown), thrown.origin
        self.excused += allowed is not self.f.false
        label = boundary.label(thrown) if boundary.label else self.label(origin.what, origin.node)
        self.check(self.f.either(is_avoided, allowed), label)

    def _handler_of(self, kind: Class, place: int) -> Catch | Boundary:
        """The outermost is always a boundary."""
        handler = self.handlers[place]
        if isinstance(handler, Boundary) or (isinstance(handler, Catch) and handler.takes(kind)):
            return handler
        if isinstance(handler, Generator) and kind.derives_from(self.classes.built_in(StopIteration)):
            self.refuse(", which may raise StopIteration inside a generator")
        return self._handler_of(kind, place - 1)

    def nested(self, lower: Callable[[], Result]) -> tuple[il.Body, Result | None]:
        """The statements that it makes, and what it gives unless it comes to a dead end."""
        outer, self.statements = self.statements, []
        try:
            result = lower()
        except DeadEnd:
            result = None
        finally:
            inner, self.statements = self.statements, outer
        return tuple(inner), result

    def branch(self, condition: Term, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        f, start = self.f, self.state
        if (condition := self.decided(condition)).atom is f.true:
            return then() if condition is f.true else otherwise()
        bodies, ends = [], []
        for side, taken in ((then, condition), (otherwise, -condition)):
            self.state = start._replace(path=(*start.path, taken))
            self._learn(taken)
            body, value = self.nested(side)
            bodies.append(body)
            ends += [] if value is None else [(self.state, value)]
        if any(bodies):
            self.statements.append(il.If(condition, *bodies))
        return self._join(start, ends, condition, is_whole=False)

    def split(self, value: Value, use: Callable[[Atom], Value]) -> Value:
        """`use`, for each kind of thing that the value may be."""
        if not isinstance(value, Either | Opaque):
            return use(value)
        options = [each for each in shapes.cases(self.f, value) if self.decided(each[0]) is not self.f.false]

        def first_of(rest: list[tuple[Term, Atom]]) -> Value:
            (guard, atom), *others = rest
            if isinstance(atom, Opaque):
                raise Unsupported(self.node, atom.why)
            return self.branch(guard, lambda: use(atom), lambda: first_of(others)) if others else use(atom)

        return first_of(options) if options else self.stop()

    def block(self, lower: Callable[[Target], Value]) -> Value:
        start, first = self.state, len(self.arrivals)
        target = Target(next(self.numbers), len(self.frames), len(self.frame.cleanups), len(self.indexes))
        body, value = self.nested(lambda: lower(target))
        inner = self.arrivals[first:]
        self.arrivals[first:] = others = [each for each in inner if each.target is not target]
        ends = [(each.state, each.value) for each in inner if each.target is target]
        last = body[-1] if body else None
        if len(ends) == 1 and isinstance(last, il.Exit) and last.block == target.number:
            self.statements += body[:-1]
        else:
            self.statements += [il.Block(target.number, body)] if ends else body
        ends += [] if value is None else [(self.state, value)]
        return self._join(start, ends, None, is_whole=not others)

    def leave(self, target: Target, value: Value = NONE) -> NoReturn:
        # The inner index becomes one arbitrary value, but would have to be one for each outer index.
        if 0 < target.indexes < len(self.indexes):
            self.refuse(", whose exception is caught between two loops of unknown length")
        state = self.state._replace(variables=self.state.variables[: target.frames])
        self.arrivals.append(Arrival(target, state, value))
        self.statements.append(il.Exit(target.number))
        raise DeadEnd

    def _join(
        self, start: State, ends: list[tuple[State, Value]], test: Term | None, is_whole: bool
    ) -> Value:
        """Goes on from whichever end was reached. If `is_whole`, no run that goes on has left another way."""
        f = self.f
        if not ends:
            raise DeadEnd
        guards = [f.both(*state.path[len(start.path) :]) for state, _ in ends]
        state, value = ends[-1]
        for (other, given), guard in zip(ends[-2::-1], guards[-2::-1], strict=True):
            state, value = (
                self._merged(test or guard, other, state),
                shapes.merge(f, test or guard, given, value),
            )
        arrived = f.true if is_whole else f.either(*guards)
        path = start.path if arrived is f.true else (*start.path, arrived)
        self.state = state._replace(path=path, known=state.known if len(ends) == 1 else start.known)
        return value

    def _merged(self, condition: Term, a: State, b: State) -> State:
        def both(x: dict[str, Value], y: dict[str, Value]) -> dict[str, Value]:
            if x is y:
                return x
            return {n: shapes.merge(self.f, condition, x.get(n, UNBOUND), y.get(n, UNBOUND)) for n in x | y}

        heap = a.heap
        if a.heap is not b.heap:
            heap = a.heap | b.heap
            for cell in sorted(a.heap.keys() & b.heap.keys()):
                heap[cell] = shapes.merge(self.f, condition, a.heap[cell], b.heap[cell])
        return State(tuple(map(both, a.variables, b.variables)), heap, a.pinned | b.pinned)

    def each(
        self, variable: Term | None, guard: Term, lower: Callable[[], Result], is_eager: bool = False
    ) -> Result | None:
        """What `lower` gives in terms of the variable, or None if it never ends. It must hold no `Ref`.

        Unless `is_eager`, Python may stop early, so an exception at some value may or may not be raised.
        """
        start, indexes, arrivals, excused = self.state, self.indexes, len(self.arrivals), self.excused
        fails = self.symbol("fails", BOOL)
        self.indexes, self.state = (
            (*indexes, *filter(None, [variable])),
            start._replace(path=(*start.path, fails)),
        )
        self._learn(guard)
        try:
            with self.changed(oldest_cell=next(self.numbers)):
                body, result = self.nested(lower)
        finally:
            self.indexes, self.state = indexes, start._replace(pinned=self.state.pinned | start.pinned)
        leaves = len(self.arrivals) > arrivals
        if body:
            is_total = is_eager and (self.excused > excused or result is None)
            self.statements.append(il.Each(variable, guard, body, fails if leaves else None, is_total))
        if leaves:
            self.state = self.state._replace(path=(*start.path, -fails))
        return result
