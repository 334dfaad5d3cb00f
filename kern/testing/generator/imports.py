"""Importing the module whose functions are to be called."""

from __future__ import annotations

import importlib
import os
import sys
from types import ModuleType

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
