import os

import pytest

import kern
from kern.gate.inventory import Inventory
from kern.project.configuration import Configuration
from kern.project.tree import Tree
from tests.support.projects import write

REPORT = '<?xml version="1.0"?><testsuites name="{}"><testsuite><testcase name="t"/></testsuite></testsuites>'
CLAIM = '[[claims]]\nname = "{0}"\ncode = ["a.py::f"]\nreports = ["{0}*.xml"]\n'


def test_a_report_that_is_older_than_its_code_leaves_a_gap(tmp_path):
    reports = dict.fromkeys(["old.xml", "new.xml"], REPORT.format("other"))
    write(
        tmp_path, {"a.py": "def f(): ...", "kern.toml": CLAIM.format("old") + CLAIM.format("new")} | reports
    )
    os.utime(tmp_path / "old.xml", (0, 0))
    assert {each.name: each.verdict for each in kern.gate(tmp_path).claims} == {"old": "N", "new": "T"}


def test_a_glob_passes_over_kerns_own_report(tmp_path):
    write(tmp_path, {"a.py": "def f(): ...", "kern.toml": CLAIM.format("r"), "r.xml": REPORT.format("kern")})
    with pytest.raises(kern.UsageError, match="matches no JUnit report"):
        kern.gate(tmp_path)


def test_a_contract_under_a_suffix_in_capitals_is_not_passed_over(tmp_path):
    with pytest.raises(kern.UsageError, match="rename it"):
        kern.gate(write(tmp_path, {"B.PY": "# @kern:ensures False\ndef f(): ..."}))


def test_a_pipe_is_not_read(tmp_path):
    for name in ("a.smt2", "b.py"):
        os.mkfifo(tmp_path / name)
    inventory = Inventory(Tree(tmp_path), Configuration())
    assert (inventory.contracts, inventory.tree.syntax("b.py")) == ([], None)
