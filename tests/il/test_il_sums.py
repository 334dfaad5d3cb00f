"""The lemmas about sums are proved by induction, of any sequence, and the checker re-derives each proof."""

import json

import pytest

from kern.checker.kernel import check_proof
from kern.il import sums
from kern.il.conditions import obligation
from kern.il.formulas import Formulas
from kern.logic.sorts import INT
from kern.logic.transport import write_obligation
from kern.prover.service import handle
from kern.workers.solving import Result, Solve
from tests.support.oracle import decide_obligation

LEMMAS = {
    "never negative": lambda f, a, b, n: sums.is_never_negative(f, a, n),
    "at most the count": lambda f, a, b, n: sums.is_at_most_the_count(f, a, n),
    "agree": sums.agree,
}


def any_series(f, name):
    return sums.Series(
        *(lambda i, part=part: f.apply((name, part), part, [i], INT) for part in ("item", "sum"))
    )


@pytest.mark.parametrize("lemma", LEMMAS.values(), ids=LEMMAS)
def test_a_lemma_holds_of_no_items_and_is_kept_by_one_more(lemma):
    f = Formulas()
    a, b, n = any_series(f, "a"), any_series(f, "b"), f.unknown("n", INT)
    base = [*(f.equal(each.up_to(f.zero), f.zero) for each in (a, b)), -lemma(f, a, b, f.zero)]
    hypothesis = [f.at_most(f.zero, n), lemma(f, a, b, n), -lemma(f, a, b, f.add(n, f.one))]
    for assertions in (base, [*hypothesis, sums.step(f, a, n), sums.step(f, b, n)]):
        denial = obligation(f, assertions)
        events = handle(Solve(json.dumps(write_obligation(denial)), 600, 0, False, True))
        entry = next(each.entry for each in events if isinstance(each, Result) and each.entry)
        assert check_proof(denial, json.loads(entry)["proof"]).premises
    assert decide_obligation(obligation(f, hypothesis)) == "sat"


def test_an_index_is_shifted_only_by_what_is_added_to_it_everywhere():
    f = Formulas()
    i, n, item = f.variable(), f.unknown("n", INT), any_series(f, "a").item
    moved = f.add(f.add(n, i), f.one)
    assert sums.shifted_index(f.multiply(item(moved), moved), i) is moved
    assert sums.shifted_index(f.multiply(item(moved), i), i) is i
    assert sums.shifted_index(item(f.add(i, i)), i) is i
    assert sums.shifted_index(item(f.multiply(n, i)), i) is i
    under = f.for_each_index(n, lambda j: f.equal(item(f.add(i, j)), n))
    assert sums.shifted_index(under, i) is i
