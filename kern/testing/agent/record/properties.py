"""Hypothesis: how many inputs reached the test, and drawing the same ones."""

from __future__ import annotations

import sys
from typing import Any

from ...protocol.records import Record

_ENGINE = "hypothesis.internal.conjecture.engine"


class Properties:
    def __init__(self) -> None:
        self.is_repeating = False
        self._runners: list[Any] = []
        self._is_attached = False

    def attach(self) -> None:
        """Its published statistics are text, and are not given when a health check fails."""
        if self._is_attached or _ENGINE not in sys.modules:
            return
        self._is_attached = True
        engine = sys.modules[_ENGINE].ConjectureRunner
        initialise = engine.__init__

        def remember(runner: Any, *arguments: Any, **options: Any) -> None:
            if self.is_repeating and options.get("settings"):
                options["settings"] = _brief(options["settings"])
            initialise(runner, *arguments, **options)
            self._runners.append(runner)

        engine.__init__ = remember

    def take(self, item: object) -> Record | None:
        """What was seen since the last call. Of several properties in one test, the most starved."""
        runners, self._runners = self._runners, []
        if not runners:
            return None
        phases = (runner.statistics.get("generate-phase", {}).get("test-cases", []) for runner in runners)
        counts = [
            (sum(case["status"] in ("valid", "interesting") for case in cases), len(cases))
            for cases in phases
            if cases
        ]
        inputs = min(counts, key=lambda each: each[0] / each[1], default=None)
        seed = getattr(getattr(item, "obj", None), "_hypothesis_internal_use_generated_seed", None)
        if seed is None:
            seed = vars(sys.modules["hypothesis.core"]).get("global_force_seed")
        return Record(inputs=inputs, seed=None if seed is None else str(seed))

    def repeat(self, seed: str | None) -> None:
        self.is_repeating, self._runners = True, []
        self.attach()
        if core := sys.modules.get("hypothesis.core"):
            vars(core)["global_force_seed"] = int(seed) if seed and seed.isdecimal() else seed or 0


def _brief(settings: Any) -> Any:
    """A failure that kern caused is not worth shrinking, and must not enter the project's database."""
    phases = [phase for phase in settings.phases if phase.name in ("explicit", "generate")]
    return type(settings)(settings, database=None, phases=phases, report_multiple_bugs=False)
