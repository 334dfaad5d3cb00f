"""A report in one line."""

from collections.abc import Mapping

from kern.verdict.belnap import Verdict
from kern.verdict.claims import Report
from kern.verdict.evidence import Outcome


def summary(report: Report) -> str:
    if "mutation" in report.details:
        has_proofs = any(each.source == "proof" for claim in report.claims for each in claim.evidence)
        return _score(report.details["mutation"], "tests and contracts" if has_proofs else "tests")
    waived = sum(bool(claim.waiver) for claim in report.claims)
    return _outcomes(report) + f"; {waived} of the claims waived" * bool(waived)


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


def _score(score: Mapping[str, int], judges: str) -> str:
    line = f"your {judges} caught {score['caught']} of {score['scored']} injected bugs"
    others = _listed({fate: score[fate] for fate in ("crashed", "looped", "unjudged")})
    return f"{line} (left out: {others})" if others else line
