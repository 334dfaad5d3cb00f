"""Flow graphs over operations that are not interpreted. `bisimulation` compares two of them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakValueDictionary

Types = frozenset[str]
RAISED = "raised"  # The register that a handler finds the exception in.


@dataclass(frozen=True, eq=False)
class Value:
    """A symbol, or a pure and total function of values. Each exists once, so `is` compares them."""

    op: Hashable
    args: tuple[Value, ...]
    types: Types
    is_closed: bool  # Whether it holds no symbol.


class Symbol(NamedTuple):
    number: int


_values: WeakValueDictionary[Hashable, Value] = WeakValueDictionary()


def value(op: Hashable, types: Types, *args: Value) -> Value:
    is_closed = not isinstance(op, Symbol) and all(each.is_closed for each in args)
    return _values.setdefault((type(op), op, types, args), Value(op, args, types, is_closed))


Operand = str | Value  # A string names a register.


@dataclass(eq=False)
class Label:
    place: int = 0


class Do(NamedTuple):
    """It may do anything, and raise. If it `is_idle`, it is left out when nothing uses its result."""

    target: str
    op: Hashable
    args: tuple[Operand, ...]
    handler: Label
    is_idle: bool = False


class Test(NamedTuple):
    """Jumps unless the bool is true. With `types`, it jumps unless the value is known to be of one of them.

    What is known depends on the proof, so both ways must then mean the same for such a value.
    """

    arg: Operand
    otherwise: Label
    types: Types | None = None


class Jump(NamedTuple):
    to: Label


class End(NamedTuple):
    how: str
    arg: Operand


Instruction = Do | Test | Jump | End


class Graph(NamedTuple):
    """Every cycle has a `Do` that is an effect, and every register is set before it is used."""

    inputs: dict[str, Value]
    code: list[Instruction]
    lines: list[int]


def live_registers(code: list[Instruction]) -> list[frozenset[str]]:
    """Before each instruction, those whose values may still matter."""
    live, before = [frozenset[str]()] * len(code), None
    while live != before:
        before = list(live)
        for place in reversed(range(len(code))):
            used: tuple[Operand, ...] = ()
            match code[place]:
                case Do(target, _, _, _, True) if target not in live[place + 1]:
                    later = live[place + 1]
                case Do(target, _, used, handler):
                    later = (live[place + 1] - {target}) | (live[handler.place] - {RAISED})
                case Test(arg, otherwise):
                    used, later = (arg,), live[place + 1] | live[otherwise.place]
                case Jump(to):
                    later = live[to.place]
                case end:
                    used, later = (end.arg,), frozenset()
            live[place] = later.union(each for each in used if isinstance(each, str))
    return live
