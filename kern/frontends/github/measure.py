"""Runs kern. The project's tests descend from this process, which has no token."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import kern
from kern.frontends.github import results
from kern.frontends.github.state import Plan, Result
from kern.gateway.errors import UsageError
from kern.gateway.survey import find_configuration
from kern.report.findings import is_counted
from kern.verdict.claims import Claim, Report

_SET_ASIDE = "kern's configuration differs from the base's, and the base's was used"
_WIDENED = "the change left nothing to measure, so the whole project was gated"


def main(state: Path) -> int:
    if Result.file(state).exists():  # The inputs were refused.
        return 0
    plan = Plan.load(state)
    os.chdir(plan.folder)
    try:
        plan.warnings += _about_the_proposed_configuration(plan)
    except UsageError as problem:  # Once merged, it would fail every later change.
        results.of_error(problem, replace(plan, configuration=None)).save(state)
        return 0
    try:
        report = kern.prove(*plan.contracts, **plan.limits) if plan.contracts else _gate(plan)
    except UsageError as problem:
        results.of_error(problem, plan).save(state)
    else:
        results.of_report(report, plan, state).save(state)
    return 0


def _about_the_proposed_configuration(plan: Plan) -> list[str]:
    """Read in this step, since it may be a link to something that the step with the token could quote."""
    if not plan.configuration:
        return []
    given = (None, kern.Source(*plan.configuration))
    proposed, used = (find_configuration(Path(), each)[0] for each in given)
    return [_SET_ASIDE] * (proposed != used)


def _gate(plan: Plan) -> Report:
    configuration = kern.Source(*plan.configuration) if plan.configuration else None
    gate = partial(kern.gate, config=configuration, python=plan.python, **plan.limits)
    report = gate(since=plan.base)
    # Or a change to the README could never be merged.
    if plan.base and plan.fails_if_inconclusive and not any(map(_is_about_the_project, report.claims)):
        whole = gate()
        return replace(whole, warnings=(*report.warnings, _WIDENED, *whole.warnings))
    return report


def _is_about_the_project(claim: Claim) -> bool:
    return is_counted(claim) and (claim.name, claim.path) != ("gate", None)
