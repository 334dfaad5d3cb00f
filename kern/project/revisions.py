"""The project as it was at a commit, and what has changed since. Submodules count as part of it."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kern.project.folders import walk
from kern.project.git import DIFFERING, Repository, repositories, top_folder
from kern.project.scratch import scratch_folder

_BUILT = (".py", ".so")  # Such as a version file or an extension, without which nothing may import.
_CODE = (".py", ".smt2")
_UNKNOWN = ("ls-files", "-z", "--others", "--exclude-standard")


def changed_files(folder: str, commit: str) -> set[str]:
    """Added, changed or deleted anywhere in the working tree, relative to `folder`. Raises `GitError`."""
    found = repositories(top := top_folder(folder), commit)
    changed = {path for each in found for path in _changed_in(each)}
    changed -= {each.top for each in found if each.is_present}
    changed |= set(_changed_behind_links(Path(folder), changed, top))
    return {os.path.relpath(each, folder) for each in changed}


def _changed_in(repository: Repository) -> set[str]:
    base = repository.base
    if not repository.is_present:
        return repository.paths("ls-tree", "-r", "-z", "--name-only", base) if base else {repository.top}
    tracked = repository.paths(*DIFFERING, base, "--") if base else repository.paths("ls-files", "-z")
    # Git does not look at a file that is marked `assume-unchanged` (lower case) or `skip-worktree` (S).
    rows = repository.git("ls-files", "-z", "-v").split(b"\0")
    unwatched = (repository.path(row[2:]) for row in rows if row[:1].islower() or row[:1] == b"S")
    return tracked | repository.paths(*_UNKNOWN) | set(filter(os.path.isfile, unwatched))


def _changed_behind_links(folder: Path, changed: set[str], top: str) -> Iterator[str]:
    """Git knows them by other names. Of code outside the repository it knows nothing, so that is all new."""
    for name in walk(folder).files:
        if (real := os.path.realpath(path := folder / name)) != str(path):
            is_unknown = name.lower().endswith(_CODE) and not Path(real).is_relative_to(top)
            if is_unknown or not changed.isdisjoint([real, *map(str, path.parents)]):
                yield str(path)


@contextmanager
def checked_out(folder: str, commit: str) -> Iterator[str]:
    """A copy of `folder` at `commit`, with the modules that git ignores. The repository is left alone."""
    top = top_folder(folder)
    with scratch_folder("kern-base-") as scratch:
        copy = Path(os.path.realpath(scratch), "files")
        for number, each in enumerate(repositories(top, commit)):
            if each.base:
                index, place = f"{scratch}/index-{number}", copy / os.path.relpath(each.top, top)
                each.git("read-tree", each.base, GIT_INDEX_FILE=index)
                each.git("checkout-index", "--all", f"--prefix={place}/", GIT_INDEX_FILE=index)
                _copy_built_modules(each, Path(top), copy)
        if not (inside := copy / os.path.relpath(os.path.realpath(folder), top)).exists():
            inside.mkdir(parents=True)
            if inside.resolve() == inside:  # Through a link, this could write outside the copy.
                _follow_renaming(Path(folder), inside, Path(top), copy)
        _repoint_links(Path(top), copy)
        yield str(inside)


def _follow_renaming(folder: Path, inside: Path, top: Path, copy: Path) -> None:
    """If most of the new `folder`'s code vanished from one other folder, moves that one's files `inside`."""
    code = {Path(each) for each in walk(folder).files if each.endswith(_CODE)}
    files = (Path(parent, name).relative_to(copy) for parent, _, names in os.walk(copy) for name in names)
    vanished = [each for each in files if not os.path.lexists(top / each)]
    origins = Counter(old for each in vanished for old in each.parents if each.relative_to(old) in code)
    for origin in (each for each, count in origins.most_common(1) if 2 * count >= len(code)):
        for file in (each for each in vanished if each.is_relative_to(origin)):
            (target := inside / file.relative_to(origin)).parent.mkdir(parents=True, exist_ok=True)
            (copy / file).rename(target)


def _copy_built_modules(repository: Repository, top: Path, copy: Path) -> None:
    ignored = repository.paths(*_UNKNOWN, "--ignored", "--directory") if repository.is_present else ()
    for path in ignored:
        target = copy / os.path.relpath(path, top)
        if path.endswith(_BUILT) and os.path.realpath(target) == str(target) and not target.exists():
            with suppress(OSError):
                shutil.copy(path, target)


def _repoint_links(top: Path, copy: Path) -> None:
    """A link that led into the repository leads into the copy, and any other to where it did."""
    for parent, folders, names in os.walk(copy):
        for link in filter(Path.is_symlink, (Path(parent, name) for name in (*folders, *names))):
            target = Path(os.path.normpath(top / link.parent.relative_to(copy) / link.readlink()))
            if link.readlink().is_absolute() or not target.is_relative_to(top):
                link.unlink()
                link.symlink_to(copy / target.relative_to(top) if target.is_relative_to(top) else target)
