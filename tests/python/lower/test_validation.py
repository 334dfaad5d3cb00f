"""Pydantic models, with pydantic itself as the judge of what building one does."""

import pytest

from kern.python.lower.context import Function
from kern.python.modules import Module
from kern.python.replay import Replay
from tests.support.lowering import agrees, judge, refusal

PRELUDE = '''
from typing import Annotated, Literal, Optional
from pydantic import BaseModel, Field, PositiveInt, ValidationError
class Line(BaseModel):
    """Of an order."""
    count: PositiveInt
    rate: Annotated[int, Field(ge=0, le=100)] = 0
    spare: Optional[int] = Field(None, lt=5, description="Left over")
    odd: int = Field(default=-1, ge=0)
    def due(self): return self.count * self.rate
class Order(BaseModel):
    name: str = Field(..., min_length=1)
    lines: list[Line] = []
    marks: dict[str, int] = Field(default_factory=dict)
    first: Line | None = None
class Rush(Order):
    pass
'''


def program(marker, parameters, body):
    return f"{PRELUDE}# @kern:{marker}\ndef f({parameters}):\n    {body}\n"


@pytest.mark.parametrize(
    ("parameters", "claim", "verdict"),
    [
        ("a: Line", "a.count >= 1 and 0 <= a.rate <= 100", "holds"),
        ("a: Line", "a.count >= 2", "fault"),
        ("a: Line", "a.spare is None or a.spare < 5", "holds"),
        ("a: Line", "a.spare is not None", "fault"),
        ("a: Line", "a.odd >= -1", "holds"),
        ("a: Line", "a.odd >= 0", "fault"),
        ("a: Rush", "a.name and all(each.count > 0 for each in a.lines)", "holds"),
        ("a: Rush", "len(a.name) > 1", "fault"),
    ],
)
def test_bounds_are_assumed_of_arguments_but_not_of_defaults(parameters, claim, verdict):
    assert judge(program("requires True", parameters, f"assert {claim}")) == verdict


def test_an_assignment_is_not_checked():
    assert judge(program("ensures a.count == 0", "a: Line", "a.count = 0")) == "holds"
    assert judge(program("ensures a.count > 0", "a: Line", "a.count -= 1")) == "fault"


@pytest.mark.parametrize("n", ["0", "1", "101"])
@pytest.mark.parametrize(
    "body",
    [
        "return Line(count=n, rate=n).due()",
        "try: return Line(count=1, spare=n).odd\n    except ValueError: return 7",
        "return len(Order(name='a' * min(n, 1)).lines)",
        "xs = [Line(count=1)]; made = Rush(name='a', lines=xs); xs.pop(); return len(made.lines)",
        "a = Line(count=1); made = Order(name='a', first=a); a.count = n; return made.first.count",
        "return Order(name='\\ud800').name",
    ],
)
def test_building_one_does_what_pydantic_does(body, n):
    agrees(f"{PRELUDE}def f(n: int):\n    {body}\n", n=n)


@pytest.mark.parametrize(
    ("before", "body", "words"),
    [
        ("", "Line(count=True)", "may convert"),
        ("", "Line(count='1')", "may convert"),
        ("", "Line(1)", "does not fit"),
        ("", "Line(count=1, other=1)", "does not fit"),
        ("", "Line(count=1) == Line(count=1)", "__eq__"),
        ("", "print(f'{Line(count=1)}')", "__str__"),
        ("", "print(f'{Line(count=1)!r}')", "of the pydantic model"),
        ("", "list(Line(count=1))", "__iter__"),
        ("class B: pass\nclass M(BaseModel, B): pass", "M()", "such a heading"),
        ("", "a = Line(count=1); a.other = 1", "may not be set"),
        ("class M(BaseModel):\n    a: Literal[1]", "M(a=2)", "may convert or check"),
        ("class M(BaseModel):\n    a: 'PositiveInt'", "M(a=0)", "may convert or check"),
        ("Small = Annotated[int, 1]\nclass M(BaseModel):\n    a: Small", "M(a=0)", "may convert or check"),
        ("class M(BaseModel):\n    a: int = Field(multiple_of=2)", "M(a=1)", "multiple_of"),
        ("class M(BaseModel):\n    a: Annotated[int, 1]", "M(a=1)", "`1` in a pydantic model"),
        ("class M(BaseModel):\n    model_config = {}", "M()", "model_config"),
        ("class M(BaseModel):\n    @abs\n    def check(cls): pass", "M()", "in a pydantic model"),
        (
            "from typing import TypedDict\nclass D(TypedDict): a: int\nclass M(BaseModel): d: D",
            "M(d={'b': 1})",
            "may convert or check",
        ),
        (
            "from typing import NamedTuple\nclass P(NamedTuple): a: Literal[1]\nclass M(BaseModel): p: P",
            "M(p=P(2))",
            "may convert or check",
        ),
        ("", "raise ValidationError('no')", "looks at its arguments"),
        ("class M(BaseModel):\n    _a: int = 0", "M(_a=1)", "in a pydantic model"),
        ("class M(BaseModel, frozen=True): pass", "M()", "such a heading"),
    ],
)
def test_what_pydantic_may_convert_or_check_is_refused(before, body, words):
    assert words in refusal(f"{PRELUDE}{before}\n# @kern:requires True\ndef f():\n    {body}\n")


def test_a_replay_leaves_pydantic_to_the_search():
    module, replay = Module(program("requires True", "", "Line(count=0)").encode(), None), Replay()
    assert replay.failure(Function(module, module.tree.body[-1]), {}, 9) is None
    assert replay.has_given_up
