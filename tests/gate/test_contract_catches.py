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
