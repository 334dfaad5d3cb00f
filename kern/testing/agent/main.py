"""Running pytest as `python -m pytest` would, under kern's plugins."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from contextlib import suppress

from .channel import Message, send
from .experiment import Experiment
from .startup import add_project_to_path, start


def main(plan_path: str, descriptor: str, refusals: str | None = None) -> None:
    channel = int(descriptor)
    plan, experiment = start(plan_path, channel, refusals)
    add_project_to_path()
    sys.argv = ["pytest", *plan["arguments"]]
    process = os.getpid()
    ending = _run_pytest(plan, channel, experiment)
    for output in (sys.stdout, sys.stderr):
        with suppress(Exception):
            output.flush()
    if os.getpid() != process:  # A test forked, and its child ran on.
        os._exit(0)
    send(channel, {"event": "ended", "refusal": experiment and experiment.take_refusal(), **ending})
    if experiment:
        atexit._run_exitfuncs()
        os._exit(0)
    gc.unfreeze()  # The real run ends as pytest would: its threads finish, and its files are flushed.


def _run_pytest(plan: Message, channel: int, experiment: Experiment | None) -> Message:
    try:
        import pytest
    except ImportError as problem:
        return {"status": None, "missing": str(problem)}
    from .record.recorder import Recorder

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

        plugins.append(ContractCalls(plan, channel, experiment))
    elif experiment:
        from .record.refused import RefusalReporter

        plugins.append(RefusalReporter(experiment, channel))
    if plan["probe"]:
        from .probe.process import ProbeProcess

        plugins.append(ProbeProcess(recorder, experiment))
    gc.freeze()  # Pytest's own modules hold no garbage, and it collects many times.
    return {"status": int(pytest.main(plan["arguments"], plugins))}
