from dataclasses import replace

import pytest

from evidence.generators.damage import garble
from evidence.generators.language import World
from kern.checker.models import evaluator
from kern.checker.models.confirmation import FalseUnderModel, confirm, remainder
from kern.checker.rejection import Rejected
from kern.logic.errors import IllFormed
from kern.logic.obligation import Table, conjuncts
from kern.logic.table import TableWriter
from kern.logic.transport import read_model, write_model
from kern.smtlib.printer import show_term
from tests.support.proofs import line, write_proof
from tests.support.seeds import seeded


def model_of(world, size=None, choices=(), witnesses=(), measures=(), **meanings):
    model = world.model(**meanings)
    model.sizes = {} if size is None else {world.term("c").sort: size}
    model.choices = list(map(world.all, choices))
    model.witnesses = dict(map(world.all, witnesses))
    model.measures = {world.signature.functions[name]: world.term(measure) for name, measure in measures}
    return model


TWO = {"c": "(element 0 c)", "d": "(element 1 c)"}
SOME_NOT_P = "(not (forall ((n Int)) (P n)))"
MODELS = [
    ("(< i j)", {"j": "1"}),
    ("(and (= (f 1) 5) (= (f 2) 3))", {"f": ["1 5", "(+ $i 1)"]}),
    ("(distinct c d)", {"size": 2, **TWO}),
    ("(distinct c d)", {"size": 10**6, **TWO}),
    ("(forall ((n U)) (or (= n c) (= n d)))", {"size": 2, **TWO}),
    ("(= (div i 0) (top empty) 7)", {"choices": ["(div 0 0) 7", "(top empty) 7"]}),
    (SOME_NOT_P, {"P": "(< $i 3)", "witnesses": ["unP 3"]}),
]


@pytest.mark.parametrize(("formula", "meanings"), MODELS)
def test_a_model_is_confirmed_after_a_trip_through_plain_data(formula, meanings):
    world, checking = World(f"(assert {formula})"), World(f"(assert {formula})")
    model = read_model(write_model(model_of(world, **meanings)), checking.obligation)
    under_model = confirm(checking.obligation, model)
    assert all(map(under_model.value, conjuncts(checking.terms, checking.term(formula))))


def test_a_false_assertion_is_named():
    world = World("(assert (< i 5)) (assert (and (< 0 i) (< i j)))")
    with pytest.raises(FalseUnderModel) as caught:
        confirm(world.obligation, world.model(i="1"))
    assert caught.value.assertion is world.obligation.assertions[1]


