"""What the checker's process answers. It holds kern's own parse of one contract, and never loads a solver."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kern.checker.certificate import read_certificate, read_json
from kern.checker.kernel import check_proof
from kern.checker.rejection import Rejected, require
from kern.logic.errors import IllFormed
from kern.logic.obligation import Obligation
from kern.logic.transport import read_model, write_obligation
from kern.smtlib.script import Query, read_script
from kern.smtlib.syntax import ReadError
from kern.smtlib.vacuity import assumptions

Message = dict[str, Any]


class Judge:
    def __init__(self) -> None:
        self._queries: list[Query] = []
        self._stored: list[Any] = []

    def read(self, text: str, certificate: str | None) -> Message:
        try:
            self._queries, warnings = read_script(text)
        except ReadError as problem:
            return {"error": [str(problem), problem.line, problem.column]}
        reply: Message = {
            "queries": [[query.line, query.status] for query in self._queries],
            "warnings": warnings,
        }
        if certificate is not None:
            try:
                self._stored = read_certificate(certificate)
                stored, asked = len(self._stored), len(self._queries)
                require(stored == asked, f"it covers {stored} check-sat, and the contract has {asked}")
            except Rejected as problem:
                reply["rejected"] = str(problem)
        return reply

    def obligation(self, query: int, part: str) -> Message:
        """`part` is "answer" for the whole query, or "assumptions"."""
        obligation = self._obligation(query, part)
        reply: Message = {"obligation": json.dumps(write_obligation(obligation))}
        if part == "assumptions":
            reply["lines"] = assumptions(self._queries[query])[1]
            reply["goal_lines"] = [goal.line for goal in self._queries[query].goals()]
        return reply

    def _obligation(self, query: int, part: str) -> Obligation:
        return (
            assumptions(self._queries[query])[0]
            if part == "assumptions"
            else self._queries[query].obligation()
        )

    def verify(self, query: int, part: str, entry: str | None) -> Message:
        """Checks `entry`, or with None the certificate's. Replies `proved`, `satisfied` or `rejected`."""
        try:
            stored = self._stored[query] if entry is None else {part: read_json(entry)}
            data = stored.get(part) if isinstance(stored, dict) else None
            if not isinstance(data, dict):
                return {"rejected": "it holds nothing for this check-sat"}
            if "model" in data:
                return self._verify_model(query, part, data)
            return self._verify_proof(query, part, data)
        except (Rejected, IllFormed) as problem:
            return {"rejected": str(problem)}

    def _verify_proof(self, query: int, part: str, data: Message) -> Message:
        obligation = self._obligation(query, part)
        rules, premises = check_proof(obligation, data.get("proof"))
        asserted, goals = set(obligation.assertions), self._queries[query].goals()
        lines = {each.term: each.line for each in self._queries[query].assertions()}
        return {
            "proved": {
                "rules": dict(rules.most_common()),
                "premises": len(premises),
                "premises_bound": sum(premise in asserted for premise in premises),
                "premise_lines": sorted({lines[premise] for premise in premises if premise in lines}),
            },
            "uses_goal": any(goal.term in premises for goal in goals),
            "goal_lines": [goal.line for goal in goals],
            "assumes": bool(assumptions(self._queries[query])[1] or obligation.signature.definitions),
        }

    def _verify_model(self, query: int, part: str, data: Message) -> Message:
        # Imported here because a run that only proves never evaluates.
        from kern.checker.models.confirmation import FalseUnderModel, confirm, validate
        from kern.checker.models.evaluator import Evaluator
        from kern.checker.models.operations import Undetermined
        from kern.gateway.counterexamples import broken_goal, named_values, open_choices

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


_judge = Judge()


def handle(request: Message) -> Iterator[Message]:
    yield getattr(_judge, request.pop("task"))(**request)
