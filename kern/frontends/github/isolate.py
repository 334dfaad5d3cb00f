"""The second step starts here, and becomes `measure` with nothing of the runner's left to inherit."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from kern.frontends.github.state import Plan

_WITHHELD = {
    "GH_TOKEN",
    *(f"GITHUB_{each}" for each in ("TOKEN", "OUTPUT", "ENV", "PATH", "STATE", "STEP_SUMMARY")),
}
_WITHHELD_PREFIXES = ("ACTIONS_", "INPUT_", "KERN_ACTION_")


def main(state: Path) -> NoReturn:
    """A new program in the same process, since /proc goes on showing variables that were only deleted."""
    plan = Plan.load(state)
    withheld = {*_WITHHELD, *plan.secret_variables}
    kept = {k: v for k, v in os.environ.items() if k not in withheld and not k.startswith(_WITHHELD_PREFIXES)}
    # The runner obeys what a step prints, so no process of this one keeps a way to its log.
    with (state / "measure.log").open("wb") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    os.execve(
        sys.executable, [sys.executable, "-I", "-m", "kern.frontends.github", "measure", str(state)], kept
    )
