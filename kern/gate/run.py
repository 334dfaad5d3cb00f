"""One run of the gate, from the configuration to the report."""

import os
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from kern.gate.baseline import loosenings
from kern.gate.behaviour.run import Behaviour, behaviour_of
from kern.gate.calls_of_tests import with_tests_calls
from kern.gate.changes.contracts import Change, flagged, former_names_of, is_due_to_code, lost_contracts
from kern.gate.changes.functions import Loss
from kern.gate.changes.settings import lost_settings
from kern.gate.changes.tests import LostTests
from kern.gate.changes.uncompared import uncompared
from kern.gate.claims import Assembly, functions_named, reports_named, waiver_of
from kern.gate.conclusion import concluded
from kern.gate.evaluated import callees
from kern.gate.generated import generated_tests
from kern.gate.history import History
from kern.gate.inventory import Inventory
from kern.gate.options import Project
from kern.gate.proofs import Proofs, prove_files, with_failing_calls
from kern.gate.reuse import Reuse
from kern.gate.scope import Scope
from kern.gate.tests import Tested
from kern.project import git, revisions
from kern.project.configuration import Configuration, matches
from kern.project.configuration_file import find_configuration, located_in
from kern.project.errors import UsageError, fault
from kern.project.ledger import LOCATION, LedgerError
from kern.project.sources import Input, Source, may_have_markers
from kern.project.tree import Tree
from kern.proving.contracts import Options
from kern.proving.reports import cache_in
from kern.testing.runner.generating import Generator
from kern.testing.runner.launch import Setup
from kern.testing.strength import strictly
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner


