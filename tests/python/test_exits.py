"""Each way for a call to end, as the obligations and the replay judge it. They must agree."""

from textwrap import indent

import pytest

from kern.python.errors import Forbidden, Unsupported
from kern.python.functions import Translation
from kern.python.lower.context import Function
from kern.python.modules import Module
from kern.python.replay import Replay
from tests.python.test_obligations import has_model

PRELUDE = """\
import decimal
from dataclasses import dataclass
class Refused(ValueError): pass
class Empty(Refused): pass
class Custom(ValueError):
    def __init__(self, code): pass
@dataclass
class Box:
    size: int
# @kern:raises KeyError
def checked(n):
    if n < 0: raise Empty("%s" % None)
    return n
def stops(n): raise StopIteration
# @kern:requires n >= 0
def is_even(n):
    if n % 2: return False
    return True
# @kern:requires is_even(n)
def half(n): return n // 2
# @kern:diverges
def spin(n): return n
AGAINST = is_even(-2)
def defaulted(flag=is_even(-2)): return flag
"""


def read(markers, body, prelude=PRELUDE):
    lines = "".join(f"# @kern:{each}\n" for each in markers.split("; "))
    module = Module(f"{prelude}{lines}def f(n: int):\n{indent(body, '    ')}\n".encode(), None)
    return Function(module, module.tree.body[-1])


def place(*source):
    return read(*source)[:2]


GUARD = "if n < 0: raise Refused\nreturn n"
COUNT = "k = 0\n# @kern:invariant {}\nwhile n > 0: n, k = n - 1, k + 1\nreturn k"


@pytest.mark.parametrize(
    ("markers", "body", "verdict"),
    [
        ("ensures True", GUARD, "gap"),
        ("ensures True", "checked(n)", "gap"),
        ("requires n >= 0", GUARD, "holds"),
        ("ensures result > 0", GUARD, "fault"),
        ("raises Refused", GUARD, "holds"),
        ("raises Exception", GUARD, "holds"),
        ("raises Empty", GUARD, "fault"),
        ("raises Custom", GUARD, "fault"),
        ("raises KeyError", "checked(n)", "fault"),
        ("raises Refused", "checked(n)", "holds"),
        ("raises Exception", "raise SystemExit", "fault"),
        ("raises MemoryError", "raise MemoryError", "holds"),
        ("raises IOError", "raise FileNotFoundError('x')", "holds"),
        ("raises ValueError if n < 0", GUARD, "holds"),
        ("raises ValueError if n <= 0", GUARD, "fault"),
        ("raises ValueError if n < -1", GUARD, "fault"),
        ("raises ValueError if n < 0", f"n = -n\n{GUARD}", "fault"),
        ("raises KeyError if n < -1; raises Refused if n < 0", GUARD, "holds"),
        ("raises KeyError if n < -1; raises Refused if n == -1", GUARD, "fault"),
        ("raises KeyError if n < -1; raises Refused", GUARD, "holds"),
        ("raises KeyError if n > 1; raises Refused", GUARD, "fault"),
        ("raises ArithmeticError if n == 0", "1 // n", "holds"),
        ("raises ValueError", "1 // n", "fault"),
        ("raises ValueError", "raise ValueError(1 // n)", "fault"),
        ("raises TypeError", "raise ValueError('%r' % None)", "fault"),
        ("raises TypeError", "raise ValueError('%d' % None)", "holds"),
        ("raises AttributeError if n", "(None if n else Box(1)).size", "holds"),
        ("raises TypeError", "(None if n else Box(1)).size", "fault"),
        ("raises UnboundLocalError if n", "if not n: x = 1\nx", "holds"),
        ("raises UnboundLocalError", "if not n: x = 1\nall(x for _ in (1, 2))", "fault"),
        ("raises ZeroDivisionError", "all(1 // k for k in range(n, 3))", "holds"),
        ("raises Refused", "all(checked(k) for k in range(n, 3))", "holds"),
        ("ensures True", "all(checked(k) for k in range(n, 3))", "gap"),
        ("raises AssertionError", "assert n", "fault"),
        ("raises AssertionError", "if n: raise AssertionError", "holds"),
        ("raises ValueError", "is_even(n)", "fault"),
        ("ensures True", "is_even(n)\nraise Refused", "fault"),
        ("raises ZeroDivisionError; ensures 1 // result < 2", "return n", "fault"),
        ("raises Refused; ensures checked(result) >= 0", "return n", "fault"),
        ("raises ValueError if 1 // n > 9", "pass", "gap"),
        ("raises ValueError if checked(n) < 0", "pass", "gap"),
        # Nothing but a real exception narrows a `requires`.
        ("requires is_even(n); ensures result >= 0", "return n", "fault"),
        ("requires is_even(n); ensures result % 2 == 0", "return n", "holds"),
        ("requires n < 0 and all(is_even(k) for k in (n, 2))", "assert n % 2 == 0", "holds"),
        ("requires n < 0 and all(is_even(k) for k in (n, 2))", "assert False", "fault"),
        ("requires n == 0 or AGAINST", "assert n == 0", "fault"),
        ("requires n == 0 or defaulted()", "assert n == 0", "fault"),
        ("requires checked(n) >= 0", "assert n >= 0", "holds"),
        ("requires n % 2 == 0", "half(n)", "holds"),
        ("ensures result", "return AGAINST and defaulted()", "holds"),
        ("raises ValueError if not is_even(n)", "if n % 2: raise Refused", "holds"),
        ("ensures result == old(n) + 1 == n + 1", "n += 1\nreturn n", "holds"),
        ("ensures result == old(n)", "n += 1\nreturn n", "fault"),
        ("ensures all(old(n) == n < 2 for n in (0, 1))", "pass", "holds"),
        ("requires n >= 0; ensures result == n", COUNT.format("n >= 0 and k + n == old(n)"), "holds"),
        (
            "requires n >= 0; ensures result == n",
            COUNT.format("all(n >= 0 and k + n == old(n + z) for z in (0,))"),
            "holds",
        ),
    ],
)
def test_how_a_contract_is_judged(markers, body, verdict):
    function = read(markers, body)
    translation = Translation(*function[:2])
    has_gap = has_model(translation.completeness())
    assert ("fault" if has_model(translation.correctness()) else "gap" if has_gap else "holds") == verdict
    seen = {each.is_gap for n in range(-3, 4) if (each := Replay().failure(function, {"n": n}, 100))}
    assert ("fault" if False in seen else "gap" if seen else "holds") == verdict


