"""Programs with contracts in the subset that kern translates, and calls of them.

They come from a typed grammar, in which `<kind>` stands for one of that kind's templates. Each shrinks
towards the first template of its kind.
"""

import re
from functools import cache
from textwrap import indent
from typing import NamedTuple

from hypothesis import strategies as st


class Program(NamedTuple):
    source: str  # Its last function, `f`, has the contract.
    calls: list[str]  # Each is statements that give a value to every parameter.


PRELUDE = """\
from dataclasses import dataclass
LIMIT = 2 * 3 - 1
PAIR = (4, -2)
class Refused(Exception):
    pass
"""
# By the name that calls for it.
_DEFINITIONS = {
    "math": "import math",
    "Decimal|ROUND_\\w+": "from decimal import ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, Decimal",
    "date|timedelta": "from datetime import date, timedelta",
    "Hue": "from enum import Enum\nclass Hue(Enum):\n    RED = 1\n    GREEN = 0\n    BLUE = 3",
    "Rank": "from enum import IntEnum\nclass Rank(IntEnum):\n    LOW = 0\n    HIGH = 2",
    "TABLE": "TABLE = {0: 3, 2: -7}",
    "Box": "@dataclass(frozen=True)\nclass Box:\n    low: int\n    high: int = LIMIT",
    "Cart": """\
@dataclass
class Cart:
    n: int
    items: list[int]
    def add(self, item):
        self.items.append(item)
        self.n += 1
        return self.n""",
    "helper": """\
def helper(a, b=LIMIT, *, c=-1):
    if a == 2:
        raise Refused(f"{a} and {b // c}")
    if a != -2:
        a -= c
        return a % b""",
    "push": "def push(xs, item):\n    xs.append(item)\n    return len(xs)",
    "same": "def same(xs):\n    return xs",
    "careful": """\
def careful(xs, n):
    try:
        return sum([6 // (x - n) for x in xs])
    except ZeroDivisionError:
        return -1""",
    "triangle": """\
# @kern:ensures result >= 0
def triangle(n: int) -> int:
    return n + triangle(n - 1) if n > 0 else 0""",
    "drain": """\
def drain(xs: list[int], n: int) -> int:
    if n <= 0:
        return 0
    return xs.pop() + drain(xs, n - 1)""",
}
_PARAMETERS = {
    "a": "int",
    "b": "int",
    "p": "bool",
    "o": "int | None",
    "w": "str",
    "xs": "list[int]",
    "ys": "list[int]",
    "ts": "tuple[int, ...]",
    "rows": "list[list[int]]",
    "d": "dict[int, int]",
    "names": "dict[str, int]",
    "s": "set[int]",
    "cart": "Cart",
    "other": "Cart",
    "rate": "float",
    "rates": "list[float]",
    "price": "Decimal",
    "prices": "list[Decimal]",
    "day": "date",
    "stay": "timedelta",
    "hue": "Hue",
    "hues": "list[Hue]",
    "rank": "Rank",
}
# What each variable of the function may start as. Those that refer to others come first.
_LOCALS = {
    "mine": ["Cart(0, [])", "cart", "Cart(1, zs)"],
    "both": ["(zs, us)", "([], zs)"],
    "us": ["[]", "zs", "ys", "[3]"],
    "zs": ["[]", "[1, 2]", "xs", "[a, b, 0]", "list(xs)"],
    "grid": ["[]", "[[1], []]"],
    "e": ["{}", "d", "{1: 2, a: 3}"],
    "seen": ["set()", "s", "{1, a}"],
    "v": ["''", "w", "'ab'"],
    "ratio": ["0.0", "rate", "1.5", "a"],
    "cost": ["Decimal(0)", "price", "Decimal('0.25')"],
    "due": ["date(2024, 2, 28)", "day"],
    "shade": ["Hue.RED", "hue"],
    "x": ["0", "a", "p", "1"],
    "i": ["0", "b"],
}
_ERRORS = [
    *("ZeroDivisionError", "IndexError", "KeyError", "ValueError", "TypeError", "Refused"),
    *("UnboundLocalError", "StopIteration", "AttributeError", "OverflowError", "ArithmeticError"),
]
_LEAVES = {
    "int": ["0", "a", "a", "b", "x", "x", "i", "p", "1", "2", "(-1)", "LIMIT", "len(<list>)"],
    "bool": ["p", "a < b", "x > 0", "i == 1", "True"],
    "maybe": ["None", "o", "o", "a"],
    "str": ["''", "w", "w", "v", "'a'", "'ab'"],
    "list": ["xs", "xs", "ys", "zs", "zs", "us"],
    "tuple": ["PAIR", "ts", "(a, x)", "()"],
    "dict": ["d", "e"],
    "set": ["s", "seen"],
    "cart": ["cart", "cart", "mine", "mine", "other"],
    "rows": ["grid", "grid", "rows"],
    "float": ["rate", "rate", "ratio", "0.5", "(-0.0)", "1e308", "math.inf"],
    "decimal": ["price", "price", "cost", "Decimal('1.50')", "Decimal(a)"],
    "date": ["day", "day", "due", "date.max"],
    "span": ["stay", "timedelta(a)", "timedelta(hours=-1)"],
    "hue": ["hue", "hue", "shade", "Hue.GREEN"],
    "rank": ["rank", "Rank.HIGH"],
    "whole": ["a", "a", "b", "2", "(-1)", "p"],
    "fact": ["p", "rate > 0", "price == 0", "hue is Hue.RED"],
    "each": ["k", "k", "k + a", "6 // k"],
    "test": ["k", "k > 0", "k != a"],
    "items": ["<list>", "<list>", "<tuple>", "range(2)", "range(a)", "<dict>", "<set>"],
}
_WORDS = {
    "name": ["x", "x", "i", "a", "b"],
    "small": ["0", "1", "-1", "2", "a", "b", "i"],
    "bound": ["", "", "1", "-1", "a", "b", "o", "-2", "5"],
    "step": ["-1", "2", "-2", "3"],
    "mask": ["0", "5", "6", "-4", "255", "True"],
    "compare": ["==", "<", "<=", ">", ">=", "!="],
    "operator": ["+", "-", "*", "/", "//", "%"],
    "rounding": ["None", "ROUND_HALF_UP", "ROUND_DOWN", "ROUND_FLOOR"],
    "held": ["zs", "zs", "us", "us", "xs", "ys"],
    "place": ["<held>", "<held>", "<held>", "<held>", "<cart>.items", "both[0]"],
    "error": _ERRORS,
    "caught": ["Exception", "<error>", "<error>", "LookupError", "(ArithmeticError, Refused, IndexError)"],
    "invariant": ["", "", "", "# @kern:invariant <kept>\n"],
    "kept": ["True", "len(<held>) >= 0", "x >= 0", "a == old(a)", "len(xs) >= len(old(xs))", "i <= 4"],
}
_EXPRESSIONS = {
    "int": [
        *("<int> + <int>", "<int> - <int>", "<int> * <small>", "<int> // <int>", "<int> % <small>", "-<int>"),
        *("~<int>", "<int> & <mask>", "<int> >> 1", "abs(<int>)", "min(<int>, <int>)", "int(<bool>)"),
        *("<int> and <int>", "<maybe> or <int>", "<int> if <bool> else <int>", "<maybe> + 1", "x := <int>"),
        *("<list>[<small>]", "<list>[<int>]", "<tuple>[<small>]", "<rows>[<small>][<small>]", "len(<rows>)"),
        *("<dict>[<int>]", "<dict>.get(<int>, <int>)", "<dict>.pop(<small>)", "TABLE[<small>]"),
        *("len(<dict>)", "<dict>.setdefault(<small>, <int>)", "names[<str>]", "len(<set>)", "len(<str>)"),
        *("ord(<str>)", "<place>.pop()", "<place>.pop(<small>)", "<list>.index(<int>)"),
        *("<list>.count(<int>)", "sum(<items>)", "max(<items>)", "sum(<each> for k in <items> if <test>)"),
        *("len(<tuple>)", "next(<each> for k in <items> if <test>)"),
        *("next((k for k in <items> if <test>), <int>)", "<cart>.n", "<cart>.add(<int>)", "Box(<int>).high"),
        *("Box(high=<int>, low=<int>).low", "push(<place>, <int>)", "helper(<int>) or 0"),
        *("helper(<int>, c=<int>, b=<int>) or 0", "careful(<list>, <small>)", "triangle(<small>)"),
        *("drain(<place>, <small>)", "(lambda k: <each>)(<int>)", "sum((<each> for k in <items>), <int>)"),
    ],
    "bool": [
        *("<int> <compare> <int>", "<int> <compare> <int> <compare> <int>", "not <int>", "not <list>"),
        *("<bool> and <bool>", "<bool> or <bool>", "<maybe> is None", "<maybe> == <maybe>", "bool(<dict>)"),
        *("<maybe> in <items>", "<int> not in <items>", "<str> in names", "<str> <compare> <str>"),
        *("<str> in <str>", "<list> <compare> <list>", "<tuple> == <tuple>", "<set> <= <set>"),
        *("<dict> == <dict>", "<list> is <list>", "<cart> is <cart>", "<cart> == <cart>", "<list> in <rows>"),
        *("all(<items>)", "all(<test> for k in <items>)", "any(<test> for k in <items> if <test>)"),
        "any(j < k for j in <items> for k in <items>)",
        *("all(any(k > j for k in <items>) for j in <items>)", "(<small>, <small>) in {(1, a), (b, 0)}"),
    ],
    "maybe": ["None if <bool> else <int>", "<dict>.get(<int>)", "helper(<int>, 3)", "o and <int>"],
    "str": [
        *("<str> + <str>", "<str>[<small>]", "<str>[<bound>:<bound>]", "<str>[::<step>]", "<str> * <small>"),
        *("<str> if <bool> else <str>", "<str> or <str>", "f'{w}-{v}'"),
        "''.join(c for c in <str> if c != 'a')",
    ],
    "list": [
        *("[]", "[<int>]", "[<int>, <int>]", "[*<items>, <int>]", "<list> + <list>", "<list> * <small>"),
        *("<list>[<bound>:<bound>]", "<list>[<bound>:<bound>:<step>]", "list(<items>)", "sorted(<items>)"),
        *("<list> if <bool> else <list>", "<list> or <list>", "same(<list>)", "<list>.copy()", "<place>"),
        *("[<each> for k in <items>]", "[<each> for k in <items> if <test>]", "<rows>[<small>]"),
        *("[j + k for j in PAIR if j > a for k in <items>]", "[j * k for j, k in zip(<items>, <items>)]"),
        *("[j - k for j, k in enumerate(<items>, <small>)]", "[j + k for j, k in <dict>.items()]"),
        *("list(map(lambda k: <each>, <items>))", "list(filter(None, <items>))", "[len(k) for k in <rows>]"),
    ],
    "tuple": [
        *("(<int>, <int>)", "tuple(<items>)", "<tuple> + <tuple>", "<tuple>[<bound>:<bound>]"),
        *("divmod(<int>, <int>)", "(<int>, *<items>)", "<tuple> if <bool> else <tuple>"),
    ],
    "dict": [
        *("{<int>: <int>, <int>: <int>}", "{k: <each> for k in <items>}", "dict(<dict>)"),
        *("{k % 2: k for k in <items> if <test>}", "<dict> if <bool> else <dict>"),
        "dict(zip(<items>, <items>))",
    ],
    "set": [
        *("{<int>, <int>}", "set(<items>)", "{<each> for k in <items>}", "<set> | <set>", "<set> & <set>"),
        *("<set> - <set>", "<set> if <bool> else <set>"),
    ],
    "cart": ["Cart(<int>, <list>)", "<cart> if <bool> else <cart>"],
    "rows": ["[<list>, <list>]", "[<list>] * <small>", "[[k] for k in <items>]", "<rows>[<bound>:<bound>]"],
    "float": [
        *("<float> <operator> <float>", "<float> <operator> <whole>", "<whole> <operator> <float>"),
        *(
            "<whole> / <whole>",
            "-<float>",
            "abs(<float>)",
            "float(<whole>)",
            "<float> ** 2",
            "rates[<small>]",
        ),
        *("max(<float>, <float>)", "min(<float>, <whole>)", "round(<float>, 1)", "math.sqrt(<float>)"),
        *("<float> if <fact> else <whole>", "<float> or <float>", "sum(rates)", "max(rates)"),
        *("[k * <float> for k in rates][0]", "<span>.total_seconds()"),
    ],
    "decimal": [
        *("<decimal> <operator> <decimal>", "<decimal> <operator> <whole>", "<whole> * <decimal>"),
        *("<whole> - <decimal>", "-<decimal>", "abs(<decimal>)", "round(<decimal>, 1)", "prices[<small>]"),
        *("<decimal>.quantize(Decimal('0.01'), <rounding>)", "<decimal>.to_integral_value(<rounding>)"),
        *("min(<decimal>, <decimal>)", "<decimal> if <fact> else <decimal>", "sum(prices, <decimal>)"),
    ],
    "date": [
        *("<date> + <span>", "<date> - <span>", "date(2023, <whole>, 29)", "<date>.replace(day=<whole>)"),
        *("max(<date>, <date>)", "<date> if <fact> else <date>", "date.fromordinal(<whole>)"),
    ],
    "span": [
        *("<date> - <date>", "<span> + <span>", "<span> * <whole>", "<span> // <whole>", "-<span>"),
        *("abs(<span>)", "timedelta(seconds=<whole>)"),
    ],
    "hue": [
        *("Hue(<whole>)", "Hue[<hue>.name]", "<hue> if <fact> else <hue>", "hues[<small>]"),
        *("list(Hue)[<whole>]", "{Hue.RED: <hue>, <hue>: Hue.BLUE}[<hue>]"),
    ],
    "rank": ["Rank(<whole>)", "max(<rank>, <rank>)", "<rank> or <rank>"],
    # The ints and the bools that come of the kinds above.
    "whole": [
        *("int(<float>)", "round(<float>)", "math.floor(<float>)", "int(<decimal>)", "round(<decimal>)"),
        *("math.ceil(<decimal>)", "<date>.day", "<date>.month", "<date>.weekday()", "<span>.days"),
        *("<span>.seconds", "<hue>.value", "<rank> + <whole>", "hues.count(<hue>)", "len(<hue>.name)"),
    ],
    "fact": [
        *("<float> <compare> <float>", "<float> <compare> <whole>", "not <float>", "math.isnan(<float>)"),
        *("<float> in rates", "[<float>] == [<float>]", "<decimal> <compare> <decimal>", "not <decimal>"),
        *("<whole> <compare> <decimal>", "<date> <compare> <date>", "<date> in {due: 1}", "not <span>"),
        *("<span> <compare> <span>", "<hue> is <hue>", "<hue> != <hue>", "<hue> in hues", "not <hue>"),
        *("<hue> == <whole>", "<rank> <compare> <whole>", "not <rank>", "all(k < <decimal> for k in prices)"),
    ],
    "each": [
        *("k + <int>", "<list>[k]", "<dict>[k]", "k if <test> else <int>", "careful(<list>, k)"),
        "helper(k) or 0",
    ],
    "test": ["<each> <compare> <int>", "k in <items>", "<test> and <test>", "k % 2"],
    "items": [
        *("<list>", "<list>", "<tuple>", "<set>", "<dict>", "<dict>.values()", "reversed(<list>)"),
        *("range(<small>, <small>)", "range(<small>, -2, <step>)"),
    ],
}
_STEPS = [
    *("pass", "<name> = <int>", "<name> = <name> = <int>", "<name> += <int>", "x = <bool>", "o = <maybe>"),
    *("<name>, <name> = <int>, <int>", "<name>, <name> = <items>", "<name>, *<held> = <items>", "del x"),
    *("*<held>, <name>, <name> = <items>", "<name>, <place>[<small>] = <int>, <int>", "v = <str>"),
    *("v += <str>", "<held> = <list>", "<held> = <list>", "<held> = <place>"),
    *("<held>, <held> = <place>, <place>", "<held> = []", "<place>.append(<int>)", "<place>.append(<int>)"),
    *("<place> += <list>", "<place>.extend(<items>)", "<place>[<small>] = <int>"),
    *("<place>[<small>] += <int>", "<place>[<bound>:<bound>] = <items>", "del <place>[<small>]"),
    *("del <place>[<bound>:<bound>]", "<place>.insert(<small>, <int>)", "<place>.remove(<int>)"),
    *("<place>.reverse()", "<place>.sort()", "<place>.clear()", "ts = <tuple>"),
    *("<place>.extend(<each> for k in <items> if <test>)", "both = <list>, <list>", "d[<int>] = <int>"),
    *("e[<small>] = <int>", "e[<small>] += <int>", "del e[<small>]", "e = <dict>", "e.update(<dict>)"),
    *("names[<str>] = <int>", "seen.add(<int>)", "s.discard(<int>)", "seen = <set>", "seen.remove(<int>)"),
    *("seen |= <set>", "<cart>.n += <int>", "<cart>.items = <list>", "mine = <cart>", "<cart>.add(<int>)"),
    *("<rows>.append(<list>)", "<rows>[<small>].append(<int>)", "grid = <rows>"),
    *(
        "ratio = <float>",
        "ratio += <float>",
        "rates.append(<float>)",
        "cost = <decimal>",
        "cost -= <decimal>",
    ),
    *("prices.append(<decimal>)", "due = <date>", "due += <span>", "shade = <hue>", "hues.append(<hue>)"),
    *("x = <whole>", "x = <fact>"),
]
_EXITS = [
    *("return <int>", "return <list>", "return", "raise <error>", "raise Refused(<int>)"),
    "assert <bool>, <int>",
]
_JUMPS = ["break", "continue", "if <bool>:\n    break", "if <bool>:\n    continue"]
_COMPOUNDS = [
    *("if <bool>:\n<block><else>", "if <int>:\n<block>\nelif <maybe>:\n<block><else>"),
    *("<invariant>for <name> in <items>:\n<body><else>", "<invariant>for i in range(a):\n<body>"),
    *("<invariant>for i, x in enumerate(<items>):\n<body><else>", "for <held> in (<list>, <list>):\n<body>"),
    *("for i, x in <dict>.items():\n<body>", "for v in <str>:\n<body>", "for us in <rows>:\n<body>"),
    "<invariant>while <bool> and b > 0:\n    b -= 1\n<body><else>",
    *("while <held>:\n    x = <held>.pop()\n<body>", "try:\n<block>\nexcept <caught>:\n<block><else>"),
    "try:\n<block>\nfinally:\n<block>",
    *("if <fact>:\n<block><else>", "for ratio in rates:\n<body>", "for cost in prices:\n<body>"),
    *("for shade in Hue:\n<body>", "match <hue>:\n    case Hue.RED | Hue.BLUE:\n        x = <whole>"),
    "try:\n<block>\nexcept <caught> as x:\n<block>\n    raise\nexcept <caught>:\n<block>\nfinally:\n<block>",
]
_MARKERS = [
    *("requires <promise>", "ensures <promise>", "ensures old(<promise>) == (<promise>)", "raises <error>"),
    *("ensures result[0] != <small>", "raises <error> if <promise>", "raises Exception"),
]
_PROMISES = [
    *("a >= 0", "a < b", "p", "len(xs) > 1", "all(k > 0 for k in xs)", "xs[0] < 2", "xs == ys", "1 in d"),
]


