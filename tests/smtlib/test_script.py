import pytest

from evidence.generators.language import obligation
from kern.smtlib.printer import show_term
from kern.smtlib.script import read_script
from kern.smtlib.syntax import ReadError
from tests.support.errors import located_error

FLAGS = "(declare-const p Bool) (declare-const q Bool) (declare-fun r () Bool)"
GLOBAL = "(set-option :global-declarations true)"


def live(script):
    return [" ".join(map(show_term, query.obligation().assertions)) for query in read_script(script).queries]


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("(check-sat) (assert p) (check-sat) (assert q) (check-sat)", ["", "p", "p q"]),
        ("(assert p) (push) (assert q) (check-sat) (pop) (check-sat)", ["p q", "p"]),
        ("(push 1) (assert p) (push 1) (assert q) (pop 2) (check-sat)", [""]),
        ("(assert p) (push 2) (assert q) (pop 1) (assert r) (check-sat) (pop 1) (check-sat)", ["p r", "p"]),
        ("(push 0) (assert p) (pop 0) (check-sat)", ["p"]),
        (f"(push {10**30}) (assert p) (pop {10**30}) (check-sat)", [""]),
        ("(assert p) (check-sat-assuming (q (not r))) (check-sat-assuming ())", ["p q (not r)", "p"]),
        (f"(assert p) (push) (reset-assertions) {FLAGS} (assert q) (check-sat)", ["q"]),
        (f"(assert p) (check-sat) (reset) {FLAGS} (assert q) (check-sat)", ["p", "q"]),
        ("(check-sat) (exit) (assert p) (check-sat)", [""]),
        ("(define-const both Bool (and p q)) (assert both) (check-sat)", ["(and p q)"]),
        ("(push) (define-fun n () Bool p) (pop) (define-fun n () Bool q) (assert n) (check-sat)", ["q"]),
    ],
)
def test_each_check_sat_sees_the_assertions_that_are_live(commands, expected):
    assert live(FLAGS + commands) == expected


@pytest.mark.parametrize("drop", ["(pop)", "(reset-assertions)"])
def test_global_declarations_outlive_their_assertions(drop):
    assert live(f"{GLOBAL} (push) {FLAGS} (assert p) {drop} (assert q) (check-sat)") == ["q"]


def test_a_signature_holds_what_was_in_scope_at_its_own_check_sat():
    script = (
        "(push) (declare-sort S 1) (declare-const n Int) (check-sat) (pop) (declare-const n Real) (check-sat)"
    )
    first, second = (query.obligation().signature for query in read_script(script).queries)
    assert (first.sorts, str(first.functions["n"].range)) == ({"S": 1}, "Int")
    assert (second.sorts, str(second.functions["n"].range)) == ({}, "Real")


def test_recursive_definitions_stay_folded_and_know_their_group():
    read = obligation(
        "(define-fun-rec h ((n Int)) Int (h n))"
        "(define-funs-rec ((even ((n Int)) Bool) (odd ((n Int)) Bool)) ((odd n) (not (even n))))"
    )
    found = {
        function.name: (show_term(body, ["n"]), [member.name for member in group])
        for function, (body, group) in read.signature.definitions.items()
    }
    both = ["even", "odd"]
    assert found == {"h": ("(h n)", ["h"]), "even": ("(odd n)", both), "odd": ("(not (even n))", both)}


def test_questions_and_options_do_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = """(set-option :regular-output-channel "answers.log") (set-option :hi_div0 false) (assert p)
    (get-model) (get-proof) (get-unsat-core) (get-unsat-assumptions) (get-assertions) (get-assignment)
    (get-info :version) (get-option :verbosity) (get-value (p (not q))) (echo "done") (check-sat)"""
    assert live(FLAGS + commands) == ["p"]
    assert not list(tmp_path.iterdir())


def test_a_status_is_for_the_next_check_sat_only():
    script = "(set-info :status unsat) (check-sat)\n(check-sat) (set-info :status unknown)\n(check-sat)"
    assert [(q.line, q.status) for q in read_script(script).queries] == [(1, "unsat"), (2, None), (3, None)]


@pytest.mark.parametrize(
    ("commands", "goals"),
    [
        ("(assert p) (assert q) (check-sat)", ["q"]),
        ("(assert (! p :named goal)) (assert q) (check-sat-assuming (r))", ["p"]),
        ("(assert p) (check-sat-assuming (q r))", ["q", "r"]),
        ("(check-sat)", []),
    ],
)
def test_the_goal_is_named_or_assumed_or_last(commands, goals):
    assert [show_term(goal.term) for goal in read_script(FLAGS + commands).queries[0].goals()] == goals


@pytest.mark.parametrize(
    ("script", "warnings"),
    [
        ("(assert true) (check-sat) (exit)", []),
        ("(check-sat)\n(assert true)", ["no check-sat covers the assertion on line 2"]),
        ("(push) (assert true) (pop)\n(check-sat)", ["no check-sat covers the assertion on line 1"]),
        ("(assert true) (reset)\n(check-sat)", ["no check-sat covers the assertion on line 1"]),
        ("(check-sat) (exit)\n(check-sat)", ["the commands after (exit), from line 2, are ignored"]),
    ],
)
def test_what_is_never_checked_gets_a_warning(script, warnings):
    assert read_script(script).warnings == warnings


