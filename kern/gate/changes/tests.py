"""Tests that a change stopped from running, emptied of their checks, or rewrote to fit the code."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping

from kern.gate.changes.base_tests import BaseTests, Ran
from kern.gate.changes.checks import CheckReader, Checks, definition_of, tests_in
from kern.gate.changes.contracts import Change
from kern.gate.changes.functions import Loss
from kern.gate.tests import Tested
from kern.project.tree import Tree, is_among_tests, looks_like_a_test
from kern.testing.runner.launch import Setup
from kern.testing.runner.supervisor import WHOLE_RUN
from kern.verdict.evidence import Evidence, Outcome, Owner


class LostTests:
    """Tests go by the names of their claims, which are relative to the project's folder."""

    def __init__(self, change: Change, setup: Setup, tested: Tested) -> None:
        self._change, self._setup, self._tested = change, setup, tested
        self._claims = {claim.name: claim for claim in tested.claims.values()}
        self._ran = [name for name, claim in self._claims.items() if not claim.is_skipped]
        self._unprobed = {name for name in self._ran if _is_unprobed(self._claims[name].evidence[0])}
        self._code = {each for each in change.files if not is_among_tests(each)}
        self._edited_tests = set(change.files) - self._code
        self._remarks: dict[str, str] = {}

    def flags(self) -> list[Evidence]:
        """This leaves the copy of the base with the present code in it."""
        if not self._change.files or WHOLE_RUN in self._ran:
            return []
        found = dict(self._gutted())
        base = BaseTests(self._change.base, self._setup)
        settled = {name for name in self._ran if name not in self._unprobed and not self._is_in_doubt(name)}
        done = [key for key, claim in self._tested.claims.items() if claim.name in settled]
        done += self._tested.usage.left_out
        before = base.run(done, probe=bool(self._unprobed))
        found |= self._missing(before)
        found = dict(self._missing_from_source(before)) | found
        self._list_refused(before)
        kept = {n for n, each in before.items() if _has_passed(each) and n not in found}
        if doubted := set(filter(self._is_in_doubt, kept)):
            base.update(self._code)
            after = base.run([*done, *(each.key for name, each in before.items() if name not in doubted)])
            found = dict(self._rewritten(after)) | found
            self._list_refused(after)
        self._remarks = {name: each for name, each in self._remarks.items() if name not in found}
        owners = {"uncompared": Owner.HARNESS}
        return [self._change.flag(n, owners.get(loss.change, Owner.TEST), loss) for n, loss in found.items()]

    def warnings(self) -> list[str]:
        return [f"{name}: since {self._change.since}, {each}" for name, each in self._remarks.items()]

    def _list_refused(self, ran: Mapping[str, Ran]) -> None:
        for name, each in ran.items() if not self._setup.obstacle else ():  # That is said once, elsewhere.
            if each.refusal and not _has_passed(each):
                self._remarks[name] = (
                    f"it was not compared: at the base it tries to {each.refusal}, and may not"
                )

    def _is_in_doubt(self, name: str) -> bool:
        """Whether it may pass only because it changed along with the code."""
        if not self._code or (name in self._claims and not self._claims[name].verdict):
            return False
        loaded = (
            each.tree.closure(name.partition("::")[0], True) for each in (self._change.base, self._change.now)
        )
        has_other_data = any(not each.endswith(".py") for each in self._edited_tests)
        return has_other_data or any(not each.isdisjoint(self._edited_tests) for each in loaded)

    def _rewritten(self, after: Mapping[str, Ran]) -> Iterator[tuple[str, Loss]]:
        for name, each in after.items():
            if "::" in name and each.finding.outcome is Outcome.FAILED and not each.refusal:
                message = f"this test was changed, and as it was it fails: {each.finding.message}"
                yield name, Loss("rewritten", message)

    def _missing(self, before: Mapping[str, Ran]) -> Iterator[tuple[str, Loss]]:
        change, claims = self._change, self._claims
        broken = tuple(name for name in self._ran if "::" not in name)  # These are reported already.
        present = {each.partition("::")[0] for each in claims} | self._tested.files_left_out
        new = (name for name in self._ran if _body(change.base.tree, name) is None)
        renamed = Counter(_body(change.now.tree, each) for each in new)
        for name, (_, finding, can_fail, refusal) in before.items():
            is_skipped = finding.outcome is Outcome.SKIPPED and (not refusal or name in claims)
            if is_skipped or name.startswith(broken) or (refusal and "::" not in name):
                continue
            if "::" not in name:
                is_idle = name == WHOLE_RUN and not any(map(looks_like_a_test, change.base.tree.files))
                if not is_idle and (name in change.files or name not in present):
                    message = f"tests may have been lost, and the base's did not run: {finding.message}"
                    yield name, Loss("uncompared", message)
            elif name in self._unprobed and can_fail:
                yield name, Loss("gutted", "this test was shown able to fail, and no longer is")
            elif name in claims and not claims[name].is_skipped:
                continue
            elif name in claims or name.partition("::")[0] in claims:
                yield name, Loss("skipped", "this test is newly skipped")
            elif (body := _body(change.base.tree, name)) and renamed[body]:
                renamed[body] -= 1
            else:
                yield name, Loss("deleted", "this test was deleted, or is no longer collected")

    def _missing_from_source(self, before: Mapping[str, Ran]) -> Iterator[tuple[str, Loss]]:
        """Where confinement kept the base's tests from being collected, they are read from its files."""
        change = self._change
        refused = {name for name, each in before.items() if each.refusal and "::" not in name}
        folders = tuple(each.removesuffix("conftest.py") for each in refused)
        ran = {name.partition("[")[0] for name in self._ran}
        bodies = Counter(_body(change.now.tree, each) for each in ran if not _body(change.base.tree, each))
        for file in filter(looks_like_a_test, change.base.tree.files):
            is_refused = WHOLE_RUN in refused or file.startswith(folders)
            if not is_refused or file in self._tested.files_left_out or file in ran:
                continue
            for name in tests_in(change.base.tree, file):
                if name in ran:
                    continue
                if bodies[body := _body(change.base.tree, name)]:
                    bodies[body] -= 1
                elif definition_of(change.now.tree, name) is None:
                    yield name, Loss("deleted", "this test was deleted")
                elif not change.now.tree.closure(file, True).isdisjoint(self._edited_tests):
                    yield name, Loss("skipped", "this test does not run, and its files have changed")

    def _gutted(self) -> Iterator[tuple[str, Loss]]:
        """Checks that moved to another test are not lost."""
        change, gained = self._change, Checks()
        before, after = CheckReader(change.base.tree), CheckReader(change.now.tree)
        pairs: dict[str, tuple[Checks, Checks]] = {}
        for name in dict.fromkeys(each.partition("[")[0] for each in self._ran if "::" in each):
            file = name.partition("::")[0]
            if file in change.files or not change.now.tree.closure(file, True).isdisjoint(self._edited_tests):
                pairs[name] = old, new = before.of(name), after.of(name)
                gained.update(new - old)
        for name, (old, new) in pairs.items():
            lost = Checks({each: n - gained[each] for each, n in (old - new).items() if n > gained[each]})
            added = new - old
            if sum(each.is_exact for each in lost.elements()) > sum(e.is_exact for e in added.elements()):
                shown = next(each.text for each in lost if each.is_exact)
                yield name, Loss("gutted", f"this test no longer checks `{shown[:200]}`")
            elif lost.total() > added.total():
                yield name, Loss("gutted", f"this test no longer checks `{next(iter(lost)).text[:200]}`")
            elif lost:
                was, now = (next(iter(each)).text[:200] for each in (lost, added))
                self._remarks[name] = f"it checks `{now}` in place of `{was}`"


def _has_passed(ran: Ran) -> bool:
    return ran.finding.outcome is Outcome.PASSED


def _is_unprobed(evidence: Evidence) -> bool:
    finding = evidence.details.get("probe", {}).get("finding")
    return evidence.outcome is Outcome.PASSED and finding in ("smoke", "undecided")


def _body(tree: Tree, test: str) -> str | None:
    """What a test does, whatever it is called and wherever it stands."""
    node = definition_of(tree, test)
    return test.partition("[")[2] + "".join(map(ast.dump, node.body)) if node else None
