"""Real proofs, bent in every way, never refute what has a model."""

import json
from dataclasses import replace

import pytest

import kern
from evidence.generators.damage import garble, mutate
from evidence.generators.language import DECLARATIONS, World
from kern.checker.kernel import check_proof
from kern.checker.rejection import Rejected
from kern.logic.errors import IllFormed
from kern.logic.table import TableReader, TableWriter
from tests.support.oracle import decide, decide_negation
from tests.support.seeds import seeded

# Assertions that have no model with the first term in the gap, and have one with the second.
CONTRACTS = {
    "boolean": (["(or p q)", "(=> p (P i))", "(=> q {})", "(not (P i))", "(not (P j))"], "(P j)", "r"),
    "functions": (["(= i j)", "(= j {})", "(distinct (g i (f j)) (g (f 0) (f i)))"], "(f 0)", "k"),
    "reals": (["(< (+ x y) {})", "(> x 4.0)", "(> y 3.0)"], "7.0", "9.0"),
    "integers": (["(< 4 (* 3 i))", "(< (+ (* 3 i) (mod j 2)) {})"], "6", "9"),
    "words": (["(bvult u {})", "(bvule (bvadd u #x2) u)"], "#x7", "#xF"),
    "arrays": (["(< {} i)", "(distinct (select (store a i j) 5) (select a 5))"], "7", "4"),
    "datatypes": (["(= s (put i t))", "(< {} i)", "(< (top s) 5)"], "7", "2"),
    "quantifiers": (["(forall ((n Int)) (< {} (f n)))", "(exists ((n Int)) (< (f n) 5))"], "7", "2"),
}


def assertions(name, is_weak):
    forms, *gaps = CONTRACTS[name]
    return "".join(f"(assert {form.format(gaps[is_weak])})" for form in forms)


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    script = DECLARATIONS + "".join(
        f"(push) {assertions(name, False)} (check-sat) (pop)" for name in CONTRACTS
    )
    path = tmp_path_factory.mktemp("proofs") / "certificate.json"
    kern.prove(kern.Source(script), certificate=path, allow_vacuous=True, jobs=1)
    claims = json.loads(path.read_text())["claims"]
    return {name: claim["answer"]["proof"] for name, claim in zip(CONTRACTS, claims, strict=True)}


def is_accepted(obligation, proof):
    try:
        check_proof(obligation, proof)
    except Rejected:
        return False
    return True


def retargeted(world, proof, old, new):
    """The proof with `new` for `old` everywhere, so that it assumes just what the weak contract asserts."""
    read = TableReader(world.terms, world.signature, proof["terms"]).term
    table, replaced = TableWriter(), {old: new}
    for number in range(1, len(proof["terms"]) + 1):
        term = read(number)
        args = tuple(-replaced[arg.negated] if arg.op == "not" else replaced[arg] for arg in term.args)
        params = (replaced[term.params[0]], term.params[1]) if term.op == "witness" else term.params
        replaced.setdefault(term, world.terms.make(term.op, args, params))

    def refer(number):
        return table.refer(replaced[read(number)] if number > 0 else -replaced[read(-number)])

    steps = [
        [name, *([list(map(refer, rest[0])), *rest[1:]] if rest else [])] for name, *rest in proof["steps"]
    ]
    return {"terms": table.rows, "steps": steps}


@pytest.mark.parametrize("name", CONTRACTS)
def test_no_mutation_is_accepted_for_a_weaker_contract(proofs, name):
    strong, weak = World(assertions(name, False)), World(assertions(name, True))
    assert is_accepted(strong.obligation, proofs[name])
    assert decide(weak.script) == "sat"
    moved = retargeted(weak, proofs[name], *map(weak.term, CONTRACTS[name][1:]))

    @seeded(60)
    def try_one(random):
        proof = random.choice([proofs[name], moved, moved])
        for _ in range(3):
            assert not is_accepted(weak.obligation, proof)
            proof = mutate(random, proof)
        assert not is_accepted(weak.obligation, garble(random, proof))

    try_one()


@pytest.mark.parametrize("name", CONTRACTS)
def test_whatever_a_mutation_refutes_has_no_model(proofs, name):
    """The contract follows the mutation, so that no premise is ever the reason to reject it."""
    world, refuted = World(), set()

    @seeded(80)
    def try_one(random):
        proof = mutate(random, proofs[name])
        try:
            read = TableReader(world.terms, world.signature, proof["terms"]).term
            assumed = tuple(read(n) for step in proof["steps"] if step[0] == "assume" for n in [*step, []][1])
        except IllFormed:
            return
        if assumed not in refuted and is_accepted(replace(world.obligation, assertions=assumed), proof):
            refuted.add(assumed)
            assert decide_negation(world, [-premise for premise in assumed]) != "sat"

    try_one()
    assert refuted
