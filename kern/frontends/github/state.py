"""What each step leaves for the next, in a folder outside the workspace. Never the token."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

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
    base: str | None = None
    configuration: tuple[str, str] | None = None  # The base's: its text and name.
    warnings: list[str] = field(default_factory=list)
    secret_variables: list[str] = field(default_factory=list)
    redacted_files: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Result(_Stored):
    conclusion: str  # success, failure or neutral.
    title: str
    markdown: str
    log: str
    annotations: list[Annotation]
    outputs: dict[str, str] = field(default_factory=dict)
