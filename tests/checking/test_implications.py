"""Implications between Python conditions, and between the parts of two check-sats."""

import pytest

from kern.checking import script_implications
from kern.checking.implications import Implication
from kern.checking.protocol import Goal, Refusal
from kern.checking.questions import Compared, Implies, ScriptImplies
from kern.checking.script_implications import ScriptImplication
from tests.python.test_obligations import has_model

ASSUMPTIONS, DEFINITION, GOALS = Compared.ASSUMPTIONS, Compared.DEFINITION, Compared.GOALS


def follows(checker):
    return not has_model(checker.obligation(0, Goal.ANSWER))


@pytest.fixture
def implication(tmp_path):
    modules = {}
    for name, least in (("was", 5), ("now", 4)):
        (path := tmp_path / f"{name}.py").write_text(f"def big(x): return x > {least}\n")
        modules[name] = str(path)
    types = {"n": "int", "text": "str", "untyped": None}
    return lambda given, *goals: Implication(Implies(modules, types, tuple(given), goals))


@pytest.mark.parametrize(
    ("given", "goal", "expected"),
    [
        (["was.big(n)"], "now.big(n)", True),
        (["now.big(n)"], "was.big(n)", False),
        ([], "abs(n) >= 0", True),
        ([], "n // n == 1", False),
        (["1 // n != 7"], "n != 0", True),
    ],
)
def test_each_module_gives_its_own_meaning_and_a_goal_must_not_raise(implication, given, goal, expected):
    checker = implication(given, goal)
    assert (follows(checker), checker.contract.warnings) == (expected, ())


def test_what_is_given_is_left_out_if_it_is_unsupported_and_a_goal_never_is(implication):
    checker = implication(["text.encode()", "n > 1", "untyped"], "n > 0")
    assert (follows(checker), checker.contract.warnings) == (True, ("text.encode()", "untyped"))
    assert isinstance(implication(["n > 1"], "n > 0", "text.encode()").describe(0), Refusal)


def test_cpython_confirms_a_counterexample(implication):
    calls = implication(["now.big(n)"], "was.big(n)").calls(0, Goal.ANSWER)
    assert [calls.run({"n": n}, 10) is not None for n in (4, 5, 6)] == [False, True, False]


OLD = """(declare-const x Int)
(define-fun step ((n Int)) Int (+ n 1))
(define-const after Int (step x))
(assert (! (> after 0) :named start))
(assert (not (> after x)))
(check-sat)"""
RECURSIVE = "(define-fun-rec r ((n Int)) Int (ite (> n 0) (r (- n 1)) (step n)))(assert (! "


def compared(old, new, part, name="", base=OLD):
    assert old in base
    return ScriptImplication(ScriptImplies((base, 0), (base.replace(old, new), 0), part, name))


@pytest.mark.parametrize(
    ("old", "new", "part", "expected"),
    [
        ("(> after 0)", "(>= x 0)", ASSUMPTIONS, True),
        ("(> after 0)", "(> x 0)", ASSUMPTIONS, False),
        ("(> after x)", "(= after (+ x 1))", GOALS, True),
        ("(> after x)", "(= x x)", GOALS, False),  # Only the definitions would make that enough.
        ("(assert (not (> after x)))", "(define-const ok Bool (> after x))(assert (not ok))", GOALS, True),
        ("(+ n 1)", "(+ 1 n)", DEFINITION, True),
        ("(+ n 1)", "(+ 1 (abs n))", DEFINITION, False),
    ],
)
def test_the_parts_of_two_scripts_are_compared(old, new, part, expected):
    assert follows(compared(old, new, part, "step")) == expected


def test_a_recursive_definition_is_kept_with_the_plain_ones_in_it_expanded():
    signature = compared("(assert (! ", RECURSIVE, ASSUMPTIONS).obligation(0, Goal.ANSWER).signature
    [definition] = signature.definitions.values()
    assert (list(signature.functions), definition.body.args[2].op) == (["x", "r"], "+")


@pytest.mark.parametrize(
    ("old", "new", "name", "error"),
    [
        ("(declare-const x Int)", "(define-const x Int 1)", "step", "`x` is declared in two ways"),
        ("(> n 0)", "(>= n 1)", "r", "only two plain definitions"),
        ("", "", "x", "only two plain definitions"),
        ("(check-sat)", "", "step", "asks nothing"),
    ],
)
def test_what_cannot_be_compared_has_no_claim(old, new, name, error):
    contract = compared(old, new, DEFINITION, name, OLD.replace("(assert (! ", RECURSIVE)).contract
    assert not contract.claims
    assert error in contract.error[0]


def test_two_scripts_are_read_once_until_proofs_have_filled_their_table(monkeypatch):
    def table():
        return compared("(> after 0)", "(> x 7)", ASSUMPTIONS).queries[0].terms

    assert table() is table()
    monkeypatch.setattr(script_implications, "_MOST_PROOF_TERMS", 0)
    assert table() is not table()


def test_a_lambda_in_a_definition_is_read_away_and_an_unsupported_script_is_not_compared():
    by_lambda = "(select (lambda ((k Int)) (+ k 1)) n)"
    assert follows(compared("(+ n 1)", by_lambda, DEFINITION, "step"))
    assert "a power" in compared("(+ n 1)", "(^ 2 n)", DEFINITION, "step").contract.error[0]
