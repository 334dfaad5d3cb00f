"""The options that the verbs on a project share, and how they combine with its configuration."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict

from kern.project.configuration import Configuration
from kern.project.configuration_file import find_configuration, located_in
from kern.project.errors import UsageError
from kern.project.limits import DEFAULT_MAX_DISCARDED
from kern.project.sources import Input, PathLike, Source
from kern.testing.runner import preparation
from kern.testing.runner.launch import Setup
from kern.testing.runner.suite import SuiteRun

_NO_PROBE_WARNING = "--no-probe is on: a test that cannot fail counts as passed"


class SuiteOptions(TypedDict, total=False):
    """One that is left out, None or empty is the configuration's, or else the default."""

    config: Input | None  # A file or a `Source`, in place of the project's own configuration.
    python: PathLike | None  # The project's interpreter or virtual environment.
    sources: Iterable[PathLike]  # The code under test, if kern's guess is wrong.
    timeout: float | None  # In seconds, for each test or claim.
    memory: int | None  # In MB, for each process.
    jobs: int | None
    retries: int
    max_discarded: float  # In percent of Hypothesis's inputs.
    unconfined: bool | None
    decorators: bool | None  # Whether icontract's and deal's are contracts.
    progress: Callable[[str], None] | None


class ProbeOptions(SuiteOptions, total=False):
    probe: bool  # Whether green tests are run again with faults injected. They are by default.
    strict: bool | None  # Whether a test that was not shown able to fail is N.


@dataclass(frozen=True)
class Project:
    """A project, as one call sees it."""

    configuration: Configuration  # With the call's options in place of its own.
    source: Source  # Of the configuration.
    setup: Setup
    options: ProbeOptions
    overrides: dict[str, Any]  # The fields of the configuration that the call replaced.

    @property
    def is_whole(self) -> bool:
        """Whether the configuration chooses the tests. A call's own arguments may leave some out."""
        return "pytest" not in self.overrides

    def with_experiments(self, *others: Configuration) -> "Project":
        """Unconfined only if the `others` say so too, or a change could unconfine its own run."""
        is_lifted = all(each.unconfined for each in (self.configuration, *others))
        setup = preparation.with_experiments(self.setup, is_lifted, self.options.get("probe", True))
        return replace(self, setup=setup)

    def run_tests(self, setup: Setup) -> SuiteRun:
        """Raises `UsageError`."""
        most = self.options.get("max_discarded", DEFAULT_MAX_DISCARDED)
        return preparation.run(setup, self.options.get("retries", 0), most)

    def warnings(self) -> list[str]:
        unprobed = [] if self.options.get("probe", True) else [_NO_PROBE_WARNING]
        return [*unprobed, *preparation.about_experiments(self.setup)]


def open_project(folder: PathLike, pytest_arguments: Iterable[PathLike], options: ProbeOptions) -> Project:
    """Raises `UsageError`."""
    if unknown := sorted(options.keys() - ProbeOptions.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    if options.get("retries", 0) < 0:
        raise UsageError("the number of retries cannot be negative")
    if not 0 <= options.get("max_discarded", 0) <= 100:
        raise UsageError("the share of discarded inputs is a percentage, from 0 to 100")
    read, source = find_configuration(Path(folder), options.get("config"))
    given: dict[str, Any] = {
        key: options.get(key) for key in ("timeout", "memory", "strict", "unconfined", "decorators")
    }
    given |= {"pytest": _words(pytest_arguments), "sources": _words(options.get("sources", ()))}
    overrides = {key: value for key, value in given.items() if value not in (None, ())}
    configuration = replace(read, **overrides)
    with located_in(source):
        for path in () if "sources" in overrides else read.sources:
            if not os.path.exists(os.path.join(folder, path)):
                read.matching(path, (), "file or folder")
        python = options.get("python")
        python = _configured_python(folder, read) if python is None else python
    setup = preparation.prepare(
        configuration.pytest,
        folder,
        python,
        configuration.sources,
        configuration.timeout,
        configuration.memory,
        options.get("jobs"),
        options.get("progress"),
    )
    return Project(configuration, source, setup, options, overrides)


def _words(given: Iterable[PathLike]) -> tuple[str, ...]:
    return (os.fspath(given),) if isinstance(given, str | os.PathLike) else tuple(os.fspath(e) for e in given)


def _configured_python(folder: PathLike, configuration: Configuration) -> str | None:
    """A path from the project's folder, or else a command."""
    if (named := configuration.python) is None:
        return None
    path = os.path.join(folder, named)
    try:
        return preparation.interpreter(path if os.path.exists(path) or os.sep in named else named)
    except UsageError:
        message = f"`{named}` is no Python interpreter or virtual environment; create it, or give --python"
        raise configuration.error(named, message) from None
