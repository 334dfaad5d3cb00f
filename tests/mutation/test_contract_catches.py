import pytest

import kern
from kern.report.summary import summary
from tests.support.projects import write

CODE = """
    def step(n):
        return n + 1

    # @kern:ensures result > n
    def after(n: int) -> int:
        return step(n)

    # @kern:ensures result < n
    def broken(n: int) -> int:
        return n + 1
"""


def test_only_a_contract_that_held_catches_a_fault(tmp_path):
    report = kern.mutate(folder=write(tmp_path, {"steps.py": CODE}))
    evidence = {
        each.details["diff"].split("\n+")[-1].strip(): each
        for c in report.claims
        if c.line == 2
        for each in c.evidence
    }
    assert (evidence["return n - 1"].source, evidence["return n - 1"].outcome) == ("proof", "passed")
    assert "contract of after" in evidence["return n - 1"].message
    assert evidence["return n + 2"].outcome == "failed"
    assert {claim.verdict for claim in report.claims if claim.line == 10} == {"F"}
    assert summary(report).startswith("your tests and contracts caught")


CALLERS = {
    "shop/__init__.py": "",
    "shop/rates.py": "STEP = 1\ndef step(n):\n    return n + STEP\n",
    "shop/till.py": """
        from .rates import step as advance

        # @kern:ensures result == n + 1
        def after(n: int) -> int:
            return advance(n)
    """,
    "test_rates.py": "from shop.rates import step\ndef test_runs(): step(1)",
}


def test_the_contract_of_a_caller_in_another_file_catches_a_fault(tmp_path):
    report = kern.mutate(folder=write(tmp_path, CALLERS), sources=["shop/rates.py"])
    messages = [claim.evidence[0].message for claim in report.claims]
    assert {claim.line for claim in report.claims} == {1, 3}
    assert all(each.startswith("caught by the contract of shop/till.py::after: ") for each in messages)
    assert (tmp_path / "shop/rates.py").read_text() == CALLERS["shop/rates.py"]


def test_the_configuration_chooses_tests_sources_and_contracts(tmp_path):
    settings = 'pytest = ["test_rates.py"]\nsources = ["shop/rates.py"]\nexclude = ["shop/till.py"]'
    folder = write(tmp_path, CALLERS | {"kern.toml": settings, "test_red.py": "def test_red(): assert 0"})
    report = kern.mutate(folder=folder)
    assert {(claim.path, claim.verdict) for claim in report.claims} == {("shop/rates.py", "F")}
    assert "must pass before" in kern.mutate("test_red.py", folder=folder).claims[0].evidence[0].message
    (folder / "kern.toml").write_text('sources = ["absent"]')
    with pytest.raises(kern.ContractError, match="`absent` matches no file"):
        kern.mutate(folder=folder)
