"""Edits that only the solver can settle, with both versions in one program."""

import pytest

from evidence.soundness import sameness
from kern.checking.sameness import SamenessChecker
from kern.checking.versions import Followed, Link, Route
from kern.python.sameness import likeness, operations
from tests.support.sameness import asked, by_any_route, cases, is_proved

SAME = """
def f(a: int, b: int«¦, c: int = 2»): return «a + a + b¦b + c * a»

# @kern:requires b > 0
def f(a: int, b: int): return «a % b >= 0¦True»

# @kern:invariant self.n >= 0
class C:
    def __init__(self, n: int): self.n = n
    def f(self): self.n = «abs(self.n) + 1¦1 + self.n»

class C:
    def __init__(self, n: int): self.n = «n + n¦2 * n»
#= C.__init__

def f(xs: list[int], ys: list[int]):
    xs.append(«len(ys) + 0¦len(ys)»)
    t = [1]
    return ys, t, t

def f(d: dict[int, int], s: set[int], k: int):
    d[k] = «0 + k¦k»
    s.add(k)

def f(a: int, b: int): return «{a, b}¦{b, a}»

def f(t: tuple[int, list[int]]): return «t[0] + 0¦t[0]», t[1], [1], [2]

def f(a: float, b: float): return «a if a != a else -(-a)¦a»

def f(a: int, other): return «other if a > 0 else None¦None if a < 1 else other», int

def f(a: str, n: int):
    print(a, «n + n¦2 * n», sep='-')
    «print('a'); print('b')¦print('a', end='\\nb\\n')»

from decimal import Decimal
def f(a: Decimal, b: Decimal): return «a + b¦b + a», Decimal(«0¦'0'»), «a * 2¦Decimal(2) * a»

from decimal import Decimal
def f(a: Decimal): return «round(a, 2)¦a.quantize(Decimal('0.01'))»

import lib
def f(a: lib.Box, hue: lib.Hue):
    a.items.append(a.first)
    return hue if «a.n > 0¦a.n >= 1» else lib.Hue.RED
#: lib.py
from dataclasses import dataclass
from enum import Enum
class Hue(Enum):
    RED = 1
    BLUE = 2
@dataclass
class Item:
    n: int
@dataclass
class Box:
    n: int
    first: Item
    items: list[Item]

class Error(Exception):
    def __init__(self, n): self.n = n
class C:
    @classmethod
    def f(cls, a: int):
        if «a > 0¦a >= 1»: raise Error(a)
        return cls

def f(n: int):
    t = 0
    «for i in range(n): t += i¦i = 0»
    «¦while i < n: t, i = i + t, i + 1»
    return t

def f(n: int, xs: list[int]):
    while n > 0:
        for k in range(n): xs.append(«k + k¦2 * k»)
        n -= 1

def f(n: int): return None if n <= 0 else f(«n - 1¦-1 + n»)

def «f¦g»(n: int):
    if n < 0: raise ValueError
    return 1 if n == 0 else «n * f(n - 1)¦g(-1 + n) * n»
#= f g

def h(n): return n + 1
def g(n): return 0 if n <= 0 else h(g(«n - 1¦-1 + n»))
def f(n: int): return g(n)

# @kern:requires a > 0
def g(a: int): return a
def f(a: int): return g(«a + a¦2 * a»)

def g(n):
    i = «0¦1»
    while «i < n¦i <= n»:
        print('a')
        i += 1
def f(n: int): g(n)

def f(n: int):
    s, seen = '', set()
    for i in range(n):
        s += 'a'
        seen.add(«i + i¦2 * i»)
    return s, seen, len(seen)

def f(a: float): return «float('nan')¦a» if a != a else 0.0

def f(a: int, b: int | None): return «a¦a + 0», b is None, b == True

def f(xs: list[int]): «print(xs.pop(), 'b')¦t = xs.pop(); print(t, end=' b\\n')»

from decimal import Decimal
# @kern:requires a + 1 > 0
def f(a: Decimal, b: Decimal): return «a < b¦b > a»

def f(n: int):
    if n <= 0: raise ValueError
    f(n - 1)
    return «1¦2»

def f(n: int, a: float):
    if n <= 0: return ''
    t = f(n - 1, a)
    return t if «len(t) >= 0¦True» else 'b'
"""

