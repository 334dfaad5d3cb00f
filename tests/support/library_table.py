"""Lines that use each model of the library. A variable's name says which values to try it on."""

import ast
import decimal
import math
import sys
from datetime import date, timedelta
from decimal import Decimal
from itertools import product
from random import Random
from typing import NamedTuple

from hypothesis import strategies as st


class Domain(NamedTuple):
    annotation: str
    edges: list
    strategy: st.SearchStrategy


def _signed(*sizes):
    return [
        each for size in sizes for each in (size, size.copy_negate() if isinstance(size, Decimal) else -size)
    ]


def _either(*domains):
    edges = [edge for each in domains for edge in each.edges]
    return Domain(" | ".join(e.annotation for e in domains), edges, st.one_of(e.strategy for e in domains))


def _one_of(annotation, *edges):
    return Domain(annotation, list(edges), st.sampled_from(edges))


def _lists(item, *edges):
    return Domain(
        f"list[{item.annotation}]",
        [[], *edges],
        st.lists(st.sampled_from(item.edges) | item.strategy, max_size=6),
    )


_OVERFLOW, _LARGEST = 2**1024 - 2**970, sys.float_info.max
NONE = _one_of("None", None)
SMALL = Domain("int", [0, *_signed(1, 2, 3, 5), 4, 12, 25], st.integers(-40, 40))
INT = Domain(
    "int",
    [
        0,
        *_signed(
            1, 2, 7, 15, 25, 256, 2**31, 2**53 + 1, 2**63 - 1, 2**63, 10**28 + 5, _OVERFLOW - 1, _OVERFLOW
        ),
    ],
    st.integers() | st.integers(-(2**1100), 2**1100),
)
FLOAT = Domain(
    "float",
    [
        math.nan,
        *_signed(
            0.0,
            math.inf,
            5e-324,
            sys.float_info.min,
            2.0**-64,
            0.1,
            0.5,
            1 - 2**-53,
            1.0,
            1 + 2**-52,
            1.5,
            2.0,
        ),
        *_signed(
            2.5,
            2.675,
            15.0,
            700.0,
            709.0,
            710.0,
            2.0**52 - 0.5,
            2.0**53,
            2.0**64,
            2.0**970,
            2.0**1000,
            _LARGEST,
        ),
    ],
    st.floats() | st.floats(-20, 20),
)
_DECIMALS = "0 0.00 0.005 0.015 0.5 1 1.50 2.5 3 5.01 10.4 1E+3 1E-30 1E+28 1E+99 1E+100 1E+301 1E-301"
DECIMAL = Domain(
    "Decimal",
    _signed(*map(Decimal, [*_DECIMALS.split(), "9" * 28, "9" * 28 + ".5", "0." + "3" * 28, "1" * 35])),
    st.builds(
        lambda digits, exponent: Decimal(f"{digits}E{exponent}"),
        st.integers(-(10**30), 10**30) | st.integers(-999, 999),
        st.integers(-32, 4),
    ),
)
DATE = Domain(
    "date",
    [
        date.min,
        date.max,
        date(1900, 2, 28),
        date(2000, 2, 29),
        date(2023, 12, 31),
        date(2024, 3, 1),
        date(400, 12, 31),
    ],
    st.dates(),
)
SPAN = Domain(
    "timedelta",
    [
        timedelta(0),
        timedelta.min,
        timedelta.max,
        *_signed(timedelta.resolution, timedelta(1), timedelta(365, 86399), timedelta(3652058)),
    ],
    st.timedeltas() | st.timedeltas(timedelta(-900), timedelta(900)),
)
TEXT = Domain(
    "str",
    [
        *(
            "",
            "a",
            "b",
            "ab",
            "aaa",
            "abab",
            "Ab c",
            "AZ",
            "az",
            "@[`{",
            "09",
            "/:",
            "-1",
            " a,b,,",
            ",",
            " ",
            "_a",
        ),
        *(
            "\t\r\x1c\x1f",
            "a\r\nb\x85",
            "\0",
            "\x7f\x80",
            "ß",
            "İ",
            "ΐ",
            "ǅ",
            "aΣ",
            "ﬃ",
            "²",
            "½",
            "٣",
            "\u2003a\xa0",
            "\ud800",
            "\U0010ffff",
        ),
    ],
    st.text("ab, A1\n", max_size=6) | st.text(max_size=4),
)
NUMERAL = Domain(
    "str",
    [
        *(
            "",
            "0",
            "7",
            "-0",
            "+12",
            " -3\n",
            "1_0",
            "1__0",
            "_1",
            "٣",
            "²",
            "0x1",
            "1.50",
            "-.5",
            "1e3",
            "1e400",
            "-1e-400",
            "1e",
        ),
        *(
            "nan",
            "-NaN",
            "sNaN",
            "n_an",
            "inf",
            "-Infinity",
            "x",
            "\u2003-1",
            "\x1c1",
            "1\0",
            "\ud800",
            "−1",
            "1e9999999999999999999",
        ),
    ],
    st.text("0123456789-+._e ٣", max_size=5),
)
INTS = _lists(SMALL, [1], [2, 1], [1, 1], [1, 2], [0, -3, 2], [1, 2, 2, 3], [3, -1, 1, -3, 2])
KEY = Domain("int", [0, 1, 2], st.integers(0, 5))
SET = Domain("set[int]", [set(), {1}, {2}, {1, 2}, {0, 1, 2}], st.sets(KEY.strategy))
_VARIABLES = {
    "i j k": SMALL,
    "m n": INT,
    "p q": _one_of("bool", False, True),
    "x y": FLOAT,
    "v w": _one_of("float", math.nan, *_signed(0.0, 1.0, math.inf)),
    "number": _either(FLOAT, INT, _one_of("bool", True)),
    "d e": DECIMAL,
    "amount": _either(DECIMAL, INT),
    "unit": _one_of("Decimal", *map(Decimal, ["1", "0.01", "0.05", "1E+2", "1E-27", "1E-301"])),
    "mode": _one_of("str | None", None, "up", *(each for each in dir(decimal) if each.startswith("ROUND_"))),
    "digits": _one_of("int | None", None, 0, 1, 2, -1, -2, 28, 323, 401, -308, -309, -401),
    "year": Domain(
        "int", [-1, 0, 1, 4, 100, 1900, 2000, 2023, 2024, 9999, 10000, 2**31], st.integers(1, 9999)
    ),
    "month": Domain("int", list(range(14)), st.integers(1, 12)),
    "day": Domain("int", [0, 1, 28, 29, 30, 31, 32], st.integers(1, 31)),
    "ordinal": Domain("int", [0, 1, 3652059, 3652060, 2**31], st.integers(1, 3652059)),
    "today then": DATE,
    "span gap": SPAN,
    "s t u": TEXT,
    "numeral": NUMERAL,
    "limit": _one_of("int", -1, 0, 1, 2, 2**63, -(2**63), -(2**63) - 1),
    "junk": _one_of("int | str | None", None, 1, "a"),
    "letter": _one_of("str", *"\x08\t\r\x0e\x1b\x1c !/09:@AZ[`az{\x7f\x80\xaa"),
    "nothing": NONE,
    "xs ys": INTS,
    "flags": _lists(_one_of("bool", False, True), [True], [True, False, True]),
    "reals": _lists(
        FLOAT,
        [0.1] * 3,
        [-0.0],
        [math.nan, 1.0, 0.0],
        [2.0, math.nan, 1.0],
        [_LARGEST] * 2,
        [0.0, -0.0, 0.0],
        [math.inf, -math.inf],
    ),
    "amounts": _lists(
        DECIMAL, [Decimal("0.1")], [Decimal("9" * 28), Decimal("0.5"), Decimal(-1)], [Decimal("1E+100")] * 3
    ),
    "words": _lists(TEXT, [""], ["b", "a"], ["ab", "", "B", "a"]),
    "key": KEY,
    "group other": SET,
    "table more": Domain(
        "dict[int, int]",
        [{}, {1: 5}, {1: 6}, {2: 5}, {2: 0, 1: 5}, {1: 5, 2: 0}, {0: 1, 1: 2, 2: 3}],
        st.dictionaries(KEY.strategy, KEY.strategy),
    ),
}
DOMAINS = {name: domain for names, domain in _VARIABLES.items() for name in names.split()}


