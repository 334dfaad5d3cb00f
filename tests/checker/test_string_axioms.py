"""Each clause as text, since certificates name them by number; and that each is true of small words."""

import re
from random import Random

import pytest

from evidence.generators.rules.strings import CONTRACT
from kern.checker.string_axioms import Vocabulary, definition, regular_form, unfolding
from tests.support.rules import world_of
from tests.support.words import is_true_of_small_words

# Names for the text below, in which T is the term itself.
SHORT = {
    "|A|": "(str.len A)",
    "|B|": "(str.len B)",
    "|T|": "(str.len T)",
    "LEFT": "(str.substr A 0 AT)",
    "RIGHT": "(str.substr A (+ AT |B|) (- |A| (+ AT |B|)))",
    "AT": "(str.indexof A B 0)",
    "NUMBER": "(+ (* 9 i) j)",
    "CODE": "(* (+ i 196606) j)",
    "ONES": "(str.from_code (+ 48 (mod NUMBER 10)))",
    "UNIT": "(- (code_at A (- |A| 1)) 48)",
    "TENS": "(str.to_int (str.substr A 0 (- |A| 1)))",
    "DIGIT": '(re.range "0" "9")',
    "R1": '(re.* (str.to_re "a"))',
    "R2": '(re.++ re.allchar (re.opt (str.to_re "b")))',
    "MATCHES": "(str.in_re A (re.++ re.all R2 re.all))",
}


def substring(count):
    return [
        f"(not (<= 0 i)) (not (<= 0 {count})) (not (<= (+ i {count}) |A|)) (= |T| {count})",
        f"(not (<= 0 i)) (not (<= i |A|)) (<= (+ i {count}) |A|) (= |T| (- |A| i))",
        "(<= 0 i) (= |T| 0)",
        f"(<= 0 {count}) (= |T| 0)",
        "(<= i |A|) (= |T| 0)",
        "(<= |T| |A|)",
    ]


def same(left, right):
    return [f"(not {left}) {right}", f"{left} (not {right})"]


