"""Importing one module, and trying each of its contracts in turn."""

from __future__ import annotations

import importlib
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from ...codec import decode
from ..agent.channel import Channel
from ..agent.contracts.callees import CalleeChecks
from ..agent.experiment import Experiment
from ..agent.roles import Roles
from ..agent.startup import start
from ..protocol.contracts import ORDERS_FILE, Generate, Generated
from .imports import import_module

_POLL_SECONDS, _SECONDS_FOR_A_SEARCH = 0.01, 10.0


def main(plan_path: str, descriptor: str, refusals: str | None = None) -> NoReturn:
    channel = Channel(int(descriptor))
    plan, experiment = start(plan_path, channel.descriptor, refusals)
    if experiment is None:
        sys.exit("generated tests run only as an experiment")
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.path.join(experiment.scratch, "hypothesis")
    read, orders = _noting_reads(), Path(plan.temporary, ORDERS_FILE)
    with suppress(ImportError):  # It is reported for each contract.
        importlib.import_module(f"{__package__}.properties")
    while not orders.exists():
        time.sleep(_POLL_SECONDS)
    seconds = min(plan.timeout / 2, _SECONDS_FOR_A_SEARCH)
    for finding in _findings(decode(Generate, orders.read_bytes()), seconds, experiment):
        channel.send(channel.new_variables(), replace(finding, read=tuple(sorted(read))))
        if finding.is_last:
            break
    os._exit(0)


def _noting_reads() -> set[str]:
    """The files below this folder that get opened, on which a finding may depend."""
    root, read = os.path.join(os.getcwd(), ""), set()

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if (
                path.startswith(root)
                and not path.endswith((".py", ".pyc"))
                and "site-packages" not in path
                and path[-1] != ">"
            ):
                read.add(path[len(root) :])

    sys.addaudithook(audit)
    return read


def _findings(orders: Generate, seconds: float, experiment: Experiment) -> Iterator[Generated]:
    try:
        from .properties import PropertyTest, refused
    except ImportError as problem:
        cause = f"{sys.executable} cannot import Hypothesis ({problem})"
        yield from (Generated(outcome="errored", cause=cause) for _ in orders.contracts)
        return
    experiment.take_refusal()
    callees = CalleeChecks(orders.callees, Roles(Path.cwd(), (), ()))
    try:
        module = import_module(orders)
    except BaseException as problem:
        finding = Generated(outcome="errored", cause=f"its module could not be imported: {problem!r}")
        if refusal := experiment.take_refusal():
            finding = replace(refused("importing its module", refusal), is_last=False)
        yield from (finding for _ in orders.contracts)
        return
    survived = experiment.take_refusal()
    for contract in orders.contracts:
        finding = PropertyTest(module, contract, seconds, experiment, callees).run()
        if survived and finding.outcome != "unsupported":
            doubt = refused("importing its module", survived).cause
            finding = replace(finding, doubt=doubt, needs_copy=survived.is_local)
        yield finding
