"""Whether two flow graphs have the same effects, on the same values and in the same order, and end alike.

Both are run on symbols. For each two places at which they stand together, it keeps the most that is true of
their registers at every visit. So loops need no invariant, and the shape of the control flow does not matter.
"""

from collections.abc import Callable, Hashable
from heapq import heappop, heappush
from typing import NamedTuple, cast

from kern.il.graphs import (
    RAISED,
    Do,
    End,
    Graph,
    Jump,
    Operand,
    Symbol,
    Test,
    Types,
    Value,
    live_registers,
    value,
)

BOOL = frozenset(["bool"])
TRUE, FALSE = value("True", BOOL), value("False", BOOL)
_MOST_STEPS = 2_000_000


class Effect(NamedTuple):
    op: Hashable
    args: tuple[Value, ...]
    types: Types  # Of what it gives.
    may_raise: bool = True
    is_negated: bool = False  # Whether the result is the opposite of that bool.


Meaning = Callable[[Hashable, tuple[Value, ...]], Value | Effect]  # Of an operation on these values.
Facts = dict[Value, Value]  # Bools whose values are known.


class Mismatch(Exception):
    def __init__(self, old_line: int, new_line: int) -> None:
        self.lines = old_line, new_line


class _Run(NamedTuple):
    place: int
    registers: dict[str, Value]


def negation(truth: Value) -> Value:
    opposite = {TRUE: FALSE, FALSE: TRUE}.get(truth)
    return opposite or (truth.args[0] if truth.op == "not" else value("not", BOOL, truth))


class _Side:
    def __init__(self, graph: Graph, meaning: Meaning) -> None:
        self.code, self._meaning, self._live = graph.code, meaning, live_registers(graph.code)
        self.steps = 0

    def registers_at(self, place: int) -> list[str]:
        return sorted(self._live[place])

    def advance(self, run: _Run, facts: Facts) -> tuple[_Run, Value | Effect]:
        """Up to its next effect or its end, or else to a test of the bool that this gives."""
        place, registers = run.place, dict(run.registers)

        def read(operand: Operand) -> Value:
            found = registers[operand] if isinstance(operand, str) else operand
            return facts.get(found, found)

        while True:
            self.steps += 1
            found: Value | Effect
            match self.code[place]:
                case Do(target, _, _, _, True) if target not in self._live[place + 1]:
                    place += 1
                case Do(target, op, args):
                    if isinstance(found := self._meaning(op, tuple(map(read, args))), Effect):
                        return _Run(place, registers), found
                    registers[target], place = found, place + 1
                case Test(arg, otherwise, frozenset() as types):
                    place = place + 1 if read(arg).types <= types else otherwise.place
                case Test(arg, otherwise):
                    if (found := read(arg)) not in (TRUE, FALSE):
                        return _Run(place, registers), found
                    place = place + 1 if found is TRUE else otherwise.place
                case Jump(to):
                    place = to.place
                case end:
                    return _Run(place, registers), Effect(end.how, (read(end.arg),), frozenset())

    def after(self, run: _Run, effect: Effect, result: Value) -> _Run:
        given = negation(result) if effect.is_negated else result
        return _Run(run.place + 1, run.registers | {cast(Do, self.code[run.place]).target: given})

    def raising(self, run: _Run, exception: Value) -> _Run:
        return _Run(cast(Do, self.code[run.place]).handler.place, run.registers | {RAISED: exception})


class Bisimulation:
    def __init__(self, old: Graph, new: Graph, meaning: Meaning, any_type: Types) -> None:
        """Raises `Mismatch` unless they behave alike. One symbol in the inputs of both is one value."""
        self._graphs, self._any_type = (old, new), any_type
        self._old, self._new = _Side(old, meaning), _Side(new, meaning)
        self._states: dict[tuple[int, int], tuple[Value, ...]] = {}
        self._pending: list[tuple[int, int]] = []
        self._explore(_Run(0, old.inputs), _Run(0, new.inputs), {})
        while self._pending:
            self._step(*heappop(self._pending))

    def _mismatch(self, old: _Run, new: _Run) -> Mismatch:
        return Mismatch(self._graphs[0].lines[old.place], self._graphs[1].lines[new.place])

    def _explore(self, old: _Run, new: _Run, facts: Facts) -> None:
        """Until both stand at an effect, or at a test of one bool."""
        (old, first), (new, second) = self._old.advance(old, facts), self._new.advance(new, facts)
        if self._old.steps + self._new.steps > _MOST_STEPS:
            raise self._mismatch(old, new)
        tests = [each for each in (first, second) if isinstance(each, Value)]
        if tests and first is not second:
            self._split(old, new, tests[0], facts)
            return
        places = old.place, new.place
        now = (
            *(old.registers[each] for each in self._old.registers_at(old.place)),
            *(new.registers[each] for each in self._new.registers_at(new.place)),
        )
        known = self._states.get(places)
        general = _generalised(known or _generalised(now, now, facts, True), now, facts)
        self._old.steps += len(now)
        if general != known:
            self._states[places] = general
            if places not in self._pending:
                heappush(self._pending, places)

    def _split(self, old: _Run, new: _Run, test: Value, facts: Facts) -> None:
        for holds in (test, negation(test)):
            self._explore(old, new, facts | {holds: TRUE, negation(holds): FALSE})

    def _step(self, old_place: int, new_place: int) -> None:
        values = iter(self._states[old_place, new_place])
        old = _Run(old_place, {each: next(values) for each in self._old.registers_at(old_place)})
        new = _Run(new_place, {each: next(values) for each in self._new.registers_at(new_place)})
        (old, first), (new, second) = self._old.advance(old, {}), self._new.advance(new, {})
        if isinstance(first, Value) and first is second:
            self._split(old, new, first, {})
        elif not (isinstance(first, Effect) and isinstance(second, Effect) and first[:4] == second[:4]):
            raise self._mismatch(old, new)
        elif not isinstance(self._old.code[old.place], End):
            # The symbols of a state are numbered from 0, so these are new.
            result, exception = value(Symbol(-1), first.types), value(Symbol(-1), self._any_type)
            if first.types:
                self._explore(self._old.after(old, first, result), self._new.after(new, second, result), {})
            if first.may_raise:
                self._explore(self._old.raising(old, exception), self._new.raising(new, exception), {})


def _generalised(
    first: tuple[Value, ...], second: tuple[Value, ...], facts: Facts, are_one: bool = False
) -> tuple[Value, ...]:
    """The most specific values of which both are instances. `facts` are of the second, or of both."""
    made: dict[tuple[Value, Value], Value] = {}

    def of(a: Value, b: Value) -> Value:
        b = facts.get(b, b)
        a = b if are_one else a
        if a is b and a.is_closed:
            return a
        if (a, b) not in made:
            is_alike = a.args and (a.op, a.types, len(a.args)) == (b.op, b.types, len(b.args))
            made[a, b] = (
                value(a.op, a.types, *map(of, a.args, b.args))
                if is_alike
                else value(Symbol(len(made)), a.types | b.types)
            )
        return made[a, b]

    return tuple(map(of, first, second))
