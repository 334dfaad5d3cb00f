from fractions import Fraction

import pytest

from evidence.generators.grammar import Grammar
from evidence.generators.language import DECLARATIONS, World, let_chain
from evidence.generators.words import INTEGER_FORMS, WORD_FORMS, filled
from kern.checker.models import evaluator, operations
from kern.checker.models.operations import Undetermined
from kern.logic import numerals
from kern.logic.sorts import BOOL
from kern.smtlib.printer import show_term
from tests.support.oracle import decide
from tests.support.seeds import seeded

WORLD = World()
VALUES = Grammar(
    "",
    Bool="true, false",
    Int="0, 1, 2, 7, (- 1), (- 8)",
    Real="0.0, 0.5, 3.0, (- 2.25)",
    Word="#x0, #x1, #x7, #x8, #xA, #xF",
    Half="#b00, #b01, #b10, #b11",
    Array="((as const (Array Int Int)) 0), (store {Array} {Int} {Int})",
    Stack="empty, (put {Int} {Stack})",
    Color="red, green, blue",
)
NAMES = {"Bool": "p q r", "Int": "i j k", "Real": "x y", "Word": "u v", "Half": "w z", "Array": "a b"}
NAMES |= {"Stack": "s t", "Color": "hue"}


def has_value(text, value):
    """The formula which says so."""
    sort, terms = WORLD.term(text).sort, WORLD.terms
    if sort is BOOL:
        return text if value else f"(not {text})"
    constant = terms.bit_vector(value, sort.width) if sort.indices else terms.number(value, sort)
    return f"(= {text} {show_term(constant)})"


@pytest.mark.parametrize(
    ("theories", "kinds"),
    [
        ("core binders", "Bool"),
        ("core linear nonlinear", "Bool Int Real"),
        ("core linear words conversions", "Bool Word Int"),
        ("core linear arrays", "Bool Int"),
        ("core linear datatypes", "Bool Int"),
    ],
)
@seeded(60)
def test_z3_agrees_on_random_terms_under_random_models(theories, kinds, random):
    values = {
        n: VALUES.fill(random, f"{{{kind}}}", 2) for kind, names in NAMES.items() for n in names.split()
    }
    fill, under_model = Grammar(theories).fill, WORLD.evaluator(WORLD.model(**values))
    texts = [fill(random, f"{{{kind}}}", 3) for kind in kinds.split()]
    claim = " ".join(has_value(text, under_model.value(WORLD.term(text))) for text in texts)
    given = DECLARATIONS + "".join(f"(assert (= {name} {value}))" for name, value in values.items())
    # Z3 does not have this operator.
    given += "(define-fun thirds ((n Int)) Bool (= n (* 3 (div n 3))))"
    claim = claim.replace("(_ divisible 3)", "thirds")
    if under_model.chosen:  # Then other models may disagree.
        assert decide(f"{given} (assert (and {claim}))") == "sat"
    else:
        assert decide(f"{given} (assert (not (and {claim})))") == "unsat"


@pytest.mark.parametrize("form", WORD_FORMS + INTEGER_FORMS)
@seeded(4)
def test_z3_agrees_on_every_bit_vector_operator(form, random):
    claims = []
    for width in (1, 3, random.randint(4, 70)):
        size = 1 << width
        edges = [
            0,
            1,
            size // 2 - 1,
            size // 2,
            size - 1,
            width % size,
            *(random.randrange(size) for _ in "ab"),
        ]
        for _ in range(6):
            text = filled(form, width, *(f"(_ bv{random.choice(edges)} {width})" for _ in "AB"))
            claims.append(has_value(text, WORLD.value(text)))
    assert decide(f"(assert (not (and {' '.join(claims)})))") == "unsat"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(+ (ite true 1 i) (ite false i 20))", 21),
        ("(distinct 1 2 3)", True),
        ("(distinct 1 2 1)", False),
        ("((_ is red) red)", True),
        ("((_ is red) blue)", False),
        ("(=> false p)", True),
        ("(=> true true)", True),
        ("(=> true false)", False),
        ("(and true false p)", False),
        ("(and true true)", True),
        ("(or false true p)", True),
        ("(or false false)", False),
        ("(top (rest (put 1 (put 2 empty))))", 2),
        ("(exists ((m Bool) (n Color) (o Bool)) (and m (= n green) (not o)))", True),
    ],
)
def test_a_value_needs_no_model_if_evaluation_from_the_left_meets_no_unknown(text, value):
    assert WORLD.value(text) == value


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("i", "depends on i"),
        ("(element 0 c)", "depends on an element"),
        ("unP", "depends on a witness"),
        ("?i", "depends on a variable"),
        ("(top empty)", "another constructor's value open"),
        ("(forall ((n (_ BitVec 13))) true)", "too many cases to try"),
    ],
)
def test_any_other_is_undetermined_without_one(text, reason):
    with pytest.raises(Undetermined, match=f"{reason}$"):
        WORLD.value(text)


