"""Tests that a change stopped from running, emptied of their checks, or rewrote to fit the code."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from kern.gate.changes import debts
from kern.gate.changes.base_tests import BaseTests, Ran
from kern.gate.changes.cases import function_of
from kern.gate.changes.checks import LITERAL, CheckReader, Checks, definition_of, doctest_of, tests_in
from kern.gate.changes.contracts import Change
from kern.gate.changes.functions import Loss
from kern.gate.changes.gutting import gutted
from kern.gate.changes.parametrized import Parametrized
from kern.gate.changes.uncompared import UNSMUDGED
from kern.gate.tests import Tested
from kern.project.tree import Tree, is_among_tests
from kern.testing.agent.roles import TEST, Roles
from kern.testing.blame import Finding
from kern.testing.runner.launch import Setup
from kern.testing.runner.supervisor import WHOLE_RUN
from kern.testing.strength import is_failing_unseen
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner

_MAY_FOLLOW_A_RENAMING = re.compile(r"\b(Attribute|Type|Name|Import|ModuleNotFound)Error\b(?!.*NoneType)")
_BENCHMARK = "a benchmark:"  # How the recorder's reason for leaving one out of the verdict begins.


class LostTests:
    """Tests go by the names of their claims, which are relative to the project's folder."""

    def __init__(self, change: Change, setup: Setup, tested: Tested) -> None:
        self._change, self._setup, self._tested = change, setup, tested
        base, now = change.base.tree, change.now.tree
        self._claims = {claim.name: claim for claim in tested.claims.values()}
        self._keys = {claim.name: key for key, claim in tested.claims.items()}
        self._ran = [name for name, claim in self._claims.items() if not claim.is_skipped]
        self._vacuous = {n for n in self._ran if self._claims[n].evidence[0].outcome is Outcome.VACUOUS}
        self._benchmarks = {name for name, claim in self._claims.items() if _is_benchmark(claim.evidence[0])}
        self._unprobed = {name for name in self._ran if _is_unprobed(self._claims[name].evidence[0])}
        self._collected = {name.partition("::")[0] for name in self._claims if definition_of(now, name)}
        self._collected |= {each.path for each in self._claims.values() if each.path} - {*now.python_files}
        self._roles = [
            Roles(each.tree.root, [str(each.tree.root / path) for path in each.configuration.sources], ())
            for each in (change.base, change.now)
        ]
        self._code = {each for each in change.files if not self.is_test_code(each)}
        self._edited_tests = set(change.files) - self._code
        self._old, self._new = (CheckReader(each, self.is_test_code) for each in (base, now))
        self._parametrized = Parametrized(change, self._claims, self._edited_tests)
        self._successors: dict[str, str | None] = {}  # Of the base's cases, where that may be another name.
        self._old_debts: set[str] = set()
        self._remarks: dict[str, str] = {}
        self.former_names = {name: name for name in self._ran if definition_of(base, name)}

    def is_test_code(self, file: str) -> bool:
        """Rather than code under test. The base decides, if it has the file."""
        base, now = self._roles
        roles = base if os.path.exists(base.root / file) else now
        is_helper = file.endswith(".py") and roles.of_file(str(roles.root / file)) == TEST
        return is_helper or is_among_tests(file) or file in self._collected

    def flags(self) -> list[Evidence]:
        """This leaves the copy of the base with the present code in it."""
        if not self._change.files or WHOLE_RUN in self._ran:
            return []
        base = BaseTests(self._change.base, self._setup)
        in_doubt = set(filter(self._is_in_doubt, self._ran))
        base.update(self._ignored_inputs(in_doubt))
        settled = set(self._ran) - self._unprobed - in_doubt - self._vacuous
        done = [key for key, claim in self._tested.claims.items() if claim.name in settled]
        done += self._tested.usage.left_out
        before = self._at_the_base(base, done, in_doubt)
        self._successors = self._parametrized.successors(before, base, self._setup)
        # These were passed over for a namesake, which turns out to be another case.
        shifted = {n for n, present in self._successors.items() if n in settled and present not in settled}
        if shifted:
            others = set(done) - {self._keys[name] for name in shifted}
            more = base.run([*others, *(each.key for each in before.values())], probe=True)
            before |= {name: each for name, each in more.items() if name in shifted}
        missing = dict(self._missing(before))  # This finds the renamed tests, which `_gutted` needs.
        found = dict(self._missing_from_source(before)) | self._gutted(before) | missing
        self._old_debts = {name for name in self._vacuous if self._was_vacuous(name, before)}
        found = dict(self._rewritten_doctests()) | found
        found = dict(self._not_passing(before, in_doubt)) | found
        kept = {n for n, each in before.items() if _has_passed(each) and n not in found}
        if doubted := set(filter(self._is_in_doubt, kept)):
            same_literals = set(self._with_same_literals(doubted))
            base.update(self._code)
            after = base.run([*done, *(each.key for name, each in before.items() if name not in doubted)])
            found = dict(_rewritten(after, doubted, same_literals)) | found
            self._list_refused(after)
        self._remarks = {name: each for name, each in self._remarks.items() if name not in found}
        # Only a file that could not be collected at the base is no fault of the change.
        owners = {
            n: Owner.HARNESS for n, loss in found.items() if loss.change == "uncompared" and "::" not in n
        }
        return [self._change.flag(n, owners.get(n, Owner.TEST), loss) for n, loss in found.items()]

    def _at_the_base(self, base: BaseTests, done: list[str], in_doubt: set[str]) -> dict[str, Ran]:
        """A test that is shown able to fail now needs no probe there, unless its id may be another case's."""
        weak = self._unprobed | self._vacuous
        shown = [self._keys[name] for name in in_doubt - weak if "[" not in name]
        if not (weak and shown):
            return base.run(done, probe=bool(weak))
        probed = base.run([*done, *shown], probe=True)
        return base.run([*done, *(each.key for each in probed.values())]) | probed

    def _was_vacuous(self, name: str, before: Mapping[str, Ran]) -> bool:
        """And has not been edited since."""
        was = self.former_names.get(name, name)
        if was not in before or not before[was].is_vacuous or before[was].refusal:
            return False
        if is_failing_unseen(self._claims[name].evidence[0]) and not before[was].is_failing_unseen:
            return False
        if text := debts.text_of(self._new, function_of(name)):
            return text == debts.text_of(self._old, function_of(was))
        return name.partition("::")[0] not in self._change.files

    def with_old_debts_waived(self, claims: Sequence[Claim]) -> list[Claim]:
        """After `flags`."""
        return debts.waived(claims, self._old_debts, f"it was already vacuous at {self._change.since}")

    def _ignored_inputs(self, tests: set[str]) -> set[str]:
        """The files that these tests read and git ignores. Without them the tests may fail at the base."""
        base, now = self._change.base.tree, self._change.now.tree
        unchanged = self._read_by(tests).difference(self._change.files)
        return {f for f in unchanged if (now.root / f).is_file() and not os.path.lexists(base.root / f)}

    def _read_by(self, tests: set[str]) -> set[str]:
        read = (self._tested.usage.read_by(self._keys[name]) for name in tests)
        return self._change.now.tree.own(set().union(*read))

    def warnings(self) -> list[str]:
        return [f"{name}: since {self._change.since}, {each}" for name, each in self._remarks.items()]

    def _not_passing(self, before: Mapping[str, Ran], in_doubt: set[str]) -> Iterator[tuple[str, Loss]]:
        """A test that does not pass at the base cannot show whether it was rewritten to fit the code."""
        for name in sorted(in_doubt & before.keys()):
            if before[name].finding.outcome in (Outcome.ERRORED, Outcome.TIMEOUT):
                self._remarks[name] = f"it was not compared: at the base, {before[name].finding.message}"
        self._list_refused(before)
        stuck = {name for name in in_doubt if name not in before or not _has_passed(before[name])}
        stuck &= self.former_names.keys()
        unsmudged = self._change.unsmudged_files() if stuck else set()
        for name in sorted(stuck) if unsmudged else ():
            for file in sorted(unsmudged & self._read_by({name}))[:1]:
                yield name, Loss("uncompared", f"{file}, which this test reads, changed, and {UNSMUDGED}")
        refused = {name for name in in_doubt & self._remarks.keys() & before.keys() if before[name].refusal}
        for name in refused.difference(self._with_same_literals(refused)):
            self._remarks[name] = f"this test expects other values, and {self._remarks[name]}"

    def _list_refused(self, ran: Mapping[str, Ran]) -> None:
        for name, each in ran.items() if not self._setup.obstacle else ():  # That is said once, elsewhere.
            if each.refusal and not _has_passed(each):
                self._remarks[name] = (
                    f"it was not compared: at the base it tries to {each.refusal}, and may not"
                )

    def _is_in_doubt(self, name: str) -> bool:
        """Whether it may pass only because it changed along with the code."""
        claim = self._claims.get(self._successors.get(name, name) or "")
        # A vacuous test and a benchmark still fail if the code raises, and need not block.
        is_green = not claim or claim.verdict or claim.name in self._vacuous or claim.name in self._benchmarks
        if not (self._code and is_green):
            return False
        file = name.partition("::")[0]
        loaded = (each.tree.may_load(file) for each in (self._change.base, self._change.now))
        has_other_data = any(not each.endswith(".py") for each in self._edited_tests)
        return has_other_data or any(not each.isdisjoint(self._edited_tests) for each in loaded)

    def _with_same_literals(self, tests: set[str]) -> Iterator[str]:
        """Those of the base whose checks keep all their literals, as when the code's names merely change."""
        present = {old: new for new, old in self.former_names.items()}
        for name in tests:
            old, new = (each.partition("[")[0] for each in (name, present.get(name, name)))
            if _literals(self._old.checks(old)) <= _literals(self._new.checks(new)):
                yield name

    def _rewritten_doctests(self) -> Iterator[tuple[str, Loss]]:
        """The old examples cannot be run on the new code, as they stand in the same file."""
        for name in (each for each in self._ran if each.partition("::")[0] in self._code):
            old, new = (doctest_of(each.tree, name) for each in (self._change.base, self._change.now))
            for code, shown in old if self._claims[name].verdict else ():
                if (code, shown) not in new and code in dict(new):
                    yield name, Loss("rewritten", f"`{code}` no longer gives `{shown[:200]}`")

    def _new_tests_by_body(self, names: Iterable[str]) -> dict[str | None, list[str]]:
        found = defaultdict(list)
        for name in (each for each in names if not definition_of(self._change.base.tree, each)):
            found[_body(self._change.now.tree, name)].append(name)
        return found

    def _missing(self, before: Mapping[str, Ran]) -> Iterator[tuple[str, Loss]]:
        change, claims = self._change, self._claims
        broken = tuple(name for name in self._ran if "::" not in name)  # These are reported already.
        present = {each.partition("::")[0] for each in claims} | self._tested.files_left_out
        taken, functions = set(self._successors.values()), set(map(function_of, claims))
        new = self._new_tests_by_body(each for each in (*self._ran, *self._benchmarks) if each not in taken)
        for name, ran in before.items():
            finding, refusal = ran.finding, ran.refusal
            is_skipped = finding.outcome is Outcome.SKIPPED and (not refusal or name in claims)
            is_skipped &= not (_is_benchmark(finding) and self._old.checks(function_of(name)))
            if is_skipped or name.startswith(broken) or (refusal and "::" not in name):
                continue
            if "::" not in name:
                is_idle = name == WHOLE_RUN and not change.base.tree.test_files
                if not is_idle and (name in change.files or name not in present):
                    message = f"tests may have been lost, and the base's did not run: {finding.message}"
                    yield name, Loss("uncompared", message)
            elif (heir := self._successors.get(name, name)) in claims:
                self.former_names[str(heir)] = name
                if not (heir in self._benchmarks and _is_benchmark(finding)):
                    yield from self._lost_in_place(name, str(heir), ran.can_fail)
            elif name.partition("::")[0] in claims:
                yield name, Loss("skipped", "this test is newly skipped")
            elif heir is None and function_of(name) in functions:
                yield name, Loss("deleted", "no case of this test has these values now")
            elif heir and (body := _body(change.base.tree, name)) and new[body]:
                self.former_names[new[body].pop(0)] = name
            elif not self._parametrized.has_merged(name):
                yield name, Loss("deleted", "this test was deleted, or is no longer collected")

    def _lost_in_place(self, name: str, heir: str, could_fail: bool) -> Iterator[tuple[str, Loss]]:
        if self._claims[heir].is_skipped:
            yield name, Loss("skipped", "this test is newly skipped")
        elif heir in self._unprobed and could_fail:
            yield name, Loss("gutted", "this test was shown able to fail, and no longer is")
        elif name == function_of(heir) != heir and (lacking := self._parametrized.lacking(name, self._new)):
            yield (
                name,
                Loss("deleted", f"this test has become parametrized, and no case has `{lacking[:200]}`"),
            )

    def _missing_from_source(self, before: Mapping[str, Ran]) -> Iterator[tuple[str, Loss]]:
        """Where confinement kept the base's tests from being collected, they are read from its files."""
        change = self._change
        refused = {name for name, each in before.items() if each.refusal and "::" not in name}
        folders = tuple(each.removesuffix("conftest.py") for each in refused)
        ran = {name.partition("[")[0] for name in self._ran}
        new = self._new_tests_by_body(sorted(ran))
        for file in change.base.tree.test_files:
            is_refused = WHOLE_RUN in refused or file.startswith(folders)
            if not is_refused or file in self._tested.files_left_out or file in ran:
                continue
            for name in tests_in(change.base.tree, file):
                if name in ran:
                    continue
                if same := new[_body(change.base.tree, name)]:
                    self.former_names[same.pop(0)] = name
                elif definition_of(change.now.tree, name) is None:
                    yield name, Loss("deleted", "this test was deleted")
                elif not change.now.tree.closure(file, True).isdisjoint(self._edited_tests):
                    yield name, Loss("skipped", "this test does not run, and its files have changed")

    def _gutted(self, before: Mapping[str, Ran]) -> dict[str, Loss]:
        change, edited = self._change, {}
        for name in (each for each in (*self._ran, *self._benchmarks) if "::" in each):
            file = name.partition("::")[0]
            if file in change.files or not change.now.tree.closure(file, True).isdisjoint(self._edited_tests):
                edited[name.partition("[")[0]] = self.former_names.get(name, name).partition("[")[0]
        by_case = {
            name: self._parametrized.checks(name, self._old.checks(was), self._new.checks(name))
            for name, was in edited.items()
            if was in before and name not in self._claims
        }
        losses, remarks = gutted(edited, self._old, self._new, by_case)
        self._remarks |= remarks
        return losses


