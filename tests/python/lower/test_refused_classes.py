"""Classes, calls and annotations that Python reads in a way that the translator does not follow."""

import pytest

from tests.support.lowering import refusal

PRELUDE = """\
import math
from dataclasses import InitVar, dataclass, field
from datetime import date
from enum import Enum, IntEnum
from typing import Callable, NamedTuple
def wrapped(f): return f
"""


def why(definitions, body="C", parameters=""):
    return refusal(f"{PRELUDE}{definitions}\n# @kern:requires True\ndef f({parameters}):\n {body}\n")


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("class C(int): pass", "with such bases"),
        ("class C(metaclass=type): pass", "with such bases"),
        ("@wrapped\nclass C: pass", "the decorator `wrapped`"),
        ("@dataclass(init=False)\nclass C: pass", "the decorator"),
        ("class C:\n for i in (): pass", "in a class"),
        ("class C:\n def __getattr__(self, name): pass", "defines `__getattr__`"),
        ("class C:\n def a(self): pass\n def a(self): pass", "defines `a` twice"),
        ("class C:\n a = 1\n @a.setter\n def a(self, x): pass", "a.setter"),
        ("class C(Enum):\n _a = 1", "in an enum"),
        ("class C(Enum):\n A = 1\n B = A", "a name that its class binds"),
        ("class C(Enum):\n A = 1\n @wrapped\n def b(self): pass", "the decorator `wrapped`"),
        ("class C(Enum):\n A = 1\n def __init__(self, x): pass", "its own `__init__`"),
        ("class C(IntEnum):\n A = 1\n def b(self): pass\n def __eq__(self, x): pass", "its own `__eq__`"),
        ("@dataclass\nclass C:\n a: InitVar[int]", "in a class"),
        ("@dataclass\nclass C:\n a: int = field(compare=False)", "in a dataclass"),
        ("@dataclass\nclass C:\n a: int = 0\n b: int", "no default follows"),
        ("@dataclass\nclass C:\n def name(self): pass\n def __init__(self): pass", "its own `__init__`"),
        ("# @kern:invariant False\nclass C(Enum):\n A = 1", "has an invariant"),
        ("class B: pass\n@dataclass\nclass C(B): pass", "the decorator `dataclass`"),
        *(
            (f"@dataclass({each}=True)\nclass B: pass\n@dataclass\nclass C(B): pass", "other options")
            for each in ("order", "kw_only")
        ),
        *(
            (f"@dataclass\nclass B: pass\nclass C(B):\n pass\n {each}", "without being one")
            for each in ("a: int = 1", "def __post_init__(self): pass")
        ),
        *((f"class C(Enum):\n A = 1\n {each}", "in a class") for each in ("class B: pass", "B: int = 2")),
        *(
            (f"class C(Enum):\n A = 1\n def {each}(self): pass", f"its own `{each}`")
            for each in ("__hash__", "name", "value")
        ),
        ("@dataclass\nclass C:\n __match_args__ = ()", "its own `__match_args__`"),
        ("class C(NamedTuple):\n def __add__(self, other): pass", "its own `__add__`"),
        ("from dataclasses import KW_ONLY\n@dataclass\nclass C:\n _: KW_ONLY", "in a class"),
        ("@dataclass\nclass C:\n __a: int", "in a class"),
        ("@dataclass\nclass C:\n a: 'dataclasses.InitVar[int]'", "in a class"),
        ("@dataclass\nclass C:\n a: int\n a: 'ClassVar[int]'", "in a class"),
        ("C = D\nD = C", "uses before it defines it"),
        ("def g(): return C\nC = g()", "uses before it defines it"),
    ],
)
def test_a_definition_is_refused(definition, message):
    assert message in why(definition)


USED = """\
class E(Enum):
    A = 1
class Other(Enum):
    A = 1
class Plain:
    LIMIT = 1
    class Inner: pass
    @wrapped
    def wrapped_up(self): pass
    def hidden(self, n=LIMIT): pass
    @property
    def size(self): return 1
    @size.setter
    def resize(self, size): pass
    @staticmethod
    def __neg__(): pass
class Returns:
    def __init__(self): return 1
class Unmade:
    __init__ = None
@dataclass(slots=True)
class Slots:
    a: int
@dataclass(frozen=True)
class Frozen:
    a: int
class Failure(Exception):
    def __init__(self, is_set):
        if is_set: self.args_seen = 1
@wrapped
def decorated(): pass
def one(a, /): pass
"""


@pytest.mark.parametrize(
    "use",
    [
        *("E()", "E(Other.A)", "Plain['A']", "E.A.missing", "Plain.missing", "Plain.size", "Plain(1)"),
        *("-Plain()", "Returns()", "Unmade()", "Slots(1, 2)", "Slots()", "OSError(2, 'missing')"),
        *("Plain().size = 1", "Slots(1).b = 1", "Frozen(1).a = 2", "n.a = 1", "n.real", "n()"),
        *("one()", "one(a=1)", "one(*xs)", "(1,).append(1)", "xs.missing()", "one.missing()"),
        *("Failure(n).args_seen", "date(1, 1, 1)._ordinal", "math.missing"),
    ],
)
def test_a_use_is_refused(use):
    assert use.partition(" =")[0].removeprefix("-") in why(USED, use, "n: int, xs: list[int]")


@pytest.mark.parametrize(
    ("use", "message"),
    [
        ("Plain.Inner", "class Inner"),
        ("Plain().wrapped_up()", "the decorator `wrapped`"),
        ("Plain().resize", "the decorator `size.setter`"),
        ("Plain().hidden()", "a name that its class binds"),
        ("decorated()", "the decorator `wrapped`"),
    ],
)
def test_a_member_that_cannot_be_read_is_refused_where_it_is_used(use, message):
    assert message in why(USED, use)


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        ("bytes", "the type `bytes`"),
        ("'not a type'", "the type"),
        ("Callable[[], int]", "the type"),
        ("1", "the type `1`"),
        ("Tree", "defined by itself"),
        ("Failure", "the exception `Failure`"),
        ("Odd", "with such bases"),
    ],
)
def test_a_value_of_an_unknown_type_cannot_be_used(annotation, message):
    definitions = "Tree = 'Tree'\nclass Failure(Exception): pass\nclass Odd(int): pass"
    assert message in why(definitions, "return x + 1", f"x: {annotation}")
