"""Subclasses that a proof did not see. It covers those in the class's own module and in the function's."""

import ast
from collections.abc import Iterator

from kern.compare.importers import Importers
from kern.compare.reach import Uses
from kern.compare.results import Pair
from kern.compare.units import Unit, units_in
from kern.project.tree import Tree, is_among_tests

_ABOUT_OTHER_THINGS = ("__init__", "__post_init__", "__new__", "__slots__")


def overriding(old: Tree, new: Tree, pair: Pair, uses: Uses) -> str | None:
    """A member of a subclass elsewhere, which either version may use in place of its base's."""
    near = [each for file in sorted(uses.files) for each in units_in(new, file).values()]
    former = list(units_in(old, pair.old.path).values())
    own = [
        each for units, at in ((near, pair.new), (former, pair.old)) for each in units if each.name == at.name
    ]
    words = _spelt(own, [*near, *former]).difference(_ABOUT_OTHER_THINGS)
    for file, heir in _heirs(new, pair, uses):
        for each in units_in(new, file).values():
            if each.owner == heir and each.word in words:
                return f"{file}::{each.name}"
    return None


def _spelt(start: list[Unit], others: list[Unit]) -> set[str]:
    """By these, and by whatever they name in turn. An operator names no method."""
    words = {each.word for each in others if each.word.endswith("__")}
    while more := set[str]().union(*(each.words for each in start)) - words:
        words |= more
        start = [each for each in others if each.word in more and each.kind != "class"]
    return words


def _heirs(tree: Tree, pair: Pair, uses: Uses) -> Iterator[tuple[str, str]]:
    """Each as its file and name."""
    importers = Importers(tree, uses.files, (each for each in tree.python_files if not is_among_tests(each)))
    pending = [(name, home) for home, name in sorted(uses.variables)]  # With the home of its first ancestor.
    for base, home in pending:
        for file in importers.naming([base]):
            for heir in (each.name for each in units_in(tree, file).values() if base in _bases(each)):
                if (heir, home) not in pending:
                    pending.append((heir, home))
                if file not in (pair.new.path, home):
                    yield file, heir


def _bases(unit: Unit) -> set[str]:
    bases = (base for node in unit.nodes if isinstance(node, ast.ClassDef) for base in node.bases)
    return {ast.unparse(each).partition("[")[0].rpartition(".")[2] for each in bases}