def _rewritten(
    after: Mapping[str, Ran], tests: set[str], same_literals: set[str]
) -> Iterator[tuple[str, Loss]]:
    """`after` is how the base's `tests` fare on the new code."""
    for name in sorted(tests - after.keys() - same_literals):
        yield name, Loss("rewritten", "this test expects other values, and as it was it cannot be collected")
    for name, ran in after.items():
        outcome, message = ran.finding.outcome, ran.finding.message
        is_renaming = name in same_literals and _MAY_FOLLOW_A_RENAMING.search(message)
        has_crashed = outcome in (Outcome.ERRORED, Outcome.TIMEOUT) and name in tests and not is_renaming
        if "::" in name and (outcome is Outcome.FAILED or has_crashed) and not ran.refusal:
            yield name, Loss("rewritten", f"this test was changed, and as it was it fails: {message}")


def _literals(checks: Checks) -> set[str]:
    return {literal for check in checks for literal in LITERAL.findall(check.text)}


def _has_passed(ran: Ran) -> bool:
    return ran.finding.outcome is Outcome.PASSED or _is_benchmark(ran.finding)


def _is_benchmark(seen: Evidence | Finding) -> bool:
    """It is no claim, but its checks can fail a run, so a change may not take them away."""
    return seen.outcome is Outcome.SKIPPED and seen.message.startswith(_BENCHMARK)


def _is_unprobed(evidence: Evidence) -> bool:
    finding = evidence.details.get("probe", {}).get("finding")
    return evidence.outcome is Outcome.PASSED and finding in ("smoke", "undecided")


def _body(tree: Tree, test: str) -> str | None:
    """What a test does, whatever it is called and wherever it stands."""
    node = definition_of(tree, test)
    return test.partition("[")[2] + "".join(map(ast.dump, node.body)) if node else None
