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
