"""One function as a program: where it may stand, when lowering restarts, and what its contract rules out."""

from textwrap import dedent

import pytest

from kern.checking.functions import FunctionChecker
from kern.checking.protocol import Goal, Read
from kern.python.arguments import Built
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.lower import claims
from kern.python.modules import Module
from tests.python.test_obligations import has_model
from tests.support.lowering import agrees, judge, refusal, translate
from tests.support.projects import write

BIN = """
# @kern:invariant self.size >= 0
class Bin:
    def __init__(self):
        self.size = 0
    # @kern:{}
    def {}(self, n: int):
        {}
"""


@pytest.mark.parametrize(
    ("marker", "name", "body", "verdict"),
    [
        ("requires n >= 0", "add", "self.size += n", "holds"),
        ("requires True", "add", "self.size += n", "fault"),
        ("requires True", "_add", "self.size += n", "holds"),
        ("ensures result >= 0", "_peek", "return self.size", "fault"),
        ("raises ValueError", "add", "if n < 0: raise ValueError\n        self.size += n", "holds"),
        ("raises ValueError", "add", "self.size += n\n        if n < 0: raise ValueError", "fault"),
        ("raises KeyError", "add", "if n < 0: raise ValueError", "fault"),
        ("requires True", "add", "if n < 0: raise ValueError", "gap"),
    ],
)
def test_a_public_method_keeps_the_invariant_at_every_exit(marker, name, body, verdict):
    assert judge(BIN.format(marker, name, body)) == verdict


@pytest.mark.parametrize(
    "source",
    [
        "class A:\n    class B:\n        # @kern:requires True\n        def f(self): pass",
        "class A:\n    # @kern:requires True\n    async def f(self): pass",
    ],
)
def test_only_a_function_or_method_at_the_top_is_read(source):
    assert "nested or asynchronous" in refusal(source)


CHAIN = "# @kern:ensures result > x\ndef g0(x): return x + 1\n" + "".join(
    f"# @kern:ensures result > x\ndef g{n + 1}(x): return g{n}(g{n}(x))\n" for n in range(8)
)


def test_a_call_tree_that_is_too_large_is_read_by_contract(monkeypatch):
    source = CHAIN + "# @kern:ensures result {}\ndef f(x: int): return g8(x)"
    assert judge(source.format("== x + 256")) == "holds"
    monkeypatch.setattr(claims, "_MOST_STEPS_IN_PLACE", 100)
    assert [judge(source.format(each)) for each in ("> x", "== x + 256")] == ["holds", "fault"]
    assert judge(source.format("> x").replace("x + 1", "x")) == "fault"


def test_what_nests_too_deep_is_refused():
    chain = "".join(f"def g{n + 1}(): return g{n}()\n" for n in range(400))
    assert "too deep" in refusal(f"def g0(): pass\n{chain}# @kern:requires True\ndef f(): g400()")


def test_two_arguments_may_be_one_list():
    source = "# @kern:requires {}\n# @kern:ensures len(b) == old(len(b))\n"
    source += "def f(a: list[int], b: list[int]): a.append(1)"
    assert [judge(source.format(each)) for each in ("a is not b", "True")] == ["holds", "fault"]


@pytest.mark.parametrize(
    ("ensures", "body", "rules_out_something"),
    [
        ("len(xs) > 0", "xs.append(1); return 1", True),
        ("len(xs) >= 0", "xs.append(1); return 1", False),
        ("len(xs) == old(len(xs))", "return 1", True),
        ("len(xs) > 0", "return 1", False),
    ],
)
def test_an_ensures_may_speak_of_the_state_alone(ensures, body, rules_out_something):
    source = f"# @kern:requires len(xs) > 0\n# @kern:ensures {ensures}\ndef f(xs: list[int]): {body}"
    assert has_model(translate(source).wrong_result()) == rules_out_something


@pytest.mark.parametrize(
    ("heading", "body", "ensures", "is_ruled_out"),
    [
        ("(xs: list[int])", "return 1", "len(xs) == old(len(xs))\n# @kern:ensures True", True),
        ("(day: date)", "return day", "result >= date.min", False),
    ],
)
def test_a_wrong_outcome_is_any_that_could_exist(heading, body, ensures, is_ruled_out):
    source = f"from datetime import date\n# @kern:ensures {ensures}\ndef f{heading}: {body}"
    assert has_model(translate(source).wrong_result()) == is_ruled_out


