"""Which functions a change reaches, and by which edits. Nothing is run, and it errs towards more."""

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from kern.compare.importers import Importers
from kern.compare.renames import renames
from kern.compare.results import Edit, Pair, Place
from kern.compare.units import (
    Function,
    Unit,
    changed_lines,
    has_generated_constructor,
    literals_on,
    statements_of,
    units_in,
)
from kern.project.definitions import Definition, Definitions
from kern.project.tree import Tree, is_among_tests

_Key = tuple[str, str]  # A file and a name.
_CONSTRUCTORS = ("__init__", "__post_init__", "__new__")


class Hunk(NamedTuple):
    """What an edit touched."""

    old_path: str
    old_lines: list[int]
    new_lines: list[int]
    literals: list[int | float | str]  # On those lines.


class Uses(NamedTuple):
    """What a function may use, in either version."""

    files: set[str]
    variables: set[tuple[str, str]]  # Globals and classes, each as its file and name.


@dataclass(frozen=True)
class Reach:
    pairs: list[Pair] = field(default_factory=list)  # Nearest first.
    added: list[Place] = field(default_factory=list)
    removed: list[Place] = field(default_factory=list)
    edits: dict[Edit, Hunk] = field(default_factory=dict)
    uses: dict[str, Uses] = field(default_factory=dict)  # By the name of a pair.
    unparsed: list[str] = field(default_factory=list)  # Changed files that are no Python in some version.
    former: Mapping[str, str] = field(default_factory=dict)


def reached(
    old: Tree,
    new: Tree,
    changed: Collection[str],
    wanted: Callable[[str], bool] = lambda _: True,
    former: Mapping[str, str] | None = None,
) -> Reach:
    """Only functions of `wanted` files are listed. `former` has old paths, and may name files of tests."""
    former = former or {}

    def is_code(file: str) -> bool:
        return file.endswith(".py") and (file in former or not is_among_tests(file))

    change = _Change(_Revision(old), _Revision(new), sorted(filter(is_code, changed)), former)
    importers = Importers(new, change.files, filter(is_code, new.python_files) if change.edits else ())
    pairs = [pair for pair in change.pairs(importers) if wanted(pair.new.path)]
    added = [_place(file, unit) for (file, _), unit in change.come.items() if wanted(file)]
    removed = [_place(file, unit) for (file, _), unit in change.gone.items() if wanted(file)]
    return Reach(
        pairs, added, removed, change.edits, change.uses, list(filter(wanted, change.unparsed)), former
    )


class _Revision:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.units = cache(lambda file: units_in(tree, file))
        self._words = cache(words_outside_annotations)
        self._definitions = Definitions(tree, statements=statements_of)
        self._edits: dict[ast.AST, list[Edit]] = defaultdict(list)  # By a node that has them in it.
        self._implicit: dict[ast.AST, list[Edit]] = defaultdict(list)  # By class: fields, special methods.

    def is_unparsed(self, file: str) -> bool:
        return self.tree.syntax(file) is None and (self.tree.root / file).is_file()

    def note(self, unit: Unit, edit: Edit) -> None:
        is_method = unit.kind == "function" and not unit.word.endswith("__")
        for node in (*unit.nodes, *unit.around):
            if node in unit.nodes or not isinstance(node, ast.ClassDef) or node.name != unit.owner:
                self._edits[node].append(edit)
            elif not is_method:
                self._implicit[node].append(edit)

    def reached(self, file: str, unit: Unit) -> tuple[list[Edit], list[Definition]]:
        """A class that is named in an annotation, or is a method's own, is not built by that."""
        is_whole = unit.kind in ("class", "import")
        code: list[ast.AST] = [_named(unit.name)] if is_whole else [*unit.nodes]
        types = [_named(unit.owner)] if unit.owner else []
        found = self._definitions.reached(file, code, types)
        classes = [each for each in self._definitions.reached(file, types) if _is_class(each)]
        bodies = [*code, *(each.node for each in found if not _is_class(each))]
        edits = [edit for each in (*found, *classes) for edit in self._edits.get(each.node, ())]
        words = set[str]().union(*map(self._words, bodies))
        words |= {unit.owner} if not words.isdisjoint(("cls", "type", "__class__", "replace")) else set()
        for each in dict.fromkeys((*found, *classes)):
            for edit in self._implicit.get(each.node, ()):
                word = edit.name.rpartition(".")[2]
                is_operator = word.endswith("__") and word not in _CONSTRUCTORS
                is_built = each.name in words or (unit.word in _CONSTRUCTORS and edit.kind == "constant")
                if is_built or word in words or (is_operator and (each in found or "self" in words)):
                    edits.append(edit)
        return edits, [*found, *classes]


