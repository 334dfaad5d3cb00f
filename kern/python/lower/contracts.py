"""A function's markers, and its class's invariants, as assumptions and assertions."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, cast

from kern.il.syntax import Label
from kern.logic.terms import Term
from kern.python.classes import Class
from kern.python.conditions import is_constructor, is_public
from kern.python.errors import Unsupported, excerpt
from kern.python.lower import expressions, heap, sequences, shapes, tables
from kern.python.lower.context import Context, Function
from kern.python.lower.flow import Boundary, Entry, Frame, State
from kern.python.lower.values import (
    NONE,
    Atom,
    Listed,
    Mapped,
    Opaque,
    Record,
    Ref,
    Thrown,
    Value,
    View,
    atoms,
    descendants,
)
from kern.python.markers import Marker


@contextmanager
def taken_for_granted(cx: Context) -> Iterator[None]:
    """For what has been checked elsewhere."""
    with cx.changed(checks=False), cx.handling(Boundary(lambda _: cx.f.false)):
        yield


def evaluate(
    cx: Context, scope: Frame, known: dict[str, Value], condition: ast.expr, boundary: Boundary
) -> Term:
    before = cx.state
    with (
        cx.inside(scope, known),
        cx.handling(boundary),
        cx.changed(in_marker=True, oldest_cell=next(cx.numbers)),
    ):
        holds = expressions.test(cx, condition)
    cx.state = cx.state._replace(heap=before.heap, pinned=before.pinned)
    return holds


def demand(cx: Context, scope: Frame, known: dict[str, Value], marker: Marker, failure: str | None) -> None:
    """Asserts a condition, or without a `failure` assumes it."""
    with cx.changed(checks=cx.mode.checks and failure is not None, hint=marker.hint):
        holds = evaluate(cx, scope, known, marker.condition, Boundary(lambda _: cx.f.false))
        if failure is None:
            cx.fact(holds)
        else:
            cx.require(holds, _label(cx, marker, failure))


def _label(cx: Context, marker: Marker, what: str) -> Label:
    return cx.label("", marker.condition)._replace(describe=lambda: what)


def _scope(function: Function, known: dict[str, Value], entry: Entry | None = None) -> Frame:
    return Frame(
        function.module, frozenset(known), None, function.owner, entry=entry, knows_old=entry is not None
    )


def loop_scope(frame: Frame, counters: dict[str, Value], before: State | None) -> Frame:
    return Frame(
        frame.module,
        frozenset(counters),
        frame,
        frame.owner,
        entry=frame.entry,
        knows_old=True,
        before=before,
    )


def assume_requires(
    cx: Context, function: Function, arguments: dict[str, Value], hinted: Sequence[Marker] = ()
) -> None:
    """One that raises rules the call out. Python ignores a helper's `requires`, so that narrows nothing."""
    for marker in (*function.module.markers_of(function.node, "requires"), *hinted):
        with cx.changed(checks_requires=False):
            cx.assume(
                evaluate(
                    cx,
                    _scope(function, arguments),
                    arguments,
                    marker.condition,
                    Boundary(lambda _: cx.f.true),
                )
            )


def check_call(
    cx: Context,
    function: Function,
    arguments: dict[str, Value],
    is_assumed: bool = False,
    hinted: Sequence[Marker] = (),
) -> None:
    """That a call meets the callee's `requires` and invariants. Python goes on even if it does not."""
    node = cx.node

    def check(marker: Marker) -> Value:
        label = Label(
            getattr(node, "lineno", 1),
            lambda: f"`{excerpt(node)}` may break requires {marker.text}",
            cx.mode.in_invariant,
            cx.mode.in_marker,
            marker.hint or cx.mode.hint,
        )
        with cx.changed(checks_requires=False):
            boundary = Boundary(lambda _: cx.f.false, lambda _: label)
            holds = evaluate(cx, _scope(function, arguments), arguments, marker.condition, boundary)
        cx.require(holds, label)
        return NONE

    def check_all() -> Value:
        if is_claim(function) and (is_assumed or not cx.mode.in_marker):
            holders = Listed("tuple", tuple(arguments.values())[keeping(function).assumed])
            class_invariants(cx, holders, f"may fail when `{excerpt(node)}` is called", {})
        for each in markers:
            check(each)
        return NONE

    markers = [*function.module.markers_of(function.node, "requires"), *hinted]
    if is_assumed:
        check_all()
    elif cx.mode.checks and (markers or _has_invariants(cx)):
        cx.each(None, cx.f.true, check_all)


