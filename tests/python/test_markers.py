from types import SimpleNamespace

import pytest

from kern.project.sources import may_have_markers
from kern.python.contracted import contracted, invariants_by_method
from kern.python.errors import SourceError
from kern.python.modules import Module

FUNCTION = "def f(n: int):\n    return n\n"


def owners(source):
    module = Module(f"{source}\na = b = c = d = e = g = 0".encode(), None)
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
        ("# @kern:post n", "`# @kern:ensures`"),
        ("# @kern:ensures n < 5 and (n > 0, n > 1)", "has a tuple"),
        ("# @kern:ensures [n > 0, n > 1]", "has a list"),
        ("# @kern:ensures n if n else not {n > 0}", "has a set"),
        ("# @kern:ensures (i < n for i in range(n))", "has a generator"),
        ("# @kern:ensures all((i < n, i > n) for i in range(n))", "has a tuple"),
        ("# @kern ensures n", "not a marker"),
        ("# @kern: ensures n", "not a marker"),
        ("# @kern: ensures that it is so", "not a marker"),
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
        ("# @kern:: ensures n", "not a marker"),
        ("# kren:ensures missing", "not a marker"),
        ("# kern : ensures missing", "not a marker"),
        ("# @kern ensures: missing > 0", "not a marker"),
        ("# @kern diverges", "not a marker"),
        ("# @kern:ensures", "one Python expression"),
        ("# @kern:ensures: n", "one Python expression"),
        ("# @kern:ensures result = n", "one Python expression"),
        ("# @kern:ensures n > 0, n < 9", "join conditions with `and`"),
        ("# @kern:invariant n", "just above a loop"),
        ("# @kern:raise ValueError", "`# @kern:raises`"),
        ("# kern:raises ValueError", "`# @kern:raises`"),
        ("# kern.raises ValueError", "`# @kern:raises`"),
        ("# @kern:decrease n", "`# @kern:decreases`"),
        ("# @kren:diverges", "`# @kern:diverges`"),
        ("# @kern:diverges if n", "takes no expression"),
        ("# @kern:raises", "one class"),
        ("# @kern:raises KeyError, ValueError", "one class"),
        ("# @kern:raises ValueError when n", "one class"),
        ("# @kern:raises ValueError if", "one class"),
        ("# @kern:raises ValueError if n else KeyError", "one Python expression"),
        ("# @kern:raises ValueError if n < 0, n > 9", "join conditions with `and`"),
        ("# @kern:ensures n\n#     since it is so", "the indented comments below it"),
        ("# @kern:ensures n\n#     n < 9", "the indented comments below it"),
        ("# @kern:ensures n\n#     and (n < 9", "the indented comments below it"),
        ("## @kern:requires n\n#def old(n):\n#    return n\n", "commented out on line 3"),
        ("# @kern:requires n\n# @cache\n\n# async def old(\n#     n): ...", "commented out on line 5"),
    ],
)
def test_an_ill_formed_marker_is_an_error(comment, cause, tmp_path):
    (file := tmp_path / "m.py").write_text(f"{comment}\n{FUNCTION}")
    assert may_have_markers(file)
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
        ("def f(n):\n    'Text.'\n    n += 1\n    # @kern:requires n\n    return n\n", 4),
        ("for n in ():\n    # @kern:requires n\n    pass\n", 2),
        ("def f(n):\n    n += 1\n    # @kern:requires n\n    return n\n", 3),
        ("def f(n):\n    while n:\n        n -= 1\n        # @kern:invariant n\n    return n\n", 4),
        ("def f(n):\n    while n: pass\n    else:\n        # @kern:invariant n\n        pass\n", 4),
        ("# @kern:invariant 1\nwhile 0: pass\n", 2),
        ("def f(n):\n    # @kern:decreases n\n    for _ in (): pass\n", 2),
        ("def f(n):\n    n = 1\n    # @kern:diverges\n    while n: pass\n", 3),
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
        "# @kern.jit",
        "# @ken requested this",
        "# @ken requires approval",
        "# @karen: ensure that it is fast",
        "# @kern please review",
        "# @kern: see above",
        "# @kerning table",
        "# kern: raises the baseline",
        "# kern.raises(ValueError)",
        "# kern.invariant = True",
        "# kernel.requires_grad = False",
        "# kern.requires_grad_(False)",
        "# kern_decreases = 1",
        "# kernel: raises on overflow",
        "# kern: release notes",
        "# kern requires n",
        "# kernel: requires n",
        "# kernels: requires n",
        "# kern.requires(n)",
        "# @kern.requires_ n",
        "# kern - requires patience",
        "# kern - requires patience(level=2)",
        "# kren : requires patience",
        "# in cents",
        "# - rounded",
        "# - ...",
        "# >quoted",
        "# --- f ---",
        "### A heading",
        "#",
        "# if one was given",
        "# requires: nothing",
        "# @raises ValueError",
        "# cents < dollars",
        "# n in range",
        "# and then it returns",
        "TEXT = '# @kern:ensures False'",
    ],
)
def test_prose_is_not_a_marker(text, tmp_path):
    (file := tmp_path / "m.py").write_text(f"{text}\n{FUNCTION}")
    assert may_have_markers(file) == ("@kern:ensures" in text or "@kern:invariant" in text)
    assert owners(f"# @kern:ensures n\n{text if text[0] == '#' else ''}\n{FUNCTION}{text}\n") == {"n": 3}


