"""What each of kern's processes in the project's interpreter does before any of the project's code runs."""

from __future__ import annotations

import faulthandler
import os
import resource
import signal
import sys
from contextlib import suppress
from dataclasses import replace

from ...codec import decode
from ...workers.confinement.refusals import Refusals
from ..protocol.plans import Plan
from .experiment import Experiment


def start(plan_path: str, channel: int, refusals: str | None) -> tuple[Plan, Experiment | None]:
    """`refusals` is the descriptor on which they are announced, if the process is confined."""
    with open(plan_path, "rb") as stream:
        plan: Plan = decode(Plan, stream.read())
    os.set_inheritable(channel, False)
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_DATA, plan.memory << 20)
    faulthandler.register(signal.SIGUSR2, os.dup(2))  # The supervisor asks where a hang stands.
    if plan.copy:
        plan = _relocate(plan)
    announced = Refusals(int(refusals) if refusals else None)
    if refusals:
        os.set_inheritable(int(refusals), False)
        announced.take()  # Those of the interpreter's start, which it has survived.
    return plan, Experiment(plan, announced) if plan.is_experiment else None


def add_project_to_path() -> None:
    sys.path.insert(0, os.getcwd())
    if os.path.isdir("src"):
        sys.path.append(os.path.abspath("src"))  # Last, so that an installed copy wins, as under pytest.


def _limit(kind: int, most: int) -> None:
    with suppress(ValueError, OverflowError):  # A stricter limit is in force already.
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def _relocate(plan: Plan) -> Plan:
    """Has the copy of the project, which is the working folder, be imported even if that is installed."""
    moved = plan.in_copy
    inside = [each for each in map(os.path.realpath, sys.path) if moved(each) != each]
    candidates = [*(moved(each) for each in inside if "site-packages" not in each), os.path.abspath("src")]
    folders = [each for each in candidates if os.path.isdir(each) and os.path.realpath(each) == each]
    sys.path[:0] = folders
    if searched := [*folders, *filter(None, [os.environ.get("PYTHONPATH")])]:
        os.environ["PYTHONPATH"] = os.pathsep.join(searched)
    os.environ["PWD"] = os.getcwd()
    return replace(plan, arguments=list(map(moved, plan.arguments)), sources=list(map(moved, plan.sources)))
