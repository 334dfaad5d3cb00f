"""Values as plain data, so that those of two processes can be compared, their types and sharing included."""

from __future__ import annotations

import inspect
import io
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from itertools import islice
from types import MemberDescriptorType, SimpleNamespace
from typing import Any, NamedTuple, Union

SEQUENCE, SET, MAPPING, ITERATOR, OBJECT = "sequence", "set", "mapping", "iterator", "object"
MOST_ITEMS = 100  # Of an iterator, which may never end.
_MOST_VALUES, _MOST_BITS = 20_000, 10_000
_PLAIN = {type(None), bool, float, complex, range}
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_BRACKETS = {"list": "[]", "tuple": "()", "set": "{}", "dict": "{}"}
_GETTER = (lambda self: self._field).__code__
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}")


class Atom(NamedTuple):
    kind: str
    text: str


Part = Union[Atom, int]  # A number is a place among the nodes.


class Node(NamedTuple):
    shape: str
    kind: str
    items: list[Part]  # A mapping has each key, then its value.
    fields: dict[str, Part]
    is_mutable: bool
    provided: frozenset[str]  # The attributes of its class, which may stand in for a field.


class Picture(NamedTuple):
    roots: dict[str, Part]
    nodes: list[Node]

    def shown(self, part: Part, within: tuple[int, ...] = ()) -> str:
        if isinstance(part, Atom):
            return part.text
        node = self.nodes[part]
        if part in within or len(within) > 5:
            return "..."
        texts = [self.shown(each, (*within, part)) for each in node.items]
        if node.shape == MAPPING:
            texts = [f"{key}: {value}" for key, value in zip(texts[::2], texts[1::2])]
        listed = ", ".join(texts)
        if node.shape == OBJECT:
            public = {name: each for name, each in node.fields.items() if name[:1] != "_"} or node.fields
            fields = (f"{name}={self.shown(each, (*within, part))}" for name, each in public.items())
            return f"{node.kind}({', '.join(fields)})"
        if node.kind in _BRACKETS and (texts or node.kind != "set"):
            comma = "," if node.kind == "tuple" and len(texts) == 1 else ""
            return _BRACKETS[node.kind][0] + listed + comma + _BRACKETS[node.kind][1]
        inner = f"{{{listed}}}" if node.shape in (MAPPING, SET) else f"[{listed}]"
        return f"{node.kind}({inner if texts or node.shape == ITERATOR else ''})"


class TooLarge(Exception):
    pass


def without_addresses(text: str) -> str:
    return _ADDRESS.sub("", text) if " at 0x" in text else text


