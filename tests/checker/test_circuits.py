"""Circuits against the evaluator, on all inputs at once: bit n of a truth table is the value in case n."""

import hashlib
import json
import operator
import re
from functools import reduce
from itertools import product

import pytest

from evidence.generators.language import World
from evidence.generators.words import INTEGER_FORMS, WORD_FORMS, filled
from kern.checker.circuits import PREDICATES, WORDS, Circuits, Gates, is_predicate
from kern.logic.binding import instantiate, substitute
from kern.logic.derived import STANDARD
from kern.logic.sorts import BOOL, bit_vector
from kern.logic.table import TableWriter
from kern.logic.walk import postorder, subterms

WORLD = World()


def truth_tables(term, inputs, cases):
    """One for each bit of `term`. `inputs` names the members of a case."""
    circuits, tables = Circuits(WORLD.terms), {}
    for position, variable in enumerate(inputs):
        for place, bit in enumerate(circuits.bits(variable)):
            tables[bit] = sum((case[position] >> place & 1) << n for n, case in enumerate(cases))

    def operands(gate):
        return () if gate in tables else [circuits.formula(gate)] if is_predicate(gate) else gate.args

    gates = {
        "true": lambda: -1,
        "not": operator.invert,
        "and": lambda *inputs: reduce(operator.and_, inputs),
        "=": lambda a, b: ~(a ^ b),
        "ite": lambda c, a, b: c & a | ~c & b,
    }
    outputs = [term] if term.sort is BOOL else circuits.bits(term)
    for gate in postorder(outputs, operands):
        if gate not in tables:
            values = [tables[each] for each in operands(gate)]
            tables[gate] = values[0] if is_predicate(gate) else gates[gate.op](*values)
    return [tables[output] for output in outputs]


@pytest.mark.parametrize("form", WORD_FORMS)
@pytest.mark.parametrize("width", range(1, 5), ids="width{}".format)
def test_a_circuit_agrees_with_the_evaluator_on_every_input(form, width):
    terms = WORLD.terms
    inputs = [terms.free(number, bit_vector(width)) for number in range(2)]
    sort, body = f"(_ BitVec {width})", filled(form, width, "m", "n")
    quantifier = WORLD.term(f"(forall ((m {sort}) (n {sort})) (= {body} {body}))")
    general = instantiate(terms, quantifier.args[0].args[0], inputs)
    values = [terms.bit_vector(value, width) for value in range(1 << width)]

    def at(left, right):
        return substitute(terms, [general], dict(zip(inputs, (left, right), strict=True)))[0]

    evaluator = WORLD.evaluator()
    pairs = list(product(range(1 << width), repeat=2))
    expected = {(a, b): evaluator.value(at(values[a], values[b])) for a, b in pairs}
    # Gates fold constants and equal inputs, so those make other circuits.
    variants = [(general, pairs), (at(inputs[0], inputs[0]), [(a, b) for a, b in pairs if a == b])]
    for fixed, value in enumerate(values):
        variants.append((at(value, inputs[1]), [(a, b) for a, b in pairs if a == fixed]))
        variants.append((at(inputs[0], value), [(a, b) for a, b in pairs if b == fixed]))
    for term, cases in variants:
        tables = truth_tables(term, inputs, cases)
        found = [
            sum((table >> n & 1) << place for place, table in enumerate(tables)) for n in range(len(cases))
        ]
        assert found == [expected[case] for case in cases], cases[:2]


def test_the_forms_cover_every_circuit_and_every_standard_operator():
    used = {term.op for form in WORD_FORMS for term in subterms(WORLD.term(filled(form, 4, "u", "v")))}
    assert {*WORDS, *PREDICATES} - used == {"bit"}
    written = set(re.findall(r"\w+", " ".join(WORD_FORMS + INTEGER_FORMS)))
    assert {name for name in STANDARD if re.search(r"(?<!to_[us])(?<!ieee_)bv", name)} <= written


def test_a_word_that_no_circuit_computes_is_its_own_bits():
    word = "((_ int_to_bv 2) i)"
    assert tuple(Circuits(WORLD.terms).bits(WORLD.term(word))) == WORLD.all(f"(bit 0 {word}) (bit 1 {word})")


def test_the_gates_are_those_that_stored_certificates_name():
    """An equivalent circuit would still break them, so a change here needs a new version of the format."""
    world, table = World(), TableWriter()
    circuits, gates = Circuits(world.terms), Gates(world.terms)
    inputs = world.all("true false p (not p) q (not q) r")
    outputs = [gate(*pair) for gate in (gates.both, gates.differ) for pair in product(inputs, repeat=2)]
    outputs += [
        gate(*three) for gate in (gates.choose, gates.majority) for three in product(inputs, repeat=3)
    ]
    operands = ["u", "v", "#x5", "#xE", "#xF", "#xB", "(bvor v #xE)", "(bvand u #x7)"]
    texts = [filled(form, 4, "u", "v") for form in WORD_FORMS]
    texts += [f"(bvmul {left} {right})" for left, right in product(operands, repeat=2)]
    for term in map(world.term, texts):
        words = [each for each in subterms(term) if each.op in WORDS and each.sort.kind == "BitVec"]
        outputs += [bit for word in words for bit in circuits.bits(word)]
        outputs += [circuits.formula(each) for each in subterms(term) if is_predicate(each)]
    written = json.dumps([list(map(table.refer, outputs)), table.rows])
    assert hashlib.sha256(written.encode()).hexdigest()[:16] == "2f4359327b38bddb"


def test_a_bit_of_a_word_is_that_output_of_its_circuit():
    assert Circuits(WORLD.terms).formula(WORLD.term("(bit 1 (bvnot w))")) is -WORLD.term("w.1")


def test_a_predicate_is_a_formula_about_words():
    assert list(map(is_predicate, WORLD.all("w.0 (= w z) (= i j) (bvadd w z)"))) == [True, True, False, False]
