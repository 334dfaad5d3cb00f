"""From the code of an argument to a value that the search can vary and simplify, part by part."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any

from ....python.conditions import names_in
from ...protocol.differences import Sample
from ..search.compounds import Collection, Parameter, Record, Used
from ..search.draws import Draws
from ..search.scalars import Listed
from ..search.values import Domain, Value
from .expressions import history_of
from .inputs import Inputs

_MAKERS = {
    each.__name__: each for each in (float, Decimal, Fraction, date, datetime, time, timedelta, timezone)
}
_FORMS = {ast.List: "[...]", ast.Tuple: "(...)", ast.Set: "{...}"}


class Among(Domain):
    """It draws one of some values. Each is then varied by its own domain."""

    def __init__(self, values: Sequence[Value]) -> None:
        self._values = values

    def draw(self, draws: Draws, depth: int) -> Value:
        found = draws.pick(self._values).copy()
        return found.domain.varied(found, draws, depth) if draws.chance() < 0.3 else found


class Reader:
    def __init__(self, inputs: Inputs, scope: dict[str, Any]) -> None:
        self._inputs, self._scope = inputs, scope

    def value(self, text: str) -> Value:
        """Raises `SyntaxError`."""
        return self._value(ast.parse(text, mode="eval").body)

    def _value(self, node: ast.expr) -> Value:
        if found := self._scalar(node) or self._used(node):
            return found
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)) and not _has_stars(node.elts):
            parts = list(map(self._value, node.elts))
            if isinstance(node, ast.Tuple) and (len(parts) < 4 or not _are_alike(parts)):
                return _record(
                    parts, lambda texts: f"({', '.join(texts)}{',' if len(texts) == 1 else ''})", False
                )
            empty, is_mutable = "set()" if isinstance(node, ast.Set) else "", not isinstance(node, ast.Tuple)
            return Value(
                Collection(Among(parts) if parts else None, _FORMS[type(node)], empty, is_mutable),
                None,
                parts,
            )
        if isinstance(node, ast.Dict) and all(node.keys):
            return self._dict([each for each in node.keys if each], list(map(self._value, node.values)))
        if (
            isinstance(node, ast.Call)
            and not _has_stars(node.args)
            and all(each.arg for each in node.keywords)
        ):
            return self._call(ast.unparse(node.func), node)
        return _fixed(node)

    def _scalar(self, node: ast.expr) -> Value | None:
        scalars, names = self._inputs.scalars, names_in(node)
        with suppress(Exception):
            if not isinstance(node, (ast.Lambda, *_FORMS, ast.Dict)) and names <= _MAKERS.keys():
                found = eval(ast.unparse(node), dict(_MAKERS))
                domain = scalars[type(found)]
                return Value(domain, repr(found) if isinstance(domain, Listed) else found)
            owner = self._scope[node.value.id] if isinstance(node, ast.Attribute) else None  # type: ignore[attr-defined]
            if isinstance(owner, type) and issubclass(owner, Enum):
                return Value(self._inputs.of(owner, {}), ast.unparse(node))
        return None

    def _dict(self, keys: Sequence[ast.expr], values: list[Value]) -> Value:
        """One whose values are of several kinds is a record, and keeps its keys."""
        is_record = not _are_alike(values)
        pairs = [
            _record([_fixed(key) if is_record else self._value(key), value], ": ".join, False)
            for key, value in zip(keys, values)
        ]
        return Value(Collection(Among(pairs) if pairs else None, "{...}"), None, pairs)

    def _call(self, called: str, node: ast.Call) -> Value:
        names = [*[""] * len(node.args), *(f"{each.arg}=" for each in node.keywords)]
        parts = [self._value(each) for each in (*node.args, *(each.value for each in node.keywords))]
        return _record(parts, lambda texts: f"{called}({', '.join(map(str.__add__, names, texts))})", True)

    def _used(self, node: ast.expr) -> Value | None:
        if not (history := history_of(node)):
            return None
        name, new, calls = history
        if not all(isinstance(each, ast.Call) and isinstance(each.func, ast.Attribute) for each in calls):
            return None
        built = self._value(new)
        steps = [self._call(f".{each.func.attr}", each) for each in calls]  # type: ignore[attr-defined, arg-type]
        domain = Used(name.rstrip("0123456789"), Among([built]), lambda: [Among(steps)])
        return Value(domain, None, [built, *steps])


def in_docstring(text: str, name: str, parameters: Sequence[Parameter]) -> Iterator[Sample]:
    """The calls of a function, with literals for arguments, that its examples make."""
    if ">>>" not in text:
        return
    import doctest  # It takes as long to load as many calls do to make.

    with suppress(ValueError, SyntaxError):
        for example in doctest.DocTestParser().get_examples(text):
            for node in ast.walk(ast.parse(example.source)):
                is_call = isinstance(node, ast.Call) and getattr(node.func, "id", "") == name
                if is_call and isinstance(node, ast.Call) and not names_in(*node.args, *node.keywords):
                    values = {
                        each.name: given for each, given in zip(parameters, node.args) if not each.is_starred
                    }
                    values.update({each.arg or "": each.value for each in node.keywords})
                    yield Sample({key: ast.unparse(each) for key, each in values.items()})


def _record(parts: list[Value], write: Any, is_mutable: bool) -> Value:
    return Value(Record([Among([each]) for each in parts], write, is_mutable), None, parts)


def _fixed(node: ast.expr) -> Value:
    return Value(Listed([ast.unparse(node)]), ast.unparse(node))


def _has_stars(items: Sequence[ast.expr]) -> bool:
    return any(isinstance(each, ast.Starred) for each in items)


def _are_alike(values: Sequence[Value]) -> bool:
    return len({each.domain if not each.parts else type(each.domain) for each in values}) < 2
