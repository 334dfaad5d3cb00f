"""Where a symbolic run stands, and each way found so far for it to go wrong."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from kern.logic.limits import MAX_EXPANSION_TERMS
from kern.logic.terms import Term
from kern.python.errors import Unsupported
from kern.python.exceptions import ExceptionClass, ancestry
from kern.python.integers import Integers
from kern.python.modules import Module
from kern.python.values import Value, Values


class Violation(NamedTuple):
    condition: Term
    line: int
    what: str
    is_invariant: bool
    is_gap: bool = False  # The contract is incomplete here, which does not make the code wrong.


class Raises(NamedTuple):
    """A `raises` marker of the function being proved."""

    kind: ExceptionClass
    when: Term


class Context(NamedTuple):
    """What is being read."""

    in_marker: bool = False  # Or in a constant. No `raises` excuses an exception there.
    checks_requires: bool = True  # Of the functions that it calls.


class Variable(NamedTuple):
    value: Value
    is_bound: Term


class State(NamedTuple):
    reached: Term  # States that are merged are never reached together.
    variables: dict[str, Variable]  # Never changed in place.


@dataclass
class Frame:
    """One function being read."""

    module: Module
    local_names: frozenset[str] = frozenset()
    variables: dict[str, Variable] = field(default_factory=dict)
    arguments: dict[str, Variable] = field(default_factory=dict)  # As they were on entry.
    knows_old: bool = False
    returns: list[tuple[Term, Value]] = field(default_factory=list)
    breaks: list[State] = field(default_factory=list)
    continues: list[State] = field(default_factory=list)


class Paths:
    def __init__(self, module: Module) -> None:
        self.values = Values()
        self.integers = Integers(self.values)
        self.frame = Frame(module)
        self.reached = self.values.true
        self.violations: list[Violation] = []
        self.raises: list[Raises] = []
        self.context = Context()
        self.in_invariant = False
        self.in_formula = False

    def assume(self, condition: Term) -> None:
        self.reached = self.values.both(self.reached, condition)

    def require(self, condition: Term, node: ast.AST, what: str) -> None:
        """It is a violation to get here unless `condition` holds, and the run goes on only if it does."""
        self.check(condition, node, what)
        self.assume(condition)

    def raise_unless(
        self, condition: Term, kind: ExceptionClass, node: ast.AST, what: str, is_gap: bool = False
    ) -> None:
        """Python raises `kind` unless `condition` holds. That is a violation unless it is declared."""
        declared = [] if self.context.in_marker else self.raises
        allowed = (each.when for each in declared if each.kind in ancestry(kind))
        self.check(self.values.either(condition, *allowed), node, what, is_gap)
        self.assume(condition)

    def check(self, condition: Term, node: ast.AST, what: str, is_gap: bool = False) -> None:
        """For what would not stop Python. Assuming it inside a `requires` would rule out allowed calls."""
        failure = self.values.both(self.reached, -condition)
        if failure is not self.values.false:
            line = getattr(node, "lineno", 1)
            self.violations.append(Violation(failure, line, what, self.in_invariant, is_gap))
        if len(self.values.terms) > MAX_EXPANSION_TERMS:
            raise Unsupported(
                node, f"calls and loops that unfold into more than {MAX_EXPANSION_TERMS:,} terms"
            )

    @contextmanager
    def taken_for_granted(self) -> Iterator[None]:
        """What would be a violation inside is assumed not to happen."""
        count = len(self.violations)
        yield
        del self.violations[count:]

    @contextmanager
    def in_a_marker(self, checks_requires: bool) -> Iterator[None]:
        outer, self.context = self.context, Context(in_marker=True, checks_requires=checks_requires)
        try:
            with self.as_a_formula():
                yield
        finally:
            self.context = outer

    def attempt(self, read: Callable[[], Term]) -> tuple[Term, Term]:
        """What an expression gives in Python, and when nothing goes wrong in it. The run is left as it is."""
        outer, self.reached, self.violations = (self.reached, self.violations), self.values.true, []
        try:
            with self.in_a_marker(checks_requires=False):
                return read(), -self.values.either(*(each.condition for each in self.violations))
        finally:
            self.reached, self.violations = outer

    @contextmanager
    def as_a_formula(self) -> Iterator[None]:
        """For a condition, a constant or a generator, which has a value: it may neither raise nor loop."""
        outer, self.in_formula = self.in_formula, True
        try:
            yield
        finally:
            self.in_formula = outer

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        outer, self.frame = self.frame, frame
        try:
            yield
        except Unsupported as problem:
            problem.path = problem.path or str(frame.module.path or "")
            raise
        finally:
            self.frame = outer

    def branch(
        self, condition: Term, then: Callable[[], Value], otherwise: Callable[[], Value], node: ast.AST
    ) -> Value:
        """Runs each side where it is taken, and merges what they give and what they leave behind."""
        start, results, ends, is_narrowed = self.state, [], [], False
        for side, taken in ((then, condition), (otherwise, -condition)):
            self.state = start
            self.assume(taken)
            entered = self.reached
            results.append(side())
            ends.append(self.state)
            is_narrowed |= self.reached is not entered
        self.join(ends, node, condition)
        if not is_narrowed:
            self.reached = start.reached
        return self.values.merge(condition, results[0], results[1], node)

    @property
    def state(self) -> State:
        return State(self.reached, self.frame.variables)

    @state.setter
    def state(self, state: State) -> None:
        self.reached, self.frame.variables = state

    def join(self, states: list[State], node: ast.AST, condition: Term | None = None) -> None:
        """Goes on from wherever one of `states` was reached. Of two, `condition` may say which."""
        *others, last = [state for state in states if state.reached is not self.values.false] or states[-1:]
        for state in reversed(others):
            merged = self.merged(condition or state.reached, state.variables, last.variables, node)
            last = State(self.values.either(state.reached, last.reached), merged)
        self.state = last

    def merged(
        self, condition: Term, first: dict[str, Variable], second: dict[str, Variable], node: ast.AST
    ) -> dict[str, Variable]:
        values, merged = self.values, {}
        for name in first | second:
            a = first.get(name) or Variable(second[name].value, values.false)
            b = second.get(name) or Variable(a.value, values.false)
            merged[name] = Variable(
                values.merge(condition, a.value, b.value, node),
                values.choose(condition, a.is_bound, b.is_bound),
            )
        return merged

    def bind(self, name: str, value: Value) -> None:
        self.frame.variables = self.frame.variables | {name: Variable(value, self.values.true)}
