"""`kern.check`, and the command of that name."""

from pathlib import Path

from kern.logic.limits import MAX_CERTIFICATE_BYTES
from kern.project.errors import UsageError
from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.project.sources import Input, PathLike, Source, expand, read_file
from kern.proving.contracts import Options, Progress
from kern.proving.reports import decide_all, report_of, require_sense
from kern.verdict.claims import Report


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
        from kern.bundle.verify import check_bundle

        require_sense(options, jobs, memory)
        return check_bundle(contract, options, jobs, memory)
    if Path(certificate).suffix.lower() in (".smt2", ".py"):
        raise UsageError(f"{certificate}: the contract comes first, and then its certificate")
    stored = read_file(certificate, MAX_CERTIFICATE_BYTES)
    decided = decide_all(expand([contract]), options, jobs, memory, stored)
    return report_of(decided[0].claims, decided, options)
