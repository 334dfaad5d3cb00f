"""The report for code scanning: SARIF 2.1.0, with a result for each finding."""

import hashlib
import json
import os
import re
from collections import Counter
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kern.logic.limits import MAX_FILE_BYTES
from kern.report.findings import Finding, findings
from kern.report.terminal import printable, shortened
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Report
from kern.verdict.evidence import Outcome

MOST_RESULTS = 5000  # GitHub shows no more, and this many stay below its 10 MB.
_LONGEST_NOTE = 400
_LEVELS = ("error", "warning")
_WHOLE_RUNS = ("kern", "pytest")  # Claims, with no file, that stand for a run that broke down.
_RULES = {
    Outcome.REFUTED: ("A contract has a confirmed counterexample", "Fix the code, or else the contract."),
    Outcome.FAILED: ("A test failed, or missed an injected bug", "Fix what the message names as the owner."),
    Outcome.CONFLICT: ("The evidence conflicts", "Fix the flaky test, or the declared status."),
    Outcome.VACUOUS: ("A test or contract cannot fail", "Make it say something that a bug would break."),
    Outcome.UNKNOWN: ("A claim was not decided, or lost evidence", "Supply what the message asks for."),
    Outcome.TIMEOUT: ("No answer came in time", "Raise the timeout, or simplify."),
    Outcome.UNCHECKED: ("The solver's answer was not confirmed", "Restate the part that did not check."),
    Outcome.UNSUPPORTED: ("This is outside what kern can prove", "Rewrite it, or require a test instead."),
    Outcome.ERRORED: ("A test or proof could not run", "Fix the fault in the message, and run again."),
    Outcome.STARVED: ("Too few generated inputs reached the code", "Generate inputs that are valid."),
    Outcome.SKIPPED: ("A claim needs a test that was skipped", "Let the test run."),
}


def render(report: Report, folder: str = "", category: str | None = None) -> str:
    """`folder` is where the report's paths start, from the root of the repository.

    Code scanning closes each alert of a category that an upload lacks. So a run of only what changed
    since a commit has a category of its own, unless one is given.
    """
    # GitHub ignores `suppressions`, and would open an alert for a waived claim.
    counted = (each for each in findings(report) if not each.claim.waiver)
    found = sorted(counted, key=lambda each: _LEVELS.index(each.level))
    kept, notes = found[:MOST_RESULTS], list(report.warnings)
    if len(found) > len(kept):
        notes.append(f"{len(found) - len(kept):,} more findings are left out; the JSON report has them all")
    outcomes, taken = {each.evidence.outcome for each in kept}, Counter[str]()
    widths = {path: _widths(path) for path in {each.path for each in kept}}
    rules = [_rule(each) for each in _RULES if each in outcomes]
    notifications = [{"level": "warning", "message": _message(printable(each))} for each in notes]
    waived = [f"{each.verdict} {each.name} is waived: {each.waiver}" for each in report.claims if each.waiver]
    notifications += [
        {"level": "note", "message": _message(shortened(printable(each), _LONGEST_NOTE))}
        for each in waived[:MOST_RESULTS]
    ]
    if category is None and "since" in report.details:
        category = f"kern/since/{printable(report.details['since']['commit'])}"
    run = {
        **({"automationDetails": {"id": f"{category}/"}} if category else {}),
        "tool": {"driver": {"name": "kern", "version": version("kern-smt"), "rules": rules}},
        "invocations": [
            {"executionSuccessful": has_run(report), "toolExecutionNotifications": notifications}
        ],
        "columnKind": "utf16CodeUnits",
        "results": [_result(each, folder, taken, widths[each.path]) for each in kept],
        "properties": {"verdict": report.verdict, "counts": report.counts},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def has_run(report: Report) -> bool:
    """False if kern or pytest broke down, so that a finding which is absent may still be there."""
    gaps = (each for each in findings(report) if each.evidence.verdict is Verdict.N and not each.claim.waiver)
    return all((each.evidence.part or each.claim.name) not in _WHOLE_RUNS for each in gaps)


def _rule(outcome: Outcome) -> dict[str, Any]:
    meaning, advice = _RULES[outcome]
    return {
        "id": outcome,
        "shortDescription": {"text": meaning},
        "fullDescription": {"text": f"{meaning}. That is {outcome.verdict} in kern's four verdicts."},
        "help": {"text": advice},
    }


def _widths(path: str | None) -> list[int]:
    """Of the file's lines, in UTF-16 code units. Empty if it cannot be read."""
    with suppress(OSError):
        if path and os.path.isfile(path) and os.path.getsize(path) <= MAX_FILE_BYTES:
            lines = Path(path).read_text("utf-8-sig", "replace").split("\n")
            return [len(each.encode("utf-16-le")) // 2 for each in lines]
    return []


def _result(finding: Finding, folder: str, taken: Counter[str], widths: list[int]) -> dict[str, Any]:
    claim, evidence, line = finding.claim, finding.evidence, finding.line or 1
    end = 1 + (widths[line - 1] if line <= len(widths) else 0)
    taken[identity := _identity(finding)] += 1
    place = {
        # GitHub drops a result with no location, so what has no file stands on the folder.
        "artifactLocation": {"uri": _uri(os.path.join(folder, finding.path or "."))},
        "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": end},
    }
    return {
        "ruleId": evidence.outcome,
        "level": finding.level,
        "message": _message(f"{finding.title}\n{finding.message}"),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"kernFinding/v1": f"{identity}:{taken[identity]}"},
        "properties": {"verdict": claim.verdict, "source": evidence.source, "owner": evidence.owner},
    }


def _identity(finding: Finding) -> str:
    """Without line numbers, so that it outlasts edits above it."""
    name = re.sub(r"(:\d+)+(#\d+)?$", "", finding.evidence.part or finding.claim.name)
    goal = finding.evidence.details.get("goal", {}).get("text")
    return hashlib.sha256(json.dumps([name, finding.evidence.source, goal]).encode()).hexdigest()[:16]


def _uri(path: str) -> str:
    if os.path.isabs(path) and not Path(path).is_relative_to(Path.cwd()):
        return "file://" + quote(path, errors="replace")
    return quote(os.path.relpath(path), errors="replace")


def _message(text: str) -> dict[str, str]:
    """SARIF reads `{0}` as a placeholder and `[text](target)` as a link, even in plain text."""
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}
