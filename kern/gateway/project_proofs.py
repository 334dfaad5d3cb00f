"""Proving a project's contracts under names relative to its root, wherever kern was started."""

import os
from collections.abc import Sequence
from dataclasses import replace

from kern.gateway.contracts import ContractRun, Decided, Options
from kern.gateway.desk import Desk, at_desks
from kern.gateway.errors import ContractError
from kern.gateway.functions import FunctionRun
from kern.gateway.sources import is_python
from kern.gateway.survey import Survey
from kern.verdict.claims import Claim, Report


def prove_files(
    survey: Survey, files: Sequence[str], options: Options, jobs: int | None, memory: int
) -> Report:
    """Raises `ContractError`."""
    prefix = os.path.join(survey.tree.root, "")

    def work(desk: Desk, file: str) -> Decided:
        source = survey.source(file)
        try:
            return (FunctionRun if is_python(source) else ContractRun)(desk, source, options).run()
        except ContractError as problem:
            raise ContractError(problem.message, file, *problem.args[2:]) from None

    def shortened(claim: Claim, file: str) -> Claim:
        name = claim.name.removeprefix(prefix)
        evidence = (
            replace(each, origin=file, part=name, message=each.message.replace(prefix, ""))
            for each in claim.evidence
        )
        return replace(claim, name=name, path=file, evidence=tuple(evidence))

    decided = at_desks(work, files, jobs, memory) if files else []
    claims = [shortened(c, file) for file, each in zip(files, decided, strict=True) for c in each.claims]
    warnings = [warning.removeprefix(prefix) for each in decided for warning in each.warnings]
    return Report(claims=tuple(claims), warnings=tuple(warnings))
