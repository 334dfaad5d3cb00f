"""Large input costs what it is long, and input past a limit is refused."""

import pytest

import kern
from evidence.generators.language import World, let_chain, obligation
from kern.logic import limits, numerals
from kern.logic.table import TableReader, TableWriter
from kern.logic.terms import Terms
from kern.logic.walk import subterms
from kern.smtlib import macros
from kern.smtlib.printer import show_term
from tests.support.errors import located_error


@pytest.mark.slow
def test_a_term_nested_100_000_deep_is_read_and_evaluated():
    depth = 100_000
    text = "(f " * depth + "i" + ")" * depth
    world = World(f"(assert (P {text}))")
    [term] = world.obligation.assertions[0].args
    assert depth < len(world.terms) < depth + 100
    assert world.evaluator(world.model(f="(+ $i 1)")).value(term) == depth


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("(let ((p (and p q))) ", ")"),
        ("(forall ((n Int)) ", ")"),
        ("(! (or q ", ") :weight 1)"),
        ("(match s ((empty q) (other ", ")))"),
    ],
)
def test_every_form_nests_deeper_than_the_stack(opening, closing):
    world, table = World(f"(assert {opening * 2000}p{closing * 2000})"), TableWriter()
    root = table.refer(world.obligation.assertions[0])
    assert show_term(world.obligation.assertions[0]).count("(") >= 2000
    assert 2000 <= len(list(subterms(TableReader(Terms(), world.signature, table.rows).term(root)))) < 2010


@pytest.mark.parametrize("context", ["(P {})", "(< x {})", "(forall ((i Int)) (P {}))"])
def test_a_let_chain_of_exponential_tree_size_stays_small(context):
    assert len(World(f"(assert {context.format(let_chain('i', '(+ n n)', 1000))})").terms) < 2100


def definitions(count, body):
    chain = (f"(define-fun h{n + 1} ((n Int)) Int {body.replace('h', f'h{n}')})" for n in range(count))
    return "(declare-fun h0 (Int) Int)" + "".join(chain)


def test_a_chain_of_definitions_costs_its_length():
    read = obligation(definitions(1000, "(+ (h n) (h n))") + "(assert (= (h1000 0) 0))")
    assert len(read.terms) < 6000


def test_a_quotient_of_constants_is_not_folded_without_end(monkeypatch):
    monkeypatch.setattr(numerals, "MAX_NUMBER_BITS", 1000)
    term = World().term(let_chain("3.0", "(/ n (/ 1.0 n))", 14))
    assert max(each.params[0] for each in subterms(term) if each.op == "real") < 2**1000


def test_a_numeral_of_5000_digits_works():
    world, text = World(), "9" * 5000
    assert world.value(f"(- (+ {text}.0 1) (* 10 1{'0' * 4999}))") == 0
    assert show_term(world.term(text)) == text


WIDEST = f"(_ bv0 {limits.MAX_BIT_WIDTH})"
TOO_LONG = "1" * (limits.MAX_NUMERAL_DIGITS + 1)
ALIASES = "".join(f"(define-sort S{n + 1} () (Array S{n} S{n}))" for n in range(6))
REFUSED = {
    "a numeral": f"(assert (= 0 ‸{TOO_LONG}))",
    "a decimal": f"(assert (= 0 ‸0.{TOO_LONG}))",
    "a bit-vector's value": f"(assert (= #b0 (_ ‸bv{TOO_LONG} 1)))",
    "a width": f"(declare-const n ‸(_ BitVec {limits.MAX_BIT_WIDTH + 1}))",
    "a width of 5,000 digits": f"(declare-const n ‸(_ BitVec {'9' * 5000}))",
    "a literal's width": f"(assert (= #b0 ‸#b{'0' * (limits.MAX_BIT_WIDTH + 1)}))",
    "a concatenation": f"(assert (= #b0 (‸concat {WIDEST} #b0)))",
    "a repetition": f"(assert (= #b0 (‸(_ repeat {10**18}) #b0)))",
    "an extension": f"(assert (= #b0 (‸(_ zero_extend {10**18}) #b0)))",
    "a deep sort": "(declare-sort S 1) (declare-const n "
    + "(S " * 201
    + "‸"
    + "(S " * 2000
    + "Int"
    + ")" * 2202,
    "a wide sort": f"(define-sort S0 () Int) {ALIASES} (declare-const n ‸(Array S6 S6))",
    "an arity": f"‸(declare-sort S {10**18})",
}


@pytest.mark.parametrize("marked", REFUSED.values(), ids=REFUSED)
def test_input_past_a_limit_is_refused(marked):
    assert "kern's limit" in located_error(marked)


def test_the_widest_bit_vector_is_allowed():
    assert World().value(f"(bvnot {WIDEST})") == 2**limits.MAX_BIT_WIDTH - 1


def test_a_float_s_exponent_is_limited():
    marked = f"(declare-const n ‸(_ FloatingPoint {limits.MAX_EXPONENT_BITS + 1} 8))"
    assert f"2 to {limits.MAX_EXPONENT_BITS} exponent bits" in located_error(marked)


def test_definitions_may_not_unfold_without_end(monkeypatch):
    monkeypatch.setattr(macros, "MAX_EXPANSION_TERMS", 1000)
    assert "1,000 terms" in located_error(definitions(60, "(h (h n))") + "(assert (= (‸h60 0) 0))")


@pytest.mark.parametrize(
    ("name", "limit"), [("contract", limits.MAX_FILE_BYTES), ("proof", limits.MAX_CERTIFICATE_BYTES)]
)
def test_a_file_past_its_limit_is_refused(tmp_path, name, limit):
    for each in ("contract", "proof"):
        (tmp_path / each).write_text("(check-sat)")
    with (tmp_path / name).open("r+b") as sparse:
        sparse.truncate(limit + 1)
    with pytest.raises((kern.UsageError, kern.ContractError), match="limit"):
        kern.check(tmp_path / "contract", tmp_path / "proof")


def test_a_definition_that_is_used_again_is_not_unfolded_again(monkeypatch):
    monkeypatch.setattr(macros, "MAX_EXPANSION_TERMS", 10)
    read = obligation(definitions(1, "(+ (h n) 1)") + "(assert (= (h1 0) 0))" * 100)
    assert {show_term(each) for each in read.assertions} == {"(= (+ (h0 0) 1) 0)"}
