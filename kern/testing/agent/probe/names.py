"""Injecting faults into what a test reads from the code without calling it: constants, classes, names."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from ..imports import on_import
from ..roles import CODE, TEST, Roles
from . import values

_DATA = (*values.SCALARS, list, tuple, set, frozenset, dict)
_PUBLIC_DUNDERS = ("__version__", "__all__", "__author__", "__doc__")
_GONE = object()
_VARIATIONS = {
    "constants altered": values.SIMPLY_ALTERED,
    "constants emptied": values.EMPTIED,
    "constants far too high": values.RAISED,
}


class _Called(Exception):
    """Of a class that no test expects, unless it expects anything at all."""


class _StandIn:
    def __call__(self, *_arguments: object, **_options: object) -> None:
        raise _Called


class NameInjection(NamedTuple):
    description: str
    replacement: Callable[[Any], Any]
    empties_imports: bool = False
    only: frozenset[str] | None = None

    def apply(self, roles: Roles, item: Any, late_imports: Sequence[str]) -> None:
        """For good, so only in a fork. `late_imports` are the code's modules that the test itself imports."""
        if self.empties_imports:
            on_import(lambda path, code: compile("", path, "exec") if roles.of_file(path) == CODE else code)
        else:
            _import_quietly(late_imports)
        originals: dict[int, object] = {}
        names = set()
        for owner in _owners(roles):
            for name, old in list(vars(owner).items()):
                is_library = isinstance(old, ModuleType) and roles.of_file(vars(old).get("__file__")) != CODE
                if is_library or (self.only is not None and name not in self.only):
                    continue
                if not name.startswith("__") or name in _PUBLIC_DUNDERS:
                    originals[id(old)] = old
                    names.add(name)
                    with suppress(Exception):
                        new = self.replacement(old)
                        delattr(owner, name) if new is _GONE else setattr(owner, name, new)
        copies = [vars(module) for module in roles.modules(TEST)]
        for namespace in [*copies, *([item.dtest.globs] if hasattr(item, "dtest") else [])]:
            for name, old in list(namespace.items()):
                # Equal small values are often one object, so for those the name must match too.
                is_copy = id(old) in originals and (
                    name in names or name in (self.only or ()) or type(old) not in values.SCALARS
                )
                if (
                    is_copy
                    and not isinstance(old, ModuleType)
                    and (new := self.replacement(old)) is not _GONE
                ):
                    namespace[name] = new


def _owners(roles: Roles) -> list[object]:
    modules = list(roles.modules(CODE))
    classes = [
        each
        for module in modules
        for each in vars(module).values()
        if isinstance(each, type) and each.__module__ == module.__name__
    ]
    return [*classes, *modules]


def _import_quietly(modules: Sequence[str]) -> None:
    for name in modules:
        with suppress(Exception), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import_module(name)


def constants(roles: Roles, mentioned: Sequence[str], late_imports: Sequence[str]) -> list[NameInjection]:
    """Injections for the plain data that a test names, perhaps under an alias."""
    aliases = {id(vars(module).get(name)) for module in roles.modules(TEST) for name in mentioned} - {
        id(None)
    }
    only = {
        name
        for owner in _owners(roles)
        for name, value in vars(owner).items()
        if type(value) in _DATA and (name in mentioned or id(value) in aliases)
    }
    named = frozenset([*only, *mentioned] if only or late_imports else ())
    return [
        NameInjection(words, partial(_varied, each), only=named)
        for words, each in _VARIATIONS.items()
        if named
    ]


def _varied(variation: values.Variation, old: Any) -> Any:
    return variation(old) if type(old) in _DATA else old


REPLACED = NameInjection("every name in the code replaced", lambda _: _StandIn())
REMOVED = NameInjection("every name in the code removed", lambda _: _GONE, empties_imports=True)
