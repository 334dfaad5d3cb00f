"""Proving a project's contracts under names relative to its root, wherever kern was started."""

import os
from collections.abc import Sequence
from dataclasses import replace

from kern.gate.inventory import Inventory
from kern.project.errors import ContractError
from kern.proving.contracts import Decided, Options, is_open
from kern.proving.dispatch import decide
from kern.testing.refuting import Unsettled, searched
from kern.testing.runner.launch import Setup
from kern.verdict.claims import Claim, Report

Proofs = list[tuple[str, Decided]]  # By the name that the claims give their file.


def prove_files(
    inventory: Inventory, files: Sequence[str], options: Options, jobs: int | None, memory: int
) -> tuple[Report, Proofs]:
    """Raises `ContractError`."""
    prefix = os.path.join(inventory.tree.root, "")

    def shortened(claim: Claim, file: str) -> Claim:
        name = claim.name.removeprefix(prefix)
        evidence = (
            replace(each, origin=file, part=name, message=each.message.replace(prefix, ""))
            for each in claim.evidence
        )
        return replace(claim, name=name, path=file, evidence=tuple(evidence))

    try:
        decided = decide(files, lambda file: (inventory.source(file), None), options, jobs, memory)
    except ContractError as problem:
        raise ContractError(problem.message, problem.path.removeprefix(prefix), *problem.args[2:]) from None
    proofs = list(zip(files, decided, strict=True))
    claims = [shortened(claim, file) for file, each in proofs for claim in each.claims]
    warnings = [warning.removeprefix(prefix) for each in decided for warning in each.warnings]
    return Report(claims=tuple(claims), warnings=(*inventory.warnings(), *warnings)), proofs


def with_failing_calls(
    proofs: Report, inventory: Inventory, setup: Setup, options: Options, jobs: int | None
) -> Report:
    """Runs the functions that the prover left open, but for those that are to get no generated calls."""
    by_file: dict[str, list[Claim]] = {}
    for claim in proofs.claims:
        if is_open(claim) and inventory.configuration.generates_for(claim.name) and not setup.obstacle:
            by_file.setdefault(claim.path or "", []).append(claim)
    files = [Unsettled(file, inventory.source(file), claims) for file, claims in by_file.items()]
    found = searched(setup, files, options, jobs)
    return replace(proofs, claims=tuple(found.get(each.name, each) for each in proofs.claims))
