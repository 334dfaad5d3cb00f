"""`test`: what the command of that name does."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace

from kern.gateway.calls import DEFAULT_MAX_DISCARDED, DEFAULT_MEMORY, DEFAULT_TIMEOUT, require_limits
from kern.gateway.errors import UsageError
from kern.gateway.sources import PathLike
from kern.testing.bytecode import drop_stale_bytecode
from kern.testing.launch import Setup, confinement_obstacle
from kern.testing.suite import SuiteRun, run_suite
from kern.testing.supervisor import PytestRefused
from kern.verdict.claims import Report

_NO_PROBE_WARNING = "--no-probe is on: a test that cannot fail counts as passed"


def test(
    *pytest_arguments: PathLike,
    folder: PathLike = ".",
    python: PathLike | None = None,
    sources: Iterable[PathLike] = (),
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    retries: int = 0,
    probe: bool = True,
    max_discarded: float = DEFAULT_MAX_DISCARDED,
    unconfined: bool | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Run pytest in `folder`, and give each test one outcome.

    `python` is the project's interpreter, and `sources` its code under test, if kern's guess is wrong.
    `timeout` is in seconds for each test, `memory` in MB, and `max_discarded` in percent of Hypothesis's
    inputs. Unless `probe` is off, green tests are run again with the code spoiled; those runs are
    confined, unless `unconfined`. Raises `UsageError`.
    """
    if retries < 0:
        raise UsageError("the number of retries cannot be negative")
    if not 0 <= max_discarded <= 100:
        raise UsageError("the share of discarded inputs is a percentage, from 0 to 100")
    setup = prepare(pytest_arguments, folder, python, sources, timeout, memory, jobs, progress)
    setup = with_experiments(setup, bool(unconfined), probe=True) if probe else setup
    claims = run(setup, retries, max_discarded).claims
    return Report(
        claims=tuple(claims.values()), warnings=about_experiments(setup) if probe else (_NO_PROBE_WARNING,)
    )


vars(test)["__test__"] = False  # Or pytest would collect it from a module that imports it.


def prepare(
    arguments: Iterable[PathLike],
    folder: PathLike,
    python: PathLike | None,
    sources: Iterable[PathLike],
    timeout: float,
    memory: int,
    jobs: int | None,
    progress: Callable[[str], None] | None,
) -> Setup:
    require_limits(timeout, memory, jobs)
    if not os.path.isdir(folder):
        raise UsageError(f"{folder}: no such folder")
    named = (sources,) if isinstance(sources, str | os.PathLike) else tuple(sources)
    for source in named:
        if not os.path.exists(os.path.join(folder, source)):
            raise UsageError(f"{source}: no such file or folder")
    return Setup(
        python=sys.executable if python is None else _interpreter(os.fspath(python)),
        folder=os.path.realpath(folder),
        arguments=tuple(os.fspath(each) for each in arguments),
        sources=tuple(os.fspath(each) for each in named),
        timeout=timeout,
        memory=memory,
        jobs=jobs or 1,  # Tests that share a file or a port would disturb each other.
        progress=progress,
        has_stale_bytecode=not drop_stale_bytecode(os.path.realpath(folder)),
    )


def with_experiments(setup: Setup, unconfined: bool, probe: bool) -> Setup:
    """Nothing relies on confinement before its self-test has passed."""
    obstacle = "" if unconfined else confinement_obstacle(setup.python)
    return replace(setup, is_confined=not unconfined, obstacle=obstacle, probe=probe and not obstacle)


def about_experiments(setup: Setup) -> tuple[str, ...]:
    if setup.obstacle:
        return (f"no experiment was run, so a test that cannot fail counts as passed: {unconfinable(setup)}",)
    return () if setup.is_confined else ("experiments were not confined, and may have changed anything",)


def unconfinable(setup: Setup) -> str:
    return f"kern cannot confine a process here ({setup.obstacle}); on a throwaway machine, use --unconfined"


def _interpreter(given: str) -> str:
    found = shutil.which(os.path.join(given, "bin", "python") if os.path.isdir(given) else given)
    if found is None:
        raise UsageError(f"{given}: no such Python interpreter or virtual environment")
    return os.path.abspath(found)  # Not through its link, which leads out of a virtual environment.


def run(setup: Setup, retries: int = 0, max_discarded: float = DEFAULT_MAX_DISCARDED) -> SuiteRun:
    try:
        return run_suite(setup, retries, max_discarded)
    except PytestRefused as refusal:
        raise UsageError(f"pytest: {refusal}") from None
