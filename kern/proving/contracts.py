"""Seeking evidence for each claim of one contract. Only the checker can conclude that one is T or F."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from time import monotonic
from typing import TYPE_CHECKING

from kern.checker.certificate import write_certificate
from kern.checking import protocol
from kern.checking.endorsement import endorsed
from kern.checking.protocol import (
    Accepted,
    Conclusion,
    Contract,
    Goal,
    Part,
    Refusal,
    Rejection,
    Stated,
    Verify,
)
from kern.codec import Reply, Request
from kern.project.errors import ContractError
from kern.project.sources import BundledSource, FileSource, Source, is_python, line_of
from kern.proving import wording
from kern.proving.pool import WorkerPair
from kern.proving.solve_loop import Findings, SolveLoop
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.process import WorkerFailed, WorkerTimedOut

if TYPE_CHECKING:
    from kern.project.cache import Cache

Progress = Callable[[str], None]
# Unless strict, the vacuity check gets this long, or three times what the proof took.
_VACUITY_SECONDS = 5.0
_MOST_DRAWN_CLAIMS = 3
_OUTDATED = "its certificate is from an earlier translator"
_PARTIAL = f"{_OUTDATED}, and taking for granted that no module left out of the bundle patches this one"
_OPEN = (Outcome.UNSUPPORTED, Outcome.UNKNOWN, Outcome.TIMEOUT, Outcome.ERRORED)
FAILING_CALL = "failing_call"  # A certificate's key for a call that only running the module shows to fail.
NO_MODEL = "its certificate does not show that the assumptions are consistent"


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
    pair: WorkerPair | None = None  # Workers to use in place of new ones, and to leave running.
    decorators: bool = False  # Whether icontract's and deal's are contracts.
    survey: bool = False  # Whether every function is a claim.
    searches: bool = False  # Whether the caller goes on to run the functions that are left open.

    @property
    def seconds_to_search(self) -> float:
        """The part of a function's time that the prover leaves for that."""
        return min(self.timeout / 10, 2.0) if self.searches else 0.0


def is_open(claim: Claim) -> bool:
    """Whether it is a Python function that a call may yet refute."""
    is_function = (claim.path or "").lower().endswith(".py") and claim.name != claim.path
    return is_function and claim.evidence[0].outcome in _OPEN


@dataclass
class Decided:
    claims: list[Claim] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    entries: list[dict[str, str]] = field(default_factory=list)  # For the certificate, by claim and part.
    # With entries kept: the contract as it was read, and the text of each file that it imports, by path.
    source: Source | None = None
    imported: dict[str, str] = field(default_factory=dict)
    is_outdated: bool = False  # Its certificate is from an earlier translator, so it was proved again.

    def certificate(self) -> str:
        return write_certificate(self.entries, self.source is not None and is_python(self.source))

    def add(self, part: "Decided") -> None:
        self.claims += part.claims
        self.warnings += part.warnings
        self.entries += part.entries
        self.imported |= part.imported


