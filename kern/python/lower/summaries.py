"""Calls by contract. The callee is lowered once, as a program of its own in the same obligation.

So its contract is used only where it is proved too. All else that the caller learns, such as the result's
type, is found by lowering the callee until what its recursive calls were taken to do covers what it does.
"""

import ast
from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from typing import cast

from kern.il import syntax as il
from kern.logic.sorts import BOOL
from kern.python.lower import calls, comparisons, contracts, exceptions, heap, hinting, models, shapes
from kern.python.lower.context import Context, Cut, Function, Summary
from kern.python.lower.flow import Boundary, DeadEnd, Frame
from kern.python.lower.heap import Path
from kern.python.lower.values import NONE, Atom, Box, Listed, Ref, Thrown, Value, atoms, descendants
from kern.python.markers import Marker

_MOST_ATTEMPTS = 8
Cells = dict[Path, set[int]]


def call(cx: Context, function: Function, arguments: dict[str, Value]) -> Value:
    if function.outer or not isinstance(function.node, ast.FunctionDef):
        cx.refuse(", an inner function that calls itself")
    if cx.mode.in_variant:  # No obligation would show that the call keeps its contract, or that it ends.
        cx.refuse(", a call in a `decreases` of a function that is recursive or known by its contract")
    cells = Cells()
    given = heap.boxed(cx, Listed("tuple", tuple(arguments.values())), cells, lambda _: True)
    summary = _summary_for(cx, function, list(arguments), given)
    contracts.check_call(cx, function, arguments, is_assumed=True, hinted=_hinted(cx, function, "requires"))
    if cx.open_summaries:
        cx.open_summaries[-1].recursions |= summary.recursions
        cx.open_summaries[-1].has_loops |= summary.has_loops
    if summary in cx.open_summaries:
        _note_recursion(cx, summary, arguments)
    # A generator may stop before a call that would not end, yet its `ensures` is stated of every item.
    if cx.mode.in_marker or cx.indexes:
        cx.must_end |= summary.recursions
        if summary.has_loops:
            cx.refuse(", which has a loop and is called from a condition or a comprehension")
    cx.arbitrary_choices += not summary.is_deterministic
    with cx.changed(checks=False):
        promises = contracts.Promises(cx, function, arguments, _hinted(cx, function, "ensures"))
    result = _outcome(cx, summary, arguments, cells, promises)
    promises.unraised(is_assumed=True)
    promises.ensured(result, is_assumed=True)
    with cx.changed(checks=False):
        contracts.keep_invariants(cx, function, [*arguments.values(), result], None, is_exit=True)
    if _can_unfold(cx, summary):
        _unfold(cx, function, arguments, result)
    return result


def _hinted(cx: Context, function: Function, kind: str) -> list[Marker]:
    return hinting.hinted(cx, Frame(function.module, frozenset(), None, function.owner), function.node, kind)


def _covers(cx: Context, like: Value, value: Value) -> bool:
    return shapes.shape(cx.f, shapes.widen(cx.f, like, value)) == shapes.shape(cx.f, like)


def _summary_for(cx: Context, function: Function, names: list[str], given: Value) -> Summary:
    for each in cx.open_summaries:
        if each.function == function:
            if each is not cx.open_summaries[-1] or cx.mode.in_marker:
                cx.refuse(", a recursion through a marker, or among functions that each call themselves")
            each.parameters = shapes.widen(cx.f, each.parameters, given)
            each.recursions.add(function.node)
            return each
    for each in cx.summaries:
        if each.function == function and _covers(cx, each.parameters, given):
            return each
    summary = Summary(function, given)
    cx.open_summaries.append(summary)
    try:
        for _ in range(_MOST_ATTEMPTS):
            before = _state_of(cx, summary)
            with cx.afresh(), cx.handling(Boundary(lambda _: cx.f.false)):
                summary.body, _ = cx.nested(partial(_lower, cx, summary, names))
            if function.node not in summary.recursions or _state_of(cx, summary) == before:
                cx.summaries.append(summary)
                return summary
    finally:
        cx.open_summaries.pop()
    cx.refuse(", a recursion whose values keep changing type")


def _state_of(cx: Context, summary: Summary) -> Hashable:
    likes = (summary.parameters, summary.result, summary.thrown, *summary.writes.values())
    flags = summary.pins, summary.is_deterministic, summary.has_loops, len(summary.recursions)
    return tuple(shapes.shape(cx.f, each) for each in likes), flags