# A bug often needs several statements of one kind, so most programs keep to those that match a theme.
_THEMES = [
    "",
    r"^(<held>.* = (<place>|<list>|\[)|<place>.append|<cart>|mine|both|<rows>|grid)"
    r"|for .*(<held>|range)|^if ",
    r"^(<name> \+?= <int>|[xo] =|del x|<place>.append|return|raise|assert|try|if |break|cont)|for .*\n|while",
    r"\b(d|e|s|seen|names)\b|<dict>|^if |^try|for <name>",
    r"^(<name> = <int>|<held> = <list>|v = |ts = |return <|if <bool>)",
    r"<float>|rates|<whole>|<fact>|^try:\n<block>\nexcept <caught>:",
    r"<decimal>|prices|<whole>|<fact>|for i in range",
    r"<date>|<span>|<hue>|Hue|<whole>|<fact>",
]


class _Place(NamedTuple):
    blocks: int = 0  # How many more may nest.
    operations: int = 0  # Likewise.
    in_loop: bool = False
    theme: str = ""


@st.composite
def _filled(draw, template: str, place: _Place) -> str:
    return re.sub(r"<([a-z]+)>", lambda found: draw(_part(found[1], place)), template)


def _one_of(templates: list[str], place: _Place) -> st.SearchStrategy[str]:
    options = [_filled(each, place) if re.search("<[a-z]", each) else st.just(each) for each in templates]
    return st.sampled_from(options).flatmap(lambda each: each)