DIFFERENT = """
def f(a: int): return «a¦a if a != 12345 else 0»

def f(a: int): return «a > 0¦1 if a > 0 else 0»

def f(a: int): return «1 // a¦1 // a if a else 0»

def f(a: int): return «[][a]¦{}[a]»

def f(a: int): «return ValueError¦raise ValueError»

def f(a: int): return «ValueError('a')¦ValueError('b')»

def f(a: int): return lambda: «1¦2»

def f(a: int): return «(a, 1)¦(a,)»

def f(a: float): return «a¦a + 0.0»

def f(a: float): return «not a < 0¦a >= 0»

def f(a: str): return «a + 'b'¦'b' + a»

def f(a, b): return «a¦b»

def f(a: list[object]): a.reverse«()¦(); a.reverse(); a.append(None); a.pop()»

def check(a): return isinstance(a, bool)
def f(a: int): return «False¦check(a)»

def f(a: float): return «True¦isinstance(a, float)»

«¦# @kern:requires a > 0»
def f(a: int): return «abs(a)¦a»

# @kern:requires a > 0
def g(a: int): return «abs(a)¦a»
def f(a: int): return g(a)

class C:
    «¦»def __init__(self, n: int): self.n = n
    def f(self): return «abs(self.n)¦self.n»

def f(xs: list[int]): return xs«¦[:]»

def f(xs: list[int], ys: list[int]): return «xs¦ys» if xs == ys else None

def f(xs: list[int], ys: list[int]): «xs.append(1); n = len(ys)¦n = len(ys); xs.append(1)»; return n

def f(xs: list[int]): «xs.append(1); return 1 // len(xs[1:])¦t = 1 // len(xs); xs.append(1); return t»

def f(): t = []; return t, «t¦[]»

def f(): return «[[0]] * 2¦[[0], [0]]»

def f(): return «{1: 0, 2: 0}¦{2: 0, 1: 0}»

def f(): return «{1}¦{True}»

def f(p: bool): return {«1 if p else True¦True if p else 1»}

def f(xs: list[int], n: int):
    t = «xs¦xs[:]»
    for _ in range(n): t = t + [1]
    return t

from dataclasses import dataclass, replace
@dataclass
class K:
    n: int
def f(xs: list[K], k: K): xs.append(«k¦replace(k)»)

def f(a: int): «print(a)¦pass»

def f(): print('a', 'b'«¦, sep=''»)

def f(a: int): «print(1); 1 // a¦1 // a; print(1)»

from decimal import Decimal
def f(a: Decimal): return «a * 2¦a * Decimal('2.0')»

from decimal import Decimal
def f(): return Decimal(«'0'¦'-0'»)

from decimal import Decimal
def f(a: Decimal, b: Decimal): return «max(a, b)¦max(b, a)»

from decimal import Decimal
def f(a: Decimal): return «a¦Decimal(0)» if a == 0 else None

class Error(Exception):
    def __init__(self, n): self.n = n
def f(a: int): raise Error(«a¦-a»)

from enum import Enum
class Hue(Enum):
    RED = «1¦2»
def f(): return Hue.RED

from typing import NamedTuple
class K(NamedTuple):
    «a: int; b: int¦b: int; a: int»
def f(): return K(a=1, b=2)

def f(n: int):
    «¦while n != 0: n -= 1»
    return 0

def f(n: int):
    while «n > 0¦n != 0»: n -= 1
    return 0

def f(n: int):
    t = 0
    for i in range(n): t += «i¦(i if i != 50 else 0)»
    return t

def f(n: int):
    t = «0¦1»
    for i in range(n): t += i
    return t

def f(n: int):
    t = «True¦False»
    for i in range(n): t = not t
    return t

def f(n: int):
    for i in range(«n¦n + 1»): print(1)

def f(n: int): return 0 if n <= 0 else f(n - 1)«¦ + (n == 40)»

def f(n: int): return 0 if n <= 0 else 0 * f(n «-¦+» 1)

# @kern:requires n > 100
def f(n: int): return «1¦2» if n <= 0 else f(n - 1)

def f(a: float): return «0¦0 * len([a ** 0.5])»

# @kern:requires n > 100
def f(n: int, a: float): return «0 * len([a ** 0.5])¦0» if n <= 0 else f(n - 1, a)

def f(a: int): return «type(a) is int¦True»

def f(a: int, b: None): return «b != a is True¦False»

def f(a: int):
    match a:
        case bool(): return «1¦2»

def f(a: int):
    match a:
        case True: return «3¦4»

def f(k: int): return {k: «1¦2»}

def f(p: bool): return {1 if «¦not »p else True}

from decimal import Decimal
def f(a: Decimal): return «a.quantize(Decimal(1))¦Decimal(0)» if Decimal('-0.1') < a < 0 else None

def f(n: int):
    if n < 0: raise ValueError
    if n == 5: return 0
    try: return f(n - 1)
    except ValueError: return «1¦2»
"""

