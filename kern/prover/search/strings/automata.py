"""Questions about ground regular expressions, whose derivatives are the states of an automaton."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice, product

from kern.checker.models.operations import Undetermined
from kern.checker.models.regexes import NOTHING, Derivatives, Node
from kern.checker.string_axioms import Vocabulary
from kern.logic.operators import MAX_CODE_POINT
from kern.logic.terms import Term
from kern.prover.builder import Builder
from kern.prover.deadline import Deadline

Move = tuple[int, int, Node]  # From one code point to another, and the state after any of them.
_MOST_STATES, _MOST_LAYERS, _EFFORT_FOR_A_MOVE = 20_000, 3_000, 40
_MOST_STATES_TO_MERGE, _MOST_STATES_WRITTEN = 200, 12


class _Unmetered(Derivatives):
    """The search has a deadline instead of the checker's count of steps."""

    def __init__(self, deadline: Deadline) -> None:
        super().__init__()
        self._deadline = deadline

    def spend(self, steps: int) -> None:
        self._deadline.check(3 * steps)


class Automata:
    """Any question may raise `Undetermined`."""

    def __init__(self, builder: Builder, deadline: Deadline) -> None:
        self._evaluator, self._v = builder.context.evaluator, Vocabulary(builder.terms)
        self._deadline = deadline
        self._derivatives = _Unmetered(deadline)
        self._moves: dict[Node, list[Move]] = {}
        self._is_empty: dict[Node, bool | None] = {}
        self._smallest: dict[Node, dict[Node, Node] | None] = {}

    def start(self, regex: Term) -> Node:
        node: Node = self._evaluator.value(regex).node
        return node

    def after(self, state: Node, word: Sequence[int]) -> Node:
        return reduce(self._derivatives.after, word, state)

    def moves(self, state: Node) -> list[Move]:
        if state not in self._moves:
            starts = self._derivatives.moves(state)
            self._deadline.check(_EFFORT_FOR_A_MOVE * len(starts))
            ends = [code - 1 for code, _ in starts[1:]] + [MAX_CODE_POINT]
            self._moves[state] = [
                (low, high, after)
                for (low, after), high in zip(starts, ends, strict=True)
                if after is not NOTHING.node
            ]
        return self._moves[state]

    def _states(self, start: Node) -> Iterator[Node]:
        pending, seen = [start], {start}
        for state in pending:
            yield state
            self._deadline.check(2)
            for _, _, after in self.moves(state):
                if after not in seen:
                    seen.add(after)
                    pending.append(after)

    def is_empty(self, regex: Term) -> bool:
        """False too if it takes too many states to tell."""
        start = self.start(regex)
        if start not in self._is_empty:
            self._is_empty[start] = self._finds_no_word(start)
        return bool(self._is_empty[start])

    def _finds_no_word(self, start: Node) -> bool | None:
        # Depth first, and states that were left behind are tried later: a word is seldom far.
        pending, seen = [start], {start}
        while pending and len(seen) < _MOST_STATES:
            state = pending.pop()
            if state.nullable or self._is_empty.get(state) is False:
                return False
            self._deadline.check(2)
            for _, _, after in () if self._is_empty.get(state) else self.moves(state):
                if after.nullable:
                    return False
                if after not in seen:
                    seen.add(after)
                    pending.append(after)
        if pending:
            return None
        self._is_empty.update(dict.fromkeys(seen, True))
        return True

    def lengths(self, regex: Term, wanted: int) -> tuple[list[bool], int] | None:
        """Whether each length has a word, and where that list repeats from. None if `wanted` has one."""
        layer, has_word = frozenset([self.start(regex)]), list[bool]()
        layers: dict[frozenset[Node], int] = {}
        while layer not in layers:
            if len(layers) > _MOST_LAYERS or len(layer) > _MOST_STATES:
                raise Undetermined("the lengths do not repeat soon")
            layers[layer] = len(layers)
            has_word.append(any(state.nullable for state in layer))
            if layers[layer] == wanted and has_word[-1]:
                return None
            self._deadline.check(3 * len(layer))
            layer = frozenset(after for state in layer for _, _, after in self.moves(state))
        loop = layers[layer]
        if wanted >= loop and has_word[loop + (wanted - loop) % (len(has_word) - loop)]:
            return None
        return has_word, loop

    def word(self, regex: Term, pattern: Sequence[int | None]) -> list[int] | None:
        """A word of the pattern's length, with its letters where it has any."""
        pending: list[tuple[Node, int, int]] = [(self.start(regex), 0, 0)]
        seen, word = set(), list[int]()
        while pending:
            state, done, code = pending.pop()
            if (state, done) in seen:
                continue
            seen.add((state, done))
            self._deadline.check(4)
            word[done:] = [code]
            if done == len(pattern):
                if state.nullable:
                    return word[1:]
            elif (fixed := pattern[done]) is None:
                pending += [(after, done + 1, low) for low, _, after in self.moves(state)]
            elif (after := self._derivatives.after(state, fixed)) is not NOTHING.node:
                pending.append((after, done + 1, fixed))
        return None

    def _merged(self, start: Node) -> dict[Node, Node] | None:
        """For each state the first with the same language, if that leaves few."""
        states = [*islice(self._states(start), _MOST_STATES_TO_MERGE), NOTHING.node]
        if len(states) > _MOST_STATES_TO_MERGE:
            return None
        codes = sorted({code for state in states for code, _ in self._derivatives.moves(state)})
        rows = {state: [self._derivatives.after(state, code) for code in codes] for state in states}
        same, count = dict.fromkeys(states, start), 1
        while count <= _MOST_STATES_WRITTEN:
            first: dict[object, Node] = {}
            same = {s: first.setdefault((s.nullable, *map(same.get, row)), s) for s, row in rows.items()}
            if len(first) == count:
                return same
            count = len(first)
        return None

    def leading(self, regex: Term, before: Sequence[int], word: Sequence[int]) -> Term | None:
        """The words that do to `regex`, after `before`, what `word` does. None if it has many states."""
        start, v = self.start(regex), self._v
        if start not in self._smallest:
            self._smallest[start] = self._merged(start)
        if (same := self._smallest[start]) is None:
            return None
        source = same[self.after(start, before)]
        target = same[self.after(source, word)]
        edges: dict[tuple[Node | None, Node | None], Term] = {}

        def connect(ends: tuple[Node | None, Node | None], label: Term) -> None:
            edges[ends] = v("re.union", edges[ends], label) if ends in edges else label

        states = list(dict.fromkeys(same.values()))
        for state in states:
            moves = self._derivatives.moves(state)
            for (low, after), (end, _) in zip(moves, [*moves[1:], (MAX_CODE_POINT + 1, None)], strict=True):
                connect((state, same[after]), v.letters(low, end - 1))
        edges[None, source] = edges[target, None] = v("str.to_re", v.text(""))
        for state in reversed(states):  # Each is taken out, and the paths through it become edges.
            loop = [v("re.*", edges.pop((state, state)))] if (state, state) in edges else []
            into = [(ends[0], edges.pop(ends)) for ends in list(edges) if ends[1] is state]
            out = [(ends[1], edges.pop(ends)) for ends in list(edges) if ends[0] is state]
            for (origin, first), (goal, last) in product(into, out):
                connect((origin, goal), v("re.++", first, *loop, last))
        return edges[None, None]
