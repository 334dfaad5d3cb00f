"""One run of pytest is judged alike by `kern test` and from its JUnit report."""

import pytest

import kern
from tests.testing.test_outcomes import SAMPLES

# A report does not show how a test passed, or where a fixture's frames begin.
UNSHOWN = "discards or suppressed or every_third or passes_where or asked_for_late"
MORE = {
    "test_import.py": "import absent",
    "test_syntax.py": "def test(:",
    "test_name.py": "lfet",
    "test_unparsed.py": "import unparsed",
    "unparsed.py": "def f(:",
    "test_raising.py": "import raising",
    "raising.py": "1 / 0",
    "test_more.py": """
        class Unequal(AssertionError): pass
        def test_own_class(): raise Unequal
        def test_import_in_subtest(subtests):
            with subtests.test(): import absent
    """,
    "documented.py": "def halve():\n    '>>> halve()'\n    raise ValueError",
}


def findings(report):
    return {
        each.part.split(" in ")[0].split("::")[-1].removesuffix(".py"): (each.outcome, each.owner)
        for claim in report.claims
        for each in claim.evidence
    }


@pytest.mark.parametrize("style", ["auto", "short", "native"])
def test_each_kind_of_fault(project, style):
    folder = project(SAMPLES | MORE | {"test_green.py": None})
    options = (
        "--ignore=unparsed.py",
        "--ignore=raising.py",
        f"--tb={style}",
        "--junitxml=report.xml",
        "--doctest-modules",
        "-k",
        f"not ({UNSHOWN})",
    )
    observed = findings(kern.test(*options, folder=folder, probe=False))
    assert len(observed) > 40
    assert findings(kern.join(folder / "report.xml")) == observed


@pytest.mark.parametrize(
    ("problem", "outcome"),
    [
        ('<failure message="ModuleNotFoundError: No module named x"/>', "errored"),
        ('<failure type="ModuleNotFoundError" message="No module named x"/>', "errored"),
        ("<failure>ImportError: cannot import name x</failure>", "errored"),
        ('<failure type="java.lang.NoClassDefFoundError" message="a/B"/>', "errored"),
        ("<failure>Error: Cannot find module 'left-pad'</failure>", "errored"),
        ('<failure message="AssertionError: ImportError: x"/>', "failed"),
        ('<failure type="AssertionError" message="ImportError: x"/>', "failed"),
        ('<failure message="ValueError: nobody knows whose"/>', "failed"),
        ('<failure message="SyntaxError: Unexpected token in JSON"/>', "failed"),
        (
            '<error>  File "/ci/shop.py", line 3, in withdraw\n    1 / 0\nZeroDivisionError: x</error>',
            "failed",
        ),
        ('<error>  File "/ci/test_a.py", line 3, in test\n    x\nNameError: x</error>', "errored"),
    ],
)
def test_what_other_runners_show(problem, outcome):
    text = f'<testsuite><testcase classname="test_a" name="test">{problem}</testcase></testsuite>'
    assert kern.join(kern.Source(text, "report.xml")).counts == {outcome: 1}
