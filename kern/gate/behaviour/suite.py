"""The tests that ran on the present code: which of them run a function, and running them on other code."""

import ast
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from kern.compare.grouping import Group
from kern.compare.results import Edit, Place
from kern.gate.behaviour.reverting import text_of
from kern.gate.inventory import Inventory
from kern.gate.tests import Tested
from kern.mutation.by_tests import needs_copy
from kern.testing.protocol.mutants import Change, Ending, Result, Splice
from kern.testing.runner.launch import Setup
from kern.testing.runner.mutating import LEAST_SECONDS, MutantRuns
from kern.testing.runner.supervisor import WHOLE_RUN
from kern.verdict.belnap import Verdict
from kern.verdict.evidence import Outcome
from kern.workers.masking import mask_parameters

_ON_IMPORT = ""
_SECONDS_FOR_A_TEST = 10.0  # A test that a busy machine cuts off would let a difference pass.


class Trial(NamedTuple):
    texts: Mapping[str, str]  # What stands in for some files.
    tests: Collection[str]


class Suite:
    """Tests go by pytest's names."""

    def __init__(
        self,
        inventory: Inventory,
        tested: Tested,
        setup: Setup,
        nodes: Callable[[Place | Edit], Sequence[ast.stmt | ast.alias]],
    ) -> None:
        """`nodes` gives the statements of a definition."""
        self._tree, self._configuration = inventory.tree, inventory.configuration
        self.tested, self.setup, self.nodes = tested, setup, nodes
        self._outcomes = {name: claim.evidence[0].outcome for name, claim in tested.claims.items()}
        self.passed = [name for name, each in self._outcomes.items() if each is Outcome.PASSED]
        # A subprocess may run any function, unseen.
        self.starting_a_process = list(filter(tested.usage.starts_a_process, self.passed))
        self._callers = cache(self._callers_in)

    def shown(self, test: str) -> str:
        return claim.name if (claim := self.tested.claims.get(test)) else mask_parameters(test)

    def seconds(self, tests: Iterable[str]) -> float:
        return sum(self.tested.records[each].seconds for each in tests)

    def _real(self, file: str) -> str:
        return os.path.realpath(self._tree.root / file)

    def _callers_in(self, file: str) -> dict[int, set[str]]:
        path, found = self._real(file), defaultdict(set)
        reaches = {name: self.tested.reach(name) for name in self._outcomes}
        for name, reach in (reaches | {_ON_IMPORT: self.tested.run.observations.import_reach}).items():
            for function, line in reach[path].functions if path in reach else ():
                if function != "<module>":
                    found[line].add(name)
        return found

    def _executing(self, places: Iterable[Place]) -> set[str]:
        """A constructor that is generated has no code to trace, so any test that loads it may run it."""
        found: set[str] = set()
        for place in places:
            nodes = self.nodes(place)
            for line in (each.lineno for node in nodes for each in (node, *_decorators(node))):
                found.update(self._callers(place.path).get(line, ()))
            found.update(() if nodes else self._loading(place.path))
        return found

    def seeing(self, group: Group) -> list[str]:
        """The tests that may see a change. One may read a constant, or build a class, with no call."""
        others = () if group.place else self._loading(group.edit.path)
        return list(dict.fromkeys([*self.running(group.functions), *others]))

    def is_about(self, test: str, group: Group) -> bool:
        """Whether a test that may see a change shows any sign of using it."""
        if test in self.starting_a_process or test in self.running(group.functions):
            return True
        path = self.tested.claims[test].path if test in self.tested.claims else None
        return not (path and self._tree.syntax(path)) or group.edit.name.rpartition(".")[2] in text_of(
            self._tree, path
        )

    def _loading(self, file: str) -> list[str]:
        """The tests that passed, and may have imported it."""
        paths = ((name, self.tested.claims[name].path or "") for name in self.passed)
        return [name for name, path in paths if not path.endswith(".py") or file in self._tree.may_load(path)]

    def running(self, places: Sequence[Place]) -> list[str]:
        """Those that passed. What an import or a cache worked out once, later tests use without a call."""
        found = self._executing(places)
        for place in places:
            is_cached = any(
                "cache" in ast.unparse(d) for node in self.nodes(place) for d in _decorators(node)
            )
            if _ON_IMPORT in (own := self._executing([place])) or (own and is_cached):
                found.update(self._loading(place.path))
        return [name for name in self.passed if name in found]

    def failing(self, places: Sequence[Place]) -> list[str]:
        """The claims of those that run one of these and fail, with no waiver."""
        claims = (self.tested.claims[name] for name in sorted(self._executing(places) - {_ON_IMPORT}))
        failed = (each for each in claims if each.verdict in (Verdict.F, Verdict.B))
        return [each.name for each in failed if not self._configuration.waiver(each.name, each.verdict)]

    def unfinished(self, places: Sequence[Place]) -> list[str]:
        """The claims of tests that broke down, and so may have been kept from running one of these."""
        executing = self._executing(places)

        def may_run(name: str) -> bool:
            path = self.tested.claims[name].path or ""
            if name == WHOLE_RUN or path.endswith("conftest.py"):
                return bool(self._tree.test_files)
            is_blind = not self.tested.reach(name)
            return name in executing or (
                is_blind and any(p.path in self._tree.may_load(path) for p in places)
            )

        gaps = (Outcome.ERRORED, Outcome.TIMEOUT, Outcome.UNKNOWN)
        claims = (self.tested.claims[n] for n, each in self._outcomes.items() if each in gaps and may_run(n))
        return [each.name for each in claims]

    def runs_of(self, tests: Collection[str], least_seconds: float = LEAST_SECONDS) -> MutantRuns:
        needed = {self.tested.claims[name].path for name in tests}
        others = [str(self._tree.root / each) for each in self._tree.test_files if each not in needed]
        return MutantRuns(self.setup, self.tested.run, tests, others, least_seconds)

    def run(self, trials: Sequence[Trial]) -> list[Result]:
        """Confined. Each trial needs a test. Tests that do not pass alone are run again with their files."""
        results = self._run(trials)
        failed = (
            n for n, each in enumerate(results) if each.ending is Ending.UNREPEATABLE and not each.refusal
        )
        again = {number: self._with_whole_files(trials[number]) for number in failed}
        retried = dict(zip(again, self._run(list(again.values())), strict=True))
        return [retried.get(number, each) for number, each in enumerate(results)]

    def _with_whole_files(self, trial: Trial) -> Trial:
        files = {self.tested.claims[name].path for name in trial.tests}
        return trial._replace(tests=[name for name in self.passed if self.tested.claims[name].path in files])

    def _run(self, trials: Sequence[Trial]) -> list[Result]:
        changes = [
            Change(number, list(map(self._splice, each.texts.items())), list(each.tests), [], is_early=True)
            for number, each in enumerate(trials)
        ]
        starting = set(self.starting_a_process)
        results: dict[int, Result] = {}
        for in_copy in (False, True):  # A subprocess sees other code only if that is written to a file.
            due = [each for each in changes if in_copy or starting.isdisjoint(each.tests)]
            due = [each for each in due if each.number not in results or needs_copy(results[each.number])]
            if due:
                runs = self.runs_of({name for each in due for name in each.tests}, _SECONDS_FOR_A_TEST)
                results |= runs.run(due, in_copy, len(changes))
        return [results[each.number] for each in changes]

    def _splice(self, replaced: tuple[str, str]) -> Splice:
        present = text_of(self._tree, replaced[0])
        return Splice(self._real(replaced[0]), 0, len(present), present, replaced[1])


def _decorators(node: ast.AST) -> list[ast.expr]:
    return getattr(node, "decorator_list", [])
