"""From an annotation to the domain of its values."""

from __future__ import annotations

import ast
import builtins
import collections
import dataclasses
import inspect
import io
import operator
import re
import sys
import types
import typing
from collections import abc
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from functools import cache
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ....python.conditions import is_public
from .compounds import (
    ABSENT,
    Choice,
    Collection,
    Constant,
    Parameter,
    Record,
    Refined,
    Used,
    argument_list,
)
from .scalars import Listed, scalars
from .values import Domain, Value

Namespace = dict[str, Any]

_LISTS = (
    list,
    abc.Sequence,
    abc.MutableSequence,
    abc.Iterable,
    abc.Collection,
    abc.Reversible,
    abc.Container,
)
_WRAPPERS = {"Final", "ClassVar", "Required", "NotRequired", "ReadOnly"}
_BOUNDS = {"ge": operator.ge, "gt": operator.gt, "le": operator.le, "lt": operator.lt}
_LENGTHS = {"min_length": operator.ge, "max_length": operator.le}
_MOST_POSITIONAL = 3


class NoValues(Exception):
    """None of this type can be made. Its text names the type."""


class Domains:
    def __init__(self, namespace: Namespace, is_projects: Callable[[str], bool]) -> None:
        """Values are written as code for the module that has these globals."""
        self._namespace, self._is_projects = namespace, is_projects
        self.name_of: Callable[[Any], str] = cache(self._name_of)
        self.scalars = scalars(self.name_of)
        self._any = Choice([self.scalars[int], self.scalars[str]], is_guess=True)
        self._known: dict[str, Domain] = {}

    def _name_of(self, kind: type) -> str:
        top, *inner = kind.__qualname__.split(".")
        outermost = getattr(sys.modules.get(kind.__module__), top, kind) if inner else kind
        names = [name for name, value in self._namespace.items() if value is outermost]
        if getattr(builtins, top, None) is outermost and top not in self._namespace:
            names.insert(0, top)
        for name, value in self._namespace.items():
            if type(value) is types.ModuleType and vars(value).get(top) is outermost:
                names.append(f"{name}.{top}")
        within = ", fromlist=['_']" if "." in kind.__module__ else ""
        return ".".join([*(names or [f"__import__({kind.__module__!r}{within}).{top}"])[:1], *inner])

    def of(self, kind: Any, home: Namespace) -> Domain:
        """`home` has the names that it may quote. Raises `NoValues`."""
        while isinstance(kind, (str, typing.ForwardRef)):
            kind = _evaluated(kind if isinstance(kind, str) else kind.__forward_arg__, home)
        key = repr(kind)
        if key not in self._known:
            self._known[key] = later = Choice([])  # For a type that contains itself.
            try:
                later.options.append(found := self._new(type(None) if kind is None else kind, home))
            finally:
                del self._known[key]
            self._known[key] = found
        return self._known[key]

    def _maybe(self, kind: Any, home: Namespace) -> Domain | None:
        with suppress(NoValues):
            return self.of(kind, home)
        return None

    def _new(self, kind: Any, home: Namespace) -> Domain:
        origin, parts = get_origin(kind), get_args(kind)
        if origin is Union or origin is getattr(types, "UnionType", Union):
            options = sorted(parts, key=lambda each: each is not type(None))
            if found := [domain for each in options if (domain := self._maybe(each, home))]:
                return Choice(found)
        elif origin is Literal:
            return Listed([self._member(each) if isinstance(each, Enum) else repr(each) for each in parts])
        elif origin is Annotated:
            return self._refined(parts[0], parts[1:], home)
        elif getattr(origin, "_name", "") in _WRAPPERS:
            return self.of(parts[0], home)
        elif isinstance(kind, typing.TypeVar) and (limits := kind.__constraints__ or kind.__bound__):
            return self.of(limits[0] if isinstance(limits, tuple) else limits, home)
        elif kind is Any or kind is object or isinstance(kind, typing.TypeVar):
            return self._any
        elif isinstance(kind, dataclasses.InitVar):
            return self.of(kind.type, home)
        elif hasattr(kind, "__supertype__"):
            return self.of(kind.__supertype__, home)
        elif type(origin or kind).__name__ == "TypeAliasType":
            return self.of((origin or kind).__value__, home)
        elif isinstance(outer := origin or kind, type) and (
            found_class := self._library(outer, parts, home) or self._projects(outer)
        ):
            return found_class
        raise NoValues(getattr(kind, "__name__", None) or repr(kind))

    def _member(self, member: Enum) -> str:
        is_plain = member.name.isidentifier()
        return self.name_of(type(member)) + (f".{member.name}" if is_plain else f"[{member.name!r}]")

    def _refined(self, kind: Any, notes: Sequence[Any], home: Namespace) -> Domain:
        """By the bounds that annotated-types and pydantic name. Their other tests cannot be drawn for."""
        whole = self.of(kind, home)
        notes = [each for note in notes for each in getattr(note, "metadata", None) or [note]]
        limits = [
            (name, limit)
            for note in notes
            for name in (*_BOUNDS, *_LENGTHS, "multiple_of")
            if (limit := getattr(note, name, None)) is not None
        ]
        if any(type(note).__name__ == "Predicate" or getattr(note, "pattern", None) for note in notes):
            raise NoValues(f"{getattr(kind, '__name__', kind)} with a pattern or a predicate")

        def accepts(value: Value) -> bool:
            while isinstance(value.domain, (Choice, Refined)):
                value = value.parts[0]
            held = value.parts if value.data is None else value.data
            return value.domain is self.scalars[type(None)] or all(
                _LENGTHS[name](len(held), limit)
                if name in _LENGTHS
                else _BOUNDS.get(name, lambda number, step: number % step == 0)(held, limit)
                for name, limit in limits
            )

        numbers = [limit for name, limit in limits if name in _BOUNDS and kind in (int, float)]
        edges = [Value(whole, kind(limit + step)) for limit in numbers for step in (-1, 0, 1)]
        return Refined(whole, accepts, edges) if limits else whole

    def _library(self, kind: Any, parts: tuple[Any, ...], home: Namespace) -> Domain | None:
        if kind in self.scalars:
            return self.scalars[kind]

        def item(place: int = 0) -> Domain | None:
            return self._maybe(parts[place], home) if parts[place:] else self._any

        def built(*fields: type) -> Record:
            domains = [self.scalars[each] for each in fields]
            return Record(
                domains, lambda texts: f"{self.name_of(kind)}({', '.join(texts)})", kind is bytearray
            )

        if kind is tuple and parts and parts[-1] is not ...:
            fields = [self.of(each, home) for each in parts if each != ()]
            return Record(fields, lambda texts: f"({', '.join(texts)}{',' if len(texts) == 1 else ''})")
        if kind is tuple:
            return Collection(item(), "(...)", is_mutable=False)
        if kind in _LISTS:
            return Collection(item(), "[...]")
        if kind in (set, abc.Set, abc.MutableSet):
            return Collection(item(), "{...}", f"{self.name_of(set)}()")
        if kind in (frozenset, collections.deque):
            return Collection(item(), f"{self.name_of(kind)}([...])", is_mutable=kind is not frozenset)
        if kind in (abc.Iterator, abc.Generator):
            return Collection(item(), "(each for each in [...])", is_mutable=False)
        if kind in (dict, abc.Mapping, abc.MutableMapping, collections.OrderedDict, collections.Counter):
            key, value = item(), self.scalars[int] if kind is collections.Counter else item(1)
            pair = Record([key, value], ": ".join) if key and value else None
            is_special = kind.__module__ == "collections"
            return Collection(pair, f"{self.name_of(kind)}({{...}})" if is_special else "{...}")
        if (
            kind is collections.defaultdict
            and parts
            and isinstance(made := get_origin(parts[1]) or parts[1], type)
        ):
            pair = Record([self.of(each, home) for each in parts], ": ".join)
            return Collection(pair, f"{self.name_of(kind)}({self.name_of(made)}, {{...}})")
        if kind is abc.Callable:
            return Constant(self.of(parts[-1], home) if parts else self._any)
        if kind is type and parts and isinstance(parts[0], type) and not inspect.isabstract(parts[0]):
            return Listed([self.name_of(parts[0])])
        if (kind.__module__, kind.__name__) == ("uuid", "UUID"):
            return Listed([f"{self.name_of(kind)}(int={number})" for number in (0, 1, 2**128 - 1)])
        if kind is re.Pattern and parts != (bytes,):
            return Listed([f"__import__('re').compile({each!r})" for each in ("", "a", "(\\w+) ?")])
        if kind in (typing.IO, typing.TextIO, typing.BinaryIO, io.StringIO, io.BytesIO):
            is_binary = kind in (typing.BinaryIO, io.BytesIO) or parts == (bytes,)
            name = f"__import__('io').{'Bytes' if is_binary else 'String'}IO"
            return Record(
                [self.scalars[bytes if is_binary else str]], lambda texts: f"{name}({texts[0]})", True
            )
        if issubclass(kind, PurePath) and kind.__module__.startswith("pathlib"):
            return built(str)
        makers = {complex: (float, float), range: (int, int), bytearray: (bytes,)}
        return built(*makers[kind]) if kind in makers else None

    def _projects(self, kind: type) -> Domain | None:
        if issubclass(kind, Enum):
            return Listed([self._member(each) for each in kind]) if len(kind) else None
        home = _home(kind)
        is_wrapped = kind.__module__.startswith("deal.")  # `deal.inv` puts a subclass in a class's place.
        if not (is_wrapped or self._is_projects(home.get("__file__") or "")) or vars(kind).get(
            "_is_protocol"
        ):
            return None
        if issubclass(kind, dict) and hasattr(kind, "__total__"):
            return self._typed_dict(kind, home)
        if inspect.isabstract(kind):
            heirs = [domain for each in kind.__subclasses__() if (domain := self._maybe(each, home))]
            return Choice(heirs) if heirs else None
        name, parameters = self.name_of(kind), self.of_constructor(kind)
        new = Record(
            [each.domain for each in parameters],
            lambda texts: f"{name}({argument_list(parameters, texts, len(texts) > _MOST_POSITIONAL)})",
        )
        is_frozen = issubclass(kind, tuple) or getattr(
            vars(kind).get("__dataclass_params__"), "frozen", False
        )
        stem = name.rpartition(".")[2].lower()
        return new if is_frozen else Used(stem, new, cache(lambda: list(self._steps(kind))))

    def _typed_dict(self, kind: Any, home: Namespace) -> Domain:
        hints = kind.__annotations__
        fields = [
            self.of(hint, home)
            if name in kind.__required_keys__ and "NotRequired" not in repr(hint)
            else Choice([ABSENT, *filter(None, [self._maybe(hint, home)])])
            for name, hint in hints.items()
        ]

        def write(texts: list[str]) -> str:
            return f"{{{', '.join(f'{name!r}: {text}' for name, text in zip(hints, texts) if text)}}}"

        return Record(fields, write, is_mutable=True)

    def _steps(self, kind: type) -> Iterator[Domain]:
        for name in (each for each in dir(kind) if is_public(each) and not each.startswith("_")):
            method = inspect.getattr_static(kind, name, None)
            if type(method) is not types.FunctionType or inspect.iscoroutinefunction(method):
                continue
            if self._is_projects((plain := inspect.unwrap(method)).__code__.co_filename):
                with suppress(NoValues):
                    yield _step(name, self.of_function(plain, skipped=1))

    def of_receiver(self, kind: type) -> Domain:
        return self.of(kind, self._namespace)

    def of_constructor(self, kind: type) -> list[Parameter]:
        try:
            signature = inspect.signature(kind)
        except (TypeError, ValueError):
            raise NoValues(kind.__name__) from None
        # A dataclass inherits fields whose annotations were written in the modules of its bases.
        homes = {name: value for base in reversed(kind.__mro__) for name, value in _home(base).items()}
        home = {**homes, **_late_imports(_home(kind))}
        return self._parameters(list(signature.parameters.values()), home, kind)

    def of_function(self, function: Any, skipped: int = 0) -> list[Parameter]:
        parameters = list(inspect.signature(function).parameters.values())[skipped:]
        return self._parameters(parameters, function.__globals__, function)

    def _otherwise(self, parameter: inspect.Parameter, owner: Any) -> list[Domain]:
        """The options for a parameter of that function or class, if its annotation gives none."""
        return []

    def _parameters(
        self, parameters: Sequence[inspect.Parameter], home: Namespace, owner: Any
    ) -> list[Parameter]:
        found = []
        is_starred = any(each.kind is each.VAR_POSITIONAL for each in parameters)
        for each in (each for each in parameters if each.kind is not each.VAR_KEYWORD):
            is_typed, is_optional = each.annotation is not each.empty, each.default is not each.empty
            options = [domain] if is_typed and (domain := self._maybe(each.annotation, home)) else []
            options = options or self._otherwise(each, owner)
            if each.kind is each.VAR_POSITIONAL:
                options = [Collection(options[0] if options else None, "(...)", is_mutable=False)]
            elif is_optional and (not options or each.kind is each.KEYWORD_ONLY or not is_starred):
                # Leaving one out by position would shift those after it.
                options = options if options and each.kind is each.POSITIONAL_ONLY else [ABSENT, *options]
            elif not options:
                named = inspect.formatannotation(each.annotation).strip("'")
                raise NoValues(f"`{each.name}: {named}`" if is_typed else f"`{each.name}`, which has no type")
            kinds = (
                each.kind is kind for kind in (each.POSITIONAL_ONLY, each.KEYWORD_ONLY, each.VAR_POSITIONAL)
            )
            found.append(Parameter(each.name, Choice(options) if options[1:] else options[0], *kinds))
        return found


def _step(name: str, parameters: list[Parameter]) -> Domain:
    domains = [each.domain for each in parameters]
    return Record(domains, lambda texts: f".{name}({argument_list(parameters, texts, by_name=False)})")


def _home(kind: type) -> Namespace:
    return getattr(sys.modules.get(kind.__module__), "__dict__", {})


def _evaluated(text: str, home: Namespace) -> object:
    with suppress(Exception):
        try:
            return eval(text, home)
        except NameError:
            return eval(text, {**_late_imports(home), **home})
    raise NoValues(text)


def _late_imports(home: Namespace) -> Namespace:
    """What a module imports only for type checkers."""
    return (
        _imported_by(home["__file__"], home.get("__package__"))
        if "TYPE_CHECKING" in home or "typing" in home
        else {}
    )


@cache
def _imported_by(file: str, package: str | None) -> Namespace:
    found: Namespace = {"__package__": package}
    for block in ast.parse(Path(file).read_bytes()).body:
        for each in (
            block.body if isinstance(block, ast.If) and "TYPE_CHECKING" in ast.unparse(block.test) else ()
        ):
            with suppress(Exception):
                exec(ast.unparse(each), found)
    return found
