"""Proving a project's contracts under names relative to its root, wherever kern was started."""

import os
from collections.abc import Sequence
from dataclasses import replace

from kern.gate.inventory import Inventory
from kern.project.errors import ContractError
from kern.proving.contracts import Decided, Options
from kern.proving.dispatch import decide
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
