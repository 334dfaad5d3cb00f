"""Edits within one function, which needs no model of what it calls."""

import ast

import pytest

from kern.python.errors import Unsupported
from kern.python.sameness import expressions
from tests.support.sameness import by_normal_form, edits, is_proved

IMPORTS = (
    "import logging, math, os, sys, lib\nfrom decimal import Decimal\nlog = logging.getLogger(__name__)\n"
)
HEADING = IMPORTS + (
    "def f(a, b, n: int, m: int, x: float, y: float, s: str, p: bool, xs: list[int], o: int | None = None):"
)

SAME = """
«t = a.b(); return t.c¦return a.b().c»
«t¦u» = a(); «t¦v» = b(«t¦u»); return «t¦v»
«'doc'; pass; t: int; t = a¦t: list = a»; return t
«if a: return 1 ;; return 2¦return 1 if a else 2»
«if a and b: a()¦if a: ;; >if b: a()»
«if not (a or b): a()¦if not a and not b: a()»
«if a in b: return False ;; return True¦return a not in b»
«t = a or b; return t¦return a if a else b»
«return a < b < n¦return a < b and b < n»
«return a is not b not in xs¦return not a is b and b not in xs»
«while a(): b()¦while 1: ;; >if not a(): break ;; >b()»
for t in a: ;; >«if t: b()¦if not t: continue ;; >b()»
for t in a: b() ;; «else: ¦»a()
«r = [] ;; for t in a: ;; >if t: r.append(t) ;; return r¦return [t for t in a if t]»
«return [t for t in a]¦return list(a)»
«return list(t + 1 for t in a)¦return [t + 1 for t in a]»
«return {t for u in a for t in u}¦return {v for w in a for v in w}»
«return {t: 1 for t in a}¦r = dict() ;; for t in a: r[t] = 1 ;; return r»
«for t in a: ;; >if t > 1: return True ;; return False¦return any(t > 1 for t in a)»
«for t in a: ;; >if not t.b: return False ;; return True¦return all(t.b for t in a)»
«i = 0 ;; for t in a: b(i, t); i += 1¦for i, t in enumerate(a): b(i, t)»
for t in «[a, b]¦(a, b)»: t()
for t in «[1, 2]¦(1, 2)»: a(t)
«t, u = [], {}¦t = []; u = dict()»; return t, u
«t¦u», *v = w = a; return «t¦u», v, w
return «max(max(x, y), a)¦max(x, y, a)»
«if n > m: n = m¦n = min(n, m)» ;; return a(n)
return «n in {0, 1}¦n == 0 or 1 == n»
return «s in ['a', 'b']¦s in ('a', 'b')»
return «not n < m¦n >= m», «x > y¦y < x», «x <= y¦y >= x», «not s == 'a'¦s != 'a'»
return «not xs == []¦xs != []»
«if len(xs) > 0¦if len(xs) != 0»: a()
«if s¦if len(s) > 0»: a()
«if n % 2¦if n % 2 != 0»: a()
«n += 1; s += 'a'¦n = n + 1; s = s + 'a'» ;; return n, s, -n, n / m, n ** m, n & m, x * y, xs + xs
return «bool(p)¦p», «float()¦0.0», «str(s)¦s», «int(n + m)¦n + m»
return «tuple()¦()», s[1:], xs[1:], s.split(), «+a¦+ a»
«¦if not isinstance(n, int) or isinstance(s, (list, float)) or n is None: raise TypeError» ;; return 1
return «60 * 60, -(1), 1 / 4, math.pi * 2¦3600, -1, 0.25, math.tau»
return «xs + [a, 1]¦[*xs, a, 1]»
return «(*a, b), {*a}, {**a, 1: b}, ~a¦(*a, b), {*a}, {**a, 1: b}, ~(t := a)»
return «'%s of %r' % (a, b)¦f'{a!s} of {b!r}'»
return «'{} {x!r:>4}.'.format(a, x=b)¦f'{a} {b!r:>4}.'»
return «'a' + str(n) + '' + 'b' + 'c'¦f'a{n}bc'», «f''¦''»
return «f'{a:>4}' + 'b'¦f'{a:>4}b'»
return «s.strip() + 'a'¦f'{s.strip()}a'»
raise ValueError(«'a'¦f'b {a} {n!r}'»)
«raise ValueError('a: %s' % (n,))¦t = 'b {}'.format(n) ;; raise ValueError(t)»
«raise KeyError¦t = KeyError('a' + s) ;; raise t»
try: a() ;; except OSError«¦ as e»: raise ValueError('a')«¦ from e»
try: a() ;; except OSError: raise ValueError()«¦ from None»
«assert a, 'b'¦if not a: raise AssertionError»
«assert a and b¦assert a; assert b»
assert a, «b¦(t := b)»
«¦log.info(f'{a}', exc_info=True); logging.warning('%s', n)» ;; return a
try: «return a()¦t = a(); return t» ;; except: b(); raise ;; finally: b()
for t in a: ;; >try: ;; >>if t: break ;; >>«continue¦pass» ;; >finally: b()
try: a() ;; except OSError: return 1 ;; «else: ¦»b()
t = 0 ;; try: ;; >try: a() ;; >except: t = «1¦2» ;; except: return t
«with a as t, b: return t¦with a as u: ;; >with b: return u»
«t¦u» = a ;; «t¦u».b += 1; a[«t¦u»] += 1; a.c: int = 1 ;; del «t¦u».b, a[0], «t¦u»
«a.b += n¦t = a.b; t += n; a.b = t»
if a: «t¦u» = 1 ;; return «t¦u»
«t¦u» = yield ;; yield from «t¦u» ;; yield a
«t¦u» = a() ;; return lambda: «t¦u»
for «t¦u» in a: b(lambda: «t¦u»)
return [lambda: «t¦u» for «t¦u» in a]
«t¦u» = 0 ;; def «g¦h»(k: int = 1) -> int: ;; >nonlocal «t¦u» ;; >«t¦u» += k ;; return «g¦h»
@a ;; def g(k: int): return «k¦(t := k)» ;; return g
class K: t = [u for u in a if (lambda v=u: v)()] ;; return getattr(K, 't')
return sorted(a, key=lambda «t: t¦u: u»)
xs.sort(key=lambda «t: t¦u: u»)
for «k¦j» in b: a(sum(t * «k¦j» for t in a if t for _ in t))
return (a(«t) for t¦u) for u» in b)
import json«¦ as j»; from os import path ;; return «json¦j», path
«t¦u» = a ;; return a(*«t¦u», **b), lib.g(«t¦u»), sys.stdout
return round(x, «ndigits=¦»2), a.quantize(Decimal('0.1'), «rounding=¦»b), sum(a«¦ », start=b), int(a, b=1)
«t = {1: (2, 'a')}; a(); return t.get(b), t[b]¦a(); return {1: (2, 'a')}.get(b), {1: (2, 'a')}[b]»
with a: b()«¦ ;; return»
with b: ;; >with a: «return 1¦pass ;; >return 1»
return open(«file=¦»a, encoding=b), a.quantize(Decimal(1), «rounding=b, context=n¦b, n»)
return min(*a, «b¦(t := b)»)
«if n < m: n = m¦n = max(n, m)» ;; return a(n)
«t = 1; t += 1¦t = 2» ;; return sum(t * u for u in a)
«@a ;; def g(): pass¦def g(): pass ;; g = a(g)» ;; return g
«t = a ;; return lambda: t¦return lambda: a»
«a[b] += n¦t = a[b]; t += n; a[b] = t»
t = xs[1:]; return «t + [a]¦[*t, a]»
t = (*a,); return «t is None¦False»
«return {t for t in a}¦r = set() ;; for t in a: r.add(t) ;; return r»
return «a < b in xs¦a < b and b in xs»
for i in range(n): a(«not i < 1¦i >= 1»)
return «'%s %s %s' % (a, b, n)¦f'{a!s} {b!s} {n}'»
raise ValueError«()¦»
«assert a, b¦if not a: raise AssertionError(b)»
if a: «t = 'a'; raise KeyError(t)¦raise KeyError» ;; «t = 'b'; raise OSError(t)¦raise OSError»
t = xs + xs; u = s[n]; return «t is None or u is None¦False», «1000 * 1000¦1000000»
«¦t = 1; »return 2 ** 10 ** 15, 1 << 10 ** 15
«n - m; n * m; n // 2; n % 2; -n; a is b; ¦»return 1
t = n / m; u = n // m; return «isinstance(t, float) and isinstance(u, int)¦True»
for t in s: a(«str(t)¦t»)
t = dict(); u = set(); «xs.pop; t.get; u.add; ¦»return 1
«{1: 2}.get(a())¦t = a(); {1: 2}.get(t)»
«t¦u» = a() ;; b(«t¦u») ;; return lambda t: t
t = 1 ;; try: a(); t = 2 ;; except KeyError: return ;; return «t¦2»
for t in a: ;; >try: ;; >>for u in b: ;; >>>if u: return ;; >>>«continue¦pass» ;; >finally: b()
"""

