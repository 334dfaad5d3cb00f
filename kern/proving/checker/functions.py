"""Having an entry for a function checked. A model of a fault only says where to look for a failing call."""

from contextlib import suppress
from dataclasses import replace

from kern.checker.models.evaluator import Evaluator
from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected
from kern.checking.calls import Calls
from kern.checking.claims import Entry
from kern.checking.functions import FunctionChecker
from kern.checking.protocol import (
    Case,
    Finding,
    Goal,
    LoopEnds,
    Rejection,
    Satisfied,
    Suspect,
    Unrolled,
    Verify,
)
from kern.il.conditions import Violation, closed
from kern.inference.failing_calls import FailingCallSearch
from kern.logic.terms import Term
from kern.proving.checker.counterexamples import unconfirmed
from kern.proving.checker.failing_calls import show_failure
from kern.proving.checker.proofs import checked_proof
from kern.python.arguments import written
from kern.python.errors import Unsupported
from kern.python.termination import Termination


def verify(checker: FunctionChecker, request: Verify) -> Finding | Rejection:
    try:
        entry = checker.entry(request)
        if "model" in entry.data:
            return _verify_model(checker, entry)
        return checked_proof(checker, entry, request.draws)[0]
    except (Undetermined, Unsupported) as problem:
        return Rejection(str(problem))


def _verify_model(checker: FunctionChecker, entry: Entry) -> Finding:
    claim, part = entry.claim, entry.part
    goal = part.goal if isinstance(part, Unrolled) else Goal.ANSWER if isinstance(part, Case) else part
    if goal not in (Goal.ANSWER, Goal.GAPS) and not isinstance(part, LoopEnds):
        checker.check_model(entry)
        return Satisfied()
    evaluator = unconfirmed(checker.obligation(claim, part), entry.data["model"])
    if isinstance(part, LoopEnds):
        return _broken_guesses(checker.translation(claim).termination, part.loop, evaluator)
    calls, wants_gap = checker.calls(claim, part), goal is Goal.GAPS
    search = FailingCallSearch(calls, checker.obligation(claim, part), evaluator, wants_gap)
    if failed := search.find():
        return show_failure(calls, failed)
    translation, case = calls.translation, part.number if isinstance(part, Case) else 0
    whole = translation.violations if isinstance(part, Unrolled) else translation.cases[case]
    violations = translation.gaps if wants_gap else whole
    candidate = written(search.proposed) if search.proposed else None
    return replace(
        _suspect(calls, evaluator, violations), is_past_a_limit=search.is_past_a_limit, candidate=candidate
    )


def _suspect(calls: Calls, evaluator: Evaluator, violations: list[Violation]) -> Suspect:
    """One that the model plainly makes out, or else the last that it may."""
    label = None
    for violation in violations:
        try:
            if evaluator.value(closed(calls.translation.f, violation.condition)):
                label = violation.label
                break
        except Undetermined:
            label = violation.label
    if label is None:
        return Suspect("a condition may fail", calls.node.lineno, False)
    return Suspect(label.describe(), label.line, label.is_invariant)


def _broken_guesses(termination: Termination, loop: int, evaluator: Evaluator) -> Satisfied:
    def holds(term: Term) -> bool:
        with suppress(Undetermined, Rejected):
            return bool(evaluator.value(term))
        return False

    return Satisfied(
        tuple(n for n, stalls in enumerate(termination.whiles[loop].stalls) if holds(stalls)),
        tuple(n for n, cuts in enumerate(termination.facts) if any(holds(cut.is_broken) for cut in cuts)),
    )
