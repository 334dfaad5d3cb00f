import json

import pytest

from kern.checker.certificate import TRANSLATOR
from kern.checking.protocol import Verify
from kern.prover.service import handle
from kern.workers.solving import Result, Solve


@pytest.fixture(scope="session")
def solve():
    """The solver's proof or model for one obligation, parsed."""
    known = {}

    def entry_for(checker, part, claim=0):
        obligation = checker.state(claim, part).obligation
        if obligation not in known:
            events = handle(Solve(obligation, 600, 0, False, True))
            known[obligation] = next(e.entry for e in events if isinstance(e, Result) and e.entry)
        return json.loads(known[obligation])

    return entry_for


@pytest.fixture(scope="session")
def offer():
    """Has an entry checked, or with None the certificate's, and gives the outcome that follows."""

    def check(checker, part, data, claim=0):
        entry = checker.entry(Verify(claim, part, None if data is None else json.dumps(data)))
        (checker.check_model if "model" in entry.data else checker.check_proof)(entry)
        return checker.conclusion(claim).outcome

    return check


@pytest.fixture(scope="session")
def settle(solve, offer):
    """Solves each part and has it checked, and gives the outcome after each."""
    return lambda checker, *parts: [offer(checker, part, solve(checker, part)) for part in parts]


@pytest.fixture(scope="session")
def certificate():
    def write(*claims, translator=TRANSLATOR):
        return json.dumps(
            {"format": "kern-certificate", "version": 1, "translator": translator, "claims": claims}
        )

    return write