DIFFERENT = """
«a(); b()¦b(); a()»
«t = a(); b(); return t¦b(); return a()»
«t = a.b; a.c(); return t¦a.c(); return a.b»
«t = a(); return t, t¦return a(), a()»
«t = []; return t, t¦return [], []»
«a.b¦pass»
return a or b or «n¦m»
if a: t = 1 ;; «del t¦pass»
for t in a: ;; >for u in b: pass ;; >«break¦continue»
for t in a: ;; >for u in b: b() ;; >else: «break¦pass»
t = 1 ;; try: a() ;; except OSError as t: return «t¦1»
«a[0]; ¦»return 1
«n // m; ¦»return 1
«n % 0; ¦»return 1
«n * x; ¦»return 1
«1 / 0; ¦»return 1
«-a; ¦»return 1
«math.nothing; ¦»return 1
«undefined; ¦»return 1
«t; ¦»t = 1
«Decimal('x'); ¦»return 1
«{a}; ¦»return 1
«{**a}; ¦»return 1
«xs.nothing; ¦»return 1
«o.real; ¦»return 1
«f'{a:d}'; ¦»return 1
«str(a); ¦»return 1
«t, u = a; ¦»return 1
«t, u = 1, 2, 3; ¦»return 1
return «1¦True»
return «1¦1.0»
return «0.0¦-0.0»
return «'a'¦b'a'»
return «n¦int(n)»
return «x¦float(x)»
return «n¦n + 0»
return «a¦bool(a)»
return «a + b¦b + a»
return «(1, 2)¦[1, 2]»
return «{1: a, 2: b}¦{2: b, 1: a}»
return «Decimal('0.1')¦Decimal('0.10')»
return «1e999 - 1e999¦1e999 * 0»
return «2 ** 300¦2 ** 301»
return «not x < y¦x >= y»
return «not a < b¦a >= b»
return «a < b¦b > a»
return «not a == b¦a != b»
return «x == x¦True»
return «a is None¦a == None»
return «o is None¦False»
return «a is b¦False»
return «min(x, y)¦min(y, x)»
return «max(a, b)¦a if a > b else b»
return «min(a, b, key=n)¦min(a, b)»
return «a in (0, 1)¦a == 0 or a == 1»
return «a in {0, 1}¦a in (0, 1)»
return «n in (0, None)¦n == 0»
return «a and b¦b if a else False»
return «a < b() < n¦a < b() and b() < n»
«if a: ¦if a or a: »b()
«if xs: ¦if a: »b()
«a += b¦a = a + b»
«xs += xs¦xs = xs + xs»
«a, b = b, a¦a = b; b = a» ;; return a, b
«a.b, a.c = 1, 2¦a.c, a.b = 2, 1»
«a[b()] += 1¦a[b()] = a[b()] + 1»
«del a.b¦a.b = None»
«del a; ¦»return a
del («a, b¦a,»); return b
«¦if not isinstance(x, float): raise TypeError» ;; return 1
«¦if isinstance(n, bool): raise TypeError» ;; return 1
«¦if not isinstance(a, int): raise TypeError» ;; return 1
«¦if isinstance(xs, lib.Stack): raise TypeError» ;; return 1
return «a + [b]¦[*a, b]»
return «xs + [a()]¦[*xs, a()]»
return «[*a]¦(*a,)»
«¦while n != 0: n -= 2» ;; return 1
«¦while True: pass» ;; return 1
t = 0 ;; while a(): t += «1¦2» ;; return t
t = u = 0 ;; while a(): t, u = u, n ;; return «t¦u»
for t in a: ;; >if t: «break¦continue» ;; >b()
for t in a: ;; >if t: break ;; «else: ¦»b()
for t in «a¦list(a)»: b()
«for i, t in enumerate(a, 1)¦for i, t in enumerate(a)»: b(i)
«for i, t in enumerate(*a)¦for i, t in enumerate(a)»: b(i)
t = 0 ;; «[0 for t in a]¦r = [] ;; for t in a: r.append(0)» ;; return t
return «any([t.b for t in a])¦any(t.b for t in a)»
return «all(t.b for t in a)¦any(t.b for t in a)»
return «list(next(t) for t in a)¦[next(t) for t in a]»
return «(t for t in a)¦[t for t in a]»
return «sum(t for t in a)¦sum(-t for t in a)»
return sum((u := t) for t in a), «1¦2»
return «[lambda: t for t in a]¦[lambda t=t: t for t in a]»
t = 1; g = lambda: t; «t¦u» = 2 ;; return g
g = lambda: t ;; t = «1¦2» ;; return g
«t = 1; g = lambda: t¦g = lambda: t; t = 1» ;; a(g); t = 2
t = 1; g = (t for _ in a); «t¦u» = 2 ;; return g
t = 1 ;; def g(): ;; >«nonlocal t¦pass» ;; >t = 2 ;; g(); return t
t = 1 ;; def g(): ;; >«global t¦pass» ;; >return t ;; return g
return lambda «t: t¦u: u»
return a(key=lambda «t: t¦u: u»)
return a.b(key=lambda «t: t¦u: u»)
return lambda t=«1¦2»: t
def g(t«: Undefined¦»): pass
@a ;; def «g¦h»(): pass
@«a¦b» ;; def g(): pass
@a ;; def g(«t: int, u¦t, u: int»): pass
«global t¦pass» ;; t = 1
«¦if False: yield» ;; return 1
«yield a¦yield from a»
raise «ValueError¦TypeError»('a')
raise ValueError(«a¦b»)
raise ValueError(«'a'¦f'{a.b}'»)
raise ValueError(«'a'¦f'{undefined}'»)
raise ValueError(«'a'¦'%s %s' % (n,)»)
raise ValueError(«'a'¦'%d' % (a,)»)
raise ValueError(«'a'¦'%s' % a»)
raise ValueError(«'a'¦'{} {}'.format(n)»)
raise ValueError(«'a'¦'{} {0}'.format(n)»)
raise ValueError(«'a'¦'{'.format(n)»)
raise ValueError(«'a'¦'{}'.format(*a)»)
raise SystemExit(«'a'¦'b'»)
raise StopIteration(«'a'¦'b'»)
raise lib.Error(«'a'¦'b'»)
raise ValueError«¦ from a»
t = «'a'¦'b'»; a(t); raise ValueError(t)
t = 1 ;; try: ;; >«t = 'a'; raise ValueError(t)¦raise ValueError('a')» ;; except ValueError: return t
try: raise ValueError(«'a'¦'b'») ;; except ValueError as e: return str(e)
try: assert a, «'a'¦'b'» ;; except AssertionError: return sys.exc_info()
return ValueError(«'a'¦'b'»)
«log.info(a.b); ¦»return 1
«log.info('a', nothing=1); ¦»return 1
«log.setLevel(1); ¦»return 1
«a.info('a'); ¦»return 1
«print('a'); ¦»return 1
try: a() ;; except «KeyError¦LookupError»: b()
try: a()«; b()¦» ;; except KeyError: pass«¦ ;; else: b()»
try: a() ;; «finally: b()¦except KeyError: raise ;; b()»
try: return a() ;; finally: «return 1¦1»
try: a() ;; except KeyError: «b(); return¦pass» ;; «¦else: return» ;; «¦b()»
e = 1 ;; try: a() ;; except KeyError«¦ as e»: pass ;; return e
try: a() ;; except* «KeyError¦OSError»: pass
with a: b()«; ¦ ;; »b()
with «a, b¦b, a»: pass
match a: ;; >case «1¦2»: b()
class K: t = «1¦2» ;; return K
«t¦u» = 1; return locals()
«t = lib.TemporaryDirectory(); return a(t.name)¦return a(lib.TemporaryDirectory().name)»
return eval('a')«¦ or 0»
return sys.modules['m']«¦ or 0»
«import json; ¦»return 1
«t = sys.stdout; a(); return t¦a(); return sys.stdout»
return math.«floor¦ceil»(x)
return «a(*b, n)¦a(b, n)»
return «a(t=n, u=m)¦a(u=m, t=n)»
return a.quantize(b, «rounding=¦»n)
«t = [1]; t.append(a); return t[1]¦return [1][1]»
return super()«¦ or 0»
return dict(key=lambda «t: t¦u: u»)
if a: E = KeyError ;; «t = a(); raise E(t)¦raise E(a())»
try: s[n] ;; except: return «1¦2»
t = a(); return «t¦b»
try: a() ;; except OSError as e: return «e¦b»
t = n + m ;; while a(): t = n «-¦+» m ;; return t
t = 1 ;; while a(): t = None ;; return «t is None¦False»
try: t = 1 ;; finally: «a¦b»()
try: ;; >try: a() ;; >finally: pass ;; except: return «1¦2»
try: ;; >try: a() ;; >except: b() ;; except: return «1¦2»
try: ;; >try: a() ;; >except OSError as e: t = e; b() ;; except: return «e¦t»
g = lambda: (t, u) ;; t = 1; u = 2 ;; return «t¦u»
def g(): a(); «u = t; a(); return u¦a(); return t» ;; t = 1 ;; return g
if a: t = 1 ;; «r = [] ;; for u in b: r.append(t) ;; return r¦return [t for u in b]»
«a(*b, a())¦t = a(); a(*b, t)»
«a(**b, k=a())¦t = a(); a(**b, k=t)»
return round(«*a, number=n¦n, *a»)
return round(«ndigits=¦»n)
t = 1; r = tuple(lambda: t for _ in a); «t¦u» = 2 ;; return r
k = «n¦m» ;; @a ;; def g(t: k): pass
g = lambda: 1; h = lambda: 2; return «g¦h»
t = 1 ;; def g(): ;; >nonlocal t ;; >t = 2 ;; g(); return «t¦1»
k = 0 ;; g = lambda: t ;; t = «1¦2» ;; return g
g = lambda: t; t = «1¦2» ;; return g
t = 0 ;; sum((t := u) for u in a) ;; return «t¦0»
return sum(t for t in a if t > «1¦2»)
return sum(u for t in a for u in t.«b¦c»)
return sorted(a, key=lambda «t¦u»: t)
if a: t = 1 ;; return sum(«(0 if t is None else 0) or u¦u if 1 else t» for u in b)
yield from «a¦b»
return «xs + [b, a()]¦[*xs, b, a()]»
return «{*a}¦[*a]»
return [*a, «b¦n»]
return [*«a¦b»]
return a or «b¦n» or m
return «'%s %d' % (a,)¦f'{a!s} %d'»
return «'{}'.join(a)¦f'{a}'»
return «'{:{}}'.format(a, b)¦f"{a:{'{}'}}"»
«'{!?}'.format(a); ¦»return 1
raise ValueError«¦ from a.b»
try: a() ;; except OSError as e: pass ;; raise ValueError«¦ from e»
«u = b; t = a(); raise ValueError(u)¦raise ValueError(a())»
«t = (E := a); raise E(t)¦raise E(E := a)»
return «True + 1¦1»
return «False + 1¦2»
t = a + b; return «t is None¦False»
t = n ** m; return «isinstance(t, int)¦True»
t = xs[n]; return «t is None¦False»
for t in a: b(«str(t)¦t»)
t = s if a else None; b(); «t.lower; ¦»return 1
«t; ¦»t = a
«sys.stdout.write(a())¦t = a(); sys.stdout.write(t)»
def g()« -> Undefined¦»: pass
if 0: ;; >@«(yield)¦a» ;; >def g(): pass
t = 1 ;; def g(): ;; >«nonlocal t¦pass» ;; >def t(): pass ;; g(); return t
t = 1 ;; try: a(); t = 0 ;; finally: ;; >if t: ;; >>try: b() ;; >>«except¦finally»: pass
a.c: int = «1¦2»
try: «;; >try: a() ;; >except: b() ;; except:¦a() ;; except: ;; >try: b(); return ;; >except: pass» ;; >raise
try: a() ;; except KeyError: pass ;; except OSError: return «1¦2»
try: raise a ;; finally: b(«1¦2»)
try: a() ;; except: return «1¦2» ;; finally: b()
t = 1 ;; with a as t: return «t¦1»
t = 0 ;; try: ;; >with a: t = 1; raise b ;; except: return «t¦0»
"""


