"""From the contracts that a call names to its report."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kern.project.errors import ContractError, UsageError
from kern.project.limits import require_limits
from kern.project.sources import PathLike, Source, load
from kern.proving.contracts import Decided, Options
from kern.proving.dispatch import decide
from kern.verdict.claims import Claim, Report

if TYPE_CHECKING:
    from kern.project.cache import Cache

_TRUST_WARNING = "--trust-solver is on: an unsat answer counts as proved even where its proof was not checked"


def cache_in(folder: PathLike | None) -> "Cache | None":
    if folder is None:
        return None
    from kern.project.cache import Cache  # Hashing is slow to import.

    return Cache(Path(folder))


def require_sense(options: Options, jobs: int | None, memory: int) -> None:
    require_limits(options.timeout, memory, jobs)
    if options.allow_vacuous and options.strict:
        raise UsageError("--strict requires the vacuity check that --allow-vacuous skips; give one of them")


def decide_all(
    contracts: list[Path | Source],
    options: Options,
    jobs: int | None,
    memory: int,
    certificate: str | None = None,
) -> list[Decided]:
    require_sense(options, jobs, memory)
    decided = decide(contracts, lambda each: (load(each), certificate), options, jobs, memory)
    if decided and not any(each.claims for each in decided):
        name = contracts[0].name if isinstance(contracts[0], Source) else str(contracts[0])
        raise ContractError("no function here has a `# @kern:` marker", name, 1, 1)
    return decided


def report_of(
    claims: list[Claim], decided: list[Decided], options: Options, more: Sequence[str] = ()
) -> Report:
    """`more` are further warnings."""
    warnings = [_TRUST_WARNING] if options.trust_solver else []
    warnings += [*more, *(w for each in decided for w in each.warnings)]
    details = {"decorators": True} if options.decorators else {}
    return Report(claims=tuple(claims), warnings=tuple(warnings), details=details)
