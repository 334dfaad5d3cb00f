import json
import subprocess
import sys

import pytest

import kern
from kern import Source
from tests.support.contracts import HARD

X = "(declare-const x Int)\n"
HOLDS = X + "(assert (> x 1))\n(assert (not (> x 0)))\n(check-sat)\n"
FAILS = X + "(assert (>= x 0))\n(assert (not (> x 0)))\n(check-sat)\n"
# Z3 proves this, and the checker has no rules for strings.
UNCHECKABLE = '(declare-const s String)\n(assert (not (str.in_re "" (re.* (str.to_re s)))))\n(check-sat)\n'
ENDLESS = "(define-fun-rec f ((n Int)) Int (ite (<= n 0) 0 (+ 1 (f n))))\n"

OUTCOMES = {
    "holds": (HOLDS, "proved"),
    "fails": (FAILS, "refuted"),
    "nothing asserted": ("(check-sat)", "refuted"),
    "strings": (UNCHECKABLE, "unchecked"),
    "clashing assumptions": (
        X + "(assert (> x 5))\n(assert (< x 9))\n(assert (< x 2))\n(assert (= x 7))(check-sat)",
        "vacuous",
    ),
    "named goal first": (X + "(assert (! (< x 0) :named goal))(assert (= x (+ x 1)))(check-sat)", "vacuous"),
    "valid goal": (X + "(assert (< x 0 x))(assert (not (= x x)))(check-sat)", "vacuous"),
    "impossible premise": (X + "(assert (> x 5))(assert (not (=> (< x 2) (= x 9))))(check-sat)", "vacuous"),
    "second premise": (X + "(assert (not (=> (< x 2) (> x 5) (= x 9))))(check-sat)", "vacuous"),
    "premise under forall": (
        "(define-fun ok ((n Int)) Bool (=> (< 3 n 4) (= n 9)))"
        "(assert (not (forall ((n Int)) (ok n))))(check-sat)",
        "vacuous",
    ),
    "possible premise": ("(assert (not (forall ((n Int)) (=> (< 3 n 5) (= n 4)))))(check-sat)", "proved"),
    "assumed literals are the goal": (
        "(declare-const p Bool)(declare-const q Bool)(assert (not (and p q)))(check-sat-assuming (p q))",
        "proved",
    ),
    "endless definition, in a proof": (ENDLESS + "(assert (not (= (f 1) 7)))(check-sat)", "unchecked"),
    "endless definition, in a model": (ENDLESS + "(assert (not (= (f 0) 7)))(check-sat)", "unchecked"),
    "quantified model": (
        "(declare-fun f (Int) Int)(assert (forall ((n Int)) (= (f n) (+ n 2))))"
        "(assert (not (= (f 0) 1)))(check-sat)",
        "refuted",
    ),
    "finite universe": (
        "(declare-sort U 0)(declare-fun f (U Int) Int)(declare-const a U)(declare-const b U)"
        "(assert (forall ((u U) (n Int)) (>= (f u n) 0)))(assert (distinct (f a 0) (f b 0)))(check-sat)",
        "refuted",
    ),
}
COUNTEREXAMPLES = {
    "(declare-const |größe 大| Int)(assert (= |größe 大| -5))": {"größe 大": "-5"},
    "(declare-const r Real)(declare-const s Real)(assert (= (* 3 r) (* 4 s) 1))": {"r": "1/3", "s": "0.25"},
    "(declare-const r Real)(assert (and (> r 0) (= (* r r) 3)))": {
        "r": "1.73205080757... (a root of x^2 - 3)"
    },
    "(declare-const v (_ BitVec 8))(assert (= (bvneg v) #x07))": {"v": "0xF9 (unsigned 249, signed -7)"},
    "(declare-const q (Seq Int))(assert (= q (seq.++ (seq.unit 4) (seq.unit 5))))": {"q": "[4, 5]"},
    '(declare-const s String)(assert (= s (str.++ "a""" "\\u{1b}")))': {"s": '"a""\\u{1b}"'},
    "(declare-const f Float32)(assert (= f ((_ to_fp 8 24) RNE 0.1)))": {"f": "0.1 (bits 0x3DCCCCCD)"},
    "(declare-const f Float64)(assert (and (fp.isZero f) (fp.isNegative f)))": {"f": "-0.0"},
    "(declare-const f Float64)(assert (not (fp.eq f f)))": {"f": "NaN"},
    "(declare-const a (Array Int Int))(assert (= a (store ((as const (Array Int Int)) 0) 2 7)))": {
        "a": "[2 -> 7, else 0]"
    },
    "(declare-datatype L (par (T) ((nil) (cons (hd T) (tl (L T))))))(declare-const l (L Int))"
    "(assert (= l (cons 1 (as nil (L Int)))))": {"l": "cons(1, nil)"},
    "(declare-const n Int)(assert (= n 1))(assert (not (forall ((n Int)) (distinct n 2))))": {
        "n": "1",
        "n'": "2",
    },
    "(define-fun p ((k Int)) Bool (forall ((i Int)) (distinct i k)))(assert (not (p 3)))": {"i": "3"},
    f"(declare-const n Int)(assert (= n (+ 1 {'9' * 5000})))": {"n": "1" + "0" * 5000},
}


