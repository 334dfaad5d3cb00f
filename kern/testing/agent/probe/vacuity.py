"""Why a test is vacuous. Each reason is a fact about the test, never a search that found nothing."""

from __future__ import annotations

import ast
import inspect
from dataclasses import replace
from typing import Any, Optional

import pytest

from ....codec import Message
from ...protocol.records import Vacuous
from ..roles import TEST, Roles
from ..statements import Statement, around, every_statement_in, function_at, statements_at
from .checks import LIBRARY_CHECKING, called_by, may_check, name_in, named_by, repeats_its_condition, within
from .forcing import Forcing
from .observation import Observer
from .origins import is_closed

_NO_CHECK = "no check runs in it"
_ADD_ONE = "assert on a result, or mark it @pytest.mark.kern_smoke"
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "default_timer", "timeit", "now", "utcnow")
_MOST_FORCED = 8


class Suspicion(Message):
    """The test is vacuous if it passes in spite of each forced failure."""

    finding: Optional[Vacuous] = None  # noqa: UP045 (Python 3.9 evaluates it)
    forcings: tuple[Forcing, ...] = ()


def definition_of(function: Any, roles: Roles) -> Statement | None:
    """None unless it is written in the tests' own files."""
    function = getattr(getattr(function, "hypothesis", None), "inner_test", function)
    function = inspect.unwrap(getattr(function, "__func__", function))
    code, namespace = getattr(function, "__code__", None), getattr(function, "__globals__", {})
    if code is None or roles.of_code(code, namespace) != TEST:
        return None
    later = (
        each for each in every_statement_in(namespace["__file__"]) if each.lines.start >= code.co_firstlineno
    )
    return next((each for each in later if getattr(each.node, "name", None) == code.co_name), None)


def _own_definition(item: Any, roles: Roles) -> Statement | None:
    """None if the test may be checked by something other than a statement."""
    is_marked = any(
        each.name == "filterwarnings" and "error" in str(each.args) for each in item.iter_markers()
    )
    is_plain = type(item).__module__.startswith(("_pytest.", "pytest_asyncio.")) and hasattr(item, "function")
    return definition_of(item.function, roles) if is_plain and not is_marked else None


def suspicion(item: Any, seen: Observer, roles: Roles) -> Suspicion:
    test = _own_definition(item, roles)
    if test is None or seen.has_outside_check:
        return Suspicion()
    ran = [each for each in seen.executed if not each.always_fails or isinstance(each.node, ast.Assert)]
    checks = [each for each in ran if each in seen.checking or may_check(each, seen.helpers)]
    reasons = {each: seen.slips.get(each) or seen.always_true.get(each) for each in checks}
    live = [each for each in checks if not reasons[each]]
    stand_ins = {node for node, is_one in seen.stand_ins.items() if is_one}
    if (
        live
        and not seen.has_run_code
        and roles.finds_code
        and is_closed(item, seen.executed, stand_ins, roles)
    ):
        reason = "nothing that it checks came from the code under test"
        return Suspicion(_vacuous(reason, live[0], "call that code, not a mock or a copy of it"))
    # A decorator or a hook may catch too.
    is_wrapped = hasattr(item.function, "__wrapped__") or _has_hooks(item.config, roles)
    if (not is_wrapped and any(seen.unguarded.get(each) is test.node for each in live)) or len(
        live
    ) > _MOST_FORCED:
        return Suspicion()
    if any(map(_is_self_check, seen.code_lines)) or (
        seen.uses_other_process and _has_written_check(item, roles)
    ):
        return Suspicion()
    traps = _traps(seen, roles)
    if not checks and not traps:
        return Suspicion(_no_check(test, seen))
    if not live and not traps:
        reason = f"its check cannot fail: {reasons[checks[0]]}"
        return Suspicion(_vacuous(reason, checks[0], "compare a result with what it should be"))
    forcings = [
        *(_forcing(each, each) for each in live),
        *(_forcing(each, _way_to(each, seen)) for each in traps),
    ]
    if not all(forcings) or any(map(_has_a_second_check, live)) or len(forcings) > _MOST_FORCED:
        return Suspicion()
    reason = "a failure is swallowed: the test passes when its check is made to fail"
    finding = _vacuous(reason, [*live, *traps][0], "let the failure reach pytest")
    if failing := [each for each in live if each in seen.failed]:
        reason = "a failure is swallowed: its check fails now, and the test passes"
        finding = replace(_vacuous(reason, failing[0], finding.advice), is_failing=True)
    return Suspicion(finding, tuple(filter(None, forcings)))


def _has_a_second_check(check: Statement) -> bool:
    """In a handler of its failure."""
    tries = around(check.path, check.lines.start)
    clauses = (clause for each in tries for clause in getattr(each.node, "handlers", ()))
    handlers = (within(statements_at(check.path, clause.lineno)[0]) for clause in clauses)
    return any(each.is_check for handler in handlers for each in handler)


