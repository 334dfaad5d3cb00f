import json

import pytest

from evidence.generators.damage import garble
from evidence.generators.grammar import THEORIES, Grammar
from evidence.generators.language import World
from kern.logic.errors import IllFormed
from kern.logic.table import TableReader, TableWriter, read_sort, write_number
from kern.logic.terms import Terms
from tests.support.seeds import seeded

WORLD = World("(declare-sort Box 1)")
EVERYTHING = Grammar(" ".join(THEORIES))


def written(term):
    table = TableWriter()
    return table.refer(term), json.loads(json.dumps(table.rows))


@seeded(150)
def test_a_written_term_reads_back_as_itself(random):
    term = WORLD.term(EVERYTHING.fill(random, "{Bool}", 4))
    root, rows = written(term)
    assert TableReader(WORLD.terms, WORLD.signature, rows).term(root) is term


@pytest.mark.parametrize(
    "text",
    [
        "unR.i",
        "w.1",
        "?p",
        "(element 3 c)",
        "(forall ((n (Array (_ BitVec 2) (_ FloatingPoint 2 3)))) p)",
        "9" * 5000,
        r'"\ud83d\ude00"',
    ],
    ids=len,
)
def test_so_does_a_term_that_needs_care(text):
    root, rows = written(WORLD.term(text))
    assert TableReader(WORLD.terms, WORLD.signature, rows).term(root) is WORLD.term(text)


ZERO = ["int", [0]]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([["hole", []]], "not a known operator"),
        ([["not", [], 1]], "there is no term 1"),
        ([ZERO, ["+", [], 1, -1]], "there is no term -1"),
        ([ZERO, ["and", [], 1, 1]], "term 2: takes"),
        ([["int", []]], "takes 1 parameters"),
        ([["int", ["1/2"]]], "expected int"),
        ([["int", [True]]], "but got bool"),
        ([["real", [0.5]]], "but got float"),
        ([["bound", [-1, "Int"]]], "not a valid natural"),
        ([["bv", [0, 2**40]]], "kern's limit"),
        ([["string", [[0x30000]]]], "not a valid text"),
        ([["function", ["missing"]]], "does not declare missing"),
        ([["constructor", [["red", ["datatype", "Stack"]]]]], "not a valid constructor"),
        ([["constructor", [["red", ["declared", "U"]]]]], "not a valid constructor"),
        ([["free", [0, ["declared", "Color"]]]], "no sort"),
        ([["free", [0, ["datatype", "Option"]]]], "no sort"),
        ([["free", [0, ["parameter", "0"]]]], "no sort"),
        ([["true", []], ["forall", [], 1]], "takes 1 parameters"),
        ([["true", []], ["not", [], True]], "there is no term True"),
        ([["true", [0]]], "takes 0 parameters"),
        ([["root", [0, 1, -1, 1, "1/2"]]], "expected int"),
    ],
)
def test_a_bad_row_is_refused(rows, reason):
    with pytest.raises(IllFormed, match=reason):
        TableReader(Terms(), WORLD.signature, rows)


@pytest.mark.parametrize("head", [["declared", "Box"], ["Array", "Int"], ["nothing"]])
def test_a_sort_deeper_than_the_stack_is_refused(head):
    sort = "Int"
    for _ in range(5000):
        sort = [*head, sort]
    with pytest.raises(IllFormed, match="sort"):
        read_sort(sort, WORLD.signature)


@pytest.mark.parametrize(
    "wrap", [lambda s: ["declared", "Box", s], lambda s: ["Array", s, "Int"], lambda s: ["Array", "Int", s]]
)
def test_a_sort_may_nest_as_deep_as_the_limit(monkeypatch, wrap):
    monkeypatch.setattr("kern.logic.table.MAX_SORT_SIZE", 2)
    assert read_sort(wrap(wrap("Int")), WORLD.signature).args
    with pytest.raises(IllFormed, match="nested more than 2 deep"):
        read_sort(wrap(wrap(wrap("Int"))), WORLD.signature)


def test_the_last_kind_of_parameter_repeats():
    root = TableReader(Terms(), WORLD.signature, [["root", ["1/2", "3/2", -2, 0, 0, 1]]]).term(1)
    assert root.params == (0.5, 1.5, -2, 0, 0, 1)


def test_references_come_as_a_list():
    with pytest.raises(IllFormed, match="expected list"):
        TableReader(Terms(), WORLD.signature, [ZERO]).terms((1,))


def test_a_number_that_a_double_cannot_hold_is_written_as_text():
    assert [write_number(2**53 - 1), write_number(2**53)] == [2**53 - 1, str(2**53)]


@seeded(200)
def test_a_garbled_table_is_read_or_refused_and_never_crashes(random):
    rows = garble(random, written(WORLD.term(EVERYTHING.fill(random, "(and p {Bool})", 3)))[1])
    try:
        outcome = TableReader(Terms(), WORLD.signature, rows).term(len(rows)).op
    except IllFormed as problem:
        outcome = str(problem)
    assert outcome
