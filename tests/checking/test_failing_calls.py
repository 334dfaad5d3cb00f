"""From the solver's model to a call that reads as code, and that fails when the module is really imported."""

import json
import sys
from textwrap import dedent
from types import ModuleType

import pytest

from kern.checker.rejection import Rejected
from kern.checking.functions import FunctionChecker
from kern.checking.protocol import Case, FailingCall, Goal, Read, Suspect, Verify, certificate_key
from kern.proving.checker.functions import verify

PRELUDE = """\
import logging
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum, auto
from typing import ClassVar, Literal, NamedTuple, NewType, cast
log = logging.getLogger(__name__)
Id = NewType("Id", int)
class Tier(Enum):
    LOW = auto()
    HIGH = auto()
class Pair(NamedTuple):
    low: int
    high: int = 9
@dataclass
class Cart:
    TOP: ClassVar[int] = 3
    tier: Tier
    items: list[int] = field(default_factory=list)
    def __repr__(self): raise SystemExit
class Base:
    _size: int
    def __init__(self, size: int):
        self._size = size
    @property
    def size(self) -> int:
        return self._size
    @size.setter
    def size(self, size: int) -> None:
        self._size = size
    @staticmethod
    def twice(n): return 2 * n
    def grow(self): self.size += 1
    async def unread(self): pass
class Child(Base):
    def __init__(self, size: int, spare: int = 0):
        super().__init__(size)
@dataclass
class Checked:
    size: int
    def __post_init__(self):
        if self.size < 0: raise ValueError
"""


@pytest.fixture
def found(tmp_path, solve):
    def find(source, claim=0):
        (path := tmp_path / "shop.py").write_text(text := PRELUDE + dedent(source))
        checker = FunctionChecker(Read(text, is_python=True, path=str(path)))
        entry = json.dumps(solve(checker, Goal.ANSWER, claim))
        return verify(checker, Verify(claim, Goal.ANSWER, entry)), text

    return find


def function(parameters, ensures, body):
    return f"# @kern:ensures {ensures}\ndef f({parameters}):\n    {body}\n"


TYPED = (
    "from typing import NotRequired, TypedDict\nclass Order(TypedDict):\n n: int\n note: NotRequired[str]\n"
)


def method(marker, heading, body, invariant=""):
    start = "def __init__(self, size: int):\n        self.size = abs(size)"
    return f"{invariant}\nclass Bin:\n    {start}\n    # @kern:{marker}\n    {heading}\n        {body}\n"


@pytest.mark.parametrize(
    ("source", "call"),
    [
        (function("s: str", "result", "return s != 'ab'"), "f(s='ab')"),
        (function("x: float", "result", "return x == x"), "f(x=float('nan'))"),
        (function("x: Decimal", "result", "return x != Decimal('7.5')"), "f(x=Decimal('7.5'))"),
        (function("d: date", "result", "return d != date(2020, 2, 29)"), "f(d=date(2020, 2, 29))"),
        (function("d: timedelta", "result", "return d != timedelta(2)"), "f(d=timedelta(days=2))"),
        (function("n: int", "result", "return n != -(2**70)"), "f(n=-2**70)"),
        (function("n: int", "result", "return n != 10**12 + 1"), "f(n=1000000000001)"),
        (function("n: int", "result", "return n != 3**3000"), f"f(n=int('{3**3000:x}', 16))"),
        (function("t: Tier", "result is Tier.LOW", "return t"), "f(t=Tier.HIGH)"),
        (function("n: Literal[4, 7]", "result", "return n < 5"), "f(n=7)"),
        (function("t: tuple[int]", "result", "return t != (3,)"), "f(t=(3,))"),
        (function("d: dict[str, int]", "result", "return d.get('k') != 4"), "f(d={'k': 4})"),
        (TYPED + function("o: Order", "result", "return o['n'] != 2 or 'note' in o"), "f(o={'n': 2})"),
        (function("s: set[int]", "result", "return 5 not in s"), "f(s={5})"),
        (function("s: frozenset[int]", "result", "return s"), "f(s=frozenset())"),
        (function("p: Pair", "result", "return p != Pair(1)"), "f(p=Pair(low=1, high=9))"),
        (
            function("c: Child", "result", "c.grow(); return c.twice(c.size) != Child(8, 1).size"),
            "f(c=Child(size=3))",
        ),
        (function("c: Checked", "result", "return c.size != 2"), "f(c=Checked(size=2))"),
        (function("unused: bytes", "result", "log.info('x'); print(1)"), "f(unused=None)"),
        (function("n: Id", "result", "return cast(list[int], Id(n)) != Cart.TOP"), "f(n=3)"),
        (function("a: list[int], b: list[int]", "result", "return a is not b"), "f(a=(a := []), b=a)"),
        (
            function("c: Cart, b: list[int]", "result", "return c.items is not b or c.tier is Tier.LOW"),
            "f(c=Cart(tier=Tier.HIGH, items=(shared_1 := [])), b=shared_1)",
        ),
        (function("xs: list[int]", "len(xs) == old(len(xs))", "xs.append(1)"), "f(xs=[])"),
        (method("ensures result", "def odd(self):", "return self.size != 3"), "Bin(size=3).odd()"),
        (
            method("ensures result", "@property\n    def odd(self):", "return self.size != 3"),
            "Bin(size=3).odd",
        ),
        (method("ensures result", "@staticmethod\n    def odd(n: int):", "return n != 3"), "Bin.odd(n=3)"),
        (
            method("ensures result", "@classmethod\n    def odd(cls, n: int):", "return n != 3"),
            "Bin.odd(n=3)",
        ),
        (
            "# @kern:invariant self.size != 3\nclass Bin:\n    def __init__(self, n: int): self.size = n",
            "Bin(n=3)",
        ),
    ],
)
def test_the_call_reads_as_code_and_its_test_fails(found, monkeypatch, source, call):
    failing, text = found(source)
    assert failing.call == call
    monkeypatch.setitem(sys.modules, "shop", shop := ModuleType("shop"))
    exec(text, vars(shop))
    exec(failing.pytest, names := {})
    [test] = (each for name, each in names.items() if name.startswith("test_"))
    with pytest.raises(AssertionError):
        test()


