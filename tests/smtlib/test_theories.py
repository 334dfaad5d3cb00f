import pytest

from evidence.generators.language import obligation
from kern.logic.derived import STANDARD
from kern.smtlib.printer import show_term
from kern.smtlib.theories import has_only_reals
from tests.support.errors import located_error

DEFINITIONS = [
    "(declare-const ‸{} Bool)",
    "(declare-fun ‸{} (Bool) Bool)",
    "(define-const ‸{} Bool true)",
    "(define-fun ‸{} ((n Bool)) Bool n)",
    "(define-fun-rec ‸{} ((n Bool)) Bool n)",
    "(define-funs-rec ((‸{} () Bool)) (true))",
    "(declare-datatype T ((‸{})))",
    "(declare-datatype T ((make (‸{} Bool))))",
    "(assert (! true :named ‸{}))",
]


@pytest.mark.parametrize("definition", DEFINITIONS)
def test_no_command_redefines_an_operator(definition):
    names = [name for name, standard in STANDARD.items() if not standard.indices]
    for name in [*(name for name in names if not name.startswith(("seq.", "fp.to_ieee_bv"))), "|and|"]:
        assert "cannot be redefined" in located_error(definition.format(name))


@pytest.mark.parametrize(
    "marked",
    [
        "(declare-sort ‸Int 0)",
        "(declare-sort ‸Array 2)",
        "(define-sort ‸Real () Int)",
        "(declare-datatype ‸Bool ((yes) (no)))",
        "(set-logic QF_UF) (define-fun ‸not ((n Bool)) Bool n)",
        "(set-logic QF_LIA) (define-fun ‸abs ((n Int)) Int n)",
        "(set-logic QF_UF) (assert (< 1 2)) (declare-const ‸< Bool)",
        "(set-logic QF_UF) (define-fun ‸< ((m Int) (n Int)) Bool true)",
        "(set-logic QF_LIA) (define-fun ‸bvneg ((n (_ BitVec 8))) (_ BitVec 8) n)",
        "(set-logic anything) (define-fun ‸+ ((m Int) (n Int)) Int 0)",
        "(set-logic QF_LIA) (set-logic QF_UF) (declare-const ‸+ Bool)",
        "(assert (implies true true)) (declare-const ‸implies Bool)",
        "(assert (< -5 0)) (define-const ‸-5 Int 5)",
    ],
)
def test_neither_a_logic_nor_a_habit_frees_a_name_in_use(marked):
    assert "cannot be redefined" in located_error(marked)


@pytest.mark.parametrize(
    ("before", "name", "sort"),
    [
        ("(set-logic QF_LRA)", "abs", "Real"),
        ("(set-logic QF_UF) (declare-sort Array 0)", "select", "Array"),
        ("(set-logic QF_UFBV)", "div", "(_ BitVec 8)"),
        ("", "extract", "Int"),
        ("", "implies", "Int"),
    ],
)
def test_a_name_that_the_logic_does_not_have_is_the_contract_s(before, name, sort):
    read = obligation(
        f"{before} (declare-fun {name} ({sort}) Bool) (declare-const n {sort}) (assert ({name} n))"
    )
    assert read.assertions[0].op == "function"


@pytest.mark.parametrize("logic", ["", "(set-logic QF_UF)", "(set-logic QF_LIA)", "(set-logic unheard_of)"])
def test_no_logic_or_too_narrow_a_one_takes_nothing_away(logic):
    formula = "(forall ((?1 Real)) (<= (* ?1 ?1) (to_real (ubv_to_int (_ bv1 4)))))"
    assert show_term(obligation(f"{logic} (assert {formula})").assertions[0]) == formula


@pytest.mark.parametrize(
    ("logic", "has_them"), [("QF_LRA", True), ("QF_RDL", True), ("QF_LIRA", False), ("QF_SLRA", False)]
)
def test_numerals_are_real_only_in_a_logic_with_no_integers(logic, has_them):
    assert has_only_reals(logic) is has_them
