"""Injected faults: the ways in which a call from a test to the code under test is made to go wrong."""

from __future__ import annotations

import inspect
import logging
import opcode
import os
import sys
import tempfile
import warnings
from collections.abc import AsyncIterator, Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from ..roles import LIBRARY, TEST, Roles
from ..statements import name_of, statements_in
from . import values

_MUST_NOT_CHANGE = ("__init__", "__new__", "__exit__", "__aexit__", "__post_init__")
# Python calls these on the way to something else, so a fault in them mostly crashes.
_CALLED_IMPLICITLY = ("__getstate__", "__reduce__", "__reduce_ex__", "__hash__", "__get__")
_NONDETERMINISTIC = {"random", "secrets", "time", "datetime", "uuid", "os", "numpy", "itertools"}
_IMPURE_BUILTINS = ("open", "input", "id", "object", "eval", "exec", "__import__")
_IMPORT = opcode.opmap["IMPORT_NAME"]
_MOST_CALLS = 1000


class Call(NamedTuple):
    function: Any
    arguments: list[Any]


class Injection(NamedTuple):
    description: str  # Follows "with".
    result: Callable[[Any, Call], Any] = lambda value, _: value
    after: Callable[[Call], None] | None = None
    is_skipped: bool = False
    error: type[BaseException] | None = None  # Raised in place of returning.
    keeps_errors: bool = False  # If the real call raises: raise it too, with other contents.
    only_function: str | None = None
    only_call: str | None = None
    only_in_checks: bool = False  # And only the first call of each, which may compare two.
    skips_implicit_calls: bool = False
    alters_arguments: bool = False  # For effects that nothing can change afterwards, as in a database.

    @property
    def leaves_effects(self) -> bool:
        return not (self.is_skipped or self.after or self.error or self.alters_arguments)

    def can_affect(self, function: str) -> bool:
        name = function.rpartition(".")[2]
        is_idle = (self.skips_implicit_calls and name in _CALLED_IMPLICITLY) or (
            self.after is _change_class and name != "__init__"
        )
        return not is_idle and self.only_function in (None, function)


def varied(description: str, variation: values.Variation) -> Injection:
    return Injection(description, lambda value, _: variation(value))


def returning(description: str, value: object) -> Injection:
    return Injection(description, lambda *_: value)


def echoing(place: int) -> Injection:
    return Injection("an argument returned as the result", lambda _, call: call.arguments[place])


def with_literals(literals: Sequence[Any]) -> Injection:
    return Injection(
        "the test's own values added to results",
        lambda value, call: values.including([*literals, *call.arguments])(value),
    )


def with_side_effects(variation: values.Variation, names: Sequence[str]) -> Injection:
    """`names` are those that the test mentions: which methods of a mock it may expect to stay uncalled."""

    def add_side_effects(call: Call) -> None:
        held = [each for argument in call.arguments for each in getattr(argument, "__dict__", {}).values()]
        shared = [each for name, each in call.function.__globals__.items() if not name.startswith("__")]
        for each in (*call.arguments, *held, *shared):
            if _is_mock(each):
                _call_mock(each, names)
        for each in (*call.arguments, *(each for each in shared if type(each) in (list, dict, set))):
            if isinstance(each, (str, os.PathLike)):
                _append_to(Path(each))
            elif inspect.isroutine(each):
                _call_back(each)
            elif not _is_mock(each):
                variation.change_in_place(each)

    return Injection("side effects added", after=add_side_effects)


def _is_mock(value: object) -> bool:
    return hasattr(type(value), "assert_not_called")


def _call_mock(mock: Any, names: Sequence[str]) -> None:
    for name in ("", *(name for name in names if not name.startswith(("assert", "_", "reset")))):
        with suppress(Exception):
            (getattr(mock, name) if name else mock)()


def _call_back(callback: Callable[..., object]) -> None:
    for count in range(3):
        with suppress(TypeError):
            callback(*[values.FOREIGN] * count)
            return


