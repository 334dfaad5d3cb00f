"""What the solver's process answers."""

import json
from collections.abc import Iterator
from contextlib import closing
from math import inf

from kern.checking.garbage import tidy
from kern.logic.transport import read_obligation
from kern.prover.attempts import Attempts
from kern.prover.deadline import Deadline, OutOfTime
from kern.prover.plan import INCREMENTAL, plan
from kern.prover.z3.solver import Solver
from kern.workers.frames import Promise
from kern.workers.solving import Answer, Clash, Result, Solve

# Freeing a solver and its proof takes a while, which the checker need not wait for.
_to_free: list[object] = []


def idle() -> None:
    _to_free.clear()
    tidy()


def handle(request: Solve | Clash) -> Iterator[object]:
    data = json.loads(request.obligation)
    obligation, is_horn = read_obligation(data), data.get("is_horn")
    del data
    deadline = Deadline(request.seconds)
    if isinstance(request, Clash):
        with closing(Solver(obligation, INCREMENTAL)) as solver:
            yield solver.clashing(obligation.assertions, deadline)
        return
    if is_horn:
        from kern.prover import horn

        events = horn.solve(obligation, deadline, request.first_attempt)
    else:
        try:
            attempts = Attempts(obligation, deadline, request.is_unsat)
        except OutOfTime:
            yield Result(Answer.TIMEOUT)
            return
        events = attempts.run(plan(obligation, request.wants_proof), request.first_attempt, request.patience)
    _to_free[:] = [events]
    for event in events:
        if isinstance(event, Result) and event.entry:
            yield Promise(inf)  # The last stage's limit is not for sending it.
        yield event
        if isinstance(event, Result) and (
            event.entry or (event.answer is Answer.UNSAT and not request.wants_proof)
        ):
            return