class _Change:
    def __init__(self, old: _Revision, new: _Revision, files: list[str], former: Mapping[str, str]) -> None:
        self._old, self._new, self._former = old, new, former
        self.unparsed = [f for f in files if new.is_unparsed(f) or old.is_unparsed(former.get(f, f))]
        self.files = [each for each in files if each not in self.unparsed]
        self.edits: dict[Edit, Hunk] = {}
        self.uses: dict[str, Uses] = {}
        self._own: dict[_Key, Edit] = {}
        before = {(f, name): unit for f in self.files for name, unit in old.units(former.get(f, f)).items()}
        after = {(f, name): unit for f in self.files for name, unit in new.units(f).items()}
        gone, come = _only_in(before, after), _only_in(after, before)
        self._renamed = renames(gone, come)
        self.come = {key: unit for key, unit in come.items() if key not in self._renamed}
        self.gone = {key: unit for key, unit in gone.items() if key not in self._renamed.values()}
        for key in {**after, **before}:
            old_key = self._renamed.get(key, key)
            then, now = before.get(old_key), after.get(key)
            if not (then and now and then.text == now.text and old_key == key):
                self._note(key, old_key[0], then, now)

    def _note(self, key: _Key, old_file: str, old: Unit | None, new: Unit | None) -> None:
        old_lines, new_lines, first = changed_lines(old, new)
        self._own[key] = edit = Edit(next(each.kind for each in (new, old) if each), *key, first)
        hunk = self.edits[edit] = Hunk(self._former.get(old_file, old_file), old_lines, new_lines, [])
        for revision, unit, lines in ((self._old, old, old_lines), (self._new, new, new_lines)):
            if unit:
                revision.note(unit, edit)
                hunk.literals.extend(literals_on(unit, lines))

    def pairs(self, importers: Importers) -> Iterator[Pair]:
        """Works outwards from the edits: only a unit that spells the name of one that is reached can be."""
        seen: set[_Key] = set()
        known: set[str] = set()
        pending, distance = list(self._own), 0
        words = {edit.name.rpartition(".")[2] for edit in self.edits}
        while pending:
            seen.update(pending)
            for file, name in pending:
                unit = self._new.units(file).get(name)
                if unit and (edits := self._reaching(file, unit)):
                    is_implicit = unit.owner and (unit.kind != "function" or unit.word.endswith("__"))
                    words |= {unit.word, *([unit.owner.rpartition(".")[2]] if is_implicit else ())}
                    yield from self._pair(file, unit, edits, distance)
            words -= known
            known |= words
            pending, distance = [], distance + 1
            for file in importers.naming(words):
                pending += (
                    (file, name)
                    for name, unit in self._new.units(file).items()
                    if (file, name) not in seen and self._may_use(unit, words)
                )
            words = set()

    @staticmethod
    def _may_use(unit: Unit, words: set[str]) -> bool:
        owner = unit.name if unit.kind == "class" else unit.owner
        return owner.rpartition(".")[2] in words or not unit.words.isdisjoint(words)

    def _before(self, file: str, unit: Unit) -> tuple[str, Unit | None]:
        old_file, name = self._renamed.get((file, unit.name), (file, unit.name))
        old_file = self._former.get(old_file, old_file)
        return old_file, self._old.units(old_file).get(name)

    def _reaching(self, file: str, unit: Unit) -> list[Edit]:
        """Its own, then those that it names, then the rest."""
        edits, used = self._new.reached(file, unit)
        old_file, old = self._before(file, unit)
        earlier, _ = self._old.reached(old_file, old) if old else ([], [])
        variables = {(each.file, each.name) for each in used if not isinstance(each.node, ast.alias)}
        name = f"{file}::{unit.name}" + (".__init__" if unit.kind == "class" else "")
        self.uses.setdefault(name, Uses({file}, set())).files.update(each.file for each in used)
        self.uses[name].variables.update(variables)
        found = dict.fromkeys([*filter(None, [self._own.get((file, unit.name))]), *edits, *earlier])
        return sorted(
            found,
            key=lambda edit: (
                (edit.path, edit.name) != (file, unit.name),
                edit.name.rpartition(".")[2] not in unit.words,
                edit.kind == "import",
            ),
        )

    def _pair(self, file: str, unit: Unit, edits: list[Edit], distance: int) -> Iterator[Pair]:
        old_file, old = self._before(file, unit)
        if not old or old.kind != unit.kind:
            return
        if unit.kind == "function":
            yield Pair(
                _place(old_file, old),
                _place(file, unit),
                tuple(edits),
                distance,
                (file, unit.name) in self._renamed,
            )
        elif unit.kind == "class" and has_generated_constructor(unit):
            fields = [
                each for each in edits if each.kind == "constant" and each.name.startswith(f"{unit.name}.")
            ]
            if fields and f"{unit.name}.__init__" not in self._new.units(file):
                before, after = (_place(*each, ".__init__") for each in ((old_file, old), (file, unit)))
                yield Pair(before, after, tuple(dict.fromkeys([*fields, *edits])), 1)


def _only_in(one: Mapping[_Key, Unit], other: Mapping[_Key, Unit]) -> dict[_Key, Unit]:
    """The functions. What is left in the other may be an import or an alias."""
    return {
        key: unit
        for key, unit in one.items()
        if unit.kind == "function" and not (key in other and other[key].kind == "function")
    }


def _place(file: str, unit: Unit, suffix: str = "") -> Place:
    node = [each for each in unit.nodes if isinstance(each, Function | ast.ClassDef)][-1]
    return Place(file, unit.name + suffix, node.lineno, node.end_lineno or node.lineno)


def _named(dotted: str) -> ast.Name:
    return ast.Name(dotted.partition(".")[0], ast.Load())


def _is_class(definition: Definition) -> bool:
    return isinstance(definition.node, ast.ClassDef)


def words_outside_annotations(code: ast.AST) -> set[str]:
    """`self` counts only where it is used whole."""
    found, pending = set(), [code]
    while pending:
        node = pending.pop()
        found.add(getattr(node, "id", None) or getattr(node, "attr", ""))
        skipped = [getattr(node, name, None) for name in ("annotation", "returns")]
        if not (isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"):
            pending += (each for each in ast.iter_child_nodes(node) if each not in skipped)
    return found
