"""Z3's extensions mean what Z3 takes them for, and those that kern cannot decide are no error."""

import pytest

from kern.smtlib import lambdas
from kern.smtlib.printer import show_term
from kern.smtlib.script import read_script
from tests.support.errors import located_error
from tests.support.oracle import decide

DECLARATIONS = """
(declare-const p Bool)(declare-const q Bool)(declare-const r Bool)(declare-const i Int)(declare-const j Int)
(declare-const x Real)(declare-const u (_ BitVec 3))(declare-const v (_ BitVec 3))
(declare-const bit (_ BitVec 1))(declare-const a (Array Int Int))
(declare-const S (Array Int Bool))(declare-const T (Array Int Bool))
(declare-fun f (Int) Int)(declare-fun g (Int Int) Int)(declare-fun size ((Array Int Int)) Int)
(declare-const text String)(declare-datatype List ((nil) (cons (head Int) (tail List))))(declare-const l List)
(declare-datatype Frame ((lost) (packet (length Int) (bytes (Array Int Int))) (echo (of Int))))
(declare-const frame Frame)
(define-fun shifted ((by Int)) (Array Int Int) (lambda ((n Int)) (+ n by)))
"""
GRID = "(declare-const m (Array Int Bool Real))"
COUNT = "(define-fun-rec count ((n Int)) Int (ite (<= n 0) 0 (select (shifted 1) (count (- n 1)))))"


def queries(commands):
    return read_script(DECLARATIONS.replace("\n", "") + commands).queries


def read(formula, commands=""):
    [query] = queries(f"{commands}(assert {formula})(check-sat)")
    assert query.unsupported is None
    return show_term(query.last.term)


@pytest.mark.parametrize(
    "formula",
    [
        *(f"(= ({op}_i u v) u)" for op in ("bvudiv", "bvurem", "bvsdiv", "bvsrem", "bvsmod")),
        *(f"({op} u v)" for op in ("bvumul_noovfl", "bvsmul_noovfl", "bvsmul_noudfl")),
        "(bvsmul_noovfl bit bit)",
        "(= (ext_rotate_left u v) #b011)",
        "(= (ext_rotate_right u v) #b011)",
        "(= (ext_rotate_left bit bit) #b1)",
        "(= (concat (bvredor u) (bvredand v)) #b10)",
        "((_ bit2bool 1) u)",
        "(= (mkbv p q r) u)",
        "((_ at-most 1) p q r)",
        "((_ at-least 2) p q r)",
        "((_ pble 1 2 -3 4) p q r)",
        "((_ pbge -1 2 -3 1) p q r)",
        "((_ pbeq 3 2 3 1) p q r)",
        "(= (+ (rem i 3) (rem i (- 5))) j)",
        "(= (^ x 3) (** 2 3))",
        "(iff p q)",
        "(= (select (bytes (ite p (packet i (shifted 1)) frame)) j) 3)",
        "(and ((_ is packet) (packet i (shifted 1))) (= p ((_ is lost) (packet i (shifted 1)))))",
        "(= (select (shifted j) i) (select (lambda ((i Int)) (* 2 i)) (+ i 1)))",
        "(= (select (store (ite p (shifted 1) a) i 0) j) 7)",
        "(= (select (select (lambda ((m Int)) (lambda ((n Int)) (- m n))) i) j) 7)",
        "(= (select (select ((as const (Array Int (Array Int Int))) (shifted 2)) i) j) 7)",
        "(= (select (lambda ((m Int) (n Int)) (- m n)) i j) 7)",
        "(= (select ((_ map f) a) i) (select ((_ map (+ (Int Int) Int)) a a) j))",
        "(= (select (_ as-array g) i j) (select (_ as-array f) i))",
        "(select (union S (complement T)) i)",
        "(select (setminus (intersection S T) (store T j false)) i)",
        "((_ is (cons (Int List) List)) l)",
        "(! p :lblpos +1 :lblneg @2)",
    ],
)
def test_an_extension_means_what_it_does_to_z3(formula):
    assert decide(f"{DECLARATIONS}(assert (distinct {formula} {read(formula)}))") == "unsat"


