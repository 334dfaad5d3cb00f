"""Whether a test that passed was also shown able to fail."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner

SHOWN, NOT_SHOWN, SMOKE = STRENGTHS = ("shown", "not_shown", "smoke")
_BY_FINDING = {"noticed": SHOWN, "smoke": SMOKE}


def strength(evidence: Evidence) -> str | None:
    """None unless it is one of the project's own tests, which kern saw pass."""
    if evidence.outcome is not Outcome.PASSED or evidence.details.get("basis") != "observed":
        return None
    return _BY_FINDING.get(evidence.details.get("probe", {}).get("finding"), NOT_SHOWN)


def why_not_shown(evidence: Evidence) -> str:
    return str(evidence.details.get("probe", {}).get("reason") or "it was not probed")


def strengths(claims: Iterable[Claim]) -> dict[str, int]:
    """A test that several claims share counts once."""
    found = Counter(map(strength, {id(e): e for claim in claims for e in claim.evidence}.values()))
    return {each: found[each] for each in STRENGTHS}


def strictly(claims: Sequence[Claim]) -> list[Claim]:
    """With N for each test that was not shown able to fail."""
    weak = {id(e): e for claim in claims for e in claim.evidence if strength(e) == NOT_SHOWN}
    doubts = {
        key: replace(
            each,
            outcome=Outcome.UNKNOWN,
            owner=Owner.TEST,
            details={
                **each.details,
                "command": each.details["command"].replace("kern test", "kern test --strict", 1),
            },
            message=f"green, but not shown able to fail, which --strict requires: {why_not_shown(each)}",
        )
        for key, each in weak.items()
    }
    return [replace(c, evidence=tuple(doubts.get(id(e), e) for e in c.evidence)) for c in claims]


def is_failing_unseen(evidence: Evidence) -> bool:
    """Of a vacuous test: the check whose failure it swallows fails on the real code."""
    return bool(evidence.details.get("probe", {}).get("is_failing"))
