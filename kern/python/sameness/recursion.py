"""Recursive functions in lockstep, by induction on the depth of the old version's calls.

A call of one gives what the old version gives: an unknown function of the arguments. So does a call of the
new version, if the old version makes that call too, and the two bodies are the same given that.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from kern.il import syntax as il
from kern.python.lower import heap, models, shapes
from kern.python.lower.context import Context, Function
from kern.python.lower.operators import term_of
from kern.python.lower.values import (
    NONE,
    NOTHING,
    Listed,
    Member,
    Opaque,
    Record,
    Scalar,
    Static,
    Thrown,
    Value,
    atoms,
    descendants,
    is_changeable,
)


class Call(NamedTuple):
    callee: "Recursive"
    mark: int
    arguments: Value


@dataclass(eq=False)
class Recursive:
    """The two versions of one function, and the types of all that goes into them or comes out."""

    name: str
    versions: dict[int, Function] = field(default_factory=dict)
    parameters: Value = NOTHING
    result: Value = NOTHING
    thrown: dict[Hashable, Thrown] = field(default_factory=dict)

    def types(self, cx: Context) -> Hashable:
        return shapes.shape(cx.f, self.parameters), shapes.shape(cx.f, self.result), len(self.thrown)

    def call(self, cx: Context, side: int, function: Function, arguments: dict[str, Value]) -> Call:
        """The call is marked, and `outcome` is yet to follow."""
        given = heap.copy(cx, Listed("tuple", tuple(arguments.values())))
        is_plain = not (function.owner or function.outer or cx.indexes or cx.mode.in_marker)
        if not is_plain or self.versions.setdefault(side, function) != function or not _is_data(given):
            cx.refuse(", a recursion of this kind")
        self.parameters = shapes.widen(cx.f, self.parameters, given)
        cx.statements.append(il.Mark(mark := next(cx.numbers)))
        return Call(self, mark, given)

    def outcome(self, cx: Context, given: Value) -> Value:
        f = cx.f
        for key, thrown in self.thrown.items():
            raises = term_of(shapes.function_of(f, (self, key), "raises", [given], Scalar(f.true)))
            cx.branch(raises, partial(cx.throw, thrown), lambda: NONE)
        if not atoms(self.result):
            cx.stop()
        result = shapes.function_of(f, (self, shapes.shape(f, self.result)), self.name, [given], self.result)
        models.assume_valid(cx, result)
        return result

    def note(self, cx: Context, outcome: Value) -> None:
        """What the old body gives or raises."""
        for each in atoms(outcome):
            if isinstance(each, Thrown) and each.exception.kind.definition is None:
                self.thrown.setdefault(each.exception.kind, each)
            elif _is_data(each) and not any(map(is_changeable, descendants(each))):
                self.result = shapes.widen(cx.f, self.result, each)
            else:
                cx.refuse(", a recursion that gives or raises an object")


def _is_data(value: Value) -> bool:
    """Whether it means the same to both versions."""
    return not any(
        isinstance(each, Opaque | Member | Thrown)
        or (isinstance(each, Record) and not each.kind.is_model)
        or (isinstance(each, Static) and each != NONE)
        for each in descendants(value)
    )