@pytest.mark.parametrize(
    ("formula", "standard"),
    [
        ("(and and (not (or)))", "(and true true)"),
        ("(= (shifted i) a)", "(forall ((n Int)) (= (select a n) (+ n i)))"),
        (
            "(forall ((k Int)) (= (shifted k) (lambda ((m Int)) (select (shifted m) i))))",
            "(forall ((k Int)) (forall ((n Int)) (= (+ n k) (+ i n))))",
        ),
        (
            "(distinct a a (shifted 1))",
            "(and (distinct a a) (distinct a (shifted 1)) (distinct a (shifted 1)))",
        ),
        (
            "(= frame (packet 2 (shifted 1)))",
            "(and ((_ is packet) frame) (= (length frame) 2) (= (bytes frame) (shifted 1)))",
        ),
        ("(= (str.indexof text text) 0)", "(= (str.indexof text text 0) 0)"),
        ("(subset S T)", "(forall ((n Int)) (=> (select S n) (select T n)))"),
        ("(= (select m i p) 1)", "(= (select (select m i) p) 1)"),
        ("(= (store m i p 1) m)", "(= (store m i (store (select m i) p 1)) m)"),
        (
            "(= ((as const (Array Int Bool Real)) 0) m)",
            "(= ((as const (Array Int (Array Bool Real))) ((as const (Array Bool Real)) 0)) m)",
        ),
        ("(= ((_ count 0) i) 2)", "(= (count i) 2)"),
        (
            "(str.in_re text ((_ re.loop 2) re.allchar))",
            "(str.in_re text (re.++ ((_ re.^ 2) re.allchar) (re.* re.allchar)))",
        ),
    ],
)
def test_an_extension_is_read_as_the_standard_would_put_it(formula, standard):
    assert read(formula, GRID + COUNT) == read(standard, GRID + COUNT)


def test_a_contract_may_declare_an_extension_for_itself():
    own = "(declare-fun rem (Int Int) Int)(declare-fun lambda (Int) Int)(declare-const pi Int)"
    assert read("(= (rem (lambda 1) pi) 0)", own) == "(= (rem (lambda 1) pi) 0)"


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("(‸(_ at-most 1 2) p q)", "takes one index"),
        ("(‸(_ pble 1 2) p q)", "one for each argument"),
        ("(‸(_ at-most 1))", "needs arguments"),
        ("(‸(_ at-most 1) i)", "takes a Bool"),
        ("((_ pble ‸-1.5 1) p)", "expected a numeral"),
        ("(‸bvsmul_noovfl u bit)", "of one sort"),
        ("(‸iff i j)", "takes (Bool Bool)"),
        ("(‸^ p 2)", "Int or Real"),
        ("(‸union p q)", "takes an array"),
        ("(‸subset a a)", "takes (Bool Bool)"),
        ("(‸(_ map f))", "needs arguments"),
        ("‸(_ as-array i)", "the name of a function"),
        ("(‸select a i j)", "takes"),
        ("(‸bvumul_noovf u v)", "did you mean `bvumul_noovfl`"),
    ],
)
def test_an_ill_formed_extension_is_a_located_error(marked, message):
    assert message in located_error(f"{DECLARATIONS}(assert {marked})")


@pytest.mark.parametrize(
    ("command", "construct"),
    [
        ("(assert (> (^ x 0.5) 0))", "a power"),
        ("(assert (> (^ i 0) 0))", "a power"),
        ("(assert (> (^ 2 i) 0))", "a power"),
        ("(assert (= x (root-obj (+ (^ y 2) (- 2)) 2)))", "`root-obj`"),
        ("(assert (forall ((n Real)) (let ((k n)) (> (sin k) 0))))", "`sin`"),
        ("(assert (> pi 3))", "`pi`"),
        ("(assert ((_ partial-order 0) i j))", "`partial-order`"),
        ("(assert (= (seq.nth text 0) (seq.nth text 1)))", "`seq.nth` of a string"),
        ("(assert (fp.isZero ((_ to_fp 5 11) RNE 1.5 3)))", "`to_fp`"),
        ("(assert (= (size (shifted 1)) 0))", "a `lambda`"),
        ("(assert (= (of (packet 1 (shifted 1))) 0))", "a `lambda`"),
        ("(assert (= (seq.map f (seq.unit 1)) (seq.unit 2)))", "`seq.map`"),
        ("(declare-const c Unicode)(assert (= c c))", "the sort `Unicode`"),
        ("(declare-const c (_ FiniteField 3))", "the sort `FiniteField`"),
        ("(declare-const c (RegEx (Seq Int)))", "regular expressions over (Seq Int)"),
        ("(minimize i)(maximize j)", "the command `minimize`"),
    ],
)
def test_an_unsupported_construct_is_named_until_its_scope_ends(command, construct):
    script = (
        f"(check-sat)(push)\n{command}(push)(pop)(check-sat-assuming (p))(pop)(assert (= (f i) 0))(check-sat)"
    )
    before, during, after = queries(script)
    assert before.unsupported is after.unsupported is None
    assert during.unsupported.startswith("the command on line 2 uses")
    assert construct in during.unsupported
    assert show_term(after.last.term) == "(= (f i) 0)"


