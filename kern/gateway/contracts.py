"""Deciding each check-sat of one contract, with a solver or from a stored certificate."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from time import monotonic
from typing import TYPE_CHECKING

from kern.gateway import wording
from kern.gateway.desk import Desk
from kern.gateway.inquiry import Findings, Inquiry
from kern.gateway.sources import Source
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome
from kern.workers.process import Message, WorkerFailed, WorkerTimedOut

if TYPE_CHECKING:
    from kern.project.cache import Cache

Progress = Callable[[str], None]
# Unless strict, the vacuity check gets this long, or three times what the proof took.
_VACUITY_SECONDS = 5.0
_CLASH_SECONDS = 2.0
_MOST_DRAWN_CLAIMS = 3


@dataclass(frozen=True)
class Options:
    timeout: float
    allow_vacuous: bool = False
    strict: bool = False
    trust_solver: bool = False
    keeps_entries: bool = False
    progress: Progress | None = None
    cache: "Cache | None" = None
    scheduler: str | None = None  # The address of a dask scheduler, whose workers do the searching.
    needs_goal_used: bool = False  # Of stored proofs. A certificate may come from --allow-vacuous.


@dataclass
class Decided:
    claims: list[Claim] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    entries: list[dict[str, str]] = field(default_factory=list)  # For the certificate, by claim and part.
    # With entries kept: the contract as it was read, and the text of each file that it imports, by path.
    source: Source | None = None
    imported: dict[str, str] = field(default_factory=dict)

    def add(self, part: "Decided") -> None:
        self.claims += part.claims
        self.warnings += part.warnings
        self.entries += part.entries
        self.imported |= part.imported


class ContractRun:
    def __init__(
        self,
        desk: Desk,
        source: Source,
        options: Options,
        certificate: str | None = None,
        draws: bool = False,
    ) -> None:
        """With `draws`, the first few small proofs come with their steps, for a picture."""
        self._desk = desk
        self._source = source
        self._options = options
        self._certificate = certificate
        self._draws = draws
        self._script: Message = {}
        self._claim_names: list[str] = []
        self._reading_seconds = 0.0
        # Of the claim in hand.
        self._decided = Decided()
        self._name = source.name
        self._query = 0
        self._deadline = 0.0
        self._entry: dict[str, str] = {}

    @cached_property
    def _lines(self) -> list[str]:
        return self._source.text.split("\n")

    def run(self) -> Decided:
        """Raises `ContractError`."""
        decided, count = self.begin()
        for number in range(count):
            decided.add(self.claim(number))
        return decided

    def begin(self) -> tuple[Decided, int]:
        """Reads the contract: what that showed, and how many claims there are. Raises `ContractError`."""
        path, started, decided = self._source.name, monotonic(), self._decided
        decided.source = self._source if self._options.keeps_entries else None
        self._stage("reading")
        try:
            self._desk.judge.start()
            if self._certificate is None and not self._options.cache:  # With one, it may never be needed.
                self._desk.solver.start()  # It loads while the contract is read.
            self._script = self._desk.open(self._source, self._certificate, started + self._options.timeout)
        except (WorkerFailed, WorkerTimedOut) as problem:
            self._record(None, [self._fault(problem, "the contract was not read")])
            return decided, 0
        decided.warnings += [f"{path}: {warning}" for warning in self._script["warnings"]]
        taken: Counter[str] = Counter()
        for query in self._script["queries"]:
            name = f"{path}::{query['name']}" if "name" in query else f"{path}:{query['line']}"
            taken[name] += 1
            self._claim_names.append(name + (f"#{taken[name]}" if taken[name] > 1 else ""))
        self._reading_seconds = monotonic() - started
        return decided, len(self._claim_names)

    def claim(self, number: int) -> Decided:
        self._query, self._name, self._entry, self._decided = number, self._claim_names[number], {}, Decided()
        self._deadline = monotonic() + self._options.timeout - self._reading_seconds * (number == 0)
        query = self._script["queries"][number]
        try:
            is_stored = self._certificate is not None
            evidence = self._recheck(self._script.get("rejected")) if is_stored else self._prove()
        except (WorkerFailed, WorkerTimedOut) as problem:
            evidence = self._fault(problem, "no answer")
        if evidence.outcome in (Outcome.REFUTED, Outcome.VACUOUS, Outcome.UNSUPPORTED):
            evidence = wording.with_excerpt(evidence, self._lines, query)
        self._record(query["line"], [evidence, *wording.contradicted_status(query.get("status"), evidence)])
        return self._decided

    def _stage(self, stage: str) -> None:
        if self._options.progress:
            self._options.progress(f"{self._name}: {stage}")

    def _fault(self, problem: Exception, what: str) -> Evidence:
        if isinstance(problem, WorkerTimedOut):
            return wording.timed_out(self._options.timeout, what)
        return wording.observed(Outcome.ERRORED, f"the checker failed: {problem}")

    def _record(self, line: int | None, evidence: list[Evidence]) -> None:
        path = self._source.name
        placed = tuple(replace(each, origin=path, part=self._name) for each in evidence)
        self._decided.claims.append(Claim(name=self._name, path=path, line=line, evidence=placed))
        is_measured = evidence[0].outcome in (Outcome.PROVED, Outcome.REFUTED)
        self._decided.entries.append(self._entry if is_measured and self._options.keeps_entries else {})

    def _ask(self, task: str, part: str, **rest: object) -> Message:
        return self._desk.ask_judge(self._deadline, task=task, query=self._query, part=part, **rest)

    def _verify(self, part: str, entry: str | None = None, deadline: float | None = None) -> Message:
        """The checker's word on `entry`, or with None on the certificate's."""
        draws = self._draws and self._query < _MOST_DRAWN_CLAIMS and part == "answer"
        request = {"query": self._query, "part": part, "entry": entry, "draws": draws}
        return self._desk.ask_judge(deadline or self._deadline, task="verify", **request)

    def _inquire(self, part: str, obligation: str, wants_proof: bool) -> Findings:
        on_stage = self._stage if wants_proof else lambda _: None
        inquiry = Inquiry(self._desk.solver, partial(self._verify, part), self._deadline, on_stage)
        return inquiry.run(obligation, wants_proof, self._options.cache)

    def _prove(self) -> Evidence:
        options = self._options
        self._stage("preparing")
        findings = self._inquire("answer", self._ask("obligation", "answer")["obligation"], True)
        if findings.entry:
            self._entry["answer"] = findings.entry
        if "satisfied" in findings.checked:
            return wording.refuted(findings.checked["satisfied"], self._lines)
        if "proved" in findings.checked:
            evidence = wording.proved(findings.checked["proved"], findings.rules)
        else:
            evidence = wording.undecided(findings, options.timeout, options.trust_solver)
        if options.allow_vacuous or evidence.outcome is not Outcome.PROVED:
            return evidence
        return self._vacuity(findings.checked) or evidence

    def _vacuity(self, checked: Message) -> Evidence | None:
        """Evidence that takes the proof's place, if its assumptions are not shown to have a model."""
        if settled := self._goal_unused(checked):
            return settled
        if checked.get("assumes") is False:
            return None
        self._stage("checking for vacuity")
        self._limit_to_vacuity_budget()
        try:
            asked = self._ask("obligation", "assumptions")
        except WorkerTimedOut:
            return self._undecided_vacuity("time ran out")
        findings = self._inquire("assumptions", asked["obligation"], False)
        if "satisfied" in findings.checked and findings.entry:
            self._entry["assumptions"] = findings.entry
            return None
        if "unsat" in findings.answers:
            return wording.vacuous(self._clashing(asked), asked["goal_lines"])
        return self._undecided_vacuity(wording.why_undecided(findings))

    def _limit_to_vacuity_budget(self) -> None:
        if not self._options.strict:
            spent = self._options.timeout - (self._deadline - monotonic())
            self._deadline = min(self._deadline, monotonic() + max(_VACUITY_SECONDS, 3 * spent))

    def _goal_unused(self, checked: Message) -> Evidence | None:
        """A proof that never uses the goal shows that its premises clash."""
        if not checked or checked["uses_goal"]:
            return None
        return wording.vacuous(checked["proved"]["premise_lines"], checked["goal_lines"])

    def _clashing(self, asked: Message) -> list[int]:
        lines: list[int] = asked["lines"]
        request = {"task": "clash", "obligation": asked["obligation"], "seconds": _CLASH_SECONDS / 2}
        with suppress(WorkerFailed, WorkerTimedOut, LookupError, TypeError, ValueError):
            [reply] = self._desk.solver.stream(request, min(self._deadline, monotonic() + _CLASH_SECONDS))
            return [lines[place] for place in reply["clashing"]]
        return lines

    def _undecided_vacuity(self, why: str) -> Evidence | None:
        message = f"proved, but the assumptions were not shown to be consistent ({why})"
        if self._options.strict:
            return wording.observed(Outcome.UNKNOWN, message)
        self._decided.warnings.append(f"{self._name}: {message}; --strict makes this N")
        return None

    def _recheck(self, refusal: str | None) -> Evidence:
        self._stage("checking")
        checked: Message = {"rejected": refusal} if refusal else self._verify("answer")
        if "rejected" in checked:
            return wording.rejected(checked["rejected"])
        if "satisfied" in checked:
            return wording.refuted(checked["satisfied"], self._lines)
        evidence = wording.proved(checked["proved"], {})
        if self._options.allow_vacuous or not checked["assumes"]:
            return evidence
        if "satisfied" in self._verify("assumptions"):
            return evidence
        if self._options.needs_goal_used and (settled := self._goal_unused(checked)):
            return settled
        unused = "the proof never uses the goal, and " * (not checked["uses_goal"])
        return self._undecided_vacuity(f"{unused}the certificate has no model of them") or evidence
