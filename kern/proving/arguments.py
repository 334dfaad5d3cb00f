"""Asking the solver for arguments of a function. They are yet to be run."""

from contextlib import suppress
from dataclasses import replace
from time import monotonic

from kern.checking.protocol import Accepted, Counterexample, Rejection
from kern.checking.questions import Models, ReadModel
from kern.proving.pool import WorkerPair
from kern.proving.solve_loop import SolveLoop
from kern.workers.process import WorkerFailed, WorkerTimedOut

_SECONDS_FOR_A_MODEL = 3.0


def models(pair: WorkerPair, question: Models, seconds: float) -> list[dict[str, str]]:
    """As Python text."""

    def read(entry: str, _: float) -> Accepted | Rejection:
        return pair.checker.ask(ReadModel(entry), deadline)

    found, deadline, is_first = [], monotonic() + seconds, True
    with suppress(WorkerFailed, WorkerTimedOut):
        while obligation := pair.checker.ask(replace(question, is_first=is_first), deadline):
            soon = min(deadline, monotonic() + _SECONDS_FOR_A_MODEL)
            model = SolveLoop(pair.solver, read, soon, lambda _: None).run(obligation, False, None).finding
            if isinstance(model, Counterexample):
                found.append(model.values)
            is_first = False
            if pair.checker.process is None or monotonic() > deadline:  # A killed checker forgets the search.
                break
    return found
