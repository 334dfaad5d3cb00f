"""What a project holds, before anything is run: its configuration, contracts and contracted functions."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from kern.checking.text import encoded
from kern.project.configuration import Configuration, matches
from kern.project.definitions import Definitions
from kern.project.errors import ContractError
from kern.project.git import not_checked_out
from kern.project.sources import (
    DECORATORS_HINT,
    Source,
    has_contract_decorators,
    line_of,
    load,
    may_have_markers,
)
from kern.project.tree import Tree
from kern.python.contracted import AnyFunction, contracted
from kern.python.errors import SourceError
from kern.python.markers import Marker
from kern.python.modules import Module

_OLDER_PYTHON = (
    "; kern runs on an older Python than the project does, so install it under the project's version"
)


class Function(NamedTuple):
    file: str
    name: str
    node: AnyFunction
    module: Module

    def markers(self, kind: str) -> list[Marker]:
        return [each for each in self.module.markers.get(self.node, ()) if each.kind == kind]


class Inventory:
    """Paths are relative to the root."""

    def __init__(self, tree: Tree, configuration: Configuration) -> None:
        self.tree, self.configuration = tree, configuration
        self.definitions = Definitions(tree)
        self.module = cache(self._module)
        self.functions = cache(self._functions)
        self.may_have_contracts = cache(self._may_have_contracts)
        self.contracts = [f for f in tree.files if not self.excludes(f) and self.may_have_contracts(f)]

    def excludes(self, path: str) -> bool:
        return any(matches(each, path) for each in self.configuration.exclude)

    def reads_folder(self, folder: str) -> bool:
        return self.tree.is_own_folder(Path(folder)) and not self.excludes(f"{folder}/")

    def warnings(self) -> list[str]:
        """Of what may stand for contracts or tests, and is not there to be read."""
        root = self.tree.root
        links = (f for f in self.tree.files if not self.excludes(f) and not os.path.exists(root / f))
        submodules = filter(self.reads_folder, not_checked_out(str(root)))
        unread = () if self.configuration.decorators else (f for f in self.tree.files if f.endswith(".py"))
        decorated = (f for f in unread if not self.excludes(f) and has_contract_decorators(root / f))
        return [
            *(f"{each} {DECORATORS_HINT}" for each in islice(decorated, 1)),
            *(f"{each}: this link leads nowhere, so nothing was read there" for each in links),
            *(f"{each}: this submodule is not checked out, so nothing was read there" for each in submodules),
        ]

    def _may_have_contracts(self, file: str) -> bool:
        is_marked = file.endswith(".py") and may_have_markers(
            self.tree.root / file, self.configuration.decorators
        )
        return is_marked or (file.lower().endswith(".smt2") and not (self.tree.root / file).is_fifo())

    def source(self, file: str) -> Source:
        return load(self.tree.root / file)

    @contextmanager
    def _locating(self, file: str) -> Iterator[None]:
        try:
            yield
        except SourceError as problem:
            text = line_of(self.source(file), problem.line)
            advice = _OLDER_PYTHON if self.tree.needs_newer_python(file) else ""
            raise ContractError(f"{problem}{advice}", file, problem.line, problem.column, text) from None

    def _module(self, file: str) -> Module:
        with self._locating(file):
            return Module(
                encoded(self.source(file).text),
                self.tree.root / file,
                decorators=self.configuration.decorators,
            )

    def _functions(self, file: str) -> dict[str, Function]:
        """By claim. Raises `ContractError`."""
        found: dict[str, Function] = {}
        taken: Counter[str] = Counter()
        with self._locating(file):
            is_marked = file.endswith(".py") and self.may_have_contracts(file)
            for name, node in contracted(self.module(file)) if is_marked else ():
                taken[name] += 1
                claim = f"{file}::{name}#{taken[name]}" if taken[name] > 1 else f"{file}::{name}"
                found[claim] = Function(file, name, node, self.module(file))
        return found
