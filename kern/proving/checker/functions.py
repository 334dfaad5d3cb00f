"""Having an entry for a function checked. A model of a fault only says where to look for a failing call."""

from dataclasses import replace

from kern.checker.models.evaluator import Evaluator
from kern.checker.models.operations import Undetermined
from kern.checking.calls import Calls
from kern.checking.claims import Entry
from kern.checking.functions import FunctionChecker
from kern.checking.protocol import (
    Case,
    Finding,
    Goal,
    Rejection,
    Satisfied,
    Suspect,
    Unrolled,
    Verify,
)
from kern.il.conditions import Violation, closed
from kern.inference.failing_calls import FailingCallSearch
from kern.inference.states import head_state
from kern.logic.obligation import Signature
from kern.proving.checker.counterexamples import unconfirmed
from kern.proving.checker.failing_calls import show_failure
from kern.proving.checker.proofs import checked_proof
from kern.python.arguments import written
from kern.python.errors import Unsupported


def verify(checker: FunctionChecker, request: Verify) -> Finding | Rejection:
    try:
        entry = checker.entry(request)
        if "model" in entry.data:
            return _verify_model(checker, entry, request.is_brief)
        return checked_proof(checker, entry, request.draws)[0]
    except (Undetermined, Unsupported) as problem:
        return Rejection(str(problem))


def _verify_model(checker: FunctionChecker, entry: Entry, is_brief: bool) -> Finding:
    claim, part = entry.claim, entry.part
    goal = part.goal if isinstance(part, Unrolled) else Goal.ANSWER if isinstance(part, Case) else part
    if goal not in (Goal.ANSWER, Goal.GAPS):
        checker.check_model(entry)
        return Satisfied()
    calls, obligation = checker.calls(claim, part), checker.obligation(claim, part)
    # It may give arguments that the obligation does not speak of.
    every_symbol = Signature(functions=calls.translation.f.functions())
    evaluator, wants_gap = (
        unconfirmed(replace(obligation, signature=every_symbol), entry.data["model"]),
        goal is Goal.GAPS,
    )
    search = FailingCallSearch(calls, obligation, evaluator, wants_gap)
    if failed := search.find(is_brief):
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
    found = None
    for violation in violations:
        try:
            if evaluator.value(closed(calls.translation.f, violation.condition)):
                found = violation
                break
        except Undetermined:
            found = violation
    if found is None:
        return Suspect("a condition may fail", calls.node.lineno, False)
    label, head = found.label, head_state(calls.translation, found, evaluator)
    return Suspect(label.describe(), label.line, label.is_invariant, head=head)
