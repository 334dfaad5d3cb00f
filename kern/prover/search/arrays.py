"""Arrays in a search: two reads at one index agree unless a write to it lies between their arrays."""

from collections import deque
from collections.abc import Hashable

from kern.logic.derived import build
from kern.logic.sorts import BOOL, INT, REAL
from kern.logic.terms import Term
from kern.prover.builder import Step
from kern.prover.search.equalities import Equalities
from kern.prover.search.state import State
from kern.prover.variables import array_difference


def check_arrays(state: State, classes: Equalities) -> None:
    builder, terms = state.builder, state.terms
    reads: dict[Hashable, list[Term]] = {}
    stores: dict[Term, list[Term]] = {}
    constants = []
    for term in list(state.relevant):
        if term.op == "select":
            reads.setdefault((term.args[0].sort, classes.value(term.args[1])), []).append(term)
        elif term.op == "store":
            stores.setdefault(term, []).append(term)
            stores.setdefault(term.args[0], []).append(term)
        elif term.op == "const":
            constants.append(term)
        elif term.op == "=" and term.args[0].sort.kind == "Array" and not state.holds(term):
            steps = [
                builder.axiom("extensionality", *term.args),
                builder.axiom("witness", array_difference(terms, *term.args)),
            ]
            state.add(builder.derive([term, steps[1].clause[1]], steps))
    for same_index in reads.values():
        state.deadline.check()
        _Spread(state, classes, stores).run(same_index)
    for constant in constants:
        _read_elsewhere(
            state, constant, [each for each in stores if each.op == "store" and each.sort is constant.sort]
        )


def _read_elsewhere(state: State, constant: Term, stores: list[Term]) -> None:
    """Reads a constant array where no store writes, so that unequal defaults are noticed."""
    terms, sort = state.terms, constant.params[0]
    if sort in (INT, REAL):
        sizes = [build(terms, "abs", [store.args[1]]) for store in stores]
        indices = [build(terms, "+", [*sizes, terms.number(1, sort)])]
    elif sort.kind == "BitVec":
        indices = [terms.bit_vector(n, sort.width) for n in range(min(len(stores) + 1, 1 << sort.width))]
    else:
        indices = [terms.true, terms.false] if sort is BOOL else [array_difference(terms, constant, constant)]
    state.attach(constant, *(state.builder.axiom("read_constant", constant, index) for index in indices))


class _Spread:
    """Carries the reads at one index along equations and past writes to other indices."""

    def __init__(self, state: State, classes: Equalities, stores: dict[Term, list[Term]]) -> None:
        self._state = state
        self._classes = classes
        self._stores = stores
        # For each array reached: the array before it, and the store between the two if they are not equated.
        self._previous: dict[Term, tuple[Term, Term | None] | None] = {}

    def run(self, reads: list[Term]) -> None:
        value = self._classes.value
        index = value(reads[0].args[1])
        reads_of: dict[Term, list[Term]] = {}
        for read in reads:
            reads_of.setdefault(read.args[0], []).append(read)
        for source in reads:
            if source.args[0] in self._previous:
                continue
            self._previous[source.args[0]] = None
            queue = deque([source.args[0]])
            while queue:
                array = queue.popleft()
                for read in reads_of.get(array, ()):
                    if value(read) != value(source):
                        self._add_lemma(source, array, read)
                if array.op == "const" and value(array.args[0]) != value(source):
                    self._add_lemma(source, array, array.args[0])
                steps: list[tuple[Term, Term | None]] = [
                    (n, None) for n in self._classes.neighbours.get(array, ())
                ]
                for store in self._stores.get(array, ()):
                    if value(store.args[1]) != index:
                        steps.append((store.args[0] if store is array else store, store))
                for neighbour, between in steps:
                    if neighbour not in self._previous:
                        self._previous[neighbour] = (array, between)
                        queue.append(neighbour)

    def _add_lemma(self, source: Term, array: Term, found: Term) -> None:
        state, builder, terms = self._state, self._state.builder, self._state.terms
        index = source.args[1]
        chain, steps = [found], list[Step]()
        goal = [terms.equal(found, source)]
        here = terms.apply("select", array, index)
        if found.op == "select" and found.args[0] is array:
            if found is not here:
                goal.append(-terms.equal(found.args[1], index))
                steps.append(builder.axiom("congruence", found, array, index))
                state.add(self._classes.explain(found.args[1], index), is_conflict=True)
        else:
            steps += [builder.axiom("read_constant", array, index), builder.axiom("symmetry", here, found)]
        chain += [here] if here is not found else []
        while link := self._previous[array]:
            before, store = link
            there = terms.apply("select", before, index)
            if store is None:
                literal, turning = self._classes.link(array, before)
                goal.append(-literal)
                steps += [*turning, builder.axiom("congruence", here, before, index)]
            else:
                goal.append(terms.equal(store.args[1], index))
                steps.append(builder.axiom("read_other", store, index))
                steps += [builder.axiom("symmetry", there, here)] if store is before else []
            chain.append(there)
            array, here = before, there
        state.add(builder.derive(goal, [*steps, builder.axiom("transitivity", *chain)]))
