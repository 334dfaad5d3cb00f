"""What each of kern's processes in the project's interpreter does before any of the project's code runs."""

from __future__ import annotations

import faulthandler
import json
import os
import re
import resource
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from .channel import Message

if TYPE_CHECKING:
    from ...workers.confinement.entry import Experiment


def start(plan_path: str, channel: int) -> tuple[Message, Experiment | None]:
    with open(plan_path, "rb") as stream:
        plan = json.load(stream)
    os.set_inheritable(channel, False)
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_DATA, plan["memory"] << 20)
    experiment = None
    if plan["is_experiment"]:
        from ...workers.confinement.entry import begin

        experiment = begin(plan["temporary"], [1, 2, channel], plan["is_confined"])
    faulthandler.register(signal.SIGUSR2, os.dup(2))  # The supervisor asks where a hang stands.
    if plan["original"]:
        _relocate(plan)
    return plan, experiment


def add_project_to_path() -> None:
    sys.path.insert(0, os.getcwd())
    if os.path.isdir("src"):
        sys.path.append(os.path.abspath("src"))  # Last, so that an installed copy wins, as under pytest.


def _limit(kind: int, most: int) -> None:
    with suppress(ValueError, OverflowError):  # A stricter limit is in force already.
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def _relocate(plan: Message) -> None:
    """Has the copy of the project, which is the working folder, be imported even if that is installed."""
    original = re.compile(rf"(^|(?<==)){re.escape(plan['original'])}(?=/|::|$)")
    here = os.getcwd()

    def moved(text: str) -> str:
        return original.sub(lambda _: here, text)

    for key in ("arguments", "sources"):
        plan[key] = list(map(moved, plan[key]))
    for mutant in plan.get("mutants", ()):
        mutant["original"], mutant["path"] = mutant["path"], moved(mutant["path"])
    inside = [each for each in map(os.path.realpath, sys.path) if original.match(each)]
    candidates = [*(moved(each) for each in inside if "site-packages" not in each), os.path.abspath("src")]
    folders = [each for each in candidates if os.path.isdir(each) and os.path.realpath(each) == each]
    sys.path[:0] = folders
    if searched := [*folders, *filter(None, [os.environ.get("PYTHONPATH")])]:
        os.environ["PYTHONPATH"] = os.pathsep.join(searched)
    os.environ["PWD"] = here
