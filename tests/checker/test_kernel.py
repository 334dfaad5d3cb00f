"""Whole proofs, as the plain data that a certificate holds."""

import json
from collections import Counter

import pytest

from evidence.generators.language import World
from kern.checker.kernel import check_proof
from kern.checker.rejection import Rejected
from kern.logic.table import TableWriter
from tests.support.proofs import line, write_proof

CLASH = "(assert (<= x 0)) (assert (>= x 1))"
REFUTATION = [
    line("assume", "(<= x 0)"),
    line("assume", "(>= x 1)"),
    line("farkas", "(<= x 0) (>= x 1)", numbers=[1, 1]),
    line("resolve", premises=[1, 2, 3]),
]


def check(contract, lines):
    """Checks against a parse of its own, as `kern check` does."""
    return check_proof(World(contract).obligation, write_proof(World(contract), lines))


def by_rule(premise, rule, terms, *numbers):
    """Assumes `premise`, and tries to contradict it with one step."""
    lines = [line("assume", premise), line(rule, terms, numbers=numbers), line("resolve", premises=[1, 2])]
    return f"(assert {premise})", lines


def by_farkas(first, second, *numbers):
    steps = [line("farkas", f"{first} {second}", numbers=numbers), line("resolve", premises=[1, 2, 3])]
    return f"(assert {first}) (assert {second})", [line("assume", first), line("assume", second), *steps]


def test_a_proof_reports_its_rules_and_premises():
    world = World(CLASH + "(assert p)")
    proved = check_proof(world.obligation, write_proof(world, REFUTATION))
    assert proved.rules == Counter(assume=2, farkas=1, resolve=1)
    assert tuple(proved.premises) == world.all("(<= x 0) (>= x 1)")


@pytest.mark.parametrize("name", ["hole", "trust", "sorry", "Resolve", "choice", ""])
def test_there_is_no_rule_that_asks_for_trust(name):
    with pytest.raises(Rejected, match=rf"step 2 \({name}\): there is no such rule$"):
        check(CLASH, [REFUTATION[0], line(name)])


@pytest.mark.parametrize(
    "contract",
    [
        "(assert (<= x 0))",
        "(assert (<= x 0)) (assert (>= x 0))",
        "(assert (<= x 0)) (assert (or p (>= x 1)))",
        "(assert (<= x 0)) (push) (assert (>= x 1)) (check-sat) (pop)",
        "(assert (<= x 0)) (check-sat-assuming ((>= x 1)))",
        "(assert (<= x 0)) (define-const unused Bool (>= x 1))",
    ],
)
def test_a_good_proof_of_another_contract_is_rejected_by_its_premises(contract):
    proof = write_proof(World(CLASH), REFUTATION)
    with pytest.raises(Rejected, match=r"step 2 \(assume\): this premise is not an assertion"):
        check_proof(World(contract).obligation, proof)


def test_an_integer_proof_does_not_carry_over_to_reals_of_the_same_name():
    contract, lines = by_farkas("(< 0 n)", "(< n 1)", 1, 1)
    integers, reals = (World(f"(declare-const n {sort}) {contract}") for sort in ("Int", "Real"))
    proof = write_proof(integers, lines)
    assert check_proof(integers.obligation, proof).rules["farkas"] == 1
    with pytest.raises(Rejected, match="malformed"):
        check_proof(reals.obligation, proof)


