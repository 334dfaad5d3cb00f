"""From a model of a function's obligation to a call that really fails."""

import ast
import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from kern.checker.models.evaluator import Evaluator
from kern.checker.models.operations import Undetermined
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.pysource.functions import AnyFunction, Translation
from kern.pysource.modules import Defined, Module
from kern.pysource.replay import Failure, Replay
from kern.pysource.values import Fixed, Items, Value

_LONGEST_LIST = 1000
_NEIGHBOURS = 400
# Rounds of loops allowed for the model's own arguments, and for each neighbour's.
_ROUNDS, _ROUNDS_FOR_A_NEIGHBOUR, _ROUNDS_FOR_ALL_NEIGHBOURS = 3_000_000, 100_000, 2_000_000


class _TooLong(Exception):
    pass


class FailingCalls:
    def __init__(
        self, module: Module, node: AnyFunction, translation: Translation, evaluator: Evaluator
    ) -> None:
        self._module = module
        self._node = node
        self._translation = translation
        self._evaluator = evaluator
        self._replay = Replay()

    def find(self) -> dict[str, Any] | None:
        """A model's state in mid-loop may be one that no run reaches. So arguments near it are tried too."""
        function, spent = self._module.look_up(self._node.name, self._node), 0
        for number, vary in enumerate(self._variations()):
            rounds = _ROUNDS_FOR_A_NEIGHBOUR if number else _ROUNDS
            with suppress(_TooLong):
                arguments = {name: self._concrete(v, vary) for name, v in self._translation.inputs.items()}
                if isinstance(function, Defined) and (
                    failure := self._replay.failure(function, arguments, rounds)
                ):
                    return self._describe(arguments, failure)
                spent += rounds - self._replay.rounds_left if number else 0
            if spent > _ROUNDS_FOR_ALL_NEIGHBOURS:
                break
        return None

    def suspect(self) -> dict[str, Any]:
        """The violation that the model makes out."""
        for violation in self._translation.violations:
            with suppress(Undetermined):
                if not self._evaluator.value(violation.condition):
                    continue
            return {"what": violation.what, "line": violation.line, "is_invariant": violation.is_invariant}
        return {"what": "a condition may fail", "line": self._node.lineno, "is_invariant": False}

    def _variations(self) -> Iterator[Callable[[int], int]]:
        yield lambda number: number
        values = self._translation.values
        constants = (
            values.terms.call(f) for f in values.functions.values() if not f.domain and f.range is not BOOL
        )
        literals = [
            n.value for n in ast.walk(self._node) if isinstance(n, ast.Constant) and type(n.value) is int
        ]
        pool = sorted({0, 1, *map(self._evaluator.value, constants), *literals})
        chance = random.Random(0)
        for _ in range(_NEIGHBOURS):
            yield (
                lambda number: (
                    (chance.choice(pool) if chance.random() < 0.5 else number) + chance.choice((0, 0, 1, -1))
                )
            )

    def _concrete(self, value: Value, vary: Callable[[int], int]) -> object:
        content, evaluate = value.content, self._evaluator.value
        if content is None or evaluate(value.is_none):
            return None
        if isinstance(content, Term):
            return evaluate(content) if content.sort is BOOL else vary(evaluate(content))
        if isinstance(content, Items):
            if (length := vary(evaluate(content.length))) > _LONGEST_LIST:
                raise _TooLong
            return [vary(evaluate(content.at(self._translation.values.integer(i)))) for i in range(length)]
        return self._assembled(content, [self._concrete(part, vary) for part in content.parts.values()])

    def _assembled(self, fixed: Fixed, parts: list[object]) -> object:
        return self._replay.build(fixed.definition)(*parts) if fixed.definition else tuple(parts)

    def _describe(self, arguments: dict[str, object], failure: Failure) -> dict[str, Any]:
        shown = {name: repr(value) for name, value in arguments.items()}
        return {
            "values": shown,
            "call": self._call(shown),
            "what": failure.what,
            "line": failure.line,
            "returned": repr(failure.returned[0]) if failure.returned else None,
            "pytest": self._test(shown, failure),
        }

    def _call(self, shown: dict[str, str], by_name: bool = True) -> str:
        positional = {each.arg for each in self._node.args.posonlyargs}
        keyword_only = {each.arg for each in self._node.args.kwonlyargs}
        named = {name for name in shown if name in keyword_only or (by_name and name not in positional)}
        listed = (f"{name}={text}" if name in named else text for name, text in shown.items())
        return f"{self._node.name}({', '.join(listed)})"

    def _test(self, shown: dict[str, str], failure: Failure) -> str | None:
        """Fails until the bug is fixed. There is none for a callee's `requires`, which Python ignores."""
        if not failure.is_observable or self._module.path is None:
            return None
        if failure.condition is None:
            body = [self._call(shown)]
        else:
            call = self._call({name: name for name in shown}, by_name=False)
            body = [
                *(f"{name} = {text}" for name, text in shown.items()),
                f"result = {call}",
                f"assert {failure.condition}",
            ]
        used = {n.id for n in ast.walk(ast.parse("\n".join(body))) if isinstance(n, ast.Name)}
        imported = sorted(name for name in used - {*shown, "result"} if self._module.defines(name))
        heading = [f"from {self._module.dotted_name} import {', '.join(imported)}", "", ""]
        return "\n".join(
            [*heading, f"def test_{self._node.name}_counterexample():", *(f"    {line}" for line in body), ""]
        )
