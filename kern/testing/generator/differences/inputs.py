"""The domains of a function's arguments, where it may lack annotations or take a collaborator."""

from __future__ import annotations

import ast
import inspect
import sys
import textwrap
import types
from collections import abc
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from ...evaluator.invariants import Invariants
from ..search.compounds import Choice, Record, Repeated
from ..search.domains import Domains, Namespace, NoValues
from ..search.scalars import Listed
from ..search.values import Domain

UNKNOWN = Listed([""])  # Of a parameter for which no value can be made.
_OF_TEXTS = set(dir(str)) - set(dir(list))
_OF_DICTS = {"items", "keys", "values", "get", "setdefault"}
_OF_LISTS = {"len", "sum", "sorted", "reversed", "enumerate", "zip", "list", "set", "tuple", "any", "all"}
_PLAIN = (bool, int, float, str, bytes)


class Inputs(Domains):
    """Its code names classes as the new revision does, and `imports` says where the old one has them."""

    def __init__(
        self,
        namespace: Namespace,
        is_projects: Callable[[str], bool],
        invariants: Invariants,
        renamed: Mapping[str, str],
    ) -> None:
        self.imports: dict[str, str] = {}
        self._invariants, self._renamed = invariants, renamed
        self._nesting = 0  # Zero for the parameters of the function itself.
        self.missing: list[str] = []  # Those of them that are `UNKNOWN`.
        super().__init__(namespace, is_projects)

    def _name_of(self, kind: type) -> str:
        top, dot, inner = kind.__qualname__.partition(".")
        spelt, origin = super()._name_of(kind), f"{kind.__module__}:{top}"
        if spelt.startswith("__import__") or top in self._renamed:
            name = self._renamed.get(top, top)
            if name in self._namespace or self.imports.setdefault(name, origin) != origin:
                return spelt
            return name + dot + inner
        if (first := spelt.partition(".")[0]) in self._namespace:
            found = self._namespace[first]
            self.imports[first] = f"{found.__name__}:" if isinstance(found, types.ModuleType) else origin
        return spelt

    def _new(self, kind: Any, home: Namespace) -> Domain:
        self._nesting += 1
        try:
            return super()._new(kind, home)
        finally:
            self._nesting -= 1

    def of_receiver(self, kind: type) -> Domain:
        """A stand-in would not run the method, and an abstract class's heir may."""
        self._nesting += 1
        try:
            found = Domains._projects(self, kind)
        except NoValues:
            found = None
        finally:
            self._nesting -= 1
        if found is None:
            self.missing.append(f"a {kind.__name__}")
        is_plain = found and not inspect.isabstract(kind)
        return self.of(kind, self._namespace) if is_plain else found or UNKNOWN  # One domain, for aliases.

    def _otherwise(self, parameter: inspect.Parameter, owner: Any) -> list[Domain]:
        is_typed, default = parameter.annotation is not parameter.empty, parameter.default
        if not is_typed and type(default) in _PLAIN:
            return [Choice([self.scalars[type(default)]], is_guess=True)]
        if not is_typed and (kind := _guess(owner, parameter.name, is_needed=default is parameter.empty)):
            return [Choice([self.of(kind, {})], is_guess=True)]
        if self._nesting or default is not parameter.empty or parameter.kind is parameter.VAR_POSITIONAL:
            return []
        written = inspect.formatannotation(parameter.annotation).strip("'")
        self.missing.append(
            f"`{parameter.name}: {written}`" if is_typed else f"`{parameter.name}`, which has no type"
        )
        return [UNKNOWN]

    def _library(self, kind: Any, parts: tuple[Any, ...], home: Namespace) -> Domain | None:
        if kind is abc.Callable and parts and parts[-1] in (None, type(None)):  # It is called for its effect.
            return Record([], lambda _: f"{self._mock()}(return_value=None)", is_mutable=True)
        return super()._library(kind, parts, home)

    def _projects(self, kind: type) -> Domain | None:
        home = getattr(sys.modules.get(kind.__module__), "__dict__", {})
        is_interface = vars(kind).get("_is_protocol") or inspect.isabstract(kind)
        if found := super()._projects(kind):
            return found
        return (
            self._stand_in(kind, home)
            if is_interface and self._is_projects(home.get("__file__") or "")
            else None
        )

    def _mock(self) -> str:
        from unittest.mock import Mock

        return self.name_of(Mock)

    def _stand_in(self, kind: type, home: Namespace) -> Domain:
        """It notes the calls that it gets, and each method gives a value of its annotated type."""
        hints = dict(getattr(kind, "__annotations__", {}))
        for name in (each for each in dir(kind) if not each.startswith("_")):
            member = inspect.getattr_static(kind, name)
            function = member.fget if isinstance(member, property) else member
            if isinstance(function, types.FunctionType):
                key = f"{name}.return_value" if function is member else name
                hints[key] = function.__annotations__.get("return")

        def write(texts: list[str]) -> str:
            settings = ", ".join(f"{key!r}: {text}" for key, text in zip(hints, texts))
            return f"{self._mock()}(spec={self.name_of(kind)}, **{{{settings}}})"

        return Record([self.of(each, home) for each in hints.values()], write, is_mutable=True)

    def _steps(self, kind: type) -> Iterator[Domain]:
        self._nesting += 1
        try:
            steps = list(super()._steps(kind))
            return iter([*steps * 4, *map(Repeated, steps), *[*self._assignments(kind)] * 4])
        finally:
            self._nesting -= 1

    def _assignments(self, kind: Any) -> Iterator[Domain]:
        """An invariant says which states there are, so a field that it speaks of may be set to anything."""
        named = {name for each in self._invariants.of(kind) for name in each.code.co_names}
        hints = getattr(kind.__init__, "__annotations__", {})
        for node in ast.walk(_syntax(kind.__init__)) if named else ():
            target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and getattr(target, "attr", "") in named:
                if isinstance(node, ast.AnnAssign):
                    hint = ast.unparse(node.annotation)
                elif isinstance(node.value, ast.Constant):
                    hint = type(node.value.value).__name__
                else:
                    hint = hints.get(getattr(node.value, "id", ""), "?")
                if domain := self._maybe(hint, kind.__init__.__globals__):
                    yield _assignment(getattr(target, "attr", ""), domain)