LOOP = "(define-fun-rec loop ((n Int)) Int (+ (loop n) 1))"
ZEROS = "(fp.min (_ +zero 2 2) (_ -zero 2 2))"
FORGERIES = {
    "a Real for an Int": ("(assert (< 0 i 1))", {"i": "0.5"}, "malformed: .*"),
    "a row of another sort": ("(assert (< 0 (f 0) 1))", {"f": ["0 0.5", "0"]}, "another sort"),
    "a row too short": ("(assert (= (g 0 0) 1))", {"g": ["0 1", "0"]}, "malformed: .*"),
    "two rows for one argument": (
        "(assert (distinct (f 2) (f (+ 1 1))))",
        {"f": ["2 0", "(+ 1 1) 1", "0"]},
        "false under the model",
    ),
    "a meaning in terms of itself": ("(assert (< i i))", {"i": "(+ i 1)"}, "another symbol"),
    "a free variable": ("(assert (< i 0))", {"i": "?i"}, "another symbol"),
    "a variable past the parameters": ("(assert (< (f 0) 0))", {"f": "$j"}, "unbound"),
    "a variable in a row": ("(assert (< (f 0) 0))", {"f": ["0 $i", "0"]}, "not a constant"),
    "an element past the size": (
        "(assert (forall ((n U)) (= n c))) (assert (distinct c d))",
        {"size": 1, **TWO},
        "no such element",
    ),
    "an element of a sort with no size": ("(assert (distinct c d))", TWO, "no such element"),
    "a meaning in terms of a witness": ("(assert (< i 0))", {"i": "unP"}, "another symbol"),
    "a quantifier for a meaning": ("(assert p)", {"p": "(forall ((n Bool)) true)"}, "another symbol"),
    "an empty sort": ("(assert (forall ((n U)) false))", {"size": 0}, "size is wrong"),
    "an enormous sort": ("(assert (forall ((n U)) true))", {"size": 10**6 + 1}, "size is wrong"),
    "a choice where there is none": (
        "(assert (= (div 4 2) 3))",
        {"choices": ["(div 4 2) 3"]},
        "false under the model",
    ),
    "a choice of a proper field": (
        "(assert (= (top (put 1 s)) 2))",
        {"choices": ["(top (put 1 empty)) 2"]},
        "false under the model",
    ),
    "two choices for one division": (
        "(assert (distinct (div 1 0) (div (- 2 1) 0)))",
        {"choices": ["(div 1 0) 1", "(div (- 2 1) 0) 2"]},
        "false under the model",
    ),
    "a choice of another sort": (
        "(assert (< 0 (div 1 0) 1))",
        {"choices": ["(div 1 0) 0.5"]},
        "another sort than its symbol",
    ),
    "a choice in terms of itself": (
        "(assert (< (div 1 0) 0))",
        {"choices": ["(div 1 0) (div 1 0)"]},
        "not a constant",
    ),
    "a choice that is not allowed": (
        f"(assert (fp.isNaN {ZEROS}))",
        {"choices": [f"{ZEROS} (_ NaN 2 2)"]},
        "false under the model",
    ),
    "a witness that shows nothing": (
        f"(assert {SOME_NOT_P})",
        {"P": "true", "witnesses": ["unP 3"]},
        "false under the model",
    ),
    "a witness of another sort": (
        f"(assert {SOME_NOT_P})",
        {"witnesses": ["unP 0.5"]},
        "another sort than its symbol",
    ),
    "a quantifier taken on trust": (
        "(assert (forall ((n Int)) (< n (f 0))))",
        {"f": "99"},
        "no proof was found that it holds in the model",
    ),
    "a table for a defined function": (LOOP, {"loop": "0"}, "has a definition already"),
    "a definition with no measure": (LOOP, {}, "may not terminate"),
    "a definition with no proof": (LOOP, {"measures": [("loop", "$i")]}, "must terminate, and no proof .*"),
    "a call that never returns": (
        f"{LOOP} (assert (= (loop 0) 0))",
        {"measures": [("loop", "$i")]},
        "calls or cases, and no proof .*",
    ),
}


@pytest.mark.parametrize(("contract", "meanings", "reason"), FORGERIES.values(), ids=FORGERIES)
def test_a_forged_model_is_rejected(monkeypatch, contract, meanings, reason):
    monkeypatch.setattr(evaluator, "MAX_FRAMES", 1000)
    world = World(contract)
    with pytest.raises(Rejected, match=f"{reason}$"):
        confirm(world.obligation, model_of(world, **meanings))


def test_an_interval_with_no_root_in_it_is_no_number():
    world = World("(assert (= (* x x) (- 1.0)))")
    model = world.model()
    model.functions[world.signature.functions["x"]] = Table([], world.terms.make("root", (), (0, 2, 1, 0, 1)))
    with pytest.raises(Rejected, match="exactly one root"):
        confirm(world.obligation, model)


def test_a_quantifier_is_confirmed_by_a_proof_about_this_model_and_no_other():
    world = World("(assert (forall ((n Int)) (<= n (f n))))")
    claim = "(forall ((n Int)) (<= n n))"
    bound = world.term(f"(witness 0 {claim})")
    table = TableWriter()
    steps = [
        ["assume", [table.refer(-world.term(claim))]],
        ["witness", [table.refer(bound)]],
        ["farkas", [table.refer(world.terms.less(bound, bound))], [], [1]],
        ["resolve", [], [1, 2, 3]],
    ]
    proof = {"terms": table.rows, "steps": steps}
    assert confirm(world.obligation, world.model(f="$i"), proof).value(world.term("(f 3)")) == 3
    for other in ("(- $i 1)", ["0 (- 1)", "$i"]):
        with pytest.raises(Rejected, match="not an assertion"):
            confirm(world.obligation, world.model(f=other), proof)


