"""The positions of a model's words. Concatenations and substrings make several of them one item."""

from collections import deque
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from kern.checker.polynomials import Polynomial, combine
from kern.logic.terms import Term
from kern.prover.builder import Step
from kern.prover.search.strings.words import Lemma, Words

Cell = tuple[Term, int]  # The leader of a class, and a position.
LONGEST_SPELT = 5_000
_MOST_CELLS, _CLASHES_PER_MODEL, _EFFORT_FOR_A_CELL = 200_000, 4, 4


class _Link(NamedTuple):
    """`part` stands in `whole` at an offset, by `shared_item` on `term` and `place`."""

    term: Term
    place: int
    part: Term
    whole: Term
    offset: Polynomial
    start: int
    size: int


class _Hop(NamedTuple):
    link: _Link
    is_outward: bool


class _Anchor(NamedTuple):
    """An item whose value is known: a literal's letter, or one that the clauses read."""

    word: Term
    at: Term | int
    value: Hashable


class Blank(NamedTuple):
    """The value of cells that nothing fixes. It differs from every other."""

    first: Cell


class Cells:
    def __init__(self, words: Words) -> None:
        self._words = words
        self._hops: dict[Term, list[tuple[_Hop, Term]]] = {}
        self._anchors: dict[Cell, _Anchor] = {}  # The nearest to each cell.
        self._came_from: dict[Cell, tuple[Cell, _Hop]] = {}
        self._blanks: dict[Cell, Blank] = {}
        self.guesses: dict[Blank, int] = {}  # Letters that suit the regular expressions.
        for link in self._links():
            if link.size:
                part, whole = words.leader(link.part), words.leader(link.whole)
                self._hops.setdefault(part, []).append((_Hop(link, True), whole))
                self._hops.setdefault(whole, []).append((_Hop(link, False), part))

    def _links(self) -> Iterator[_Link]:
        words, form = self._words, self._words.builder.context.polynomials.of
        for term in words.using("str.++"):
            offset: Polynomial = {}
            start = 0
            for place, part in enumerate(term.args):
                yield _Link(term, place, part, term, offset, start, words.length(part))
                offset = combine([(1, offset), (1, form(words.v.length(part)))])
                start += words.length(part)
        for term in words.using("str.substr", "str.at"):
            whole, at = term.args[:2]
            yield _Link(term, 0, term, whole, form(at), words.number(at), words.length(term))

    def _neighbours(self, cell: Cell) -> Iterator[tuple[Cell, _Hop]]:
        leader, position = cell
        hops = self._hops.get(leader, ())
        self._words.state.deadline.check(_EFFORT_FOR_A_CELL + len(hops))
        for hop, other in hops:
            link = hop.link
            if hop.is_outward:
                yield (other, position + link.start), hop
            elif 0 <= position - link.start < link.size:
                yield (other, position - link.start), hop

    def _known(self) -> Iterator[tuple[Cell, _Anchor]]:
        words = self._words
        for leader, literal in words.literals.items():
            if leader in self._hops:
                for position, letter in enumerate(literal.params[0]):
                    yield (leader, position), _Anchor(literal, position, ord(letter))
        for read in (*words.by_op.get("str.code_at", ()), *words.by_op.get("seq.nth", ())):
            word, index = read.args
            if 0 <= (position := words.number(index)) < words.length(word):
                cell = (words.leader(word), position)
                if cell[0] not in self._hops and cell not in self._anchors and cell[0] in words.literals:
                    yield cell, self._letter(cell)
                yield cell, _Anchor(word, index, words.classes.value(read))

    def _letter(self, cell: Cell) -> _Anchor:
        literal = self._words.literals[cell[0]]
        return _Anchor(literal, cell[1], ord(literal.params[0][cell[1]]))

    def check_clashes(self) -> None:
        """Spreads all known values at one pace, so that the first clashes have the shortest lemmas."""
        anchors, state, clashes = self._anchors, self._words.state, set()
        for cell, anchor in self._known():
            if (first := anchors.setdefault(cell, anchor)).value != anchor.value:
                state.add(self._carry(first, [], anchor.word, anchor.at))
                clashes.add(frozenset([first.word, anchor.word]))
        queue = deque(anchors)
        while queue and len(clashes) < _CLASHES_PER_MODEL and len(anchors) < _MOST_CELLS:
            cell = queue.popleft()
            anchor = anchors[cell]
            for other, hop in self._neighbours(cell):
                if other not in anchors:
                    anchors[other], self._came_from[other] = anchor, (cell, hop)
                    queue.append(other)
                    continue
                rival = anchors[other]
                if rival.value != anchor.value and frozenset([anchor.word, rival.word]) not in clashes:
                    clashes.add(frozenset([anchor.word, rival.word]))
                    back = [_Hop(link, not way) for link, way in reversed(_route(self._came_from, other))]
                    route = [*_route(self._came_from, cell), hop, *back]
                    state.add(self._carry(anchor, route, rival.word, rival.at))

    def _carry(self, anchor: _Anchor, route: list[_Hop], word: Term, at: Term | int) -> Step | None:
        """The clause that takes `anchor`'s item along `route`, to that of `word` at an index."""
        v, lemma = self._words.v, Lemma(self._words)
        index = v.number(anchor.at)
        chain = [v.item(anchor.word, index)]
        for hop in route:
            link, after = hop.link, self._moved(index, [hop])
            near, far = (link.part, link.whole) if hop.is_outward else (link.whole, link.part)
            chain += [lemma.move(chain[-1], near), v.item(far, after)]
            indices = (index, after) if hop.is_outward else (after, index)
            *bounds, placed, same = lemma.use(
                "shared_item", link.term, *indices, numbers=(link.place,)
            ).clause
            lemma.assume(*(-bound for bound in bounds))
            lemma.use("polynomial", *placed.negated.args)
            lemma.use("symmetry", *same.args)
            index = after
        if index is not v.number(at):
            lemma.assume(v("=", index, at))
        chain.append(lemma.move(chain[-1], word, v.number(at)))
        chain = [item for item, last in zip(chain, [None, *chain], strict=False) if item is not last]
        if chain[0] is chain[-1]:
            return None
        lemma.use("transitivity", *chain)
        return lemma.step(v("=", chain[0], chain[-1]))

    def _moved(self, index: Term, route: list[_Hop]) -> Term:
        start = self._words.builder.context.polynomials.of(index)
        offsets = [(1 if hop.is_outward else -1, hop.link.offset) for hop in route]
        return self._words.index_term(combine([(1, start), *offsets]))

    def _flood(self, start: Cell) -> dict[Cell, tuple[Cell, _Hop]]:
        came_from: dict[Cell, tuple[Cell, _Hop]] = {}
        pending = [start]
        for cell in pending:
            for other, hop in self._neighbours(cell) if len(pending) < _MOST_CELLS else ():
                if other not in came_from and other != start:
                    came_from[other] = (cell, hop)
                    pending.append(other)
        return came_from

    def _anchor(self, cell: Cell) -> _Anchor | None:
        return self._anchors.get(cell) or (self._letter(cell) if cell[0] in self._words.literals else None)

    def blank(self, cell: Cell) -> Blank | None:
        if self._anchor(cell):
            return None
        if cell not in self._blanks:
            self._blanks.update(dict.fromkeys([cell, *self._flood(cell)], Blank(cell)))
        return self._blanks[cell]

    def spelt(self, word: Term) -> list[Hashable] | None:
        """The value of each item, unless there are too many."""
        leader, size = self._words.leader(word), self._words.length(word)
        if size > LONGEST_SPELT:
            return None
        self._words.state.deadline.check(size)
        return [self._value((leader, position)) for position in range(size)]

    def _value(self, cell: Cell) -> Hashable:
        if anchor := self._anchor(cell):
            return anchor.value
        blank = self.blank(cell)
        return blank and self.guesses.get(blank, blank)

    def index_of(self, cell: Cell, origin: Cell | None = None) -> Term:
        """The cell's position as a term that says why it matters: from `origin`, or from its anchor."""
        v = self._words.v
        if origin and (cell in (came_from := self._flood(origin)) or cell == origin):
            return self._moved(v.number(origin[1]), _route(came_from, cell))
        if anchor := self._anchors.get(cell):
            route = _route(self._came_from, cell)
            return self._moved(v.number(anchor.at), route) if route else v.number(anchor.at)
        return v.number(cell[1])

    def read(self, word: Term, position: int) -> Term:
        """Has the clauses read an item of `word`, and returns the index at which they do."""
        words, cell = self._words, (self._words.leader(word), position)
        index = self.index_of(cell)
        if anchor := self._anchor(cell):
            words.state.add(self._carry(anchor, _route(self._came_from, cell), word, index))
        else:
            words.state.consider(words.v.item(word, index))
        return index


def _route(came_from: dict[Cell, tuple[Cell, _Hop]], cell: Cell) -> list[_Hop]:
    hops = []
    while cell in came_from:
        cell, hop = came_from[cell]
        hops.append(hop)
    return hops[::-1]
