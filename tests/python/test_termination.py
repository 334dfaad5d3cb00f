"""Whatever variant is guessed, a loop that can hang is not shown to end."""

from textwrap import indent

import pytest

from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.modules import Module
from tests.support.lowering import falls, has_a_variant, translate
from tests.support.oracle import decide_obligation
from tests.support.projects import write

pytestmark = pytest.mark.slow

PRELUDE = "def drained(n):\n    while n > 0: n -= 1\n    return n\n"


def termination(body, requires="True", hints=()):
    source = f"{PRELUDE}# @kern:requires {requires}\ndef f(a: int, b: int):\n{indent(body, '    ')}\n"
    return translate(source, hints=hints).termination()


def is_shown(found):
    """Of the last loop to end."""
    return has_a_variant(found, len(found.whiles) - 1)


def test_a_variant_may_rest_on_a_hinted_invariant():
    hints = [("f loop 1", "invariant", "a >= 0")]
    assert not is_shown(termination("while a: a //= 10", "a >= 0"))
    assert is_shown(termination("while a: a //= 10", "a >= 0", hints))


def test_a_loops_variant_may_see_where_it_began_and_a_recursions_may_not():
    assert falls(termination("while a < 9 + b: a += 1"), 0, "before(b) - a")
    assert not falls(termination("while a: a -= 1"), 0, "a - before(a)")
    for variant in ("a - before(a)", "a - old(a)"):
        with pytest.raises(Unsupported):
            termination("if a: f(a - 1, b)").stalls(0, variant)


@pytest.mark.parametrize(
    ("body", "ends"),
    [
        ("while not (a >= b or a == 7): a += 1", True),
        ("while a < b:\n    a += 1\n    for _ in range(b): pass", True),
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
    with pytest.raises(Unsupported, match="real"):
        termination("# @kern:decreases f.real\nwhile a > 0: a -= 1").stalls(0, None)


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
    assert is_shown(termination(body)) == ends


@pytest.mark.parametrize("variant", ["deep(a)", "[x for x in {a, b}][0]"])
def test_a_variant_must_be_a_plain_function_of_the_state(variant):
    source = "def deep(n): return deep(n)\n# @kern:requires True\ndef f(a: int, b: int):\n"
    source += f"    # @kern:decreases {variant}\n    while a > 0: a -= 1"
    with pytest.raises(Unsupported):
        translate(source).termination().stalls(0, None)


@pytest.mark.parametrize(
    ("marker", "body", "is_meaningful"),
    [
        ("diverges", "while True: assert a == a", True),
        ("diverges\n# @kern:ensures result > 0", "while True: pass", False),
        ("requires True", "while True: pass", False),
        ("diverges", "while True: raise KeyError", False),
        ("diverges", "for _ in range(a): pass\n    raise KeyError", False),
    ],
)
def test_an_endless_loop_is_no_vacuity_where_it_is_meant(marker, body, is_meaningful):
    translation = translate(f"# @kern:{marker}\ndef f(a: int) -> int:\n    {body}\n")
    assert (decide_obligation(translation.returning()) == "sat") == is_meaningful


def test_a_loop_of_another_module_has_its_own_variant_variables_and_place(tmp_path):
    files = {
        "tank.py": "def drain(n):\n    # @kern:decreases n\n    while n > 0: n -= 1",
        "main.py": "import tank\n# @kern:requires True\ndef f(n: int):\n"
        "    while n > 9: n -= 1\n    tank.drain(n)",
    }
    path = write(tmp_path, files) / "main.py"
    module = Module(path.read_bytes(), path)
    found = Translation(module, module.tree.body[-1]).termination()
    assert [each.place for each in found.whiles] == ["f loop 1", "tank.drain loop 1"]
    assert [falls(found, loop, None) for loop in (0, 1)] == [False, True]


def with_helper(helper):
    source = f"{helper}\n# @kern:requires True\ndef f(a: int):\n    while a > 0: a -= 1"
    return translate(source).termination()


def test_a_helpers_requires_does_not_narrow_a_variant():
    assert falls(with_helper("# @kern:requires n > 5\ndef size(n): return n"), 0, "size(a)")


@pytest.mark.parametrize(
    ("helper", "words"),
    [
        ("# @kern:diverges\ndef size(n): return n", "diverges"),
        ("def size(n):\n    import os\n    return n", "import os"),
    ],
)
def test_a_variant_may_only_call_what_is_read_and_ends(helper, words):
    with pytest.raises(Unsupported, match=words):
        with_helper(helper).stalls(0, "size(a)")
