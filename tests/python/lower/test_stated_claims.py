"""The programs in `claims/`, each under a line `=== title -> outcome`. The claim is its last contract.

An outcome is what `judge` gives, "endless", or "refused: " and a part of the message.
Lines that start with `>>> ` are run by CPython, to show that a claim which is not proved is false.
"""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from kern.python.lower.inputs import arguments_of
from tests.support.lowering import has_a_variant, judge, refusal, translate
from tests.support.oracle import decide_obligation

IMPORTS = """\
import os, sys, typing
from dataclasses import InitVar, dataclass, field, replace
from enum import Enum, IntEnum, StrEnum, auto, unique
from typing import Annotated, ClassVar, Literal, NamedTuple, NewType, NotRequired, Optional, TypedDict, Union
"""


def cases():
    for file in sorted(Path(__file__).with_name("claims").glob("*.txt")):
        shared, *parts = re.split(r"^=== (.*) -> (.*)\n", file.read_text(), flags=re.MULTILINE)
        for title, outcome, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            yield pytest.param(IMPORTS + shared + text, outcome, id=f"{file.stem}: {title}")


def must_end_but_may_not(source):
    termination = translate(source).termination()
    return any(
        loop.is_in_marker and not has_a_variant(termination, n) for n, loop in enumerate(termination.whiles)
    )


@pytest.mark.parametrize(("text", "outcome"), list(cases()))
def test_a_claim_has_its_stated_outcome(text, outcome, monkeypatch):
    source = re.sub(r"^>>> .*\n", "", text, flags=re.MULTILINE)
    if source != text:
        monkeypatch.setitem(sys.modules, "program", module := ModuleType("program"))
        exec(text.replace("\n>>> ", "\n"), vars(module) | {"raises": pytest.raises})
    if outcome.startswith("refused: "):
        assert outcome.removeprefix("refused: ") in refusal(source)
    elif outcome == "endless":
        assert must_end_but_may_not(source)
    else:
        assert judge(source) == outcome


@pytest.mark.parametrize(("depth", "answer"), [(2, "sat"), (9, "unsat")])
def test_an_unrolled_recursion_finds_only_shallow_faults(depth, answer):
    source = f"""
        def g(n): return 0 if n <= 0 else g(n - 1) + 1
        # @kern:ensures result != {depth}
        def f(n: int): return g(n)
    """
    assert decide_obligation(translate(source, unrolling=3).correctness()) == answer


def test_only_the_wanted_arguments_are_made():
    claim = translate("# @kern:requires True\ndef f(a: int, b: int): pass").claim
    assert list(arguments_of(claim.cx, claim.function, only={"b"})) == ["b"]


@pytest.mark.parametrize(("base", "is_assumed"), [("object", True), ("Enum", False)])
def test_a_proof_says_which_subclasses_it_covers(base, is_assumed):
    source = f"{IMPORTS}class C({base}):\n A = 1\n# @kern:requires True\ndef f(c: C): pass"
    assert any("subclass" in each for each in translate(source).assumptions) == is_assumed


def test_a_proof_says_what_it_takes_undeclared_fields_to_hold():
    source = "class C:\n def __init__(self): self.n = 1\n# @kern:requires True\ndef f(c: C): pass"
    assert any("the fields of `C` hold only" in each for each in translate(source).assumptions)


@pytest.mark.parametrize(("annotation", "is_assumed"), [("Literal['a', 'b']", True), ("str", False)])
def test_a_proof_says_that_it_takes_a_fields_choices_at_their_word(annotation, is_assumed):
    source = f"{IMPORTS}class C:\n def __init__(self): self.s: {annotation} = 'a'\n"
    found = translate(f"{source}# @kern:requires True\ndef f(c: C): pass").assumptions
    assert ("`C.s` holds only what its annotation allows" in found) == is_assumed


@pytest.mark.parametrize(("start", "is_assumed"), [("Decimal(0)", True), ("0", False)])
def test_a_proof_says_that_a_generator_raises_before_its_sum_overflows(start, is_assumed):
    source = "from decimal import Decimal\n# @kern:raises ArithmeticError\n"
    found = translate(f"{source}def f(n: int): sum((1 // k for k in (1, n)), {start})").assumptions
    assert any("before its generator raises" in each for each in found) == is_assumed


def test_a_field_that_may_hold_any_member_brings_no_such_assumption():
    source = f"{IMPORTS}class E(Enum):\n A = 1\n B = 2\nclass C:\n def __init__(self): self.e: E = E.A\n"
    found = translate(f"{source}# @kern:requires True\ndef f(c: C): pass").assumptions
    assert not any("its annotation allows" in each for each in found)
