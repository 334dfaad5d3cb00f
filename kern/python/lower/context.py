"""What the lowering of one claim remembers, beyond where it stands."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from kern.il import syntax as il
from kern.il.sums import Series
from kern.logic.terms import Term
from kern.python.classes import Class
from kern.python.hints import Hint
from kern.python.lower.flow import MOST_STEPS, Flow, Frame, State
from kern.python.lower.heap import Path
from kern.python.lower.values import NOTHING, Value
from kern.python.modules import Module


class Function(NamedTuple):
    module: Module
    node: ast.FunctionDef | ast.Lambda
    owner: Class | None = None  # The class that it is written in.
    outer: Frame | None = None  # The scope that it is written in, unless that is the module.


class Plan(NamedTuple):
    """How to lower. An attempt that finds its plan too simple starts again with another."""

    recursive: frozenset[ast.AST] = frozenset()
    by_contract: bool = False  # Whether a callee with an `ensures` is known by it, or else read in place.
    shares: bool = False  # Whether each way in which arguments may be one object is spelt out.
    hints: tuple[Hint, ...] = ()


class Recursion(Exception):
    def __init__(self, node: ast.AST) -> None:
        self.node = node


class Cut(NamedTuple):
    """One round of a loop, or the way from a function's entry to a recursive call."""

    node: ast.For | ast.While | ast.FunctionDef
    frames: list[Frame]
    entry: State
    head: State
    end: State | None
    counters: tuple[dict[str, Value], ...] = ({}, {}, {})  # What an invariant's own names are in each state.


@dataclass(eq=False)
class Summary:
    """A function that is proved once, apart from its calls: all that it may do to arguments of some types."""

    function: Function
    parameters: Value
    result: Value = NOTHING
    thrown: Value = NOTHING
    writes: dict[Path, Value] = field(default_factory=dict)
    pins: bool = False
    is_deterministic: bool = True
    has_loops: bool = False
    recursions: set[ast.AST] = field(default_factory=set)  # The recursive functions that it may run.
    start: State = field(default_factory=State)
    body: il.Body = ()


class Context(Flow):
    def __init__(
        self, module: Module, plan: Plan, unrolling: int | None = None, most_steps: int = MOST_STEPS
    ) -> None:
        super().__init__(module, unrolling, most_steps)
        self.plan = plan
        self.cuts: dict[int, Cut] = {}
        self.summaries: list[Summary] = []
        self.open_summaries: list[Summary] = []
        self.must_end: set[ast.AST] = set()  # The recursive functions that a marker calls.
        self.tolerated: list[Class] = []  # What the claim may raise on any call.
        self.declares_raises = False
        self.diverging_calls: list[ast.AST] = []
        self.supposed_calls: dict[ast.AST, tuple[dict[str, Value], Value]] = {}  # With their results.
        self.constants: dict[Hashable, tuple[il.Body, Value | None]] = {}
        self.definitions: dict[tuple[Module, str], Value] = {}  # Globals that need no statement.
        self.calculations: dict[Hashable, tuple[list[Term], Term] | None] = {}
        self.layouts: dict[Class, dict[str, Value]] = {}
        self.unsettled: list[Class] = []  # Those whose layouts are being worked out.
        self.checked_classes: set[Class] = set()
        self.sums: list[tuple[Series, Term]] = []

    def intercepted(self, function: Function, arguments: dict[str, Value]) -> Value | None:
        """The result of a call, where a comparison of two versions needs more of it than its body gives."""
        return None

    def printed(self, call: ast.Call) -> Value | None:
        """Likewise, for a call of `print`."""
        return None
