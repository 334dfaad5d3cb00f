"""Runs kern. The project's tests descend from this process, which has no token."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import kern
from kern.frontends.github import ledger, results, reviews
from kern.frontends.github.attribution import Attribution, attributed, is_inconclusive
from kern.frontends.github.runner import Runner, lacks_pytest
from kern.frontends.github.state import Plan, Result
from kern.project.configuration_file import find_configuration
from kern.project.errors import UsageError, fault
from kern.project.ledger import LOCATION
from kern.report.findings import findings, is_counted
from kern.verdict.claims import Claim, Report

_SET_ASIDE = "kern's configuration differs from the base's, and the base's was used"
_WIDENED = "the change left nothing to measure, so the whole project was gated"
_LEDGER_EDITED = "the ledger was damaged, removed or replaced while the tests ran"


def main(state: Path) -> int:
    plan = Plan.load(state)
    lost_attempts = ledger.receive(plan, state) if plan.cache_folder else []
    if Result.file(state).exists():  # The inputs were refused.
        return 0
    os.chdir(plan.folder)
    try:
        plan.warnings += _about_the_proposed_configuration(plan)
    except UsageError as problem:  # Once merged, it would fail every later change.
        results.of_error(problem, replace(plan, configuration=None)).save(state)
        return 0
    try:
        runner = Runner(
            plan.is_disk_full, not plan.contracts and lacks_pytest(plan.setup().python, plan.folder)
        )
        report = (
            kern.prove(*plan.contracts, unconfined=plan.is_unconfined, **plan.limits)
            if plan.contracts
            else _gate_on_record(plan, state)
        )
    except UsageError as problem:
        results.of_error(problem, plan).save(state)
        return 0
    is_open = is_inconclusive(report) and not plan.fails_if_inconclusive
    attributions = attributed(report, plan, runner) if is_open else []
    if lost_attempts and (report or attributions or plan.base):  # Else it fails, and must not be excused.
        gap = _gap(lost_attempts)
        report = replace(report, claims=(*report.claims, gap.finding.claim))
        attributions.append(gap)
    results.of_report(report, plan, state, attributions).save(state)
    return 0


def _gap(attempts: list[int]) -> Attribution:
    listed = ", ".join(map(str, attempts))
    message = f"no ledger was restored from attempt {listed} of this run, so a failure there may be forgotten"
    [finding] = findings(Report(claims=(fault("earlier attempts", message, source="test"),)))
    return Attribution(finding, True, "the cache lost it, or that attempt did not run kern; start a new run")


def _about_the_proposed_configuration(plan: Plan) -> list[str]:
    """Read in this step, since it may be a link to something that the step with the token could quote."""
    if not plan.configuration:
        return []
    return [_SET_ASIDE] if find_configuration(Path(), None)[0] != plan.settings() else []


def _gate_on_record(plan: Plan, state: Path) -> Report:
    if not plan.cache_folder:
        return _gate(plan)
    ledger.install(plan, state)
    try:
        report = _gate(plan)
    finally:
        is_intact = ledger.collect(plan, state)
    edited = () if is_intact else (fault(LOCATION, _LEDGER_EDITED, source="test"),)
    return replace(report, claims=(*report.claims, *edited))


def _gate(plan: Plan) -> Report:
    configuration = kern.Source(*plan.configuration) if plan.configuration else None
    gate = partial(
        kern.gate, config=configuration, python=plan.python, unconfined=plan.is_unconfined, **plan.limits
    )
    report = gate(since=plan.base, acknowledged=plan.accepted)
    # Or a change to the README could never be merged.
    if plan.base and plan.fails_if_inconclusive and not any(map(_is_about_the_project, report.claims)):
        report = gate(since=plan.base, acknowledged=plan.accepted, whole=True)
        report = replace(report, warnings=(_WIDENED, *report.warnings))
    return reviews.advised(report, plan)


def _is_about_the_project(claim: Claim) -> bool:
    return is_counted(claim) and (claim.name, claim.path) != ("gate", None)
