"""Keeping the paths of a call inside the server's root."""

import os
from collections.abc import Iterable
from pathlib import Path

from kern.project.errors import UsageError
from kern.project.sources import expand
from kern.project.tree import Tree

_READ_BY_KERN = (".py", ".smt2", ".toml", ".ini", ".cfg", ".xml", ".sqlite")


def _real(root: Path, given: str | Path) -> Path:
    try:
        path = Path(os.path.realpath(root / given))
    except ValueError:
        raise UsageError(f"{given!r} is not a path") from None
    if not path.is_relative_to(root):
        raise UsageError(f"{given}: this is outside the server's root, or is a link that leads there")
    return path


def inside(root: Path, given: str | Path) -> Path:
    """The real path, which exists. Raises `UsageError`."""
    if not os.path.exists(path := _real(root, given)):
        raise UsageError(f"{given}: no such file or folder under the server's root")
    return path


def folder_inside(root: Path, given: str) -> Path:
    if not (folder := inside(root, given)).is_dir():
        raise UsageError(f"{given}: this is not a folder")
    return folder


def project(root: Path, given: str) -> Path:
    """A folder from which no link would lead kern or pytest out of the root."""
    folder = inside(root, given)
    tree, seen = Tree(str(folder)), set[str]()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        place = Path(parent).relative_to(folder)
        folders[:] = [name for name in folders if tree.is_own_folder(place / name) or name == ".kern"]
        for name in [*folders, *(name for name in files if name.lower().endswith(_READ_BY_KERN))]:
            # kern would create the file that a dangling link under .kern/ names.
            if os.path.islink(link := Path(parent, name)) and (os.path.exists(link) or place.name == ".kern"):
                _real(root, link.relative_to(root))
    return folder


def contracts(root: Path, given: Iterable[str]) -> list[str]:
    """Files and folders, relative to the root, which is the working folder. No import leads out by a link."""
    paths = [os.path.relpath(project(root, each), root) for each in given]
    tree = Tree(str(root))
    for file in map(str, expand(paths)):
        for each in tree.closure(file) if file.endswith(".py") else [file]:
            _real(root, each)
    return paths


def relative(root: Path, folder: Path, given: str) -> str:
    """To `folder`, and in a form that pytest cannot take for an option."""
    return os.path.join(".", os.path.relpath(inside(root, folder.relative_to(root) / given), folder))


def test_name(root: Path, folder: Path, given: str) -> str:
    file, separator, rest = given.partition("::")
    return relative(root, folder, file) + separator + rest
