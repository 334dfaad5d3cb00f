"""The obligation that a `while` or a recursion ends: some variant falls in each round that another follows.

A variant may need facts that no invariant states, such as that a divisor stays positive. Those that are
chosen are proved by induction in the same obligation. So a wrong guess costs an answer, and nothing else.
"""

import ast
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from kern.il.conditions import Conditions, obligation
from kern.logic.obligation import Obligation
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.python.errors import Unsupported
from kern.python.lower import expressions, guesses, operators
from kern.python.lower.context import Context, Cut, Recursion
from kern.python.lower.flow import MOST_STEPS, Boundary, Frame, State, TooLarge
from kern.python.lower.values import Value

# A declared variant may go below zero. Any floor will do for termination.
_LOW_FLOOR = -(2**64)


class _Round(NamedTuple):
    cut: Cut
    rank: int
    last_inner: int
    entered: Term
    repeated: Term
    # These stand for the last two. A model shows their values plainly, which it need not do for a path
    # with quantifiers.
    enters: Term
    repeats: Term


class _Fact(NamedTuple):
    """In one cut of its loop."""

    rank: int
    is_assumed: Term  # At the head of a round.
    is_broken: Term


class Repetition(NamedTuple):
    """A `while`, or a function that calls itself."""

    line: int
    function: str | None
    declared: list[str]  # Its `decreases` markers.
    stalls: list[Term]  # For each variant: when a round fails to bring it down.
    is_in_marker: bool  # Then it must end, even under `diverges`.


