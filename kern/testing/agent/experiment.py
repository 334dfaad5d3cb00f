"""What a process that is an experiment knows of its confinement."""

from __future__ import annotations

from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from ...workers.confinement.refusals import Refusal, Refusals, most_telling
from ...workers.confinement.scratch import use_scratch
from ..protocol.plans import Plan
from .roles import LIBRARY, Roles


class Experiment:
    """It ignores refusals that a library survives as it is imported, such as urllib3's test for IPv6."""

    def __init__(self, plan: Plan, refusals: Refusals, has_diverged: bool = False) -> None:
        self.scratch = use_scratch(plan.temporary)
        self.has_diverged = has_diverged
        self._refusals = refusals
        self._kept: list[Refusal] = []
        roles, exec_module = Roles(Path.cwd(), plan.sources, []), SourceFileLoader.exec_module

        def watched(loader: Any, module: ModuleType) -> None:
            earlier = len(self._gather())
            exec_module(loader, module)
            if len(self._gather()) > earlier and roles.of_file(loader.path) == LIBRARY:
                del self._kept[earlier:]

        SourceFileLoader.exec_module = watched  # type: ignore[method-assign, assignment]

    def _gather(self) -> list[Refusal]:
        self._kept += self._refusals.take()
        return self._kept

    def take_refusal(self) -> Refusal | None:
        """The most telling one since the last call."""
        met, self._kept = self._gather(), []
        return most_telling(met)
