import pytest

from kern.pysource.errors import SourceError
from kern.pysource.functions import contracted
from kern.pysource.modules import Module

FUNCTION = "def f(n: int):\n    return n\n"


def owners(source):
    module = Module(source.encode(), None)
    contracted(module)
    return {marker.text: owner.lineno for owner, markers in module.markers.items() for marker in markers}


def error(source):
    with pytest.raises(SourceError) as caught:
        owners(source)
    return caught.value


@pytest.mark.parametrize(
    ("comment", "cause"),
    [
        ("# @kern:ensure n", "`# @kern:ensures`"),
        ("# @kern:require n", "`# @kern:requires`"),
        ("# @kern:invariants n", "`# @kern:invariant`"),
        ("# @kern:Ensures n", "not a marker"),
        ("# @kern:post n", "not a marker"),
        ("# @kern ensures n", "not a marker"),
        ("# @kern: ensures n", "not a marker"),
        ("# @kern.ensures n", "not a marker"),
        ("# @kernensures n", "not a marker"),
        ("# @KERN:ensures n", "not a marker"),
        ("# @kren:ensures n", "not a marker"),
        ("# @kernel:ensures n", "not a marker"),
        ("# kern:ensures n", "not a marker"),
        ("#: @kern:ensures n", "not a marker"),
        ("# - @kern:ensures n", "not a marker"),
        ("# noqa  # @kern:ensures n", "on a line of its own"),
        ("# @kern:requires n  # @kern:ensures n", "on a line of its own"),
        ("# @kern:ensures", "one Python expression"),
        ("# @kern:ensures: n", "one Python expression"),
        ("# @kern:ensures result = n", "one Python expression"),
        ("# @kern:ensures n > 0, n < 9", "join conditions with `and`"),
        ("# @kern:invariant n", "just above a loop"),
    ],
)
def test_an_ill_formed_marker_is_an_error(comment, cause):
    problem = error(f"\n{comment}\n{FUNCTION}")
    assert cause in str(problem)
    assert problem.line == 2


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (FUNCTION + "# @kern:ensures n\n", 3),
        (FUNCTION + "    # @kern:ensures n\n" + FUNCTION, 3),
        ("# @kern:ensures n\nK = 1\n" + FUNCTION, 1),
        ("# @kern:ensures n\nclass C: pass\n", 1),
        ("def f(n):  # @kern:ensures n\n    pass\n", 1),
        ("def f(\n    # @kern:requires n\n    n,\n):\n    pass\n", 2),
        ("def f(n):\n    n += 1\n    # @kern:requires n\n    return n\n", 3),
        ("def f(n):\n    while n:\n        n -= 1\n        # @kern:invariant n\n    return n\n", 4),
        ("def f(n):\n    while n: pass\n    else:\n        # @kern:invariant n\n        pass\n", 4),
        ("# @kern:invariant 1\nwhile 0: pass\n", 2),
        ("# @kern:ensures result > 0\n#     and result < 9\n" + FUNCTION, 2),
        ("# @kern:ensures 0 < result\n#     <= n\n" + FUNCTION, 2),
        ("\ndef f(:\n", 2),
        ("\nbreak\n", 2),
        ("K = 1\0\n", 1),
        ("# coding: nonsense\n", 1),
        pytest.param("K = " + "-" * 100_000 + "1\n", 1, id="too deep"),
    ],
)
def test_a_misplaced_marker_or_a_broken_file_is_an_error(source, line):
    assert error(source).line == line


@pytest.mark.parametrize(
    "text",
    [
        "# kern requires a contract here",
        "# Write `# @kern:invariant` above each loop.",
        "# @kernel.jit",
        "# requires: nothing",
        "# and then it returns",
        "TEXT = '# @kern:ensures False'",
    ],
)
def test_prose_is_not_a_marker(text):
    assert owners(f"# @kern:ensures n\n{text if text[0] == '#' else ''}\n{FUNCTION}{text}\n") == {"n": 3}


def test_each_marker_finds_its_function_or_loop():
    source = """\
# @kern:requires a

# Prose between.
@decorated
#@kern:requires b
def f():
    # @kern:requires c
    "Docstring."
    # @kern:ensures d
    # @kern:invariant e
    while 1:
        # @kern:invariant f
        pass
        # @kern:invariant g
        for _ in (): pass
"""
    assert owners(source) == {"a": 6, "b": 6, "c": 6, "d": 6, "e": 11, "f": 11, "g": 15}


def test_functions_are_named_by_what_is_around_them():
    source = "class C:\n  def f():\n    # @kern:invariant 1\n    while 1: pass\ndef g(): pass\n"
    assert [each.name for each in contracted(Module(source.encode(), None))] == ["C.f"]
