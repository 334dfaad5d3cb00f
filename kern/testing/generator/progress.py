"""Telling a call that is slow, as on a huge number, from one that may never end.

The stack is sampled. A loop that could be endless is excused if the two sides of its condition draw closer.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Sized
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from ..agent.interception import is_stub

_ENDLESS_ITERATORS = {"count", "cycle", "repeat", "iter"}


class Progress:
    def __init__(self, is_projects: Callable[[str], bool]) -> None:
        self._is_projects = is_projects
        self.samples = 0
        self._distances: dict[tuple[int, int], list[list[Any]]] = defaultdict(list)  # By frame and line.

    def sample(self, frame: FrameType | None) -> None:
        self.samples += 1
        while frame:
            code, line = frame.f_code, frame.f_lineno or 0
            if self._is_projects(code.co_filename) and not is_stub(code):
                for loop in _open_ended_loops(code.co_filename):
                    if code.co_firstlineno <= loop.lineno <= line <= (loop.end_lineno or 0):
                        parts = _conjuncts(loop.test) if isinstance(loop, ast.While) else []
                        self._distances[id(frame), loop.lineno].append([_distance(p, frame) for p in parts])
            frame = frame.f_back

    def is_stuck(self) -> bool:
        lasting = [each for each in self._distances.values() if 2 * len(each) > self.samples]
        return bool(lasting) and not any(_falls(series) for each in lasting for series in zip(*each))


@cache
def _open_ended_loops(file: str) -> list[ast.While | ast.For]:
    return [
        node
        for node in ast.walk(ast.parse(Path(file).read_bytes()))
        if isinstance(node, ast.While)
        or (isinstance(node, ast.For) and _called(node.iter) & _ENDLESS_ITERATORS)
    ]


def _called(node: ast.AST) -> set[str]:
    functions = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return {getattr(each, "id", None) or getattr(each, "attr", "") for each in functions}


def _conjuncts(test: ast.expr) -> list[ast.expr]:
    return test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]


def _distance(test: ast.expr, frame: FrameType) -> Any:
    """How far the condition is from being false. None if that cannot be told."""
    if _called(test) - {"len", "abs"}:
        return None
    sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else [test]
    with suppress(Exception):
        values = [eval(ast.unparse(each), frame.f_globals, dict(frame.f_locals)) for each in sides[-2:]]
        if len(values) == 2:
            return abs(values[0] - values[1])
        return len(values[0]) if isinstance(values[0], Sized) else abs(values[0])
    return None


def _falls(series: tuple[Any, ...]) -> bool:
    with suppress(TypeError, ArithmeticError):
        return series[-1] < series[0] and all(later <= earlier for earlier, later in zip(series, series[1:]))
    return False
