"""Random programs in the subset that kern translates. Each ends, whatever its arguments."""

from textwrap import indent
from typing import NamedTuple

# No `while` goes round more often than this, nor any `for`, given lists no longer.
ROUNDS = 3
SIGNATURE = "a: int, b: int, p: bool, o: int | None, xs: list[int], box: Box"
PRELUDE = """\
from dataclasses import dataclass
LIMIT = 2 * 3 - 1
PAIR = (4, -2)
TABLE = [3, 0, -7]

@dataclass(frozen=True)
class Box:
    low: int
    high: int = LIMIT

class Refused(Exception):
    pass

def helper(a, b=LIMIT, *, c=-1):
    if a == 2:
        raise Refused(f"{a} and {b // c}")
    if a != -2:
        a -= c
        return a % b
"""


class Scope(NamedTuple):
    loops: int = 0  # Around the statement, for the names of their counters.
    can_break: bool = False


class Programs:
    def __init__(self, chance):
        self._chance = chance

    def _fill(self, templates, **makers):
        """One template, with each `{kind}` made anew."""

        class Parts(dict):
            def __missing__(self, kind):
                return makers[kind]()

        return self._chance.choice(templates).format_map(Parts())

    def _expression(self, templates, depth):
        return self._fill(
            templates,
            n=lambda: self.number(depth - 1),
            t=lambda: self.truth(depth - 1),
            maybe=lambda: self._expression(_OPTIONALS, depth - 1),
            safe=lambda: self._chance.choice(["a", "b", "p", "1", "-2", "box.low"]),
            small=lambda: self._chance.choice(["a", "b", "p", "0", "1", "3"]),
            mask=lambda: self._chance.choice(["0", "5", "6", "-4", "~2", "255", "LIMIT", "True"]),
            compare=lambda: self._chance.choice(["<", "<=", ">", ">=", "==", "!="]),
        )

    def number(self, depth):
        return f"({self._expression(_NUMBERS, depth)})" if depth > 0 else self._chance.choice(_LEAVES)

    def truth(self, depth):
        return f"({self._expression(_TRUTHS, max(depth, 0))})" if depth >= 0 else "p"

    def block(self, depth, scope):
        count = self._chance.randint(1, 2)
        return indent("\n".join(self._statement(depth, scope) for _ in range(count)), "    ")

    def _statement(self, depth, scope):
        simple = _STEPS * 3 + _EXITS + (_JUMPS * 2 if scope.can_break else [])
        return self._fill(
            _COMPOUNDS if depth and self._chance.random() < 0.6 else simple,
            n=lambda: self.number(self._chance.randint(0, 2)),
            t=lambda: self.truth(1),
            maybe=lambda: self._expression(_OPTIONALS, 1),
            v=lambda: self._chance.choice("aabbxxi"),
            block=lambda: self.block(depth - 1, scope),
            body=lambda: self.block(depth - 1, Scope(scope.loops + 1, can_break=True)),
            otherwise=lambda: self._chance.choice(["", f"\nelse:\n{self.block(0, scope)}"]),
            items=lambda: self._expression(_SEQUENCES, 1),
            invariant=lambda: self._chance.choice(
                ["", f"# @kern:invariant {self._chance.choice(_INVARIANTS)}\n"]
            ),
            fuel=lambda: f"fuel{scope.loops}",
        )

    def function(self):
        start = self._chance.choice(
            ["x = i = 0", "x = p; i = 1", "x = i = b", "x = o; i = 0", "x = 1\n    if p: i = 2"]
        )
        body = f"    {start}\n{self.block(2, Scope())}\n{self.block(1, Scope())}"
        end = self._chance.choice([self.number(2), self.truth(1), "a + 10 * b + 100 * x + 1000 * i"])
        return f"{PRELUDE}\ndef f({SIGNATURE}):\n{body}\n    return {end}\n"

    def expression_function(self):
        result = f"{self.number(2)}, {self.truth(1)}"
        return f"{PRELUDE}\ndef f({SIGNATURE}):\n    x = i = b - a\n    return {result}\n"

    def arguments(self):
        """`box` is given as its fields."""

        def small():
            return self._chance.randint(-4, 4)

        return {
            "a": small(),
            "b": small(),
            "p": small() > 0,
            "o": self._chance.choice([None, 0, small()]),
            "xs": [small() for _ in range(self._chance.randint(0, ROUNDS))],
            "box": {"low": small(), "high": small()},
        }


