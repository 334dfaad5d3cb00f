"""Statements, exceptions and the order in which things happen."""

import pytest

from evidence.generators.programs import around
from evidence.soundness.behaviours import Comparison
from tests.support.bodies import allows, means, obstacle
from tests.support.lowering import judge, refusal


@pytest.mark.parametrize(
    ("body", "calls"),
    [
        ("x: int\ni: int = a\n'text'\nreturn x if p else i", ["a = 1; p = True", "a = 1; p = False"]),
        ("match a:\n    case 1:\n        return 2", ["a = 1", "a = 0"]),
        ("# @kern:invariant True\nfor x in []:\n    return x + 1", ["pass"]),
        ("x = 1\nreturn sum((x for k in PAIR), (x := 5))", ["pass"]),
        ("return sum((xs.pop() for k in PAIR), len(xs))", ["xs = [1, 2, 3]"]),
        ("return max((6 // k for k in (a, 1)), default=xs[0])", ["a = 0; xs = []", "a = 0; xs = [1]"]),
        ("x = 1\nif p:\n    del x\nreturn x", ["p = True", "p = False"]),
        ("x = 1\nx += (x := 5)\nreturn x + (x := 2) + x", ["pass"]),
        ("zs = xs\nzs[0], zs = 5, []\nreturn zs", ["xs = [1]", "xs = []"]),
        ("xs[0] += push(xs, 7)\ncart.n += cart.add(1)", ["xs = [1]; cart = Cart(1, [])"]),
        ("return [*xs, push(xs, 1), *xs], xs + [xs.pop()]", ["xs = [4]"]),
        ("x, y = zip(xs, xs)\nreturn y", ["xs = [1, 2]", "xs = [1]"]),
        (
            "return 0 < a < 6 // a, o or a, o and a, a in d.values()",
            ["a = 0; o = None; d = {1: 0}", "a = 2; o = 3; d = {}"],
        ),
        (
            "if p:\n    x = 1\ndel x\nassert a, f'{xs}'",
            ["p = False; a = 1; xs = []", "p = True; a = 0; xs = []"],
        ),
        ("raise KeyError from Refused(6 // a)", ["a = 0"]),
        ("try:\n    6 // a\nfinally:\n    xs.append(1)", ["a = 0; xs = []"]),
        (
            "try:\n    xs[0]\nexcept IndexError:\n    try:\n        d[0]\n    except KeyError:\n"
            "        pass\n    raise",
            ["xs = []; d = {}"],
        ),
        (
            "try:\n    try:\n        xs[0]\n    except IndexError as x:\n        pass\n    x = 1\n"
            "    return 2\nfinally:\n    xs.append(x)",
            ["xs = []"],
        ),
        ("if not (p or a > 0):\n    return 1 if p else 2 if a > 0 else 3", ["p = False; a = 0"]),
        ("if not (p and a > 0):\n    return 1 if p else 2", ["p = True; a = 0", "p = False; a = 1"]),
        ("def inner(*k): return k\nreturn inner(a), (x := a) + x", ["a = 1"]),
        (
            "def inner(): return x\ntry:\n    inner()\nexcept UnboundLocalError:\n    return 1\n"
            "except NameError:\n    x = 2\n    return x",
            ["pass"],
        ),
        (
            "x = None if p else Cart(0, []) if a else cart\nx.n = 5\nreturn 1",
            ["p = True; a = 0; cart = Cart(1, [])", "p = False; a = 0; cart = Cart(1, [])"],
        ),
        (
            "match xs:\n    case [1, *zs]:\n        return zs\n    case [x, 2]:\n        return x",
            ["xs = [1]", "xs = [3, 2]", "xs = [3, 3]"],
        ),
        (
            "match rate:\n    case [x]:\n        return 1\n    case object():\n        return 2",
            ["rate = 1.0"],
        ),
        ("assert a, 6 // b\nassert b", ["a = 0; b = 0", "a = 0; b = 1", "a = 1; b = 0"]),
        (
            "for i in range(3):\n    try:\n        return 1\n    finally:\n        continue\nreturn i",
            ["pass"],
        ),
        (
            "for i in PAIR:\n    try:\n        break\n    finally:\n"
            "        xs.append(i)\nelse:\n    return 1",
            ["xs = []"],
        ),
        (
            "try:\n    return xs.pop()\nfinally:\n    xs.append(6 // a)",
            ["xs = []; a = 0", "xs = []; a = 1", "xs = [1]; a = 2"],
        ),
        ("try:\n    x = 6 // a\nexcept ZeroDivisionError as x:\n    pass\nreturn x", ["a = 0", "a = 2"]),
        (
            "x = 1\ntry:\n    try:\n        raise Refused\n"
            "    except Refused as x:\n        raise KeyError from x\nexcept:\n    return x",
            ["pass"],
        ),
        (
            "try:\n    xs[6 // a]\nexcept IndexError:\n    return 1\n"
            "except (KeyError, ArithmeticError):\n    raise\nelse:\n    xs[9]",
            ["xs = []; a = 0", "xs = []; a = 1", "xs = [1]; a = 7"],
        ),
        ("raise (KeyError if p else Refused(a)) from None", ["p = True; a = 1", "p = False; a = 1"]),
        (
            "try:\n    for i in PAIR:\n        helper(a + i)\nexcept Refused:\n    return i",
            ["a = -2", "a = 4", "a = 0"],
        ),
        (
            "return next((k for k in xs[1 // a:]), d[a])",
            ["a = 0; xs = []; d = {}", "a = 1; xs = [1]; d = {1: 5}"],
        ),
    ],
)
def test_it_means_what_it_does_in_cpython(body, calls):
    means(body, *calls)


