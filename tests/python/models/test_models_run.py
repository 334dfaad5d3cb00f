"""The library's models, run as Python, do what the real thing does.

With KERN_MODEL_EFFORT=100, it tries 100 times as many values.
"""

import ast
import decimal
import os
from fractions import Fraction
from itertools import chain, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kern.python.models import floats, integers
from kern.python.models.primitives import TooLarge
from tests.support.library import METHODS, MODELS, MODULES, model_agrees, running_models
from tests.support.library_table import BOUNDS, DOMAINS, TABLE, edge_cases, sides, variables

EFFORT = int(os.environ.get("KERN_MODEL_EFFORT", "1"))


@pytest.mark.parametrize("row", [*chain(*TABLE.values()), *BOUNDS])
def test_edge_values(row):
    line, on_models = sides(row)
    answers = []
    for is_symbolic in (False, True):
        with running_models(is_symbolic):
            cases = edge_cases(line, (30 if is_symbolic else 70) * EFFORT)
            answers += [model_agrees(line, on_models, each) for each in cases]
    assert any(answers)


@pytest.mark.parametrize("topic", TABLE)
def test_generated_values(topic):
    rows = [(*sides(row), variables(sides(row)[0])) for row in TABLE[topic]]
    used = sorted({name for *_, names in rows for name in names})

    @settings(max_examples=10 * EFFORT)
    @given(st.booleans(), st.fixed_dictionaries({name: DOMAINS[name].strategy for name in used}))
    def check(is_symbolic, values):
        with running_models(is_symbolic):
            for line, on_models, names in rows:
                model_agrees(line, on_models, {name: values[name] for name in names})

    check()


@pytest.mark.parametrize("line", ["d * e", "d / e", "d + e", "d % e", "-d"])
def test_decimals_at_the_ends_of_their_range(line, monkeypatch):
    """In a narrower range than the default one, whose numbers take too long to write out."""
    sizes = ["9.999999999999999999999999999E+400", "9" * 29 + "E+372", "5E+372", "-1E+400", "1E-400", "3"]
    for context in (decimal.DefaultContext, decimal.getcontext()):
        monkeypatch.setattr(context, "Emax", 400)
        monkeypatch.setattr(context, "Emin", -400)
    with running_models(False):
        for d, e in product(map(decimal.Decimal, sizes), repeat=2):
            assert model_agrees(line, line, {"d": d, "e": e})


@pytest.mark.parametrize(
    "line",
    [
        *("bisect.bisect('ab', 'a')", "Decimal(1).quantize('1')", "float([])", "int([])", "math.sqrt('a')"),
        *(
            "sum([1.5, 'a'])",
            "sum([1.5, 1])",
            "sum([1.5], True)",
            "sum([1.5], 2**53 + 1)",
            "divmod(Decimal(1), 1)",
            "1.5 in range(2)",
            "{1}.intersection({True})",
        ),
        *("'a'.find([])", "'a'.startswith((1,))", "'a'.zfill(10**6)", "sorted([1], reverse=1)"),
        *("sorted([1, None])", "max([1, 2, None])", "a = [1]; a.sort(key=lambda x: a.append(x) or x)"),
        *("integers.power(3, 10**6)", "decimals._ten_to(10**6)"),
        *(
            "integers.power(3, 32769)",
            "math.factorial(2**63 - 1)",
            "math.comb(1001, 0)",
            "math.perm(1001, 1)",
        ),
        *("math.comb(2**70, 2**63 - 1)", "'a'.split(None, 0)", "Decimal('1e9999999999999999999')"),
        *(
            f"Decimal(1).quantize({unit})"
            for unit in (
                *("Decimal('1E+2').to_integral_value()", "Decimal(1) + 0", "Decimal(1) / 3"),
                "sum([Decimal(1)] * 3)",
            )
        ),
        *(
            "sum([Decimal(1), 1, 1])",
            "sum([Decimal(1)] * 3, None)",
            "sum([Decimal(1)] * 3, Decimal('1E+100'))",
        ),
        "sum([Decimal('1E+100'), Decimal(1), Decimal(1)])",
    ],
)
def test_a_model_may_give_no_answer(line):
    with running_models(False):
        assert not model_agrees(line, line, {})


@pytest.mark.parametrize("version", [0, 1, 2])
def test_a_sum_of_floats_keeps_its_start_in_any_version(version, monkeypatch):
    monkeypatch.setattr(floats, "python_version", lambda: version)
    with running_models(False):
        assert model_agrees("sum([1.0], 0.5)", "sum([1.0], 0.5)", {})


def test_a_literal_is_its_own_value():
    assert floats.literal(Fraction(0.1))._value == Fraction(0.1)
    assert not floats.literal(Fraction(0))._is_negative


def test_a_number_in_a_message_is_written_out(monkeypatch):
    monkeypatch.setattr(integers, "in_message", lambda: True)
    assert integers.to_text(-12) == "-12"
    with pytest.raises(TooLarge):
        integers.to_text(10**4300)


def test_every_exported_name_is_in_the_table():
    used = set()
    for node in ast.walk(ast.parse("\n".join(sides(row)[0] for rows in TABLE.values() for row in rows))):
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner in MODULES:
                used.add((MODULES[owner], name))
            case ast.Attribute(ast.Name(owner), name) if owner in DOMAINS:
                used.add((METHODS.get(type(DOMAINS[owner].edges[0])), name))
            case ast.Call(ast.Name(name)):
                used |= {(file, name) for file in ("functions", "decimals", "dates", "ranges")}
    exported = {(file, name) for file, model in MODELS.items() for name in getattr(model, "__all__", ())}
    assert len(exported) > 100
    assert exported - used == set()


@pytest.mark.parametrize(
    "row",
    [
        *("i ~> abs(i)", "i ~> i + 0.0", "i ~> 1 // 0", "i ~> primitives.known(i > 0) or i"),
        *("i ~> primitives.item([i], i)", "1 // 0 ~> floats.real_quotient(floats.LARGEST, 0)"),
        "math.sqrt(i) ~> floats.natively('sqrt', False, -1.0)",
    ],
)
def test_a_wrong_model_is_noticed(row):
    with running_models(False), pytest.raises(AssertionError):
        model_agrees(*sides(row), {"i": -1})
