"""Where the modules that a contract imports are read from."""

import os
from collections.abc import Mapping
from pathlib import Path
from stat import S_ISVTX

from kern.logic.limits import MAX_FILE_BYTES

LINK = ".link"  # After a sealed file's name: the name was a symbolic link, and this holds where it led.
# Among sealed files: a module of the project may have been left out, if no function drew on it.
PARTIAL = Path("/partial")
# Names that stand for no file. Their folder is the top of a project, or one that imports start from.
TOP, ROOT = ".top", ".root"
_AT_THE_TOP = (".git", ".hg", "pyproject.toml", "setup.py", "setup.cfg")


class Disk:
    is_partial = False

    def __init__(self) -> None:
        self.found: dict[Path, bytes] = {}  # Each file that mattered. Empty, if only its being there did.

    def resolve(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def is_top(self, folder: Path) -> bool:
        """Whether nothing above it is the project's, as a home folder or /tmp never is."""
        is_outermost = folder.parent in (Path(folder.anchor), Path(os.path.expanduser("~")))
        is_outermost |= os.path.exists(folder) and bool(folder.parent.stat().st_mode & S_ISVTX)
        if is_outermost or any(os.path.exists(folder / name) for name in _AT_THE_TOP):
            self.found[folder / TOP] = b""
        return folder / TOP in self.found

    def note_root(self, folder: Path) -> None:
        self.found[folder / ROOT] = b""

    def has(self, path: Path) -> bool:
        if os.path.isfile(path):
            self.found.setdefault(path, b"")
        return path in self.found

    def read(self, path: Path) -> bytes:
        """Raises `OSError`."""
        if path.stat().st_size > MAX_FILE_BYTES:
            raise OSError("it is too large")
        data = self.found[self.resolve(path)] = path.read_bytes()
        return data


class Sealed(Disk):
    """These files alone, by absolute path, whatever the real disk holds."""

    def __init__(self, files: Mapping[Path, bytes]) -> None:
        self.found = dict(files)
        self.is_partial = PARTIAL in files

    def is_top(self, folder: Path) -> bool:
        return folder.parent == Path(folder.anchor) or folder / TOP in self.found

    def resolve(self, path: Path) -> Path:
        target = None if path in self.found else self.found.get(Path(f"{path}{LINK}"))
        return path if target is None else Path("/", target.decode(errors="replace"))

    def has(self, path: Path) -> bool:
        return self.resolve(path) in self.found

    def read(self, path: Path) -> bytes:
        return self.found[self.resolve(path)]
