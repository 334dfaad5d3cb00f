"""The report for a person: the verdict first, then what needs acting on."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from click import style, unstyle

from kern.report.changes import (
    Entry,
    advice,
    callers,
    changes,
    is_blocking,
    mutants_tried,
    offered_test,
    other_callers,
    verdict_of,
    what_was_found,
    without_changes,
    word,
)
from kern.report.findings import is_faulted, is_reported, worst_first
from kern.report.summary import MEANINGS, asides, outcome_word, remarks, summary
from kern.report.terminal import printable, shortened
from kern.verdict.belnap import Verdict, severity
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome

_COLOURS = {Verdict.T: "green", Verdict.F: "red", Verdict.N: "yellow", Verdict.B: "magenta"}
_WIDTH = 100
_LONGEST_VALUE, _MOST_VALUES = 400, 60
_MOST_LINES, _MOST_ASIDES, _FEW_ASIDES, _MOST_PASSES = 30, 20, 2, 4


def render(report: Report) -> str:
    """With ANSI colours, which the caller strips unless it writes to a terminal."""
    lines = [
        _coloured(f"{report.verdict} {MEANINGS[report.verdict]}", report.verdict) + f": {summary(report)}"
    ]
    lines += _changes(changes(report))
    report = without_changes(report)
    is_brief = "tests" in report.details  # Of a whole project, most of which needs no one's attention.
    for claim in worst_first(filter(_needs_acting_on if is_brief else _needs_showing, report.claims)):
        lines += ["", *_claim(claim)]
    groups = _waived(report) | asides(report) if is_brief else asides(report)
    lines += _asides(groups, _FEW_ASIDES if is_brief else _MOST_ASIDES)
    if report.warnings:
        lines += ["", *(f"{style('warning:', fg='yellow')} {printable(each)}" for each in report.warnings)]
    if "init" in report.details:
        lines += ["", *map(printable, _initialised(report.details["init"]))]
    return "\n".join(lines) + "\n"


def _changes(entries: Sequence[Entry]) -> Iterator[str]:
    """All that block, and some of the others."""
    blocking = sum(map(is_blocking, entries))
    for entry in entries[: blocking + _MOST_ASIDES]:
        yield from ("", *_change(entry))
    if rest := entries[blocking + _MOST_ASIDES :]:
        yield from ("", f"... and {len(rest)} more changes, with --format html or json")


def _change(entry: Entry) -> Iterator[str]:
    verdict = verdict_of(entry)
    was = f", formerly {entry['was']}" if "was" in entry else ""
    place = printable(f"{entry['name']} (line {entry['line']}{was})")
    yield f"{_coloured(verdict, verdict) if verdict is not None else '-'} {place}"
    yield from (f"  {_line(each['message'])}" for each in entry.get("differences", ()))
    if said := what_was_found(entry):
        label = word(entry) if verdict is None else _coloured(word(entry), verdict)
        yield f"  {label}: {_line(said)}"
    if "mutants" in entry:
        yield f"  {mutants_tried(entry)}"
        for each in entry["mutants"]["survivors"]:
            yield _line(f"    line {each['line']}: `{' '.join(each['old'].split())}` as `{each['new']}`")
    shown, more = callers(entry)
    for each in (each for each in shown if "message" in each):
        yield style(_line(f"  reaches {each['name']}: {each['message']}"), dim=True)
    if others := other_callers(shown, more):
        yield style(_line(f"  reaches {others}"), dim=True)
    test = offered_test(entry)
    if advice(entry) or test:
        yield f"  {advice(entry) or 'as a test'}{':' if test else ''}"
    yield from (f"    {printable(line)}" for line in (test or "").split("\n") if line)


def _line(text: str) -> str:
    return shortened(printable(text), 2 * _LONGEST_VALUE)


def _initialised(done: Mapping[str, Any]) -> Iterator[str]:
    held = ", ".join(f"{count} {cause}" for cause, count in done["baseline"].items()) or "nothing"
    if "workflow" not in done:
        yield f"Removed {done['removed'] or 'nothing'} from the baseline in {done['file']}. It holds {held}."
        return
    settings = ", ".join(f"`{each}`" for each in done["settings"])
    yield f"Wrote {settings}{settings and ' and '}a baseline to {done['file']}. The baseline holds {held}."
    yield "Commit that first: pull requests and agents are gated under the base's configuration."
    yield from (
        "",
        "For pull requests, save as .github/workflows/kern.yml. Fill in kern's repository and tag,",
        "and see that the `pip install` step has all that your tests need:",
    )
    yield from ("", *(f"    {line}" for line in done["workflow"].splitlines()))
    yield from ("", "For an MCP client, with kern's `mcp` extra installed:", "", f"    {done['mcp']}")


def plain_claim(claim: Claim) -> str:
    """What stands under the claim's name, for other formats to quote."""
    _, *lines = _claim(claim)
    return "\n".join(unstyle(line).removeprefix("  ") for line in lines)


