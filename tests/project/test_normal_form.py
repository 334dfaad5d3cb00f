import ast

import pytest

from kern.project.normal_form import normal_module


def form(body):
    source = "import logging\nlog = Log()\ndef f(a, b):\n    " + body.replace("\n", "\n    ")
    return ast.dump(normal_module(ast.parse(source))[-1])


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("return a if b else 0", "if b:\n    return a\nreturn 0", True),
        ("return max(a, key=lambda x: x + b)", "return max(a, key=lambda y: y + b)", True),
        ("try: g()\nexcept E as e: return e", "try: g()\nexcept E as why: return why", True),
        ("return a - b", "return b - a", False),
        ("return [X for X in X]", "return [Y for Y in Y]", False),
        ("return [X for X in a], X", "return [Y for Y in a], Y", False),
        ("return lambda X=X: X", "return lambda Y=Y: Y", False),
        ("return max(a, key=lambda x: x + b)", "return max(a, key=lambda b: b + b)", False),
        ("global X\nX = 1", "global X\nY = 1", False),
        ("x = 1\nreturn locals()", "y = 1\nreturn locals()", False),
        ("x = g()\nif x:\n    return x", "if g():\n    return x", False),
        ("return 0 < g() < 9", "return 0 < g() and g() < 9", False),
        ("return not a < b", "return a >= b", False),
        ("return a and (b or 1)", "return a and b and 1", False),
        ("if a:\n    g()\nelse:\n    h()", "if a:\n    g()\nh()", False),
        ("log.error(a)", "pass", False),
        ("logging.info(a.pop())", "pass", False),
        ("x: Box = a\nreturn x, 1", "x = a\nreturn x, 1", False),
    ],
)
def test_only_what_does_the_same_has_one_form(old, new, is_same):
    assert (form(old) == form(new)) == is_same
