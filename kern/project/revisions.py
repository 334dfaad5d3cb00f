"""The project as it was at a commit, and what has changed since. Submodules count as part of it."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kern.project import filters
from kern.project.folders import walk
from kern.project.git import Repository, is_sparse, repositories, top_folder
from kern.project.scratch import scratch_folder

_BUILT = (".py", ".so")  # Such as a version file or an extension, without which nothing may import.
_CODE = (".py", ".smt2")
# A split index would be written in the repository.
_READ_TREE = (
    "-c",
    "core.splitIndex=false",
    "-c",
    "index.sparse=false",
    "read-tree",
    "--no-recurse-submodules",
)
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
    tracked = (
        set(map(repository.path, repository.differing())) if base else repository.paths("ls-files", "-z")
    )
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
def checked_out(folder: str, commit: str, **git_variables: str) -> Iterator[str]:
    """A copy of `folder` at `commit`, with the modules that git ignores. No hook or smudge filter runs.

    It is as sparse as the checkout. The repository is left alone, but a partial clone fetches what it lacks.
    """
    top = top_folder(folder)
    with scratch_folder("kern-base-") as scratch:
        copy = Path(os.path.realpath(scratch), "files")
        for number, each in enumerate(repositories(top, commit, **git_variables)):
            if each.base:
                _write_out(each, copy / os.path.relpath(each.top, top), f"{scratch}/index-{number}")
                _copy_built_modules(each, Path(top), copy)
        if not (inside := copy / os.path.relpath(os.path.realpath(folder), top)).exists():
            inside.mkdir(parents=True)
            if inside.resolve() == inside:  # Through a link, this could write outside the copy.
                _follow_renaming(Path(folder), inside, Path(top), copy)
        _repoint_links(Path(top), copy)
        yield str(inside)


def _write_out(repository: Repository, place: Path, index: str) -> None:
    place.mkdir(parents=True, exist_ok=True)
    drivers, base = filters.drivers(repository), str(repository.base)
    own = os.fsdecode(repository.git("rev-parse", "--absolute-git-dir").removesuffix(b"\n"))
    there = repository._replace(top=str(place), is_present=True)
    there = there.using(GIT_DIR=own, GIT_WORK_TREE=str(place), GIT_INDEX_FILE=index)
    there.git(*filters.turned_off(drivers), *_READ_TREE, "--reset", "-u", base)
    written = (name for name in there.git("ls-files", "-z").split(b"\0") if os.path.isfile(there.path(name)))
    if smudged := filters.smudged(there, written, drivers):
        changed = _changed_in(repository)
        for name in (each for each in smudged if not os.path.islink(there.path(each))):
            present, target = repository.path(name), there.path(name)
            is_same = present not in changed and os.path.isfile(present)
            if source := present if is_same else filters.lfs_object(repository, Path(target).read_bytes()):
                shutil.copyfile(source, target)


def unsmudged_files(folder: str, commit: str, **git_variables: str) -> set[str]:
    """The changed files that `checked_out` has only as git stores them, such as a pointer of Git LFS.

    They are relative to `folder`. Raises `GitError`.
    """
    found = set()
    for each in repositories(top_folder(folder), commit, **git_variables):
        if not (each.base and each.is_present and (drivers := filters.drivers(each))):
            continue
        names = each.differing("--diff-filter=a")
        with scratch_folder("kern-index-") as scratch:
            then = each.using(GIT_INDEX_FILE=f"{scratch}/index")
            then.git(*_READ_TREE, each.base)
            smudged = filters.smudged(then, names, drivers)
        for name in (name for name in smudged if not _is_outside_the_checkout(each, name)):
            stored = each.git("cat-file", "blob", f"{each.base}:{os.fsdecode(name)}")
            if not filters.lfs_object(each, stored):
                found.add(os.path.relpath(each.path(name), folder))
    return found


def _is_outside_the_checkout(repository: Repository, name: bytes) -> bool:
    """A sparse checkout has no folder for it, and a partial clone then lacks its content."""
    return not os.path.isdir(os.path.dirname(repository.path(name))) and is_sparse(repository.top)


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
