"""Operators, comparisons, conversions and formatting, each against CPython."""

import pytest

from tests.support.library import IMPORTS, lowered
from tests.support.lowering import judge, refusal, translate

DEFINITIONS = {
    "Level": "from enum import IntEnum\nclass Level(IntEnum):\n    OFF = 0\n    ON = 1",
    "Word": "from enum import Enum\nclass Word(str, Enum):\n    TWELVE = '12'",
    "Colour": "from enum import Enum\nclass Colour(Enum):\n    RED = 0\n    BLUE = 1",
    "Pair": "from typing import NamedTuple\nclass Pair(NamedTuple):\n    x: int\n    y: int",
    "Point": """
from dataclasses import dataclass, replace
@dataclass(frozen=True, order=True)
class Point:
    x: int
""",
    "Measure": "from typing import NamedTuple\nclass Measure(NamedTuple):\n    x: float",
    "Named": "from enum import Enum\nclass Named(int, Enum):\n    A = 1\n    def __str__(self): return 'a'",
    "Key": """
from dataclasses import dataclass
@dataclass(frozen=True)
class Key:
    def __repr__(self): return 1
""",
    "Plain": "class Plain:\n    pass",
    "Eager": """
class Eager:
    def __add__(self, other): return 11
    def __radd__(self, other): return 12
    def __rmul__(self, other): return 13
    def __iadd__(self, other): return 14
    def __neg__(self): return 15
    def __invert__(self): return 16
    def __lt__(self, other): return True
    def __eq__(self, other): return True
    def __contains__(self, other): return 2
    def __len__(self): return 0
    def __str__(self): return "eager"
""",
    "Shy": """
class Shy:
    def __iadd__(self, other): return NotImplemented
    def __eq__(self, other): return NotImplemented
    def __bool__(self): return False
    def __format__(self, spec): return "shy"
""",
    "Odd": """
class Odd:
    def __le__(self, other): return 1
    def __bool__(self): return 1
    def __str__(self): return 1
    def __trunc__(self): return 1
""",
    "Skewed": """
from dataclasses import dataclass
@dataclass(frozen=True)
class Skewed:
    x: int
    def __lt__(self, other): return True
    def __gt__(self, other): return False
""",
    "Unequal": "class Unequal:\n    def __ne__(self, other): return False",
    "Child": """
from dataclasses import dataclass
@dataclass
class Parent:
    x: int
    def __eq__(self, other): return True
@dataclass
class Child(Parent):
    y: int
""",
    "cast": "from typing import TYPE_CHECKING, cast\nif TYPE_CHECKING:\n    from elsewhere import Hidden",
    "Id": "from typing import NewType\nId = NewType('Id', int)",
    "logging": "import logging\nlog = logging.getLogger('a')\nother = logging.getLogger('b')",
    "helper": "def helper():\n    return 1",
    "Fraction": "from fractions import Fraction",
}


def prelude_of(line):
    return "".join(f"{text}\n" for name, text in DEFINITIONS.items() if name in line)