_LEAVES = ["a", "a", "b", "b", "x", "x", "i", "p", "1", "2", "(-3)", "LIMIT", "box.low", "len(xs)", "True"]
_NUMBERS = [
    *("{n} + {n}", "{n} - {n}", "{n} * {n}", "{n} // {n}", "{n} % {n}", "{n} // -3", "{n} % -3", "{n} % 4"),
    *("-{n}", "+{n}", "~{n}", "{n} ** 2", "{n} ** 0", "({safe}) ** 5", "divmod({n}, {n})[{n} % 2]"),
    *("{n} & {mask}", "{mask} | {n}", "{n} ^ {mask}", "{n} << {small} % 5", "{n} >> ({small} % 7 - 1)"),
    *(
        "({safe}) & ~(1 << {small} % 5)",
        "((3 << {small} % 3) - 1) ^ ({safe})",
        "({safe}) | (6 if {t} else -3)",
    ),
    *("abs({n})", "min({n}, {n})", "max({n}, {n}, {n})", "int({t})", "{t} + {t}"),
    *("{n} and {n}", "{n} or {n} or {n}", "{maybe} or {n}", "{n} if {t} else {n}", "{maybe}"),
    *("xs[{n}]", "PAIR[{small}]", "TABLE[{small}]", "({n}, {n})[-1]", "len(PAIR)"),
    *("(xs if {t} else [1, +b])[-1]", "Box({n}).high", "Box(high={n}, low={n}).low"),
    *("helper({n})", "helper({n}, c={n}, b={n})"),
]
_OPTIONALS = ["o", "(None if {t} else {n})", "helper({n}, 3)", "(o and {n})"]
_TRUTHS = [
    *("{n} {compare} {n}", "{n} {compare} {n}", "{n} {compare} {n} {compare} {n}", "not {n}", "bool({n})"),
    *("{t} and {t}", "{t} or {t}", "{t} & {t}", "{t} | {t}", "{t} ^ {t}", "{t} is {t}", "{t} == {n}"),
    *("{maybe} is None", "{maybe} is not None", "{maybe} == {maybe}", "not xs", "bool(xs and {n})"),
    *("({n}, {n}) == PAIR", "box != Box({n}, box.high)", "box == (box.low, box.high)"),
    *("{maybe} in xs", "{n} not in PAIR", "{n} in [1, None, {n}]", "{n} in TABLE"),
    *("{maybe} in range({safe}, {safe})", "{n} in range({safe}, -5, -2)", "all(xs)", "any(xs)"),
    *("all(k {compare} {safe} for k in xs)", "any([a > {safe} for a in range(a % 5) if a % 2])"),
    "all(xs[j] <= xs[k] for k in range(len(xs)) for j in range(k))",
    "any(all(j + k {compare} {safe} for j in PAIR) for _, k in enumerate(xs))",
]
_SEQUENCES = [
    *("xs", "PAIR", "range(2)", "range(0)", "range({n} % 4)", "range(a, a + {n} % 4)"),
    *("range({n} % 6, 0, -2)", "range(-1, {n} % 7, 3)"),
]
_STEPS = [
    *("{v} = {n}", "{v} = {v} = {n}", "{v}: int = {n}", "{v} += {n}", "{v} -= {n}", "{v} %= {n}"),
    *(
        "{v}, {v} = {n}, {n}",
        "{v}, [{v}, {v}] = {n}, divmod({n}, 3)",
        "x = {t}",
        "o = {maybe}",
        "x = {maybe}",
    ),
    *("box = Box({n}, box.low)", "{n}", "pass"),
]
_EXITS = ["return {n}", "return {t}", "return", "raise Refused", "raise Refused({n})", "assert {t}, {n}"]
_JUMPS = ["break", "continue", "if {t}:\n    break", "if {t}:\n    continue"]
# Likely to hold at first, so that what matters is whether a round keeps them.
_INVARIANTS = ["-4 <= a <= 4", "-4 <= b <= 4", "x is not None and abs(x) <= 4", "abs(i) <= 4"]
_COMPOUNDS = [
    *("if {t}:\n{block}{otherwise}", "if {n}:\n{block}\nelif {maybe}:\n{block}{otherwise}"),
    *(
        "{invariant}for {v} in {items}:\n{body}{otherwise}",
        "{invariant}for i, {v} in enumerate(xs):\n{body}{otherwise}",
    ),
    "{fuel} = 3\n{invariant}while {fuel} > 0 and {t}:\n    {fuel} -= 1\n{body}{otherwise}",
]
