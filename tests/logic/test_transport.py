import json

import pytest

from evidence.generators.language import World
from kern.logic.errors import IllFormed
from kern.logic.transport import read_model, read_obligation, write_model, write_obligation
from kern.smtlib.printer import show_term

WORLD = World(
    """
    (define-fun-rec size ((n Stack)) Int (match n ((empty 0) ((put _ more) (+ 1 (size more))))))
    (assert (forall ((n Int)) (! (< (size s) (f n)) :pattern ((f n)))))
    (assert (= (some c) (some d)))
    """
)


def through_json(data):
    return json.loads(json.dumps(data))


def test_an_obligation_arrives_whole():
    sent = WORLD.obligation
    received = read_obligation(through_json(write_obligation(sent)))
    assert list(map(show_term, received.assertions)) == list(map(show_term, sent.assertions))
    assert received.signature.datatypes == sent.signature.datatypes
    assert received.signature.definitions.keys() == sent.signature.definitions.keys()
    assert list(received.patterns) == [received.assertions[0]]
    assert write_obligation(received) == write_obligation(sent)


def test_a_pattern_over_a_popped_symbol_is_left_behind():
    world = World(
        "(push) (declare-fun h (Int) Int) (assert (forall ((n Int)) (! (P n) :pattern ((P (h n)))))) (pop)"
        "(assert (forall ((n Int)) (P n)))"
    )
    assert read_obligation(through_json(write_obligation(world.obligation))).patterns == {}


def test_a_model_arrives_whole():
    model = WORLD.model(c="(element 1 c)", g=["1 2 3", "(+ $i $j)"])
    model.sizes[WORLD.term("c").sort] = 2
    model.arrays[WORLD.signature.functions["a"]] = WORLD.term("(+ $i 1)")
    model.witnesses.update([WORLD.all("unP 3")])
    model.choices.append(WORLD.all("(div 1 0) 5"))
    model.measures[WORLD.signature.functions["size"]] = WORLD.terms.bound(0, WORLD.term("s").sort)
    assert read_model(through_json(write_model(model)), WORLD.obligation) == model


@pytest.mark.parametrize(
    "change",
    [
        {"terms": None},
        {"sizes": [[["declared", "U"], "2"]]},
        {"sizes": [[["declared", "Missing"], 2]]},
        {"functions": [["missing", [[], 1]]]},
        {"functions": [["i", [[], 9]]]},
        {"functions": [["i", [[[1, 1]], 1]]]},
        {"functions": [["i", 1]]},
        {"choices": [[1, 1, 1]]},
        {"measures": {}},
    ],
    ids=json.dumps,
)
def test_a_malformed_model_is_refused(change):
    with pytest.raises(IllFormed):
        read_model(write_model(WORLD.model(i="1")) | change, WORLD.obligation)
