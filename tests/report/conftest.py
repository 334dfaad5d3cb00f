import contextlib
from pathlib import Path

import pytest

import kern
from tests.support.projects import commit, write

_PROJECT = {
    "bank.py": """
        # @kern:requires balance >= 0
        # @kern:ensures 0 <= result <= balance
        def withdraw(balance: int, amount: int) -> int:
            return balance - amount


        # @kern:requires x > 0
        # @kern:ensures result > x
        def double(x: int) -> int:
            return 2 * x


        # @kern:ensures result == 0
        def rounded(x: int) -> int:
            return round(complex(0).real)
    """,
    "test_bank.py": """
        import pytest
        from bank import double, withdraw

        def test_withdraw():
            assert withdraw(100, 30) == 70

        def test_double():
            print("doubling")
            assert double(2) == 5

        def test_nothing():
            withdraw(1, 1)

        @pytest.mark.skip(reason="later")
        def test_later():
            assert double(1) == 2
    """,
    "holds.smt2": "(declare-const p Bool)\n(assert p)\n(assert (not p))\n(check-sat)\n",
    "fails.smt2": "(set-info :status unsat)\n(declare-const x Int)\n(assert (> x 0))\n(check-sat)\n",
    "empty.smt2": "(declare-const x Int)\n(assert (< x x))\n(assert (= x 1))\n(check-sat)\n",
    "kern.toml": '[[waivers]]\nclaim = "empty.smt2"\nreason = "being rewritten"\n',
    "junit.xml": '<testsuite><testcase name="a"><error>[[ATTACHMENT|c]]</error></testcase></testsuite>',
}


@pytest.fixture(scope="module")
def real_reports(tmp_path_factory):
    """What each verb gives on one small project."""
    folder = write(tmp_path_factory.mktemp("project"), _PROJECT)
    commit(folder)
    with contextlib.chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        kern.prove("holds.smt2", certificate="holds.cert")
        reports = {
            "prove": kern.prove(".", jobs=1),
            "check": kern.check("holds.smt2", "holds.cert"),
            "join": kern.join("holds.smt2", "junit.xml", trust_solver=True),
            "bundle": kern.bundle("sealed.zip", "holds.smt2", "fails.smt2", jobs=1),
            "check a bundle": kern.check("sealed.zip"),
            "test": kern.test(),
            "mutate": kern.mutate("-k", "withdraw"),
        }
        Path("sealed.zip").unlink()
        Path("bank.py").write_text(Path("bank.py").read_text().replace("result > x", "result >= x"))
        return reports | {"gate": kern.gate(since="HEAD", jobs=1)}