OUT_OF_REACH = {
    "def f(a: int): raise StopIteration(«1¦2»)": "`StopIteration`, whose arguments matter",
    "def f(a: int): raise SystemExit(«1¦2»)": "`SystemExit`, whose arguments matter",
    "def f(*a: int): return «1¦2»": "*args or **kwargs",
    "def f(a: int, s: str | None): print(«1¦2», sep=s)": "`print(1, sep=s)`",
    "def f(a: int): return [«1¦2» for _ in range(a) if print()]": "changes an object from inside",
    "# @kern:requires False\ndef f(): return «1¦2»": "no arguments meet",
    "class K: «a: int¦b: int»\ndef f(k: K): return «1¦2»": "the class `K` has changed",
    "class K:\n «pass¦def __init__(self): pass»\ndef f(k: K): return «1¦2»": "is built in another way",
    "class K:\n def __init__(self): self.a = «1¦2»\ndef f(k: K): return «k.a¦+k.a»": "the old `K.__init__`",
    "import decimal\ndecimal.getcontext().prec = «5¦6»\ndef f(): return 1": "does to a library has changed",
    "def f(n: int): return «0¦f(n)»": "do not recurse in the same way",
    "def f(n: int): return f(n - «1¦2») if n else []": "gives or raises an object",
    "def f(n: int): return (f(n - «1¦2»),) if n else 0": "keep changing type",
    "def f(n: int): print(«1¦2»); return f(n - 1) if n else 0": "a recursion that prints",
    "def f(n: int):\n for _ in range(n): f(«0¦1»)": "both a loop and a recursion",
    "def g(*n): return g(«1¦2»)\ndef f(): return g(0)": "a recursion of this kind",
    "class C:\n    def f(self): return self.f()«¦ + 0»": "a recursion of this kind",
    "def g(n): return g(n)\n# @kern:requires g(0)\ndef f(): return «1¦2»": "a recursion of this kind",
    "from dataclasses import dataclass\n@dataclass\nclass K:\n a: int\n"
    " def __post_init__(self): self.a = «1¦2»\ndef f(k: K): return «k.a¦+k.a»": "the old `K.__post_init__`",
    "class K:\n def __init__(self, n: int): self.a = «n is None¦False»\n"
    "def f(k: K): return «1¦2»": "the old `K.__init__`",
    "def f(n: int): «¦print(1); »return f(n - 1) if n else 0": "a recursion that prints",
    "def f(xs: list[list[int]]): xs[0].append(«1¦2»); return xs[1][0]": "may be an item of a container",
    "def f(n: int): return f(n - «1¦2») if n else (1, [])": "gives or raises an object",
    "def f(n: int, a): return f(n - «1¦2», a) if n else 0": "do not recurse in the same way",
    "def f(xs: list[int], n: int):\n t = xs\n for _ in range(n): t = [1]\n"
    " t.append(«1¦2»)\n return len(xs)": "line 5",
}


@pytest.mark.parametrize("text", **cases(SAME))
def test_the_same(text):
    evidence = by_any_route(text).evidence
    assert evidence.message.startswith("it is the same on every allowed call"), evidence.message


@pytest.mark.parametrize("text", **cases(DIFFERENT))
def test_not_the_same(monkeypatch, text):
    monkeypatch.setattr("kern.proving.sameness._UNROLLINGS", ())
    message = by_any_route(text).evidence.message
    assert message.startswith(("the solver could not show", "the versions do not have")), message


