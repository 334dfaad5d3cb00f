"""Arrays that a model gives by a formula for their elements."""

import json

import pytest

import kern
from kern.checker.models.confirmation import confirm
from kern.checker.rejection import Rejected
from kern.logic.obligation import Model, Table
from kern.logic.sorts import BOOL, INT
from kern.smtlib.script import read_script

CONTRACT = (
    "(declare-const m (Array Int Int))(declare-const n Int)(declare-fun f (Int) (Array Int Int))"
    "(assert (forall ((i Int)) (= (select m i) {})))(check-sat)"
)


def test_such_a_model_is_confirmed_for_its_own_contract_and_no_other(tmp_path):
    own, other = (kern.Source(CONTRACT.format(element)) for element in ("(+ i 1)", "(+ (select m i) 1)"))
    assert kern.prove(own, certificate=tmp_path / "c").verdict == "F"
    assert json.loads((tmp_path / "c").read_text())["claims"][0]["answer"]["model"]["arrays"]
    assert [kern.check(each, tmp_path / "c").verdict for each in (own, other)] == ["F", "N"]


@pytest.mark.parametrize(
    ("name", "element", "reason"),
    [
        ("m", lambda t, s: t.bound(0, INT), "no proof was found"),
        ("m", lambda t, s: t.apply("select", t.call(s["m"]), t.bound(0, INT)), "another symbol"),
        ("m", lambda t, s: t.bound(1, INT), "unbound$"),
        ("m", lambda t, s: t.bound(0, BOOL), "malformed"),
        ("n", lambda t, s: t.bound(0, INT), "not an array"),
        ("f", lambda t, s: t.bound(0, INT), "malformed"),
    ],
)
def test_a_forged_one_is_rejected(name, element, reason):
    obligation = read_script(CONTRACT.format("i")).queries[0].obligation()
    symbols = obligation.signature.functions
    with pytest.raises(Rejected, match=reason):
        confirm(obligation, Model(arrays={symbols[name]: element(obligation.terms, symbols)}))


def test_an_array_cannot_have_two_meanings():
    obligation = read_script(CONTRACT.format("0")).queries[0].obligation()
    terms, array = obligation.terms, obligation.signature.functions["m"]
    zeros = Table([], terms.make("const", (terms.number(0, INT),), (INT,)))
    with pytest.raises(Rejected, match="not an array to be chosen"):
        confirm(obligation, Model(functions={array: zeros}, arrays={array: terms.bound(0, INT)}))


def test_the_formula_is_over_the_index_s_sort():
    obligation = read_script("(declare-const m (Array Bool Int))(check-sat)").queries[0].obligation()
    terms, array = obligation.terms, obligation.signature.functions["m"]
    element = terms.apply("ite", terms.bound(0, BOOL), terms.number(1, INT), terms.number(2, INT))
    assert confirm(obligation, Model(arrays={array: element})).value(terms.true)
