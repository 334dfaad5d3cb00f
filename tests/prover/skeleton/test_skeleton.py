"""Proofs made from the lemmas that Z3 logs: the checker accepts them, and a wrong lemma gives none."""

import random

import pytest

from evidence.generators.language import DECLARATIONS, obligation
from kern.checker.kernel import check_proof
from kern.prover.attempts import Attempts
from kern.prover.builder import Builder
from kern.prover.deadline import Deadline
from kern.prover.plan import LEMMAS, Attempt, plan
from kern.prover.skeleton.bounds import Bounds
from kern.prover.skeleton.refutation import Skeleton
from kern.prover.writing import write_proof
from kern.prover.z3.lemmas import LemmaLog
from tests.support.oracle import decide


def is_refuted(text, attempts=(Attempt(LEMMAS, 1),)):  # noqa: B008
    asked = obligation(DECLARATIONS + text)
    trying = Attempts(asked, Deadline(60))
    for _ in trying.run(list(attempts)):
        if trying.found:
            return bool(check_proof(asked, write_proof(trying.found)).premises)
    return False


def queue(jobs, end):
    """Jobs of length 2 on one machine."""
    text = "".join(f"(declare-const t{n} Real)(assert (<= 0 t{n} (- {end} 2)))" for n in range(jobs))
    apart = "(assert (or (<= (- t{0} t{1}) (- 2)) (<= (- t{1} t{0}) (- 2))))"
    return text + "".join(apart.format(a, b) for a in range(jobs) for b in range(a))


def number(chance, depth):
    if not depth:
        return chance.choice(["i", "j", "k", str(chance.randrange(4))])
    a, b = number(chance, depth - 1), number(chance, chance.randrange(depth))
    choice = f"(ite {formula(chance, depth - 1)} {a} {b})"
    return chance.choice(
        [f"(+ {a} {b})", f"(* 2 {a})", f"(mod {a} 3)", f"(div {a} 2)", choice, choice, choice]
    )


def formula(chance, depth):
    a, b = number(chance, depth), number(chance, chance.randrange(depth + 1))
    return chance.choice([f"(= {a} {b})", f"(< {a} {b})", f"(distinct {a} {b} 1)", f"(= p (<= {a} {b}))"])


@pytest.mark.parametrize("seed", range(40))
def test_random_integer_formulas_are_refuted_exactly_if_z3_finds_no_model(seed):
    chance = random.Random(seed)
    text = "(assert (and (<= 0 i 3) (<= 0 j 3) (<= 0 k 3)))"
    text += "".join(f"(assert {formula(chance, 3)})" for _ in range(3))
    assert is_refuted(text) == (decide(DECLARATIONS + text) == "unsat")


@pytest.mark.parametrize(("end", "expected"), [(9, True), (10, False)])
def test_five_jobs_need_ten_units_of_time(end, expected):
    assert is_refuted(queue(5, end)) == expected


def test_a_conflict_that_needs_no_guess_is_found_though_z3_does_not_log_it():
    assert is_refuted("(assert (< i j))(assert (< j k))(assert (< k i))")


def test_a_wrong_lemma_gives_no_proof(monkeypatch):
    monkeypatch.setattr(LemmaLog, "lemmas", lambda log: ([each.negated] for each in log.settled()))
    assert not is_refuted(queue(4, 7))


def test_lemmas_that_the_first_log_lacks_come_from_another_run(monkeypatch):
    for name in ("lemmas", "settled"):
        monkeypatch.setattr(Skeleton, name, lambda _: [])
    assert is_refuted(queue(4, 7))


def test_an_attempt_goes_on_from_where_the_last_ran_out():
    rounds = [Attempt(LEMMAS, 1, 500 + more) for more in range(200)]
    assert not is_refuted(queue(5, 9), rounds[-1:])
    assert is_refuted(queue(5, 9), rounds)


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("(<= i j)", "(>= (* 2 j) (+ i i))", True),
        ("(< i j)", "(<= (+ i 1) j)", True),
        ("(<= i j)", "(not (< j i))", True),
        ("(<= (* 2 i) 5)", "(not (>= i 3))", True),
        ("(<= (/ x 2) 1)", "(not (> x 2))", True),
        ("(< x y)", "(<= x y)", False),
        ("(<= i j)", "(<= j i)", False),
    ],
)
def test_bounds_that_mean_the_same_get_one_literal(first, second, is_same):
    asked = obligation(f"{DECLARATIONS}(assert {first})(assert {second})")
    one, other = map(Bounds(Builder(asked)).chosen, asked.assertions)
    assert (one is other) == is_same


@pytest.mark.parametrize(
    ("formula", "is_tried"),
    [
        ("(< (mod i 3) (ite p j 2))", True),
        ("(< (* i j) 2)", False),
        ("(< (div i 0) 2)", False),
        ("(< (f i) 2)", False),
        ("(or p q)", False),
        ("(or (< x y) (< y 1))", True),
        ("(and (< x y) (< y 1))", False),
    ],
)
def test_only_plain_linear_arithmetic_goes_this_way(formula, is_tried):
    attempts = plan(obligation(f"{DECLARATIONS}(assert {formula})"))
    assert any(each.configuration is LEMMAS for each in attempts) == is_tried
