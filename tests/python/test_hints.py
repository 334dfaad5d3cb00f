"""A hint is proved as a written marker is, so none can hide a fault."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kern.python.errors import Unsupported
from kern.python.lower.hinting import place_of
from tests.support.lowering import falls, judge, refusal, translate

DOUBLE = """
# @kern:requires n >= 0
# @kern:ensures result == 2 * n
def f(n: int) -> int:
    total = 0
    for i in range(n):
        total += 2
    return total
"""
LATE_BUG = DOUBLE.replace("total += 2", "total += 3 if i == 500 else 2")
DEPTH = """
def depth(n):
    return 0 if n <= 0 else depth(n - 1) + 1

# @kern:ensures result >= 0
def f(n: int) -> int:
    return depth(n)
"""


def invariants(*texts, place="f loop 1"):
    return [(place, "invariant", each) for each in texts]


def test_a_hinted_invariant_proves_a_loop():
    assert judge(DOUBLE) == "fault"
    assert judge(DOUBLE, invariants("total == 2 * i")) == "holds"


def test_a_false_hint_has_the_line_of_its_loop():
    found = translate(DOUBLE, hints=invariants("n > 5")).violations
    assert {each.label.line for each in found if each.label.hint} == {6}


def test_a_hint_strengthens_what_is_written():
    source = DOUBLE.replace("    for", "    # @kern:invariant total >= 2 * i\n    for")
    assert judge(source, invariants("total <= 2 * i")) == "holds"
    assert judge(source.replace(">= 2 * i", "> 2 * i"), invariants("total == 2 * i")) == "fault"


@pytest.mark.parametrize(
    "hints",
    [
        invariants("False"),
        invariants("total == 2 * i"),
        invariants("total == 2 * i", "i < 500"),
        invariants("total == 2 * i", "n < 500"),
        invariants("total == 2 * i", "1 // (500 - i) < 9"),
        invariants("total == 2 * i", "[0] * 500 and ([0] * 500)[i] == 0"),
        invariants("total == 2 * i", "before(n) < 500"),
        invariants("total == 2 * i", "old(n) < 500"),
        invariants("False", place="f"),
        [("f", "requires", "n < 500"), *invariants("total == 2 * i", "n < 500")],
        [("f", "requires", "False")],
        [("f", "ensures", "False")],
        [("f loop 1", "requires", "False")],
        [("f", "diverges", "")],
        [("f", "raises", "Exception")],
    ],
    ids=str,
)
def test_no_hint_hides_a_bug(hints):
    assert judge(LATE_BUG, hints) == "fault"


_NUMBERS = st.sampled_from(["i", "n", "total", "2 * i", "0", "500", "501", "before(total)", "n // i"])
_FACTS = st.builds("{} {} {}".format, _NUMBERS, st.sampled_from(["<", "<=", "==", "!="]), _NUMBERS)


@settings(max_examples=30)
@given(st.lists(_FACTS | st.builds("{} or {}".format, _FACTS, _FACTS), max_size=3))
def test_nor_do_any_facts_together(texts):
    assert judge(LATE_BUG, invariants("total == 2 * i or i > 500", *texts)) != "holds"


@pytest.mark.parametrize(
    "text", ["(n := 3) > 0", "(lambda g: g(g))(lambda g: g(g))", "f(n) == total", "f(501) == 1002"]
)
def test_a_hint_cannot_rebind_a_name_or_lean_on_the_claim(text):
    with pytest.raises(Unsupported):
        translate(LATE_BUG, hints=invariants(text))


def test_a_hint_cannot_change_the_state():
    source = "# @kern:ensures not xs\ndef f(xs: list[int], n: int):\n    for _ in range(n): pass\n"
    with pytest.raises(Unsupported, match="chang"):
        translate(source, hints=invariants("xs.clear() is None"))


CATCHER = "def works(g):\n    try: g()\n    except Exception: return False\n    return True\n"


def test_a_hint_cannot_go_back_to_the_start_of_its_loop_by_an_exception():
    source = CATCHER + DOUBLE.replace("== 2 * n", "== 0").replace("total += 2", "total += 2; last = i")
    with pytest.raises(Unsupported, match="catches"):
        translate(source, hints=invariants("works(lambda: before(last)) or True"))


@pytest.mark.parametrize("earlier", ["old(xs[0])", "all(old(xs[i]) for i in [0])"])
def test_nor_can_a_marker_go_back_to_the_entry(earlier):
    markers = f"# @kern:requires not xs\n# @kern:ensures works(lambda: {earlier}) or not xs\n"
    assert "catches" in refusal(f"{CATCHER}{markers}def f(xs: list[int]): xs.append(1)")


@pytest.mark.parametrize("text", ["", "total ==", "total = 1", "\0", "(" * 500, "n\nimport os"])
def test_a_hint_that_is_no_expression_is_refused(text):
    with pytest.raises(Unsupported, match="no Python expression"):
        translate(DOUBLE, hints=invariants(text))


@pytest.mark.parametrize(
    ("hints", "word"),
    [
        ([], "fault"),
        ([("depth", "ensures", "result >= 0")], "holds"),
        ([("depth", "ensures", "result >= 0 and result >= n")], "holds"),
        ([("depth", "ensures", "result >= 1")], "fault"),
        ([("depth", "ensures", "0 <= result < 50")], "fault"),
        ([("depth", "ensures", "False")], "fault"),
        ([("depth", "requires", "False")], "fault"),
        ([("depth", "requires", "n >= 0"), ("depth", "ensures", "result == n")], "fault"),
        ([("f", "ensures", "result >= 0")], "fault"),
    ],
    ids=str,
)
def test_a_helpers_hinted_contract_is_proved_of_its_body_and_its_calls(hints, word):
    assert judge(DEPTH, hints) == word


@pytest.mark.parametrize(("argument", "word"), [("abs(n)", "holds"), ("n", "fault")])
def test_a_hinted_requires_narrows_the_helper_and_binds_its_caller(argument, word):
    hints = [("depth", "requires", "n >= 0"), ("depth", "ensures", "result == n")]
    assert judge(DEPTH.replace("return depth(n)", f"return depth({argument})"), hints) == word


def test_a_hinted_requires_is_a_duty_of_the_recursive_call_too():
    hints = [("depth", "requires", "n >= 5"), ("depth", "ensures", "result >= 5")]
    assert judge(DEPTH.replace("return depth(n)", "return depth(5 + abs(n))"), hints) == "fault"


def test_old_cannot_carry_a_callers_value_into_a_summary():
    source = "def retry(g, k): return g() if k <= 0 else retry(g, k - 1)\n"
    source += DEPTH.replace(">= 0", "< 2").replace("return depth(n)", "return len([*map(depth, range(n))])")
    with pytest.raises(Unsupported, match="recursive or known by its contract"):
        translate(source, hints=[("depth", "ensures", "retry(lambda: old(n), n % 2 // 2) == n")])


ENDLESS = "# @kern:requires True\ndef f(n: int) -> int:\n    return f(n - 1)\n"


@pytest.mark.parametrize("variant", ["n", "-n", "abs(n)", "n % 2, n"])
def test_no_variant_ends_an_endless_recursion(variant):
    assert not falls(translate(ENDLESS).termination(), 0, variant)


@pytest.mark.parametrize(
    ("body", "hints"),
    [
        (
            "if a + a == 1: hang(a, a)\n    while a == 7: x = 0 if a == 3 else None",
            [("hang", "requires", "x is None"), *invariants("a != 7 or x is None")],
        ),
        ("if a == 7: hang(x, a)", [("hang", "requires", "x is None and a == 7")]),
    ],
)
def test_a_variant_is_not_defined_by_a_call_that_never_returns(body, hints):
    source = "def hang(x, a): return hang(0 if a == 3 else None, a)\n"
    source += f"# @kern:requires True\ndef f(a: int):\n    x = '' if a == 1 else None\n    {body}\n"
    assert judge(source, hints) == "holds"
    variant = "hang(None, a) if x is None else 0 if isinstance(x, int) else 1"
    with pytest.raises(Unsupported, match="decreases"):
        falls(translate(source, hints=hints).termination(), 0, variant)


@pytest.mark.parametrize("variant", ["n - before(n)", "n - old(n)", "-rounds_done"])
def test_a_recursions_variant_cannot_see_the_callers_values(variant):
    with pytest.raises(Unsupported):
        translate(ENDLESS).termination().stalls(0, variant)


@pytest.mark.parametrize(
    ("loop", "invariant", "word"),
    [
        ("for x in xs: n += 1", "n == before(n) + rounds_done", "holds"),
        ("for x in xs: n += 1", "n == old(n) + rounds_done", "fault"),
        ("for x in xs: n += 1", "n == before(n)", "fault"),
        ("for x in xs: n += 1", "rounds_done < len(xs)", "fault"),
        ("for x in xs: n += 1", "rounds_done > 0", "fault"),
        ("for i in range(3, n, 2): pass", "i == 3 + 2 * rounds_done", "holds"),
        ("for i in range(3, n, 2): pass", "i == rounds_done", "fault"),
        ("for _ in range(n): xs.append(0)", "len(xs) == len(before(xs)) + rounds_done", "holds"),
        ("for _ in range(n): xs.append(0)", "xs == before(xs)", "fault"),
        ("while n > 0: n -= 1", "n <= before(n)", "holds"),
        ("while n > 0: n -= 1", "n >= before(n)", "fault"),
    ],
)
def test_an_invariant_can_name_the_start_of_its_loop_and_the_rounds_since(loop, invariant, word):
    heading = "# @kern:requires True\ndef f(n: int, xs: list[int]):\n    n += 7\n"
    assert judge(f"{heading}    # @kern:invariant {invariant}\n    {loop}\n") == word


@pytest.mark.parametrize("call", ["before(n + 1)", "before(i)", "before(n, n)", "before(x=n)", "before(len)"])
def test_before_takes_one_variable(call):
    assert "one variable" in refusal(DOUBLE.replace("    for", f"    # @kern:invariant {call} == 0\n    for"))


@pytest.mark.parametrize(
    ("above", "within", "invariant"),
    [
        ("rounds_done = -1\n", "", "rounds_done == -1"),
        ("", "    rounds_done = -1\n", "rounds_done == -1"),
        ("def before(x): return -1\n", "", "before(n) == -1"),
    ],
)
def test_the_projects_own_names_come_first(above, within, invariant):
    heading = f"{above}# @kern:requires True\ndef f(n: int):\n{within}"
    assert judge(f"{heading}    # @kern:invariant {invariant}\n    for _ in range(n): pass\n") == "holds"


def test_a_place_counts_the_loops_of_its_function_in_the_order_of_the_text():
    source = """
    class Tank:
        def drain(self, n):
            while n > 0: n -= 1

    # @kern:requires True
    def f(n: int):
        for i in range(n):
            for j in range(i): pass
        while n > 9: n -= 1
        Tank().drain(n)
    """
    cx = translate(source).claim.cx
    places = {cut.node.lineno: place_of(cx, cut.frames[-1], cut.node) for cut in cx.cuts.values()}
    assert places == {4: "Tank.drain loop 1", 8: "f loop 1", 9: "f loop 2", 10: "f loop 3"}