@pytest.mark.parametrize(
    ("comments", "pointed_at"),
    [
        ("# @kern:post n", "# @kern:post n"),
        ("# @kern:ensures n > 0 ? 1", "? 1"),
        ("# @kern:raises KeyError if n ? 1", "? 1"),
        ("# @kern:ensures (n, n)", "(n, n)"),
        ("# @kern:ensures n\n    #     ? 1", "n"),
    ],
)
def test_an_error_points_at_its_cause(comments, pointed_at):
    problem = error(source := f"class C:\n    {comments}\n    def f(n): pass")
    assert source.splitlines()[problem.line - 1][problem.column - 1 :] == pointed_at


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


def marker(comments):
    [[found]] = Module(f"{comments}\n{FUNCTION}".encode(), None).markers.values()
    return found


@pytest.mark.parametrize(
    ("comments", "one_line"),
    [
        (
            "ensures n\n#     and all(n >= x\n#             for x in xs)",
            "ensures n and all(n >= x for x in xs)",
        ),
        ("ensures\n#  0 < n\n#\t< 9\n# Prose.\n#     More prose.", "ensures 0 < n < 9"),
        ("ensures n  # Why.\n#    # And why.\n#    or n == '#' \\\n#    + n", "ensures n or n == '#' + n"),
        ("raises errors.Bad\n#     if n < 0\n#     or n > 9", "raises errors.Bad if n < 0 or n > 9"),
        ("ensures n \\ \n#     + 1", "ensures n + 1"),
        ("decreases n,\n#     -n", "decreases n, -n"),
        ("diverges  # Nobody knows.", "diverges"),
    ],
)
def test_a_marker_goes_on_over_indented_comments(comments, one_line):
    found = marker(f"# @kern:{comments}")
    assert f"{found.kind} {found.text}".strip() == one_line
    assert (found.line, found.meaning) == (1, marker(f"\n#@kern:{one_line}\n# Prose.").meaning)


@pytest.mark.parametrize(
    ("comments", "line"),
    [
        ("ensures n\n# and result < 9", 2),
        ("ensures n\n# and all(n >= x\n# for x in xs)", 2),
        ("ensures n\n# or (n <", 2),
        ("ensures result == n\n# + 1", 2),
        ("ensures result\n# in (1, n)", 2),
        ("ensures result\n# == limit", 2),
        ("ensures result\n# + 'two words'.count(n)", 2),
        ("ensures n\n#\n#     and n < 9", 3),
        ("ensures n\n\n#     <= limit", 3),
        ("ensures n\n#     and n\n# Prose.\n#     and n < 9", 4),
        ("raises ValueError\n# if n < 0", 2),
        ("ensures result >= 0\n# result <= 100", 2),
        ("ensures result >= 0\n# @ensures result <= 100", 2),
        ("ensures result >= 0\n# requires: not n < 0", 2),
    ],
)
def test_what_could_be_more_of_a_marker_is_never_dropped(comments, line):
    problem = error(f"# @kern:{comments}\n{FUNCTION}")
    assert (problem.line, "more of the marker on line 1" in str(problem)) == (line, True)


