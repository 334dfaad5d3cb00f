"""Importing the module whose functions are to be called."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from ..agent.roles import KERN, LIBRARY, Roles
from ..agent.startup import add_project_to_path
from ..protocol.contracts import Generate


def import_module(orders: Generate) -> ModuleType:
    """Raises whatever the module's own code does."""
    add_project_to_path()
    sys.path.insert(0, os.path.abspath(orders.import_root))
    if "." not in orders.module:  # A file may be named like a module that kern has loaded, such as `time.py`.
        sys.modules.pop(orders.module, None)
    module = importlib.import_module(orders.module)
    if not os.path.samefile(getattr(module, "__file__", None) or "/", orders.path):
        raise ImportError(f"the name {orders.module} leads to {getattr(module, '__file__', 'a built-in')}")
    return module


def import_from_source(roles: Roles, read: Callable[[bytes, str], Any] = lambda data, _path: data) -> None:
    """Python's cache of bytecode misses an edit that keeps a file's size and second.

    `read` gives what to compile for a file of the project's.
    """
    get_code = SourceFileLoader.get_code

    def from_source(loader: Any, name: str) -> CodeType | None:
        if roles.of_file(loader.path) in (LIBRARY, KERN):
            return get_code(loader, name)
        return SourceFileLoader.source_to_code(
            loader, read(loader.get_data(loader.path), loader.path), loader.path
        )

    SourceFileLoader.get_code = from_source  # type: ignore[method-assign, assignment]
