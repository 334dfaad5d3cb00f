"""Lists, tuples, strings, dicts and sets, and the objects that they may share."""

import pytest

from tests.support.bodies import allows, means, obstacle
from tests.support.lowering import judge, refusal

LISTS = ["xs = []; a = 0", "xs = [3, 1, 2]; a = -2", "xs = [1, 0]; a = 5"]
TABLES = ["d = {}; a = 1", "d = {2: 5, 1: 0}; a = 1", "d = {2: 5}; a = 3"]


@pytest.mark.parametrize(
    ("body", "calls"),
    [
        ("return xs[a:], xs[:a], xs[1::2], xs[a::-1], (a, 1, 2)[1:], (a, 1)[a:], xs[:0]", LISTS),
        ("xs[a] = 7\ndel xs[0]", LISTS),
        ("zs = [1, 2]\nzs[a] = None\nreturn zs, xs", LISTS),
        ("xs[1:a] = PAIR\ndel xs[:1]", LISTS),
        (
            "x, *zs, i = xs\n*us, b = zs + [a]\nc, *ts = us + [0]\nreturn x, zs, i, us, c",
            [f"{each}; b = 0; ts = ()" for each in LISTS],
        ),
        ("return [1, a] * 2, len(xs * a), [] * a", [*LISTS, "xs = []; a = 2**63"]),
        (
            "return w[a], w[:], w[::-1], list(w), len('abc'), ord(w[:1]), 'ab'[1] + 'c', ''.join([])",
            ["w = 'ab'; a = -1", "w = ''; a = 0"],
        ),
        ("return [k + a for k in xs], [k for k in xs if False], sum(k for k in xs[:1] if k > 1)", LISTS),
        ("return [j * k for j in PAIR if j > a for k in xs], [k for k in (1, a, 0) if k]", LISTS),
        (
            "return list(map(abs, xs)), list(filter(None, (a, 0))), list(filter(lambda k: k > 1, (a, 2)))",
            LISTS,
        ),
        ("return list(enumerate(reversed(xs), start=a)), list(zip(xs, PAIR, strict=False))", LISTS),
        ("return all(xs), any(k > j for k in xs for j in PAIR), all(k < 4 for k in range(a))", LISTS),
        ("return next((k for k in xs if k < 2), None), next(k for k in (a, 1) if k > 1)", LISTS),
        ("return [6 // 0 for k in xs]", ["xs = []", "xs = [1]"]),
        ("d[a] = d.get(a, 0) + 1\nreturn list(d.items()), list(d.keys()), None in d", TABLES),
        ("e = dict(d)\ndel e[a]\nreturn len(e), a in e", TABLES),
        ("e = {1: 2, True: 3}\ne[p] = 4\nreturn list(e.items())", ["p = True", "p = False"]),
        ("return {(1, a): 2}[1, 3], Box(a) in {Box(3)}, d", TABLES),
        ("return {'a': 1, 'ab': 2}[w + 'b'], list(set()), list({a})", ["w = 'a'; a = 1", "w = 'b'; a = 1"]),
        (
            "x = a if p else True\nreturn {1: 5}[x]",
            ["a = 1; p = True", "a = 0; p = True", "a = 0; p = False"],
        ),
        ("return {k % 2: k for k in xs}[1], a in set(xs)", LISTS),
        (
            "zs = xs if p else []\nzs.append(1)\nreturn zs is xs, zs is None",
            ["xs = []; p = True", "xs = []; p = False"],
        ),
        ("x = None\nx[0] = 1", ["pass"]),
        ("return ''[a:], len(set([][a:])), xs is a, len({k + a for k in PAIR})", LISTS),
        ("if a > 1:\n    d[2] += a", TABLES),
        ("return ['a' if k else 'b' for k in range(a)][0]", ["a = 1"]),
        ("zs = []\nzs.extend(k + a for k in xs)\nreturn zs", LISTS),
        (
            "return xs[::2], xs[5::-1], ts[1:], ts + ts, xs[a]",
            [f"xs = [3, 1, 2]; ts = (1, 2); a = {a}" for a in (-3, -4)],
        ),
        ("zs = xs[:]\nzs.extend(zs)\nboth = zs, xs\nboth[0].append(1)\nreturn both", ["xs = [2]"]),
        ("for i, us in enumerate((xs, [])):\n    us.append(i)", ["xs = []"]),
        (
            "x, *zs = xs\n*us, x, i, y = ts\nreturn us, x, i, y",
            ["xs = []; ts = ()", "xs = [1]; ts = (1, 2, 3, 4)"],
        ),
        ("return xs * a", [f"xs = [1]; a = {a}" for a in ("-2**63", "-2**63 - 1")]),
        ("zs = [1]\n(xs if p else zs)[0] = 5\ndel (zs if p else xs)[0]\nreturn zs", ["xs = [2]; p = True"]),
        (
            "x = None\nreturn x[0] if a else x.pop() if b else list(x.keys())",
            ["a = 1; b = 0", "a = 0; b = 1", "a = b = 0"],
        ),
        ("return ord(('a' + chr(a))[1]), ord(chr(0))", ["a = 1", "a = 0x110000"]),
        ("return w == w[::-1], w == w + w, w[:1] + w[2:] == w[1:]", ["w = 'a'", "w = 'ab'"]),
        (
            "return {1: 5, 0: 6, 2: 7}[a if p else True if b else rank]",
            [f"a = 0; p = {p}; b = {b}; rank = Rank.HIGH" for p, b in ((True, 0), (False, 1), (False, 0))],
        ),
        ("return {1: 2} == {1: a}, [a] in {1: [3]}.values(), a in d.keys()", ["a = 3; d = {3: 0}"]),
        ("return list(k for k in PAIR if k > 0), 4 in {k for k in PAIR}, {k for k in (1,)}", ["pass"]),
        (
            "return sum(6 // k if k else True for k in (a, 0)), max(6 / k for k in (2, 3) if 6 // a)",
            ["a = 2"],
        ),
        ("return [j for k in PAIR for j in (k, 0) if j]", ["pass"]),
    ],
)
def test_it_means_what_it_does_in_cpython(body, calls):
    means(body, *calls)


