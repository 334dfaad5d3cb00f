"""A report, or a refusal, as what the action shows and how it ends."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from click import unstyle

from kern.frontends.github import reviews
from kern.frontends.github.attribution import Attribution, is_inconclusive
from kern.frontends.github.state import Annotation, Plan, Result
from kern.project.errors import ContractError, UsageError
from kern.project.outputs import write_whole
from kern.report import markdown, sarif
from kern.report.changes import changes, is_blocking, what_was_found, word
from kern.report.findings import Finding, findings
from kern.report.formats import render
from kern.report.summary import headline, summary
from kern.report.terminal import located, printable, shortened
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Report

_SUFFIXES = {"json": "json", "sarif": "sarif", "junit": "xml", "markdown": "md", "html": "html"}
_UNVERIFIED = "**Could not verify.** Nothing here shows that the code is right, or that it is wrong.\n\n"
_IN_THE_LOG = "They are too many for this page, and end the job's log."
_MOST_REASONS, _LONGEST_REASON, _LONGEST_NOTE = 10, 200, 700
_MOST_PREFACE_BYTES = 4000  # With the report, it must fit a check run's summary.


def of_report(report: Report, plan: Plan, state: Path, attributions: Sequence[Attribution] = ()) -> Result:
    """An inconclusive report is neutral only if `attributions` excuse each of its findings."""
    report = replace(report, warnings=(*plan.warnings, *report.warnings))
    found = [each for each in findings(report) if not each.claim.waiver]
    known = {id(each.finding.evidence): each for each in attributions}
    annotations = [_of_finding(each, known.get(id(each.evidence)), plan) for each in found]
    annotations += _of_changes(report, plan)
    annotations += [_annotation("notice", "kern", printable(each), plan) for each in report.warnings]
    conclusion, title = "success" if report.verdict is Verdict.T else "failure", headline(report)
    preface, reasons = "", _reasons(attributions)
    if is_inconclusive(report):
        excused = {key for key, each in known.items() if each.is_excused}
        # With no finding, all is skipped or waived, and only a base shows that the change took nothing away.
        is_excused = all(id(each.evidence) in excused for each in found) and bool(found or plan.base)
        conclusion = "neutral" if is_excused and not plan.fails_if_inconclusive else "failure"
        title = f"N could not verify: {summary(report)}"
        annotations.insert(
            0, _annotation("warning" if conclusion == "neutral" else "error", "kern", title, plan)
        )
        preface = _UNVERIFIED + (markdown.block(reasons) if reasons else "")
    how, lines = reviews.instructions(report, plan) if conclusion == "failure" else ("", "")
    if how:
        shown = markdown.block(lines if len(lines.encode()) <= _MOST_PREFACE_BYTES else _IN_THE_LOG)
        preface = f"{how}\n\n{shown}"
    return Result(
        conclusion=conclusion,
        title=title,
        markdown=markdown.render(report, preface) if changes(report) else preface + markdown.render(report),
        log=unstyle(render(report, "text")) + "".join(f"{each}\n" for each in (reasons, how, lines) if each),
        annotations=annotations,
        outputs=_written(report, plan, state / "reports"),
    )


def _of_finding(finding: Finding, attribution: Attribution | None, plan: Plan) -> Annotation:
    level = "error" if attribution and not attribution.is_excused else finding.level
    message = f"{finding.message}\n{_ruling(attribution)}" if attribution else finding.message
    return _annotation(level, finding.title, message, plan, finding.path, finding.line)


def _of_changes(report: Report, plan: Plan) -> Iterator[Annotation]:
    """What a reviewer should see on a changed line, though it does not block."""
    for entry in (each for each in changes(report) if not is_blocking(each)):
        notes = []
        if "differences" in entry:
            notes.append(
                (entry["line"], [*(each["message"] for each in entry["differences"]), what_was_found(entry)])
            )
        for each in entry.get("mutants", {}).get("survivors", ()):
            notes.append((each["line"], [f"no test notices if `{each['old']}` is `{each['new']}`"]))
        title = shortened(printable(f"{word(entry)} {entry['name']}"), _LONGEST_REASON)
        for line, said in notes:
            message = "\n".join(shortened(printable(each), _LONGEST_NOTE) for each in said)
            yield _annotation("notice", title, message, plan, entry["path"], line)


def _ruling(attribution: Attribution) -> str:
    ending = "not the change's doing" if attribution.is_excused else "this fails the job"
    return f"{ending}: {shortened(printable(attribution.reason), _LONGEST_REASON)}"


def _reasons(attributions: Sequence[Attribution]) -> str:
    ordered = sorted(attributions, key=lambda each: each.is_excused)
    lines = [f"{shortened(each.finding.title, _LONGEST_REASON)}: {_ruling(each)}" for each in ordered]
    text = "\n".join(lines[:_MOST_REASONS]).encode()[:_MOST_PREFACE_BYTES].decode(errors="ignore")
    return text + (f"\nand {len(lines) - _MOST_REASONS:,} more" if len(lines) > _MOST_REASONS else "")


def _written(report: Report, plan: Plan, folder: Path) -> dict[str, str]:
    """Writes each format, and returns the action's outputs."""
    folder.mkdir(exist_ok=True)
    outputs = {"verdict": report.verdict.value, "counts": json.dumps(report.counts), "reports": str(folder)}
    is_of_a_change = plan.is_pull_request and bool(plan.base) and not plan.contracts
    category = f"kern/change/{plan.use}" if is_of_a_change else None
    for name, suffix in _SUFFIXES.items():
        outputs[name] = str(folder / f"kern.{suffix}")
        text = sarif.render(report, plan.prefix, category) if name == "sarif" else render(report, name)
        write_whole(outputs[name], text)
    # Code scanning refuses the first kind. On a branch, no later upload would close the alerts of the second.
    if not sarif.has_run(report) or ("since" in report.details and not is_of_a_change):
        del outputs["sarif"]
    return outputs


def of_error(problem: UsageError, plan: Plan) -> Result:
    """A wrong call or an ill-formed contract has no verdict, and always fails."""
    if isinstance(problem, ContractError):
        title, shown = "ill-formed contract or configuration", located(problem)
        annotation = _annotation("error", title, printable(problem.message), plan, problem.path, problem.line)
        if plan.configuration and problem.path == plan.configuration[1]:
            shown += "\nThis is the base's configuration, which a change cannot replace until it is merged."
            annotation = _annotation("error", title, shown, plan)
    else:
        title, shown = "kern could not start", printable(str(problem))
        annotation = _annotation("error", title, shown, plan)
    return Result(
        conclusion="failure",
        title=title,
        markdown=f"## kern: no verdict\n\n{markdown.block(shown)}",
        log=f"{shown}\n",
        annotations=[annotation],
    )


def _annotation(
    level: str, title: str, message: str, plan: Plan, path: str | None = None, line: int | None = None
) -> Annotation:
    inside = path and os.path.relpath(os.path.join(plan.folder, path), plan.folder)
    from_root = inside and os.path.normpath(os.path.join(plan.prefix, inside))
    path = from_root if from_root and not from_root.startswith("../") else None
    return {"level": level, "title": title, "message": message, "path": path, "line": path and (line or 1)}