def _append_to(path: Path) -> None:
    with suppress(OSError, ValueError):
        if path.is_absolute() and path.resolve().is_relative_to(Path(tempfile.gettempdir()).resolve()):
            with (path / "spoiled" if path.is_dir() else path).open("a") as stream:
                stream.write("spoiled")


def _print_and_log(call: Call) -> None:
    print("spoiled")
    print("spoiled", file=sys.stderr)
    logging.getLogger(call.function.__globals__.get("__name__")).critical("spoiled")
    warnings.warn("spoiled", stacklevel=1)


def _change_class(call: Call) -> None:
    if call.function.__name__ == "__init__":
        with suppress(Exception):
            kind = type(made := call.arguments[0])
            members = {
                k: v for base in kind.__mro__[-2::-1] for k, v in vars(base).items() if k != "__dict__"
            }
            object.__setattr__(made, "__class__", type("Spoiled", (), members))


ALTERED = varied("results altered", values.SIMPLY_ALTERED)._replace(skips_implicit_calls=True)
ONE_SIDE = varied("one side of a comparison altered", values.ALTERED)._replace(only_in_checks=True)
SKIPPED = Injection("calls doing nothing", lambda *_: None, is_skipped=True)
NONE = returning("None returned", None)
OTHER_TYPE = returning("results of another type", values.FOREIGN)
OBJECTS = varied("objects and exceptions altered", values.ALTERED)._replace(keeps_errors=True)
EXTREMES = (
    varied("results emptied", values.EMPTIED),
    varied("results far too low", values.LOWERED),
    varied("results far too high", values.RAISED),
    varied("results out of order", values.REORDERED),
)
EFFECTS = (
    Injection("output added", after=_print_and_log),
    Injection("objects of another class", after=_change_class),
    Injection("arguments altered", alters_arguments=True),
)


class Injector:
    """Injects a fault into the calls that a test makes. The code's calls to itself stay as they are."""

    def __init__(
        self, roles: Roles, injection: Injection | None, is_paused: Callable[[], bool] = lambda: False
    ) -> None:
        self._roles = roles
        self._injection = injection
        self._is_paused = is_paused
        self.calls: list[tuple[str, str]] = []  # The function, and what tells this call from others.
        self.affected: dict[str, None] = {}
        self.was_called = False
        self._checks: dict[object, str] = {}  # The first call in each.
        self._choices: dict[str, bool] = {}

    def __call__(self, real: FunctionType, caller: FrameType | None) -> Callable[..., Any]:
        role = TEST
        while caller and (role := self._roles.of_frame(caller)) == LIBRARY:
            caller = caller.f_back
        if role not in (TEST, LIBRARY) or self._is_paused():
            return real
        self.was_called = True
        if self._injection and self._injection.skips_implicit_calls and real.__name__ in _CALLED_IMPLICITLY:
            return real
        if self._injection and self._injection.only_in_checks:
            statement = caller and statements_in(caller.f_globals.get("__file__", "")).get(caller.f_lineno)
            return partial(self._enter, real, statement.node if statement and statement.is_check else None)
        return partial(self._enter, real, None)

    def _enter(self, real: FunctionType, check: object, /, *given: Any, **named: Any) -> Any:
        injection, call, name = self._injection, Call(real, [*given, *named.values()]), name_of(real.__code__)
        identity = str(len(self.calls))
        if (injection is None or injection.only_call or injection.only_in_checks) and len(
            self.calls
        ) < _MOST_CALLS:
            # Comparing a plain function with itself checks nothing, so equal calls go wrong alike.
            identity = f"{name}{call.arguments}" if _is_repeatable(call) else identity
            self.calls.append((name, identity))
        if injection is None or injection.only_function not in (None, name):
            return real(*given, **named)
        is_chosen = injection.only_call in (None, identity)
        if injection.only_in_checks:
            if check and self._checks.setdefault(check, identity) == identity:
                self._choices.setdefault(identity, True)
            is_chosen = self._choices.setdefault(identity, False)
        if not is_chosen:
            return real(*given, **named)
        self.affected[name] = None
        if injection.error:
            raise injection.error.__new__(injection.error)
        if injection.alters_arguments:
            given, named = (
                tuple(map(_altered_scalar, given)),
                {k: _altered_scalar(v) for k, v in named.items()},
            )
        flags, run = real.__code__.co_flags, partial(real, *given, **named)
        if flags & inspect.CO_COROUTINE:
            return _awaited(injection, call, run)
        if flags & inspect.CO_GENERATOR:
            return _generated(injection, call, run)
        if flags & inspect.CO_ASYNC_GENERATOR:
            return _generated_async(injection, call, run)
        try:
            value = None if injection.is_skipped else run()
        except Exception as error:
            value = _swallow(injection, error)
        return _finish(injection, call, value)


