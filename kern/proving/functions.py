"""Seeking evidence for each contracted function of one Python file."""

import json
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from kern.checking import protocol
from kern.checking.protocol import (
    FailingCall,
    Function,
    Goal,
    LoopEnds,
    Part,
    Proof,
    Refusal,
    Satisfied,
    Suspect,
)
from kern.checking.questions import Models
from kern.inference.variants import search_variant
from kern.project.sources import FileSource
from kern.proving import function_wording, wording
from kern.proving.arguments import models
from kern.proving.contracts import NO_MODEL, ContractRun
from kern.proving.function_wording import may_not_end, together
from kern.proving.solve_loop import Findings
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.process import WorkerFailed, WorkerTimedOut
from kern.workers.solving import Answer

# Rounds of each loop, and lengths of each list, within which to look for a real counterexample.
_UNROLLINGS = (3, 12)
_SECONDS_FOR_A_WARNING = _SECONDS_FOR_CANDIDATES = 2.0
# Of the time that is left. One hard guess must not keep the others from being tried.
_SHARE_OF_A_GUESS = 0.4


class _ModelMissing(Exception):
    """A stored proof holds, but may be vacuous."""


class FunctionRun(ContractRun):
    def _prove(self) -> Evidence:
        return self._decide(is_stored=False)

    def _recheck(self) -> Evidence:
        try:
            return self._decide(is_stored=True)
        except _ModelMissing:
            self._turn_to(self._claim, self._name)
            return wording.proved_again(self._prove(), NO_MODEL)

    def _find(self, part: Part, wants_proof: bool) -> Findings:
        return self._look_up(part) if self._is_stored else self._keep(part, self._solve(part, wants_proof))

    def _decide(self, is_stored: bool) -> Evidence:
        self._is_stored, function = is_stored, self._ask(protocol.Describe(self._claim))
        if self._options.keeps_entries:
            self._decided.imported = self._ask(protocol.ListImported())
        if isinstance(function, Refusal):
            return self._with_candidates(function_wording.unsupported(function, self._lines))
        # F comes before N, so faults are looked for before anything that the contract leaves unsaid.
        evidence = self._settle(function.proofs[0], function)
        for goal in function.proofs[1:]:
            if evidence.outcome is Outcome.PROVED:
                evidence = together(evidence, self._settle(goal, function))
        if evidence.outcome is Outcome.PROVED:
            evidence = self._with_termination(evidence)
        if evidence.outcome is not Outcome.PROVED:
            return evidence
        self._limit_to_vacuity_budget()
        if not self._options.allow_vacuous and (doubt := self._vacuity(function)):
            return doubt
        if self._certificate is None and Goal.WRONG_RESULT in function.models and function.constants:
            self._warn_of_a_constant(function.constants)
        assumptions = {"assumptions": list(function.assumptions)} if function.assumptions else {}
        return replace(evidence, details={**evidence.details, **assumptions})

    def _with_candidates(self, evidence: Evidence) -> Evidence:
        """Calls that fail in what could be read, for the search to try first."""
        options, source = self._options, self._source
        if not options.searches or options.survey or not isinstance(source, FileSource):
            return evidence
        question = Models(source.name, self._contract.claims[self._claim].line, should_fail=True)
        found = models(self._pair, question, min(_SECONDS_FOR_CANDIDATES, self._deadline - monotonic()))
        return replace(evidence, details={**evidence.details, "candidates": found}) if found else evidence

    def _settle(self, part: Goal | protocol.Case, function: Function) -> Evidence:
        """Proves it, or finds a call that breaks it."""
        findings, goal = self._find(part, True), part if isinstance(part, Goal) else Goal.ANSWER
        if isinstance(found := findings.finding, Proof):
            return wording.proved(found, findings.rules)
        for rounds in (
            _UNROLLINGS if Answer.UNSAT not in findings.answers and monotonic() < self._deadline else ()
        ):
            if not isinstance(found, FailingCall):
                found = self._find(protocol.Unrolled(goal, rounds), False).finding
        if isinstance(found, FailingCall):
            return (
                function_wording.incomplete(found)
                if found.is_gap
                else function_wording.refuted(found, self._lines)
            )
        if isinstance(findings.finding, Suspect):
            word = function_wording.possibly_incomplete if goal is Goal.GAPS else function_wording.suspected
            return word(findings.finding, function)
        return self._undecided(findings)

    def _vacuity(self, function: Function) -> Evidence | None:
        undecided = None
        for goal in function.models:
            try:
                findings = self._find(goal, False)
                if Answer.UNSAT in findings.answers and not isinstance(findings.finding, Satisfied):
                    return wording.observed(Outcome.VACUOUS, self._why_vacuous(goal), Owner.CONTRACT)
            except WorkerTimedOut:
                findings = Findings()
            if not isinstance(findings.finding, Satisfied):
                undecided = wording.why_undecided(findings)
        if undecided and self._is_stored and not self._conclusion.is_waived:
            raise _ModelMissing
        return self._warn_of_vacuity(undecided) if undecided else None

    def _why_vacuous(self, goal: Goal) -> str:
        if goal is Goal.WRONG_RESULT:
            return "`ensures` holds of any result, so it says nothing about this function"
        if Answer.UNSAT in self._solve(Goal.CALLABLE, False).answers:
            return "no arguments meet `requires`, so any `ensures` would hold"
        return "the function never returns for arguments that meet `requires`, so any `ensures` would hold"

    def _warn_of_a_constant(self, constants: tuple[int, ...]) -> None:
        """Only a warning rests on this, so it is cached unchecked, and is in no certificate."""
        self._deadline, cache = min(self._deadline, monotonic() + _SECONDS_FOR_A_WARNING), self._options.cache
        with suppress(WorkerFailed, WorkerTimedOut):
            question = f"{constants} {self._state(Goal.WRONG_RESULT)}" if cache else ""
            found = cache.get(question) if cache else None
            if found not in ["none", *map(str, constants)]:
                found = self._first_that_would_do(constants)
                if cache and found:
                    cache.put(question, found)
            if found and found != "none":
                self._decided.warnings.append(f"{self._name}: `return {found}` would meet this contract too")

    def _first_that_would_do(self, constants: tuple[int, ...]) -> str | None:
        """The word "none" if none would, and None if the solver could not tell."""
        for constant in constants:
            answers = self._solve(protocol.WrongConstant(int(constant)), False).answers
            if answers == {Answer.UNSAT}:
                return str(constant)
            if Answer.SAT not in answers:
                return None
        return "none"

    def _with_termination(self, evidence: Evidence) -> Evidence:
        loops, chosen = self._ask(protocol.ListLoops(self._claim)), {}
        if isinstance(loops, Refusal):
            return function_wording.unsupported(loops, self._lines)
        if call := loops.undeclared_call:
            return may_not_end(f"it calls `{call}`, which may not return; add `# @kern:diverges` here too")
        for loop in loops.must_end:
            found = (loop.stored, self._look_up(loop.stored)) if self._is_stored else self._search(loop)
            if found is None:
                return may_not_end(function_wording.endless(loop, is_late=monotonic() >= self._deadline))
            guess, findings = found
            chosen[protocol.loop_key(guess.loop)] = protocol.certificate_key(guess)
            evidence = together(evidence, self._ended(self._keep(guess, findings), loop))
            if evidence.outcome is not Outcome.PROVED:
                return evidence
        if chosen:
            self._entries[protocol.VARIANTS] = json.dumps(chosen)
        remark = "it terminates" if loops.terminates else "it need not return"
        details = {**evidence.details, "terminates": loops.terminates}
        return replace(evidence, message=f"{evidence.message}; {remark}", details=details)

    def _ended(self, findings: Findings, loop: protocol.Loop) -> Evidence:
        if isinstance(findings.finding, Proof):
            return wording.proved(findings.finding, findings.rules)
        if Answer.UNSAT not in findings.answers:
            return wording.rejected(findings.rejection or "it does not prove termination")
        doubt = self._undecided(findings)
        return replace(doubt, message=f"that {function_wording.repetition(loop)} ends: {doubt.message}")

    def _search(self, loop: protocol.Loop) -> tuple[LoopEnds, Findings] | None:
        """Guesses that are proved, or else the first of which the solver says that they would do."""
        deadline, tried = self._deadline, dict[LoopEnds, Findings]()

        def solve(guess: LoopEnds) -> Proof | Satisfied | None:
            if (now := monotonic()) >= deadline:
                return None
            self._state(guess)
            self._deadline = min(deadline, now + max(1.0, _SHARE_OF_A_GUESS * (deadline - now)))
            tried[guess] = findings = self._solve(guess)
            self._deadline = deadline
            return findings.finding if isinstance(findings.finding, Proof | Satisfied) else Satisfied()

        if proved := search_variant(solve, loop):
            return proved, tried[proved]
        return next(((guess, each) for guess, each in tried.items() if each.answers == {Answer.UNSAT}), None)
