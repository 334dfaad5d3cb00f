"""The `kern` command."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

import kern
from kern.frontends import EXIT_INTERRUPTED, EXIT_NOTHING_MEASURED, EXIT_USAGE
from kern.frontends.delivery import echo, print_report, run, stop
from kern.project.errors import UsageError
from kern.project.limits import (
    DEFAULT_MAX_DISCARDED,
    DEFAULT_MEMORY,
    DEFAULT_TIMEOUT,
    SECONDS_TO_COMPARE,
    require_limits,
)
from kern.proving.services import preforked_workers
from kern.report.formats import FORMATS
from kern.report.terminal import printable

Command = TypeVar("Command", bound=Callable[..., None])

_MCP_PORT = 8765
_PATH = click.Path(readable=False)  # For the shell to complete. The library says what is wrong with one.


def _output(
    _context: click.Context, _parameter: click.Parameter, given: Sequence[str]
) -> list[tuple[str, str]]:
    pairs = [each.partition("=")[::2] for each in given]
    if any(name not in FORMATS or not path for name, path in pairs):
        raise click.BadParameter(f"write FORMAT=PATH, where FORMAT is one of {', '.join(FORMATS)}")
    return pairs


def _with(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _limits(timeout_help: str, memory_help: str) -> Callable[[Command], Command]:
    return _with(
        click.option(
            "--timeout", default=DEFAULT_TIMEOUT, show_default=True, metavar="SECONDS", help=timeout_help
        ),
        click.option("--memory", default=DEFAULT_MEMORY, show_default=True, metavar="MB", help=memory_help),
    )


_reporting = _with(
    click.option(
        "--format", "format_name", type=click.Choice(FORMATS), default="text", help="What to print."
    ),
    click.option(
        "--output",
        "outputs",
        multiple=True,
        metavar="FORMAT=PATH",
        callback=_output,
        help="Also write the report to a file. Repeatable.",
    ),
)
_shared = _with(
    _reporting,
    _limits("For each claim, all stages together.", "For each solver or checker process."),
    click.option("--allow-vacuous", is_flag=True, help="Skip the check that the assumptions can hold."),
    click.option("--strict", is_flag=True, help="Give N when that check is undecided, not a warning."),
)
_folder = click.option("--folder", default=".", type=_PATH, help="The project.  [default: here]")
_python = click.option(
    "--python",
    type=_PATH,
    help="The project's interpreter or venv.  [default: the configuration's, or kern's own]",
)
_unconfined = click.option(
    "--unconfined",
    flag_value=True,
    default=None,
    help="Let probes, mutants and generated calls change anything. For throwaway machines.",
)
_decorators = click.option(
    "--decorators", flag_value=True, default=None, help="Read icontract's and deal's decorators as contracts."
)
_searching = _with(
    click.option(
        "--search/--no-search",
        default=True,
        help="Run a function that the prover leaves open, confined, to find a failing call.  [default: on]",
    ),
    click.option("--python", type=_PATH, help="The interpreter or venv to run it in.  [default: kern's own]"),
    _unconfined,
    _decorators,
)
_CONFIGURED = "  [default: the configuration's, or {:g}]"
_settings = _with(
    _reporting,
    click.option("--config", type=_PATH, help="In place of kern.toml or pyproject.toml."),
    _python,
    click.option(
        "--source",
        "sources",
        multiple=True,
        type=_PATH,
        help="The code under test, if kern's guess is wrong. Repeatable.",
    ),
    click.option(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="For each test or claim." + _CONFIGURED.format(DEFAULT_TIMEOUT),
    ),
    click.option(
        "--memory", type=int, metavar="MB", help="For each process." + _CONFIGURED.format(DEFAULT_MEMORY)
    ),
    click.option(
        "--jobs",
        type=int,
        metavar="N",
        help="Pytest processes, and claims, at once.  [default: 1, and all cores]",
    ),
    _unconfined,
    _decorators,
)
_suite = _with(
    _settings,
    click.option("--retries", default=0, metavar="N", help="Rerun unmeasured tests, doubling the limits."),
    click.option(
        "--max-discarded",
        default=DEFAULT_MAX_DISCARDED,
        show_default=True,
        metavar="PERCENT",
        help="Of Hypothesis's inputs, before a test is starved.",
    ),
)
_probe = click.option(
    "--probe/--no-probe", default=True, help="Check that each green test can fail.  [default: on]"
)
_strict = click.option(
    "--strict",
    flag_value=True,
    default=None,
    help="Give N for a test that is not shown able to fail, or an undecided vacuity check.",
)
_pytest = _with(
    click.argument("arguments", nargs=-1, type=_PATH, metavar="[PYTEST ARGS]..."), _folder, _suite
)
# With -h, click would take the h out of pytest's -khello.
_PASSING_ON = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
_jobs = click.option("--jobs", type=int, metavar="N", help="Claims to work on at once.  [default: all cores]")
_scheduler = click.option("--scheduler", metavar="ADDRESS", help="Search on this dask cluster; check here.")
_solving = _with(
    _jobs,
    _scheduler,
    click.option(
        "--no-cache",
        "cache",
        is_flag=True,
        callback=lambda _context, _parameter, is_off: None if is_off else ".",
        help="Neither use nor keep certificates under .kern/.",
    ),
    click.option("--trust-solver", is_flag=True, help="Count unsat as proved even with steps unchecked."),
)


def _prefork(is_python: bool, has_solver: bool) -> None:
    if (context := click.get_current_context()).obj:  # `may_fork`, from `run_command`.
        context.with_resource(preforked_workers(is_python, has_solver))


def _run_with_pytest(verb: Callable[..., Any], arguments: Sequence[str], options: dict[str, Any]) -> None:
    if "-h" in arguments:
        click.echo(click.get_current_context().get_help())
        sys.exit(0)
    run(
        partial(verb, *arguments),
        [],
        [*arguments, *_files_of_project(options["folder"], options["config"])],
        **options,
    )


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kern-smt", prog_name="kern")
def main() -> None:
    """Say what was really measured.

    \b
    Exit codes:
      0  T  proved, or passed
      1  F  refuted, or failed
      2     a wrong call, or an ill-formed contract
      3  N  not established: timeout, unchecked, vacuous, ...
      4  B  a conflict
    """


@main.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=_PATH)
@click.option("--certificate", type=_PATH, help="Keep the proofs and counterexamples, for `kern check`.")
@click.option(
    "--survey", is_flag=True, help="With no contracts: which functions can crash, and which are within reach."
)
@_shared
@_solving
@_searching
def prove(paths: Sequence[str], certificate: str | None, **options: Any) -> None:
    """Prove or refute SMT-LIB contracts and contracted Python functions.

    PATH is a .smt2 or .py file, a folder of them, or - for SMT-LIB on standard input.
    """
    _prefork(paths[0].endswith(".py"), has_solver=not options["scheduler"])
    if click.get_current_context().get_parameter_source("timeout") is ParameterSource.DEFAULT:
        del options["timeout"]  # A survey's is shorter.
    run(partial(kern.prove, certificate=certificate), paths, [certificate], **options)


@main.command()
@click.argument("paths", nargs=-1, required=True, metavar="BUNDLE | [[OLD] PATH] CERTIFICATE", type=_PATH)
@click.option("--since", metavar="GIT_REF", help="For a certificate of `kern diff --since`.")
@_shared
@_jobs
@_decorators
def check(paths: Sequence[str], **options: Any) -> None:
    """Check a stored certificate, or a whole bundle, again with no solver.

    PATH is the contract. For a certificate of `kern diff`, give OLD and PATH as you did there, or --since.
    """
    given = [".", *paths] if options["since"] is not None and len(paths) == 1 else list(paths)
    if len(given) > 3:
        raise click.UsageError(f"Got unexpected extra argument ({given[3]})")
    old = given.pop(0) if len(given) == 3 else None
    contract, certificate = given[0], given[1] if given[1:] else None
    _prefork(contract.endswith(".py"), has_solver=False)
    run(partial(kern.check, certificate=certificate, old=old), [contract], [certificate, old], **options)


@main.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE...", type=_PATH)
@_shared
@_solving
@_searching
def join(paths: Sequence[str], **options: Any) -> None:
    """Join contracts and JUnit reports as evidence on one claim.

    A proof with a refutation or a failing test is B, and a proof with something unmeasured is N.
    """
    _prefork(paths[0].endswith(".py"), has_solver=not options["scheduler"])
    run(kern.join, paths, [], **options)


@main.command(context_settings=_PASSING_ON)
@_pytest
@_probe
@_strict
def test(arguments: Sequence[str], **options: Any) -> None:
    """Run pytest: passed, failed, could not run, could not fail.

    Other arguments go to pytest, as does everything after --.
    """
    _run_with_pytest(kern.test, arguments, options)


@main.command(context_settings=_PASSING_ON)
@_pytest
@click.option("--since", metavar="GIT_REF", help="Only on lines that changed since then.")
def mutate(arguments: Sequence[str], **options: Any) -> None:
    """Inject bugs, and say which of them the tests and contracts catch.

    No file is changed. Other arguments go to pytest, as does everything after --.
    """
    _run_with_pytest(kern.mutate, arguments, options)


class _WithPytestArguments(click.Command):
    """What follows `--` is for pytest."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.params["pytest"] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- PYTEST ARGS...]"]


