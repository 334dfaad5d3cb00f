"""Tests that a change stopped from running, or emptied of their checks."""

import ast
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from kern.gateway.changes import Change
from kern.gateway.checks import Checks, checks_of, definition_of
from kern.gateway.gate_tests import Tested
from kern.gateway.weakening import Loss
from kern.project.tree import Tree, looks_like_a_test
from kern.testing.launch import Setup
from kern.testing.supervisor import WHOLE_RUN, PytestRefused, observe
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.guest import Message


class LostTests:
    """Tests go by the names of their claims, which are relative to the project's folder."""

    def __init__(self, change: Change, setup: Setup, tested: Tested) -> None:
        self._change, self._setup, self._tested = change, setup, tested
        self._claims = {claim.name: claim for claim in tested.claims.values()}
        self._ran = [name for name, claim in self._claims.items() if not claim.is_skipped]
        self._unprobed = {name for name in self._ran if _is_unprobed(self._claims[name].evidence[0])}
        self.warnings: list[str] = []

    def flags(self) -> list[Evidence]:
        found = dict(self._gutted()) | dict(self._at_the_base()) if self._change.files else {}
        owners = {"uncompared": Owner.HARNESS}
        return [self._change.flag(n, owners.get(loss.change, Owner.TEST), loss) for n, loss in found.items()]

    def _base_records(self) -> dict[str, Message]:
        """Only the tests that did not run now, or were not shown able to fail, which is usually none."""
        base, tested = self._change.base, self._tested
        folder, configuration = str(base.tree.root), base.configuration
        setup = replace(self._setup, folder=folder, arguments=configuration.pytest, reach=False)
        setup = replace(setup, sources=configuration.sources, probe=bool(self._unprobed), jobs=1)
        settled = set(self._ran) - self._unprobed
        done = [key for key, claim in tested.claims.items() if claim.name in settled]
        try:
            seen = observe(setup, done=[*done, *tested.usage.left_out, WHOLE_RUN])
        except PytestRefused as refusal:
            return {WHOLE_RUN: {"cause": str(refusal)}}
        records = {}
        for key, record in seen.records.items():
            file, separator, rest = key.partition("::")
            path = key if key == WHOLE_RUN else os.path.relpath(os.path.join(seen.root, file), folder)
            records[path + separator + rest.replace(folder, self._setup.folder)] = record
        return records

    def _at_the_base(self) -> Iterator[tuple[str, Loss]]:
        change, claims = self._change, self._claims
        broken = tuple(name for name in self._ran if "::" not in name)  # These are reported already.
        present = {each.partition("::")[0] for each in claims} | self._tested.files_left_out
        new = (name for name in self._ran if _body(change.base.tree, name) is None)
        renamed = Counter(_body(change.now.tree, each) for each in new)
        for name, record in self._base_records().items() if WHOLE_RUN not in broken else ():
            steps = record.get("steps", ())
            if (
                "skipped" in record
                or any(s["outcome"] == "skipped" for s in steps)
                or name.startswith(broken)
            ):
                continue
            if "::" not in name:
                is_idle = name == WHOLE_RUN and not any(map(looks_like_a_test, change.base.tree.files))
                if not is_idle and (name in change.files or name not in present):
                    yield name, Loss("uncompared", "tests may be lost, but the base's could not be collected")
            elif name in self._unprobed:
                if record.get("probe", {}).get("finding") == "noticed":
                    yield name, Loss("gutted", "this test was shown able to fail, and no longer is")
            elif name in claims and not claims[name].is_skipped:
                continue
            elif name in claims or name.partition("::")[0] in claims:
                yield name, Loss("skipped", "this test is newly skipped")
            elif (body := _body(change.base.tree, name)) and renamed[body]:
                renamed[body] -= 1
            else:
                yield name, Loss("deleted", "this test was deleted, or is no longer collected")

    def _gutted(self) -> Iterator[tuple[str, Loss]]:
        """Checks that moved to another test are not lost."""
        change, gained = self._change, Checks()
        pairs: dict[str, tuple[Checks, Checks]] = {}
        for name in dict.fromkeys(each.partition("[")[0] for each in self._ran if "::" in each):
            if change.touches(change.now, name.partition("::")[0], as_test=True):
                pairs[name] = old, new = checks_of(change.base, name), checks_of(change.now, name)
                gained += new - old
        for name, (old, new) in pairs.items():
            lost, added = old - new - gained, new - old
            if sum(each.is_exact for each in lost.elements()) > sum(e.is_exact for e in added.elements()):
                shown = next(each.text for each in lost if each.is_exact)
                yield name, Loss("gutted", f"this test no longer checks `{shown[:200]}`")
            elif lost.total() > added.total():
                yield name, Loss("gutted", f"this test no longer checks `{next(iter(lost)).text[:200]}`")
            elif lost:
                was, now = (next(iter(each)).text[:200] for each in (lost, added))
                self.warnings.append(f"{name}: since {change.since}, it checks `{now}` in place of `{was}`")


def _is_unprobed(evidence: Evidence) -> bool:
    finding = evidence.details.get("probe", {}).get("finding")
    return evidence.outcome is Outcome.PASSED and finding in ("smoke", "undecided")


def _body(tree: Tree, test: str) -> str | None:
    """What a test does, whatever it is called and wherever it stands."""
    node = definition_of(tree, test)
    return test.partition("[")[2] + "".join(map(ast.dump, node.body)) if node else None
