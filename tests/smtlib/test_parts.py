import pytest

from kern.logic.terms import Terms
from kern.smtlib.parts import Name, parts_of
from kern.smtlib.script import read_script


@pytest.mark.parametrize(
    ("old", "new", "is_same", "redeclared"),
    [
        ("(declare-const x Int)", "(declare-fun |x| () Int)", True, []),
        ("(define-const x Int 1)", "(declare-sort U 0)(reset)(define-fun x () Int 1)", True, []),
        ("(assert (! (< 0 1) :named a))", "(assert (< 0 1))", True, []),
        ("(declare-datatype R ((a) (b)))", "(declare-datatypes ((R 0)) (((a) (b))))", True, []),
        ("(declare-datatype R ((a)))", "(declare-datatype R ((b)))", False, ["R"]),
        ("(declare-sort R 0)", "(declare-datatype R ((b)))", False, ["R"]),
        ("(define-sort N () Int)", "(define-sort N () Real)", False, ["N"]),
        ("(declare-const x Int)", "(define-const x Int 1)", False, ["x"]),
        ("(define-const x Int 2)", "(define-const x Int 1)", False, []),
        ("(declare-sort x 0)", "(declare-const x Int)", False, []),
        ("", "(assert (< 0 1))", False, []),
    ],
)
def test_parts_go_by_meaning_and_not_by_spelling(old, new, is_same, redeclared):
    terms = Terms()
    was, now = (
        parts_of(read_script(f"{each}(assert false)(check-sat)", terms).queries[0]) for each in (old, new)
    )
    assert (len({was, now}) == 1, [name.text for name in was.redeclared(now)]) == (is_same, redeclared)


def test_a_name_is_a_function_s_unless_it_is_said_to_be_a_sort_s():
    [query] = read_script("(declare-sort n 0) (declare-const m n) (check-sat)").queries
    assert list(parts_of(query).declarations) == [Name("n", is_sort=True), Name("m")]
