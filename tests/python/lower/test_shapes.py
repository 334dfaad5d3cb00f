"""Values of each kind, where they are merged, held in a container, left by a loop or given to a function."""

import pytest

from kern.il.formulas import Formulas
from kern.python.lower import shapes
from tests.support.lowering import judge

PRELUDE = """
from dataclasses import dataclass
from datetime import date
from enum import Enum
class Colour(Enum):
    RED = 1
    BLUE = 2
@dataclass(frozen=True)
class Pair:
    left: int
    right: Colour
@dataclass
class Cart:
    n: int
class Short(Exception):
    def __init__(self, by):
        self.by = by
"""


def claim(ensures, signature, body, before=""):
    return f"{PRELUDE}{before}\n# @kern:ensures {ensures}\ndef f({signature}):\n    {body}"


@pytest.mark.parametrize(
    ("signature", "body", "true", "false"),
    [
        (
            "p: bool",
            "return Colour.RED if p else Colour.BLUE",
            "(result is Colour.RED) == p",
            "result is Colour.RED",
        ),
        (
            "xs: list[Pair]",
            "return [e.right for e in xs]",
            "not xs or result[0] is xs[0].right",
            "not xs or result[0] is Colour.RED",
        ),
        (
            "xs: list[dict[int, int]]",
            "return [1 in e for e in xs]",
            "not xs or result[0] == (1 in xs[0])",
            "not xs or result[0]",
        ),
        (
            "c: Colour, d: date",
            "return c in {Colour.RED} and d in {d}",
            "result == (c is Colour.RED)",
            "result",
        ),
        ("p: bool", "return list(Colour)[p]", "(result is Colour.BLUE) == p", "result is Colour.BLUE"),
        ("xs: list[float]", "return 0.5 in [0.5, *xs]", "result", "not result"),
        (
            "xs: list[int]",
            "c = Colour.RED\n    for x in xs:\n        c = Colour.BLUE\n    return c",
            "result in (Colour.RED, Colour.BLUE)",
            "result is Colour.RED",
        ),
        (
            "xs: list[int]",
            "return [Colour['RED' if k else 'BLUE'] for k in xs], "
            "['a' if k else 'b' for k in range(len(xs))]",
            "not xs or (result[0][0] is Colour.RED) == bool(xs[0]) and result[1][0] == 'b'",
            "not xs or result[0][0] is Colour.RED",
        ),
    ],
)
def test_the_true_claim_holds_and_the_false_one_does_not(signature, body, true, false):
    assert [judge(claim(each, signature, body)) for each in (true, false)] == ["holds", "fault"]


RECURSIVE = """
# @kern:raises Short if n < 0
def down(n: int, given):
    if n < 0:
        raise Short(n)
    return down(n - 1, given) if n else 0
"""


@pytest.mark.parametrize("kind", ["dict[int, int]", "Pair", "int | None", "Cart", "list[str]"])
def test_a_recursive_function_gives_one_result_for_the_same_arguments(kind):
    body = "return down(abs(n), a) == down(abs(n), {})"
    assert [
        judge(claim("result", f"n: int, a: {kind}, b: {kind}", body.format(each), RECURSIVE)) for each in "ab"
    ] == ["holds", "fault"]


def test_an_argument_of_an_unknown_type_is_like_no_other():
    assert (
        judge(claim("result", "n: int, a: bytes", "return down(abs(n), a) == down(abs(n), a)", RECURSIVE))
        == "fault"
    )


def test_an_exception_keeps_its_fields_across_a_join():
    body = """try:
        for k in (1, 2):
            if n == k:
                raise Short([k])
    except Short as problem:
        return problem.by[0]
    return n"""
    assert [judge(claim(each, "n: int", body)) for each in ("result == n", "result != 2")] == [
        "holds",
        "fault",
    ]


def test_an_exception_leaves_a_recursive_function_with_any_fields():
    body = "try:\n        return down(n, None) * 0\n    except Short as problem:\n        return problem.by"
    assert judge(claim("result == 0", "n: int", body, RECURSIVE)) == "fault"


def test_only_the_code_of_a_literal_gives_one():
    f = Formulas()
    codes = [shapes.text(f, each).code.params[0] for each in ("", "é\ud800")]
    assert [shapes.literal_of(each) for each in (*codes, 0xFEFF, 7, -1)] == ["", "é\ud800", None, None, None]


@pytest.mark.parametrize("other", ["str(Colour.RED)", "[*{1, 2}]", "holds(n, x, y)"])
def test_a_recursion_that_looks_for_a_nan_may_tell_two_apart_whatever_else_is_unknown(other):
    before = f"""
def holds(n, x, y): return x in [y] if n <= 0 else holds(n - 1, x, y)
def finds(n, x, y): return (x in [y], {other})[0] if n <= 0 else finds(n - 1, x, y)
"""
    body = "x, y = float('nan'), float('nan'); holds(n, x, y); return finds(n, x, x) == finds(n, x, y)"
    assert judge(claim("result or n < 9", "n: int", body, before)) == "fault"


@pytest.mark.parametrize("index", [-2, 1])
def test_a_missing_index_gives_something_of_the_items_type(index):
    f = Formulas()
    item = shapes.text(f, "a")
    assert shapes.at(f, (item,), f.integer(index)) == item
