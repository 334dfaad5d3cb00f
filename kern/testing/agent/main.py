"""Running pytest as `python -m pytest` would, under kern's plugins."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from .channel import Message, send
from .startup import add_project_to_path, start

if TYPE_CHECKING:
    from ...workers.confinement.entry import Experiment


def main(plan_path: str, descriptor: str) -> NoReturn:
    channel = int(descriptor)
    plan, experiment = start(plan_path, channel)
    add_project_to_path()
    sys.argv = ["pytest", *plan["arguments"]]
    process = os.getpid()
    ending = _run_pytest(plan, channel, experiment)
    for output in (sys.stdout, sys.stderr):
        with suppress(Exception):
            output.flush()
    if os.getpid() == process:
        refusals = experiment.refusals.take() if experiment else []
        send(channel, {"event": "ended", "refusal": next(iter(refusals), None), **ending})
        atexit._run_exitfuncs()
    os._exit(0)  # A thread that a test left running must not hold up the verdict.


def _run_pytest(plan: Message, channel: int, experiment: Experiment | None) -> Message:
    try:
        import pytest
    except ImportError as problem:
        return {"status": None, "missing": str(problem)}
    from .record.recorder import Recorder

    gc.freeze()  # Pytest's own modules hold no garbage, and it collects many times.
    if experiment and plan.get("on_import"):
        from .mutate.reimports import Reimporter

        Reimporter(plan, channel, experiment).run()
        return {"status": 0}
    recorder = Recorder(plan, channel)
    plugins: list[object] = [recorder]
    if plan["usage"]:
        from .record.usage import Usage

        plugins.append(Usage(plan["usage"]))
    if experiment and plan.get("mutants"):
        from .mutate.mutants import LoadedMutantRunner

        plugins.append(LoadedMutantRunner(recorder, experiment))
    elif experiment and plan.get("contracts"):
        from .contracts.plugin import ContractCalls

        plugins.append(ContractCalls(plan, channel, experiment.refusals))
    elif experiment:
        from .record.refused import RefusalReporter

        plugins.append(RefusalReporter(experiment.refusals, channel))
    if plan["probe"]:
        from .probe.process import ProbeProcess

        plugins.append(ProbeProcess(recorder, experiment))
    return {"status": int(pytest.main(plan["arguments"], plugins))}
