"""A loop is cut at its invariants, or unrolled."""

import ast
from functools import partial

from kern.il import syntax as il
from kern.il.formulas import upper_bound
from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.python.hints import ROUNDS_DONE
from kern.python.lower import contracts, expressions, hinting, iteration, names, sequences, shapes, statements
from kern.python.lower.carried import Carried
from kern.python.lower.context import Context, Cut
from kern.python.lower.flow import DeadEnd, State, Target
from kern.python.lower.iteration import Stream
from kern.python.lower.values import NONE, UNBOUND, Scalar, Value
from kern.python.modules import bound_names

Loop = ast.For | ast.While
_MOST_ATTEMPTS = 8


def loop(cx: Context, node: Loop) -> None:
    stream = iteration.stream(cx, node.iter) if isinstance(node, ast.For) else None
    has_markers = bool(cx.frame.module.markers_of(node)) and cx.unrolling is None
    rounds = upper_bound(shapes.length(cx.f, stream.items)) if stream and not has_markers else None
    if rounds is None or (rounds > sequences.FEW_ITEMS and stream and not isinstance(stream.items, tuple)):
        rounds = cx.unrolling
    if rounds is None and cx.mode.oldest_cell:
        cx.refuse(", a loop in a function that a condition or a generator calls")

    def lower(broken: Target) -> Value:
        def until_it_ends(ended: Target) -> Value:
            course = _Course(cx, node, stream, broken, ended)
            if rounds is None:
                course.cut()
                raise DeadEnd
            for each in range(rounds + 1):
                course.round(cx.f.integer(each))
            cx.stop()

        cx.block(until_it_ends)
        return statements.block(cx, node.orelse)

    cx.block(lower)


class _Course:
    """How a loop goes round, given how many rounds are done. A `while` ignores that count."""

    def __init__(self, cx: Context, node: Loop, stream: Stream | None, broken: Target, ended: Target) -> None:
        self._cx, self._node, self._stream, self._broken, self._ended = cx, node, stream, broken, ended
        self._before = cx.state

    def round(self, done: Term) -> None:
        cx, node, stream = self._cx, self._node, self._stream
        if isinstance(node, ast.While):
            goes_on = expressions.test(cx, node.test)
        else:
            goes_on = cx.f.less(done, shapes.length(cx.f, stream.items if stream else ()))
        cx.branch(goes_on, lambda: NONE, lambda: cx.leave(self._ended))
        self._enter(done)
        cx.block(self._body)
        if stream:
            iteration.require_unchanged(cx, stream.sources)

    def _enter(self, done: Term) -> Value:
        if self._stream and isinstance(self._node, ast.For):
            statements.assign(self._cx, self._node.target, sequences.item(self._cx, self._stream.items, done))
        return NONE

    def _body(self, continued: Target) -> Value:
        frame = self._cx.frame
        frame.loops.append((self._broken, continued))
        try:
            return statements.block(self._cx, self._node.body)
        finally:
            frame.loops.pop()

    def cut(self) -> None:
        """The invariants hold at first, and one round from any state that meets them keeps them."""
        cx, node = self._cx, self._node
        self._invariants(cx.f.zero, "does not hold when the loop starts")
        done = cx.symbol("rounds", INT) if self._stream else cx.f.zero
        counters = tuple(map(self._counters, (cx.f.zero, done, cx.f.add(done, cx.f.one))))
        assigned, entry, arrivals = set(bound_names(node.body)), cx.state, len(cx.arrivals)
        is_plain = isinstance(node, ast.For) and all(
            isinstance(e, _PLAIN_TARGETS) for e in ast.walk(node.target)
        )
        targets = set(bound_names([node.target])) if isinstance(node, ast.For) and is_plain else set()
        carried = Carried(cx, assigned, remade=targets - assigned)
        for _ in range(_MOST_ATTEMPTS):
            states: list[State] = []
            body, _ = cx.nested(partial(self._any_round, carried, done, states))
            head, end = [*states, None, None][:2]
            if not (head and end and carried.widen(head, end)):
                cx.cuts[number := next(cx.numbers)] = Cut(
                    node, list(cx.frames), entry, head or entry, end, counters
                )
                cx.statements.append(il.Loop(number, body))
                return
            del cx.arrivals[arrivals:]
        cx.refuse(", a loop whose variables keep changing type")

    def _any_round(self, carried: Carried, done: Term, states: list[State]) -> Value:
        cx, f = self._cx, self._cx.f
        carried.forget()
        if self._stream:
            cx.assume(f.both(f.at_most(f.zero, done), f.at_most(done, shapes.length(f, self._stream.items))))
            self._keep_last_item(done, carried.remade)
        self._invariants(done, None)
        states.append(cx.state)
        self.round(done)
        states.append(cx.state)
        self._invariants(f.add(done, f.one), "is not kept by the loop")
        return NONE

    def _keep_last_item(self, done: Term, remade: set[str]) -> None:
        """Between rounds the loop's variables hold the last item, but for those that the body assigns."""
        cx, before = self._cx, self._cx.state
        if remade:
            with contracts.taken_for_granted(cx):
                cx.branch(
                    cx.f.equal(done, cx.f.zero),
                    lambda: NONE,
                    lambda: self._enter(cx.f.subtract(done, cx.f.one)),
                )
            own = before.variables[-1] | {
                name: cx.state.variables[-1].get(name, UNBOUND) for name in sorted(remade)
            }
            cx.state = cx.state._replace(variables=(*before.variables[:-1], own))

    def _counters(self, done: Term) -> dict[str, Value]:
        cx, node, stream = self._cx, self._node, self._stream
        found: dict[str, Value] = (
            {ROUNDS_DONE: Scalar(done)} if stream and names.is_free(cx, ROUNDS_DONE) else {}
        )
        if stream and stream.first and stream.step and isinstance(node, ast.For):
            is_pair = isinstance(node.target, ast.Tuple) and node.target.elts and not stream.range
            named = node.target.elts[0] if isinstance(node.target, ast.Tuple) and is_pair else node.target
            if isinstance(named, ast.Name) and (is_pair or stream.range):
                found[named.id] = Scalar(cx.f.add(stream.first, cx.f.multiply(stream.step, done)))
        return found

    def _invariants(self, done: Term, failure: str | None) -> None:
        """Without a `failure`, they are assumed."""
        cx, node, frame, counters = self._cx, self._node, self._cx.frame, self._counters(done)
        for marker in frame.module.markers_of(node, "invariant") + hinting.hinted(
            cx, frame, node, "invariant"
        ):
            what = failure and f"invariant {marker.text} {failure}"
            with cx.changed(in_invariant=True):
                contracts.demand(
                    cx, contracts.loop_scope(frame, counters, self._before), counters, marker, what
                )


_PLAIN_TARGETS = (ast.Name, ast.Tuple, ast.List, ast.Store)
