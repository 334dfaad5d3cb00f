"""Claims, whose evidence joins, and reports, whose claims never do."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kern.verdict import belnap
from kern.verdict.belnap import Verdict
from kern.verdict.evidence import Evidence, Outcome

JSON_FORMAT = 1
_EXIT_CODES = {Verdict.T: 0, Verdict.F: 1, Verdict.N: 3, Verdict.B: 4}


@dataclass(frozen=True, kw_only=True)
class Claim:
    name: str
    evidence: tuple[Evidence, ...]
    path: str | None = None
    line: int | None = None
    requires: frozenset[str] = frozenset()  # Sources that must be present, beyond those that are.
    optional: frozenset[tuple[str, str]] = frozenset()  # Sources and origins whose N leaves no gap.
    waiver: str | None = None  # Why the run's verdict leaves this claim out.
    elsewhere: Mapping[Outcome, int] = field(
        default_factory=dict, hash=False
    )  # Its tests under other claims.

    @cached_property
    def _bodies(self) -> dict[tuple[str, str], Verdict]:
        """The verdict of each source and origin."""
        parts: dict[tuple[str, str], dict[str, list[Verdict]]] = {}
        for each in self.evidence:
            body = parts.setdefault((each.source, each.origin), {})
            if each.outcome is not Outcome.SKIPPED:
                body.setdefault(each.part, []).append(each.verdict)
        return {key: belnap.worst(map(belnap.join, body.values())) for key, body in parts.items()}

    @cached_property
    def join(self) -> Verdict:
        return belnap.join(self._bodies.values())

    @cached_property
    def verdict(self) -> Verdict:
        """The join, but N in place of T while something that the claim needs is unmeasured."""
        unmeasured = {key for key, verdict in self._bodies.items() if verdict is Verdict.N}
        is_missing = not self.requires <= {source for source, _ in self._bodies.keys() - unmeasured}
        has_gap = is_missing or not unmeasured <= self.optional
        return Verdict.N if has_gap and self.join is Verdict.T else self.join

    @property
    def is_skipped(self) -> bool:
        return bool(self.evidence) and all(each.outcome is Outcome.SKIPPED for each in self.evidence)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "verdict": self.verdict.value,
            "join": self.join.value,
            "path": self.path,
            "line": self.line,
            "evidence": [each.to_dict() for each in self.evidence],
            **({"requires": sorted(self.requires)} if self.requires else {}),
            **({"waiver": self.waiver} if self.waiver else {}),
            **({"elsewhere": {k.value: n for k, n in self.elsewhere.items()}} if self.elsewhere else {}),
        }


@dataclass(frozen=True, kw_only=True)
class Report:
    claims: tuple[Claim, ...]
    warnings: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # Further keys of the JSON report.

    @cached_property
    def verdict(self) -> Verdict:
        """The worst claim, leaving out deliberate skips and what is waived."""
        counted = (claim for claim in self.claims if not claim.waiver)
        return belnap.worst(claim.verdict for claim in counted if claim.requires or not claim.is_skipped)

    def __bool__(self) -> bool:
        """So that `assert kern.prove(...)` can fail."""
        return self.verdict is Verdict.T

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.verdict]

    @property
    def counts(self) -> dict[str, int]:
        """An observation that several claims share counts once."""
        found = Counter({id(each): each.outcome for c in self.claims for each in c.evidence}.values())
        return {outcome.value: found[outcome] for outcome in Outcome if found[outcome]}

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": JSON_FORMAT,
            "verdict": self.verdict.value,
            "counts": self.counts,
            "claims": [claim.to_dict() for claim in self.claims],
            "warnings": list(self.warnings),
            **self.details,
        }
