"""Running pytest as `python -m pytest` would, under kern's plugins."""

from __future__ import annotations

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

from ..protocol.events import Ended
from ..protocol.plans import Plan
from .channel import Channel
from .experiment import Experiment
from .startup import add_project_to_path, start


def main(plan_path: str, descriptor: str, refusals: str | None = None) -> None:
    gc.disable()  # Loading pytest makes no garbage.
    channel = Channel(int(descriptor))
    plan, experiment = start(plan_path, channel.descriptor, refusals)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Even if kern runs in the background.
    add_project_to_path()
    sys.argv = ["pytest", *plan.arguments]
    status, missing = None, ""
    try:
        import_module("pytest")
    except ImportError as problem:
        missing = str(problem)
    else:
        status = _run_pytest(plan, channel, experiment)
    for output in (sys.stdout, sys.stderr):
        with suppress(Exception):
            output.flush()
    channel.send(Ended(status, missing, experiment.take_refusal() if experiment else None))
    if experiment:
        atexit._run_exitfuncs()
        os._exit(0)
    gc.unfreeze()  # The real run ends as pytest would: its threads finish, and its files are flushed.


def _run_pytest(plan: Plan, channel: Channel, experiment: Experiment | None) -> int:
    """Only the plugins that the plan needs are imported."""
    import pytest

    from .record.recorder import Recorder

    mutants = plan.orders.mutants
    if experiment and mutants and mutants.changes[0].is_early:
        from .mutate.reimports import Reimporter

        gc.enable()
        Reimporter(plan, mutants, channel, experiment).run()
        return 0
    recorder = Recorder(plan, channel)
    plugins: list[object] = [recorder]
    if plan.usage:
        from .record.usage import Usage

        plugins.append(Usage(plan.usage, recorder))
    if experiment and mutants:
        from .mutate.mutants import LoadedMutantRunner

        plugins.append(LoadedMutantRunner(recorder, mutants, experiment))
    elif experiment and plan.orders.contracts:
        from .contracts.plugin import ContractCalls

        plugins.append(ContractCalls(plan, channel, experiment))
    elif experiment:
        from .record.refused import RefusalReporter

        plugins.append(RefusalReporter(experiment, channel))
    if plan.probe:
        from .probe.process import ProbeProcess

        plugins.append(ProbeProcess(recorder, experiment))
    gc.freeze()  # Pytest's own modules hold no garbage, and it collects many times.
    gc.enable()
    return int(pytest.main(list(plan.arguments), plugins))