def _has_hooks(config: pytest.Config, roles: Roles) -> bool:
    hooks = (
        *config.hook.pytest_runtest_call.get_hookimpls(),
        *config.hook.pytest_pyfunc_call.get_hookimpls(),
    )
    return any(definition_of(each.function, roles) for each in hooks)


def _traps(seen: Observer, roles: Roles) -> list[Statement]:
    """Statements such as `fail()`, which check by the branch that leads to them, or by never being called."""
    homes = {function_at(each.path, each.lines.start) for each in seen.executed}
    running = (each for path in seen.lines for each in every_statement_in(path) if each.node in homes)
    nearby = (each for definition in running for each in within(definition))
    return [
        each for each in dict.fromkeys((*nearby, *named_by(seen.executed, roles))) if _is_trap(each, seen)
    ]


def without_a_run(item: Any, roles: Roles) -> Vacuous | None:
    """For a test that passed in the real run, and cannot be run again."""
    test = _own_definition(item, roles)
    return _vacuous(_NO_CHECK, test, _ADD_ONE) if test and not _has_written_check(item, roles) else None


def reads_a_clock(item: Any, roles: Roles) -> bool:
    """Then a probe, which runs it more slowly at first, may be why it fails."""
    test = definition_of(getattr(item, "function", None), roles)
    written = within(test) if test else []
    called = (call for each in (*written, *named_by(written, roles)) for call in called_by(each))
    return any(name_in(call.func).removesuffix("_ns") in _CLOCKS for call in called)


def _has_written_check(item: Any, roles: Roles) -> bool:
    """In the test, its fixtures, its class's other methods, or anything that they name."""
    fixtures = [each.func for same_name in item._fixtureinfo.name2fixturedefs.values() for each in same_name]
    fixtures = [each for each in fixtures if not each.__module__.startswith("_pytest.")]
    if not all(definition_of(each, roles) for each in fixtures):
        return True
    owners = [item.module, *getattr(item.cls, "__mro__", ())]
    members = (pair for owner in owners for pair in vars(owner).items())
    around = [
        value for name, value in members if name.lower().startswith(("setup", "teardown", "asyncsetup"))
    ]
    roots = filter(None, (definition_of(each, roles) for each in (item.function, *fixtures, *around)))
    written = [each for root in roots for each in within(root)]
    return any(
        each.always_fails
        or may_check(each)
        or any(LIBRARY_CHECKING.search(name_in(call.func)) for call in called_by(each))
        for each in (*written, *named_by(written, roles))
    )


def _vacuous(reason: str, statement: Statement, advice: str) -> Vacuous:
    return Vacuous(reason, (statement.path, statement.lines.start), advice)


def _no_check(test: Statement, seen: Observer) -> Vacuous:
    if unreached := [each for each in within(test) if may_check(each) and each not in seen.executed]:
        return _vacuous(f"{_NO_CHECK}: the one that it has is never reached", unreached[0], "make it run")
    return _vacuous(_NO_CHECK, test, _ADD_ONE)


def _is_trap(statement: Statement, seen: Observer) -> bool:
    is_alone = len(statements_at(statement.path, statement.lines.start)) == 1
    is_true = bool(getattr(getattr(statement.node, "test", None), "value", False))
    fails = (statement.always_fails and not is_true) or repeats_its_condition(statement)
    return fails and not (is_alone and statement in seen.executed)


def _is_self_check(place: tuple[str, int]) -> bool:
    """An `assert` in the code with no arguments to guard, as in a script of checks."""
    if not any(isinstance(each.node, ast.Assert) for each in statements_at(*place)):
        return False
    function = function_at(*place)
    return function is None or not any(isinstance(each, ast.arg) for each in ast.walk(function.args))


def _way_to(trap: Statement, seen: Observer) -> Statement | None:
    """A statement that ran, whose exceptions go where those of `trap` would."""
    for parent in seen.executed:
        block = next(
            (each for each in ("body", "orelse") if trap.node in getattr(parent.node, each, ())), None
        )
        if block and isinstance(parent.node, ast.If):
            return parent
        siblings = getattr(parent.node, block) if block else []
        for each in seen.executed:
            if each.node in siblings and isinstance(each.node, (ast.Expr, ast.Assign)):
                return each
    return None


def _forcing(check: Statement, place: Statement | None) -> Forcing | None:
    if place is None or isinstance(check.node, ast.Raise):
        return None
    by_unittest = any(
        ast.unparse(each.func).startswith(("self.assert", "self.fail")) for each in called_by(check)
    )
    return Forcing((check.path, check.lines.start), place.lines.start, check.is_check or by_unittest)
