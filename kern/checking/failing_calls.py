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
from kern.python.functions import AnyFunction, Translation
from kern.python.modules import Defined, Module
from kern.python.replay import Failure, Replay, without_old
from kern.python.values import Fixed, Items, Value

_LONGEST_LIST, _LONGEST_SHORTENED = 1000, 100
_NEIGHBOURS = 400
# Rounds of loops allowed for the model's own arguments, and for each neighbour's.
_ROUNDS, _ROUNDS_FOR_A_NEIGHBOUR, _ROUNDS_FOR_ALL_NEIGHBOURS = 3_000_000, 100_000, 2_000_000


class _TooLong(Exception):
    pass


class FailingCalls:
    def __init__(
        self,
        module: Module,
        node: AnyFunction,
        translation: Translation,
        evaluator: Evaluator,
        wants_gap: bool,
    ) -> None:
        """With `wants_gap`, a call that shows the contract to be incomplete counts too."""
        self._wants_gap = wants_gap
        self._module = module
        self._node = node
        self._translation = translation
        self._evaluator = evaluator
        self._replay = Replay()
        self._homes: dict[str, Module] = {}  # Of the arguments' dataclasses.

    def find(self) -> dict[str, Any] | None:
        """A model's state in mid-loop may be one that no run reaches. So arguments near it are tried too."""
        function, spent, unobservable = self._module.look_up(self._node.name, self._node), 0, None
        if not isinstance(function, Defined):
            return None
        for number, vary in enumerate(self._variations()):
            rounds = _ROUNDS_FOR_A_NEIGHBOUR if number else _ROUNDS
            with suppress(_TooLong):
                arguments = {name: self._concrete(v, vary) for name, v in self._translation.inputs.items()}
                failure = self._failure(function, arguments, rounds)
                if failure and failure.is_observable:
                    return self._describe(*self._shortened(function, arguments, failure))
                if failure and not unobservable:
                    unobservable = self._describe(arguments, failure)
                spent += rounds - self._replay.rounds_left if number else 0
            if spent > _ROUNDS_FOR_ALL_NEIGHBOURS:
                break
        return unobservable

    def _failure(self, function: Defined, arguments: dict[str, object], rounds: int) -> Failure | None:
        failure = self._replay.failure(function, arguments, rounds)
        return failure if failure and (self._wants_gap or not failure.is_gap) else None

    def _shortened(
        self, function: Defined, arguments: dict[str, object], failure: Failure
    ) -> tuple[dict[str, object], Failure]:
        """Without the items of its lists that the failure does not need. People must read it."""
        for name, whole in arguments.items():
            if isinstance(whole, list) and len(whole) <= _LONGEST_SHORTENED:
                kept = whole
                for place in reversed(range(len(whole))):
                    shorter = kept[:place] + kept[place + 1 :]
                    again = self._failure(function, arguments | {name: shorter}, _ROUNDS_FOR_A_NEIGHBOUR)
                    if again and again.is_observable and again.line == failure.line:
                        kept, arguments, failure = shorter, arguments | {name: shorter}, again
        return arguments, failure

    def suspect(self) -> dict[str, Any]:
        """The violation that the model makes out."""
        for violation in self._translation.gaps if self._wants_gap else self._translation.violations:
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

        def nearby(number: int) -> int:
            return (chance.choice(pool) if chance.random() < 0.5 else number) + chance.choice((0, 0, 1, -1))

        yield from [nearby] * _NEIGHBOURS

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
        if fixed.definition is None:
            return tuple(parts)
        kind = self._replay.build(fixed.definition)
        self._homes[kind.__name__] = fixed.definition.module
        return kind(*parts)

    def _describe(self, arguments: dict[str, object], failure: Failure) -> dict[str, Any]:
        shown = {name: repr(value) for name, value in arguments.items()}
        return {
            "values": shown,
            "call": self._call(shown),
            "what": failure.what,
            "line": failure.line,
            "returned": repr(failure.returned[0]) if failure.returned else None,
            "pytest": self._test(shown, failure),
            "is_gap": failure.is_gap,
            "raised": failure.raised and failure.raised.__name__,
        }

    def _call(self, shown: dict[str, str], by_name: bool = True) -> str:
        positional = {each.arg for each in self._node.args.posonlyargs}
        keyword_only = {each.arg for each in self._node.args.kwonlyargs}
        named = {name for name in shown if name in keyword_only or (by_name and name not in positional)}
        listed = (f"{name}={text}" if name in named else text for name, text in shown.items())
        return f"{self._node.name}({', '.join(listed)})"

    def _test(self, shown: dict[str, str], failure: Failure) -> str | None:
        """Fails until the bug is fixed. There is none for a callee's `requires`, which Python ignores."""
        name = self._node.name
        if not failure.is_observable or self._module.path is None:
            return None
        before: list[str] = []
        condition = failure.condition and ast.unparse(
            without_old(ast.parse(failure.condition, mode="eval").body)
        )
        if condition is None:
            call, after = self._call(shown), []
        elif name in shown:  # A variable of that name would hide the function.
            call = f"result = {self._call(shown)}"
            listed = ", ".join(f"{each}={text}" for each, text in shown.items())
            after = [f"assert (lambda {listed}: {condition})()"]
        else:
            before = [f"{each} = {text}" for each, text in shown.items()]
            call = f"result = {self._call({each: each for each in shown}, by_name=False)}"
            after = [f"assert {condition}"]
        running = _guarded(call, failure)
        body = [*before, *running, *after]
        if (
            imports := self._imports(
                "\n".join(body), {*(shown if condition else ()), "result", "pytest"} - {name}
            )
        ) is None:
            return None
        lines = [
            *(["import pytest", ""] if failure.must_raise else []),
            *imports,
            "",
            "",
            f"def test_{name}_counterexample():",
            *(f"    {line}" for line in body),
            "",
        ]
        return "\n".join(lines)

    def _imports(self, code: str, own_names: set[str]) -> list[str] | None:
        """None if a file's name is not one that `import` takes."""
        names: dict[str, list[str]] = {}
        for name in sorted({n.id for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Name)} - own_names):
            if (home := self._homes.get(name, self._module)).defines(name):
                names.setdefault(home.dotted_name, []).append(name)
        if not all(part.isidentifier() for dotted in names for part in dotted.split(".")):
            return None
        return [f"from {dotted} import {', '.join(listed)}" for dotted, listed in sorted(names.items())]


def _guarded(call: str, failure: Failure) -> list[str]:
    """The call, with the exceptions that the contract demands of it or allows it."""
    classes = failure.allowed[0] if len(failure.allowed) == 1 else f"({', '.join(failure.allowed)})"
    is_assert = failure.raised is AssertionError  # No `raises` excuses that, however wide.
    if failure.must_raise:
        check = ["assert caught.type is not AssertionError"] if is_assert else []
        return [f"with pytest.raises({classes}){' as caught' if is_assert else ''}:", f"    {call}", *check]
    if not failure.allowed:
        return [call]
    passed_on = ["except AssertionError:", "    raise"] if is_assert else []
    return [
        "try:",
        f"    {call}",
        *passed_on,
        f"except {classes}:",
        "    return  # The contract allows this.",
    ]
