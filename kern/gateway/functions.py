"""Deciding each contracted function of one Python file."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from kern.gateway import wording
from kern.gateway.contracts import ContractRun
from kern.gateway.inquiry import Findings
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.process import Message, WorkerFailed, WorkerTimedOut

# Rounds of each loop, and lengths of each list, within which to look for a real counterexample.
_UNROLLINGS = (3, 12)
_SECONDS_FOR_A_REMARK = 2.0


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

    def _decide(self, find: Callable[[str, bool], Findings]) -> Evidence:
        described = self._ask("describe", "answer", wants_imported=self._options.keeps_entries)
        self._decided.imported = described["imported"]
        if "unsupported" in described:
            return self._unsupported(described["unsupported"], described["line"], described["is_slip"])
        findings = find("answer", True)
        if "satisfied" in findings.checked:
            return self._refuted(findings.checked["satisfied"])
        if "proved" in findings.checked:
            evidence = wording.proved(findings.checked["proved"], findings.rules)
        else:
            for rounds in (
                _UNROLLINGS if "unsat" not in findings.answers and monotonic() < self._deadline else ()
            ):
                if found := find(f"unrolled {rounds}", False).checked.get("satisfied"):
                    return self._refuted(found)
            evidence = self._undecided(findings, described)
        if evidence.outcome is not Outcome.PROVED:
            return evidence
        self._limit_to_vacuity_budget()
        if not self._options.allow_vacuous and (doubt := self._function_vacuity(find, described)):
            return doubt
        return self._with_remarks(evidence, find, described)

    def _unsupported(self, what: str, line: int, is_slip: bool) -> Evidence:
        owner = Owner.HARNESS
        if is_slip:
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

    def _function_vacuity(self, find: Callable[[str, bool], Findings], described: Message) -> Evidence | None:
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

    def _why_vacuous(self, find: Callable[[str, bool], Findings], part: str) -> str:
        if part == "wrong_result":
            return "`ensures` holds of any result, so it says nothing about this function"
        if "unsat" in find("callable", False).answers:
            return "no arguments meet `requires`, so any `ensures` would hold"
        return "the function never returns for arguments that meet `requires`, so any `ensures` would hold"

    def _constant_that_would_do(self, constants: list[int]) -> str:
        """Only a warning rests on this, so it is kept unchecked, and is in no certificate."""
        if self._certificate is not None or not constants:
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

    def _with_remarks(
        self, evidence: Evidence, find: Callable[[str, bool], Findings], described: Message
    ) -> Evidence:
        """Termination, and whether a constant would do. Neither changes the verdict."""
        terminates = not described["while_lines"]
        self._deadline = min(self._deadline, monotonic() + _SECONDS_FOR_A_REMARK)
        with suppress(WorkerFailed, WorkerTimedOut):
            terminates = terminates or "proved" in find("termination", True).checked
            if described["has_ensures"] and (
                constant := self._constant_that_would_do(described["constants"])
            ):
                self._decided.warnings.append(
                    f"{self._name}: `return {constant}` would meet this contract too"
                )
        remark = (
            "it terminates"
            if terminates
            else f"termination not shown for `while` on line {wording.listed(described['while_lines'])}"
        )
        return replace(
            evidence,
            message=f"{evidence.message}; {remark}",
            details={**evidence.details, "terminates": terminates},
        )
