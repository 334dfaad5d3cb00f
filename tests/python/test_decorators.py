import ast

import pytest

import kern
from kern.python.contracted import contracted
from kern.python.decorators import first_line
from kern.python.errors import SourceError
from kern.python.modules import Module
from tests.support.projects import write

IMPORTS = "import deal, os, icontract as ic\nfrom icontract import ensure as after\nLIMIT = b = 1\n"


def read(decorators, below="def f(a, b=0): pass"):
    module = Module(f"{IMPORTS}{decorators}\n{below}\n".encode(), None, decorators=True)
    node = module.tree.body[-1]
    return node, [f"{each.kind} {each.text}" for each in module.markers.get(node, ())]


@pytest.mark.parametrize(
    ("decorators", "markers"),
    [
        ("@ic.require(lambda b: b < LIMIT, 'Why.')", ["requires b < LIMIT"]),
        ("@ic.require(lambda a: a)\n@ic.require(condition=lambda b: b)", ["requires b", "requires a"]),
        ("@ic.require(lambda a: a, enabled=False)", []),
        ("@after(lambda result, a: all(x < a for x in result))", ["ensures all((x < a for x in result))"]),
        (
            "@ic.snapshot(lambda a: a[:])\n@ic.snapshot(lambda b: len(b), name='n')\n"
            "@after(lambda OLD, a: a == OLD.a * OLD.n)",
            ["ensures a == old(a[:]) * old(len(b))"],
        ),
        (
            "@after(lambda OLD: OLD.n)\n@ic.snapshot(lambda b: b, 'n', True)\n"
            "@ic.snapshot(capture=lambda a: a)",
            ["ensures old(b)"],
        ),
        ("@deal.pre(validator=lambda a, b: a or b or 'No.')", ["requires a or b"]),
        ("@deal.ensure(lambda result, x, y: result > y)", ["ensures result > b"]),
        ("@deal.pre(lambda b, a: b < a)", ["requires a < b"]),
        ("@deal.pre(lambda _: _.a > 0 or 'It is not.')", ["requires a > 0"]),
        ("@deal.pre(lambda a, b: a and (b or 'No.'))", ["requires a and b"]),
        ("@deal.post(lambda r: True if r else f'{r}')", ["ensures True if result else False"]),
        ("@deal.ensure(lambda x, y, result: result > y)", ["ensures result > b"]),
        ("@deal.ensure(lambda _: _.result > _.a)", ["ensures result > a"]),
        ("@deal.raises(KeyError)\n@deal.raises(KeyError, OSError)", ["raises KeyError"]),
        ("@deal.safe", ["raises Exception if False"]),
    ],
)
def test_a_decorator_becomes_its_marker(decorators, markers):
    node, found = read(decorators)
    assert (found, node.decorator_list, first_line(node)) == (markers, [], 4)


@pytest.mark.parametrize(
    "decorator", ["ic.invariant(lambda self: self.n)", "deal.inv(lambda x: x.n)", "deal.inv(lambda _: _.n)"]
)
def test_a_class_keeps_its_other_decorators(decorator):
    node, found = read(f"@{decorator}\n@dataclass", "class C: pass")
    assert (found, list(map(ast.unparse, node.decorator_list))) == (["invariant self.n"], ["dataclass"])


@pytest.mark.parametrize(
    "decorator",
    [
        "ic.require(is_positive)",
        "ic.require",
        "ic.snapshot(lambda a, b: a)",
        "ic.require(lambda _ARGS: _ARGS)",
        "ic.require(lambda a: a < b)",
        "ic.require(lambda a: (a, 1))",
        "after(lambda OLD: OLD.missing)",
        "deal.pre(lambda *given: given)",
        "deal.pre(lambda x, y: all(a < x for a in y))",
        "deal.post(lambda r: r < b)",
        "deal.pre(lambda x, y: all(x for x in y))",
        "deal.pre(lambda a, b, *, c: c)",
    ],
)
def test_one_that_no_marker_matches_stays_on_a_claim(decorator):
    node, found = read(f"@{decorator}\n@deal.post(lambda r: r)")
    assert (found, len(node.decorator_list)) == (["requires True"], 2)


@pytest.mark.parametrize("bases", ["ic.DBC", "object, metaclass=ic.DBCMeta"])
@pytest.mark.parametrize(("name", "left"), [("f", [1, 2]), ("__init__", [1, 1])])
def test_an_inherited_contract_is_not_left_out(bases, name, left):
    method = f"  'Text.'\n  @other\n  @ic.require(lambda n: n)\n  def {name}(self, n): pass\n"
    source = f"{IMPORTS}class A({bases}):\n{method}class B(A):\n{method}"
    module = Module(source.encode(), None, decorators=True)
    assert [len(each.node.decorator_list) for each in contracted(module)] == left


@pytest.mark.parametrize(
    "binding", ["import other as deal", "from other import deal", "def deal(): 1", "deal = 1"]
)
def test_a_name_that_something_else_binds_is_not_the_librarys(binding):
    node, found = read(f"{binding}\n@deal.pre(lambda a, b: a)")
    assert (found, len(node.decorator_list)) == ([], 1)


def test_a_class_whose_decorator_cannot_be_read_still_has_an_invariant():
    assert read("@deal.inv(is_valid)", "class C: pass")[1] == ["invariant True"]


HALF = """import deal
@deal.pre(lambda n: n > {})
@deal.post(lambda r: r > 0)
def half(n: int) -> int:
    return n // 2
"""


def test_a_project_opts_in_and_is_told_how(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"a.py": HALF.format(1), "b.py": HALF.format(0)}))
    for given in (".", "a.py"):
        with pytest.raises(kern.UsageError, match=r"a.py uses icontract or deal.* --decorators"):
            kern.prove(given)
    assert [each.verdict for each in kern.bundle("out.zip", ".", decorators=True).claims] == ["T", "F"]
    assert [each.verdict for each in kern.check("out.zip").claims] == ["T", "F"]
    write(tmp_path, {"kern.toml": "decorators = true"})
    assert kern.prove("a.py").verdict == "T"


@pytest.mark.parametrize("function", ["def f(*a): pass", "def f(): yield", "def f(result): pass"])
def test_a_function_that_markers_would_read_otherwise_keeps_its_decorators(function):
    node, found = read("@deal.post(lambda r: r)", function)
    assert (found, len(node.decorator_list)) == (["requires True"], 1)


def test_a_name_that_python_spells_otherwise_is_placed_at_its_line():
    source = f"{IMPORTS}@deal.safe\n@deal.pre(lambda _: _.a > 𝐦)\ndef f(a): pass"
    with pytest.raises(SourceError, match="nothing defines `m`") as caught:
        contracted(Module(source.encode(), None, decorators=True))
    assert (caught.value.line, caught.value.column) == (5, 1)


def test_a_module_reads_no_decorator_as_a_marker_unless_asked():
    assert not Module(f"{IMPORTS}@deal.pre(lambda a: a > 0)\ndef f(a): pass\n".encode(), None).markers