def test_a_model_gives_elements_and_plain_witnesses_their_values():
    model = WORLD.model()
    model.witnesses[WORLD.term("unP")] = WORLD.term("7")
    assert [WORLD.value(text, model) for text in ("(element 1 c)", "unP", "unR.0")] == [1, 7, 0]
    for text in ("unR.i", "?i"):
        with pytest.raises(Undetermined, match="depends on a"):
            WORLD.value(text, model)


@pytest.mark.parametrize(("offered", "chosen"), [("+zero", "+zero"), ("-zero", "-zero"), ("NaN", "+zero")])
def test_a_choice_is_taken_only_if_the_standard_allows_it_and_is_noted_once(offered, chosen):
    either, model = "(fp.min (_ +zero 2 2) (_ -zero 2 2))", WORLD.model()
    model.choices = [WORLD.all(f"{either} (_ {offered} 2 2)")]
    under_model, expected = WORLD.evaluator(model), WORLD.value(f"(_ {chosen} 2 2)")
    assert under_model.value(WORLD.term(either)) == expected
    assert [(term, value) for term, _, value in under_model.chosen] == [(WORLD.term(either), expected)]


@pytest.mark.parametrize(("offered", "chosen"), [(0b11110, 0b11110), (0b01111, 0b01111), (0b11100, 0b01101)])
def test_the_bits_of_nan_may_be_any_that_encode_it(offered, chosen):
    bits, model = "(fp.to_ieee_bv (_ NaN 2 3))", WORLD.model()
    model.choices = [WORLD.all(f"{bits} (_ bv{offered} 5)")]
    assert WORLD.value(bits, model) == chosen


def test_one_case_past_the_limit_is_too_many():
    model = WORLD.model()
    model.sizes[WORLD.term("c").sort] = 4097
    with pytest.raises(Undetermined, match="too many cases"):
        WORLD.value("(forall ((n U)) false)", model)


def test_each_value_has_the_whole_allowance_of_cases(monkeypatch):
    monkeypatch.setattr(evaluator, "MAX_FRAMES", 3)
    shared = WORLD.evaluator()
    assert shared.value(WORLD.term("(exists ((n Color)) (= n blue))"))
    assert not shared.value(WORLD.term("(exists ((n Color)) false)"))
    with pytest.raises(Undetermined, match="more than 3"):
        shared.value(WORLD.term("(exists ((n (_ BitVec 2))) false)"))


def test_a_table_gives_its_first_matching_row_and_then_its_term():
    model = WORLD.model(g=["1 2 10", "1 2 20", "(- $j $i)"])
    assert [WORLD.value(f"(g {args})", model) for args in ("1 2", "5 2")] == [10, 3]


def test_what_a_model_leaves_out_takes_a_default():
    formula = "(and (= i (f j) (select a k) 0) (not p) (= s empty) (= c d) (= u #x0))"
    assert WORLD.value(formula, WORLD.model()) is True


def test_a_model_chooses_one_value_for_each_division_by_zero():
    model = WORLD.model(i="1")
    model.choices = [WORLD.all("(div 1 0) 5"), WORLD.all("(/ 1.0 0.0) 0.5")]
    values = [WORLD.value(text, model) for text in ("(div i 0)", "(div 2 0)", "(mod 1 0)", "(/ i 0)")]
    assert values == [5, 0, 0, Fraction(1, 2)]


