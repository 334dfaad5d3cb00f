"""Injected faults: the ways in which a call from a test to the code under test is made to go wrong."""

from __future__ import annotations

import ast
import builtins
import inspect
import logging
import opcode
import re
import sys
import traceback
import warnings
from collections.abc import AsyncIterator, Callable, Generator, Iterator, Sequence
from functools import partial
from itertools import takewhile
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from ..interception import real_code
from ..roles import CODE, LIBRARY, TEST, Roles
from ..statements import Statement, name_of, statements_at, statements_in
from . import values
from .checks import name_in, within

_MUST_NOT_CHANGE = ("__init__", "__new__", "__exit__", "__aexit__", "__post_init__")
# Python calls these on the way to something else, so a fault in them mostly crashes.
_CALLED_IMPLICITLY = ("__getstate__", "__reduce__", "__reduce_ex__", "__hash__", "__get__")
_NONDETERMINISTIC = {"random", "secrets", "time", "datetime", "uuid", "os", "numpy", "itertools"}
_IMPURE_BUILTINS = ("open", "input", "id", "object", "eval", "exec", "__import__")
_STATEFUL = {opcode.opmap["IMPORT_NAME"], opcode.opmap["STORE_GLOBAL"]}
_MOST_LITERALS, _MOST_RETURNED = 40, 2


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
    only_in_checks: bool = False  # And only the first call of each, which may compare two.
    reaches_shared: bool = False  # Fixtures that tests share get it too.
    skips_implicit_calls: bool = False
    alters_arguments: bool = False  # For effects that nothing can change afterwards, as in a database.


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


def _alter_arguments(call: Call) -> None:
    """Not the receiver, which may be an object that other tests use."""
    is_method = call.function.__code__.co_varnames[:1] in (("self",), ("cls",))
    for each in call.arguments[is_method:]:
        if not callable(each):
            values.ALTERED.change_in_place(each)


def _print_and_log(call: Call) -> None:
    print("injected")
    print("injected", file=sys.stderr)
    logging.getLogger(call.function.__globals__.get("__name__")).critical("injected")
    warnings.warn("injected", stacklevel=1)


ALTERED = varied("results altered", values.SIMPLY_ALTERED)._replace(skips_implicit_calls=True)
ONE_SIDE = varied("one side of a comparison altered", values.ALTERED)._replace(only_in_checks=True)
SKIPPED = Injection("calls doing nothing", lambda *_: None, is_skipped=True)
NONE = returning("None returned", None)
OTHER_TYPE = returning("results of another type", values.FOREIGN)
OBJECTS = varied("objects and exceptions altered", values.ALTERED)._replace(keeps_errors=True)


def for_calls(
    called: Sequence[str], executed: Sequence[Statement], parameters: Sequence[Any], roles: Roles
) -> Iterator[Injection]:
    """Beyond the simplest. `executed` are the statements that the test ran."""
    if not called:
        return
    nodes = [node for each in reversed(executed) for node in each.head()]
    if any(each.always_fails for each in _handled(executed)):
        names = list(map(name_in, (*nodes, *(node for each in _handled(executed) for node in each.head()))))
        yield from (Injection(f"{each.__name__} raised", error=each) for each in _exceptions(names, roles))
    is_denial = any(map(_denies, nodes))
    literals = _literals(
        [*parameters, *(each for node in nodes for each in _constants(node))] if is_denial else []
    )
    yield from [with_literals(literals)] if is_denial else []
    yield from (ONE_SIDE, SKIPPED, OBJECTS)
    yield from (
        returning("one of the test's own values returned", each) for each in literals[:_MOST_RETURNED]
    )
    yield from (NONE, OTHER_TYPE)
    yield varied("results emptied", values.EMPTIED)
    yield varied("results far too low", values.LOWERED)
    yield varied("results far too high", values.RAISED)
    yield Injection("arguments changed in place", after=_alter_arguments)
    yield varied("results out of order", values.REORDERED)
    yield from (echoing(0), echoing(-1))
    yield Injection("output added", after=_print_and_log)
    yield Injection("arguments altered", alters_arguments=True)
    # One function's fault may cancel another's, or crash the test before its checks.
    for function in reversed(called) if len(called) > 1 else ():
        yield from (each._replace(only_function=function) for each in (OBJECTS, SKIPPED, OTHER_TYPE))


def _handled(executed: Sequence[Statement]) -> list[Statement]:
    """The `except` clauses of those statements, with all that is in them."""
    clauses = [(each.path, clause) for each in executed for clause in getattr(each.node, "handlers", ())]
    return [each for path, clause in clauses for each in within(statements_at(path, clause.lineno)[0])]


