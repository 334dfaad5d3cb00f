"""Having an entry checked for a claim that two versions behave alike. A model only says what to try next."""

from kern.checker.rejection import require
from kern.checking.protocol import Finding, Rejection, Verify
from kern.checking.sameness import SamenessChecker
from kern.proving.checker.proofs import checked_proof


def verify(checker: SamenessChecker, request: Verify) -> Finding | Rejection:
    entry = checker.entry(request)
    require("model" not in entry.data, "a model is no proof")
    return checked_proof(checker, entry, request.draws)[0]
