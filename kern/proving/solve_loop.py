"""One question put to the solver, with each candidate answer put to the checker."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING

from kern.workers.process import Message, Service, WorkerFailed, WorkerTimedOut

if TYPE_CHECKING:
    from kern.project.cache import Cache


@dataclass
class Findings:
    """Only `checked` is evidence. The rest is what the solver said, kept to explain an N."""

    checked: Message = field(default_factory=dict)  # The checker's reply, if it accepted a candidate.
    entry: str | None = None  # That candidate.
    answers: set[str] = field(default_factory=set)
    reasons: dict[str, str] = field(default_factory=dict)  # By answer.
    rules: dict[str, int] = field(default_factory=dict)
    holes: dict[str, int] = field(default_factory=dict)
    candidate: dict[str, str] | None = None

    def note(self, answer: str, reason: object = None) -> None:
        self.answers.add(answer)
        if reason:
            self.reasons[answer] = str(reason)


class SolveLoop:
    def __init__(
        self,
        solver: Service,
        verify: Callable[[str, float], Message],
        deadline: float,
        on_stage: Callable[[str], None],
    ) -> None:
        """`verify` gives the checker's word on a candidate, by a deadline."""
        self._solver = solver
        self._ask_checker = verify
        self._deadline = deadline
        self._on_stage = on_stage
        self._next_attempt = 0
        self._findings = Findings()

    def run(self, obligation: str, wants_proof: bool, cache: "Cache | None") -> Findings:
        if cache and (kept := cache.get(obligation)) and (recalled := self._recall(kept)):
            return recalled
        findings = self._search(obligation, wants_proof)
        if cache and findings.entry and "spurious" not in findings.checked:
            cache.put(obligation, f"{json.dumps(findings.rules)}\n{findings.entry}")
        return findings

    def _recall(self, kept: str) -> Findings | None:
        """Whatever is wrong with it, time is left for the solver."""
        rules, _, entry = kept.partition("\n")
        self._on_stage("checking")
        with suppress(ValueError, RecursionError, WorkerFailed, WorkerTimedOut):
            counts = _counts(json.loads(rules))
            reply = self._ask_checker(entry, (monotonic() + self._deadline) / 2)
            if "proved" in reply or "satisfied" in reply:
                return Findings(reply, entry, {"unsat" if "proved" in reply else "sat"}, rules=counts)
        return None

    def _search(self, obligation: str, wants_proof: bool) -> Findings:
        findings = self._findings
        while not findings.checked:
            started_at = self._next_attempt
            try:
                entry = self._solve(obligation, wants_proof)
                if entry is None:
                    break
                self._verify(*entry)
            except WorkerTimedOut:
                findings.note("timeout")
            except WorkerFailed as problem:
                findings.note("error", f"the solver failed: {problem}")
            if self._next_attempt <= started_at or monotonic() >= self._deadline:
                break
        return findings

    def _solve(self, obligation: str, wants_proof: bool) -> tuple[str, str] | None:
        """The next candidate, with the answer that it is for."""
        findings, entry = self._findings, None
        request = {
            "task": "solve",
            "obligation": obligation,
            "seconds": self._deadline - monotonic(),
            "start": self._next_attempt,
            "is_unsat": "unsat" in findings.answers,
            "wants_proof": wants_proof,
        }
        for event in self._solver.stream(request, self._deadline):
            match event:
                case {"stage": str(stage)}:
                    self._on_stage(stage)
                    if isinstance(attempt := event.get("attempt"), int):
                        self._next_attempt = max(self._next_attempt, attempt + 1)
                case {"answer": str(answer)}:
                    findings.note(answer, event.get("reason"))
                    if isinstance(event.get("entry"), str):
                        entry = (answer, event["entry"])
                    if "holes" in event or entry:
                        findings.rules, findings.holes = (
                            _counts(event.get("rules")),
                            _counts(event.get("holes")),
                        )
        return entry

    def _verify(self, answer: str, entry: str) -> None:
        findings = self._findings
        self._on_stage("checking")
        try:
            reply = self._ask_checker(entry, self._deadline)
        except WorkerFailed as problem:
            findings.note(answer, f"the checker failed: {problem}")
            return
        if "rejected" in reply:
            findings.note(
                answer, reply["rejected"] if answer == "sat" else f"the checker rejected {reply['rejected']}"
            )
            findings.candidate = reply.get("candidate", findings.candidate)
        else:
            findings.checked, findings.entry = reply, entry


def _counts(data: object) -> dict[str, int]:
    """Counts by name, the largest first. Anything else that a solver sends is dropped."""
    pairs = (
        [(name, count) for name, count in data.items() if type(count) is int]
        if isinstance(data, dict)
        else []
    )
    return dict(sorted(pairs, key=lambda pair: -pair[1]))