SOME_GREATER = "(forall ((m Int)) (exists ((n Int)) (< m n)))"
UNEQUAL = "(forall ((m Int) (n Int)) (= m n))"
LOOPS = "(define-fun-rec loop ((n Int)) Int (+ (loop n) 1))"
FORGERIES = {
    "a dropped literal": (
        "(assert (or p q)) (assert (not p))",
        [
            line("assume", "(or p q)"),
            line("assume", "(not p)"),
            line("connective", "(or p q)", numbers=[2]),
            line("resolve", premises=[1, 2, 3]),
        ],
        r"step 4 \(resolve\): the premises lead to no conflict",
    ),
    "a negative coefficient": (*by_farkas("(<= x 0)", "(<= x 1)", 1, -1), "step 3 .* negative coefficient"),
    "rounding a Real": (*by_farkas("(< 0 x)", "(< x 1)", 1, 1), "step 3 .* no contradiction"),
    "no empty clause": (CLASH, REFUTATION[:3], "does not end in the empty clause"),
    "a step after the empty clause": (CLASH, [*REFUTATION, REFUTATION[0]], "does not end in the empty"),
    "no steps": (CLASH, [], "does not end in the empty clause$"),
    "a missing argument": (CLASH, [line("symmetry", "x")], "the arguments do not fit this rule$"),
    "a number that the rule has no use for": (CLASH, [line("resolve", numbers=[1])], "do not fit"),
    "a literal that is no formula": (
        "(assert false)",
        [line("assume", "false"), line("resolve", "i", premises=[1])],
        "step 2 .* a literal is not a closed formula$",
    ),
    "a loose variable beside a measure": (LOOPS, [line("unfold", "(loop $i) $i")], "not a closed formula"),
    "a step that is its own premise": ("", [line("resolve", premises=[1])], "not an earlier step"),
    "a premise counted from the end": (CLASH, [*REFUTATION, line("resolve", premises=[0])], "not an earlier"),
    "capture by instantiation": (
        *by_rule(SOME_GREATER, "instantiate", f"{SOME_GREATER} $i"),
        "step 2 .* outside its quantifier",
    ),
    "capture by substitution": (
        f"(assert {SOME_GREATER})",
        [line("instantiate", f"{SOME_GREATER} ?i"), line("substitute", "?i $i", premises=[1])],
        "step 2 .* only by a closed term",
    ),
    "two witnesses of one binder taken as equal": (
        f"(assert (not {UNEQUAL}))",
        [
            line("assume", f"(not {UNEQUAL})"),
            line("witness", f"(witness 0 {UNEQUAL})"),
            line("reflexivity", f"(witness 0 {UNEQUAL})"),
            line("resolve", premises=[1, 2, 3]),
        ],
        "step 4 .* no conflict",
    ),
    "two witnesses equal by normal form": ("", [line("polynomial", "unR.0 unR.1")], "normal forms differ"),
    "an instance of the wrong sort": (
        *by_rule("(forall ((n Int)) (is_int n))", "instantiate", "(forall ((n Int)) (is_int n)) 0.5"),
        "step 2 .* do not fit the variables",
    ),
    "folding a division by zero": (
        *by_rule("(distinct (div 1 0) 0)", "evaluate", "(= (div 1 0) 0)"),
        "step 2 .* division by zero",
    ),
    "normalising a division by zero": (
        *by_rule("(distinct (/ 0.0 0.0) 0.0)", "polynomial", "(/ 0.0 0.0) 0.0"),
        "step 2 .* normal forms differ",
    ),
    "a selector on the wrong constructor": (
        *by_rule("(distinct (top empty) 0)", "evaluate", "(= (top empty) 0)"),
        "step 2 .* another constructor",
    ),
    "assuming a declared sort's size": (
        *by_rule("(not (forall ((m U) (n U)) (= m n)))", "evaluate", "(forall ((m U) (n U)) (= m n))"),
        "step 2 .* size of the sort U",
    ),
    "a definition that does not terminate": (
        LOOPS,
        [
            line("unfold", "(loop 0) $i"),
            line("farkas", "(= (loop 0) (+ (loop 0) 1))", numbers=[-1]),
            line("resolve", premises=[2, 1]),
        ],
        "step 3 .* no conflict",
    ),
}


@pytest.mark.parametrize(("contract", "lines", "reason"), FORGERIES.values(), ids=FORGERIES)
def test_a_forgery_is_rejected(contract, lines, reason):
    with pytest.raises(Rejected, match=reason):
        check(contract, lines)


def test_a_certificate_s_elements_are_not_taken_as_different():
    world, table = World(), TableWriter()
    same = world.terms.equal(*world.all("(element 0 c) (element 1 c)"))
    proof = {"steps": [["evaluate", [table.refer(-same)]]], "terms": table.rows}
    with pytest.raises(Rejected, match=r"depends on an? element"):
        check_proof(world.obligation, proof)


@pytest.mark.parametrize(
    "proof",
    [
        None,
        [],
        {},
        {"terms": []},
        {"terms": {}, "steps": []},
        {"terms": [["true"]], "steps": []},
        *(
            {"terms": [["true", []]], "steps": [step]}
            for step in [
                None,
                [],
                "resolve",
                [["resolve"]],
                ["resolve", [1], [], [], []],
                ["resolve", 1],
                ["resolve", [2]],
                ["resolve", [True]],
                ["resolve", [[1]]],
                ["resolve", [], "1"],
                ["resolve", [], [1.0]],
                ["farkas", [1], [], [0.5]],
                ["farkas", [1], [], ["1/0"]],
                ["farkas", [1], [], ["1e9"]],
                ["farkas", [1], [], [None]],
            ]
        ),
    ],
    ids=json.dumps,
)
def test_a_malformed_proof_is_rejected(proof):
    with pytest.raises(Rejected, match=r"malformed|step 1"):
        check_proof(World("(assert false)").obligation, proof)


def test_a_proof_may_be_far_longer_than_the_stack():
    lines = [line("assume", "false"), *(line("resolve", premises=[n]) for n in range(1, 5000))]
    assert check("(assert false)", lines).rules["resolve"] == 4999


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ([], "step 1: this is not a step"),
        ([7], "step 1: expected str, but got int"),
        (["x" * 99], f"step 1 ({'x' * 40}): there is no such rule"),
        (["resolve"], "step 1 (resolve): the premises lead to no conflict"),
    ],
)
def test_a_rejection_names_the_step_as_far_as_it_can(step, message):
    with pytest.raises(Rejected) as caught:
        check_proof(World().obligation, {"terms": [], "steps": [step]})
    assert str(caught.value) == message
