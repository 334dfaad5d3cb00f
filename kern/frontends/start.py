"""Where the `kern` command starts. Most of a small proof's time is imports, so workers get a head start."""

import gc
import os
import sys

from kern.frontends import EXIT_INTERRUPTED
from kern.proving.services import CHECKER_SERVICE, SOLVER_SERVICE


def main() -> None:
    """Exit 1 means refuted, so neither a closed stream nor Ctrl-C may end a run that way."""
    for name, mode in [("stdin", "r"), ("stdout", "w"), ("stderr", "w")]:
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115 (it lasts as long as the process)
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)


def _run() -> None:
    gc.disable()  # Loading modules makes no garbage.
    import dataclasses  # noqa: F401 (slow to load, and the forks need it too)
    import json  # noqa: F401

    from kern.workers.children import spares

    command, words = sys.argv[1:2], sys.argv[2:]
    is_python = command == ["gate"] or any(word.endswith(".py") for word in words)
    judge = "functions" if is_python else "scripts"
    services = {CHECKER_SERVICE: [f"kern.checking.{judge}", "kern.checker.models.confirmation"]}
    if command != ["check"] and "--scheduler" not in words:
        services[SOLVER_SERVICE] = []
    with spares(services if command in (["prove"], ["join"], ["check"], ["gate"]) else {}):
        import kern.frontends.cli  # noqa: F401

        gc.freeze()
        gc.enable()
        run_command(sys.argv[1:])


def run_command(words: list[str]) -> None:
    """Ends the process."""
    import click

    from kern.frontends import cli, stale

    try:
        sys.exit(cli.main(words, prog_name="kern", standalone_mode=False))
    except click.Abort:  # Click's word for Ctrl-C, on which it would exit with 1.
        sys.exit(EXIT_INTERRUPTED)
    except click.ClickException as problem:
        problem.show()
        for note in stale.after_usage_error(words, problem.format_message()):
            click.echo(note, err=True)
        sys.exit(problem.exit_code)
