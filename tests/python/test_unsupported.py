"""What the translator refuses. Most of it would be proved wrongly if it were read in the obvious way."""

import pytest

from kern.python.contracted import contracted
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.lower import claims
from kern.python.modules import Module

MARKER = "# @kern:ensures result != 0\n"
DATACLASS = "from dataclasses import InitVar, dataclass, field\n@dataclass\nclass C:\n"


def refusal(source, path=None):
    module = Module(source.encode(), path)
    with pytest.raises(Unsupported) as caught:
        Translation(module, contracted(module)[-1].node)
    return caught.value


@pytest.mark.parametrize(
    ("statement", "construct"),
    [
        ("return n is 1", "n is 1"),
        ("return b'text'", "b'text'"),
        ("return xs[::n]", "step is not a constant"),
        ("return max(*xs, 1)", "*xs"),
        ("return missing", "does not define"),
        ("return all(i for i in xs for j in xs for i in range(i))", "two loops over one name"),
        ("return all(i async for i in xs)", "asynchronous generator"),
        ("return [i for j in xs for i in xs]", "a loop inside one of unknown length"),
        ("return [xs.pop() for _ in range(n)]", "from inside a condition or a comprehension"),
        ("return [(m := i) for i in xs]", "m := i"),
        ("return (i for i in xs)", "for i in xs"),
        ("return enumerate(xs)", "enumerate"),
        ("return any(j for j in (1 // i for i in xs))", "for i in xs"),
        ("return (n, n).count", "(n, n).count"),
        ("return sorted([n, None])", "no order"),
        ("return {n: 1, 'a': 2}", "keys of several types"),
        ("return {1.5: n}", "a key of this type"),
        ("return f'{xs}'", "formats a container"),
        *(
            (f"return '{each}'.format(n)", "such a template")
            for each in ("{", "{1}", "{}{0}", "{0.real}", "{:{}}", "{!x}")
        ),
        ("return str(n).format()", "not a constant"),
        ("return (lambda a=n: a)()", "an inner function with a default"),
        ("return (lambda a: lambda: a)(1)()", "a function that has returned"),
        ("for i in xs: xs.append(i)", "what it is going through"),
        ("for i, _ in enumerate(xs): xs[i] = 0", "what it is going through"),
        ("rows = [xs]; xs.append(n)", "an item of a container"),
        ("rows = [[0]] * 3; rows[0][0] = n", "an item of a container"),
        ("rows = [xs]; rows[0] is xs", "an item of a container"),
        ("(n,).append(1)", "append"),
        ("abs = n; return abs(n)", "abs(n)"),
        ("import os", "import os"),
        ("print(n, file=xs)", "file=xs"),
        ("return n; yield", "yield"),
        ("return n; global g", "global g"),
        ("with n: pass", "with n"),
        ("raise", "raise"),
        ("raise n", "may be no exception"),
        ("raise SyntaxError('bad', n)", "looks at its arguments"),
        ("raise UnicodeDecodeError('bad')", "looks at its arguments"),
        ("raise ValueError(f'{n:q}')", "n:q"),
        ("raise ValueError('%d %d' % n)", "%d %d"),
        ("raise ValueError('%c' % n)", "%c"),
    ],
)
def test_a_statement_is_refused_with_its_line(statement, construct):
    problem = refusal(f"{MARKER}def f(n: int, xs: list[int]):\n    pass\n    {statement}\n")
    assert construct in str(problem)
    assert problem.line == 4


@pytest.mark.parametrize(
    ("heading", "construct"),
    [
        ("def f(n)", "has no type"),
        ("def f(n: bytes)", "the type `bytes`"),
        ("def f(n: list)", "the type `list`"),
        ("def f(n: int = object())", "may not be of the annotated type"),
        ("def f(n: 'not a type')", "not a type"),
        ("def f(n: '\\0')", "x00"),
        ("def f(n: type([])[int])", "type([])"),
        ("def f(*n: int)", "*args"),
        ("def f(result: int)", "named `result`"),
        ("async def f(n: int)", "asynchronous"),
        ("@staticmethod\ndef f(n: int)", "the decorator"),
    ],
)
def test_a_heading_is_refused(heading, construct):
    assert construct in str(refusal(f"{MARKER}{heading}: return not n\n"))


