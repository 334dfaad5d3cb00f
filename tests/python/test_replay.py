"""A replay decides that a function is refuted, so it must fail only where the function does."""

import sys

import pytest

from kern.python.arguments import Built, Chosen, Table
from kern.python.classes import Classes
from kern.python.lower.context import Function
from kern.python.modules import Defined, Module
from kern.python.replay import Failure, Replay

PRELUDE = """\
# @kern:requires n > 0
def share(n): return 6 // n
def spin(n):
    while n: pass
def refuse(): raise ValueError
"""
BODY_LINE, ENSURES_LINE = 9, 7


def failure(body, n, requires="True", ensures="True"):
    source = f"{PRELUDE}# @kern:requires {requires}\n# @kern:ensures {ensures}\ndef f(n, /):\n    {body}\n"
    module = Module(source.encode(), None)
    return Replay().failure(Function(module, module.tree.body[-1]), {"n": n}, 100)


def test_a_false_ensures_fails_with_the_result():
    assert failure("return n + 1", 1, ensures="result == 2") is None
    assert failure("return n + 1", 2, ensures="result == 2") == Failure(
        "ensures result == 2 fails", ENSURES_LINE, ("3",), "result == 2"
    )


def test_an_ensures_that_raises_fails():
    assert "fails, as it raises ZeroDivisionError" in failure("return n", 0, ensures="1 // result").what


@pytest.mark.parametrize("requires", ["n > 0", "1 // n", "refuse()", "share(n)", "spin(1)"])
def test_arguments_that_are_not_shown_to_be_allowed_refute_nothing(requires):
    assert failure("assert False", 0).raised is AssertionError
    assert failure("assert False", 0, requires) is None


def test_a_broken_requires_of_a_callee_fails_although_a_plain_call_does_not_show_it():
    what = "it calls share against requires n > 0"
    assert failure("share(n)", 1) is None
    assert failure("share(n)", -1) == Failure(what, BODY_LINE, is_observable=False)
    crash = failure("share(n)", 0)
    assert crash.what.startswith(f"{what}, and it raises ZeroDivisionError")
    assert (crash.line, crash.is_observable) == (2, True)


@pytest.mark.parametrize(
    ("body", "ensures"),
    [
        ("assert spin(n)", "True"),
        ("pass", "spin(n)"),
        ("assert not all(True for _ in range(n * 101))", "True"),
        ("assert not 1 << (n << 21)", "True"),
        ("n <<= n << 21; assert False", "True"),
        ("assert n and missing", "True"),
        ("for _ in (1,):\n        for _ in range(101): pass\n    assert False", "True"),
        ("for _ in range(101): continue\n    assert False", "True"),
        ("assert [k for k in range(101) if False]", "True"),
        ("assert not [0 for _ in [k for k in range(101)][:1]]", "True"),
        ("n += 1 << (n << 21); assert False", "True"),
        ("assert not 2 ** (n << 20)", "True"),
        ("raise ValueError(1 << (n << 21))", "True"),
        ("def down(k): return k and down(k - 1)\n    assert down(101)", "True"),
        ("try:\n        for _ in range(101): pass\n    finally: assert False", "True"),
        ("assert round(n, -30_000)", "True"),
        ("assert not 'a' * (n << 24)", "True"),
    ],
)
def test_a_run_that_is_given_up_refutes_nothing(body, ensures):
    assert failure(body, 1, ensures=ensures) is None


def test_one_replay_judges_each_call_afresh():
    source = f"{PRELUDE}# @kern:ensures result < 6\ndef f(n): return share(n)\n"
    module, replay = Module(source.encode(), None), Replay()
    function = Function(module, module.tree.body[-1])
    assert [replay.failure(function, {"n": n}, 9) is None for n in (-1, 2, 1, 2)] == [
        False,
        True,
        False,
        True,
    ]
    assert not replay.has_given_up


@pytest.mark.parametrize(
    "body",
    [
        "try: spin(n)\n    except BaseException: assert False",
        "try: spin(n)\n    finally: assert False",
        "assert not 3 ** (n << 21)",
        "assert not [0] * (n << 40)",
        "assert not (n << (1 << 20)) ** 1 * (n << (1 << 20)) * (8 << (1 << 20)) and [1 << 2**30]",
        "assert not sum(range(n << 40))",
        "assert not pow(3, n << 40)",
        "assert not math.factorial(n << 40)",
        "assert not os.getcwd()",
        "return f(n)",
    ],
)
def test_what_would_take_too_long_or_was_not_read_is_given_up(body):
    source = f"import math, os\n{PRELUDE}def f(n):\n    {body}\n"
    module, replay = Module(source.encode(), None), Replay()
    assert replay.failure(Function(module, module.tree.body[-1]), {"n": 1}, 100) is None
    assert replay.has_given_up