class Camera:
    def __init__(self, is_projects: Callable[[type], bool], root: str, renamed: Mapping[str, str]) -> None:
        """`root` is taken out of texts, since each revision has its own."""
        self._is_projects, self._root, self._renamed = is_projects, root, renamed
        self.seen: dict[int, tuple[int, object]] = {}  # By identity, in the latest picture.

    def picture(self, values: Mapping[str, object], drains: bool) -> Picture:
        """If it `drains`, iterators are used up. Raises `TooLarge`."""
        self._picture, self.seen, self._drains, self._count = Picture({}, []), {}, drains, 0
        for name, value in values.items():
            self._picture.roots[name] = self._part(value)
        return self._picture

    def name_of(self, kind: type) -> str:
        name = kind.__qualname__.rpartition("<locals>.")[2]
        return self._renamed.get(name, name)

    def steady(self, text: str) -> str:
        return without_addresses(text.replace(self._root, "<project>"))

    def _part(self, value: Any) -> Part:
        kind: Any = type(value)
        self._count += 1
        if self._count > _MOST_VALUES:
            raise TooLarge
        if kind is int:
            return Atom("int", repr(value) if value.bit_length() < _MOST_BITS else hex(value))
        if kind in _PLAIN:
            return Atom(kind.__name__, repr(value))
        if id(value) in self.seen:
            return self.seen[id(value)][0]
        if not (shape := self._shape(value)):
            return self._atom(value)
        nodes, is_own = self._picture.nodes, self._is_projects(kind)
        is_mutable = kind.__hash__ is None or (shape == OBJECT and kind.__hash__ is object.__hash__)
        is_mutable &= not issubclass(kind, (*_VIEWS, BaseException))
        name = ITERATOR if shape == ITERATOR else self.name_of(kind)
        provided = frozenset(dir(kind) if is_own else ())
        self.seen[id(value)] = (place := len(nodes)), value
        nodes.append(node := Node(shape, name, [], {}, is_mutable, provided))
        if shape == ITERATOR:
            node.items.extend(self._drained(value))
        elif shape == MAPPING:
            node.items.extend([self._part(each) for entry in list(value.items()) for each in entry])
        elif shape != OBJECT:
            node.items.extend(map(self._part, list(value)))
        if shape == SET:
            node.items.sort(key=self._picture.shown)
        if _is_mock(kind):
            calls = [self._part(_Call(self.steady(_spelt(value, *each)))) for each in value.mock_calls]
            node.fields["mock_calls"] = len(nodes)
            nodes.append(Node(SEQUENCE, "list", calls, {}, False, frozenset()))
        elif (is_own or shape == OBJECT) and not issubclass(kind, BaseException):
            node.fields.update({name: self._part(each) for name, each in _fields(value).items()})
        return place

    def _shape(self, value: object) -> str:
        kind = type(value)
        if issubclass(kind, (str, bytes, int, float, Enum, type, BaseException)):
            return ""
        if issubclass(kind, (list, tuple, deque, bytearray, *_VIEWS)):
            return SEQUENCE
        if issubclass(kind, (set, frozenset, dict)):
            return MAPPING if issubclass(kind, dict) else SET
        if self._is_projects(kind) or kind is SimpleNamespace or _is_mock(kind):
            is_built_in_c = any(
                _has_hidden_state(each) for each in kind.__mro__[:-1] if kind is not SimpleNamespace
            )
            return "" if is_built_in_c else OBJECT
        return ITERATOR if issubclass(kind, Iterator) and not issubclass(kind, io.IOBase) else ""

    def _atom(self, value: Any) -> Atom:
        kind: Any = type(value)
        name = self.name_of(kind)
        if kind is _Call:
            return Atom("call", str(value))
        if issubclass(kind, Enum):
            return Atom(name, f"{name}.{value.name}" if value.name else f"{name}({value.value!r})")
        if issubclass(kind, type):
            return Atom("type", self.name_of(value))
        if kind in (io.StringIO, io.BytesIO) and not value.closed:
            return Atom(name, f"{name}({value.getvalue()!r})")
        if inspect.isroutine(value) or kind is partial:
            return Atom("function", "<function>")
        if kind.__repr__ is object.__repr__ or issubclass(kind, (BaseException, io.IOBase)):
            return Atom(name, f"<{name}>")
        text = (
            re.sub(r"^datetime\.|(?<==)datetime\.", "", repr(value))
            if kind.__module__ == "datetime"
            else repr(value)
        )
        return Atom(name, self.steady(text))

    def _drained(self, iterator: Iterator[object]) -> list[Part]:
        items: list[object] = []
        ending: list[Part] = []
        try:
            items.extend(islice(iterator, MOST_ITEMS if self._drains else 0))
        except (MemoryError, RecursionError):
            raise
        except Exception as problem:
            ending = [Atom("raises", f"raises {self.name_of(type(problem))}")]
        return [*map(self._part, items), *ending]


class _Call(str):
    """Of a stand-in."""


def _is_mock(kind: type) -> bool:
    return kind.__module__ == "unittest.mock" and hasattr(kind, "assert_called")


def _spelt(mock: object, name: str, positional: tuple[object, ...], named: dict[str, object]) -> str:
    """The same, whether an argument is passed by position, by name or by default."""
    with suppress(AttributeError, TypeError, ValueError):
        bound = inspect.signature(getattr(mock.__class__, name)).bind(None, *positional, **named)
        bound.apply_defaults()
        positional, named = bound.args[1:], bound.kwargs
    listed = [*map(repr, positional), *(f"{key}={value!r}" for key, value in sorted(named.items()))]
    return f"call{'.' if name else ''}{name}({', '.join(listed)})"


def _has_hidden_state(kind: type) -> bool:
    return kind.__module__ in ("datetime", "decimal", "pathlib", "uuid", "fractions", "numpy", "_io")


def _fields(value: object) -> dict[str, object]:
    found: dict[str, object] = {}
    kind: Any = type(value)
    with suppress(AttributeError):
        found.update(object.__getattribute__(value, "__dict__"))
    for base in kind.__mro__:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if type(slot) is MemberDescriptorType:
                with suppress(AttributeError):
                    found[name] = slot.__get__(value)
    return {
        _public(kind, name): each
        for name, each in found.items()
        if type(name) is str and not name.endswith("__")
    }


@cache
def _public(kind: type, field: str) -> str:
    """A private field that a property merely returns goes by the property's name."""
    member = inspect.getattr_static(kind, field.lstrip("_"), None) if field[:1] == "_" else None
    code = getattr(member.fget, "__code__", None) if isinstance(member, property) else None
    is_plain = code and (code.co_code, code.co_names) == (_GETTER.co_code, (field,))
    return field.lstrip("_") if is_plain else field