def _exceptions(names: Sequence[str], roles: Roles) -> list[type[Exception]]:
    homes = [vars(builtins), *(vars(module) for role in (TEST, CODE) for module in roles.modules(role))]
    found = (home.get(name) for name in (*dict.fromkeys(names), "RuntimeError") for home in homes)
    kinds = [each for each in found if isinstance(each, type) and issubclass(each, Exception)]
    return [kind for kind in dict.fromkeys(kinds) if not issubclass(kind, AssertionError)]


def _denies(node: ast.AST) -> bool:
    """Whether it may say what a result is not."""
    is_negative = isinstance(node, ast.Attribute) and re.search("Not|not_|False", node.attr) is not None
    return is_negative or isinstance(node, (ast.Not, ast.NotEq, ast.NotIn, ast.IsNot, ast.If))


def _constants(node: ast.AST) -> list[Any]:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return [-each for each in _constants(node.operand) if isinstance(each, (int, float))]
    return [node.value] if isinstance(node, ast.Constant) else []


def _literals(found: Sequence[Any]) -> list[Any]:
    plain = [each for each in found if type(each) in (str, int, float) and each == each]
    return list(dict.fromkeys(plain))[:_MOST_LITERALS]


class Injector:
    """Injects a fault into the calls that a test makes. The code's calls to itself stay as they are."""

    def __init__(
        self, roles: Roles, injection: Injection | None, is_paused: Callable[[], bool] = lambda: False
    ) -> None:
        self._roles = roles
        self._injection = injection
        self._is_paused = is_paused
        self.called: dict[str, None] = {}
        self.first_lines: list[tuple[str, int]] = []  # Where the test stood before any fault.
        self._count = 0
        self.affected: dict[str, None] = {}
        self.was_called = False
        self._checks: dict[object, str] = {}  # The first call in each.
        self._choices: dict[str, bool] = {}

    def __call__(self, real: FunctionType, caller: FrameType | None) -> Callable[..., Any]:
        if caller and caller.f_globals is real.__globals__:  # Most calls, quickly.
            return real
        role = TEST
        while caller and (role := self._roles.of_frame(caller)) == LIBRARY:
            caller = caller.f_back
        if role not in (TEST, LIBRARY) or self._is_paused():
            return real
        self.was_called = True
        if not self.affected:
            frames = (each for each, _ in traceback.walk_stack(caller)) if caller and role == TEST else ()
            ours = takewhile(lambda each: self._roles.of_frame(each) == TEST, frames)
            self.first_lines = [(each.f_globals.get("__file__", ""), each.f_lineno) for each in ours]
        if self._injection and self._injection.skips_implicit_calls and real.__name__ in _CALLED_IMPLICITLY:
            return real
        if self._injection and self._injection.only_in_checks:
            statement = caller and statements_in(caller.f_globals.get("__file__", "")).get(caller.f_lineno)
            return partial(self._enter, real, statement.node if statement and statement.is_check else None)
        return partial(self._enter, real, None)

    def _enter(self, real: FunctionType, check: object, /, *given: Any, **named: Any) -> Any:
        injection, call, name = self._injection, Call(real, [*given, *named.values()]), name_of(real.__code__)
        self.called[name] = None
        self._count += 1
        if injection is None or injection.only_function not in (None, name):
            return real(*given, **named)
        if injection.only_in_checks:
            # Comparing a plain function with itself checks nothing, so equal calls go wrong alike.
            identity = f"{name}{call.arguments}" if _is_repeatable(call) else str(self._count)
            if check and self._checks.setdefault(check, identity) == identity:
                self._choices.setdefault(identity, True)
            if not self._choices.setdefault(identity, False):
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


def is_self_contained(function: FunctionType) -> bool:
    is_stateless = not (function.__closure__ or function.__defaults__ or function.__kwdefaults__)
    return is_stateless and _is_self_contained(real_code(function.__code__), function.__globals__)


def _is_self_contained(code: CodeType, namespace: dict[str, Any]) -> bool:
    """Whether it uses only constants of its module, imports nothing, and asks the world nothing."""
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return (
        not any(name in _IMPURE_BUILTINS or not _is_inert(namespace.get(name)) for name in code.co_names)
        and _STATEFUL.isdisjoint(code.co_code[::2])
        and all(_is_self_contained(each, namespace) for each in inner)
    )


def _is_inert(value: object) -> bool:
    return type(value) in values.SCALARS or (isinstance(value, type) and issubclass(value, Exception))


def _swallow(injection: Injection, error: Exception) -> Any:
    if isinstance(error, (StopIteration, StopAsyncIteration)):
        raise error
    if injection.keeps_errors:
        error.args = ("injected",)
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
