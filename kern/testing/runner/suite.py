"""A run of the project's tests, as one claim for each test."""

import os
import shlex
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from kern.testing.blame import UNFINISHED, Classifier
from kern.testing.excerpts import excerpt
from kern.testing.protocol.events import Event, Probed
from kern.testing.protocol.plans import Orders
from kern.testing.protocol.records import Flaky, Loss, Noticed, Record, Undecided, Vacuous
from kern.testing.runner.guest import GuestTimedOut
from kern.testing.runner.launch import Setup, launched
from kern.testing.runner.supervisor import WHOLE_RUN, Observations, observe
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome
from kern.workers.masking import mask, mask_parameters, masker

_WORTH_RETRYING = (Outcome.ERRORED, Outcome.TIMEOUT, Outcome.STARVED, Outcome.UNKNOWN)
_GREEN = (Outcome.PASSED, Outcome.VACUOUS, Outcome.SKIPPED)


@dataclass(frozen=True)
class SuiteRun:
    claims: dict[str, Claim]  # By pytest's name for the test.
    observations: Observations
    classifier: Classifier


def run_suite(setup: Setup, retries: int, max_discarded: float) -> SuiteRun:
    """Raises `PytestRefused`."""
    classifier = Classifier(
        max_discarded, setup.probe, cache(lambda path: os.path.relpath(path, setup.folder))
    )
    seen = observe(setup)
    earlier: dict[str, list[dict[str, str]]] = {}
    for _ in range(retries):
        findings = {name: classifier.classify(record) for name, record in seen.records.items()}
        unmeasured = {name: each for name, each in findings.items() if each.outcome in _WORTH_RETRYING}
        if seen.records.get(WHOLE_RUN, Record()).loss in (Loss.REJECTED, Loss.EXITED):
            del unmeasured[WHOLE_RUN]  # A rerun of some tests cannot lift a verdict on them all.
        if not unmeasured:
            break
        setup = replace(setup, timeout=2 * setup.timeout, memory=2 * setup.memory)
        again = observe(setup, done=findings.keys() - unmeasured.keys())
        for name, finding in unmeasured.items():
            earlier.setdefault(name, []).append(
                {"outcome": finding.outcome.value, "message": finding.message}
            )
            if name not in seen.lines and WHOLE_RUN not in again.records:  # Its tests now stand for it.
                del seen.records[name]
        seen.records |= again.records
        seen.lines |= again.lines
    _probe_in_copy(setup, seen.records)
    for name, record in seen.records.items():
        if setup.probe and not record.probe and record.to_probe():
            seen.records[name] = replace(record, probe=UNFINISHED)
    claims = _Claims(setup, seen, classifier)
    made = {name: claims.of(name, earlier.get(name, [])) for name in seen.records}
    return SuiteRun(made, seen, classifier)


def hides_a_failure(record: Record) -> bool:
    return isinstance(record.probe, Vacuous) and record.probe.is_failing


def _probe_in_copy(setup: Setup, records: dict[str, Record]) -> None:
    """For tests that could not be probed in the original. One that is not reached keeps its finding."""
    pending = {
        name: green
        for name, each in records.items()
        if isinstance(each.probe, Undecided) and each.probe.needs_copy and (green := each.to_probe())
    }
    if not pending or setup.copied:
        return
    setup = replace(setup, reach=False, usage=None, is_experiment=True, copied=setup.folder)
    with (
        suppress(GuestTimedOut, OSError),
        launched(setup, Orders(only_probes=True, unprobed=pending)) as guest,
    ):
        for event in guest.messages(Event):
            if isinstance(event, Probed):
                setup.announce(f"probing {mask_parameters(event.name)}")
                records[event.name] = replace(records[event.name], probe=event.finding)


class _Claims:
    def __init__(self, setup: Setup, seen: Observations, classifier: Classifier) -> None:
        self._seen = seen
        self._classifier = classifier
        self._mask_parameters = masker().mask_parameters  # Once, since it reads the whole environment.
        self._names: Counter[str] = Counter()
        options = list(setup.arguments)
        for path in seen.paths:
            if path in options:
                del options[-1 - options[::-1].index(path)]
        own = [] if setup.python == sys.executable else ["--python", setup.python]
        own += [word for source in setup.sources for word in ("--source", source)]
        options = list(map(mask, options))
        self._command = shlex.join(
            ["kern", "test", *own, "--", *options] if options else ["kern", "test", *own]
        )

    def of(self, name: str, earlier: list[dict[str, str]]) -> Claim:
        record = self._seen.records[name]
        finding = self._classifier.classify(record)
        file, separator, rest = name.partition("::")
        path = None if name == WHOLE_RUN else self._classifier.shown(os.path.join(self._seen.root, file))
        shown = f"{path}{separator}{rest}" if path else name
        reproduced = path and shown
        if (masked := self._mask_parameters(shown)) != shown:
            reproduced = f"{path}{separator}{rest.partition('[')[0]}"
            self._names[masked] += 1  # Masking must not make two tests one.
            shown = masked if self._names[masked] == 1 else f"{masked[:-1]}-{self._names[masked]}]"
        line = self._seen.lines.get(name)
        tracebacks = filter(None, [record.traceback, *(step.traceback for step in record.steps)])
        details: dict[str, Any] = {
            "basis": "observed",
            "seconds": round(record.seconds, 6),
            "command": self._reproducing(reproduced, record.seed),
            "traceback": excerpt("\n\n".join(tracebacks)),
            "output": "" if finding.outcome in _GREEN else excerpt(record.output),
            "seed": record.seed,
            "inputs": dict(zip(("reached", "generated"), record.inputs or (), strict=False)),
            "probe": self._probe(record) | ({"is_failing": True} if hides_a_failure(record) else {}),
            "earlier_attempts": earlier,
        }
        message = finding.message + (f" (attempt {len(earlier) + 1})" if earlier else "")
        evidence = Evidence(
            source="test",
            outcome=finding.outcome,
            owner=finding.owner,
            message=message,
            part=shown,
            details={key: value for key, value in details.items() if value},
        )
        return Claim(name=shown, path=path, line=None if line is None else line + 1, evidence=(evidence,))

    def _reproducing(self, test: str | None, seed: str | None) -> str:
        words = [f"./{test}" if test.startswith(("-", "@")) else test] if test else self._seen.paths
        words = list(map(self._mask_parameters, words))
        return " ".join(
            [self._command, *map(shlex.quote, [*words, f"--hypothesis-seed={seed}"] if seed else words)]
        )

    def _probe(self, record: Record) -> dict[str, object]:
        match record.probe:
            case Noticed(injection, functions, check):
                place = (
                    {"check": f"{self._classifier.shown(check[0])}:{check[1]}"} if check and check[0] else {}
                )
                return {"finding": "noticed", "spoil": injection, "functions": functions, **place}
            case Vacuous(reason, (path, line), _, functions, tried):
                evidence = {"reason": reason, "check": f"{self._classifier.shown(path)}:{line}"}
                return {"finding": "vacuous", **evidence, "functions": list(functions), "tried": list(tried)}
            case Undecided(reason):
                return {"finding": "undecided", "reason": reason}
            case Flaky():
                return {"finding": "flaky"}
        return {"finding": "smoke"} if record.is_smoke else {}