def only(report):
    [claim] = report.claims
    return claim.evidence[0]


@pytest.fixture(scope="module")
def decided():
    sources = [Source(text, name) for name, (text, _) in OUTCOMES.items()]
    sources += [Source(text + "(check-sat)", text) for text in COUNTEREXAMPLES]
    return {claim.path: claim.evidence[0] for claim in kern.prove(*sources, timeout=10).claims}


@pytest.mark.parametrize("name", OUTCOMES)
def test_outcome(decided, name):
    assert decided[name].outcome == OUTCOMES[name][1], decided[name].message


@pytest.mark.parametrize("text", COUNTEREXAMPLES, ids=range(len(COUNTEREXAMPLES)))
def test_a_counterexample_is_shown_in_the_contracts_own_names(decided, text):
    assert decided[text].details["counterexample"] == COUNTEREXAMPLES[text]


def test_a_proof_counts_the_solvers_rules_and_names_its_premises(decided):
    proof = decided["holds"].details["proof"]
    assert proof["rules"]["asserted"] == proof["premises"] == proof["premises_bound"] == 2
    assert proof["premise_lines"] == [2, 3]
    assert proof["steps"] == sum(proof["checker_rules"].values())


def test_vacuity_names_only_the_clashing_lines_and_how_to_mark_a_goal(decided):
    evidence = decided["clashing assumptions"]
    assert (evidence.details["clashing_lines"], evidence.owner) == ([2, 4], "contract")
    assert ":named goal" in evidence.message


def test_an_unchecked_proof_says_how_many_steps_and_which_rule(decided):
    evidence = decided["strings"]
    assert "could not be re-derived: " in evidence.message
    assert evidence.details["proof"]["holes"] > 0


def test_an_endless_definition_is_named(decided):
    assert "recursion of f" in decided["endless definition, in a proof"].message


def test_a_refutation_points_at_the_conjunct_that_fails():
    text = X + "(assert (= x 3))\n(assert (not (and (> x 0)\n (> x 5)\n (> x 1))))\n(check-sat)"
    assert only(kern.prove(Source(text))).details["goal"] == {"line": 4, "text": "(> x 5)"}


def test_a_refutation_names_the_value_given_to_a_division_by_zero():
    text = X + "(assert (= x 0))(assert (= (div 12 x) 40))(check-sat)"
    assert "(div 12 0) = 40" in only(kern.prove(Source(text))).message


def test_each_check_sat_is_a_claim_and_the_worst_decides():
    text = (
        X
        + "(assert (<= 0 x 23))\n"
        + "".join(f"(push)(assert (not (< x {n})))(check-sat)(pop)\n" for n in (24, 12, 25))
    )
    report = kern.prove(Source(text, "hours"))
    assert [(c.name, c.verdict) for c in report.claims] == [
        ("hours:3", "T"),
        ("hours:4", "F"),
        ("hours:5", "T"),
    ]
    assert (report.verdict, report.counts) == ("F", {"proved": 2, "refuted": 1})


