"""Deciding each check-sat of one contract, with a solver or from a stored certificate."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from hashlib import sha256
from time import monotonic
from typing import TYPE_CHECKING

from kern.checker.certificate import FIRST_TRANSLATOR, TRANSLATOR, write_certificate
from kern.project.errors import ContractError
from kern.project.sources import SealedSource, Source, is_python
from kern.proving import wording
from kern.proving.pool import WorkerPair
from kern.proving.solve_loop import Findings, SolveLoop
from kern.python.files import PARTIAL
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.process import Message, WorkerFailed, WorkerTimedOut

if TYPE_CHECKING:
    from kern.project.cache import Cache

Progress = Callable[[str], None]
# Unless strict, the vacuity check gets this long, or three times what the proof took.
_VACUITY_SECONDS = 5.0
_CLASH_SECONDS = 2.0
_MOST_DRAWN_CLAIMS = 3
_OUTDATED = "its certificate is from an earlier translator"
_PARTIAL = f"{_OUTDATED}, and taking for granted that no module left out of the bundle patches this one"
_NO_MODEL = "its certificate does not show that the assumptions are consistent"


class _ModelMissing(Exception):
    """A stored proof holds, but may be vacuous."""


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


class ContractRun:
    def __init__(
        self,
        pair: WorkerPair,
        source: Source,
        options: Options,
        certificate: str | None = None,
        draws: bool = False,
    ) -> None:
        """With `draws`, the first few small proofs come with their steps, for a picture."""
        self._pair = pair
        self._source = source
        self._options = options
        self._certificate = certificate
        self._draws = draws
        self._is_checking = certificate is not None  # Even while a claim is proved again.
        self._is_outdated = False
        self._script: Message = {}
        self._claim_names: list[str] = []
        self._reading_seconds = 0.0
        # Of the claim in hand.
        self._decided = Decided()
        self._name = source.name
        self._query = 0
        self._deadline = 0.0
        self._entry: dict[str, str] = {}
        self._lacks_model = False

    @cached_property
    def _lines(self) -> list[str]:
        return re.split(r"\r\n?|\n", self._source.text)

    @cached_property
    def _outline(self) -> Message:
        request = {"task": "outline", "certificate": self._certificate}
        return self._pair.checker.ask(request, monotonic() + self._options.timeout)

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
            self._pair.checker.start()
            if self._certificate is not None and is_python(self._source):
                decided.is_outdated = self._drop_outdated_certificate()
            if self._certificate is None and not self._options.cache:  # With one, it may never be needed.
                self._pair.solver.start()  # It loads while the contract is read.
            self._script = self._pair.open(self._source, self._certificate, started + self._options.timeout)
        except (WorkerFailed, WorkerTimedOut) as problem:
            self._record(None, [self._fault(problem, "the contract was not read")])
            return decided, 0
        except ContractError as problem:
            if not (self._is_outdated and isinstance(self._source, SealedSource)):
                raise
            # Nobody can mend a sealed file, and the rest of its bundle is still good.
            why = f"{_OUTDATED}, and line {problem.line} is now ill-formed: {problem.message}"
            self._record(problem.line, [wording.observed(Outcome.UNCHECKED, why, Owner.CONTRACT)])
            return decided, 0
        decided.warnings += [f"{path}: {warning}" for warning in self._script["warnings"]]
        taken: Counter[str] = Counter()
        for query in self._script["queries"]:
            name = f"{path}::{query['name']}" if "name" in query else f"{path}:{query['line']}"
            taken[name] += 1
            self._claim_names.append(name + (f"#{taken[name]}" if taken[name] > 1 else ""))
        self._reading_seconds = monotonic() - started
        return decided, len(self._claim_names)

    def _drop_outdated_certificate(self) -> bool:
        translator = self._outline["translator"]
        if translator < TRANSLATOR:
            self._certificate, self._is_outdated = None, True
        if translator == FIRST_TRANSLATOR and isinstance(self._source, SealedSource):
            self._source = replace(self._source, files={**self._source.files, str(PARTIAL): ""})
        return self._is_outdated

    def claim(self, number: int) -> Decided:
        self._query, self._name, self._entry, self._decided = number, self._claim_names[number], {}, Decided()
        self._deadline = monotonic() + self._options.timeout - self._reading_seconds * (number == 0)
        query = self._script["queries"][number]
        try:
            evidence = self._evidence()
        except (WorkerFailed, WorkerTimedOut) as problem:
            evidence = self._fault(problem, "no answer")
        if evidence.outcome in (Outcome.REFUTED, Outcome.VACUOUS, Outcome.UNSUPPORTED):
            evidence = wording.with_excerpt(evidence, self._lines, query)
        self._record(query["line"], [evidence, *wording.contradicted_status(query.get("status"), evidence)])
        return self._decided

    def _evidence(self) -> Evidence:
        if reason := self._script["queries"][self._query].get("unsupported"):
            return wording.observed(Outcome.UNSUPPORTED, reason)
        if self._is_outdated:
            evidence = self._prove()
            is_partial = isinstance(self._source, SealedSource) and str(PARTIAL) in self._source.files
            return wording.proved_again(evidence, _PARTIAL if is_partial and evidence.verdict else _OUTDATED)
        if self._certificate is not None:
            try:
                return self._recheck(self._script.get("rejected"))
            except _ModelMissing:
                return wording.proved_again(self._prove_without_certificate(), _NO_MODEL)
        self._lacks_model = self._options.allow_vacuous
        evidence = self._prove()
        if self._options.keeps_entries and self._lacks_model and evidence.outcome is Outcome.PROVED:
            from kern.checking.entries import WAIVED  # The checker's modules are slow to import.

            self._entry[WAIVED] = f'"{self._digest_of_assumptions()}"'
        return evidence

    def _prove_without_certificate(self) -> Evidence:
        certificate, self._certificate = self._certificate, None
        self._deadline = monotonic() + self._options.timeout
        try:
            return self._prove()
        finally:
            self._certificate = certificate

    def _digest_of_assumptions(self) -> str:
        """A function's assumptions are in no obligation of their own that covers `ensures` too."""
        part = "answer" if is_python(self._source) else "assumptions"
        deadline = monotonic() + self._options.timeout
        asked = self._pair.ask_checker(deadline, task="obligation", query=self._query, part=part)
        return sha256(asked["obligation"].encode()).hexdigest()

    def _is_waived(self) -> bool:
        """Whether the stored proof passed without a model for exactly the assumptions that there are now."""
        waived = self._outline["claims"][self._query]["waived"]
        return bool(waived) and waived == self._digest_of_assumptions()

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
        return self._pair.ask_checker(self._deadline, task=task, query=self._query, part=part, **rest)

    def _verify(self, part: str, entry: str | None = None, deadline: float | None = None) -> Message:
        """The checker's word on `entry`, or with None on the certificate's."""
        draws = self._draws and self._query < _MOST_DRAWN_CLAIMS and part == "answer"
        request = {"query": self._query, "part": part, "entry": entry, "draws": draws}
        return self._pair.ask_checker(deadline or self._deadline, task="verify", **request)

    def _inquire(self, part: str, obligation: str, wants_proof: bool) -> Findings:
        on_stage = self._stage if wants_proof else lambda _: None
        inquiry = SolveLoop(self._pair.solver, partial(self._verify, part), self._deadline, on_stage)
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
            self._lacks_model = True
            return None
        found = self._search_for_model()
        return self._undecided_vacuity(wording.why_undecided(found)) if isinstance(found, Findings) else found

    def _search_for_model(self) -> Evidence | Findings | None:
        """None if the assumptions have a model, evidence if they clash, and else what the search found."""
        self._stage("checking for vacuity")
        self._limit_to_vacuity_budget()
        try:
            asked = self._ask("obligation", "assumptions")
        except WorkerTimedOut:
            return Findings()
        findings = self._inquire("assumptions", asked["obligation"], False)
        if "satisfied" in findings.checked and findings.entry:
            self._entry["assumptions"] = findings.entry
            return None
        if "unsat" in findings.answers:
            return wording.vacuous(self._clashing(asked), asked["goal_lines"])
        return findings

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
            [reply] = self._pair.solver.stream(request, min(self._deadline, monotonic() + _CLASH_SECONDS))
            return [lines[place] for place in reply["clashing"]]
        return lines

    def _undecided_vacuity(self, why: str) -> Evidence | None:
        if self._certificate is not None and not self._is_waived():
            raise _ModelMissing
        self._lacks_model = True
        return self._warn_of_vacuity(why)

    def _warn_of_vacuity(self, why: str) -> Evidence | None:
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
        return self._vacuity_without_stored_model(checked) or evidence

    def _vacuity_without_stored_model(self, checked: Message) -> Evidence | None:
        """A proof stays good when an assumption is added, so it cannot show that none clashes."""
        is_sealed, is_waived = isinstance(self._source, SealedSource), self._is_waived()
        # No bundle is made with --allow-vacuous.
        if (is_sealed or not is_waived) and (settled := self._goal_unused(checked)):
            return settled
        if is_waived:
            unused = "" if checked["uses_goal"] else "the proof never uses the goal, and "
            return self._warn_of_vacuity(f"{unused}the certificate has no model of them")
        found = self._search_for_model()
        if not isinstance(found, Findings):
            return found
        stored, why = self._outline["claims"][self._query], wording.why_undecided(found)
        # With neither, the assumptions may never have had a model found, and `prove` only warns of that.
        if not (stored["has_model"] or stored["waived"]) and (is_sealed or "error" not in found.answers):
            return self._warn_of_vacuity(why)
        message = f"the proof holds, but {_NO_MODEL}, and no model of them was found ({why})"
        return wording.observed(Outcome.UNCHECKED, f"{message}; prove it again, or give --allow-vacuous")
