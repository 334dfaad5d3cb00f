"""The search for failing calls, whatever the prover can read. Each name says what must become of it."""

import json
import sys
from dataclasses import replace

import pytest

import kern
from kern.project.sources import load
from kern.proving.contracts import Options
from kern.python.modules import Module
from kern.testing.describing import claims_in
from kern.testing.refuting import Unsettled, searched
from kern.testing.runner.preparation import prepare
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner
from tests.support.projects import write

PARTS = """
    from dataclasses import dataclass

    # @kern:invariant self.first <= self.last
    @dataclass
    class Span:
        first: int
        last: int

    # @kern:requires n > 0
    def share(n: int) -> int:
        return 1
"""
CODE = """
    from __future__ import annotations
    import datetime as dt, enum, math, os, random, socket
    from dataclasses import dataclass
    from decimal import Decimal
    from typing import TYPE_CHECKING, Annotated, Any, Callable, Literal, NamedTuple, TypedDict
    import pydantic
    from .parts import Span, share
    if TYPE_CHECKING:
        from collections.abc import Sequence
        from fractions import Fraction

    RATES, CALLS, HUNDRED = {"free": 0, "team": 3}, [], 100
    Colour = enum.Enum("Colour", "RED GREEN")

    class Point(NamedTuple):
        x: int
        y: int

    class Row(TypedDict, total=False):
        count: int

    class Order(pydantic.BaseModel):
        units: int = pydantic.Field(ge=5, le=900)

    @dataclass
    class Node:
        next: Node | None

    # @kern:invariant 0 <= self.held <= self.seats
    class Hall:
        # @kern:requires seats > 2
        def __init__(self, seats: int):
            self.seats, self.held = seats, 0

        # @kern:requires 0 < n <= self.seats - self.held
        def holds(self, n: int):
            self.held += n

        def bad_release(self):
            self.held -= 9 * (self.held > 0)

        # @kern:raises KeyError
        def bad_exit(self):
            self.held = -1
            raise KeyError

        def bad_midway(self):
            self.held -= 1
            self.holds_free
            self.held += 1

        @property
        def holds_free(self):
            return 1 // (self.seats - 2)

        # @kern:ensures self.held < 0
        def _holds_privately(self):
            self.held = -1

    # @kern:invariant self.n > 0
    @dataclass
    class Count:
        n: int
        def __post_init__(self):
            if self.n < 0:
                raise ValueError

    # @kern:invariant self.n > 0
    class Base:
        def __init__(self, n: int):
            self.n = n

    # @kern:ensures result >= 0
    def holds_of_lawful_objects(span: Span, order: Order, n: Annotated[int, pydantic.Field(gt=0)]):
        return span.last - span.first + 1 // (order.units // 5) // n

    # @kern:requires True
    def bad_object(first: int):
        return Span(first, 0)

    # @kern:requires True
    def bad_callee(n: int):
        return share(n)

    # @kern:ensures len(a) == old(len(a))
    def bad_alias(a: list[int], b: list[int]):
        b.append(0)

    # @kern:requires len(rows) == 2 and all(rows)
    # @kern:ensures rows[1] == old(rows[1])
    def bad_rows(rows: list[list[int]]):
        rows[0][0] += 1

    # @kern:ensures result
    def bad_float(x: float):
        return x == x

    # @kern:ensures result
    def bad_decimal(price: Decimal):
        return price != Decimal("7.5")

    # @kern:requires True
    def bad_huge(n: int):
        return n * 0.5

    # @kern:requires True
    def bad_text(code: str):
        return int(code[4:]) if code.startswith("ORD-") and code[4:].isdigit() else 0

    # @kern:requires True
    def bad_date(day: dt.date):
        return day + dt.timedelta(1)

    # @kern:requires plan in RATES
    def bad_table(plan: str, /, *more: int, kind: Literal["a", "b"] = "a"):
        return 1 // (RATES[plan] != 3 or not more or kind == "a")

    # @kern:requires True
    def bad_kinds(colour: Colour, point: Point, row: Row, parts: Sequence[Fraction], f: Callable[[], bool]):
        return colour is Colour.GREEN and point.x and parts and f() and row["count"]

    # @kern:requires True
    def bad_chain(node: Node):
        return node.next and node.next.next.next

    # @kern:requires 100 < a < 103 and 200 < b < 203 and 300 < c < 303 and 400 < d < 403 and e == "yes"
    # @kern:raises ValueError if d == 402
    def bad_narrow(a: int, b: int, c: int, d: int, e: str):
        pass

    # @kern:ensures result < 5
    async def bad_async(n: int):
        return n

    # @kern:ensures result
    def bad_candidate(a: list[int], b: list[int]):
        return not (a is b and hash(tuple(a)) == hash((86 * HUNDRED + 75, 309)))

    # @kern:ensures result
    def holds_unless_called_before(n: int):
        CALLS.append(n)
        return len(CALLS) < 3

    # @kern:ensures result
    def holds_but_for_chance(n: int):
        return random.random() < 0.95

    # @kern:ensures result
    def holds_unless_refused(n: int):
        try:
            os.remove("precious") if n else socket.socket()
        except BaseException:
            return False
        return True

    # @kern:ensures result
    def holds_with_room(size: Literal[1, 10000000000]):
        try:
            return bytes(size) and holds_deep(size)
        except Exception:
            return False

    # @kern:requires 0 < n < 3 or n == 10**6
    def holds_deep(n: Literal[1, 2, 1000000]):
        return n <= 1 or holds_deep(n - 1)

    # @kern:requires True
    def holds_where_it_is_set_up(which: bool):
        return os.environ["NO_SUCH_VARIABLE"] if which else __import__("no_such_module")

    # @kern:requires True
    def holds_of_what_it_expects(things: list, other: Any):
        return [each.strip() for each in things], other + 1

    # @kern:requires True
    def holds_or_never_ends(kind: Literal[0, 1, 2, 3]):
        while kind == 1:
            pass
        return sum(range(10**15)) if kind == 2 else kind and os._exit(3)

    # @kern:requires True
    def holds_untyped(n):
        return 1 // n
"""
CALLS = {
    "Hall.bad_release": "[hall := Hall(3), hall.holds(1)][0].bad_release()",
    "Hall.bad_exit": "Hall(3).bad_exit()",
    "Hall.bad_midway": "Hall(3).bad_midway()",
    "Count.__post_init__": "Count(0)",
    "Base.__init__": "Base(0)",
    "bad_object": "bad_object(first=1)",
    "bad_callee": "bad_callee(n=0)",
    "bad_alias": "bad_alias(a=(same := []), b=same)",
    "bad_rows": "bad_rows(rows=[(same := [0]), same])",
    "bad_float": "bad_float(x=float('nan'))",
    "bad_decimal": "bad_decimal(price=Decimal('7.5'))",
    "bad_huge": "bad_huge(n=10**309)",
    "bad_text": "bad_text(code='ORD-\u00b2')",
    "bad_date": "bad_date(day=dt.date(9999, 12, 31))",
    "bad_table": "bad_table('team', 0, kind='b')",
    "bad_kinds": "bad_kinds(colour=Colour.GREEN, point=Point(1, 0), row={}, "
    "parts=[__import__('fractions').Fraction(0, 1)], f=lambda *_: True)",
    "bad_chain": "bad_chain(node=Node(Node(None)))",
    "bad_narrow": "bad_narrow(a=101, b=201, c=301, d=402, e='yes')",
    "bad_async": "__import__('asyncio').run(bad_async(n=5))",
    "bad_candidate": "bad_candidate(a=(a := [8675, 309]), b=a)",
}
OPEN = Evidence(source="proof", outcome=Outcome.UNSUPPORTED, owner=Owner.HARNESS, message="")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = {"shop/__init__.py": "", "shop/parts.py": PARTS, "shop/code.py": CODE, "precious": ""}
    return write(tmp_path_factory.mktemp("search"), files)


