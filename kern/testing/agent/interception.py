"""Intercepting the calls of a function, however it is reached.

A function keeps its identity, signature and kind. Only its code is replaced, by a stub that asks a handler
what to call.
"""

from __future__ import annotations

import gc
import inspect
import keyword
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType, FrameType, FunctionType
from typing import Any

from .imports import on_import
from .roles import CODE, Roles

# Given the real function and its caller, says what to call. After None, the function is left alone.
Handler = Callable[[FunctionType, "FrameType | None"], "Callable[..., Any] | None"]

MOST_CALLS = 10_000  # After these, a function gets its own code back, and so runs at full speed.
_EXPRESSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>", "__annotate__")
_ASYNC_DELEGATION = """
        _kern_source = {call}
        _kern_step = _kern_source.asend(None)
        while True:
            try: _kern_item = await _kern_step
            except StopAsyncIteration: return
            try: _kern_step = _kern_source.asend((yield _kern_item))
            except BaseException as _kern_error: _kern_step = _kern_source.athrow(_kern_error)"""


class Interceptor:
    def __init__(self) -> None:
        self.handler: Handler | None = None
        self.most_calls = MOST_CALLS
        self.line = 0
        self.calls: dict[_Route, int] = {}
        self.released: list[tuple[FunctionType, CodeType]] = []  # Each with the stub to give back to it.

    @contextmanager
    def handling(
        self, handler: Handler | None, most_calls: int = MOST_CALLS, line: int = 0
    ) -> Iterator[None]:
        """`most_calls` does not hold for the functions that begin on `line`."""
        self.handler, self.most_calls, self.calls, self.line = handler, most_calls, {}, line
        try:
            yield
        finally:
            self.handler = None
            while self.released:
                function, stub = self.released.pop()
                function.__code__ = stub

    def cover(self, roles: Roles) -> None:
        """Intercepts all of the code under test, whether it is loaded now or later."""
        for function in roles.functions():
            function.__code__ = self.stubbed(function.__code__, [function])
        on_import(lambda path, code: self.stubbed(code) if roles.of_file(path) == CODE else code)

    def stubbed(self, code: CodeType, owners: list[FunctionType] | None = None) -> CodeType:
        """With the functions nested in it. `owners` are the functions that will run it, if that is known."""
        constants = [self.stubbed(each) if isinstance(each, CodeType) else each for each in code.co_consts]
        code = code.replace(co_consts=tuple(constants))
        kind = code.co_flags & (inspect.CO_OPTIMIZED | inspect.CO_ITERABLE_COROUTINE)
        if kind != inspect.CO_OPTIMIZED or code.co_name in _EXPRESSIONS or not (source := _stub_source(code)):
            return code
        stub = _compiled(source)
        text = constants[0] if constants and isinstance(constants[0], str) else None
        filled = {"kern-route": _Route(self, code, owners), "kern-doc": text}
        names: dict[str, Any] = {
            name: getattr(code, name)
            for name in ("co_name", "co_qualname", "co_filename", "co_firstlineno")
            if hasattr(code, name)
        }
        return stub.replace(co_consts=tuple(filled.get(each, each) for each in stub.co_consts), **names)


class _Route:
    """The constant through which a stub reaches its interceptor and the real code."""

    def __init__(self, interceptor: Interceptor, code: CodeType, owners: list[FunctionType] | None) -> None:
        self._interceptor, self._code, self._owners = interceptor, code, owners
        self._real: FunctionType | None = None

    def bind(self, capture: FunctionType) -> Callable[..., Any]:
        """`capture` closes over the stub's cells, which are those that the real code needs."""
        interceptor, frame = self._interceptor, sys._getframe(1)
        real = self._real
        if real is None or capture.__closure__ or real.__globals__ is not capture.__globals__:
            real = FunctionType(self._code, capture.__globals__, None, None, capture.__closure__)
            self._real = None if capture.__closure__ else real
        calls = interceptor.calls[self] = interceptor.calls.get(self, 0) + 1
        if calls <= interceptor.most_calls or self._code.co_firstlineno == interceptor.line:
            chosen = real if interceptor.handler is None else interceptor.handler(real, frame.f_back)
            if chosen is not None:
                return chosen
            if self._owners is None:
                self._owners = [each for each in gc.get_referrers(frame.f_code) if type(each) is FunctionType]
        for function in self._owners or ():
            if function.__code__ is frame.f_code:
                interceptor.released.append((function, function.__code__))
                function.__code__ = self._code
        return real


def is_stub(code: CodeType) -> bool:
    return any(isinstance(each, _Route) for each in code.co_consts)


def real_code(code: CodeType) -> CodeType:
    return next((each._code for each in code.co_consts if isinstance(each, _Route)), code)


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
    parameters = [*positional, *(starred or (["*"] if named else [])), *named, *mapping]
    cells = ", ".join(code.co_freevars)
    call = f"'kern-route'.bind(lambda: [{cells}])({', '.join(arguments)})"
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
