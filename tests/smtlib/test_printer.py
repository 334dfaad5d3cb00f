import pytest

from evidence.generators.grammar import THEORIES, Grammar
from evidence.generators.language import World, let_chain
from kern.smtlib.printer import show_symbol, show_term
from tests.support.seeds import seeded

WORLD = World("(declare-const ?1 Int)")
EVERYTHING = Grammar(" ".join(THEORIES))


@pytest.mark.parametrize("kind", ["Bool", "Int", "Real", "Word", "Array", "Maybe", "Text", "Regex", "Float"])
@seeded(50)
def test_a_printed_term_reads_back_as_itself(kind, random):
    term = WORLD.term(EVERYTHING.fill(random, f"{{{kind}}}", 4))
    assert WORLD.term(show_term(term)) is term


@pytest.mark.parametrize("name", ["n-1", "größe", "a b", "", "1st", "let", "_", ":key", "(", ";", '"', "-5"])
def test_any_name_reads_back(name):
    world = World(f"(declare-const |{name}| Int)")
    assert world.term(show_symbol(name)).params[0].name == name


def test_a_printed_variable_does_not_hide_a_constant():
    term = WORLD.term("(forall ((n Int)) (R n ?1))")
    assert show_term(term) == "(forall ((?2 Int)) (R ?2 ?1))"


def test_a_shared_term_is_printed_once():
    assert show_term(WORLD.term(let_chain("i", "(g n n)", 200))).count("(g ") == 200


def test_text_past_the_limit_is_cut():
    term = WORLD.term(f"(forall ((m Int)) (P {let_chain('m', '(g n n)', 200)}))")
    assert show_term(term, limit=30) == "(forall ((?1 Int)) (P (g (g (g ..."


def test_what_only_a_proof_holds_is_printed_under_a_name_of_its_own():
    shown = [show_term(term) for term in WORLD.all("?i ?j unR.0 unR.1 unP")]
    assert len(set(shown)) == 5
    assert [name[:2] for name in shown] == ["?v", "?v", "?w", "?w", "?w"]


@pytest.mark.parametrize("sort", ["(_ BitVec 4)", "(Option (Array Int U))", "(_ FloatingPoint 2 3)"])
def test_a_sort_is_printed_as_it_was_written(sort):
    formula = f"(forall ((?1 {sort})) p)"
    assert show_term(WORLD.term(formula)) == formula


def test_a_term_in_core_form_is_printed_as_it_was_written():
    for text in [
        '(str.++ " ~""" "\\u{1f}\\u{7f}\\u{5c}")',
        "(+ (- 2.0) (/ 1.0 3.0) 0.0)",
        "(and false (not p) (forall ((?1 Int) (?2 Real)) (P ?1)))",
        "(forall ((?1 Int) (?2 Int)) (and (forall ((?3 Int)) (P ?3)) (R ?1 ?2)))",
        "(let ((?1 (f i))) (let ((?2 (g ?1 ?1))) (R ?2 ?2)))",
        "((_ is put) (put (top s) (rest t)))",
        "(as none (Option Int))",
        "((as const (Array Int Int)) 0)",
        "((_ to_fp 2 2) (_ bv3 4))",
    ]:
        assert show_term(WORLD.term(text)) == text


def test_a_term_that_only_just_fits_is_not_cut():
    assert [show_term(WORLD.term("(f i)"), limit=limit) for limit in (5, 4)] == ["(f i)", "(f i ..."]


def test_elements_and_free_variables_are_printed_by_number():
    assert [show_term(term) for term in WORLD.all("(element 3 c) ?j")] == ["U!3", "?v1"]
