"""The words that every format uses for a report as a whole."""

from collections.abc import Iterator, Mapping

from kern.report.findings import is_reported
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome

MEANINGS = {Verdict.T: "holds", Verdict.F: "fails", Verdict.N: "not established", Verdict.B: "conflict"}


def headline(report: Report) -> str:
    return f"{report.verdict} {MEANINGS[report.verdict]}: {summary(report)}"


def summary(report: Report) -> str:
    if "mutation" in report.details:
        has_proofs = any(each.source == "proof" for claim in report.claims for each in claim.evidence)
        return _score(report.details["mutation"], "tests and contracts" if has_proofs else "tests")
    notes = {
        "of the claims waived": sum(bool(claim.waiver) for claim in report.claims),
        "of the generated tests not repeated": len(report.details.get("spared", ())),
    }
    return "; ".join([_outcomes(report), *(f"{count} {note}" for note, count in notes.items() if count)])


def _outcomes(report: Report) -> str:
    counts = report.counts
    if not any(each.source == "test" for claim in report.claims for each in claim.evidence):
        return _listed(counts)
    skipped = {"skipped": counts.pop("skipped", 0)}
    unmeasured = {name: counts.pop(name) for name in list(counts) if Outcome(name).verdict is Verdict.N}
    gaps = {f"unmeasured ({_listed(unmeasured)})": sum(unmeasured.values())}
    return _listed(counts | gaps | skipped)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


def _score(score: Mapping[str, int], checks: str) -> str:
    line = f"your {checks} caught {score['caught']} of {score['scored']} injected bugs"
    others = _listed({fate: score[fate] for fate in ("crashed", "looped", "unjudged")})
    return f"{line} (left out: {others})" if others else line


def outcome_word(evidence: Evidence) -> str:
    """An injected bug is `caught` or `survived`, not `passed` or `failed`."""
    return str(evidence.details.get("mutant", {}).get("fate", evidence.outcome))


def remarks(claim: Claim) -> Iterator[str]:
    if claim.waiver:
        yield f"waived: {claim.waiver}"
    if claim.verdict is not claim.join:
        yield "what was measured holds, but not everything was measured"
    if is_reported(claim):
        yield "test results are as reported; kern did not see them run, or check that they can fail"


def asides(report: Report) -> dict[str, list[str]]:
    """What leaves the verdict alone, but must not go unseen, by heading."""
    groups: dict[str, list[str]] = {}
    for claim in report.claims:
        for evidence in (e for e in claim.evidence if e.outcome in (Outcome.PASSED, Outcome.SKIPPED)):
            name, probe = evidence.part or claim.name, evidence.details.get("probe", {})
            if evidence.outcome is Outcome.SKIPPED:
                heading = "left out of the score" if "mutant" in evidence.details else "skipped"
                groups.setdefault(heading, []).append(f"{name}: {evidence.message}")
            elif probe.get("finding") == "smoke":
                groups.setdefault("declared smoke tests", []).append(name)
            elif probe.get("finding") == "undecided":
                heading = "passed, but kern cannot tell whether they can fail"
                groups.setdefault(heading, []).append(f"{name}: {probe['reason']}")
            elif "earlier_attempts" in evidence.details:
                first = evidence.details["earlier_attempts"][0]
                groups.setdefault("passed on a retry", []).append(f"{name}: {first['message']}")
    return groups
