"""Walking the folders of a project, through symbolic links too."""

import os
from collections import deque
from pathlib import Path
from typing import NamedTuple

_NOT_THE_PROJECTS = ("node_modules", "site-packages", "__pycache__")


class Listing(NamedTuple):
    """Paths are relative to the folder that was walked."""

    files: list[str]
    aliases: dict[str, str]  # Each link to a folder that is listed under another name, with that name.
    unreadable: dict[str, OSError]  # Folders.


def is_foreign(folder: Path) -> bool:
    """Whether it is hidden, or holds other people's code."""
    is_environment = os.path.exists(folder / "pyvenv.cfg")
    return folder.name.startswith(".") or folder.name in _NOT_THE_PROJECTS or is_environment


def walk(root: Path) -> Listing:
    """Each folder is listed once, and under its own name if it can be reached with no link."""
    listing, real_root = Listing([], {}, {}), Path(os.path.realpath(root))
    names_by_place: dict[str, str] = {}
    starts = deque([root])

    def note(problem: OSError) -> None:
        listing.unreadable[os.path.relpath(problem.filename, root)] = problem

    while starts:
        for parent, folders, names in os.walk(starts.popleft(), onerror=note):
            inside, place = os.path.relpath(parent, root), os.path.realpath(parent)
            if (first := names_by_place.setdefault(place, inside)) != inside:
                listing.aliases[inside] = first
                folders.clear()
                continue
            folders[:] = sorted(name for name in folders if not is_foreign(Path(parent, name)))
            links = filter(os.path.islink, (Path(parent, name) for name in folders))
            # What holds the project, such as `..`, is not a part of it.
            starts += (link for link in links if link.resolve() not in real_root.parents)
            listing.files.extend(str(Path(inside, name)) for name in sorted(names) if name[0] != ".")
    return listing