class Gate:
    def __init__(
        self, project: Project, cache: bool, scheduler: str | None, keeps_entries: bool = False
    ) -> None:
        self.project, self._configuration, self._jobs = (
            project,
            project.configuration,
            project.options.get("jobs"),
        )
        self._options = Options(
            self._setup.timeout,
            strict=self._configuration.strict,
            keeps_entries=keeps_entries,
            progress=self._setup.progress,
            cache=cache_in(self._setup.folder if cache else None),
            scheduler=scheduler,
            decorators=self._configuration.decorators,
            searches=True,
        )
        self.proofs: Proofs = []
        self.behaviour = Behaviour()

    @property
    def _setup(self) -> Setup:
        return self.project.setup

    def run(self, since: str | None, whole: bool = False) -> Report:
        """Raises `UsageError`."""
        report = self.measure(since, whole)
        return concluded(report, self.project, self.project.is_whole and (whole or since is None))

    def measure(self, since: str | None = None, whole: bool = False) -> Report:
        """The report before the baseline applies."""
        with located_in(self.project.source):
            if since is None:
                self.project = self.project.with_experiments()
                tree = Tree(self._setup.folder, python=self._setup.python)
                return self._report(Inventory(tree, self._configuration))
            try:
                return self._compared(since, whole)
            except git.GitError as problem:
                raise UsageError(f"--since {since}: {problem}") from None

    def _compared(self, since: str, whole: bool) -> Report:
        project, folder, python = self.project, self._setup.folder, self._setup.python
        commit = git.branch_point(folder, since)
        changed = revisions.changed_files(folder, commit)
        with revisions.checked_out(folder, commit) as copy:
            before = _configuration_in(copy, folder, project.options.get("config")) or self._configuration
            base = Inventory(Tree(copy, python=python), replace(before, **project.overrides))
            # Git lists these under another name if the folder was renamed.
            changed |= {each for each in base.tree.files if not os.path.lexists(Path(folder, each))}
            now = Inventory(Tree(folder, changed, python), self._configuration)
            files = {each for each in changed if base.tree.may_use(each) or now.tree.may_use(each)}
            self.project = project.with_experiments(base.configuration)
            report = self._report(now, Change(base, now, files, since, changed - files), whole)
        compared = {"ref": since, "commit": commit, "files": sorted(files)}
        return replace(report, details={**report.details, "since": compared})

    def _report(self, inventory: Inventory, change: Change | None = None, whole: bool = False) -> Report:
        configuration, started = self._configuration, time.time()
        self._check_patterns(inventory)
        scope = (
            Scope(inventory, change.files, change.base.tree, change.outside)
            if change and not whole
            else Scope(inventory)
        )
        proofs, self.proofs = prove_files(
            inventory, scope.contracts, self._options, self._jobs, self._setup.memory
        )
        # Contracts are compared before any of the project's code runs, since that could edit them.
        flags = [*lost_contracts(change, self._setup), *uncompared(change)] if change else []
        former_names = former_names_of(change) if change else {}
        proofs = with_failing_calls(proofs, inventory, self._setup, self._options, self._jobs)
        will_generate = any(map(inventory.functions, scope.contracts)) and not self._setup.obstacle
        # The first generator loads while the project's tests run.
        with Generator(self._setup) if will_generate else nullcontext() as generator:
            tested = Tested(self.project, inventory.tree, scope.tests_left_out)
            if scope.overlooks(inventory.tree.own(tested.usage.modules)):
                tested = Tested(self.project, inventory.tree, ())
            reuse = Reuse(inventory, tested)
            spared = reuse.skippable(proofs.claims) if self._options.cache else set()
            contracts = self._with_generated_tests(inventory, proofs.claims, spared, generator)
        contracts = with_tests_calls(self._setup, inventory, tested, contracts)
        claims = Assembly(inventory, tested).claims(contracts, scope.named)
        history = History(inventory, tested, started)
        history.note_tests()
        history.note_contracts(contracts, reuse.for_the_record)
        faults = []
        try:
            claims = history.joined(claims)
        except LedgerError as problem:
            faults.append(fault(LOCATION, f"earlier runs were not consulted: {problem}", source="test"))
        claims = strictly(claims) if configuration.strict else claims
        edited = "it changed during the run, so what was measured is not known; run again"
        faults += [fault(file, edited, source="test") for file in sorted(history.unsettled)]
        warnings = [*self.project.warnings(), *proofs.warnings, *history.warnings]
        if change:
            tests = LostTests(change, _with_room_for(change.base.configuration, self._setup), tested)
            if configuration.compare:
                self.behaviour = behaviour_of(
                    change, self._setup, self._options, tested, contracts, tests.is_test_code
                )
            flags = [
                each for each in flags if not (each.part in self.behaviour.same and is_due_to_code(each))
            ]
            lost_tests = tests.flags()
            former_names |= tests.former_names
            flags += [*lost_settings(change, claims, former_names), *lost_tests, *self.behaviour.flags]
            for name, message in loosenings(change.base.configuration, configuration, former_names):
                flags.append(change.flag(name, Owner.CONTRACT, Loss("loosened", message)))
            claims = tests.with_old_debts_waived(flagged(claims, flags, configuration))
            claims += self.behaviour.claims(claims)
            warnings += [
                *self.behaviour.warnings,
                *tests.warnings(),
                *_idle_acknowledgements(configuration, flags),
            ]
        # A file that was not collected hides its tests' names.
        elif self.project.is_whole and all("::" in name for name in tested.claims):
            self._check_waivers(claims)
        claims = [replace(each, waiver=each.waiver or waiver_of(each, configuration)) for each in claims]
        claims = [*claims, *faults] or [_nothing(change is not None)]
        claims.sort(key=lambda claim: not any("counterexample" in each.details for each in claim.evidence))
        details: dict[str, object] = {"spared": sorted(spared)} if spared else {}
        details |= {"changes": self.behaviour.changes} if self.behaviour.changes else {}
        details |= {"decorators": True} if configuration.decorators else {}
        return Report(claims=tuple(claims), warnings=tuple(warnings), details=details)

    def _check_patterns(self, inventory: Inventory) -> None:
        """All that can be checked before any work is done."""
        configuration, tree = self._configuration, inventory.tree
        functions = [name for file in inventory.contracts for name in inventory.functions(file)]
        for pattern in configuration.exclude:
            configuration.matching(pattern, [*tree.files, *tree.unreadable], "file")
        if hidden := [each for each in tree.unreadable if not inventory.excludes(each)]:
            raise UsageError(f"{hidden[0]}: this folder cannot be read; list it under `exclude` to go on")
        for file in (each for each in tree.files if each.endswith((".PY", ".Py", ".pY"))):
            if not inventory.excludes(file) and may_have_markers(tree.root / file):
                raise UsageError(f"{file}: Python cannot import it; rename it to end in .py, or exclude it")
        for pattern in configuration.no_generated_tests:
            configuration.matching(pattern, functions, "contracted function")
        for named in configuration.claims:
            functions_named(tree, configuration, named)
            reports_named(tree, configuration, named)

    def _check_waivers(self, claims: Sequence[Claim]) -> None:
        names = [claim.name for claim in claims]
        for waiver in self._configuration.waivers:
            holders = (c.name for c in claims for each in c.evidence if matches(waiver.claim, each.part))
            hint = "".join(f" (it is evidence for `{name}`)" for name in list(holders)[:1])
            self._configuration.matching(waiver.claim, names, f"claim{hint}")

    def _with_generated_tests(
        self, inventory: Inventory, claims: Sequence[Claim], spared: set[str], first: Generator | None
    ) -> list[Claim]:
        """Skips refuted contracts, which CPython has run already, and vacuous ones, which cannot fail."""
        if self._setup.obstacle:
            return list(claims)
        wanted = {
            claim.name
            for claim in claims
            if claim.evidence[0].outcome not in (Outcome.REFUTED, Outcome.VACUOUS)
            and self._configuration.generates_for(claim.name)
        } - spared
        proved = {claim.name for claim in claims if claim.verdict}
        found: dict[str, Evidence] = {}
        started = iter([first] if first else [])
        for file in dict.fromkeys(claim.path or "" for claim in claims):
            functions = {name: each for name, each in inventory.functions(file).items() if name in wanted}
            found |= generated_tests(
                self._setup, functions, proved, started, callees(inventory, [file] if functions else [])
            )
        return [replace(c, evidence=(*c.evidence, found[c.name])) if c.name in found else c for c in claims]


