"""A report, or a refusal, as what the action shows and how it ends."""

import json
import os
from dataclasses import replace
from pathlib import Path

from click import unstyle

from kern.frontends.github.state import Annotation, Plan, Result
from kern.gateway.errors import ContractError, UsageError
from kern.gateway.outputs import write_whole
from kern.report import markdown, sarif
from kern.report.findings import findings
from kern.report.formats import render
from kern.report.summary import headline, summary
from kern.report.terminal import located, printable
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Report

_SUFFIXES = {"json": "json", "sarif": "sarif", "junit": "xml", "markdown": "md", "html": "html"}
_UNVERIFIED = "**Could not verify.** Nothing here shows that the code is right, or that it is wrong.\n\n"


def of_report(report: Report, plan: Plan, state: Path) -> Result:
    report = replace(report, warnings=(*plan.warnings, *report.warnings))
    found = [each for each in findings(report) if not each.claim.waiver]
    annotations = [_annotation(e.level, e.title, e.message, plan, e.path, e.line) for e in found]
    annotations += [_annotation("notice", "kern", printable(each), plan) for each in report.warnings]
    is_unverified = report.verdict is Verdict.N and all(each.level == "warning" for each in found)
    title = f"N could not verify: {summary(report)}" if is_unverified else headline(report)
    if is_unverified:
        conclusion = "failure" if plan.fails_if_inconclusive else "neutral"
        annotations.insert(
            0, _annotation("error" if plan.fails_if_inconclusive else "warning", "kern", title, plan)
        )
    else:
        conclusion = "success" if report.verdict is Verdict.T else "failure"
    (folder := state / "reports").mkdir(exist_ok=True)
    outputs = {"verdict": report.verdict.value, "counts": json.dumps(report.counts), "reports": str(folder)}
    for name, suffix in _SUFFIXES.items():
        outputs[name] = str(folder / f"kern.{suffix}")
        write_whole(
            outputs[name], sarif.render(report, plan.prefix) if name == "sarif" else render(report, name)
        )
    return Result(
        conclusion=conclusion,
        title=title,
        markdown=_UNVERIFIED * is_unverified + markdown.render(report),
        log=unstyle(render(report, "text")),
        annotations=annotations,
        outputs=outputs,
    )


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
