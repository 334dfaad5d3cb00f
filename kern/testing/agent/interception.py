"""Seeing each call of a contracted function, however it is reached, and holding callers to its `requires`."""

from __future__ import annotations

import gc
import inspect
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

from ..evaluator.calls import OUTSIDE, Call, Contract, Ruling
from .channel import Message
from .probe.wires import Wire, wired
from .rewiring import on_import
from .roles import CODE, TEST, Roles

_MOST_CALLS_AS_A_CALLEE, _SECONDS_FOR_CALLEES = 50, 0.1
_is_evaluating: ContextVar[bool] = ContextVar("is_evaluating", default=False)
_callers: ContextVar[tuple[Call, ...]] = ContextVar("callers", default=())  # Allowed calls under way.


@contextmanager
def evaluating() -> Iterator[None]:
    """The calls that a contract itself makes are not the code's."""
    token = _is_evaluating.set(True)
    try:
        yield
    finally:
        _is_evaluating.reset(token)


@contextmanager
def within(call: Call) -> Iterator[None]:
    earlier = _callers.get()
    _callers.set((*earlier, call))
    try:
        yield
    finally:
        _callers.set(earlier)  # Not by token: a coroutine may be closed from another context.


class Interception:
    """It must be made before the project is imported. A subclass may do more with a call."""

    def __init__(self, described: Sequence[Message], roles: Roles) -> None:
        self.roles = roles
        self._described: dict[str, dict[tuple[int, str], Message]] = {}
        for each in described:
            key = each["first_line"], each["name"].rpartition(".")[2]
            self._described.setdefault(os.path.realpath(each["file"]), {})[key] = each
        self._described_in = cache(lambda file: self._described.get(str(roles.original(file)), {}))
        self._contracts: dict[tuple[str, int], Contract] = {}
        self._calls: Counter[str] = Counter()
        self._spent = 0.0
        self._owners: dict[int, list[FunctionType]] = {}
        self._released: list[tuple[FunctionType, CodeType]] = []
        if described:
            on_import(lambda path, code: self._with_wires(code) if self._described_in(path) else code)

    def _description(self, code: CodeType) -> Message | None:
        return self._described_in(code.co_filename).get((code.co_firstlineno, code.co_name))

    def _with_wires(self, code: CodeType) -> CodeType:
        if self._description(code):
            return wired(code)
        inner = (self._with_wires(each) if isinstance(each, CodeType) else each for each in code.co_consts)
        return code.replace(co_consts=tuple(inner))

    def is_projects(self, file: str) -> bool:
        return self.roles.of_file(file) in (CODE, TEST)

    def has_contracts(self, file: str) -> bool:
        return bool(self._described_in(file))

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Each function has a new allowance of calls."""
        self._calls.clear()
        self._spent = 0.0
        try:
            with Wire.tapped(self._tap):
                yield
        finally:
            while self._released:
                function, stub = self._released.pop()
                function.__code__ = stub

    def _tap(self, real: FunctionType, _caller: FrameType | None) -> Callable[..., Any]:
        if _is_evaluating.get() or not (described := self._description(real.__code__)):
            return real
        key = described["claim"], id(real.__globals__)
        if key not in self._contracts:
            self._contracts[key] = Contract(described, real.__globals__)
        self._calls[described["claim"]] += 1
        if wrapped := self.wrap(real, self._contracts[key]):
            return wrapped
        self._release(sys._getframe(2).f_code, real.__code__)
        return real

    def _release(self, stub: CodeType, code: CodeType) -> None:
        """So that a function which is called millions of times runs at full speed."""
        if id(stub) not in self._owners:
            self._owners[id(stub)] = [each for each in gc.get_referrers(stub) if type(each) is FunctionType]
        for function in self._owners[id(stub)]:
            if function.__code__ is stub:
                function.__code__ = code
                self._released.append((function, stub))

    def wrap(self, real: FunctionType, contract: Contract) -> Callable[..., Any] | None:
        """What to call in its place. None once its allowance is spent."""
        if (
            self._calls[contract.described["claim"]] > _MOST_CALLS_AS_A_CALLEE
            or self._spent > _SECONDS_FOR_CALLEES
        ):
            return None
        if not _callers.get() or is_lazy(real):
            return real

        def checked(*positional: object, **named: object) -> object:
            started = os.times().elapsed
            with evaluating(), suppress(Exception):
                if contract.is_well_typed(arguments := bound(real, positional, named)):
                    blame_callers(contract, contract.objection(contract.scope(arguments)))
            self._spent += os.times().elapsed - started
            return real(*positional, **named)

        return checked


def blame_callers(callee: Contract, objection: Ruling | None) -> None:
    if objection and objection.ending == OUTSIDE:
        for call in _callers.get():
            call.note_misuse(callee, objection)


def is_lazy(function: FunctionType) -> bool:
    """A generator is first seen when it is asked for an item, perhaps by other code than its caller."""
    return bool(function.__code__.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR))


def bound(function: FunctionType, positional: tuple[object, ...], named: Message) -> Message:
    """The arguments by name."""
    call = _signature(function.__code__).bind(*positional, **named)
    call.apply_defaults()
    return dict(call.arguments)


@cache
def _signature(code: CodeType) -> inspect.Signature:
    return inspect.signature(FunctionType(code, {}, closure=tuple(CellType() for _ in code.co_freevars)))
