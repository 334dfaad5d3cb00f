"""Observing a test on the real code: what it checks, and what it does that no injection would reach."""

from __future__ import annotations

import ast
import builtins
import dis
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import CodeType, FrameType, ModuleType
from typing import Any

from ....codec import Message
from ..record.reach import Reach
from ..rerun import Rerunner
from ..roles import CODE, LIBRARY, TEST, Roles
from ..statements import Statement, statements_in, tree_of

_CHECKING = re.compile(r"assert|raises|warns|fail|expect|check|verify|should|deprecated_call", re.IGNORECASE)
_TEST_TOOLS = re.compile(r"_?pytest|pluggy|_?hypothesis|mock|py$")
_MOCKS = ("unittest.mock", "mock.mock", "_pytest.monkeypatch", "pytest_mock.plugin")
_OTHER_PROCESS = {
    "subprocess.Popen",
    "os.system",
    "os.posix_spawn",
    "os.fork",
    "os.forkpty",
    "socket.connect",
}
_FILES = {"open", "os.listdir", "os.scandir"}
_MOST_LITERALS = 40


class Observed(Message):
    lines: dict[str, list[int]]  # Those of the tests' own files that ran.
    names: tuple[str, ...] = ()  # That its code mentions.
    late_imports: tuple[str, ...] = ()  # The code's modules that the test itself imports.
    literals: tuple[Any, ...] = ()
    has_check: bool = False
    computes_on_import: bool = False
    uses_mocks: bool = False
    uses_other_process: bool = False
    reads_files: bool = False
    unawaited: str = ""
    library: str = ""


class Observer:
    """Once in a fork, since an audit hook cannot be taken out."""

    def __init__(self, roles: Roles, rerunner: Rerunner) -> None:
        self._roles = roles
        self._rerunner = rerunner
        self._reach = Reach(roles, TEST)
        self._reach.on_other_call = self._other_call
        self._seen = Observed({})
        self._loaded = set(sys.modules)

    @contextmanager
    def watching(self) -> Iterator[None]:
        sys.addaudithook(self._audit)
        stat = os.stat

        def noting_stat(*given: Any, **named: Any) -> os.stat_result:
            self._note_file(given[0] if given else "", sys._getframe(1))
            return stat(*given, **named)

        os.stat = noting_stat  # It has no audit event.
        vars(warnings)["_warn_unawaited_coroutine"] = self._note_unawaited  # CPython looks it up each time.
        self._rerunner.observer = self._reach.tracing
        yield
        os.stat = stat

    def _note_unawaited(self, coroutine: Any) -> None:
        if coroutine.cr_frame and self._roles.of_frame(coroutine.cr_frame) == CODE:
            self._seen = replace(self._seen, unawaited=coroutine.__qualname__)

    def _other_call(self, frame: FrameType) -> None:
        module = str(frame.f_globals.get("__name__"))
        if module in _MOCKS and (self._seen.uses_mocks or self._is_from_test(frame.f_back)):
            self._seen = replace(self._seen, uses_mocks=True)
        elif frame.f_back and self._roles.of_frame(frame.f_back) == TEST:
            is_installed = "-packages" in str(frame.f_globals.get("__file__"))
            if is_installed and not _TEST_TOOLS.match(module):
                self._seen = replace(self._seen, library=module.partition(".")[0])

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _OTHER_PROCESS and self._is_from_test(sys._getframe(1)):
            self._seen = replace(self._seen, uses_other_process=True)
        elif event in _FILES:
            self._note_file(arguments[0], sys._getframe(1))

    def _note_file(self, path: object, caller: FrameType) -> None:
        is_scratch = str(path).startswith(self._rerunner.temporary)
        if not is_scratch and self._is_from_test(caller, "importlib", "_pytest.tmpdir"):
            self._seen = replace(self._seen, reads_files=True)

    def _is_from_test(self, frame: FrameType | None, *not_through: str) -> bool:
        while frame and self._roles.of_frame(frame) == LIBRARY:
            if str(frame.f_globals.get("__name__")).startswith(not_through):
                return False
            frame = frame.f_back
        return frame is not None and self._roles.of_frame(frame) == TEST

    def findings(self, item: Any) -> Observed:
        codes = [(file, code) for file, each in self._reach.codes.items() for code in each]
        loaded = (each.__name__ for each in self._roles.modules(CODE))
        return replace(
            self._seen,
            lines={file: sorted(filter(None, lines)) for file, lines in self._reach.lines.items()},
            names=tuple(sorted({name for _, code in codes for name in code.co_names if name.isidentifier()})),
            late_imports=tuple(name for name in loaded if name not in self._loaded),
            has_check=hasattr(item, "dtest") or any(self._has_check(file, code) for file, code in codes),
            literals=tuple(self._literals(item)),
            computes_on_import=_computes_on_import(getattr(item, "module", None), self._roles),
        )

    def _has_check(self, file: str, code: CodeType) -> bool:
        """Whether something that looks like a check ran, or a branch could have led to a failure."""
        for _, line in dis.findlinestarts(code):
            if each := statements_in(file).get(line or 0):
                has_run = not self._reach.lines[file].isdisjoint(each.lines)
                if each.always_fails or (has_run and (each.is_check or _mentions_check(each))):
                    return True
        return False

    def _literals(self, item: Any) -> list[Any]:
        """For a test that says what a result is not. Those nearest its end come first."""
        executed = [
            statement.node
            for file, lines in self._reach.lines.items()
            for statement in filter(None, map(statements_in(file).get, sorted(filter(None, lines))[::-1]))
        ]
        if not any(map(_denies, executed)):
            return []
        found = list(getattr(getattr(item, "callspec", None), "params", {}).values())
        found += [each for node in executed for each in _constants(node)]
        plain = [each for each in found if type(each) in (str, int, float, type(None)) and each == each]
        return list(dict.fromkeys(plain))[:_MOST_LITERALS]