def test_an_exception_may_leave_a_comprehension_at_any_item():
    allows("return careful(xs, a)", "xs = [1, 2]; a = 2", "xs = [1, 2]; a = 0")
    allows(
        "try:\n    return all(6 // k for k in xs)\nexcept Exception:\n    return xs[9]",
        "xs = [7, 0]",
        "xs = [1, 0]",
    )


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("raise", "outside an `except`"),
        ("raise a", "raises what may be no exception"),
        ("kind = KeyError\ntry:\n    pass\nexcept kind:\n    pass", "`except kind`"),
        ("try:\n    pass\nexcept LIMIT:\n    pass", "`except LIMIT`"),
        ("kind = KeyError\ntry:\n    pass\nexcept (KeyError, kind):\n    pass", "`except (KeyError, kind)`"),
        ("try:\n    pass\nexcept Cart:\n    pass", "`except Cart`"),
        ("if NotImplemented:\n    pass", "`NotImplemented` as a condition"),
        ("return old(a)", "`old`"),
        ("@print\ndef inner(): pass", "an inner function with a default, a decorator"),
        ("return 1\nyield", "`(yield)`"),
        ("match range(a):\n    case []:\n        pass", "match range(a)"),
        *(
            (f"match a:\n    case {pattern}:\n        pass", "`match a:`")
            for pattern in ("int(x, y)", "object(x)", "PAIR()")
        ),
        ("del cart.n", "`del cart.n`"),
        ("import os", "`import os`"),
        ("def inner(k: Missing): pass", "`Missing`"),
        ("def inner(k: int) -> int | 'Refused': pass", "whose annotations may raise"),
        ("def inner(k: print()): pass", "def inner"),
        ("return b'x'", "`b'x'`"),
        ("return {**d}", "`{**d}`"),
        ("return [(x := k) for k in xs]", "x := k"),
        ("x = 1\nfor i in xs:\n    x = (x,)", "keep changing type"),
        ("for i in xs:\n    xs.append(i)", "may change what it is going through"),
        ("def last(k):\n    while k: k -= 1\nreturn [last(k) for k in xs]", "a loop in a function that"),
        ("return [careful(xs, k) for k in ys]", "caught between two loops of unknown length"),
        ("return list(map(lambda k: next(j for j in xs if j > k), ys))", "StopIteration inside a generator"),
        ("zs = [1, 2]\nreturn helper(*zs, c=zs.pop())", "may change what it is going through"),
    ],
)
def test_what_is_refused(body, why):
    assert why in obstacle(body)


def test_a_handler_may_name_a_constant_tuple_of_classes():
    source = """
        EXPECTED = (KeyError, {})
        # @kern:ensures True
        def f(a: int):
            try:
                return 1 // a
            except EXPECTED as problem:
                return 0
    """
    assert [judge(source.format(each)) for each in ("ArithmeticError", "IndexError")] == ["holds", "fault"]


def test_obstacles_are_listed_inside_and_after_an_unsupported_statement():
    found = obstacle(
        "for x in b'a':\n    if x:\n        break\n    return b'b'\nelse:\n    b'c'.x\nreturn x, b'd'"
    )
    assert [each for each in "abcd" if f"b'{each}'" not in found] == []
    assert "`break`" not in found


def test_a_constant_that_cannot_be_read_is_the_only_obstacle():
    source = (
        "def made():\n    import os\n    return b''\nN = made()\n# @kern:ensures True\ndef f():\n    return N"
    )
    assert refusal(source) == "`import os`"


@pytest.mark.parametrize(
    ("loop", "invariant", "answer"),
    [
        ("for i in range(len(xs))", "n == i", "holds"),
        ("for i in range(5, 5 - 2 * len(xs), -2)", "i == 5 - 2 * n", "holds"),
        ("for i, x in enumerate(xs, 1)", "n == i - 1", "holds"),
        ("for i, x in enumerate(xs, 1)", "n == i", "fault"),
        ("for pair in enumerate(xs)", "n >= 0", "fault"),
    ],
)
def test_in_an_invariant_the_counter_is_that_of_the_round_to_come(loop, invariant, answer):
    source = f"""
        # @kern:ensures result == len(xs)
        def f(xs: list[int]):
            n = 0
            # @kern:invariant {invariant}
            {loop}:
                n += 1
            return n
    """
    assert judge(source) == answer


def test_an_unrolled_loop_has_no_runs_past_its_bound():
    comparison = Comparison(around("while a > 0:\n    a -= 1"), unrolling=2)
    assert comparison.allows("a = 2") == "allowed"
    assert comparison.allows_nothing_else("a = 2")
    assert not comparison.translation.has_cut_loops


def test_postponed_annotations_are_not_worked_out():
    function = "# @kern:ensures result\ndef f():\n    def inner(k: Missing): return k\n    return inner(1)"
    assert judge(f"from __future__ import annotations\n{function}") == "holds"
