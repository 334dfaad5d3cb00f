"""A copy of the project, for an experiment that has to write in it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

MOST_BYTES, MOST_FILES = 64 * 2**20, 20_000
_NOT_THE_PROJECTS = {".git", ".hg", ".tox", ".nox", ".kern", ".mypy_cache", "node_modules", "site-packages"}


def copy_project(source: str, like: str, home: str) -> str:
    """Copies `source` to the path `like` below `home`, and returns where.

    `source` is the project's folder `like`, or that of another revision. The smallest files are copied first.
    The rest are linked, and so stay read-only.
    """
    depth = _depth_in_repository(Path(like))
    above = list(Path(source).parents)[:depth]
    copy = Path(home + like)
    copy.mkdir(parents=True)
    for original, mirror in zip(above, copy.parents, strict=False):  # For pytest's settings, and `../data`.
        for each in original.iterdir() if os.access(original, os.R_OK) else ():
            with suppress(FileExistsError):
                (mirror / each.name).symlink_to(each)
    room = MOST_BYTES
    for number, (size, file) in enumerate(sorted(_lay_out(Path(source), copy, Path(home).parents[1]))):
        target, room = copy / file.relative_to(source), room - size
        if room >= 0 and number < MOST_FILES and os.access(file, os.R_OK):
            shutil.copy2(file, target)
        else:
            target.symlink_to(file)
    return str(copy)


def _depth_in_repository(folder: Path) -> int:
    return next(
        (depth for depth, each in enumerate([folder, *folder.parents]) if (each / ".git").exists()), 0
    )


def _is_worth_copying(folder: Path) -> bool:
    is_open = folder.name not in _NOT_THE_PROJECTS and os.access(folder, os.R_OK | os.X_OK)
    return is_open and not (folder / "pyvenv.cfg").exists() and not (folder / "conda-meta").exists()


def _lay_out(source: Path, copy: Path, own: Path) -> list[tuple[int, Path]]:
    """Makes the folders and links. Returns the files, each with its size."""
    files, pending = [], [source]
    while pending:
        for each in (folder := pending.pop()).iterdir():
            target = copy / each.relative_to(source)
            if each.name == "__pycache__" or each == own:
                continue
            if each.is_symlink():
                real = Path(os.path.realpath(folder / each.readlink()))
                target.symlink_to(copy / real.relative_to(source) if real.is_relative_to(source) else real)
            elif each.is_file():
                files.append((each.stat().st_size, each))
            elif each.is_dir() and _is_worth_copying(each):
                target.mkdir()
                pending.append(each)
            else:
                target.symlink_to(each)
    return files