@pytest.mark.parametrize(
    ("before", "used", "reason"),
    [
        ("K = 1\nK = 0", "K", "rebound"),
        ("K = 1\ndel K", "K", "rebound"),
        ("K = 1\nfor K in (): pass", "K", "rebound"),
        ("K = 1\n[K := 0 for _ in 'x']", "K", "rebound"),
        ("K = 1\ndef g():\n    global K", "K", "rebound"),
        ("def g():\n    global abs", "abs(1)", "rebound"),
        ("K = 1\nmatch {}:\n    case {**K}: pass", "K", "rebound"),
        ("def f(): pass", "1", "rebound"),
        ("import os\nos = 1", "os", "rebound"),
        ("import math\nimport os, cmath as math", "math.pi", "rebound"),
        ("K = 1\ndef g(a=(K := 0)): pass", "K", "rebound"),
        ("if 1: K = 1", "K", "no plain statement"),
        ("J = (K := 0) + 1", "K", "no plain statement"),
        ("K = 1\nglobals()['K'] = 0", "K", "globals"),
        ("K = 1\nlocals()['K'] = 0", "K", "locals"),
        ("K = 1\nvars()['K'] = 0", "K", "vars()"),
        ("K = 1\nexec('K = 0')", "K", "exec"),
        ("K = 1\nfrom sys import argv, modules", "K", "sys.modules"),
        ("K = 1\nfrom sys import modules", "K", "sys.modules"),
        ("K = 1\nimport sys\nsys.modules['me']", "K", "sys.modules"),
        ("def g(): return 1\ng.__dict__.clear()", "g()", "rebound"),
        ("def g(): return 1", "g.__call__()", "g.__call__"),
        ("K = 1\nimport me\nme.K = 0", "K", "rebound"),
        ("K = 1\nimport me\nsetattr(me, 'K', 0)", "K", "rebound"),
        ("from os import *", "abs(1)", "import *"),
        ("import builtins", "abs(1)", "builtins"),
        ("from math import fsum", "fsum([1])", "fsum"),
        ("from nowhere import K", "K", "`K`"),
        ("def g(a=1): return a\ng.__defaults__ = (0,)", "g()", "__defaults__"),
        ("K = K + 1", "K", "before it defines"),
        ("K = abs(0)\ndef abs(n): return 1", "K", "before it defines"),
        ("def g(): return abs(0)\nK = g()\ndef abs(n): return 1", "K", "before it defines"),
        ("def g(a=abs(0)): return a\ndef abs(n): return 1", "g()", "before it defines"),
        ("T = [1]\nT.clear()", "T[0]", "can be changed"),
        ("T = [1]\nT[0] = 0", "T[0]", "can be changed"),
        ("T = [1]\nU = T", "T[0]", "can be changed"),
        ("T = [1]\nclass C: T *= 0", "T[0]", "can be changed"),
        ("T = [1]\ndef g(len): len(T)", "T[0]", "can be changed"),
        *(
            (f"T = [1]\n{binding}\nlen(T)", "T[0]", "can be changed")
            for binding in (
                "def len(a): pass",
                "from os import sep as len",
                "len = 1",
                "match 1:\n case {**len}: 0",
            )
        ),
        ("T = [1]\nmax(T, []).clear()", "T[0]", "can be changed"),
        ("T = ([1],)", "T[0][0]", "can be changed"),
        ("def g(a=[1]): return a[0]", "g()", "can be changed"),
        ("def g(a): return a", "g()", "gives no `a`"),
        ("def g(a): return a", "g(1, 2)", "g(1, 2)"),
        ("def g(**a): return 1", "g()", "g()"),
        ("def g(a, /): return a", "g(a=1)", "g(a=1)"),
        ("def g(a=g()): return a", "g()", "before it defines it"),
        ("def g(n):\n    while n: pass", "all(g(i) for i in range(99))", "a loop in a function"),
        ("class E(Exception):\n    def __init__(self): pass\ndef g(): raise E(1)", "g()", "does not fit"),
        ("class C:\n    x: int", "C(1).x", "C(1)"),
        (DATACLASS + "    x: int\nK = C(1)", "K.x", "can be changed"),
        (DATACLASS + "    x: int\nC.__eq__ = None", "C(1) == C(1)", "rebound"),
        (DATACLASS + "    x: int\n    def __getattribute__(self, _): pass", "C(1).x", "__getattribute__"),
        (DATACLASS + "    x: InitVar[int]", "C(1).x", "InitVar"),
        (DATACLASS + "    x: int = field(compare=False)", "C(1) != C(2)", "the default"),
        (DATACLASS + "    x: int = property(abs)", "C(1).x", "property"),
        (DATACLASS + "    x: int = -property(abs)", "C(1).x", "property"),
        (DATACLASS + "    x: int = lambda: 0", "C(1).x", "the default"),
        (DATACLASS + "    x: int = abs", "C(1).x", "the default"),
        (DATACLASS + "    x: int\n    def x(self): pass", "C(1).x", "a field and another member"),
        (DATACLASS + "    x: int", "C(1)[0]", "on a value of this type"),
        (DATACLASS.replace("@dataclass", "@dataclass(frozen=0)") + "    x: int\nK = C(1)", "K.x", "frozen=0"),
        (DATACLASS + "    x: int = 1\n    y: int", "C(1).y", "follows one with a default"),
        ("x = 1\n" + DATACLASS + "    x: int = 0\n    y: int = x", "C().y", "a name that its class binds"),
        (DATACLASS + "    def __repr__(self): pass\ndef g(): raise ValueError(f'{C()}')", "g()", "own code"),
        ("T = {1: [1]}", "T[1][0]", "can be changed"),
        ("T = {1: 1}\nT.pop(1)", "T[1]", "can be changed"),
        ("from enum import Enum\nclass E(Enum):\n    A = 1\n    B = 1", "E.A is E.B", "not distinct"),
        ("class A: pass\nclass B: pass\nclass C(A, B): pass", "C()", "such bases"),
        ("class C(metaclass=type): pass", "C()", "such bases"),
    ],
)
def test_a_name_whose_meaning_is_not_sure_is_refused(before, used, reason):
    assert reason in str(refusal(f"{before}\n{MARKER}def f(): return {used}\n"))


