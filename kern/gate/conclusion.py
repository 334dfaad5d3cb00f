"""From what a run measured to its report: the baseline, the count of tests, and a bound on its size."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kern.gate.abridging import abridged
from kern.gate.baseline import WAIVER, Debts, listed
from kern.gate.options import Project
from kern.project.configuration import Debt
from kern.project.configuration_file import find_configuration
from kern.project.errors import UsageError
from kern.testing.strength import strengths
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner

_ONLY_TESTED = (
    'to accept tests where there can be no proof, set requires = ["test"] for that claim, or waive it'
)


def concluded(report: Report, project: Project, is_whole: bool) -> Report:
    """`is_whole` says that the run saw every claim of the project."""
    if baseline := project.configuration.baseline:
        report = _with_baseline(report, project, baseline, is_whole)
    advice = [_ONLY_TESTED] if any(map(_is_only_tested, report.claims)) else []
    if any(c.waiver for c in report.claims) and all(c.waiver or c.is_skipped for c in report.claims):
        advice.append("each claim of this run is excused or skipped, so nothing is left to establish")
    return Report(
        claims=tuple(abridged(report.claims)),
        warnings=(*report.warnings, *advice),
        details={**report.details, "tests": strengths(report.claims)},
    )


def _with_baseline(report: Report, project: Project, baseline: frozenset[Debt], is_whole: bool) -> Report:
    debts = Debts(report)
    claims, paid = debts.excused(baseline), debts.paid(baseline, project.setup.probe)
    # A timeout comes and goes with the machine.
    due = sorted(each for each in paid & _still_listed(project, baseline) if each.outcome != Outcome.TIMEOUT)
    idle = sorted((paid | (debts.gone(baseline) if is_whole else set())).difference(due))
    warnings = (
        [f"the baseline lists {listed(idle)}, which this run did not find; run `kern init`"] if idle else []
    )
    excused = [each.name for each in claims if each.waiver == WAIVER]
    return replace(
        report,
        claims=(*claims, *([_outdated(project.configuration.file, due)] if due else ())),
        warnings=(*report.warnings, *warnings),
        details={**report.details, **({"baselined": excused} if excused else {})},
    )


def _still_listed(project: Project, baseline: frozenset[Debt]) -> frozenset[Debt]:
    """Under the base's configuration, a change that pays a debt removes the entry from its own."""
    if project.options.get("config") is not None:
        with suppress(UsageError):
            own, source = find_configuration(Path(project.setup.folder), None)
            return (own.baseline or frozenset()) if source.text else baseline
    return baseline


def _outdated(file: str, paid: list[Debt]) -> Claim:
    message = (
        f"remove what is fixed from {file}, or a relapse would pass: {listed(paid)}; `kern init` does that"
    )
    details = {"entries": [f"{each.name} ({each.cause})" for each in paid]}
    evidence = Evidence(
        source="test", outcome=Outcome.UNKNOWN, owner=Owner.CONTRACT, message=message, details=details
    )
    return Claim(name=f"{file}::baseline (outdated)", path=file, evidence=(evidence,))


def _is_only_tested(claim: Claim) -> bool:
    is_unprovable = any((e.source, e.outcome) == ("proof", Outcome.UNSUPPORTED) for e in claim.evidence)
    return is_unprovable and "proof" in claim.requires and claim.verdict != claim.join and not claim.waiver