@pytest.mark.parametrize(
    ("body", "calls"),
    [
        ("xs.append(1)\nreturn xs is ys", ["xs = []; ys = [2]", "xs = []; ys = xs"]),
        ("return [k for k in xs if k > a], sum(xs), sum(xs[1:])", LISTS),
        *(
            (f"return sum({item} for k in range(a))", [f"a = {n}; b = 2" for n in (-1, 1, 2, 3, 5)])
            for item in ("b", "7 if k < b else -1", "k", "k == b")
        ),
        ("return [sum(k) for k in rows]", ["rows = [[1, 2], []]"]),
        ("return list(s), {k: a for k in s}", ["s = {1, 2}; a = 1"]),
        ("return list({1, 0})", ["pass"]),
        ("return rate == rate, rate in [rate], [rate] == [rate]", ["rate = float('nan')"]),
        ("return {k: 1 for k in [*xs, True]}", ["xs = [1]", "xs = []"]),
        (
            "zs = []\ntry:\n    zs.extend(6 // k for k in xs)\n"
            "except ZeroDivisionError:\n    pass\nreturn zs",
            ["xs = [1, 0]"],
        ),
    ],
)
def test_it_allows_what_cpython_does(body, calls):
    allows(body, *calls)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("grid = [xs]\nxs.append(1)", "may be an item of a container"),
        ("rows[0].append(1)", "may be an item of a container"),
        ("return rows[0] is xs", "on an item of a container"),
        ("return [xs.pop() for k in ts]", "from inside a condition or a comprehension"),
        ("zs = us = []\nfor i in xs:\n    zs.append(i)\n    zs = []\nreturn len(us)", "under another name"),
        ("zs = us = []\nfor i in xs:\n    zs = []\nreturn zs is us", "may or may not be one"),
        ("cart.items = cart\nreturn [cart]", "refer to themselves"),
        ("zs = []\nzs.extend(k for k in xs if k not in zs)", "an iterator may have filled in part"),
        ("return sum(None if k == 1 else 6 // k for k in (a, b))", "while its items are being used"),
        ("return max((6 // k for k in xs), key=lambda k: d[k])", "while its items are being used"),
        ("return xs[::a]", "whose step is not a constant"),
        ("xs[::2] = []", "`xs[::2] = []`"),
        ("ts[0] = 1", "on a value of this type"),
        ("del ts[0]", "`del ts[0]`"),
        ("return a[0]", "on a value of this type"),
        ("return ord(a)", "`ord(a)`"),
        ("return {1, 'a'}", "keys of several types"),
        ("return {a if p else w}", "keys of several types"),
        ("return xs in d.keys()", "may have no hash"),
        ("return sum((k for k in xs), xs.pop())", "may change what it is going through"),
        ("return {xs}", "a key of this type"),
        ("return dict(xs)", "`dict(xs)`"),
        ("return list(xs.keys())", "on anything but a dict"),
        ("return list(reversed(s))", "reversed(s)"),
        ("return list(zip())", "zip()"),
        ("return list(map(abs, xs, ys))", "map(abs, xs, ys)"),
        ("return list(enumerate(xs, 1, 2))", "enumerate(xs, 1, 2)"),
        ("return list(enumerate(xs, 1, start=2))", "enumerate(xs, 1, start=2)"),
        ("return next((k for k in xs), 1, 2)", "`(k for k in xs)`"),
        ("return abs(k for k in xs)", "`(k for k in xs)`"),
        ("return max((k for k in xs), 1)", "`(k for k in xs)`"),
        ("return cart.add(k for k in xs)", "`(k for k in xs)`"),
        ("return list(s.keys())", "on anything but a dict"),
        ("return list(reversed(s if p else xs))", "reversed("),
        ("return list(rate)", "on a value of this type"),
        ("return dict(s)", "`dict(s)`"),
        ("del s[1]", "`del s[1]`"),
        ("return ts.copy()", "`ts.copy()`"),
        ("return frozenset(s).copy()", "`frozenset(s).copy()`"),
        ("return {cart}", "a key of this type"),
        ("return (a, xs) in d.keys()", "may have no hash"),
        ("if p:\n    grid = [xs]\nxs.append(1)", "may be an item of a container"),
        ("grid = [xs for k in ts]\nxs.append(1)", "may be an item of a container"),
        ("grid = [d]\nd[1] = 1", "may be an item of a container"),
        ("for us in (xs, []) if p else (xs,):\n    us.append(1)", "may be an item of a container"),
        ("return [d][0] is d", "on an item of a container"),
        ("return s is [s][0]", "on an item of a container"),
        ("s.update(k for k in xs if k not in s)", "an iterator may have filled in part"),
        ("return max(6 // k if p else w for k in (a, b))", "while its items are being used"),
        (
            "return max((xs.pop() for k in PAIR), key=lambda k: d[k], default=0)",
            "while its items are being used",
        ),
        *(
            (f"zs = {start}\nreturn {use}", "may change what it is going through")
            for start, use in (
                ("[1, 2]", "all(zs.reverse() is None for k in zs)"),
                ("[1]", "all(zs.append(1) is None for k in zs)"),
                ("[1, 2]", "[1 for k in zs if zs.pop() for j in ()]"),
                ("[1, 2]", "[zs.pop() for k in zs]"),
                ("[1, 2]", "next((k for k in zs), zs.pop())"),
                ("[1, 2]", "list(enumerate(zs, zs.pop()))"),
            )
        ),
        ("return [1 for k in PAIR for j in [j]]", "uses a name before its loop"),
        ("return next(j for k in xs for j in ys)", "next("),
        ("return [j for k in xs for j in ys]", "a loop inside one of unknown length"),
        ("return [k for k in PAIR for k in PAIR]", "two loops over one name"),
        ("return all(k for k in xs if k == 1 or j for j in PAIR)", "uses a name before its loop"),
        ("return all(k for k in xs async for j in xs)", "an asynchronous generator"),
    ],
)
def test_what_is_refused(body, why):
    assert why in obstacle(body)


