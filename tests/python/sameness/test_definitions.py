"""Edits to what a function reaches: its signature, helpers, globals, classes and imports."""

import pytest

from tests.support.sameness import by_normal_form, cases, is_proved

SAME = """
import functools
@functools.lru_cache(maxsize=8)
def f(a«¦: int»)«¦ -> int»: return a

import typing as t
if t.TYPE_CHECKING:
    T = «1¦2»
def f(a): return «T¦(u := T)»

TYPE_CHECKING = False
T = []
if TYPE_CHECKING: T.append(«1¦2»)
def f(a): return T

def f(a):
    "Doc."
    return «f.__doc__¦(t := f).__doc__»

def f(a, «¦b=2, »*, c: int = 1«¦, d=None»): return a * «2¦b», c

LIMIT = 5
def f(a=«5¦LIMIT», b=[], *c, **d): return a, b, «len(c)¦len(t := c)», d

def «f¦g»(a): return «f¦g»(a - 1) if a else 0
#= f g

async def f(a):
    async with a as «t¦u»:
        async for v in «t¦u»: await v

from typing import Optional, overload
@overload
def f(a: int) -> int: ...
def f(a: Optional[str], b: «int¦float»): return «a¦(t := a)»

from __future__ import annotations
def f(a: "Missing", b: "not a type"):
    def g(t: «Missing¦int»): pass
    return g

«¦def helper(a, /, b=1, *, c): return a + b + c»
def f(a): return «a + 1 + 2¦helper(a, c=2)»

def «old¦new»(a): return a.b
def f(a): return «old¦new»(a)

def g(«t¦u»): return «t¦u».b
def f(a): return g(a)

def g(a):
    «¦if not isinstance(a, int): raise TypeError»
    return a
def f(a: int): return g(a)

def g(a, /, b, c): return a, b, c
def f(a): return g(a, «c=1, b=2¦2, 1»)

def g(a): raise ValueError(«'a'¦'b'»)
def f(a):
    try: g(a)
    except ValueError: return 1

class Error(ValueError): "Doc."
def f(a):
    try: a()
    except OSError as e: a(e)
    raise Error(«'a'¦'b'»)

from decimal import Decimal
«¦RATE: float = 1 / 4; CENT = Decimal('0.01'); TABLE = {'a': (1, -2)}; NAMES = ['a']»
def f(a): return «0.25, Decimal('0.01'), {'a': (1, -2)}[a], a in ['a']¦RATE, CENT, TABLE[a], a in NAMES»

«CACHE¦SEEN»«¦: dict» = {}
def f(a): «CACHE¦SEEN»[a] = 1

COUNT = 0
UNRELATED = «[]¦{}»
print(«1¦2»)
def f():
    global COUNT
    «COUNT += 1¦t = COUNT; t += 1; COUNT = t»
if __name__ == '__main__': COUNT = «1¦2»

from math import floor«¦ as down»
def f(a): return «floor¦down»(a)

from math import *
try: from fast import g
except ImportError: g = None
def f(a): return «floor(g(a))¦floor(t := g(a))»

«def g(a): return a.b¦from lib import g»
def f(a): return g(a)
#: lib.py
def g(a): return a.b

import lib
def f(a):
    from lib import g
    lib.STATE = «lib.g(a), g¦lib.g(t := a), g»
#: lib.py
STATE = None
def g(a): return «a.b¦(t := a).b»
def unused(): return «1¦2»

from lib import *
def f(a): return g(a)
#: lib.py
def g(a): return «a.b¦(t := a).b»

«def f(a): return a.b¦»
#= m.py::f lib.py::f
#: lib.py
«¦def f(a): return a.b»

from functools import cache
@cache
def g(a: int): return «a.b¦(t := a).b»
def f(a): return g(a)

class Base:
    def g(self): return 1
class C(Base):
    LIMIT = 1
    class Inner: pass
    def __init__(self): self.__a = 1
    def f(self, b=LIMIT): return «super().g() + self.__a¦(t := super().g()) + self.__a»
    def other(self): return «1¦2»

class C:
    RATE = «1¦2»
    def f(self, a): return «self.b + a¦self._total(a)»
    «¦def _total(self, t): return self.b + t»

class C:
    @property
    def f(self): return 1
    @f.setter
    def f(self, a): self.b = «a¦(t := a)»
#= C.f.setter

class K:
    def __eq__(self, other): return «True¦False»
def f(a: list[tuple[int, ...]] | None): return «a¦(t := a)»

from lib import K
def f(a: K): return «a.b¦(t := a).b»
#: lib.py
class K:
    def unused(self): return «1¦2»

«¦class Error(Exception): pass»
def f(a: int):
    «¦if a is None: raise Error»
    return a

«class Error(Exception): pass¦»
def f(a: int):
    «if a is None: raise Error¦»
    return a

import decimal, logging
«¦logging.basicConfig()»
context = decimal.getcontext()
context.prec = 5
def f(a): return «a¦(t := a)»

class C:
    def label(self): return «1¦2»
    def f(self, a):
        __t = type(self), isinstance(a, type(self)), isinstance(self, a), super(type(a), self), self(a)
        if a is self: return self
        return «__t¦(u := __t)», self.b

def g(): return 'a'
class Error(Exception): pass
def f(): «t = f'{g()}'; raise Error(t)¦raise Error(f'b {g()}')»

class C:
    def f(self): return self.«__a¦_C__a»

«import os¦from os import getcwd»
def f(): return «os.¦»getcwd()

«¦def g(): return 1»
def f(): return «1¦g()»

«class Warning: pass¦»
def f(a): return a

def g(«t¦u»): return «t¦u».b
def h(a): return a.c
def f(a): return g(a), h(a)

class C:
    def f(self, a«¦: int»):
        match a:
            case 1: return self

import lib
def f(): return lib.g
#: lib.py
def __getattr__(name): return «name¦(t := name)»

from lib import STATE«¦, g»
def f(): return STATE
#: lib.py
STATE = []
def g(): pass

import abc
class C(abc.ABC):
    def f(self): return 1
    def other(self): return «1¦2»

«¦T = {1: 2}; U = [1]; V = {1}»
def f(a):
    for t in «{1: 2}¦T».keys(): a(t, a in «{1}¦V»)
    for t in «{1: 2}¦T».values(): a(«[1]¦U».index(t))
    for t in «{1: 2}¦T».items(): a(«[1]¦U».count(t))

class C:
    @property
    def f(self): return «1¦self.__g()»
    «¦def __g(self): return 1»

«CACHE¦SEEN» = {}
LIMIT = 1
def f(a): «CACHE¦SEEN»[a] = LIMIT

class C:
    def f(self): return self.g
    @property
    def g(self): return 1
    @g.getter
    def g(self)«¦ -> int»: return 2
    @g.setter
    def g(self, a«¦: int»): pass
    @g.deleter
    def g(self)«¦ -> None»: pass

def f(a: int = 1, **b): return «a is None or not isinstance(b, dict)¦False»

def f(*«a¦b»): return «a¦b»

from typing import Optional
def f(a: Optional[str]): return «not a == 'a'¦a != 'a'»

class K:
    def __eq__(self, other): return «True¦False»
def f(a: str): return a == 'a'

«¦def g(a): return a.b»
def f(a): return «a.b.b¦g(g(a))», «a.b¦g(a)»

class K:
    def label(self): return «1¦2»
def f(a): return getattr(a, 'b'), a.modules

def g(): raise ValueError(«'a'¦'b'»)
def f(a, b):
    with a as t: g()
    return b.c

import lib
def f(a«¦: list»):
    match a:
        case []: return lib.g(a)
#: lib.py
def g(a): return a

class C:
    def f(self): return «__name__¦(t := __name__)»

def main(a): pass
main(«1¦2»)
def f(): return 1
"""

