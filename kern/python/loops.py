"""A loop is cut at its invariants, or unrolled."""

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from kern.logic.sorts import BOOL, INT
from kern.logic.terms import Term
from kern.python.calls import Calls
from kern.python.errors import Unsupported
from kern.python.modules import Module, bound_names
from kern.python.paths import Frame, State, Variable

Loop = ast.For | ast.While
# A loop over a constant range this short needs no invariant.
_SHORT_RANGE = 64
_MAX_WIDENINGS = 4


class _Course(NamedTuple):
    """How a loop goes round, given its counter. A `while` ignores the counter."""

    start: Term
    step: Term
    goes_on: Callable[[Term], Term]
    enter: Callable[[Term], None]
    is_possible: Callable[[Term], Term]
    counter_name: str | None  # What the invariants call the counter.


class Cut(NamedTuple):
    """One round of a loop, from any state that meets its invariants."""

    node: Loop
    frame: Frame
    number: int  # Loops are numbered from 1 as they begin.
    last_inner: int  # That of the last loop to begin before this round ends.
    entry: State
    head: dict[str, Variable]
    end: State


class Loops(Calls):
    def __init__(self, module: Module, unrolling: int | None = None) -> None:
        """With `unrolling`, runs that go round a loop more often are left out. That only finds bugs."""
        super().__init__(module)
        self._unrolling = unrolling
        self._begun = 0
        self.cuts: list[Cut] = []

    def loop(self, node: Loop) -> None:
        frame = self.frame
        course = self._while(node) if isinstance(node, ast.While) else self._for(node)
        outer, frame.breaks, frame.continues = (frame.breaks, frame.continues), [], []
        rounds = self._fixed_rounds(node, course)
        if rounds is None:
            rounds = self._unrolling
        if rounds is not None:
            self._unroll(node, course, rounds)
        elif self.in_formula:
            raise Unsupported(node, "a loop in a function that a condition or a generator calls")
        else:
            self._cut(node, course)
        broken, (frame.breaks, frame.continues) = frame.breaks, outer
        self.block(node.orelse)
        self.join([*broken, self.state], node)

    def _fixed_rounds(self, node: Loop, course: _Course) -> int | None:
        """How often a `for` goes round, if that is a small constant and no invariant is to be proved."""
        if isinstance(node, ast.While) or (node in self.frame.module.markers and self._unrolling is None):
            return None
        counter = course.start
        for rounds in range(_SHORT_RANGE + 1 if counter.op == "int" else 0):
            if course.goes_on(counter) is self.values.false:
                return rounds
            counter = self.integers.add(counter, course.step)
        return None

    def _while(self, node: ast.While) -> _Course:
        zero = self.integers.zero
        return _Course(
            zero, zero, lambda _: self.test(node.test), lambda _: None, lambda _: self.values.true, None
        )

    def _for(self, node: ast.For) -> _Course:
        values, items = self.values, self.sequence(node.iter)
        step = values.integer(items.step)

        def is_possible(counter: Term) -> Term:
            follows_an_item = self.is_item(items, self.integers.subtract(counter, step))
            return values.either(values.equal(counter, items.start), follows_an_item)

        named = (
            node.target.elts[0] if isinstance(node.target, ast.Tuple) and node.target.elts else node.target
        )
        is_number = isinstance(items.item(items.start).content, Term) or named is not node.target
        return _Course(
            items.start,
            step,
            lambda counter: self.is_short(items, counter),
            lambda counter: self.assign(node.target, items.item(counter)),
            is_possible,
            named.id if isinstance(named, ast.Name) and items.is_counted and is_number else None,
        )

    def _round(self, node: Loop, course: _Course, counter: Term) -> State:
        """Runs the body once if the loop goes on. Returns the state in which it ends instead."""
        goes_on = course.goes_on(counter)
        ended = State(self.values.both(self.reached, -goes_on), self.frame.variables)
        self.assume(goes_on)
        course.enter(counter)
        self.frame.continues = []
        self.block(node.body)
        self.join([*self.frame.continues, self.state], node)
        return ended

    def _unroll(self, node: Loop, course: _Course, rounds: int) -> None:
        ends, counter = [], course.start
        for _ in range(rounds + 1):
            ends.append(self._round(node, course, counter))
            counter = self.integers.add(counter, course.step)
        self.join(ends, node)

    def _cut(self, node: Loop, course: _Course) -> None:
        """The invariants hold at first, and one round from any state that meets them keeps them."""
        values, frame = self.values, self.frame
        number = self._begun = self._begun + 1
        self._invariants(node, course, course.start, "does not hold when the loop starts")
        entry, changed = self.state, sorted(set(bound_names(node.body)))
        marks = len(self.violations), len(frame.returns), len(self.cuts)
        like = entry.variables
        for _ in range(_MAX_WIDENINGS):
            self.state = State(
                entry.reached,
                entry.variables | {name: self._any(name, like[name]) for name in changed if name in like},
            )
            counter = values.unknown("counter", INT) if isinstance(node, ast.For) else course.start
            self.assume(course.is_possible(counter))
            if isinstance(node, ast.For):
                self._keep_last_item(node, course, counter, changed)
            with self.taken_for_granted():
                self._invariants(node, course, counter, "")
            head = frame.variables
            ended = self._round(node, course, counter)
            # A round may give a variable a wider type, such as an int where there was None. Then start over.
            wider = self.merged(values.unknown("round", BOOL), like, frame.variables, node)
            if self.reached is values.false or all(
                self._kind(wider.get(n)) == self._kind(like.get(n)) for n in changed
            ):
                self.cuts.append(Cut(node, frame, number, self._begun, entry, head, self.state))
                self._invariants(
                    node, course, self.integers.add(counter, course.step), "is not kept by the loop"
                )
                self.state = ended
                return
            like, frame.breaks = wider, []
            del self.violations[marks[0] :], frame.returns[marks[1] :], self.cuts[marks[2] :]
        raise Unsupported(node, "a loop whose variables keep changing type")

    def _keep_last_item(self, node: ast.For, course: _Course, counter: Term, changed: list[str]) -> None:
        """Between rounds the loop's variables hold the last item, but for those that the body assigns."""
        before = self.frame.variables
        course.enter(self.integers.subtract(counter, course.step))
        entered = self.frame.variables | {name: before[name] for name in changed if name in before}
        self.frame.variables = self.merged(self.values.equal(counter, course.start), before, entered, node)

    def _any(self, name: str, like: Variable) -> Variable:
        values = self.values
        is_bound = values.true if like.is_bound is values.true else values.unknown(f"{name} is bound", BOOL)
        return Variable(values.unknown_like(name, like.value), is_bound)

    def _kind(self, variable: Variable | None) -> object:
        return variable and (self.values.type_of(variable.value), variable.is_bound is self.values.true)

    def _invariants(self, node: Loop, course: _Course, counter: Term, failure: str) -> None:
        variables, self.in_invariant = self.frame.variables, True
        if course.counter_name:
            self.bind(course.counter_name, self.values.of(counter))
        with self.inside(replace(self.frame, knows_old=True)), self.in_a_marker(checks_requires=True):
            for marker in self.frame.module.markers.get(node, ()):
                if marker.kind == "invariant":
                    what = f"invariant {marker.text} {failure}"
                    self.require(self.test(marker.condition), marker.condition, what)
        self.frame.variables, self.in_invariant = variables, False
