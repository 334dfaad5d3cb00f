"""The definitions that a condition depends on, and which of them a change edited."""

import ast
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kern.project.definitions import Definition, Definitions
from kern.project.normal_form import parameter_names


class Helper(NamedTuple):
    file: str
    name: str
    line: int  # Where it first differs.

    @property
    def claim(self) -> str:
        return f"{self.file}::{self.name}"


class Used(NamedTuple):
    texts: list[str]
    first: Definition


Uses = Mapping[tuple[str, str], Used]  # By file and name. The condition's own file has no name.


def uses(definitions: Definitions, file: str, code: Sequence[ast.AST], types: Sequence[ast.AST] = ()) -> Uses:
    """`definitions` are in normal form."""
    reached = definitions.reached(file, code, types)
    nodes = (node for each in (*code, *(d.node for d in reached)) for node in ast.walk(each))
    keywords = {each.arg for each in nodes if isinstance(each, ast.keyword)}  # None for `**`.
    grouped = defaultdict(list)
    for each in reached:
        grouped["" if each.file == file else each.file, each.name].append(each)

    def text(node: ast.AST) -> str:
        names = enumerate(parameter_names(node) if keywords else ())
        return f"{definitions.text(node)} {[each for each in names if {each[1], None} & keywords]}"

    return {key: Used([text(each.node) for each in same], same[0]) for key, same in grouped.items()}


def edited(old: Uses, new: Uses) -> list[Helper]:
    """What is only added or dropped is left out, if that follows from an edit to something else."""
    both = [
        (old[key].first, new[key].first) for key in old if key in new and old[key].texts != new[key].texts
    ]
    if both:
        return [Helper(now.file, now.name, _first_difference(was.node, now.node)) for was, now in both]
    others = [new[key].first for key in new if key not in old] or [old[k].first for k in old if k not in new]
    return [Helper(each.file, each.name.partition(" ")[0], each.node.lineno) for each in others[:1]]


def _first_difference(old: ast.stmt | ast.alias, new: ast.stmt | ast.alias) -> int:
    while True:
        before, after = ([e for e in ast.iter_child_nodes(n) if isinstance(e, ast.stmt)] for n in (old, new))
        known = set(map(ast.dump, before))
        if (place := next((n for n, each in enumerate(after) if ast.dump(each) not in known), None)) is None:
            return new.lineno
        old, new = before[place] if place < len(before) else ast.Pass(), after[place]
