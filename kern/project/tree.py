"""The project's files, and which of them each Python file may load. Paths are relative to its root."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from kern.project.folders import Listing, is_foreign, walk
from kern.project.syntax import parse

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
# With these, code can run a file that no import statement names.
_LOADERS = {"subprocess", "importlib", "runpy", "pkgutil", "pexpect", "__import__", "exec", "system"}
_LOADERS |= {
    "popen",
    "execv",
    "execvp",
    "spawnv",
    "posix_spawn",
    "create_subprocess_exec",
    "create_subprocess_shell",
}
_DOTTED_NAME = re.compile(r"\w+(\.\w+)*(?=:|$)")  # As `mock.patch` takes, or an entry point starts with.


class Tree:
    def __init__(self, root: str, deleted: Iterable[str] = (), python: str | None = None) -> None:
        """Imports of `deleted` files are followed too. `python` is the project's interpreter."""
        self.root, self._deleted, self._python = Path(root), deleted, python
        self.is_own_folder = cache(self._is_own_folder)
        self.syntax = cache(self._syntax)
        self.closure = cache(self._closure)
        self.may_load = cache(self._may_load)
        self._named_in_strings = cache(self._modules_in_strings)
        self._own_name = cache(self._name_if_own)
        self._statements = cache(self._statements_in)
        self._imports = cache(self._imported)
        self._names = cache(self._names_in)
        self._texts = cache(self._texts_in)
        self._path_parts = cache(lambda f: {part for text in self._texts(f) for part in text.split("/")})

    @cached_property
    def _listing(self) -> Listing:
        return walk(self.root)

    @property
    def files(self) -> list[str]:
        return self._listing.files

    @property
    def unreadable(self) -> list[str]:
        """Folders."""
        return list(self._listing.unreadable)

    @cached_property
    def python_files(self) -> list[str]:
        return [each for each in self.files if each.endswith(".py")]

    @cached_property
    def test_files(self) -> list[str]:
        """By pytest's usual names."""
        return list(filter(looks_like_a_test, self.files))

    @cached_property
    def _modules(self) -> dict[str, set[str]]:
        files = {each: each for each in (*self.python_files, *self._deleted) if each.endswith(".py")}
        files |= {
            f"{alias}/{os.path.relpath(file, folder)}": file
            for alias, folder in self._listing.aliases.items()
            for file in files
            if folder == "." or file.startswith(f"{folder}/")
        }
        modules: dict[str, set[str]] = defaultdict(set)
        for path, file in files.items():
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for depth in range(len(parts)):  # Any folder that is no package may be on sys.path.
                if not depth or "/".join([*parts[:depth], "__init__.py"]) not in files:
                    modules[".".join(parts[depth:])].add(file)
        return modules

    def _is_own_folder(self, folder: Path) -> bool:
        return not folder.parts or (not is_foreign(self.root / folder) and self.is_own_folder(folder.parent))

    def may_use(self, file: str) -> bool:
        """Whether it is the project's, or lies outside and may be what the project's code or pytest loads."""
        parts = PurePosixPath(file).parts
        if parts[0] != "..":
            return self.is_own_folder(Path(file).parent)
        inside = [each for each in parts if each != ".."]
        return len(inside) == 1 or (file.endswith(".py") and not any(each.startswith(".") for each in inside))

    def own(self, paths: Iterable[str]) -> set[str]:
        """Those of these absolute paths that are the project's."""
        return {name for name in map(self._own_name, paths) if name}

    def _name_if_own(self, path: str) -> str | None:
        inside = Path(path).relative_to(self.root) if Path(path).is_relative_to(self.root) else None
        return str(inside) if inside and self.is_own_folder(inside.parent) else None

    def _content(self, file: str) -> bytes | None:
        try:
            return path.read_bytes() if (path := self.root / file).is_file() else None
        except OSError:
            return None

    def _syntax(self, file: str) -> ast.Module | None:
        return None if (data := self._content(file)) is None else parse(data, self._python)

    def needs_newer_python(self, file: str) -> bool:
        """Whether only the project's interpreter can parse it."""
        is_sound = file.endswith(".py") and self.syntax(file) is not None
        return is_sound and parse(self._content(file) or b"") is None

    def _is_unparsed(self, file: str) -> bool:
        return file.endswith(".py") and self.syntax(file) is None and os.path.exists(self.root / file)

    def _closure(self, file: str, as_test: bool = False) -> frozenset[str]:
        """The file and all that it may import. A test also has each conftest.py above it."""
        above = ("__init__.py", "conftest.py") if as_test else ("__init__.py",)
        nearby = (str(folder / name) for folder in PurePosixPath(file).parents for name in above)
        found: set[str] = set()
        pending = [file, *(each for each in nearby if each in self._modules[_dotted(each)])]
        while pending:
            if (each := pending.pop()) not in found:
                found.add(each)
                pending += self._imports(each)
        return frozenset(found)

    def _may_load(self, test: str) -> frozenset[str]:
        """What a test file imports, and the modules that strings there name, as in `importorskip("m")`."""
        pending = list(found := self.closure(test, True))
        while pending:
            for module in self._named_in_strings(pending.pop()) - found:
                pending += self.closure(module) - found
                found |= self.closure(module)
        return found

    def _modules_in_strings(self, file: str) -> set[str]:
        return self._modules_along(match[0] for match in map(_DOTTED_NAME.match, self._texts(file)) if match)

    def modules_named(self, dotted: str) -> set[str]:
        return self._modules.get(dotted, set())

    def may_load_anything(self, file: str) -> bool:
        return self._is_unparsed(file) or not _LOADERS.isdisjoint(self._names(file))

    def has_pytest_hooks(self, file: str) -> bool:
        if self._is_unparsed(file):
            return b"pytest_" in (self._content(file) or b"")
        return any(name.startswith("pytest_") for name in self._names(file))

    def mentions(self, file: str, path_parts: set[str], suffixes: tuple[str, ...]) -> bool:
        """Whether a string in it has one of these as a part of a path, or ends in one of the `suffixes`."""
        if self._is_unparsed(file):
            return bool(path_parts)
        return not path_parts.isdisjoint(self._path_parts(file)) or bool(
            suffixes and any(each.endswith(suffixes) for each in self._texts(file))
        )

    def imports(self, file: str) -> list[ast.Import | ast.ImportFrom]:
        return [each for each in self._statements(file) if isinstance(each, ast.Import | ast.ImportFrom)]

    def _nodes(self, file: str) -> Iterable[ast.AST]:
        return ast.walk(tree) if file.endswith(".py") and (tree := self.syntax(file)) else ()

    def _statements_in(self, file: str) -> list[ast.AST]:
        found: list[ast.AST] = [tree] if file.endswith(".py") and (tree := self.syntax(file)) else []
        for node in found:
            found += (each for field in _BLOCKS for each in getattr(node, field, ()))
        return found

    def _texts_in(self, file: str) -> set[str]:
        constants = (each.value for each in self._nodes(file) if isinstance(each, ast.Constant))
        return {each for each in constants if isinstance(each, str)}

    def _names_in(self, file: str) -> set[str]:
        fields = ("id", "attr", "name", "module")
        return {str(getattr(n, field, "")).partition(".")[0] for n in self._nodes(file) for field in fields}

    def _imported(self, file: str) -> set[str]:
        names: list[str] = []
        for node in self._statements(file):
            match node:
                case ast.Import() | ast.ImportFrom():
                    names += [imported_name(file, node, each) for each in node.names]
                case ast.Assign([ast.Name("pytest_plugins")], value):
                    names += [str(each.value) for each in ast.walk(value) if isinstance(each, ast.Constant)]
        return self._modules_along(names)

    def _modules_along(self, names: Iterable[str]) -> set[str]:
        prefixes = {name.rsplit(".", cut)[0] for name in names for cut in range(name.count(".") + 1)}
        return {each for name in prefixes for each in self.modules_named(name)}


def imported_name(file: str, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """In full, and from the root if the import is relative."""
    if isinstance(statement, ast.Import):
        return alias.name
    package = file.split("/")[: -statement.level] if statement.level else []
    return ".".join(filter(None, [*package, statement.module, alias.name]))


def _dotted(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def looks_like_a_test(file: str) -> bool:
    return PurePosixPath(file).match("test_*.py") or file.endswith("_test.py")


def is_among_tests(file: str) -> bool:
    """A test file, or a helper or data that stands with tests."""
    parts = PurePosixPath(file).parts
    return looks_like_a_test(file) or not {"test", "tests", "tests.py", "conftest.py"}.isdisjoint(parts)
