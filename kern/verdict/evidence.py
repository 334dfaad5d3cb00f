"""One observation from one source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from kern.verdict.belnap import Verdict


class Outcome(StrEnum):
    PROVED = "proved"
    PASSED = "passed"
    REFUTED = "refuted"
    FAILED = "failed"
    CONFLICT = "conflict"
    UNKNOWN = "unknown"
    TIMEOUT = "timeout"
    UNCHECKED = "unchecked"
    UNSUPPORTED = "unsupported"
    ERRORED = "errored"
    STARVED = "starved"
    SKIPPED = "skipped"
    VACUOUS = "vacuous"

    @property
    def verdict(self) -> Verdict:
        return _MEASURED.get(self, Verdict.N)


_MEASURED = {
    Outcome.PROVED: Verdict.T,
    Outcome.PASSED: Verdict.T,
    Outcome.REFUTED: Verdict.F,
    Outcome.FAILED: Verdict.F,
    Outcome.CONFLICT: Verdict.B,
}


class Owner(StrEnum):
    """Who has to act."""

    CODE = "code"
    CONTRACT = "contract"
    TEST = "test"
    HARNESS = "harness"


@dataclass(frozen=True, kw_only=True)
class Evidence:
    source: str  # "proof", "test", "declared" or "diff".
    outcome: Outcome
    message: str
    owner: Owner | None = None
    # Evidence with one source and origin, such as one file, is one body whose parts must all hold.
    origin: str = ""
    part: str = ""  # Which check-sat or test. Observations of the same part join.
    details: Mapping[str, Any] = field(default_factory=dict)  # Further keys of the JSON report.

    def __post_init__(self) -> None:
        if (self.owner is None) != (self.verdict is Verdict.T):
            raise ValueError("evidence names an owner exactly when it is not T")

    @property
    def verdict(self) -> Verdict:
        return self.outcome.verdict

    def to_dict(self) -> dict[str, Any]:
        head = {"source": self.source, "verdict": self.verdict.value, "outcome": self.outcome.value}
        optional = {"owner": self.owner and self.owner.value, "origin": self.origin, "part": self.part}
        return (
            head
            | {key: value for key, value in optional.items() if value}
            | {"message": self.message, **self.details}
        )