def test_a_constant_is_a_wrong_result_of_any_type():
    assert has_model(translate("# @kern:ensures result is None\ndef f(): pass").wrong_result(0))


def test_a_broken_invariant_is_known_as_one():
    source = "def f(n: int):\n    # @kern:invariant n > 0\n    while n: n -= 1"
    assert [(e.label.describe(), e.label.is_invariant) for e in translate(source).violations] == [
        ("invariant n > 0 does not hold when the loop starts", True),
        ("invariant n > 0 is not kept by the loop", True),
    ]


def test_a_constructors_ensures_speaks_of_fields_that_it_is_yet_to_set():
    source = "class A:\n    # @kern:ensures {}\n    def __init__(self): self.n = 0"
    found = [
        has_model(translate(source.format(e)).wrong_result()) for e in ("self.n == 0", "self.n == self.n")
    ]
    assert found == [True, False]


def test_nothing_is_ruled_out_where_no_call_is_allowed():
    translation = translate("# @kern:requires False\n# @kern:ensures result\ndef f(): pass")
    assert not any(map(has_model, [translation.returning(), translation.wrong_result()]))


@pytest.mark.parametrize(("name", "verdict"), [("make", "fault"), ("_make", "holds")])
def test_a_public_function_owes_the_invariant_of_what_it_builds(name, verdict):
    span = (
        "from dataclasses import dataclass\n# @kern:invariant self.n >= 0\n@dataclass\nclass Span: n: int\n"
    )
    assert judge(f"{span}# @kern:requires True\ndef {name}(n: int): return [Span(n)]") == verdict


def test_a_class_attribute_that_hides_the_method_is_refused():
    assert "twice" in refusal("class A:\n    # @kern:requires True\n    def f(self): pass\n    f = 1")


@pytest.mark.parametrize(
    ("first", "claim", "verdict"),
    [
        ("return x + 1", "== x + 2**5", "holds"),
        ("return x + 1", "== x + 2**4", "fault"),
        ("if x < 0: return 0\n    return x", ">= 0", "holds"),
        ("if x < 0: return 0\n    return x", "> 0", "fault"),
        ("assert x\n    return x", "== x", "fault"),
        ("if x < 0: return 0\n    assert x\n    return x", ">= 0", "fault"),
        ("if x < 9: assert x\n    return x", "== x", "fault"),
        ("return (lambda: x)() + len(str([x][0] > 0)) * 0", "== x", "holds"),
    ],
)
def test_a_helper_that_only_calculates_is_read_once(monkeypatch, first, claim, verdict):
    monkeypatch.setattr(claims, "_MOST_STEPS_IN_PLACE", 10)
    chain = "".join(f"def g{n + 1}(x): return g{n}(g{n}(x))\n" for n in range(5))
    source = f"def g0(x):\n    {first}\n{chain}# @kern:ensures result {claim}\ndef f(x: int): return g5(x)"
    assert judge(source) == verdict


def test_the_cost_of_such_helpers_follows_the_source(monkeypatch):
    monkeypatch.setattr(claims, "_MOST_STEPS_IN_PLACE", 10)
    chain = "".join(f"def g{n + 1}(x): return g{n}(g{n}(x))\n" for n in range(25))
    source = (
        f"def g0(x): return x + 1\n{chain}# @kern:ensures result == x + 2**25\ndef f(x: int): return g25(x)"
    )
    assert judge(source) == "holds"


@pytest.mark.parametrize(
    ("parameter", "claim", "verdict", "assumed"),
    [
        ("Sequence[int]", "len(a) == len(list(a))", "holds", "each Sequence is a list or a tuple"),
        ("Sequence[int]", "isinstance(a, list)", "fault", "each Sequence is a list or a tuple"),
        ("Mapping[int, int]", "a[1]", "fault", "each Mapping is a dict"),
    ],
)
def test_an_abstract_container_is_taken_for_a_built_in_one(parameter, claim, verdict, assumed):
    source = (
        f"from typing import Mapping, Sequence\n# @kern:requires True\ndef f(a: {parameter}): assert {claim}"
    )
    assert (judge(source), translate(source).assumptions) == (verdict, [assumed])


def test_the_jumps_of_an_unsupported_loop_are_no_further_obstacles():
    assert refusal("# @kern:requires True\ndef f():\n    for _ in open('a'): break") == "`open`"