@cache
def _part(kind: str, place: _Place) -> st.SearchStrategy[str]:
    if kind in ("block", "body"):
        inner = _statement(place._replace(blocks=place.blocks - 1, in_loop=place.in_loop or kind == "body"))
        return st.lists(inner, min_size=1, max_size=3).map(lambda lines: indent("\n".join(lines), "    "))
    if kind == "else":
        return _one_of(["", "", "\nelse:\n<block>"], place._replace(blocks=1))
    if kind not in _EXPRESSIONS:
        return _one_of(_PROMISES if kind == "promise" else _WORDS[kind], _Place())
    leaf = _one_of(_LEAVES[kind], _Place())
    if not place.operations:
        return leaf
    return leaf | _one_of(_EXPRESSIONS[kind], _Place(operations=place.operations - 1)).map("({})".format)


@cache
def _statement(place: _Place) -> st.SearchStrategy[str]:
    def among(templates: list[str]) -> st.SearchStrategy[str]:
        return _one_of([each for each in templates if re.search(place.theme, each)], place)

    simple = among(_STEPS + _EXITS + _JUMPS * 2 * place.in_loop)
    return simple | among(_COMPOUNDS) if place.blocks else simple


def _mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<![\w.'])({name})\b(?!')", text) is not None


def around(body: str, markers: str = "# @kern:ensures True\n", catches: bool = True) -> str:
    """A module whose `f` runs the body, and returns its outcome with the arguments as they then are."""
    names = [name for name in _PARAMETERS if _mentions(body + markers, name)]
    signature, listed = ", ".join(f"{name}: {_PARAMETERS[name]}" for name in names), ", ".join(names)
    run = f"outcome = run({listed})"
    if catches:
        clauses = "".join(
            f"\nexcept {each}:\n    outcome = {each!r}" for each in [*_ERRORS, "AssertionError"]
        )
        run = f"try:\n    {run}{clauses}"
    functions = (
        f"def run({signature}):\n{indent(body, '    ')}\n"
        f"{markers}def f({signature}):\n{indent(run, '    ')}\n    return outcome, {listed}\n"
    )
    needed = "".join(f"{text}\n" for name, text in _DEFINITIONS.items() if _mentions(functions, name))
    return PRELUDE + needed + functions


