"""One obligation, tried in the ways that `plan` lists. Whatever it finds is only a candidate."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from math import inf
from typing import TYPE_CHECKING, Any, cast

from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected
from kern.logic.errors import IllFormed
from kern.logic.obligation import Model, Obligation
from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.logic.transport import write_model
from kern.logic.walk import subterms
from kern.prover.builder import Builder, Step
from kern.prover.deadline import Deadline, OutOfTime
from kern.prover.lookups import Lookups
from kern.prover.plan import Attempt, plan
from kern.prover.premises import premises
from kern.prover.recursion import analyse
from kern.prover.replay.dag import Reconstruction
from kern.prover.search.loop import search
from kern.prover.writing import write_proof
from kern.prover.z3.api import Z3Error
from kern.prover.z3.models import complete
from kern.prover.z3.proofs import Proof
from kern.prover.z3.reader import Foreign
from kern.prover.z3.solver import Configuration, Solver
from kern.workers.solving import Answer, Result, Stage

if TYPE_CHECKING:
    from kern.prover.skeleton.refutation import Skeleton

Event = Stage | Result
# Of the time left once Z3 has a proof. The rest is for checking, or for other attempts.
_SHARE_FOR_REPLAY = 0.75
_SALVAGING = 5  # What is left of a proof is a better start than the contract, so it gets more effort.
# Replaying and checking a step of Z3's takes about 200 units, so a search for a shorter proof gets a fifth.
_MANY_STEPS, _SEARCHING_FOR_A_STEP, _FEW_ROUNDS = 3000, 40, 8
_MANY_STEPS_FOR_A_TERM = 100
_STEPS_WORTH_FREEING = 100_000  # With more, Z3 makes room for the replay. With fewer, the answer goes first.
_BRIEF_ATTEMPTS = 3
_MOST_TERMS_PAUSED = 50_000  # Each paused solver holds them all.
_SHRINKING_SECONDS, _SHRINKING_EFFORT, _SMALL_INTEGER, _MOST_VALUES_READ = 1.0, 50_000, 20, 60


class Attempts:
    """Yields a `Stage` before each piece of work, and a `Result` after it."""

    def __init__(self, obligation: Obligation, deadline: Deadline, is_unsat: bool = False) -> None:
        self._obligation = obligation
        self._deadline = deadline
        self._size = len(obligation.terms)
        self._builder = Builder(obligation)
        self._given = premises(self._builder, obligation.assertions)
        self._lookups = Lookups(self._builder)
        self._recursion = analyse(self._builder, obligation, deadline)
        self._is_unsat = is_unsat
        self._is_sat = False
        self._paused: dict[int, Solver] = {}  # By way, those that ran out and can go on.
        self.found: Step | None = None

    def run(self, attempts: list[Attempt], start: int = 0, patience: int | None = None) -> Iterator[Event]:
        try:
            yield from self._run(attempts, start, patience)
        finally:
            while self._paused:
                self._paused.popitem()[1].close()

    def _run(self, attempts: list[Attempt], start: int, patience: int | None) -> Iterator[Event]:
        if endless := self._recursion.endless:
            yield Result(Answer.ENDLESS, ", ".join(function.name for function in endless))
        # By way, the effort that was too little. Infinite if no more would help.
        spent: dict[int, float] = {}
        for number, attempt in enumerate(attempts):
            configuration, share, effort, _ = attempt
            way = id(configuration)
            if patience and not self._is_unsat:
                if number >= _BRIEF_ATTEMPTS:
                    return
                effort = min(effort, patience + 30 * self._size)
            if number < start or spent.get(way, 0) >= effort or not self._is_useful(attempt):
                continue
            allowed = self._deadline.within(self._deadline.remaining * share, effort)
            yield Stage(allowed.remaining, "solving" if configuration else "searching", number)
            try:
                yield from self._with_z3(configuration, allowed) if configuration else self._alone(allowed)
            except OutOfTime:
                if effort < inf and allowed.remaining:
                    spent[way] = effort
                elif effort == inf or not self._deadline.remaining:
                    yield Result(Answer.TIMEOUT)
                continue
            except Z3Error as problem:
                yield Result(Answer.ERROR, f"Z3 failed: {problem}")
            spent[way] = inf

    def _is_useful(self, attempt: Attempt) -> bool:
        configuration = attempt.configuration
        if not self._deadline.remaining or (attempt.is_for_an_answer and self._is_unsat):
            return False
        if configuration is None or configuration.logs_lemmas:
            return not self._is_sat
        # With proofs off Z3 can only add a model, and might unfold an endless definition for ever.
        return configuration.proofs or not (self._is_unsat or self._recursion.endless)

    def _alone(self, allowed: Deadline, rounds: int = 10**9) -> Iterator[Event]:
        given = [*self._given.values(), *self._recursion.axioms.values()]
        if step := self._lookups.refutation(self._given) or search(self._builder, (), given, allowed, rounds):
            yield self._proved(step, Counter())

    def _with_z3(self, configuration: Configuration, allowed: Deadline) -> Iterator[Event]:
        given = self._given | self._recursion.axioms if configuration.proofs else self._given
        paused = self._paused.pop(id(configuration), None)
        with ExitStack() as held:
            solver = held.enter_context(closing(paused or self._solver_for(configuration, allowed)))
            answer = solver.check([] if paused or configuration.logs_lemmas else list(given), allowed)
            if answer == "unknown":
                if solver.effort_spent() <= allowed.effort and solver.reason() not in ("timeout", "canceled"):
                    yield Result(Answer.UNKNOWN, solver.reason())
                    return
                # It keeps what it has learned. Preprocessing would start again in any case.
                if configuration.solver == "simple_solver" and self._size < _MOST_TERMS_PAUSED:
                    self._paused[id(configuration)] = solver
                    held.pop_all()
                raise OutOfTime
            if answer == "unsat":
                self._is_unsat = True
                yield Result(Answer.UNSAT)
                if configuration.proofs:
                    yield from self._replay(solver, given, allowed.effort)
                elif configuration.logs_lemmas:
                    yield from self._from_lemmas(solver, allowed.effort)
            elif (
                not configuration.logs_lemmas
            ):  # A model of its clauses does not name the contract's unknowns.
                self._is_sat = True
                yield Stage(self._deadline.remaining / 2, "reading the model")
                yield self._model(solver, self._deadline.within(self._deadline.remaining / 2))

    def _solver_for(self, configuration: Configuration, allowed: Deadline) -> Solver:
        if not configuration.logs_lemmas:
            return Solver(self._obligation, configuration)
        from kern.prover.skeleton.refutation import Skeleton

        return Skeleton(self._builder, self._lookups, self._given.values(), allowed, configuration)

    def _from_lemmas(self, solver: Solver, effort: float) -> Iterator[Event]:
        allowed = self._deadline.within(self._deadline.remaining * _SHARE_FOR_REPLAY)
        yield Stage(allowed.remaining, "replaying the proof")
        if step := cast("Skeleton", solver).refutation(allowed, effort):
            yield self._proved(step, Counter())

    def _replay(self, solver: Solver, given: dict[Any, Step], effort: float) -> Iterator[Event]:
        """Raises `OutOfTime` if it is worth trying again with more than `effort` to search with."""
        allowed = self._deadline.within(self._deadline.remaining * _SHARE_FOR_REPLAY)
        yield Stage(allowed.remaining, "reading the proof")
        try:
            proof = solver.proof(allowed)
            if shortcut := self._shortcut(proof):
                search_effort, rounds = shortcut
                yield Stage(allowed.remaining, "searching")
                with suppress(OutOfTime):
                    yield from self._alone(allowed.within(allowed.remaining / 8, search_effort), rounds)
                if self.found:
                    return
                yield Stage(allowed.remaining, "reading the proof")
            nodes, rules = proof.nodes(allowed), proof.rules()
            if rules.total() > _STEPS_WORTH_FREEING:
                del proof
                solver.close()
            yield Stage(allowed.remaining, "replaying the proof")
            # The longer a proof, the more is lost by giving it up over one hard step.
            effort += _SEARCHING_FOR_A_STEP * rules.total()
            replay = Reconstruction(self._builder, given, allowed, effort)
            step = replay.run(nodes)
            if step is None:
                yield Result(Answer.UNSAT, rules=rules, holes=replay.missing())
                rest = allowed.within(allowed.remaining / 3, _SALVAGING * effort)
                step = search(self._builder, (), replay.salvage(nodes), rest)
        except OutOfTime:
            if effort < inf and allowed.remaining:
                raise
            return
        if step:
            yield self._proved(step, rules)

    def _shortcut(self, proof: Proof) -> tuple[int, int] | None:
        """The effort and rounds to spend on a search for a shorter proof, if there may well be one."""
        if len(proof) <= _MANY_STEPS:
            return None
        if proof.is_mostly_rewriting():  # Z3 rewrites all of an assertion, however little of it is needed.
            return _SEARCHING_FOR_A_STEP * len(proof), _FEW_ROUNDS
        if len(proof) > _MANY_STEPS_FOR_A_TERM * self._size:  # It may have gone through every case.
            return _SEARCHING_FOR_A_STEP * len(proof) // 8, 10**9
        return None

    def _proved(self, step: Step, rules: Counter[str]) -> Event:
        self.found = step
        return Result(Answer.UNSAT, entry=_text({"proof": write_proof(step)}), rules=rules)

    def _model(self, solver: Solver, allowed: Deadline) -> Event:
        try:
            reader = solver.model()
            model = reader.read()
            limits = _smaller_integers(self._obligation, model)
            if (
                limits
                and solver.check(limits, allowed.within(_SHRINKING_SECONDS, _SHRINKING_EFFORT)) == "sat"
            ):
                reader = solver.model()
                model = reader.read()
        except (Foreign, IllFormed) as problem:
            return Result(Answer.SAT, f"Z3's model uses {problem}, which kern cannot read")
        model.measures = self._recursion.measures
        entry: dict[str, Any] = {}
        with suppress(Rejected, Foreign, Undetermined, OutOfTime):  # The checker will say what is wrong.
            if rest := complete(self._obligation, reader):
                entry["proof"] = proof_of(rest, allowed)
        return Result(Answer.SAT, entry=_text(entry | {"model": write_model(model)}))


def _smaller_integers(obligation: Obligation, model: Model) -> list[Term]:
    """Bounds near the contract's own numbers, if the model is far past them. People must read its values."""
    terms = obligation.terms
    values = {
        terms.call(f): table.otherwise for f, table in model.functions.items() if not f.domain
    } | model.witnesses
    integers = {unknown: abs(value.params[0]) for unknown, value in values.items() if value.op == "int"}
    written = (abs(term.params[0]) for term in subterms(*obligation.assertions) if term.op == "int")
    limit = 2 * max(written, default=0) + _SMALL_INTEGER
    if max(integers.values(), default=0) <= limit or len(integers) > _MOST_VALUES_READ:
        return []
    low, high = terms.number(-limit, INT), terms.number(limit, INT)
    return [
        bound for unknown in integers for bound in (terms.at_most(low, unknown), terms.at_most(unknown, high))
    ]


def proof_of(obligation: Obligation, deadline: Deadline) -> dict[str, Any] | None:
    attempts = Attempts(obligation, deadline)
    for event in attempts.run(plan(obligation)):
        if attempts.found:
            return write_proof(attempts.found)
        if isinstance(event, Result) and event.answer is Answer.SAT:
            break
    return None


def _text(entry: dict[str, Any]) -> str:
    return json.dumps(entry, separators=(",", ":"), check_circular=False)
