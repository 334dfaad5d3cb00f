from fractions import Fraction

import pytest

from evidence.generators.language import World
from kern.checker.models.operations import Undetermined, Unspecified
from kern.logic import numerals

WORLD = World()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(div (- 7) 2)", -4),
        ("(mod (- 7) (- 2))", 1),
        ("(div 7 1)", 7),
        ("(/ (+ 1.0 2.0) 6.0)", Fraction(1, 2)),
        ("(/ (+ 1.0 2.0) 1.0)", 3),
        ("(concat #b10 #b1 #b011)", 0b101011),
        ("(to_int (- 0.5))", -1),
        ("(and (<= 1 1) (<= 1 2) (not (<= 2 1)))", True),
        ("(bit 1 #x6)", True),
        ("(bit 1 #xD)", False),
        ("((_ extract 2 1) #xC)", 2),
        ("(bvnot #x3)", 12),
        ("(bvudiv #x7 #x2)", 3),
        ("(bvudiv #x7 #x0)", 15),
        ("(bvurem #x7 #x2)", 1),
        ("(bvurem #x7 #x0)", 7),
        ("(bvshl #xB #x1)", 6),
        ("(bvlshr #xB #x1)", 5),
        ("(bvashr #xB #x1)", 13),
        ("(and (bvule #x7 #x7) (bvule #x7 #x8) (not (bvule #x8 #x7)))", True),
        ("(and (bvsle #x7 #x7) (bvsle #x8 #x7) (not (bvsle #x7 #x8)))", True),
        ("(bvneg #x3)", 13),
        ("(bvadd #x9 #x8 #x2)", 3),
        ("((_ sign_extend 4) #x7)", 0x07),
        ("((_ sign_extend 4) #x8)", 0xF8),
    ],
)
def test_an_operator_has_the_standard_s_value(text, value):
    assert WORLD.value(text) == value


@pytest.mark.parametrize("text", ["(div 1 0)", "(mod 1 0)", "(/ 1.0 0.0)"])
def test_a_division_by_zero_is_left_open(text):
    with pytest.raises(Unspecified, match=r"^the standard leaves division by zero open$") as caught:
        WORLD.value(text)
    assert caught.value.allowed == ()


@pytest.mark.parametrize("text", ["(+ 255 1)", "(* 16 16)", "(/ (+ 0.5 0.0) 128.0)"])
def test_a_number_past_the_limit_is_undetermined(monkeypatch, text):
    term = WORLD.term(text)
    monkeypatch.setattr(numerals, "MAX_NUMBER_BITS", 8)
    assert WORLD.value("(+ 254 1)") == 255
    with pytest.raises(Undetermined, match="a number has more than"):
        WORLD.evaluator().value(term)