_NUMBERS = st.sampled_from([0, 1, 2, 3, -1, -2])
_LISTS, _STRINGS = st.lists(_NUMBERS, max_size=3).map(repr), st.sampled_from(["", "a", "ab", "ba", "é-a"])
_FLOATS = st.sampled_from(["0", "-0.0", "1", "0.1", "2.5", "-1.5", "1e308", "inf", "-inf", "nan"]).map(
    "float({!r})".format
)
_DECIMALS = st.sampled_from(["0", "1", "0.005", "2.50", "-1.5", "3E+27"]).map("Decimal({!r})".format)
_HUES = st.sampled_from(["Hue.RED", "Hue.GREEN", "Hue.BLUE"])


def _list_of(items: st.SearchStrategy[str]) -> st.SearchStrategy[str]:
    return st.lists(items, max_size=3).map(lambda each: f"[{', '.join(each)}]")


# An argument may be one that comes before it.
_ARGUMENTS = {
    **dict.fromkeys("ab", _NUMBERS),
    "p": st.booleans(),
    "o": st.none() | _NUMBERS,
    "w": _STRINGS.map(repr),
    "xs": _LISTS,
    "ys": _LISTS | st.just("xs"),
    "ts": _LISTS.map("tuple({})".format),
    "rows": _list_of(_LISTS | st.just("xs")),
    "d": st.dictionaries(_NUMBERS, _NUMBERS, max_size=3),
    "names": st.dictionaries(_STRINGS, _NUMBERS, max_size=2),
    "s": _LISTS.map("set({})".format),
    "cart": st.builds("Cart({}, {})".format, _NUMBERS, _LISTS | st.just("xs")),
    "other": st.builds("Cart({}, {})".format, _NUMBERS, _LISTS) | st.just("cart"),
    "rate": _FLOATS,
    "rates": _list_of(_FLOATS),
    "price": _DECIMALS,
    "prices": _list_of(_DECIMALS),
    "day": st.sampled_from(["date(2024, 2, 29)", "date(2023, 12, 31)", "date.min", "date.max"]),
    "stay": st.builds("timedelta({}, {})".format, _NUMBERS, _NUMBERS),
    "hue": _HUES,
    "hues": _list_of(_HUES),
    "rank": st.sampled_from(["Rank.LOW", "Rank.HIGH"]),
}