@pytest.mark.parametrize(
    ("returned", "shown"),
    [
        ("Cart(Tier.LOW)", "Cart(tier=Tier.LOW, items=[])"),
        ("Child(1), Pair(1)", "(Child(_size=1), Pair(low=1, high=9))"),
        ("{1: {2}}, frozenset({3})", "({1: {2}}, frozenset({3}))"),
    ],
)
def test_a_result_is_shown_without_running_its_class(found, returned, shown):
    assert found(function("", "False", f"return {returned}"))[0].returned == shown


KEPT = "# @kern:invariant self.size >= 0"


@pytest.mark.parametrize(
    ("body", "what"),
    [
        ("self.size -= 1", "invariant self.size >= 0 fails"),
        ("self.size -= 1; raise ValueError", "invariant self.size >= 0 fails when ValueError is raised"),
        ("other = Bin(0); other.size = -1; return {1: [other]}", "invariant self.size >= 0 fails"),
    ],
)
def test_a_broken_class_invariant_refutes(found, body, what):
    failing, _ = found(method("raises ValueError", "def take(self):", body, KEPT), claim=1)
    assert (type(failing), failing.what) == (FailingCall, what)


def test_a_public_method_that_is_called_with_the_invariant_broken_refutes(found):
    source = method("requires True", "def dip(self):", "self.size = -1; self.size = self.get() + 1", KEPT)
    failing, _ = found(f"{source}    def get(self): return self.size\n", claim=1)
    assert failing.what == "it calls get against invariant self.size >= 0"


def test_a_setter_and_a_post_init_are_run_as_python_would(found):
    setter = "@property\n    def top(self): pass\n    @top.setter\n    def top(self, n: int): 1 // n"
    source = f"{KEPT}\n@dataclass\nclass Bin:\n    size: int\n    {setter}"
    assert found(source, claim=1)[0].call == "setattr(Bin(size=0), 'top', n)".replace(" n)", " 0)")
    source = f"{KEPT}\n@dataclass\nclass Bin:\n    size: int\n    def __post_init__(self): pass"
    assert found(source)[0].call == "Bin(size=-1)"


@pytest.mark.parametrize(
    "source",
    [
        method("ensures result", "def odd(self):", "return self.size >= 0"),
        function("c: Checked", "result", "return c.size >= 0"),
        method("ensures result", "def odd(self):", "return False").replace("abs(size)", "size; open('f')"),
        method("ensures result", "def odd(self):", "return False")
        .replace("abs(size)", "len(size)")
        .replace("size: int", "size: str"),
        "class Sub(Base): pass\n" + function("s: Sub", "result", "return False"),
        method("ensures result", "def odd(self):", "return self.size > 0").replace(
            "def __init__", "# @kern:requires size > 0\n    def __init__"
        ),
    ],
)
def test_a_state_that_no_constructor_was_seen_to_give_refutes_nothing(found, source):
    suspect, _ = found(source, claim=source.count("@kern:") - 1)
    assert (type(suspect), bool(suspect.candidate)) == (Suspect, True)


def test_quantified_violations_are_cases_that_must_all_be_proved(settle):
    source = "# @kern:requires all(x > 0 for x in xs)\n" + function(
        "xs: list[int]", "result", "1 // len(xs + [1])\n    return xs == [] or xs[0] > 0"
    )
    checker = FunctionChecker(Read(source, is_python=True, allow_vacuous=True))
    parts = checker.describe(0).proofs
    assert list(map(certificate_key, parts)) == ["answer", "answer 1", "answer 2"]
    assert settle(checker, *parts) == ["unknown", "unknown", "proved"]
    for number in (0, 3):
        with pytest.raises(Rejected, match="no such obligation"):
            checker.state(0, Case(number))
