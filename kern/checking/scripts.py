"""What the checker's process answers about an SMT-LIB script."""

import gc
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kern.checker.certificate import read_json
from kern.checker.kernel import check_proof
from kern.checker.rejection import Rejected
from kern.checking.entries import StoredEntries, as_entry, proof_graph, proof_summary
from kern.checking.garbage import tidy
from kern.logic.errors import IllFormed
from kern.logic.obligation import Obligation
from kern.logic.terms import Terms
from kern.logic.transport import read_model, write_obligation
from kern.smtlib.script import Query, read_script
from kern.smtlib.syntax import ReadError
from kern.smtlib.vacuity import assumptions

Message = dict[str, Any]
_SPARE_TERMS = 20_000
_HORN = "(set-logic HORN) is not supported: there sat means safe and unsat unsafe, the reverse of a contract"


class ScriptChecker:
    def __init__(self) -> None:
        self._queries: list[Query] = []
        self._in_hand = -1  # The query whose obligations are kept.

    def read(self, text: str, path: str | None, certificate: str | None) -> Message:
        try:
            self._queries, warnings = read_script(text)
        except ReadError as problem:
            return {"error": [str(problem), problem.line, problem.column]}
        self._text = text
        self._terms_read = {query.terms: len(query.terms) for query in self._queries}
        self._stored = StoredEntries(certificate, len(self._queries))
        queries = [
            {"line": query.line, "status": query.status, "unsupported": _HORN if query.is_horn else None}
            for query in self._queries
        ]
        return {"queries": queries, "warnings": warnings, "rejected": self._stored.refusal}

    def obligation(self, query: int, part: str) -> Message:
        """`part` is "answer" for the whole query, or "assumptions"."""
        obligation, reply = self._obligation(query, part), Message()
        if part == "assumptions":
            reply = {
                "lines": self._assumed_lines,
                "goal_lines": [goal.line for goal in self._queries[query].goals()],
            }
        return reply | {"obligation": json.dumps(write_obligation(obligation))}

    def _obligation(self, query: int, part: str) -> Obligation:
        if query != self._in_hand:
            self._in_hand = -1
            if self._has_many_old_terms(self._queries[query].terms):
                self._read_again()
            self._assumed, self._assumed_lines = assumptions(self._queries[query])
            asserted = tuple(each.term for each in self._queries[query].assertions())
            self._whole, self._in_hand = replace(self._assumed, assertions=asserted), query
            if query:
                tidy()
        return self._assumed if part == "assumptions" else self._whole

    def _has_many_old_terms(self, terms: Terms) -> bool:
        return len(terms) > self._terms_read[terms] + len(self._text) // 16 + _SPARE_TERMS

    def _read_again(self) -> None:
        """Each proof adds its terms to the script's. Reading the script again is the one way to lose them."""
        del self._queries, self._terms_read, self._assumed, self._whole
        gc.collect()
        self._queries = read_script(self._text).queries
        self._terms_read = {query.terms: len(query.terms) for query in self._queries}

    def verify(self, query: int, part: str, entry: str | None, draws: bool = False) -> Message:
        """Checks `entry`, or with None the certificate's. Replies `proved`, `satisfied` or `rejected`."""
        try:
            data = self._stored.entry(query, part) if entry is None else as_entry(read_json(entry))
            if "model" in data:
                return self._verify_model(query, part, data)
            return self._verify_proof(query, part, data, draws)
        except (Rejected, IllFormed) as problem:
            return {"rejected": str(problem)}

    def _verify_proof(self, query: int, part: str, data: Message, draws: bool) -> Message:
        obligation = self._obligation(query, part)
        proved = check_proof(obligation, data.get("proof"))
        premises, goals = set(proved.premises), self._queries[query].goals()
        lines = {each.term: each.line for each in self._queries[query].assertions()}
        premise_lines = sorted({lines[premise] for premise in premises if premise in lines})
        graph = proof_graph(data["proof"], proved) if draws else {}
        return {
            "proved": proof_summary(obligation, proved) | {"premise_lines": premise_lines} | graph,
            "uses_goal": any(goal.term in premises for goal in goals),
            "goal_lines": [goal.line for goal in goals],
            "assumes": bool(self._assumed_lines or obligation.signature.definitions),
        }

    def _verify_model(self, query: int, part: str, data: Message) -> Message:
        # Imported here, so that a run with no model to confirm does not wait for them.
        from kern.checker.models.confirmation import FalseUnderModel, confirm, validate
        from kern.checker.models.evaluator import Evaluator
        from kern.checker.models.operations import Undetermined
        from kern.checking.counterexamples import broken_goal, named_values, open_choices

        obligation = self._obligation(query, part)
        model = read_model(data["model"], obligation)
        try:
            evaluator = confirm(obligation, model, data.get("proof"))
        except Rejected as problem:
            reply: Message = {"rejected": str(problem)}
            if isinstance(problem, FalseUnderModel) and part == "answer":
                line = next(a.line for a in self._queries[query].assertions() if a.term is problem.assertion)
                reply["rejected"] = f"the assertion on line {line} is false under it"
            with suppress(Rejected, IllFormed, Undetermined):
                validate(obligation, model)
                evaluator = Evaluator(obligation.terms, obligation.signature, model)
                reply["candidate"] = named_values(obligation, model, evaluator)
            return reply
        if part == "assumptions":
            return {"satisfied": {}}
        choices = open_choices(evaluator)
        values = named_values(obligation, model, evaluator)
        return {
            "satisfied": {
                "values": values,
                "choices": choices,
                **broken_goal(self._queries[query], evaluator),
            }
        }