@st.composite
def _calls(draw, source: str) -> str:
    own = source[source.rindex("def f(") :]
    given: list[str] = []
    for name in reversed(_PARAMETERS):
        if _mentions(own + " ".join(given), name):
            given.insert(0, f"{name} = {draw(_ARGUMENTS[name])}")
    return "; ".join(given)


@st.composite
def programs(draw, calls: int = 3) -> Program:
    theme = draw(st.sampled_from(_THEMES))
    place = _Place(blocks=2, operations=draw(st.integers(0, 2)), theme=theme)
    body = "\n".join(draw(st.lists(_statement(place), min_size=1, max_size=4)))
    end = draw(st.sampled_from(list(_LEAVES)[:-3]).flatmap(lambda kind: _part(kind, place)))
    starts = ""
    for name, options in _LOCALS.items():
        if _mentions(starts + body + " " + end, name):
            starts = f"{name} = {draw(st.sampled_from(options))}\n{starts}"
    shown = [name for name in _LOCALS | _PARAMETERS if _mentions(starts + body, name)]
    chosen = draw(st.lists(_one_of(_MARKERS, _Place()), min_size=1, max_size=2))
    markers = "".join(f"# @kern:{each}\n" for each in chosen)
    source = around(f"{starts}{body}\nreturn {', '.join([end, *shown])}", markers, draw(st.booleans()))
    return Program(source, draw(st.lists(_calls(source), min_size=calls, max_size=calls)))
