import ast
import os
import sys

import pytest

import kern
from kern.project.fingerprints import Fingerprints
from kern.project.syntax import parse
from kern.project.tree import Tree
from tests.support.projects import by_name, commit, write

BODY = "import rates\nX = (b'a', 1j, ..., 1e999, '\\ud800', f'{x!r:>{y}}')\n"
BODY += "def pytest_hook(a, *, b): return {**a}\n"
FOREIGN = "future syntax\n"


@pytest.fixture
def newer(tmp_path):
    """Stands in for a newer Python: it parses one more statement, into a node and a field of its own."""
    script = f"""#!{sys.executable}
import ast, sys
class Future(ast.stmt):
    _fields = ("value",)
def parse(data, parse=ast.parse):
    tree = parse(data.replace({FOREIGN.encode()!r}, b"\\n"))
    tree.body.append(Future(ast.Constant(1)))
    tree._fields, tree.novelty = (*tree._fields, "novelty"), [ast.Constant(2)]
    return tree
ast.parse = parse
exec(sys.argv[-1])
"""
    write(tmp_path, {".python": script}).joinpath(".python").chmod(0o755)
    return str(tmp_path / ".python")


def test_the_projects_interpreter_gives_the_same_tree_and_keeps_what_is_new(newer):
    tree = parse((BODY + FOREIGN).encode(), newer)
    dumps = [
        [ast.dump(each, include_attributes=True) for each in one.body[:3]] for one in (tree, ast.parse(BODY))
    ]
    assert dumps[0] == dumps[1]
    assert ast.dump(tree).endswith(
        "Future(value=Constant(value=1))], type_ignores=[], novelty=[Constant(value=2)])"
    )
    assert parse(b"def", newer) is parse(FOREIGN.encode()) is parse(FOREIGN.encode(), "/absent") is None


def test_imports_hooks_and_fingerprints_are_read_from_newer_syntax(tmp_path, newer):
    write(tmp_path, {"a.py": BODY + FOREIGN, "b.py": f"# A remark.\n{BODY}{FOREIGN}", "rates.py": ""})
    tree = Tree(str(tmp_path), python=newer)
    assert (tree.closure("a.py"), tree.has_pytest_hooks("a.py")) == ({"a.py", "rates.py"}, True)
    assert (tree.needs_newer_python("a.py"), tree.needs_newer_python("rates.py")) == (True, False)
    assert Fingerprints(tree).of_file("a.py") == Fingerprints(tree).of_file("b.py")


def test_a_file_that_cannot_be_parsed_may_load_anything(tmp_path):
    tree = Tree(str(write(tmp_path, {"a.py": BODY + FOREIGN, "b.py": "import rates"})))
    assert [tree.may_load_anything(each) for each in ("a.py", "b.py", "deleted.py")] == [True, False, False]
    assert tree.has_pytest_hooks("a.py")


@pytest.mark.skipif("PY312" not in os.environ, reason="set PY312 to a Python 3.12 or later that has pytest")
@pytest.mark.skipif(sys.version_info >= (3, 12), reason="kern's own interpreter reads this syntax")
def test_since_sees_through_the_syntax_of_python_3_12(tmp_path):
    generic = "type Fee = int\ndef first[T: int](xs: list[T]) -> T:\n    return xs[0]\n"
    checks = "import box\ndef test_it():\n    assert box.first([1]) == 1\n"
    files = {
        "rates.py": "RATE = 5",
        "box.py": f"import rates\n{generic}def fee(n):\n    return n * rates.RATE",
        "marked.py": f"{generic}# @kern:ensures result > 0\ndef f() -> int:\n    return 1",
        "test_box.py": "import box\ndef test_fee():\n    assert box.fee(2) == 10",
        "test_gutted.py": checks + "    assert f'{'\\n'.join(box.first([['a']]))}' == 'a'",
    }
    commit(write(tmp_path, files))
    with pytest.raises(kern.ContractError, match="older Python"):
        kern.gate(tmp_path, python=os.environ["PY312"])
    write(tmp_path, {"rates.py": "RATE = 66", "test_gutted.py": checks, "marked.py": generic})
    claims = by_name(kern.gate(tmp_path, since="HEAD", python=os.environ["PY312"]))
    found = {name: claim.evidence[-1].details.get("change", claim.verdict) for name, claim in claims.items()}
    assert found == {
        "test_box.py::test_fee": "F",
        "test_gutted.py::test_it": "gutted",
        "marked.py": "uncompared",
    }
