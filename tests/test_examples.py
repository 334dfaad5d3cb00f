from pathlib import Path

import pytest

import kern
from kern.checker.rules import RULES

CONTRACTS = Path(__file__).parent.parent / "contracts"
NAMES = sorted(path.name for path in (CONTRACTS / "fixed").iterdir())


@pytest.fixture(scope="module")
def evidence():
    report = kern.prove(CONTRACTS, strict=True)
    return {Path(claim.path): claim.evidence[0] for claim in report.claims}


@pytest.mark.parametrize("name", NAMES)
def test_the_fixed_contract_is_proved_from_its_own_assertions(evidence, name):
    proved = evidence[CONTRACTS / "fixed" / name]
    assert proved.outcome == "proved", proved.message
    proof = proved.details["proof"]
    assert proof["checker_rules"].keys() <= RULES.keys()  # None of which takes a step on trust.
    assert proof["checker_rules"]["assume"] == proof["premises_bound"] == proof["premises"]


@pytest.mark.parametrize("name", NAMES)
def test_the_broken_contract_has_a_counterexample(evidence, name):
    refuted = evidence[CONTRACTS / "broken" / name]
    assert refuted.outcome == "refuted", refuted.message
    assert refuted.details["counterexample"]
