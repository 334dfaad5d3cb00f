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
        ("return list(map(max, xs, ys))", "map(max, xs, ys)"),
        ("return next(j for k in xs for j in ys)", "next("),
        ("return [j for k in xs for j in ys]", "a loop inside one of unknown length"),
        ("return [k for k in PAIR for k in PAIR]", "two loops over one name"),
        ("return all(k for k in xs if k == 1 or j for j in PAIR)", "uses a name before its loop"),
        ("return all(k async for k in xs)", "an asynchronous generator"),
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
