"""Calls of a function in CPython, which alone can refute it. Anyone may propose their arguments."""

import ast
from collections.abc import Mapping
from typing import NamedTuple, cast

from kern.checker.rejection import Rejected, require
from kern.checking.claims import Record
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.python.contracted import AnyFunction
from kern.python.functions import Translation
from kern.python.modules import Defined, Module
from kern.python.replay import Failure, Replay
from kern.python.values import Fixed, Items, Value


class FailedCall(NamedTuple):
    arguments: dict[str, object]
    failure: Failure


class Calls:
    def __init__(self, module: Module, node: AnyFunction, translation: Translation, record: Record) -> None:
        self.module, self.node, self.translation, self._record = module, node, translation, record
        self.replay = Replay()
        self.homes: dict[str, Module] = {}  # Of the arguments' dataclasses.

    def run(self, plain: Mapping[str, object], rounds: int) -> FailedCall | None:
        """A dataclass is given as the tuple of its fields. Raises `Rejected` for a value of another type."""
        inputs = self.translation.inputs
        require(plain.keys() == inputs.keys(), "these are not the function's parameters")
        arguments = {name: self._argument(value, plain[name]) for name, value in inputs.items()}
        function = Defined(self.module, cast(ast.FunctionDef, self.node))  # No other kind is translated.
        if not (failure := self.replay.failure(function, arguments, rounds)):
            return None
        self._record.has_failing_call |= not failure.is_gap
        return FailedCall(arguments, failure)

    def _argument(self, value: Value, plain: object) -> object:
        match value.content, plain:
            case _, None if value.is_none is not self.translation.values.false:
                return None
            case Term() as term, int() if type(plain) is (bool if term.sort is BOOL else int):
                return plain
            case Items(), list(items) if all(type(each) is int for each in items):
                return list(items)
            case Fixed() as fixed, tuple(parts) if len(parts) == len(fixed.parts):
                return self._assembled(fixed, tuple(map(self._argument, fixed.parts.values(), parts)))
        raise Rejected("an argument is not of its parameter's type")

    def _assembled(self, fixed: Fixed, parts: tuple[object, ...]) -> object:
        if fixed.definition is None:
            return parts
        kind = self.replay.build(fixed.definition)
        self.homes[kind.__name__] = fixed.definition.module
        return kind(*parts)
