"""The whole import closure of one file, read before any of its functions and never changed after.

It holds every module that any import statement could load, wherever that stands, so no answer depends on
what was asked before.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from sys import stdlib_module_names
from typing import NamedTuple

from kern.python.files import Disk
from kern.python.locations import Dotted, Finder, Location
from kern.python.patches import Patches
from kern.python.summaries import Import, Summary, summarize

MOST_MODULES = 20_000  # Links can give one folder endless names.


class _Edge(NamedTuple):
    statement: Import
    target: Location
    is_named: bool  # As against a package that is only passed through.


class Index:
    def __init__(self, data: bytes, path: Path | None, disk: Disk) -> None:
        self._finder = finder = Finder(path, disk)
        self._disk = disk
        self.entry = finder.entry
        self.sources: dict[Location, bytes] = {}  # Empty for a namespace package.
        self.files: dict[Location, Path] = {}  # With links resolved.
        self.unread: str | None = None  # Code of the closure that could do anything.
        self.missing: str | None = None  # A module that may be the project's, and was not sealed.
        self._summaries: dict[Location, Summary] = {}
        self._edges: dict[Location, list[_Edge]] = defaultdict(list)
        self._submodules: set[Location] = set()  # Imported or not.
        pending = [*finder.packages_around_entry(), self.entry]
        while pending and not self.unread:
            if (location := pending.pop()) not in self.sources:
                self._read(location, data if location == self.entry else None)
                pending += [edge.target for edge in self._edges[location]]
        self._names_of: dict[Path, list[Location]] = defaultdict(list)
        for location, file in self.files.items():
            self._names_of[file].append(location)
        self._replaced = {name for each in self._summaries.values() for name in each.replaced}
        self._moved_paths = {name for each in self._summaries.values() for name in each.moved_paths}
        self._imported = self._reached(self.entry.lineage(), lambda _, edge: edge.statement.is_sure)
        self.patches = Patches(self._summaries, self._targets, self.twins)
        self.loaded_by = cache(self._loaded_by)

    def _read(self, location: Location, data: bytes | None) -> None:
        if file := self._finder.file(location):
            self.files[location] = self._disk.resolve(file)
        try:
            data = (self._disk.read(file) if file else b"") if data is None else data
            summary = summarize(data) if len(self.sources) < MOST_MODULES else "there are too many modules"
        except OSError as problem:
            data, summary = b"", problem.strerror or str(problem)
        self.sources[location] = data
        if isinstance(summary, str):
            self.unread = f"{file.name if file else location.parts[-1]}, which cannot be read: {summary}"
            return
        self._summaries[location] = summary
        for statement in summary.imports:
            self._edges[location] += self._loaded(location, statement)
        if self._finder.is_package(location):
            spelt = sorted({*summary.names, *summary.definitions, *summary.aliases})
            self._submodules.update(filter(self._finder.file, map(location.child, spelt)))

    def _loaded(self, importer: Location, statement: Import) -> Iterator[_Edge]:
        parts = (*statement.module, *filter(None, [statement.name]))
        # A call can import `0001-first`, though no statement can.
        if not all(f"_{each}".replace("-", "").isidentifier() for each in parts):
            return
        found = self._finder.find(importer, statement.level, parts)
        if not found and not statement.level:
            found = self._finder.find_in_added(importer, self._summaries[importer].added_folders, parts)
        for lineage in (each.lineage() for each in found):
            named = lineage[-2:] if statement.name else lineage[:]
            while lineage and not self._finder.file(lineage[-1]):
                lineage.pop()
            yield from (_Edge(statement, each, each in named) for each in lineage)
        if self._disk.is_partial and self._is_missing(statement, found):
            name = "." * statement.level + ".".join(statement.module or parts)
            self.missing = f"`{name}` (not in the bundle)"
            if self._finder.is_package(self.entry):  # Any submodule that it imports rebinds a name there.
                self.unread = self.missing

    def _is_missing(self, statement: Import, found: list[Location]) -> bool:
        """Whether it may load a file of the project that is not among the sealed ones."""
        if not found:
            return bool(statement.level) or statement.module[0] not in stdlib_module_names
        file, source = self._finder.file, Location(found[0].root, found[0].parts[:-1])
        if file(found[0]) or statement.name is None or not (owner := file(source)):
            return not file(found[0])
        summary = summarize(self._disk.read(owner))
        is_bound = isinstance(summary, str) or statement.name in {*summary.definitions, *summary.variables}
        is_taken_on = not isinstance(summary, str) and any(
            alias.module for alias in summary.aliases.get(statement.name, ())
        )
        return self._finder.is_package(source) and not is_bound and not is_taken_on

    def _targets(self, importer: Location, level: int, module: Dotted) -> list[Location | str]:
        """Whatever the module of an import could be."""
        places = (Location(root, module) for root in self._finder.roots)
        found = self._finder.find(importer, level, module) if level else places
        inside: list[Location | str] = [each for each in found if each in self.sources]
        is_outside = not level and (not inside or module[0] in stdlib_module_names)
        return [*inside, ".".join(module)] if is_outside else inside

    def _reached(
        self, first: Iterable[Location], follows: Callable[[Location, _Edge], bool]
    ) -> set[Location]:
        reached, pending = set[Location](), list(first)
        while pending:
            if (location := pending.pop()) not in reached:
                reached.add(location)
                pending += [each.target for each in self._edges.get(location, ()) if follows(location, each)]
        return reached

    def _loaded_by(self, module: Location, place: tuple[int, int]) -> set[Location]:
        """The modules that may run while `module` has come no further than the statement at `place`.

        It is among them itself if one of the others could use it then.
        """
        started = set(module.lineage())

        def follows(importer: Location, edge: _Edge) -> bool:
            return importer not in started and (edge.is_named or edge.target not in importer.lineage())

        edges = self._edges.get(module, ())
        first = (
            each.target for each in edges if each.statement.place <= place and each.target not in started
        )
        return self._reached(first, follows)

    def locate(self, importer: Location, level: int, module: Dotted, inside: Dotted) -> Location | str | None:
        """The module of an import that goes on to `inside` it. None if it is not the project's.

        A string tells why it is not sure.
        """
        found = self._finder.find(importer, level, (*module, *inside))
        if not found:
            return "whose definition was not found" if level else None
        root, parts = found[0].root, found[0].parts[: len(found[0].parts) - len(inside)]
        is_own = bool(level) or (len(self.entry.parts) > 1 and parts[0] == self.entry.parts[0])
        if moved := min(self._moved_paths - ({"sys.path"} if is_own else set()), default=None):
            return f"whose import depends on what is done to {moved}"
        if level and importer == self.entry and self._finder.is_entry_a_link:
            return "whose import depends on whether the link to this file is followed"
        if not level and module[0] in stdlib_module_names:
            return f"which both the project and the standard library have a `{module[0]}` for"
        if len(found) > 1 or not (level or self._finder.is_surely_on_the_path(found[0])):
            return "whose import depends on which folders are on sys.path"
        if Location(root, parts) not in self.sources:
            return "whose definition was not found"
        return Location(root, parts)

    def has_file(self, module: Location) -> bool:
        """Whether or not anything imports it."""
        return module in self.sources or self._finder.file(module) is not None

    def is_replaced(self, module: Location) -> bool:
        """Whether code that uses `sys.modules` spells its name."""
        return any(".".join(module.parts[start:]) in self._replaced for start in range(len(module.parts)))

    def twins(self, module: Location) -> list[Location]:
        """Each name under which its file is imported. Python runs the file once for each."""
        return self._names_of[self.files[module]] if module in self.files else [module]

    def has_submodule(self, package: Location, name: str) -> bool:
        """Importing it binds `name` in the package, whoever does so."""
        return package.child(name) in self._submodules or package.child(name) in self.sources

    def is_surely_imported(self, module: Location) -> bool:
        return module in self._imported

    def imports_by(self, package: Location, name: str, place: tuple[int, int]) -> bool:
        """Whether `package` is sure to have imported this submodule when the statement at `place` binds."""
        edges = self._edges[package]
        return any(
            e.target == package.child(name) and e.statement.is_sure and e.statement.place <= place
            for e in edges
        )
