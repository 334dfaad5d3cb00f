from itertools import product

import pytest

from evidence.generators.language import World
from kern.checker.models.evaluator import Evaluator
from kern.logic.derived import build
from kern.logic.errors import IllFormed
from kern.logic.sorts import REAL
from kern.smtlib.printer import show_term

WORLD = World("(declare-const e Float16) (declare-const h Float16) (declare-const m String)")
TERMS = WORLD.terms

DEFINITIONS = {
    "(and p)": "p",
    "(and p q)": "(and p q)",
    "(not true)": "false",
    "(=> p q r)": "(=> p (=> q r))",
    "(xor p q r)": "(not (= (not (= p q)) r))",
    "(= i j)": "(= i j)",
    "(= i j k)": "(and (= i j) (= j k))",
    "(distinct i j)": "(not (= i j))",
    "(distinct i j k)": "(distinct i j k)",
    "(- 3)": "(- 3)",
    "(- x)": "(* (- 1.0) x)",
    "(- i j 2)": "(+ i (* (- 1) j) (- 2))",
    "(/ 6.0 3.0)": "2.0",
    "(/ 1.0 0.0)": "(/ 1.0 0.0)",
    "(/ x 2.0 y)": "(/ (/ x 2.0) y)",
    "(div i j k)": "(div (div i j) k)",
    "(abs i)": "(ite (<= 0 i) i (* (- 1) i))",
    "(to_real 2)": "2.0",
    "(to_real i)": "(to_real i)",
    "(to_real x)": "x",
    "(is_int x)": "(= (to_real (to_int x)) x)",
    "((_ divisible 3) i)": "(= (mod i 3) 0)",
    "(< i j)": "(not (<= j i))",
    "(>= i j)": "(<= j i)",
    "(> i j)": "(not (<= i j))",
    "(bvsub u v u)": "(bvsub (bvsub u v) u)",
    "((_ extract 2 1) u)": "((_ extract 2 1) u)",
    "((_ zero_extend 0) u)": "u",
    "((_ zero_extend 2) u)": "(concat (_ bv0 2) u)",
    "((_ repeat 1) u)": "u",
    "((_ repeat 2) u)": "(concat u u)",
    "((_ rotate_left 4) u)": "u",
    "((_ rotate_left 5) u)": "(concat ((_ extract 2 0) u) ((_ extract 3 3) u))",
    "((_ rotate_right 1) u)": "(concat ((_ extract 0 0) u) ((_ extract 3 1) u))",
    "(_ char #x2FFFF)": '"\\u{2ffff}"',
    "((_ re.^ 2) re.all)": "((_ re.loop 2 2) re.all)",
    "(re.diff re.all re.none)": "(re.inter re.all (re.comp re.none))",
    '(str.< m "a")': '(str.< m "a")',
    '(str.<= m "a")': '(str.<= m "a")',
    "(_ +zero 2 3)": "(fp (_ bv0 1) (_ bv0 2) (_ bv0 2))",
    "(_ -oo 3 3)": "(fp (_ bv1 1) (_ bv7 3) (_ bv0 2))",
    "(_ NaN 2 4)": "(fp (_ bv0 1) (_ bv3 2) (_ bv1 3))",
    "((_ to_fp 2 2) u)": "((_ to_fp 2 2) u)",
    "((_ to_fp 2 2) RNE u)": "((_ to_fp 2 2) RNE u)",
    "(fp.eq e h)": "(fp.eq e h)",
    "(fp.leq e h)": "(fp.leq e h)",
    "(fp.lt e h)": "(fp.lt e h)",
    "(fp.geq e h)": "(fp.leq h e)",
    "(fp.gt e h)": "(fp.lt h e)",
}


def test_each_operator_is_defined_as_the_standard_has_it():
    assert {text: show_term(WORLD.term(text)) for text in DEFINITIONS} == DEFINITIONS


def signed(word):
    return word - 8 if word >= 4 else word