DIFFERENT = """
TYPE_CHECKING = True
T = []
if TYPE_CHECKING: T.append(«1¦2»)
def f(a): return T

"«Usage¦Other»"
def f(a): return a(__doc__)

def g(a: «int¦str»): pass
def f(a): return g.__annotations__

class C:
    a: «int¦str»
    def f(self, lib): return lib.get_type_hints(C)

class C:
    def do_a(self): return «1¦2»
    def f(self, n): return vars(type(self))["do_" + n](self)

def g(): raise ValueError(«"a"¦"b"»)
def f(pool): return str(pool.submit(g).exception())

def g(): raise ValueError(«"a"¦"b"»)
def f(catching):
    with catching(ValueError) as caught: g()
    return str(caught.value)

class C:
    def label(self): return «1¦2»
    def f(self, render): return render(self)

from «one¦two» import STATE, other
def f(): return STATE
#: one.py
def g(): global STATE; STATE = 1
#: two.py
def g(): global STATE; STATE = 1

def f():
    import lib.g as t
#: lib/__init__.py
def g(): return «1¦2»

try: import random
except ImportError: random = None
random.seed(«1¦2»)
def f(a): return a()

def g(): return «1¦2»
def f(a): return [[g() for _ in a] for g in a], [t for t in g() if t], lambda g=g: g

import enum
class C(enum.Enum):
    A = 1
    def f(self, a): return type(self)(a)
    @classmethod
    def _missing_(cls, a): return «cls.A¦None»

class C:
    def f(self): return dict(self)
    def keys(self): return «[]¦[1]»

import abc, lib
class C(metaclass=abc.ABCMeta):
    def f(self): return 1
    @lib.hook('a')
    def g(self): return «1¦2»

def f(«a¦b»): return 1

def f(«a, b¦b, a»): return 1

def f(a«¦, b»): return 1

def f(a«=1¦»): return 1

def f(a=«1¦2»): return 1

def f(a=«1¦True»): return 1

def f(a=«[]¦{}»): return 1

def f(a«¦, /»): return 1

def f(«¦*, »a): return 1

def f(«¦b=1, »a=2): return a

def f(a«¦, b=1», *c): return c

def f(a«¦, b=1», **c): return c

def f(a«¦, b=[]»): return 1

def f(a«¦, t=1»):
    a(t)
    t = 2

LIMIT = 5
def f(a«¦, LIMIT=6»): return LIMIT

«¦async »def f(a): return 1

def f(a: int = None): return «a is None¦False»

def f(a: int = print()): return «a is None¦False»

class C:
    int = str
    def f(self, a: int): return «isinstance(a, str)¦False»

«int = str¦int = str»
def f(a: int): return «isinstance(a, str)¦False»

def f(a): return 1
«¦f = abs»

def f(a): return f.limit
f.limit = «1¦2»

«¦import functools»
«¦@functools.cache»
def f(a): return []

import lib
@lib.command
def f(a: «int¦str»): return a

import lib
@lib.command
def f(a«¦, b=1»): return a

import lib
@lib.command
def «f¦g»(a): return a
#= f g

import lib
@lib.command
def f(a: int): return «a is None¦False»

def wrap(g): return lambda a: g(a) + «1¦2»
@wrap
def f(a): return a

def g(a): return «1¦2»
def f(a): return g(a)

def g(a): return «1¦2»
def f(a): return sorted(a, key=g)

def «g¦h»(a): return 1
def f(a): return «g¦h».__name__

def g(«t¦u»): return 1
def f(a): return g(t=a)

def g(a«¦, b=1»): return 1
def f(a): return g(a, 1)

def g(a: int): return «a is None¦False»
def f(a): return g(a)

def f(a: int): return f(None) if a else «a is None¦False»

def g(a): return g(a) if a else «1¦2»
def f(a): return g(a)

«¦def g(a, seen=[]): seen.append(a); return seen»
def f(a): return «[a]¦g(a)»

«¦def g(a): yield a»
def f(a): «yield a¦g(a); yield»

«¦def g(a): return a»
def f(a): return «a¦g(a, a)»

«¦def g(a): return a»
def f(a): return «a¦g(*a)»

«¦def g(a): a = 1»
def f(a):
    «a = 1¦g(a)»
    return a

b = 1
«¦def g(): return b»
def f(b): return «b¦g()»

def g(a): raise ValueError(«'a'¦'b'»)
def f(a):
    try: g(a)
    except ValueError as e: return e.args

class Error(Exception):
    def __init__(self, text): self.code = len(text)
def f(a): raise Error(«'a'¦'bc'»)

class Error(«ValueError¦KeyError»): pass
def f(a): raise Error

«¦def len(a): return 0»
def f(a): return len(a)

«¦def min(a, b): return a»
def f(a, b): return «b if b < a else a¦min(a, b)»

«from math import floor¦from math import ceil as floor»
def f(a): return floor(a)

«from math import floor¦»
def f(a): return floor(a)

from «math¦cmath» import *
def f(a): return sqrt(a)

from math import *
«¦from cmath import *»
def f(a): return sqrt(a)

from lib import *
def f(a): return g(a)
#: lib.py
def g(a): return «1¦2»

from «one¦two» import *
def f(a): return g(a)
#: one.py
def g(a): return 1
#: two.py
def g(a): return 2

RATE = «1¦2»
def f(): return RATE

RATE = 1
«¦RATE += 1»
def f(): return RATE

RATE = 1
def g():
    global RATE
    RATE = 2
def f(): return «RATE¦1»

RATE = 1
def g():
    global RATE
    RATE = 2
def f():
    «t = RATE; g(); return t¦g(); return RATE»

X = abs
abs = 5
def f(): return «X¦5»

«¦TABLE = [1]»
def f(): return «[1]¦TABLE»

«¦TABLE = {1: []}»
def f(): return «{1: []}¦TABLE»[1]

A, B = [], []
def f(a): «A¦B».append(a)

A = []
B = «A¦[]»
def f(a): B.append(a)

«A = []; B = []¦C = []; D = []»
def f(a): «A¦D».append(a)

TABLE = {}
def fill(): TABLE[1] = «1¦2»
fill()
def f(): return TABLE

TABLE = {}
def register(g): TABLE[g.__name__] = g
@register
def «one¦two»(): pass
def f(): return TABLE

TABLE = {}
def fill(): TABLE[1] = 1
«¦fill()»
def f(): return TABLE

import itertools
numbers = itertools.count()
«A = next(numbers); B = next(numbers)¦B = next(numbers); A = next(numbers)»
def f(): return A

X = 1
«¦X = 2»
def f(a=X): return a
«X = 2¦»

globals()['RATE'] = «1¦2»
def f(): return RATE

RATE = 0
_ = locals().update({'rate'.upper(): «1¦2»})
def f(): return RATE

def g(): return «1¦2»
def f(): return globals()['g']()

def f(): return __name__
#= m.py::f lib.py::f
#: lib.py
def f(): return __name__

STATE = []
def f(a): STATE.append(a)
#= m.py::f lib.py::f
#: lib.py
STATE = []
def f(a): STATE.append(a)

from decimal import getcontext
getcontext().prec = «5¦6»
def f(a, b): return a / b

import decimal
context = decimal.getcontext()
«¦context.clear_traps()»
def f(a, b): return a / b

import random
«¦random.seed(1)»
def f(a): return a()

import lib
lib.RATE = «1¦2»
def f(): return lib.g()
#: lib.py
RATE = 0
def g(): return RATE

from lib import STATE as S, g
S.append(«1¦2»)
def f(): return g()
#: lib.py
STATE = []
def g(): return STATE

«from lib import RATE¦import lib»
def f(): return «RATE¦lib.RATE»
#: lib.py
RATE = 0
def g():
    global RATE
    RATE = 1

import lib
def f(a): return getattr(lib, a)()
#: lib.py
def g(): return «1¦2»

import lib
def f(a): return lib.g
#: lib.py
def __getattr__(name): return «1¦2»

import pkg
def f(a): return pkg.sub.g()
#: pkg/__init__.py
#: pkg/sub.py
def g(): return «1¦2»

def f(a):
    from lib import g
    return g()
#: lib.py
def g(): return «1¦2»

import lib
def g(): return 1
def f(a): return g(), lib.g()
#: lib.py
def g(): return «1¦2»

import lib
def f(a): return lib.g()
#: elsewhere/lib.py
def g(): return «1¦2»

import lib
def f(a): return lib.g()
#: lib.py
def g(: «1¦2»

class C:
    def f(self): return self.g()
    def g(self): return «1¦2»

class C:
    def f(self): return self.__g()
    def __g(self): return «1¦2»

class C:
    def f(self): return self.g
    «¦@property»
    def g(self): return 1

class C:
    def f(self): return self.RATE
    RATE = «1¦2»

class C:
    def f(self): return self.alias()
    def g(self): return «1¦2»
    alias = g

class C:
    def f(self): return self.RATE
C.RATE = «1¦2»

RATE = 1
class C:
    RATE = «1¦2»
    def f(self, a=RATE): return a

class C:
    def f(self): return self.cents
    def __init__(self, a): self.cents = a«¦ * 100»

class C:
    def f(self): return str(self)
    «¦def __str__(self): return 'a'»

class C:
    def f(self, a): return getattr(self, a)()
    def g(self): return «1¦2»

class C:
    def f(self, a): return getattr(self, a)()
    «¦def _g(self): return 1»

class C:
    def f(self): return '{0.g}'.format(self)
    @property
    def g(self): return «1¦2»

class C:
    def f(self): return self.g()
    def g(self): return 1
class D(C):
    «pass¦def g(self): return 2»

class C:
    def f(self): return «1¦self._g()»
    «¦def _g(self): return 1»
class D(C):
    «pass¦def _g(self): return 2»

class C:
    def f(self): return «1¦self._g()»
    def _g(self): return 1

class C:
    def f(self, a):
        self = a
        return «1¦self._g()»
    «¦def _g(self): return 1»

class C:
    @staticmethod
    def f(self): return «1¦self._g()»
    «¦def _g(self): return 1»

class C:
    def f(self): return «1¦self._g()»
    «¦@property»
    «¦def _g(self): return 1»

import ast
class Base(ast.NodeVisitor): pass
class C(Base):
    def f(self, a): return self.visit(a)
    def visit_Name(self, a): return «1¦2»

import lib
class C:
    def f(self): return 1
    @lib.validator
    def g(self): return «1¦2»

_C__x = «1¦2»
class C:
    def f(self): return __x

class «C¦D»:
    def f(self): return self.__a
#= C.f D.f

class C:
    «def f(self): return 1¦pass»
«¦def f(self): return 1»
#= C.f f

«class C:¦if True:»
    def f(self): return 1

from dataclasses import dataclass
@dataclass
class K:
    «a: int; b: int¦b: int; a: int»
def f(): return K(1, 2)

import json
class Sink:
    def write(self, text): print(«text¦1»)
def f(a: int): json.dump(a, Sink())

class K:
    def g(self): return «1¦2»
def f(a):
    match a:
        case object(g=t): return t

from lib import K
def f(a): return a + 1
#: lib.py
class K:
    def __add__(self, other): return «1¦2»

import lib
def f(a: list['lib.K']): return a[0].g()
#: lib.py
from deep import h
class K:
    def g(self): return h()
#: deep.py
def h(): return «1¦2»

def f(a): return a.g()
#: lib.py
class K:
    def g(self): return «1¦2»

«class K:¦def K():»
    def g(self): return 1
def f(a): return a.g()

«class K: pass¦from lib import K»
def f(): return K()
#: lib.py
class K: pass

from decimal import Decimal
class Money:
    def quantize(self, unit, places=0, rounding=None): pass
def f(a, b): return a.quantize(Decimal(1), «rounding=¦»b)

E = KeyError
def g(): global E; E = OSError
def f(): «t = g(); raise E(t)¦raise E(g())»

__x = 1
class C:
    def f(self): return «1¦self._g()»
    «¦def _g(self): return __x»

class C:
    def f(self): __x = 1; _C__x = 2; return «__x¦1»

class _C:
    def f(self): «__x¦t» = 1; return _C__x
#= _C.f

class C:
    def label(self): return «1¦2»
    def f(self, render): return self.«_a¦_b»(render)
    def «_a¦_b»(self, render): return render(self)

class C:
    def label(self): return «1¦2»
    def f(self, render): return render({'item': self})

class C:
    def label(self): return «1¦2»
    def f(self, render): t = self; return render(t)

def «f¦g»(a): return «f¦g».__name__
#= f g

class C:
    def f(self): return self.«__a__¦_C__a__»

class C:
    def f(self): return self.«a¦_Ca»

g = abs
def h(): global g; g = str
def f(): «return g(h())¦t = h(); return g(t)»

class C:
    def f(self, a): «self = a¦pass»; return super().g()

async def f(a): return «list(t async for t in a)¦[t async for t in a]»

async def f(a): return (u for t in a «async ¦»for u in t)

a = 1
«¦def g(*a): return a»
def f(): return «1¦g()»

def «g¦h»(«t¦u»): return locals()
def f(a): return «g¦h»(a)

def f(*«a, **b¦b, **a»): return a

def f(*«a¦b»): return a

from lib import STATE
def f(): return STATE
#: lib.py
from deep import g
STATE = g()
#: deep.py
def g(): return [«1¦2»]

from lib import g
def f(a): return g(a)
#: lib.py
import decimal, deep
decimal.getcontext().prec = deep.DIGITS
def g(a): return a / 3
#: deep.py
DIGITS = «5¦6»

«class K: pass¦K = []»
def f(): return K

class Sink:
    def emit(self): return «1¦2»
def f(a): a(Sink())

import pickle
class K:
    def g(self): return «1¦2»
SAVED = pickle.loads(open('k', 'rb').read())
def f(): return SAVED.g()

from lib import g
def f(a): return «g()¦(t := g)()»
#: elsewhere/lib.py
def g(): return «1¦2»

def g(): return «1¦2»
X = eval('g()')
def f(): return X

class C:
    def f(self): self.g = 1
    @property
    def g(self): return 1
    @g.«setter¦deleter»
    def g(self, a=1): pass

class C:
    def f(self): return str(self)
    «def __str__(self): return 'a'¦»

class C:
    def f(self, a): return self.h(a)
    def h(self, a): return getattr(self, a)()
    «¦def _g(self): return 1»

class C:
    «def _g(self): return 1¦»
    def f(self): return «self._g()¦1», self.h()
    def h(self): return «1¦2»

import lib
class C:
    def f(self): return 1
    «¦@lib.validator»
    def g(self): return 1

class C:
    def f(self): return self._C__g()
    def __g(self): return «1¦2»

class C:
    class «A¦B»: pass
    def f(self): return self.A

class C:
    class A: RATE = «1¦2»
    def f(self): return self.A.RATE

class C:
    def f(self): return self.g(None)
    def g(self, a: int): return «a is None¦False»

from «lib¦math» import *
def f(a): return sqrt(a)
#: lib.py
def sqrt(a): return a

from lib import *
def f(): return g()
#: lib.py
__all__ = [«'g'¦»]
def g(): return 1

import lib
def f(): return lib.g
#: lib.py
«¦def __getattr__(name): return 1»

import lib
class C(metaclass=lib.Meta):
    def f(self): return 1
    def g(self): return «1¦2»

class C:
    def f(self): return self.h()
    def h(self): return self._C__g()
    def __g(self): return «1¦2»

import pkg
def f(a): return pkg.X
#: pkg/__init__.py
X = object()
«¦#: pkg/X.py»

t = u = 1
def f(a):
    «t¦u» = a
    return lambda: (t, u)

class C:
    @classmethod
    def f(self): return «1¦self._g()»
    «¦def _g(self): return 1»

class Error(Exception):
    "Doc."
    def __init__(self, text): self.code = len(text)
def f(a): raise Error(«'a'¦'bc'»)

class C:
    def f(self): return «4¦self._g()»
    «¦def _g(self): return 4»
#: lib.py
UNRELATED = «1¦2»
class Mixin:
    def _g(self): return 2

class C:
    def f(self): return «1¦self._g()»
    «¦def _g(self): return 1»
#: lib.py
from m import C
class D(C):
    «pass¦def _g(self): return 2»

def «f¦g»(a):
    from lib import h
    return h()
#= f g
#: lib.py
from m import «f¦g as f»
def h(): return f.__name__

import lib
@lib.command
def f(a) -> «int¦str»: return a

t = «1¦2»
def f(t):
    def g(): global t; return t
    return g

t = «1¦2»
def f(t):
    class K: t = t
    return K

t = «1¦2»
def f(): return lambda t=t: t

t = «1¦2»
def f():
    def g(t=t): return t
    return g

def f(a: int | None): return «a is None¦False»

from typing import Optional
def f(a: Optional[int]): return «a is None¦False»

class K:
    def __add__(self, other): return «1¦2»
def f(a: int | K): return a + 1

class K:
    def __add__(self, other): return «1¦2»
def f(a: dict[int, K]): return a[0] + 1

class K:
    def __add__(self, other): return «1¦2»
def f(a: int, b: object): return b + a

class K:
    def label(self): return «1¦2»
def f(a): return getattr(a, 'label')()

def g(): raise ValueError(«'a'¦'b'»)
def f(a, catching):
    with catching(ValueError) as caught: g()
    return str(caught), a.b

def «g¦h»(): "A"
def «h¦g»(): "B"
def f(): return g.__doc__

def g(): "«¦ »A"
def f(): return g.__doc__

import sys
def f(): return sys.modules['lib'].g()
#: lib.py
def g(): return «1¦2»

_ = globals().update(RATE=«1¦2»)
def f(): return RATE

_ = vars().update(RATE=«1¦2»)
def f(): return RATE

_ = exec('RATE = «1¦2»')
def f(): return RATE

_ = eval('(RATE := «1¦2»)')
def f(): return RATE
"""


@pytest.mark.parametrize("text", **cases(SAME))
def test_the_same(text):
    evidence = by_normal_form(text)
    assert is_proved(evidence), evidence.message


@pytest.mark.parametrize("text", **cases(DIFFERENT))
def test_not_the_same(text):
    evidence = by_normal_form(text)
    assert not is_proved(evidence)
    assert "m.py cannot be read" not in evidence.message


def test_a_function_that_may_now_be_rebound_is_named():
    message = by_normal_form("«¦from math import *»\ndef f(): return 1").message
    assert message == "`f` stands for something else now"
