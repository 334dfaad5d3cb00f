"""What has changed since a commit, in a repository and in those nested in it."""

import os
import re
import subprocess
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from kern.project.scratch import scratch_folder

_DIFFERING = ("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=all")
_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_EVERY_LINE = range(1, 1 << 62)
_GITLINK = b"160000"
# A git hook sets these, and they are true only of the outermost repository.
_NESTED = dict.fromkeys(["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"])
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=")
_URL_CREDENTIAL = re.compile(r"://[^/\s]*@")
_LONGEST_ERROR = 1000
_NOT_CHECKED_OUT = "it is not checked out (`git submodule update --init --recursive`)"
_NOT_FETCHED = "its commit at the base, {:.12}, has not been fetched"


class GitError(Exception):
    pass


def run_git(folder: str, *words: str, **variables: str | None) -> bytes:
    """A variable that is None is unset."""
    return _run(folder, words, variables)


def _run(folder: str, words: Iterable[str], variables: Mapping[str, str | None], given: bytes = b"") -> bytes:
    environment = {name: value for name, value in {**os.environ, **variables}.items() if value is not None}
    command = ["git", "--literal-pathspecs", *_NO_HOOKS, *words]
    try:
        done = subprocess.run(command, cwd=folder, input=given, capture_output=True, env=environment)
    except OSError as problem:
        raise GitError(f"git could not be run: {problem.strerror}") from None
    if done.returncode:
        # The cause, or the remedy, may be on any line.
        lines = (each.removeprefix("fatal: ") for each in done.stderr.decode(errors="replace").splitlines())
        said = " ".join("; ".join(filter(None, dict.fromkeys(lines))).replace(":;", ":").split())
        raise GitError(_URL_CREDENTIAL.sub("://", said)[:_LONGEST_ERROR] or "it shares no history with HEAD")
    return done.stdout


def rev_parse(folder: str, *words: str) -> str:
    return os.fsdecode(run_git(folder, "rev-parse", *words).removesuffix(b"\n"))


def top_folder(folder: str) -> str:
    return os.path.realpath(rev_parse(folder, "--show-toplevel"))


def is_shallow(folder: str) -> bool:
    return rev_parse(folder, "--is-shallow-repository") == "true"


def is_sparse(folder: str) -> bool:
    return run_git(folder, "config", "--type=bool", "--default=false", "core.sparseCheckout") == b"true\n"


def branch_point(folder: str, reference: str) -> str:
    """Where HEAD left `reference`, so that others' later work does not count as a change."""
    try:
        return run_git(folder, "merge-base", "--end-of-options", reference, "HEAD").decode().strip()
    except GitError as problem:
        advice = "; this clone is shallow, so fetch that reference with `git fetch --unshallow`"
        raise GitError(f"{problem}{advice if is_shallow(folder) else ''}") from None


class Repository(NamedTuple):
    top: str  # Its working tree, by absolute path.
    base: str | None  # None for one that is new, or whose base is out of reach.
    variables: dict[str, str | None]
    is_present: bool = True  # Else git only keeps its objects.
    obstacle: str | None = None  # Why it cannot be compared with its base.

    def git(self, *words: str, given: bytes = b"") -> bytes:
        return _run(self.top if self.is_present else os.sep, words, self.variables, given)

    def using(self, **variables: str) -> "Repository":
        return self._replace(variables=self.variables | variables)

    def paths(self, *words: str) -> set[str]:
        """Those that a command lists with -z, made absolute."""
        return {self.path(name) for name in self.git(*words).split(b"\0") if name}

    def differing(self, *options: str) -> list[bytes]:
        """The names of the tracked files that are not as at the base."""
        with scratch_folder("kern-lfs-") as scratch:  # Git LFS stores each file that git has it look at.
            listed = self.git("-c", f"lfs.storage={scratch}", *_DIFFERING, *options, str(self.base), "--")
        return list(filter(None, listed.split(b"\0")))

    def path(self, name: bytes) -> str:
        return os.path.join(self.top, os.fsdecode(name).removesuffix("/"))