DEFINITIONS = {
    "(str.len A)": ["(<= 0 T)"],
    '(str.++ A "ab" B)': ["(= |T| (+ |A| 2 |B|))"],
    "(seq.unit i)": ["(= |T| 1)", "(= (seq.nth T 0) i)"],
    "(str.substr A i j)": substring("j"),
    "(str.at A i)": substring("1"),
    "(str.prefixof B A)": ["(= T (= (str.substr A 0 |B|) B))"],
    "(str.suffixof B A)": ["(= T (= (str.substr A (- |A| |B|) |B|) B))"],
    "(str.contains A B)": ["(= T (<= 0 AT))"],
    "(str.indexof A B i)": [
        "(<= (- 1) T)",
        "(< T 0) (<= 0 i)",
        "(< T 0) (<= i T)",
        "(< T 0) (<= (+ T |B|) |A|)",
        "(< T 0) (= A (str.++ (str.substr A 0 T) B (str.substr A (+ T |B|) (- |A| (+ T |B|)))))",
    ],
    "(str.replace A B C)": [
        "(str.contains A B) (= T A)",
        "(not (str.contains A B)) (= T (str.++ LEFT C RIGHT))",
    ],
    "(str.replace_all A B C)": [
        "(str.contains A B) (= T A)",
        "(< 0 |B|) (= T A)",
        "(not (= |B| 1)) (not (str.contains T B)) (str.contains C B)",
    ],
    "(str.replace_re A R2 C)": [
        "MATCHES (= T A)",
        "(not MATCHES) (exists ((m Int) (n Int)) (let ((left (str.substr A 0 m))"
        " (middle (str.substr A m (- n m))) (right (str.substr A n (- |A| n))))"
        " (and (str.in_re middle R2) (= A (str.++ left middle right)) (= T (str.++ left C right)))))",
    ],
    "(str.replace_re_all A R2 C)": ["MATCHES (= T A)"],
    "(count_of A B)": ["(<= 0 T)", "(<= T |A|)"],
    "(count_of (str.++ A C) B)": [
        "(<= 0 T)",
        "(<= T (str.len (str.++ A C)))",
        "(= T (+ (count_of A B) (count_of C B)))",
    ],
    "(count_in (seq.unit i) L)": [
        "(<= 0 T)",
        "(<= T (seq.len (seq.unit i)))",
        "(not (= (seq.unit i) L)) (= T 1)",
        "(= (seq.unit i) L) (= T 0)",
    ],
    "(code_at A i)": [
        "(not (<= 0 i)) (not (< i |A|)) (<= 0 T)",
        "(<= T 196607)",
        "(<= 0 i) (= T (- 1))",
        "(< i |A|) (= T (- 1))",
    ],
    "(str.to_code A)": ["(not (= |A| 1)) (= T (code_at A 0))", "(= |A| 1) (= T (- 1))"],
    "(str.from_code CODE)": [
        "(not (<= 0 CODE 196607)) (= |T| 1)",
        "(not (<= 0 CODE 196607)) (= (code_at T 0) CODE)",
        "(<= 0 CODE 196607) (= |T| 0)",
    ],
    "(str.is_digit A)": ["(= T (<= 48 (str.to_code A) 57))"],
    "(str.to_int A)": ["(<= (- 1) T)", "(< 0 |A|) (= T (- 1))"],
    "(str.from_int NUMBER)": ["(<= 0 NUMBER) (= |T| 0)", "(not (<= 0 NUMBER)) (= (str.to_int T) NUMBER)"],
    "(str.<= A B)": ["(= T (not (str.< B A)))"],
    "(str.< A B)": [
        "(not T) (exists ((n Int))"
        " (and (<= 0 n |A|) (= (str.substr A 0 n) (str.substr B 0 n)) (< (code_at A n) (code_at B n))))",
        "T (= A B) (str.< B A)",
    ],
}
AROUND = ["(<= |T| 0) (= A (str.++ (str.substr A 0 i) T (str.substr A (+ i |T|) (- |A| (+ i |T|)))))"]
UNFOLDINGS = {
    "(str.substr A i j)": AROUND,
    "(str.at A i)": AROUND,
    "(str.replace_all A B C)": [
        "(<= |B| 0) (not (str.contains A B)) (= T (str.++ LEFT C (str.replace_all RIGHT B C)))"
    ],
    "(str.to_int A)": [
        "(<= 0 UNIT 9) (= T (- 1))",
        "(<= (- |A| 1) 0) (<= 0 TENS) (= T (- 1))",
        "(not (<= 0 UNIT 9)) (not (<= (- |A| 1) 0)) (= T UNIT)",
        "(not (<= 0 UNIT 9)) (not (<= 0 TENS)) (= T (+ (* 10 TENS) UNIT))",
    ],
    "(str.from_int NUMBER)": [
        "(not (<= 0 NUMBER 9)) (= T ONES)",
        "(<= NUMBER 9) (= T (str.++ (str.from_int (div NUMBER 10)) ONES))",
    ],
}
REGULAR_FORMS = {
    "(str.contains A B)": same("T", "(str.in_re A (re.++ re.all (str.to_re B) re.all))"),
    "(str.prefixof B A)": same("T", "(str.in_re A (re.++ (str.to_re B) re.all))"),
    "(str.suffixof B A)": same("T", "(str.in_re A (re.++ re.all (str.to_re B)))"),
    "(str.to_int A)": same("(<= 0 T)", "(str.in_re A (re.+ DIGIT))"),
    "(str.from_int NUMBER)": same(
        "(<= 0 NUMBER)", '(str.in_re T (re.union (re.range "0" "0") (re.++ (re.range "1" "9") (re.* DIGIT))))'
    ),
    "(str.in_re A (str.to_re B))": same("T", "(= A B)"),
    "(str.in_re A (re.comp R1))": same("T", "(not (str.in_re A R1))"),
    "(str.in_re A (re.inter R1 R2))": [
        "T (not (str.in_re A R1)) (not (str.in_re A R2))",
        "(not T) (str.in_re A R1)",
        "(not T) (str.in_re A R2)",
    ],
    "(str.in_re A (re.union R1 R2))": [
        "(not T) (str.in_re A R1) (str.in_re A R2)",
        "T (not (str.in_re A R1))",
        "T (not (str.in_re A R2))",
    ],
    "(str.in_re A (re.++ R1 (str.to_re B) R2))": same(
        "T",
        "(exists ((n Int)) (and (<= 0 n |A|) (str.in_re (str.substr A 0 n) R1)"
        " (str.in_re (str.substr A n (- |A| n)) (re.++ (str.to_re B) R2))))",
    ),
}
TABLES = {definition: DEFINITIONS, unfolding: UNFOLDINGS, regular_form: REGULAR_FORMS}


def read(text, term):
    names = SHORT | {"T": term}
    while (longer := re.sub(r"\|\w\||\w+", lambda name: names.get(name[0], name[0]), text)) != text:
        text = longer
    return world_of(CONTRACT).all(text)


@pytest.mark.parametrize(("table", "term"), [(table, term) for table in TABLES for term in TABLES[table]])
def test_the_clauses_are_these_and_true(table, term):
    world, random = world_of(CONTRACT), Random(term)
    clauses = table(Vocabulary(world.terms), *read("T", term))
    assert clauses == [read(text, term) for text in TABLES[table][term]]
    for clause in clauses:
        assert is_true_of_small_words(random, world, clause, 120)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("term", ["A", "(seq.nth L i)", "(str.in_re A R1)"])
def test_other_terms_have_none(table, term):
    assert table(Vocabulary(world_of(CONTRACT).terms), *read("T", term)) == []


def test_evaluation_notices_a_false_clause():
    assert not is_true_of_small_words(Random(0), world_of(CONTRACT), read("(= |T| 1)", "(str.at A i)"))
