"""From a call of the library to what the command prints, writes and exits with."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import click

from kern.frontends import EXIT_INTERRUPTED, EXIT_NOTHING_MEASURED, EXIT_USAGE
from kern.frontends.progress import progress_line
from kern.frontends.stale import earlier_bundles, withdraw_reports
from kern.project.errors import ContractError, UsageError, fault, own_fault
from kern.project.outputs import require_writable, write_whole
from kern.project.sources import Input, Source, read_stream
from kern.report.formats import render
from kern.report.terminal import located, printable
from kern.verdict.claims import Report


def run(
    verb: Callable[..., Report],
    paths: Sequence[str],
    other_files: list[str | None],
    format_name: str,
    outputs: list[tuple[str, str]],
    **options: Any,
) -> NoReturn:
    written = [path for _, path in outputs]
    read = [*paths, *other_files]

    def end(message: str, cause: str, code: int) -> NoReturn:
        notes = withdraw_reports(written, read, cause) + earlier_bundles(other_files)
        stop("\n".join([message, *notes]), code)

    try:
        for place, path in enumerate(written):
            require_writable(path, [*read, *written[:place]])
        # Now, since a run that is killed has no later chance. In a folder to be read, it would be evidence.
        unread = (path for name, path in outputs if name != "junit" or not _is_under(path, paths))
        withdraw_reports(unread, read, "the run has not finished")
        contracts = [_contract(path) for path in dict.fromkeys(paths)]
        with progress_line(sys.stderr) as progress:
            report = verb(*contracts, progress=progress, **options)
    except ContractError as problem:
        end(located(problem), f"{problem.path}:{problem.line}: {problem.message}", EXIT_USAGE)
    except UsageError as problem:
        end(f"kern: error: {printable(str(problem))}", str(problem), EXIT_USAGE)
    except KeyboardInterrupt:
        end("kern: interrupted; no verdict", "the run was interrupted", EXIT_INTERRUPTED)
    except Exception as problem:
        report = own_fault(problem)
    try:
        _deliver(report, format_name, outputs)
    except Exception as problem:
        _deliver(own_fault(problem), format_name, outputs)


def _is_under(path: str, folders: Sequence[str]) -> bool:
    return any(Path(os.path.realpath(path)).is_relative_to(os.path.realpath(each)) for each in folders)


def _contract(path: str) -> Input:
    return Source(read_stream(sys.stdin.buffer, "<stdin>"), "<stdin>") if path == "-" else path


def _deliver(report: Report, format_name: str, outputs: list[tuple[str, str]]) -> NoReturn:
    for name, path in outputs:
        try:
            write_whole(path, click.unstyle(render(report, name)))
        except OSError as problem:
            unwritten = fault(path, f"the report could not be written: {problem.strerror}")
            report = replace(report, claims=(*report.claims, unwritten))
    print_report(render(report, format_name))
    sys.exit(report.exit_code)


def print_report(rendered: str) -> None:
    try:
        echo(rendered, to_stderr=False)
    except OSError as problem:
        # What stays in the buffer would fail again at exit, and change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(problem, BrokenPipeError):  # A reader that has seen enough changes no verdict.
            stop(f"kern: the report could not be printed: {problem.strerror}", EXIT_NOTHING_MEASURED)


def echo(message: str, to_stderr: bool) -> None:
    encoding = (sys.stderr if to_stderr else sys.stdout).encoding or "utf-8"
    shown = message.encode(encoding, errors="backslashreplace").decode(encoding)
    click.echo(shown, nl=to_stderr, err=to_stderr, color=False if os.environ.get("NO_COLOR") else None)


def stop(message: str, code: int) -> NoReturn:
    with suppress(OSError):
        echo(message, to_stderr=True)
    sys.exit(code)
