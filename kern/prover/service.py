"""What the solver's process answers."""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from kern.checking.garbage import tidy
from kern.logic.transport import read_obligation
from kern.prover.attempts import Attempts, Event
from kern.prover.deadline import Deadline, OutOfTime
from kern.prover.plan import INCREMENTAL, plan
from kern.prover.z3.solver import Solver

# Freeing a solver and its proof takes a while, which the checker need not wait for.
_to_free: list[object] = []


def idle() -> None:
    _to_free.clear()
    tidy()


def handle(request: dict[str, Any]) -> Iterator[Event]:
    obligation = read_obligation(json.loads(request["obligation"]))
    deadline = Deadline(request["seconds"])
    if request["task"] == "clash":
        with closing(Solver(obligation, INCREMENTAL)) as solver:
            yield {"clashing": solver.clashing(obligation.assertions, deadline)}
        return
    try:
        attempts = Attempts(obligation, deadline, request["is_unsat"])
    except OutOfTime:
        yield {"answer": "timeout"}
        return
    events = attempts.run(plan(obligation, request["wants_proof"]), request["start"])
    _to_free[:] = [events]
    for event in events:
        yield event
        if "entry" in event or (event.get("answer") == "unsat" and not request["wants_proof"]):
            return