EXACT = [
    # Numbers
    "(True & False, True | False, True ^ True, True + True, -True, +True)",
    "(~5, 7 // -2, 7 % -2, 2 ** 10, 5 ** 0)",
    "(5 & -2, 5 | 8, -5 ^ 3, 1 << 70, -9 >> 1, 1 / 4, 2 ** -1, 1e999 > 1)",
    *(
        "1 // 0",
        "1 << -1",
        "0 ** -1",
        "-None",
        "None + 1",
        "1.5 < None",
        "[1] < None",
        "'a' + 1",
        "1 - [1]",
        "1 in None",
    ),
    *(
        "(Level.ON + 1, -Level.ON, Level.ON == 1, Level.ON < 1.5, Word.TWELVE + 'a', int(Word.TWELVE))",
        "None.real",
    ),
    "(1 >> 10 ** 400, 3 ** 100000 > 0)",
    *("Level.ON + None", "Pair(1, 2) + None", "1.5 + None", "(+1.5, ~Eager())", "chr(-100)"),
    "(isinstance(1, object), type(Decimal(1)) is float, str('a'), Colour['RED'].value, len(__name__) >= 0)",
    # Sequences and sets
    "('ab' * 2, 2 * [1], (1,) + (2,), Pair(1, 2) + (3,), {1} | {2}, {1, 2} - {2}, {1} & {1}, {1} ^ {2})",
    "a = b = [1]; a += (2,); a *= 2; found = b",
    "a = b = {1}; a |= {2}; found = b",
    "a = b = (1,); a += (2,); found = b",
    "a = Level.ON; a *= 2; found = a",
    # A class's own methods
    "(Eager() + None, None + Eager(), [1] * Eager(), -Eager(), Eager() < None, None > Eager(), 1 in Eager())",
    "a = Eager(); a += 1; found = a",
    "(bool(Eager()), bool(Shy()), bool(Plain()), bool(Colour.RED), bool(Level.OFF), bool(len), bool(None))",
    "(1 == Eager(), Eager() != 1, Shy() == 1, Plain() == Plain(), str(Eager()))",
    "([Skewed(1)] > [Skewed(2)], [Skewed(1)] < [Skewed(2)])",
    # Equality, order and identity
    "(1 == True, 1 == 1.0, 1 == Decimal(1), 1 == '1')",
    "([1] == (1,), {1} == frozenset([1]), {1: 2} == {1: 2}, {} == set())",
    "(Pair(1, 2) == (1, 2), Point(1) == Point(1), Point(1) < Point(2))",
    "(Colour.RED == Colour.BLUE, Colour.RED == 0, None == None)",
    "('a' < 'b', 'a' >= 'b', (1, 2) > (1,), {1} < {1, 2})",
    "({1} >= {2}, 'a' in 'ba', 1 not in {1: 2}, 1.0 in [1.0])",
    "(True is True, True is 1, True is 'a', None is 0)",
    "(Colour.RED is Level.OFF, [] is [], helper is helper, int is not str)",
    # Built-in functions
    "(int(), float(), str(), bool(), int(True), int(-1.5))",
    "(float(True), ord('a'), chr(97), list(), set({1: 2}))",
    "(dict([(1, 2)]), dict({1: 2}), tuple('ab'), frozenset([1]))",
    "(len({1: 2}.keys()), all([1, 0]), any([1, 0]))",
    "(isinstance(True, int), isinstance(1, float))",
    "(isinstance(1.0, (str, float)), isinstance(Word.TWELVE, str))",
    "(isinstance(None, int | None), isinstance(1, str | None))",
    "(isinstance(Pair(1, 2), tuple), isinstance(1, Pair))",
    "(type(1.0) is float, type(None) is int, type(Level.ON) is int, type('a') is str)",
    "(next((x for x in [1, 2] if x > 1)), next((x for x in []), 3), sum(x for x in [1, 2] if x > 1))",
    "(cast(list[int] | None, 1), Id(2), replace(Point(1), x=2).x)",
    *("next(x for x in [])", "int(None)", "float(None)", "chr(-1)", "ord('ab')", "'a'.center(3, 'ab')"),
    "{1: 2}.pop(3, NotImplemented) is NotImplemented",
    "bisect.bisect([(1, 'a'), (2, 'b')], (2, 'a'))",
    "sorted([Level.ON, 0, 2])",
    "(sorted([1.5, True, 0]), sorted([Decimal(2), 1]), f'{False}')",
    "(max(x for x in [1, 2]), list(x for x in [1]), isinstance(None, str | None))",
    "a = {1: 2}; a.clear(); b = {1, 2}; b.add(3); b.remove(1); found = a, b",
    # Text
    "'a b'.split()",
    "(f'{1}{True}{None}{\"a\"}{2!r}', str(-12), format(3, ''))",
    *("str(10 ** 4300)", "'%d' % None", "f'{10 ** 400:.2f}'", "f'{10 ** 4300:,}'"),
    "print('a', f'{[1]}', end='', sep='', flush=True)",
    "(logging.info('a'), log.error('%s', 1, exc_info=True))",
]
SOUND = [
    "(f'{1:5}', f'{255:x}', f'{1:.1f}', f\"{'a':>3}\")",
    "(f'{1.5:.1%}', f'{1!r:>3}', repr('a'), f'{Decimal(1):,.2f}')",
    "('%s and %5d%%' % ('a', 1), '%.1f' % 1.25, '%r' % 'a', '%s %s' % Pair(1, 2))",
    "(str(Colour.RED), str(date.min), str(ValueError('a')))",
    "[math.nan] == [math.nan]",
    "'{!r}{!a}'.format('a', 'b')",
    "chr(2 ** 31)",
    "chr(-(2 ** 31) - 1)",
    "sum([0.1] * 10)",
]
REFUSED = [
    *(
        "bisect.bisect('ab', 'a')",
        "Decimal(1).quantize('1')",
        "Decimal(1.5)",
        "sum([1.5, 'a'])",
        "1.5 in range(2)",
    ),
    *(
        "'a'.find([])",
        "'a'.startswith((1,))",
        "'a'.split(None, 1)",
        "math.sqrt('a')",
        "math.isqrt(Decimal(1))",
        "Plain(1)",
        "int('1', 2)",
    ),
    *(
        "1 @ 2",
        "~1.5",
        "Colour.RED + 1",
        "[1] + (1,)",
        "[1] - [1]",
        "Point(1) < Child(2, 3)",
        "1.0 + Decimal(1)",
        "1.0 == Decimal(1)",
        "'a' < 1",
        "1 in 1",
        "1 is 1",
    ),
    *(
        "(int | None) is None",
        "bool(int | None)",
        "bool(NotImplemented)",
        "bool(Odd())",
        "Odd() <= 1",
        "range(1.5)",
    ),
    *(
        "a = [1]; a += Eager(); found = a",
        "a = [1]; a *= Eager(); found = a",
        "a = Shy(); a += 1",
        "a = Level.ON; a *= 'b'",
    ),
    *(
        "[Eager()] == [1]",
        "Unequal() == 1",
        "Shy() == Shy()",
        "Child(1, 2) == Child(1, 3)",
        "log is other or logging.info('')",
    ),
    *(
        "bisect.bisect is bisect.bisect_right",
        "(lambda: 1) is (lambda: 1)",
        "{1} & {True}",
        "{(1,)} & {(True,)}",
    ),
    *(
        "int(Colour.RED)",
        "int(Plain())",
        "int(Odd())",
        "int([1])",
        "float([1])",
        "ord(1)",
        "int('1', base=2)",
        "type(len) is int",
        "replace(Pair(1, 2), x=Point(1))",
    ),
    *(
        "isinstance(1, len)",
        "isinstance(1, None | None)",
        "isinstance(1, int | (str,))",
        "Fraction(1) == 1",
        "log.setLevel(1) or logging.info('')",
    ),
    *(
        "cast(Hidden, 1)",
        "cast(len([]), 1)",
        "cast('A' | None, 1)",
        "a = [1]; found = cast(a[5], 1)",
    ),
    *(
        "'%s %s' % (1,)",
        "'%x' % 1",
        "'%٣d' % 1",
        "'%z' % ()",
        "'%f' % 'a'",
        "'{:s}'.format(1)",
        "format('a', 'd')",
        "f'{1.5:d}'",
        "f'{1:5n}'",
        "print(f'{[1]:5}')",
        "print(f'{Shy()}')",
        "print(f'{Named.A}')",
        "print(f'{ {Key(): 1} }')",
        "f'{1:c}'",
        "f'{1:s}'",
        "f'{1:9999}'",
        "f'{None:5}'",
        "f'{Shy()}'",
        "str(Odd())",
    ),
    *("str([1])", "str(range(1))", "print(f'{[Eager()]}')", "print(f'{ {1: Eager()} }')"),
    *(
        "sorted([2, 1], reverse=1)",
        "sorted([None, 1])",
        "sorted(['a', 1])",
        "sorted([[1], 1])",
        "sorted([(1, None), (1, None)])",
        "sorted([range(1)])",
        "bisect.bisect(['a'], 1)",
        "divmod(Decimal(1), 1)",
    ),
]


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        (e, answer)
        for answer, lines in {"exact": EXACT, "sound": SOUND, "refused": REFUSED}.items()
        for e in lines
    ],
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
def test_on_constants(line, answer):
    assert lowered(line, {}, None, prelude_of(line)) == answer


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("(a << b, a >> b, a & 1 << b, a & (1 << b) - 1, a & -(1 << b), a ** 3, a // -b, a % -b)", "exact"),
        ("(a & b, a | b << 8, a ^ a * b)", "sound"),
        ("a & 1 << b + 64", "sound"),
        ("a & (1 << b if a else 2 << b)", "sound"),
        ("('x' if a else 'y').title() + str(5 if b else 6)", "exact"),
        ("pow(3 if a else 2, 2, 5)", "exact"),
        ("'x'.center(3, '-' if a else '--')", "sound"),
    ],
)
def test_on_unknown_ints(line, answer):
    assert lowered(line, {"a": 45, "b": 3}, {"a": "int", "b": "int"}) == answer


