"""What the leaves of nested `ite` settle is derived with no search, and nothing else is."""

import random

import pytest

from evidence.generators.language import DECLARATIONS, obligation
from kern.checker.kernel import check_proof
from kern.prover.builder import Builder
from kern.prover.lookups import Lookups
from kern.prover.premises import premises
from kern.prover.writing import write_proof


def is_refuted(text):
    asked = obligation(DECLARATIONS + text)
    builder = Builder(asked)
    step = Lookups(builder).refutation(premises(builder, asked.assertions))
    return step is not None and bool(check_proof(asked, write_proof(step)).premises)


@pytest.mark.parametrize(
    "formula",
    [
        "(= (ite p 1 2) 3)",
        "(= (+ 1 2) (ite p 1 (ite q 2 (* 2 2))))",
        "(= (ite (= (ite p 1 2) 3) 4 5) 4)",
        "(not (= (ite p 1 (+ 1 0)) 1))",
        "(not (= 5 (ite (= (ite p 1 2) 3) i 5)))",
        "(= (ite (and q (= (ite p 1 2) 3)) 4 5) 4)",
        "(= (ite (or q (not (= (ite p 1 2) 3))) 4 5) 5)",
        "(ite q (= (ite p 1 2) 3) (or false (= 1 2)))",
        "(or (and true (not true)) (= (ite p #b01 #b10) #b11))",
    ],
)
def test_a_number_that_is_no_leaf_is_ruled_out(formula):
    assert is_refuted(f"(assert {formula})")


@pytest.mark.parametrize(
    "formula",
    [
        "(= (ite p 1 2) 2)",
        "(not (= (ite p 1 2) 2))",
        "(= (ite p 1 i) 2)",
        "(= (ite (= i 3) 4 5) 4)",
        "(= (+ i 1) 2)",
    ],
)
def test_a_formula_that_can_be_true_is_left_alone(formula):
    assert not is_refuted(f"(assert {formula})")


@pytest.mark.parametrize("seed", range(10))
def test_a_machine_never_gets_to_just_the_states_that_no_path_leads_to(seed):
    chance = random.Random(seed)
    moves = {state: (chance.randrange(12), chance.randrange(12)) for state in range(12)}
    text, reached = "(define-const s0 Int 0)", {0}
    for time in range(3):
        nest = "99"
        for state, (then, otherwise) in moves.items():
            nest = f"(ite (= s{time} {state}) (ite (P {time}) {then} {otherwise}) {nest})"
        text += f"(define-const s{time + 1} Int {nest})"
        reached = {after for state in reached for after in moves[state]}
    refuted = {state for state in moves if is_refuted(f"{text}(assert (= s3 {state}))")}
    assert refuted == moves.keys() - reached