def _each(template, words):
    return [template.replace("@", word) for word in words.split()]


_ORDER, _ARITHMETIC = "== != < <= > >=", "+ - * / // %"
# After `~>` stands what lowering calls for an operator, which Python would not find by itself.
TABLE = {
    "floats": [
        *_each("x @ y", f"{_ARITHMETIC} ** {_ORDER}"),
        *_each("x @ n", f"{_ARITHMETIC} ** {_ORDER}"),
        *_each("n @ x", f"{_ARITHMETIC} ** <"),
        *_each("@(x)", "- + abs bool int round"),
        *(
            "x.is_integer()",
            "round(x, digits)",
            "divmod(x, number)",
            "float(number)",
            "float(numeral)",
            "x + nothing",
        ),
        "m / (n or 1) ~> floats.quotient_of_integers(m, n or 1)",
    ],
    "maths": [
        *_each("math.@", "e pi tau inf nan"),
        *_each(
            "math.@(number)",
            "acos asin atan ceil cos degrees exp fabs floor isfinite isinf isnan log log2 log10",
        ),
        *_each("math.@(number)", "radians sin sqrt tan trunc"),
        *_each("math.@(x, y)", "atan2 pow isclose log"),
        *_each("math.@(nothing)", "floor ceil trunc sqrt log factorial"),
        *_each("math.@(i, j)", "comb perm"),
        *(
            "math.isclose(x, 1, rel_tol=y)",
            "math.isclose(x, 1, abs_tol=y)",
            "math.log(m, n)",
            "math.isqrt(n)",
        ),
        *(
            "math.gcd(m, n)",
            "math.gcd(i, j, k)",
            "math.lcm(m, n)",
            "math.lcm(i, j, k)",
            "math.factorial(i)",
            "math.perm(i)",
        ),
        *(
            "math.factorial(limit)",
            "math.comb(2**70, limit)",
            "math.perm(2**70, limit)",
            "math.comb(limit, 1)",
        ),
        *("math.prod(xs)", "math.prod(flags, start=p)", "math.prod(reals)"),
    ],
    "integers": [
        *(
            "n.bit_length()",
            "n.bit_count()",
            "p.bit_length()",
            "int(numeral)",
            "int(s)",
            "int('1' * (4299 + key))",
        ),
        "n ** i ~> integers.power(n, i)",
        "m & n ~> integers.common_bits(m, n, 4)",
        "i & j ~> integers.common_bits(i, j, 2)",
        "str(n) ~> integers.to_text(n)",
        "len(str(10 ** (4299 + key))) ~> len(integers.to_text(10 ** (4299 + key)))",
    ],
    "decimals": [
        *_each("decimal.ROUND_@", "05UP CEILING DOWN FLOOR HALF_DOWN HALF_EVEN HALF_UP UP"),
        *_each("d @ amount", f"{_ARITHMETIC} {_ORDER}"),
        *_each("n @ d", "+ - * / <"),
        *_each("@(d)", "- + abs bool int round math.floor math.ceil math.trunc Decimal"),
        *_each("d.@()", "is_finite is_nan is_infinite is_zero copy_abs"),
        *(
            "d.quantize(unit, mode)",
            "d.quantize(Decimal('0.01'), rounding=mode)",
            "d.quantize(1)",
            "round(d, digits)",
        ),
        *(
            "d.to_integral_value(mode)",
            "Decimal(numeral)",
            "Decimal(n)",
            "Decimal()",
            "d * e + d",
            "d / e - e",
            "d / 8 * e",
        ),
        *("d * nothing", "d % nothing", "d.quantize(unit // 1)", "d.quantize(unit.quantize(1).copy_abs())"),
    ],
    "dates": [
        *(
            "datetime.MINYEAR",
            "datetime.MAXYEAR",
            "date.min",
            "date.max",
            "date(year, month, day)",
            "date.fromordinal(ordinal)",
        ),
        *_each(
            "today.@",
            "year month day toordinal() weekday() isoweekday() replace(year) replace(month=month,day=day)",
        ),
        *_each("today @ then", f"- {_ORDER}"),
        *_each("span @ gap", f"+ - // {_ORDER}"),
        *_each("span.@", "days seconds microseconds total_seconds()"),
        *_each("@(span)", "- abs bool"),
        *_each("timedelta(@=n)", "days seconds microseconds milliseconds minutes hours weeks"),
        *(
            "today + span",
            "span + today",
            "today - span",
            "span * n",
            "i * span",
            "span // n",
            "timedelta(i, j, k)",
        ),
        *(
            "calendar.isleap(year)",
            "[each + 0 for each in calendar.monthrange(year, month)]",
            "today.replace(day=nothing)",
        ),
    ],
    "ranges": [
        *(
            "len(range(n))",
            "len(range(m, n))",
            "len(range(i, j, k))",
            "bool(range(i, j, k))",
            "key in range(i, j, k)",
        ),
        *("junk in range(3)", "range(i, j).stop", "range(i, j)", "range(nothing)", "range(1, 2, 3, 4)"),
    ],
    "strings": [
        *_each(
            "s.@()",
            "capitalize casefold isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric",
        ),
        *_each(
            "s.@()", "isspace istitle isupper lower lstrip rstrip split splitlines strip swapcase title upper"
        ),
        *_each(
            "s.@(t)",
            "count endswith find index lstrip partition removeprefix removesuffix rfind rstrip split",
        ),
        *_each("s.@(t)", "startswith strip join"),
        *_each("s.@(i)", "center ljust rjust zfill"),
        *_each("s.@(junk)", "find startswith strip split"),
        *(
            "s.startswith((t, u))",
            "s.endswith((t, u))",
            "s.replace(t, u)",
            "s.split(',', limit)",
            "s.join(words)",
        ),
        *("s.center(i, t)", "s.zfill(limit)", "s.join(xs)", "s.partition('')"),
        "t in s ~> strings.contains(s, t)",
        "s < t ~> strings.precedes(s, t, True)",
        "t >= s ~> strings.precedes(s, t, False)",
    ],
    "lists": [
        *_each("xs.@()", "clear copy pop reverse sort"),
        *_each("xs.@(i)", "append count index pop remove"),
        *(
            "xs.extend(ys)",
            "xs.extend(xs)",
            "xs.insert(i, j)",
            "xs.insert(limit, 0)",
            "xs.pop(limit)",
            "xs.pop(nothing)",
        ),
        *(
            "xs.sort(key=abs, reverse=p)",
            "xs.sort(key=lambda each: 6 // each)",
            "xs.sort(key=lambda each: each * len(xs))",
        ),
        *("reals.sort()", "words.sort(key=len)", "words.count(s)"),
        "del xs[i] ~> lists.delete(xs, i)",
        "del xs[limit] ~> lists.delete(xs, limit)",
        "xs[i:j] = ys ~> lists.splice(xs, i, j, ys); pass",
        "xs[:j] = ys ~> lists.splice(xs, None, j, ys); pass",
        "xs < ys ~> lists.compare(xs, ys, False, True)",
        "xs <= ys ~> lists.compare(xs, ys, False, False)",
        "xs > ys ~> lists.compare(xs, ys, True, True)",
        "xs >= ys ~> lists.compare(xs, ys, True, False)",
    ],
    "functions": [
        *(
            "abs(n)",
            "abs(p)",
            "abs(nothing)",
            "divmod(m, n)",
            "divmod(p, nothing)",
            "pow(x, i)",
            "pow(m, n, i)",
            "pow(i, j, k)",
        ),
        *("round(n)", "round(n, digits)", "round(p, digits)", "round(nothing)"),
        *(
            "sum(xs)",
            "sum(flags, p)",
            "sum(xs, junk)",
            "sum(reals)",
            "sum(reals, number)",
            "sum(amounts)",
            "sum(amounts, amount)",
        ),
        *_each("@(xs)", "max min sorted"),
        *_each("@(reals)", "max min sorted"),
        *_each("@(xs, key=abs, default=None)", "max min"),
        *_each("@(x, number)", "max min"),
        *_each("@(i, j, default=0)", "max min"),
        *("max(words)", "min(amounts)", "max(i, p, j)", "sorted(words, key=len, reverse=p)", "sorted(s)"),
        *_each("bisect.@(xs, i)", "bisect bisect_left bisect_right"),
        "bisect.bisect(reals, x)",
    ],
    "tables": [
        *_each("table.@()", "clear copy"),
        *_each("table.@(key)", "get pop"),
        *_each("table.@(key, i)", "get pop setdefault"),
        *_each("group.@()", "clear copy"),
        *_each("group.@(key)", "add discard remove"),
        *_each(
            "group.@(other)",
            "difference intersection isdisjoint issubset issuperset symmetric_difference union update",
        ),
        *("table.update(more)", "group.union(xs)", "frozenset(group).difference(other)"),
        "table == more ~> dicts.are_equal(table, more)",
        "group == other ~> sets.are_equal(group, other)",
        "group < other ~> sets.precedes(group, other, True)",
        "other >= group ~> sets.precedes(group, other, False)",
    ],
}
_LARGEST_TEXT, _ONES = repr(_LARGEST), "Decimal(1), Decimal(1)"
# Each is at a bound that the values above may miss. The model must give an answer.
BOUNDS = [
    *_each("v @ w", f"{_ARITHMETIC} ** {_ORDER}"),
    *_each("math.@(v, w)", "pow atan2"),
    *_each("@ ** 2", "1e308 -1e308"),
    *(f"{_LARGEST_TEXT} + 2.0 ** 970", "5e-324 / 2", "(2.0 ** 64) ** 16", "1e30 ** 15", "1e-30 ** 15"),
    *("(-1.0) ** 3", "0.0 ** 0.0", f"round({_LARGEST_TEXT}, -308)", "round(1.5, -401)"),
    *("sum([-1.0])", "sum([1.0], 2 ** 53)", "sum([1.0], 0.5)"),
    *("math.isclose(1, 2, rel_tol=0.5)", "math.isclose(2, 1, rel_tol=0.5)"),
    *("math.factorial(2 ** 63)", "math.factorial(1000)", "math.comb(1000, 0)"),
    *("math.comb(2 ** 70, 2 ** 70 - limit)", "math.perm(2 ** 70, 2 ** 70)"),
    *("math.comb(2 ** 64, 2 ** 63)", "math.prod([-1, 1, 1])", "math.prod([-1, -1, -1])"),
    *("key ** i ~> integers.power(key, i)", "3 ** 32768 > 0 ~> integers.power(3, 32768) > 0"),
    *("key & i ~> integers.common_bits(key, i, 2)", "i & key ~> integers.common_bits(i, key, 2)"),
    *_each("str(@) ~> integers.to_text(@)", "10**4300 -10**4300 -10**4298 9 10"),
    *("int(letter)", "round(i, -1)", "round(14, -1)"),
    *("Decimal('x')", "Decimal('1E+300')", "round(d, 1)", "Decimal(0).quantize(Decimal('1E+300'))"),
    *("Decimal(10 ** 28) // 1", "Decimal(1) / 11", "Decimal(1).quantize(nothing)"),
    *_each("sum([Decimal('@')] * 3)", "0 -1 4E+15 9E+14 9E+99"),
    "sum([Decimal(1)] * 3, Decimal('9E+99'))",
    f"sum([Decimal(-3), {_ONES}])",
    *_each("today @ nothing", _ORDER),
    *_each("span @ nothing", _ORDER),
    *_each("date(@, 1, 1)", "1 -100 -2**31 -2**31-1 2**31-1"),
    *_each("calendar.monthrange(2023, @)[1]", "month 1 12"),
    *("key in range(2, 0, -1)", "i in range(1, 9, 3)"),
    *_each("letter.@()", "isalnum isalpha isascii isdigit islower isspace isupper lower upper"),
    *("(letter + 'a').islower()", "(letter + 'A').isupper()"),
    *("'a'.split(None, limit)", "'a'.split('a', 2 ** 63 - 1)", "'a'.split('a', -100)"),
    *("'aabb'.replace('ab', '')", "'a'.replace('', '')"),
    *("a = [1]; a.insert(200, 0); found = a", "a = [1]; a.insert(-200, 0); found = a"),
    *_each("@([], default=3)", "max min"),
    *_each("@([1, -1], key=abs)", "max min"),
    "max([math.nan] * 3)",
    *("math.pow(-1, 0.5)", "math.factorial(-1)", "'a'.find(None)", "'a'.find(1)"),
    *("sum([Decimal(9 * 10**14)], 417 * 10**13)", "Decimal(1) / 2**30"),
]


def sides(row):
    """The line as people write it, and as it runs on the models."""
    line, _, on_models = row.partition(" ~> ")
    return line, on_models or line


def variables(line):
    return sorted({e.id for e in ast.walk(ast.parse(line)) if isinstance(e, ast.Name) and e.id in DOMAINS})


def edge_cases(line, most):
    """Every choice of edge values, or a seeded sample."""
    names = variables(line)
    choices = list(product(*(DOMAINS[name].edges for name in names)))
    chosen = choices if len(choices) <= most else Random(line).sample(choices, most)
    return [dict(zip(names, each, strict=True)) for each in chosen]
