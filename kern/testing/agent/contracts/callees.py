"""Checking that a contracted function meets the `requires` of the functions that it calls."""

from __future__ import annotations

import inspect
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

from ....python.rulings import OUTSIDE, Ruling
from ...evaluator.calls import Call, Contract
from ...evaluator.invariants import Invariants
from ...evaluator.objects import Undecided
from ...protocol.contracts import Described
from ..imports import on_import
from ..interception import Interceptor
from ..roles import CODE, TEST, Roles

_MOST_CALLS_AS_A_CALLEE, _SECONDS_FOR_CALLEES = 50, 0.1


class Unlawful(Exception):
    pass


class _Builder:
    unmet: Ruling | None = None

    def note_misuse(self, _callee: Contract, unmet: Ruling) -> None:
        self.unmet = unmet


class CalleeChecks:
    """It must be made before the project is imported. A subclass may do more with a call."""

    def __init__(self, described: Sequence[Described], roles: Roles) -> None:
        self.roles, self.has_any = roles, bool(described)
        self.is_quick = False  # As for a `Contract`.
        self._described: dict[str, dict[tuple[int, str], Described]] = {}
        classes: dict[str, dict[str, object]] = {}
        for each in described:
            if "invariants" in each:
                classes.setdefault(os.path.realpath(each["file"]), {})[each["name"]] = each["invariants"]
                continue
            key = each["first_line"], each["name"].rpartition(".")[2]
            self._described.setdefault(os.path.realpath(each["file"]), {})[key] = each
        self._described_in = cache(lambda file: self._described.get(str(roles.original(file)), {}))
        self.invariants = Invariants(
            (lambda file: classes.get(str(roles.original(file)), {})) if classes else None
        )
        self._codes: dict[tuple[str, int], CodeType] = {}  # Those that stubs stand for.
        self._contracts: dict[tuple[str, int], Contract] = {}
        self._calls: Counter[str] = Counter()
        self._spent = 0.0
        self._interceptor = Interceptor()
        # These differ from one thread or task to the next.
        self._is_evaluating: ContextVar[bool] = ContextVar("is_evaluating", default=False)
        self._callers: ContextVar[tuple[Call | _Builder, ...]] = ContextVar("callers", default=())
        if described:
            on_import(lambda path, code: self._with_stubs(code) if self._described_in(path) else code)

    def _description(self, code: CodeType) -> Described | None:
        return self._described_in(code.co_filename).get((code.co_firstlineno, code.co_name))

    def _with_stubs(self, code: CodeType) -> CodeType:
        if self._description(code):
            self._codes[code.co_filename, code.co_firstlineno] = code
            return self._interceptor.stubbed(code)
        inner = (self._with_stubs(each) if isinstance(each, CodeType) else each for each in code.co_consts)
        return code.replace(co_consts=tuple(inner))

    def code_of(self, function: FunctionType) -> CodeType:
        """Its own, and not a stub."""
        return self._codes.get(
            (function.__code__.co_filename, function.__code__.co_firstlineno), function.__code__
        )

    def is_projects(self, file: str) -> bool:
        return bool(file) and self.roles.of_file(file) in (CODE, TEST)

    def has_contracts(self, file: str) -> bool:
        return bool(self._described_in(file))

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """The calls that a contract itself makes are not the code's."""
        token = self._is_evaluating.set(True)
        try:
            yield
        finally:
            self._is_evaluating.reset(token)

    @contextmanager
    def within(self, call: Call | _Builder) -> Iterator[None]:
        earlier = self._callers.get()
        self._callers.set((*earlier, call))
        try:
            yield
        finally:
            self._callers.set(earlier)  # Not by token: a coroutine may be closed from another context.

    @contextmanager
    def lawfully(self) -> Iterator[None]:
        """For building arguments. Raises `Unlawful` if that breaks a constructor's or method's `requires`."""
        with self.within(builder := _Builder()):
            yield
        if builder.unmet:
            raise Unlawful(builder.unmet.reason)

    def blame_callers(self, callee: Contract, objection: Ruling | None) -> None:
        if objection and objection.ending == OUTSIDE:
            for call in self._callers.get():
                call.note_misuse(callee, objection)

    def watching(self) -> AbstractContextManager[None]:
        """Each function has a new allowance of calls."""
        self._calls.clear()
        self._spent = 0.0
        return self._interceptor.handling(self._handle)

    def _handle(self, real: FunctionType, _caller: FrameType | None) -> Callable[..., Any] | None:
        if self._is_evaluating.get() or not (described := self._description(real.__code__)):
            return real
        key = described["claim"], id(real.__globals__)
        if key not in self._contracts:
            self._contracts[key] = Contract(described, real.__globals__, self.invariants)
            self._contracts[key].is_quick = self.is_quick
        self._calls[described["claim"]] += 1
        return self.wrap(real, self._contracts[key])

    def wrap(self, real: FunctionType, contract: Contract) -> Callable[..., Any] | None:
        """What to call in its place. None once its allowance is spent."""
        if (
            self._calls[contract.described["claim"]] > _MOST_CALLS_AS_A_CALLEE
            or self._spent > _SECONDS_FOR_CALLEES
        ):
            return None
        if not self._callers.get() or is_lazy(real):
            return real

        def checked(*positional: object, **named: object) -> object:
            started = os.times().elapsed
            with self.evaluating(), suppress(Exception, Undecided):
                if contract.is_well_typed(arguments := bound(real, positional, named)):
                    self.blame_callers(contract, contract.objection(arguments))
            self._spent += os.times().elapsed - started
            return real(*positional, **named)

        return checked


def is_lazy(function: FunctionType) -> bool:
    """A generator is first seen when it is asked for an item, perhaps by other code than its caller."""
    return bool(function.__code__.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR))


def bound(
    function: FunctionType, positional: tuple[object, ...], named: dict[str, object]
) -> dict[str, object]:
    """The arguments by name."""
    call = _signature(function.__code__).bind(*positional, **named)
    call.apply_defaults()
    return dict(call.arguments)


@cache
def _signature(code: CodeType) -> inspect.Signature:
    return inspect.signature(FunctionType(code, {}, closure=tuple(CellType() for _ in code.co_freevars)))