def _configuration_in(copy: str, folder: str, given: Input | None) -> Configuration | None:
    """The base's own. None for one that is given from outside the history, which holds for both sides."""
    if given is not None:
        if isinstance(given, Source):
            return None
        given = os.path.join(copy, os.path.relpath(os.path.realpath(given), folder))
        if not os.path.isfile(given):
            return None
    try:
        return find_configuration(Path(copy), given)[0]
    except UsageError:  # An ill-formed one waived nothing, so the defaults stand for it.
        return Configuration()


def _with_room_for(base: Configuration, setup: Setup) -> Setup:
    """Or a change could lower a limit, so that the tests which it rewrote do not finish at the base."""
    return replace(setup, timeout=max(setup.timeout, base.timeout), memory=max(setup.memory, base.memory))


def _idle_acknowledgements(configuration: Configuration, flags: Sequence[Evidence]) -> list[str]:
    used = {configuration.acknowledgement(each.part) for each in flags}
    idle = {each[0] for each in configuration.acknowledged if each not in used}
    return [
        f"`{name}` is acknowledged, but has not changed; a later change would pass" for name in sorted(idle)
    ]


def _nothing(is_limited: bool) -> Claim:
    message = "the change affects no contract or test" if is_limited else "no contract or test was found"
    evidence = Evidence(source="test", outcome=Outcome.UNKNOWN, owner=Owner.HARNESS, message=message)
    return Claim(name="gate", evidence=(evidence,))