def program(parameters, claim, body="pass"):
    source = f"# @kern:ensures {claim}\ndef f({parameters}) -> None:\n    {body}\n"
    return IMPORTS + prelude_of(source) + source


@pytest.mark.parametrize(
    ("parameters", "claim", "answer"),
    [
        ("s: str, t: str", "s != t or len(s) == len(t)", "holds"),
        ("s: str, t: str", "s[1:] != t or len(s) <= len(t) + 1", "holds"),
        ("s: str", "s != 'ab' or s[1] == 'b'", "holds"),
        ("x: float", "x == x", "fault"),
        ("xs: list[int]", "any(x < 0 for x in xs) or sum(xs) >= 0", "holds"),
        ("xs: list[int]", "sum(xs) >= 0", "fault"),
        ("xs: list[int], ys: list[int]", "len(xs) != len(ys) or sum(xs) == sum(ys)", "fault"),
        ("xs: list[int]", "sum([*xs, 1]) == sum(xs) + 1", "holds"),
        ("xs: list[list[int]]", "len(xs) < 2 or [sum(e) for e in xs][0] == [sum(e) for e in xs][1]", "fault"),
        (
            "xs: list[date], d: dict[int, date]",
            "(not xs or xs[0] <= date.max) and d.get(0, date.min) <= date.max",
            "holds",
        ),
        ("n: int", "n < 0 or 1 << n > 0", "fault"),
        (
            "n: int, k: int",
            "not 0 <= k <= n or sum(3 if i < k else 2 for i in range(n)) == 2 * n + k",
            "holds",
        ),
        ("n: int", "sum(7 for i in range(n)) == 7 * max(n, 0)", "holds"),
        ("x: float", "not x <= 0.1 or x + 0 <= 0.1", "holds"),
        ("n: int", "not 0 <= n <= 10 or n / 100 <= 0.1", "holds"),
        ("m: Measure", "not m.x > 1e308 * 10", "holds"),
        ("x: tuple[float, int] | None", "x is None or not x[0] > 1e308 * 10", "holds"),
        ("x: float, y: float", "f'{x:f}' != f'{y:f}' or '%.9f' % x == '%.9f' % y", "fault"),
        ("d: Decimal", "'%f' % d == '%f' % d.copy_abs() or d != 0", "fault"),
        # Python 3.12 rounds the sum differently.
        ("", "sum([0.1] * 10) != 1", "fault"),
        ("xs: list[float]", "len(xs) == 0 or sum(xs) == sum(xs) or math.isnan(sum(xs))", "holds"),
    ],
)
def test_claims(parameters, claim, answer):
    assert judge(program(parameters, claim)) == answer


