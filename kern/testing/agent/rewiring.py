"""Changing what loaded functions do, wherever they are referred to, and leaving their files alone."""

from __future__ import annotations

import gc
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import Any

from .roles import CODE, Roles


def functions_under_test(roles: Roles) -> list[FunctionType]:
    gc.unfreeze()
    functions = (each for each in gc.get_objects() if type(each) is FunctionType)
    return [each for each in functions if roles.of_code(each.__code__, each.__globals__) == CODE]


def on_import(change: Callable[[str, CodeType], CodeType]) -> None:
    """Passes the code of each module imported from now on through `change`. Caches keep the original."""
    get_code = SourceFileLoader.get_code

    def changed(loader: Any, name: str) -> CodeType | None:
        code = get_code(loader, name)
        return code and change(loader.path, code)

    SourceFileLoader.get_code = changed  # type: ignore[method-assign, assignment]
