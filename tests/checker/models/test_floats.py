from fractions import Fraction
from itertools import product

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from kern.checker.models.floats import Float
from kern.checker.models.operations import OPERATIONS, Undetermined, Unspecified
from kern.logic.operators import OPERATORS, ROUNDING_MODES
from kern.logic.sorts import REAL, ROUNDING_MODE, bit_vector, floating_point
from kern.logic.terms import Terms

TERMS = Terms()
HALF = (5, 11)


def sort_of(value):
    """A bit-vector is written as its value and its width."""
    if isinstance(value, Float):
        return floating_point(value.exponent_bits, value.precision)
    if isinstance(value, tuple):
        return bit_vector(value[1])
    return ROUNDING_MODE if isinstance(value, str) else REAL


def apply(op, *args, params=()):
    term = TERMS.make(op, tuple(TERMS.free(0, sort_of(arg)) for arg in args), params)
    return OPERATIONS[op](term, *(arg[0] if isinstance(arg, tuple) else arg for arg in args))


def half(number):
    return apply("to_fp", "RNE", Fraction(number), params=HALF)


ZERO, MINUS_ZERO, TINY, ONE, GREATEST, INFINITY, MINUS_INFINITY, NAN = (
    Float.from_bits(bits, *HALF) for bits in (0, 0x8000, 1, 0x3C00, 0x7BFF, 0x7C00, 0xFC00, 0x7E00)
)


def test_every_operator_has_an_operation():
    assert {op for op in OPERATORS if op.startswith(("fp", "to_fp"))} <= OPERATIONS.keys()
    assert tuple(apply(mode) for mode in ROUNDING_MODES) == ROUNDING_MODES


def test_fields_and_identity():
    value = apply("fp", (1, 1), (16, 5), (256, 10))
    assert (value.sign, value.exponent, value.fraction, value.rational()) == (1, 16, 256, Fraction(-5, 2))
    assert value == apply("fp.from_bits", (0xC100, 16), params=HALF)
    assert len({NAN, Float.from_bits(0xFFFF, *HALF), apply("fp.neg", NAN)}) == 1
    assert ZERO != MINUS_ZERO


@pytest.mark.parametrize(
    ("op", "args", "expected"),
    [
        ("fp.add", ("RNE", ONE, half(-1)), ZERO),
        ("fp.add", ("RTN", ONE, half(-1)), MINUS_ZERO),
        ("fp.add", ("RTP", MINUS_ZERO, MINUS_ZERO), MINUS_ZERO),
        ("fp.add", ("RNE", half(2048), ONE), half(2048)),
        ("fp.add", ("RNA", half(2048), ONE), half(2050)),
        ("fp.add", ("RNE", GREATEST, half(15)), GREATEST),
        ("fp.add", ("RNE", GREATEST, half(16)), INFINITY),
        ("fp.add", ("RTZ", GREATEST, GREATEST), GREATEST),
        ("fp.sub", ("RNE", INFINITY, INFINITY), NAN),
        ("fp.mul", ("RNE", ZERO, INFINITY), NAN),
        ("fp.mul", ("RNE", TINY, half("-1/2")), MINUS_ZERO),
        ("fp.mul", ("RTP", TINY, TINY), TINY),
        ("fp.div", ("RTZ", ONE, MINUS_ZERO), MINUS_INFINITY),
        ("fp.div", ("RNE", ONE, MINUS_INFINITY), MINUS_ZERO),
        ("fp.fma", ("RNE", GREATEST, GREATEST, MINUS_INFINITY), MINUS_INFINITY),
        ("fp.fma", ("RNE", GREATEST, half(2), half(-65504)), GREATEST),
        ("fp.fma", ("RNE", MINUS_ZERO, ONE, MINUS_ZERO), MINUS_ZERO),
        ("fp.fma", ("RNE", MINUS_ZERO, half(-1), MINUS_ZERO), ZERO),
        ("fp.sqrt", ("RNE", half(Fraction(2, 2**24))), half(Fraction(1448, 2**22))),
        ("fp.sqrt", ("RNE", MINUS_ZERO), MINUS_ZERO),
        ("fp.sqrt", ("RNE", MINUS_INFINITY), NAN),
        ("fp.sqrt", ("RTP", TINY), half("1/4096")),
        ("fp.rem", (half(5), half(2)), ONE),
        ("fp.rem", (half(7), half(2)), half(-1)),
        ("fp.rem", (half(-4), half(2)), MINUS_ZERO),
        ("fp.rem", (ONE, INFINITY), ONE),
        ("fp.roundToIntegral", ("RNE", half("-1/2")), MINUS_ZERO),
        ("fp.roundToIntegral", ("RNA", half("-1/2")), half(-1)),
        ("fp.min", (NAN, ONE), ONE),
        ("fp.max", (MINUS_ZERO, MINUS_ZERO), MINUS_ZERO),
        ("fp.eq", (ZERO, MINUS_ZERO), True),
        ("fp.leq", (NAN, NAN), False),
        ("fp.isNormal", (half(Fraction(1, 2**14)),), True),
        ("fp.isPositive", (NAN,), False),
    ],
)
def test_edge_cases(op, args, expected):
    assert apply(op, *args) == expected