def repositories(top: str, commit: str, **variables: str) -> list[Repository]:
    """Outermost first. A submodule that is neither checked out nor changed is left out. Raises `GitError`."""
    found = [Repository(top, commit, {**variables})]
    for each in found:
        found += () if each.obstacle else (inner.using(**variables) for inner in _nested_in(each))
    return found


def _nested_in(outer: Repository) -> Iterator[Repository]:
    before = _gitlinks(outer, 2, "ls-tree", "-r", "-z", outer.base) if outer.base else {}
    now = _gitlinks(outer, 1, "ls-files", "--stage", "-z") if outer.is_present else {}
    unknown = outer.git("ls-files", "-z", "--others", "--exclude-standard") if outer.is_present else b""
    clones = {outer.path(name) for name in unknown.split(b"\0") if name.endswith(b"/")}
    for top in sorted({*before, *now, *clones}):
        base = before.get(top)
        if os.path.exists(os.path.join(top, ".git")):
            yield _reachable(Repository(top, base, {**_NESTED}))
        elif top not in now:
            kept = {**_NESTED, "GIT_DIR": _kept_objects(outer, top), "GIT_WORK_TREE": os.sep}
            yield _reachable(Repository(top, base, kept, is_present=False))
        elif now[top] != base:
            yield Repository(top, None, {}, is_present=False, obstacle=_NOT_CHECKED_OUT)


def _gitlinks(repository: Repository, column: int, *command: str) -> dict[str, str]:
    """Each submodule's commit, which `command` lists in that column."""
    rows = (row.partition(b"\t") for row in repository.git(*command).split(b"\0") if row.startswith(_GITLINK))
    return {repository.path(name): fields.split()[column].decode() for fields, _, name in rows}


def _reachable(repository: Repository) -> Repository:
    try:
        if repository.base:
            repository.git("cat-file", "-e", f"{repository.base}^{{tree}}")
    except GitError:
        return repository._replace(base=None, obstacle=_NOT_FETCHED.format(repository.base))
    return repository


def _kept_objects(outer: Repository, top: str) -> str:
    """Where git keeps a removed submodule: under its name, which is its path unless it has been moved."""
    name = path = os.path.relpath(top, outer.top)
    with suppress(GitError):
        settings = outer.git("config", "-z", "--list", "--blob", f"{outer.base}:.gitmodules")
        for key, _, value in (each.partition("\n") for each in os.fsdecode(settings).split("\0")):
            if key.endswith(".path") and value == path:
                name = key.removeprefix("submodule.").removesuffix(".path")
    own = os.fsdecode(outer.git("rev-parse", "--absolute-git-dir").removesuffix(b"\n"))
    return os.path.join(own, "modules", name)


def not_checked_out(folder: str) -> list[str]:
    """The submodules under `folder` that have no files, relative to it. Empty outside a repository."""
    pending, absent = [Repository(folder, None, {})], []
    for each in pending:
        with suppress(GitError):
            for top in _gitlinks(each, 1, "ls-files", "--stage", "-z"):
                if os.path.exists(os.path.join(top, ".git")):
                    pending.append(Repository(top, None, {**_NESTED}))
                else:
                    absent.append(os.path.relpath(top, folder))
    return absent


def nested_checkouts(top: str) -> list[str]:
    """The submodules of this one repository that are checked out. Raises `GitError`."""
    listed = _gitlinks(Repository(top, None, {}), 1, "ls-files", "--stage", "-z")
    return [each for each in listed if os.path.exists(os.path.join(each, ".git"))]


def changed_lines(folder: str, commit: str, files: Iterable[str]) -> dict[str, Container[int]]:
    """Of each of `files` that differs from `commit` in the working tree. A file unknown to git is all new."""
    changed: dict[str, Container[int]] = dict.fromkeys(files, _EVERY_LINE)
    plain = ("-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--inter-hunk-context=0")
    for each in repositories(top_folder(folder), commit):
        if each.is_present and each.base:
            differing = set(map(each.path, each.differing()))
            for file in changed.keys() & each.paths("ls-files", "-z"):
                if file in differing:
                    hunks = _HUNK.findall(each.git("diff", *plain, each.base, "--", file))
                    changed[file] = {int(at) + step for at, count in hunks for step in range(int(count or 1))}
                else:
                    del changed[file]
    return changed
