"""`kern.prove`, and the command of that name."""

from collections.abc import Sequence

from kern.project.errors import UsageError, fault
from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.project.outputs import require_writable, write_whole
from kern.project.sources import Input, PathLike, expand
from kern.proving.contracts import Options, Progress
from kern.proving.reports import cache_in, decide_all, report_of
from kern.verdict.claims import Report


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
    keeps_entries = certificate is not None
    options = Options(
        timeout, allow_vacuous, strict, trust_solver, keeps_entries, progress, cache_in(cache), scheduler
    )
    return proved(contracts, options, jobs, memory, certificate)


def proved(
    contracts: Sequence[Input],
    options: Options,
    jobs: int | None,
    memory: int,
    certificate: PathLike | None = None,
) -> Report:
    found = expand(contracts)
    if certificate is not None:
        if len(found) > 1:
            raise UsageError(f"a certificate is for one contract, but {len(found)} were given")
        require_writable(certificate, found, "certificate")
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