def _assignment(name: str, domain: Domain) -> Domain:
    return Record([domain], lambda texts: f".__setattr__({name!r}, {texts[0]})")


@cache
def _syntax(function: Any) -> ast.AST:
    with suppress(OSError, TypeError, SyntaxError):
        return ast.parse(textwrap.dedent(inspect.getsource(function)))
    return ast.Pass()


def _guess(owner: Any, name: str, is_needed: bool) -> Any:
    """A type, from what the code does with the parameter. None if it wants an object, or is not needed."""
    tree = _syntax(owner.__init__ if inspect.isclass(owner) else owner)
    found: set[Any] = set()
    for node in ast.walk(tree):
        children = list(ast.iter_child_nodes(node))
        if not any(isinstance(each, ast.Name) and each.id == name for each in children):
            continue
        literals = [
            type(e.value) for e in children if isinstance(e, ast.Constant) and type(e.value) in _PLAIN
        ]
        if isinstance(node, ast.Attribute):
            kinds = ((_OF_TEXTS, str), (_OF_DICTS, dict[str, int]), (dir(list), list[int]))
            found.add(next((kind for names, kind in kinds if node.attr in names), object))
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == name:
            found.add(object)
        elif isinstance(node, ast.Subscript) and getattr(node.value, "id", "") == name:
            found.add(dict[str, int] if str in literals else list[int])
        elif (
            isinstance(node, (ast.For, ast.comprehension))
            or getattr(getattr(node, "func", None), "id", "") in _OF_LISTS
        ):
            found.add(list[int])
        elif isinstance(node, (ast.BinOp, ast.Compare, ast.AugAssign)):
            found.add(str if str in literals else int)
    order = (object, str, dict[str, int], list[int], int)
    best = next((each for each in order if each in found), int if is_needed else None)
    return None if best is object else best