def test_markers_that_say_different_things_differ_in_meaning():
    texts = [
        "raises A",
        "raises B",
        "raises A if True",
        "raises A if n",
        "diverges",
        "requires n",
        "ensures n",
    ]
    assert len({marker(f"# @kern:{each}").meaning for each in texts}) == len(texts)


def test_decreases_belongs_to_a_while_or_a_function():
    source = (
        "# @kern:decreases a\ndef f():\n  # @kern:decreases b\n  while 1:\n    # @kern:decreases c\n    f()\n"
    )
    assert owners(source) == {"a": 2, "b": 4, "c": 4}


def test_a_class_invariant_makes_claims_of_constructors_and_public_methods():
    source = """\
# @kern:invariant self.n > 0
@dataclass
class A:
    "Docstring."
    # @kern:invariant self.n < 9
    def __post_init__(self): ...
    def _helper(self): ...
    def __repr__(self): ...
    def __len__(self): ...
    @typing.overload
    def get(self): ...
    def get(self):
        def inner(): ...
class B(A[int]):
    if True:
        def __init__(self): ...
class C:
    def free(self): ...
"""
    module = Module(source.encode(), None)
    assert [each.name for each in contracted(module)] == [
        "A.__post_init__",
        "A.__len__",
        "A.get",
        "B.__init__",
    ]
    assert [len(each) for each in invariants_by_method(module).values()] == [2] * 4


def test_a_loop_with_a_marker_must_be_in_a_function():
    found = error("if 1:\n    # @kern:invariant True\n    while 0: pass")
    assert (str(found), found.line, found.column) == ("this loop has a marker, but is in no function", 3, 5)


def test_a_form_feed_is_no_indentation():
    assert owners(f"\f# @kern:ensures n\n#  < 9\n{FUNCTION}") == {"n < 9": 3}


@pytest.mark.parametrize(
    ("source", "place", "words"),
    [
        ("# @kern:ensures reslt > 0\n" + FUNCTION, (1, 17), "did you mean `result`?"),
        ("# @kern:ensures n\n#    < LIMIT\n" + FUNCTION, (2, 8), "nothing defines `LIMIT`"),
        ("# @kern:requires result\n" + FUNCTION, (1, 18), "only in `ensures`"),
        ("# @kern:raises ValueEror\n" + FUNCTION, (1, 16), "`ValueError`"),
        ("# @kern:ensures total\ndef f():\n    total = 1\n", (1, 17), "`total`"),
        ("# @kern:invariant size > 0\nclass C:\n    size = 1\n", (1, 19), "`size`"),
        ("def f():\n    # @kern:invariant j\n    for i in (): pass\n", (2, 23), "`j`"),
    ],
)
def test_a_name_that_nothing_defines_is_an_error(source, place, words):
    problem = error(source)
    assert ((problem.line, problem.column), words in str(problem)) == (place, True)


@pytest.mark.parametrize(
    "source",
    [
        "from math import *\n# @kern:ensures pi\ndef f(): pass",
        "def g():\n    global K\n    K = 1\n# @kern:ensures K\ndef f(): pass",
        "try:\n    import K\nexcept ImportError: pass\n# @kern:ensures K\ndef f(): pass",
        "def outer(k):\n    m = 1\n    # @kern:ensures k < m < len(rest)\n    def f(*rest): pass",
        "# @kern:ensures all((y := x) > y for x in map(lambda z: z, result))\ndef f(): pass",
    ],
)
def test_a_name_that_something_may_define_is_no_error(source):
    assert len(owners(source)) == 1


def test_a_marker_sees_the_type_parameters_that_a_later_python_gives():
    module = Module(f"# @kern:requires T\n{FUNCTION}".encode(), None)
    module.tree.body[0].type_params = [SimpleNamespace(name="T")]
    assert [each.name for each in contracted(module)] == ["f"]


def test_prose_with_no_space_after_its_sign_does_not_go_on_from_a_marker():
    assert owners(f"# @kern:ensures a\n#Never less than that.\n{FUNCTION}") == {"a": 3}
