"""The claims of an SMT-LIB script: one for each check-sat."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING

from kern.checker.rejection import require
from kern.checking.claims import Checker, Entry, Record
from kern.checking.garbage import tidy
from kern.checking.protocol import WAIVED, Contract, Goal, Heading, Part, Read, Stated
from kern.logic.horn import HornClause, NotHorn, horn_clauses
from kern.logic.obligation import Obligation
from kern.smtlib.script import Query, Script, read_script
from kern.smtlib.syntax import ReadError
from kern.smtlib.vacuity import assumptions
from kern.verdict.evidence import Outcome

if TYPE_CHECKING:
    from kern.checker.derivations import Derived
    from kern.checker.models.evaluator import Evaluator


def _obstacle(query: Query) -> str | None:
    """Why the claim can be neither proved nor refuted."""
    if query.unsupported:
        return f"{query.unsupported}, which kern cannot decide"
    try:
        if query.is_horn:
            horn_clauses(query.obligation())
    except NotHorn as construct:
        lines = [each.line for each in query.assertions()]
        where = "the script" if construct.assertion is None else f"line {lines[construct.assertion]}"
        return f"{where} has {construct}, which kern cannot decide among Horn clauses"
    return None


class ScriptChecker(Checker):
    _ASSUMPTIONS = (Goal.ASSUMPTIONS,)

    def __init__(self, request: Read) -> None:
        super().__init__(request)
        self._obligations: dict[Part, Obligation] = {}
        self.clauses: list[HornClause] = []
        try:
            self.queries, warnings = self._read()
        except ReadError as problem:
            self.contract = Contract(error=(str(problem), problem.line, problem.column))
            return
        self._terms_read = {query.terms: len(query.terms) for query in self.queries}
        headings = (
            Heading(query.line, 1, query.line, None, query.status, _obstacle(query), query.is_horn)
            for query in self.queries
        )
        self.contract = Contract(tuple(headings), tuple(warnings))

    def _read(self) -> Script:
        return read_script(self.request.text)

    def _begin(self, claim: int) -> None:
        self._obligations.clear()
        self.clauses = []
        terms = self.queries[claim].terms
        terms.keep_first(self._terms_read[terms])  # Each proof adds its own to the script's.
        assumed, self._assumed_lines = assumptions(self.queries[claim])
        whole = replace(assumed, assertions=tuple(each.term for each in self.queries[claim].assertions()))
        self._obligations = {Goal.ANSWER: whole, Goal.ASSUMPTIONS: assumed}
        if self.queries[claim].is_horn and not self.contract.claims[claim].unsupported:
            self._obligations, self.clauses = {Goal.ANSWER: whole}, horn_clauses(whole)
        if claim:
            tidy()

    def obligation(self, claim: int, part: Part) -> Obligation:
        self._record(claim)
        reason = self.contract.claims[claim].unsupported
        require(not reason, str(reason))
        require(part in self._obligations, "a check-sat has no such obligation")
        return self._obligations[part]

    def state(self, claim: int, part: Part) -> Stated:
        written = self._written(claim, part)
        if self.queries[claim].is_horn:
            return Stated(json.dumps(json.loads(written) | {"is_horn": True}))
        goal_lines = tuple(goal.line for goal in self.queries[claim].goals())
        return Stated(written, tuple(self._assumed_lines), goal_lines)

    def assumes(self, claim: int) -> bool:
        assumed = self.obligation(claim, Goal.ASSUMPTIONS)
        return bool(assumed.assertions or assumed.signature.definitions)

    def check_invariant(self, entry: Entry) -> "Evaluator":
        evaluator = self.check_model(entry)
        # Else the clauses are safe only for some of the values that a division by zero may have.
        require(not evaluator.chosen, "it holds only by a value that SMT-LIB leaves open")
        self._record(entry.claim).has_invariant = True
        return evaluator

    def check_derivation(self, entry: Entry) -> "list[Derived]":
        from kern.checker.derivations import check_derivation

        obligation = self.obligation(entry.claim, entry.part)
        steps = check_derivation(obligation, self.clauses, entry.data.get("derivation"))
        self._record(entry.claim).has_derivation = True
        return steps

    def idleness(self) -> str | None:
        """Why the latest claim's Horn clauses are safe whatever their constraints say."""
        if all(clause.head for clause in self.clauses):
            return "no clause ends in `false`, so nothing is ruled out"
        if all(clause.body for clause in self.clauses):
            return "each clause needs a fact from another, so nothing is ever derived"
        return None

    def _is_refuted(self, record: Record) -> bool:
        return (
            record.has_derivation if self.queries[record.claim].is_horn else Goal.ANSWER in record.satisfied
        )

    def _is_proved(self, record: Record) -> bool:
        return record.has_invariant if self.queries[record.claim].is_horn else Goal.ANSWER in record.proved

    def _models_needed(self, claim: int) -> tuple[Goal, ...]:
        needs_one = self.idleness() if self.queries[claim].is_horn else self.assumes(claim)
        return (Goal.ASSUMPTIONS,) if needs_one else ()

    def _doubt(self, record: Record, is_waived: bool) -> Outcome | None:
        if self.queries[record.claim].is_horn:
            return Outcome.VACUOUS
        # A proof that never uses the goal shows that its premises clash.
        goals = {goal.term for goal in self.queries[record.claim].goals()}
        may_be_vacuous = is_waived and self.request.bundled is None  # No bundle is made with --allow-vacuous.
        if goals.isdisjoint(record.proved[Goal.ANSWER]) and not may_be_vacuous:
            return Outcome.VACUOUS
        # A proof stays good when an assumption is added, and then its model or its waiver no longer fits.
        stored = self._stored_entries(record.claim) if record.is_stored and not is_waived else {}
        return Outcome.UNCHECKED if Goal.ASSUMPTIONS in stored or stored.get(WAIVED) else None
