"""What a project is judged by: a base commit and a configuration, both fixed when the server starts."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from kern.codec import Message
from kern.project import git, revisions
from kern.project.configuration_file import find_configuration
from kern.project.errors import ContractError, UsageError
from kern.project.sources import Source

# HEAD comes last, since after a restart it holds whatever the agent has committed.
_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "HEAD")
_DEFAULTS = Source("", "kern.toml")


class Policy(Message):
    text: str
    name: str
    origin: str  # For the reader.
    base: str | None = None

    @property
    def source(self) -> Source:
        return Source(self.text, self.name)

    def differs_from_that_in(self, folder: Path) -> bool:
        try:
            return find_configuration(folder, None)[0] != find_configuration(folder, self.source)[0]
        except UsageError:
            return True


class Policies:
    def __init__(self, root: Path, base: str | None, config: str | None) -> None:
        """Raises `UsageError`."""
        self._root, self._base = root, _base_commit(root, base)
        self._given = None if config is None else find_configuration(root, config)[1]
        self._at_start: Source | UsageError
        try:
            self._at_start = find_configuration(root, None)[1]
        except UsageError as problem:  # Only a call that needs it should fail.
            self._at_start = UsageError(f"{problem}; mend the configuration, and restart the server")
        self.of = cache(self._of)

    def _of(self, folder: Path) -> Policy:
        """Raises `UsageError`."""
        base = self._base if self._base and _top(folder) == _top(self._root) else None
        if self._given:
            source, origin = self._given, f"{self._given.name}, as it was when the server started"
        elif base:
            source, origin = _committed(folder, base), f"the configuration of commit {base[:12]}"
        elif folder != self._root:
            source, origin = _DEFAULTS, "kern's defaults"
        elif isinstance(self._at_start, UsageError):
            raise self._at_start
        else:
            source, origin = self._at_start, "the configuration as it was when the server started"
        return Policy(source.text, source.name, origin, base and base[:12])


def _base_commit(root: Path, given: str | None) -> str | None:
    if given is not None:
        try:
            return git.branch_point(str(root), given)
        except git.GitError as problem:
            raise UsageError(f"--base {given}: {problem}") from None
    for reference in _BASES:
        with suppress(git.GitError):
            return git.branch_point(str(root), reference)
    return None


def _top(folder: Path) -> str | None:
    try:
        return git.top_folder(str(folder))
    except git.GitError:
        return None


def _committed(folder: Path, commit: str) -> Source:
    try:
        with revisions.checked_out(str(folder), commit) as copy:
            source = find_configuration(Path(copy), None)[1]
    except ContractError as problem:  # Its lines are not those of the working tree.
        raise UsageError(f"the configuration of commit {commit[:12]} is ill-formed: {problem}") from None
    except git.GitError as problem:
        raise UsageError(f"commit {commit[:12]} could not be read: {problem}") from None
    return Source(source.text, f"{commit[:12]}/{source.name}")


def no_later_than(base: str | None, folder: Path, since: str) -> str:
    """Or a caller could commit a change, and then ask only about what followed it. Raises `UsageError`."""
    try:
        asked = git.branch_point(str(folder), since)
        common = git.run_git(str(folder), "merge-base", asked, base or asked).decode().strip()
    except git.GitError as problem:
        raise UsageError(f"since {since}: {problem}") from None
    return since if common == asked else common[:12]
