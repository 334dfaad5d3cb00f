"""The obligation that a `while` ends: some variant falls in each round that another follows.

A variant may need facts that no invariant states, such as that a divisor stays positive. Those that are
chosen are proved by induction in the same obligation. So a wrong guess costs an answer, and nothing else.
"""

import ast
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from kern.logic.obligation import Obligation, Signature
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.python import guesses
from kern.python.errors import Unsupported
from kern.python.loops import Cut, Loop, Loops
from kern.python.paths import Variable

# A declared variant may go below zero. Any floor will do for termination.
_LOW_FLOOR = -(2**64)


class _Fact(NamedTuple):
    """In one cut of its loop."""

    cut: Cut
    is_assumed: Term  # At the head of a round.
    is_broken: Term


class While(NamedTuple):
    line: int
    declared: list[str]  # Its `decreases` markers.
    stalls: list[Term]  # For each variant: when a round fails to bring it down.


class Termination:
    """Raises `Unsupported` for a `decreases` that cannot be read. It takes correctness for granted."""

    def __init__(self, run: Loops, allowed: Term) -> None:
        self._run, self._values, self._allowed = run, run.values, allowed
        # These stand for getting to a loop, and to the end of its round. A model shows their values plainly,
        # which it need not do for a path with quantifiers.
        self._enters = {cut.number: run.values.unknown("enters", BOOL) for cut in run.cuts}
        self._repeats = {cut.number: run.values.unknown("repeats", BOOL) for cut in run.cuts}
        loops: dict[Loop, list[Cut]] = {}
        for cut in run.cuts:
            loops.setdefault(cut.node, []).append(cut)
        self.whiles = [self._while(n, cuts) for n, cuts in loops.items() if isinstance(n, ast.While)]
        self.facts = [fact for node, cuts in loops.items() for fact in self._facts(node, cuts)]
        self._signature = Signature(functions=dict(run.values.functions))

    def obligation(self, loop: int, variant: int, facts: Collection[int]) -> Obligation:
        """Has no model if these facts always hold, and this variant of this loop always falls."""
        values, chosen = self._values, [each for number in facts for each in self.facts[number]]

        def given(cuts: int) -> Term:
            """Only of loops that have begun, or a fact would vouch for itself."""
            return values.both(*(each.is_assumed for each in chosen if each.cut.number <= cuts))

        paths = [
            values.either(-flags[cut.number], values.both(state.reached, given(begun)))
            for cut in self._run.cuts
            for flags, state, begun in (
                (self._enters, cut.entry, cut.number - 1),
                (self._repeats, cut.end, cut.last_inner),
            )
        ]
        fails = values.either(self.whiles[loop].stalls[variant], *(each.is_broken for each in chosen))
        return Obligation(values.terms, self._signature, (self._allowed, values.both(*paths), fails))

    def _facts(self, node: Loop, cuts: list[Cut]) -> Iterator[list[_Fact]]:
        for guess in guesses.facts(node):
            with suppress(Unsupported):
                yield [self._fact(cut, guess) for cut in cuts]

    def _fact(self, cut: Cut, guess: ast.expr) -> _Fact:
        values, entry = self._values, cut.entry.variables
        remembered = {guesses.on_entry(name): each for name, each in entry.items()}
        at_first, at_head, at_end = (
            values.both(*self._read(cut, {**variables, **remembered}, self._run.test, guess))
            for variables in (entry, cut.head, cut.end.variables)
        )
        is_broken = values.either(
            values.both(self._enters[cut.number], -at_first), values.both(self._repeats[cut.number], -at_end)
        )
        return _Fact(cut, values.either(-cut.entry.reached, at_head), is_broken)

    def _while(self, node: ast.While, cuts: list[Cut]) -> While:
        values = self._values
        rounds = [(cut, self._goes_round_again(cut, node)) for cut in cuts]

        def stalls(variant: ast.expr, floor: int | None) -> Term:
            return values.either(
                *(values.both(again, -self._falls(c, variant, floor)) for c, again in rounds)
            )

        markers = [m for m in cuts[0].frame.module.markers.get(node, ()) if m.kind == "decreases"]
        *bounded, rises = (
            values.either(*(stalls(each.condition, floor) for each in markers))
            for floor in (0, _LOW_FLOOR, None)
        )
        found = bounded if markers else []
        for guess in guesses.variants(node):
            with suppress(Unsupported):
                # What falls for as long as a loop lasts is bounded, if the loop ends.
                found.append(values.either(rises, stalls(guess, 0)))
        return While(node.lineno, [each.text for each in markers], list(dict.fromkeys(found)))

    def _goes_round_again(self, cut: Cut, node: ast.While) -> Term:
        goes_on = self._values.true
        with suppress(Unsupported):
            goes_on, _ = self._read(cut, cut.end.variables, self._run.test, node.test)
        return self._values.both(self._repeats[cut.number], goes_on)

    def _falls(self, cut: Cut, variant: ast.expr, floor: int | None) -> Term:
        """A tuple falls if one of its parts does, and none before that part rises."""
        values = self._values
        parts: Sequence[ast.expr] = variant.elts if isinstance(variant, ast.Tuple) else [variant]
        falls = values.false
        for part in reversed(parts):
            before, was_defined = self._read(cut, cut.head, self._run.number, part)
            after, is_defined = self._read(cut, cut.end.variables, self._run.number, part)
            is_bounded = values.true if floor is None else values.at_most(values.integer(floor), before)
            here = values.both(is_bounded, values.less(after, before))
            later = values.both(values.at_most(after, before), falls)
            falls = values.both(was_defined, is_defined, values.either(here, later))
        return falls

    def _read(
        self, cut: Cut, variables: Mapping[str, Variable], read: Callable[[ast.expr], Term], node: ast.expr
    ) -> tuple[Term, Term]:
        names = cut.frame.local_names.union(variables)
        with self._run.inside(replace(cut.frame, local_names=names, variables=dict(variables))):
            return self._run.attempt(lambda: read(node))
