"""Messages between processes: frozen dataclasses, sent as JSON and checked against their annotations.

The pytest agent loads this too, so it needs only the standard library of Python 3.9.
"""

import json
import types
from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Union, get_args, get_origin, get_type_hints

if TYPE_CHECKING:
    from typing import dataclass_transform
else:

    def dataclass_transform(**_):  # Python 3.9 lacks it, and only type checkers read it.
        return lambda cls: cls


Reply = TypeVar("Reply", covariant=True)
TAG = "$"  # The key that holds a message's class.
_UNIONS = (Union, getattr(types, "UnionType", Union))
_fields: Callable[[type], tuple[Any, ...]] = cache(fields)
_field_types = cache(get_type_hints)


class Malformed(ValueError):
    """The text is not JSON of the type that was expected."""


@dataclass_transform(frozen_default=True)
class Message:
    """Each subclass is a frozen dataclass.

    They share these methods: generating them for each class would add a tenth to the time of a small proof.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__doc__ = cls.__doc__ or cls.__name__  # Or `dataclass` would spend time on writing one.
        dataclass(init=False, eq=False, repr=False)(cls)

    def __init__(self, *args: Any, **named: Any) -> None:
        values, known = vars(self), _fields(type(self))
        given = dict(zip((each.name for each in known), args), **named)  # noqa: B905
        is_surplus = len(given) < len(args) + len(named)
        for each in known:
            values[each.name] = given.pop(each.name, each.default)
            if values[each.name] is MISSING:
                if each.default_factory is MISSING:
                    raise TypeError(f"{type(self).__name__} needs {each.name}")
                values[each.name] = each.default_factory()
        if given or is_surplus:
            raise TypeError(f"{type(self).__name__} has only the fields {', '.join(values)}")

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(name)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


class Request(Message, Generic[Reply]):
    """A subclass names the type of its replies, as in `class Count(Request[int])`."""

    def reply_type(self) -> Any:
        return get_args(self.__orig_bases__[0])[0]  # type: ignore[attr-defined]


def _as_json(message: Message) -> dict[str, object]:
    """Without the fields that hold their defaults, which saves the reader time."""
    cls = type(message)
    return {TAG: cls.__name__, **{k: v for k, v in vars(message).items() if v is not getattr(cls, k, cls)}}


_encode = json.JSONEncoder(default=_as_json).encode  # Not `json.dumps`, which a project's test may patch.


def encode(message: object) -> str:
    """One line of ASCII."""
    return _encode(message)


def decode(kind: Any, text: Union[str, bytes]) -> Any:  # noqa: UP007
    """A value of the type `kind`, whoever wrote `text`. Raises `Malformed`."""
    try:
        data = json.loads(text)
    except (ValueError, TypeError, RecursionError) as problem:
        raise Malformed(str(problem)) from None
    return shape(kind, data)


def shape(kind: Any, data: Any) -> Any:
    """As `decode`, for JSON that has been parsed."""
    if kind is Any or type(data) is kind:
        return data
    for cls, args in _alternatives(kind):
        try:
            if issubclass(cls, Message):
                if type(data) is dict and data.get(TAG) == cls.__name__:
                    hints = _field_types(cls)
                    return cls(**{key: shape(hints.get(key, Any), data[key]) for key in data if key != TAG})
            elif cls is dict and type(data) is dict:
                return {shape(args[0], key): shape(args[1], value) for key, value in data.items()}
            elif cls in (list, tuple) and type(data) is list:
                kinds = args[:1] * len(data) if cls is list or args[-1] is ... else args
                if len(kinds) == len(data):
                    return cls(map(shape, kinds, data))
            elif hasattr(cls, "_fields") and type(data) is list:  # A named tuple.
                return cls(*shape(tuple[tuple(_field_types(cls).values())], data))  # type: ignore[misc]
            elif type(data) is cls:
                return data
            elif (issubclass(cls, Enum) and type(data) is str) or (cls is float and type(data) is int):
                return cls(data)
        except (ValueError, TypeError, OverflowError, RecursionError) as problem:
            raise Malformed(f"in {cls.__name__}: {problem}") from None
    raise Malformed(f"expected {kind}, not {type(data).__name__}")


@cache
def _alternatives(kind: Any) -> list[tuple[Any, tuple[Any, ...]]]:
    """The members of a union, or else `kind` alone: each as a class and its parameters."""
    members = get_args(kind) if get_origin(kind) in _UNIONS else [kind]
    return [(get_origin(each) or each, get_args(each)) for each in members]