@pytest.mark.parametrize(("text", "why"), OUT_OF_REACH.items())
def test_out_of_reach(text, why):
    found = SamenessChecker(asked(text)).follow(0, Route(is_joint=True))
    assert not isinstance(found, Followed)
    assert why in found.reason


def test_too_many_steps_are_refused(monkeypatch):
    monkeypatch.setattr("kern.python.sameness.joint.MOST_STEPS", 2)
    assert (
        "too many steps is not supported" in by_any_route("def f(a: int): return a + «1¦2»").evidence.message
    )


def test_printing_while_a_module_is_imported_is_no_output_of_the_call():
    assert is_proved(by_any_route("X = print(«1¦2»)\ndef f(): return X").evidence)


def test_a_proof_about_printing_says_what_it_assumes():
    evidence = by_any_route("def f(a: int): print(«a + a¦2 * a»)").evidence
    assert "printing succeeds, and changes nothing that the code reads" in evidence.details["assumptions"]


def test_a_proof_that_rests_on_given_types_names_them():
    text, types = "def f(a, b: int): return «a + b¦b + a»", {"a": "int"}
    assert not is_proved(by_any_route(text).evidence)
    evidence = by_any_route(text, types).evidence
    assert (evidence.details["types"], evidence.message.split(";")[0]) == (
        types,
        "it is the same for `a: int`",
    )
    assert "types" not in by_any_route("def f(a, b: int): return a, «b + b¦2 * b»", types).evidence.details


def test_the_types_of_one_route_do_not_stay_for_the_next():
    checker = SamenessChecker(asked("def f(a): return «a + 1¦1 + a»"))
    assert isinstance(checker.follow(0, Route(is_joint=True, types=(("a", "int"),))), Followed)
    assert not isinstance(checker.follow(0, Route(is_joint=True)), Followed)


def test_a_link_may_join_a_number_and_a_list():
    text = "def f(n: int):\n    t = «0¦[]»\n    for _ in range(n): t = t + «1¦[1]»"
    assert isinstance(SamenessChecker(asked(text)).follow(0, Route(True, (Link(0, "t", "t"),))), Followed)


@pytest.mark.parametrize("edit", ["«a + 0¦0 + a»", "«a¦+a»"])
def test_a_decimal_whose_form_is_not_known_is_like_no_other(monkeypatch, edit):
    monkeypatch.setattr("kern.python.sameness.observing._has_forms", lambda _: False)
    message = by_any_route(f"from decimal import Decimal\ndef f(a: Decimal): return {edit}").evidence.message
    assert message.startswith("the solver could not show")


def test_a_model_gives_arguments_to_try():
    [arguments] = by_any_route(
        "def f(d: dict[int, int], k: int): return «k == 7 and k in d¦False»"
    ).candidates
    assert (arguments["k"], 7 in eval(arguments["d"])) == ("7", True)


def test_unrolling_gives_arguments_of_a_real_run():
    text = "def f(n: int):\n    t = 0\n    for i in range(n): t += «i¦i + (i == 2)»\n    return t"
    assert by_any_route(text).candidates[0] == {"n": "3"}


@pytest.mark.slow
def test_no_edit_of_a_generated_program_is_proved_where_cpython_shows_a_difference():
    tally = sameness.campaign("tests", 6, 0.15)
    assert not tally.findings, f"{tally.findings[0].cause}\n{tally.findings[0].content.decode()}"
    assert tally.counts[sameness.DIFFERS, "edits"] > 3
    assert tally.counts[sameness.SAME, sameness.PROVED] > 3


@pytest.mark.parametrize(
    ("owner", "name", "stand_in", "edit", "call"),
    [
        (likeness.Sameness, "_atoms", lambda self, *_: self._f.true, "a«¦[:]»", "a = []"),
        (operations, "_are", lambda *_: True, "«not a[0] < 1¦a[0] >= 1»", "a = [float('nan')]"),
    ],
)
def test_the_campaign_notices_a_wrong_proof(monkeypatch, owner, name, stand_in, edit, call):
    monkeypatch.setattr(owner, name, stand_in)
    old, new = asked(f"def run(a: list[float]): return {edit}").bundled.values()
    assert sameness.tried(old, new, [call], 600).findings[0].cause.startswith("proved the same")