def _has_invariants(cx: Context) -> bool:
    return any(each.invariants() for each in cx.checked_classes)


def is_claim(function: Function) -> bool:
    """Whether it has a contract, or would owe its class's invariant if it were public."""
    module, node, owner, outer = function
    has_marker = any(module.markers_of(each) for each in ast.walk(node))
    return not outer and (has_marker or bool(owner and owner.invariants()))


def keep_invariants(
    cx: Context, function: Function, values: list[Value], failure: str | None, is_exit: bool = False
) -> None:
    """For a summary. `values` are the arguments, and on return the result."""
    if is_claim(function):
        assumed, owed = keeping(function)
        holders = Listed("tuple", tuple(values)[owed if is_exit else assumed])
        class_invariants(cx, holders, failure, {}, is_input=False)


def declared_class(cx: Context, function: Function, marker: Marker) -> Class:
    name = marker.exception or marker.condition
    kind = cx.classes.get(function.module.resolve(name))
    if kind is None or not kind.built_in:
        raise Unsupported(name, f"`{excerpt(name)}`, which is no built-in or plain exception class")
    return kind


class Promises:
    """What one allowed call must do. It is made on entry."""

    def __init__(
        self, cx: Context, function: Function, arguments: dict[str, Value], hinted: Sequence[Marker] = ()
    ) -> None:
        self._cx, self._function, self._arguments = cx, function, arguments
        self._entry = Entry(arguments, cx.state.heap)
        self.ensures = [*function.module.markers_of(function.node, "ensures"), *hinted]
        self.raises: list[tuple[Marker, Class, Term]] = []

        def label(thrown: Thrown) -> Label:
            return cx.label(f"in the condition of a `raises`, {thrown.origin.what}", thrown.origin.node)

        for marker in function.module.markers_of(function.node, "raises"):
            with cx.changed(checks_requires=False, is_gap=True):
                boundary = Boundary(lambda _: cx.f.false, label)
                when = evaluate(cx, _scope(function, arguments), arguments, marker.condition, boundary)
            self.raises.append((marker, declared_class(cx, function, marker), when))

    @property
    def must_raise(self) -> Term:
        return self._cx.f.either(*(when for marker, _, when in self.raises if marker.is_conditional))

    def allows(self, thrown: Thrown) -> Term:
        kinds = [] if thrown.origin.is_assert else self.raises
        return self._cx.f.either(
            *(when for _, kind, when in kinds if thrown.exception.kind.derives_from(kind))
        )

    def label(self, thrown: Thrown) -> Label:
        is_gap = thrown.origin.is_explicit and not self.raises and not self._cx.declares_raises
        return self._cx.label(thrown.origin.what, thrown.origin.node)._replace(is_gap=is_gap)

    def unraised(self, is_assumed: bool = False) -> None:
        """On return."""
        cx = self._cx
        for marker, _, when in self.raises:
            if marker.is_conditional and is_assumed:
                cx.assume(-when)
            elif marker.is_conditional:
                cx.check(-when, _label(cx, marker, f"raises {marker.text} may fail"))

    def ensured(self, result: Value, is_assumed: bool = False) -> None:
        known = self._arguments | {"result": result}
        for marker in self.ensures:
            failure = None if is_assumed else f"ensures {marker.text} may fail"
            demand(self._cx, _scope(self._function, known, self._entry), known, marker, failure)