_project = _with(
    click.option("--since", metavar="GIT_REF", help="Only what changed since then, and what that took away."),
    _suite,
    _probe,
    _strict,
    click.option(
        "--no-cache", "cache", flag_value=False, default=True, help="Spare no work that was done before."
    ),
    _scheduler,
)


def _files_of_project(folder: str, config: str | None) -> list[str | None]:
    """Those that no report may replace."""
    return [
        config,
        *(os.path.join(folder, n) for n in ("kern.toml", "pyproject.toml", ".kern/ledger.sqlite")),
    ]


@main.command(cls=_WithPytestArguments)
@click.argument("folder", default=".", type=_PATH)
@_project
def gate(folder: str, **options: Any) -> None:
    """Every claim of the project: proofs, tests and history, joined."""
    _prefork(is_python=True, has_solver=not options["scheduler"])
    run(partial(kern.gate, folder), [], _files_of_project(folder, options["config"]), **options)


@main.command(cls=_WithPytestArguments)
@click.argument("old", required=False, type=_PATH)
@click.argument("new", required=False, type=_PATH)
@click.option("--since", metavar="GIT_REF", help="Compare the working tree with this, in place of two paths.")
@click.option("--certificate", type=_PATH, help="Keep the proofs, for `kern check`.")
@_folder
@_reporting
@click.option("--config", type=_PATH, help="In place of kern.toml or pyproject.toml.")
@_python
@click.option(
    "--timeout", default=SECONDS_TO_COMPARE, show_default=True, metavar="SECONDS", help="For each function."
)
@click.option(
    "--memory", type=int, metavar="MB", help="For each process." + _CONFIGURED.format(DEFAULT_MEMORY)
)
@_jobs
@_unconfined
@_decorators
def diff(old: str | None, new: str | None, **options: Any) -> None:
    """What a change did: each function is proved to behave as before, or shown a call that differs.

    OLD and NEW are two .py files or two folders. No contract is needed.
    """
    _prefork(is_python=True, has_solver=True)
    read = [old, new, options["certificate"], *_files_of_project(options["folder"], options["config"])]
    run(partial(kern.diff, old, new), [], read, **options)


