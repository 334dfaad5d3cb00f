import ast
import json
from dataclasses import FrozenInstanceError, field, replace
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple, Optional

import pytest

from kern import codec
from kern.codec import Malformed, Message, Request, decode, encode


class Colour(str, Enum):  # noqa: UP042
    RED = "red"


class Point(Message):
    x: int
    colour: Optional[Colour] = None  # noqa: UP045


class Twin(Message):
    x: int


class Draw(Request[Point | None]):
    points: tuple[Point | Twin, ...]
    pair: tuple[str, float]
    named: dict[str, list[bool]]
    extra: Any = None


DRAW = Draw((Point(1, Colour.RED), Twin(2)), ("é\n\udcff", 2), {"a": [True]}, {"$": "Point"})


def test_a_message_comes_back_equal_from_one_line_of_ascii():
    text = encode(DRAW)
    assert text.isascii()
    assert "\n" not in text
    back = decode(Draw, text)
    assert back == DRAW
    assert (back.points[0].colour is Colour.RED, type(back.pair[1])) == (True, float)
    assert back.reply_type() == Point | None


class Size(NamedTuple):
    name: str
    count: int


def test_a_named_tuple_is_a_checked_list():
    assert decode(Size | None, encode(Size("a", 1))).count == 1
    with pytest.raises(Malformed):
        decode(Size, '["a", "1"]')


def test_messages_are_frozen_values_of_their_own_class():
    assert len({Twin(1), Twin(1), Twin(2), Point(1)}) == 3
    assert Twin(1) != Point(1)
    assert repr(Twin(1)) == "Twin({'x': 1})"
    with pytest.raises(FrozenInstanceError):
        Twin(1).x = 2


def test_a_message_takes_its_own_fields_once_each():
    class Listed(Twin):
        items: list[int] = field(default_factory=list)

    assert replace(Listed(1), x=2) == Listed(items=[], x=2)
    for args, named in [((), {}), ((1, [], 3), {}), ((1,), {"x": 1}), ((1,), {"y": 1})]:
        with pytest.raises(TypeError):
            Listed(*args, **named)


@pytest.mark.parametrize(
    "change",
    [
        {"$": "Point"},
        {"$": None},
        {"unknown": 1},
        {"points": {}},
        {"points": [{"x": 1}]},
        {"points": [{"$": "Point"}]},
        {"points": [{"$": "Point", "x": True}]},
        {"points": [{"$": "Point", "x": 1.0}]},
        {"points": [{"$": "Point", "x": 1, "colour": "blue"}]},
        {"pair": ["a"]},
        {"pair": ["a", 1, 2]},
        {"pair": ["a", "1"]},
        {"pair": ["a", 10**400]},
        {"named": []},
        {"named": {"a": [1]}},
        {"named": None},
    ],
)
def test_another_shape_is_refused(change):
    with pytest.raises(Malformed):
        decode(Draw, json.dumps(json.loads(encode(DRAW)) | change))


@pytest.mark.parametrize("text", ["", "{", "7", b"\xff", "[" * 100_000, 7], ids=range(6))
def test_other_text_is_refused(text):
    with pytest.raises(Malformed):
        decode(Draw, text)


def test_it_has_the_syntax_of_python_3_9():
    assert ast.parse(Path(codec.__file__).read_text(), feature_version=(3, 9)).body
