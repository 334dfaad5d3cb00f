"""Which file an import finds. `sys.path` is not known, so each folder that could be on it is tried."""

import os
from collections.abc import Iterator, Set
from functools import cache
from pathlib import Path
from sys import stdlib_module_names
from typing import NamedTuple

from kern.python.files import Disk

Dotted = tuple[str, ...]


class Location(NamedTuple):
    """A module as `sys.modules` has it. One file may have several, and a namespace package has no file."""

    root: Path  # The folder on `sys.path`.
    parts: Dotted

    def child(self, name: str) -> "Location":
        return Location(self.root, (*self.parts, name))

    def lineage(self) -> list["Location"]:
        """What importing it imports: its packages from the top, and then itself."""
        return [Location(self.root, self.parts[:end]) for end in range(1, len(self.parts) + 1)]


def root_of(file: Path, disk: Disk) -> Path:
    """The folder that holds a module's top package, or else the module."""
    return next((folder for folder in file.parents if not disk.has(folder / "__init__.py")), file.parents[-1])


class Finder:
    def __init__(self, path: Path | None, disk: Disk) -> None:
        """For the imports that the file at `path` leads to. With no path, none is found."""
        self._disk = disk
        self.file = cache(self._file)
        self.entry, self._place = Location(Path(), ("__main__",)), None
        self.roots: list[Path] = []
        self.is_entry_a_link = False
        if path is None:
            return
        self._place = place = disk.resolve(path)
        home = root_of(place, disk)
        *packages, name = place.relative_to(home).parts
        is_hidden = disk.has(place.with_suffix("") / "__init__.py")  # `import` takes the package.
        last = () if name == "__init__.py" and packages else (name if is_hidden else place.stem,)
        self.entry = Location(home, (*packages, *last))
        # Python imports a link from where it stands, but runs it from where it leads.
        beside_link = disk.resolve(path.parent) / path.name
        self.is_entry_a_link = beside_link != place
        above_link = (disk.resolve(each) for each in Path(os.path.abspath(path)).parents)
        linked = next((each for each in above_link if not disk.has(each / "__init__.py")), home)
        folders = [*self._outwards(home), linked]
        self.roots = list(dict.fromkeys([*folders, *(disk.resolve(each / "src") for each in folders)]))

    def _outwards(self, folder: Path) -> Iterator[Path]:
        """A folder with no `__init__.py` may be a namespace package, so those above it are roots too."""
        yield folder
        while folder.name.isidentifier() and not self._disk.is_top(folder):
            folder = folder.parent
            if not self._disk.has(folder / "__init__.py"):
                yield folder

    def packages_around_entry(self) -> list[Location]:
        """Under each name by which it could be imported."""
        folder = self._place.parent if self._place else Path()
        inside = (root for root in self.roots if folder.is_relative_to(root))
        found = [each for root in inside for each in Location(root, folder.relative_to(root).parts).lineage()]
        by_file = {self.file(each): each for each in reversed(found) if self.is_package(each)}
        return list(by_file.values())

    def _file(self, location: Location) -> Path | None:
        if location == self.entry:
            return self._place
        outer = Location(location.root, location.parts[:-1])
        if outer.parts and self.file(outer) and not self.is_package(outer):
            return None
        stem = location.root.joinpath(*location.parts)
        return next(
            (each for each in (stem / "__init__.py", Path(f"{stem}.py")) if self._disk.has(each)), None
        )

    def is_package(self, location: Location) -> bool:
        """Whether it is a regular one. `pkg.__init__` is a plain module."""
        file = self.file(location)
        return file is not None and file.name == "__init__.py" and location.parts[-1] != "__init__"

    def find(self, importer: Location, level: int, parts: Dotted) -> list[Location]:
        """Wherever the project has this module or one of its packages. `level` counts leading dots."""
        if level:
            return self._relative(importer, level, parts)
        # A namespace package gives way to a regular one anywhere on the path.
        depth = 1 if parts[0] in stdlib_module_names else len(parts)
        places = (Location(root, parts) for root in self.roots)
        found = [place for place in places if any(map(self.file, place.lineage()[:depth]))]
        for place in found:
            self._disk.note_root(place.root)
        return found

    def find_in_added(self, importer: Location, added: Set[str], parts: Dotted) -> list[Location]:
        """In the folders of the project that these texts, which `importer` gives to `sys.path`, may name."""
        bases = [importer.root.joinpath(*importer.parts[:end]) for end in range(len(importer.parts) + 1)]
        folders = {Path(os.path.normpath(base / each)) for base in (*bases, *self.roots) for each in added}
        places = (
            Location(each, parts) for each in sorted(folders) if any(map(each.is_relative_to, self.roots))
        )
        return [place for place in places if any(map(self.file, place.lineage()))]

    def _relative(self, importer: Location, level: int, parts: Dotted) -> list[Location]:
        root, package = importer.root, importer.parts if self.is_package(importer) else importer.parts[:-1]
        while len(package) < level and root.name:  # It can only be part of a namespace package.
            root, package = root.parent, (root.name, *package)
        if len(package) < level:
            return []
        base = package[: len(package) - level + 1]
        found = Location(root, (*base, *parts))
        if self.file(found):
            self._disk.note_root(root.joinpath(*base))
        return [found]

    def is_surely_on_the_path(self, found: Location) -> bool:
        """The entry's own root is, and so is one from which the import names the entry's own folder."""
        return found.root == self.entry.root or self.entry.root.is_relative_to(found.root / found.parts[0])
