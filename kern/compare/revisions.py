"""The two revisions that a call names: two files, two folders, or a working tree and a commit."""

import ast
import filecmp
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kern.project import git, revisions
from kern.project.errors import ContractError, UsageError
from kern.project.folders import Listing, walk
from kern.project.sources import PathLike
from kern.project.tree import Tree
from kern.python.files import Disk
from kern.python.locations import root_of


class Revisions(NamedTuple):
    old: Tree
    new: Tree
    changed: set[str]
    former: dict[str, str]  # For two files: the new one's path, with the old one's.
    names: tuple[str, str]  # As the call gave them.


class _Neighbours(Tree):
    """What a lone file may import, and its tests. Its folder may be as large as a home folder."""

    @cached_property
    def _listing(self) -> Listing:
        files = []
        for each in sorted(self.root.iterdir()):
            if each.name in ("test", "tests") or os.path.exists(each / "__init__.py"):
                files += [f"{each.name}/{name}" for name in walk(each).files]
            elif each.suffix == ".py":
                files.append(each.name)
        return Listing(files, {}, {})


def of_paths(old: PathLike, new: PathLike, python: str | None) -> Revisions:
    """Raises `UsageError`."""
    names = os.fspath(old), os.fspath(new)
    for name in names:
        if not os.path.exists(name):
            raise UsageError(f"{name}: no such file or folder; to compare with a git revision, use --since")
    if all(map(os.path.isdir, names)):
        return _of_folders(names, python)
    for name in names:
        if not (os.path.isfile(name) and name.endswith(".py")):
            raise UsageError(f"{name} is not a .py file; give two of those, or two folders")
    (before, old_file), (after, new_file) = (_lone_file(name, python) for name in names)
    imported = before.closure(old_file) | after.closure(new_file)
    changed = {each for each in imported - {old_file} if _differs(before, after, each)}
    return Revisions(before, after, {*changed, new_file}, {new_file: old_file}, names)


def _of_folders(names: tuple[str, str], python: str | None) -> Revisions:
    before, after = (Tree(os.path.realpath(name), python=python) for name in names)
    for name, tree in zip(names, (before, after), strict=True):
        if tree.unreadable:
            raise UsageError(f"{os.path.join(name, tree.unreadable[0])}: this folder cannot be read")
    files = {*before.python_files, *after.python_files}
    return Revisions(before, after, {each for each in files if _differs(before, after, each)}, {}, names)


def _lone_file(name: str, python: str | None) -> tuple[Tree, str]:
    path = Path(name).resolve()
    root = root_of(path, Disk())
    tree, file = _Neighbours(str(root), python=python), str(path.relative_to(root))
    if tree.syntax(file) is None:
        raise unreadable(path, name)
    return tree, file


def unreadable(path: Path, name: str) -> UsageError:
    """Why Python cannot parse it."""
    try:
        ast.parse(path.read_bytes())
    except SyntaxError as problem:
        line, column = problem.lineno or 1, max(problem.offset or 1, 1)
        return ContractError(problem.msg, name, line, column, (problem.text or "").rstrip("\r\n"))
    except (OSError, ValueError, RecursionError, MemoryError) as problem:
        return UsageError(f"{name}: {getattr(problem, 'strerror', None) or problem}")
    return UsageError(f"{name} changed while it was read")


def _differs(old: Tree, new: Tree, file: str) -> bool:
    try:
        return not filecmp.cmp(old.root / file, new.root / file, shallow=False)
    except OSError:
        return True


@contextmanager
def since(folder: str, reference: str, python: str | None) -> Iterator[Revisions]:
    """The old one is a copy, which lasts as long as the block. Raises `UsageError`."""
    try:
        commit = git.branch_point(folder, reference)
        changed = revisions.changed_files(folder, commit)
        with revisions.checked_out(folder, commit) as copy:
            before = Tree(copy, python=python)
            changed |= {each for each in before.python_files if not os.path.lexists(Path(folder, each))}
            after = Tree(folder, changed, python)
            own = {each for each in changed if not each.startswith("../") and after.may_use(each)}
            yield Revisions(before, after, own, {}, (reference, "the working tree"))
    except git.GitError as problem:
        raise UsageError(f"--since {reference}: {problem}") from None
