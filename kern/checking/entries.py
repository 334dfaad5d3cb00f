"""What both judges do with a certificate's entries."""

from functools import cache
from typing import Any

from kern.checker.certificate import TRANSLATOR, read_certificate, read_with_translator
from kern.checker.kernel import Proved
from kern.checker.rejection import Rejected, require
from kern.logic.obligation import Obligation

_MOST_STEPS_DRAWN, _WIDEST_LITERAL, _MOST_LITERALS_SHOWN = 60, 80, 8
# In an entry with no model of its assumptions: the digest of the obligation that passed without one.
WAIVED = "vacuity_waived"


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


def outline(certificate: str) -> dict[str, Any]:
    """What a certificate says apart from its proofs. One that cannot be read is rejected elsewhere."""
    try:
        entries, translator = read_with_translator(certificate)
    except Rejected:
        return {"translator": TRANSLATOR, "claims": []}
    stored = [each if isinstance(each, dict) else {} for each in entries]
    claims = [{"waived": str(each.get(WAIVED, "")), "has_model": "assumptions" in each} for each in stored]
    return {"translator": translator, "claims": claims}


def as_entry(data: object) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise Rejected("it holds nothing for this claim")
    return data


def proof_graph(proof: Any, proved: Proved) -> dict[str, Any]:
    """The steps of a proof that has been checked, if it is small enough to draw."""
    if len(proved.clauses) > _MOST_STEPS_DRAWN or len(proof["terms"]) > 10 * _MOST_STEPS_DRAWN:
        return {}
    from kern.smtlib.printer import show_term

    graph, show = [], cache(lambda literal: show_term(literal, limit=_WIDEST_LITERAL))
    for step, clause in zip(proof["steps"], proved.clauses, strict=True):
        literals = [
            *map(show, clause[:_MOST_LITERALS_SHOWN]),
            *["..."] * (len(clause) > _MOST_LITERALS_SHOWN),
        ]
        text = f"(or {' '.join(literals)})" if len(literals) > 1 else "".join(literals) or "false"
        earlier = step[2] if len(step) > 2 else []
        graph.append({"rule": step[0], "clause": text, "premises": [number - 1 for number in earlier]})
    return {"graph": graph}


def proof_summary(obligation: Obligation, proved: Proved) -> dict[str, Any]:
    asserted = set(obligation.assertions)
    return {
        "rules": dict(proved.rules.most_common()),
        "premises": len(proved.premises),
        "premises_bound": sum(premise in asserted for premise in proved.premises),
    }