@pytest.mark.parametrize(
    "body",
    [
        "try: 1 // 0\n    except ZeroDivisionError: assert False",
        "assert not 0.5 ** n * 2 ** n * sum(range(n + 1))",
        "assert not 'a' * n",
        "assert not pow(3, n << 40, 7)",
        "assert not pow(n << 40, 1) * round(n << 40, 0)",
        "n <<= 1; assert False",
        "while n: n -= 1\n    assert False",
        "for _ in range(99): pass\n    assert False",
        "assert not n ** (n << 40)",
        "assert str(10 ** 4299) is None",
        "raise MemoryError",
    ],
)
def test_what_is_cheap_is_not_given_up(body):
    assert failure(body, 1).raised in (AssertionError, MemoryError)


@pytest.mark.parametrize(("bits", "is_worked_out"), [(200, True), (400, False)])
def test_a_product_may_be_some_times_as_long_as_the_limit_on_numbers(monkeypatch, bits, is_worked_out):
    monkeypatch.setattr("kern.python.rebuilding.MAX_NUMBER_BITS", 80)
    assert bool(failure("assert not n * n", 2**bits)) == is_worked_out


def test_a_plain_fault_is_no_gap_and_is_told_in_full():
    assert failure("assert False", 1).what == "it raises AssertionError()"
    misuse = failure("share(n)", -1)
    assert (misuse.is_gap, misuse.must_raise) == (False, False)


def last_method(source, **arguments):
    """Replays the last method of the last class, on a new object."""
    module, classes = Module(source.encode(), None), Classes()
    kind = classes.defined(Defined(module, node := module.tree.body[-1]))
    function = Function(module, node.body[-1], kind)
    return Replay(classes).failure(function, {"self": Built(kind, {}), **arguments}, 100)


@pytest.mark.parametrize(
    ("before", "result"),
    [
        ("def cast(a, b): return a + b", "cast(1, 1)"),
        ("def NewType(a, b): return a + b", "NewType(1, 1)"),
        ("class V:\n    def cast(self, a, b): return a + b", "V().cast(1, 1)"),
        ("from typing import cast", "(lambda cast: cast(1, 1))(lambda a, b: a + b)"),
        ("from typing import cast", "(cast := lambda a, b: a + b) and cast(1, 1)"),
        ("import typing, os", "typing.cast(os.PathLike, 2)"),
        ("from typing import NewType as N\nimport os\nId = N('Id', os.PathLike)", "Id(2)"),
        ("class V:\n    def get(self, __by=2): return __by", "V().get()"),
        ("import os\ndef g(*, a=os.getcwd()) -> os.PathLike: return a", "g(a=2)"),
        ("class V:\n    N = 2\n    @classmethod\n    def get(cls): return cls.N", "V.get()"),
        (
            "from dataclasses import dataclass\n@dataclass(frozen=True)\nclass P:\n    a: int = 1\n"
            "@dataclass\nclass Q:\n    p: P = P()\n    b: int = 1",
            "Q().p.a + Q().b",
        ),
        ("class V:\n    # @kern:requires __by > 0\n    def get(self, __by): return __by", "V().get(2)"),
        (
            "from dataclasses import dataclass\n@dataclass\nclass P:\n    a: int = abs(1)\n"
            "@dataclass\nclass Q(P):\n    b: int = 1\nclass R:\n    c: int = 0",
            "Q().a + Q().b + R.c",
        ),
    ],
)
def test_a_name_means_in_a_replay_what_it_does_in_cpython(before, result):
    source = f"{before}\nclass C:\n    # @kern:ensures result != 2\n    def f(self): return {result}"
    assert last_method(source).returned == ("2",)
    assert last_method(source.replace("!= 2", "== 2")) is None


PRIVATE = """\
# @kern:invariant self.__n >= 0
class C:
    def __init__(self): self.__n = 0
    # @kern:requires self.__n == 0
    def _get(self): return self.__n
    # @kern:requires self.__n == 0
    # @kern:raises ValueError if self.__n > 0
    # @kern:ensures self.__n <= old(self.__n) + 1
    def add(self, k): self.__n = self._get() + k
"""


@pytest.mark.parametrize(
    ("k", "condition"), [(1, None), (2, "self._C__n <= old(self._C__n) + 1"), (-1, "self._C__n >= 0")]
)
def test_a_marker_reads_the_private_fields_of_its_class(k, condition):
    found = last_method(PRIVATE, k=k)
    assert (found and found.condition) == condition