@pytest.mark.parametrize("op", ["fp.min", "fp.max"])
def test_either_zero_may_be_the_extreme(op):
    with pytest.raises(Unspecified) as raised:
        apply(op, ZERO, MINUS_ZERO)
    assert set(raised.value.allowed) == {ZERO, MINUS_ZERO}


@pytest.mark.parametrize(
    ("op", "args", "params"),
    [
        ("fp.to_real", (NAN,), ()),
        ("fp.to_real", (INFINITY,), ()),
        ("fp.to_ubv", ("RTZ", NAN), (8,)),
        ("fp.to_ubv", ("RTN", half("-1/4")), (8,)),
        ("fp.to_ubv", ("RNE", half("511/2")), (8,)),
        ("fp.to_sbv", ("RTZ", half(128)), (8,)),
        ("fp.to_sbv", ("RTZ", half(-129)), (8,)),
    ],
)
def test_open_conversions(op, args, params):
    with pytest.raises(Unspecified):
        apply(op, *args, params=params)


def test_the_range_applies_after_rounding():
    assert apply("fp.to_ubv", "RTZ", half("-1/4"), params=(8,)) == 0
    assert apply("fp.to_ubv", "RTZ", half("511/2"), params=(8,)) == 255
    assert apply("fp.to_sbv", "RTZ", half("-257/2"), params=(8,)) == 128


def test_an_integer_that_the_format_lacks_is_undetermined():
    with pytest.raises(Undetermined, match="too large"):
        apply("fp.roundToIntegral", "RTP", Float.from_bits(0b010111, 2, 4))


def test_only_vast_exponents_are_undetermined():
    one, zero, tiny = (
        apply("to_fp", "RNE", Fraction(1), params=(24, 8)),
        Float(24, 8, 0, 0),
        Float(24, 8, 0, 1),
    )
    assert apply("fp.add", "RNE", one, zero) == one
    with pytest.raises(Undetermined, match="exponent"):
        apply("fp.add", "RNE", one, tiny)


def test_the_limit_on_exponents_is_inclusive(monkeypatch):
    monkeypatch.setattr("kern.checker.models.floats.MAX_SCALE", 24)
    assert TINY.rational() == Fraction(1, 2**24)


def test_an_algebraic_argument_must_be_rational():
    root = apply("root", params=(1, 2, -2, 0, 1))
    assert apply("to_fp", "RNE", root / root, params=HALF) == ONE
    with pytest.raises(Undetermined, match="irrational"):
        apply("to_fp", "RNE", root, params=HALF)


def literal(value):
    if isinstance(value, Float):
        fields = (value.sign, 1), (value.exponent, value.exponent_bits), (value.fraction, value.precision - 1)
        return f"(fp {' '.join(map(literal, fields))})"
    if isinstance(value, tuple):
        return f"(_ bv{value[0]} {value[1]})"
    if isinstance(value, Fraction):
        size = f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
        return f"(- {size})" if value < 0 else size
    return str(value).lower() if isinstance(value, bool) else value


def z3_agrees(op, *args, params=()):
    head = f"(_ {op} {' '.join(map(str, params))})" if params else op
    call = f"({head} {' '.join(map(literal, args))})"
    try:
        result = apply(op, *args, params=params)
    except Unspecified:
        # Z3 leaves such a term as it is.
        return (
            z3.simplify(z3.parse_smt2_string(f"(assert (distinct {call} {call}))")[0].arg(0)).num_args() > 0
        )
    expected = literal((result, *params) if op in ("fp.to_ubv", "fp.to_sbv") else result)
    return z3.is_true(z3.simplify(z3.parse_smt2_string(f"(assert (= {call} {expected}))")[0]))


