"""Proving a project's contracts under names relative to its root, wherever kern was started."""

import os
from collections.abc import Sequence
from dataclasses import replace

from kern.gateway.contracts import Options
from kern.gateway.dispatch import decide
from kern.gateway.errors import ContractError
from kern.gateway.survey import Survey
from kern.verdict.claims import Claim, Report


def prove_files(
    survey: Survey, files: Sequence[str], options: Options, jobs: int | None, memory: int
) -> Report:
    """Raises `ContractError`."""
    prefix = os.path.join(survey.tree.root, "")

    def shortened(claim: Claim, file: str) -> Claim:
        name = claim.name.removeprefix(prefix)
        evidence = (
            replace(each, origin=file, part=name, message=each.message.replace(prefix, ""))
            for each in claim.evidence
        )
        return replace(claim, name=name, path=file, evidence=tuple(evidence))

    try:
        decided = decide(files, lambda file: (survey.source(file), None), options, jobs, memory)
    except ContractError as problem:
        raise ContractError(problem.message, problem.path.removeprefix(prefix), *problem.args[2:]) from None
    claims = [shortened(c, file) for file, each in zip(files, decided, strict=True) for c in each.claims]
    warnings = [warning.removeprefix(prefix) for each in decided for warning in each.warnings]
    return Report(claims=tuple(claims), warnings=tuple(warnings))
