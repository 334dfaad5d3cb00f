"""How one function or method is called: as code for a reader, and here."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from types import ModuleType
from typing import Any

from ....python.conditions import is_constructor
from ...protocol.contracts import Described
from .compounds import Parameter, argument_list
from .domains import Domains

_MOST_POSITIONAL = 3


class Target:
    """Making one raises `NoValues`. Its `parameters` begin with the object, if it is called on one."""

    def __init__(self, module: ModuleType, described: Described, domains: Domains) -> None:
        *outer, self.name = described["name"].split(".")
        self._owner: Any = module
        for each in outer:
            self._owner = getattr(self._owner, each)
        self._prefix = "".join(f"{each}." for each in outer)
        self.name = _mangled(outer, self.name)
        self._member = member = inspect.getattr_static(self._owner, self.name)
        self.is_constructor = bool(outer) and is_constructor(self.name)
        self._access, self._function = _function_in(member, described["first_line"])
        if not described[
            "is_decorated"
        ]:  # Any wrapper is icontract's or deal's, whose work the evaluator does.
            self._function = inspect.unwrap(self._function)
        self.plain = inspect.unwrap(self._function)
        first_line = getattr(getattr(self.plain, "__code__", None), "co_firstlineno", 0)
        if described["first_line"] not in (0, first_line):  # A generated constructor has none.
            raise LookupError("its name leads to something else")
        self._signature = inspect.signature(self.plain)
        self._is_on_class = isinstance(member, classmethod) or self.name == "__new__"
        self.is_on_object = bool(outer) and not isinstance(member, (classmethod, staticmethod))
        self._is_async = inspect.iscoroutinefunction(self.plain)
        self._domains = domains
        if self.is_constructor:
            self.is_on_object, self.parameters = False, domains.of_constructor(self._owner)
        else:
            self.parameters = domains.of_function(self.plain, self.is_on_object or self._is_on_class)
        if self.is_on_object:
            receiver = Parameter(next(iter(self._signature.parameters)), domains.of_receiver(self._owner))
            self.parameters.insert(0, receiver)

    @property
    def classes(self) -> list[type]:
        return list(self._owner.__mro__) if self._prefix else []

    def renamed(self, name: str) -> Target:
        """For writing calls of it under another qualified name."""
        other, (*outer, last) = copy(self), name.split(".")
        other._prefix, other.name = "".join(f"{each}." for each in outer), _mangled(outer, last)
        return other

    def text(self, texts: Mapping[str, str], by_name: bool = True) -> str:
        """The call, given the text of each argument that is not left out."""
        given = [texts.get(each.name, "") for each in self.parameters]
        if self.is_constructor:
            by_name &= len(given) > _MOST_POSITIONAL
            return f"{self._prefix[:-1]}({argument_list(self.parameters, given, by_name)})"
        if not self.is_on_object:
            call = f"{self._prefix}{self.name}({argument_list(self.parameters, given, by_name)})"
        elif self._access == "get":
            call = f"{given[0]}.{self.name}"
        elif self._access:
            call = f"{self._access}attr({', '.join([given[0], repr(self.name), *given[1:]])})"
        else:
            call = f"{given[0]}.{self.name}({argument_list(self.parameters[1:], given[1:], by_name=False)})"
        return f"__import__('asyncio').run({call})" if self._is_async else call

    def code(self, texts: Mapping[str, str]) -> str:
        """An expression for its positional and its named arguments, as a pair."""
        first = [texts[self.parameters[0].name]] if self.is_on_object else []
        rest = self.parameters[len(first) :]
        listed = argument_list(rest, [texts.get(each.name, "") for each in rest], by_name=False)
        return f"(lambda *positional, **named: (positional, named))({', '.join([*first, listed])})"

    def prepared(
        self, positional: Sequence[object], named: Mapping[str, object]
    ) -> tuple[dict[str, object], Callable[[], object]]:
        """The arguments by name, defaults included, and what makes the call."""
        function = self._function
        if self.is_constructor:
            positional, named = self._up_to_constructor(positional, named)
        elif self._is_on_class:
            positional = (self._owner, *positional)
        elif self.is_on_object and inspect.getattr_static(type(positional[0]), self.name) is not self._member:
            raise TypeError("a subclass overrides it")
        bound = self._signature.bind(*positional, **named)
        bound.apply_defaults()
        if self._is_async:
            return bound.arguments, lambda: self._run(function(*positional, **named))
        return bound.arguments, lambda: function(*positional, **named)

    @cached_property
    def _run(self) -> Callable[[Any], object]:
        import asyncio

        return asyncio.run

    def _up_to_constructor(
        self, positional: Sequence[object], named: Mapping[str, object]
    ) -> tuple[Sequence[object], Mapping[str, object]]:
        """Builds the object as far as the call of `__init__` or `__post_init__`, and gives its arguments."""
        calls: list[tuple[Sequence[object], Mapping[str, object]]] = []
        home = next(each for each in self._owner.__mro__ if self.name in vars(each))
        original = vars(home)[self.name]
        setattr(home, self.name, lambda *given, **by_name: calls.append((given, by_name)))
        try:
            self._owner(*positional, **named)
        finally:
            setattr(home, self.name, original)
        return calls[0]


def _mangled(outer: Sequence[str], name: str) -> str:
    is_private = outer and name.startswith("__") and not name.endswith("__")
    return f"_{outer[-1].lstrip('_')}{name}" if is_private else name


def _function_in(member: Any, first_line: int) -> tuple[str, Any]:
    """With "get", "set" or "del" if it is part of a property."""
    if isinstance(member, cached_property):
        return "get", member.func
    for access in ("get", "set", "del") if isinstance(member, property) else ():
        part = getattr(member, f"f{access}")
        if part and inspect.unwrap(part).__code__.co_firstlineno == first_line:
            return access, part
    return "", member.__func__ if isinstance(member, (classmethod, staticmethod)) else member
