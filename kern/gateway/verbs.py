"""`prove`, `check` and `join`: what the commands of those names do."""

from pathlib import Path

from kern.gateway.calls import DEFAULT_MEMORY, DEFAULT_TIMEOUT, fault, require_limits
from kern.gateway.contracts import Decided, Options, Progress
from kern.gateway.dispatch import decide
from kern.gateway.errors import ContractError, UsageError
from kern.gateway.outputs import require_writable, write_whole
from kern.gateway.sources import (
    Input,
    PathLike,
    Source,
    expand,
    is_report,
    load,
    load_report,
    read_file,
)
from kern.logic.limits import MAX_CERTIFICATE_BYTES
from kern.project.cache import Cache
from kern.verdict.claims import Claim, Report

_TRUST_WARNING = "--trust-solver is on: an unsat answer counts as proved even where its proof was not checked"


def prove(
    *contracts: Input,
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    certificate: PathLike | None = None,
    allow_vacuous: bool = False,
    strict: bool = False,
    trust_solver: bool = False,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Decide each check-sat and each contracted function: in .smt2 and .py files, folders, or a `Source`.

    `timeout` is in seconds for each claim, and `memory` in MB for each process. With one contract,
    `certificate` names a file to keep its proofs and counterexamples in. `cache` is a folder under
    whose `.kern/` certificates are kept, and `scheduler` the address of a dask scheduler. `progress` is
    called, from other threads, with a line about each stage. Raises `UsageError` or its subclass
    `ContractError`.
    """
    found = expand(contracts)
    if certificate is not None:
        if len(found) > 1:
            raise UsageError(f"a certificate is for one contract, but {len(found)} were given")
        require_writable(certificate, found)
    options = Options(
        timeout,
        allow_vacuous,
        strict,
        trust_solver,
        certificate is not None,
        progress,
        cache_in(cache),
        scheduler,
    )
    decided = decide_all(found, options, jobs, memory)
    claims = [claim for each in decided for claim in each.claims]
    if certificate is not None:
        try:
            write_whole(certificate, decided[0].certificate())
        except OSError as problem:
            claims.append(
                fault(str(certificate), f"the certificate could not be written: {problem.strerror}")
            )
    return report_of(claims, decided, options)


def check(
    contract: Input,
    certificate: PathLike | None = None,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    allow_vacuous: bool = False,
    strict: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Check a stored certificate against `contract`, or a bundle alone. A rejection is N.

    A solver is needed only for Python entries of an earlier translator, and for assumptions that the
    certificate does not show to be consistent.
    """
    if not isinstance(contract, Source) and Path(contract).is_dir():
        raise UsageError(f"{contract}: a certificate is for one contract, and this is a folder")
    options = Options(timeout, allow_vacuous, strict, progress=progress)
    if certificate is None:
        if isinstance(contract, Source) or Path(contract).suffix.lower() in (".smt2", ".py"):
            raise UsageError("give a contract with its certificate, or a bundle alone")
        from kern.gateway.unsealing import check_bundle

        _require_sense(options, jobs, memory)
        return check_bundle(contract, options, jobs, memory)
    if Path(certificate).suffix.lower() in (".smt2", ".py"):
        raise UsageError(f"{certificate}: the contract comes first, and then its certificate")
    stored = read_file(certificate, MAX_CERTIFICATE_BYTES)
    decided = decide_all(expand([contract]), options, jobs, memory, stored)
    return report_of(decided[0].claims, decided, options)


def join(
    *contracts: Input,
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    allow_vacuous: bool = False,
    strict: bool = False,
    trust_solver: bool = False,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Take contracts and JUnit reports as evidence on one claim: a proof and a failing test are B."""
    from kern.testing.junit.reports import read_report

    options = Options(
        timeout, allow_vacuous, strict, trust_solver, False, progress, cache_in(cache), scheduler
    )
    found = expand(contracts, with_reports=True)
    reported = {each: read_report(*load_report(each)) for each in found if is_report(each)}
    decided = decide_all([each for each in found if each not in reported], options, jobs, memory)
    name = " + ".join(each.name if isinstance(each, Source) else str(each) for each in found)
    evidence = [one for each in decided for claim in each.claims for one in claim.evidence]
    evidence += [one for each in reported.values() for one in each]
    return report_of([Claim(name=name, evidence=tuple(evidence))], decided, options)


def cache_in(folder: PathLike | None) -> Cache | None:
    return None if folder is None else Cache(Path(folder))


def _require_sense(options: Options, jobs: int | None, memory: int) -> None:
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
    _require_sense(options, jobs, memory)
    decided = decide(contracts, lambda each: (load(each), certificate), options, jobs, memory)
    if decided and not any(each.claims for each in decided):
        raise ContractError("no function here has a `# @kern:` marker", load(contracts[0]).name, 1, 1)
    return decided


def report_of(claims: list[Claim], decided: list[Decided], options: Options) -> Report:
    warnings = [_TRUST_WARNING] if options.trust_solver else []
    return Report(claims=tuple(claims), warnings=(*warnings, *(w for each in decided for w in each.warnings)))
