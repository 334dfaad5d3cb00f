"""Which files are the code under test, which are the tests' own, and which are libraries."""

from __future__ import annotations

import gc
import os
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

CODE, TEST, LIBRARY, KERN = "code", "test", "library", "kern"

_AGENT = Path(__file__).resolve().parent
KERNS_OWN = (
    _AGENT,
    _AGENT.with_name("evaluator"),
    _AGENT.with_name("generator"),
    _AGENT.with_name("protocol"),
    _AGENT.parents[1] / "codec.py",
    _AGENT.parents[1] / "python" / "__init__.py",
    _AGENT.parents[1] / "python" / "conditions.py",
    _AGENT.parents[1] / "python" / "rulings.py",
    _AGENT.parents[1] / "workers" / "confinement",
)
_STANDARD_LIBRARY = Path(os.__file__).resolve().parent
_INSTALLED = {"site-packages", "dist-packages"}
_TEST_FOLDER = re.compile(r"(\w+_)?tests|test|tests_\w+|unittests?")
_IMPORTS_TEST_TOOLS = re.compile(rb"^(import|from) +(pytest|unittest|hypothesis|mock)\b", re.MULTILINE)
_ASSERTS = re.compile(rb"^[ \t]+(assert\b|raise AssertionError)", re.MULTILINE)
_HELPER_NAME = re.compile(r"(\w+_)?(helpers?|fixtures|factories|fakes|stubs|support|testing|test_?utils?)")
_MAYBE_HELPER_NAME = re.compile(r"(\w+_)?(utils?|common|checks?|assert\w*|matchers|expect\w*|verify)")


class Roles:
    def __init__(self, root: Path, sources: Sequence[str], test_patterns: Sequence[str]) -> None:
        self.root = root.resolve()
        self._sources = [Path(each).resolve() for each in sources]
        self._test_patterns = [*test_patterns, "conftest.py"]
        self._known: dict[object, str] = {}
        self._library_folders: dict[str, bool] = {}

    def of_frame(self, frame: FrameType) -> str:
        if self._known.get(frame.f_globals.get("__file__")) == LIBRARY:
            return LIBRARY  # Most frames, without `f_code`: reading that runs every audit hook.
        return self.of_code(frame.f_code, frame.f_globals)

    def of_code(self, code: CodeType, namespace: dict[str, Any]) -> str:
        """By its module, since generated code has no file, or borrows the name of another."""
        if code.co_filename.startswith("<doctest"):
            return TEST
        return self.of_file(namespace.get("__file__"))

    def of_file(self, file: object) -> str:
        if not isinstance(file, str):
            return LIBRARY
        if (role := self._known.get(file)) is None:
            self._known[file] = LIBRARY  # Deciding runs Python code, which may be traced.
            role = self._known[file] = LIBRARY if file.startswith("<") else self._decide(file)
        return role

    def original(self, file: str) -> Path:
        """The project's own file, if `file` is an installed copy of one."""
        return self._original(Path(file).resolve())

    def _original(self, path: Path) -> Path:
        for folder in path.parents:
            if folder.name in _INSTALLED:
                inside = path.relative_to(folder)
                homes = (home / inside for home in (self.root / "src", self.root))
                return next((each for each in homes if each.is_file()), path)
        return path

    def modules(self, role: str) -> Iterator[ModuleType]:
        for module in list(sys.modules.values()):
            # Not by attribute, which would wake a lazy module.
            namespace = object.__getattribute__(module, "__dict__") if isinstance(module, ModuleType) else {}
            if self.of_file(namespace.get("__file__")) == role:
                yield module

    def functions(self) -> list[FunctionType]:
        """Every loaded function of the code under test."""
        gc.unfreeze()
        functions = [each for each in gc.get_objects() if type(each) is FunctionType]
        ours = (each for each in functions if self.of_file(each.__globals__.get("__file__")) == CODE)
        return [each for each in ours if self.of_code(each.__code__, each.__globals__) == CODE]

    def source_files(self) -> list[str]:
        """The code that was loaded, and the rest of the packages that it belongs to."""
        loaded = {self.original(str(module.__file__)) for module in self.modules(CODE)}
        homes = self._sources or [*map(_outermost_package, loaded), self.root / "src"]
        found = {file for home in set(homes) for file in ([home] if home.is_file() else home.rglob("*.py"))}
        ours = (file for file in found if self._sources or file.is_relative_to(self.root))
        return sorted(str(file) for file in ours if file.suffix == ".py" and self.of_file(str(file)) == CODE)

    @cached_property
    def finds_code(self) -> bool:
        nearby = (file for pattern in ("*.py", "*/*.py", "src/*/*.py") for file in self.root.glob(pattern))
        return any(self.modules(CODE)) or any(self.of_file(str(file)) == CODE for file in nearby)

    def _holds_only_libraries(self, folder: str) -> bool:
        """Deciding for each of the hundreds of files that pytest loads would cost more than a small suite."""
        if folder not in self._library_folders:
            real = Path(folder).resolve()
            home = next((each for each in real.parents if each.name in _INSTALLED), None)
            twins = [each / real.relative_to(home) for each in (self.root / "src", self.root)] if home else []
            is_standard = real.is_relative_to(_STANDARD_LIBRARY) and _INSTALLED.isdisjoint(real.parts)
            ours = (*KERNS_OWN, *self._sources)
            is_near = any(real.is_relative_to(each) or each.parent == real for each in ours)
            self._library_folders[folder] = (is_standard or bool(home)) and not (
                is_near or any(map(Path.is_dir, twins))
            )
        return self._library_folders[folder]

    def _decide(self, file: str) -> str:
        if self._holds_only_libraries(os.path.dirname(file)) and not os.path.islink(file):
            return LIBRARY
        real = Path(file).resolve()
        if any(map(real.is_relative_to, KERNS_OWN)):
            return KERN
        path = self._original(real)
        is_named = any(path.is_relative_to(source) for source in self._sources)
        if not is_named and (_INSTALLED & set(path.parts) or path.is_relative_to(_STANDARD_LIBRARY)):
            return LIBRARY
        if path in self._sources:
            return CODE
        if any(path.match(each) for each in self._test_patterns):
            return TEST
        shared = Path(os.path.commonpath([path, self.root]))
        folders = path.parent.relative_to(shared).parts
        if any(map(_TEST_FOLDER.fullmatch, folders)) or path.name in ("tests.py", "test.py"):
            return TEST
        # A folder such as `ab_test` may be either.
        homes = (each for each in list(path.parents)[: len(folders)] if each.name.endswith("_test"))
        if any(any(home.rglob(each)) for home in homes for each in self._test_patterns):
            return TEST
        if self._sources:
            return CODE if is_named else TEST
        return TEST if folders[:1] == ("testing",) or self._is_helper(path) else CODE

    def _is_helper(self, path: Path) -> bool:
        """A module that lies beside the tests, serves them, and has no tests of its own."""
        if path.suffix != ".py" or not path.is_file() or path.with_name(f"test_{path.name}").exists():
            return False
        is_loose = path.parent == self.root and not (self.root / "__init__.py").exists()
        if not (is_loose or any(path.parent.glob("test_*.py"))) or any(
            self.root.glob(f"test*/test_{path.name}")
        ):
            return False
        text = path.read_bytes()
        if _IMPORTS_TEST_TOOLS.search(text) or _HELPER_NAME.fullmatch(path.stem):
            return True
        return bool(_MAYBE_HELPER_NAME.fullmatch(path.stem) and _ASSERTS.search(text))


def _outermost_package(file: Path) -> Path:
    while (file.parent / "__init__.py").is_file():
        file = file.parent
    return file