def plain_asides(report: Report) -> str:
    return "\n".join(_asides(asides(report), _MOST_ASIDES)).strip("\n")


def _coloured(text: str, verdict: Verdict) -> str:
    return style(text, fg=_COLOURS[verdict], bold=True)


def _is_routine(evidence: Evidence) -> bool:
    return evidence.outcome in (Outcome.PASSED, Outcome.SKIPPED)


def _needs_showing(claim: Claim) -> bool:
    return is_reported(claim) or len(claim.evidence) > 1 or not all(map(_is_routine, claim.evidence))


def _needs_acting_on(claim: Claim) -> bool:
    """No waiver hides a failure, a conflict, or what a change took away."""
    has_changed = any("change" in each.details for each in claim.evidence)
    return is_faulted(claim) and (not claim.waiver or claim.verdict is not Verdict.N or has_changed)


def _waived(report: Report) -> dict[str, list[str]]:
    excused = set(report.details.get("baselined", ()))
    waived = (c for c in report.claims if c.waiver and c.name not in excused and not _needs_acting_on(c))
    entries = [f"{claim.name}: {claim.waiver}" for claim in waived]
    return {"waived": entries} if entries else {}


def _asides(groups: Mapping[str, Sequence[str]], most: int) -> Iterator[str]:
    for heading, entries in groups.items():
        shown = entries if len(entries) == most + 1 else entries[:most]
        yield from ("", f"{heading}:", *(f"  {printable(each)}" for each in shown))
        if len(entries) > len(shown):
            yield f"  ... and {len(entries) - len(shown)} more, with --format html or json"


def _claim(claim: Claim) -> Iterator[str]:
    yield f"{_coloured(claim.verdict, claim.verdict)} {printable(claim.name)}"
    yield from (f"  {printable(each)}" for each in remarks(claim))
    for evidence in sorted(claim.evidence, key=lambda each: -severity(each.verdict)):
        if _is_routine(evidence):
            continue
        place = f" {printable(evidence.part)}" if evidence.part not in ("", claim.name) else ""
        owner = f" [owner: {evidence.owner}]" if evidence.owner else ""
        outcome = _coloured(outcome_word(evidence), evidence.verdict)
        yield f"  {outcome}{place}: {printable(evidence.message)}{owner}"
        yield from _details(evidence)
        yield from _test_details(evidence.details)
    if not is_reported(claim):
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
    yield from (f"    {printable(each)}" for each in details.get("entries", ())[1:_MOST_LINES])
    yield from (f"  attachment: {printable(each)}" for each in details.get("attachments", ()))
    if "command" in details:
        yield f"  reproduce: {printable(details['command'])}"


def _details(evidence: Evidence) -> Iterator[str]:
    details = evidence.details
    if "goal" in details:
        yield style(f"    {details['goal']['line']} | ", dim=True) + printable(details["goal"]["text"])
    for key in ("counterexample", "candidate", "invariant"):
        if values := list(details.get(key, {}).items()):
            yield "  unconfirmed candidate:" if key == "candidate" else f"  {key}:"
            for name, value in values[:_MOST_VALUES]:
                cut = " ... (in full with --format json)" if len(value) > _LONGEST_VALUE else ""
                yield f"    {printable(name)} = {printable(value[:_LONGEST_VALUE])}{cut}"
            if len(values) > _MOST_VALUES:
                yield f"    ... and {len(values) - _MOST_VALUES} more, with --format json"
    if state := details.get("loop_state"):
        yield f"  not ruled out at the head of the loop on line {state['line']}:"
        yield from (f"    {printable(name)} = {printable(each)}" for name, each in state["variables"].items())
    for (path, line), hints in groupby(
        details.get("inferred", ()), lambda each: (each.get("path"), each["line"])
    ):
        yield f"  inferred above line {line}{f' of {printable(path)}' if path else ''}:"
        yield from (f"    {printable(each['marker'])}" for each in hints)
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
