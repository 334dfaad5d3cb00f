import pytest

from evidence.generators.grammar import Grammar
from evidence.generators.language import DECLARATIONS, World
from kern.checker.rejection import Rejected
from kern.checker.termination import termination
from kern.logic.walk import subterms
from kern.smtlib.printer import show_term
from tests.support.oracle import decide
from tests.support.seeds import seeded


def condition(parameters, body, measure):
    """For a function `h` into Int."""
    world = World(f"(define-fun-rec h ({parameters}) Int {body})")
    over_parameters = world.term(f"(forall ({parameters}) (= {measure} {measure}))").args[0].args[0]
    return termination(world.terms, world.signature, {world.signature.functions["h"]: over_parameters})


def is_valid(formula):
    return decide(f"{DECLARATIONS} (declare-fun h (Int) Int) (assert (not {show_term(formula)}))") == "unsat"


@pytest.mark.parametrize(
    ("parameters", "body", "measure"),
    [
        ("(n Int)", "n", "0"),
        ("(n Int)", "(ite (<= n 0) 0 (h (- n 1)))", "n"),
        ("(n Int)", "(ite (and (> n 0) (> (h (div n 2)) 0)) 1 0)", "n"),
        ("(n Int)", "(ite (=> (> n 0) (> (h (- n 1)) 0)) 1 0)", "n"),
        ("(n Int)", "(ite (or (< n 0) (> (h (- n 1)) 0)) 1 0)", "n"),
        ("(m Int) (n Int)", "(ite (< m n) (h (+ m 1) n) 0)", "(- n m)"),
        ("(m Int) (n Int)", "(ite (> m 0) (h (- m 1) (h (- m 1) n)) n)", "m"),
        ("(n Stack)", "(match n ((empty 0) ((put _ more) (+ 1 (h more)))))", "n"),
    ],
)
def test_a_measure_that_shrinks_gives_a_valid_formula(parameters, body, measure):
    assert is_valid(condition(parameters, body, measure))


@pytest.mark.parametrize(
    ("parameters", "body", "measure"),
    [
        ("(n Int)", "(+ (h n) 1)", "n"),
        ("(n Int)", "(h (- n 1))", "n"),
        ("(n Int)", "(ite (= n 0) 0 (h (- n 1)))", "n"),
        ("(n Int)", "(ite (<= n 0) (h (- n 1)) 0)", "n"),
        ("(n Int)", "(ite (and (> (h (- n 1)) 0) (> n 0)) 1 0)", "n"),
        ("(n Int)", "(ite (> n 0) (h (- n 1)) (h n))", "n"),
        ("(n Int)", "(ite (> n 0) (h (h (- n 1))) 0)", "n"),
        ("(n Int)", "(ite (forall ((m Int)) (> (h m) 0)) 0 1)", "n"),
        ("(n Int)", "(+ (h (- n 1)) 1)", "(h n)"),
        ("(n Int)", "(ite (> n 0) (h (- n 1)) 0)", "(+ n (* 0 (h n)))"),
        ("(n Int)", "(ite (forall ((m Int)) (or (<= m 0) (> (h (- m 1)) 0))) 0 1)", "n"),
        ("(n Int)", "(ite (or (> n 0) (> (h (- n 1)) 0)) 1 0)", "n"),
        ("(n Real)", "(ite (> n 0.0) (h (/ n 2.0)) 0)", "n"),
        ("(n Stack)", "(+ 1 (h (rest n)))", "n"),
        ("(n Stack)", "(+ 1 (h n))", "n"),
        ("(n Stack)", "(ite ((_ is put) n) (h (rest (rest n))) 0)", "n"),
    ],
)
def test_any_other_gives_one_that_is_not(parameters, body, measure):
    assert not is_valid(condition(parameters, body, measure))


@pytest.mark.parametrize("branches", ["(h n) 0", "0 (h n)"])
@pytest.mark.parametrize("test", ["(= (h (- n 1)) 0)", "(distinct (h (- n 1)) 0)"])
def test_nothing_is_assumed_of_a_recursive_call_s_value(test, branches):
    formula = condition("(n Int)", f"(ite (<= n 0) 0 (ite {test} {branches}))", "n")
    assert all(term.op != "function" for term in subterms(formula))


def test_a_step_to_a_part_needs_the_part_s_constructor():
    [test] = condition("(n Stack)", "(h (rest n))", "n").args
    assert (test.op, [each.name for each in test.params]) == ("tester", ["put"])


@pytest.mark.parametrize(
    ("measures", "reason"),
    [
        ("$i ?i", "only its function's parameters"),
        ("$j $i", "only its function's parameters"),
        ("$i s", "different kinds"),
    ],
)
def test_measures_are_over_parameters_and_of_one_kind(measures, reason):
    world = World("(define-funs-rec ((h ((n Int)) Int) (e ((n Int)) Int)) ((e n) (h n)))")
    by_function = dict(zip(world.signature.definitions, world.all(measures), strict=True))
    with pytest.raises(Rejected, match=f"{reason}$"):
        termination(world.terms, world.signature, by_function)


def test_a_function_that_is_said_to_terminate_does():
    fill = Grammar(
        "",
        Bool="(> n 0), (< n 0), (> n 2), (not {Bool}), (and {Bool} {Bool}), (or {Bool} {Bool}), (> {Int} 0)",
        Int="0, n, (h (- n 1)), (ite {Bool} {Int} {Int}), (+ {Int} {Int}), (h (- n {Step}))",
        Step="0, 1, 2, (- 1)",
    ).fill
    accepted = []

    @seeded(80)
    def try_one(random):
        body = fill(random, "(ite {Bool} {Int} 0)", 2)
        if "(h" in body and is_valid(condition("(n Int)", body, "n")):
            accepted.append(body)
            world = World(f"(define-fun-rec h ((n Int)) Int {body})")
            for start in range(-3, 6):
                assert isinstance(world.value(f"(h {start})", world.model()), int)

    try_one()
    assert len(accepted) >= 10