def _lower(cx: Context, summary: Summary, names: list[str]) -> Value:
    function, own_cells, choices, cuts = (
        summary.function,
        dict[Path, int](),
        cx.arbitrary_choices,
        set(cx.cuts),
    )
    given = heap.unboxed(cx, cx.unknown("argument", summary.parameters), own_cells)
    for a in own_cells.values():
        for b in own_cells.values():
            if {shapes.kind_of(e) for e in atoms(cx.state.heap[a])} & {
                shapes.kind_of(e) for e in atoms(cx.state.heap[b])
            }:
                heap.make_rivals(cx, a, b)
    models.assume_valid(cx, given)
    values = cast(tuple[Value, ...], cast(Listed, given).items)
    arguments = dict(zip(names, values, strict=True))
    contracts.keep_invariants(cx, function, list(values), None)
    contracts.assume_requires(cx, function, arguments, _hinted(cx, function, "requires"))
    summary.start = cx.state._replace(variables=({}, arguments))
    promises = contracts.Promises(cx, function, arguments, _hinted(cx, function, "ensures"))

    def returned(result: Value) -> Value:
        _note_exit(cx, summary, own_cells)
        summary.result = shapes.widen(cx.f, summary.result, _fresh(cx, result, set(own_cells.values())))
        promises.unraised()
        promises.ensured(result)
        contracts.keep_invariants(cx, function, [*values, result], "may fail on return", is_exit=True)
        return NONE

    def raised(caught: Atom) -> Value:
        atom = cast(Thrown, caught)
        is_tolerated = not atom.origin.is_assert and any(map(atom.exception.kind.derives_from, cx.tolerated))
        cx.require(
            promises.allows(atom) if promises.raises else cx.f.truth(is_tolerated), promises.label(atom)
        )
        _note_exit(cx, summary, own_cells)
        if any(isinstance(each, Ref) for each in descendants(atom)):
            cx.refuse(", whose exception holds an object that can be changed")
        failure = f"may fail when {atom.exception.kind.name} is raised"
        contracts.keep_invariants(cx, function, list(values), failure)
        summary.thrown = shapes.widen(cx.f, summary.thrown, atom)
        return NONE

    body = partial(calls.inline, cx, function, arguments)
    with suppress(DeadEnd):
        exceptions.catching(cx, lambda _: True, body, returned, lambda thrown: cx.split(thrown, raised))
    summary.is_deterministic &= cx.arbitrary_choices == choices and not summary.writes
    summary.has_loops |= any(not isinstance(cx.cuts[e].node, ast.FunctionDef) for e in cx.cuts.keys() - cuts)
    return NONE


def _note_exit(cx: Context, summary: Summary, own_cells: dict[Path, int]) -> None:
    """What it has done to its arguments. An object that it wrote under another name counts as written."""
    for path, cell in own_cells.items():
        content, summary.pins = cx.state.heap[cell], summary.pins or cell in cx.state.pinned
        if cell in cx.written or (
            heap.STALE in atoms(content) and not cx.written.issubset(own_cells.values())
        ):
            if any(isinstance(each, Ref) for each in descendants(content)):
                cx.refuse(", which changes an object that holds another")
            summary.writes[path] = shapes.widen(cx.f, summary.writes.get(path, content), content)


def _fresh(cx: Context, result: Value, arguments: set[int]) -> Value:
    """The result's type. Each object in it must be new, and there once."""
    cells = Cells()
    like = heap.boxed(cx, result, cells, lambda _: True)
    groups = [*cells.values(), arguments | cx.state.pinned]
    if any(heap.may_be_one(cx, each, other) for n, each in enumerate(groups) for other in groups[n + 1 :]):
        cx.refuse(", whose result may share an object")
    return like


def _note_recursion(cx: Context, summary: Summary, arguments: dict[str, Value]) -> None:
    function, end = summary.function, cx.state._replace(variables=({}, arguments))
    frames = [cx.frames[0], Frame(function.module, frozenset(arguments), None, function.owner)]
    node = cast(ast.FunctionDef, function.node)
    cx.cuts[number := next(cx.numbers)] = Cut(node, frames, summary.start, summary.start, end)
    cx.statements.append(il.Mark(number))


def _outcome(
    cx: Context, summary: Summary, arguments: dict[str, Value], cells: Cells, promises: contracts.Promises
) -> Value:
    f, name = cx.f, getattr(summary.function.node, "name", "")
    inputs = [heap.copy(cx, each) for each in arguments.values()]
    for path, like in summary.writes.items():
        if len(places := cells.get(path, ())) > 1:
            cx.refuse(", which changes one of several objects")
        for cell in places:
            heap.write(cx, Ref(cell), cx.unknown(name, shapes.widen(f, like, cx.state.heap[cell])))
            models.assume_valid(cx, Ref(cell))
    for cell in set().union(*cells.values()) if summary.pins else ():
        heap.pin(cx, cell)

    def throw(thrown: Thrown) -> Value:
        with cx.changed(checks=False):
            contracts.keep_invariants(cx, summary.function, list(arguments.values()), None)
        cx.throw(thrown)

    for each in cast(list[Thrown], atoms(cx.unknown(name, summary.thrown))):
        may_raise = promises.allows(each) if promises.raises else f.true
        cx.branch(f.both(may_raise, cx.symbol(f"{name} raises", BOOL)), partial(throw, each), lambda: NONE)
    if not atoms(summary.result):
        cx.assume(f.false)
    is_function = summary.is_deterministic
    found = (
        shapes.function_of(f, summary, name, inputs, summary.result)
        if is_function
        else cx.unknown(name, summary.result)
    )
    result = heap.unboxed(cx, found, {})
    models.assume_valid(cx, result)
    return result


def _can_unfold(cx: Context, summary: Summary) -> bool:
    is_plain = (
        summary.is_deterministic and not summary.has_loops and summary.function.node in summary.recursions
    )
    is_small = not any(isinstance(each, Box) for each in descendants(summary.result))
    is_finished = summary not in cx.open_summaries
    return (
        is_plain
        and is_small
        and is_finished
        and cx.mode.unfoldings > (1 if cx.indexes and cx.mode.unfoldings < 2 else 0)
    )


def _unfold(cx: Context, function: Function, arguments: dict[str, Value], result: Value) -> None:
    """The call has returned, so its body ran to its end and gave this."""

    def equate() -> Value:
        cx.fact(comparisons.identical(cx, calls.inline(cx, function, arguments), result))
        return NONE

    before, calls_made = cx.state, len(cx.diverging_calls)
    with (
        contracts.taken_for_granted(cx),
        cx.changed(unfoldings=cx.mode.unfoldings - 1, first_frame=len(cx.frames)),
    ):
        cx.each(None, cx.f.true, equate)
    cx.state = before
    del cx.diverging_calls[calls_made:]
