"""Where the modules that a contract imports are read from."""

from collections.abc import Mapping
from pathlib import Path

from kern.logic.limits import MAX_FILE_BYTES

LINK = ".link"  # After a sealed file's name: the name was a symbolic link, and this holds where it led.


class Disk:
    def __init__(self) -> None:
        self.found: dict[Path, bytes] = {}  # Each file that mattered. Empty, if only its being there did.

    def resolve(self, path: Path) -> Path:
        return path.resolve()

    def has(self, path: Path) -> bool:
        if path.is_file():
            self.found.setdefault(path, b"")
        return path in self.found

    def read(self, path: Path) -> bytes:
        """Raises `OSError`."""
        if path.stat().st_size > MAX_FILE_BYTES:
            raise OSError("it is too large")
        self.found[path] = path.read_bytes()
        return self.found[path]


class Sealed(Disk):
    """These files alone, by absolute path, whatever the real disk holds."""

    def __init__(self, files: Mapping[Path, bytes]) -> None:
        self.found = dict(files)

    def resolve(self, path: Path) -> Path:
        target = None if path in self.found else self.found.get(Path(f"{path}{LINK}"))
        return path if target is None else Path("/", target.decode(errors="replace"))

    def has(self, path: Path) -> bool:
        return self.resolve(path) in self.found

    def read(self, path: Path) -> bytes:
        return self.found[path]
