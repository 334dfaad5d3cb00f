"""Findings about one check-sat, as evidence."""

from collections.abc import Sequence
from dataclasses import replace
from sys import intern
from typing import Any

from kern.checking.protocol import Counterexample, Heading, Invariant, Proof
from kern.proving.solve_loop import Findings
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.solving import Answer

_MOST_LISTED = 12
_EXCERPT_LINES, _EXCERPT_WIDTH = 24, 200


def observed(outcome: Outcome, message: str, owner: Owner | None = Owner.HARNESS, **details: Any) -> Evidence:
    return Evidence(source="proof", outcome=outcome, message=message, owner=owner, details=details)


def listed(items: Sequence[object]) -> str:
    shown = [str(item) for item in items[:_MOST_LISTED]]
    if len(items) > _MOST_LISTED:
        shown.append(f"{len(items) - _MOST_LISTED} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def proved(proof: Proof, solver_rules: dict[str, int]) -> Evidence:
    further: dict[str, Any] = (
        {} if proof.premise_lines is None else {"premise_lines": list(proof.premise_lines)}
    )
    if proof.graph is not None:
        further["graph"] = [{"rule": r, "clause": c, "premises": list(p)} for r, c, p in proof.graph]
    counts = {"rules": proof.rules, "premises": proof.premises, "premises_bound": proof.premises_bound}
    return counted(counts | further, solver_rules)


def counted(checked: dict[str, Any], solver_rules: dict[str, int]) -> Evidence:
    """The checker has no rule that takes a step on trust, so what it accepts has no holes."""
    steps = sum(checked["rules"].values())
    # A report keeps these for each claim, so each name is held once.
    ours, theirs = ({intern(k): n for k, n in each.items()} for each in (checked["rules"], solver_rules))
    proof = checked | {
        "rules": theirs or ours,
        "steps": steps,
        "trusted": 0,
        "holes": 0,
        "checker_rules": ours,
    }
    bound = f"{proof['premises_bound']} of {proof['premises']} premises bound"
    return observed(Outcome.PROVED, f"{steps:,} steps re-derived, {bound}, trusted: 0", None, proof=proof)


def refuted(found: Counterexample, lines: Sequence[str]) -> Evidence:
    goal, failing = found.goal_line, found.failing_line
    details: dict[str, Any] = {"counterexample": found.values}
    if goal is None:
        message = "nothing is asserted, so there is no goal to prove"
    else:
        message = f"the goal on line {goal} fails" + (f", at line {failing}" if failing != goal else "")
        details["goal"] = {"line": failing, "text": lines[(failing or goal) - 1].strip()[:200]}
    if found.choices:
        message += f", given {listed(found.choices)}, which SMT-LIB leaves open"
    return observed(Outcome.REFUTED, message, Owner.CODE, **details)


def safe(found: Invariant) -> Evidence:
    evidence = proved(found.proof, {})
    message = f"an invariant meets every Horn clause: {evidence.message}"
    return replace(evidence, message=message, details={**evidence.details, "invariant": found.meanings})


def unsafe(found: Counterexample, lines: Sequence[str]) -> Evidence:
    steps = f"{len(found.values):,} step{'s' if len(found.values) > 1 else ''}"
    message = f"the Horn clauses derive what line {found.goal_line} rules out, in {steps}"
    return replace(refuted(found, lines), message=message)


def horn_undecided(findings: Findings, seconds: float) -> Evidence:
    """Z3's word is never taken here, since its unsat is no proof of the claim."""
    for answer, state, what in [(Answer.SAT, "safe", "invariant"), (Answer.UNSAT, "unsafe", "derivation")]:
        if answer in findings.answers:
            why = findings.reasons.get(answer, "time ran out")
            message = f"Z3 finds the Horn clauses {state}, but its {what} is unconfirmed: {why}"
            return observed(Outcome.UNCHECKED, message)
    return undecided(findings, seconds, trusts_solver=False)


def with_excerpt(evidence: Evidence, lines: Sequence[str], heading: Heading) -> Evidence:
    """With the source of the claim, or the part of it that leads up to the fault."""
    details, first, last = evidence.details, heading.first_line, heading.last_line
    at_fault: int = details.get("goal", {}).get("line") or max(details.get("clashing_lines") or [last])
    if not first <= at_fault <= last:  # In a function that this one calls.
        first, last = max(1, at_fault - _EXCERPT_LINES // 4), at_fault + _EXCERPT_LINES // 4
    last = min(last, max(first + _EXCERPT_LINES - 1, at_fault + _EXCERPT_LINES // 4))
    first = max(first, last - _EXCERPT_LINES + 1)
    text = "\n".join(line[:_EXCERPT_WIDTH] for line in lines[first - 1 : last])
    return replace(evidence, details={**details, "excerpt": {"line": first, "text": text}})


def vacuous(clashing: Sequence[int], goals: Sequence[int]) -> Evidence:
    lines = sorted(set(clashing))
    where = f"lines {listed(lines)}" if len(lines) > 1 else f"line {listed(lines)}"
    subject = f"the assumptions on {where}" if lines else "the definitions"
    message = (
        f"{subject} can never hold, so any goal would follow. The goal was taken to be line {listed(goals)}; "
        "to mark another, write (assert (! ... :named goal))"
    )
    return observed(Outcome.VACUOUS, message, Owner.CONTRACT, clashing_lines=lines)


def rejected(why: str) -> Evidence:
    return observed(Outcome.UNCHECKED, f"the certificate is rejected: {why}")


def proved_again(evidence: Evidence, why: str) -> Evidence:
    """For a claim whose certificate could not be used."""
    done = {Outcome.PROVED: "proved", Outcome.REFUTED: "decided"}.get(evidence.outcome, "tried")
    return replace(evidence, message=f"{evidence.message}; {done} again from the source, as {why}")


def timed_out(seconds: float, what: str = "no answer") -> Evidence:
    return observed(Outcome.TIMEOUT, f"{what} within {seconds:g} s; raise --timeout to give it longer")


def undecided(findings: Findings, seconds: float, trusts_solver: bool) -> Evidence:
    answers, reasons = findings.answers, findings.reasons
    if findings.rejection is not None:
        return rejected(findings.rejection)
    if Answer.ENDLESS in reasons:
        message = (
            f"the recursion of {reasons[Answer.ENDLESS]} could not be shown to terminate: each call "
            "must take a part of a datatype argument, or move an Int argument towards a bound that the "
            "body tests"
        )
        return observed(Outcome.UNCHECKED, message, Owner.CONTRACT)
    if Answer.SAT in answers:
        why = reasons.get(Answer.SAT, "time ran out")
        claim = "Z3 answers both sat and unsat, and" if Answer.UNSAT in answers else "Z3 answers sat, but"
        candidate = {} if findings.candidate is None else {"candidate": findings.candidate}
        return observed(
            Outcome.UNCHECKED, f"{claim} its model is unconfirmed: {why}", Owner.HARNESS, **candidate
        )
    if Answer.UNSAT in answers:
        return _unchecked_proof(findings, seconds, trusts_solver)
    if Answer.ERROR in answers:
        return observed(Outcome.ERRORED, reasons.get(Answer.ERROR, "the solver failed"))
    if Answer.TIMEOUT in answers:
        return timed_out(seconds)
    return observed(Outcome.UNKNOWN, f"Z3 gave up: {reasons.get(Answer.UNKNOWN, 'it gave no reason')}")


def why_undecided(findings: Findings) -> str:
    if Answer.ENDLESS in findings.reasons:
        return f"the recursion of {findings.reasons[Answer.ENDLESS]} may not terminate"
    return findings.rejection or next(iter(findings.reasons.values()), "time ran out")


def _unchecked_proof(findings: Findings, seconds: float, trusts_solver: bool) -> Evidence:
    holes, steps = sum(findings.holes.values()), sum(findings.rules.values())
    if holes:
        rules = listed([f"{rule} ({count})" for rule, count in findings.holes.items()])
        why = f"{holes:,} of its {steps:,} steps could not be re-derived: {rules}"
    else:
        fallback = findings.reasons.get(Answer.ERROR, f"no proof of that was checked within {seconds:g} s")
        why = findings.reasons.get(Answer.UNSAT, fallback)
    missing = holes or 1
    proof = {"steps": steps, "premises": 0, "premises_bound": 0, "rules": findings.rules, "holes": missing}
    if trusts_solver:
        message = f"on Z3's word alone (--trust-solver), trusted: {missing}; {why}"
        return observed(Outcome.PROVED, message, None, proof=proof | {"trusted": missing})
    return observed(Outcome.UNCHECKED, f"Z3 answers unsat, but {why}", proof=proof | {"trusted": 0})


def contradicted_status(heading: Heading, evidence: Evidence) -> list[Evidence]:
    """A declared status never gives support, but it can contradict."""
    if_proved, if_refuted = ("sat", "unsat") if heading.is_horn else ("unsat", "sat")
    status, found = (
        heading.status,
        {Outcome.PROVED: if_proved, Outcome.REFUTED: if_refuted}.get(evidence.outcome),
    )
    if status is None or found in (None, status):
        return []
    message = f"the file declares (set-info :status {status}), but the answer is {found}"
    return [Evidence(source="declared", outcome=Outcome.CONFLICT, message=message, owner=Owner.CONTRACT)]
