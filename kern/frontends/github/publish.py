"""The last step: tells the runner and GitHub what was found. The project's tests have ended."""

import os
import secrets
import sys
from collections import Counter
from pathlib import Path

from kern.frontends.github import checks, credentials, results
from kern.frontends.github.prepare import given
from kern.frontends.github.state import Annotation, Plan, Result
from kern.gateway.calls import fault
from kern.report.terminal import printable, shortened
from kern.verdict.claims import Report

_SHOWN_BY_THE_RUNNER = 10  # Annotations of each level.
_LONGEST_MESSAGE = 4000


def main(state: Path) -> int:
    plan, token = Plan.load(state), given("token")
    credentials.restore(plan.redacted_files, token)
    result = Result.load(state) if Result.file(state).exists() else _unfinished(plan, state)
    outputs = result.outputs | {"conclusion": result.conclusion}
    _append("GITHUB_OUTPUT", "".join(f"{name}={printable(value)}\n" for name, value in outputs.items()))
    _append("GITHUB_STEP_SUMMARY", result.markdown)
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
    """A fault of kern's own, or of the machine's, is N."""
    log = state / "measure.log"
    said = log.read_text(errors="replace").strip().rpartition("\n")[2] if log.exists() else ""
    message = f"kern ended without a report: {said or 'its process was killed'}"
    return results.of_report(Report(claims=(fault("kern", message),)), plan, state)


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


def _append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as stream:
        stream.write(text)
