"""Routing each call of the code under test through a switch.

A function keeps its identity, signature and kind. Only its code is replaced, by a stub that asks a `Wire`
what to call.
"""

from __future__ import annotations

import inspect
import keyword
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType, FrameType, FunctionType
from typing import Any, ClassVar

from ..rewiring import functions_under_test, on_import
from ..roles import CODE, Roles

Tap = Callable[[FunctionType, "FrameType | None"], Callable[..., Any]]

_EXPRESSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>", "__annotate__")
_ASYNC_DELEGATION = """
        _kern_source = {call}
        _kern_step = _kern_source.asend(None)
        while True:
            try: _kern_item = await _kern_step
            except StopAsyncIteration: return
            try: _kern_step = _kern_source.asend((yield _kern_item))
            except BaseException as _kern_error: _kern_step = _kern_source.athrow(_kern_error)"""


class Wire:
    tap: ClassVar[Tap | None] = None  # Given the real function and its caller, says what to call.
    most_calls: ClassVar[int] = 10_000  # After these, a function runs unwired, and so at full speed.
    _used: ClassVar[dict[Wire, int]] = {}
    _unwired: ClassVar[list[tuple[FunctionType, CodeType]]] = []

    def __init__(self, code: CodeType) -> None:
        self._code = code
        self.owner: FunctionType | None = None

    def bind(self, capture: FunctionType) -> Callable[..., Any]:
        """`capture` closes over the stub's cells, which are those that the real code needs."""
        real = FunctionType(self._code, capture.__globals__, None, None, capture.__closure__)
        calls = Wire._used[self] = Wire._used.get(self, 0) + 1
        if calls > Wire.most_calls:
            if self.owner and self.owner.__code__ is not self._code:
                Wire._unwired.append((self.owner, self.owner.__code__))
                self.owner.__code__ = self._code
            return real
        return real if Wire.tap is None else Wire.tap(real, sys._getframe(1).f_back)

    @classmethod
    def was_overrun(cls) -> bool:
        return max(cls._used.values(), default=0) > cls.most_calls

    @classmethod
    @contextmanager
    def tapped(cls, tap: Tap | None) -> Iterator[None]:
        cls.tap, cls._used = tap, {}
        try:
            yield
        finally:
            cls.tap = None
            while cls._unwired:
                function, stub = cls._unwired.pop()
                function.__code__ = stub


def wire_up(roles: Roles) -> None:
    for function in functions_under_test(roles):
        function.__code__ = wired(function.__code__)
        for each in function.__code__.co_consts:
            if isinstance(each, Wire):
                each.owner = function
    on_import(lambda path, code: wired(code) if roles.of_file(path) == CODE else code)


def wired(code: CodeType) -> CodeType:
    constants = tuple(wired(each) if isinstance(each, CodeType) else each for each in code.co_consts)
    code = code.replace(co_consts=constants)
    is_function = code.co_flags & inspect.CO_OPTIMIZED and not code.co_flags & inspect.CO_ITERABLE_COROUTINE
    if not is_function or code.co_name in _EXPRESSIONS or not (source := _stub_source(code)):
        return code
    stub = _compiled(source)
    text = constants[0] if constants and isinstance(constants[0], str) else None
    filled = {"kern-wire": Wire(code), "kern-doc": text}
    names: dict[str, Any] = {
        name: getattr(code, name)
        for name in ("co_name", "co_qualname", "co_filename", "co_firstlineno")
        if hasattr(code, name)
    }
    return stub.replace(co_consts=tuple(filled.get(each, each) for each in stub.co_consts), **names)


def _stub_source(code: CodeType) -> str | None:
    flags, count = code.co_flags, code.co_argcount + code.co_kwonlyargcount
    positional = list(code.co_varnames[: code.co_argcount])
    named, rest = code.co_varnames[code.co_argcount : count], iter(code.co_varnames[count:])
    starred = [f"*{next(rest)}"] if flags & inspect.CO_VARARGS else []
    mapping = [f"**{next(rest)}"] if flags & inspect.CO_VARKEYWORDS else []
    if not all(
        n.isidentifier() and not keyword.iskeyword(n) for n in (*positional, *named, *code.co_freevars)
    ):
        return None
    arguments = [*positional, *starred, *(f"{name}={name}" for name in named), *mapping]
    if code.co_posonlyargcount:
        positional.insert(code.co_posonlyargcount, "/")
    parameters = [*positional, *(starred or ["*"] * bool(named)), *named, *mapping]
    cells = ", ".join(code.co_freevars)
    call = f"'kern-wire'.bind(lambda: [{cells}])({', '.join(arguments)})"
    if flags & inspect.CO_ASYNC_GENERATOR:
        kind, body = "async def", "\n        'kern-doc'" + _ASYNC_DELEGATION.format(call=call)
    elif flags & inspect.CO_COROUTINE:
        kind, body = "async def", f"'kern-doc'; return await {call}"
    else:
        delegation = "yield from " if flags & inspect.CO_GENERATOR else ""
        kind, body = "def", f"'kern-doc'; return ({delegation}{call})"
    return f"def outer({cells}):\n    {kind} stub({', '.join(parameters)}): {body}"


@cache
def _compiled(source: str) -> CodeType:
    code: CodeType = compile(source, "<stub>", "exec", dont_inherit=True, optimize=0)
    for _ in ("outer", "stub"):
        code = next(each for each in code.co_consts if isinstance(each, CodeType))
    return code
