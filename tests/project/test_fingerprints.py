import pytest

from kern.project.fingerprints import Fingerprints
from kern.project.tree import Tree
from tests.support.projects import write


@pytest.mark.parametrize(
    ("name", "before", "after", "is_same"),
    [
        ("a.py", "x = 1", "\ufeff# one\r\nx = (1)\r\n", True),
        ("a.py", "x = 1", "x = True", False),
        ("a.py", "x = (", "x = [", False),
        ("a.smt2", "(assert a)", "; why\n( assert\n a )", True),
        ("a.smt2", '(assert (= s ";a"))', '(assert (= s ";b"))', False),
        ("pyproject.toml", "[tool.x]\na = 1", "[tool.x]\na = 1\n[tool.kern]\nb = 1", True),
        ("pyproject.toml", "[tool.x]\na = 1", "[tool.x]\na = 2", False),
        ("pytest.ini", "[pytest]\nx = 1", "# Fixed!\n[pytest]\n\nx = 1 ", True),
        ("pytest.ini", "[pytest]\nx = 1", "[pytest]\nx = 2", False),
        ("a.csv", "1", "1 ", False),
    ],
)
def test_same_code(tmp_path, name, before, after, is_same):
    first, second = (Fingerprints(Tree(write(tmp_path, {name: t}))).of_file(name) for t in (before, after))
    assert (first == second) is is_same


def test_imports_are_followed_through_packages_and_conftest(tmp_path):
    loaded = {
        "tests/test_a.py": "import json\ndef test():\n    from shop.cart import add",
        "conftest.py": "pytest_plugins = ['fixtures']",
        "fixtures.py": "",
        "src/shop/__init__.py": "",
        "src/shop/cart.py": "from . import tax, gone",
        "src/shop/tax.py": "from .cart import add",
    }
    tree = Tree(
        write(tmp_path, {**loaded, "src/shop/json.py": "", "other/conftest.py": ""}), ["src/shop/gone.py"]
    )
    assert tree.closure("tests/test_a.py", True) == {*loaded, "src/shop/gone.py"}