@main.command(cls=_WithPytestArguments)
@click.argument("folder", default=".", type=_PATH)
@_settings
@_strict
def init(folder: str, **options: Any) -> None:
    """Configure the project, with today's N's as a baseline that can only shrink.

    It gates the project, and exits as `kern gate` then would. Run it again to remove what is fixed.
    """
    _prefork(is_python=True, has_solver=True)
    run(partial(kern.init, folder), [], _files_of_project(folder, options["config"]), **options)


@main.command(cls=_WithPytestArguments)
@click.argument("archive", metavar="OUT.zip", type=_PATH)
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=_PATH)
@_folder
@_project
def bundle(archive: str, paths: Sequence[str], **options: Any) -> None:
    """Gate the project, or prove the contracts given, and seal the evidence for `kern check`."""
    run(partial(kern.bundle, archive), paths, [archive, options["config"]], **options)


@main.command()
@click.argument("claim", required=False)
@_folder
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
def log(claim: str | None, folder: str, format_name: str) -> None:
    """Show what `kern gate` has on record about a claim, or about all."""
    from kern.report import log as entries_report

    try:
        entries = kern.log(claim, folder=folder)
    except UsageError as problem:
        stop(f"kern: error: {printable(str(problem))}", EXIT_USAGE)
    except KeyboardInterrupt:
        stop("kern: interrupted", EXIT_INTERRUPTED)
    except Exception as problem:
        stop(f"kern: {printable(str(problem))}", EXIT_NOTHING_MEASURED)
    print_report(entries_report.render(entries, format_name))


@main.command()
@click.option(
    "--root",
    default=".",
    type=click.Path(exists=True, file_okay=False),
    help="Paths stay inside this folder.  [default: here]",
)
@click.option("--http", is_flag=True, help="Serve streamable HTTP on 127.0.0.1, in place of stdio.")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="For --http; 0 picks one.  [default: 8765]"
)
@click.option(
    "--project-code/--no-project-code",
    default=None,
    help="Offer the tools that run the project's code.  [default: over stdio only]",
)
@click.option(
    "--base", metavar="GIT_REF", help="Compare with it, under its configuration.  [default: the main branch]"
)
@click.option("--config", type=_PATH, help="In place of the base's configuration. It is read once.")
@_python
@_unconfined
@click.option("--timeout", type=float, metavar="SECONDS", help="For each claim or test.")
@click.option("--memory", type=int, metavar="MB", help="For each process.")
def mcp(
    root: str,
    http: bool,
    port: int | None,
    project_code: bool | None,
    base: str | None,
    config: str | None,
    python: str | None,
    unconfined: bool | None,
    timeout: float | None,
    memory: int | None,
) -> None:
    """Serve agents over the Model Context Protocol."""
    try:
        if port is not None and not http:
            raise UsageError("--port is for --http")
        try:
            from kern.frontends.mcp.policy import Policies
            from kern.frontends.mcp.project_service import Settings
            from kern.frontends.mcp.server import serve
        except ImportError as problem:
            raise UsageError(f"install kern with its extra, as in pip install '.[mcp]' ({problem})") from None
        settings = Settings(str(Path(root).resolve()), python, timeout, memory, bool(unconfined))
        require_limits(settings.seconds, settings.megabytes, None)
        serve(
            settings,
            Policies(Path(settings.root), base, config),
            (_MCP_PORT if port is None else port) if http else None,
            not http if project_code is None else project_code,
            lambda line: echo(f"kern: {line}", to_stderr=True),
        )
    except UsageError as problem:
        stop(f"kern: error: {printable(str(problem))}", EXIT_USAGE)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
