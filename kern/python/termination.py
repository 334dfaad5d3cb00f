"""The obligation that a `while` or a recursion ends: a variant falls in each round that another follows."""

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from kern.il import syntax as il
from kern.il.conditions import Conditions
from kern.logic.terms import Term
from kern.python.errors import Unsupported
from kern.python.lower import contracts, expressions, hinting, operators
from kern.python.lower.context import Context, Cut, Recursion
from kern.python.lower.flow import MOST_STEPS, Boundary, TooLarge

AT_ENTRY, AT_HEAD, AT_END = range(3)  # The moments of a cut.
_FLOOR = -(2**64)  # A variant may go below zero. Any floor will do for termination.


class Repetition(NamedTuple):
    """A `while`, or a function that calls itself."""

    node: ast.While | ast.FunctionDef
    place: str
    rounds: list[tuple[Cut, Term]]  # Each with when it is followed by another.
    declared: list[str]  # Its `decreases` markers.
    is_in_marker: bool  # Then it must end, even under `diverges`.


def repetitions(cx: Context, conditions: Conditions) -> list[Repetition]:
    found = [(cx.cuts[each.number], each.repeats) for each in conditions.rounds]
    found += [(cx.cuts[number], each) for number, each in conditions.marks.items() if number in cx.cuts]
    grouped: dict[ast.While | ast.FunctionDef, list[tuple[Cut, Term]]] = {}
    for cut, repeats in found:
        if not isinstance(cut.node, ast.For):
            grouped.setdefault(cut.node, []).append((cut, repeats))

    def of(node: ast.While | ast.FunctionDef, rounds: list[tuple[Cut, Term]]) -> Repetition:
        frame = rounds[0][0].frames[-1]
        declared = [each.text for each in frame.module.markers_of(node, "decreases")]
        return Repetition(node, hinting.place_of(cx, frame, node), rounds, declared, node in cx.must_end)

    return [of(*each) for each in grouped.items()]


class Termination:
    """It takes correctness for granted."""

    def __init__(self, cx: Context, conditions: Conditions) -> None:
        self._cx, self.f, self.whiles = cx, cx.f, repetitions(cx, conditions)

    def stalls(self, loop: int, guess: str | None) -> Term:
        """When a round fails to bring down its `decreases`, or this variant. Raises `Unsupported`."""
        f, (node, _, rounds, _, _) = self.f, self.whiles[loop]
        repeating = [(cut, f.both(repeats, self._goes_on(cut))) for cut, repeats in rounds if cut.end]

        def stalls(variant: ast.expr, floor: int | None) -> Term:
            return f.either(*(f.both(again, -self._falls(cut, variant, floor)) for cut, again in repeating))

        declared = [each.condition for each in rounds[0][0].frames[-1].module.markers_of(node, "decreases")]
        if guess is None:
            return f.either(*(stalls(each, _FLOOR) for each in declared or [ast.Constant(0)]))
        # What falls for as long as a loop lasts is bounded, if the loop ends.
        guessed = hinting.as_marker("decreases", guess, node).condition
        return f.either(*(stalls(each, None) for each in declared), stalls(guessed, _FLOOR))

    def _goes_on(self, cut: Cut) -> Term:
        if isinstance(cut.node, ast.While):
            with suppress(Unsupported):
                holds, is_defined = self._read(cut, AT_END, expressions.test, cut.node.test)
                return self.f.implies(is_defined, holds)
        return self.f.true

    def _falls(self, cut: Cut, variant: ast.expr, floor: int | None) -> Term:
        """A tuple falls if one of its parts does, and none before that part rises."""
        f = self.f
        parts: Sequence[ast.expr] = variant.elts if isinstance(variant, ast.Tuple) else [variant]
        falls = f.false
        for part in reversed(parts):
            before, was_defined = self._read(cut, AT_HEAD, _number, part)
            after, is_defined = self._read(cut, AT_END, _number, part)
            is_bounded = f.true if floor is None else f.at_most(f.integer(floor), before)
            here = f.both(is_bounded, f.less(after, before))
            falls = f.both(was_defined, is_defined, f.either(here, f.both(f.at_most(after, before), falls)))
        return falls

    def _read(
        self, cut: Cut, moment: int, read: Callable[[Context, ast.expr], Term], node: ast.expr
    ) -> tuple[Term, Term]:
        """What an expression gives then, and when nothing goes wrong in it."""
        cx, f, choices = self._cx, self.f, self._cx.arbitrary_choices
        body, value = lowered_at(cx, cut, moment, node, lambda: read(cx, node), checks_requires=False)
        if cx.arbitrary_choices != choices:
            raise Unsupported(node)
        if value is None:
            return (f.zero if read is _number else f.false), f.false
        (conditions := Conditions(f)).add(body)
        return value, -f.either(*(each.condition for each in conditions.violations))


def lowered_at(
    cx: Context, cut: Cut, moment: int, node: ast.expr, read: Callable[[], Term], checks_requires: bool
) -> tuple[il.Body, Term | None]:
    """Reads an expression as a marker of the loop's. Raises `Unsupported`."""
    state, counters = (cut.entry, cut.head, cut.end or cut.head)[moment], cut.counters[moment]
    cx.steps_left, cx.obstacles = MOST_STEPS, []
    # A caller's values are no part of its callee's state, so a variant must not see them.
    before = None if isinstance(cut.node, ast.FunctionDef) else cut.entry
    scope = contracts.loop_scope(cut.frames[-1], counters, before)
    try:
        with cx.afresh(in_marker=True, checks_requires=checks_requires, oldest_cell=next(cx.numbers)):
            cx.frames, cx.state = list(cut.frames), state._replace(known=frozenset())
            with cx.inside(scope, counters), cx.handling(Boundary(lambda _: cx.f.false)):
                found = cx.nested(read)
    except (Recursion, TooLarge):
        raise Unsupported(node) from None
    if cx.obstacles:
        raise cx.obstacles[0]
    return found


def _number(cx: Context, node: ast.expr) -> Term:
    with cx.changed(in_variant=True):
        return operators.integer(cx, expressions.value(cx, node))
