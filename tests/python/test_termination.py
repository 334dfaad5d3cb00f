"""Whatever guesses are chosen, a loop that can hang is not shown to end."""

from itertools import combinations
from textwrap import indent

import pytest

from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.modules import Module
from tests.python.test_obligations import has_model

pytestmark = pytest.mark.slow

PRELUDE = "def drained(n):\n    while n > 0: n -= 1\n    return n\n"


def termination(body, requires="True"):
    source = f"{PRELUDE}# @kern:requires {requires}\ndef f(a: int, b: int):\n{indent(body, '    ')}\n"
    module = Module(source.encode(), None)
    return Translation(module, module.tree.body[-1]).termination


def is_shown(found, most_facts=1):
    """Of the last loop to end."""
    choices = [each for size in range(most_facts + 1) for each in combinations(range(len(found.facts)), size)]
    loop = len(found.whiles) - 1
    variants = range(len(found.whiles[loop].stalls))
    return any(not has_model(found.obligation(loop, v, facts)) for v in variants for facts in choices)


def test_a_fact_helps_only_if_it_holds_at_first_and_is_kept():
    assert not is_shown(termination("while a: a //= 10", "a >= 0"), most_facts=0)
    assert is_shown(termination("while a: a //= 10", "a >= 0"))
    assert not is_shown(termination("while a: a -= 2", "a >= 0"))


def test_facts_that_contradict_each_other_do_not_vouch_for_themselves():
    assert not is_shown(termination("while a: a //= 10", "a < 0"), most_facts=2)


@pytest.mark.parametrize(
    ("body", "ends"),
    [
        ("while not (a >= b or a == 7): a += 1", True),
        ("while a < b:\n    a += 1\n    for _ in range(b): a += 1", True),
        ("while a < b:\n    a += 1\n    for _ in range(b): a -= 1", False),
        ("while drained(a) < a:\n    if a <= 0: break\n    a -= 1", True),
        ("# @kern:decreases a - 9\nwhile a > 0: a -= 1", True),
        ("# @kern:decreases -a\nwhile a < b: a += 1", True),
        ("# @kern:decreases a\nwhile a < b: a += 1", False),
        ("# @kern:decreases a\n# @kern:decreases b\nwhile a > 0: a -= 1", False),
        ("# @kern:decreases a + 1 // 0 * 0\nwhile a > 0: a -= 1", False),
        ("# @kern:decreases a, b\nwhile a > 0 and b > 0: a, b = (a - 1, 9) if b == 1 else (a, b - 1)", True),
        ("# @kern:decreases b, a\nwhile a > 0 and b > 0: a, b = (a - 1, 9) if b == 1 else (a, b - 1)", False),
        ("t = a, b\nwhile t[0] > 0: t = t[0] - 1, b", True),
    ],
)
def test_a_variant_must_be_defined_and_fall(body, ends):
    assert is_shown(termination(body)) == ends


def test_a_variant_that_cannot_be_read_is_refused():
    with pytest.raises(Unsupported, match="missing"):
        termination("# @kern:decreases missing\nwhile a > 0: a -= 1")


@pytest.mark.parametrize(
    ("body", "ends"),
    [
        ("if a > 0: f(a - 1, b)", True),
        ("if a: f(a - 1, b)", False),
        ("if a > 0: f(b, a)", False),
        ("if a > 0 and b > 0: f(a - 1, 9); f(a, b - 1)", True),
        ("if a > 0: f(a - 1, b); f(a, b)", False),
        ("xs = [0] * a\nwhile xs: xs.pop()", True),
        ("xs = [0] * a\nwhile xs: xs.append(xs.pop())", False),
    ],
)
def test_a_recursion_needs_a_variant_too_and_a_length_may_be_one(body, ends):
    assert is_shown(termination(body), most_facts=0) == ends


@pytest.mark.parametrize("variant", ["deep(a)", "[x for x in {a, b}][0]"])
def test_a_variant_must_be_a_plain_function_of_the_state(variant):
    source = "def deep(n): return deep(n)\n# @kern:requires True\ndef f(a: int, b: int):\n"
    source += f"    # @kern:decreases {variant}\n    while a > 0: a -= 1"
    module = Module(source.encode(), None)
    with pytest.raises(Unsupported):
        _ = Translation(module, module.tree.body[-1]).termination
