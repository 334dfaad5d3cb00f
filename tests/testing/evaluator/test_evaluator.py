import ast
import textwrap
from collections import defaultdict
from typing import Literal

import pytest

from kern.gate.evaluated import described
from kern.gate.inventory import Inventory
from kern.project.configuration import Configuration
from kern.project.tree import Tree
from kern.testing.evaluator.annotations import conforms
from kern.testing.evaluator.calls import Call, Contract

PRELUDE = """
import collections, io, json, threading

DEFAULT, SEEN = object(), []
if not DEFAULT:
    y = Missing = None

class Item:
    def __init__(self, n=0):
        self.n, self.parts, self.lock = n, [], threading.Lock()

    @property
    def ticket(self):
        self.n += 1
        return self.n

class Slotted:
    __slots__ = ("n",)
    def __init__(self):
        self.n = 0

def spin():
    while True:
        pass
"""


@pytest.fixture
def rule(tmp_path):
    def ruling(markers, body, argument):
        """With the argument afterwards."""
        lines = "".join(f"# @kern:{each}\n" for each in markers.split("; "))
        text = f"{PRELUDE}\n{lines}def f(x):\n{textwrap.indent(body, '    ')}\n"
        (path := tmp_path / "m.py").write_text(text)
        function = Inventory(Tree(str(tmp_path)), Configuration()).functions("m.py")["m.py::f"]
        exec(compile(ast.parse(text), str(path), "exec"), namespace := {})
        value = eval(argument, namespace)
        call = Call(Contract(described("f", function), namespace), {"x": value})
        if call.objection:
            return call.objection, value
        try:
            result = namespace["f"](value)
        except BaseException as problem:
            return call.raised(problem, str(path).__eq__), value
        return call.returned(result), value

    return ruling


@pytest.mark.parametrize(
    ("markers", "body", "argument", "ending"),
    [
        ("requires x > 0", "pass", "0", "outside"),
        ("requires 1 / x", "pass", "0", "outside"),
        ("requires y", "pass", "0", "ill_formed"),
        ("requires spin()", "pass", "0", "too_slow"),
        ("ensures x == [1]", "x.append(1)\nx = []", "[]", "returned"),
        ("ensures x == []", "x.append(1)", "[]", "broken"),
        ("ensures 1 / result", "return 0", "0", "broken"),
        ("ensures result is DEFAULT", "return x", "DEFAULT", "returned"),
        ("ensures result is not DEFAULT", "return x", "DEFAULT", "broken"),
        ("ensures x == old(x)", "x[0].append(1)", "[[]]", "broken"),
        ("ensures len(SEEN) == old(len(SEEN)) + 1", "SEEN.append(x)", "0", "returned"),
        ("ensures x.keys() == old(x.keys())", "x[1] = 2", "{1: 1}", "returned"),
        ("ensures x.items() == old(x.items())", "x[1] = 2", "{1: 1}", "broken"),
        ("ensures x.n == old(x).n + 1", "x.n += 1", "Item()", "returned"),
        ("ensures x.n == old(x).n", "x.n += 1", "Slotted()", "broken"),
        (
            "ensures x == old(x) + [result]",
            "x[0].n = 5\nx.append(Item())\nreturn x[1]",
            "[Item()]",
            "returned",
        ),
        ("ensures x.parts is old(x.parts)", "x.parts.append(1)", "Item()", "returned"),
        ("ensures x.parts is old(x.parts)", "x.parts = []", "Item()", "broken"),
        ("ensures all(a.n == old(a.n) + 1 for a in x)", "x[0].n += 1", "[Item()]", "returned"),
        ("ensures all(x[i] == old(x[i]) for i in range(2))", "x[1] = 5", "[0, 0]", "broken"),
        ("ensures result == old(x[result])", "x.clear()\nreturn 1", "[0, 1]", "returned"),
        ("ensures result is old(x.pop())", "return x.pop()", "[Item()]", "returned"),
        ("ensures not x or old(x[0]) > 0", "pass", "[]", "returned"),
        ("ensures old(x).getvalue() == ''", "x.write('a')", "io.StringIO()", "undecided"),
        ("ensures result == sum(x)", "return sum(x)", "iter([1])", "undecided"),
        ("ensures x > 0", "raise ValueError", "1", "incomplete"),
        ("ensures x > 0", "__import__('sys').exit(2)", "1", "incomplete"),
        ("ensures x > 0", "1 / 0", "1", "broken"),
        ("ensures x > 0", "json.loads('')", "1", "broken"),
        ("raises LookupError", "{}[x]", "1", "raised"),
        ("raises KeyError", "raise LookupError", "1", "broken"),
        ("raises Exception", "assert not x", "1", "broken"),
        ("raises AssertionError", "raise AssertionError", "1", "raised"),
        ("raises ValueError if x", "pass", "1", "broken"),
        ("raises ValueError if x", "raise ValueError", "0", "broken"),
        ("raises ValueError if not x", "x.append(1)\nraise ValueError", "[]", "raised"),
        ("raises ValueError if x; raises KeyError if x > 0", "raise KeyError", "1", "raised"),
        ("raises ValueError if x; raises KeyError if x < 0", "raise KeyError", "1", "broken"),
        ("raises ValueError if 1 / x", "pass", "0", "incomplete"),
        ("raises Missing", "pass", "0", "ill_formed"),
    ],
)
def test_a_call_is_ruled_on(rule, markers, body, argument, ending):
    found, _ = rule(markers, body, argument)
    assert found.ending == ending, found


@pytest.mark.parametrize(
    ("condition", "argument", "look", "expected"),
    [
        ("x.pop() == 1", "[1]", list, [1]),
        ("x['k'] == 0", "collections.defaultdict(int)", dict, defaultdict(int)),
        ("x.ticket == 1", "Item()", lambda x: x.n, 0),
        ("sum(x[0]) == 3", "[(n for n in (1, 2))]", lambda x: list(x[0]), [1, 2]),
        ("x.read(3)", "io.FileIO(json.__file__)", lambda x: (x.tell(), x.close())[0], 0),
    ],
)
def test_a_condition_changes_nothing(rule, condition, argument, look, expected):
    found, value = rule(f"requires {condition}; ensures {condition}", "pass", argument)
    assert (found.ending, look(value)) == ("returned", expected)


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (1, float, True),
        ("1", int, False),
        (None, int | None, True),
        ([1, "2"], list[int], False),
        ({"a": 1}, dict[str, int], True),
        ((1, 2), tuple[int], False),
        ((1, 2), tuple[int, ...], True),
        ("c", Literal["a", "b"], False),
        (None, Tree, False),
        (Configuration(), Tree, True),
    ],
)
def test_only_a_plainly_wrong_type_is_outside_the_contract(value, kind, expected):
    assert conforms(value, kind) is expected
