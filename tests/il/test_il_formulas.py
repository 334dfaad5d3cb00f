"""Folding constants never changes what a term means."""

import operator
from fractions import Fraction
from math import floor

from kern.il.formulas import Formulas, upper_bound
from kern.logic.sorts import BOOL, INT, REAL
from tests.support.interpreter import Interpreter
from tests.support.seeds import seeded

NUMERIC = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "largest": max,
    "smallest": min,
    "equal": operator.eq,
    "at_most": operator.le,
    "less": operator.lt,
}
# A builder, the sorts of its operands, and what it means.
BUILDERS = [
    *((name, (sort, sort), meaning) for name, meaning in NUMERIC.items() for sort in (INT, REAL)),
    *(("choose", (BOOL, sort, sort), lambda p, a, b: a if p else b) for sort in (BOOL, BOOL, INT, REAL)),
    *(("both", (BOOL, BOOL), operator.and_), ("either", (BOOL, BOOL), operator.or_)),
    *(("implies", (BOOL, BOOL), operator.le), ("equal", (BOOL, BOOL), operator.eq)),
    *(
        ("negate", (INT,), operator.neg),
        ("floor", (REAL,), floor),
        ("divide", (REAL, REAL), operator.truediv),
    ),
    *(("to_real", (INT,), Fraction), ("to_real", (REAL,), Fraction)),
    ("div", (INT, INT), lambda a, b: a // b if b > 0 else -(a // -b)),
    ("mod", (INT, INT), lambda a, b: a % abs(b)),
]


@seeded(60)
def test_a_built_term_has_the_value_of_its_operation_also_after_substitution(random):
    f, run = Formulas(), Interpreter(random.random())
    variable, p = f.variable(), f.unknown("p", BOOL)
    terms = [f.true, f.false, p, -p, variable, f.unknown("x", INT), *map(f.integer, (0, 1, 3, -2))]
    terms += [f.unknown("r", REAL), f.real(Fraction(-3, 2)), f.real(0)]
    for name, sorts, meaning in random.choices(BUILDERS, k=40):
        operands = [random.choice([each for each in terms if each.sort is sort]) for sort in sorts]
        values = [run.value(e) if e.sort is not REAL else Fraction(run.value(e)) for e in operands]
        if name not in ("div", "mod", "divide") or values[1]:
            terms.append(built := getattr(f, name)(*operands))
            assert run.value(built) == meaning(*values), name
            constant = f.integer(run.value(variable))
            assert run.value(f.substitute(built, {variable: constant})) == meaning(*values), name


def test_a_number_too_long_to_store_is_not_worked_out(monkeypatch):
    monkeypatch.setattr("kern.il.formulas.is_oversized", lambda number: number > 100)
    f = Formulas()
    number = f.integer(60)
    assert [each(number, number).op for each in (f.add, f.multiply, f.subtract)] == ["+", "*", "int"]


def test_only_sums_and_choices_of_constants_have_an_upper_bound():
    f = Formulas()
    choice = f.choose(f.unknown("p", BOOL), f.integer(2), f.integer(5))
    assert upper_bound(f.add(f.add(choice, choice), f.one)) == 11
    assert upper_bound(f.add(choice, f.unknown("x", INT))) is None


def test_constants_are_folded():
    """Lengths, masks and ranges are recognised by their form, so the form is part of the meaning."""
    f = Formulas()
    n, x, p, q = f.integer, f.unknown("x", INT), f.unknown("p", BOOL), f.unknown("q", BOOL)
    folded = [
        (f.both(p, f.false), f.false),
        (f.both(p, q, -p), f.false),
        (f.either(p, f.true), f.true),
        (f.either(p, q, -p), f.true),
        (f.choose(f.true, x, f.one), x),
        (f.choose(p, x, x), x),
        (f.choose(p, f.true, q), f.either(p, q)),
        (f.choose(p, q, f.false), f.both(p, q)),
        (f.choose(p, f.false, q), f.both(-p, q)),
        (f.equal(p, f.false), -p),
        (f.equal(p, q), f.terms.equal(p, q)),
        (f.less(x, f.add(x, n(2))), f.true),
        (f.add(f.add(x, n(2)), n(-2)), x),
        (f.multiply(n(2), n(3)), n(6)),
        (f.multiply(x, n(2)), f.terms.apply("*", n(2), x)),
        (f.multiply(x, f.one), x),
        (f.multiply(f.real(2), f.real(3)), f.real(6)),
        (f.floor(f.to_real(x)), x),
    ]
    for name in ("div", "mod"):
        folded += [(getattr(f, name)(a, b), f.terms.apply(name, a, b)) for a, b in ((x, n(2)), (n(7), n(0)))]
    assert [place for place, (built, expected) in enumerate(folded) if built is not expected] == []


def test_substitution_folds_again_and_remembers_its_work():
    f = Formulas()
    i, x, p = f.variable(), f.unknown("x", INT), f.variable(BOOL)
    seven, q = f.integer(7), f.unknown("q", BOOL)
    expected = {
        f.both(p, q): q,
        f.either(p, q): f.true,
        f.choose(p, x, f.one): x,
        f.equal(i, f.one): f.false,
        f.at_most(f.one, i): f.true,
        f.add(f.multiply(i, i), f.one): f.integer(50),
        f.div(i, f.integer(2)): f.integer(3),
        f.mod(i, f.integer(2)): f.one,
        f.to_real(i): f.real(7),
        f.apply("g", "g", [i], INT): f.apply("g", "g", [seven], INT),
    }
    assert {term: f.substitute(term, {i: seven, p: f.true}) for term in expected} == expected
    square, done = f.multiply(i, i), {i: seven}
    assert f.replace(x, done) is x
    assert done == {i: seven}
    assert f.replace(f.add(square, f.one), done) is f.integer(50)
    assert done[square] is f.integer(49)


def test_a_new_variable_is_no_canonical_one():
    f = Formulas()
    assert f.canonical_variable(3) is f.canonical_variable(3)
    assert f.canonical_variable(3).sort is INT
    assert f.canonical_variable(999_999) not in {f.variable(), f.variable()}


def test_a_claim_about_each_index_covers_just_those_below_the_length():
    f, run = Formulas(), Interpreter(0)
    avoids = [f.for_each_index(f.integer(2), lambda i, n=n: -f.equal(i, f.integer(n))) for n in range(-1, 3)]
    assert [run.value(each) for each in avoids] == [True, False, False, True]


def test_each_symbol_that_was_made_is_listed_by_its_name():
    f = Formulas()
    made = [f.unknown("n", INT).params[0] for _ in range(2)]
    assert list(f.functions().items()) == [(each.name, each) for each in made]
