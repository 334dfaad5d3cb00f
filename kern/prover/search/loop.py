"""The search itself: find a model of the clauses, have a theory refute it, and repeat."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from typing import TYPE_CHECKING

from kern.checker.rules import Clause
from kern.prover.builder import Builder, Step
from kern.prover.deadline import Deadline, OutOfTime
from kern.prover.search.arithmetic import Arithmetic
from kern.prover.search.arrays import check_arrays
from kern.prover.search.datatypes import check_datatypes
from kern.prover.search.equalities import Equalities
from kern.prover.search.floats import Floats
from kern.prover.search.instances import Instances
from kern.prover.search.nonlinear import Products
from kern.prover.search.state import State
from kern.prover.search.words import suits_integers

if TYPE_CHECKING:
    from kern.prover.search.strings.theory import Strings

_EFFORT_FOR_A_TERM = 15  # In each round.


def search(
    builder: Builder, goal: Clause, given: Sequence[Step], deadline: Deadline, rounds: int = 10**9
) -> Step | None:
    """A step for `goal` from the steps `given`, or None if the theories run out of lemmas or `rounds`."""
    is_cut_short = False
    if suits_integers([*goal, *(literal for step in given for literal in step.clause)]):
        try:
            if step := _search(State(builder, deadline.half(), True), goal, given, rounds):
                return step
        except OutOfTime:
            is_cut_short = True
    step = _search(State(builder, deadline, False), goal, given, rounds)
    if step is None and is_cut_short:
        raise OutOfTime
    return step


def _search(state: State, goal: Clause, given: Sequence[Step], rounds: int) -> Step | None:
    deadline = state.deadline
    arithmetic = Arithmetic(state)
    floats = Floats(state)
    products, instances = Products(state, arithmetic), Instances(state)

    @cache
    def strings() -> "Strings":
        from kern.prover.search.strings.theory import Strings

        return Strings(state, arithmetic.value)

    def stages(round: int) -> Iterator[list[Callable[[], None]]]:
        """Cheap and decisive checks first. A stage that adds a lemma ends the round."""
        classes = Equalities(state, arithmetic.value)
        yield [classes.check_transitivity, arithmetic.check_bounds, instances.check_witnesses]
        containers = [partial(check, state, classes) for check in (check_arrays, check_datatypes)]
        yield [arithmetic.check_disequalities, classes.check_congruence, *containers]
        if state.string_axioms:
            yield [partial(strings().check_languages, classes)]
        yield [classes.check_constants, instances.check_definitions]
        yield [partial(floats.check, classes)]
        # Each of these may add lemmas for ever, so they take turns at being first.
        endless = [arithmetic.check_integers, products.check, instances.check_instances]
        if state.string_axioms:
            endless.append(partial(strings().check_spelling, classes))
        yield from ([endless[(round + turn) % len(endless)]] for turn in range(len(endless)))

    with closing(state.clauses):
        for literal in goal:
            state.deny(literal)
        state.add(*given)
        for round in range(rounds):
            if not state.clauses.solve(
                deadline, with_proof=state.expects_refutation or not state.has_theories
            ):
                return state.clauses.refutation(goal, deadline)
            if not state.has_theories:
                return None
            state.justify()
            deadline.check(_EFFORT_FOR_A_TERM * len(state.relevant) + len(state.clauses) // 4)
            before = state.progress
            for place, stage in enumerate(stages(round)):
                for check in stage:
                    check()
                if state.progress > before:
                    if place:
                        arithmetic.set_phases()
                    break
            else:
                return None
    return None
