"""The last step: tells the runner and GitHub what was found. The project's tests have ended."""

import os
import secrets
import sys
from collections import Counter
from pathlib import Path

from kern.frontends.github import checks, credentials, ledger, results
from kern.frontends.github.attribution import attributed
from kern.frontends.github.prepare import given
from kern.frontends.github.runner import Runner
from kern.frontends.github.state import Annotation, Plan, Result, set_outputs
from kern.project.errors import fault
from kern.report.terminal import printable, shortened
from kern.verdict.claims import Report

_SHOWN_BY_THE_RUNNER = 10  # Annotations of each level.
_LONGEST_MESSAGE = 4000


def main(state: Path) -> int:
    plan, token = Plan.load(state), given("token")
    credentials.restore(plan.redacted_files, token)
    if plan.cache_folder:
        ledger.remove(Path(plan.cache_folder))
    result = Result.load(state) if Result.file(state).exists() else _unfinished(plan, state)
    set_outputs(result.outputs | {"conclusion": result.conclusion})
    with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as stream:
        stream.write(result.markdown)
    resume = secrets.token_hex(16)
    _print(f"::stop-commands::{resume}\n{result.log}::{resume}::")
    seen, overflow = Counter[str](), []
    for each in result.annotations:
        seen[each["level"]] += 1
        if seen[each["level"]] <= _SHOWN_BY_THE_RUNNER:
            _print(_command(each))
        else:
            overflow.append(each)
    if token and (refusal := checks.post(result, overflow, given("check-name") or "kern", token)):
        _print(f"kern: no check run was posted: {refusal}. The verdict stands.")
    return int(result.conclusion == "failure")


def _unfinished(plan: Plan, state: Path) -> Result:
    """It is N, and may be the change's doing: a test can use up the memory, or kill its parent."""
    log = state / "measure.log"
    said = log.read_text(errors="replace").strip().rpartition("\n")[2] if log.exists() else ""
    message = f"kern ended without a report: {said or 'its process was killed'}"
    report = Report(claims=(fault("kern", message, source="test"),))
    return results.of_report(report, plan, state, attributed(report, plan, Runner(plan.is_disk_full)))


def _command(annotation: Annotation) -> str:
    named = {"title": annotation["title"], "file": annotation["path"], "line": annotation["line"]}
    properties = ",".join(
        f"{name}={_escaped(printable(str(value))).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in named.items()
        if value
    )
    message = _escaped(shortened(annotation["message"], _LONGEST_MESSAGE))
    return f"::{annotation['level']} {properties}::{message}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _print(line: str) -> None:
    sys.stdout.buffer.write(f"{line}\n".encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()
