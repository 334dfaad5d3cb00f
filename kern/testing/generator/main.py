"""Importing one module, and trying each of its contracts in turn."""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from ..agent.channel import Message, send
from ..agent.contracts.callees import CalleeChecks
from ..agent.experiment import Experiment
from ..agent.roles import Roles
from ..agent.startup import add_project_to_path, start

_POLL_SECONDS = 0.01


def main(plan_path: str, descriptor: str, refusals: str | None = None) -> NoReturn:
    channel, inherited = int(descriptor), dict(os.environ)
    plan, experiment = start(plan_path, channel, refusals)
    if experiment is None:
        sys.exit("generated tests run only as an experiment")
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.path.join(experiment.scratch, "hypothesis")
    read, own = _noting_reads(), os.getpid()
    with suppress(ImportError):  # It is reported for each contract.
        importlib.import_module(f"{__package__}.properties")
    while not os.path.exists(plan["orders"]):
        time.sleep(_POLL_SECONDS)
    with open(plan["orders"], "rb") as stream:
        plan.update(json.load(stream))
    for reply in _replies(plan, experiment):
        if os.getpid() != own:  # The project forked, and its child ran on.
            break
        variables = {name: value for name, value in os.environ.items() if inherited.get(name) != value}
        send(channel, {**reply, "read": sorted(read), "variables": variables})
        if reply.get("is_last"):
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


def _replies(plan: Message, experiment: Experiment) -> Iterator[Message]:
    try:
        from .properties import PropertyTest, refused
    except ImportError as problem:
        cause = f"{sys.executable} cannot import Hypothesis ({problem})"
        yield from ({"finding": "errored", "cause": cause} for _ in plan["contracts"])
        return
    experiment.take_refusal()
    callees = CalleeChecks(plan["callees"], Roles(Path.cwd(), (), ()))
    add_project_to_path()
    sys.path.insert(0, os.path.abspath(plan["import_root"]))
    try:
        module = importlib.import_module(plan["module"])
        if not os.path.samefile(module.__file__ or "", plan["path"]):
            raise ImportError(f"the name {plan['module']} leads to {module.__file__}")
    except BaseException as problem:
        finding: Message = {"finding": "errored", "cause": f"its module could not be imported: {problem!r}"}
        if refusal := experiment.take_refusal():
            finding = {**refused("importing its module", refusal), "is_last": False}
        yield from (finding for _ in plan["contracts"])
        return
    survived = experiment.take_refusal()
    for contract in plan["contracts"]:
        finding = PropertyTest(module, contract, plan["seconds"], experiment, callees).run()
        if survived and finding["finding"] != "unsupported":
            doubt = {"text": f"importing its module tried to {survived.action}, which confinement refuses"}
            finding = {**finding, "doubt": doubt, "needs_copy": survived.is_local}
        yield finding