def test_with_global_declarations_an_unsupported_construct_outlasts_its_scope():
    [query] = queries(
        "(set-option :global-decls true)(push)(declare-const c Char)(pop)(assert (= c c))(check-sat)"
    )
    assert "`Char`" in query.unsupported


def test_an_unsupported_literal_still_makes_a_claim_and_an_unsupported_question_is_harmless():
    first, second = queries("(get-value (pi))(check-sat)(check-sat-assuming ((> pi 3)))")
    assert first.unsupported is None
    assert "`pi`" in second.unsupported


def test_lambdas_unfold_only_so_far(monkeypatch):
    monkeypatch.setattr(lambdas, "MAX_EXPANSION_TERMS", 2)
    [query] = queries("(assert (= (select (store (store (shifted 1) 1 2) 3 4) i) 0))(check-sat)")
    assert "unfold into more than 2 terms" in query.unsupported


def test_z3_s_own_commands():
    plain, assuming = queries(
        "(assert p)(labels)(eval (f i))(check-sat-using (then simplify smt))(check-sat q r)"
    )
    assert [len(each.assertions()) for each in (plain, assuming)] == [1, 3]
    assert [show_term(goal.term) for goal in assuming.goals()] == ["q", "r"]


def test_the_horn_tactic_makes_horn_clauses_of_one_claim():
    script = "(check-sat-using (then simplify horn))(check-sat-using smt)"
    assert [each.is_horn for each in queries(script)] == [True, False]


def test_rules_bind_the_variables_that_they_use_and_each_query_is_a_claim():
    by_name, by_formula, stray = queries(
        "(declare-rel at (Int))(declare-var n Int)(declare-var unused Real)"
        "(rule (=> (at |n|) (at (+ n 1))) up)"
        "(set-info :status sat)(query at :print-certificate true)(query (and (at n) (< n 0)))(check-sat)"
    )
    assert [show_term(each.term) for each in by_name.assertions()] == [
        "(forall ((?1 Int)) (=> (at ?1) (at (+ ?1 1))))",
        "(forall ((?1 Int)) (not (at ?1)))",
    ]
    assert show_term(by_formula.last.term) == "(forall ((?1 Int)) (not (and (at ?1) (not (<= 0 ?1)))))"
    assert (by_name.is_horn, by_formula.is_horn, by_name.status) == (True, True, None)
    assert "in place of `query`" in stray.unsupported


@pytest.mark.parametrize(
    ("commands", "construct"),
    [
        ("(push)(rule (at 0))(pop)(query at)", "inside `push`"),
        ("(push)(minimize 0)(rule (at 0))(pop)(query at)", "inside `push`"),
        ("(push)(declare-var n Int)(pop)(define-const n Int 5)(rule (at n))(query (at 1))", "inside `push`"),
        ("(rule (at 0))(reset-assertions)(declare-rel at (Int))(query at)", "before `reset-assertions`"),
        ("(declare-const flag Bool)(rule (=> flag (at 0)))(query at)", "`flag`"),
        ("(declare-fun good (Int) Bool)(rule (at 0))(query (and (at 0) (good 0)))", "`good`"),
        ("(declare-const flag Bool)(query flag)", "`flag`"),
    ],
)
def test_a_query_is_open_where_its_rules_may_mean_more_than_was_read(commands, construct):
    [query] = queries(f"(declare-rel at (Int)){commands}")
    assert construct in query.unsupported


def test_an_operator_is_not_mapped_over_the_rows_of_an_array_with_several_indices():
    same = "((_ map (= (Int Int) Bool)) grid grid)"
    [query] = queries(f"(declare-const grid (Array Int Int Int))(assert (= {same} {same}))(check-sat)")
    assert "`map` of an operator" in query.unsupported