@pytest.mark.parametrize(
    ("parameters", "claim", "reason"),
    [
        ("levels: list[Level | int]", "sum(levels) == 0", "members of an enum"),
        ("x: Fraction", "x == x", "the type `Fraction`"),
        ("x: range", "len(x) >= 0", "the type `range`"),
        ("p: bool", "Colour['RED' if p else 1]", "`Colour["),
        ("p: bool", "Colour(Colour.RED if p else 1)", "`Colour("),
        ("p: bool", "(p := True)", "p := True"),
        ("s: str", "format(1, s) == ''", "a string that is not a constant"),
        ("xs: list[tuple[int, ...]]", "sorted(xs) == xs", "may have no order"),
    ],
)
def test_refusals_say_why(parameters, claim, reason):
    assert reason in refusal(program(parameters, claim))


@pytest.mark.parametrize(
    ("body", "assumption"),
    [
        ("print(f'{n}')", "limit on digits"),
        ("print(f'{10 ** 4300}')", "limit on digits"),
        ("print(f'{-10 ** 4300}')", "limit on digits"),
        ("print(f'{[n]}')", "limit on digits"),
        ("print(1)", "printing and logging succeed"),
        ("str(ValueError(n))", "an exception's arguments"),
        ("Decimal(n) + 1", "decimal context"),
        ("Decimal(n).quantize(1)", "decimal context"),
    ],
)
def test_assumptions_are_listed(body, assumption):
    assert any(assumption in each for each in translate(program("n: int", "True", body)).assumptions)


