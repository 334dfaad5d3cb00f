"""Changing the code of modules as they are imported, and leaving their files alone."""

from __future__ import annotations

from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any


def on_import(change: Callable[[str, CodeType], CodeType]) -> None:
    """Passes the code of each module imported from now on through `change`. Caches keep the original."""
    get_code = SourceFileLoader.get_code

    def changed(loader: Any, name: str) -> CodeType | None:
        code = get_code(loader, name)
        return code and change(loader.path, code)

    SourceFileLoader.get_code = changed  # type: ignore[method-assign, assignment]
