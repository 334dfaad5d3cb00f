"""Where the `kern` command starts. Most of a small proof's time is imports, so workers get a head start."""

import gc
import sys

from kern.gateway import JUDGE_SERVICE, SOLVER_SERVICE


def main() -> None:
    gc.disable()  # Loading modules makes no garbage.
    import dataclasses  # noqa: F401 (slow to load, and the forks need it too)
    import json  # noqa: F401

    from kern.workers.children import spares

    command, words = sys.argv[1:2], sys.argv[2:]
    judge = "python_judge" if any(word.endswith(".py") for word in words) else "script_judge"
    services = {JUDGE_SERVICE: [f"kern.gateway.{judge}", "kern.checker.models.confirmation"]}
    if command != ["check"] and "--scheduler" not in words:
        services[SOLVER_SERVICE] = []
    with spares(services if command in (["prove"], ["join"], ["check"]) else {}):
        from kern.frontends import cli

        gc.freeze()
        gc.enable()
        cli.main(prog_name="kern")