@pytest.mark.parametrize("call", ["'{}-{}.'.format(s, True)", "'{{{1}{0!s}{k}'.format(s, None, k=s)"])
def test_format_fills_a_template_as_an_f_string_would(call):
    agrees(f"def f(s: str): return {call}", s="'ab'")


def test_a_diverging_method_that_only_fills_a_field_is_no_call_of_the_claims():
    source = """
        # @kern:diverges
        def wait(): return 0
        class A:
            def __init__(self): self.n = wait()
        # @kern:requires True
        def f(a: A): return a.n
    """
    assert not translate(source).diverging_calls


def test_a_new_list_is_a_result_like_any_other():
    assert has_model(translate("# @kern:ensures len(result) == 1\ndef f(): return [1]").wrong_result())


def test_helpers_that_calculate_by_calling_each_other_are_a_recursion(monkeypatch):
    monkeypatch.setattr(claims, "_MOST_STEPS_IN_PLACE", 1)
    source = """
        def is_even(n): return n <= 0 or is_odd(n - 1)
        def is_odd(n): return n > 0 and is_even(n - 1)
        # @kern:ensures isinstance(result, bool)
        def f(n: int): return is_even(n)
    """
    assert judge(source) == "holds"


@pytest.mark.parametrize(("size", "verdict"), [("abs(n)", "holds"), ("n", "fault")])
def test_a_constructor_that_is_known_by_its_contract_owes_the_invariant_on_return(monkeypatch, size, verdict):
    monkeypatch.setattr(claims, "_MOST_STEPS_IN_PLACE", 1)
    source = f"""
        # @kern:invariant self.size >= 0
        class Bin:
            # @kern:ensures True
            def __init__(self, n: int): self.size = {size}
        # @kern:ensures result >= 0
        def f(n: int): return Bin(n).size
    """
    assert judge(source) == verdict


def test_a_broken_requires_has_the_line_of_the_call_and_the_hint_that_stated_it():
    source = "def g(n): return n and g(n - 1)\n# @kern:requires True\ndef f(n: int):\n    return g(n)"
    hint = ("g", "requires", "n >= 0")
    found = {(each.label.line, each.label.hint) for each in translate(source, hints=[hint]).violations}
    assert found == {(1, hint), (4, hint)}


def test_arguments_that_are_only_read_are_not_told_apart():
    source = "# @kern:requires True\ndef f(a: list[int], b: list[int]): {}"
    found = [translate(source.format(e)).claim.cx.plan.shares for e in ("a + b", "a.append(1); b[0]")]
    assert found == [False, True]


def test_a_violation_has_the_text_and_the_line_of_what_fails():
    source = "# @kern:requires True\ndef f(n: int):\n    assert n != len({})\n    return (\n        1 << n)"
    assert [(each.label.line, each.label.describe()) for each in translate(source).violations] == [
        (3, "`assert n != len({ })` may fail"),
        (5, "the count in `1 << n` may be negative"),
        (5, "`1 << n` may be too large for Python"),
    ]


def test_a_constructor_is_read_with_the_classes_of_the_claim_whose_arguments_it_builds():
    source = """
        class Lid: pass
        class Box:
            def __init__(self, lid: Lid): self.lid = lid
        # @kern:ensures result
        def f(box: Box): return False
    """
    calls = FunctionChecker(Read(dedent(source), True)).calls(0, Goal.ANSWER)
    kinds = {each.name: each for each in calls.translation.claim.cx.checked_classes}
    assert calls.run({"box": Built(kinds["Box"], {"lid": Built(kinds["Lid"], {})})}, 100)


def test_an_unrolled_loop_that_has_not_ended_gives_no_result():
    source = "# @kern:ensures result <= 0\ndef f(n: int):\n    while n > 0: n -= 1\n    return n"
    assert not has_model(translate(source, unrolling=2).correctness())


def test_an_imported_table_is_not_taken_for_another_that_has_its_new_name(tmp_path):
    main = "from rates import RATES as LIMITS\n# @kern:requires True\ndef f(): LIMITS[1]"
    rates = "RATES = {1: 2}\nLIMITS = {1: 2}\ndef drop(): RATES.clear()"
    module = Module(main.encode(), write(tmp_path, {"rates.py": rates, "main.py": main}) / "main.py")
    with pytest.raises(Unsupported, match="a global value that can be changed"):
        Translation(module, module.tree.body[-1])
