"""The hooks in Python's import system. Each lasts as long as the process."""

from __future__ import annotations

from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from ...workers.confinement.refusals import Refusal, Refusals, most_telling
from .roles import LIBRARY, Roles


def on_import(change: Callable[[str, CodeType], CodeType]) -> None:
    """Passes the code of each module imported from now on through `change`. Caches keep the original."""
    get_code = SourceFileLoader.get_code

    def changed(loader: Any, name: str) -> CodeType | None:
        code = get_code(loader, name)
        return code and change(loader.path, code)

    SourceFileLoader.get_code = changed  # type: ignore[method-assign, assignment]


class ProjectRefusals:
    """Ignores refusals that a library survives as it is imported, such as urllib3's test for IPv6."""

    def __init__(self, refusals: Refusals, roles: Roles) -> None:
        self._refusals = refusals
        self._kept: list[Refusal] = []
        exec_module = SourceFileLoader.exec_module

        def watched(loader: Any, module: ModuleType) -> None:
            earlier = len(self._gather())
            exec_module(loader, module)
            if len(self._gather()) > earlier and roles.of_file(loader.path) == LIBRARY:
                del self._kept[earlier:]

        SourceFileLoader.exec_module = watched  # type: ignore[method-assign, assignment]

    def _gather(self) -> list[Refusal]:
        self._kept += self._refusals.take()
        return self._kept

    def take(self) -> Refusal | None:
        """The most telling one since the last call."""
        met, self._kept = self._gather(), []
        return most_telling(met)