def _altered_scalar(value: object) -> object:
    return values.ALTERED(value) if value is not None and type(value) in values.SCALARS else value


def _is_repeatable(call: Call) -> bool:
    namespace, names = call.function.__globals__, call.function.__code__.co_names
    return (
        all(type(each) in values.SCALARS and sys.getsizeof(each) < 1000 for each in call.arguments)
        and bool(call.arguments)
        and not call.function.__closure__
        and not any(type(namespace.get(name)) in (list, dict, set) for name in names)
        and (_is_self_contained(call.function.__code__, namespace) or not _may_be_nondeterministic(namespace))
    )


def _may_be_nondeterministic(namespace: dict[str, Any]) -> bool:
    homes = (
        getattr(each, "__module__", None) or getattr(each, "__name__", "") for each in namespace.values()
    )
    return not _NONDETERMINISTIC.isdisjoint(str(home).partition(".")[0] for home in homes)


def _is_self_contained(code: CodeType, namespace: dict[str, Any]) -> bool:
    """Whether it uses nothing of its module, imports nothing, and asks the world nothing."""
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return (
        not any(name in namespace or name in _IMPURE_BUILTINS for name in code.co_names)
        and _IMPORT not in code.co_code[::2]
        and all(_is_self_contained(each, namespace) for each in inner)
    )


def _swallow(injection: Injection, error: Exception) -> Any:
    if isinstance(error, (StopIteration, StopAsyncIteration)):
        raise error
    if injection.keeps_errors:
        error.args = ("spoiled",)
        values.ALTERED.change_attributes(error)
        raise error


def _finish(injection: Injection, call: Call, value: Any) -> Any:
    if injection.after:
        injection.after(call)
    return value if call.function.__name__ in _MUST_NOT_CHANGE else injection.result(value, call)


async def _awaited(injection: Injection, call: Call, run: Callable[[], Any]) -> Any:
    try:
        value = None if injection.is_skipped else await run()
    except Exception as error:
        value = _swallow(injection, error)
    return _finish(injection, call, value)


def _generated(injection: Injection, call: Call, run: Callable[[], Any]) -> Generator[Any, Any, Any]:
    """Each item is altered. What is sent or thrown in goes through, as a context manager needs."""
    if injection.is_skipped:
        return None
    source, is_empty = run(), True
    step = partial(source.send, None)
    while True:
        try:
            item = step()
        except StopIteration as stop:
            if is_empty:
                yield values.FOREIGN
            return injection.result(stop.value, call)
        except Exception as error:
            if step.func == source.throw:
                raise
            return _swallow(injection, error)
        is_empty = False
        try:
            step = partial(source.send, (yield _finish(injection, call, item)))
        except BaseException as error:
            step = partial(source.throw, error)


async def _generated_async(injection: Injection, call: Call, run: Callable[[], Any]) -> AsyncIterator[Any]:
    if injection.is_skipped:
        return
    is_empty = True
    try:
        async for item in run():
            is_empty = False
            yield _finish(injection, call, item)
    except Exception as error:
        if isinstance(error, AssertionError):  # A check within `async with`.
            raise
        _swallow(injection, error)
    if is_empty:
        yield values.FOREIGN