@pytest.mark.parametrize(("size", "are_equal"), [(1, True), (2, False)])
def test_arrays_are_equal_when_the_writes_cover_a_declared_sort(size, are_equal):
    model = WORLD.model()
    model.sizes[WORLD.term("c").sort] = size
    ones, zeros = (f"((as const (Array U Int)) {value})" for value in (1, 0))
    assert WORLD.value(f"(= (store {zeros} c 1) {ones})", model) is are_equal


def test_a_read_looks_through_any_number_of_writes():
    written = let_chain("(store a 0 7)", "(store n (+ (select n 1) 2) 3)", 300)
    assert [WORLD.value(f"(select {written} {at})", WORLD.model()) for at in (0, 1, 2)] == [7, 0, 3]


@pytest.mark.parametrize(
    ("start", "step"),
    [
        ("3", "(* n n)"),
        ("3.0", "(+ n (/ 1.0 n))"),
        ("(+ x 1.0)", "(/ n (/ 1.0 n))"),
        ("(+ y 1.0)", "(* n n)"),
    ],
)
def test_a_number_may_not_grow_without_end(monkeypatch, start, step):
    monkeypatch.setattr(numerals, "MAX_NUMBER_BITS", 1000)
    monkeypatch.setattr(operations, "MAX_NUMBER_BITS", 1000)
    model = WORLD.model(x="2.0", y="0.0")
    root_of_two = WORLD.terms.make("root", (), (1, 2, -2, 0, 1))
    y = WORLD.signature.functions["y"]
    model.functions[y] = model.functions[y]._replace(otherwise=root_of_two)
    with pytest.raises(Undetermined, match="more than 1,000 bits"):
        WORLD.value(let_chain(start, step, 16), model)


def test_a_very_long_string_is_not_read_as_a_number():
    with pytest.raises(Undetermined, match="100,000 digits"):
        WORLD.value(f"(str.to_int {let_chain('(str.from_int 1)', '(str.++ n n)', 17)})")


@pytest.mark.parametrize(
    "formula",
    ["(= (loop 0) 0)", "(forall ((m (_ BitVec 6))) (forall ((n (_ BitVec 6))) (= (bvor m n) (bvor n m))))"],
)
def test_recursion_and_nested_quantifiers_give_up_and_leave_the_evaluator_usable(monkeypatch, formula):
    monkeypatch.setattr(evaluator, "MAX_FRAMES", 1000)
    world = World("(define-fun-rec loop ((n Int)) Int (+ (loop n) (div n 0) (f n)))")
    under_model = world.evaluator(world.model())
    with pytest.raises(Undetermined, match="more than 1,000 recursive calls or cases"):
        under_model.value(world.term(formula))
    assert under_model.value(world.term("(exists ((n Bool)) n)")) is True


@pytest.mark.parametrize(
    ("sort", "is_last"),
    [
        ("Bool", "n"),
        ("RoundingMode", "(= n RTZ)"),
        ("(_ BitVec 12)", "(= n #xFFF)"),
        ("Color", "(= n blue)"),
        ("(Option Bool)", "(= n (some true))"),
    ],
)
def test_a_quantifier_over_a_small_sort_tries_every_value(sort, is_last):
    assert WORLD.value(f"(exists ((n {sort})) {is_last})") is True
    assert WORLD.value(f"(forall ((n {sort})) {is_last})") is False


@pytest.mark.parametrize("sort", ["(Option Color)", "(Array Bool Bool)", "(_ FloatingPoint 2 2)"])
def test_a_small_sort_whose_values_are_not_listed_is_undetermined(sort):
    with pytest.raises(Undetermined, match="a quantifier ranges over"):
        WORLD.value(f"(forall ((n {sort})) false)")


def test_an_array_given_by_a_formula_has_no_value():
    model = WORLD.model()
    model.arrays[WORLD.signature.functions["a"]] = WORLD.term("$i")
    with pytest.raises(Undetermined, match="the array a is given by a formula"):
        WORLD.value("(select a 1)", model)
