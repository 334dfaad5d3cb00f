"""Whether the change is to blame for what could not be measured. It is, unless that is ruled out."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from kern.frontends.github.base import Base
from kern.frontends.github.runner import Runner
from kern.frontends.github.state import Plan
from kern.gate.calls_of_tests import CALLS
from kern.gate.generated import GENERATED
from kern.project.errors import UsageError
from kern.project.git import GitError
from kern.report.findings import Finding, findings
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Report

_NO_BASE = "there is no base to show that this is not new; fix it, or waive the claim"


class Attribution(NamedTuple):
    finding: Finding
    is_excused: bool
    reason: str


def is_inconclusive(report: Report) -> bool:
    """Whether it is N, and only because kern could not verify something."""
    return report.verdict is Verdict.N and all(each.level != "error" for each in findings(report))


def attributed(report: Report, plan: Plan, runner: Runner) -> list[Attribution]:
    """One for each finding of an inconclusive report. This may run the base's tests and proofs."""
    found = [each for each in findings(report) if not each.claim.waiver]
    settled = [each for finding in found if (each := _without_the_base(finding, plan, runner))]
    taken = {id(each.finding) for each in settled}
    rest = [each for each in found if id(each) not in taken]
    return [*settled, *(_with_the_base(rest, report, plan, runner) if rest else ())]


def _without_the_base(finding: Finding, plan: Plan, runner: Runner) -> Attribution | None:
    evidence = finding.evidence
    if runner.explains_by_disk(evidence):
        return Attribution(finding, True, "the runner's disk was full before any test ran")
    if not plan.base:
        if runner.explains_by_pytest(evidence):
            return Attribution(finding, True, "the runner has no pytest")
        return Attribution(finding, False, plan.base_problem or _NO_BASE)
    if finding.claim.path is None and finding.claim.name == "gate" and not evidence.part:
        return Attribution(finding, True, "the change left nothing to measure")
    if not (evidence.part or evidence.source == "proof") or evidence.origin in (GENERATED, CALLS):
        return Attribution(finding, False, "kern cannot rule out that the change caused this")
    return None


def _with_the_base(found: Sequence[Finding], report: Report, plan: Plan, runner: Runner) -> list[Attribution]:
    try:
        with ExitStack() as held:
            base = Base(plan, report, held)
            return [_compared(each, base, runner) for each in found]
    except (GitError, UsageError, OSError) as problem:
        return [Attribution(each, False, f"the base could not be measured: {problem}") for each in found]


def _compared(finding: Finding, base: Base, runner: Runner) -> Attribution:
    evidence = finding.evidence
    if evidence.source == "proof":
        difference = base.difference_in_proof(finding)
    elif edited := base.environment_file:
        # The base's tests would run among the change's packages, and so have the change's trouble too.
        difference = f"the change edits {edited}, so it may have changed the tests' environment"
    elif runner.explains_by_pytest(evidence):
        return Attribution(finding, True, "the runner has no pytest")
    elif evidence.details.get("change") == "uncompared":
        return Attribution(finding, True, "the trouble is the base's")
    else:
        difference = base.difference_in_test(evidence)
    return Attribution(finding, difference is None, difference or "the base has the same trouble")
