"""The words that every format uses for a report as a whole."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from kern.report.changes import counted, without_changes
from kern.report.findings import is_reported
from kern.testing.strength import NOT_SHOWN, SHOWN, SMOKE, strength, strengths, why_not_shown
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome

MEANINGS = {Verdict.T: "holds", Verdict.F: "fails", Verdict.N: "not established", Verdict.B: "conflict"}
_OTHER_PASSES = {
    "generated": "on contracts",
    "calls": "on contracts",
    "reported": "as reported",
    "history": "earlier",
}


def headline(report: Report) -> str:
    return f"{report.verdict} {MEANINGS[report.verdict]}: {summary(report)}"


def summary(report: Report) -> str:
    if "mutation" in report.details:
        has_proofs = any(each.source == "proof" for claim in report.claims for each in claim.evidence)
        return _score(report.details["mutation"], "tests and contracts" if has_proofs else "tests")
    if report.details.get("changes"):
        rest = replace(without_changes(report), details={**report.details, "changes": ()})
        return "; ".join(filter(None, [counted(report), summary(rest)]))
    excused = len(report.details.get("baselined", ()))
    notes = {
        f"{'claim' if excused == 1 else 'claims'} in the baseline": excused,
        "of the claims waived": sum(bool(claim.waiver) for claim in report.claims) - excused,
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
    passed = {"passed": f"passed{_of_passes(report)}"}
    return _listed({passed.get(name, name): count for name, count in counts.items()} | gaps | skipped)


def _of_passes(report: Report) -> str:
    found = strengths(report.claims)
    if not any(found.values()):
        return ""
    passed = {id(e): e for claim in report.claims for e in claim.evidence if e.outcome is Outcome.PASSED}
    bases = Counter(_OTHER_PASSES.get(each.details.get("basis", "")) for each in passed.values())
    others = _listed({"smoke": found[SMOKE]} | {words: count for words, count in bases.items() if words})
    return f" ({found[SHOWN]} shown able to fail, {found[NOT_SHOWN]} not shown{others and ', '}{others})"


def _listed(counts: Mapping[str, int] | Mapping[Outcome, int]) -> str:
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
    if claim.elsewhere:
        yield f"more of its tests are listed under other claims: {_listed(claim.elsewhere)}"
    if claim.verdict is not claim.join:
        yield "what was measured holds, but not everything was measured"
    if is_reported(claim):
        yield "test results are as reported; kern did not see them run, or check that they can fail"


def asides(report: Report) -> dict[str, list[str]]:
    """What leaves the verdict alone, but must not go unseen, by heading."""
    groups: dict[str, list[str]] = {}
    for claim, evidence in {id(e): (c, e) for c in report.claims for e in c.evidence}.values():
        name = evidence.part or claim.name
        if evidence.outcome is Outcome.SKIPPED:
            heading = "left out of the score" if "mutant" in evidence.details else "skipped"
            groups.setdefault(heading, []).append(f"{name}: {evidence.message}")
        elif strength(evidence) == SMOKE:
            groups.setdefault("declared smoke tests", []).append(name)
        elif strength(evidence) == NOT_SHOWN and "probe" in evidence.details:
            groups.setdefault("not shown able to fail", []).append(f"{name}: {why_not_shown(evidence)}")
        elif evidence.outcome is Outcome.PASSED and "earlier_attempts" in evidence.details:
            first = evidence.details["earlier_attempts"][0]
            groups.setdefault("passed on a retry", []).append(f"{name}: {first['message']}")
    return groups
