"""`kern.check`, and the command of that name."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kern.api.searching import reads_decorators
from kern.checker.certificate import read_certificate
from kern.checker.rejection import Rejected
from kern.logic.limits import MAX_CERTIFICATE_BYTES
from kern.project.errors import UsageError
from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.project.sources import Input, PathLike, Source, expand, read_file
from kern.proving.contracts import FAILING_CALL, Options, Progress
from kern.proving.reports import decide_all, report_of, require_sense
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Outcome, Owner


def check(
    contract: Input,
    certificate: PathLike | None = None,
    *,
    old: PathLike | None = None,
    since: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    allow_vacuous: bool = False,
    strict: bool = False,
    decorators: bool | None = None,
    progress: Progress | None = None,
) -> Report:
    """Check a stored certificate against `contract`, or a bundle alone. A rejection is N.

    For a certificate of `diff`, `contract` is the new file or folder, with `old` or `since` as there.
    A solver is needed only for Python entries of an earlier translator, and for assumptions that the
    certificate does not show to be consistent.
    """
    options = Options(timeout, allow_vacuous, strict, progress=progress)
    if old is not None or since is not None:
        if certificate is None or isinstance(contract, Source) or None not in (old, since):
            raise UsageError("give the old and the new path, or else --since, and then the certificate")
        from kern.api.diff import checked

        require_sense(options, jobs, memory)
        options = replace(options, decorators=reads_decorators(decorators))
        return checked(
            old, contract, since, read_file(certificate, MAX_CERTIFICATE_BYTES), options, jobs, memory
        )
    if not isinstance(contract, Source) and Path(contract).is_dir():
        raise UsageError(f"{contract}: a certificate is for one contract, and this is a folder")
    if certificate is None:
        if isinstance(contract, Source) or Path(contract).suffix.lower() in (".smt2", ".py"):
            raise UsageError("give a contract with its certificate, or a bundle alone")
        from kern.bundle.verify import check_bundle

        require_sense(options, jobs, memory)
        return check_bundle(contract, options, jobs, memory)
    if Path(certificate).suffix.lower() in (".smt2", ".py"):
        raise UsageError(f"{certificate}: the contract comes first, and then its certificate")
    options = replace(options, decorators=reads_decorators(decorators))
    stored = read_file(certificate, MAX_CERTIFICATE_BYTES)
    if '"comparison": ' in stored.partition("\n")[0]:
        raise UsageError(f"{certificate} is from `kern diff`; give OLD NEW before it, or else --since")
    decided = decide_all(expand([contract]), options, jobs, memory, stored)
    return report_of(_with_failing_calls(decided[0].claims, stored), decided, options)


def _with_failing_calls(claims: list[Claim], certificate: str) -> list[Claim]:
    """Only the project's code could confirm one, and checking runs none. So each stays N, and says so."""
    with suppress(Rejected, ValueError):
        if f'"{FAILING_CALL}"' in certificate:
            return [_noting(*each) for each in zip(claims, read_certificate(certificate), strict=True)]
    return claims


def _noting(claim: Claim, entry: object) -> Claim:
    call = entry.get(FAILING_CALL) if isinstance(entry, dict) else None
    if not isinstance(call, str) or claim.verdict is not Verdict.N:
        return claim
    message = (
        f"its certificate says that {call[:400]} fails, which only running the module can show; "
        "`kern check` runs none of it, and `kern prove` does"
    )
    evidence = replace(
        claim.evidence[0], outcome=Outcome.UNCHECKED, owner=Owner.HARNESS, message=message, details={}
    )
    return replace(claim, evidence=(evidence,))
