import pytest

import kern
from evidence.generators.language import World
from kern.checker.models import sequences
from kern.checker.models.operations import Undetermined, Unspecified
from kern.logic.table import TableReader, TableWriter
from kern.smtlib.printer import show_term
from kern.smtlib.syntax import ReadError

WORLD = World("(declare-const queue (Seq Int))")
EMPTY = "(as seq.empty (Seq Int))"


def items(*values):
    return f"(seq.++ {EMPTY} {' '.join(f'(seq.unit {value})' for value in values)})"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (EMPTY, ()),
        ("(as seq.empty String)", ""),
        (items(7, 8, 7), (7, 8, 7)),
        (f"(seq.len {items(7, 8, 7)})", 3),
        (f"(seq.nth {items(7, 8)} 1)", 8),
        (f"(seq.at {items(7, 8)} 1)", (8,)),
        (f"(seq.at {items(7, 8)} 2)", ()),
        (f"(seq.extract {items(7, 8, 9)} 1 5)", (8, 9)),
        (f"(seq.prefixof {items(7)} {items(7, 8)})", True),
        (f"(seq.suffixof {items(7)} {items(7, 8)})", False),
        (f"(seq.contains {items(7, 8, 9)} {items(7, 9)})", False),
        (f"(seq.indexof {items(7, 8, 7)} {items(7)} 1)", 2),
        (f"(seq.replace {items(7, 8, 7)} {items(7)} {items(1, 2)})", (1, 2, 8, 7)),
        (f"(seq.replace_all {items(7, 8, 7)} {items(7)} {EMPTY})", (8,)),
        ('(seq.++ (seq.unit "a") (seq.unit "") (seq.unit "ab"))', ("a", "", "ab")),
        (f"(seq.contains (seq.unit {items(1, 2)}) (seq.unit {items(1)}))", False),
        ("(seq.contains (seq.unit (/ 4.0 (+ 1.0 1.0))) (seq.unit 2.0))", True),
        ('(seq.len "abc")', 3),
    ],
)
def test_values(text, value):
    assert WORLD.value(text) == value
    term, table = WORLD.term(text), TableWriter()
    assert WORLD.term(show_term(term)) is term
    row = table.refer(term)
    assert TableReader(WORLD.terms, WORLD.signature, table.rows).term(row) is term


@pytest.mark.parametrize("index", ["2", "(- 1)"])
def test_an_item_outside_the_sequence_is_left_open(index):
    with pytest.raises(Unspecified):
        WORLD.value(f"(seq.nth {items(7, 8)} {index})")


def test_a_sequence_that_a_model_leaves_out_is_empty():
    assert WORLD.value("queue", WORLD.model()) == ()


def test_a_long_sequence_is_undetermined(monkeypatch):
    monkeypatch.setattr(sequences, "MAX_ITEMS", 2)
    assert WORLD.value(items(4, 5)) == (4, 5)
    with pytest.raises(Undetermined, match="more than 2 items"):
        WORLD.value(items(1, 2, 3))


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('(assert (= "" (seq.++ "a" (seq.unit 1))))', "of one sort"),
        ("(assert (seq.contains (seq.unit 1) (seq.unit true)))", r"takes \(\(Seq Int\) \(Seq Int\)\)"),
        ('(assert (= 97 (seq.nth "a" 0)))', "a Seq and an index"),
        ("(assert (= 1 (str.to_int (seq.unit 1))))", r"takes \(String\)"),
        ("(assert (= 0 (as seq.empty Int)))", "expected a sequence sort"),
        ("(declare-const e (RegEx Int))", "over strings only"),
        ("(declare-datatype Rose ((rose (kids (Seq Rose)))))", "itself inside the sort Seq"),
        ('(assert (= 97 (str.code_at "a" 0)))', "unknown function"),
    ],
)
def test_what_is_ill_formed(script, message):
    with pytest.raises(ReadError, match=message):
        World(script)


def test_a_contract_may_use_the_names_itself():
    world = World("(declare-sort Seq 0) (declare-const seq.empty Seq) (declare-fun seq.len (Seq) Int)")
    assert world.term("(seq.len (as seq.empty Seq))").op == "function"
    assert World("(declare-const e (RegEx String))").term("e").sort.kind == "RegLan"


def test_counterexamples():
    scripts = {
        f"(declare-const q (Seq Int)) (assert (= (seq.++ q q) {items(4, 5, 4, 5)}))": "[4, 5]",
        "(declare-const q (Seq Int)) (assert (= (seq.len q) 0)) (assert (= (seq.nth q 3) 9))": "[]",
        f"(declare-const q (Seq Int)) (assert (= (seq.++ q q) {items(1, 1, 1, 1, 1, 1)}))": "[1, 1, 1]",
        "(declare-sort U 0) (declare-const q (Seq U)) (assert (= (seq.len q) 1))": "[U#0]",
    }
    report = kern.prove(*(kern.Source(f"{text} (check-sat)", shown) for text, shown in scripts.items()))
    for claim in report.claims:
        assert claim.evidence[0].outcome == "refuted", claim.evidence[0].message
        assert claim.evidence[0].details["counterexample"]["q"] == claim.path
