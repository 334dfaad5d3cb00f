"""What both judges do with a certificate's entries."""

from typing import Any

from kern.checker.certificate import read_certificate
from kern.checker.kernel import Proved
from kern.checker.rejection import Rejected, require
from kern.logic.obligation import Obligation


class StoredEntries:
    def __init__(self, certificate: str | None, claims: int) -> None:
        self._entries: list[Any] = []
        self.refusal: str | None = None
        try:
            if certificate is not None:
                self._entries = read_certificate(certificate)
                require(len(self._entries) == claims, f"it covers {len(self._entries)} claims, not {claims}")
        except Rejected as problem:
            self.refusal = str(problem)

    def entry(self, query: int, part: str) -> dict[str, Any]:
        stored = self._entries[query]
        return as_entry(stored.get(part) if isinstance(stored, dict) else None)


def as_entry(data: object) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise Rejected("it holds nothing for this claim")
    return data


def proof_summary(obligation: Obligation, proved: Proved) -> dict[str, Any]:
    asserted = set(obligation.assertions)
    return {
        "rules": dict(proved.rules.most_common()),
        "premises": len(proved.premises),
        "premises_bound": sum(premise in asserted for premise in proved.premises),
    }
