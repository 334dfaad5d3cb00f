"""The code that builds a value again. An object is built as the test built it, so its state can arise."""

from __future__ import annotations

import ast
import builtins
import inspect
import keyword
import math
import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any

from ....python.conditions import names_in

_PLAIN = {type(None), bool, int, str, bytes, range, bytearray}
_BY_REPR = {Decimal, Fraction, date, datetime, time, timedelta, timezone}
_LONGEST, _MOST_ITEMS, _DEEPEST, _MOST_STEPS, _MOST_OBJECTS = 2_000, 200, 8, 12, 20_000


class Unspellable(Exception):
    pass


class Speller:
    def __init__(self, is_tests: Callable[[str], bool], is_code: Callable[[str], bool]) -> None:
        """Those take the name of a module."""
        self._is_tests, self._is_code = is_tests, is_code
        self.imports: dict[str, str] = {}
        self._histories: dict[int, tuple[object, list[str]]] = {}  # Its making, then each step.

    def text(self, value: Any, depth: int = 0) -> str:
        """Raises `Unspellable`."""
        if depth > _DEEPEST or len(found := self._text(value, depth + 1)) > _LONGEST:
            raise Unspellable
        return found

    def listed(self, positional: Iterable[object], named: Mapping[str, object], depth: int = 0) -> str:
        by_name = (f"{key}={self.text(each, depth)}" for key, each in named.items())
        return ", ".join([*(self.text(each, depth) for each in positional), *by_name])

    def note_making(self, made: object, arguments: str) -> None:
        if len(self._histories) > _MOST_OBJECTS:
            self._histories.clear()
        self._histories[id(made)] = made, [f"{self._name(type(made))}({arguments})"]

    def may_note_step(self, used: object) -> bool:
        return id(used) in self._histories and len(self._histories[id(used)][1]) <= _MOST_STEPS

    def note_step(self, used: object, step: str) -> None:
        self._histories[id(used)][1].append(step)

    def _text(self, value: Any, depth: int) -> str:
        kind = type(value)
        if kind in _PLAIN:
            return repr(value)
        if kind is float:
            return repr(value) if math.isfinite(value) else f"float('{value}')"
        if kind in _BY_REPR and type(getattr(value, "tzinfo", None)) in (timezone, type(None)):
            text = repr(value).replace("datetime.datetime", "datetime").replace("datetime.", "")
            for each in _BY_REPR:
                if re.search(rf"\b{each.__name__}\b", text):
                    self._name(each)
            return text
        if kind in (list, tuple, set, frozenset, dict, deque, Counter, OrderedDict, defaultdict):
            return self._collection(value, depth)
        if issubclass(kind, Enum) and value.name and value.name.isidentifier():
            return f"{self._name(kind)}.{value.name}"
        if issubclass(kind, PurePath) or kind.__module__ == "uuid":
            return f"{self._name(Path if issubclass(kind, Path) else kind)}({str(value)!r})"
        if kind is FunctionType and self._is_tests(value.__module__):
            return _as_lambda(value.__code__)
        if issubclass(kind, type) or kind in (FunctionType, BuiltinFunctionType):
            return self._name(value)
        if not self._is_code(kind.__module__):
            raise Unspellable
        return self._object(value, depth)

    def _collection(self, value: Any, depth: int) -> str:
        kind = type(value)
        if len(value) > _MOST_ITEMS:
            raise Unspellable
        if issubclass(kind, dict):
            entries = (f"{self.text(key, depth)}: {self.text(each, depth)}" for key, each in value.items())
            display = f"{{{', '.join(entries)}}}"
            maker = f"{self.text(value.default_factory)}, " if kind is defaultdict else ""
            return display if kind is dict else f"{self._name(kind)}({maker}{display})"
        texts = [self.text(each, depth) for each in value]
        items = ", ".join(sorted(texts) if kind in (set, frozenset) else texts)
        if kind is tuple:
            return f"({items}{',' if len(value) == 1 else ''})"
        if kind is set:
            return f"{{{items}}}" if value else "set()"
        return f"[{items}]" if kind is list else f"{self._name(kind)}([{items}])"

    def _object(self, value: object, depth: int) -> str:
        kind = type(value)
        if id(value) not in self._histories:  # A record, whose constructor takes its fields.
            try:
                fields = {name: getattr(value, name) for name in inspect.signature(kind).parameters}
            except (AttributeError, TypeError, ValueError):
                raise Unspellable from None
            return f"{self._name(kind)}({self.listed((), fields, depth)})"
        new, *steps = self._histories[id(value)][1]
        name = kind.__name__.lower().lstrip("_")
        name += (
            "_" if keyword.iskeyword(name) or name == kind.__name__ or f"{name} :=" in " ".join(steps) else ""
        )
        return f"[{name} := {new}, {', '.join(name + each for each in steps)}][0]" if steps else new

    def _name(self, named: Any) -> str:
        top, module = named.__qualname__.partition(".")[0], named.__module__ or ""
        found: Any = sys.modules.get(module)
        for part in named.__qualname__.split("."):
            found = getattr(found, part, None)
        if found is not named or self._is_tests(module):
            raise Unspellable
        if module != "builtins" and self.imports.setdefault(top, f"{module}:{top}") != f"{module}:{top}":
            raise Unspellable
        return str(named.__qualname__)


def annotation(value: Any) -> str:
    """Empty unless its type is plain."""
    kind = type(value)
    if kind in (type(None), bool, int, float, str):
        return "None" if value is None else kind.__name__
    parts = [value, value.values()] if kind is dict else [value] if kind in (list, set) else []
    kinds = [{annotation(each) for each in part} for part in parts]
    is_plain = kinds and all(len(each) == 1 and "" not in each for each in kinds)
    return f"{kind.__name__}[{', '.join(each.pop() for each in kinds)}]" if is_plain else ""


@cache
def _functions_in(file: str) -> list[ast.Lambda | ast.FunctionDef]:
    tree = ast.parse(Path(file).read_bytes())
    return [each for each in ast.walk(tree) if isinstance(each, (ast.Lambda, ast.FunctionDef))]


def _as_lambda(code: CodeType) -> str:
    """A test's own function, if it is one expression that needs nothing but its parameters."""
    found = [each for each in _functions_in(code.co_filename) if each.lineno == code.co_firstlineno]
    if len(found) != 1:
        raise Unspellable
    node = found[0]
    last = node.body if isinstance(node, ast.Lambda) else node.body[0] if len(node.body) == 1 else None
    body = last.value if isinstance(last, ast.Return) else last
    listed = [each for each in ast.walk(node.args) if isinstance(each, ast.arg)]
    known = {*vars(builtins), *(each.arg for each in listed)}
    if (
        not isinstance(body, ast.expr)
        or not names_in(body, node.args) <= known
        or any(each.annotation for each in listed)
    ):
        raise Unspellable
    return ast.unparse(ast.Lambda(node.args, body))
