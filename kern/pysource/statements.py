"""What Python's statements mean. A loop is cut at its invariants, or unrolled."""

import ast
import builtins
from collections.abc import Callable
from typing import NamedTuple

from kern.logic.sorts import BOOL, INT
from kern.logic.terms import Term
from kern.pysource.calls import Calls
from kern.pysource.errors import Unsupported, excerpt
from kern.pysource.modules import Defined, Module, bound_names
from kern.pysource.paths import State, Variable
from kern.pysource.values import Value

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


class Statements(Calls):
    def __init__(self, module: Module, unrolling: int | None = None) -> None:
        """With `unrolling`, runs that go round a loop more often are left out. That only finds bugs."""
        super().__init__(module)
        self._unrolling = unrolling
        self.cut_loops = 0
        # For each `while`: its line, and when a round fails to bring it nearer to its end.
        self.stalls: list[tuple[int, Term]] = []

    def block(self, statements: list[ast.stmt]) -> Value:
        # Even what cannot be reached is read: a `yield` or a `global` there changes the whole function.
        for statement in statements:
            self._statement(statement)
        return self.values.none

    def _statement(self, node: ast.stmt) -> None:
        values, frame = self.values, self.frame
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(ast.Name(), _, None):
                pass
            case ast.Expr(expression):
                self.value(expression)
            case ast.Assign(targets, expression):
                value = self.value(expression)
                for target in targets:
                    self.assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as expression):
                self.assign(target, self.value(expression))
            case ast.AugAssign(target, op, expression):
                self.assign(target, self.arithmetic(self.value(target), op, self.value(expression), node))
            case ast.If(test, then, otherwise):
                self.branch(self.test(test), lambda: self.block(then), lambda: self.block(otherwise), node)
            case ast.Assert(test, message):
                self.require(self.test(test), node, f"`assert {excerpt(test)}` may fail")
                self._never(lambda: self._message(message) if message else None)
            case ast.Return(result):
                value = self.value(result) if result else values.none
                frame.returns.append((self.reached, value))
                self.reached = values.false
            case ast.Raise(ast.expr() as exception, None | ast.Constant(None)):
                self._raise(exception)
            case ast.Break() | ast.Continue():
                (frame.breaks if isinstance(node, ast.Break) else frame.continues).append(self.state)
                self.reached = values.false
            case ast.While() | ast.For():
                self._loop(node)
            case _:
                raise Unsupported(node)

    def _never(self, read: Callable[[], object]) -> None:
        start = self.state
        self.reached = self.values.false
        read()
        self.state = start

    def _raise(self, exception: ast.expr) -> None:
        call = exception if isinstance(exception, ast.Call) else ast.Call(exception, [], [])
        if call.keywords or not self._is_exception(self.callee(call.func)):
            raise Unsupported(exception, f"raising `{excerpt(exception)}`")
        for argument in call.args:
            self._message(argument)
        if self.in_formula:
            self.require(self.values.false, exception, f"`raise {excerpt(exception)}` may be reached")
        self.reached = self.values.false

    def _is_exception(self, found: object) -> bool:
        """A class whose constructor takes any arguments and cannot fail."""
        match found:
            case str() if found.startswith("builtins."):
                kind = getattr(builtins, found.removeprefix("builtins."), None)
                is_fussy = found.endswith("Group") or "Unicode" in found
                return isinstance(kind, type) and issubclass(kind, BaseException) and not is_fussy
            case Defined(module, ast.ClassDef(_, [base], [], body, [])):
                is_plain = not {"__init__", "__new__"} & set(bound_names(body))
                return is_plain and self._is_exception(module.resolve(base))
        return False

    def _message(self, node: ast.expr) -> None:
        """Text is not modelled, but what goes into it may fail."""
        match node:
            case ast.Constant():
                pass
            case ast.JoinedStr(parts):
                for part in parts:
                    self._message(part)
            case ast.FormattedValue(inner, _, None):
                self.value(inner)
            case ast.BinOp(ast.Constant(str(template)), ast.Mod(), inner) if template.count("%") == 1:
                if not any(code in template for code in ("%d", "%r", "%s")):
                    raise Unsupported(node)
                self.number(inner)
            case _:
                self.value(node)

    def _loop(self, node: Loop) -> None:
        frame = self.frame
        course = self._while(node) if isinstance(node, ast.While) else self._for(node)
        outer, frame.breaks, frame.continues = (frame.breaks, frame.continues), [], []
        rounds = self._unrolling
        if rounds is None and node not in frame.module.markers and isinstance(node, ast.For):
            ends = (
                self.integers.add(course.start, self.integers.multiply(course.step, self.values.integer(n)))
                for n in range(_SHORT_RANGE + 1)
            )
            rounds = next(
                (n for n, counter in enumerate(ends) if course.goes_on(counter) is self.values.false), None
            )
        if rounds is not None:
            self._unroll(node, course, rounds)
        elif self.in_formula:
            raise Unsupported(node, "a loop in a function that a condition or a generator calls")
        else:
            self._cut(node, course)
        broken, (frame.breaks, frame.continues) = frame.breaks, outer
        self.block(node.orelse)
        self.join([*broken, self.state], node)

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
        self.cut_loops += 1
        self._invariants(node, course, course.start, "does not hold when the loop starts")
        entry, changed = (
            self.state,
            sorted(set(bound_names([*node.body, *([node.target] if isinstance(node, ast.For) else [])]))),
        )
        marks = len(self.violations), len(frame.returns), len(self.stalls)
        like = entry.variables
        for _ in range(_MAX_WIDENINGS):
            self.state = State(
                entry.reached,
                entry.variables | {name: self._any(name, like[name]) for name in changed if name in like},
            )
            counter = values.unknown("counter", INT) if isinstance(node, ast.For) else course.start
            self.assume(course.is_possible(counter))
            with self.taken_for_granted():
                self._invariants(node, course, counter, "")
            before = self._distance(node)
            ended = self._round(node, course, counter)
            # A round may give a variable a wider type, such as an int where there was None. Then start over.
            wider = self.merged(values.unknown("round", BOOL), like, frame.variables, node)
            if self.reached is values.false or all(
                self._kind(wider.get(n)) == self._kind(like.get(n)) for n in changed
            ):
                self._note_progress(node, before)
                self._invariants(
                    node, course, self.integers.add(counter, course.step), "is not kept by the loop"
                )
                self.state = ended
                return
            like, frame.breaks = wider, []
            del self.violations[marks[0] :], frame.returns[marks[1] :], self.stalls[marks[2] :]
        raise Unsupported(node, "a loop whose variables keep changing type")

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
        with self.as_a_formula():
            for marker in self.frame.module.markers.get(node, ()):
                self.require(
                    self.test(marker.condition), marker.condition, f"invariant {marker.text} {failure}"
                )
        self.frame.variables, self.in_invariant = variables, False

    def _distance(self, node: Loop) -> Term | None:
        """How far a `while` is from its end, going by the first thing that it tests."""
        if isinstance(node, ast.For):
            return None
        test, start, integers = node.test, self.state, self.integers
        while isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
            test = test.values[0]
        with self.taken_for_granted():
            sides = [
                self.value(each).content
                for each in (
                    [test.left, test.comparators[0]]
                    if isinstance(test, ast.Compare) and not isinstance(test.ops[0], ast.In | ast.NotIn)
                    else [test]
                    if isinstance(test, ast.Name)
                    else []
                )
            ]
        self.state = start
        numbers = [self.values.as_integer(side) for side in sides if isinstance(side, Term)]
        if not sides or len(numbers) < len(sides):
            return None
        gap = integers.subtract(numbers[0], numbers[1] if numbers[1:] else integers.zero)
        op = test.ops[0] if isinstance(test, ast.Compare) else None
        return (
            integers.negate(gap)
            if isinstance(op, ast.Lt | ast.LtE)
            else gap
            if isinstance(op, ast.Gt | ast.GtE)
            else integers.absolute(gap)
        )

    def _note_progress(self, node: Loop, before: Term | None) -> None:
        if isinstance(node, ast.While):
            values, after = self.values, self._distance(node)
            nearer = (
                values.both(values.at_most(self.integers.zero, before), values.less(after, before))
                if before and after
                else values.false
            )
            self.stalls.append((node.lineno, values.both(self.reached, -nearer)))
