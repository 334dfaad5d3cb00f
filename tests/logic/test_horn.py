import pytest

from evidence.generators.grammar import Grammar
from evidence.generators.language import obligation
from kern.logic import horn
from kern.logic.binding import abstract
from kern.logic.horn import NotHorn, horn_clauses
from kern.smtlib.printer import show_term
from tests.support.oracle import decide
from tests.support.seeds import seeded

DECLARATIONS = "(declare-fun P (Bool) Bool)(declare-fun Q (Bool Bool) Bool)(declare-const bad Bool)"
fill = Grammar(
    "",
    Plain="a, b, true, (not a), (= a b), (or a b), (and a b)",
    Rule="bad, (P {Plain}), (Q b {Plain}), {Plain}, (not {Rule}), (and {Rule} {Rule}), (or {Rule} {Rule}),"
    "(=> {Rule} {Rule}), (=> {Rule} {Rule}), (ite {Plain} {Rule} {Rule}), (forall ((a Bool)) {Rule}),"
    "(exists ((b Bool)) {Rule})",
).fill


def text(terms, clause):
    variables = [variable for _, variable in clause.variables]
    rule = terms.apply("=>", terms.all_of([*clause.constraints, *clause.body]), clause.head or terms.false)
    return show_term(terms.forall([each.sort for each in variables], abstract(terms, rule, variables)))


def test_the_clauses_say_what_the_assertion_does():
    split = []

    @seeded(120)
    def try_one(random):
        formula = f"(forall ((a Bool) (b Bool)) {fill(random, '{Rule}', 3)})"
        asked = obligation(f"{DECLARATIONS}(assert {formula})")
        try:
            clauses = [text(asked.terms, each) for each in horn_clauses(asked)]
        except NotHorn:
            return
        split.append(len(clauses))
        assert decide(f"{DECLARATIONS}(assert (distinct {formula} (and {' '.join(clauses)})))") == "unsat"

    try_one()
    assert sum(count > 1 for count in split) >= 5


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("(assert (or bad (P true)))", "two heads"),
        ("(assert (=> (not bad) (P true)))", "two heads"),
        ("(assert (= bad (P true)))", "inside `=`"),
        ("(assert (ite bad (P true) false))", "inside `ite`"),
        ("(assert (P bad))", "inside another"),
        ("(assert (exists ((a Bool)) (P a)))", "inside a quantifier"),
        ("(assert (=> (forall ((a Bool)) (P a)) bad))", "inside a quantifier"),
        ("(declare-const n Int)(assert (=> (< n 0) false))", "`n`, which is no predicate"),
        ("(declare-fun f (Int) Int)(assert (P (= (f 0) 0)))", "`f`, which is no predicate"),
        ("(declare-sort U 0)(assert (forall ((x U) (y U)) (= x y)))", "a declared sort"),
        ("(define-fun-rec hidden () Bool (not bad))(assert hidden)", "a recursive definition"),
    ],
)
def test_what_leaves_a_model_more_to_choose_is_refused(script, why):
    with pytest.raises(NotHorn, match=why):
        horn_clauses(obligation(DECLARATIONS + script))


def test_too_many_clauses_are_refused(monkeypatch):
    monkeypatch.setattr(horn, "_MOST_PARTS", 10)
    with pytest.raises(NotHorn, match="more than 10 parts"):
        horn_clauses(
            obligation(DECLARATIONS + "(assert (=> (and (or bad (P true)) (or bad (P false))) false))")
        )
