"""Skipping a generated test when its function is proved, and it found nothing before on the same code."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from kern.gate.generated import GENERATED
from kern.gate.inventory import Function, Inventory
from kern.gate.tests import Tested
from kern.project import ledger
from kern.project.configuration import matches
from kern.project.fingerprints import digest
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome

_KEY = "definitions"  # In a generated test's record: a digest of all that it could run.
_FOUND_NOTHING = {Outcome.PASSED, Outcome.STARVED, Outcome.UNSUPPORTED}


class Reuse:
    def __init__(self, inventory: Inventory, tested: Tested) -> None:
        self._inventory, self._tested = inventory, tested
        self._digest = cache(self._digest_of)

    def skippable(self, proofs: Sequence[Claim]) -> set[str]:
        """Of these claims, whose proofs have just been checked."""
        proved = {c.name for c in proofs if c.verdict and c.name in self._inventory.functions(c.path or "")}
        seen: dict[str, set[Outcome]] = defaultdict(set)
        with suppress(ledger.LedgerError):  # It is reported when the run is recorded.
            for each in ledger.entries_on_record(self._inventory.tree.root, GENERATED):
                name, details = each.subject, each.evidence.details
                is_doubt = each.evidence.outcome is Outcome.FAILED and _KEY not in details
                if name in proved and (is_doubt or details.get(_KEY) == self._digest(name)):
                    seen[name].add(each.evidence.outcome)
        clean = (name for name, outcomes in seen.items() if outcomes <= _FOUND_NOTHING)
        return {n for n in clean if self._inventory.configuration.generates_for(n) and not self._is_needed(n)}

    def for_the_record(self, evidence: Evidence) -> Evidence:
        if evidence.origin != GENERATED:
            return evidence
        return replace(evidence, details={**evidence.details, _KEY: self._digest(evidence.part)})

    def _function(self, name: str) -> Function:
        return self._inventory.functions(name.rpartition("::")[0])[name]

    def _is_needed(self, name: str) -> bool:
        """Whether it may be the only test of a claim that requires one."""
        configuration, function = self._inventory.configuration, self._function(name)
        # A claim that names it among its `contracts` does not take up the tests that execute it.
        is_named = any(matches(each, name) for claim in configuration.claims for each in claim.contracts)
        is_tested = any(each.verdict for each in self._tested.executing(function.file, function.node))
        return "test" in configuration.required_of(name) and (is_named or not is_tested)

    def _digest_of(self, name: str) -> str:
        function = self._function(name)
        markers = function.module.markers.get(function.node, [])
        exceptions = (each.exception for each in markers if each.exception)
        code = [ast.Name(function.name), *(each.condition for each in markers), *exceptions]
        meaning = self._inventory.definitions.meaning(function.file, code)
        return digest(
            [each.meaning for each in markers],
            meaning,
            self._tested.usage.environment,
        )
