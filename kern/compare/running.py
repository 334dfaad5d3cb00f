"""Having the project's interpreter run both versions of each function, confined."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple, cast

from kern.compare.reach import Reach
from kern.compare.results import Pair, Place
from kern.compare.units import Function
from kern.project.sources import may_have_markers
from kern.project.tree import Tree
from kern.python.conditions import conjuncts
from kern.python.contracted import Contracted
from kern.python.decorators import first_line
from kern.python.errors import SourceError
from kern.python.files import Disk
from kern.python.locations import root_of
from kern.python.modules import Module
from kern.testing.describing import described_function, duties_of_callers
from kern.testing.protocol.contracts import Described
from kern.testing.protocol.differences import (
    Compare,
    Contrasted,
    Revision,
    Sample,
    Subject,
    TakeSamples,
    Version,
)
from kern.testing.runner.comparing import contrasted, samples_from_tests
from kern.testing.runner.launch import Setup

_MOST_LITERALS, _LONGEST_SECONDS = 100, 15.0
_GENERATED = ast.parse("def __init__(self): pass").body[0]


class Effort(NamedTuple):
    calls: int
    differences: int


class Runner:
    def __init__(self, old: Tree, new: Tree, reach: Reach, setup: Setup, decorators: bool) -> None:
        self._old, self._new, self._reach, self._setup = old, new, reach, setup
        self._decorators = decorators
        self._module = cache(self._old_module)
        self._homes = cache(_home)

    def untyped(self, pair: Pair) -> list[str]:
        """Its parameters that have no annotation."""
        node = _function_at(self._old, pair.old)
        listed = [each for each in ast.walk(node.args) if isinstance(each, ast.arg)] if node else []
        return [each.arg for each in listed if not each.annotation and each.arg not in ("self", "cls")]

    def samples(self, pairs: Sequence[Pair], seconds: float) -> dict[str, list[Sample]]:
        """The calls that the tests make, by the old version's parameters.

        Only those files are run that name one of these functions, or one that reaches the same edits.
        """
        edits = {edit for each in pairs for edit in each.edits}
        near = (each.new for each in self._reach.pairs if not edits.isdisjoint(each.edits))
        words = {word for each in near for word in each.name.split(".") if not word.endswith("__")}
        ignored = [
            file for file in self._new.test_files if words.isdisjoint(_words_in(self._new.root / file))
        ]
        nodes = {each.name: node for each in pairs if (node := _function_at(self._new, each.new))}
        if not nodes or len(ignored) == len(self._new.test_files):
            return {}
        functions = {
            each.name: (_path(self._new, each.new.path), first_line(node), node.name)
            for each in pairs
            if (node := nodes.get(each.name))
        }
        orders = TakeSamples(functions, [_path(self._new, each) for each in ignored], seconds)
        found = samples_from_tests(self._setup, orders)
        return {each.name: self._as_before(each, found[each.name]) for each in pairs if found.get(each.name)}

    def _as_before(self, pair: Pair, samples: list[Sample]) -> list[Sample]:
        old, new = _parameters(self._old, pair.old), _parameters(self._new, pair.new)
        former = {
            now: then for then, now in zip(old, new, strict=False) if now not in old and then not in new
        }

        def renamed(by_name: dict[str, str]) -> dict[str, str]:
            return {former.get(name, name): text for name, text in by_name.items()}

        return [Sample(renamed(each.values), each.imports, renamed(each.types)) for each in samples]

    def contrast(
        self, pairs: Sequence[Pair], efforts: Sequence[Effort], samples: Mapping[str, list[Sample]]
    ) -> dict[str, Contrasted]:
        """One process takes all the functions that are imported from one folder."""
        found: dict[str, Contrasted] = {}
        groups = defaultdict(list)
        for pair, effort in zip(pairs, efforts, strict=True):
            try:
                subject = self._subject(pair, effort, samples.get(pair.name, []))
            except SourceError as problem:
                found[pair.name] = Contrasted(cause=f"its old contract could not be read: {problem}")
                continue
            groups[self._homes(self._old, pair.old.path)[0], self._homes(self._new, pair.new.path)[0]].append(
                (pair, subject)
            )
        for group in groups.values():
            findings = contrasted(self._setup, self._orders(group))
            found |= {pair.name: finding for (pair, _), finding in zip(group, findings, strict=True)}
        return found

    def _orders(self, group: Sequence[tuple[Pair, Subject]]) -> Compare:
        used = {file for pair, _ in group for file in self._reach.uses[pair.name].files}
        used |= {edit.path for pair, _ in group for edit in pair.edits}
        former = {self._reach.edits[edit].old_path for pair, _ in group for edit in pair.edits}
        old_files = sorted({*used, *former, *(pair.old.path for pair, _ in group)})

        def revision(tree: Tree, modules: dict[str, str], files: Sequence[str]) -> Revision:
            roots = dict.fromkeys(self._homes(tree, each)[0] for each in (*modules.values(), *files))
            paths = {name: _path(tree, file) for name, file in modules.items()}
            return Revision(_path(tree, ""), list(roots), paths, [_path(tree, each) for each in files])

        callees = []
        for file in old_files:
            with suppress(SourceError, OSError):
                if (module := self._module(file)).markers:
                    callees += list(duties_of_callers(_path(self._old, file), module))
        owners = ((pair.old.name.split("."), pair.new.name.split(".")) for pair in self._reach.pairs)
        return Compare(
            revision(self._old, {each.old.module: pair.old.path for pair, each in group}, old_files),
            revision(self._new, {each.new.module: pair.new.path for pair, each in group}, sorted(used)),
            [each for _, each in group],
            callees,
            {old[0]: new[0] for old, new in owners if old[1:] and old[0] != new[0]},
        )

    def _subject(self, pair: Pair, effort: Effort, samples: list[Sample]) -> Subject:
        """Raises `SourceError`."""
        old_lines, new_lines = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        hunks = [self._reach.edits[each] for each in pair.edits]
        for edit, hunk in zip(pair.edits, hunks, strict=True):
            old_lines[_path(self._old, hunk.old_path)] += hunk.old_lines
            new_lines[_path(self._new, edit.path)] += hunk.new_lines
        literals = dict.fromkeys(each for hunk in hunks for each in hunk.literals if _is_short(each))
        old_name, new_name = (
            self._homes(self._old, pair.old.path)[1],
            self._homes(self._new, pair.new.path)[1],
        )
        is_one_module = self._reach.former.get(pair.new.path) == pair.old.path
        if is_one_module and old_name.rpartition(".")[0] == new_name.rpartition(".")[0]:
            old_name = new_name  # Or code that reads `__name__` would differ.
        variables = self._reach.uses[pair.name].variables
        return Subject(
            pair.name,
            Version(old_name, pair.old.name, dict(old_lines)),
            Version(new_name, pair.new.name, dict(new_lines)),
            self._described(pair),
            sorted((self._homes(self._new, file)[1], name) for file, name in variables if "." not in name),
            list(literals)[:_MOST_LITERALS],
            samples,
            *effort,
            min(self._setup.timeout / 2, _LONGEST_SECONDS),
            _parameters(self._old, pair.old) != _parameters(self._new, pair.new),
        )

    def _described(self, pair: Pair) -> Described:
        module = self._module(pair.old.path)
        node = _function_in(module.tree, pair.old)
        name = pair.old.name.removesuffix(".setter").removesuffix(".deleter")
        function = Contracted(name, node or cast(Function, _GENERATED))
        described = described_function(pair.name, _path(self._old, pair.old.path), module, function)
        return described | {
            "first_line": first_line(node) if node else 0,
            "class": name.split(".")[-2] if "." in name else "",
            # One by one, so that the search learns which arguments are in the way.
            "requires": [
                whole | {"condition": ast.unparse(each), "text": ast.unparse(each)}
                for whole in described["requires"]
                for each in conjuncts([ast.parse(whole["condition"], mode="eval").body])
                if ast.unparse(each) != "True"
            ],
            "ensures": [],
            "raises": [],
            "assumes_invariants": True,
        }

    def _old_module(self, file: str) -> Module:
        """A file with no markers needs only its syntax, which may be newer than kern's own Python."""
        path = Path(_path(self._old, file))
        if path.is_file() and may_have_markers(path, self._decorators):
            return Module(path.read_bytes(), path, decorators=self._decorators)
        return cast(Module, SimpleNamespace(tree=self._old.syntax(file), markers={}))


