"""What each form of term means."""

from fractions import Fraction

import pytest

from evidence.generators.language import DECLARATIONS, World
from kern.smtlib.printer import show_term
from tests.support.errors import located_error

WORLD = World(
    """
    (define-fun gap ((i Int) (j Int)) Int (- i j))
    (define-fun above ((n Int)) Bool (exists ((m Int)) (< n m i)))
    (define-fun twice ((n Int)) Int (gap n (gap 0 n)))
    (define-fun half ((n Real)) Real (/ n 2))
    """
)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("(let ((i j) (j i)) (g i j))", "(g j i)"),
        ("(g (let ((i 1)) (let ((i (f i))) i)) i)", "(g (f 1) i)"),
        ("(let ((m i)) (forall ((i Int)) (R m i)))", "(forall ((n Int)) (R i n))"),
        (
            "(forall ((n Int)) (let ((m (f n))) (exists ((n Int)) (R m n))))",
            "(forall ((m Int)) (not (forall ((n Int)) (not (R (f m) n)))))",
        ),
        ("(forall ((i Int)) (P (as i Int)))", "(forall ((n Int)) (P n))"),
        ("(let ((i 5)) (as i Int))", "5"),
        ("(let ((empty s)) (as empty Stack))", "s"),
        ("((as f Int) (as i Int))", "(f i)"),
        ("(gap j i)", "(+ j (* (- 1) i))"),
        ("(twice k)", "(+ k (* (- 1) (+ 0 (* (- 1) k))))"),
        ("(forall ((i Int)) (above i))", "(forall ((n Int)) (exists ((m Int)) (< n m i)))"),
        ("(! p :weight 3 :flag)", "p"),
        ("(match s ((empty 0) ((put i _) i)))", "(ite ((_ is empty) s) 0 (top s))"),
        ("(match s (((put _ _) t) (other other)))", "(ite ((_ is put) s) t s)"),
        ("(match hue ((red 1) (_ 2.5)))", "(ite ((_ is red) hue) 1.0 2.5)"),
        ("(match hue ((other 1) (red 2)))", "(ite true 1 2)"),
        ("(! p :flag)", "p"),
        ("(match hue (((red) p) (_ q)))", "(ite ((_ is red) hue) p q)"),
        ("(is-put s)", "((_ is put) s)"),
        ("(some 1)", "((as some (Option Int)) 1)"),
        ("((as some (Option Real)) 1)", "(some 1.0)"),
        ("(< i j k)", "(and (< i j) (< j k))"),
        ("(= p q r)", "(and (= p q) (= q r))"),
        ("(=> p q r)", "(=> p (=> q r))"),
        ("(xor p q r)", "(xor (xor p q) r)"),
        ("(div i j k)", "(div (div i j) k)"),
        ("(and p)", "p"),
        ("(not (not p))", "p"),
        ("(implies p q)", "(=> p q)"),
        ("-5", "(- 5)"),
        ("-0.5", "(- (/ 1 2))"),
        ("(+ x i 1)", "(+ x (to_real i) 1.0)"),
        ("(< x (ite p 1 (* 2 i)))", "(< x (ite p 1.0 (* 2.0 (to_real i))))"),
        ("(= x (div i 2))", "(= x (to_real (div i 2)))"),
        ("(< x (+ i 1))", "(< x (+ (to_real i) 1.0))"),
        ("(store ((as const (Array Int Real)) 0) 1 2)", "(store ((as const (Array Int Real)) 0.0) 1 2.0)"),
        ("(half i)", "(/ (to_real i) 2.0)"),
        ("(select ((as const (Array Real Real)) 0) 1)", "(select ((as const (Array Real Real)) 0.0) 1.0)"),
        ("#x0A", "(_ bv10 8)"),
        ("#b0010", "#x2"),
        ("roundTowardZero", "RTZ"),
    ],
)
def test_two_spellings_are_one_term(written, meant):
    assert WORLD.term(written) is WORLD.term(meant)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(+ 0.1 0.2)", Fraction(3, 10)),
        ("0.125", Fraction(1, 8)),
        ("(/ 3 10)", Fraction(3, 10)),
        ("(div -9 2)", -5),
        ("(mod -9 -2)", 1),
        ("(to_int -0.5)", -1),
        ("(to_real 0.5)", Fraction(1, 2)),
        ("(distinct 1 2 1)", False),
        (r'"\n\x41"', r"\n\x41"),
        (r'"a""\u0041\u{41}\u{2FFFF}"', 'a"AA\U0002ffff'),
        (r'"\u{30000}\u{}\u41"', r"\u{30000}\u{}\u41"),
        (r'"\u{5c}u0041"', r"\u0041"),
        ("(_ char #x41)", "A"),
    ],
)
def test_a_constant_has_the_standard_s_value(text, value):
    assert WORLD.value(text) == value


def test_a_named_term_can_be_used_by_its_name():
    world = World("(assert (or (! (P i) :named first) q)) (assert (not first))")
    assert world.obligation.assertions[1] is world.term("(not (P i))")


