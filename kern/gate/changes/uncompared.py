"""The parts of a change that could not be compared with the base, so may have lost anything."""

import os
from collections import Counter
from collections.abc import Iterator

from kern.gate.changes.contracts import Change
from kern.gate.changes.functions import Loss
from kern.project import git
from kern.project.configuration import Configuration
from kern.project.configuration_file import find_configuration
from kern.project.errors import ContractError, UsageError
from kern.verdict.evidence import Evidence, Owner

UNSMUDGED = "its content at the base needs a filter of git's; for Git LFS, run `git lfs fetch origin BASE`"


def uncompared(change: Change) -> list[Evidence]:
    """Raises `GitError`."""
    found = [*_submodules(change), *_not_checked_out(change), *_unsmudged(change)]
    found += [*_unreadable_contracts(change), *_unreadable_configuration(change)]
    return [change.flag(name, Owner.CONTRACT, Loss("uncompared", message)) for name, message in found]


def _submodules(change: Change) -> Iterator[tuple[str, str]]:
    root = str(change.now.tree.root)
    for each in git.repositories(git.top_folder(root), git.branch_point(root, change.since)):
        name = os.path.relpath(each.top, root)
        if each.obstacle and (change.base.reads_folder(name) or change.now.reads_folder(name)):
            yield name, f"this submodule changed, and could not be compared: {each.obstacle}"


def _not_checked_out(change: Change) -> Iterator[tuple[str, str]]:
    """Git lists them as changed, and neither side has them."""
    roots = (change.base.tree.root, change.now.tree.root)
    files = (each for each in sorted(change.files) if _is_read(change, each))
    absent = [each for each in files if not any(os.path.lexists(root / each) for root in roots)]
    for file in absent if absent and git.is_sparse(str(change.now.tree.root)) else ():
        yield file, "this file changed, and the sparse checkout leaves it out"


def _unsmudged(change: Change) -> Iterator[tuple[str, str]]:
    if files := {each for each in change.files if _is_read(change, each)}:
        for file in sorted(files & change.unsmudged_files()):
            yield file, f"this file changed, and {UNSMUDGED}"


def _is_read(change: Change, file: str) -> bool:
    """Whether it may hold a contract or a test of the project."""
    return file.endswith((".py", ".smt2")) and not file.startswith("../") and not change.base.excludes(file)


def _unreadable_contracts(change: Change) -> Iterator[tuple[str, str]]:
    for file in (each for each in change.base.contracts if each in change.files):
        if change.base.tree.needs_newer_python(file):
            yield (
                file,
                "this file changed, and its contracts at the base need a newer Python than kern runs on",
            )
            continue
        try:
            change.base.functions(file)
        except ContractError as problem:
            yield from _beyond_a_repair(change, problem, "@kern")


def _unreadable_configuration(change: Change) -> Iterator[tuple[str, str]]:
    if change.base.configuration == Configuration():  # The defaults stand in for an ill-formed one.
        try:
            find_configuration(change.base.tree.root, None)
        except ContractError as problem:
            yield from _beyond_a_repair(change, problem, "=")
        except UsageError:
            return


def _beyond_a_repair(change: Change, problem: ContractError, sign: str) -> Iterator[tuple[str, str]]:
    """The line at fault may change. No other that has `sign` may go, since it could not be compared."""
    file = os.path.relpath(change.base.tree.root / problem.path, change.base.tree.root)
    paths = (each.tree.root / file for each in (change.base, change.now))
    old, new = (each.read_bytes().splitlines() if each.is_file() else [] for each in paths)
    others = Counter(
        line.strip() for n, line in enumerate(old, 1) if n != problem.line and sign.encode() in line
    )
    if lost := others - Counter(map(bytes.strip, new)):
        shown = next(iter(lost)).decode(errors="replace")[:200]
        yield file, f"`{shown}` is gone, and this file could not be read at the base: {problem.message}"
