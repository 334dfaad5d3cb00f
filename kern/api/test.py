"""`kern.test`, and the command of that name."""

from collections.abc import Callable, Iterable

from kern.project.errors import UsageError
from kern.project.limits import DEFAULT_MAX_DISCARDED, DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.project.sources import PathLike
from kern.testing.runner.preparation import about_experiments, prepare, run, with_experiments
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
    inputs. Unless `probe` is off, green tests are run again with faults injected; those runs are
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
