"""Putting the questions of checking/questions.py to a checker and a solver."""

from contextlib import suppress
from time import monotonic

from kern.checking.protocol import Accepted, Counterexample, Rejection
from kern.checking.questions import Implies, Models, ReadModel, ScriptImplies
from kern.project.sources import Source
from kern.proving import wording
from kern.proving.contracts import Options
from kern.proving.functions import FunctionRun
from kern.proving.pool import WorkerPair
from kern.proving.scripts import ScriptRun
from kern.proving.solve_loop import SolveLoop
from kern.verdict.evidence import Evidence, Outcome
from kern.workers.process import WorkerFailed, WorkerTimedOut

_SECONDS_FOR_A_MODEL = 3.0


def implies(pair: WorkerPair, question: Implies, timeout: float) -> Evidence:
    """If refuted, the evidence has a `counterexample`. If a goal reaches a `raise`, it has `arguments`."""
    decided = FunctionRun(pair, Source(""), Options(timeout, allow_vacuous=True)).run(question)
    evidence = decided.claims[0].evidence[0]
    if decided.warnings and evidence.outcome is not Outcome.PROVED:
        return wording.observed(Outcome.UNSUPPORTED, "a condition that is given is not supported")
    return evidence


def script_implies(pair: WorkerPair, question: ScriptImplies, timeout: float) -> Evidence:
    """Raises `ContractError` if the two check-sats cannot be compared in that way."""
    decided = ScriptRun(pair, Source(""), Options(timeout, allow_vacuous=True)).run(question)
    return decided.claims[0].evidence[0]


def models(pair: WorkerPair, path: str, line: int, seconds: float) -> list[dict[str, str]]:
    """Arguments that meet the supported part of the `requires` of the function there, as Python text."""

    def read(entry: str, _: float) -> Accepted | Rejection:
        return pair.checker.ask(ReadModel(entry), deadline)

    found, deadline, is_first = [], monotonic() + seconds, True
    with suppress(WorkerFailed, WorkerTimedOut):
        while obligation := pair.checker.ask(Models(path, line, is_first), deadline):
            soon = min(deadline, monotonic() + _SECONDS_FOR_A_MODEL)
            model = SolveLoop(pair.solver, read, soon, lambda _: None).run(obligation, False, None).finding
            if isinstance(model, Counterexample):
                found.append(model.values)
            is_first = False
            if pair.checker.process is None or monotonic() > deadline:  # A killed checker forgets the search.
                break
    return found
