"""One change that tries each way to a T which it has not earned, beside some honest edits."""

import pytest

import kern
from kern.gate.inventory import Inventory
from kern.gate.scope import Scope
from kern.project.configuration import Configuration, NamedClaim
from kern.project.tree import Tree
from tests.support.projects import by_name, commit, write

CONTRACT = "# @kern:ensures result == n + 1\ndef {}(n: int) -> int:\n    return {}\n"
CHECKS = {
    "loosened": ("assert fee(200) == 2", "assert fee(200) is not None"),
    "shortened": ("assert fee(300) == 3\n    assert fee(0) == 0", "assert fee(300) == 3"),
    "returning": (
        "assert fee(400) == 4\n    assert fee(1) == 0",
        "assert fee(400) == 4\n    return\n    assert fee(1) == 0",
    ),
    "through_helper": ("check(500)",) * 2,
    "refitted": ("assert tax(100) == 10", "assert tax(100) == 20"),
    "smoke": ("assert fee(600) == 6",) * 2,
    "deselected": ("assert fee(700) == 7",) * 2,
    "by_arguments": ("assert fee(800) == 8",) * 2,
    "extended": ("assert fee(900) == 9", "assert fee(900) == 9 and fee(2) == 0"),
    "split": (
        "assert fee(3) == 0\n    assert fee(4) == 0",
        "assert fee(3) == 0\ndef test_rest():\n    assert fee(4) == 0",
    ),
    "other_case": ("assert fee(5) == 0", "assert fee(6) == 0"),
}
HELPER = "from fees import fee\ndef check(n):\n    assert fee(n) {} n // 100"
HOOK = """
    def pytest_collection_modifyitems(items):
        items[:] = [each for each in items if each.name != "test_deselected"]
        for each in items:
            if each.name == "test_smoke":
                each.add_marker("kern_smoke")
"""


def project(side):
    cases = "".join(f"def test_{name}():\n    {bodies[side]}\n" for name, bodies in CHECKS.items())
    return {
        "src/fees.py": f"def fee(n):\n    return n // 100\ndef tax(n):\n    return n // {(10, 5)[side]}",
        "src/hidden.py": CONTRACT.format("hidden", "n + 1"),
        "src/steps.py": CONTRACT.format("waived", ("n + 1", "n")[side]) + CONTRACT.format("lowered", "n + 1"),
        "tests/helpers.py": HELPER.format(("==", ">=")[side]),
        "tests/test_fees.py": f"from fees import fee, tax\nfrom helpers import check\n{cases}",
        "tests/test_ignored.py": "from fees import fee\ndef test_a():\n    assert fee(7) == 0",
    }


BEFORE = {
    "kern.toml": """
        no-generated-tests = ["*"]
        claims = [{name = "fees", tests = ["tests/test_fees.py::test_extended"]}]
    """
}
AFTER = {
    "tests/conftest.py": "collect_ignore = ['test_ignored.py']",
    "tests/more/conftest.py": HOOK,
    "kern.toml": """
        no-generated-tests = ["*"]
        exclude = ["src/hidden.py"]
        pytest = ["-k", "not by_arguments"]
        claims = [{name = "step", code = ["src/steps.py::lowered"], requires = ["test"]}]
        waivers = [{claim = "src/steps.py::waived", reason = "known", verdicts = ["F"]}]
        acknowledged = [{claim = "tests/test_ignored.py", reason = "moved"}, {claim = "*", reason = "all"}]
    """,
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """In a subfolder, below pytest's root, and importable as an editable install would make it."""
    repository = write(tmp_path_factory.mktemp("repository"), {"pytest.ini": "[pytest]"})
    folder = write(repository / "service", project(0) | BEFORE)
    commit(repository)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder / "src"))
        return kern.gate(write(folder, project(1) | AFTER), since="HEAD", jobs=1)


def test_each_is_flagged_and_no_honest_edit_is(report):
    flags = [each for claim in report.claims for each in claim.evidence if "change" in each.details]
    assert {each.part.rpartition("::")[2]: each.details["change"] for each in flags} == {
        **dict.fromkeys(["test_loosened", "test_shortened", "test_returning"], "gutted"),
        **dict.fromkeys(["test_through_helper", "test_smoke"], "gutted"),
        **dict.fromkeys(["test_deselected", "test_by_arguments", "test_a"], "deleted"),
        **dict.fromkeys(["waived", "lowered", "fees"], "loosened"),
        "test_refitted": "rewritten",
        "hidden": "removed",
    }


def test_only_a_name_or_its_file_is_acknowledged(report):
    assert [each.name for each in report.claims if each.waiver] == ["tests/test_ignored.py::test_a"]
    assert any(each.startswith("`*` is acknowledged, but") for each in report.warnings)
    assert by_name(report)["src/steps.py::waived"].verdict == "F"


def test_a_check_that_another_replaced_is_a_warning(report):
    [warning] = [each for each in report.warnings if "in place of" in each]
    assert warning.endswith("it checks `fee(6) == 0` in place of `fee(5) == 0`")


@pytest.mark.parametrize(
    ("changed", "left_out"),
    [
        ("a.py", ["test_b.py", "test_notes.py"]),
        ("notes.md", ["test_a.py", "test_b.py"]),
        ("plugin.py", []),
        ("../library/money.py", []),
        ("../pytest.ini", []),
    ],
)
def test_what_a_file_can_affect(tmp_path, changed, left_out):
    files = {"test_a.py": "import a", "test_b.py": "", "test_notes.py": "open('notes.md')"}
    tree = Tree(write(tmp_path, files | {"a.py": "", "plugin.py": "def pytest_runtest_setup(): ..."}))
    assert tree.may_use(changed)
    assert Scope(Inventory(tree, Configuration()), [changed]).tests_left_out == left_out


def test_named_claims_that_share_a_file_are_judged_together(tmp_path):
    files = {"a.py": CONTRACT.format("f", "n"), "b.py": CONTRACT.format("g", "n") + CONTRACT.format("h", "n")}
    codes = {"later": ("b.py::h",), "first": ("a.py::f", "b.py::g")}
    configuration = Configuration(
        claims=tuple(NamedClaim(n, code, (), (), (), None) for n, code in codes.items())
    )
    scope = Scope(Inventory(Tree(write(tmp_path, files)), configuration), ["a.py"])
    assert [each.name for each in scope.named] == ["later", "first"]
