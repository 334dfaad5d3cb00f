"""The translator and CPython, on the same generated programs and arguments."""

import pytest

from evidence.generators.programs import around
from evidence.soundness import programs
from evidence.soundness.behaviours import ALLOWED, REFUSED, Comparison, Lost
from evidence.soundness.replays import Misjudged, compare_replay
from evidence.soundness.tally import Tally
from kern.python import rebuilding
from kern.python.lower import carried, flow, heap
from tests.support.bodies import allows

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("loops", programs.GROUPS)
def test_the_conditions_allow_what_cpython_does(loops):
    tally = programs.campaign(loops, loops, 25)
    assert not tally.findings, f"{tally.findings[0].cause}\n{tally.findings[0].content.decode()}"
    assert programs.is_conclusive(tally)
    assert tally.total(ALLOWED) > max(20, tally.total(REFUSED))


def test_a_run_that_z3_leaves_undecided_is_a_finding():
    tally = Tally()
    tally.counts.update({("cut", "allowed"): 9, ("cut", "undecided"): 1})
    programs.figures(tally)
    assert [each.cause for each in tally.findings] == ["Z3 decided too few of the calls"]


@pytest.mark.parametrize(
    ("owner", "name", "body", "call"),
    [
        (heap, "make_rivals", "xs.append(1)", "xs = []; ys = xs"),
        (heap, "pin", "grid = [xs]\nxs.append(1)\nreturn grid", "xs = []"),
        (carried.Carried, "widen", "for i in range(a): xs.append(1)", "a = 1; xs = []"),
        (flow.Flow, "check", "raise Exception", "pass"),
    ],
)
def test_the_comparison_notices_a_part_that_does_nothing(monkeypatch, owner, name, body, call):
    monkeypatch.setattr(owner, name, lambda *_: None)
    with pytest.raises(Lost):
        Comparison(around(f"{body}  # {call}")).allows(call)


@pytest.mark.parametrize(
    ("name", "stand_in", "markers"),
    [
        ("_operate", lambda *_: 0, "ensures result[0] == 6"),
        ("_affordable", lambda _: 0, "ensures result[0] != 6"),
    ],
)
def test_the_comparison_notices_a_replay_that_runs_other_code(monkeypatch, name, stand_in, markers):
    source = around("return a * (1 << 1)", f"# @kern:{markers}\n")
    compare_replay(source, "a = 3")
    monkeypatch.setattr(rebuilding, name, stand_in)
    with pytest.raises(Misjudged):
        compare_replay(source, "a = 3")


@pytest.mark.parametrize(
    "body",
    [
        "for i in range(a): pass\nreturn i",
        "i = 7\nfor i in range(a, 0, -2): pass\nreturn i",
        "for i, x in enumerate(xs): i += 10\nreturn i + x",
        "x = None\nfor i in range(a): x = i\nreturn x",
        "x = 1\nfor i in range(a): x = None\nreturn x",
        "x = 1\nfor i in range(a): x = None if i else 'a'\nreturn x",
        "mine = Cart(0, [])\nfor i in xs: mine.n = None\nreturn mine",
        "e = {0: 0}\nfor i in xs: e[0] = None\nreturn e",
        "x = p\nfor i in range(a): x += 1\nreturn x",
        "for i in range(a): x = i\nreturn x",
        "x = y = None\nwhile a > 0: x, y, a = y, a, a - 1\nreturn x",
        "x = 0\nfor i in range(a):\n    for i in xs: x += i\nreturn x + i",
        "i = 0\nwhile (i := i + 1) < a: pass\nreturn i",
        "for i, *zs in [(k, k) for k in xs]: pass\nreturn zs",
        "zs, us = [1], [2]\nfor i in xs:\n    zs, us = us, zs\n    zs.append(i)\nreturn zs, us",
        "zs = us = []\nfor i in xs:\n    zs.append(i)\n    zs = []\nreturn zs, us",
        "zs, us = [], []\nfor i in xs:\n    us = zs\n    zs = [i]\nreturn zs, us, a",
        "mine = Cart(0, [])\nfor i in xs:\n    mine.add(i)\n    mine = Cart(i, mine.items)\nreturn mine",
        "mine = Cart(0, [])\nfor i in xs: mine.items = [i]\nreturn mine",
        "grid, zs = [], []\nfor i in xs:\n    zs.append(i)\n    grid.append(zs)\n    zs = []\nreturn grid",
        "zs = []\ndef grow(): zs.append(1)\nfor i in xs: grow()\nreturn zs",
        "e, v = {}, ''\nfor i in xs: e[i], v = v, v + 'a'\nreturn e",
    ],
)
def test_a_cut_loop_allows_for_what_its_rounds_leave_behind(body):
    comparison = allows(body, *(f"a = {a}; p = True; xs = {[5] * a}" for a in (0, 1, 3)))
    assert comparison.translation.has_cut_loops