@pytest.fixture(scope="module")
def found(folder, pytestconfig):
    source = load(folder / "shop/code.py")
    hinted = replace(OPEN, details={"candidates": [{"a": "[", "b": ""}, {"a": "[8675, 309]", "b": "a"}]})
    names = claims_in("", Module(source.text.encode(), None)).keys()
    names -= {
        "::Hall.__init__",
        "::Hall.holds",
        "::Hall.holds_free",
    }  # A search that finds nothing takes longest.
    claims = [Claim(name=name, evidence=(hinted if "candidate" in name else OPEN,)) for name in sorted(names)]
    setup = prepare((), folder, None, (), 60, 4096, 1, None)
    done = searched(setup, [Unsettled("", source, claims)], Options(60), 1)
    return {name.removeprefix("::"): claim.evidence[0] for name, claim in done.items()}


def test_exactly_the_bad_are_refuted_by_small_calls(found):
    assert {name: each.details["call"] for name, each in found.items() if each.outcome == "refuted"} == CALLS


def test_what_is_not_refuted_says_what_was_tried(found, folder):
    assert found["holds_of_lawful_objects"].details["search"]["calls"] > 200
    assert "`n`, which has no type" in found["holds_untyped"].details["search"]["obstacle"]
    assert "confinement refuses" in found["holds_unless_refused"].details["search"]["obstacle"]
    assert (folder / "precious").exists()


