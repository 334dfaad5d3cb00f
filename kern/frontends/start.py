"""Where the `kern` command starts."""

import gc
import os
import sys
from contextlib import ExitStack

from kern.frontends import EXIT_INTERRUPTED
from kern.proving.services import preforked_workers


def main() -> None:
    """Ends the process. Exit 1 means refuted, so neither a closed stream nor Ctrl-C may end it that way."""
    for name, mode in [("stdin", "r"), ("stdout", "w"), ("stderr", "w")]:
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115 (it lasts as long as the process)
    try:
        gc.set_threshold(100_000)  # More objects than loading modules makes, none of them garbage.
        with ExitStack() as held:
            if sys.argv[1:2] == ["prove"] and any(each.endswith(".smt2") for each in sys.argv):
                # With Lark, the checker takes longest to load, so it starts before the options are read.
                held.enter_context(preforked_workers(is_python=False, has_solver=False))
            run_command(sys.argv[1:], may_fork=True)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    finally:
        gc.freeze()  # Or Python would search every module for garbage as it exits.


def run_command(words: list[str], may_fork: bool = False) -> None:
    """Raises `SystemExit`. Only a process with no other thread may fork its workers."""
    import click

    from kern.frontends import cli, stale

    try:
        sys.exit(cli.main(words, prog_name="kern", standalone_mode=False, obj=may_fork))
    except click.Abort:  # Click's word for Ctrl-C, on which it would exit with 1.
        sys.exit(EXIT_INTERRUPTED)
    except click.ClickException as problem:
        problem.show()
        for note in stale.after_usage_error(words, problem.format_message()):
            click.echo(note, err=True)
        sys.exit(problem.exit_code)