@pytest.mark.parametrize("text", **edits(HEADING, SAME))
def test_the_same(text):
    evidence = by_normal_form(text)
    assert is_proved(evidence), evidence.message


@pytest.mark.parametrize("text", **edits(HEADING, DIFFERENT))
def test_not_the_same(text):
    evidence = by_normal_form(text)
    assert not is_proved(evidence)
    assert "cannot be read" not in evidence.message


def test_a_mismatch_names_both_lines():
    message = by_normal_form("def f(a):\n«¦\n\n»    return a.«b¦c»\n").message
    assert message == "line 2 of the old `f` does not match line 4 of the new"


@pytest.mark.parametrize("statement", ["if a(n): n = n * 3 + 1", "s = s + s", "if n > m: m = n - m"])
def test_a_long_function_does_not_take_a_step_for_each_path(statement):
    body = f"    {statement}\n" * 60
    assert is_proved(
        by_normal_form(f"def f(a, n: int, m: int, s: str):\n{body}    «¦t = 1; »return n, m, s\n")
    )


@pytest.mark.parametrize(
    ("module", "limit"),
    [("kern.il.bisimulation", "_MOST_STEPS"), ("kern.python.sameness.builder", "_MOST_INSTRUCTIONS")],
)
def test_past_a_limit_nothing_is_proved(monkeypatch, module, limit):
    monkeypatch.setattr(f"{module}.{limit}", 3)
    assert not is_proved(by_normal_form("def f(a):\n    «t = a(); return t¦return a()»\n"))


def test_an_expression_of_a_later_python_is_refused():
    with pytest.raises(Unsupported):
        expressions._display(None, ast.Starred(ast.Name("a")))
