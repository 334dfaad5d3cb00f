"""An exception as signals."""

from __future__ import annotations

import ast
import errno
import traceback
from types import FrameType

from ..protocol.records import Signal
from .roles import CODE, TEST, Roles
from .statements import statements_in

_KINDS = {
    "hypothesis.errors.FlakyStrategyDefinition": "misuse",
    "hypothesis.errors.Flaky": "flaky",
    "hypothesis.errors.Unsatisfiable": "starved",
    "hypothesis.errors.DeadlineExceeded": "deadline",
    "hypothesis.errors.HypothesisException": "misuse",
    "doctest.DocTestFailure": "check",
    "builtins.AssertionError": "check",
    "builtins.Failed": "check",  # pytest gives its outcomes this module.
    "_pytest.outcomes.Failed": "check",
    "builtins.Skipped": "skip",
    "_pytest.outcomes.Skipped": "skip",
    "_pytest.outcomes.XFailed": "skip",
    "unittest.case.SkipTest": "skip",
    "builtins.SyntaxError": "syntax",
    "builtins.ImportError": "import",
    "builtins.MemoryError": "memory",
}
_WRAPPERS = ("CollectError", "ConftestImportFailure", "PytestUnhandledThreadExceptionWarning")
# These run within what pytest takes for the test's body.
_PHASES = {
    "_callSetUp": "setup",
    "_callTearDown": "teardown",
    "_callCleanup": "teardown",
    "call_fixture_func": "setup",
}
_RUNNERS = ("unittest.", "_pytest.fixtures")
# Where pytest's own `fail` refuses how a test was written.
_REFUSING = ("_pytest.fixtures", "_pytest.python", "_pytest.mark.structures")
_SHORTAGES = {errno.ENOMEM: "memory", errno.ENOSPC: "disk", errno.EDQUOT: "disk"}
CHECKING_NAMES = ("assert", "check", "expect", "verify")


def signals(error: BaseException, phase: str, roles: Roles) -> list[Signal]:
    """One for each exception that `error` stands for."""
    name = type(error).__name__
    if name in _WRAPPERS and error.__cause__:
        return signals(error.__cause__, phase, roles)
    if name == "UnexpectedException" and hasattr(error, "exc_info"):  # From doctest.
        return signals(error.exc_info[1], phase, roles)
    own = _signal(error, phase, roles)
    is_group = name == "MultipleDoctestFailures" or "builtins.BaseExceptionGroup" in _classes(error)
    members = getattr(error, "exceptions", getattr(error, "failures", ())) if is_group else ()
    inner = [signal for member in members for signal in signals(member, own.phase, roles)]
    if own.kind == "flaky" and inner and all(each.kind == "deadline" for each in inner):
        return inner
    return [own, *inner] if own.kind == "flaky" or own.through_code or not inner else inner


def _classes(error: BaseException) -> list[str]:
    return [f"{each.__module__}.{each.__name__}" for each in type(error).__mro__]


def _signal(error: BaseException, phase: str, roles: Roles) -> Signal:
    frames = list(traceback.walk_tb(error.__traceback__))
    ours = [(roles.of_frame(frame), frame, line) for frame, line in frames]
    ours = [each for each in ours if each[0] in (CODE, TEST)]
    raised_in, frame, line = ours[-1] if ours else ("", None, 0)
    path = _path(frame) if frame else ""
    kind = _kind(error, [frame for frame, _ in frames])
    if isinstance(error, SyntaxError) and roles.of_file(error.filename) in (CODE, TEST):
        is_source = str(error.filename).endswith(".py") and _is_import(frames, line, path)
        if is_source:
            raised_in, path, line = roles.of_file(error.filename), str(error.filename), error.lineno or 1
        kind = "syntax" if is_source else "crash"
    elif kind == "syntax":
        kind = "crash"
    elif kind == "check" and type(error).__module__ != "doctest":
        is_internal = raised_in == CODE and frame is frames[-1][0]
        is_refusal = not frame and not (phase == "teardown" and isinstance(error, AssertionError))
        is_refusal = is_refusal and not (phase == "call" and _is_plugins_verdict(error, frames))
        is_refusal |= len(frames) > 1 and frames[-1][0] is not frame and _home(frames[-2][0]) in _REFUSING
        if is_refusal or (
            frame and is_internal and not frame.f_code.co_name.lstrip("_").startswith(CHECKING_NAMES)
        ):
            kind = "crash"  # The code's own `assert`, or pytest refusing to run the test.
    statement = statements_in(path).get(line) if raised_in == TEST and frame is frames[-1][0] else None
    phases = [_PHASES.get(each.f_code.co_name) for each, _ in frames if _home(each).startswith(_RUNNERS)]
    return Signal(
        kind,
        next(filter(None, phases), phase),
        _text(error),
        type(error).__name__,
        raised_in,
        through_code=any(role == CODE for role, _, _ in ours),
        is_deliberate=bool(statement and isinstance(statement.node, ast.Raise)),
        excuses_check=kind == "skip" and isinstance(error.__context__, AssertionError),
        path=path,
        line=line or 0,
        test_lines=tuple((_path(frame), line or 0) for role, frame, line in ours if role == TEST),
    )


def _is_plugins_verdict(error: BaseException, frames: list[tuple[FrameType, int]]) -> bool:
    """A plugin such as pytest-assume fails a test after its body. A plugin's own `assert` is no verdict."""
    outer = [each for each in frames if _home(each[0]) != "_pytest.outcomes"]
    if not outer or _home(outer[-1][0]).startswith(("_pytest.", "pluggy.", "unittest.")):
        return False
    statement = statements_in(outer[-1][0].f_code.co_filename).get(outer[-1][1])
    return not (type(error) is AssertionError and statement and isinstance(statement.node, ast.Assert))


def _home(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_import(frames: list[tuple[FrameType, int]], line: int, path: str) -> bool:
    """Not a parser that was handed a broken file on purpose."""
    statement = statements_in(path).get(line)
    by_machinery = any(_home(frame).startswith(("importlib", "_pytest.assertion")) for frame, _ in frames)
    return by_machinery or bool(statement and isinstance(statement.node, (ast.Import, ast.ImportFrom)))


def _kind(error: BaseException, frames: list[FrameType]) -> str:
    if any(frame.f_globals.get("__name__") == "pytest_timeout" for frame in frames[-1:] + frames[-3:]):
        return "deadline"
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno in _SHORTAGES:
        return _SHORTAGES[error.errno]
    if type(error).__name__ == "FailedHealthCheck":
        given = frames[-1].f_locals  # Older versions call it `label`.
        label = getattr(given.get("health_check", given.get("label")), "name", "")
        return {"filter_too_much": "starved", "too_slow": "deadline"}.get(label, "misuse")
    return next((_KINDS[name] for name in _classes(error) if name in _KINDS), "crash")


def _path(frame: FrameType) -> str:
    return "" if frame.f_code.co_filename.startswith("<") else str(frame.f_globals["__file__"])


def _text(error: BaseException) -> str:
    if type(error).__name__ == "DocTestFailure":
        example, got = vars(error)["example"], vars(error)["got"]
        return f"{example.source.strip()} gave {got.strip()!r}, not {example.want.strip()!r}"
    try:
        return str(error)[:2000]
    except Exception:
        return ""
