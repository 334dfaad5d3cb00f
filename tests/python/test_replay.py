"""A replay decides that a function is refuted, so it must fail only where the function does."""

import pytest

from kern.python.lower.context import Function
from kern.python.modules import Module
from kern.python.replay import Failure, Replay

PRELUDE = """\
# @kern:requires n > 0
def share(n): return 6 // n
def spin(n):
    while n: pass
def refuse(): raise ValueError
"""
BODY_LINE, ENSURES_LINE = 9, 7


def failure(body, n, requires="True", ensures="True"):
    source = f"{PRELUDE}# @kern:requires {requires}\n# @kern:ensures {ensures}\ndef f(n, /):\n    {body}\n"
    module = Module(source.encode(), None)
    return Replay().failure(Function(module, module.tree.body[-1]), {"n": n}, 100)


def test_a_false_ensures_fails_with_the_result():
    assert failure("return n + 1", 1, ensures="result == 2") is None
    assert failure("return n + 1", 2, ensures="result == 2") == Failure(
        "ensures result == 2 fails", ENSURES_LINE, ("3",), "result == 2"
    )


def test_an_ensures_that_raises_fails():
    assert "fails, as it raises ZeroDivisionError" in failure("return n", 0, ensures="1 // result").what


@pytest.mark.parametrize("requires", ["n > 0", "1 // n", "refuse()", "share(n)", "spin(1)"])
def test_arguments_that_are_not_shown_to_be_allowed_refute_nothing(requires):
    assert failure("assert False", 0).raised is AssertionError
    assert failure("assert False", 0, requires) is None


def test_a_broken_requires_of_a_callee_fails_although_a_plain_call_does_not_show_it():
    what = "it calls share against requires n > 0"
    assert failure("share(n)", 1) is None
    assert failure("share(n)", -1) == Failure(what, BODY_LINE, is_observable=False)
    crash = failure("share(n)", 0)
    assert crash.what.startswith(f"{what}, and it raises ZeroDivisionError")
    assert (crash.line, crash.is_observable) == (2, True)


@pytest.mark.parametrize(
    ("body", "ensures"),
    [
        ("assert spin(n)", "True"),
        ("pass", "spin(n)"),
        ("assert not all(True for _ in range(n * 101))", "True"),
        ("assert not 1 << (n << 21)", "True"),
        ("n <<= n << 21; assert False", "True"),
        ("assert n and missing", "True"),
    ],
)
def test_a_run_that_is_given_up_refutes_nothing(body, ensures):
    assert failure(body, 1, ensures=ensures) is None


def test_one_replay_judges_each_call_afresh():
    source = f"{PRELUDE}# @kern:ensures result < 6\ndef f(n): return share(n)\n"
    module, replay = Module(source.encode(), None), Replay()
    function = Function(module, module.tree.body[-1])
    assert [replay.failure(function, {"n": n}, 9) is None for n in (-1, 2, 1, 2)] == [
        False,
        True,
        False,
        True,
    ]


@pytest.mark.parametrize(
    "body",
    [
        "try: spin(n)\n    except BaseException: assert False",
        "try: spin(n)\n    finally: assert False",
        "assert not 3 ** (n << 21)",
        "assert not [0] * (n << 40)",
        "assert not (n << (1 << 20)) ** 1 * (n << (1 << 20)) * (8 << (1 << 20)) and [1 << 2**30]",
        "assert not sum(range(n << 40))",
        "assert not pow(3, n << 40)",
        "assert not math.factorial(n << 40)",
        "assert not os.getcwd()",
        "return f(n)",
    ],
)
def test_what_would_take_too_long_or_was_not_read_is_given_up(body):
    source = f"import math, os\n{PRELUDE}def f(n):\n    {body}\n"
    module, replay = Module(source.encode(), None), Replay()
    assert replay.failure(Function(module, module.tree.body[-1]), {"n": 1}, 100) is None
    assert replay.has_given_up


@pytest.mark.parametrize(
    "body",
    [
        "try: 1 // 0\n    except ZeroDivisionError: assert False",
        "assert not 0.5 ** n * 2 ** n * sum(range(n + 1))",
        "assert not 'a' * n",
        "assert not pow(3, n << 40, 7)",
        "raise MemoryError",
    ],
)
def test_what_is_cheap_is_not_given_up(body):
    assert failure(body, 1).raised in (AssertionError, MemoryError)
