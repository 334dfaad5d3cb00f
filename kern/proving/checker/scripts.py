"""Having an entry for a check-sat checked, and showing what it holds."""

from contextlib import suppress
from dataclasses import replace

from kern.checker.rejection import Rejected
from kern.checking.claims import Entry
from kern.checking.protocol import Counterexample, Finding, Goal, Rejection, Satisfied, Verify
from kern.checking.scripts import ScriptChecker
from kern.logic.errors import IllFormed
from kern.proving.checker.proofs import checked_proof


def verify(checker: ScriptChecker, request: Verify) -> Finding | Rejection:
    entry = checker.entry(request)
    if checker.queries[entry.claim].is_horn:
        from kern.proving.checker import horn

        return horn.verify(checker, entry)
    if "model" in entry.data:
        return _verify_model(checker, entry)
    proof, premises = checked_proof(checker, entry, request.draws)
    query = checker.queries[entry.claim]
    lines, goals = {each.term: each.line for each in query.assertions()}, query.goals()
    return replace(
        proof,
        premise_lines=tuple(sorted({lines[premise] for premise in premises if premise in lines})),
        goal_lines=tuple(goal.line for goal in goals),
        uses_goal=not {goal.term for goal in goals}.isdisjoint(premises),
        assumes=checker.assumes(entry.claim),
    )


def _verify_model(checker: ScriptChecker, entry: Entry) -> Finding | Rejection:
    # Imported here, so that a run with no model to confirm does not wait for them.
    from kern.checker.models.confirmation import FalseUnderModel
    from kern.checker.models.operations import Undetermined
    from kern.proving.checker.counterexamples import broken_goal, named_values, open_choices, unconfirmed

    obligation, query = checker.obligation(entry.claim, entry.part), checker.queries[entry.claim]
    try:
        evaluator = checker.check_model(entry)
    except Rejected as problem:
        reason, candidate = str(problem), None
        if isinstance(problem, FalseUnderModel) and entry.part is Goal.ANSWER:
            line = next(each.line for each in query.assertions() if each.term is problem.assertion)
            reason = f"the assertion on line {line} is false under it"
        with suppress(Rejected, IllFormed, Undetermined):
            candidate = named_values(obligation, unconfirmed(obligation, entry.data["model"]))
        return Rejection(reason, candidate)
    if entry.part is not Goal.ANSWER:
        return Satisfied()
    choices = tuple(open_choices(evaluator))  # Before showing values makes further ones.
    return Counterexample(named_values(obligation, evaluator), choices, *broken_goal(query, evaluator))
