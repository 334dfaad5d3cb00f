"""Which pydantic models can be read as dataclasses, with pydantic as the judge."""

import pytest

from tests.support.lowering import agrees, refusal

PRELUDE = """\
from dataclasses import dataclass
from typing import Literal
from pydantic import BaseModel
@dataclass
class Point:
    x: int
class M(BaseModel):
"""


@pytest.mark.parametrize(
    ("member", "result"), [("a: str", "len(M(a='\\ud800').a)"), ("a: Point", "M(a=Point(1)).a.x")]
)
def test_a_value_that_pydantic_does_not_check_is_taken_as_it_is(member, result):
    agrees(f"{PRELUDE}    {member}\ndef f(): return {result}")


@pytest.mark.parametrize(
    ("member", "call", "words"),
    [
        ("model_config: dict[str, bool] = {'frozen': True}", "M()", "in a pydantic model"),
        ("def model_post_init(self, context): raise KeyError", "M()", "in a pydantic model"),
        ("def __post_init__(self): raise KeyError", "M()", "in a pydantic model"),
        ("a: list[Literal[1]]", "M(a=[2])", "may convert or check"),
    ],
)
def test_a_hook_or_an_inner_check_is_refused(member, call, words):
    assert words in refusal(f"{PRELUDE}    {member}\n# @kern:requires True\ndef f(): {call}")
