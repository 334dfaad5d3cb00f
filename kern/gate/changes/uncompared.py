"""The parts of a change that could not be compared with the base, so may have lost anything."""

import os
from collections.abc import Iterator

from kern.gate.changes.contracts import Change
from kern.gate.changes.functions import Loss
from kern.project import git
from kern.verdict.evidence import Evidence, Owner


def uncompared(change: Change) -> list[Evidence]:
    """Raises `GitError`."""
    found = [*_submodules(change), *_newer_contracts(change)]
    return [change.flag(name, Owner.HARNESS, Loss("uncompared", message)) for name, message in found]


def _submodules(change: Change) -> Iterator[tuple[str, str]]:
    root = str(change.now.tree.root)
    for each in git.repositories(git.top_folder(root), git.branch_point(root, change.since)):
        name = os.path.relpath(each.top, root)
        if each.obstacle and (change.base.reads_folder(name) or change.now.reads_folder(name)):
            yield name, f"this submodule changed, and could not be compared: {each.obstacle}"


def _newer_contracts(change: Change) -> Iterator[tuple[str, str]]:
    for file in change.base.contracts:
        if file in change.files and change.base.tree.needs_newer_python(file):
            yield (
                file,
                "this file changed, and its contracts at the base need a newer Python than kern runs on",
            )
