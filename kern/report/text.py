"""The report for a person: the verdict first, then what needs acting on."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from click import style

from kern.report.summary import summary
from kern.report.terminal import printable
from kern.verdict.belnap import Verdict, severity
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome

_COLOURS = {Verdict.T: "green", Verdict.F: "red", Verdict.N: "yellow", Verdict.B: "magenta"}
_MEANINGS = {Verdict.T: "holds", Verdict.F: "fails", Verdict.N: "not established", Verdict.B: "conflict"}
_WIDTH = 100
_LONGEST_VALUE, _MOST_VALUES = 400, 60
_MOST_LINES, _MOST_ASIDES, _MOST_PASSES = 30, 20, 4


def render(report: Report) -> str:
    """With ANSI colours, which the caller strips unless it writes to a terminal."""
    lines = [
        _coloured(f"{report.verdict} {_MEANINGS[report.verdict]}", report.verdict) + f": {summary(report)}"
    ]
    shown = filter(_needs_showing, report.claims)
    for claim in sorted(shown, key=lambda claim: (bool(claim.waiver), -severity(claim.verdict))):
        lines += ["", *_claim(claim)]
    lines += _asides(report)
    if report.warnings:
        lines += ["", *(f"{style('warning:', fg='yellow')} {printable(each)}" for each in report.warnings)]
    return "\n".join(lines) + "\n"


def _coloured(text: str, verdict: Verdict) -> str:
    return style(text, fg=_COLOURS[verdict], bold=True)


def _is_routine(evidence: Evidence) -> bool:
    return evidence.outcome in (Outcome.PASSED, Outcome.SKIPPED)


def _needs_showing(claim: Claim) -> bool:
    return _is_reported(claim) or len(claim.evidence) > 1 or not all(map(_is_routine, claim.evidence))


def _is_reported(claim: Claim) -> bool:
    return any(each.details.get("basis") == "reported" for each in claim.evidence)


def _asides(report: Report) -> Iterator[str]:
    """What leaves the verdict alone, but must not go unseen."""
    groups: dict[str, list[str]] = {}
    for claim in report.claims:
        for evidence in filter(_is_routine, claim.evidence):
            name, probe = evidence.part or claim.name, evidence.details.get("probe", {})
            if evidence.outcome is Outcome.SKIPPED:
                heading = "left out of the score" if "mutant" in evidence.details else "skipped"
                groups.setdefault(heading, []).append(f"{name}: {evidence.message}")
            elif probe.get("finding") == "smoke":
                groups.setdefault("declared smoke tests", []).append(name)
            elif probe.get("finding") == "undecided":
                heading = "passed, but kern cannot tell whether they can fail"
                groups.setdefault(heading, []).append(f"{name}: {probe['reason']}")
            elif "earlier_attempts" in evidence.details:
                first = evidence.details["earlier_attempts"][0]
                groups.setdefault("passed on a retry", []).append(f"{name}: {first['message']}")
    for heading, entries in groups.items():
        yield from ("", f"{heading}:", *(f"  {printable(each)}" for each in entries[:_MOST_ASIDES]))
        if len(entries) > _MOST_ASIDES:
            yield f"  ... and {len(entries) - _MOST_ASIDES} more, with --format json"


def _claim(claim: Claim) -> Iterator[str]:
    yield f"{_coloured(claim.verdict, claim.verdict)} {printable(claim.name)}"
    if claim.waiver:
        yield f"  waived: {printable(claim.waiver)}"
    if claim.verdict is not claim.join:
        yield "  what was measured holds, but not everything was measured"
    if _is_reported(claim):
        yield "  test results are as reported; kern did not see them run, or check that they can fail"
    for evidence in sorted(claim.evidence, key=lambda each: -severity(each.verdict)):
        if _is_routine(evidence):
            continue
        place = f" {printable(evidence.part)}" if evidence.part not in ("", claim.name) else ""
        owner = f" [owner: {evidence.owner}]" if evidence.owner else ""
        word = evidence.details.get("mutant", {}).get("fate", evidence.outcome)
        outcome = _coloured(word, evidence.verdict)
        yield f"  {outcome}{place}: {printable(evidence.message)}{owner}"
        yield from _details(evidence)
        yield from _test_details(evidence.details)
    if not _is_reported(claim):
        yield from _passes(claim)


def _passes(claim: Claim) -> Iterator[str]:
    passed = [each for each in claim.evidence if each.outcome is Outcome.PASSED]
    for each in passed[:_MOST_PASSES]:
        said = each.message if each.part in ("", claim.name) else each.part
        said = f"{each.part}: {each.message}" if each.details.get("basis") == "history" else said
        yield f"  {_coloured(each.outcome, Verdict.T)}: {printable(said)}"
    if len(passed) > _MOST_PASSES:
        yield f"  ... and {len(passed) - _MOST_PASSES} more passed"


def _test_details(details: Mapping[str, Any]) -> Iterator[str]:
    for key in ("traceback", "output"):
        lines = details[key].expandtabs(4).split("\n") if key in details else []
        if len(lines) > _MOST_LINES:
            half = _MOST_LINES // 2
            lines[half:-half] = [f"... {len(lines) - 2 * half} more lines, with --format json"]
        yield from (style(f"    {printable(line[:_LONGEST_VALUE])}".rstrip(), dim=True) for line in lines)
    for line in details.get("diff", "").expandtabs(4).split("\n")[3:-1]:
        yield style(f"    {printable(line[:_LONGEST_VALUE])}", fg="red" if line.startswith("-") else "green")
    yield from (f"  attachment: {printable(each)}" for each in details.get("attachments", ()))
    if "command" in details:
        yield f"  reproduce: {printable(details['command'])}"


def _details(evidence: Evidence) -> Iterator[str]:
    details = evidence.details
    if "goal" in details:
        yield style(f"    {details['goal']['line']} | ", dim=True) + printable(details["goal"]["text"])
    for key, heading in [("counterexample", "counterexample"), ("candidate", "unconfirmed candidate")]:
        if values := list(details.get(key, {}).items()):
            yield f"  {heading}:"
            for name, value in values[:_MOST_VALUES]:
                cut = " ... (in full with --format json)" if len(value) > _LONGEST_VALUE else ""
                yield f"    {printable(name)} = {printable(value[:_LONGEST_VALUE])}{cut}"
            if len(values) > _MOST_VALUES:
                yield f"    ... and {len(values) - _MOST_VALUES} more, with --format json"
    if "pytest" in details:
        yield "  as a test:"
        yield from (
            f"    {printable(line[:_LONGEST_VALUE])}" for line in details["pytest"].split("\n") if line
        )
    if evidence.verdict is Verdict.T and (rules := details.get("proof", {}).get("rules")):
        counts = ", ".join(f"{printable(rule)}\0{count:,}" for rule, count in rules.items())
        wrapped = textwrap.wrap(
            counts, _WIDTH, initial_indent="  rules: ", subsequent_indent=" " * 9, break_on_hyphens=False
        )
        yield from (style(line.replace("\0", " "), dim=True) for line in wrapped)