def test_the_limit_on_shifts_rules_out_no_call():
    assert 0 << 2**40 == 0
    assert has_model(Translation(*place("requires 0 << n == 0", "assert n < 2**40")).correctness())


@pytest.mark.parametrize(
    ("markers", "body"),
    [("ensures is_even(result)", "return 2 * n"), ("requires True", COUNT.format("is_even(2 * n)"))],
)
def test_a_helper_used_against_its_requires_is_a_gap_in_the_contract(markers, body):
    translation = Translation(*place(markers, body))
    assert (has_model(translation.correctness()), has_model(translation.completeness())) == (False, True)


@pytest.mark.parametrize(
    ("markers", "body", "kind", "words"),
    [
        ("requires spin(n)", "pass", Forbidden, "`diverges`"),
        ("diverges; ensures spin(n)", "pass", Forbidden, "`diverges`"),
        ("raises ValueError if spin(n)", "pass", Forbidden, "`diverges`"),
        ("diverges", COUNT.format("spin(n)"), Forbidden, "`diverges`"),
        ("ensures old(n, n)", "pass", Forbidden, "one expression"),
        ("requires old(n)", "pass", Unsupported, "does not define"),
        ("raises Missing", "pass", Unsupported, "does not define"),
        ("raises int", "pass", Unsupported, "exception class"),
        ("raises Box", "pass", Unsupported, "exception class"),
        ("raises decimal.Context", "pass", Unsupported, "exception class"),
        ("raises StopIteration", "all(stops(k) for k in (1, 2))", Unsupported, "inside a generator"),
        ("raises ValueError", "raise ValueError('%s' % (n, n))", Unsupported, "%s"),
    ],
)
def test_what_cannot_be_judged_is_refused(markers, body, kind, words):
    with pytest.raises(kind, match=words):
        Translation(*place(markers, body))


def test_old_is_refused_where_the_module_gives_it_another_meaning():
    with pytest.raises(Forbidden, match="rename"):
        Translation(*place("ensures old(n) == n", "pass", "def old(n): return 0\n"))


def test_a_call_of_a_diverging_function_is_noted():
    assert [each.func.id for each in Translation(*place("requires True", "spin(n)")).diverging_calls] == [
        "spin"
    ]


@pytest.mark.parametrize(
    ("marker", "is_meaningful"), [("raises Refused", False), ("raises Refused if n < 0", True)]
)
def test_always_raising_is_vacuous_unless_the_contract_demands_it(marker, is_meaningful):
    assert has_model(Translation(*place(f"requires n < 0; {marker}", GUARD)).returning()) == is_meaningful


def test_a_constant_does_not_meet_a_contract_that_demands_an_exception():
    translation = Translation(*place("ensures result == result; raises Refused if n < 0", GUARD))
    assert [has_model(translation.wrong_result(each)) for each in (None, 0)] == [False, True]


def test_a_raises_condition_that_is_given_up_refutes_nothing():
    function = read("raises ValueError if all(True for _ in range(n))", "pass")
    assert [Replay().failure(function, {"n": n}, 6) is None for n in (1, 9)] == [False, True]
