"""What each step leaves for the next, in a folder outside the workspace. Never the token."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from kern.project.configuration import Configuration
from kern.project.configuration_file import find_configuration
from kern.project.sources import Source
from kern.report.terminal import printable
from kern.testing.runner import preparation
from kern.testing.runner.launch import Setup

Annotation = dict[str, Any]  # level, title, message, path and line; the last two may be None.


@dataclass(kw_only=True)
class _Stored:
    def save(self, state: Path) -> None:
        draft = state / "draft"
        draft.write_text(json.dumps(asdict(self)))
        draft.replace(self.file(state))

    @classmethod
    def load(cls, state: Path) -> Self:
        return cls(**json.loads(cls.file(state).read_text()))

    @classmethod
    def file(cls, state: Path) -> Path:
        return state / f"{cls.__name__.lower()}.json"


@dataclass(kw_only=True)
class Plan(_Stored):
    folder: str = "."
    prefix: str = ""  # Of the folder, from the root of the repository.
    contracts: list[str] = field(default_factory=list)  # With none, the gate is run.
    python: str = ""
    limits: dict[str, Any] = field(default_factory=dict)
    fails_if_inconclusive: bool = False
    is_unconfined: bool = False
    use: str = ""  # A digest that tells this use of the action from the repository's others.
    cache_folder: str = ""  # Where the cache's steps find the ledger. Empty if none is kept.
    is_disk_full: bool = False
    is_pull_request: bool = False  # Or a merge group: its ref holds that one change.
    base: str | None = None
    base_problem: str = ""  # Why there is no base, where contracts can be proved without it.
    configuration: tuple[str, str] | None = None  # The base's: its text and name.
    head: str = ""  # The commit of a pull request, which a reviewer has to name.
    accepted: dict[str, str] = field(default_factory=dict)  # By name: who accepted that change, and where.
    unaccepted: list[str] = field(default_factory=list)  # Why reviews that try to do not count.
    warnings: list[str] = field(default_factory=list)
    secret_variables: list[str] = field(default_factory=list)
    redacted_files: list[str] = field(default_factory=list)

    def settings(self) -> Configuration:
        """The base's configuration, or else the defaults."""
        if not self.configuration:
            return Configuration()
        return find_configuration(Path(self.folder), Source(*self.configuration))[0]

    def setup(self) -> Setup:
        """For running tests. Raises `UsageError`."""
        settings = self.settings()
        limits: dict[str, Any] = {"timeout": settings.timeout, "memory": settings.memory, "jobs": None}
        python = None if self.contracts else self.python
        return preparation.prepare((), self.folder, python, (), progress=None, **limits | self.limits)


@dataclass(kw_only=True)
class Result(_Stored):
    conclusion: str  # success, failure or neutral.
    title: str
    markdown: str
    log: str
    annotations: list[Annotation]
    outputs: dict[str, str] = field(default_factory=dict)


def set_outputs(outputs: Mapping[str, str]) -> None:
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as stream:
        stream.writelines(f"{name}={printable(value)}\n" for name, value in outputs.items())
