"""Seeking evidence for each check-sat of one SMT-LIB script."""

from collections.abc import Sequence
from contextlib import suppress
from time import monotonic

from kern.checking.protocol import Counterexample, Goal, Invariant, Proof, Satisfied, Stated
from kern.project.sources import BundledSource
from kern.proving import wording
from kern.proving.contracts import NO_MODEL, ContractRun
from kern.proving.solve_loop import Findings
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.process import WorkerFailed, WorkerTimedOut
from kern.workers.solving import Answer, Clash

_CLASH_SECONDS = 2.0


class ScriptRun(ContractRun):
    def _prove(self) -> Evidence:
        self._stage("preparing")
        return self._decide(self._keep(Goal.ANSWER, self._solve(Goal.ANSWER)))

    def _recheck(self) -> Evidence:
        self._stage("checking")
        return self._decide(self._look_up(Goal.ANSWER))

    def _decide(self, findings: Findings) -> Evidence:
        if self._contract.claims[self._claim].is_horn:
            return self._decide_horn(findings)
        if isinstance(findings.finding, Counterexample):
            return wording.refuted(findings.finding, self._lines)
        proof = findings.finding if isinstance(findings.finding, Proof) else None
        evidence = wording.proved(proof, findings.rules) if proof else self._undecided(findings)
        if evidence.outcome is not Outcome.PROVED or self._options.allow_vacuous:
            return evidence
        return (self._vacuity(proof) if proof else self._search_for_model()) or evidence

    def _decide_horn(self, findings: Findings) -> Evidence:
        found, self._needs_waiver = findings.finding, False
        if isinstance(found, Counterexample):
            return wording.unsafe(found, self._lines)
        if not isinstance(found, Invariant):
            return wording.horn_undecided(findings, self._options.timeout)
        if found.idleness and not self._options.allow_vacuous:
            return wording.observed(Outcome.VACUOUS, found.idleness, Owner.CONTRACT)
        return wording.safe(found)

    def _vacuity(self, proof: Proof) -> Evidence | None:
        """Evidence that takes the proof's place, if its assumptions are not shown to have a model."""
        if not proof.assumes:
            self._needs_waiver = True
            return None
        if self._certificate is not None and isinstance(self._look_up(Goal.ASSUMPTIONS).finding, Satisfied):
            return None
        if self._conclusion.outcome is Outcome.VACUOUS:
            return wording.vacuous(proof.premise_lines or (), proof.goal_lines)
        if self._conclusion.is_waived:
            unused = "" if proof.uses_goal else "the proof never uses the goal, and "
            return self._warn_of_vacuity(f"{unused}the certificate has no model of them")
        return self._search_for_model()

    def _search_for_model(self) -> Evidence | None:
        self._stage("checking for vacuity")
        self._limit_to_vacuity_budget()
        findings = Findings()
        with suppress(WorkerTimedOut):
            findings = self._keep(Goal.ASSUMPTIONS, self._solve(Goal.ASSUMPTIONS, False))
        if isinstance(findings.finding, Satisfied):
            return None
        if Answer.UNSAT in findings.answers and isinstance(stated := self._state(Goal.ASSUMPTIONS), Stated):
            return wording.vacuous(self._clashing(stated), stated.goal_lines)
        why = wording.why_undecided(findings)
        is_lone_certificate = self._certificate is not None and not isinstance(self._source, BundledSource)
        if self._conclusion.outcome is Outcome.UNCHECKED or (
            is_lone_certificate and Answer.ERROR in findings.answers
        ):
            message = f"the proof holds, but {NO_MODEL}, and no model of them was found ({why})"
            return wording.observed(Outcome.UNCHECKED, f"{message}; prove it again, or give --allow-vacuous")
        return self._warn_of_vacuity(why)

    def _clashing(self, assumed: Stated) -> Sequence[int]:
        request = Clash(assumed.obligation, _CLASH_SECONDS / 2)
        with suppress(WorkerFailed, WorkerTimedOut, IndexError, ValueError):
            [places] = self._pair.solver.stream(request, min(self._deadline, monotonic() + _CLASH_SECONDS))
            return [assumed.lines[place] for place in places]
        return assumed.lines
