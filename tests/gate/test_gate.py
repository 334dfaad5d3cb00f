import json

import pytest
from click.testing import CliRunner

import kern
from kern.frontends.cli import main
from kern.report import text
from tests.support.projects import by_name, outcomes, write

FILES = {
    "bank.py": """
        # @kern:requires balance >= 0
        # @kern:ensures 0 <= result <= balance
        # @kern:raises ValueError
        def withdraw(balance: int, amount: int) -> int:
            if amount > balance:
                raise ValueError("bad amount")
            return balance - amount

        # @kern:ensures result - a == -b
        def less(a: int, b: int) -> int:
            return a - b

        # @kern:ensures len(result) == len(name) + 1
        def shout(name: str) -> str:
            return name + b"!".decode()

        # @kern:ensures len(result) == len(name) + 1
        def ask(name: str) -> str:
            return name + b"?".decode()

        # @kern:ensures len(result) == len(name) + 1
        def end(name: str) -> str:
            return name + b".".decode()

        # @kern:ensures result > n
        def shrink(n: int) -> int:
            return n - 1

        def fee(amount):
            return amount // 100

        def other_fee(amount):
            return amount // 10

        def idle():
            return 1
    """,
    "test_bank.py": """
        from bank import fee, less, other_fee, withdraw

        def test_both():
            assert withdraw(100, 30) == less(100, 30) == 70

        def test_fee():
            assert fee(500) == other_fee(50) == 5

        def test_alone():
            assert fee(100) == 1
    """,
    "spec.smt2": "(declare-const x Int)(assert (> x 0))(assert (not (>= x 0)))(check-sat)",
    "old/broken.smt2": "(this is no contract",
    "junit.xml": '<testsuite><testcase name="e2e"><failure message="no"/></testcase></testsuite>',
    "kern.toml": """
        exclude = ["old"]
        no-generated-tests = ["bank.py::ask"]

        [[claims]]
        name = "greeting"
        code = ["bank.py::shout"]
        requires = ["test"]

        [[claims]]
        name = "fees"
        contracts = ["spec.smt2"]
        tests = ["test_bank.py::test_fee"]
        reports = ["*.xml"]

        [[claims]]
        name = "all tested"
        code = ["bank.py::less", "bank.py::idle"]
        requires = ["test"]

        [[claims]]
        name = "half tested"
        code = ["bank.py::other_fee", "bank.py::idle"]

        [[waivers]]
        claim = "bank.py::ask"
        reason = "text is not provable"

        [[waivers]]
        claim = "bank.py::shrink"
        reason = "only meant for a timeout"
    """,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("bank"), FILES)


@pytest.fixture(scope="module")
def report(folder):
    return kern.gate(folder, jobs=1)


@pytest.mark.parametrize(
    ("name", "verdict", "expected"),
    [
        ("bank.py::withdraw", "B", ["passed", "refuted"]),
        ("bank.py::shrink", "F", ["refuted"]),
        ("bank.py::end", "N", ["passed", "unsupported"]),
        ("bank.py::ask", "N", ["unsupported"]),
        ("greeting", "T", ["passed", "unsupported"]),
        ("fees", "B", ["failed", "passed", "proved"]),
        ("all tested", "N", ["passed", "passed", "proved", "unknown"]),
        ("half tested", "N", ["passed", "unknown"]),
        ("test_bank.py::test_alone", "T", ["passed"]),
    ],
)
def test_evidence_joins(report, name, verdict, expected):
    claim = by_name(report)[name]
    assert (claim.verdict, outcomes(claim)) == (verdict, expected)


def test_what_a_claim_takes_up_is_listed_and_counted_once(report):
    assert len(report.claims) == 9
    assert report.counts["passed"] == 6  # Three tests, and three generated ones.


def test_the_report_leads_with_the_counterexample(report):
    lines = text.render(report).splitlines()
    assert "bank.py::withdraw" in lines[2]
    assert "amount=-1" in lines[3]


def test_an_unprovable_function_says_how_to_accept_its_tests(report):
    assert any('requires = ["test"]' in each for each in report.warnings)


def test_a_waiver_covers_only_the_verdicts_that_it_names(report):
    claims = by_name(report)
    assert claims["bank.py::ask"].to_dict()["waiver"] == "text is not provable"
    assert claims["bank.py::shrink"].waiver is None
    assert kern.Report(claims=(claims["bank.py::ask"], claims["greeting"])).verdict == "T"
    assert kern.Report(claims=(claims["bank.py::ask"],)).verdict == "N"


def test_log_shows_a_claim_with_its_tests(report, folder):
    done = CliRunner().invoke(main, ["log", "bank.py::withdraw", "--folder", str(folder), "--format", "json"])
    found = {each["subject"]: each["evidence"]["outcome"] for each in json.loads(done.stdout)["entries"]}
    assert found == {"bank.py::withdraw": "refuted", "test_bank.py::test_both": "passed"}
    assert "F proof refuted" in CliRunner().invoke(main, ["log", "--folder", str(folder)]).stdout
    assert CliRunner().invoke(main, ["log", "nothing", "--folder", str(folder)]).exit_code == 2


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            {"kern.toml": "\nexclud = []"},
            "kern.toml:1:1: error: unknown key `exclud`; did you mean `exclude`",
        ),
        ({"kern.toml": 'exclude = ["gone"]'}, "kern.toml:1:13: error: `gone` matches no file"),
        (
            {"a.py": "def fee(): ...", "kern.toml": '[[claims]]\nname = "x"\ncode = "a.py::fe"'},
            "kern.toml:3:9: error: `a.py::fe` matches no function; did you mean `a.py::fee`",
        ),
        ({"kern.toml": '[[claims]]\nname = "x"\nreports = "*.xml"'}, "matches no JUnit report"),
        ({"kern.toml": '[[claims]]\nname = "x"\ntests = "t.py"'}, "3:10: error: `t.py` matches no test"),
        ({"kern.toml": '[[waivers]]\nclaim = "x"\nreason = "y"'}, "2:10: error: `x` matches no claim"),
        ({"kern.toml": "", "pyproject.toml": "[tool.kern]"}, "both configure kern"),
        ({"a.py": "# @kern:ensure 1\ndef f(): ..."}, "a.py:1:1: error: this is not a marker"),
    ],
)
def test_a_wrong_project_is_exit_2(tmp_path, files, said):
    done = CliRunner().invoke(main, ["gate", str(write(tmp_path, files))])
    assert done.exit_code == 2
    assert said in done.stderr


def test_a_given_configuration_replaces_the_project_s_and_an_empty_project_is_n(tmp_path):
    report = kern.gate(
        write(tmp_path, {"kern.toml": "wrong = 1"}), config=kern.Source("\ufeff\r\n", "kern.toml")
    )
    assert (report.verdict, report.claims[0].evidence[0].message) == ("N", "no contract or test was found")
