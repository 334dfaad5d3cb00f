"""What each of a function's obligations says, as Z3 decides it."""

from contextlib import suppress

import pytest

from kern.inference.variants import likeliest
from kern.logic import numerals
from kern.logic.walk import subterms
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.modules import Module
from tests.support.lowering import falls
from tests.support.oracle import decide_obligation

PRELUDE = '''\
from dataclasses import dataclass
from typing import Optional
Cents = int
@dataclass(frozen=True)
class Range:
    """Of cents."""
    high: Cents
    low: int = -1
    def width(self):
        self.LIMIT = 0
LIMIT = Range(9)
# @kern:requires n > 0
# @kern:ensures result >= 0
def half(n): return n // 2
def checked(n):
    if n < 0: raise ValueError("%d is negative" % n)
    return n
'''


def translate(heading, body, requires="True", ensures="True"):
    markers = f"# @kern:requires {requires}\n# @kern:ensures {ensures}\n"
    module = Module(f"{PRELUDE}{markers}def f{heading}:\n    {body}\n".encode(), None)
    return Translation(module, module.tree.body[-1])


def has_model(obligation):
    return {"sat": True, "unsat": False}[decide_obligation(obligation)]


@pytest.mark.parametrize(
    ("heading", "body", "true", "false"),
    [
        ("(n: int = None)", "return n", "result == n", "result is not None"),
        ("(n: Optional[Cents])", "return n or 0", "result is not None", "result == n"),
        ("(n: None)", "return n", "result is None", "result is not None"),
        ("(r: Range)", "return Range(r.high)", "result.low == -1", "result == r"),
        ("()", "return LIMIT.high", "result == 9", "result == 0"),
        ("(n: int)", "return (n,) in range(n, n + 1)", "not result", "result"),
        ("(n: int)", "return checked(n)", "checked(result) == n", "checked(-result) <= 0"),
        ("(p: bool, xs: list[int])", "return xs if p else None or xs", "len(result) == len(xs)", "result"),
        ("(p: bool, xs: list[int] | None)", "return xs or xs", "(result is None) == (xs is None)", "result"),
    ],
)
def test_correctness_has_a_model_only_if_the_ensures_can_fail(heading, body, true, false):
    assert not has_model(translate(heading, body, ensures=true).correctness())
    assert has_model(translate(heading, body, ensures=false).correctness())


@pytest.mark.parametrize(
    ("body", "enough", "too_little", "what"),
    [
        ("half(n)", "n > 0", "n >= 0", "`half(n)` may break requires n > 0"),
        ("raise ValueError('%d' % (1 // n))", "n != 0", "n < 9", "`1 // n` may divide by zero"),
    ],
)
def test_requires_rules_out_a_violation(body, enough, too_little, what):
    assert not has_model(translate("(n: int)", body, enough).correctness())
    loose = translate("(n: int)", body, too_little)
    assert has_model(loose.correctness())
    assert [each.label.describe() for each in loose.violations] == [what]


def test_lines_are_proved_apart_only_where_there_is_a_quantifier():
    body = "assert xs[0] != 1\n    assert xs[0] != 2"
    found = [translate("(xs: list[int])", body, each) for each in ("xs", "all(x > 2 for x in xs)")]
    assert [len(each.cases) for each in found] == [1, 2]


def test_a_recursive_callee_must_keep_its_contract_whatever_its_caller_requires():
    callee = "# @kern:ensures result > 0\ndef g(n: int) -> int: return g(n - 1) if n > 0 else 0\n"
    module = Module(f"{callee}# @kern:requires 2 < n < 1\ndef f(n: int): g(n)".encode(), None)
    translation = Translation(module, module.tree.body[-1])
    assert has_model(translation.correctness())
    assert "the stack is deep enough" in translation.assumptions


def test_a_number_too_large_to_work_out_stays_a_term(monkeypatch):
    monkeypatch.setattr(numerals, "MAX_NUMBER_BITS", 100)
    translation = translate("()", "return 3 ** 90", ensures=f"result == {3**90}")
    assert not has_model(translation.correctness())
    assert all(t.params[0] < 2**100 for t in subterms(translation.claim.result.term) if t.op == "int")


def test_short_lists_leave_out_the_bugs_that_need_a_long_one():
    translation = translate("(t: tuple[int, list[int]])", "assert len(t[1]) < 4")
    whole = translation.correctness()
    assert [has_model(translation.with_short_lists(whole, longest)) for longest in (3, 4)] == [False, True]


@pytest.mark.parametrize(
    ("loop", "is_shown"),
    [
        ("while a < b: a += 1", True),
        ("while a <= b: a += 1", True),
        ("while a < b: a -= 1", False),
        ("while a >= b and b: a -= 2", True),
        ("while a > b: a += 1", False),
        ("while b: a, b = b, a % b", True),
        ("while b: b -= 1", False),
        ("while a != b: a += 1", False),
        ("while a == b: pass", False),
        ("while True: a -= 1", False),
        ("while a in xs: a -= 1", False),
        ("while xs: a -= 1", False),
    ],
)
def test_the_first_guess_at_a_variant_is_the_gap_in_the_test(loop, is_shown):
    translation = translate("(a: int, b: int, xs: list[int])", loop)
    with suppress(Unsupported):
        assert falls(translation.termination(), 0, likeliest(translation, 0)) == is_shown
        return
    assert not is_shown


@pytest.mark.parametrize(
    ("requires", "is_callable", "returns"),
    [("n > 0", True, True), ("n < 0", True, False), ("n < n", False, False)],
)
def test_whether_any_call_is_allowed_and_whether_any_returns(requires, is_callable, returns):
    translation = translate("(n: int)", "return checked(n)", requires)
    assert (has_model(translation.callable()), has_model(translation.returning())) == (is_callable, returns)


@pytest.mark.parametrize(
    ("returns", "body", "ensures", "ruled_out"),
    [
        ("", "return n * n", "result >= 0", [None]),
        ("", "return n * n + 1", "result >= 1", [None, 0]),
        ("", "return n", "result == result", []),
        ("", "return n - 17", "result == f(n)", []),
        ("", "return n * n", "result == f(-n)", [None, 0, 1]),
        ("", "return n > 0", "result is False or n > 0", [None, 1]),
        ("", "return n", "result is not None", []),
        ("-> int | None", "return n", "result is not None", [None]),
        ("-> float", "return n", "result is not None", []),
        ("-> bytes | None", "return n", "result is not None", []),
    ],
)
def test_which_results_an_ensures_rules_out(returns, body, ensures, ruled_out):
    """None stands for any result of the return type."""
    translation = translate(f"(n: int) {returns}", body, ensures=ensures)
    assert [each for each in (None, 0, 1) if has_model(translation.wrong_result(each))] == ruled_out