def test_a_declared_status_gives_no_support_but_can_conflict():
    cases = [("unsat", HOLDS), ("sat", HOLDS), ("unsat", FAILS), ("unsat", UNCHECKABLE)]
    report = kern.prove(*(Source(f"(set-info :status {status})" + text) for status, text in cases))
    assert [claim.verdict for claim in report.claims] == ["T", "B", "B", "N"]


def test_allow_vacuous_skips_the_check():
    assert kern.prove(Source(OUTCOMES["clashing assumptions"][0]), allow_vacuous=True).verdict == "T"


def test_undecided_vacuity_is_a_warning_and_n_when_strict():
    source = Source(HARD.replace("(check-sat)", "(assert (not (= a a)))(check-sat)"))
    lenient, strict = kern.prove(source, timeout=4), kern.prove(source, timeout=4, strict=True)
    assert (lenient.verdict, strict.verdict) == ("T", "N")
    assert "not shown to be consistent" in lenient.warnings[0]


def test_trusting_the_solver_is_t_and_says_so():
    report = kern.prove(Source(UNCHECKABLE), trust_solver=True)
    assert report.verdict == "T"
    assert only(report).details["proof"]["trusted"] > 0
    assert "--trust-solver" in only(report).message
    assert "--trust-solver" in report.warnings[0]


def test_a_timeout_is_n_and_the_next_claim_gets_its_own_time():
    report = kern.prove(Source(HARD + "(reset)" + HOLDS), timeout=3)
    first, second = (claim.evidence[0] for claim in report.claims)
    assert (first.outcome, first.owner, second.outcome) == ("timeout", "harness", "proved")


def test_join_takes_files_as_evidence_on_one_claim():
    joins = [[HOLDS, FAILS], [HOLDS, HOLDS + ";"], [HOLDS, UNCHECKABLE], [HOLDS + "(reset)" + FAILS]]
    reports = [kern.join(*(Source(text, f"file{n}") for n, text in enumerate(texts))) for texts in joins]
    assert [(c.join, c.verdict) for r in reports for c in r.claims] == [
        ("B", "B"),
        ("T", "T"),
        ("T", "N"),
        ("F", "F"),
    ]


def test_an_ill_formed_contract_among_good_ones_gives_no_verdict():
    with pytest.raises(kern.ContractError) as caught:
        kern.prove(Source(HOLDS), Source(X + "(assert (> y 0))", "typo"))
    error = caught.value
    assert (error.path, error.line, error.column, error.source_line) == ("typo", 2, 12, "(assert (> y 0))")


@pytest.mark.parametrize("options", [{"timeout": 0}, {"timeout": float("nan")}, {"jobs": 0}, {"memory": 0}])
def test_options_out_of_range_are_refused(options):
    with pytest.raises(kern.UsageError):
        kern.prove(Source(HOLDS), **options)


def test_the_report_is_plain_json():
    data = json.loads(json.dumps(kern.prove(Source(FAILS, "f")).to_dict()))
    [claim] = data.pop("claims")
    [evidence] = claim.pop("evidence")
    assert data == {"format": 1, "verdict": "F", "counts": {"refuted": 1}, "warnings": []}
    assert claim == {"name": "f:4", "verdict": "F", "join": "F", "path": "f", "line": 4}
    expected = {
        "source": "proof",
        "verdict": "F",
        "outcome": "refuted",
        "owner": "code",
        "counterexample": {"x": "0"},
    }
    assert expected.items() <= evidence.items()


def test_the_callers_process_loads_no_parser_and_no_solver():
    program = (
        "import sys, kern; before = set(sys.modules); kern.prove(kern.Source('(check-sat)'));"
        "loaded = set(sys.modules);"
        "print([m for m in before if m.startswith('kern.')], {'lark', 'z3', 'kern.prover'} & loaded)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[] set()\n"
