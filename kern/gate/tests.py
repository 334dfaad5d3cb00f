"""The project's own tests, and which code each of them executed."""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from kern.gate.options import Project
from kern.project.tree import Tree, looks_like_a_test
from kern.python.contracted import AnyFunction
from kern.python.decorators import first_line
from kern.testing.protocol.records import FileReach, Record
from kern.testing.runner.supervisor import NO_TEST_FOUND, WHOLE_RUN
from kern.testing.runner.usage import noting_usage
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner

_NARROWING = re.compile(r"-[qvxs]*[km]|--(lf|last-failed|sw|stepwise|deselect|ignore)|[^-]*\.py(::|$)")


class Tested:
    """Keys are pytest's names for tests."""

    def __init__(self, project: Project, tree: Tree, left_out: Collection[str]) -> None:
        """Raises `UsageError`."""
        paths = [str(tree.root / each) for each in left_out]
        self.run, self.usage = noting_usage(project.run_tests, replace(project.setup, reach=True), paths)
        self._root = tree.root
        self.files_left_out = set(left_out)
        self.claims = dict(self.run.claims)
        self.records = self.run.observations.records
        cause = self.records.get(WHOLE_RUN, Record()).cause
        has_tests = any(map(looks_like_a_test, tree.files))
        is_empty = cause == NO_TEST_FOUND and (self.usage.left_out or not has_tests)
        if is_empty or ("cannot import pytest" in cause and not has_tests):
            del self.claims[WHOLE_RUN]
        if any(map(_NARROWING.match, os.environ.get("PYTEST_ADDOPTS", "").split())):
            cause = "PYTEST_ADDOPTS selects tests; unset it, or move that to `pytest` in the configuration"
            gap = Evidence(
                source="test", outcome=Outcome.UNKNOWN, owner=Owner.HARNESS, message=cause, part=WHOLE_RUN
            )
            self.claims.setdefault(WHOLE_RUN, Claim(name=WHOLE_RUN, evidence=(gap,)))
            self.records.setdefault(WHOLE_RUN, Record())
        self._executing: dict[tuple[str, int], list[Evidence]] = defaultdict(list)
        for name, claim in self.claims.items():
            for path, reached in self.reach(name).items() if not claim.is_skipped else ():
                for _, line in reached.functions:
                    self._executing[path, line] += claim.evidence

    def reach(self, name: str) -> dict[str, FileReach]:
        return self.records[name].reach or {}

    def _key(self, file: str, function: AnyFunction) -> tuple[str, int]:
        """The agent reports real paths, and a file may be behind a link."""
        return os.path.realpath(self._root / file), first_line(function)

    def executing(self, file: str, function: AnyFunction) -> list[Evidence]:
        found = self._executing.get(self._key(file, function), ())
        return list({id(each): each for each in found}.values())

    def discount(self, file: str, function: AnyFunction, tests: Collection[str]) -> None:
        """These executed the function, but are no evidence for its contract."""
        dropped = {id(each) for name in tests for each in self.claims[name].evidence}
        kept = [each for each in self.executing(file, function) if id(each) not in dropped]
        self._executing[self._key(file, function)] = kept
