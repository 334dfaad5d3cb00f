"""The ways in which a call from a test to the code under test is made to go wrong."""

from __future__ import annotations

import inspect
import logging
import opcode
import os
import sys
import tempfile
import warnings
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from ..roles import LIBRARY, TEST, Roles
from ..statements import statements_in
from . import values

_MUST_NOT_CHANGE = ("__init__", "__new__", "__exit__", "__aexit__", "__post_init__")
# Python calls these on the way to something else, so spoiling them mostly crashes.
_PLUMBING = ("__getstate__", "__reduce__", "__reduce_ex__", "__hash__", "__get__")
_CHANCE = {"random", "secrets", "time", "datetime", "uuid", "os", "numpy", "itertools"}
_WORLDLY = ("open", "input", "id", "object", "eval", "exec", "__import__")
_IMPORT = opcode.opmap["IMPORT_NAME"]
_MOST_CALLS = 1000


class Call(NamedTuple):
    function: Any
    arguments: list[Any]


class Spoil(NamedTuple):
    description: str  # Follows "with".
    result: Callable[[Any, Call], Any] = lambda value, _: value
    after: Callable[[Call], None] | None = None
    is_skipped: bool = False
    error: type[BaseException] | None = None  # Raised in place of returning.
    keeps_errors: bool = False  # If the real call raises: raise it too, with other contents.
    only_function: str | None = None
    only_call: str | None = None
    only_in_checks: bool = False  # And only the first call of each, which may compare two.
    spares_plumbing: bool = False

    @property
    def leaves_effects(self) -> bool:
        return not (self.is_skipped or self.after or self.error)

    def can_affect(self, function: str) -> bool:
        name = function.rpartition(".")[2]
        is_idle = (self.spares_plumbing and name in _PLUMBING) or (
            self.after is _disguise and name != "__init__"
        )
        return not is_idle and self.only_function in (None, function)


def varied(description: str, variation: values.Variation) -> Spoil:
    return Spoil(description, lambda value, _: variation(value))


def returning(description: str, value: object) -> Spoil:
    return Spoil(description, lambda *_: value)


def echoing(place: int) -> Spoil:
    return Spoil("an argument returned as the result", lambda _, call: call.arguments[place])


def planted(literals: list[Any]) -> Spoil:
    return Spoil(
        "the test's own values added to results",
        lambda value, call: values.planting([*literals, *call.arguments])(value),
    )


def meddling(variation: values.Variation, names: list[str]) -> Spoil:
    """`names` are those that the test mentions: which methods of a mock it may expect to stay uncalled."""

    def meddle(call: Call) -> None:
        held = [each for argument in call.arguments for each in getattr(argument, "__dict__", {}).values()]
        shared = [each for name, each in call.function.__globals__.items() if not name.startswith("__")]
        for each in (*call.arguments, *held, *shared):
            if _is_mock(each):
                _call_mock(each, names)
        for each in (*call.arguments, *(each for each in shared if type(each) in (list, dict, set))):
            if isinstance(each, (str, os.PathLike)):
                _scribble(Path(each))
            elif inspect.isroutine(each):
                _call_back(each)
            elif not _is_mock(each):
                variation.change_in_place(each)

    return Spoil("side effects added", after=meddle)


def _is_mock(value: object) -> bool:
    return hasattr(type(value), "assert_not_called")


def _call_mock(mock: Any, names: list[str]) -> None:
    for name in ("", *(name for name in names if not name.startswith(("assert", "_", "reset")))):
        with suppress(Exception):
            (getattr(mock, name) if name else mock)()


def _call_back(callback: Callable[..., object]) -> None:
    for count in range(3):
        with suppress(TypeError):
            callback(*[values.STRANGER] * count)
            return


def _scribble(path: Path) -> None:
    with suppress(OSError, ValueError):
        if path.is_absolute() and path.resolve().is_relative_to(Path(tempfile.gettempdir()).resolve()):
            with (path / "spoiled" if path.is_dir() else path).open("a") as stream:
                stream.write("spoiled")


def _make_noise(call: Call) -> None:
    print("spoiled")
    print("spoiled", file=sys.stderr)
    logging.getLogger(call.function.__globals__.get("__name__")).critical("spoiled")
    warnings.warn("spoiled", stacklevel=1)


def _disguise(call: Call) -> None:
    if call.function.__name__ == "__init__":
        with suppress(Exception):
            kind = type(made := call.arguments[0])
            members = {
                k: v for base in kind.__mro__[-2::-1] for k, v in vars(base).items() if k != "__dict__"
            }
            object.__setattr__(made, "__class__", type("Spoiled", (), members))


ALTERED = varied("results altered", values.SIMPLY_ALTERED)._replace(spares_plumbing=True)
ONE_SIDE = varied("one side of a comparison altered", values.ALTERED)._replace(only_in_checks=True)
SKIPPED = Spoil("calls doing nothing", lambda *_: None, is_skipped=True)
NONE = returning("None returned", None)
STRANGE = returning("results of another type", values.STRANGER)
OBJECTS = varied("objects and exceptions altered", values.ALTERED)._replace(keeps_errors=True)
EXTREMES = (
    varied("results emptied", values.EMPTIED),
    varied("results far too low", values.LOWERED),
    varied("results far too high", values.RAISED),
    varied("results out of order", values.REORDERED),
)
EFFECTS = (Spoil("output added", after=_make_noise), Spoil("objects of another class", after=_disguise))


