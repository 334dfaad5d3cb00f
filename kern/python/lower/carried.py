"""What one round of a loop hands to the next: which variables and cells change, and to what types.

It starts from a guess, and widens that until a round from any such state ends in another.
"""

from collections.abc import Hashable
from itertools import combinations

from kern.python.lower import heap, models, shapes
from kern.python.lower.context import Context
from kern.python.lower.flow import State
from kern.python.lower.heap import Path
from kern.python.lower.values import UNBOUND, Box, Value

Slot = str | int  # A variable, or a cell that is older than the loop.
Cells = dict[Path, set[int]]


class Carried:
    def __init__(self, cx: Context, assigned: set[str], remade: set[str]) -> None:
        """The variables that are `remade` are set by the loop itself at the start of each round."""
        self._cx, self._entry, self.remade = cx, cx.state, remade
        self._pinned = cx.state.pinned
        self._likes: dict[Slot, Value] = {name: self._at(cx.state, name) for name in sorted(assigned)}
        # Where a slot leads to another object in each round, a cell of the loop's own stands for them all.
        self._moving: dict[Slot, set[Path]] = {}
        self._own_cells: dict[Slot, dict[Path, int]] = {}

    @staticmethod
    def _at(state: State, slot: Slot) -> Value:
        return state.variables[-1].get(slot, UNBOUND) if isinstance(slot, str) else state.heap[slot]

    def forget(self) -> None:
        """Goes to an arbitrary state at the head of the loop."""
        cx, made = self._cx, []
        cx.state = self._entry._replace(pinned=self._pinned)
        for slot, like in self._likes.items():
            value = heap.unboxed(
                cx,
                cx.unknown(str(slot) if isinstance(slot, str) else "object", like),
                self._own_cells.setdefault(slot, {}),
            )
            if isinstance(slot, str):
                cx.bind(slot, value)
            else:
                heap.allocate(cx, value, slot)
            made.append(value)
        for value in made:
            models.assume_valid(cx, value)

    def widen(self, head: State, end: State) -> bool:
        """Whether the round from `head` to `end` did anything that was not yet allowed for."""
        before = self._summary()
        names = sorted(end.variables[-1].keys() - self.remade)
        slots: list[Slot] = [*names, *self._entry.heap]
        sources: tuple[dict[int, set[int]], ...] = ({}, {})
        for slot in slots:
            if slot in self._likes or self._at(head, slot) != self._at(end, slot):
                self._widen_slot(slot, end, sources)
        has_new_rivals = self._relate(sources[0], self._entry) | self._relate(sources[1], end)
        self._pinned |= end.pinned & self._entry.heap.keys()
        return has_new_rivals or self._summary() != before

    def _summary(self) -> Hashable:
        return self._pinned, tuple(
            (slot, shapes.shape(self._cx.f, like)) for slot, like in self._likes.items()
        )

    def _boxed(self, state: State, slot: Slot) -> tuple[Value, Cells]:
        cx, cells, moving = self._cx, Cells(), self._moving.setdefault(slot, set())
        cx.state = state
        return heap.boxed(cx, self._at(state, slot), cells, moving.__contains__), cells

    def _widen_slot(self, slot: Slot, end: State, sources: tuple[dict[int, set[int]], ...]) -> None:
        f = self._cx.f
        at_first, at_end = (self._boxed(each, slot)[1] for each in (self._entry, end))
        moved = {path for path, cells in at_end.items() if not cells <= at_first.get(path, set())}
        earlier = self._likes.get(slot) if moved <= self._moving[slot] | _inner(at_end) else None
        self._moving[slot] |= moved
        like = earlier
        for state, found in zip((self._entry, end), sources, strict=True):
            value, cells = self._boxed(state, slot)
            like = shapes.widen(f, like, value) if like else value
            for path in [each for each in cells if each in self._moving[slot] or Box in each]:
                own = self._own_cells.setdefault(slot, {}).setdefault(path, next(self._cx.numbers))
                found[own] = cells[path]
        self._likes[slot] = like or UNBOUND

    def _relate(self, sources: dict[int, set[int]], state: State) -> bool:
        """Each cell of the loop's own is a rival of whatever one of its sources may be."""
        cx = self._cx
        pairs = [(a, b) for a, b in combinations(sources, 2) if heap.may_be_one(cx, sources[a], sources[b])]
        pairs += [(a, b) for a in sources for b in self._entry.heap if heap.may_be_one(cx, sources[a], {b})]
        self._pinned |= {each for each in sources if not state.pinned.isdisjoint(sources[each])}
        return any([heap.make_rivals(cx, a, b) for a, b in pairs])  # noqa: C419


def _inner(cells: Cells) -> set[Path]:
    """The paths inside an object that moves."""
    return {path for path in cells if Box in path}