def floats(exponent_bits, precision):
    top, full = 2**exponent_bits - 1, 2 ** (precision - 1) - 1
    exponent = st.sampled_from([0, 1, top - 1, top]) | st.integers(top // 2 - 2, top // 2 + 3)
    fraction = st.sampled_from([0, 1, full // 2 + 1, full]) | st.integers(0, full)
    fields = st.tuples(st.integers(0, 1), exponent | st.integers(0, top), fraction)
    return fields.map(lambda f: Float(exponent_bits, precision, f[0], f[1] << (precision - 1) | f[2]))


FORMATS = [(3, 3), (4, 6), HALF, (8, 24), (11, 53)]
ROUNDED = {"add": 2, "sub": 2, "mul": 2, "div": 2, "fma": 3, "sqrt": 1, "roundToIntegral": 1}
UNARY = "abs neg to_real isNormal isSubnormal isZero isInfinite isNaN isNegative isPositive"
EXACT = dict.fromkeys(UNARY.split(), 1) | dict.fromkeys(["rem", "min", "max", "leq", "lt", "eq"], 2)


@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(data=st.data())
def test_arithmetic_agrees_with_z3(format, data):
    args = data.draw(st.tuples(*[floats(*format)] * 3))
    for name, count in EXACT.items():
        assert z3_agrees(f"fp.{name}", *args[:count]), name
    for name, count in ROUNDED.items():
        for mode in ROUNDING_MODES:
            assert z3_agrees(f"fp.{name}", mode, *args[:count]), (name, mode)


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(
    st.sampled_from(FORMATS),
    st.one_of([floats(*format) for format in FORMATS]),
    st.fractions(max_denominator=2**20),
    st.sampled_from([1, 4, 17, 64]).flatmap(lambda n: st.tuples(st.integers(0, 2**n - 1), st.just(n))),
)
def test_conversions_agree_with_z3(format, value, real, vector):
    for mode in ROUNDING_MODES:
        for source in (value, real, vector):
            assert z3_agrees("to_fp", mode, source, params=format), (mode, source)
        assert z3_agrees("to_fp_unsigned", mode, vector, params=format), mode
        for op in ("fp.to_ubv", "fp.to_sbv"):
            assert z3_agrees(op, mode, value, params=vector[1:]), (op, mode)


SMALL = (3, 3)
# Each zero, the least, 1, 1.25, -3, the greatest, each infinity, NaN.
EDGES = [Float.from_bits(bits, *SMALL) for bits in (0, 32, 1, 12, 13, 50, 27, 28, 60, 29)]


@pytest.mark.parametrize("name", [*ROUNDED, *EXACT])
def test_every_mix_of_edge_values(name):
    count = (ROUNDED | EXACT)[name]
    for args in product(*[EDGES] * min(count, 2), *[EDGES[1::3] + EDGES[-1:]] * (count - 2)):
        assert z3_agrees(f"fp.{name}", *["RTN"] * (name in ROUNDED), *args), args


@pytest.mark.parametrize("mode", ROUNDING_MODES)
def test_rounding_at_and_between_neighbours(mode):
    sizes = [Fraction(n, 64) for n in (0, 1, 2, 3, 6, 15, 64, 68, 72, 76, 88)] + [
        Fraction(n) for n in (14, 15, 99)
    ]
    for real in [*sizes, *(-size for size in sizes), Fraction(1, 3), Fraction(5, 6)]:
        assert z3_agrees("to_fp", mode, real, params=SMALL), real
    for bits in range(1, 28):
        assert z3_agrees("fp.sqrt", mode, Float.from_bits(bits, *SMALL)), bits


def test_conversions_of_edge_values():
    for source in [*EDGES, (7, 4), (8, 4), (15, 4)]:
        assert z3_agrees("to_fp", "RNE", source, params=HALF), source
    for op, value in product(["fp.to_ubv", "fp.to_sbv"], EDGES):
        assert z3_agrees(op, "RNE", value, params=(4,)), (op, value)