def test_patterns_are_kept_apart_from_the_meaning():
    world = World("(assert (forall ((n Int)) (! (P (f n)) :pattern ((f n)) :pattern ((P n)) :qid rule)))")
    patterns = world.obligation.patterns[world.term("(forall ((n Int)) (P (f n)))")]
    assert [[show_term(term, ["n"]) for term in pattern] for pattern in patterns] == [["(f n)"], ["(P n)"]]


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("(= ‸hues red)", "did you mean `hue`?"),
        ("‸True", "did you mean `true`?"),
        ("(let ((total 1)) (P ‸totl))", "did you mean `total`?"),
        ("(‸bvadds u v)", "did you mean `bvadd`?"),
        ("(‸== i j)", "did you mean `=`?"),
        ("(‸!= i j)", "did you mean `distinct`?"),
        ("((_ ‸extrct 1 0) u)", "did you mean `extract`?"),
        ("((_ is ‸emtpy) s)", "did you mean `empty`?"),
        ("(match s (((‸putt m n) p) (empty q)))", "did you mean `put`?"),
        ("(‸1 + 2)", "the operator comes first"),
        ("(‸(and p q))", "one `(` too many"),
        ("(and p ‸:named)", "attributes go in (! TERM"),
        ("(let ((m 1) (n ‸m)) p)", "unknown name `m`"),
        ("(let ((n 1) (‸n 2)) p)", "bound twice"),
        ("(let ((‸1 2)) p)", "expected a name"),
        ("(let ‸() p)", "expected a list of (NAME TERM)"),
        ("(let ((‸true false)) true)", "cannot be bound"),
        ("(let ((P p)) (‸P 1))", "`P` is a variable here"),
        ("(let ((P p)) (‸(as P Bool) 1))", "`P` is a variable here"),
        ("(forall ((p Int)) (as ‸p Bool))", "expected a term of sort Bool"),
        ("(forall ‸() p)", "expected a list of (NAME SORT)"),
        ("(forall ((n Int)) ‸n)", "expected a term of sort Bool"),
        ("(forall ((n Int)) (! (P n) ‸:named each))", "no variable bound outside it"),
        ("(! p :named ‸q)", "already defined"),
        ("(‸P x)", "`P` takes (Int), but got (Real)"),
        ("(‸P i j)", "`P` takes (Int), but got (Int Int)"),
        ("(= (‸div 7.5 2) 3)", "`div` takes (Int Int)"),
        ("(‸= u w)", "of one sort"),
        ("(‸= i)", "2 or more arguments"),
        ("(‸not p q)", "takes 1 argument, but got 2"),
        ("(‸(_ extract 1) u)", "takes 2 indices, but got 1"),
        ("‸xor", "needs arguments"),
        ("(‸- p)", "takes Int or Real arguments, but got (Bool)"),
        ("(‸bvcomp u w)", "takes BitVec arguments of one width"),
        ("‸(_ char #x30000)", "at most #x2FFFF"),
        ("(‸(_ to_fp 2 2) RNE p)", "takes a rounding mode and"),
        ("(and (! p :named n) (‸n q))", "is a constant and takes no arguments"),
        ("((as const ‸Int) 0)", "expected an array sort"),
        ("(‸xor i j)", "takes (Bool Bool)"),
        ("(= u ‸(_ bv16 4))", "does not fit in 4 bits"),
        ("(= w (‸(_ extract 4 3) u))", "4 > high >= low"),
        ("(‸(_ divisible 0) i)", "a positive index"),
        ("(= ‸none none)", "is ambiguous here"),
        ("(P (as i ‸Real))", "has sort Int, not Real"),
        ("(P (‸top hue))", "belongs to the datatype Stack"),
        ("‸(match hue ((red p) (green q)))", "no case for `blue`"),
        ("(match ‸i ((n p)))", "match needs a datatype"),
        ("(match s ((‸(put n) p) (empty q)))", "has 2 fields"),
        ("(match s ‸((empty p) (other 1)))", "these cases have the sorts Bool and Int"),
        ("(match s ((_ ‸_)))", "reserved word"),
    ],
)
def test_an_error_points_at_its_cause(marked, message):
    assert message in located_error(f"{DECLARATIONS}(assert {marked})")


def test_a_constant_array_holds_its_index_sort_alone():
    assert WORLD.term("((as const (Array Int Bool)) p)").params == (WORLD.term("i").sort,)


def test_a_declared_function_named_const_is_no_constant_array():
    world = World("(declare-fun const (Int) Int)")
    assert world.term("((as const Int) 1)") is world.term("(const 1)")


@pytest.mark.parametrize("field", ["Int", "(Option T)"])
def test_arguments_that_do_not_fix_a_parameter_leave_a_constructor_ambiguous(field):
    declared = f"(declare-datatype Box (par (T) ((box (inside {field})))))"
    assert "is ambiguous here" in located_error(f"{DECLARATIONS}{declared}(assert (= (‸box 1) 1))")


def test_patterns_belong_to_the_quantifier_whose_body_they_annotate():
    read = World(
        "(assert (forall ((n Int)) (! (P n) :pattern ((P n))))) (assert (forall ((n Int)) (R n n)))"
        "(assert (forall ((n Int)) (! (R n i) :qid plain)))"
    ).obligation
    assert list(read.patterns) == [read.assertions[0]]


def test_the_names_of_bound_variables_are_kept_for_messages():
    assert WORLD.terms.variable_names[WORLD.term("(forall ((low Int) (up Int)) (R up low))")] == ["low", "up"]


def test_a_numeral_may_have_as_many_digits_as_the_limit(monkeypatch):
    monkeypatch.setattr("kern.smtlib.syntax.MAX_NUMERAL_DIGITS", 3)
    assert WORLD.value("123") == 123
    assert "more than 3 digits" in located_error("(assert (= 0 ‸1234))")
