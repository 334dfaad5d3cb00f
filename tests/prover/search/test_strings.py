"""kern's own search on strings and sequences, with each proof put to the checker."""

import json

import pytest

from evidence.generators.language import obligation
from kern.checker.kernel import check_proof
from kern.prover.builder import Builder
from kern.prover.deadline import Deadline
from kern.prover.premises import premises
from kern.prover.search.loop import search
from kern.prover.writing import write_proof

DECLARATIONS = """
(declare-const x String) (declare-const y String) (declare-const z String)
(declare-const i Int) (declare-const j Int) (declare-const e RegLan) (declare-fun f (String) Int)
(declare-sort U 0) (declare-const u U) (declare-const us (Seq U))
(declare-const k (Seq Int)) (declare-const l (Seq Int)) (declare-const ps (Seq Bool))
(define-fun digits () RegLan (re.+ (re.range "0" "9")))
(define-fun pairs () RegLan (re.* (str.to_re "ab")))
(define-fun many ((s String)) RegLan (re.* (str.to_re s)))
"""
# Each with a rule that its proof needs.
VALID = {
    "(<= (str.len (str.substr x i j)) (str.len (str.++ x y)))": "string_definition",
    '(distinct (str.++ x "a" x) "aaaa")': "string_definition",
    "(= (str.++ (str.++ x y) z) (str.++ x (str.++ y z)))": "string_extensionality",
    "(=> (= (str.++ x y) (str.++ x z)) (= y z))": "shared_item",
    "(=> (<= 0 i (str.len x)) (= x (str.++ (str.substr x 0 i) (str.substr x i (str.len x)))))": "shared_item",
    '(=> (str.prefixof "/home/a" x) (str.prefixof "/home" x))': "derivatives",
    "(str.contains (str.++ x y z) y)": "first_occurrence",
    "(=> (and (str.contains x y) (str.contains y z)) (str.contains x z))": "first_occurrence",
    '(<= (str.indexof (str.++ x "=" y) "=" 0) (str.len x))': "first_occurrence",
    "(= (str.replace x y y) x)": "string_definition",
    '(not (str.contains (str.replace_all x "<" "&lt;") "<"))': "string_definition",
    '(=> (= (str.len x) 2) (= (str.len (str.replace_all x "a" "b")) 2))': "string_unfolding",
    '(=> (str.in_re x (many "a")) (= (str.replace_re x digits y) x))': "derivatives",
    "(=> (= (str.len x) 1) (= (str.from_code (str.to_code x)) x))": "string_definition",
    "(=> (str.is_digit x) (<= 0 (str.to_int x) 9))": "string_unfolding",
    "(=> (= (str.len x) 2) (< (str.to_int x) 100))": "string_unfolding",
    "(=> (<= 0 i 99) (<= (str.len (str.from_int i)) 2))": "string_unfolding",
    "(=> (and (<= 0 i) (= (str.from_int i) (str.from_int j))) (= i j))": "string_definition",
    '(not (str.contains (str.from_int i) "-"))': "derivatives",
    "(not (and (str.< x y) (str.< y x)))": "witness",
    "(str.<= x (str.++ x y))": "string_definition",
    '(distinct (str.++ x "ab" y z) (str.++ y "bb" x y))': "cancellation",
    '(distinct (str.++ x "a" y y) (str.++ y y "b" x))': "congruence",
    '(=> (str.in_re x (many "ab")) (distinct (str.len x) (+ 1 (* 2 i))))': "length_class",
    '(=> (str.in_re x ((_ re.loop 2 5) (str.to_re "abc"))) (<= 6 (str.len x) 15))': "length_class",
    "(=> (and (str.in_re x digits) (= y (str.at x i))) (< (str.to_code y) 58))": "letter_class",
    '(=> (str.in_re x digits) (not (str.contains (str.substr x i j) "a")))': "derivatives",
    '(=> (str.in_re x digits) (not (str.contains (str.++ x "." x) "..")))': "joined_membership",
    '(=> (str.in_re (str.++ x "b" y) pairs) (str.in_re (str.++ x "bab" y) pairs))': "joined_membership",
    '(=> (and (= e digits) (str.in_re x e)) (distinct x ""))': "derivatives",
    "(=> (str.in_re x (re.++ (str.to_re y) re.all)) (str.prefixof y x))": "regular_form",
    "(=> (= (str.len x) (str.len y) 0) (= (f x) (f y)))": "string_extensionality",
    "(= (seq.nth (seq.++ k (seq.unit i) l) (seq.len k)) i)": "shared_item",
    "(=> (= (seq.++ k (seq.unit i)) (seq.++ l (seq.unit j))) (and (= k l) (= i j)))": "shared_item",
    "(=> (= (seq.++ (seq.unit i) k) (seq.++ k (seq.unit j))) (= i j))": "congruence",
    "(=> (= (seq.len ps) 1) (or (= ps (seq.unit true)) (= ps (seq.unit false))))": "string_extensionality",
    '(=> (and (str.in_re x digits) (< 99999 (str.len x))) (distinct (str.at x 70000) "a"))': "derivatives",
    '(=> (str.contains x "7") (str.contains (str.replace_re x digits "#") "#"))': "witness",
    "(seq.contains (seq.++ us (seq.unit u)) (seq.unit u))": "first_occurrence",
    "(= (seq.++ (as seq.empty (Seq U)) us) us)": "string_extensionality",
}
INVALID = [
    "(= (str.++ x y) (str.++ y x))",
    "(=> (str.contains x y) (str.prefixof y x))",
    '(=> (str.in_re x digits) (str.contains x "0"))',
    "(= (seq.nth k (seq.len k)) (seq.nth l (seq.len l)))",
]


def proof_of(statement):
    claim = obligation(f"{DECLARATIONS} (assert (not {statement}))")
    builder = Builder(claim)
    step = search(builder, (), list(premises(builder, claim.assertions).values()), Deadline(600, 5_000_000))
    return step and json.loads(json.dumps(write_proof(step)))


@pytest.mark.parametrize("statement", VALID)
def test_valid(statement):
    checked = check_proof(obligation(f"{DECLARATIONS} (assert (not {statement}))"), proof_of(statement))
    assert VALID[statement] in checked.rules


@pytest.mark.parametrize("statement", INVALID)
def test_the_search_ends_where_it_can_spell_a_model(statement):
    assert proof_of(statement) is None