def test_a_loop_whose_types_do_not_settle_is_refused():
    loop = "a = ()\n    while n: a = (a, n)"
    assert "keep changing type" in str(refusal(f"{MARKER}def f(n: int):\n    {loop}\n"))


def test_calls_may_not_unfold_without_end(monkeypatch):
    monkeypatch.setattr(claims, "_MOST_STEPS_IN_PLACE", 100)
    monkeypatch.setattr(claims, "MOST_STEPS", 1000)
    chain = "".join(f"def g{n + 1}(n): return g{n}(g{n}(n))\n" for n in range(12))
    source = f"def g0(n): return 1 // n\n{chain}{MARKER}def f(n: int): return g12(n)\n"
    assert "more than 1,000 steps" in str(refusal(source))


def test_every_obstacle_is_listed_once():
    body = ["a = open(n)", "b = a + 1", "if b: del n.x", "with a: id(n)", "open(n)"]
    problem = refusal(f"{MARKER}def f(n: int):\n" + "".join(f"    {line}\n" for line in body))
    assert [(each.line, str(each)) for each in (problem, *problem.others)] == [
        (3, "`open`"),
        (5, "`del n.x`"),
        (6, "`with a:`"),
        (6, "`id`"),
    ]


def test_a_nested_function_is_refused():
    assert "a nested" in str(refusal(f"def g():\n    {MARKER}    def f(n: int): return 1\n"))


@pytest.mark.parametrize(
    ("imports", "used", "reason"),
    [
        ("from .rates import g\nfrom . import rates\nrates.K = 0", "g()", "rebound"),
        ("from .rates import T, first\nT.clear()", "first()", "can be changed"),
        ("from .rates import missing", "missing", "was not found"),
        ("from .broken import K", "K", "broken.py, which cannot be read"),
        ("from . import broken", "broken", "cannot be read"),
        ("from " + "." * 99 + " import K", "K", "was not found"),
    ],
)
def test_an_import_whose_meaning_is_not_sure_is_refused(tmp_path, imports, used, reason):
    (tmp_path / "__init__.py").write_text("broken = 1\n")
    (tmp_path / "rates.py").write_text("K = 1\nT = [1]\ndef g(): return K\ndef first(): return T[0]\n")
    (tmp_path / "broken.py").write_text("K = (\n")
    assert reason in str(refusal(f"{imports}\n{MARKER}def f(): return {used}\n", tmp_path / "main.py"))
