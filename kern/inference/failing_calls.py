"""From a model of a function's obligation to a call that really fails."""

import ast
import random
from collections.abc import Callable, Iterator
from contextlib import suppress

from kern.checker.models.evaluator import Evaluator
from kern.checking.calls import Calls, FailedCall
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.python.values import Items, Value

_LONGEST_LIST, _LONGEST_SHORTENED = 1000, 100
_NEIGHBOURS = 400
# Rounds of loops allowed for the model's own arguments, and for each neighbour's.
_ROUNDS, _ROUNDS_FOR_A_NEIGHBOUR, _ROUNDS_FOR_ALL_NEIGHBOURS = 3_000_000, 100_000, 2_000_000


class _TooLong(Exception):
    pass


class FailingCallSearch:
    def __init__(self, calls: Calls, evaluator: Evaluator, wants_gap: bool) -> None:
        """With `wants_gap`, a call that shows the contract to be incomplete counts too."""
        self._calls, self._evaluate, self._wants_gap = calls, evaluator.value, wants_gap
        self._values = calls.translation.values

    def find(self) -> FailedCall | None:
        """A model's state in mid-loop may be one that no run reaches. So arguments near it are tried too."""
        inputs, spent, unobservable = self._calls.translation.inputs, 0, None
        for number, vary in enumerate(self._variations()):
            rounds = _ROUNDS_FOR_A_NEIGHBOUR if number else _ROUNDS
            with suppress(_TooLong):
                plain = {name: self._plain(value, vary) for name, value in inputs.items()}
                failed = self._run(plain, rounds)
                if failed and failed.failure.is_observable:
                    return self._shortened(plain, failed)
                unobservable = unobservable or failed
                spent += rounds - self._calls.replay.rounds_left if number else 0
            if spent > _ROUNDS_FOR_ALL_NEIGHBOURS:
                break
        return unobservable

    def _run(self, plain: dict[str, object], rounds: int) -> FailedCall | None:
        failed = self._calls.run(plain, rounds)
        return failed if failed and (self._wants_gap or not failed.failure.is_gap) else None

    def _shortened(self, plain: dict[str, object], failed: FailedCall) -> FailedCall:
        """Without the items of its lists that the failure does not need. People must read it."""
        for name, whole in plain.items():
            if isinstance(whole, list) and len(whole) <= _LONGEST_SHORTENED:
                kept = whole
                for place in reversed(range(len(whole))):
                    shorter = kept[:place] + kept[place + 1 :]
                    again = self._run(plain | {name: shorter}, _ROUNDS_FOR_A_NEIGHBOUR)
                    if again and again.failure.is_observable and again.failure.line == failed.failure.line:
                        kept, plain, failed = shorter, plain | {name: shorter}, again
        return failed

    def _variations(self) -> Iterator[Callable[[int], int]]:
        yield lambda number: number
        unknowns = (f for f in self._values.functions.values() if not f.domain and f.range is not BOOL)
        literals = (n.value for n in ast.walk(self._calls.node) if isinstance(n, ast.Constant))
        in_model = (self._evaluate(self._values.terms.call(each)) for each in unknowns)
        pool = sorted({0, 1, *in_model, *(each for each in literals if type(each) is int)})
        chance = random.Random(0)

        def nearby(number: int) -> int:
            return (chance.choice(pool) if chance.random() < 0.5 else number) + chance.choice((0, 0, 1, -1))

        yield from [nearby] * _NEIGHBOURS

    def _plain(self, value: Value, vary: Callable[[int], int]) -> object:
        content, evaluate = value.content, self._evaluate
        if content is None or evaluate(value.is_none):
            return None
        if isinstance(content, Term):
            return evaluate(content) if content.sort is BOOL else vary(evaluate(content))
        if isinstance(content, Items):
            if (length := vary(evaluate(content.length))) > _LONGEST_LIST:
                raise _TooLong
            return [vary(evaluate(content.at(self._values.integer(i)))) for i in range(length)]
        return tuple(self._plain(part, vary) for part in content.parts.values())