def test_a_decimal_argument_brings_its_assumption_and_a_short_number_brings_none():
    [listed] = translate(program("d: Decimal", "True", "assert d == d, f'{-1}'")).assumptions
    assert "each Decimal is finite" in listed


def test_a_result_too_long_for_a_term_is_left_unknown(monkeypatch):
    assert lowered("math.factorial(9)", {}) == "exact"
    monkeypatch.setattr("kern.python.lower.models.is_oversized", lambda number: number > 1000)
    assert lowered("math.factorial(9)", {}) == "sound"


def test_a_sort_with_a_key_orders_any_list():
    claim = "len(xs) == old(len(xs)) and (len(xs) < 2 or xs[0] >= xs[1])"
    assert judge(program("xs: list[int]", claim, "xs.sort(key=lambda x: -x)")) == "holds"


@pytest.mark.parametrize("rest", ["x", "xs.pop()"])
def test_a_sort_whose_key_changes_the_list_is_refused(rest):
    body = f"xs = [1]; xs.sort(key=lambda x: xs.append(x) or {rest})"
    assert "may change what it is going through" in refusal(program("", "True", body))


@pytest.mark.parametrize(
    ("annotation", "base", "claim"),
    [
        ("tuple[int, str]", "(1, 'a')", "result == (1, 'a')"),
        ("Point", "Point(1)", "result.x == 1"),
        ("list[int]", "[1]", "result == [1]"),
        ("tuple[int, ...]", "()", "len(result) == 0"),
        ("int", "True", "result == 1"),
        ("int | None", "None", "result is None"),
    ],
)
def test_a_recursive_function_is_unfolded_to_what_it_returns(annotation, base, claim):
    def with_claim(claim):
        source = f"""
def down(n: int) -> {annotation}:
    return {base} if n <= 0 else down(n - 1)

# @kern:requires n == 0
# @kern:ensures {claim}
def f(n: int) -> {annotation}:
    return down(n)
"""
        return prelude_of(source) + source

    assert judge(with_claim(f"not ({claim})")) == "fault"