def _path(tree: Tree, file: str) -> str:
    return os.path.normpath(os.path.join(os.path.realpath(tree.root), file))


def _home(tree: Tree, file: str) -> tuple[str, str]:
    """The folder from which it is imported, and its name."""
    path = Path(_path(tree, file))
    root = root_of(path, Disk())
    return str(root), ".".join(path.with_suffix("").relative_to(root).parts).removesuffix(".__init__")


def _function_in(syntax: ast.AST | None, place: Place) -> Function | None:
    """None for a constructor that is generated."""
    pending = [syntax] if syntax else []
    for node in pending:
        if isinstance(node, Function) and node.lineno == place.line:
            return node
        inner = (
            each for each in ast.iter_child_nodes(node) if isinstance(each, ast.stmt | ast.ExceptHandler)
        )
        pending += (each for each in inner if each.lineno <= place.line <= (each.end_lineno or 0))
    return None


def _function_at(tree: Tree, place: Place) -> Function | None:
    return _function_in(tree.syntax(place.path), place)


def _parameters(tree: Tree, place: Place) -> list[str]:
    """Each that may be passed by name."""
    node = _function_at(tree, place)
    is_operator = place.name.endswith("__") and not place.name.endswith(("__init__", "__new__", "__call__"))
    return [each.arg for each in (*node.args.args, *node.args.kwonlyargs)] if node and not is_operator else []


def _words_in(path: Path) -> list[str]:
    with suppress(OSError):
        return re.findall(r"\w+", path.read_text("utf-8", errors="replace")) if path.is_file() else []
    return []


def _is_short(literal: float | str) -> bool:
    return len(literal) < 100 if isinstance(literal, str) else abs(literal) < 1e100
