"""One question put to the solver, with each candidate answer put to the checker."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING

from kern.checking.protocol import Accepted, Finding, Proof, Rejection, Suspect
from kern.codec import Malformed, decode, encode
from kern.workers.process import Service, WorkerFailed, WorkerTimedOut
from kern.workers.solving import Answer, Result, Solve, Stage

if TYPE_CHECKING:
    from kern.project.cache import Cache


@dataclass
class Findings:
    """Only `finding` is evidence. The rest is what the solver said, kept to explain an N."""

    finding: Finding | None = None  # What the checker made of the candidate that it accepted.
    entry: str | None = None  # That candidate.
    answers: set[Answer] = field(default_factory=set)
    reasons: dict[Answer, str] = field(default_factory=dict)
    rules: dict[str, int] = field(default_factory=dict)
    holes: dict[str, int] = field(default_factory=dict)
    candidate: dict[str, str] | None = None
    rejection: str | None = None  # Of a certificate's entry, where no solver was asked.

    def note(self, answer: Answer, reason: str | None = None) -> None:
        self.answers.add(answer)
        if reason:
            self.reasons[answer] = reason


class SolveLoop:
    def __init__(
        self,
        solver: Service,
        verify: Callable[[str, float], Accepted | Rejection],
        deadline: float,
        on_stage: Callable[[str], None],
        patience: int | None = None,
    ) -> None:
        """`verify` gives the checker's word on a candidate, by a deadline."""
        self._solver = solver
        self._ask_checker = verify
        self._deadline = deadline
        self._on_stage = on_stage
        self._patience = patience
        self._next_attempt = 0
        self._findings = Findings()

    def run(self, obligation: str, wants_proof: bool, cache: "Cache | None") -> Findings:
        if cache and (kept := cache.get(obligation)) and (recalled := self._recall(kept)):
            return recalled
        findings = self._search(obligation, wants_proof)
        if cache and findings.entry and not isinstance(findings.finding, Suspect):
            cache.put(obligation, f"{encode(findings.rules)}\n{findings.entry}")
        return findings

    def _recall(self, kept: str) -> Findings | None:
        """Checks a cached answer in at most half the time that is left, since it may be wrong."""
        rules, _, entry = kept.partition("\n")
        self._on_stage("checking")
        with suppress(Malformed, WorkerFailed, WorkerTimedOut):
            counts = decode(dict[str, int], rules)
            reply = self._ask_checker(entry, (monotonic() + self._deadline) / 2)
            if isinstance(reply, Accepted) and not isinstance(reply.finding, Suspect):
                answer = Answer.UNSAT if isinstance(reply.finding, Proof) else Answer.SAT
                return Findings(reply.finding, entry, {answer}, rules=counts)
        return None

    def _search(self, obligation: str, wants_proof: bool) -> Findings:
        findings = self._findings
        while not findings.finding:
            started_at = self._next_attempt
            try:
                if not (candidate := self._solve(obligation, wants_proof)):
                    break
                self._verify(*candidate)
            except WorkerTimedOut:
                findings.note(Answer.TIMEOUT)
            except WorkerFailed as problem:
                findings.note(Answer.ERROR, f"the solver failed: {problem}")
            if self._next_attempt <= started_at or monotonic() >= self._deadline:
                break
        return findings

    def _solve(self, obligation: str, wants_proof: bool) -> tuple[Answer, str] | None:
        """The next candidate, with the answer that it is for."""
        findings, candidate, seconds = self._findings, None, self._deadline - monotonic()
        is_unsat = Answer.UNSAT in findings.answers
        request = Solve(obligation, seconds, self._next_attempt, is_unsat, wants_proof, self._patience)
        for event in self._solver.stream(request, self._deadline):
            match event:
                case Stage(_, name, attempt):
                    self._on_stage(name)
                    if attempt is not None:
                        self._next_attempt = max(self._next_attempt, attempt + 1)
                case Result(answer, reason, entry, rules, holes):
                    findings.note(answer, reason)
                    candidate = candidate if entry is None else (answer, entry)
                    if holes is not None or candidate:
                        findings.rules, findings.holes = _largest_first(rules), _largest_first(holes)
        return candidate

    def _verify(self, answer: Answer, entry: str) -> None:
        findings = self._findings
        self._on_stage("checking")
        try:
            reply = self._ask_checker(entry, self._deadline)
        except WorkerFailed as problem:
            findings.note(answer, f"the checker failed: {problem}")
            return
        if isinstance(reply, Accepted):
            findings.finding, findings.entry = reply.finding, entry
            return
        findings.note(
            answer, reply.reason if answer is Answer.SAT else f"the checker rejected {reply.reason}"
        )
        if reply.candidate is not None:
            findings.candidate = reply.candidate


def _largest_first(counts: dict[str, int] | None) -> dict[str, int]:
    return dict(Counter(counts).most_common())
