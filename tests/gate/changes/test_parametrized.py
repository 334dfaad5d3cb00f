"""One change to many tests' parameters. A name that ends in `lost` has really lost something."""

import pytest

import kern
from tests.support.projects import by_name, commit, write

HEAD = """
import pathlib, uuid, pytest
from decimal import Decimal as D
from shop import Price, double, half
rows, row, skip = pytest.mark.parametrize, pytest.param, pytest.mark.skip
"""
DOUBLES = "(x, want):\n    assert double(x) == want"
TWO = "():\n    assert double(1) == 2\n    assert double(2) == 4"


def table(rows, names="x,want", body=DOUBLES, more=""):
    return f"@pytest.mark.parametrize({names!r}, [{rows}]{more})\ndef NAME{body}"


def one(rows, check="double(x) == 2 * x"):
    return table(rows, "x", f"(x):\n    assert {check}")


ROWS, NEW_ID = "(D(1), 2), (D(2), 4)", ", ids=lambda _: uuid.uuid4().hex"
TOKEN = "(x, want):\n    assert double(len(x)) == want"
TESTS = {
    "added": (table(ROWS), table(f"(D(0), 0), {ROWS}")),
    "reordered": (table(ROWS), table("(D(2), 4), (D(1), 2)")),
    "named": (table(ROWS), table(ROWS, more=", ids=['a', 'b']")),
    "widened": (
        table(ROWS),
        table("(0, D(1), 2), (0, D(2), 4)", "z,n,want", "(z, n, want):\n    assert double(n) == want"),
    ),
    "stacked": (table(ROWS), "@rows('z', [0, 1])\n" + table(ROWS, body=DOUBLES.replace("(x,", "(z, x,"))),
    "new_skipped_row": (one("D(1)"), one("row(D(0), marks=skip), D(1)")),
    "random_ids": (table(ROWS, more=NEW_ID),) * 2,
    "random_values": (table("(uuid.uuid4().hex, 64)", body=TOKEN),) * 2,
    "paths": (one("pathlib.Path(__file__)", "double(x.suffix) == '.py.py'"),) * 2,
    "functions": (
        one("lambda: 1", "double(x()) == 2"),
        one("lambda: 2 - 1.0, lambda: 1", "double(x()) == 2"),
    ),
    "parametrized": (f"def NAME{TWO}", table("(1, 2), (2, 4), (3, 6)")),
    "computed": ("def NAME():\n    assert double(3) == 2 * 3", one("*range(5)")),
    "merged": ("def NAME():\n    assert double(3) == 6", ""),
    "replaced_lost": (table(ROWS), table("(D(0), 0), (D(2), 4)")),
    "same_id_lost": (one("D(1), D(2)"), one("D(0), D(2)")),
    "shifted_lost": (one("D(1), D(2)"), one("D(2)")),
    "skipped_lost": (one("D(1)"), one("D(0), row(D(1), marks=skip)")),
    "random_lost": (
        table("(uuid.uuid4().hex, 64)", body=TOKEN),
        table("(uuid.uuid4().hex[1:], 62)", body=TOKEN),
    ),
    "parametrized_lost": ("def NAME():\n    assert double(7) == 14", table("(0, 0), row(7, 14, marks=skip)")),
    "checks_lost": (
        "def NAME():\n    assert double(8) == 16\n    assert double(16) > 16",
        table("(8, 16), (16, 32)"),
    ),
    "named_lost": (
        one("row(uuid.uuid4().hex, id='long')"),
        one("row(uuid.uuid4().hex[:1], id='short')"),
    ),
    "merged_lost": ("def NAME():\n    assert half(6) == 3", ""),
}
SHOP = "def double(x):\n    return 2 * x\ndef half(x):\n    return x // 2\n"
PRICE = "class Price:\n    def __init__(self, n):\n        self.{} = self.n = n\n"
PRICED = "import pytest\nfrom shop import Price\n" + one("{}", "x.n > 0").replace("NAME", "test_objects")


def project(side):
    tests = "\n".join(each[side].replace("NAME", f"test_{name}") for name, each in TESTS.items())
    return {
        "shop.py": SHOP + PRICE.format(("old", "new")[side]),
        "test_shop.py": HEAD + tests,
        "test_prices.py": PRICED.format(("Price(1)", "Price(2), Price(1)")[side]),
    }


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    commit(folder := write(tmp_path_factory.mktemp("project"), project(0)))
    report = kern.gate(write(folder, project(1)), since="HEAD")
    found = (each for claim in report.claims for each in claim.evidence if "change" in each.details)
    return {each.part.partition("::test_")[2]: each.details["change"] for each in found}


def test_only_what_is_really_gone_is_flagged(flags):
    assert {name.partition("[")[0] for name in flags} == {name for name in TESTS if name.endswith("lost")}


def test_the_row_that_is_gone_is_the_one_named(flags):
    expected = {
        "replaced_lost[x0-2]": "deleted",
        "shifted_lost[x0]": "deleted",
        "skipped_lost[x0]": "skipped",
    }
    assert expected.items() <= flags.items()
    assert "shifted_lost[x1]" not in flags


def test_a_test_that_was_vacuous_already_blocks_only_once_it_is_edited(tmp_path):
    code = "# @kern:ensures result > n\ndef up(n: int) -> int:\n    return n + {}\ndown = lambda n: n - 1"
    tests = """
        from steps import down, up
        from helpers import check
        def test_old():
            down(1)
        def test_of_a_contract():
            up(1)
        def test_edited():
            down({})
        def test_emptied():
            check(down(1))
    """
    files = {
        "kern.toml": 'no-generated-tests = ["*"]',
        "tests/helpers.py": "def check(n):\n    assert n == 0",
    }
    commit(write(tmp_path, files | {"steps.py": code.format(1), "tests/test_it.py": tests.format(1)}))
    write(tmp_path, {"steps.py": code.format(2), "tests/test_it.py": tests.format(2)})
    write(tmp_path, {"tests/helpers.py": "def check(n):\n    pass"})
    claims = by_name(kern.gate(tmp_path, since="HEAD"))
    assert {name.partition("::")[2]: (each.verdict, bool(each.waiver)) for name, each in claims.items()} == {
        "up": ("T", False),
        **dict.fromkeys(["test_old", "test_of_a_contract"], ("N", True)),
        **dict.fromkeys(["test_edited", "test_emptied"], ("N", False)),
    }
