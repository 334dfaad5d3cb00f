"""Deciding each contracted function of one Python file."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from kern.proving import wording
from kern.proving.contracts import ContractRun
from kern.proving.function_wording import endless, incomplete, may_not_end, possibly_incomplete, together
from kern.proving.solve_loop import Findings
from kern.proving.variant_search import search_variant
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.process import Message, WorkerFailed, WorkerTimedOut

# Rounds of each loop, and lengths of each list, within which to look for a real counterexample.
_UNROLLINGS = (3, 12)
_SECONDS_FOR_A_REMARK = 2.0
# Of the time that is left. One hard guess must not keep the others from being tried.
_SHARE_OF_A_GUESS = 0.4
_Find = Callable[[str, bool], Findings]


class FunctionRun(ContractRun):
    def _prove(self) -> Evidence:
        self._obligations: dict[str, Message] = {}
        return self._decide(self._solve)

    def _recheck(self, refusal: str | None) -> Evidence:
        def stored(part: str, _: bool) -> Findings:
            checked: Message = {"rejected": refusal} if refusal else self._verify(part)
            if "rejected" in checked:
                return Findings(answers={"rejected"}, reasons={"rejected": checked["rejected"]})
            return Findings(checked=checked)

        return self._decide(stored)

    def _solve(self, part: str, wants_proof: bool) -> Findings:
        asked = self._asked(part)
        if "unsupported" in asked:
            return Findings()
        findings = self._inquire(part, asked["obligation"], wants_proof)
        if findings.entry and "spurious" not in findings.checked:
            self._entry[part] = findings.entry
        return findings

    def _asked(self, part: str) -> Message:
        if part not in self._obligations:
            self._obligations[part] = self._ask("obligation", part)
        return self._obligations[part]

    def _decide(self, find: _Find) -> Evidence:
        described = self._ask("describe", "answer", wants_imported=self._options.keeps_entries)
        self._decided.imported = described["imported"]
        if "unsupported" in described:
            return self._unsupported(described)
        # F comes before N, so faults are looked for before anything that the contract leaves unsaid.
        evidence = self._settle("answer", find, described)
        if evidence.outcome is Outcome.PROVED and described["has_gaps"]:
            evidence = together(evidence, self._settle("gaps", find, described))
        if evidence.outcome is Outcome.PROVED:
            evidence = self._with_termination(evidence, find, described)
        if evidence.outcome is not Outcome.PROVED:
            return evidence
        self._limit_to_vacuity_budget()
        if not self._options.allow_vacuous and (doubt := self._function_vacuity(find, described)):
            return doubt
        self._warn_of_a_constant(described)
        return evidence

    def _settle(self, part: str, find: _Find, described: Message) -> Evidence:
        """Proves "answer" or "gaps", or finds a call that breaks it."""
        findings = find(part, True)
        if "proved" in findings.checked:
            return wording.proved(findings.checked["proved"], findings.rules)
        found = findings.checked.get("satisfied")
        for rounds in _UNROLLINGS if "unsat" not in findings.answers and monotonic() < self._deadline else ():
            unrolled = f"unrolled {rounds}" if part == "answer" else f"unrolled_gaps {rounds}"
            found = found or find(unrolled, False).checked.get("satisfied")
        if found:
            return incomplete(found) if found["is_gap"] else self._refuted(found)
        if part == "gaps" and (suspect := findings.checked.get("spurious")):
            return possibly_incomplete(suspect, described)
        return self._undecided(findings, described)

    def _unsupported(self, refusal: Message) -> Evidence:
        what, line, owner = refusal["unsupported"], refusal["line"], Owner.HARNESS
        if refusal["is_forbidden"]:
            return wording.observed(Outcome.UNKNOWN, what, Owner.CONTRACT, line=line)
        if refusal["is_slip"]:
            owner = Owner.CONTRACT if self._lines[line - 1].lstrip().startswith("#") else Owner.CODE
        comma = "," if "`, " in what or ", which " in what else ""  # It closes an aside.
        return wording.observed(Outcome.UNSUPPORTED, f"{what}{comma} is not supported", owner, line=line)

    def _refuted(self, found: Message) -> Evidence:
        call, returned = found["call"][:400], found["returned"]
        details = {
            "counterexample": found["values"],
            "call": found["call"],
            "goal": {"line": found["line"], "text": self._lines[found["line"] - 1].strip()[:200]},
        }
        details |= {key: found[key] for key in ("returned", "pytest") if found[key] is not None}
        message = (
            f"{call}: {found['what']}"
            if returned is None
            else f"{found['what']}: {call} returned {returned[:400]}"
        )
        return wording.observed(Outcome.REFUTED, message, Owner.CODE, **details)

    def _undecided(self, findings: Findings, described: Message) -> Evidence:
        if "rejected" in findings.reasons:
            return wording.rejected(findings.reasons["rejected"])
        if (suspect := findings.checked.get("spurious")) is None:
            return wording.undecided(findings, self._options.timeout, self._options.trust_solver)
        doubt = f"line {suspect['line']}: {suspect['what']}, but no call was found that fails"
        if suspect["is_invariant"]:
            return wording.observed(
                Outcome.UNKNOWN, f"{doubt}; correct or strengthen the invariants", Owner.CONTRACT
            )
        if described["has_cut_loops"]:
            advice = "a loop's invariants are too weak; state what holds with `# @kern:invariant`"
            return wording.observed(Outcome.UNKNOWN, f"{doubt}; {advice}", Owner.CONTRACT)
        return wording.observed(Outcome.UNKNOWN, doubt)

    def _function_vacuity(self, find: _Find, described: Message) -> Evidence | None:
        parts = ["returning", *(["wrong_result"] if described["has_ensures"] else [])]
        undecided = None
        for part in parts:
            try:
                findings = find(part, False)
                if "unsat" in findings.answers and "satisfied" not in findings.checked:
                    return wording.observed(Outcome.VACUOUS, self._why_vacuous(find, part), Owner.CONTRACT)
            except WorkerTimedOut:
                findings = Findings()
            if "satisfied" not in findings.checked:
                undecided = wording.why_undecided(findings)
        return self._undecided_vacuity(undecided) if undecided else None

    def _why_vacuous(self, find: _Find, part: str) -> str:
        if part == "wrong_result":
            return "`ensures` holds of any result, so it says nothing about this function"
        if "unsat" in find("callable", False).answers:
            return "no arguments meet `requires`, so any `ensures` would hold"
        return "the function never returns for arguments that meet `requires`, so any `ensures` would hold"

    def _constant_that_would_do(self, constants: list[int]) -> str:
        """Only a warning rests on this, so it is kept unchecked, and is in no certificate."""
        if self._is_checking or not constants:
            return ""
        cache = self._options.cache
        question = f"{constants} {self._asked('wrong_result').get('obligation')}" if cache else ""
        if cache and (kept := cache.get(question)) in ["none", *map(str, constants)]:
            return str(kept).replace("none", "")
        found = self._first_that_would_do(constants)
        if cache and found is not None:
            cache.put(question, found or "none")
        return found or ""

    def _first_that_would_do(self, constants: list[int]) -> str | None:
        """Empty if none would, and None if the solver could not tell."""
        for constant in constants:
            part = f"wrong_result {int(constant)}"
            answers = self._solve(part, False).answers
            self._entry.pop(part, None)
            if answers == {"unsat"}:
                return str(constant)
            if "sat" not in answers:
                return None
        return ""

    def _warn_of_a_constant(self, described: Message) -> None:
        self._deadline = min(self._deadline, monotonic() + _SECONDS_FOR_A_REMARK)
        with suppress(WorkerFailed, WorkerTimedOut):
            if described["has_ensures"] and (
                constant := self._constant_that_would_do(described["constants"])
            ):
                self._decided.warnings.append(
                    f"{self._name}: `return {constant}` would meet this contract too"
                )

    def _with_termination(self, evidence: Evidence, find: _Find, described: Message) -> Evidence:
        """Under `diverges`, only a loop with a `decreases` of its own must be shown to end."""
        may_diverge, calls = described["may_diverge"], described["diverging_calls"]
        if calls and not may_diverge:
            return may_not_end(
                f"it calls `{calls[0]}`, which may not return; add `# @kern:diverges` here too"
            )
        loops = self._ask("loops", "termination") if described["has_while"] else {"whiles": []}
        if "unsupported" in loops:
            return self._unsupported(loops)
        terminates, chosen = not calls, {}
        for number, loop in enumerate(loops["whiles"]):
            if may_diverge and not loop["declared"]:
                terminates = False
                continue
            name = f"termination {number}"
            if self._certificate is not None:
                found = (part := self._ask("chosen", name)["part"]), find(part, True)
            elif searched := search_variant(self._try_guess, number, loop["variants"], loops["facts"]):
                found = searched
            else:
                return may_not_end(endless(loop, is_late=monotonic() >= self._deadline))
            chosen[name], findings = found
            if "proved" not in findings.checked and "unsat" not in findings.answers:
                return wording.rejected(findings.reasons.get("rejected", "it does not prove termination"))
            evidence = together(evidence, self._ended(findings, loop["line"], described))
            if evidence.outcome is not Outcome.PROVED:
                return evidence
        if chosen:
            self._entry["variants"] = json.dumps(chosen)
        remark = "it terminates" if terminates else "it need not return"
        details = {**evidence.details, "terminates": terminates}
        return replace(evidence, message=f"{evidence.message}; {remark}", details=details)

    def _ended(self, findings: Findings, line: int, described: Message) -> Evidence:
        if "proved" in findings.checked:
            return wording.proved(findings.checked["proved"], findings.rules)
        doubt = self._undecided(findings, described)
        return replace(doubt, message=f"that the `while` on line {line} ends: {doubt.message}")

    def _try_guess(self, part: str) -> Findings | None:
        deadline, now = self._deadline, monotonic()
        if now >= deadline:
            return None
        self._asked(part)
        self._deadline = min(deadline, now + max(1.0, _SHARE_OF_A_GUESS * (deadline - now)))
        try:
            findings = self._solve(part, True)
        finally:
            self._deadline = deadline
        if "proved" not in findings.checked:
            self._entry.pop(part, None)
        return findings
