"""A call that leaves an argument out is allowed, so the proof must cover its default."""

import ast

import pytest

from kern.python.errors import Unsupported
from kern.python.lower.annotations import may_be_none
from kern.python.modules import Module
from tests.support.lowering import judge, refusal

PRELUDE = """\
import os, sys
from dataclasses import dataclass, field
UNSET = None
SAME = UNSET
TEN = 10
MISSING = object()
def nothing():
    "Documented."
    return UNSET
@dataclass(frozen=True)
class Box:
    low: int
    high: int | None = 1
"""
OF_ITS_TYPE = {
    "int": "isinstance(x, int)",
    "bool": "isinstance(x, bool)",
    "list[int]": "isinstance(x, list) and all(isinstance(each, int) for each in x)",
    "tuple[int, int]": "len(x) == 2 and x[1] is not None",
    "tuple[int, int | None]": "len(x) == 2 and x[0] is not None",
    "Box": "isinstance(x, Box) and x.low is not None",
}


def program(parameter):
    condition = OF_ITS_TYPE[parameter.partition(" = ")[0]]
    return f"{PRELUDE}# @kern:ensures result\ndef f(x: {parameter}): return {condition}\n"


def is_proved(source):
    try:
        return judge(source) == "holds"
    except Unsupported:
        return False


@pytest.mark.parametrize(
    "default",
    [
        "None",
        "UNSET",
        "SAME",
        "nothing()",
        "1 if not TEN else SAME",
        "0 or UNSET",
        "UNSET and 1",
        "(lambda: None)()",
    ],
)
def test_a_default_that_is_none_allows_none(default):
    source = program(f"int = {default}")
    assert judge(source) == "fault"
    module = Module(source.encode(), None)
    assert may_be_none(module, module.tree.body[-1].args.defaults[0])


@pytest.mark.parametrize(
    "parameter",
    [
        *("int = TEN", "int = -TEN * 2 ** 3", "int = UNSET or 1", "int = sys.maxsize", "int = True"),
        *("int = int(os.environ['N'])", "int = max(TEN, 1)", "bool = TEN > 1", "bool = not MISSING"),
        *("list[int] = [TEN]", "list[int] = list()", "tuple[int, int | None] = (1, UNSET)"),
        "Box = Box(1, high=UNSET)",
    ],
)
def test_a_default_of_the_annotated_type_allows_no_more(parameter):
    assert judge(program(parameter)) == "holds"


@pytest.mark.parametrize(
    "parameter",
    [
        *("int = MISSING", "int = 1.5", "int = 1 / 2", "int = 2 ** -1", "int = os.getenv('N')"),
        *("int = nothing", "bool = 2", "list[int] = ()", "list[int] = [UNSET]", "Box = Box(UNSET)"),
        *("tuple[int, int] = (1, UNSET)", "tuple[int, int] = (1,)", "Box = 0"),
    ],
)
def test_a_default_of_another_type_is_covered_or_refused(parameter):
    exec(source := program(parameter), names := {"__name__": __name__})
    assert not names["f"]()
    assert not is_proved(source)


def test_a_type_that_is_rebound_after_its_use_is_refused():
    assert "uses before it defines it" in refusal(
        "# @kern:requires True\ndef f(x: int = 1): return x + 1\nint = bool"
    )


@pytest.mark.parametrize(
    ("default", "is_optional"),
    [
        ("UNSET", True),
        ("field(default=UNSET)", True),
        ("field(default_factory=nothing)", True),
        ("field(default_factory=int)", False),
        ("field(default_factory=os.getpid)", False),
        ("field(repr=False)", False),
        ("TEN + 1", False),
    ],
)
def test_the_default_of_a_field_counts_alike(default, is_optional):
    source = (
        f"{PRELUDE}@dataclass\nclass C:\n x: int = {default}\n# @kern:requires True\ndef f(c: C): c.x + 1"
    )
    assert judge(source) == ("fault" if is_optional else "holds")
    module = Module(source.encode(), None)
    [field] = (each for each in ast.walk(module.tree.body[-2]) if isinstance(each, ast.AnnAssign))
    assert may_be_none(module, field.value) == ("UNSET" in default)
