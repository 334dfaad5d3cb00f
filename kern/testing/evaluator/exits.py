"""What an exception from a contracted function means."""

from __future__ import annotations

import ast
import dis
from collections.abc import Callable, Iterator
from functools import cache
from io import FileIO
from types import TracebackType

_TOO_LARGE = ("too many digits", "index-sized", "to convert to C", "for integer string conversion")


def is_exhaustion(problem: BaseException) -> bool:
    """A limit of this interpreter or machine, which says nothing of the function."""
    is_too_large = isinstance(problem, (OverflowError, ValueError)) and any(
        words in str(problem) for words in _TOO_LARGE
    )
    return is_too_large or isinstance(problem, (MemoryError, RecursionError))


def steps(problem: BaseException) -> Iterator[TracebackType]:
    step = problem.__traceback__
    while step:
        yield step
        step = step.tb_next


def is_explicit(problem: BaseException, is_projects: Callable[[str], bool]) -> bool:
    """Whether a `raise` statement of the project's sent it."""
    for step in steps(problem):
        if not is_projects((code := step.tb_frame.f_code).co_filename):
            continue
        raising, passing_on = _raising_lines(code.co_filename)
        is_raise = dis.opname[code.co_code[step.tb_lasti]] == "RAISE_VARARGS"
        if is_raise and step.tb_lineno in raising:
            return True
        for lines, caught in passing_on:
            is_passed_on = step.tb_lineno in lines and not isinstance(problem, AssertionError)
            if is_passed_on and caught & {each.__name__ for each in type(problem).__mro__}:
                return True
    return False


@cache
def _raising_lines(file: str) -> tuple[set[int], list[tuple[range, set[str]]]]:
    """Those of `raise` statements, and those whose exceptions a bare `raise` passes on, by name."""
    try:
        with FileIO(file) as stream:  # Tests patch `open`.
            nodes = list(ast.walk(ast.parse(stream.read())))
    except (OSError, SyntaxError):
        return set(), []
    raising = {line for node in nodes if isinstance(node, ast.Raise) for line in _lines(node, node)}
    passing_on = [
        (_lines(node.body[0], node.body[-1]), _names(handler.type) if handler.type else {"Exception"})
        for node in nodes
        if isinstance(node, ast.Try)
        for handler in node.handlers
        if any(isinstance(each, ast.Raise) and each.exc is None for each in ast.walk(handler))
    ]
    return raising, passing_on


def _lines(first: ast.stmt, last: ast.stmt) -> range:
    return range(first.lineno, (last.end_lineno or last.lineno) + 1)


def _names(expression: ast.expr) -> set[str]:
    return {getattr(node, "id", None) or getattr(node, "attr", "") for node in ast.walk(expression)}
