"""Putting a run's evidence on record, and what earlier runs on the same code have to say against it."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path

from kern.gate.abridging import abridged
from kern.gate.generated import GENERATED
from kern.gate.inventory import Inventory
from kern.gate.tests import Tested
from kern.project import ledger
from kern.project.errors import ContractError
from kern.project.fingerprints import ALL_CODE, Fingerprints, digest
from kern.project.ledger import Entry
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner

# Of an earlier observation, what is worth showing again.
_KEPT = ("counterexample", "call", "command", "seed", "traceback")
_MUTABLE = re.compile(r"^(?!['\"]).*[\[{(<]")  # As its repr suggests.
_LISTING = "listing"  # In a failure's record: a digest of the names of the project's data files.
_STATE = "state"  # In a failure's record: a digest of each file that it read and the run may have written.
# What a wrong result makes a test raise, as in `fetch()["key"]` when `fetch` returns None.
_CRASH_ON_A_RESULT = re.compile(r"the test itself raised (Type|Attribute|Key|Index|Value)Error\b")
_READ_ONLY = (
    "the project's folder is read-only, so this run is not on record, and no later run will recall it"
)


class History:
    def __init__(self, inventory: Inventory, tested: Tested, started: float) -> None:
        self._inventory, self._tree, self._tested = inventory, inventory.tree, tested
        self._started = started
        self._prints = Fingerprints(inventory.tree)
        self._markers = cache(self._markers_in)
        self._edited = cache(lambda code: set(filter(self._changed_in_run, code)))
        self._written = self._tree.own(tested.usage.written)
        self._was_edited = cache(self._was_edited_after_use)
        self._listing = digest(
            [f for f in self._tree.files if not f.endswith(".py") and f not in self._written]
        )
        self._entries: dict[int, Entry] = {}  # By the identity of their evidence, which claims share.
        self.warnings: list[str] = []
        self.unsettled: set[str] = set()  # Edited during the run, so it is not known what was measured.

    def note_tests(self) -> None:
        tree, tested = self._tree, self._tested
        files = {name: claim.path or "" for name, claim in tested.claims.items()}
        collected = {*files.values(), *tree.test_files}  # Even those that did not run.
        imported = {each for file in collected for each in tree.closure(file, True) if file}
        loaded = tree.own(tested.usage.modules) - imported
        for name, claim in tested.claims.items():
            code = tree.closure(files[name], True) if files[name] else frozenset(tree.python_files)
            used = loaded | tree.own([*tested.reach(name), *tested.usage.read_by(name)])
            used |= {ALL_CODE} if tested.usage.starts_a_process(name) else set()
            evidence = claim.evidence[0]
            has_crashed = bool(tested.reach(name) and _CRASH_ON_A_RESULT.match(evidence.message))
            self._note(claim.name, evidence, code, claim.name, used, has_crashed)

    def note_contracts(self, claims: Iterable[Claim], stored: Callable[[Evidence], Evidence]) -> None:
        """`stored` gives a piece of evidence as it is to be kept."""
        places: Counter[str] = Counter()
        for claim in claims:
            file = claim.path or ""
            places[file] += 1  # The name of a check-sat has its line, which a comment can move.
            code = self._tree.closure(file) if file.endswith(".py") else frozenset([file])
            markers = [
                self._markers(each) for each in sorted(code) if self._inventory.may_have_contracts(each)
            ]
            for each in claim.evidence:
                used = self._tree.own(str(self._tree.root / f) for f in each.details.get("files", ()))
                self._note(claim.name, each, code, (file, places[file], markers), used)
                if entry := self._entries.get(id(each)):
                    self._entries[id(each)] = replace(entry, evidence=stored(entry.evidence))

    def _markers_in(self, file: str) -> str:
        with suppress(ContractError):
            found = self._inventory.module(file).markers if file.endswith(".py") else {}
            # The kind, then the rest: ledgers hold this digest, and another shape would lose their failures.
            return digest([[each.meaning.split(" ", 1) for each in one] for one in found.values()])
        return ""

    def _changed_in_run(self, file: str) -> bool:
        return self._started < self._prints.changed_at(file) <= time.time()

    def _is_state(self, file: str) -> bool:
        """What the tests write, such as a counter or a database, is not part of the code."""
        return file in self._written or self._changed_in_run(file)

    @cached_property
    def _edited_modules(self) -> set[str]:
        return set(filter(self._was_edited, self._tree.python_files))

    def _was_edited_after_use(self, file: str) -> bool:
        """Whether it changed after it was used, and not by the tests or a process of theirs."""
        usage, path = self._tested.usage, self._tree.root / file
        if file in self._written or str(path) in usage.touched or os.path.isdir(path):
            return False
        versions = usage.versions_read(str(path))
        if changed := self._prints.changed_at(file):
            is_outdated = file.endswith(".py") or changed > usage.ended or versions - {self._modified(file)}
            return self._changed_in_run(file) and bool(is_outdated) and not usage.had_a_process_at(changed)
        folders = [str(each) for each in Path(file).parents]
        removed = next(filter(None, map(self._prints.changed_at, folders)), 0.0)
        is_by_tests = usage.had_a_process_at(removed) or not self._written.isdisjoint(folders[:-1])
        return any(0 < each <= self._started for each in versions) and not is_by_tests

    def _note(
        self,
        subject: str,
        evidence: Evidence,
        code: frozenset[str],
        key: object,
        used: set[str],
        has_crashed: bool = False,
    ) -> None:
        further = used - code
        edited = self._edited(code) - self._written
        edited |= {f for f in further if f != ALL_CODE and self._was_edited(f)}
        edited |= self._edited_modules if ALL_CODE in further else set()
        if edited:
            self.unsettled |= edited
            return
        environment = self._tested.usage.environment
        inputs = {f: self._prints.of_file(f) for f in further if not self._is_state(f)}
        details = dict(evidence.details)
        if has_crashed or evidence.verdict in (Verdict.F, Verdict.B):
            details[_LISTING] = self._listing
            if state := further - inputs.keys() - self._written:
                details[_STATE] = {f: self._prints.of_file(f) for f in sorted(state)}
        fingerprint = digest(key, evidence.source, evidence.origin, self._prints.of_files(code), environment)
        kept = replace(evidence, details=details)
        self._entries[id(evidence)] = Entry(code=fingerprint, subject=subject, evidence=kept, inputs=inputs)

    def joined(self, claims: Sequence[Claim]) -> list[Claim]:
        """Records what was noted, and adds the doubts. Raises `LedgerError`."""
        holders: dict[int, list[str]] = {}
        for claim in abridged(claims):
            for each in claim.evidence:
                holders.setdefault(id(each), []).append(claim.name)
        entries = {key: replace(each, claims=holders.get(key, ())) for key, each in self._entries.items()}
        earlier = self._recorded(list(entries.values())) if entries else {}
        doubts = {key: list(self._doubts(each, earlier[each.code])) for key, each in entries.items()}
        return [
            replace(
                c, evidence=tuple(one for each in c.evidence for one in (each, *doubts.get(id(each), ())))
            )
            for c in claims
        ]

    def _recorded(self, entries: list[Entry]) -> dict[str, list[Entry]]:
        """What was on record about the same code. A read-only checkout's ledger is only consulted."""
        root = self._tree.root
        if any(os.access(each, os.W_OK) for each in (root, (root / ledger.LOCATION).parent)):
            return ledger.record(root, entries)
        self.warnings.append(_READ_ONLY)
        earlier: dict[str, list[Entry]] = {each.code: [] for each in entries}
        for each in (each for each in ledger.entries_on_record(root) if each.code in earlier):
            earlier[each.code].append(each)
        return earlier

    def _doubts(self, now: Entry, earlier: list[Entry]) -> Iterator[Evidence]:
        """The earlier observations that contradict this one.

        An earlier T is added only beside an F, where it makes a conflict. So history never makes a T.
        """
        known = {now.evidence.verdict}
        if now.evidence.verdict is Verdict.T:  # It passes now, so a crash then was no slip in the test.
            earlier = list(map(_with_crash_as_failure, earlier))
        for verdict in (Verdict.B, Verdict.F, Verdict.T):
            if known & {verdict, Verdict.B} or (verdict is Verdict.T and Verdict.F not in known):
                continue
            found = (
                each for each in earlier if each.evidence.verdict is verdict and self._is_same(each, now)
            )
            if entry := next((each for each in found if not _is_superseded(each.evidence)), None):
                known.add(verdict)
                past, when = entry.evidence, datetime.fromtimestamp(entry.last_seen)
                yield replace(
                    past,
                    part=now.evidence.part,
                    message=f"on {when:%Y-%m-%d at %H:%M:%S}, on the same code: {past.message}",
                    details={"basis": "history", **{k: past.details[k] for k in _KEPT if k in past.details}},
                )

    def _is_same(self, past: Entry, now: Entry) -> bool:
        """Runs that end differently may use different files, so both lists count."""
        # What seemed to be state then, and is a plain input now, was edited by someone during that run.
        mistaken = {f: was for f, was in past.evidence.details.get(_STATE, {}).items() if f in now.inputs}
        changed = (f for f, was in {**past.inputs, **mistaken}.items() if self._prints.of_file(f) != was)
        # A file that only this run read is a change only if it is new. A checkout makes each one look so.
        is_any_new = past.evidence.details.get(_LISTING) != self._listing
        added = (f for f in now.inputs if f not in past.inputs and self._modified(f) > past.last_seen)
        return not any(not self._is_state(each) for each in changed) and not (is_any_new and any(added))

    def _modified(self, file: str) -> float:
        """Only of data, since a mere comment would change this for Python."""
        path = self._tree.root / file
        return os.path.getmtime(path) if path.is_file() and not file.endswith(".py") else 0.0


def _with_crash_as_failure(past: Entry) -> Entry:
    if past.evidence.outcome is Outcome.ERRORED and _LISTING in past.evidence.details:
        return replace(past, evidence=replace(past.evidence, outcome=Outcome.FAILED, owner=Owner.CODE))
    return past


def _is_superseded(past: Evidence) -> bool:
    """A generated failure with no `line` dates from when `ensures` saw objects as they were on entry."""
    is_older = past.origin == GENERATED and "line" not in past.details and "that ensures " in past.message
    return is_older and any(map(_MUTABLE.search, past.details.get("counterexample", {}).values()))
