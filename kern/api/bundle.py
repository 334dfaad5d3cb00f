"""`kern.bundle`, and the command of that name."""

from collections import Counter
from pathlib import Path

from kern.bundle.write import write_bundle
from kern.project.errors import UsageError
from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.project.outputs import require_writable
from kern.project.sources import Input, PathLike, Source, expand
from kern.proving.contracts import Options, Progress
from kern.proving.reports import cache_in, decide_all, report_of
from kern.verdict.claims import Report


def bundle(
    archive: PathLike,
    *contracts: Input,
    folder: PathLike = ".",
    since: str | None = None,
    config: Input | None = None,
    python: PathLike | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    strict: bool = False,
    cache: bool = True,
    scheduler: str | None = None,
    progress: Progress | None = None,
    unconfined: bool | None = None,
) -> Report:
    """Prove `contracts`, or with none gate `folder`, and keep the evidence in the zip file `archive`.

    It is written whatever the verdict. The rest is as for `gate`. Raises `UsageError`.
    """
    if Path(archive).suffix.lower() != ".zip":
        raise UsageError(f"{archive}: the bundle to write comes first, and its name ends in .zip")
    require_writable(archive, contracts, "bundle")
    kept = cache_in(folder if cache else None)
    options = Options(
        timeout, strict=strict, keeps_entries=True, progress=progress, cache=kept, scheduler=scheduler
    )
    if contracts:
        if (since, config, python) != (None, None, None):
            raise UsageError("--since, --config and --python are for a project, and contracts were given")
        found = expand(contracts)
        names = Counter(each.name if isinstance(each, Source) else str(each) for each in found)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise UsageError(f"two contracts are named {repeated[0]}; in a bundle each needs its own name")
        decided = decide_all(found, options, jobs, memory)
        report = report_of([claim for each in decided for claim in each.claims], decided, options)
        proofs = [(each.source.name, each) for each in decided if each.source]
    else:
        from kern.gate.run import gate_with_proofs

        report, proofs = gate_with_proofs(folder, since, config, python, options, jobs, memory, unconfined)
    return write_bundle(archive, report, proofs)