class Termination:
    """Raises `Unsupported` for a `decreases` that cannot be read. It takes correctness for granted."""

    def __init__(self, cx: Context, conditions: Conditions) -> None:
        self._cx, self._f = cx, cx.f
        found = [(cx.cuts[e.number], e.rank, e.last_inner, e.entered, e.repeats) for e in conditions.rounds]
        found += [
            (cx.cuts[n], 0, 0, cx.f.false, each) for n, each in conditions.marks.items() if n in cx.cuts
        ]
        self._rounds = [
            _Round(*each, cx.f.unknown("enters", BOOL), cx.f.unknown("repeats", BOOL)) for each in found
        ]
        loops: dict[ast.For | ast.While | ast.FunctionDef, list[_Round]] = {}
        for each in self._rounds:
            loops.setdefault(each.cut.node, []).append(each)
        self.whiles = [
            self._repetition(n, rounds) for n, rounds in loops.items() if not isinstance(n, ast.For)
        ]
        cut_loops = [(n, rounds) for n, rounds in loops.items() if not isinstance(n, ast.FunctionDef)]
        self.facts = [fact for node, rounds in cut_loops for fact in self._facts(node, rounds)]

    def obligation(self, loop: int, variant: int, facts: Collection[int]) -> Obligation:
        """Has no model if these facts always hold, and this variant of this loop always falls."""
        f, chosen = self._f, [each for number in facts for each in self.facts[number]]

        def given(begun: int) -> Term:
            """Only of loops that have begun, or a fact would vouch for itself."""
            return f.both(*(each.is_assumed for each in chosen if each.rank <= begun))

        paths = [
            f.implies(flag, f.both(reached, given(begun)))
            for each in self._rounds
            for flag, reached, begun in (
                (each.enters, each.entered, each.rank - 1),
                (each.repeats, each.repeated, each.last_inner),
            )
        ]
        fails = f.either(self.whiles[loop].stalls[variant], *(each.is_broken for each in chosen))
        return obligation(f, (f.both(*paths), fails))

    def _facts(self, node: ast.For | ast.While, rounds: list[_Round]) -> Iterator[list[_Fact]]:
        for guess in guesses.facts(node):
            with suppress(Unsupported):
                yield [self._fact(each, guess) for each in rounds]

    def _fact(self, round: _Round, guess: ast.expr) -> _Fact:
        f, cut = self._f, round.cut
        remembered = {guesses.on_entry(name): each for name, each in cut.entry.variables[-1].items()}
        at_first, at_head, at_end = (
            f.both(*self._read(cut, state, expressions.test, guess, remembered))
            for state in (cut.entry, cut.head, cut.end or cut.head)
        )
        is_broken = f.either(f.both(round.enters, -at_first), f.both(round.repeats, -at_end))
        return _Fact(round.rank, f.implies(round.entered, at_head), is_broken)

    def _repetition(self, node: ast.While | ast.FunctionDef, rounds: list[_Round]) -> Repetition:
        f = self._f
        repeating = [(each.cut, self._goes_round_again(each)) for each in rounds if each.cut.end]

        def stalls(variant: ast.expr, floor: int | None) -> Term:
            return f.either(*(f.both(again, -self._falls(cut, variant, floor)) for cut, again in repeating))

        markers = rounds[0].cut.frames[-1].module.markers_of(node, "decreases")
        *bounded, rises = (
            f.either(*(stalls(each.condition, floor) for each in markers)) for floor in (0, _LOW_FLOOR, None)
        )
        found = bounded if markers else []
        for guess in guesses.variants(node):
            with suppress(Unsupported):
                # What falls for as long as a loop lasts is bounded, if the loop ends.
                found.append(f.either(rises, stalls(guess, 0)))
        name = node.name if isinstance(node, ast.FunctionDef) else None
        distinct = list(dict.fromkeys(found or [f.either(*(again for _, again in repeating))]))
        return Repetition(
            node.lineno, name, [each.text for each in markers], distinct, node in self._cx.must_end
        )

    def _goes_round_again(self, round: _Round) -> Term:
        f, cut, goes_on = self._f, round.cut, self._f.true
        if isinstance(cut.node, ast.While) and cut.end:
            with suppress(Unsupported):
                holds, is_defined = self._read(cut, cut.end, expressions.test, cut.node.test)
                goes_on = f.implies(is_defined, holds)
        return f.both(round.repeats, goes_on)

    def _falls(self, cut: Cut, variant: ast.expr, floor: int | None) -> Term:
        """A tuple falls if one of its parts does, and none before that part rises."""
        f = self._f
        parts: Sequence[ast.expr] = variant.elts if isinstance(variant, ast.Tuple) else [variant]
        falls = f.false
        for part in reversed(parts):
            before, was_defined = self._read(cut, cut.head, _number, part)
            after, is_defined = self._read(cut, cut.end or cut.head, _number, part)
            is_bounded = f.true if floor is None else f.at_most(f.integer(floor), before)
            here = f.both(is_bounded, f.less(after, before))
            falls = f.both(was_defined, is_defined, f.either(here, f.both(f.at_most(after, before), falls)))
        return falls

    def _read(
        self,
        cut: Cut,
        state: State,
        read: Callable[[Context, ast.expr], Term],
        node: ast.expr,
        known: dict[str, Value] | None = None,
    ) -> tuple[Term, Term]:
        """What an expression gives in this state, and when nothing goes wrong in it."""
        cx, outer, choices = self._cx, cut.frames[-1], self._cx.arbitrary_choices
        cx.steps_left, cx.obstacles = MOST_STEPS, []
        try:
            with cx.afresh(in_marker=True, checks_requires=False, oldest_cell=next(cx.numbers)):
                cx.frames, cx.state = list(cut.frames), state._replace(known=frozenset())
                scope = Frame(outer.module, frozenset(known or ()), outer, outer.owner)
                with cx.inside(scope, known or {}), cx.handling(Boundary(lambda _: cx.f.false)):
                    body, value = cx.nested(lambda: read(cx, node))
        except (Recursion, TooLarge):
            raise Unsupported(node) from None
        if cx.obstacles or cx.arbitrary_choices != choices:
            raise cx.obstacles[0] if cx.obstacles else Unsupported(node)
        if value is None:
            return (self._f.zero if read is _number else self._f.false), self._f.false
        (conditions := Conditions(self._f)).add(body)
        return value, -self._f.either(*(each.condition for each in conditions.violations))


def _number(cx: Context, node: ast.expr) -> Term:
    return operators.integer(cx, expressions.value(cx, node))
