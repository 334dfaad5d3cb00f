"""Calls of a function in CPython, which alone can refute it. Anyone may propose their arguments."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from kern.checker.rejection import require
from kern.checking.claims import Record
from kern.python.arguments import Built, Types, constructor_arguments, parts_of
from kern.python.classes import Class, Method
from kern.python.conditions import is_constructor
from kern.python.contracted import AnyFunction
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.lower.claims import Claim, lowered
from kern.python.modules import Module
from kern.python.replay import Failure, Replay


class FailedCall(NamedTuple):
    arguments: Mapping[str, object]
    failure: Failure


class Calls:
    def __init__(self, module: Module, node: AnyFunction, translation: Translation, record: Record) -> None:
        self.module, self.node, self.translation, self._record = module, node, translation, record
        self._classes = translation.claim.cx.classes
        self.replay, self._constructors = Replay(self._classes), cache(self._read_constructor)

    def run(self, plain: Mapping[str, object], rounds: int) -> FailedCall | None:
        """`python.arguments` has the forms of the arguments. Raises `Rejected` for one of another type."""
        claim = self.translation.claim
        require(list(plain) == list(claim.arguments), "these are not the function's parameters")
        types = Types(claim.cx.f, claim.inputs)
        require(
            all(map(types.fits, claim.arguments.values(), plain.values())),
            "an argument is not of its parameter's type",
        )
        given = list(plain.values())[1 if claim.function.owner and is_constructor(self.node.name) else 0 :]
        built = [each for value in given for each in parts_of(value) if isinstance(each, Built)]
        if not all(map(self._can_build, built)):
            return None
        if not (failure := self.replay.failure(claim.function, plain, rounds)):
            return None
        self._record.has_failing_call |= not failure.is_gap
        return FailedCall(plain, failure)

    def _read_constructor(self, kind: Class) -> Claim | bool:
        """True if it has none."""
        try:
            method = kind.find("__init__" if kind.style == "plain" else "__post_init__")
            if not isinstance(method, Method):
                return method is None
            return method.owner is kind and lowered(kind.module, method.node, classes=self._classes)
        except Unsupported:
            return False

    def _can_build(self, built: Built) -> bool:
        """Only code that the translator has read is ever run, and only on the types that it was read for."""
        constructor = self._constructors(built.kind)
        if isinstance(constructor, bool) or built.kind.style != "plain":
            return bool(constructor)
        types = Types(constructor.cx.f, constructor.inputs)
        return all(
            types.fits(constructor.arguments[n], each) for n, each in constructor_arguments(built).items()
        )
