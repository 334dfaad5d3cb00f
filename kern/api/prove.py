"""`kern.prove`, and the command of that name."""

from collections.abc import Sequence

from kern.api.searching import Search, contracts_in, reads_decorators, search_open_claims
from kern.project.errors import UsageError, fault
from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.project.outputs import require_writable, write_whole
from kern.project.sources import Input, PathLike
from kern.proving.contracts import Options, Progress
from kern.proving.reports import cache_in, decide_all, report_of
from kern.verdict.claims import Report

_SECONDS_IN_A_SURVEY = 5.0


def prove(
    *contracts: Input,
    timeout: float | None = None,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    certificate: PathLike | None = None,
    allow_vacuous: bool = False,
    strict: bool = False,
    trust_solver: bool = False,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    python: PathLike | None = None,
    search: bool = True,
    unconfined: bool | None = None,
    decorators: bool | None = None,
    survey: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Decide each check-sat and each contracted function: in .smt2 and .py files, folders, or a `Source`.

    `timeout` is in seconds for each claim, and `memory` in MB for each process. With one contract,
    `certificate` names a file to keep its proofs and counterexamples in. `cache` is a folder under
    whose `.kern/` certificates are kept, and `scheduler` the address of a dask scheduler. With `search`, a
    function that the prover leaves open is run under `python`, confined, to find a failing call. `decorators`
    reads icontract's and deal's as contracts. With `survey`, every function is a claim that it cannot crash.
    `progress` is called, from other threads, with a line about each stage. Raises `UsageError` or its
    subclass `ContractError`.
    """
    seconds = (_SECONDS_IN_A_SURVEY if survey else DEFAULT_TIMEOUT) if timeout is None else timeout
    options = Options(
        seconds,
        allow_vacuous,
        strict,
        trust_solver,
        certificate is not None,
        progress,
        cache_in(cache),
        scheduler,
        decorators=reads_decorators(decorators),
        searches=search,
    )
    running = Search(python, bool(unconfined)) if search else None
    if not survey:
        return proved(contracts, options, jobs, memory, certificate, running)
    if certificate is not None:
        raise UsageError("a survey has no certificate; give a function a contract to get one")
    from kern.api.survey import surveyed

    return surveyed(contracts, options, running, jobs, memory)


def proved(
    contracts: Sequence[Input],
    options: Options,
    jobs: int | None,
    memory: int,
    certificate: PathLike | None = None,
    search: Search | None = None,
) -> Report:
    found, warnings = contracts_in(contracts, options.decorators)
    if certificate is not None:
        if len(found) > 1:
            raise UsageError(f"a certificate is for one contract, but {len(found)} were given")
        require_writable(certificate, found, "certificate")
    decided = decide_all(found, options, jobs, memory)
    search_open_claims(found, decided, search, options, jobs, memory)
    claims = [claim for each in decided for claim in each.claims]
    if certificate is not None:
        try:
            write_whole(certificate, decided[0].certificate())
        except OSError as problem:
            claims.append(
                fault(str(certificate), f"the certificate could not be written: {problem.strerror}")
            )
    return report_of(claims, decided, options, warnings)
