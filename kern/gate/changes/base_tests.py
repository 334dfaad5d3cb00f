"""Running the tests of the base, confined, each time in a new copy of it."""

import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from kern.gate.inventory import Inventory
from kern.project.limits import DEFAULT_MAX_DISCARDED
from kern.testing.blame import Classifier, Finding
from kern.testing.protocol.records import Noticed
from kern.testing.runner.cases import Cases, claim_name, collected_cases
from kern.testing.runner.launch import Setup
from kern.testing.runner.suite import hides_a_failure
from kern.testing.runner.supervisor import WHOLE_RUN, PytestRefused, observe
from kern.verdict.evidence import Outcome, Owner
from kern.workers.confinement.refusals import UNHEARD
from kern.workers.masking import mask_parameters


class Ran(NamedTuple):
    key: str  # Pytest's name for it.
    finding: Finding
    can_fail: bool  # As shown by a probe.
    refusal: str = ""  # What confinement kept it from doing. If anything, the finding shows nothing.
    is_vacuous: bool = False  # As shown by a probe.
    is_failing_unseen: bool = False


class BaseTests:
    def __init__(self, base: Inventory, setup: Setup) -> None:
        """`setup` is that of the project as it is now."""
        self._now, self._copy = setup.folder, base.tree.root
        self._test_files = base.tree.test_files
        self._setup = replace(
            setup,
            arguments=base.configuration.pytest,
            sources=base.configuration.sources,
            reach=False,
            is_experiment=True,
            copied=str(self._copy),
        )

    def run(self, done: Collection[str], probe: bool = False) -> dict[str, Ran]:
        """All but those `done`, by the names that their claims would have."""
        if self._setup.obstacle:
            unrun = Finding(Outcome.UNKNOWN, Owner.HARNESS, "it cannot be confined")
            return {WHOLE_RUN: Ran(WHOLE_RUN, unrun, False, "run unconfined")}
        try:
            seen = observe(replace(self._setup, probe=probe), done=[*done, WHOLE_RUN])
        except PytestRefused as problem:
            return {WHOLE_RUN: Ran(WHOLE_RUN, Finding(Outcome.ERRORED, Owner.HARNESS, str(problem)), False)}
        classifier = Classifier(DEFAULT_MAX_DISCARDED, False, lambda path: os.path.relpath(path, self._now))
        in_collection = next((action for key, action in seen.refusals.items() if "::" not in key), "")
        found = {}
        for key, record in seen.records.items():
            name = mask_parameters(claim_name(key, seen.root, self._now))
            can_fail = isinstance(record.probe, Noticed)
            unheard = record.traceback.partition(UNHEARD)[2].partition("\n")[0]
            finding, refusal = classifier.classify(record), seen.refusals.get(key, unheard)
            if finding.outcome is Outcome.SKIPPED:  # Perhaps by a `skipif` that tried to reach a server.
                refusal = refusal or in_collection
            probed = classifier._replace(expects_probes=probe).classify(record)
            found[name] = Ran(
                key, finding, can_fail, refusal, probed.outcome is Outcome.VACUOUS, hides_a_failure(record)
            )
        return found

    def cases(self, files: Collection[str]) -> Cases:
        """Of at least these files."""
        ignored = (f"--ignore={each}" for each in self._test_files if each not in files)
        return collected_cases(replace(self._setup, arguments=(*self._setup.arguments, *ignored)))

    def update(self, files: Iterable[str]) -> None:
        """Makes these files of the copy what they are now."""
        for file in files:
            source, target = os.path.join(self._now, file), Path(os.path.normpath(self._copy / file))
            if os.path.realpath(target.parent) != str(target.parent):
                continue  # Through a link, this could write outside the copy.
            with suppress(OSError):
                target.unlink(missing_ok=True)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, target)
