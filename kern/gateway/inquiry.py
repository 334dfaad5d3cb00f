"""One question put to the solver, with each candidate answer put to the checker."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from kern.gateway.desk import Desk
from kern.workers.process import Message, WorkerFailed, WorkerTimedOut

# Time past its own allowance, after which a stage that has not stopped by itself is killed.
_GRACE_SECONDS = 1.0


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


class Inquiry:
    def __init__(
        self,
        desk: Desk,
        query: int,
        part: str,
        wants_proof: bool,
        deadline: float,
        on_stage: Callable[[str], None],
    ) -> None:
        self._desk = desk
        self._subject = {"query": query, "part": part}
        self._wants_proof = wants_proof
        self._deadline = deadline
        self._on_stage = on_stage
        self._next_attempt = 0
        self.findings = Findings()

    def run(self, obligation: str) -> Findings:
        findings = self.findings
        while not findings.checked:
            started_at = self._next_attempt
            try:
                entry = self._solve(obligation)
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

    def _solve(self, obligation: str) -> tuple[str, str] | None:
        """The next candidate, with the answer that it is for."""
        solver, findings, entry = self._desk.solver, self.findings, None
        request = {
            "task": "solve",
            "obligation": obligation,
            "seconds": self._deadline - monotonic(),
            "start": self._next_attempt,
            "is_unsat": "unsat" in findings.answers,
            "wants_proof": self._wants_proof,
        }
        for event in solver.stream(request, self._deadline):
            match event:
                case {"stage": str(stage), "seconds": int(seconds) | float(seconds)}:
                    self._on_stage(stage)
                    solver.deadline = min(self._deadline, monotonic() + seconds + _GRACE_SECONDS)
                    if isinstance(attempt := event.get("attempt"), int):
                        self._next_attempt = max(self._next_attempt, attempt + 1)
                case {"answer": str(answer)}:
                    findings.note(answer, event.get("reason"))
                    if isinstance(event.get("entry"), str):
                        entry = (answer, event["entry"])
                        solver.deadline = self._deadline
                    if "holes" in event or entry:
                        findings.rules, findings.holes = (
                            _counts(event.get("rules")),
                            _counts(event.get("holes")),
                        )
        return entry

    def _verify(self, answer: str, entry: str) -> None:
        findings = self.findings
        self._on_stage("checking")
        try:
            reply = self._desk.ask_judge(self._deadline, task="verify", entry=entry, **self._subject)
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
