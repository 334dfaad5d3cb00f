"""Running the tests of a copy of the base."""

import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from kern.gateway.calls import DEFAULT_MAX_DISCARDED
from kern.gateway.survey import Survey
from kern.testing.blame import Classifier, Finding
from kern.testing.launch import Setup
from kern.testing.supervisor import WHOLE_RUN, PytestRefused, observe
from kern.verdict.evidence import Outcome, Owner

# A pytest plugin, without which an installed project would lend the base its present code.
_PLUGIN = "_kern_base"
_REDIRECTION = """import os, sys
inside = [os.path.relpath(each, {folder!r}) for each in map(os.path.realpath, sys.path)]
copied = [each for each in (*inside, "src") if not each.startswith("..") and os.path.isdir(each)]
sys.path[:0] = map(os.path.abspath, copied)
"""


class Ran(NamedTuple):
    key: str  # Pytest's name for it.
    finding: Finding
    can_fail: bool  # As shown by a probe.


class BaseTests:
    def __init__(self, base: Survey, setup: Setup) -> None:
        """`setup` is that of the project as it is now."""
        self._now, self._copy = setup.folder, base.tree.root
        (self._copy / f"{_PLUGIN}.py").write_text(_REDIRECTION.format(folder=setup.folder), encoding="utf-8")
        arguments, sources = ("-p", _PLUGIN, *base.configuration.pytest), base.configuration.sources
        self._setup = replace(
            setup, folder=str(self._copy), arguments=arguments, sources=sources, reach=False
        )

    def run(self, done: Collection[str], probe: bool = False) -> dict[str, Ran]:
        """All but those `done`, by the names that their claims would have."""
        try:
            seen = observe(replace(self._setup, probe=probe), done=[*done, WHOLE_RUN])
        except PytestRefused as refusal:
            return {WHOLE_RUN: Ran(WHOLE_RUN, Finding(Outcome.ERRORED, Owner.HARNESS, str(refusal)), False)}
        classifier = Classifier(DEFAULT_MAX_DISCARDED, False, lambda path: os.path.relpath(path, self._copy))
        found = {}
        for key, record in seen.records.items():
            file, separator, rest = key.partition("::")
            path = key if key == WHOLE_RUN else classifier.shown(os.path.join(seen.root, file))
            name = path + separator + rest.replace(str(self._copy), self._now)
            can_fail = record.get("probe", {}).get("finding") == "noticed"
            found[name] = Ran(key, classifier.classify(record), can_fail)
        return found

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
                os.utime(target, (0, 0))  # Within one second, Python would take its old bytecode.
