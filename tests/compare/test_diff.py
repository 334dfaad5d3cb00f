"""`kern.diff` on one project with an edit of each kind, which is compared once."""

import json
import re
from importlib.resources import files
from textwrap import dedent

import jsonschema
import pytest
from click.testing import CliRunner

import kern
from kern.compare import run
from kern.compare.running import Effort
from kern.frontends.cli import main
from tests.support.projects import write

PROJECT = {
    "seen.py": """
        from decimal import Decimal
        from rates import LIMIT
        COUNT = 0
        def tiers(n: int) -> int: return 10 if n «>=¦>» 50 else 5 if n «>=¦>» 10 else 0
        def kind(n: int): return «n > 0¦int(n > 0)»
        def zero(x: float) -> float: return «-x¦0 - x»
        def exponent(x: Decimal) -> Decimal: return x * Decimal(«"0.5"¦"0.50"»)
        def order(n: int): return «{"a": n, "b": 1}¦{"b": 1, "a": n}»
        def thrown(n: int): raise «KeyError¦IndexError»(n)
        def argument(xs: list[int]) -> None: «xs.append(1)¦pass»
        def shared(xs: list[int]): return «xs¦xs[:]»
        def shown(n: int) -> None: print(n«¦, end=""»)
        def named(«count¦size»: int) -> int: return «count¦size»
        def limited(n: int) -> bool: return n > LIMIT
        def counted() -> None:
            global COUNT
            COUNT += «1¦2»
        class Stock:
            def __init__(self) -> None: self.held = 0
            def add(self) -> None: self.held += 1
            def is_low(self) -> bool: return self.held «<¦<=» 2
            def is_empty(self) -> bool: return self.held «==¦<=» 0
        class Tag:
            def __init__(self) -> None: self._size = 0
            @property
            def size(self) -> int: return self._size
            def grow(self) -> None: self._size += «1¦2»
    """,
    "rates.py": "LIMIT = «7¦8»",
    "untyped.py": "def label(row): return row['name']«¦.strip()»",
    "test_untyped.py": "from untyped import label\ndef test_label(): assert label({'name': ' a '})",
    "alike.py": """
        import random
        «¦def _twice(n: int) -> int: return n + n»
        def extracted(n: int) -> int: return «n + n¦_twice(n)»
        def widened(n: int«¦, step: int = 1») -> int: return n + «1¦step»
        def «before¦after»(text: str) -> str: return text.strip().lower() + "!"
        def worded(n: int): raise ValueError(«"bad"¦"wrong"»)
        # @kern:requires n > 0
        def narrowed(n: int) -> int: return «n¦abs(n)»
        def chance() -> float: return «random.random()¦1 - random.random()»
        def unordered(a: str, b: str) -> list[str]: return list(«{a, b}¦{b, a}»)
        class Plan:
            def rate(self) -> int: return 1
            def price(self, n: int) -> int: return n * «self.rate()¦1»
            def double(self, n: int) -> int: return «n + n¦2 * n»
    """,
    "plans.py": "import alike\nclass Gold(alike.Plan):\n    def rate(self) -> int: return 2",
}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folders = [
        write(
            tmp_path_factory.mktemp("revision"),
            {path: re.sub("«(.*?)¦(.*?)»", side, dedent(text)) for path, text in PROJECT.items()},
        )
        for side in (r"\1", r"\2")
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "THOROUGH", run.BRIEF._replace(edit=Effort(100, 3), seconds_of_tests=60))
        report = kern.diff(*folders, jobs=1, timeout=120)
    return report, {each.name.partition("::")[2]: each for each in report.claims}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("kind", "result"),
        ("zero", "result"),
        ("exponent", "result"),
        ("order", "result"),
        ("thrown", "exception"),
        ("argument", "argument"),
        ("shared", "sharing"),
        ("shown", "output"),
        ("named", "signature"),
        ("counted", "global"),
        ("label", "result"),
    ],
)
def test_all_that_a_caller_can_see_counts_and_comes_with_a_test(compared, name, kind):
    found = compared[1][name].evidence[0]
    assert (found.verdict, found.details["differs_in"]) == ("F", kind)
    assert found.details["before"] != found.details["after"]
    assert f"def test_{name}_" in found.details["pytest"]


def test_each_way_of_differing_gets_its_plainest_call(compared):
    assert {each.message for each in compared[1]["tiers"].evidence} == {
        "`tiers(10)` was 5, and is now 0",
        "`tiers(50)` was 10, and is now 5",
    }


def test_a_changed_constant_is_shown_where_it_is_made(compared):
    [change] = [each for each in compared[0].details["changes"] if each["name"] == "rates.py::LIMIT"]
    assert [each["name"] for each in change["callers"]] == ["seen.py::limited"]
    assert change["differences"][0]["message"] == "`limited(8)` was True, and is now False"


def test_a_method_differs_only_on_states_that_can_arise(compared):
    assert "add()" in compared[1]["Stock.is_low"].evidence[0].details["call"]
    assert compared[1]["Stock.is_empty"].verdict != "F"


def test_a_private_field_goes_by_the_name_of_its_property(compared):
    assert "`tag.size` was 1, and is now 2" in compared[1]["Tag.grow"].evidence[0].message


def test_the_report_fits_the_schema(compared):
    schema = json.loads(files("kern.report").joinpath("report.schema.json").read_text())
    jsonschema.validate(compared[0].to_dict(), schema)


@pytest.mark.parametrize("name", ["extracted", "widened", "after", "worded", "narrowed", "Plan.double"])
def test_a_refactoring_is_proved(compared, name):
    assert compared[1][name].evidence[0].details["proof"]["trusted"] == 0


def test_a_rename_and_a_new_helper_are_listed(compared):
    assert compared[1]["after"].evidence[0].details["was"] == "alike.py::before"
    assert compared[0].details["diff"]["added"] == ["alike.py::_twice"]


@pytest.mark.parametrize("name", ["chance", "unordered"])
def test_chance_makes_no_difference(compared, name):
    assert compared[1][name].verdict != "F"


def test_a_subclass_in_another_module_keeps_a_method_from_being_proved(compared):
    assert compared[1]["Plan.price"].verdict == "N"
    assert "plans.py::Gold.rate" in compared[1]["Plan.price"].evidence[0].message


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ([], "give two files"),
        (["a.py"], "give two files"),
        (["a.py", "a.py", "--since", "HEAD"], "give two files"),
        (["main", "a.py"], "use --since"),
        ([".", "a.py"], "not a .py file"),
        (["a.py", "broken.py"], "broken.py:1:"),
    ],
)
def test_a_wrong_call_has_no_verdict(tmp_path, monkeypatch, words, why):
    monkeypatch.chdir(write(tmp_path, {"a.py": "", "broken.py": "def f(:"}))
    result = CliRunner().invoke(main, ["diff", *words])
    assert (result.exit_code, why in result.output) == (2, True)
