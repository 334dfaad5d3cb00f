"""Seeking evidence for each contracted function of one Python file."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from kern.checking import protocol
from kern.checking.protocol import (
    Accepted,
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
from kern.inference.protocol import Inferred
from kern.project.sources import FileSource
from kern.proving import function_wording, wording
from kern.proving.arguments import models
from kern.proving.contracts import NO_MODEL, ContractRun
from kern.proving.function_wording import may_not_end, together
from kern.proving.hints import HintSource
from kern.proving.solve_loop import Findings
from kern.python.hints import Hint
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.process import WorkerFailed, WorkerTimedOut
from kern.workers.solving import Answer

# Rounds of each loop, and lengths of each list, within which to look for a real counterexample.
_UNROLLINGS, _DEEP_UNROLLINGS = (3, 12), (48, 192)
_LARGEST_UNROLLED = 400_000  # In characters of the obligation.
# Effort for a first try. Where there are invariants already, they are likely to do.
_BRIEF, _PATIENT = 100_000, 2_000_000
_SECONDS_FOR_A_WARNING = _SECONDS_FOR_CANDIDATES = 2.0


class _ModelMissing(Exception):
    """A stored proof holds, but may be vacuous."""


class _Hinted(Exception):
    """Inference has found something, with which the function is to be tried afresh."""

    def __init__(self, inferred: Inferred) -> None:
        self.inferred = inferred


def _as_read(hints: tuple[Hint, ...]) -> list[Hint]:
    return [each for each in hints if each.kind != "decreases"]


class FunctionRun(ContractRun):
    _hints: tuple[Hint, ...] = ()
    _is_late = False  # Whether inference was cut short.

    def _prove(self) -> Evidence:
        self._hint_source = HintSource(self._pair, self._claim, self._name, self._options)
        self._is_stored, self._may_infer, self._is_late = False, True, False
        try:
            evidence = self._decide(self._hint_source.earlier)
        except _Hinted as found:
            evidence = self._decide(found.inferred.hints, found.inferred.failing_call)
        if evidence.outcome is Outcome.PROVED:
            self._hint_source.remember(self._hints)
        return evidence

    def _infer(self, ended: Collection[str]) -> None:
        """Raises `_Hinted`, unless it finds only variants: then what is proved so far stands."""
        self._stage("inferring")
        found = self._hint_source.infer(self._deadline)
        if found.fault:
            self._decided.warnings.append(f"{self._name}: inference failed: {found.fault}")
        self._may_infer, self._is_late = False, found.is_late
        if found.failing_call or _as_read(found.hints) != _as_read(self._hints):
            raise _Hinted(found)
        variants = [each for each in self._hints if each.place in ended]
        variants += [each for each in found.hints if each.place not in ended]
        self._hints = (*_as_read(self._hints), *(each for each in variants if each.kind == "decreases"))

    def _recheck(self) -> Evidence:
        self._is_stored, self._may_infer = True, False
        try:
            return self._decide(None)
        except _ModelMissing:
            self._turn_to(self._claim, self._name)
            return wording.proved_again(self._prove(), NO_MODEL)

    def _find(self, part: Part, wants_proof: bool, patience: int | None = None) -> Findings:
        if self._is_stored:
            return self._look_up(part)
        return self._keep(part, self._solve(part, wants_proof, patience))

    def _decide(self, hints: tuple[Hint, ...] | None, failing_call: str | None = None) -> Evidence:
        """With no hints at all, it takes the certificate's."""
        self._start_afresh()
        function = self._pair.turn(protocol.Describe(self._claim, hints), self._deadline)
        if self._options.keeps_entries:
            self._decided.imported |= self._ask(protocol.ListImported())
        if isinstance(function, Refusal):
            if hints:  # They are from before an edit.
                return self._decide(())
            return self._with_candidates(function_wording.unsupported(function, self._lines))
        self._hints = function.hints
        evidence = (failing_call and self._confirmed(failing_call)) or self._with_hints(function)
        if self._hints:
            self._entries[protocol.HINTS] = json.dumps(self._hints)
        return function_wording.with_inferred(evidence, self._hints, dict(function.places))

    def _confirmed(self, model: str) -> Evidence | None:
        reply = self._verify(Goal.ANSWER, model, self._deadline)
        if not (isinstance(reply, Accepted) and isinstance(reply.finding, FailingCall)):
            return None
        self._keep(Goal.ANSWER, Findings(reply.finding, model))
        return function_wording.refuted(reply.finding, self._lines)

    def _with_hints(self, function: Function) -> Evidence:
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
        is_brief = self._may_infer and (function.has_cut_loops or function.is_recursive)
        patience = _PATIENT if function.has_written_invariants or function.hints else _BRIEF
        goal = part if isinstance(part, Goal) else Goal.ANSWER
        findings = self._find(part, True, patience if is_brief else None)
        if isinstance(found := findings.finding, Proof):
            return wording.proved(found, findings.rules)
        if is_brief and not isinstance(found, FailingCall) and Answer.UNSAT not in findings.answers:
            self._infer(ended=())
            return self._settle(part, function)
        if not isinstance(found, FailingCall) and Answer.UNSAT not in findings.answers:
            found = self._unrolled(goal, function)
        if isinstance(found, FailingCall):
            return (
                function_wording.incomplete(found)
                if found.is_gap
                else function_wording.refuted(found, self._lines)
            )
        if isinstance(findings.finding, Suspect):
            if goal is Goal.GAPS:
                return function_wording.possibly_incomplete(findings.finding, function)
            return function_wording.suspected(findings.finding, function, self._is_late)
        return self._undecided(findings)

    def _unrolled(self, goal: Goal, function: Function) -> FailingCall | None:
        """Past the usual depths, it goes on while that is cheap: loops within loops soon are not."""
        sizes: list[int] = []
        for rounds in _UNROLLINGS + (_DEEP_UNROLLINGS if function.has_cut_loops else ()):
            part, is_deep = protocol.Unrolled(goal, rounds), rounds in _DEEP_UNROLLINGS
            is_cheap = not is_deep or self._is_stored or sizes[-1] ** 2 < _LARGEST_UNROLLED * sizes[-2]
            if not is_cheap or monotonic() >= self._deadline:
                break
            findings = self._find(part, False, _BRIEF if is_deep else None)
            if isinstance(findings.finding, FailingCall):
                return findings.finding
            stated = self._stated.get(part)
            sizes.append(len(stated.obligation) if isinstance(stated, protocol.Stated) else _LARGEST_UNROLLED)
            if is_deep and not self._is_stored and Answer.UNSAT not in findings.answers:
                break
        return None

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
        loops = self._ask(protocol.ListLoops(self._claim))
        if call := loops.undeclared_call:
            return may_not_end(f"it calls `{call}`, which may not return; add `# @kern:diverges` here too")
        for count, loop in enumerate(loops.must_end):
            evidence = together(evidence, self._ended(loop, [each.place for each in loops.must_end[:count]]))
            if evidence.outcome is not Outcome.PROVED:
                return evidence
        remark = "it terminates" if loops.terminates else "it need not return"
        details = {**evidence.details, "terminates": loops.terminates}
        return replace(evidence, message=f"{evidence.message}; {remark}", details=details)

    def _ended(self, loop: protocol.Loop, ended: Collection[str]) -> Evidence:
        hinted = next((e.text for e in self._hints if (e.place, e.kind) == (loop.place, "decreases")), None)
        is_guessed = self._may_infer and not (hinted or loop.declared)
        variant = self._ask(protocol.GuessVariant(self._claim, loop.number)) if is_guessed else hinted
        part = LoopEnds(loop.number, variant)
        if not (variant or self._is_stored) and isinstance(stated := self._state(part), Refusal):
            return function_wording.unsupported(stated, self._lines)
        findings = self._find(part, True, _BRIEF if self._may_infer else None)
        if isinstance(findings.finding, Proof):
            self._hints += (Hint(loop.place, "decreases", variant),) if is_guessed and variant else ()
            return wording.proved(findings.finding, findings.rules)
        if self._is_stored:
            return wording.rejected(findings.rejection or "it does not prove termination")
        if Answer.UNSAT in findings.answers:
            doubt = self._undecided(findings)
            return replace(doubt, message=f"that {function_wording.repetition(loop)} ends: {doubt.message}")
        if self._may_infer:
            self._infer(ended)
            return self._ended(loop, ended)
        return may_not_end(function_wording.endless(loop, self._is_late))