HOLDER = """\
from dataclasses import dataclass
# @kern:invariant self.n >= 0
@dataclass
class Cell:
    n: int
    def get(self): return self.n
def peek(cell): return cell.n
@dataclass(slots=True)
class Slotted:
    cell: Cell
class C:
    # @kern:requires True
    def f(self): {}
"""


@pytest.mark.parametrize(
    ("body", "what"),
    [
        ("self.cell = Cell(-1)", "invariant self.n >= 0 fails"),
        ("return Slotted(Cell(-1))", "invariant self.n >= 0 fails"),
        ("Cell(-1).get()", "it calls get against invariant self.n >= 0"),
        ("peek(Cell(-1))", None),
        ("self.me = self", None),
    ],
)
def test_an_invariant_is_owed_of_each_object_that_can_be_reached(body, what):
    found = last_method(HOLDER.format(body))
    assert (found and found.what) == what


@pytest.mark.parametrize(
    ("body", "is_observable"),
    [("self.n = -1", True), ("self.n = -1; 1 // 0", False), ("return C(-1)", False)],
)
def test_a_test_can_show_a_broken_invariant_only_of_the_object_whose_method_returned(body, is_observable):
    source = "\n# @kern:invariant self.n >= 0\nclass C:\n    def __init__(self, n=0): self.n = n\n"
    found = last_method(f"{source}    # @kern:raises ZeroDivisionError\n    def f(self): {body}")
    assert (found.line, found.is_observable) == (2, is_observable)


def test_a_constructor_is_given_an_object_with_no_fields():
    assert last_method("class C:\n    n: int\n    def __init__(self): self.n += 1").raised is AttributeError


@pytest.mark.parametrize(("name", "wanted"), [("A", "E.A"), (None, "E")])
def test_an_argument_may_be_a_member_of_an_enum_or_a_class(name, wanted):
    source = f"from enum import Enum\nclass E(Enum): A = 1\ndef f(e): assert e is not {wanted}"
    module, classes = Module(source.encode(), None), Classes()
    given = {"e": Chosen(classes.defined(Defined(module, module.tree.body[1])), name)}
    assert Replay(classes).failure(Function(module, module.tree.body[-1]), given, 9).raised is AssertionError


def test_the_invariant_of_a_base_is_tried_before_one_that_rests_on_it():
    base = "# @kern:invariant self.n != 0\nclass B:\n    def __init__(self): self.n = 1\n"
    source = f"{base}# @kern:invariant 6 // self.n\nclass C(B):\n    def f(self): self.n = 0"
    assert last_method(source).what == "invariant self.n != 0 fails"


@pytest.mark.parametrize("kind", [dict, set, frozenset])
def test_a_table_is_made_as_its_own_kind(kind):
    assert (
        failure(f"assert type(n) is not {kind.__name__}", Table(kind.__name__, [])).raised is AssertionError
    )


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("{}[n]", f"KeyError({10**19})"),
        ("{}[n * 10]", "KeyError,"),
        ("{}[n, n]", "KeyError,"),
        ("try: refuse()\n    except ValueError: {}['a']", "KeyError('a')"),
    ],
)
def test_an_exception_is_shown_whole_only_if_it_is_short(body, shown):
    assert shown in f"{failure(body, 10**19).what},"


def test_a_replay_has_the_default_limit_on_digits_and_leaves_the_one_that_it_found():
    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        assert (failure("str(n)", 10**4300).raised, sys.get_int_max_str_digits()) == (ValueError, 0)
    finally:
        sys.set_int_max_str_digits(before)


def test_a_replay_prints_nothing(capsys):
    assert failure("print(n); assert False", 1).raised is AssertionError
    assert not capsys.readouterr().out


def test_a_post_init_is_given_the_fields_of_its_dataclass():
    source = "from dataclasses import dataclass\n@dataclass\nclass C:\n    n: int\n"
    module = Module(f"{source}    def __post_init__(self): assert self.n != 3".encode(), None)
    kind = (classes := Classes()).defined(Defined(module, node := module.tree.body[-1]))
    found = Replay(classes).failure(Function(module, node.body[-1], kind), {"self": Built(kind, {"n": 3})}, 9)
    assert found.raised is AssertionError


@pytest.mark.parametrize(
    "ensures",
    ["all(old(n[0]) == 1 for _ in n)", "[k for k in old(n)] == [1]", "[old(n) for n in old(n)] == [1]"],
)
def test_old_in_a_comprehension_is_the_value_on_entry_unless_that_binds_the_name(ensures):
    assert failure("n[0] = 2", [1], ensures=ensures) is None
    assert failure("n[0] = 2", [1], ensures=f"not ({ensures})").what.endswith("fails")
