"""Measuring the base, to see whether it has the trouble that the change has."""

import ast
import os
import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from kern.frontends.github.state import Plan
from kern.gate.changes.base_tests import BaseTests, Ran
from kern.gate.changes.checks import definition_of
from kern.gate.changes.scripts import queries
from kern.gate.inventory import Function, Inventory
from kern.gate.proofs import prove_files
from kern.logic.terms import Terms
from kern.project import git, revisions
from kern.project.tree import Tree, is_among_tests
from kern.proving.contracts import Options
from kern.python.contracted import invariants_by_method
from kern.python.markers import Marker
from kern.report.findings import Finding, place
from kern.testing.runner.preparation import with_experiments
from kern.testing.runner.supervisor import NO_TEST_FOUND, WHOLE_RUN
from kern.verdict.claims import Report
from kern.verdict.evidence import Evidence

# Files that say what is installed, or that stand in for what is.
_ENVIRONMENT = re.compile(
    r"""(^|/)(
        pyproject\.toml | setup\.(py|cfg) | tox\.ini | noxfile\.py | Pipfile | pixi\.toml | [^/]*\.(lock|pth)
        | pylock[^/]*\.toml | [^/]*(requirements|constraints)[^/]*(/.*)?\.(txt|in) | environment[^/]*\.ya?ml
        | \.python-version | \.tool-versions | \.gitmodules | Dockerfile[^/]*
        | \.github/(workflows|actions)/.*
        | pyvenv\.cfg | site-packages/.* | (sitecustomize|usercustomize|_?pytest)(\.py|/__init__\.py)
    )$""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"\b(0x[0-9a-f]+|\d[\d,.]*)\b")

_Proofs = dict[str, tuple[Hashable, Evidence]]  # By name: what was to be proved, and how that ended.


class Base:
    """A difference is why the change's trouble is not shown to be the base's too, or None if it is."""

    def __init__(self, plan: Plan, report: Report, held: ExitStack) -> None:
        """Raises `GitError` and `UsageError`, as its methods do."""
        self._report, self._setup, self._is_unconfined = report, plan.setup(), plan.is_unconfined
        self._top, commit = git.top_folder(plan.folder), git.branch_point(plan.folder, plan.base or "")
        listed = git.run_git(self._top, "diff", "-z", "--name-only", "--no-renames", commit, "HEAD", "--")
        changed = [os.fsdecode(each) for each in listed.split(b"\0") if each]
        self.environment_file = next(filter(_ENVIRONMENT.search, changed), None)
        self._changed = {os.path.relpath(os.path.join(self._top, each), plan.folder) for each in changed}
        copy = held.enter_context(revisions.checked_out(plan.folder, commit))
        self._now, self._base = (Inventory(Tree(each), plan.settings()) for each in (plan.folder, copy))
        self._proofs = cache(self._proofs_of)

    def difference_in_test(self, evidence: Evidence) -> str | None:
        name = evidence.part
        if edited := self._edited_part_of(name):
            return f"the change adds or edits {edited}"
        # A refusal at import, or in a fixture that its neighbour set up, reaches this test too.
        near = (
            r for n, r in self._tests.items() if n.partition("::")[0] in (name.partition("::")[0], WHOLE_RUN)
        )
        if refusal := next((each.refusal for each in near if each.refusal), None):
            return f"the base shows nothing: it would have to {refusal}, and may not; see `unconfined`"
        if (ran := self._tests.get(name)) is None:
            is_empty_too = evidence.message == NO_TEST_FOUND and not self._tests
            return None if is_empty_too else "the base was not seen to have this trouble"
        return self._difference(evidence, ran.finding.outcome, ran.finding.message)

    def _edited_part_of(self, name: str) -> str | None:
        """New tests must not hide behind an old trouble of their file, their folder or the whole run."""
        file = name.partition("::")[0]
        old, new = (definition_of(each.tree, name) for each in (self._base, self._now))
        if old and new:
            return None if ast.dump(old) == ast.dump(new) else "this test"
        holder = PurePosixPath("." if name == WHOLE_RUN else file.removesuffix("conftest.py"))
        tests = (each for each in self._changed if each == file or is_among_tests(each))
        return min((each for each in tests if PurePosixPath(each).is_relative_to(holder)), default=None)

    @cached_property
    def _tests(self) -> dict[str, Ran]:
        """The same files as the change ran, since a test may behave otherwise when it runs alone."""
        base, parts = self._base, {e.part for claim in self._report.claims for e in claim.evidence}
        wanted = self._changed | {each.partition("::")[0] for each in parts}
        idle = [f for f in base.tree.test_files if f not in wanted]
        ignored = () if WHOLE_RUN in wanted else (f"--ignore={each}" for each in idle)
        settings = replace(base.configuration, pytest=(*base.configuration.pytest, *ignored))
        setup = with_experiments(self._setup, self._is_unconfined, probe=False)
        with _relative_python_path(setup.folder):
            return BaseTests(Inventory(base.tree, settings), setup).run(())

    def difference_in_proof(self, finding: Finding) -> str | None:
        now, before = self._proofs(self._inside(finding.path or ""))
        statement, _ = now.get(_local_name(finding.evidence.part or finding.claim.name), (None, None))
        if statement is None or (old := before.get(statement)) is None:
            return "the change adds or edits this contract"
        return self._difference(finding.evidence, old.outcome, old.message)

    def _proofs_of(self, file: str) -> tuple[_Proofs, dict[Hashable, Evidence]]:
        is_tracked = (Path(os.path.normpath(self._now.tree.root / file))).is_relative_to(self._top)
        if not is_tracked or not (self._base.tree.root / file).is_file():
            return {}, {}
        setup, settings = self._setup, self._base.configuration
        options = Options(setup.timeout, strict=settings.strict, decorators=settings.decorators)
        proved, _ = prove_files(self._base, [file], options, setup.jobs, setup.memory)
        earlier, terms = {_local_name(c.name): c.evidence[0] for c in proved.claims}, Terms()
        now = _statements(self._now, file, self._reported.get(file, {}), terms)
        return now, dict(_statements(self._base, file, earlier, terms).values())

    @cached_property
    def _reported(self) -> dict[str, dict[str, Evidence]]:
        found: dict[str, dict[str, Evidence]] = {}
        for claim in self._report.claims:
            for each in claim.evidence:
                if each.source == "proof" and each.details.get("basis") != "history":
                    file = self._inside(place(claim, each)[0] or "")
                    found.setdefault(file, {})[_local_name(each.part or claim.name)] = each
        return found

    def _inside(self, path: str) -> str:
        return os.path.relpath(self._now.tree.root / path, self._now.tree.root)

    def _difference(self, evidence: Evidence, outcome: str, message: str) -> str | None:
        def gist(text: str) -> str:
            """Without what differs between two runs of one fault: the folder, lines, counts and addresses."""
            for each in (self._base, self._now):
                text = text.replace(f"{each.tree.root}/", "").replace(str(each.tree.root), ".")
            return _NUMBER.sub("", text)

        if outcome != evidence.outcome:
            return f"at the base its outcome is `{outcome}`"
        return (
            None if gist(message) == gist(evidence.message) else f"the base's trouble is another: {message}"
        )


def _local_name(claim: str) -> str:
    """A function's name, or the line and number of a check-sat."""
    return claim.rpartition(":")[2]


def _markers(function: Function) -> list[Marker]:
    module, node = function.module, function.node
    return [*module.markers.get(node, ()), *invariants_by_method(module).get(node, ())]


def _statements(inventory: Inventory, file: str, results: dict[str, Evidence], terms: Terms) -> _Proofs:
    """What each claim says, in a form that outlasts comments and moved lines."""
    if file.endswith(".py"):
        functions = {_local_name(name): each for name, each in inventory.functions(file).items()}
        return {
            name: (
                (name, *((m.kind, m.meaning) for m in _markers(each))),
                results[name],
            )
            for name, each in functions.items()
            if name in results
        }
    asked = queries(inventory.source(file).text, terms)
    names = sorted(results, key=lambda name: [int(each) for each in re.findall(r"\d+", name)])
    pairs: Iterable[tuple[str, Hashable]] = zip(names, asked, strict=True) if len(names) == len(asked) else ()
    return {name: (query, results[name]) for name, query in pairs}


@contextmanager
def _relative_python_path(folder: str) -> Iterator[None]:
    """Makes PYTHONPATH relative to the project, so that the base's tests import the base's modules."""
    if not (given := os.environ.get("PYTHONPATH")):
        yield
        return
    paths = (Path(os.path.realpath(each)) for each in given.split(os.pathsep))
    moved = (each.relative_to(folder) if each.is_relative_to(folder) else each for each in paths)
    os.environ["PYTHONPATH"] = os.pathsep.join(map(str, moved))
    try:
        yield
    finally:
        os.environ["PYTHONPATH"] = given
