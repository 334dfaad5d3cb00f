"""Putting a mutant in the place of the code that is loaded."""

from __future__ import annotations
import __future__

import ast
import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cache
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from ..roles import CODE, KERN, TEST, Roles
from ..statements import class_at, function_at, name_of, tree_of
from .mutants import Mutant
from .values import SCALARS


class Swapper:
    """Has the mutant called in place of its function, but not by pytest, which may use the code too."""

    def __init__(self, roles: Roles, mutant: Mutant, is_paused: Callable[[], bool]) -> None:
        self._roles, self._mutant, self._is_paused = roles, mutant, is_paused
        self._function = function = function_at(mutant.path, mutant.line)
        self.line = (
            min([function.lineno, *(each.lineno for each in function.decorator_list)]) if function else 0
        )
        self.affected: dict[str, None] = {}

    def __call__(self, real: FunctionType, caller: FrameType | None) -> Callable[..., Any]:
        code = real.__code__
        if code.co_firstlineno != self.line or real.__globals__.get("__file__") != self._mutant.path:
            return real
        while caller and self._roles.of_frame(caller) in (CODE, KERN):
            caller = caller.f_back
        is_for_pytest = caller and str(caller.f_globals.get("__name__")).startswith("_pytest.")
        if is_for_pytest or self._is_paused() or code.co_name != getattr(self._function, "name", None):
            return real
        changed = _mutated(code, self._mutant)
        self.affected[name_of(code)] = None
        cells = dict(zip(code.co_freevars, real.__closure__ or ()))
        return FunctionType(
            changed, real.__globals__, None, None, tuple(map(cells.__getitem__, changed.co_freevars))
        )


@cache
def _mutated(real: CodeType, mutant: Mutant) -> CodeType:
    """Compiled within a function for its free variables, and a class for `super()` and private names."""
    cells = ", ".join(name for name in real.co_freevars if name != "__class__")
    tree: Any = ast.parse(f"def outer({cells}):\n class ___{class_at(mutant.path, mutant.line)}: pass")
    tree.body[0].body[0].body = [function_at(mutant.path, mutant.line)]
    with mutant.applied_to(tree):
        code = _compile(tree, real.co_filename, real.co_flags & __future__.annotations.compiler_flag)
    place = real.co_name, real.co_firstlineno
    return next(each for each in _codes(code) if (each.co_name, each.co_firstlineno) == place)


def _compile(tree: ast.Module, path: str, flags: int = 0) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(tree, path, "exec", flags, dont_inherit=True)
    return code


def _codes(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from _codes(each)


class Reloader:
    """Runs modules again, and gives the new values to those who took the old. Only for use in a fork."""

    def __init__(self, roles: Roles, item: Any) -> None:
        self._modules = {each.__file__: vars(each) for role in (CODE, TEST) for each in roles.modules(role)}
        self._homes = [*self._modules.values(), *([item.dtest.globs] if hasattr(item, "dtest") else [])]
        self._copies: dict[str, list[tuple[dict[str, Any], str, str]]] = {}
        self._changed = ""

    def reload(self, mutant: Mutant) -> bool:
        """Whether the module can be imported like that."""
        is_clean = self._changed in ("", mutant.path) or self.restore()
        self._changed = mutant.path
        return is_clean and self._run(mutant.path, mutant)

    def restore(self) -> bool:
        return self._run(self._changed, None)

    def _run(self, path: str, mutant: Mutant | None) -> bool:
        tree, namespace = tree_of(path), self._modules[path]
        if path not in self._copies:
            self._copies[path] = list(self._copies_of(namespace))
        for name in list(_own(namespace)):
            del namespace[name]
        try:
            with mutant.applied_to(tree) if mutant else nullcontext():
                code = _compile(tree, path)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                exec(code, namespace)
        except Exception:
            return False
        for home, alias, name in self._copies[path]:
            home.pop(alias, None)
            home.update({alias: namespace[name]} if name in namespace else {})
        return True

    def _copies_of(self, namespace: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str, str]]:
        own = _own(namespace)
        # Equal small values are often one object, so for those the name must match too.
        names = {id(value): name for name, value in own.items() if type(value) not in SCALARS}
        for home in (each for each in self._homes if each is not namespace):
            for alias, value in _own(home).items():
                if name := alias if own.get(alias, own) is value else names.get(id(value)):
                    yield home, alias, name


def _own(namespace: dict[str, Any]) -> dict[str, Any]:
    """Without what importing puts there."""
    named = (pair for pair in namespace.items() if pair[0] == "__version__" or not pair[0].startswith("__"))
    return {name: value for name, value in named if type(value) is not ModuleType}