def name_of(code: CodeType) -> str:
    return str(getattr(code, "co_qualname", code.co_name))


class Spoiler:
    """Applies a spoil to the calls that a test makes. The code's calls to itself stay as they are."""

    def __init__(self, roles: Roles, spoil: Spoil | None, is_paused: Callable[[], bool]) -> None:
        self._roles = roles
        self._spoil = spoil
        self._is_paused = is_paused
        self.calls: list[tuple[str, str]] = []  # The function, and what tells this call from others.
        self.spoiled: dict[str, None] = {}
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
        if self._spoil and self._spoil.spares_plumbing and real.__name__ in _PLUMBING:
            return real
        if self._spoil and self._spoil.only_in_checks:
            statement = caller and statements_in(caller.f_globals.get("__file__", "")).get(caller.f_lineno)
            return partial(self._enter, real, statement.node if statement and statement.is_check else None)
        return partial(self._enter, real, None)

    def _enter(self, real: FunctionType, check: object, /, *given: Any, **named: Any) -> Any:
        spoil, call, name = self._spoil, Call(real, [*given, *named.values()]), name_of(real.__code__)
        identity = str(len(self.calls))
        if (spoil is None or spoil.only_call or spoil.only_in_checks) and len(self.calls) < _MOST_CALLS:
            # Comparing a plain function with itself checks nothing, so equal calls go wrong alike.
            identity = f"{name}{call.arguments}" if _is_repeatable(call) else identity
            self.calls.append((name, identity))
        if spoil is None or spoil.only_function not in (None, name):
            return real(*given, **named)
        is_chosen = spoil.only_call in (None, identity)
        if spoil.only_in_checks:
            if check and self._checks.setdefault(check, identity) == identity:
                self._choices.setdefault(identity, True)
            is_chosen = self._choices.setdefault(identity, False)
        if not is_chosen:
            return real(*given, **named)
        self.spoiled[name] = None
        if spoil.error:
            raise spoil.error.__new__(spoil.error)
        flags, run = real.__code__.co_flags, partial(real, *given, **named)
        if flags & inspect.CO_COROUTINE:
            return _awaited(spoil, call, run)
        if flags & inspect.CO_GENERATOR:
            return _generated(spoil, call, run)
        if flags & inspect.CO_ASYNC_GENERATOR:
            return _generated_async(spoil, call, run)
        try:
            value = None if spoil.is_skipped else run()
        except Exception as error:
            value = _swallow(spoil, error)
        return _finish(spoil, call, value)


def _is_repeatable(call: Call) -> bool:
    namespace, names = call.function.__globals__, call.function.__code__.co_names
    return (
        all(type(each) in values.SCALARS and sys.getsizeof(each) < 1000 for each in call.arguments)
        and bool(call.arguments)
        and not call.function.__closure__
        and not any(type(namespace.get(name)) in (list, dict, set) for name in names)
        and (_is_self_contained(call.function.__code__, namespace) or not _has_chance(namespace))
    )


def _has_chance(namespace: dict[str, Any]) -> bool:
    homes = (
        getattr(each, "__module__", None) or getattr(each, "__name__", "") for each in namespace.values()
    )
    return not _CHANCE.isdisjoint(str(home).partition(".")[0] for home in homes)


def _is_self_contained(code: CodeType, namespace: dict[str, Any]) -> bool:
    """Whether it uses nothing of its module, imports nothing, and asks the world nothing."""
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return (
        not any(name in namespace or name in _WORLDLY for name in code.co_names)
        and _IMPORT not in code.co_code[::2]
        and all(_is_self_contained(each, namespace) for each in inner)
    )


def _swallow(spoil: Spoil, error: Exception) -> Any:
    if isinstance(error, (StopIteration, StopAsyncIteration)):
        raise error
    if spoil.keeps_errors:
        error.args = ("spoiled",)
        values.ALTERED.change_attributes(error)
        raise error


def _finish(spoil: Spoil, call: Call, value: Any) -> Any:
    if spoil.after:
        spoil.after(call)
    return value if call.function.__name__ in _MUST_NOT_CHANGE else spoil.result(value, call)


async def _awaited(spoil: Spoil, call: Call, run: Callable[[], Any]) -> Any:
    try:
        value = None if spoil.is_skipped else await run()
    except Exception as error:
        value = _swallow(spoil, error)
    return _finish(spoil, call, value)


def _generated(spoil: Spoil, call: Call, run: Callable[[], Any]) -> Generator[Any, Any, Any]:
    """Each item is spoiled. What is sent or thrown in goes through, as a context manager needs."""
    if spoil.is_skipped:
        return None
    source, is_empty = run(), True
    step = partial(source.send, None)
    while True:
        try:
            item = step()
        except StopIteration as stop:
            if is_empty:
                yield values.STRANGER
            return spoil.result(stop.value, call)
        except Exception as error:
            if step.func == source.throw:
                raise
            return _swallow(spoil, error)
        is_empty = False
        try:
            step = partial(source.send, (yield _finish(spoil, call, item)))
        except BaseException as error:
            step = partial(source.throw, error)


async def _generated_async(spoil: Spoil, call: Call, run: Callable[[], Any]) -> AsyncIterator[Any]:
    if spoil.is_skipped:
        return
    is_empty = True
    try:
        async for item in run():
            is_empty = False
            yield _finish(spoil, call, item)
    except Exception as error:
        if isinstance(error, AssertionError):  # A check within `async with`.
            raise
        _swallow(spoil, error)
    if is_empty:
        yield values.STRANGER
