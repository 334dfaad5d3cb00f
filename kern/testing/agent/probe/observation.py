"""Watching one run of a test on the real code: what runs, and what each check looks like as it does."""

from __future__ import annotations

import ast
from collections import defaultdict
from contextlib import AbstractContextManager
from types import CodeType, FrameType, FunctionType
from typing import Any

from ..faults import CHECKING_NAMES
from ..interception import is_stub
from ..roles import CODE, LIBRARY, TEST, Roles
from ..statements import Statement, function_at, statements_at
from ..tracing import traced_by
from . import forms
from .checks import DEFINITIONS, LIBRARY_CHECKING, called_by, is_guarded, may_check, name_in

_OTHER_PROCESS = ("subprocess", "multiprocessing.process", "pty", "http.client")
_STARTING = frozenset(["system", "fork", "posix_spawn", "create_connection"])
_FAILING = frozenset(["AssertionError", "failureException", "fail"])
_RUNNERS = ("_pytest.", "pluggy.", "unittest.", "hypothesis.", "_hypothesis", "pytest_asyncio.")
_MOST_CALLS = 200  # Of one function of the code. Later ones seldom reach a new line.


class Observer:
    def __init__(self, roles: Roles) -> None:
        self._roles = roles
        self._calls: dict[CodeType, int] = {}
        self._may_fail: dict[CodeType, bool] = {}
        self.lines: dict[str, set[int]] = defaultdict(set)  # Of the tests' own files.
        self.executed: dict[Statement, None] = {}
        self.helpers: set[str] = set()  # The tests' own functions that ran.
        self.code_lines: dict[tuple[str, int], None] = {}  # The latest comes last.
        self.has_run_code = False
        self.checking: set[Statement] = set()  # These called something that can fail a test.
        self.has_outside_check = False  # Such a call, but from a plugin.
        self.always_true: dict[Statement, str] = {}  # Why, if that was so each time.
        self.unguarded: dict[
            Statement, ast.AST | None
        ] = {}  # The outermost function that its failure reaches.
        self.failed: set[Statement] = set()  # An `AssertionError` came out of these.
        self.slips: dict[Statement, str] = {}
        self.stand_ins: dict[ast.AST, bool] = {}
        self.uses_other_process = False

    def tracing(self) -> AbstractContextManager[None]:
        return traced_by(self._call)

    def _call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        role, code = self._roles.of_frame(frame), frame.f_code
        if role == TEST:
            self.helpers.add(code.co_name)
            self.uses_other_process |= not _STARTING.isdisjoint(code.co_names)
            return None if code.co_filename.startswith("<") else self._test_event
        if (may_fail := self._may_fail.get(code)) is None:
            module = str(frame.f_globals.get("__name__"))
            may_fail = self._may_fail[code] = _may_fail(code, role, module)
            self.uses_other_process |= module in _OTHER_PROCESS
        if may_fail:
            self._note_check(frame, role)
        if role != CODE:
            return None
        self.has_run_code = True
        calls = self._calls[code] = self._calls.get(code, 0) + 1
        is_plain = calls <= _MOST_CALLS and not code.co_filename.startswith("<") and not is_stub(code)
        return self._code_event if is_plain else None

    def _note_check(self, frame: FrameType, role: str) -> None:
        caller, is_through_code = frame.f_back, False
        while caller and (home := self._roles.of_frame(caller)) != TEST:
            is_through_code |= home == CODE and not is_stub(caller.f_code)
            caller = caller.f_back
        code = frame.f_code
        can_fail = code.co_name.startswith("assert") or (
            role == LIBRARY and not _FAILING.isdisjoint(code.co_names)
        )
        if not can_fail and (is_through_code or (role == LIBRARY and caller is not frame.f_back)):
            return  # Its name is all that speaks for it, and the test itself did not call it.
        if caller:
            here = statements_at(caller.f_globals.get("__file__", ""), caller.f_lineno)
            is_subtest = any(name_in(call.func) == "subTest" for each in here for call in called_by(each))
            # A `try:` may share its line with the caller, but calls nothing itself.
            callers = (each for each in here if not isinstance(each.node, (ast.Try, *DEFINITIONS)))
            self.checking.update(() if is_subtest else callers)
        elif not str(frame.f_globals.get("__name__")).startswith(_RUNNERS):
            self.has_outside_check = True

    def _code_event(self, frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line":
            place = frame.f_globals["__file__"], frame.f_lineno
            self.code_lines.pop(place, None)
            self.code_lines[place] = None
        return self._code_event

    def _test_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        file, line = frame.f_globals["__file__"], frame.f_lineno
        if event == "exception" and isinstance(argument[1], AssertionError):
            self.failed.update(statements_at(file, line))
        if event == "exception" and argument[2] and not argument[2].tb_next:
            for each in self.executed:
                if each.path == file and each.lines.start <= line <= getattr(each.node, "end_lineno", 0):
                    self.slips[each] = self.slips.get(each) or forms.why_a_slip(each, argument[1])
        elif event == "line":
            self.lines[file].add(line)
            for each in () if frame.f_code.co_name.startswith("<") else statements_at(file, line):
                self._note_statement(each, frame)
            _ = frame.f_locals  # Before Python 3.13 this is a copy, which would keep a deleted object alive.
        return self._test_event

    def _note_statement(self, statement: Statement, frame: FrameType) -> None:
        is_new = statement not in self.executed
        self.executed[statement] = None
        if may_check(statement) if is_new else self.always_true.get(statement):
            self.always_true[statement] = forms.why_always_true(statement, frame)
            self.unguarded[statement] = self._reached_from(frame)
        for call in () if self.has_run_code else called_by(statement):
            value = forms.resolved(call.func, frame)
            is_ours = (
                type(value) is FunctionType and self._roles.of_code(value.__code__, value.__globals__) == TEST
            )
            self.stand_ins[call.func] = self.stand_ins.get(call.func, True) and (
                is_ours or forms.is_mock(value)
            )

    def _reached_from(self, frame: FrameType) -> ast.AST | None:
        place = frame.f_globals.get("__file__", ""), frame.f_lineno
        if is_guarded(*place):
            return None
        if frame.f_back and self._roles.of_frame(frame.f_back) == TEST:
            return self._reached_from(frame.f_back)
        return function_at(*place)


def _may_fail(code: CodeType, role: str, module: str) -> bool:
    """Whether it looks like a function that is there to fail a test."""
    if role != LIBRARY:
        is_explicit = "AssertionError" in code.co_names and "@pytest_ar" not in code.co_names
        return role == CODE and (
            is_explicit or code.co_name.startswith((*CHECKING_NAMES, "ensure", "require"))
        )
    if "-packages" not in code.co_filename and not module.startswith(("unittest.", "doctest")):
        return False
    is_named = code.co_name.startswith(CHECKING_NAMES) or LIBRARY_CHECKING.search(code.co_name)
    return bool(is_named) or not _FAILING.isdisjoint(code.co_names)