def test_a_proof_that_the_contract_is_contradictory_confirms_no_model():
    claim = "(forall ((n Int)) false)"
    world = World(f"(assert {claim})")
    lines = [line("assume", claim), line("instantiate", f"{claim} 0"), line("resolve", premises=[1, 2])]
    with pytest.raises(Rejected, match="not an assertion"):
        confirm(world.obligation, world.model(), write_proof(world, lines))


def test_the_remainder_states_the_model_s_tables_and_universes():
    world = World("(assert (forall ((m U) (n Int)) (or (= m c) (< (f n) 2))))")
    model = model_of(world, size=2, f=["0 1", "0 9", "(- $i)"], **TWO)
    rest, _ = remainder(world.obligation, model, world.evaluator(model))
    assert list(map(show_term, rest.assertions)) == [
        "(forall ((?1 U)) (or (= ?1 U!0) (= ?1 U!1)))",
        "(distinct U!0 U!1)",
        "(not (forall ((?1 U) (?2 Int)) (or (= ?1 U!0) "
        "(not (<= 2 (ite (= ?2 0) 1 (ite (= ?2 0) 9 (* (- 1) ?2))))))))",
    ]


def test_the_remainder_has_the_model_s_witnesses_and_keeps_its_arrays_and_definitions():
    world = World(
        "(define-fun-rec h ((n Int)) Int (+ n i))"
        "(assert (exists ((n Int)) (forall ((m Int)) (R (h n) (select a m)))))"
        "(assert (exists ((n U)) (forall ((m Int)) (or (P m) (= n c)))))"
    )
    witness = "(witness 0 (forall ((n Int)) (not (forall ((m Int)) (R (h n) (select a m))))))"
    model = model_of(world, witnesses=[f"{witness} 7"], measures=[("h", "0")], R="(= $j $i)", i="5")
    model.arrays[world.signature.functions["a"]] = world.term("(+ $i 1)")
    rest, reason = remainder(world.obligation, model, world.evaluator(model))
    assert reason == "a quantifier has too many cases to try"
    assert [show_term(body, ["n"]) for body, _ in rest.signature.definitions.values()] == ["(+ n 5)"]
    assert list(map(show_term, rest.assertions)) == [
        "(forall ((?1 U)) (= ?1 U!0))",
        "(forall ((?1 Int)) (= (select a ?1) (+ ?1 1)))",
        "(not (and (forall ((?1 Int)) true) (forall ((?2 Int)) (= (h 7) (select a ?2))) "
        "(forall ((?3 Int)) (or false (= U!0 U!0)))))",
    ]


def test_a_sort_that_is_only_quantified_over_has_its_universe_stated():
    world = World("(assert (forall ((m U) (n Int)) (P n)))")
    rest, _ = remainder(world.obligation, world.model(), world.evaluator(world.model()))
    assert show_term(rest.assertions[0]) == "(forall ((?1 U)) (= ?1 U!0))"


def test_a_model_gives_no_meaning_to_a_witness_with_arguments():
    world = World()
    obligation = replace(world.obligation, assertions=world.all("(witness 0 (forall ((n Bool)) (P $i)) i)"))
    with pytest.raises(Rejected, match=r"a witness has arguments$"):
        confirm(obligation, world.model())


CONTRADICTORY = World(
    f"(assert {SOME_NOT_P}) (assert (distinct c d)) (assert (= (f (div i 0)) (select a (top s))))"
    "(assert (bvult u v)) (assert (< x 1.0)) (assert (forall ((n Int)) (P n)))"
)
NEARLY = write_model(
    model_of(
        CONTRADICTORY,
        size=2,
        choices=["(div 0 0) 7"],
        witnesses=["unP 3"],
        P="(< $i 3)",
        f=["7 2", "$i"],
        a="(store ((as const (Array Int Int)) 0) 1 2)",
        s="(put 1 empty)",
        v="#x3",
        x="0.5",
        **TWO,
    )
)


@seeded(400)
def test_no_garbled_model_is_confirmed_or_crashes_the_checker(random):
    with pytest.raises((Rejected, IllFormed)):
        confirm(CONTRADICTORY.obligation, read_model(garble(random, NEARLY), CONTRADICTORY.obligation))
