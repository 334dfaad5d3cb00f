import ast
import textwrap

import pytest

from kern.compare.reach import reached
from kern.gate.behaviour.exempt import exemption, has_same_code
from kern.gate.behaviour.reverting import Reverter
from kern.project.tree import Tree
from tests.support.projects import write


def reverted(folder, old, new, name):
    base, now = (
        Tree(str(write(folder / side, {"m.py": text}))) for side, text in (("old", old), ("new", new))
    )
    pairs = reached(base, now, ["m.py"]).pairs
    [edits] = [each.edits for each in pairs if each.new.name == name]
    return Reverter(base, now, pairs).reverted(edits)["m.py"]


CASES = {
    "other edits stay": (
        "def f(): return 1\ndef g(): return 1",
        "def g(): return 2\ndef f(): return 2\ndef h(): return 2",
        "f",
        "(f(), g(), h()) == (1, 2, 2)",
    ),
    "what it used comes back": (
        "import math, os\nA = 2\nB = A + 1\n"
        "def twice(n): return 2 * n\ndef f(n=B): return twice(math.floor(n))",
        "import os\ndef f(n=0): return n",
        "f",
        "f() == 6",
    ),
    "a table, and what is made from it": (
        "T = {'é': 1}; T['b'] = 2\nSUM = sum(T.values())\ndef f(): return SUM",
        "T = {'é': 5}; T['b'] = 6; T['c'] = 7\nSUM = sum(T.values())\ndef f(): return SUM",
        "f",
        "f() == 3",
    ),
    "an import": (
        "from math import floor as cut, pi\ndef f(): return cut(pi)",
        "from math import ceil as cut, pi\ndef f(): return cut(pi)",
        "f",
        "f() == 3",
    ),
    "a setter, with tabs": (
        "class C:\n\t@property\n\tdef x(self): return self.y\n\t@x.setter\n\tdef x(self, v):\n\t\tself.y = v",
        "class C:\n\t@property\n\tdef x(self): return -self.y\n"
        "\t@x.setter\n\tdef x(self, v):\n\t\tself.y = 0",
        "C.x.setter",
        "setattr(c := C(), 'x', 3) or c.y == 3",
    ),
    "a method that went, and an operator that came": (
        "class C:\n  def old(self): return 1\n  def f(self): return self.old(), self == self",
        "class C:\n  def f(self): return 0, self == self\n  def __eq__(self, other): return False",
        "C.f",
        "C().f() == (1, True)",
    ),
    "a class's bases and fields": (
        "from dataclasses import dataclass\n@dataclass\n"
        "class C(Exception):\n  a: int\n  b: int = 0\ndef f(): return C(1)",
        "from dataclasses import dataclass\n@dataclass(eq=False)\n"
        "class C:  # A: b\n  b: int\n  a: int = 0\ndef f(): return C(1)",
        "f",
        "f() == C(a=1) and isinstance(f(), Exception)",
    ),
}


@pytest.mark.parametrize(("old", "new", "name", "expected"), CASES.values(), ids=CASES)
def test_the_old_definitions_work_among_the_new(tmp_path, old, new, name, expected):
    names = {"__name__": __name__}
    exec(reverted(tmp_path, old, new, name), names)
    assert eval(expected, names)


def test_the_present_markers_and_doctests_stay(tmp_path):
    new = "@staticmethod\n# @kern:ensures result == 2\ndef f():\n    '>>> f()'\n    return 2"
    old = "@staticmethod\ndef f():\n    'Old.'\n    return 1"
    assert reverted(tmp_path, old, new, "f") == new.replace("'", '"""').replace("return 2", "return 1")


GUARD = "\nif __name__ == '__main__':\n    main()"


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("shop.py", "def f():\n    'Docs.'\n    raise NotImplementedError('later')", "a stub"),
        ("shop.py", "def __repr__(self): return 'x'", "a `__repr__`"),
        ("shop.py", "def main(): run()" + GUARD, "a script"),
        ("shop.py", "def f(): run()" + GUARD, None),
        ("shop.py", "def f(): raise ValueError", None),
        ("load.py", "def f(): run()" + GUARD, "a script"),
        ("load.py", "#!/usr/bin/env python\ndef f(): run()", "a script"),
        ("load.py", "def f(): run()", None),
        ("tools/load.py", "def f(): run()", "a script"),
        ("app/tools/load.py", "def f(): run()", None),
        ("app/migrations/0001.py", "def f(): run()", "a migration"),
    ],
)
def test_what_needs_no_test(tmp_path, file, text, expected):
    write(tmp_path, {"test_shop.py": "import shop", "app/__init__.py": "", file: text})
    assert exemption(Tree(str(tmp_path)), file, ast.parse(textwrap.dedent(text)).body[0]) == expected


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("def g(n: int = 1) -> int: 'Docs.'; return n", True),
        ("def f(n=2): return n", False),
        ("def f(n=1): return -n", False),
        ("async def f(n=1): return n", False),
    ],
)
def test_a_name_and_annotations_are_no_code(new, expected):
    assert has_same_code(ast.parse("def f(n=1): return n").body, ast.parse(new).body) is expected