def quotient(a, b):
    return int(a / b) if b else 1 if a < 0 else -1


ON_UNSIGNED = {
    "bvnand": lambda a, b: ~(a & b),
    "bvnor": lambda a, b: ~(a | b),
    "bvxnor": lambda a, b: ~(a ^ b),
    "bvcomp": lambda a, b: a == b,
    "bvule": lambda a, b: a <= b,
    "bvult": lambda a, b: a < b,
    "bvuge": lambda a, b: a >= b,
    "bvugt": lambda a, b: a > b,
    "bvuaddo": lambda a, b: a + b > 7,
    "bvusubo": lambda a, b: a < b,
    "bvumulo": lambda a, b: a * b > 7,
}
ON_SIGNED = {
    "bvslt": lambda a, b: a < b,
    "bvsge": lambda a, b: a >= b,
    "bvsgt": lambda a, b: a > b,
    "bvsdiv": quotient,
    "bvsrem": lambda a, b: a - b * quotient(a, b),
    "bvsmod": lambda a, b: a % b if b else a,
    "bvsaddo": lambda a, b: not -4 <= a + b < 4,
    "bvssubo": lambda a, b: not -4 <= a - b < 4,
    "bvsmulo": lambda a, b: not -4 <= a * b < 4,
    "bvsdivo": lambda a, b: (a, b) == (-4, -1),
}


def value(name, *words):
    term = build(TERMS, name, [TERMS.bit_vector(word, 3) for word in words])
    return Evaluator(TERMS, WORLD.signature, None).value(term)


@pytest.mark.parametrize("name", ON_UNSIGNED | ON_SIGNED)
def test_a_bit_vector_operator_has_its_value_on_every_pair_of_three_bit_words(name):
    for a, b in product(range(8), repeat=2):
        expected = ON_SIGNED[name](signed(a), signed(b)) if name in ON_SIGNED else ON_UNSIGNED[name](a, b)
        assert value(name, a, b) == expected % 8, (a, b)


def test_a_word_s_signed_value():
    assert [value("sbv_to_int", word) for word in range(8)] == list(map(signed, range(8)))
    assert [word for word in range(8) if value("bvnego", word)] == [4]


@pytest.mark.parametrize(
    ("name", "args", "indices", "message"),
    [
        ("extract", "u", [1], "takes 2 indices, but got 1"),
        ("+", "", [], "needs arguments"),
        ("not", "p q", [], "takes 1 argument, but got 2"),
        ("mod", "i", [], "takes 2 arguments, but got 1"),
        ("<", "i", [], "takes 2 or more arguments, but got 1"),
        ("and", "i", [], "takes 2 or more Bool arguments"),
        ("xor", "i j", [], "takes (Bool Bool)"),
        ("-", "p", [], "takes Int or Real arguments, but got (Bool)"),
        ("divisible", "i", [0], "needs a positive index"),
        ("bvcomp", "i j", [], "takes BitVec arguments of one width, but got (Int Int)"),
        ("bvcomp", "u w", [], "takes BitVec arguments of one width"),
        ("zero_extend", "i", [0], "takes BitVec arguments"),
        ("repeat", "u", [0], "a bit-vector needs a width of at least 1"),
        ("char", "", [0x30000], "needs a code point of at most #x2FFFF"),
        ("NaN", "", [0, 5], "a float needs 2 to"),
    ],
)
def test_a_misuse_is_refused(name, args, indices, message):
    with pytest.raises(IllFormed) as caught:
        build(TERMS, name, WORLD.all(args), indices)
    assert str(caught.value).startswith(message)


def test_a_quotient_past_the_limit_on_numbers_is_not_worked_out(monkeypatch):
    monkeypatch.setattr("kern.logic.derived.is_oversized", lambda number: True)
    assert build(TERMS, "/", [TERMS.number(1, REAL), TERMS.number(3, REAL)]).op == "/"
