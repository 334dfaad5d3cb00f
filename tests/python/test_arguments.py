"""A call refutes only with arguments of the annotated types, and is written so that it can be pasted."""

from dataclasses import dataclass
from decimal import Decimal

import pytest

from kern.python.arguments import Built, Chosen, Table, Types, shown, written
from kern.python.modules import Defined
from tests.support.lowering import translate

PRELUDE = """\
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import Literal, TypedDict
class Size(Enum):
    S = 1
class Shade(Enum):
    S = 1
@dataclass
class Cart:
    n: int
@dataclass
class Bin:
    n: int
class Row(TypedDict):
    n: int
    w: str
"""


def read(annotation):
    claim = translate(f"{PRELUDE}# @kern:requires True\ndef f(x: {annotation}): pass").claim
    module = claim.function.module
    return claim, {
        each.name: claim.cx.classes.defined(Defined(module, each)) for each in module.tree.body[4:8]
    }


@pytest.mark.parametrize(
    ("annotation", "right", "wrong"),
    [
        ("Literal[1, 2]", "2", ["3", "True"]),
        ("Literal[True]", "True", ["False", "1"]),
        ("Size", "Chosen(Size, 'S')", ["Chosen(Shade, 'S')", "Chosen(Size, 'M')"]),
        ("Decimal", "Decimal(1)", ["1.0", "Decimal('NaN')"]),
        ("Cart", "Built(Cart, {'n': 1})", ["Built(Bin, {'n': 1})", "Built(Cart, {})"]),
        ("set[int]", "Table('set', [(1, None)])", ["Table('frozenset', [])", "Table('set', [('a', None)])"]),
        ("dict[int, int]", "Table('dict', [(1, 2)])", ["Table('dict', [(1, 'a')])"]),
        (
            "Row",
            "Table('dict', [('n', 1), ('w', 'a')])",
            ["Table('dict', [('n', 1)])", "Table('dict', [('n', 1), ('w', 'a'), ('z', 1)])"],
        ),
    ],
)
def test_only_a_value_of_the_annotated_type_fits(annotation, right, wrong):
    claim, kinds = read(annotation)
    types = Types(claim.cx.f, claim.inputs)
    names = kinds | {each.__name__: each for each in (Built, Chosen, Table, Decimal)}
    assert [each for each in (right, *wrong) if types.fits(claim.arguments["x"], eval(each, names))] == [
        right
    ]


@pytest.mark.parametrize(
    ("plain", "text"),
    [
        (Table("dict", [(1, 2), (3, 4)]), "{1: 2, 3: 4}"),
        (Table("set", [(1, None), (2, None)]), "{1, 2}"),
        (10**12, "10**12"),
    ],
)
def test_an_argument_is_written_as_code(plain, text):
    assert written({"x": plain}) == {"x": text}


def test_a_dataclass_with_slots_is_shown_by_its_fields():
    @dataclass(slots=True)
    class Cart:
        n: int

    assert shown(Cart(1), {Cart: read("int")[1]["Cart"]}) == "Cart(n=1)"
