"""Telling the project's refusals from those that a library meets as it is imported, and does without."""

from __future__ import annotations

from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from ...workers.confinement.refusals import Refusal, Refusals
from .roles import LIBRARY, Roles


class ProjectRefusals:
    """urllib3, for one, opens a socket to see whether there is IPv6."""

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
        """Of those since the last call, one that a copy of the project would not cure, if there is one."""
        met, self._kept = self._gather(), []
        return min(met, key=lambda each: each.is_local, default=None)