class Keeping(NamedTuple):
    """The arguments whose class invariants hold on entry and when it raises, and those on return."""

    assumed: slice
    owed: slice  # With the result after the arguments.


def keeping(function: Function) -> Keeping:
    name = getattr(function.node, "name", "")
    if function.owner and is_constructor(name):
        return Keeping(slice(1, None), slice(None))
    return Keeping(*[slice(None) if is_public(name) else slice(0)] * 2)


def class_invariants(
    cx: Context, value: Value, failure: str | None, unchanged: dict[int, Value], is_input: bool = True
) -> None:
    """Asserts those of every object that the value leads to, or without a `failure` assumes them.

    `unchanged` is the heap on entry. A container that is as it was then is passed over, and an object
    that a field held then counts still. Pydantic's bounds hold only of the claim's input.
    """

    def conditions(kind: Class) -> list[tuple[Class, Marker]]:
        return [*(kind.bounds() if is_input and not failure else []), *kind.invariants()]

    def has_any(part: Value) -> bool:
        found = _with_keys(cx, heap.copy(cx, part))
        return any((isinstance(e, Record) and conditions(e.kind)) or e == heap.STALE for e in found)

    def visit(part: Value) -> Value:
        for guard, atom in shapes.cases(cx.f, part):
            if has_any(atom):
                cx.branch(guard, lambda: of(atom, heap.read(cx, atom)), lambda: NONE)  # noqa: B023
        return NONE

    def of(place: Atom, content: Value) -> Value:
        if all(isinstance(each, Record | Opaque) for each in atoms(content)) or not isinstance(place, Ref):
            return cx.split(content, lambda each: of_content(place, each))
        is_same = unchanged.get(place.cell) == content or not any(
            conditions(e.kind) for e in _with_keys(cx, content) if isinstance(e, Record)
        )
        return NONE if is_same else cx.split(content, lambda each: of_content(place, each))

    def of_content(place: Atom, content: Atom) -> Value:
        match content:
            case Record(kind, fields):
                for owner, marker in conditions(kind):
                    _meet(cx, owner, marker, place, failure)
                earlier = unchanged.get(place.cell) if isinstance(place, Ref) else None
                held = earlier.fields.items() if isinstance(earlier, Record) else ()
                dropped = [each for name, each in held if each != fields.get(name)]
                for each in (*fields.values(), *dropped):
                    visit(each)
            case Listed(_, items):
                _each_item(cx, items, visit)
            case _:
                table = cast(Mapped, content)
                _each_item(cx, table.keys, visit)
                if has_any(table.get):
                    _each_item(cx, tables.entries_of(cx, table, with_keys=False), visit)
        return NONE

    if any(conditions(each) for each in cx.checked_classes):
        visit(value)


def _with_keys(cx: Context, value: Value) -> Iterator[Atom]:
    """Its descendants, and those of each table's keys."""
    for each in descendants(value):
        yield each
        if isinstance(each, Mapped):
            yield from _with_keys(cx, shapes.any_item(cx.f, each.keys))


def _meet(cx: Context, owner: Class, marker: Marker, holder: Atom, failure: str | None) -> None:
    scope, known = Frame(owner.module, frozenset(["self"]), None, owner), dict[str, Value](self=holder)
    if failure:
        demand(cx, scope, known, marker, f"invariant {marker.text} {failure}")
        return
    with cx.changed(checks_requires=False):  # As for a `requires`, a helper's own must narrow nothing.
        cx.fact(evaluate(cx, scope, known, marker.condition, Boundary(lambda _: cx.f.true)))


def _each_item(cx: Context, items: tuple[Value, ...] | View, visit: Callable[[Value], Value]) -> None:
    if isinstance(items, tuple):
        for each in items:
            visit(each)
    else:
        index = cx.f.variable()
        cx.each(index, cx.f.within(index, items.length), lambda: visit(sequences.item(cx, items, index)))