@pytest.mark.parametrize(
    ("kind", "why"), [("dict[int | None, int]", "a key of this type"), ("set[object]", "`object`")]
)
def test_none_is_not_taken_to_be_missing_from_a_table_that_could_hold_it(kind, why):
    source = f"# @kern:ensures not result\ndef f(d: {kind}) -> bool:\n    return None in d"
    assert why in refusal(source)


def test_a_strict_zip_needs_equal_lengths():
    source = (
        "# @kern:requires {}\ndef f(xs: list[int], ys: list[int]):\n    return list(zip(xs, ys, strict=True))"
    )
    assert [judge(source.format(each)) for each in ("len(xs) == len(ys)", "True")] == ["holds", "fault"]
    assert "in a `requires`" in refusal(source.format("all(x < y for x, y in zip(xs, ys, strict=True))"))


SHELF = """
class Shelf:
    def __init__(self, n: int):
        self.n = n
    def __len__(self):
        return self.n
    def __getitem__(self, place):
        return self.n + place
    def __setitem__(self, place, item):
        self.n = item - place
    def __iter__(self):
        return self
    def __eq__(self, other):
        return True
# @kern:requires {}
# @kern:ensures result == 5
def f(n: int):
    shelf = Shelf(n)
    {}
"""


@pytest.mark.parametrize(
    ("requires", "body", "answer"),
    [
        ("True", "shelf[2] = 4; return shelf[3]", "holds"),
        ("0 <= n < 2**63", "return len(shelf) - n + 5", "holds"),
        ("n < 2**63", "return len(shelf) - n + 5", "fault"),
        ("0 <= n", "return len(shelf) - n + 5", "fault"),
    ],
)
def test_a_class_may_act_as_a_container(requires, body, answer):
    assert judge(SHELF.format(requires, body)) == answer


@pytest.mark.parametrize(
    ("body", "why"),
    [("shelf[1:]", "`shelf[1:]`"), ("list(shelf)", "own `__iter__`"), ("{shelf}", "own equality")],
)
def test_what_is_refused_of_such_a_class(body, why):
    assert why in refusal(SHELF.format("True", body))


def test_terms_do_not_double_with_each_change_of_a_list(monkeypatch):
    monkeypatch.setattr("kern.python.lower.sequences._LARGEST_ITEM", 20)
    means("xs.pop(a)\n" * 3, "a = 1; xs = [1, 2, 3, 4, 5]")
    assert len(allows("xs.pop(a)\n" * 20).translation.f.terms) < 20_000


def test_where_terms_do_double_lowering_gives_up(monkeypatch):
    monkeypatch.setattr("kern.python.lower.flow._MOST_TERMS", 2000)
    assert "unfold into more than" in obstacle("w = w[a:] + w[b:]\n" * 30)