def _mentions_check(statement: Statement) -> bool:
    nodes = (node for node in ast.walk(statement.node) if getattr(node, "lineno", 0) in statement.lines)
    called = (node.func for node in nodes if isinstance(node, ast.Call))
    return any(_CHECKING.search(ast.unparse(function)) for function in called)


def _denies(statement: ast.AST) -> bool:
    return any(
        isinstance(node, (ast.Not, ast.NotEq, ast.NotIn, ast.IsNot, ast.If))
        or (isinstance(node, ast.Attribute) and re.search("Not|not_|False", node.attr) is not None)
        for node in ast.walk(statement)
    )


def _constants(statement: ast.AST) -> Iterator[Any]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Constant):
            yield node.value
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            yield from (-each for each in _constants(node.operand) if isinstance(each, (int, float)))


def exceptions_named(names: list[str], roles: Roles) -> list[type[Exception]]:
    """Those that the test may catch, in order to object."""
    homes = [vars(builtins), *(vars(module) for role in (TEST, CODE) for module in roles.modules(role))]
    found = (home.get(name) for name in names for home in homes)
    kinds = [each for each in found if isinstance(each, type) and issubclass(each, Exception)]
    return [kind for kind in dict.fromkeys(kinds) if not issubclass(kind, AssertionError)]


def _computes_on_import(module: ModuleType | None, roles: Roles) -> bool:
    """Whether the test's module takes values from the code before any test runs."""
    if module is None:
        return False
    code = list(roles.modules(CODE))

    def is_from_code(name: str) -> bool:
        value = vars(module).get(name)
        homes = (each for each in code if value is each or vars(each).get(name, code) is value)
        return any(homes) or getattr(value, "__module__", None) in [each.__name__ for each in code]

    pending: list[ast.AST] = [tree_of(str(module.__file__))]
    while pending:
        node = pending.pop()
        is_function = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        is_patch = isinstance(node, ast.Call) and "patch" in ast.dump(node.func)
        if isinstance(node, ast.Name) and is_from_code(node.id):
            return True
        if not is_patch and not isinstance(node, ast.Lambda):
            pending += getattr(node, "decorator_list", []) if is_function else ast.iter_child_nodes(node)
    return False
