"""The report for a person: the verdict first, then what needs acting on."""

import textwrap
from collections.abc import Iterator

from click import style

from kern.report.terminal import printable
from kern.verdict.belnap import Verdict, severity
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence

_COLOURS = {Verdict.T: "green", Verdict.F: "red", Verdict.N: "yellow", Verdict.B: "magenta"}
_MEANINGS = {Verdict.T: "holds", Verdict.F: "fails", Verdict.N: "not established", Verdict.B: "conflict"}
_WIDTH = 100
_LONGEST_VALUE, _MOST_VALUES = 400, 60


def render(report: Report) -> str:
    """With ANSI colours, which the caller strips unless it writes to a terminal."""
    counts = ", ".join(f"{count} {outcome}" for outcome, count in report.counts.items())
    lines = [_coloured(f"{report.verdict} {_MEANINGS[report.verdict]}", report.verdict) + f": {counts}"]
    for claim in sorted(report.claims, key=lambda claim: -severity(claim.verdict)):
        lines += ["", *_claim(claim)]
    if report.warnings:
        lines += ["", *(f"{style('warning:', fg='yellow')} {printable(each)}" for each in report.warnings)]
    return "\n".join(lines) + "\n"


def _coloured(text: str, verdict: Verdict) -> str:
    return style(text, fg=_COLOURS[verdict], bold=True)


def _claim(claim: Claim) -> Iterator[str]:
    yield f"{_coloured(claim.verdict, claim.verdict)} {printable(claim.name)}"
    if claim.verdict is not claim.join:
        yield "  what was measured holds, but not everything was measured"
    for evidence in sorted(claim.evidence, key=lambda each: -severity(each.verdict)):
        place = f" {printable(evidence.part)}" if evidence.part not in ("", claim.name) else ""
        owner = f" [owner: {evidence.owner}]" if evidence.owner else ""
        outcome = _coloured(evidence.outcome, evidence.verdict)
        yield f"  {outcome}{place}: {printable(evidence.message)}{owner}"
        yield from _details(evidence)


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
    if evidence.verdict is Verdict.T and (rules := details.get("proof", {}).get("rules")):
        counts = ", ".join(f"{printable(rule)}\0{count:,}" for rule, count in rules.items())
        wrapped = textwrap.wrap(
            counts, _WIDTH, initial_indent="  rules: ", subsequent_indent=" " * 9, break_on_hyphens=False
        )
        yield from (style(line.replace("\0", " "), dim=True) for line in wrapped)
