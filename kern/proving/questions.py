"""Putting the questions of checking/questions.py to a checker and a solver."""

from kern.checking.questions import Implies, ScriptImplies
from kern.project.sources import Source
from kern.proving import wording
from kern.proving.contracts import Options
from kern.proving.functions import FunctionRun
from kern.proving.pool import WorkerPair
from kern.proving.scripts import ScriptRun
from kern.verdict.evidence import Evidence, Outcome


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
