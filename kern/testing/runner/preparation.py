"""From a call's options to a run of the project's tests."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from kern.project.errors import UsageError
from kern.project.limits import DEFAULT_MAX_DISCARDED, require_limits
from kern.project.sources import PathLike
from kern.testing.runner.bytecode import drop_stale_bytecode
from kern.testing.runner.launch import Setup, confinement_obstacle
from kern.testing.runner.suite import SuiteRun, run_suite
from kern.testing.runner.supervisor import PytestRefused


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
    root = Path(folder).resolve()
    homes = [root, *(path for each in named if not (path := (root / each).resolve()).is_relative_to(root))]
    are_fresh = [drop_stale_bytecode(str(each if each.is_dir() else each.parent)) for each in homes]
    return Setup(
        python=sys.executable if python is None else interpreter(os.fspath(python)),
        folder=os.path.realpath(folder),
        arguments=tuple(os.fspath(each) for each in arguments),
        sources=tuple(os.fspath(each) for each in named),
        timeout=timeout,
        memory=memory,
        jobs=jobs or 1,  # Tests that share a file or a port would disturb each other.
        progress=progress,
        has_stale_bytecode=not all(are_fresh),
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


def interpreter(given: str) -> str:
    found = shutil.which(os.path.join(given, "bin", "python") if os.path.isdir(given) else given)
    if found is None:
        raise UsageError(f"{given}: no such Python interpreter or virtual environment")
    return os.path.abspath(found)  # Not through its link, which leads out of a virtual environment.


def run(setup: Setup, retries: int = 0, max_discarded: float = DEFAULT_MAX_DISCARDED) -> SuiteRun:
    try:
        return run_suite(setup, retries, max_discarded)
    except PytestRefused as refusal:
        raise UsageError(f"pytest: {refusal}") from None
