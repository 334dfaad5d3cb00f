"""The one place that concludes that a claim is proved, refuted or vacuous."""

import json
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

from kern.checker.certificate import read_json
from kern.checker.kernel import Proved, check_proof
from kern.checker.rejection import require
from kern.checking.protocol import (
    WAIVED,
    Conclusion,
    Contract,
    Goal,
    Part,
    Read,
    Refusal,
    Stated,
    Verify,
    certificate_key,
)
from kern.checking.stored import Stored, as_entry
from kern.logic.obligation import Obligation
from kern.logic.terms import Term
from kern.logic.transport import read_model, write_obligation
from kern.verdict.evidence import Outcome

if TYPE_CHECKING:
    from kern.checker.models.evaluator import Evaluator


class Entry(NamedTuple):
    """A proof or a model that is offered for one obligation."""

    claim: int
    part: Part
    data: dict[str, Any]
    is_stored: bool


class Record:
    """What has been checked of one claim."""

    def __init__(self, claim: int) -> None:
        self.claim = claim
        self.proved: dict[Part, list[Term]] = {}  # With the premises of each proof.
        self.satisfied: set[Part] = set()
        self.has_failing_call = False
        self.has_invariant = self.has_derivation = False  # Of Horn clauses.
        self.is_stored = False  # Whether the proof of its answer is the certificate's.


class Checker(ABC):
    """Holds kern's own parse of one contract. Turning to another claim forgets the one before.

    What checks an entry raises `Rejected` or `IllFormed`.
    """

    contract: Contract
    _ASSUMPTIONS: tuple[Goal, ...]  # Obligations that change whenever the assumptions do.

    def __init__(self, request: Read) -> None:
        self.request = request
        self._stored = Stored(request.certificate)
        self._latest: Record | None = None

    @abstractmethod
    def obligation(self, claim: int, part: Part) -> Obligation: ...

    @abstractmethod
    def _begin(self, claim: int) -> None:
        """Drops what was built for the claim before."""

    @abstractmethod
    def _is_refuted(self, record: Record) -> bool: ...

    @abstractmethod
    def _is_proved(self, record: Record) -> bool:
        """Vacuity aside."""

    @abstractmethod
    def _models_needed(self, claim: int) -> tuple[Goal, ...]:
        """The obligations whose models show that the claim is not vacuous."""

    @abstractmethod
    def _doubt(self, record: Record, is_waived: bool) -> Outcome | None:
        """The outcome of a proof when such a model is missing. None lets it pass with a warning."""

    def _record(self, claim: int) -> Record:
        if self._latest is None or self._latest.claim != claim:
            require(0 <= claim < len(self.contract.claims), "the contract has no such claim")
            self._latest = None
            self._begin(claim)
            self._latest = Record(claim)
        return self._latest

    def conclusion(self, claim: int) -> Conclusion:
        record = self._record(claim)
        if self._is_refuted(record):
            return Conclusion(claim, Outcome.REFUTED)
        if not self._is_proved(record):
            return Conclusion(claim)
        needed = self._models_needed(claim)
        if self.request.allow_vacuous or record.satisfied.issuperset(needed):
            return Conclusion(claim, Outcome.PROVED)
        if not record.proved.keys().isdisjoint(needed):
            return Conclusion(claim, Outcome.VACUOUS)
        waiver = record.is_stored and self._stored_entries(claim).get(WAIVED)
        is_waived = bool(waiver) and waiver == self.digest_of_assumptions(claim)
        warned = Outcome.UNKNOWN if self.request.strict else Outcome.PROVED
        return Conclusion(claim, self._doubt(record, is_waived) or warned, is_waived)

    def state(self, claim: int, part: Part) -> Stated | Refusal:
        return Stated(self._written(claim, part))

    def digest_of_assumptions(self, claim: int) -> str:
        from hashlib import sha256  # Slow to import, and most runs have no waiver.

        return sha256("".join(self._written(claim, each) for each in self._ASSUMPTIONS).encode()).hexdigest()

    def _written(self, claim: int, part: Part) -> str:
        return json.dumps(write_obligation(self.obligation(claim, part)))

    def _stored_entries(self, claim: int) -> dict[str, Any]:
        return self._stored.entries(claim, len(self.contract.claims))

    def entry(self, request: Verify) -> Entry:
        claim, part, text = self._record(request.claim).claim, request.part, request.entry
        data = self._stored_entries(claim).get(certificate_key(part)) if text is None else read_json(text)
        return Entry(claim, part, as_entry(data), is_stored=text is None)

    def check_proof(self, entry: Entry) -> Proved:
        proved = check_proof(self.obligation(entry.claim, entry.part), entry.data.get("proof"))
        record = self._record(entry.claim)
        record.proved[entry.part] = proved.premises
        if entry.part is Goal.ANSWER:
            record.is_stored = entry.is_stored
        return proved

    def check_model(self, entry: Entry) -> "Evaluator":
        from kern.checker.models.confirmation import confirm  # Slow to import, and some runs have no model.

        obligation = self.obligation(entry.claim, entry.part)
        evaluator = confirm(obligation, read_model(entry.data["model"], obligation), entry.data.get("proof"))
        self._record(entry.claim).satisfied.add(entry.part)
        return evaluator
