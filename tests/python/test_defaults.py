"""A call that leaves an argument out is allowed, so the proof must cover its default."""

import ast

import pytest

from kern.python.annotations import declared_type, unknown_of
from kern.python.errors import Unsupported
from kern.python.modules import Module
from kern.python.values import Values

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


def declared(parameter, after=""):
    module = Module(f"{PRELUDE}def f(x: {parameter}): pass\n{after}".encode(), None)
    signature = module.look_up("f", module.tree).node.args
    return ast.unparse(declared_type(signature.args[0].annotation, signature.defaults[0], module))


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
    names = {}
    exec(PRELUDE, names)
    assert eval(default, names) is None
    assert declared(f"int = {default}") == "int | None"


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
    assert declared(parameter) == parameter.partition(" = ")[0]


@pytest.mark.parametrize(
    "parameter",
    [
        *(
            "int = MISSING",
            "int = 1.5",
            "int = 1 / 2",
            "int = 2 ** -1",
            "int = os.getenv('N')",
            "int = nothing",
        ),
        *("bool = 2", "list[int] = ()", "list[int] = [UNSET]", "tuple[int, int] = (1, UNSET)"),
        *("tuple[int, int] = (1,)", "Box = Box(UNSET)", "Box = 0"),
    ],
)
def test_a_default_of_another_type_is_refused(parameter):
    with pytest.raises(Unsupported, match="may not be of the annotated type"):
        declared(parameter)


def test_a_type_that_is_rebound_after_its_use_is_refused():
    with pytest.raises(Unsupported, match="uses before it defines it"):
        declared("int = 1", after="int = bool")


@pytest.mark.parametrize(
    ("default", "is_optional"),
    [
        ("UNSET", True),
        ("field(default=UNSET)", True),
        ("field(default_factory=nothing)", True),
        ("field(default_factory=int)", False),
        ("field(repr=False)", False),
        ("TEN + 1", False),
    ],
)
def test_the_default_of_a_field_counts_alike(default, is_optional):
    module, values = (
        Module(f"{PRELUDE}@dataclass\nclass C:\n    x: int = {default}\nC".encode(), None),
        Values(),
    )
    instance = unknown_of(values, module, module.tree.body[-1].value, "c")
    assert (instance.content.parts["x"].is_none is not values.false) == is_optional