@pytest.mark.parametrize("name", CALLS)
def test_each_comes_with_a_test_that_fails(found, folder, name, monkeypatch):
    if name in ("bad_callee", "Hall.bad_midway"):  # Python checks no `requires`, and no invariant on entry.
        assert "pytest" not in found[name].details
        return
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for module in ("shop", "shop.parts", "shop.code"):
        monkeypatch.setitem(sys.modules, module, None)
        del sys.modules[module]
    exec(found[name].details["pytest"], defined := {})
    with pytest.raises(
        (AssertionError, pytest.fail.Exception, ArithmeticError, ValueError, KeyError, AttributeError)
    ):
        defined[f"test_{name.replace('.', '_')}_counterexample"]()


ZIPPED = """import zlib
# @kern:ensures len(result) <= len(data)
def packed(data: bytes):
    return zlib.compress(data)
"""


def test_prove_runs_what_it_cannot_read_and_check_runs_nothing(tmp_path):
    file = write(tmp_path, {"m.py": ZIPPED}) / "m.py"
    [evidence] = kern.prove(file, certificate=tmp_path / "cert").claims[0].evidence
    assert (evidence.outcome, evidence.details["counterexample"]) == ("refuted", {"data": "b''"})
    assert json.loads((tmp_path / "cert").read_text())["claims"] == [{"failing_call": "packed(data=b'')"}]
    [checked] = kern.check(file, tmp_path / "cert").claims[0].evidence
    assert (checked.outcome, "packed(data=b'') fails" in checked.message) == ("unchecked", True)
    assert kern.prove(file, search=False).verdict == "N"


def test_a_module_that_cannot_be_imported_is_a_warning():
    report = kern.prove(kern.Source("import not_installed\n" + ZIPPED, "m.py"))
    assert (report.verdict, "--python" in report.warnings[0]) == ("N", True)


def test_the_gate_does_so_too_unless_told_not_to(tmp_path):
    write(tmp_path, {"m.py": ZIPPED, "n.py": ZIPPED, "kern.toml": 'no-generated-tests = ["n.py"]'})
    outcomes = {each.name: each.evidence[0].outcome for each in kern.gate(tmp_path).claims}
    assert (outcomes["m.py::packed"], outcomes["n.py::packed"]) == ("refuted", "unsupported")
