"""What a tool call gives back: the report, and a few lines that tell an agent what to fix."""

from collections.abc import Callable, Iterator
from typing import Any

from kern.codec import Message
from kern.project.errors import ContractError, UsageError, own_fault
from kern.report.summary import summary
from kern.report.terminal import located, printable
from kern.verdict.belnap import Verdict, severity
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner

_MOST_CLAIMS, _MOST_FAULTS, _MOST_WARNINGS, _LONGEST_LINE = 8, 3, 5, 500
_MEANINGS = {
    Verdict.T: "it holds",
    Verdict.F: "it fails",
    Verdict.N: "not established, which is neither a pass nor a failure",
    Verdict.B: "the evidence conflicts, which is not a pass",
}
_ADVICE = {
    Owner.CODE: "Fix the code. Do not weaken the contract or the test to match it.",
    Owner.TEST: "Fix the test, so that it runs and would fail if the code were wrong.",
    Owner.CONTRACT: "Fix the contract. As written, it does not establish anything about the code.",
    Owner.HARNESS: "Nothing was measured here, so this is no reason to change what the code does. "
    "Deal with the cause given, then ask again.",
}


class Answer(Message):
    text: str
    report: dict[str, Any] | None = None  # The JSON report, unless the call was wrong.
    place: dict[str, str | int] | None = None  # Of what is ill-formed.


def answer(verb: Callable[[], Report], is_brief: bool = False) -> Answer:
    try:
        report = verb()
    except ContractError as problem:
        place: dict[str, str | int] = {"path": problem.path, "line": problem.line, "column": problem.column}
        return Answer(f"{located(problem)}\nThis is ill-formed, so there is no verdict.", place=place)
    except UsageError as problem:
        return Answer(printable(str(problem)))
    except Exception as problem:
        report = own_fault(problem)
    return answer_with(report, is_brief)


def answer_with(report: Report, is_brief: bool = False) -> Answer:
    data = report.to_dict()
    for evidence in (each for claim in data["claims"] for each in claim["evidence"]):
        # An agent has the source, and no use for a picture.
        evidence.pop("excerpt", None)
        if (proof := evidence.pop("proof", None)) and not is_brief:
            evidence["proof"] = {key: value for key, value in proof.items() if key != "graph"}
    lines = (printable(line[:_LONGEST_LINE]) for line in _lines(report, is_brief))
    return Answer("\n".join(lines), data)


def _lines(report: Report, is_brief: bool) -> Iterator[str]:
    yield f"{report.verdict}: {_MEANINGS[report.verdict]} ({summary(report)})."
    faulted = [c for c in report.claims if not (c.verdict is Verdict.T or c.waiver or c.is_skipped)]
    faulted.sort(key=lambda claim: -severity(claim.verdict))
    for claim in faulted[:_MOST_CLAIMS]:
        yield from _claim(claim)
    if len(faulted) > _MOST_CLAIMS:
        yield f"... and {len(faulted) - _MOST_CLAIMS} more in the structured result."
    if report and not is_brief:
        proofs = [(c, e) for c in report.claims for e in c.evidence if e.outcome is Outcome.PROVED]
        yield from (f"T {claim.name}: {each.message}" for claim, each in proofs[:_MOST_CLAIMS])
    yield from (f"Warning: {each}" for each in report.warnings[:_MOST_WARNINGS])
    owners = {each.owner for claim in faulted for each in _faults(claim)}
    yield from (advice for owner, advice in _ADVICE.items() if owner in owners)


def _faults(claim: Claim) -> list[Evidence]:
    found = [each for each in claim.evidence if each.owner and each.outcome is not Outcome.SKIPPED]
    return sorted(found, key=lambda each: -severity(each.verdict))


def _claim(claim: Claim) -> Iterator[str]:
    yield f"{claim.verdict} {claim.name}"
    for each in _faults(claim)[:_MOST_FAULTS]:
        part = f" {each.part}" if each.part not in ("", claim.name) else ""
        yield f"  {each.outcome}{part}: {each.message} [owner: {each.owner}]"
        if values := each.details.get("counterexample"):
            yield "  counterexample: " + ", ".join(f"{name} = {value}" for name, value in values.items())
