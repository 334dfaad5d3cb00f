"""Sorts as they are written, and the declaration of datatypes."""

import pytest

from evidence.generators.language import obligation
from tests.support.errors import located_error

LIST = "(declare-datatype List (par (T) ((nil) (cons (head T) (tail (List T))))))"


@pytest.mark.parametrize(
    ("before", "written", "meant"),
    [
        ("", "Float32", "(_ FloatingPoint 8 24)"),
        ("(declare-sort S)", "S", "S"),
        ("(declare-sort Pair 2)", "(Pair Int (_ BitVec 3))", "(Pair Int (_ BitVec 3))"),
        ("(define-sort Flip (A B) (Array B A))", "(Flip Int Bool)", "(Array Bool Int)"),
        (
            "(define-sort F (A B) (Array B A)) (define-sort G (A B) (F B A))",
            "(G Int Bool)",
            "(Array Int Bool)",
        ),
        ("(define-sort Same (Int) Int)", "(Same Real)", "Real"),
    ],
)
def test_a_sort_is_read(before, written, meant):
    assert str(obligation(f"{before} (declare-const n {written})").signature.functions["n"].range) == meant


@pytest.mark.parametrize(
    "declaration",
    [
        LIST,
        "(declare-datatypes ((List 1)) ((par (T) ((nil) (cons (head T) (tail (List T)))))))",
        "(declare-datatypes (T) ((List nil (cons (head T) (tail List)))))",
    ],
)
def test_each_form_of_declaration_gives_the_same_datatype(declaration):
    signature = obligation(f"{declaration} (declare-const n (List Int))").signature
    constructors = signature.constructors(signature.functions["n"].range)
    found = [(each.name, each.selectors, list(map(str, each.fields))) for each in constructors]
    assert found == [("nil", (), []), ("cons", ("head", "tail"), ["Int", "(List Int)"])]


@pytest.mark.parametrize(
    "declaration",
    [
        "(declare-datatypes ((T 0) (F 0)) (((node (children F))) ((more (first T) (others F)) (done))))",
        f"{LIST} (declare-datatype T ((node (children (List T)))))",
        "(declare-datatype T (par (A B) ((stop) (flip (next (T B A))))))",
    ],
)
def test_recursion_that_can_end_is_allowed(declaration):
    assert "T" in obligation(declaration).signature.datatypes


BOX = "(declare-datatype Box (par (A) ((box (inside {})))))"


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("(declare-const n ‸int)", "did you mean `Int`?"),
        ("(declare-const n (_ ‸Bitvec 8))", "did you mean `BitVec`?"),
        ("(declare-const n (‸BitVec 8))", "(_ BitVec 32)"),
        ("(declare-const n ‸(_ BitVec 0))", "at least 1"),
        ("(declare-const n ‸(Array Int))", "takes 2 arguments, but got 1"),
        ("(define-sort S () (Array Int ‸S))", "unknown sort `S`"),
        ("(declare-sort S 0) (declare-sort ‸S 0)", "already defined"),
        ("(declare-datatype ‸T ((next (after T))))", "has no finite value"),
        ("(declare-datatypes ((‸A 0) (B 0)) (((a (b_of B))) ((b (a_of A)))))", "has no finite value"),
        (BOX.format("A") + "(declare-datatype ‸T ((wrap (boxed (Box T)))))", "has no finite value"),
        ("(declare-datatype ‸T ((leaf) (node (at (Array T Bool)))))", "inside the sort Array"),
        (
            BOX.format("(Array A Bool)") + "(declare-datatype ‸T ((a) (b (c (Box T)))))",
            "inside the sort Array",
        ),
        ("(declare-datatype T (par (A) ((a) (b (c ‸(T (Array A A)))))))", "ever larger sorts"),
        ("(declare-datatype T ‸())", "a list of constructors"),
        ("(declare-datatype T ((a) (‸a)))", "already defined"),
        ("(declare-datatype T ((a (field Int)) (b (‸field Int))))", "already defined"),
        ("(declare-datatypes ((T ‸1)) (((a))))", "defined with 0 parameters"),
        ("(declare-datatypes ((T 0) (S 0)) ‸(((a))))", "2 datatypes are named, but 1"),
    ],
)
def test_an_error_points_at_its_cause(marked, message):
    assert message in located_error(marked)


@pytest.mark.parametrize(
    "declaration",
    [
        "(declare-datatypes () ((T only)))",
        "(declare-datatype T (par (A) ((end) (more (next (T Int))))))",
        "(declare-datatype L (par (A) ((l (e A))))) (declare-datatype T (par (A) ((t (f (L (L A)))))))",
    ],
)
def test_a_datatype_at_the_edge_of_what_is_allowed_is_declared(declaration):
    assert "T" in obligation(declaration).signature.datatypes


def test_a_sort_may_nest_as_deep_as_the_limit(monkeypatch):
    monkeypatch.setattr("kern.smtlib.sort_reader.MAX_SORT_SIZE", 2)
    deepest = "(Array Int (Array Int (_ FloatingPoint 2 3)))"
    assert str(obligation(f"(declare-const n {deepest})").signature.functions["n"].range) == deepest
    too_deep = "(declare-const n (Array Int (Array Int (Array ‸Int Int))))"
    assert "nested more than 2 deep" in located_error(too_deep)
