"""Messages between processes: frozen dataclasses, sent as JSON and checked against their annotations.

The pytest agent loads this too, so it needs only the standard library of Python 3.9.
"""

import json
import types
from collections.abc import Callable, Collection
from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from enum import Enum
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Union, get_args, get_origin, get_type_hints

if TYPE_CHECKING:
    from typing import dataclass_transform
else:

    def dataclass_transform(**_):  # Python 3.9 lacks it, and only type checkers read it.
        return lambda cls: cls


Reply = TypeVar("Reply", covariant=True)
TAG = "$"  # The key that holds a message's class.
_UNIONS = (Union, getattr(types, "UnionType", Union))
_Reader = Callable[[Any], Any]  # From parsed JSON to a value of some type.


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
        """A field that is not given stays the class's attribute, and so costs nothing."""
        values, (known, needed) = self.__dict__, _fields(type(self))
        values.update(zip(known, args), **named)  # noqa: B905
        if len(values) < len(args) + len(named) or (named and not named.keys() <= known.keys()):
            raise TypeError(f"{type(self).__name__} has only the fields {', '.join(known)}")
        for name in needed:
            if name not in values:
                if known[name].default_factory is MISSING:
                    raise TypeError(f"{type(self).__name__} needs {name}")
                values[name] = known[name].default_factory()

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(name)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and _values(self) == _values(other)

    def __hash__(self) -> int:
        return hash(tuple(_values(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({_values(self)})"


def _list_fields(cls: Any) -> tuple[dict[str, Any], list[str]]:
    """By name, and the names of those that have no constant default."""
    return {f.name: f for f in fields(cls)}, [f.name for f in fields(cls) if f.default is MISSING]


_fields: Callable[[type], tuple[dict[str, Any], list[str]]] = cache(_list_fields)


def _values(message: Any) -> dict[str, object]:
    return {name: getattr(message, name) for name in _fields(type(message))[0]}


class Request(Message, Generic[Reply]):
    """A subclass names the type of its replies, as in `class Count(Request[int])`."""

    def reply_type(self) -> Any:
        return get_args(self.__orig_bases__[0])[0]  # type: ignore[attr-defined]


def _as_json(message: Message) -> dict[str, object]:
    """Without the fields that hold their defaults, which saves the reader time."""
    cls = type(message)
    return {TAG: cls.__name__, **{k: v for k, v in vars(message).items() if v is not getattr(cls, k, cls)}}


# Not `json.dumps`, which a project's test may patch.
_encode = json.JSONEncoder(default=_as_json, check_circular=False).encode


def encode(message: object) -> str:
    """One line of ASCII."""
    return _encode(message)


def decode(kind: Any, text: Union[str, bytes]) -> Any:  # noqa: UP007
    """A value of the type `kind`, whoever wrote `text`. Raises `Malformed`."""
    try:
        data = json.loads(text)
    except (ValueError, TypeError, RecursionError) as problem:
        raise Malformed(str(problem)) from None
    return reader(kind)(data)


@cache
def reader(kind: Any) -> _Reader:
    """As `decode`, for JSON that has been parsed. The annotation is taken apart only once."""
    if kind is Any:
        return lambda data: data
    members = get_args(kind) if get_origin(kind) in _UNIONS else [kind]
    forms = {form: make for each in reversed(members) for form, make in _forms(each).items()}

    def read(data: Any) -> Any:
        form: Any = type(data)
        if form is kind:
            return data
        if form is dict and type(tag := data.get(TAG)) is str and tag in forms:
            form = tag
        if form not in forms:
            raise Malformed(f"expected {kind}, not {type(data).__name__}")
        try:
            return forms[form](data)
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as problem:
            raise Malformed(f"in {getattr(form, '__name__', form)}: {problem}") from None

    return read


def _forms(kind: Any) -> dict[object, _Reader]:
    """How to make a `kind`, which is no union: by a message's tag, or else by the type of the JSON."""
    cls, parts = get_origin(kind) or kind, [reader(each) for each in get_args(kind) if each is not ...]
    if issubclass(cls, Message):
        return {cls.__name__: partial(_message, cls)}
    if cls is dict:
        return {dict: lambda data: {parts[0](key): parts[1](value) for key, value in data.items()}}
    if cls is list or ... in get_args(kind):
        return {list: lambda data: cls(map(parts[0], data))}
    if cls is tuple:
        return {list: partial(_row, parts)}
    if issubclass(cls, tuple):  # A named one.
        return {list: lambda data: cls(*_row(_field_readers(cls).values(), data))}
    if issubclass(cls, Enum):
        return {str: cls}
    return {float: float, int: float} if cls is float else {cls: reader(Any)}


@cache
def _field_readers(cls: type) -> dict[str, _Reader]:
    return {name: reader(kind) for name, kind in get_type_hints(cls).items()}


def _message(cls: type, data: dict[str, Any]) -> Any:
    readers = _field_readers(cls)
    return cls(**{name: readers[name](value) for name, value in data.items() if name != TAG})


def _row(readers: Collection[_Reader], data: list[Any]) -> tuple[Any, ...]:
    if len(data) != len(readers):
        raise ValueError(f"expected {len(readers)} items, not {len(data)}")
    return tuple(read(each) for read, each in zip(readers, data))  # noqa: B905
