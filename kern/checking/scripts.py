"""The claims of an SMT-LIB script: one for each check-sat."""

import gc
from dataclasses import replace

from kern.checker.rejection import require
from kern.checking.claims import Checker, Record
from kern.checking.garbage import tidy
from kern.checking.protocol import WAIVED, Contract, Goal, Heading, Part, Read, Stated
from kern.logic.obligation import Obligation
from kern.smtlib.script import Script, read_script
from kern.smtlib.syntax import ReadError
from kern.smtlib.vacuity import assumptions
from kern.verdict.evidence import Outcome

_MOST_OLD_TERMS = 20_000
_HORN = "(set-logic HORN) is not supported: there sat means safe and unsat unsafe, the reverse of a contract"


class ScriptChecker(Checker):
    _ASSUMPTIONS = (Goal.ASSUMPTIONS,)

    def __init__(self, request: Read) -> None:
        super().__init__(request)
        self._obligations: dict[Part, Obligation] = {}
        try:
            warnings = self._load()
        except ReadError as problem:
            self.contract = Contract(error=(str(problem), problem.line, problem.column))
            return
        headings = (
            Heading(query.line, 1, query.line, None, query.status, _HORN if query.is_horn else None)
            for query in self.queries
        )
        self.contract = Contract(tuple(headings), tuple(warnings))

    def _read(self) -> Script:
        return read_script(self.request.text)

    def _load(self) -> list[str]:
        self.queries, warnings = self._read()
        self._terms_read = {query.terms: len(query.terms) for query in self.queries}
        return warnings

    def _begin(self, claim: int) -> None:
        self._obligations.clear()
        if self._has_many_old_terms(claim):
            # Each proof adds its terms to the script's, and reading it again is the one way to lose them.
            del self.queries, self._terms_read
            gc.collect()
            self._load()
        assumed, self._assumed_lines = assumptions(self.queries[claim])
        whole = replace(assumed, assertions=tuple(each.term for each in self.queries[claim].assertions()))
        self._obligations = {Goal.ANSWER: whole, Goal.ASSUMPTIONS: assumed}
        if claim:
            tidy()

    def _has_many_old_terms(self, claim: int) -> bool:
        terms = self.queries[claim].terms
        return len(terms) > self._terms_read[terms] + len(self.request.text) // 16 + _MOST_OLD_TERMS

    def obligation(self, claim: int, part: Part) -> Obligation:
        self._record(claim)
        require(not self.queries[claim].is_horn, _HORN)
        require(part in self._obligations, "a check-sat has no such obligation")
        return self._obligations[part]

    def state(self, claim: int, part: Part) -> Stated:
        written = self._written(claim, part)
        goal_lines = tuple(goal.line for goal in self.queries[claim].goals())
        return Stated(written, tuple(self._assumed_lines), goal_lines)

    def assumes(self, claim: int) -> bool:
        assumed = self.obligation(claim, Goal.ASSUMPTIONS)
        return bool(assumed.assertions or assumed.signature.definitions)

    def _is_refuted(self, record: Record) -> bool:
        return Goal.ANSWER in record.satisfied

    def _is_proved(self, record: Record) -> bool:
        return Goal.ANSWER in record.proved

    def _models_needed(self, claim: int) -> tuple[Goal, ...]:
        return (Goal.ASSUMPTIONS,) if self.assumes(claim) else ()

    def _doubt(self, record: Record, is_waived: bool) -> Outcome | None:
        # A proof that never uses the goal shows that its premises clash.
        goals = {goal.term for goal in self.queries[record.claim].goals()}
        may_be_vacuous = is_waived and self.request.bundled is None  # No bundle is made with --allow-vacuous.
        if goals.isdisjoint(record.proved[Goal.ANSWER]) and not may_be_vacuous:
            return Outcome.VACUOUS
        # A proof stays good when an assumption is added, and then its model or its waiver no longer fits.
        stored = self._stored_entries(record.claim) if record.is_stored and not is_waived else {}
        return Outcome.UNCHECKED if Goal.ASSUMPTIONS in stored or stored.get(WAIVED) else None
