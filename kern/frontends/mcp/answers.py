"""What a tool call gives back: the verdict, the advice and the worst claims, as text and as JSON."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from kern.codec import Message
from kern.frontends.mcp.advice import advice, for_an_agent, is_blocking, without_offer
from kern.frontends.mcp.fitting import fits, fitted, shortened
from kern.frontends.mcp.pages import as_lines
from kern.project.errors import ContractError, UsageError, own_fault
from kern.report.findings import Finding, causes
from kern.report.summary import summary
from kern.report.terminal import located, printable
from kern.testing.strength import NOT_SHOWN, strength
from kern.verdict.belnap import Verdict, severity
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner

_MOST_CLAIMS, _MOST_FAULTS, _MOST_WARNINGS = 8, 3, 5
_LONGEST_LINE, _LONGEST_TEXT = 800, 12_000
_LAST_KEYS = ("claims", "changes", "warnings", "since", "baselined", "spared")
_MEANINGS = {
    Verdict.T: "it holds",
    Verdict.F: "it fails",
    Verdict.N: "not established, which is neither a pass nor a failure",
    Verdict.B: "the evidence conflicts, which is not a pass",
}


class Whole(Message):
    """A report that did not fit, as JSON: a line for all but its claims, and then one for each claim."""

    result: str
    lines: list[str]


class Answer(Message):
    text: str
    report: dict[str, Any] | None = None  # The JSON report, unless the call was wrong.
    place: dict[str, str | int] | None = None  # Of what is ill-formed.
    whole: Whole | None = None


def answer(verb: Callable[[], Report], is_brief: bool = False, if_true: Sequence[str] = ()) -> Answer:
    """`if_true` is the advice that goes with a T."""
    try:
        report = verb()
    except UsageError as problem:
        return refusal(problem)
    except Exception as problem:
        report = own_fault(problem)
    return answer_with(report, is_brief, if_true)


def refusal(problem: UsageError) -> Answer:
    if not isinstance(problem, ContractError):
        return Answer(shortened(printable(without_offer(str(problem))), _LONGEST_TEXT))
    place: dict[str, str | int] = {"path": problem.path, "line": problem.line, "column": problem.column}
    text = shortened(located(problem), _LONGEST_TEXT)
    return Answer(f"{text}\nThis is ill-formed, so there is no verdict.", place=place)


def answer_with(report: Report, is_brief: bool = False, if_true: Sequence[str] = ()) -> Answer:
    report = for_an_agent(report)
    report = replace(report, claims=tuple(map(_causes_first, sorted(report.claims, key=_urgency))))
    advised = [*advice(report), *(if_true if report else ())]
    headline = f"{report.verdict}: {_MEANINGS[report.verdict]} ({summary(report)})."
    data: dict[str, Any] = {"verdict": report.verdict.value, "summary": headline, "advice": advised}
    data |= _without_pictures(report.to_dict(), is_brief)
    data |= {key: data.pop(key) for key in _LAST_KEYS if key in data}
    opening, whole = [headline, *advised], None
    if not fits(data):
        rest = {key: value for key, value in data.items() if key != "claims"}
        whole = Whole(result := os.urandom(4).hex(), as_lines([rest, *data["claims"]]))
        data = fitted(data, sum(map(is_blocking, report.claims)), lambda shown: _how(result, shown))
        opening.append(f"This answer was cut. {_how(result, 0)}")
    lines = (shortened(printable(line), _LONGEST_LINE) for line in (*opening, *_lines(report, is_brief)))
    return Answer(shortened("\n".join(lines), _LONGEST_TEXT), data, whole=whole)


def _how(result: str, shown: int) -> str:
    return (
        f'kern_more(result="{result}", line={shown + 1}) gives the claims from number {shown + 1} on, uncut. '
        "Line 0 has the warnings, and `containing` picks claims by name."
    )


def _urgency(claim: Claim) -> tuple[object, ...]:
    chief = min(map(_weight, causes(claim)), default=())
    is_weak = NOT_SHOWN in map(strength, claim.evidence)
    return not is_blocking(claim), claim.is_skipped, -severity(claim.verdict), chief, not is_weak


def _weight(cause: Evidence) -> tuple[int, bool, bool, bool]:
    """Among equals, the code comes first, then what the change took away, and kern's own limits last."""
    is_old = "change" not in cause.details
    return -severity(cause.verdict), cause.owner is not Owner.CODE, is_old, cause.owner is Owner.HARNESS


def _causes(claim: Claim) -> list[Evidence]:
    return sorted(causes(claim), key=_weight)


def _causes_first(claim: Claim) -> Claim:
    places = {id(each): place for place, each in enumerate(_causes(claim))}
    ordered = sorted(claim.evidence, key=lambda each: places.get(id(each), len(places)))
    return replace(claim, evidence=tuple(ordered)) if places else claim


def _without_pictures(data: dict[str, Any], is_brief: bool) -> dict[str, Any]:
    """An agent has the source, and no use for a proof's graph."""
    for evidence in (each for claim in data["claims"] for each in claim["evidence"]):
        evidence.pop("excerpt", None)
        if (proof := evidence.pop("proof", None)) and not is_brief:
            evidence["proof"] = {key: value for key, value in proof.items() if key != "graph"}
    return data


def _lines(report: Report, is_brief: bool) -> Iterator[str]:
    blocking = list(filter(is_blocking, report.claims))
    for claim in blocking[:_MOST_CLAIMS]:
        yield f"{claim.verdict} {claim.name}"
        for each in _causes(claim)[:_MOST_FAULTS]:
            yield from (f"  {line}" for line in Finding(claim, each, None, None).message.split("\n"))
    if len(blocking) > _MOST_CLAIMS:
        yield f"... and {len(blocking) - _MOST_CLAIMS:,} more that are not T."
    if report and not is_brief:
        proofs = [(c, e) for c in report.claims for e in c.evidence if e.outcome is Outcome.PROVED]
        yield from (f"T {claim.name}: {each.message}" for claim, each in proofs[:_MOST_CLAIMS])
    yield from (f"Warning: {each}" for each in report.warnings[:_MOST_WARNINGS])
