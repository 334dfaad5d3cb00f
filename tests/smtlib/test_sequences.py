import pytest

from evidence.generators.language import World
from kern.logic.table import TableReader, TableWriter
from kern.smtlib.printer import show_term
from kern.smtlib.syntax import ReadError

WORLD = World("(declare-const queue (Seq Int)) (declare-const rows (Seq (Seq Int)))")


@pytest.mark.parametrize(
    ("text", "sort"),
    [
        ("(as seq.empty (Seq (Seq Int)))", "(Seq (Seq Int))"),
        ("(seq.unit p)", "(Seq Bool)"),
        ("(seq.nth rows i)", "(Seq Int)"),
        ("(seq.len queue)", "Int"),
        ("(seq.++ queue (seq.at queue i) (seq.extract queue i j))", "(Seq Int)"),
        ("(seq.indexof queue queue i)", "Int"),
        ("(seq.replace queue queue (seq.replace_all queue queue queue))", "(Seq Int)"),
        ("(and (seq.prefixof rows rows) (seq.suffixof rows rows) (seq.contains rows rows))", "Bool"),
    ],
)
def test_a_term_is_read_printed_and_stored(text, sort):
    term, table = WORLD.term(text), TableWriter()
    assert (show_term(term), str(term.sort)) == (text, sort)
    row = table.refer(term)
    assert TableReader(WORLD.terms, WORLD.signature, table.rows).term(row) is term


def test_strings_are_sequences_too():
    assert show_term(WORLD.term("(seq.len (as seq.empty String))")) == '(str.len "")'


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('(assert (= "" (seq.++ "a" (seq.unit 1))))', "of one sort"),
        ("(assert (seq.contains (seq.unit 1) (seq.unit true)))", r"takes \(\(Seq Int\) \(Seq Int\)\)"),
        ("(assert (= 1 (str.to_int (seq.unit 1))))", r"takes \(String\)"),
        ("(assert (= 0 (as seq.empty Int)))", "expected a sequence sort"),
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