class ContractRun(ABC):
    def __init__(
        self,
        pair: WorkerPair,
        source: Source,
        options: Options,
        certificate: str | None = None,
        draws: bool = False,
    ) -> None:
        """With `draws`, the first few small proofs come with their steps, for a picture."""
        self._pair, self._source, self._options = pair, source, options
        self._certificate, self._draws = certificate, draws
        self._contract = Contract()
        self.names: list[str] = []  # Of its claims.
        self._reading_seconds = 0.0
        self._turn_to(0, source.name)

    @abstractmethod
    def _prove(self) -> Evidence: ...

    @abstractmethod
    def _recheck(self) -> Evidence:
        """From the certificate."""

    def _turn_to(self, claim: int, name: str) -> None:
        self._claim, self._name, self._decided = claim, name, Decided()
        self._deadline = monotonic() + self._options.timeout - (0 if claim else self._reading_seconds)
        self._deadline -= self._options.seconds_to_search if is_python(self._source) else 0
        self._needs_waiver = self._options.allow_vacuous
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._conclusion = Conclusion(self._claim)
        self._stated: dict[Part, Stated | Refusal] = {}
        self._entries: dict[str, str] = {}
        self._accepted: list[Verify] = []
        self._accepted_by = self._pair.checker.process

    @cached_property
    def _lines(self) -> list[str]:
        return re.split(r"\r\n?|\n", self._source.text)

    def run(self, question: Request[Contract] | None = None) -> Decided:
        """Decides the source's claims, or else the question's. Raises `ContractError`."""
        decided = self.begin(question)
        for number in range(len(self.names)):
            decided.add(self.claim(number))
        return decided

    def _request(self) -> Request[Contract]:
        source, options, bundled = self._source, self._options, None
        path = source.name if isinstance(source, FileSource) else None
        if isinstance(source, BundledSource):
            path, bundled = source.place, dict(source.files) if is_python(source) else {}
        return protocol.Read(
            source.text,
            is_python(source),
            path,
            self._certificate,
            bundled,
            options.allow_vacuous,
            options.strict,
            options.decorators,
            options.survey,
        )

    def begin(self, question: Request[Contract] | None = None) -> Decided:
        """Reads the contract, and gives what that showed. Raises `ContractError`."""
        source, started, decided = self._source, monotonic(), self._decided
        decided.source = source if self._options.keeps_entries else None
        self._stage("reading")
        try:
            self._pair.checker.start()
            if self._certificate is None and not self._options.cache:  # With one, it may never be needed.
                self._pair.solver.start()  # It loads while the contract is read.
            self._contract = contract = self._pair.open(question or self._request(), self._deadline)
        except (WorkerFailed, WorkerTimedOut) as problem:
            return self._record(None, self._fault(problem, "the contract was not read"))
        decided.is_outdated = contract.is_outdated
        if contract.error:
            message, line, column = contract.error
            if not (contract.is_outdated and isinstance(source, BundledSource)):
                raise ContractError(message, source.name, line, column, line_of(source, line))
            # Nobody can mend a bundle's file, and the rest of the bundle is still good.
            why = f"{_OUTDATED}, and line {line} is now ill-formed: {message}"
            return self._record(line, wording.observed(Outcome.UNCHECKED, why, Owner.CONTRACT))
        decided.warnings += [f"{source.name}: {warning}" for warning in contract.warnings]
        taken: Counter[str] = Counter()
        for heading in contract.claims:
            name = f"{source.name}::{heading.name}" if heading.name else f"{source.name}:{heading.line}"
            taken[name] += 1
            self.names.append(name + (f"#{taken[name]}" if taken[name] > 1 else ""))
        self._reading_seconds = monotonic() - started
        return decided

    def claim(self, number: int) -> Decided:
        self._turn_to(number, self.names[number])
        heading = self._contract.claims[number]
        try:
            worded = self._evidence()
        except (WorkerFailed, WorkerTimedOut) as problem:
            worded = self._fault(problem, "no answer")
        evidence = endorsed(worded, number, self._conclusion, self._options.trust_solver)
        if evidence.outcome in (Outcome.REFUTED, Outcome.VACUOUS, Outcome.UNSUPPORTED):
            evidence = wording.with_excerpt(evidence, self._lines, heading)
        return self._record(heading.line, evidence, *wording.contradicted_status(heading, evidence))

    def _evidence(self) -> Evidence:
        if reason := self._contract.claims[self._claim].unsupported:
            return wording.observed(Outcome.UNSUPPORTED, reason)
        if self._certificate is not None and not self._contract.is_outdated:
            return self._recheck()
        evidence = self._prove()
        if self._contract.is_outdated:
            why = _PARTIAL if self._contract.is_partial and evidence.verdict else _OUTDATED
            return wording.proved_again(evidence, why)
        if self._options.keeps_entries and self._needs_waiver and evidence.outcome is Outcome.PROVED:
            self._deadline = monotonic() + self._options.timeout
            self._entries[protocol.WAIVED] = f'"{self._ask(protocol.DigestAssumptions(self._claim))}"'
        return evidence

    def _stage(self, stage: str) -> None:
        if self._options.progress:
            self._options.progress(f"{self._name}: {stage}")

    def _fault(self, problem: Exception, what: str) -> Evidence:
        if isinstance(problem, WorkerTimedOut):
            return wording.timed_out(self._options.timeout, what)
        return wording.observed(Outcome.ERRORED, f"the checker failed: {problem}")

    def _record(self, line: int | None, *evidence: Evidence) -> Decided:
        path = self._source.name
        placed = tuple(replace(each, origin=path, part=self._name) for each in evidence)
        self._decided.claims.append(Claim(name=self._name, path=path, line=line, evidence=placed))
        is_measured = evidence[0].outcome in (Outcome.PROVED, Outcome.REFUTED)
        self._decided.entries.append(self._entries if is_measured and self._options.keeps_entries else {})
        return self._decided

    def _ask(self, request: Request[Reply]) -> Reply:
        return self._pair.ask(request, self._deadline)

    def _state(self, part: Part) -> Stated | Refusal:
        if part not in self._stated:
            self._stated[part] = self._ask(protocol.State(self._claim, part))
        return self._stated[part]

    def _verify(
        self, part: Part, entry: str | None, deadline: float, is_brief: bool = False
    ) -> Accepted | Rejection:
        if self._pair.checker.process is not self._accepted_by:  # It was killed, and a new one knows nothing.
            for earlier in self._accepted:
                self._pair.ask(earlier, deadline)
        draws = self._draws and self._claim < _MOST_DRAWN_CLAIMS and part is Goal.ANSWER
        reply = self._pair.ask(request := Verify(self._claim, part, entry, draws, is_brief), deadline)
        self._accepted_by = self._pair.checker.process
        if isinstance(reply, Accepted):
            self._conclusion = reply.conclusion
            if isinstance(reply.finding, protocol.Proof | protocol.Satisfied):
                self._accepted.append(request)
        return reply

    def _look_up(self, part: Part) -> Findings:
        """What the certificate holds for this part."""
        reply = self._verify(part, None, self._deadline)
        return Findings(reply.finding) if isinstance(reply, Accepted) else Findings(rejection=reply.reason)

    def _solve(self, part: Part, wants_proof: bool = True, patience: int | None = None) -> Findings:
        if isinstance(stated := self._state(part), Refusal):
            return Findings()
        on_stage = self._stage if wants_proof else lambda _: None
        verify = partial(self._verify, part, is_brief=bool(patience))
        loop = SolveLoop(self._pair.solver, verify, self._deadline, on_stage, patience)
        return loop.run(stated.obligation, wants_proof, self._options.cache)

    def _keep(self, part: Part, findings: Findings) -> Findings:
        """For the certificate."""
        if findings.entry and not isinstance(findings.finding, protocol.Suspect):
            self._entries[protocol.certificate_key(part)] = findings.entry
        return findings

    def _undecided(self, findings: Findings) -> Evidence:
        return wording.undecided(findings, self._options.timeout, self._options.trust_solver)

    def _limit_to_vacuity_budget(self) -> None:
        if not self._options.strict:
            spent = self._options.timeout - (self._deadline - monotonic())
            self._deadline = min(self._deadline, monotonic() + max(_VACUITY_SECONDS, 3 * spent))

    def _warn_of_vacuity(self, why: str) -> Evidence | None:
        """Evidence that takes the proof's place, if a warning is not enough."""
        self._needs_waiver = True
        message = f"proved, but the assumptions were not shown to be consistent ({why})"
        if self._options.strict:
            return wording.observed(Outcome.UNKNOWN, message)
        self._decided.warnings.append(f"{self._name}: {message}; --strict makes this N")
        return None