@pytest.mark.parametrize("script", ["", "; (check-sat)", "(assert true)", "(exit) (check-sat)"])
def test_a_script_must_ask_something(script):
    with pytest.raises(ReadError, match="asks nothing"):
        read_script(script)


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("(push)\n(‸pop1)", "did you mean `pop`?"),
        ("(‸check_sat)", "did you mean `check-sat`?"),
        ('(‸include "other.smt2")', "unknown command `include`"),
        ("‸assert", "expected a command in parentheses"),
        ("‸()", "expected a command in parentheses"),
        ("(‸(assert true))", "expected the name of a command"),
        ("(assert true ‸false)", "expected `)` here"),
        ("(check-sat-assuming () ‸true)", "expected `)` here"),
        ("(assert ‸1)", "expected a term of sort Bool, but this one is Int"),
        ("(check-sat-assuming (‸1))", "expected a term of sort Bool"),
        ("(push) ‸(pop 2)", "pops more levels than were pushed"),
        ("(push) (reset-assertions) ‸(pop)", "pops more levels than were pushed"),
        ("(push ‸-1)", "expected a numeral"),
        ("(set-info :status ‸proved)", "expected sat or unsat or unknown"),
        ("(set-option ‸verbose)", "expected a keyword"),
        ("(declare-const n Int)\n(define-fun ‸n () Int 1)", "already defined, on line 1"),
        ("(push) (declare-const n Bool)\n(pop) (assert ‸n)", "went out of scope on line 2"),
        ("(declare-const n Bool) (reset) (assert ‸n)", "unknown name `n`"),
        ("(declare-fun n ‸Int Int)", "expected a list of sorts"),
        ("(define-fun h ((n Int) (‸n Int)) Int n)", "bound twice"),
        ("(define-fun h ((n Int)) Int (‸h n))", "unknown function `h`"),
        ("(define-fun h ((n Real)) Int ‸n)", "expected a term of sort Int"),
        ("(define-funs-rec ((h () Int) (k () Int)) ‸(1))", "one body for each function"),
        ("(get-value (‸missing))", "unknown name `missing`"),
    ],
)
def test_an_error_points_at_its_cause(marked, message):
    assert message in located_error(marked)


def test_only_a_goal_named_since_the_latest_query_counts():
    commands = "(check-sat) (assert (! p :named goal)) (check-sat) (assert q) (assert r) (check-sat)"
    assert [show_term(goal.term) for goal in read_script(FLAGS + commands).queries[-1].goals()] == ["r"]


def test_a_script_that_asks_nothing_is_faulted_just_behind_its_last_command():
    with pytest.raises(ReadError) as caught:
        read_script("\n(assert true)\n\n")
    assert (caught.value.line, caught.value.column) == (2, 14)


def test_a_pop_leaves_the_rest_of_a_push():
    assert "pops more levels" in located_error("(push 2) (pop) (pop) ‸(pop)")


def test_the_first_logic_frees_names_and_another_takes_them_back():
    redefined = "(declare-const ‸abs Bool)"
    assert obligation("(set-logic QF_LRA) (set-logic QF_LRA) (declare-const abs Bool)").signature.functions
    assert "cannot be redefined" in located_error(f"(set-logic QF_LRA) (set-logic QF_UF) {redefined}")


def test_a_signature_has_the_declared_sorts_and_no_alias():
    signature = obligation("(declare-sort S) (define-sort Same (T) S) (declare-const n (Same Int))").signature
    assert (signature.sorts, str(signature.functions["n"].range)) == ({"S": 0}, "S")
    assert "kern's limit" in located_error("‸(declare-sort S 200)")


MACROS = "(define-fun both ((m Bool)) Bool (and m q)) (define-fun twice ((m Bool)) Bool (both (both m)))"


def test_a_definition_is_expanded_wherever_it_is_used():
    commands = "(assert (twice p)) (define-fun n () Bool (both r)) (assert n) (check-sat)"
    assert live(FLAGS + MACROS + commands) == ["(and (and p q) q) (and r q)"]


def test_only_the_definitions_that_are_used_count_towards_the_limit_on_expansion(monkeypatch):
    monkeypatch.setattr("kern.smtlib.macros.MAX_EXPANSION_TERMS", 1)
    commands = "(define-fun unused ((m Bool)) Bool (twice (twice (not m)))) (assert (both p))"
    assert live(FLAGS + MACROS + commands + "(check-sat)") == ["(and p q)"]
    assert "kern's limit" in located_error(FLAGS + MACROS + commands + "(assert (‸both r))")


def test_an_assertion_knows_the_lines_of_its_own_conjuncts_alone():
    [query] = read_script(FLAGS + "(assert (and p\nq)) (define-const n Bool (and q r)) (check-sat)").queries
    assert {show_term(term): line for term, line in query.last.conjunct_lines.items()} == {"p": 1, "q": 2}


def test_a_signature_has_the_datatypes_and_the_recursive_functions():
    signature = obligation("(declare-datatype T ((only))) (define-fun-rec h () Int h)").signature
    assert (signature.sorts, list(signature.datatypes), list(signature.functions)) == ({}, ["T"], ["h"])
